/* Determinants. A factorisation turns each into the product of n factors. */
#include "builder/composites.h"

#include <float.h>
#include <math.h>

static bool is_complex(frit_op x) { return ir_type_in(builder_shape(x).type, IR_COMPLEX); }

/* det = product(diagonal * phases), where each phase has magnitude 1. */
typedef struct factors {
  frit_op diagonal;
  frit_op turned; /* diagonal * phases */
} factors;

/* A reflector with tau = 0 is the identity. Any other has determinant -tau / conj(tau), which for a
 * real one is -1. */
static factors factors_by_qr(frit_op a) {
  frit_qr_result qr = frit_qr(a);
  frit_op diagonal = frit_diagonal(qr.q_and_r, -2, -1), reflected = frit_negate(diagonal);
  if (is_complex(a)) {
    frit_op direction = frit_sign(qr.taus);
    reflected = frit_multiply(reflected, frit_multiply(direction, direction));
  }
  frit_op reflects = frit_not_equal(qr.taus, frit_scalar_like(a, 0));
  return (factors){diagonal, frit_select(reflects, reflected, diagonal)};
}

static factors factors_by_lu(frit_op a) {
  frit_lu_result lu = frit_lu(a);
  frit_op diagonal = frit_diagonal(lu.l_and_u, -2, -1);
  frit_op rows = compose_iota(frit_op_builder(a), FRIT_I32, builder_shape(lu.pivots).dims, -1);
  frit_op swaps = frit_not_equal(lu.pivots, rows);
  return (factors){diagonal, frit_select(swaps, frit_negate(diagonal), diagonal)};
}

static frit_op product(frit_op x) { return compose_fold(OP_MULTIPLY, x, FRIT_DIMS(-1)); }

static frit_slogdet_result sign_and_log(factors f) {
  frit_op sign = product(frit_sign(f.turned));
  sign = frit_add(sign, frit_scalar_like(sign, 0)); /* turns -0 into 0 */
  return (frit_slogdet_result){sign,
                               compose_fold(OP_ADD, frit_log(frit_abs(f.diagonal)), FRIT_DIMS(-1))};
}

static void expand_slogdet(const ops_use *use, factors factorise(frit_op a)) {
  if (!compose_is_square(ops_operand(use, 0))) return;
  frit_slogdet_result det = sign_and_log(factorise(ops_operand(use, 0)));
  builder_return(use->builder, FRIT_OPS(det.sign, det.logabsdet));
}

void ops_expand_slogdet(const ops_use *use) { expand_slogdet(use, factors_by_qr); }
void ops_expand_slogdet_lu(const ops_use *use) { expand_slogdet(use, factors_by_lu); }

static frit_slogdet_result apply_slogdet(const composite *op, frit_op a) {
  frit_op results[2];
  builder_apply_n(&op->op, FRIT_OPS(a), NULL, results, COUNT_OF(results));
  return (frit_slogdet_result){results[0], results[1]};
}

frit_slogdet_result frit_slogdet(frit_op a) { return apply_slogdet(&ops_slogdet, a); }
frit_slogdet_result frit_slogdet_lu(frit_op a) { return apply_slogdet(&ops_slogdet_lu, a); }

frit_op ops_expand_logdet(const ops_use *use) {
  frit_op a = ops_operand(use, 0);
  frit_slogdet_result det = frit_slogdet(a);
  if (is_complex(a)) {
    frit_op real = frit_real(det.sign);
    return frit_complex(det.logabsdet, frit_atan2(frit_imag(det.sign), real));
  }
  frit_op has_log = frit_greater_equal(det.sign, frit_scalar_like(a, 0));
  return frit_select(has_log, det.logabsdet, frit_scalar_like(a, NAN));
}

frit_op frit_logdet(frit_op a) { return builder_apply(&ops_logdet.op, FRIT_OPS(a), NULL); }

/* Whether every product of some of the `sizes` is a normal number. */
static frit_op stays_in_range(frit_op sizes) {
  frit_op one = frit_scalar_like(sizes, 1), infinity = frit_scalar_like(sizes, INFINITY);
  frit_op tiny = frit_scalar_like(sizes, builder_shape(sizes).type == FRIT_F32 ? FLT_MIN : DBL_MIN);
  frit_op is_not_tiny = frit_greater_equal(product(frit_minimum(sizes, one)), tiny);
  return frit_and(is_not_tiny, frit_less(product(frit_maximum(sizes, one)), infinity));
}

/* The plain product is the more accurate, but it may leave the range on the way to a result that
 * lies within it. The way through logarithms never does. */
frit_op ops_expand_det(const ops_use *use) {
  frit_op a = ops_operand(use, 0);
  if (!compose_is_square(a)) return NULL;
  factors f = factors_by_lu(a);
  frit_slogdet_result det = sign_and_log(f);
  frit_op by_logs = frit_multiply(det.sign, compose_as(frit_exp(det.logabsdet), a->shape.type));
  frit_op is_safe = stays_in_range(frit_abs(f.diagonal));
  return frit_select(is_safe, product(f.turned), by_logs);
}

frit_op frit_det(frit_op a) { return builder_apply(&ops_det.op, FRIT_OPS(a), NULL); }
