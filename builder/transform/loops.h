/* Recording loops, and the stacks that they fill. */
#ifndef FRIT_BUILDER_TRANSFORM_LOOPS_H
#define FRIT_BUILDER_TRANSFORM_LOOPS_H

#include "builder/transform/workspace.h"

/* Records the body of `function` so that, once it is batched, its loops end at once for the
 * examples whose bool scalar `active` is false, and its assertions hold for them. A batch runs code
 * for examples that do not need it, on which a loop might never end. */
frit_ops loop_guard(workspace *w, frit_builder *builder, const ir_function *function,
                    frit_ops arguments, frit_op active);

/* The body of a loop over the i64 `index`, while it is being recorded. */
typedef struct repeat {
  region body;
  frit_op index;
  frit_ops carried, fixed;
  frit_ops operands;
} repeat;

repeat repeat_open(workspace *w, frit_op begin, frit_op end, frit_ops carried, frit_ops fixed);

/* Takes the next carried values, and gives the last. */
frit_ops repeat_close(workspace *w, const repeat *loop, frit_ops next);

/* A stack holds arrays of one shape along its first axis. `at` is an i64 scalar. */
frit_op stack_new(frit_builder *builder, ir_extent depth, ir_shape item);
frit_op stack_read(workspace *w, frit_op stack, frit_op at);
frit_op stack_write(workspace *w, frit_op stack, frit_op at, frit_op item);

static inline frit_op index_constant(frit_builder *builder, int64_t number) {
  return frit_scalar_int(builder, FRIT_I64, number);
}

#endif
