/* What composites have in common. */
#include "builder/ops/compose.h"

#include <inttypes.h>
#include <math.h>

frit_op compose_source(frit_builder *builder, const ir_op *op, frit_ops operands,
                       const ir_attrs *attrs) {
  ir_node *node = builder_record(builder, op, operands, attrs);
  return node && node->result_count ? node->results : builder_poison(builder);
}

bool compose_axis(frit_op x, int added, int64_t *axis) {
  if (!compose_ok(x)) return false;
  int rank = ir_rank(x) + added;
  if (!COMPOSE_REQUIRE(x, *axis >= -rank && *axis < rank,
                       "axis %" PRId64 " is out of range for %s%s, of rank %d", *axis,
                       added ? "the result from " : "", COMPOSE_SHAPE(x), rank))
    return false;
  if (*axis < 0) *axis += rank;
  return true;
}

bool compose_axes(frit_op x, frit_dims axes, ir_list *ascending) {
  bool listed[FRIT_MAX_RANK] = {0};
  for (size_t i = 0; i < axes.count; i++) {
    int64_t axis = axes.items[i];
    if (!compose_axis(x, 0, &axis) ||
        !COMPOSE_REQUIRE(x, !listed[axis], "axes %s repeats axis %" PRId64 " of %s",
                         ir_dims_text(axes).text, axis, COMPOSE_SHAPE(x)))
      return false;
    listed[axis] = true;
  }
  ascending->count = 0;
  for (int axis = 0; axis < FRIT_MAX_RANK; axis++)
    if (listed[axis]) ir_list_add(ascending, axis);
  return compose_ok(x);
}

bool compose_same_type(frit_op x, frit_op y) {
  return y &&
         COMPOSE_REQUIRE(x, x->shape.type == y->shape.type, "needs one element type, got %s and %s",
                         COMPOSE_SHAPE(x), COMPOSE_SHAPE(y));
}

bool compose_is_matrix(frit_op a) {
  return COMPOSE_REQUIRE(a, ir_rank(a) >= 2, "needs matrices in the last two dimensions, got %s",
                         COMPOSE_SHAPE(a));
}

bool compose_is_square(frit_op a) {
  return COMPOSE_REQUIRE(
      a, ir_rank(a) >= 2 && ir_extent_equal(ir_extent_of(a, -2), ir_extent_of(a, -1)),
      "needs square matrices in the last two dimensions, got %s", COMPOSE_SHAPE(a));
}

bool compose_lesser_side(frit_op a, ir_extent *k) {
  if (!compose_is_matrix(a)) return false;
  *k = ir_minimum(ir_extent_of(a, -2), ir_extent_of(a, -1));
  return true;
}

bool compose_is_vector_of(frit_op x, const char *role, frit_type type, frit_op a,
                          ir_extent length) {
  ir_extent_list dims = compose_dims(a, 2, IR_EXTENTS(length));
  ir_shape wanted = {.type = type, .dims = ir_extents_view(&dims)};
  return a &&
         COMPOSE_REQUIRE(x, ir_shape_equal(x->shape, wanted), "%s needs %s of shape %s, got %s",
                         COMPOSE_SHAPE(a), role, ir_shape_text(wanted).text, COMPOSE_SHAPE(x));
}

frit_ops compose_join(frit_builder *builder, const frit_ops *lists, size_t count) {
  size_t total = 0;
  for (size_t i = 0; i < count; i++) total += lists[i].count;
  frit_op *items = builder_ok(builder) ? builder_array(builder, total, sizeof(frit_op)) : NULL;
  if (!items) return (frit_ops){0};
  size_t at = 0;
  for (size_t i = 0; i < count; i++)
    for (size_t j = 0; j < lists[i].count; j++)
      items[at++] = lists[i].items ? lists[i].items[j] : NULL;
  return (frit_ops){items, total};
}

frit_ops compose_results(frit_builder *builder, const ir_node *node) {
  frit_op *items = node ? builder_array(builder, node->result_count, sizeof(frit_op)) : NULL;
  if (!items) return (frit_ops){0};
  for (size_t i = 0; i < node->result_count; i++) items[i] = &node->results[i];
  return (frit_ops){items, node->result_count};
}

ir_extent_list compose_dims(frit_op x, int dropped, ir_extents minor) {
  ir_extent_list dims = {0};
  for (int axis = 0; x && axis < ir_rank(x) - dropped; axis++)
    ir_extents_add(&dims, ir_extent_of(x, axis));
  ir_extents_extend(&dims, minor);
  return dims;
}

ir_list compose_per_axis(frit_op x, int64_t item) {
  ir_list list = {0};
  while (list.count < builder_shape(x).dims.count) ir_list_add(&list, item);
  return list;
}

ir_list compose_other_axes(int rank, frit_dims axes) {
  ir_list others = {0};
  for (int axis = 0; axis < rank; axis++)
    if (!ir_dims_has(axes, axis)) ir_list_add(&others, axis);
  return others;
}

frit_ops compose_parameters(frit_builder *builder, frit_ops values) {
  frit_op *items = builder_array(builder, values.count, sizeof(frit_op));
  if (!items) return (frit_ops){0};
  for (size_t i = 0; i < values.count; i++)
    items[i] = ir_parameter(builder->function, NULL, builder_shape(values.items[i]));
  return (frit_ops){items, values.count};
}

