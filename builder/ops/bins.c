/* Scatters along one axis, and the sums into bins that are made of them. */
#include "builder/composites.h"

static const ir_function *replacer(frit_builder *builder, frit_type type) {
  frit_builder *body = builder_child(builder, "replace");
  frit_parameter(body, "old", type, FRIT_SCALAR);
  builder_return(body, FRIT_OPS(frit_parameter(body, "update", type, FRIT_SCALAR)));
  return builder_close(builder, body);
}

/* The updates are stretched to the dims that frit_take would give. */
static frit_op scatter_along(const ops_use *use, const ir_function *body) {
  frit_op x = ops_operand(use, 0), indices = ops_operand(use, 1), updates = ops_operand(use, 2);
  int64_t axis = use->attrs->axis;
  if (!compose_axis(x, 0, &axis) || !compose_same_type(x, updates)) return NULL;
  ir_extent_list dims = compose_dims(x, ir_rank(x) - (int)axis, indices->shape.dims);
  ir_list window = ir_list_range(0, axis);
  for (int64_t after = axis + 1; after < ir_rank(x); after++) {
    ir_list_add(&window, (int64_t)dims.count);
    ir_extents_add(&dims, ir_extent_of(x, after));
  }
  frit_index_axes axes = {ir_view(&window), FRIT_DIMS(axis), .index_map = FRIT_DIMS(axis),
                          .index_axis = ir_rank(indices)};
  return frit_scatter(x, indices, compose_broadcast(updates, ir_extents_view(&dims)), &axes, body);
}

frit_op ops_expand_scatter_add(const ops_use *use) {
  return scatter_along(use, compose_reducer(use->builder, OP_ADD, ops_operand(use, 0)->shape.type));
}

frit_op ops_expand_scatter_set(const ops_use *use) {
  return scatter_along(use, replacer(use->builder, ops_operand(use, 0)->shape.type));
}

frit_op frit_scatter_add(frit_op x, frit_op indices, frit_op updates, int64_t axis) {
  return builder_apply(&ops_scatter_add.op, FRIT_OPS(x, indices, updates),
                       &(ir_attrs){.axis = axis});
}

frit_op frit_scatter_set(frit_op x, frit_op indices, frit_op updates, int64_t axis) {
  return builder_apply(&ops_scatter_set.op, FRIT_OPS(x, indices, updates),
                       &(ir_attrs){.axis = axis});
}

static frit_op sum_into_bins(const ops_use *use, frit_op values, frit_op bins) {
  ir_extents count = use->attrs->sizes;
  if (!COMPOSE_REQUIRE(values, count.count == 1, "sizes needs one entry, the number of bins"))
    return NULL;
  ir_extents all = values->shape.dims, leading = bins->shape.dims;
  if (!COMPOSE_REQUIRE(values,
                       leading.count <= all.count &&
                           ir_extents_equal(ir_extents_part(all, 0, leading.count), leading),
                       "the segments %s need the leading dims of the values %s",
                       COMPOSE_SHAPE(bins), COMPOSE_SHAPE(values)))
    return NULL;
  ir_extent_list dims = ir_extents_join(count, ir_extents_part(all, leading.count, all.count));
  frit_op zeros = compose_full(use->builder, values->shape.type, ir_extents_view(&dims), 0);
  return frit_scatter_add(zeros, bins, values, 0);
}

frit_op ops_expand_segment_sum(const ops_use *use) {
  return sum_into_bins(use, ops_operand(use, 0), ops_operand(use, 1));
}

frit_op ops_expand_bincount(const ops_use *use) {
  frit_op x = ops_operand(use, 0);
  return sum_into_bins(use, compose_full(use->builder, FRIT_I32, x->shape.dims, 1), x);
}

frit_op frit_segment_sum(frit_op values, frit_op segments, int64_t count) {
  return builder_apply(&ops_segment_sum.op, FRIT_OPS(values, segments),
                       &(ir_attrs){.sizes = ir_extents_from_api(FRIT_DIMS(count))});
}

frit_op frit_bincount(frit_op x, int64_t count) {
  return builder_apply(&ops_bincount.op, FRIT_OPS(x),
                       &(ir_attrs){.sizes = ir_extents_from_api(FRIT_DIMS(count))});
}
