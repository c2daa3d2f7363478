/* Simplifying assertions. One that looks at each element where it is computed can stay inside a
 * kernel, so these rules take away the branches and reductions that programs put around a check. */
#include "ir/passes/simplify.h"

/* That each element of `x` is `truth`. */
typedef struct claim {
  ir_value *x;
  bool truth;
} claim;

static bool is_splat_of(const ir_value *x, double expected) {
  double number = 0;
  return ir_splat_number(x, &number) && number == expected;
}

static bool has_elements(const ir_value *x) {
  return ir_extents_fixed(x->shape.dims) && !ir_is_empty(x);
}

/* The same claim of an operand of its value, or one with no value. */
static claim look_through(claim c) {
  const ir_node *node = c.x->node;
  if (!node->operands.count) return (claim){0};
  ir_value *first = ir_operand(node, 0);
  switch (node->op->code) {
  case OP_NOT: return (claim){first, !c.truth};
  case OP_RESHAPE:
  case OP_TRANSPOSE:
  case OP_WITH_LAYOUT: return (claim){first, c.truth};
  case OP_BROADCAST_IN_DIM: return (claim){has_elements(c.x) ? first : NULL, c.truth};
  case OP_REDUCE: {
    bool asks_each = node->result_count == 1 && is_splat_of(ir_operand(node, 1), c.truth) &&
                     ir_reducer_op(node->attrs->body, 0) == (c.truth ? OP_AND : OP_OR);
    return (claim){asks_each ? first : NULL, c.truth};
  }
  case OP_EQUAL:
  case OP_NOT_EQUAL: {
    bool tests_bool = ir_code(first) == OP_CONVERT && is_splat_of(ir_operand(node, 1), 0) &&
                      ir_operand(first->node, 0)->shape.type == FRIT_BOOL;
    return (claim){tests_bool ? ir_operand(first->node, 0) : NULL,
                   c.truth == (node->op->code == OP_NOT_EQUAL)};
  }
  default: return (claim){0};
  }
}

void simplify_assert(rewriter *r, const ir_node *node, ir_value **results) {
  ir_value *holds = ir_operand(node, 0);
  claim c = {holds, true};
  for (claim inner; (inner = look_through(c)).x;) c = inner;
  bool is_plain = c.x == holds || (ir_code(holds) == OP_NOT && c.x == ir_operand(holds->node, 0));
  bool is_certain = ir_is_empty(c.x) || is_splat_of(c.x, c.truth);
  results[0] = rewrite_number(r, holds->shape, 1);
  if (is_plain && !is_certain) return;
  rewrite_cancel(node);
  if (is_certain) return;
  holds = c.truth ? c.x : rewrite_op(r, OP_NOT, FRIT_OPS(c.x), NULL);
  rewrite_op(r, OP_ASSERT, FRIT_OPS(holds), node->attrs);
}

const ir_node *certain_failure(const ir_function *function) {
  for (size_t n = 0; function->effects && n < function->nodes.count; n++) {
    const ir_node *node = function->nodes.items[n];
    if (node->effects & IR_CALLS_HOST) return NULL;
    if (node->op->code == OP_ASSERT && has_elements(node->results) &&
        is_splat_of(ir_operand(node, 0), 0))
      return node;
  }
  return NULL;
}
