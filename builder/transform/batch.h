/* Batching. What stands for a value is either the same for every example and shaped like it, or
 * has the batch's axes in front; its rank tells which. */
#ifndef FRIT_BUILDER_TRANSFORM_BATCH_H
#define FRIT_BUILDER_TRANSFORM_BATCH_H

#include "builder/transform/workspace.h"

/* Records `function` for each example of `batch`, and gives its results. */
frit_ops batch_inline(workspace *w, frit_builder *builder, const ir_function *function,
                      ir_extents batch, frit_ops arguments);

/* `value`, which stands for `example`, with the batch's axes whether or not it had them. */
frit_op batch_stretch(frit_op value, const ir_value *example, ir_extents batch);

/* batch_inline with every result stretched. A body on scalars thus applies to whole arrays. */
frit_ops batch_map(workspace *w, frit_builder *builder, const ir_function *function,
                   ir_extents batch, frit_ops arguments);

/* For the rules: one node, of whose operands at least one is batched. */
typedef struct batch_step {
  workspace *w;
  frit_builder *builder;
  const ir_node *node;
  ir_extents batch;
  frit_ops x; /* the operands */
  const bool *batched;
} batch_step;

/* The rule for a primitive that runs no branch or loop. */
frit_ops batch_primitive(const batch_step *s);

/* The rule for a composite or a plain call. */
frit_ops batch_call(const batch_step *s);

/* The operands, with the first `count` stretched. */
frit_ops batch_operands(const batch_step *s, size_t count);

/* `axes` of an example as axes of the batch. The list lasts as long as the workspace. */
frit_dims batch_shift(const batch_step *s, frit_dims axes);

#endif
