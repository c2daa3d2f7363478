/* Only generated loops know about strides. So a parameter that has them is read through a view, and
 * a result is written by one: whatever needs a dense array then gets a copy, as of any other view.
 */
#include "lower/prepare/prepare.h"

static ir_value *view_of(ir_function *function, ir_value *x) {
  ir_list axes = ir_list_range(0, ir_rank(x));
  return ir_emit(function, OP_TRANSPOSE, FRIT_OPS(x), &(ir_attrs){.axes = ir_view(&axes)});
}

/* Marks the values that are made or used by anything but elementwise ops. */
static void mark_not_elementwise(const ir_function *function, bool *marks) {
  for (size_t n = 0; n < function->nodes.count; n++) {
    const ir_node *node = function->nodes.items[n];
    if (ir_is_elementwise(node->op)) continue;
    for (size_t i = 0; i < node->operands.count; i++) marks[ir_operand(node, i)->id] = true;
    for (size_t i = 0; i < node->result_count; i++) marks[node->results[i].id] = true;
  }
}

ir_function *with_strided_views(const ir_function *function, const ir_extents *strides,
                                frit_error **error) {
  function_copy copy;
  if (!start_copy(&copy, function, sizeof(bool), error)) return NULL;
  bool *needs_view = copy.notes;
  mark_not_elementwise(function, needs_view);
  for (size_t n = 0; n < function->nodes.count; n++) {
    const ir_node *node = function->nodes.items[n];
    ir_copy_node(copy.to, node, copy.map);
    if (node->op->code == OP_PARAMETER && strides++->count)
      copy.map[node->results->id] = view_of(copy.to, copy.map[node->results->id]);
  }
  for (size_t i = 0; i < function->results.count; i++) {
    const ir_value *result = function->results.items[i];
    copy.results[i] = copy.map[result->id];
    if (!strides[i].count || !needs_view[result->id]) continue;
    if (ir_code(result) == OP_WITH_LAYOUT) result = ir_operand(result->node, 0);
    ir_locate(copy.to, result->node->location);
    copy.results[i] = view_of(copy.to, copy.map[result->id]);
  }
  return ir_finish(copy.to, (frit_ops){copy.results, function->results.count}, error);
}
