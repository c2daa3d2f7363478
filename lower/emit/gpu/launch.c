/* What the entry point does when its kernels and arrays are on a GPU. */
#include "lower/emit/gpu/gpu.h"

#include <sys/param.h>

int64_t grid_items(const emitter *e, const kernel_emitter *k) {
  enum { MOST = 1 << 30 }; /* a grid has under 2^31 blocks, and a thread counts items in 32 bits */
  return k->worker_bytes ? MAX(e->machine->gpu.scratch_bytes / k->worker_bytes, 1) : MOST;
}

static int64_t block_items(const emitter *e, const kernel_emitter *k) {
  const machine_gpu *gpu = &e->machine->gpu;
  if (k->layout->lanes > GPU_WARP) return 1;
  return MAX(MIN(gpu->block / k->layout->lanes, gpu->block_bytes / MAX(k->shared_bytes, 1)), 1);
}

static LLVMValueRef stop_word(const entry *n) { return in_scratch(n, n->plan->slots.count); }

void gpu_copy(const entry *n, LLVMValueRef to, LLVMValueRef from, val bytes) {
  LLVMValueRef args[] = {NULL, to, from, bytes.ref};
  call_or_return(n, offsetof(rt_services, copy), args, COUNT_OF(args));
}

static void set_on_gpu(const entry *n, LLVMValueRef to, const void *bytes, size_t size) {
  gpu_copy(n, to, constant_bytes(n->e, bytes, size), v_int(n->e, FRIT_I64, (int64_t)size));
}

LLVMValueRef gpu_fetch(entry *n, size_t word, LLVMValueRef from, frit_type type) {
  set_word(n, word, entry_number(n, 0));
  LLVMValueRef args[] = {NULL, word_address(n, word), from,
                         entry_number(n, (int64_t)frit_type_size(type))};
  call_or_return(n, offsetof(rt_services, fetch), args, COUNT_OF(args));
  return word_address(n, word);
}

void gpu_clear_stop(entry *n) {
  for (size_t i = 0; i < n->plan->kernels.count; i++) {
    if (!n->kernels[i]->may_stop) continue;
    set_on_gpu(n, stop_word(n), &(int64_t){STOP_NONE}, sizeof(int64_t));
    return;
  }
}

void gpu_launch(entry *n, const plan_kernel *kernel) {
  emitter *e = n->e;
  const kernel_emitter *k = n->kernels[kernel->number];
  size_t count = gpu_word_count(kernel->schedule, e->dimensions.count);
  LLVMValueRef words[WORD_DIMS] = {[WORD_SHARED_BYTES] = entry_number(n, k->shared_bytes),
                                   [WORD_WORKER_BYTES] = entry_number(n, k->worker_bytes),
                                   [WORD_WORKER_SCRATCH] =
                                       pointer_at(e, stop_word(n), v_llvm_type(e, FRIT_U8, 1),
                                                  v_int(e, FRIT_I64, GPU_STOP_BYTES)),
                                   [WORD_CONSTANTS] = e->pool_address,
                                   [WORD_STOP] = stop_word(n)};
  size_t word = WORD_SHARED_BYTES;
  for (; word < WORD_DIMS; word++) set_word(n, word, words[word]);
  for (size_t i = 0; i < e->dimensions.count; i++) set_word(n, word++, e->dimension_sizes[i]);
  for (size_t i = 0; i < k->buffers.count; i++)
    set_word(n, word++, entry_address(n, k->buffers.items[i]));
  while (word < count) set_word(n, word++, entry_number(n, 0));
  LLVMValueRef fields[] = {entry_number(n, (int64_t)kernel->number),
                           entry_number(n, (int64_t)count),
                           ix_value(e, kernel_items(e, kernel->schedule), FRIT_I64).ref,
                           entry_number(n, k->layout->lanes),
                           entry_number(n, k->shared_bytes),
                           entry_number(n, block_items(e, k)),
                           entry_number(n, grid_items(e, k))};
  _Static_assert(COUNT_OF(fields) * sizeof(int64_t) == sizeof(rt_launch), "one for each field");
  for (size_t i = 0; i < COUNT_OF(fields); i++) set_word(n, count + i, fields[i]);
  LLVMValueRef args[] = {NULL, word_address(n, count), n->words};
  call_or_return(n, offsetof(rt_services, launch), args, COUNT_OF(args));
}

void gpu_return_if_stopped(entry *n) {
  emitter *e = n->e;
  val reason = {
      load_word(e, gpu_fetch(n, 0, stop_word(n), FRIT_I64), 0, v_llvm_type(e, FRIT_I64, 1)), NULL,
      FRIT_I64};
  RARELY(e, v_ne(e, reason, v_int(e, FRIT_I64, STOP_NONE))) {
    fail_with_message(n, pointer_at(e, entry_service(n, offsetof(rt_services, host_constants)),
                                    v_llvm_type(e, FRIT_U8, 1),
                                    v_sub(e, reason, v_int(e, FRIT_I64, 1))));
  }
}

void gpu_assert(entry *n, const plan_stage *stage) {
  const ir_node *node = stage_node(stage);
  size_t count = node->operands.count, first_value = count * WORDS_PER_ARRAY;
  for (size_t i = 0; i < count; i++) {
    const plan_value *scalar = stage_operand(stage, i);
    if (i + 1 < count)
      gpu_fetch(n, first_value + i, entry_address(n, scalar->buffer), scalar->value->shape.type);
    else
      set_word(n, first_value + i, entry_number(n, 0));
    set_array(n, i, word_address(n, first_value + i), scalar->value->shape, first_value);
  }
  call_host(n, node->attrs->target,
            LLVMBuildGlobalString(n->e->builder, node->attrs->config, "config"), count - 1, 1);
  set_on_gpu(n, entry_address(n, stage_result(stage, 0)->buffer), &(bool){true}, sizeof(bool));
}
