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

ir_value *own_predicate(lower_plan *plan, const ir_node *loop) {
  const ir_node *any = loop->attrs->condition->results.items[0]->node;
  double init = 1;
  if (any->op->code != OP_REDUCE || any->result_count != 1 ||
      ir_reducer_op(any->attrs->body, 0) != OP_OR || !ir_splat_number(ir_operand(any, 1), &init) ||
      init != 0)
    return NULL;
  const ir_function *body = loop->attrs->body;
  const ir_value *in_body = NULL;
  for (size_t i = 0; i < body->results.count; i++) {
    const ir_node *update = body->results.items[i]->node;
    if (update->op->code != OP_SELECT || ir_operand(update, 2) != body->parameters.items[i])
      return NULL;
    const ir_value *active = ir_operand(update, 0);
    if (ir_code(active) == OP_BROADCAST_IN_DIM) active = ir_operand(active->node, 0);
    if (in_body && active != in_body) return NULL;
    in_body = active;
  }
  return in_body && same_computation(plan, ir_operand(any, 0), in_body) ? ir_operand(any, 0) : NULL;
}
