/* Shape rules for ops that fold or order the elements along axes. */
#include "ir/infer/rule.h"

static void add_other_extents(ir_extent_list *dims, const ir_value *x, axis_set left_out) {
  for (size_t axis = 0; axis < x->shape.dims.count; axis++)
    if (!infer_has_axis(left_out, axis)) ir_extents_add(dims, x->shape.dims.items[axis]);
}

bool infer_reduce(inference *in) {
  if (!in->operand_count || in->operand_count % 2)
    return REJECT(in, "needs N arrays and N initial values, got %zu operand%s", in->operand_count,
                  in->operand_count == 1 ? "" : "s");
  size_t count = in->operand_count / 2;
  const ir_value *first = in->operands[0];
  if (!infer_check_axes(in, "axes", in->attrs->axes, first->shape)) return false;
  ir_extent_list dims = {0};
  add_other_extents(&dims, first, infer_axis_set(in->attrs->axes));
  for (size_t i = 0; i < count; i++) {
    const ir_value *x = in->operands[i], *init = in->operands[count + i];
    if (!ir_shape_equal(init->shape, infer_scalar(x->shape.type)))
      return REJECT(in, "the initial value for %s must be %s[], got %s", SHAPE_OF(x),
                    frit_type_name(x->shape.type), SHAPE_OF(init));
    if (!infer_check_same_dims(in, first, x) ||
        !infer_give_new(in, x->shape.type, FRIT_LAYOUT_NONE, &dims))
      return false;
  }
  return infer_check_combiner(in, count);
}

static bool check_paired_axes(inference *in, const char *lhs_name, frit_dims lhs_axes,
                              const char *rhs_name, frit_dims rhs_axes) {
  const ir_value *lhs = in->operands[0], *rhs = in->operands[1];
  if (lhs_axes.count != rhs_axes.count)
    return REJECT(in, "%s %s and %s %s differ in length", lhs_name, LIST_TEXT(lhs_axes), rhs_name,
                  LIST_TEXT(rhs_axes));
  if (!infer_check_axes(in, lhs_name, lhs_axes, lhs->shape) ||
      !infer_check_axes(in, rhs_name, rhs_axes, rhs->shape))
    return false;
  for (size_t i = 0; i < lhs_axes.count; i++)
    if (!infer_check_same_extent(in, lhs, lhs_axes.items[i], rhs, rhs_axes.items[i])) return false;
  return true;
}

bool infer_dot_general(inference *in) {
  const ir_value *lhs = in->operands[0], *rhs = in->operands[1];
  const ir_attrs *a = in->attrs;
  if (!infer_check_same_type(in, lhs, rhs) ||
      !infer_check_disjoint(in, "lhs_batch", a->lhs_batch, "lhs_contract", a->lhs_contract) ||
      !infer_check_disjoint(in, "rhs_batch", a->rhs_batch, "rhs_contract", a->rhs_contract) ||
      !check_paired_axes(in, "lhs_batch", a->lhs_batch, "rhs_batch", a->rhs_batch) ||
      !check_paired_axes(in, "lhs_contract", a->lhs_contract, "rhs_contract", a->rhs_contract))
    return false;
  ir_extent_list dims = {0};
  for (size_t i = 0; i < a->lhs_batch.count; i++)
    ir_extents_add(&dims, ir_extent_of(lhs, a->lhs_batch.items[i]));
  add_other_extents(&dims, lhs, infer_axis_set(a->lhs_batch) | infer_axis_set(a->lhs_contract));
  add_other_extents(&dims, rhs, infer_axis_set(a->rhs_batch) | infer_axis_set(a->rhs_contract));
  return infer_give_new(in, lhs->shape.type, FRIT_LAYOUT_NONE, &dims);
}

bool infer_cumulative(inference *in) {
  ir_shape shape = in->operands[0]->shape;
  return infer_check_axis(in, "axis", in->attrs->axis, shape) && infer_check_combiner(in, 1) &&
         infer_give(in, shape);
}

bool infer_sort(inference *in) {
  if (!infer_check_operand_count(in, 1)) return false;
  const ir_value *first = in->operands[0];
  const ir_function *body = in->attrs->body;
  if (!infer_check_axis(in, "axis", in->attrs->axis, first->shape) ||
      !infer_check_takes(in, "body", body, 2 * in->operand_count) ||
      !infer_check_returns(in, "body", body, 1) ||
      !infer_check_result(in, "body", body, 0, infer_scalar(FRIT_BOOL)))
    return false;
  for (size_t i = 0; i < in->operand_count; i++) {
    const ir_value *x = in->operands[i];
    if (!infer_check_same_dims(in, first, x) ||
        !infer_check_parameter(in, "body", body, 2 * i, infer_scalar(x->shape.type)) ||
        !infer_check_parameter(in, "body", body, 2 * i + 1, infer_scalar(x->shape.type)) ||
        !infer_give(in, x->shape))
      return false;
  }
  return true;
}
