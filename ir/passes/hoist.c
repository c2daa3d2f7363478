/* Moving work out of loops and branches.
 *
 * A loop loses what it would compute alike at every step, if that is worth storing. Both lose their
 * arithmetic on constants, such as the log(2 pi) of a density, which is not folded (see
 * constants.c). */
#include "ir/loops.h"
#include "ir/passes/simplify.h"
#include "ir/passes/walk.h"

#include <sys/param.h>

/* In rough instructions for each element. Less than WORTH_STORING is as cheap to repeat. */
enum { WORTH_STORING = 8 };

/* What is known of a node. */
typedef struct origin {
  bool is_fixed;    /* the same at every step */
  bool is_constant; /* small, and made from constants alone */
  bool moves;
  int cost;
  double basis; /* the elements of the largest stored array that it is made from */
} origin;

/* Whether running it does no harm, even for a loop that takes no step. */
static bool is_harmless(rt_arena *arena, const ir_node *node) {
  if (node->effects || node->op->code == OP_CUSTOM_CALL) return false;
  if (node->op->code == OP_WHILE && ir_trip_count(node, node->operands, arena).most < 0)
    return false;
  for (uint64_t mask = ir_running_attrs(node->op); mask; mask &= mask - 1) {
    frit_computations bodies = ir_attr_functions(node->attrs, __builtin_ctzll(mask));
    for (size_t b = 0; b < bodies.count; b++)
      for (size_t n = 0; n < bodies.items[b]->nodes.count; n++)
        if (!is_harmless(arena, bodies.items[b]->nodes.items[n])) return false;
  }
  return true;
}

static int own_cost(const ir_node *node) {
  ir_class class = node->op->class;
  if (class == IR_CLASS_SOURCE || class == IR_CLASS_VIEW) return 0;
  bool is_cheap = ir_class_is_pointwise(class) && class != IR_CLASS_MATH &&
                  node->op->code != OP_DIVIDE && node->op->code != OP_GATHER;
  return is_cheap ? 1 : WORTH_STORING;
}

static origin origin_of(rt_arena *arena, const ir_node *node, const origin *origins,
                        size_t first_fixed) {
  bool is_pointwise = ir_class_is_pointwise(node->op->class);
  if (node->op->code == OP_PARAMETER)
    return (origin){.is_fixed = ir_parameter_position(node->results) >= first_fixed,
                    .basis = ir_nominal_size(node->results)};
  origin own = {.is_fixed = first_fixed != NOTHING_FIXED,
                .is_constant = is_pointwise && is_small_array(node->results),
                .cost = own_cost(node)};
  for (size_t i = 0; i < node->operands.count; i++) {
    origin operand = origins[ir_operand(node, i)->node->id];
    own.is_fixed &= operand.is_fixed;
    own.is_constant &= operand.is_constant;
    own.cost = MIN(own.cost + operand.cost, WORTH_STORING);
    own.basis = MAX(own.basis, operand.basis);
  }
  own.is_fixed = own.is_fixed && is_harmless(arena, node);
  if (!is_pointwise || (node->op->code == OP_CONSTANT && !ir_splat_element(node->results)))
    own.basis = MAX(own.basis, ir_nominal_size(node->results));
  /* An array that is larger than its sources, such as one of all pairs, is better not stored. */
  bool repays = own_cost(node) && own.cost == WORTH_STORING &&
                (ir_nominal_size(node->results) <= own.basis || is_small_array(node->results));
  own.moves = (own.is_fixed && repays) || (own.is_constant && ir_is_elementwise(node->op));
  return own;
}

/* For each value of `function` that moves, what stands for it in `r`; otherwise NULL. */
static ir_value **move_out(rewriter *r, const ir_function *function, size_t first_fixed,
                           const rewrite_values *operands) {
  origin *origins = RT_NEW(r->arena, origin, function->nodes.count);
  RT_VECTOR(frit_op) roots = {0};
  for (size_t n = 0; n < function->nodes.count; n++) {
    origins[n] = origin_of(r->arena, function->nodes.items[n], origins, first_fixed);
    if (origins[n].moves) (void)RT_PUSH(r->arena, &roots, function->nodes.items[n]->results);
  }
  ir_value **outside = RT_NEW(r->arena, ir_value *, function->value_count);
  ir_value **moved = RT_NEW(r->arena, ir_value *, function->value_count);
  if (!roots.count) return moved;
  const bool *needed = ir_live_nodes(function, (frit_ops){roots.items, roots.count}, r->arena);
  for (size_t n = 0; n < function->nodes.count; n++) {
    const ir_node *node = function->nodes.items[n];
    if (!needed[n] || !(origins[n].is_fixed || origins[n].is_constant)) continue;
    if (node->op->code == OP_PARAMETER) {
      outside[node->results->id] = operands->items[ir_parameter_position(node->results)];
      continue;
    }
    ir_value **inputs = RT_NEW(r->arena, ir_value *, node->operands.count);
    for (size_t i = 0; i < node->operands.count; i++) inputs[i] = outside[ir_operand(node, i)->id];
    ir_locate(r->out, node->location);
    ir_value **made =
        rewrite_node(r, node->op, (frit_ops){inputs, node->operands.count}, node->attrs);
    for (size_t i = 0; i < node->result_count; i++) {
      outside[node->results[i].id] = made[i];
      if (origins[n].moves) moved[node->results[i].id] = made[i];
    }
  }
  return moved;
}

