/* Rearrangements that are made of slices and joins: one index, kept axes, rolling, and padding with
 * an array's own elements. */
#include "builder/composites.h"

#include <inttypes.h>

frit_op ops_expand_at(const ops_use *use) {
  frit_op x = ops_operand(use, 0);
  int64_t axis = use->attrs->axis;
  if (!compose_axis(x, 0, &axis) ||
      !COMPOSE_REQUIRE(x, use->attrs->starts.count == 1, "starts needs one entry"))
    return NULL;
  ir_extent given = use->attrs->starts.items[0], extent = ir_extent_of(x, axis);
  ir_extent index = ir_extent_or(given, 0) < 0 ? ir_sum(extent, given) : given;
  if (!COMPOSE_REQUIRE(x,
                       ir_extent_is_valid(index) && ir_extent_most(index) >= 0 &&
                           !ir_surely_at_most(extent, index),
                       "index %s is out of range for axis %" PRId64 " of %s",
                       ir_extent_text(given).text, axis, COMPOSE_SHAPE(x)))
    return NULL;
  return frit_squeeze(compose_slice_axis(x, axis, index, ir_plus(index, 1)), axis);
}

frit_op frit_at(frit_op x, int64_t axis, int64_t index) {
  return builder_apply(&ops_at.op, FRIT_OPS(x),
                       &(ir_attrs){.axis = axis, .starts = ir_extents_from_api(FRIT_DIMS(index))});
}

frit_op ops_expand_keep_dims(const ops_use *use) {
  frit_op x = ops_operand(use, 0);
  frit_dims given = use->attrs->axes;
  ir_list axes = {0};
  for (size_t i = 0; i < given.count; i++) {
    int64_t axis = given.items[i];
    if (!compose_axis(x, (int)given.count, &axis) ||
        !COMPOSE_REQUIRE(x, !ir_dims_has(ir_view(&axes), axis), "axes %s repeats axis %" PRId64,
                         ir_dims_text(given).text, axis))
      return NULL;
    ir_list_add(&axes, axis);
  }
  ir_extent_list dims = {0};
  for (int axis = 0, next = 0; axis < ir_rank(x) + (int)axes.count; axis++)
    ir_extents_add(&dims,
                   ir_dims_has(ir_view(&axes), axis) ? ir_fixed(1) : ir_extent_of(x, next++));
  return compose_reshape(x, ir_extents_view(&dims));
}

frit_op frit_keep_dims(frit_op reduced, frit_dims axes) {
  return builder_apply(&ops_keep_dims.op, FRIT_OPS(reduced), &(ir_attrs){.axes = axes});
}

static frit_op head(frit_op x, int64_t axis, ir_extent count) {
  return compose_slice_axis(x, axis, ir_fixed(0), count);
}

static frit_op tail(frit_op x, int64_t axis, ir_extent count) {
  ir_extent extent = ir_extent_of(x, axis);
  return compose_slice_axis(x, axis, ir_difference(extent, count), extent);
}

frit_op ops_expand_roll(const ops_use *use) {
  frit_op x = ops_operand(use, 0);
  int64_t axis = use->attrs->axis, shift = use->attrs->offset;
  if (!compose_axis(x, 0, &axis) ||
      !COMPOSE_REQUIRE(x, shift >= -IR_MAX_BYTES && shift <= IR_MAX_BYTES,
                       "the shift must be a number within 2^48 of 0"))
    return NULL;
  ir_extent n = ir_extent_of(x, axis), turns = ir_quotient(ir_fixed(shift), n);
  ir_extent moved = ir_difference(ir_fixed(shift), ir_product(turns, n));
  moved = ir_minimum(ir_at_least_0(moved), n); /* which only changes it for an empty axis */
  frit_op end = tail(x, axis, moved), start = head(x, axis, ir_difference(n, moved));
  return compose_with_extent(frit_concatenate(FRIT_OPS(end, start), axis), axis, n);
}

frit_op frit_roll(frit_op x, int64_t axis, int64_t shift) {
  return builder_apply(&ops_roll.op, FRIT_OPS(x), &(ir_attrs){.axis = axis, .offset = shift});
}

/* `count` elements to put before `x`, or after it. */
typedef frit_op margin_fn(frit_op x, int64_t axis, ir_extent count, bool is_before);

static frit_op edge_margin(frit_op x, int64_t axis, ir_extent count, bool is_before) {
  if (ir_extent_is(count, 0)) return head(x, axis, count);
  if (!COMPOSE_REQUIRE(x, !ir_extent_is(ir_extent_of(x, axis), 0),
                       "axis %" PRId64 " of %s is empty, and so has no edge", axis,
                       COMPOSE_SHAPE(x)))
    return x;
  ir_extent_list dims = compose_dims(x, 0, IR_SCALAR);
  dims.items[axis] = count;
  return compose_broadcast((is_before ? head : tail)(x, axis, ir_fixed(1)), ir_extents_view(&dims));
}

static frit_op wrapped_margin(frit_op x, int64_t axis, ir_extent count, bool is_before) {
  if (!COMPOSE_REQUIRE(x, ir_extent_least(count) <= ir_extent_most(ir_extent_of(x, axis)),
                       "cannot wrap %s elements around axis %" PRId64 " of %s",
                       ir_extent_text(count).text, axis, COMPOSE_SHAPE(x)))
    return x;
  return (is_before ? tail : head)(x, axis, count);
}

static frit_op pad_with(const ops_use *use, margin_fn *margin) {
  frit_op x = ops_operand(use, 0);
  ir_extents low = use->attrs->low, high = use->attrs->high;
  if (!COMPOSE_REQUIRE(x, low.count == x->shape.dims.count && high.count == low.count,
                       "low %s and high %s need one entry for each axis of %s",
                       ir_extents_text(low).text, ir_extents_text(high).text, COMPOSE_SHAPE(x)))
    return NULL;
  for (int64_t axis = 0; axis < (int64_t)low.count; axis++) {
    ir_extent before = low.items[axis], after = high.items[axis];
    if (!COMPOSE_REQUIRE(x, ir_extent_or(before, 0) >= 0 && ir_extent_or(after, 0) >= 0,
                         "the padding cannot be negative"))
      return NULL;
    if (ir_extent_is(before, 0) && ir_extent_is(after, 0)) continue;
    frit_op first = margin(x, axis, before, true), last = margin(x, axis, after, false);
    x = frit_concatenate(FRIT_OPS(first, x, last), axis);
  }
  return x;
}

frit_op ops_expand_pad_edge(const ops_use *use) { return pad_with(use, edge_margin); }
frit_op ops_expand_pad_wrap(const ops_use *use) { return pad_with(use, wrapped_margin); }

static frit_op apply_pad(const composite *op, frit_op x, frit_dims low, frit_dims high) {
  return builder_apply(
      &op->op, FRIT_OPS(x),
      &(ir_attrs){.low = ir_extents_from_api(low), .high = ir_extents_from_api(high)});
}

frit_op frit_pad_edge(frit_op x, frit_dims low, frit_dims high) {
  return apply_pad(&ops_pad_edge, x, low, high);
}

frit_op frit_pad_wrap(frit_op x, frit_dims low, frit_dims high) {
  return apply_pad(&ops_pad_wrap, x, low, high);
}
