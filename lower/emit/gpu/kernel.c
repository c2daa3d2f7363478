/* A kernel's function on a GPU. It runs one item, and the launch has a team for each. */
#include "lower/emit/gpu/gpu.h"
#include "lower/emit/gpu/team.h"

#include <stdio.h>
#include <sys/param.h>

size_t gpu_word_count(const kernel_schedule *schedule, size_t dimensions) {
  size_t count = WORD_DIMS + dimensions + schedule->input_count;
  for (size_t s = 0; s < schedule->kernel->stages.count; s++) {
    const plan_stage *stage = schedule->kernel->stages.items[s];
    for (size_t i = 0; i < stage_node(stage)->result_count; i++)
      count += stage_result(stage, i)->buffer != NULL;
  }
  return count;
}

static val word_at(const emitter *e, size_t word) {
  return (val){LLVMGetParam(e->function, (unsigned)word), NULL, FRIT_I64};
}

LLVMValueRef gpu_pointer(emitter *e, size_t word) {
  return LLVMBuildIntToPtr(e->prologue, word_at(e, word).ref,
                           LLVMPointerTypeInContext(e->context, GPU_GLOBAL_SPACE), "");
}

/* Tells the assembler how large a block may be, so that it leaves the registers for one. LLVM
 * reads that from the module up to version 20, and from the function after. */
static void limit_block(emitter *e, int threads) {
  static const char key[] = "maxntidx";
  LLVMMetadataRef parts[] = {LLVMValueAsMetadata(e->function),
                             LLVMMDStringInContext2(e->context, key, sizeof key - 1),
                             LLVMValueAsMetadata(v_int(e, FRIT_I32, threads).ref)};
  LLVMAddNamedMetadataOperand(
      e->module, "nvvm.annotations",
      LLVMMetadataAsValue(e->context, LLVMMDNodeInContext2(e->context, parts, COUNT_OF(parts))));
  char text[16];
  (void)snprintf(text, sizeof text, "%d", threads);
  LLVMAddTargetDependentFunctionAttr(e->function, "nvvm.maxntid", text);
}

static void begin_kernel(emitter *e, const kernel_schedule *schedule) {
  char name[32];
  (void)snprintf(name, sizeof name, RT_KERNEL_NAME, schedule->kernel->number);
  size_t count = gpu_word_count(schedule, e->dimensions.count);
  LLVMTypeRef *words = RT_NEW(e->arena, LLVMTypeRef, count);
  for (size_t i = 0; i < count; i++) words[i] = v_llvm_type(e, FRIT_I64, 1);
  begin_function(e, name, LLVMVoidTypeInContext(e->context), words, (unsigned)count);
  LLVMSetFunctionCallConv(e->function, LLVMPTXKernelCallConv);
  v_add_attribute(e, e->function, "convergent");
  limit_block(e, MAX(schedule->layout.lanes, e->machine->gpu.block));
  e->dimension_sizes = RT_NEW(e->arena, LLVMValueRef, e->dimensions.count);
  for (size_t i = 0; i < e->dimensions.count; i++)
    e->dimension_sizes[i] = word_at(e, WORD_DIMS + i).ref;
}

/* The item's place in its grid. */
static val item_in_grid(emitter *e, int threads) {
  val block = read_register(e, "ctaid.x"), size = v_int(e, FRIT_U32, threads);
  if (threads > GPU_WARP) return block;
  val before = v_mul(e, block, v_div(e, read_register(e, "ntid.x"), size));
  return v_add(e, before, v_div(e, read_register(e, "tid.x"), size));
}

static void copy_inputs(kernel_emitter *k, bool staged) {
  for (size_t i = 0; i < k->schedule->input_count; i++)
    if (k->schedule->inputs[i].is_copied && is_staged(&k->schedule->inputs[i]) == staged)
      copy_in(k, &k->schedule->inputs[i]);
}

