/* An argument is read-only, so an update of one starts by copying it. As a kernel of its own, that
 * copy runs at full speed, and is skipped when the caller passes one buffer for both. */
#include "lower/fuse/measure.h"
#include "lower/prepare/prepare.h"
#include "runtime/error.h"

#include <string.h>

/* Whether `next` is `old`, or `old` after sparse updates, in some run. */
static bool is_update_of(const ir_value *next, const ir_value *old, int *steps);

/* Whether a result of `node` is such an update of operand `i`. */
static bool updates_operand(const ir_node *node, size_t i, size_t result, int *steps) {
  if (node->op->code == OP_CASE) {
    frit_computations branches = node->attrs->branches;
    for (size_t b = 0; i && b < branches.count; b++)
      if (is_update_of(branches.items[b]->results.items[result],
                       branches.items[b]->parameters.items[i - 1], steps))
        return true;
    return false;
  }
  const ir_function *body = node->attrs->body;
  if (node->op->code == OP_WHILE)
    return i == result && is_update_of(body->results.items[i], body->parameters.items[i], steps);
  return i == result && ir_is_sparse_update(node);
}

static bool is_update_of(const ir_value *next, const ir_value *old, int *steps) {
  for (size_t i = 0; next != old && i < next->node->operands.count && --*steps > 0; i++)
    if (ir_shape_equal(ir_operand(next->node, i)->shape, old->shape) &&
        updates_operand(next->node, i, ir_result_index(next), steps) &&
        is_update_of(ir_operand(next->node, i), old, steps))
      return true;
  return next == old;
}

static bool is_updated_by(const ir_node *node, size_t i) {
  int steps = 1024; /* of the search, which keeps the pass linear */
  for (size_t result = 0; result < node->result_count && steps > 0; result++)
    if (ir_shape_equal(node->results[result].shape, ir_operand(node, i)->shape) &&
        updates_operand(node, i, result, &steps))
      return true;
  return false;
}

/* Marks the parameters whose last use is such an update. */
static bool find_updated(const ir_function *function, const lower_machine *machine, bool *updated) {
  for (size_t n = 0; n < function->nodes.count; n++) {
    const ir_node *node = function->nodes.items[n];
    for (size_t i = 0; i < node->operands.count; i++) {
      const ir_value *x = ir_operand(node, i);
      if (ir_code(x) == OP_PARAMETER)
        updated[ir_parameter_position(x)] =
            nominal_bytes(x) >= (double)machine->memory.own_copy_from && is_updated_by(node, i);
    }
  }
  for (size_t i = 0; i < function->results.count; i++)
    if (ir_code(function->results.items[i]) == OP_PARAMETER)
      updated[ir_parameter_position(function->results.items[i])] = false;
  return memchr(updated, true, function->parameters.count);
}

ir_function *with_copied_state(const ir_function *function, const lower_machine *machine,
                               frit_error **error) {
  function_copy copy;
  if (!start_copy(&copy, function, sizeof(bool), error)) return NULL;
  bool *updated = copy.notes;
  if (!find_updated(function, machine, updated)) {
    ir_release(copy.to);
    return ir_retain(function);
  }
  for (size_t n = 0; n < function->nodes.count; n++) {
    const ir_node *node = function->nodes.items[n];
    ir_copy_node(copy.to, node, copy.map);
    if (node->op->code == OP_PARAMETER && updated[ir_parameter_position(node->results)])
      copy.map[node->results->id] =
          ir_emit(copy.to, OP_WITH_LAYOUT, FRIT_OPS(copy.map[node->results->id]), NULL);
  }
  for (size_t i = 0; i < function->results.count; i++)
    copy.results[i] = copy.map[function->results.items[i]->id];
  return ir_finish(copy.to, (frit_ops){copy.results, function->results.count}, error);
}
