/* The entry point: the schedule of kernels, library calls, and the loops and branches round
 * them. */
#ifndef FRIT_LOWER_EMIT_ENTRY_H
#define FRIT_LOWER_EMIT_ENTRY_H

#include "lower/emit/kernel.h"

/* Defines an rt_entry_fn. `kernels` holds the emitted ones by number. */
void emit_entry(emitter *e, const lower_plan *plan, kernel_emitter *const *kernels,
                const char *name);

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
