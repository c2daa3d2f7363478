/* Kernels for a GPU, and how the entry point launches them. */
#ifndef FRIT_LOWER_EMIT_GPU_GPU_H
#define FRIT_LOWER_EMIT_GPU_GPU_H

#include "lower/emit/entry.h"
#include "runtime/abi.h"

/* A kernel's parameters. The run-time dimensions follow, and then its buffers. */
enum {
  WORD_SHARED_BYTES = RT_END_ITEM + 1, /* this and the next are for each item */
  WORD_WORKER_BYTES,
  WORD_WORKER_SCRATCH,
  WORD_CONSTANTS,
  WORD_STOP, /* the address of STOP_NONE, or of 1 + where a message lies among the constants */
  WORD_DIMS
};
enum { MOST_WORDS = 4095 }; /* the hardware takes 32,764 bytes */

/* kernel.c */
size_t gpu_word_count(const kernel_schedule *schedule, size_t dimensions);
kernel_emitter *emit_gpu_kernel(emitter *e, const kernel_schedule *schedule);
/* A parameter, as a pointer to the GPU's memory that all of the kernel may use. */
LLVMValueRef gpu_pointer(emitter *e, size_t word);

/* launch.c. Kernels' own scratch follows the slots, and starts with the word that stops a run. */
enum { GPU_STOP_BYTES = RT_SCRATCH_ALIGNMENT };

/* How many items of a kernel one grid runs, each with its own worker_bytes. */
int64_t grid_items(const emitter *e, const kernel_emitter *k);

void gpu_clear_stop(entry *n);
void gpu_launch(entry *n, const plan_kernel *kernel);
void gpu_return_if_stopped(entry *n);
void gpu_copy(const entry *n, LLVMValueRef to, LLVMValueRef from, val bytes);
/* Brings a scalar to word `word` of the entry point's, and gives that one's address. */
LLVMValueRef gpu_fetch(entry *n, size_t word, LLVMValueRef from, frit_type type);
/* The only custom call that a plan for a GPU has: an assertion with numbers in its message. */
void gpu_assert(entry *n, const plan_stage *stage);

#endif
