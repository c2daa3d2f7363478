/* Parts of matrices: transposes, diagonals and triangles. */
#include "builder/composites.h"

frit_op ops_expand_matrix_transpose(const ops_use *use) {
  frit_op a = ops_operand(use, 0);
  if (!compose_is_matrix(a)) return NULL;
  ir_list axes = ir_list_range(0, ir_rank(a) - 2);
  ir_list_extend(&axes, FRIT_DIMS(-1, -2));
  return frit_transpose(a, ir_view(&axes));
}

frit_op frit_matrix_transpose(frit_op a) {
  return builder_apply(&ops_matrix_transpose.op, FRIT_OPS(a), NULL);
}

frit_op ops_expand_adjoint(const ops_use *use) {
  return compose_conjugate(ops_expand_matrix_transpose(use));
}

frit_op frit_adjoint(frit_op a) { return builder_apply(&ops_adjoint.op, FRIT_OPS(a), NULL); }

/* Matrices of `dims` with `diagonal`, which runs along `axis`, and `rest` elsewhere. A select
 * rather than a product, so that an infinity or a NaN stays where it is. */
static frit_op with_diagonal(frit_op diagonal, int64_t axis, ir_extents dims, frit_op rest) {
  ir_list axes = ir_list_range(0, ir_rank(diagonal) - 1);
  ir_list_add(&axes, axis);
  frit_op spread = compose_broadcast_in_dim(diagonal, dims, ir_view(&axes));
  return frit_select(compose_mask(frit_op_builder(diagonal), OP_EQUAL, dims, 0), spread, rest);
}

frit_op ops_expand_matrix_diag(const ops_use *use) {
  frit_op diagonal = ops_operand(use, 0);
  if (!COMPOSE_REQUIRE(diagonal, ir_rank(diagonal) > 0,
                       "needs vectors in the last dimension, got the scalar %s",
                       COMPOSE_SHAPE(diagonal)))
    return NULL;
  ir_extent_list dims = compose_dims(diagonal, 0, IR_EXTENTS(ir_extent_of(diagonal, -1)));
  return with_diagonal(diagonal, -2, ir_extents_view(&dims), frit_scalar_like(diagonal, 0));
}

frit_op frit_matrix_diag(frit_op diagonal) {
  return builder_apply(&ops_matrix_diag.op, FRIT_OPS(diagonal), NULL);
}

frit_op ops_expand_matrix_diag_part(const ops_use *use) {
  frit_op a = ops_operand(use, 0);
  ir_extent k;
  if (!compose_lesser_side(a, &k)) return NULL;
  if (!ir_extent_equal(ir_extent_of(a, -2), ir_extent_of(a, -1)))
    a = frit_slice_minor(a, FRIT_DIMS(0, 0), ir_extents_to_api(IR_EXTENTS(k, k)));
  return frit_diagonal(a, -2, -1);
}

frit_op frit_matrix_diag_part(frit_op a) {
  return builder_apply(&ops_matrix_diag_part.op, FRIT_OPS(a), NULL);
}

frit_op ops_expand_matrix_set_diag(const ops_use *use) {
  frit_op a = ops_operand(use, 0), diagonal = ops_operand(use, 1);
  ir_extent k;
  if (!compose_lesser_side(a, &k) ||
      !compose_is_vector_of(diagonal, "a diagonal", a->shape.type, a, k))
    return NULL;
  return with_diagonal(diagonal, ir_extent_equal(ir_extent_of(a, -2), k) ? -2 : -1, a->shape.dims,
                       a);
}

frit_op frit_matrix_set_diag(frit_op a, frit_op diagonal) {
  return builder_apply(&ops_matrix_set_diag.op, FRIT_OPS(a, diagonal), NULL);
}

static frit_op triangle(const ops_use *use, ir_opcode row_to_column) {
  frit_op a = ops_operand(use, 0);
  if (!compose_is_matrix(a)) return NULL;
  frit_op kept = compose_mask(use->builder, row_to_column, a->shape.dims, use->attrs->offset);
  return frit_select(kept, a, frit_scalar_like(a, 0));
}

frit_op ops_expand_tril(const ops_use *use) { return triangle(use, OP_GREATER_EQUAL); }
frit_op ops_expand_triu(const ops_use *use) { return triangle(use, OP_LESS_EQUAL); }

frit_op frit_tril(frit_op a, int64_t offset) {
  return builder_apply(&ops_tril.op, FRIT_OPS(a), &(ir_attrs){.offset = offset});
}

frit_op frit_triu(frit_op a, int64_t offset) {
  return builder_apply(&ops_triu.op, FRIT_OPS(a), &(ir_attrs){.offset = offset});
}

frit_op ops_expand_trace(const ops_use *use) {
  return compose_accumulate(OP_ADD, ops_expand_matrix_diag_part(use), FRIT_DIMS(-1));
}

frit_op frit_trace(frit_op a) { return builder_apply(&ops_trace.op, FRIT_OPS(a), NULL); }

frit_op ops_expand_cross(const ops_use *use) {
  frit_op parts[2][3], result[3];
  for (size_t side = 0; side < 2; side++) {
    frit_op x = ops_operand(use, side);
    if (!COMPOSE_REQUIRE(x, ir_rank(x) && ir_extent_is(ir_extent_of(x, -1), 3),
                         "needs vectors of 3 in the last dimension, got %s", COMPOSE_SHAPE(x)))
      return NULL;
    for (int i = 0; i < 3; i++) parts[side][i] = frit_at(x, -1, i);
  }
  for (int i = 0; i < 3; i++) {
    frit_op forward = frit_multiply(parts[0][(i + 1) % 3], parts[1][(i + 2) % 3]);
    result[i] = frit_subtract(forward, frit_multiply(parts[0][(i + 2) % 3], parts[1][(i + 1) % 3]));
  }
  return frit_stack((frit_ops){result, 3}, -1);
}

frit_op frit_cross(frit_op a, frit_op b) {
  return builder_apply(&ops_cross.op, FRIT_OPS(a, b), NULL);
}
