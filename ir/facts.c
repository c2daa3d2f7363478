/* What can be told about a value or a body by looking at it. */
#include "ir/facts.h"

#include <math.h>

size_t ir_parameter_position(const ir_value *parameter) {
  frit_ops parameters = ir_parameters(parameter->node->function);
  size_t low = 0, high = parameters.count - 1;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (parameters.items[middle]->id < parameter->id)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

const void *ir_splat_element(const ir_value *value) {
  const ir_blob *blob = ir_code(value) == OP_CONSTANT ? value->node->attrs->value : NULL;
  return blob && blob->size == frit_type_size(value->shape.type) ? blob->bytes : NULL;
}

bool ir_splat_number(const ir_value *value, double *number) {
  const void *element = ir_splat_element(value);
  if (!element || ir_type_in(value->shape.type, IR_COMPLEX)) return false;
  *number = ir_element_to_double(value->shape.type, element);
  return true;
}

bool ir_only_reshapes(const ir_value *x) {
  if (ir_code(x) != OP_BROADCAST_IN_DIM) return ir_code(x) == OP_RESHAPE;
  const ir_value *operand = ir_operand(x->node, 0);
  frit_dims axes = x->node->attrs->axes;
  int longer = 0; /* than 1, in the result and not in the operand */
  for (int d = 0; d < ir_rank(x); d++) longer += !ir_extent_is(ir_extent_of(x, d), 1);
  for (size_t i = 0; i < axes.count; i++) {
    if (i && axes.items[i] < axes.items[i - 1]) return false;
    longer -= !ir_extent_is(operand->shape.dims.items[i], 1);
  }
  return !longer;
}

bool ir_is_sparse_update(const ir_node *node) {
  enum { ELEMENTS_FOR_EACH_WRITTEN = 8 };
  return node->op->class == IR_CLASS_UPDATE &&
         ir_nominal_size(node->results) >=
             ELEMENTS_FOR_EACH_WRITTEN *
                 ir_nominal_size(ir_operand(node, ir_updates_operand(node)));
}

ir_opcode ir_reducer_op(const ir_function *reducer, size_t i) {
  const ir_node *node = reducer->results.items[i]->node;
  size_t count = node->operands.count;
  if (!ir_is_elementwise(node->op) || count < 2) return OP_COUNT;
  const ir_value *so_far = reducer->parameters.items[i];
  const ir_value *next = reducer->parameters.items[reducer->results.count + i];
  const ir_value *a = ir_operand(node, count - 2), *b = ir_operand(node, count - 1);
  return (a == so_far && b == next) || (a == next && b == so_far) ? node->op->code : OP_COUNT;
}

static bool all_among(const ir_function *reducer, frit_dims codes) {
  for (size_t i = 0; i < reducer->results.count; i++)
    if (!ir_dims_has(codes, ir_reducer_op(reducer, i))) return false;
  return true;
}

bool ir_reducer_is_idempotent(const ir_function *reducer) {
  return all_among(reducer, FRIT_DIMS(OP_SELECT, OP_MINIMUM, OP_MAXIMUM, OP_AND, OP_OR));
}

bool ir_reducer_has_identity(const ir_function *reducer) {
  /* 1 is no identity for complex products: (1 + 0i) * inf has a NaN part. */
  for (size_t i = 0; i < reducer->results.count; i++)
    if (ir_reducer_op(reducer, i) == OP_MULTIPLY &&
        ir_type_in(reducer->results.items[i]->shape.type, IR_COMPLEX))
      return false;
  return all_among(reducer,
                   FRIT_DIMS(OP_ADD, OP_MULTIPLY, OP_MINIMUM, OP_MAXIMUM, OP_AND, OP_OR, OP_XOR));
}

ir_element ir_identity(ir_opcode code, frit_type type) {
  switch (code) {
  case OP_MULTIPLY: return ir_element_from_int(type, 1);
  case OP_AND: return ir_element_from_int(type, -1);
  case OP_MINIMUM: return ir_element_from_double(type, INFINITY);
  case OP_MAXIMUM: return ir_element_from_double(type, type == FRIT_BOOL ? 0 : -INFINITY);
  default: return ir_element_from_complex(type, -0.0, -0.0);
  }
}

bool ir_reducer_only_chooses(const ir_function *reducer, size_t i) {
  const ir_value *a = reducer->parameters.items[i],
                 *b = reducer->parameters.items[reducer->results.count + i];
  for (size_t n = 0; n < reducer->nodes.count; n++) {
    const ir_node *node = reducer->nodes.items[n];
    int uses = 0;
    for (size_t o = 0; o < node->operands.count; o++) {
      if (ir_operand(node, o) == reducer->results.items[i]) return false;
      uses += ir_operand(node, o) == a || ir_operand(node, o) == b;
    }
    if (uses && (uses != 2 || (node->results->shape.type != FRIT_BOOL &&
                               node->results != reducer->results.items[i])))
      return false;
  }
  for (size_t other = 0; other < reducer->results.count; other++) {
    const ir_value *result = reducer->results.items[other];
    if (other != i && (result == a || result == b || result == reducer->results.items[i]))
      return false;
  }
  return ir_reducer_op(reducer, i) == OP_SELECT;
}
