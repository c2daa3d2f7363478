/* Shape rules for ops that read one operand at other indices. */
#include "ir/infer/rule.h"

bool infer_with_layout(inference *in) {
  ir_shape shape = in->operands[0]->shape;
  shape.layout = in->attrs->layout;
  return infer_give(in, shape);
}

bool infer_broadcast_in_dim(inference *in) {
  const ir_value *x = in->operands[0];
  frit_dims axes = in->attrs->axes;
  ir_shape shape = {.type = x->shape.type, .dims = in->attrs->dims};
  if (!infer_check_per_axis(in, "axes", axes, x) || !infer_check_axes(in, "axes", axes, shape))
    return false;
  bool keeps_axes = axes.count == shape.dims.count;
  for (int axis = 0; axis < ir_rank(x); axis++) {
    ir_extent from = ir_extent_of(x, axis), to = shape.dims.items[axes.items[axis]];
    if (!ir_extent_is(from, 1) && !ir_extent_equal(from, to))
      return REJECT(
          in, "axis %d of %s has extent %s, and cannot become axis %" PRId64 " of %s, which has %s",
          axis, SHAPE_OF(x), EXTENT_TEXT(from), axes.items[axis], ir_shape_text(shape).text,
          EXTENT_TEXT(to));
    keeps_axes &= axes.items[axis] == axis;
  }
  if (keeps_axes) shape.layout = x->shape.layout;
  return infer_give(in, shape);
}

bool infer_reshape(inference *in) {
  const ir_value *x = in->operands[0];
  ir_shape shape = {.type = x->shape.type, .dims = in->attrs->dims};
  if (!infer_give(in, shape)) return false;
  ir_extent from = ir_extents_product(x->shape.dims), to = ir_extents_product(shape.dims);
  return infer_require_equal(in, from, to) ||
         REJECT(in, "%s has %s elements, but %s has %s", SHAPE_OF(x), EXTENT_TEXT(from),
                ir_shape_text(shape).text, EXTENT_TEXT(to));
}

bool infer_transpose(inference *in) {
  const ir_value *x = in->operands[0];
  frit_dims axes = in->attrs->axes;
  if (!infer_check_per_axis(in, "axes", axes, x) || !infer_check_axes(in, "axes", axes, x->shape))
    return false;
  ir_extent_list dims = {0};
  for (size_t i = 0; i < axes.count; i++) ir_extents_add(&dims, ir_extent_of(x, axes.items[i]));
  return infer_give_new(in, x->shape.type, FRIT_LAYOUT_NONE, &dims);
}

static bool add_sliced_extent(inference *in, size_t axis, ir_extent_list *dims) {
  const ir_value *x = in->operands[0];
  ir_extent whole = x->shape.dims.items[axis], end = in->attrs->limits.items[axis];
  ir_extent start = in->attrs->starts.items[axis];
  int64_t stride = in->attrs->strides.items[axis];
  if (!infer_check_distance(in, "a stride", stride, 1, x, axis)) return false;
  bool is_whole = ir_extent_is(start, 0) && ir_extent_equal(end, whole);
  if (!is_whole && !(infer_require(in, ir_fixed(0), start) && infer_require(in, start, end) &&
                     infer_require(in, end, whole)))
    return REJECT(in, "axis %zu of %s needs 0 <= start <= limit <= %s, got start %s and limit %s",
                  axis, SHAPE_OF(x), EXTENT_TEXT(whole), EXTENT_TEXT(start), EXTENT_TEXT(end));
  ir_extents_add(dims, ir_over_up(ir_difference(end, start), stride));
  return true;
}