frit_type compose_index_type(ir_extent extent) {
  return ir_extent_or(extent, INT64_MAX) > INT32_MAX / 2 ? FRIT_I64 : FRIT_I32;
}

const ir_function *compose_reducer(frit_builder *builder, ir_opcode code, frit_type type) {
  frit_builder *body = builder_child(builder, ir_ops[code].name);
  frit_op a = frit_parameter(body, "a", type, FRIT_SCALAR);
  frit_op b = frit_parameter(body, "b", type, FRIT_SCALAR);
  builder_return(body, FRIT_OPS(compose_primitive(code, FRIT_OPS(a, b), NULL)));
  return builder_close(builder, body);
}

frit_op compose_identity(frit_builder *builder, ir_opcode code, frit_type type) {
  switch (code) {
  case OP_MULTIPLY: return frit_scalar(builder, type, 1);
  case OP_AND: return frit_scalar_int(builder, type, -1);
  case OP_MINIMUM: return frit_scalar(builder, type, INFINITY);
  case OP_MAXIMUM: return frit_scalar(builder, type, type == FRIT_BOOL ? 0 : -INFINITY);
  default: return frit_scalar(builder, type, 0);
  }
}

frit_op compose_move_axis(frit_op x, int64_t from, int64_t to) {
  if (!compose_ok(x) || from == to) return x;
  ir_list others = compose_other_axes(ir_rank(x), FRIT_DIMS(from)), order = {0};
  for (int64_t at = 0; at <= (int64_t)others.count; at++)
    ir_list_add(&order, at == to ? from : others.items[at - (at > to)]);
  return frit_transpose(x, ir_view(&order));
}

frit_op compose_pad_axis(frit_op x, frit_op fill, int64_t axis, ir_extent before, ir_extent after,
                         int64_t between) {
  if (!compose_ok(x) || (ir_extent_is(before, 0) && ir_extent_is(after, 0) && !between)) return x;
  ir_list interior = compose_per_axis(x, 0);
  ir_extent_list low = ir_zero_extents(interior.count), high = low;
  low.items[axis] = before;
  high.items[axis] = after;
  interior.items[axis] = between;
  return compose_pad(x, fill, ir_extents_view(&low), ir_extents_view(&high), ir_view(&interior));
}

frit_op compose_with_extent(frit_op x, int64_t axis, ir_extent extent) {
  if (!compose_ok(x) || ir_extent_equal(ir_extent_of(x, axis), extent)) return x;
  ir_extent_list dims = compose_dims(x, 0, IR_SCALAR);
  dims.items[axis] = extent;
  return compose_reshape(x, ir_extents_view(&dims));
}

frit_op compose_fold(ir_opcode code, frit_op x, frit_dims axes) {
  if (!compose_ok(x)) return x;
  frit_builder *builder = frit_op_builder(x);
  frit_op init = compose_identity(builder, code, x->shape.type);
  return frit_reduce(x, init, axes, compose_reducer(builder, code, x->shape.type));
}

frit_op compose_accumulate(ir_opcode code, frit_op x, frit_dims axes) {
  return compose_as(compose_fold(code, compose_widen(x), axes), builder_shape(x).type);
}

frit_op compose_unfold(frit_op folded, frit_op x, frit_dims axes) {
  ir_extents dims = builder_shape(x).dims;
  ir_list kept = compose_other_axes((int)dims.count, axes);
  return compose_broadcast_in_dim(folded, dims, ir_view(&kept));
}

frit_op compose_mask(frit_builder *builder, ir_opcode code, ir_extents dims, int64_t offset) {
  frit_type type = FRIT_I32;
  for (size_t i = dims.count - 2; i < dims.count && i < FRIT_MAX_RANK; i++)
    if (compose_index_type(dims.items[i]) == FRIT_I64) type = FRIT_I64;
  /* Past any extent, a greater offset changes nothing, and could overflow. */
  int64_t most = type == FRIT_I32 ? INT32_MAX / 2 : IR_MAX_BYTES;
  offset = offset > most ? most : offset < -most ? -most : offset;
  frit_op row = compose_iota(builder, type, dims, -2),
          column = compose_iota(builder, type, dims, -1);
  if (offset) row = frit_add(row, frit_scalar_int(builder, type, offset));
  return compose_primitive(code, FRIT_OPS(row, column), NULL);
}

frit_op compose_as(frit_op x, frit_type type) {
  return builder_shape(x).type == type ? x : frit_convert(x, type);
}

frit_op compose_widen(frit_op x) {
  return ir_type_in(builder_shape(x).type, IR_HALF_FLOAT) ? frit_convert(x, FRIT_F32) : x;
}

frit_op compose_conjugate(frit_op x) {
  if (!ir_type_in(builder_shape(x).type, IR_COMPLEX)) return x;
  frit_op real = frit_real(x);
  return frit_complex(real, frit_negate(frit_imag(x)));
}

frit_op compose_total_order(frit_op x) {
  if (!compose_ok(x) || !ir_type_in(x->shape.type, IR_FLOAT)) return x;
  int width = ir_type_bits(x->shape.type);
  frit_op bits = frit_bitcast(x, ir_integer_type(width, true));
  /* A negative float's magnitude runs the wrong way, so all but its sign bit are flipped. */
  frit_op negative = frit_shift_right_arithmetic(bits, frit_scalar_like(bits, width - 1));
  return frit_xor(bits, frit_shift_right_logical(negative, frit_scalar_like(bits, 1)));
}