/* Threads past the last point have no stages to run, but do help to stage the others' arrays. */
static void emit_gpu_pass(kernel_emitter *k, const idx *first, const idx *points) {
  emitter *e = k->e;
  const plan_kernel *kernel = k->schedule->kernel;
  place_lanes(k, first);
  k->active_lanes = points;
  copy_inputs(k, true);
  WHEN (e, ix_less(e, ix_lane(e, lanes_across(k->layout)), points)) {
    copy_inputs(k, false);
    emit_stages(k, kernel->stages.items, kernel->stages.count);
  }
  for (size_t s = 0; s < kernel->stages.count; s++) {
    const stage_schedule *stage = schedule_of(kernel->stages.items[s]);
    for (size_t i = 0; i < stage_node(stage->stage)->result_count; i++)
      if (is_staged(&stage->results[i])) copy_tile(k, &stage->results[i], true);
  }
}

/* With no branch between the passes, and their stores last, all their loads go out together. */
static void emit_whole_item(kernel_emitter *k, const idx *begin) {
  emitter *e = k->e;
  e->team->holds_in = e->scope;
  for (int64_t pass = 0; pass < k->schedule->passes_per_item; pass++)
    emit_gpu_pass(k, ix_plus(e, begin, pass * GPU_WARP), ix(e, GPU_WARP));
  release_stores(e);
}

static void emit_item(kernel_emitter *k, const idx *item) {
  emitter *e = k->e;
  int lanes = lanes_across(k->layout);
  int64_t passes = k->schedule->passes_per_item, stretch = passes * lanes;
  const idx *begin = ix_times(e, place_item(k, item), stretch);
  const idx *left = ix_sub(e, lane_points(e, k->schedule), begin);
  if (passes == 1) {
    emit_gpu_pass(k, begin, ix_min(e, left, ix(e, lanes)));
    return;
  }
  val is_short = ix_less(e, left, ix(e, stretch));
  WHEN (e, v_not(e, is_short)) emit_whole_item(k, begin);
  WHEN (e, is_short)
    FOR (e, pass, ix(e, 0), ix(e, passes), false) {
      const idx *done = ix_times(e, pass, lanes);
      emit_gpu_pass(k, ix_add(e, begin, done), ix_sub(e, left, done));
    }
}

kernel_emitter *emit_gpu_kernel(emitter *e, const kernel_schedule *schedule) {
  int threads = schedule->layout.lanes;
  begin_kernel(e, schedule);
  kernel_emitter *k = RT_NEW(e->arena, kernel_emitter, 1);
  *k = (kernel_emitter){
      .e = e, .schedule = schedule, .layout = &schedule->layout, .function = e->function};
  begin_team(e, threads, v_convert(e, word_at(e, WORD_SHARED_BYTES), FRIT_U32));
  e->team->is_apart |= is_across(k->layout);
  val place = v_convert(e, item_in_grid(e, threads), FRIT_I64);
  val own_scratch =
      v_add(e, word_at(e, WORD_WORKER_SCRATCH), v_mul(e, place, word_at(e, WORD_WORKER_BYTES)));
  e->worker_scratch = LLVMBuildIntToPtr(e->builder, own_scratch.ref,
                                        LLVMPointerTypeInContext(e->context, GPU_GLOBAL_SPACE), "");
  end_prologue(e);
  e->pool_address = gpu_pointer(e, WORD_CONSTANTS);

  int64_t most = kernel_items(e, schedule)->high;
  frit_type type = most < INT32_MAX / 2 ? FRIT_I32 : FRIT_I64;
  val item = v_add(e, v_convert(e, word_at(e, RT_FIRST_ITEM), type), v_convert(e, place, type));
  if (most > 0)
    WHEN (e, v_lt(e, item, v_convert(e, word_at(e, RT_END_ITEM), type)))
      emit_item(k, ix_counter(e, item, 0, most < IX_UNBOUNDED ? most - 1 : most));
  LLVMBuildRetVoid(e->builder);
  k->worker_bytes = e->worker_bytes;
  k->shared_bytes = roundup(e->team->shared_bytes, 8);
  return k;
}
