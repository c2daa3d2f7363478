/* A whole module: the kernels, the entry point, and the function that sizes the scratch block. */
#include "lower/emit/entry.h"

#include "lower/emit/gpu/gpu.h"
#include "lower/fuse/library.h"

#include <stdio.h>
#include <string.h>

typedef struct module_emitter {
  emitter e;
  rt_arena arena;
  jmp_buf escape;
  const lower_plan *plan;
  kernel_emitter **kernels;
  constant_pool pool; /* has bytes for a GPU */
} module_emitter;

static const idx *library_workspace(emitter *e, library_call described) {
  rt_library_call *call = &described.call;
  if (ir_extent_known(described.m, &call->m) && ir_extent_known(described.n, &call->n) &&
      ir_extent_known(described.k, &call->k))
    return ix(e, rt_library_workspace(call));
  rt_workspace_bound bound = rt_library_workspace_bound(call);
  const idx *rows = ix_extent(e, described.m), *columns = ix_extent(e, described.n);
  return ix_add(
      e, ix_mul(e, ix_plus(e, ix_times(e, rows, bound.per_element), bound.per_column), columns),
      ix_plus(e, ix_times(e, rows, bound.per_row), bound.fixed));
}

/* How many threads may each need room of their own for a kernel, and how much. */
static const idx *busy_workers(module_emitter *m, const plan_kernel *kernel, const idx **bytes) {
  emitter *e = &m->e;
  if (kernel->schedule) {
    *bytes = ix(e, m->kernels[kernel->number]->worker_bytes);
    if (is_gpu(e->machine))
      return ix_min(e, kernel_items(e, kernel->schedule),
                    ix(e, grid_items(e, m->kernels[kernel->number])));
    return ix_div_up(e, kernel_items(e, kernel->schedule), kernel->schedule->grain);
  }
  if (kernel->kind != KERNEL_LIBRARY) return *bytes = ix(e, 0);
  library_call described = library_call_of(stage_node(kernel->stages.items[0]));
  *bytes = library_workspace(e, described);
  return ix_size(e, described.batch);
}

/* The slots, then room for the workers, which kernels and library calls take in turn. */
static val scratch_bytes(module_emitter *m, const idx *workers, frit_type type) {
  emitter *e = &m->e;
  val room = v_int(e, type, 0);
  bool needs_room = false;
  for (size_t i = 0; i < m->plan->kernels.count; i++) {
    const idx *bytes = NULL, *busy = busy_workers(m, m->plan->kernels.items[i], &bytes);
    needs_room |= bytes->high || (m->kernels[i] && m->kernels[i]->may_stop);
    if (!bytes->high) continue;
    if (!is_gpu(e->machine)) busy = ix_min(e, workers, busy);
    val at_once = v_convert(e, ix_value(e, busy, FRIT_I64), type);
    room = v_max(e, room, v_mul(e, at_once, v_convert(e, ix_value(e, bytes, FRIT_I64), type)));
  }
  if (is_gpu(e->machine) && needs_room) room = v_add(e, room, v_int(e, type, GPU_STOP_BYTES));
  return v_add(e, slot_offsets(e, m->plan, type)[m->plan->slots.count], room);
}

static void emit_scratch_size(module_emitter *m, const char *name) {
  emitter *e = &m->e;
  LLVMTypeRef parameters[] = {pointer_type(e), v_llvm_type(e, FRIT_I64, 1)};
  begin_function(e, name, parameters[1], parameters, COUNT_OF(parameters));
  bind_dimensions(e, LLVMGetParam(e->function, 0));
  end_prologue(e);
  const idx *workers =
      ix_counter(e, (val){LLVMGetParam(e->function, 1), NULL, FRIT_I64}, 1, INT32_MAX);
  /* The same sum in floats shows whether the exact one has wrapped. */
  val fits = v_lt(e, scratch_bytes(m, workers, FRIT_F64), v_float(e, FRIT_F64, 0x1p62));
  LLVMBuildRet(
      e->builder,
      v_select(e, fits, scratch_bytes(m, workers, FRIT_I64), v_int(e, FRIT_I64, INT64_MAX)).ref);
}

static const char *symbol(module_emitter *m, const char *name, const char *suffix) {
  size_t size = strlen(name) + strlen(suffix) + 1;
  char *joined = RT_NEW(&m->arena, char, size);
  (void)snprintf(joined, size, "%s%s", name, suffix);
  return joined;
}

/* Defines `name` as a call of the first of the versions' functions that takes the sizes. */
static void emit_choice(emitter *e, const lower_plan *plan, const LLVMValueRef *versions,
                        unsigned dims_at, const char *name) {
  LLVMTypeRef type = LLVMGlobalGetValueType(versions[0]);
  LLVMValueRef arguments[8];
  enter_function(e, LLVMAddFunction(e->module, name, type));
  LLVMGetParams(e->function, arguments);
  bind_dimensions(e, arguments[dims_at]);
  for (size_t v = 0; v <= plan->version_count; v++) {
    const size_range *ranges = plan_version(plan, v)->ranges;
    val fits = v_int(e, FRIT_BOOL, true);
    for (size_t d = 0; ranges && d < e->dimensions.count; d++) {
      val size = {e->dimension_sizes[d], NULL, FRIT_I64};
      fits = v_and(e, fits, v_ge(e, size, v_int(e, FRIT_I64, ranges[d].low)));
      fits = v_and(e, fits, v_le(e, size, v_int(e, FRIT_I64, ranges[d].high)));
    }
    LLVMBasicBlockRef taken = new_block(e), next = ranges ? new_block(e) : taken;
    LLVMBuildCondBr(e->builder, fits.ref, taken, next);
    LLVMPositionBuilderAtEnd(e->builder, taken);
    LLVMBuildRet(e->builder, LLVMBuildCall2(e->builder, type, versions[v], arguments,
                                            LLVMCountParamTypes(type), ""));
    LLVMPositionBuilderAtEnd(e->builder, next);
    LLVMSetLinkage(versions[v], LLVMInternalLinkage);
  }
}

