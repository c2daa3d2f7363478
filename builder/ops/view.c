/* Ops that show an array at other indices, and layout tags. */
#include "builder/composites.h"

#include <inttypes.h>
#include <string.h>

void ops_expand_identity_n(const ops_use *use) { builder_return(use->builder, use->operands); }

void frit_identity_n(frit_ops values, frit_op *results) {
  builder_apply_n(&ops_identity_n.op, values, NULL, results, values.count);
}

frit_op ops_expand_broadcast(const ops_use *use) {
  frit_op x = ops_operand(use, 0);
  ir_extents dims = use->attrs->dims;
  if (!COMPOSE_REQUIRE(x, x->shape.dims.count <= dims.count,
                       "cannot stretch %s to %s, which has fewer axes", COMPOSE_SHAPE(x),
                       ir_extents_text(dims).text))
    return NULL;
  ir_list axes = ir_list_range((int64_t)dims.count - ir_rank(x), (int64_t)dims.count);
  return compose_broadcast_in_dim(x, dims, ir_view(&axes));
}

frit_op frit_broadcast(frit_op x, frit_dims dims) {
  return builder_apply(&ops_broadcast.op, FRIT_OPS(x),
                       &(ir_attrs){.dims = ir_extents_from_api(dims)});
}

frit_op frit_broadcast_in_dim(frit_op x, frit_dims dims, frit_dims axes) {
  return compose_primitive(OP_BROADCAST_IN_DIM, FRIT_OPS(x),
                           &(ir_attrs){.dims = ir_extents_from_api(dims), .axes = axes});
}

/* The size of `x` over that of the `others`. Extents that they share cancel first. */
static ir_extent inferred_extent(frit_op x, ir_extent_list others) {
  ir_extent size = ir_fixed(1);
  for (int axis = 0; axis < ir_rank(x); axis++) {
    int shared = ir_extents_find(ir_extents_view(&others), ir_extent_of(x, axis));
    if (shared >= 0 && ir_is_runtime(others.items[shared]))
      others.items[shared] = ir_fixed(1);
    else
      size = ir_product(size, ir_extent_of(x, axis));
  }
  return ir_quotient(size, ir_extents_product(ir_extents_view(&others)));
}

frit_op frit_reshape(frit_op x, frit_dims dims) {
  int open = dims.items && dims.count <= FRIT_MAX_RANK ? ir_dims_find(dims, FRIT_INFER) : -1;
  ir_extent_list known =
      ir_extents_join(open < 0 ? IR_SCALAR : ir_extents_from_api(dims), IR_SCALAR);
  if (open >= 0 && compose_ok(x)) {
    known.items[open] = ir_fixed(1);
    if (!ir_check_extents(x->node->function, "reshape", "dims", ir_extents_view(&known), false))
      return builder_poison(frit_op_builder(x));
    known.items[open] = inferred_extent(x, known);
    dims = ir_extents_to_api(ir_extents_view(&known));
  }
  return compose_primitive(OP_RESHAPE, FRIT_OPS(x), &(ir_attrs){.dims = ir_extents_from_api(dims)});
}

frit_op ops_expand_expand_dims(const ops_use *use) {
  frit_op x = ops_operand(use, 0);
  int64_t added = use->attrs->axis;
  if (!compose_axis(x, 1, &added)) return NULL;
  ir_extent_list dims = compose_dims(x, ir_rank(x) - (int)added, IR_EXTENTS(ir_fixed(1)));
  for (int64_t axis = added; axis < ir_rank(x); axis++)
    ir_extents_add(&dims, ir_extent_of(x, axis));
  return compose_reshape(x, ir_extents_view(&dims));
}

frit_op frit_expand_dims(frit_op x, int64_t axis) {
  return builder_apply(&ops_expand_dims.op, FRIT_OPS(x), &(ir_attrs){.axis = axis});
}

frit_op ops_expand_squeeze(const ops_use *use) {
  frit_op x = ops_operand(use, 0);
  int64_t dropped = use->attrs->axis;
  if (!compose_axis(x, 0, &dropped) ||
      !COMPOSE_REQUIRE(x, ir_extent_is(ir_extent_of(x, dropped), 1),
                       "axis %" PRId64 " of %s must have extent 1", dropped, COMPOSE_SHAPE(x)))
    return NULL;
  ir_extent_list dims = {0};
  for (int axis = 0; axis < ir_rank(x); axis++)
    if (axis != dropped) ir_extents_add(&dims, ir_extent_of(x, axis));
  return compose_reshape(x, ir_extents_view(&dims));
}

frit_op frit_squeeze(frit_op x, int64_t axis) {
  return builder_apply(&ops_squeeze.op, FRIT_OPS(x), &(ir_attrs){.axis = axis});
}

frit_op frit_transpose(frit_op x, frit_dims axes) {
  return compose_primitive(OP_TRANSPOSE, FRIT_OPS(x), &(ir_attrs){.axes = axes});
}

frit_op frit_slice(frit_op x, frit_dims starts, frit_dims limits, frit_dims strides) {
  ir_list ones = compose_per_axis(x, 1);
  if (!strides.count) strides = ir_view(&ones);
  return compose_primitive(OP_SLICE, FRIT_OPS(x),
                           &(ir_attrs){.starts = ir_extents_from_api(starts),
                                       .limits = ir_extents_from_api(limits),
                                       .strides = strides});
}

