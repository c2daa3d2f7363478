/* A dense array lies in memory the same way under any reshape. So an argument that is only ever
 * split into rows is declared as those rows, and rows that are flattened to be returned are
 * returned as they are. Kernels then see the rows, and can move them through tiles. */
#include "lower/prepare/prepare.h"

typedef struct reshaping {
  bool is_free;          /* it is computed, element by element, from dense arguments */
  bool is_needed_whole;  /* some use wants the shape that it has, or two uses disagree */
  const ir_value *model; /* whose extents it takes; or NULL */
} reshaping;

static int long_axes(const ir_value *x) {
  int count = 0;
  for (int d = 0; d < ir_rank(x); d++) count += !ir_extent_is(ir_extent_of(x, d), 1);
  return count;
}

/* How many axes a reshape adds, not counting those of extent 1. 0 for other ops. */
static int added_axes(const ir_value *x) {
  return ir_code(x) == OP_RESHAPE && !ir_is_empty(x)
             ? long_axes(x) - long_axes(ir_operand(x->node, 0))
             : 0;
}

static void find_free(const ir_function *function, const ir_extents *strides, reshaping *values) {
  for (size_t n = 0; n < function->nodes.count; n++) {
    const ir_node *node = function->nodes.items[n];
    bool is_free = ir_is_elementwise(node->op);
    for (size_t i = 0; is_free && i < node->operands.count; i++) {
      const ir_value *x = ir_operand(node, i);
      is_free = (values[x->id].is_free || ir_splat_element(x)) &&
                ir_extents_equal(x->shape.dims, node->results->shape.dims);
    }
    if (node->op->code == OP_PARAMETER)
      is_free = !strides || !strides[ir_parameter_position(node->results)].count;
    if (is_free) values[node->results->id].is_free = true;
  }
}

/* The value in whose shape `node` is to be computed; or NULL to leave it as it is. */
static const ir_value *model_for(const ir_node *node, const reshaping *values) {
  if (!node->result_count) return NULL;
  if (added_axes(node->results) > 0) return node->results;
  const reshaping *value = &values[node->results->id];
  return value->is_free && !value->is_needed_whole ? value->model : NULL;
}

/* Passes the wish of each reshape up towards the arguments. Tells whether any was granted. */
static bool find_models(const ir_function *function, reshaping *values) {
  bool found = false;
  for (size_t i = 0; i < function->results.count; i++) {
    const ir_value *result = function->results.items[i];
    values[result->id].is_needed_whole = values[ir_beneath_reshapes(result)->id].is_needed_whole =
        true;
  }
  for (size_t n = function->nodes.count; n-- > 0;) {
    const ir_node *node = function->nodes.items[n];
    const ir_value *wish = model_for(node, values);
    found |= wish && node->op->code == OP_PARAMETER;
    for (size_t i = 0; i < node->operands.count; i++) {
      reshaping *operand = &values[ir_operand(node, i)->id];
      operand->is_needed_whole |=
          !wish ||
          (operand->model && !ir_extents_equal(operand->model->shape.dims, wish->shape.dims));
      operand->model = wish;
    }
  }
  return found;
}

static ir_value *in_shape(ir_function *copy, ir_value *x, ir_extents dims) {
  if (ir_extents_equal(x->shape.dims, dims)) return x;
  const void *element = ir_splat_element(x);
  return element ? ir_splat(copy, x->shape.type, dims, element)
                 : ir_emit(copy, OP_RESHAPE, FRIT_OPS(x), &(ir_attrs){.dims = dims});
}

static ir_value *remade(ir_function *copy, const ir_node *node, ir_extents dims, ir_value **map) {
  enum { MOST_OPERANDS = 3 }; /* of an elementwise op */
  ir_locate(copy, node->location);
  if (node->op->code == OP_PARAMETER)
    return ir_parameter(copy, node->attrs->name,
                        (ir_shape){.type = node->attrs->type, .dims = dims});
  ir_value *operands[MOST_OPERANDS] = {0};
  for (size_t i = 0; i < node->operands.count; i++)
    operands[i] = in_shape(copy, map[ir_operand(node, i)->id], dims);
  return node->op->code == OP_RESHAPE
             ? operands[0]
             : ir_emit(copy, node->op->code, (frit_ops){operands, node->operands.count},
                       node->attrs);
}

static const ir_value *returned(const ir_function *function, const ir_extents *strides, size_t i) {
  const ir_value *result = function->results.items[i];
  if (added_axes(result) >= 0 || (strides && strides[function->parameters.count + i].count))
    return result;
  const ir_value *rows = ir_operand(result->node, 0);
  return ir_code(ir_beneath_reshapes(rows)) == OP_PARAMETER ? result : rows;
}

ir_function *with_natural_shapes(const ir_function *function, const ir_extents *strides,
                                 frit_error **error) {
  function_copy copy;
  if (!start_copy(&copy, function, sizeof(reshaping), error)) return NULL;
  reshaping *values = copy.notes;
  find_free(function, strides, values);
  bool changes = find_models(function, values);
  for (size_t i = 0; i < function->results.count; i++)
    changes |= returned(function, strides, i) != function->results.items[i];
  if (!changes) {
    ir_release(copy.to);
    return ir_retain(function);
  }
  for (size_t n = 0; n < function->nodes.count; n++) {
    const ir_node *node = function->nodes.items[n];
    const ir_value *model = model_for(node, values);
    if (model)
      copy.map[node->results->id] = remade(copy.to, node, model->shape.dims, copy.map);
    else
      ir_copy_node(copy.to, node, copy.map);
  }
  for (size_t i = 0; i < function->results.count; i++)
    copy.results[i] = copy.map[returned(function, strides, i)->id];
  return ir_finish(copy.to, (frit_ops){copy.results, function->results.count}, error);
}
