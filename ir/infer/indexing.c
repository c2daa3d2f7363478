/* Shape rules for ops that pick or replace elements: pad, concatenate, and those that take their
 * indices from operands. */
#include "ir/infer/rule.h"

static bool pad_extent(inference *in, size_t axis, ir_extent *extent) {
  const ir_value *x = in->operands[0];
  ir_extent low = in->attrs->low.items[axis], high = in->attrs->high.items[axis];
  int64_t interior = in->attrs->interior.items[axis], between = 0;
  if (!infer_check_distance(in, "low padding", ir_extent_or(low, 0), INT64_MIN, x, axis) ||
      !infer_check_distance(in, "high padding", ir_extent_or(high, 0), INT64_MIN, x, axis) ||
      !infer_check_distance(in, "interior padding", interior, 0, x, axis))
    return false;
  ir_extent gaps = interior ? ir_at_least_0(ir_plus(*extent, -1)) : ir_fixed(0);
  if (__builtin_mul_overflow(ir_extent_or(gaps, 1), interior, &between)) between = INT64_MAX;
  if (!infer_check_distance(in, "the total interior padding", between, 0, x, axis)) return false;
  *extent = ir_sum(ir_sum(*extent, ir_times(gaps, interior)), ir_sum(low, high));
  return ir_extent_or(*extent, 0) >= 0 ||
         REJECT(in, "low %s and high %s would leave axis %zu of %s with %s elements",
                EXTENT_TEXT(low), EXTENT_TEXT(high), axis, SHAPE_OF(x), EXTENT_TEXT(*extent));
}

bool infer_pad(inference *in) {
  const ir_value *x = in->operands[0], *fill = in->operands[1];
  if (!infer_check_same_type(in, x, fill)) return false;
  if (ir_rank(fill)) return REJECT(in, "needs a scalar to pad with, got %s", SHAPE_OF(fill));
  if (!infer_check_extent_per_axis(in, "low", in->attrs->low, x) ||
      !infer_check_extent_per_axis(in, "high", in->attrs->high, x) ||
      !infer_check_per_axis(in, "interior", in->attrs->interior, x))
    return false;
  ir_extent_list dims = {0};
  ir_extents_extend(&dims, x->shape.dims);
  for (size_t axis = 0; axis < dims.count; axis++)
    if (!pad_extent(in, axis, &dims.items[axis])) return false;
  return infer_give_new(in, x->shape.type, x->shape.layout, &dims);
}

bool infer_concatenate(inference *in) {
  if (!infer_check_operand_count(in, 1)) return false;
  const ir_value *first = in->operands[0];
  int64_t along = in->attrs->axis;
  if (!infer_check_axis(in, "axis", along, first->shape)) return false;
  ir_extent_list dims = {0};
  ir_extents_extend(&dims, first->shape.dims);
  ir_extent total = ir_fixed(0);
  for (size_t i = 0; i < in->operand_count; i++) {
    const ir_value *x = in->operands[i];
    if (!infer_check_same_type(in, first, x) || !infer_check_same_rank(in, first, x)) return false;
    for (int axis = 0; axis < ir_rank(x); axis++)
      if (axis != along && !infer_check_same_extent(in, first, axis, x, axis)) return false;
    /* Past the limit the result is refused, so the sum need not go on to overflow. */
    if (ir_extent_or(total, 0) <= IR_MAX_BYTES) total = ir_sum(total, ir_extent_of(x, along));
  }
  dims.items[along] = total;
  return infer_give_new(in, first->shape.type, infer_common_layout(in->operands, in->operand_count),
                        &dims);
}

/* A window of `size` lies within an axis of the first operand. A single position may be asked
 * of any run-time axis. */
static bool check_window(inference *in, size_t axis, ir_extent size) {
  const ir_value *x = in->operands[0];
  ir_extent extent = x->shape.dims.items[axis];
  if (ir_extent_equal(size, extent) || (ir_is_runtime(extent) && ir_extent_is(size, 1)))
    return true;
  return infer_require(in, size, extent) ||
         REJECT(in, "a window of %s does not fit axis %zu of %s, which has extent %s",
                EXTENT_TEXT(size), axis, SHAPE_OF(x), EXTENT_TEXT(extent));
}

static bool check_windows(inference *in, const char *name, ir_extents sizes) {
  if (!infer_check_extent_per_axis(in, name, sizes, in->operands[0])) return false;
  for (size_t axis = 0; axis < sizes.count; axis++)
    if (!check_window(in, axis, sizes.items[axis])) return false;
  return true;
}

