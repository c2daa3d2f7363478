/* Recognising a batch of independent loops, as vmap writes one: it runs while any example's
 * predicate holds, and the body leaves the other examples as they are. Any part of the batch can
 * then stop as soon as its own examples have. */
#include "lower/fuse/steps.h"

/* Whether `a` in the condition and `b` in the body are the same function of the loop's state. */
static bool same_computation(lower_plan *plan, const ir_value *a, const ir_value *b) {
  typedef struct pair {
    const ir_value *a, *b;
  } pair;
  const ir_value **twin = RT_NEW(&plan->arena, const ir_value *, a->node->function->value_count);
  RT_VECTOR(pair) stack = {0};
  (void)RT_PUSH(&plan->arena, &stack, (pair){a, b});
  while (stack.count) {
    pair next = stack.items[--stack.count];
    if (twin[next.a->id] == next.b) continue;
    const ir_node *x = next.a->node, *y = next.b->node;
    if (twin[next.a->id] || x->op != y->op || x->operands.count != y->operands.count ||
        ir_result_index(next.a) != ir_result_index(next.b))
      return false;
    if (x->op->code == OP_PARAMETER ? ir_parameter_position(next.a) != ir_parameter_position(next.b)
                                    : !ir_attrs_equal(x->attrs, y->attrs, x->op->attrs))
      return false;
    twin[next.a->id] = next.b;
    for (size_t i = 0; i < x->operands.count; i++)
      (void)RT_PUSH(&plan->arena, &stack, (pair){ir_operand(x, i), ir_operand(y, i)});
  }
  return true;
}

static const ir_value *beneath_broadcast(const ir_value *value) {
  return ir_code(value) == OP_BROADCAST_IN_DIM ? ir_operand(value->node, 0) : value;
}

/* Whether `select` keeps its first choice for the examples that are `active`. The first select that
 * is asked sets that. */
static bool picks_by(const ir_node *select, const ir_value **active) {
  if (select->op->code != OP_SELECT) return false;
  if (!*active) *active = beneath_broadcast(ir_operand(select, 0));
  return *active == beneath_broadcast(ir_operand(select, 0));
}

/* Whether an update, given `idle` in place of its second operand, changes nothing. */
static bool is_idle(const ir_node *update, const ir_value *idle) {
  double index = 0;
  if (update->op->code == OP_SCATTER)
    return ir_splat_number(idle, &index) && index < 0 && update->attrs->index_map.count;
  bool same =
      ir_code(idle) == OP_DYNAMIC_SLICE && ir_operand(idle->node, 0) == ir_operand(update, 0);
  for (size_t i = 2; same && i < update->operands.count; i++)
    same = ir_operand(idle->node, i - 1) == ir_operand(update, i);
  return same;
}

/* Whether `next` is `old` for the examples that are not active: by a select, or by updates into
 * which the optimiser has moved that. */
static bool keeps_inactive(const ir_value *next, const ir_value *old, const ir_value **active) {
  for (; next->node->op->class == IR_CLASS_UPDATE; next = ir_operand(next->node, 0)) {
    const ir_node *select = beneath_broadcast(ir_operand(next->node, 1))->node;
    if (next->node->result_count != 1 || !picks_by(select, active) ||
        !is_idle(next->node, ir_operand(select, 2)))
      return false;
  }
  return next == old || (picks_by(next->node, active) && ir_operand(next->node, 2) == old);
}

ir_value *own_predicate(lower_plan *plan, const ir_node *loop) {
  const ir_node *any = loop->attrs->condition->results.items[0]->node;
  double init = 1;
  if (any->op->code != OP_REDUCE || any->result_count != 1 ||
      ir_reducer_op(any->attrs->body, 0) != OP_OR || !ir_splat_number(ir_operand(any, 1), &init) ||
      init != 0)
    return NULL;
  if (loop->attrs->apart) return ir_operand(any, 0);
  const ir_function *body = loop->attrs->body;
  const ir_value *in_body = NULL;
  for (size_t i = 0; i < body->results.count; i++)
    if (!keeps_inactive(body->results.items[i], body->parameters.items[i], &in_body)) return NULL;
  return in_body && same_computation(plan, ir_operand(any, 0), in_body) ? ir_operand(any, 0) : NULL;
}
