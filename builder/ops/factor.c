/* Factorisations. */
#include "builder/composites.h"

frit_qr_result frit_qr(frit_op a) {
  frit_op results[2];
  builder_apply_n(&ir_ops[OP_QR], FRIT_OPS(a), NULL, results, COUNT_OF(results));
  return (frit_qr_result){results[0], results[1]};
}

frit_op frit_householder_product(frit_op reflectors, frit_op taus) {
  return compose_primitive(OP_HOUSEHOLDER_PRODUCT, FRIT_OPS(reflectors, taus), NULL);
}

/* `a` cut, or filled with zeros, to `extent` along one of its last two axes. */
static frit_op resized(frit_op a, int64_t axis, ir_extent extent) {
  if (!compose_ok(a) || ir_extent_equal(ir_extent_of(a, axis), extent)) return a;
  if (ir_surely_at_most(extent, ir_extent_of(a, axis)))
    return compose_slice_axis(a, axis, ir_fixed(0), extent);
  return compose_pad_axis(a, frit_scalar_like(a, 0), ir_rank(a) + axis, ir_fixed(0),
                          ir_difference(extent, ir_extent_of(a, axis)), 0);
}

void ops_expand_qr_explicit(const ops_use *use) {
  frit_op a = ops_operand(use, 0);
  ir_extent inner;
  if (!compose_lesser_side(a, &inner)) return;
  if (use->attrs->full_matrices) inner = ir_extent_of(a, -2);
  frit_qr_result packed = frit_qr(a);
  frit_op q = frit_householder_product(resized(packed.q_and_r, -1, inner), packed.taus);
  frit_op r = frit_triu(resized(packed.q_and_r, -2, inner), 0);
  builder_return(use->builder, FRIT_OPS(q, r));
}

frit_qr_explicit_result frit_qr_explicit(frit_op a, bool full_matrices) {
  frit_op results[2];
  builder_apply_n(&ops_qr_explicit.op, FRIT_OPS(a), &(ir_attrs){.full_matrices = full_matrices},
                  results, COUNT_OF(results));
  return (frit_qr_explicit_result){results[0], results[1]};
}

frit_lu_result frit_lu(frit_op a) {
  frit_op results[3];
  builder_apply_n(&ir_ops[OP_LU], FRIT_OPS(a), NULL, results, COUNT_OF(results));
  return (frit_lu_result){results[0], results[1], results[2]};
}

frit_op frit_cholesky(frit_op a) { return compose_primitive(OP_CHOLESKY, FRIT_OPS(a), NULL); }

frit_eigh_result frit_eigh(frit_op a) {
  frit_op results[2];
  builder_apply_n(&ir_ops[OP_EIGH], FRIT_OPS(a), &(ir_attrs){.vectors = true}, results,
                  COUNT_OF(results));
  return (frit_eigh_result){results[0], results[1]};
}

frit_op frit_eigh_values(frit_op a) { return compose_primitive(OP_EIGH, FRIT_OPS(a), NULL); }

frit_svd_result frit_svd(frit_op a, bool full_matrices) {
  frit_op results[3];
  builder_apply_n(&ir_ops[OP_SVD], FRIT_OPS(a),
                  &(ir_attrs){.vectors = true, .full_matrices = full_matrices}, results,
                  COUNT_OF(results));
  return (frit_svd_result){results[0], results[1], results[2]};
}

frit_op frit_svd_values(frit_op a) { return compose_primitive(OP_SVD, FRIT_OPS(a), NULL); }