/* The operands from `first` on are a start index for each axis of the first operand. */
static bool check_starts(inference *in, size_t first) {
  if (!infer_check_operand_count(in, first)) return false;
  const ir_value *x = in->operands[0];
  if (in->operand_count - first != x->shape.dims.count)
    return REJECT(in, "needs a start index for each of the %d axes of %s, got %zu", ir_rank(x),
                  SHAPE_OF(x), in->operand_count - first);
  for (size_t i = first; i < in->operand_count; i++)
    if (ir_rank(in->operands[i]) || !ir_type_in(in->operands[i]->shape.type, IR_INTEGER))
      return REJECT(in, "the start index for axis %zu must be an integer scalar, got %s", i - first,
                    SHAPE_OF(in->operands[i]));
  return true;
}

bool infer_dynamic_slice(inference *in) {
  if (!check_starts(in, 1) || !check_windows(in, "sizes", in->attrs->sizes)) return false;
  ir_shape shape = in->operands[0]->shape;
  shape.dims = in->attrs->sizes;
  return infer_give(in, shape);
}

bool infer_dynamic_update_slice(inference *in) {
  if (!check_starts(in, 2)) return false;
  const ir_value *x = in->operands[0], *update = in->operands[1];
  return infer_check_same_type(in, x, update) && infer_check_same_rank(in, x, update) &&
         check_windows(in, "the update", update->shape.dims) && infer_give(in, x->shape);
}

/* Gather's result and scatter's updates are alike: an array of windows into the operand, one for
 * each index vector. This says where each of that array's axes comes from. */
typedef struct window_array {
  ir_list source; /* an axis of the operand if in `windowed`, otherwise one of the indices */
  axis_set windowed;
} window_array;

static bool check_operand_axes(inference *in) {
  const ir_attrs *attrs = in->attrs;
  ir_shape shape = in->operands[0]->shape;
  return infer_check_axes(in, "collapsed_axes", attrs->collapsed_axes, shape) &&
         infer_check_axes(in, "operand_batch", attrs->operand_batch, shape) &&
         infer_check_axes(in, "index_map", attrs->index_map, shape) &&
         infer_check_ascending(in, "collapsed_axes", attrs->collapsed_axes) &&
         infer_check_ascending(in, "operand_batch", attrs->operand_batch) &&
         infer_check_disjoint(in, "collapsed_axes", attrs->collapsed_axes, "operand_batch",
                              attrs->operand_batch) &&
         infer_check_disjoint(in, "index_map", attrs->index_map, "operand_batch",
                              attrs->operand_batch);
}

static bool check_index_vectors(inference *in, const ir_value *indices) {
  int64_t axis = in->attrs->index_axis;
  if (!ir_type_in(indices->shape.type, IR_INTEGER))
    return REJECT(in, "needs integer indices, got %s", SHAPE_OF(indices));
  /* One past the last axis stands for a trailing axis of extent 1. */
  bool is_implicit = axis == ir_rank(indices);
  if (!is_implicit && !infer_check_axis(in, "index_axis", axis, indices->shape)) return false;
  ir_extent length = is_implicit ? ir_fixed(1) : ir_extent_of(indices, axis);
  return ir_extent_is(length, (int64_t)in->attrs->index_map.count) ||
         REJECT(in,
                "index_map %s needs one entry for each of the %s parts of an index, along axis "
                "%" PRId64 " of %s",
                LIST_TEXT(in->attrs->index_map), EXTENT_TEXT(length), axis, SHAPE_OF(indices));
}

static bool check_batch_axes(inference *in, const ir_value *indices) {
  frit_dims operand_batch = in->attrs->operand_batch, index_batch = in->attrs->index_batch;
  if (!infer_check_axes(in, "index_batch", index_batch, indices->shape)) return false;
  if (ir_dims_has(index_batch, in->attrs->index_axis))
    return REJECT(in, "index_batch %s holds index_axis %" PRId64, LIST_TEXT(index_batch),
                  in->attrs->index_axis);
  if (operand_batch.count != index_batch.count)
    return REJECT(in, "operand_batch %s and index_batch %s differ in length",
                  LIST_TEXT(operand_batch), LIST_TEXT(index_batch));
  for (size_t i = 0; i < index_batch.count; i++)
    if (!infer_check_same_extent(in, in->operands[0], operand_batch.items[i], indices,
                                 index_batch.items[i]))
      return false;
  return true;
}

/* The operand's axes that a window does not show. */
static axis_set hidden_axes(const ir_attrs *attrs) {
  return infer_axis_set(attrs->collapsed_axes) | infer_axis_set(attrs->operand_batch);
}

