/* Column-major parameters and results, as transposes around the computation. */
#include "jit/pipeline.h"

static ir_value *reverse_axes(ir_function *function, ir_value *x) {
  ir_list axes = {0};
  for (int axis = ir_rank(x); axis-- > 0;) ir_list_add(&axes, axis);
  return ir_emit(function, OP_TRANSPOSE, FRIT_OPS(x), &(ir_attrs){.axes = ir_view(&axes)});
}

static ir_value *column_major_parameter(ir_function *function, const ir_value *original) {
  ir_extent_list dims = {0};
  for (int axis = ir_rank(original); axis-- > 0;)
    ir_extents_add(&dims, ir_extent_of(original, axis));
  ir_value *stored =
      ir_parameter(function, original->node->attrs->name,
                   (ir_shape){.type = original->shape.type, .dims = ir_extents_view(&dims)});
  return reverse_axes(function, stored);
}

ir_function *jit_apply_storage(jit_job *job) {
  const ir_function *source = job->source;
  const rt_code_options *code = &job->options->code;
  if (!code->column_major_parameters.count && !code->column_major_results.count)
    return ir_retain(source);
  ir_value **map = RT_NEW(&job->arena, ir_value *, source->value_count);
  frit_op *results = RT_NEW(&job->arena, frit_op, source->results.count);
  ir_function *function = map && results ? ir_function_new(source->name) : NULL;
  if (!function) {
    rt_fail_memory(job->error);
    return NULL;
  }
  for (size_t n = 0, parameter = 0; n < source->nodes.count; n++) {
    const ir_node *node = source->nodes.items[n];
    if (node->op->code == OP_PARAMETER && job->column_major_parameters[parameter++])
      map[node->results->id] = column_major_parameter(function, node->results);
    else
      ir_copy_node(function, node, map);
  }
  for (size_t i = 0; i < source->results.count; i++) {
    results[i] = map[source->results.items[i]->id];
    if (job->column_major_results[i]) results[i] = reverse_axes(function, results[i]);
  }
  return ir_finish(function, (frit_ops){results, source->results.count}, job->error);
}
