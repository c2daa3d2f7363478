/* The transposes of products and quotients, in which an unused element passes nothing back.
 *
 * In select(p, sqrt(x), 1), the root's cotangent is select(p, c, 0), and 0 times an infinite slope
 * is NaN. Forward mode has no such trouble, as it drops the unused tangents afterwards. So this
 * file reads from the ops that made a cotangent which elements are zero by construction, and keeps
 * them zero. An element that only happens to be 0 is multiplied as usual: its NaN is the truth. */
#include "builder/transform/arrays.h"
#include "builder/transform/transpose.h"
#include "ir/facts.h"

#include <math.h>
#include <string.h>

typedef struct search {
  workspace *w;
  int steps_left; /* bounds the time and the depth; beyond it, every element counts as used */
  bool follows_scatters; /* which means a second scatter, worth its cost only beside a division */
} search;

/* The element that fills `x`, or NULL if it is not such a constant. */
static const void *filling(frit_op x) {
  return ir_splat_element(ir_code(x) == OP_BROADCAST_IN_DIM ? ir_operand(x->node, 0) : x);
}

static bool is_zeros(frit_op x) {
  static const ir_element zero;
  return filling(x) && memcmp(filling(x), zero.bytes, frit_type_size(x->shape.type)) == 0;
}

/* Whether 0 times `factor`, or over it, is sure to be 0. */
static bool keeps_zeros(frit_op factor) {
  return filling(factor) && isnormal(ir_element_to_double(factor->shape.type, filling(factor)));
}

static frit_op flags_like(frit_op x, bool flag) {
  return compose_full(frit_op_builder(x), FRIT_BOOL, x->shape.dims, flag);
}

static frit_op used_part(search *s, frit_op ct);

/* The op that made `ct` only moves or adds the elements of the operands marked in the bit set
 * `moved`. It does the same with their flags. */
static frit_op used_after_moving(search *s, frit_op ct, uint64_t moved) {
  const ir_node *node = ct->node;
  frit_op *operands = values_new(s->w, node->operands.count);
  bool some_unused = false;
  for (size_t i = 0; i < node->operands.count; i++) {
    operands[i] =
        i < 64 && moved >> i & 1 ? used_part(s, ir_operand(node, i)) : ir_operand(node, i);
    some_unused |= operands[i] && operands[i] != ir_operand(node, i);
  }
  if (!some_unused) return NULL;
  for (size_t i = 0; i < node->operands.count; i++)
    if (!operands[i]) operands[i] = flags_like(ir_operand(node, i), true);
  ir_attrs attrs = *node->attrs;
  if (attrs.body) attrs.body = compose_reducer(frit_op_builder(ct), OP_OR, FRIT_BOOL);
  return builder_apply(node->op, (frit_ops){operands, node->operands.count}, &attrs);
}

static frit_op used_in_either(search *s, const ir_node *node) {
  frit_op first = used_part(s, ir_operand(node, 0));
  frit_op second = first ? used_part(s, ir_operand(node, 1)) : NULL;
  return second ? frit_or(first, second) : NULL;
}

/* If `ct` is a select between something and zero, that something, and otherwise `ct`. */
static frit_op unmasked(frit_op ct) {
  if (ir_code(ct) != OP_SELECT) return ct;
  frit_op on_true = ir_operand(ct->node, 1), on_false = ir_operand(ct->node, 2);
  return is_zeros(on_false) ? on_true : is_zeros(on_true) ? on_false : ct;
}

static frit_op used_in_select(search *s, frit_op ct) {
  frit_op kept = unmasked(ct), picks = ir_operand(ct->node, 0);
  if (kept == ct) return NULL;
  if (kept != ir_operand(ct->node, 1)) picks = frit_not(picks);
  frit_op inner = used_part(s, kept);
  return inner ? frit_and(picks, inner) : picks;
}

/* Bools that are false where the cotangent is zero by construction, or NULL if it nowhere is. */
static frit_op used_part(search *s, frit_op ct) {
  if (s->steps_left-- <= 0) return NULL;
  const ir_node *node = ct->node;
  switch (ir_code(ct)) {
  case OP_CONSTANT: return is_zeros(ct) ? flags_like(ct, false) : NULL;
  case OP_SELECT: return used_in_select(s, ct);
  case OP_ADD:
  case OP_COMPLEX: return used_in_either(s, node);
  case OP_MULTIPLY:
  case OP_DIVIDE:
    return keeps_zeros(ir_operand(node, 1)) ? used_part(s, ir_operand(node, 0)) : NULL;
  case OP_NEGATE:
  case OP_CONVERT:
  case OP_REAL:
  case OP_IMAG:
  case OP_WITH_LAYOUT: return used_part(s, ir_operand(node, 0));
  case OP_BROADCAST_IN_DIM:
  case OP_RESHAPE:
  case OP_TRANSPOSE:
  case OP_REVERSE:
  case OP_SLICE:
  case OP_DYNAMIC_SLICE: return used_after_moving(s, ct, 1);
  case OP_PAD:
  case OP_DYNAMIC_UPDATE_SLICE: return used_after_moving(s, ct, 1 | 2);
  case OP_SCATTER: return s->follows_scatters ? used_after_moving(s, ct, 1 | 4) : NULL;
  default: return NULL;
  }
}

frit_op transpose_scale(const transpose_step *s, frit_op factor) {
  frit_op ct = s->ct.items[0];
  workspace_check(s->w, s->builder);
  search from = {s->w, 100, s->node->op->code == OP_DIVIDE};
  frit_op used = keeps_zeros(factor) ? NULL : used_part(&from, ct);
  frit_op scaled = builder_apply(s->node->op, FRIT_OPS(used ? unmasked(ct) : ct, factor), NULL);
  return used ? array_keep(used, scaled) : scaled;
}