static bool check_window_axes(inference *in, size_t rank) {
  const ir_attrs *attrs = in->attrs;
  const ir_value *x = in->operands[0];
  frit_dims axes = attrs->window_axes;
  if (axes.count + attrs->collapsed_axes.count + attrs->operand_batch.count != x->shape.dims.count)
    return REJECT(in,
                  "window_axes %s, collapsed_axes %s and operand_batch %s need one entry "
                  "between them for each of the %d axes of %s",
                  LIST_TEXT(axes), LIST_TEXT(attrs->collapsed_axes),
                  LIST_TEXT(attrs->operand_batch), ir_rank(x), SHAPE_OF(x));
  if (!infer_check_rank(in, rank) || !infer_check_ascending(in, "window_axes", axes)) return false;
  return !axes.count || (axes.items[0] >= 0 && axes.items[axes.count - 1] < (int64_t)rank) ||
         REJECT(in, "window_axes %s is out of range for the array of windows, of rank %zu",
                LIST_TEXT(axes), rank);
}

static bool lay_out_windows(inference *in, const ir_value *indices, window_array *array) {
  const ir_attrs *attrs = in->attrs;
  size_t rank =
      attrs->window_axes.count + indices->shape.dims.count - (attrs->index_axis < ir_rank(indices));
  if (!check_operand_axes(in) || !check_index_vectors(in, indices) ||
      !check_batch_axes(in, indices) || !check_window_axes(in, rank))
    return false;
  array->windowed = infer_axis_set(attrs->window_axes);
  axis_set hidden = hidden_axes(attrs);
  int64_t operand_axis = 0, index_axis = 0;
  for (size_t axis = 0; axis < rank; axis++) {
    if (infer_has_axis(array->windowed, axis)) {
      while (infer_has_axis(hidden, (size_t)operand_axis)) operand_axis++;
      ir_list_add(&array->source, operand_axis++);
    } else {
      if (index_axis == attrs->index_axis) index_axis++;
      ir_list_add(&array->source, index_axis++);
    }
  }
  return true;
}

bool infer_gather(inference *in) {
  const ir_value *x = in->operands[0], *indices = in->operands[1];
  ir_extents sizes = in->attrs->sizes;
  window_array array = {0};
  if (!lay_out_windows(in, indices, &array) || !check_windows(in, "sizes", sizes)) return false;
  ir_extent_list dims = {0};
  for (size_t axis = 0; axis < array.source.count; axis++) {
    ir_extents source = infer_has_axis(array.windowed, axis) ? sizes : indices->shape.dims;
    ir_extents_add(&dims, source.items[array.source.items[axis]]);
  }
  /* A window of size 0 has no element to give, so only an empty result may hide one. */
  bool is_empty = ir_extents_empty(ir_extents_view(&dims));
  axis_set hidden = hidden_axes(in->attrs);
  for (size_t axis = 0; axis < sizes.count; axis++)
    if (infer_has_axis(hidden, axis) && !ir_extent_is(sizes.items[axis], 1) &&
        !(is_empty && ir_extent_is(sizes.items[axis], 0)))
      return REJECT(in, "sizes %s must be 1 for axis %zu of %s, which is collapsed or a batch axis",
                    EXTENTS_TEXT(sizes), axis, SHAPE_OF(x));
  return infer_give_new(in, x->shape.type, FRIT_LAYOUT_NONE, &dims);
}

static bool check_updates(inference *in, const ir_value *indices, const ir_value *updates) {
  window_array array = {0};
  if (!lay_out_windows(in, indices, &array)) return false;
  if (updates->shape.dims.count != array.source.count)
    return REJECT(in, "the indices %s and window_axes %s need updates of rank %zu, got %s",
                  SHAPE_OF(indices), LIST_TEXT(in->attrs->window_axes), array.source.count,
                  SHAPE_OF(updates));
  for (int axis = 0; axis < ir_rank(updates); axis++) {
    int64_t source = array.source.items[axis];
    if (infer_has_axis(array.windowed, (size_t)axis)
            ? !check_window(in, (size_t)source, ir_extent_of(updates, axis))
            : !infer_check_same_extent(in, indices, source, updates, axis))
      return false;
  }
  return true;
}

bool infer_scatter(inference *in) {
  if (in->operand_count < 3 || in->operand_count % 2 == 0)
    return REJECT(in, "needs N arrays, the indices and N updates, got %zu operands",
                  in->operand_count);
  size_t count = in->operand_count / 2;
  const ir_value *const *updates = in->operands + count + 1;
  for (size_t i = 0; i < count; i++)
    if (!infer_check_same_dims(in, in->operands[0], in->operands[i]) ||
        !infer_check_same_dims(in, updates[0], updates[i]) ||
        !infer_check_same_type(in, in->operands[i], updates[i]) ||
        !infer_give(in, in->operands[i]->shape))
      return false;
  return check_updates(in, in->operands[count], updates[0]) && infer_check_combiner(in, count);
}
