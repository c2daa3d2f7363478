/* The simplifier's rules. Each keeps the shape and every bit of the result, NaN payloads aside,
 * and never adds work. Each gives NULL when it has nothing to offer. */
#ifndef FRIT_IR_PASSES_SIMPLIFY_H
#define FRIT_IR_PASSES_SIMPLIFY_H

#include "ir/facts.h"
#include "ir/passes/rewrite.h"

/* Whether it is small enough to be worked out once and kept, if it is constant. */
bool is_small_array(const ir_value *value);

ir_value *simplify_constant(rewriter *r, const ir_node *node);
ir_value *simplify_elementwise(rewriter *r, const ir_node *node);
ir_value *simplify_indexing(rewriter *r, const ir_node *node);

/* The one rule that may regroup: a scatter that adds to zeros, and is then added to an array, adds
 * to that array instead. */
ir_value *simplify_update(rewriter *r, const ir_node *node);

/* Sets the result of an assertion, and may replace the assertion itself. */
void simplify_assert(rewriter *r, const ir_node *node, ir_value **results);
/* An assertion by which `function` is sure to fail before it calls the host, or NULL. */
const ir_node *certain_failure(const ir_function *function);

/* `scalar` at every position of `dims`. */
static inline ir_value *spread_scalar(rewriter *r, ir_value *scalar, ir_extents dims) {
  return rewrite_op(r, OP_BROADCAST_IN_DIM, FRIT_OPS(scalar), &(ir_attrs){.dims = dims});
}

#endif
