/* Finding the small values through which a function depends on a large parameter. */
#include "builder/transform/readings.h"

#include "builder/transform/flow.h"
#include "ir/facts.h"

/* A reading has at most one element for this many of the array's, and so do all of them together.
 */
enum { LEAST_SAVING = 8 };

static bool reads_any(workspace *w, const ir_node *node, const bool *used, const bool *large) {
  const bool *read = flow_operands(w, FLOW_VALUES, node, &used[node->results->id]);
  for (size_t i = 0; i < node->operands.count; i++)
    if (read[i] && large[ir_operand(node, i)->id]) return true;
  return false;
}

bool find_readings(workspace *w, const ir_function *function, size_t parameter, const bool *late,
                   bool *readings) {
  const bool *used =
      flow_into(w, FLOW_VALUES, function, marks_new(w, function->results.count, true));
  const bool *is_late = flow_from(w, FLOW_VALUES, function, late);
  bool *large = marks_new(w, function->value_count, false);
  bool *found = marks_new(w, function->value_count, false);
  const ir_value *array = function->parameters.items[parameter];
  double most = ir_nominal_size(array) / LEAST_SAVING, total = 0;
  large[array->id] = true;
  for (size_t n = 0; n < function->nodes.count; n++) {
    const ir_node *node = function->nodes.items[n];
    if (!node->result_count || !reads_any(w, node, used, large)) continue;
    for (const ir_value *x = node->results; x < node->results + node->result_count; x++) {
      if (!used[x->id]) continue;
      if (is_late[x->id]) return false;
      (ir_nominal_size(x) > most ? large : found)[x->id] = true;
      total += found[x->id] ? ir_nominal_size(x) : 0;
    }
  }
  if (total > most || marks_count(marks_read(w, large, function->results), function->results.count))
    return false;
  for (size_t v = 0; v < function->value_count; v++) readings[v] |= found[v];
  return true;
}

frit_ops marked_values(workspace *w, const ir_function *function, const bool *readings) {
  frit_op *values = values_new(w, function->value_count);
  for (size_t n = 0; n < function->nodes.count; n++) {
    const ir_node *node = function->nodes.items[n];
    for (size_t i = 0; i < node->result_count; i++) values[node->results[i].id] = &node->results[i];
  }
  return values_pick(w, (frit_ops){values, function->value_count}, readings);
}

frit_ops record_readings(workspace *w, frit_builder *builder, const ir_function *function,
                         frit_ops arguments, const bool *readings) {
  walk at = walk_begin(w, builder, function, arguments);
  while (walk_next(&at))
    walk_set(&at, record_op(w, builder, at.node->op, at.operands, at.node->attrs));
  return values_read(w, at.table, marked_values(w, function, readings));
}

frit_ops record_with_readings(workspace *w, frit_builder *builder, const ir_function *function,
                              frit_ops arguments, const bool *readings, frit_ops known) {
  walk at = walk_begin(w, builder, function, arguments);
  for (size_t next = 0; walk_next(&at);) {
    walk_set(&at, record_op(w, builder, at.node->op, at.operands, at.node->attrs));
    for (size_t i = 0; i < at.node->result_count; i++)
      if (readings[at.node->results[i].id]) at.table[at.node->results[i].id] = known.items[next++];
  }
  return walk_results(&at);
}
