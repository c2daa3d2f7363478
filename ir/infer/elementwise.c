/* Shape rules for ops with no operands, and for elementwise ones. */
#include "ir/infer/rule.h"

static bool check_constant(inference *in, ir_shape shape) {
  const ir_blob *value = in->attrs->value;
  if (!value) return REJECT(in, "the value is missing");
  size_t size = frit_type_size(shape.type);
  if (value->size != size) {
    if (!ir_extents_fixed(shape.dims))
      return ir_fail(in->function, FRIT_ERROR_UNSUPPORTED, in->op->name,
                     "%s has a run-time dimension, so its value must be one element",
                     ir_shape_text(shape).text);
    size_t count = (size_t)ir_element_count(shape.dims);
    if (value->size != count * size)
      return REJECT(in, "%s needs %zu elements, or one for all, got %zu", ir_shape_text(shape).text,
                    count, value->size / size);
  }
  for (size_t i = 0; shape.type == FRIT_BOOL && i < value->size; i++)
    if (value->bytes[i] > 1)
      return REJECT(in, "a bool must be 0 or 1, but element %zu is %d", i, value->bytes[i]);
  return true;
}

static bool check_iota(inference *in, ir_shape shape) {
  if (shape.type == FRIT_BOOL) return REJECT(in, "cannot count in %s", ir_shape_text(shape).text);
  return infer_check_axis(in, "axis", in->attrs->axis, shape);
}

bool infer_source(inference *in) {
  ir_shape shape = {.type = in->attrs->type, .dims = in->attrs->dims};
  switch (in->op->code) {
  case OP_CONSTANT: return infer_give(in, shape) && check_constant(in, shape);
  case OP_IOTA: return infer_give(in, shape) && check_iota(in, shape);
  case OP_SIZE:
    shape.type = FRIT_U8;
    return infer_check_shape(in, shape) && infer_give(in, infer_scalar(FRIT_I64));
  default: shape.layout = in->attrs->layout; return infer_give(in, shape);
  }
}

static bool check_bitcast(inference *in) {
  frit_type to = in->attrs->type;
  const ir_value *x = in->operands[0];
  return (ir_type_in(to, in->op->types) && frit_type_size(to) == frit_type_size(x->shape.type)) ||
         REJECT(in, "%s needs an integer or floating-point type of %d bits, got %s", SHAPE_OF(x),
                ir_type_bits(x->shape.type), frit_type_name(to));
}

static frit_type result_type(const inference *in, frit_type operand) {
  switch (in->op->code) {
  case OP_ABS:
  case OP_REAL:
  case OP_IMAG: return ir_real_type(operand);
  case OP_COMPLEX: return ir_complex_type(operand);
  case OP_CONVERT:
  case OP_BITCAST: return in->attrs->type;
  case OP_EQUAL:
  case OP_NOT_EQUAL:
  case OP_LESS:
  case OP_LESS_EQUAL:
  case OP_GREATER:
  case OP_GREATER_EQUAL: return FRIT_BOOL;
  default: return operand;
  }
}

bool infer_elementwise(inference *in) {
  size_t first_typed = in->op->code == OP_SELECT ? 1 : 0;
  const ir_value *x = in->operands[first_typed];
  for (size_t i = 1; i < in->operand_count; i++)
    if (!infer_check_same_type(in, x, in->operands[i]) ||
        !infer_check_same_dims(in, in->operands[0], in->operands[i]))
      return false;
  if (in->op->code == OP_BITCAST && !check_bitcast(in)) return false;
  return infer_give(in, (ir_shape){result_type(in, x->shape.type),
                                   infer_common_layout(in->operands, in->operand_count),
                                   x->shape.dims});
}