bool infer_slice(inference *in) {
  const ir_value *x = in->operands[0];
  if (!infer_check_extent_per_axis(in, "starts", in->attrs->starts, x) ||
      !infer_check_extent_per_axis(in, "limits", in->attrs->limits, x) ||
      !infer_check_per_axis(in, "strides", in->attrs->strides, x))
    return false;
  ir_extent_list dims = {0};
  for (size_t axis = 0; axis < x->shape.dims.count; axis++)
    if (!add_sliced_extent(in, axis, &dims)) return false;
  return infer_give_new(in, x->shape.type, x->shape.layout, &dims);
}

bool infer_reverse(inference *in) {
  ir_shape shape = in->operands[0]->shape;
  return infer_check_axes(in, "axes", in->attrs->axes, shape) && infer_give(in, shape);
}

bool infer_diagonal(inference *in) {
  const ir_value *x = in->operands[0];
  frit_dims axes = in->attrs->axes;
  if (axes.count != 2) return REJECT(in, "needs two axes, got %s", LIST_TEXT(axes));
  if (!infer_check_axes(in, "axes", axes, x->shape) || !infer_check_ascending(in, "axes", axes) ||
      !infer_check_same_extent(in, x, axes.items[0], x, axes.items[1]))
    return false;
  ir_extent_list dims = {0};
  for (int axis = 0; axis < ir_rank(x); axis++)
    if (axis != axes.items[1]) ir_extents_add(&dims, ir_extent_of(x, axis));
  return infer_give_new(in, x->shape.type, FRIT_LAYOUT_NONE, &dims);
}

static int64_t window_count(int64_t extent, int64_t size, int64_t stride, int64_t dilation) {
  int64_t reach = 0;
  bool fits = !__builtin_mul_overflow(size - 1, dilation, &reach) && reach < extent && extent > 0;
  return fits ? (extent - (size ? reach + 1 : 0)) / stride + 1 : 0;
}

/* Puts the number of windows in place of the i-th windowed axis, and appends their size. */
static bool add_window(inference *in, size_t i, ir_extent_list *dims) {
  const ir_value *x = in->operands[0];
  size_t axis = (size_t)in->attrs->axes.items[i];
  int64_t stride = in->attrs->strides.items[i], dilation = in->attrs->dilations.items[i];
  ir_extent size = in->attrs->sizes.items[i], extent = dims->items[axis];
  if (!infer_check_distance(in, "a stride", stride, 1, x, axis) ||
      !infer_check_distance(in, "a dilation", dilation, 1, x, axis))
    return false;
  ir_extents_add(dims, size);
  if (ir_extents_fixed(IR_EXTENTS(size, extent))) {
    dims->items[axis] =
        ir_fixed(window_count(ir_fixed_size(extent), ir_fixed_size(size), stride, dilation));
    return true;
  }
  if (!infer_require(in, ir_fixed(1), size))
    return REJECT(in, "a window along the run-time axis %zu of %s cannot be empty", axis,
                  SHAPE_OF(x));
  ir_extent reach = ir_times(ir_plus(size, -1), dilation);
  dims->items[axis] = ir_over_up(ir_difference(extent, reach), stride);
  return true;
}

bool infer_windows(inference *in) {
  const ir_value *x = in->operands[0];
  const ir_attrs *attrs = in->attrs;
  size_t count = attrs->axes.count;
  if (!infer_check_axes(in, "axes", attrs->axes, x->shape) ||
      !infer_check_ascending(in, "axes", attrs->axes))
    return false;
  if (attrs->sizes.count != count || attrs->strides.count != count ||
      attrs->dilations.count != count)
    return REJECT(in, "sizes %s, strides %s and dilations %s need one entry for each of axes %s",
                  EXTENTS_TEXT(attrs->sizes), LIST_TEXT(attrs->strides),
                  LIST_TEXT(attrs->dilations), LIST_TEXT(attrs->axes));
  ir_extent_list dims = {0};
  ir_extents_extend(&dims, x->shape.dims);
  for (size_t i = 0; i < count; i++)
    if (!add_window(in, i, &dims)) return false;
  return infer_give_new(in, x->shape.type, FRIT_LAYOUT_NONE, &dims);
}