static void close_builders(emitter *e) {
  if (e->builder) LLVMDisposeBuilder(e->builder);
  if (e->prologue) LLVMDisposeBuilder(e->prologue);
}

static void enter_module(module_emitter *m, LLVMModuleRef module) {
  LLVMContextRef context = LLVMGetModuleContext(module);
  close_builders(&m->e);
  m->e = (emitter){.arena = &m->arena,
                   .context = context,
                   .module = module,
                   .builder = LLVMCreateBuilderInContext(context),
                   .prologue = LLVMCreateBuilderInContext(context),
                   .machine = plan_machine(m->plan),
                   .isa = plan_machine(m->plan)->isa,
                   .fast_math = m->plan->options.fast_math,
                   .pool = m->pool.bytes ? &m->pool : NULL,
                   .dimensions = m->plan->options.dimensions};
}

static void enter_version(module_emitter *m, const lower_plan *version, kernel_emitter **all) {
  m->plan = version;
  m->kernels = all + version->first_kernel;
  m->e.first_kernel = version->first_kernel;
}

/* Each version deals out its kernels from a different module on, since most have just one large
 * kernel. */
static void emit_kernels(module_emitter *m, size_t version, size_t module, size_t count) {
  const size_t *module_of = plan_modules(m->plan, count, &m->arena);
  for (size_t i = 0; i < m->plan->kernels.count; i++) {
    if (!m->plan->kernels.items[i]->schedule || (module_of[i] + version) % count != module)
      continue;
    m->kernels[i] = emit_kernel(&m->e, m->plan->kernels.items[i]->schedule);
    if (!module) LLVMSetLinkage(m->kernels[i]->function, LLVMInternalLinkage);
  }
}

/* The first module comes last, as its entry point needs to know what each kernel takes. */
static bool emit_all(module_emitter *m, const char *name, const LLVMModuleRef *modules,
                     size_t count, frit_error **error) {
  if (setjmp(m->escape)) return rt_fail_memory(error);
  const lower_plan *plan = m->plan,
                   *last = plan->version_count ? plan->versions[plan->version_count - 1] : plan;
  kernel_emitter **all =
      RT_NEW(&m->arena, kernel_emitter *, last->first_kernel + last->kernels.count);
  for (size_t module = count; module-- > 0;) {
    enter_module(m, modules[module]);
    for (size_t v = 0; v <= plan->version_count; v++) {
      enter_version(m, plan_version(plan, v), all);
      emit_kernels(m, v, module, count);
    }
  }
  LLVMValueRef entries[MOST_VERSIONS + 1], sizers[MOST_VERSIONS + 1];
  for (size_t v = 0; v <= plan->version_count; v++) {
    enter_version(m, plan_version(plan, v), all);
    emit_entry(&m->e, m->plan, m->kernels,
               plan->version_count ? "version" : symbol(m, name, "_run"));
    entries[v] = m->e.function;
    emit_scratch_size(m, plan->version_count ? "scratch" : symbol(m, name, "_scratch"));
    sizers[v] = m->e.function;
  }
  if (!plan->version_count) return true;
  emit_choice(&m->e, plan, entries, 2, symbol(m, name, "_run"));
  emit_choice(&m->e, plan, sizers, 0, symbol(m, name, "_scratch"));
  return true;
}

bool emit_modules(const lower_plan *plan, const char *name, const LLVMModuleRef *modules,
                  size_t count, frit_error **error) {
  module_emitter m = {.plan = plan, .arena.escape = &m.escape};
  bool emitted = emit_all(&m, name, modules, count, error);
  close_builders(&m.e);
  rt_arena_release(&m.arena);
  return emitted;
}

static bool emit_both(module_emitter *m, const char *name, LLVMModuleRef host, LLVMModuleRef device,
                      frit_error **error) {
  if (setjmp(m->escape)) return rt_fail_memory(error);
  m->kernels = RT_NEW(&m->arena, kernel_emitter *, m->plan->kernels.count);
  enter_module(m, device);
  for (size_t i = 0; i < m->plan->kernels.count; i++) {
    const kernel_schedule *schedule = m->plan->kernels.items[i]->schedule;
    if (gpu_word_count(schedule, m->e.dimensions.count) > MOST_WORDS)
      return rt_fail(error, FRIT_ERROR_LIMIT,
                     "kernel %zu uses more arrays than the %d that a GPU takes", i,
                     MOST_WORDS - WORD_DIMS);
    m->kernels[i] = emit_gpu_kernel(&m->e, schedule);
  }
  enter_module(m, host);
  emit_entry(&m->e, m->plan, m->kernels, symbol(m, name, "_run"));
  emit_scratch_size(m, symbol(m, name, "_scratch"));
  return !m->pool.bytes->failed || rt_fail_memory(error);
}

bool emit_for_gpu(const lower_plan *plan, const char *name, LLVMModuleRef host,
                  LLVMModuleRef device, rt_text *constants, frit_error **error) {
  module_emitter m = {.plan = plan, .arena.escape = &m.escape, .pool.bytes = constants};
  bool emitted = emit_both(&m, name, host, device, error);
  close_builders(&m.e);
  rt_arena_release(&m.arena);
  return emitted;
}
