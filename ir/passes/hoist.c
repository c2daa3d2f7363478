/* Moving arithmetic on constants out of loops and branches.
 *
 * Maths functions of constants, such as the log(2 pi) of a density, are not folded (see
 * constants.c). Left in a loop, they would be computed again at every step. */
#include "ir/passes/simplify.h"
#include "ir/passes/walk.h"

/* One of the functions of a loop or a branch. */
typedef struct source {
  const ir_function *function;
  bool *moves; /* by node: its result becomes a parameter */
} source;

/* For each node, whether it is small and made from constants alone. */
static bool *constant_nodes(rt_arena *arena, const ir_function *function) {
  bool *constant = RT_NEW(arena, bool, function->nodes.count);
  for (size_t n = 0; n < function->nodes.count; n++) {
    const ir_node *node = function->nodes.items[n];
    constant[n] = node->op->code != OP_PARAMETER && ir_class_is_pointwise(node->op->class) &&
                  is_small_array(node->results);
    for (size_t i = 0; i < node->operands.count; i++)
      constant[n] &= constant[ir_operand(node, i)->node->id];
  }
  return constant;
}

/* Computes the constant arithmetic of `function` in `r`, and adds its results to `moved`. */
static source move_out(rewriter *r, const ir_function *function, rewrite_values *moved) {
  const bool *constant = constant_nodes(r->arena, function);
  source s = {function, RT_NEW(r->arena, bool, function->nodes.count)};
  RT_VECTOR(frit_op) roots = {0};
  for (size_t n = 0; n < function->nodes.count; n++) {
    s.moves[n] = constant[n] && ir_is_elementwise(function->nodes.items[n]->op);
    if (s.moves[n]) (void)RT_PUSH(r->arena, &roots, function->nodes.items[n]->results);
  }
  if (!roots.count) return s;
  const bool *needed = ir_live_nodes(function, (frit_ops){roots.items, roots.count}, r->arena);
  ir_value **outside = RT_NEW(r->arena, ir_value *, function->nodes.count);
  for (size_t n = 0; n < function->nodes.count; n++) {
    const ir_node *node = function->nodes.items[n];
    if (!needed[n]) continue;
    ir_value **operands = RT_NEW(r->arena, ir_value *, node->operands.count);
    for (size_t i = 0; i < node->operands.count; i++)
      operands[i] = outside[ir_operand(node, i)->node->id];
    ir_locate(r->out, node->location);
    outside[n] =
        rewrite_op(r, node->op->code, (frit_ops){operands, node->operands.count}, node->attrs);
    if (s.moves[n]) (void)RT_PUSH(r->arena, moved, outside[n]);
  }
  return s;
}

/* The function with a further parameter for each of `moved`. Its own begin at `*next`. */
static const ir_function *taking(rewriter *r, source s, rewrite_values moved, size_t *next) {
  const ir_function *old = s.function;
  ir_function *copy = rewrite_new_function(r->run, old->name);
  ir_value **map = RT_NEW(r->arena, ir_value *, old->value_count);
  for (size_t i = 0; i < old->parameters.count; i++)
    ir_copy_node(copy, old->parameters.items[i]->node, map);
  for (size_t i = 0; i < moved.count; i++) ir_parameter(copy, NULL, moved.items[i]->shape);
  rewrite_check(r, copy);
  for (size_t n = 0; n < old->nodes.count; n++) {
    const ir_node *node = old->nodes.items[n];
    if (s.moves[n])
      map[node->results->id] = copy->parameters.items[old->parameters.count + (*next)++];
    else if (node->op->code != OP_PARAMETER)
      ir_copy_node(copy, node, map);
  }
  ir_value **results = RT_NEW(r->arena, ir_value *, old->results.count);
  for (size_t i = 0; i < old->results.count; i++) results[i] = map[old->results.items[i]->id];
  rewrite_check(r, copy);
  return rewrite_finish_body(r->run, copy, (frit_ops){results, old->results.count});
}

void hoist_constants(rewriter *r, const ir_function **functions, size_t count,
                     rewrite_values *operands) {
  ir_location location = r->out->location;
  rewrite_values moved = {0};
  source *sources = RT_NEW(r->arena, source, count);
  for (size_t i = 0; i < count; i++) sources[i] = move_out(r, functions[i], &moved);
  if (!moved.count) return;
  for (size_t i = 0, next = 0; i < count; i++) functions[i] = taking(r, sources[i], moved, &next);
  for (size_t i = 0; i < moved.count; i++) (void)RT_PUSH(r->arena, operands, moved.items[i]);
  r->out->location = location;
}