/* The new operands of a loop or branch, each once. */
typedef struct additions {
  rewrite_values values;
  size_t *position_plus_one; /* by the id of a value outside */
} additions;

static void add_once(rewriter *r, additions *added, ir_value *outside) {
  if (!outside || added->position_plus_one[outside->id]) return;
  (void)RT_PUSH(r->arena, &added->values, outside);
  added->position_plus_one[outside->id] = added->values.count;
}

/* Finds the nodes that stay behind and are still needed, and adds the moved values that they read.
 */
static const bool *add_read(rewriter *r, const ir_function *function, ir_value *const *moved,
                            additions *added) {
  bool *stays = RT_NEW(r->arena, bool, function->nodes.count);
  frit_ops read = function->results;
  for (size_t n = function->nodes.count;; n--) {
    for (size_t i = 0; i < read.count; i++) {
      add_once(r, added, moved[read.items[i]->id]);
      stays[read.items[i]->node->id] |= !moved[read.items[i]->id];
    }
    if (!n) return stays;
    const ir_node *node = function->nodes.items[n - 1];
    stays[n - 1] |= node->effects != 0;
    read = stays[n - 1] ? node->operands : (frit_ops){0};
  }
}

/* The function with a further parameter for each of `added`. */
static const ir_function *taking(rewriter *r, const ir_function *old, ir_value *const *moved,
                                 const bool *stays, const additions *added) {
  ir_function *copy = rewrite_new_function(r->run, old->name);
  ir_value **map = RT_NEW(r->arena, ir_value *, old->value_count);
  for (size_t i = 0; i < old->parameters.count; i++)
    ir_copy_node(copy, old->parameters.items[i]->node, map);
  for (size_t i = 0; i < added->values.count; i++)
    ir_parameter(copy, NULL, added->values.items[i]->shape);
  rewrite_check(r, copy);
  for (size_t n = 0; n < old->nodes.count; n++) {
    const ir_node *node = old->nodes.items[n];
    if (node->op->code == OP_PARAMETER) continue;
    if (stays[n]) ir_copy_node(copy, node, map);
    for (size_t i = 0; i < node->result_count && moved[node->results->id]; i++) {
      size_t position = added->position_plus_one[moved[node->results[i].id]->id];
      if (position)
        map[node->results[i].id] = copy->parameters.items[old->parameters.count + position - 1];
    }
  }
  ir_value **results = RT_NEW(r->arena, ir_value *, old->results.count);
  for (size_t i = 0; i < old->results.count; i++) results[i] = map[old->results.items[i]->id];
  rewrite_check(r, copy);
  return rewrite_finish_body(r->run, copy, (frit_ops){results, old->results.count});
}

void hoist(rewriter *r, const ir_function **functions, size_t count, size_t first_fixed,
           rewrite_values *operands) {
  ir_location location = r->out->location;
  size_t values_before = r->out->value_count;
  ir_value ***moved = RT_NEW(r->arena, ir_value **, count);
  for (size_t i = 0; i < count; i++) moved[i] = move_out(r, functions[i], first_fixed, operands);
  r->out->location = location;
  if (r->out->value_count == values_before) return;
  additions added = {.position_plus_one = RT_NEW(r->arena, size_t, r->out->value_count)};
  const bool **stays = RT_NEW(r->arena, const bool *, count);
  for (size_t i = 0; i < count; i++) stays[i] = add_read(r, functions[i], moved[i], &added);
  for (size_t i = 0; i < count; i++)
    functions[i] = taking(r, functions[i], moved[i], stays[i], &added);
  for (size_t i = 0; i < added.values.count; i++)
    (void)RT_PUSH(r->arena, operands, added.values.items[i]);
}
