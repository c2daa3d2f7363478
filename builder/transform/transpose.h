/* Transposition, which makes reverse mode out of forward mode.
 *
 * A function that forward mode recorded is linear in its tangents. One sweep records the part that
 * does not depend on them. A second goes back over the rest, and takes cotangents from each op's
 * results to its operands. In both, a linear value is absent from the lists of known ones. */
#ifndef FRIT_BUILDER_TRANSFORM_TRANSPOSE_H
#define FRIT_BUILDER_TRANSFORM_TRANSPOSE_H

#include "builder/transform/workspace.h"

/* What the first sweep leaves for the second. */
typedef struct tape {
  walk known;
  void **notes; /* for each node: the tape of a call, or what a loop has saved */
} tape;

/* The first sweep. With `for_return` false, loops save nothing and there can be no second. */
tape *transpose_record(workspace *w, frit_builder *builder, const ir_function *function,
                       frit_ops arguments, bool for_return);

/* The second sweep. Adds the parameters' cotangents to `sums`, which may be absent, and gives
 * those. Passing a sum in lets a slice's cotangent go into it in place. */
frit_ops transpose_return(const tape *t, frit_ops cotangents, frit_ops sums);

/* For the rules: one node that has a linear operand, and a result with a cotangent. */
typedef struct transpose_step {
  workspace *w;
  frit_builder *builder;
  const ir_node *node;
  frit_ops x;  /* the known operands */
  frit_ops ct; /* of the results */
  frit_op *sums;
} transpose_step;

static inline bool transpose_is_linear(const transpose_step *s, size_t i) { return !s->x.items[i]; }

/* Adds to the cotangent of operand `i`, if that is linear. */
void transpose_give(const transpose_step *s, size_t i, frit_op cotangent);

/* Removes what operand `i` has been given so far, which may be nothing, to be given back
 * changed. */
frit_op transpose_take(const transpose_step *s, size_t i);

_Noreturn void transpose_refuse(workspace *w, const ir_node *node);

/* The rules of the linear primitives. */
void transpose_primitive(const transpose_step *s);

/* The rule of a composite with these known operands, or NULL if it goes through its parts. */
typedef void transpose_fn(const transpose_step *s);
transpose_fn *transpose_rule_of(const ir_node *node, frit_ops known);

/* What a multiply or a divide by the known `factor` passes back. */
frit_op transpose_scale(const transpose_step *s, frit_op factor);

/* The two sweeps of a loop. `note` is NULL if there will be no second. */
frit_ops transpose_record_loop(const walk *at, void **note);
void transpose_return_loop(const transpose_step *s, const void *note);

#endif
