/* Integers that a program computes from positions, such as `clip(iota + 1, 0, n - 1)`, as indices.
 * A gather by such integers is then a plain load wherever their ranges settle the clipping. */
#include "ir/facts.h"
#include "lower/emit/kernel.h"

#include <sys/param.h>

enum { MOST_STEPS = 96 };

typedef struct search {
  kernel_emitter *k;
  int steps;
  bool may_wrap; /* some step may overflow. The search goes on, so that an interior sees every test
                  */
} search;

/* NULL unless the element is such an index. A bool is 0 or 1. */
static const idx *index_of(search *s, const plan_value *value, const idx *const *at);

static const idx *if_less(emitter *e, const idx *a, const idx *b, const idx *yes, const idx *no) {
  bool is_less = false;
  return !ix_settles_less(e, a, b, &is_less) ? NULL : is_less ? yes : no;
}

static const idx *combined(emitter *e, ir_opcode code, const idx *a, const idx *b) {
  const idx *yes = ix(e, 1), *no = ix(e, 0);
  switch (code) {
  case OP_ADD: return ix_add(e, a, b);
  case OP_SUBTRACT: return ix_sub(e, a, b);
  case OP_MULTIPLY: return ix_is_constant(a) || ix_is_constant(b) ? ix_mul(e, a, b) : NULL;
  case OP_MINIMUM: return if_less(e, b, a, b, a);
  case OP_MAXIMUM: return if_less(e, a, b, b, a);
  case OP_LESS: return if_less(e, a, b, yes, no);
  case OP_GREATER: return if_less(e, b, a, yes, no);
  case OP_LESS_EQUAL: return if_less(e, b, a, no, yes);
  case OP_GREATER_EQUAL: return if_less(e, a, b, no, yes);
  case OP_REMAINDER: return if_less(e, a, no, NULL, a) ? if_less(e, a, b, a, NULL) : NULL;
  default: return NULL;
  }
}

static const idx *of_elementwise(search *s, const plan_value *value, const idx *const *at) {
  const ir_node *node = value->value->node;
  const idx *a = index_of(s, operand_of(value, 0), at);
  if (node->op->code == OP_CONVERT) return value->value->shape.type == FRIT_BOOL ? NULL : a;
  if (node->op->code == OP_SELECT)
    return a && ix_is_constant(a) ? index_of(s, operand_of(value, a->constant ? 1 : 2), at) : NULL;
  if (node->operands.count != 2 || (node->op->code == OP_AND && a && a == ix(s->k->e, 0)))
    return node->op->code == OP_AND ? a : NULL;
  const idx *b = index_of(s, operand_of(value, 1), at);
  if (node->op->code == OP_AND) return b && b == ix(s->k->e, 0) ? b : NULL;
  return a && b ? combined(s->k->e, node->op->code, a, b) : NULL;
}

static const idx *index_of(search *s, const plan_value *value, const idx *const *at) {
  emitter *e = s->k->e;
  const ir_node *node = value->value->node;
  frit_type type = value->value->shape.type;
  if (++s->steps > MOST_STEPS || !ir_type_in(type, IR_BOOL | IR_INTEGER)) return NULL;
  const void *element = ir_splat_element(value->value);
  const idx *found = NULL;
  if (element)
    found = ix(e, ir_element_to_int(type, element));
  else if (node->op->code == OP_IOTA)
    found = at[node->attrs->axis];
  else if (node->op->class == IR_CLASS_VIEW)
    found = index_of(s, operand_of(value, 0), viewed_point(s->k, value, at));
  else if (ir_is_elementwise(node->op))
    found = of_elementwise(s, value, at);
  /* The program's arithmetic wraps, and that of indices does not. */
  int64_t most = type == FRIT_BOOL ? 1 : MIN(ir_largest_integer(type), IX_UNBOUNDED - 1);
  if (!found || found->low < (ir_type_in(type, IR_SIGNED) ? -most : 0)) return NULL;
  if (found->high <= most) return found;
  if (most < INT32_MAX || most > UINT32_MAX) return NULL;
  s->may_wrap |= !if_less(e, found, ix(e, most + 1), found, NULL);
  return found;
}

const idx *evaluate_start(kernel_emitter *k, const plan_value *value, const idx *const *at,
                          ir_extent extent, ir_extent size) {
  emitter *e = k->e;
  if (!ir_extent_equal(extent, size)) {
    search s = {.k = k};
    const idx *start = index_of(&s, value, at);
    const idx *last = ix_sub(e, ix_extent(e, extent), ix_extent(e, size));
    const idx *not_below = start ? if_less(e, start, ix(e, 0), NULL, start) : NULL;
    if (start && if_less(e, last, start, NULL, start) && not_below && !s.may_wrap) return start;
  }
  return window_start(e, evaluate(k, value, at), extent, size);
}