/* Slices the axes from `first` on that `attrs` has entries for. */
static frit_op slice_from(frit_op x, size_t first, const ir_attrs *attrs) {
  ir_extent_list starts = ir_zero_extents(x->shape.dims.count),
                 limits = compose_dims(x, 0, IR_SCALAR);
  for (size_t i = 0; i < attrs->starts.count; i++) {
    starts.items[first + i] = attrs->starts.items[i];
    limits.items[first + i] = attrs->limits.items[i];
  }
  return compose_slice(x, ir_extents_view(&starts), ir_extents_view(&limits), FRIT_SCALAR);
}

frit_op ops_expand_slice_minor(const ops_use *use) {
  frit_op x = ops_operand(use, 0);
  ir_extents starts = use->attrs->starts, limits = use->attrs->limits;
  if (!COMPOSE_REQUIRE(x, starts.count == limits.count && starts.count <= x->shape.dims.count,
                       "starts %s and limits %s must have one length, at most the rank of %s",
                       ir_extents_text(starts).text, ir_extents_text(limits).text,
                       COMPOSE_SHAPE(x)))
    return NULL;
  return slice_from(x, x->shape.dims.count - starts.count, use->attrs);
}

frit_op frit_slice_minor(frit_op x, frit_dims starts, frit_dims limits) {
  return builder_apply(
      &ops_slice_minor.op, FRIT_OPS(x),
      &(ir_attrs){.starts = ir_extents_from_api(starts), .limits = ir_extents_from_api(limits)});
}

frit_op ops_expand_slice_axis(const ops_use *use) {
  frit_op x = ops_operand(use, 0);
  int64_t axis = use->attrs->axis;
  if (!compose_axis(x, 0, &axis) ||
      !COMPOSE_REQUIRE(x, use->attrs->starts.count == 1 && use->attrs->limits.count == 1,
                       "starts and limits need one entry each"))
    return NULL;
  return slice_from(x, (size_t)axis, use->attrs);
}

frit_op frit_slice_axis(frit_op x, int64_t axis, int64_t start, int64_t limit) {
  return builder_apply(&ops_slice_axis.op, FRIT_OPS(x),
                       &(ir_attrs){.axis = axis,
                                   .starts = ir_extents_from_api(FRIT_DIMS(start)),
                                   .limits = ir_extents_from_api(FRIT_DIMS(limit))});
}

frit_op frit_reverse(frit_op x, frit_dims axes) {
  return compose_primitive(OP_REVERSE, FRIT_OPS(x), &(ir_attrs){.axes = axes});
}

frit_op frit_diagonal(frit_op x, int64_t first, int64_t second) {
  return compose_primitive(OP_DIAGONAL, FRIT_OPS(x), &(ir_attrs){.axes = FRIT_DIMS(first, second)});
}

frit_op frit_windows(frit_op x, frit_dims axes, frit_dims sizes, frit_dims strides,
                     frit_dims dilations) {
  return compose_primitive(OP_WINDOWS, FRIT_OPS(x),
                           &(ir_attrs){.axes = axes,
                                       .sizes = ir_extents_from_api(sizes),
                                       .strides = strides,
                                       .dilations = dilations});
}

frit_op frit_with_layout(frit_op x, frit_layout layout) {
  return compose_primitive(OP_WITH_LAYOUT, FRIT_OPS(x), &(ir_attrs){.layout = layout});
}

frit_op ops_expand_permute(const ops_use *use) {
  frit_op x = ops_operand(use, 0);
  frit_layout given = use->attrs->layout;
  return frit_with_layout(frit_transpose(x, use->attrs->axes),
                          given == FRIT_LAYOUT_NONE ? x->shape.layout : given);
}

frit_op frit_permute(frit_op x, frit_dims axes, frit_layout layout) {
  return builder_apply(&ops_permute.op, FRIT_OPS(x), &(ir_attrs){.axes = axes, .layout = layout});
}

/* A layout's name has one letter for each axis. */
frit_op ops_expand_convert_layout(const ops_use *use) {
  frit_op x = ops_operand(use, 0);
  frit_layout layout = use->attrs->layout;
  const char *from = frit_layout_name(x->shape.layout), *to = frit_layout_name(layout);
  if (!COMPOSE_REQUIRE(x, x->shape.layout != FRIT_LAYOUT_NONE,
                       "%s has no layout to convert from; tag it using with_layout",
                       COMPOSE_SHAPE(x)) ||
      !COMPOSE_REQUIRE(x, layout != FRIT_LAYOUT_NONE && strlen(from) == strlen(to),
                       "cannot convert %s to the layout %s", COMPOSE_SHAPE(x), to))
    return NULL;
  ir_list axes = {0};
  for (; *to; to++) ir_list_add(&axes, strchr(from, *to) - from);
  return frit_permute(x, ir_view(&axes), layout);
}

frit_op frit_convert_layout(frit_op x, frit_layout layout) {
  return builder_apply(&ops_convert_layout.op, FRIT_OPS(x), &(ir_attrs){.layout = layout});
}
