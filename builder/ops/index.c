/* Ops that pick elements from several arrays, or at indices that are values. */
#include "builder/composites.h"

frit_op frit_concatenate(frit_ops arrays, int64_t axis) {
  return compose_primitive(OP_CONCATENATE, arrays, &(ir_attrs){.axis = axis});
}

frit_op ops_expand_stack(const ops_use *use) {
  size_t count = use->operands.count;
  if (!count) return builder_reject(use->builder, NULL, "needs at least 1 operand");
  frit_op *layers = builder_array(use->builder, count, sizeof(frit_op));
  frit_op first = ops_operand(use, 0);
  for (size_t i = 0; layers && i < count; i++) {
    frit_op x = ops_operand(use, i);
    if (!COMPOSE_REQUIRE(x, ir_shape_equal(first->shape, x->shape),
                         "needs one shape, got %s and, as operand %zu, %s", COMPOSE_SHAPE(first), i,
                         COMPOSE_SHAPE(x)))
      return NULL;
    layers[i] = frit_expand_dims(x, use->attrs->axis);
  }
  return frit_concatenate((frit_ops){layers, count}, use->attrs->axis);
}

frit_op frit_stack(frit_ops arrays, int64_t axis) {
  return builder_apply(&ops_stack.op, arrays, &(ir_attrs){.axis = axis});
}

frit_op frit_pad(frit_op x, frit_op value, frit_dims low, frit_dims high, frit_dims interior) {
  ir_list zeros = compose_per_axis(x, 0);
  if (!interior.count) interior = ir_view(&zeros);
  return compose_primitive(OP_PAD, FRIT_OPS(x, value),
                           &(ir_attrs){.low = ir_extents_from_api(low),
                                       .high = ir_extents_from_api(high),
                                       .interior = interior});
}

frit_op frit_dynamic_slice(frit_op x, frit_ops starts, frit_dims sizes) {
  frit_builder *builder = frit_op_builder(x);
  return compose_source(builder, &ir_ops[OP_DYNAMIC_SLICE],
                        COMPOSE_JOIN(builder, FRIT_OPS(x), starts),
                        &(ir_attrs){.sizes = ir_extents_from_api(sizes)});
}

frit_op frit_dynamic_update_slice(frit_op x, frit_op update, frit_ops starts) {
  frit_builder *builder = builder_of(FRIT_OPS(x, update));
  return compose_source(builder, &ir_ops[OP_DYNAMIC_UPDATE_SLICE],
                        COMPOSE_JOIN(builder, FRIT_OPS(x, update), starts), NULL);
}

static ir_attrs index_attrs(frit_builder *builder, const char *who, const frit_index_axes *axes) {
  if (axes)
    return (ir_attrs){.window_axes = axes->window_axes,
                      .collapsed_axes = axes->collapsed_axes,
                      .operand_batch = axes->operand_batch,
                      .index_batch = axes->index_batch,
                      .index_map = axes->index_map,
                      .index_axis = axes->index_axis};
  if (builder) ir_fail(builder->function, FRIT_ERROR_ARGUMENT, who, "the axes are NULL");
  return (ir_attrs){0};
}

frit_op frit_gather(frit_op x, frit_op indices, const frit_index_axes *axes, frit_dims sizes) {
  frit_ops operands = FRIT_OPS(x, indices);
  ir_attrs attrs = index_attrs(builder_of(operands), "gather", axes);
  attrs.sizes = ir_extents_from_api(sizes);
  return compose_primitive(OP_GATHER, operands, &attrs);
}

frit_op frit_scatter(frit_op x, frit_op indices, frit_op updates, const frit_index_axes *axes,
                     const frit_computation *body) {
  frit_op result = NULL;
  frit_scatter_n(FRIT_OPS(x), indices, FRIT_OPS(updates), axes, body, &result);
  return result;
}

void frit_scatter_n(frit_ops arrays, frit_op indices, frit_ops updates, const frit_index_axes *axes,
                    const frit_computation *body, frit_op *results) {
  ops_scatter(arrays, indices, updates, axes, false, body, results);
}

void ops_scatter(frit_ops arrays, frit_op indices, frit_ops updates, const frit_index_axes *axes,
                 bool is_unique, const frit_computation *body, frit_op *results) {
  frit_builder *builder = frit_op_builder(indices);
  if (arrays.count != updates.count)
    builder_reject(builder, "scatter", "needs updates for each of its %zu arrays, got %zu",
                   arrays.count, updates.count);
  ir_attrs attrs = index_attrs(builder, "scatter", axes);
  attrs.unique = is_unique;
  attrs.body = body;
  builder_record_n(builder, &ir_ops[OP_SCATTER],
                   COMPOSE_JOIN(builder, arrays, FRIT_OPS(indices), updates), &attrs, results,
                   arrays.count);
}

frit_op ops_gather_axis(frit_op x, frit_op indices, int64_t axis, frit_dims batch) {
  if (!compose_ok(x) || !indices) return NULL;
  int64_t growth = ir_rank(indices) - (int64_t)batch.count - 1;
  ir_extent_list sizes = {0};
  ir_list window = {0};
  for (int64_t i = 0; i < ir_rank(x); i++) {
    bool is_whole = i != axis && !ir_dims_has(batch, i);
    if (is_whole) ir_list_add(&window, i < axis ? i : i + growth);
    ir_extents_add(&sizes,
                   is_whole ? ir_extent_of(x, i) : ir_fixed(!ir_extent_is(ir_extent_of(x, i), 0)));
  }
  frit_index_axes axes = {.window_axes = ir_view(&window),
                          .collapsed_axes = {&axis, 1},
                          .operand_batch = batch,
                          .index_batch = batch,
                          .index_map = {&axis, 1},
                          .index_axis = ir_rank(indices)};
  return frit_gather(x, indices, &axes, ir_extents_to_api(ir_extents_view(&sizes)));
}

frit_op ops_expand_take(const ops_use *use) {
  frit_op x = ops_operand(use, 0);
  int64_t axis = use->attrs->axis;
  if (!compose_axis(x, 0, &axis)) return NULL;
  return ops_gather_axis(x, ops_operand(use, 1), axis, FRIT_SCALAR);
}

frit_op frit_take(frit_op x, frit_op indices, int64_t axis) {
  return builder_apply(&ops_take.op, FRIT_OPS(x, indices), &(ir_attrs){.axis = axis});
}

frit_op ops_expand_take_along_axis(const ops_use *use) {
  frit_op x = ops_operand(use, 0), indices = ops_operand(use, 1);
  int64_t axis = use->attrs->axis;
  if (!compose_axis(x, 0, &axis) ||
      !COMPOSE_REQUIRE(x, ir_rank(x) == ir_rank(indices), "needs equal ranks, got %s and %s",
                       COMPOSE_SHAPE(x), COMPOSE_SHAPE(indices)))
    return NULL;
  ir_list batch = compose_other_axes(ir_rank(x), FRIT_DIMS(axis));
  return ops_gather_axis(x, indices, axis, ir_view(&batch));
}

frit_op frit_take_along_axis(frit_op x, frit_op indices, int64_t axis) {
  return builder_apply(&ops_take_along_axis.op, FRIT_OPS(x, indices), &(ir_attrs){.axis = axis});
}
