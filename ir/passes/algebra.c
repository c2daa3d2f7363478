/* Identities of elementwise ops. Those on floats hold for NaN, infinities and -0 too. */
#include "ir/passes/simplify.h"

#include <math.h>
#include <string.h>

static ir_value *binary(rewriter *r, ir_opcode code, ir_value *a, ir_value *b) {
  return rewrite_op(r, code, FRIT_OPS(a, b), NULL);
}

static ir_value *inner(const ir_value *value, size_t i) { return ir_operand(value->node, i); }
static bool is_exact(const ir_value *value) { return !ir_type_in(value->shape.type, IR_INEXACT); }

static bool holds(const ir_value *value, ir_element element) {
  const void *own = ir_splat_element(value);
  return own && !ir_type_in(value->shape.type, IR_COMPLEX) &&
         memcmp(own, element.bytes, frit_type_size(value->shape.type)) == 0;
}

static bool holds_int(const ir_value *value, int64_t number) {
  return holds(value, ir_element_from_int(value->shape.type, number));
}

static ir_value *commutative(rewriter *r, ir_opcode code, ir_value *a, ir_value *b) {
  if (ir_splat_element(a) && !ir_splat_element(b)) return binary(r, code, b, a);
  if (holds(b, ir_identity(code, b->shape.type))) return a;
  if (a == b && code != OP_ADD && code != OP_MULTIPLY && code != OP_XOR) return a;
  if (!is_exact(a)) return NULL;
  if ((code == OP_MULTIPLY || code == OP_AND) && holds_int(b, 0)) return b;
  if (code == OP_OR && holds_int(b, -1)) return b;
  if (ir_splat_element(b) && ir_code(a) == code && ir_splat_element(inner(a, 1)))
    return binary(r, code, inner(a, 0), binary(r, code, inner(a, 1), b));
  return NULL;
}

static ir_value *subtract(rewriter *r, ir_value *a, ir_value *b) {
  if (holds_int(b, 0)) return a;
  if (!is_exact(a) || !ir_splat_element(b)) return NULL;
  return binary(r, OP_ADD, a, rewrite_op(r, OP_NEGATE, FRIT_OPS(b), NULL));
}

/* The reciprocal of a modest power of two is exact in every float type. */
static ir_value *divide(rewriter *r, ir_value *a, ir_value *b) {
  enum { LARGEST_EXPONENT = 12 };
  double divisor = 0;
  int exponent = 0;
  if (holds_int(b, 1)) return a;
  if (is_exact(a) || !ir_splat_number(b, &divisor) || fabs(frexp(divisor, &exponent)) != 0.5)
    return NULL;
  if (exponent < -LARGEST_EXPONENT || exponent > LARGEST_EXPONENT) return NULL;
  return binary(r, OP_MULTIPLY, a, rewrite_number(r, b->shape, 1 / divisor));
}

static ir_value *select_one(ir_value *condition, ir_value *yes, ir_value *no) {
  if (yes == no || holds_int(condition, true)) return yes;
  return holds_int(condition, false) ? no : NULL;
}

/* Whether converting to `middle` first loses nothing. */
static bool is_lossless(frit_type from, frit_type middle) {
  if (from == FRIT_BOOL) return true;
  bool wider = frit_type_size(middle) > frit_type_size(from);
  if (ir_type_in(from, IR_FLOAT)) return wider && ir_type_in(middle, IR_FLOAT);
  if (ir_type_in(from, IR_SIGNED)) return wider && ir_type_in(middle, IR_SIGNED);
  return wider && ir_type_in(from, IR_UNSIGNED) && ir_type_in(middle, IR_INTEGER);
}

static ir_value *cast(rewriter *r, const ir_node *node, ir_value *x) {
  ir_opcode code = node->op->code;
  if (x->shape.type == node->attrs->type) return x;
  if (ir_code(x) != code) return NULL;
  if (code == OP_CONVERT && !is_lossless(inner(x, 0)->shape.type, x->shape.type)) return NULL;
  return rewrite_op(r, code, FRIT_OPS(inner(x, 0)), node->attrs);
}

static ir_value *identity(rewriter *r, const ir_node *node) {
  ir_opcode code = node->op->code;
  ir_value *a = ir_operand(node, 0), *b = ir_operand(node, node->operands.count > 1);
  switch (code) {
  case OP_ADD:
  case OP_MULTIPLY:
  case OP_MINIMUM:
  case OP_MAXIMUM:
  case OP_AND:
  case OP_OR:
  case OP_XOR: return commutative(r, code, a, b);
  case OP_SUBTRACT: return subtract(r, a, b);
  case OP_DIVIDE: return divide(r, a, b);
  case OP_POWER:
    if (holds_int(b, 1)) return a;
    return holds_int(b, 2) ? binary(r, OP_MULTIPLY, a, a) : NULL;
  case OP_SELECT: return select_one(a, b, ir_operand(node, 2));
  case OP_CONVERT:
  case OP_BITCAST: return cast(r, node, a);
  case OP_NOT:
  case OP_NEGATE: return ir_code(a) == code ? inner(a, 0) : NULL;
  case OP_REAL:
    if (!ir_type_in(a->shape.type, IR_COMPLEX)) return a;
    return ir_code(a) == OP_COMPLEX ? inner(a, 0) : NULL;
  case OP_IMAG: return ir_code(a) == OP_COMPLEX ? inner(a, 1) : NULL;
  case OP_EQUAL:
  case OP_NOT_EQUAL:
    if (a == b && is_exact(a)) return rewrite_number(r, node->results->shape, code == OP_EQUAL);
    return a->shape.type == FRIT_BOOL && holds_int(b, code == OP_EQUAL) ? a : NULL;
  default: return NULL;
  }
}

/* f(broadcast x, broadcast y) is broadcast f(x, y), which computes each element once. */
static ir_value *before_broadcast(rewriter *r, const ir_node *node) {
  const ir_node *broadcast = NULL;
  for (size_t i = 0; i < node->operands.count; i++) {
    const ir_value *operand = ir_operand(node, i);
    if (ir_splat_element(operand)) continue;
    if (ir_code(operand) != OP_BROADCAST_IN_DIM) return NULL;
    if (!broadcast) broadcast = operand->node;
    if (operand->node->attrs != broadcast->attrs ||
        !ir_extents_equal(inner(operand, 0)->shape.dims, ir_operand(broadcast, 0)->shape.dims))
      return NULL;
  }
  if (!broadcast) return NULL;
  ir_value **operands = RT_NEW(r->arena, ir_value *, node->operands.count);
  for (size_t i = 0; i < node->operands.count; i++) {
    const ir_value *operand = ir_operand(node, i);
    ir_shape narrow = {.type = operand->shape.type, .dims = ir_operand(broadcast, 0)->shape.dims};
    const void *element = ir_splat_element(operand);
    operands[i] = element ? rewrite_constant(r, narrow, element, frit_type_size(narrow.type))
                          : inner(operand, 0);
  }
  ir_value *once =
      rewrite_op(r, node->op->code, (frit_ops){operands, node->operands.count}, node->attrs);
  return rewrite_op(r, OP_BROADCAST_IN_DIM, FRIT_OPS(once), broadcast->attrs);
}

ir_value *simplify_elementwise(rewriter *r, const ir_node *node) {
  ir_value *simpler = identity(r, node);
  if (!simpler) simpler = simplify_update(r, node);
  return simpler ? simpler : before_broadcast(r, node);
}
