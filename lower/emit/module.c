/* A whole module: the kernels, the entry point, and the function that sizes the scratch block. */
#include "lower/emit/entry.h"

#include <stdio.h>
#include <string.h>

typedef struct module_emitter {
  emitter e;
  rt_arena arena;
  jmp_buf escape;
  const lower_plan *plan;
  kernel_emitter **kernels;
  RT_VECTOR(const ir_node *) library_calls;
  int64_t worker_bytes;
} module_emitter;

static void emit_kernels(module_emitter *m, const plan_block *block) {
  for (size_t i = 0; i < block->kernels.count; i++) {
    const plan_kernel *kernel = block->kernels.items[i];
    const plan_node *first = kernel->stages.items[0]->node;
    if (kernel->kind == KERNEL_LIBRARY) (void)RT_PUSH(&m->arena, &m->library_calls, first->node);
    for (size_t b = 0; kernel->kind == KERNEL_HOST && b < first->block_count; b++)
      emit_kernels(m, first->blocks[b]);
    if (kernel->kind != KERNEL_LOOPS) continue;
    kernel_emitter *emitted = m->kernels[kernel->number] = emit_kernel(&m->e, kernel);
    if (emitted->worker_bytes > m->worker_bytes) m->worker_bytes = emitted->worker_bytes;
  }
}

/* The slots, then room for the workers, which kernels and library calls take in turn. */
static val scratch_bytes(module_emitter *m, const idx *workers, frit_type type) {
  emitter *e = &m->e;
  val room =
      v_mul(e, v_convert(e, ix_value(e, workers, FRIT_I64), type), v_int(e, type, m->worker_bytes));
  for (size_t i = 0; i < m->library_calls.count; i++) {
    library_call described = library_call_of(m->library_calls.items[i]);
    val at_once =
        ix_value(e, ix_min(e, workers, ix_size(e, ir_extents_view(&described.batch))), FRIT_I64);
    room = v_max(e, room,
                 v_mul(e, v_convert(e, at_once, type),
                       v_int(e, type, rt_library_workspace(&described.call))));
  }
  return v_add(e, slot_offsets(e, m->plan, type)[m->plan->slots.count], room);
}

static void emit_scratch_size(module_emitter *m, const char *name) {
  emitter *e = &m->e;
  LLVMTypeRef parameters[] = {pointer_type(e), v_llvm_type(e, FRIT_I64, 1)};
  begin_function(e, name, parameters[1], parameters, COUNT_OF(parameters));
  bind_dimensions(e, LLVMGetParam(e->function, 0));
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

static bool emit_all(module_emitter *m, const char *name, frit_error **error) {
  if (setjmp(m->escape)) return rt_fail_memory(error);
  m->kernels = RT_NEW(&m->arena, kernel_emitter *, m->plan->kernel_count);
  emit_kernels(m, m->plan->main);
  emit_entry(&m->e, m->plan, m->kernels, symbol(m, name, "_run"));
  emit_scratch_size(m, symbol(m, name, "_scratch"));
  return true;
}

bool emit_module(const lower_plan *plan, const char *name, LLVMModuleRef module,
                 frit_error **error) {
  LLVMContextRef context = LLVMGetModuleContext(module);
  module_emitter m = {.plan = plan, .arena.escape = &m.escape};
  m.e = (emitter){.arena = &m.arena,
                  .context = context,
                  .module = module,
                  .builder = LLVMCreateBuilderInContext(context),
                  .prologue = LLVMCreateBuilderInContext(context),
                  .isa = plan->options.isa,
                  .fast_math = plan->options.fast_math,
                  .dimensions = plan->options.dimensions};
  bool emitted = emit_all(&m, name, error);
  LLVMDisposeBuilder(m.e.builder);
  LLVMDisposeBuilder(m.e.prologue);
  rt_arena_release(&m.arena);
  return emitted;
}
