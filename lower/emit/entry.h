/* The entry point: the schedule of kernels, library calls, and the loops and branches round
 * them. */
#ifndef FRIT_LOWER_EMIT_ENTRY_H
#define FRIT_LOWER_EMIT_ENTRY_H

#include "lower/emit/kernel.h"
#include "runtime/abi.h"

/* Defines an rt_entry_fn. `kernels` holds the emitted ones by number. */
void emit_entry(emitter *e, const lower_plan *plan, kernel_emitter *const *kernels,
                const char *name);

/* The entry point in the making, and what gpu/launch.c needs of it. */
/* A call of a function that is kept apart, and the call that it is within, if any. */
typedef struct entry_call {
  const plan_stage *stage;
  const struct entry_call *caller;
} entry_call;

typedef struct entry {
  emitter *e;
  const lower_plan *plan;
  kernel_emitter *const *kernels;
  const val *slots;
  /* Stack room for what a call is passed, which every call reuses. */
  LLVMValueRef words;
  size_t most_words;
  const entry_call *call;
  rt_table laps;
} entry;

enum { WORDS_PER_ARRAY = sizeof(rt_array) / sizeof(int64_t) };

LLVMValueRef entry_number(const entry *n, int64_t value);
LLVMValueRef in_scratch(const entry *n, size_t slot);
LLVMValueRef entry_address(const entry *n, const plan_buffer *buffer);
LLVMValueRef word_address(const entry *n, size_t i);
void set_word(entry *n, size_t i, LLVMValueRef value);
/* The field of rt_services at `offset`; and calling it, with the table in place of args[0]. */
LLVMValueRef entry_service(const entry *n, size_t offset);
LLVMValueRef call_service(const entry *n, size_t offset, LLVMTypeRef result, LLVMValueRef *args,
                          unsigned count);
void call_or_return(const entry *n, size_t offset, LLVMValueRef *args, unsigned count);
/* Sets the words of array `i` of a custom call. */
void set_array(entry *n, size_t i, LLVMValueRef data, ir_shape shape, size_t extents_at);
void call_host(entry *n, const char *target, LLVMValueRef config, size_t operands, size_t results);
void fail_with_message(entry *n, LLVMValueRef message);

/* laps.c: around a kernel, in code that is profiled. */
void start_lap(const entry *n);
void end_lap(entry *n, const plan_kernel *kernel);

/* join.c. Pieces that are not among the `arguments` have their addresses put in `listed`. */
typedef struct join_context {
  LLVMValueRef arguments, listed, result;
  void (*list)(void *entry, size_t position, const plan_buffer *buffer);
  void *entry;
} join_context;

void emit_join(emitter *e, const plan_stage *join, const join_context *context);

/* Where each slot starts in the scratch block, and last where the workers' room does. */
val *slot_offsets(emitter *e, const lower_plan *plan, frit_type type);

#endif
