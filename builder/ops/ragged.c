/* Products whose rows come in runs of different lengths: sparse matrices, and ragged dots. */
#include "builder/composites.h"
#include "builder/math/formula.h"

#include <inttypes.h>

static bool is_index_vector(frit_op x, const char *role) {
  return COMPOSE_REQUIRE(x, ir_rank(x) == 1 && ir_type_in(x->shape.type, IR_INTEGER),
                         "%s must be a vector of integers, got %s", role, COMPOSE_SHAPE(x));
}

/* Adds row i of `rows` to row places[i] of `sums`, if there is one. */
static frit_op add_rows(frit_op sums, frit_op places, frit_op rows) {
  if (!compose_ok(rows)) return rows;
  ir_list window = ir_list_range(1, ir_rank(rows));
  frit_index_axes axes = {.window_axes = ir_view(&window),
                          .collapsed_axes = FRIT_DIMS(0),
                          .index_map = FRIT_DIMS(0),
                          .index_axis = 1};
  return frit_scatter(sums, places, rows, &axes,
                      compose_reducer(frit_op_builder(rows), OP_ADD, rows->shape.type));
}

/* An entry's row is one less than the number of rows that start at or before it. */
frit_op ops_expand_csr_matmul(const ops_use *use) {
  frit_op values = ops_operand(use, 0), columns = ops_operand(use, 1);
  frit_op starts = ops_operand(use, 2), x = ops_operand(use, 3);
  if (!is_index_vector(columns, "the columns") || !is_index_vector(starts, "the row starts") ||
      !compose_same_type(values, x) ||
      !COMPOSE_REQUIRE(x, ir_extents_equal(values->shape.dims, columns->shape.dims),
                       "needs a column for each value, got %s for %s", COMPOSE_SHAPE(columns),
                       COMPOSE_SHAPE(values)) ||
      !COMPOSE_REQUIRE(x, !ir_extent_is(ir_extent_of(starts, 0), 0),
                       "needs one row start more than there are rows, got %s",
                       COMPOSE_SHAPE(starts)) ||
      !COMPOSE_REQUIRE(x, ir_rank(x) == 1 || ir_rank(x) == 2, "needs a vector or a matrix, got %s",
                       COMPOSE_SHAPE(x)))
    return NULL;
  frit_type counter = compose_index_type(ir_extent_of(starts, 0));
  frit_op begun = add_rows(compose_full(use->builder, counter, values->shape.dims, 0), starts,
                           compose_full(use->builder, counter, starts->shape.dims, 1));
  ir_extent_list dims = ir_extents_join(IR_EXTENTS(ir_plus(ir_extent_of(starts, 0), -1)),
                                        ir_extents_part(x->shape.dims, 1, x->shape.dims.count));
  frit_op terms =
      MUL(ir_rank(x) == 2 ? frit_expand_dims(values, 1) : values, frit_take(x, columns, 0));
  return add_rows(compose_full(use->builder, x->shape.type, ir_extents_view(&dims), 0),
                  SUB(frit_cumsum(begun, 0), 1), terms);
}

frit_op frit_csr_matmul(frit_op values, frit_op columns, frit_op row_starts, frit_op x) {
  return builder_apply(&ops_csr_matmul.op, FRIT_OPS(values, columns, row_starts, x), NULL);
}

static ir_list shifted(frit_dims axes) {
  ir_list list = {0};
  for (size_t i = 0; i < axes.count; i++) ir_list_add(&list, axes.items[i] + 1);
  return list;
}

/* `lhs` once for each group, along a new first axis, with zeros outside that group's stretch of
 * `axis`. `sizes` may have the batch axes of `lhs` before its own. */
static frit_op by_group(frit_op lhs, frit_op sizes, int64_t axis, frit_dims batch) {
  ir_extent_list all = ir_extents_join(IR_EXTENTS(ir_extent_of(sizes, -1)), lhs->shape.dims);
  ir_extents dims = ir_extents_view(&all);
  ir_list places = shifted(ir_rank(sizes) == 1 ? FRIT_SCALAR : batch);
  ir_list_add(&places, 0);
  sizes = compose_as(sizes, FRIT_I64);
  frit_op ends = frit_cumsum(sizes, -1);
  frit_op position = compose_iota(frit_op_builder(lhs), FRIT_I64, dims, axis + 1);
  frit_op before = LT(position, compose_broadcast_in_dim(SUB(ends, sizes), dims, ir_view(&places)));
  frit_op within = LT(position, compose_broadcast_in_dim(ends, dims, ir_view(&places)));
  return SELECT(frit_and(within, frit_not(before)), lhs, 0);
}

/* CHLO's ragged_dot. `axis` of the left operand is cut into groups. If it is free, each group has
 * its own right operand along `axes`. If it is contracted, each has its own result. */
frit_op ops_expand_ragged_dot(const ops_use *use) {
  const ir_attrs *a = use->attrs;
  frit_op lhs = ops_operand(use, 0), rhs = ops_operand(use, 1), sizes = ops_operand(use, 2);
  int64_t axis = a->axis;
  if (!compose_axis(lhs, 0, &axis) ||
      !COMPOSE_REQUIRE(sizes, ir_rank(sizes) && ir_type_in(sizes->shape.type, IR_INTEGER),
                       "the group sizes must be integers along an axis, got %s",
                       COMPOSE_SHAPE(sizes)))
    return NULL;
  bool is_batch = ir_dims_has(a->lhs_batch, axis), is_summed = ir_dims_has(a->lhs_contract, axis);
  if (!COMPOSE_REQUIRE(rhs, a->axes.count == !(is_batch || is_summed),
                       "needs one group axis of the right operand if axis %" PRId64
                       " is free, and otherwise none",
                       axis))
    return NULL;
  if (is_batch)
    return frit_dot_general(lhs, rhs, a->lhs_batch, a->rhs_batch, a->lhs_contract, a->rhs_contract);
  ir_list batch = shifted(a->lhs_batch), left = shifted(a->lhs_contract), right = {0};
  ir_list_extend(&right, a->rhs_contract);
  ir_list_extend(&right, a->axes);
  if (!is_summed) ir_list_add(&left, 0);
  frit_op y = frit_dot_general(by_group(lhs, sizes, axis, a->lhs_batch), rhs, ir_view(&batch),
                               a->rhs_batch, ir_view(&left), ir_view(&right));
  return is_summed ? compose_move_axis(y, (int64_t)batch.count, 0) : y;
}

frit_op frit_ragged_dot(frit_op lhs, frit_op rhs, frit_op group_sizes) {
  return builder_apply(&ops_ragged_dot.op, FRIT_OPS(lhs, rhs, group_sizes),
                       &(ir_attrs){.axes = FRIT_DIMS(0),
                                   .lhs_contract = FRIT_DIMS(1),
                                   .rhs_contract = FRIT_DIMS(1)});
}
