/* The matrix exponential, by scaling and squaring around a Padé approximant. The degrees, and the
 * norms up to which they are exact to rounding, are those of Higham (2005). */
#include "builder/composites.h"
#include "builder/math/formula.h"

#include <frit/block.h>
#include <frit/math.h>

/* The approximant is (even - odd)^-1 (even + odd), for the even and odd terms of one polynomial. */
static frit_op pade(frit_op a, int degree) {
  frit_op square = frit_matmul(a, a);
  frit_op power = compose_eye(frit_op_builder(a), a->shape.type, a->shape.dims);
  frit_op sums[2] = {power, NULL};
  double coefficient = 1;
  for (int k = 1; k <= degree; k++) {
    coefficient *= (double)(degree - k + 1) / (k * (2 * degree - k + 1));
    if (k % 2 == 0) power = k == 2 ? square : frit_matmul(power, square);
    frit_op term = MUL(coefficient, power);
    sums[k % 2] = sums[k % 2] ? ADD(sums[k % 2], term) : term;
  }
  frit_op odd = frit_matmul(a, sums[1]), denominator = SUB(sums[0], odd);
  return frit_solve(denominator, ADD(sums[0], odd));
}

frit_op ops_expand_matrix_exp(const ops_use *use) {
  frit_op a = ops_operand(use, 0);
  if (!compose_is_square(a)) return NULL;
  bool is_double = ir_real_type(a->shape.type) == FRIT_F64;
  frit_op norm = frit_matrix_norm(a, FRIT_NORM_1);
  frit_op wanted = frit_ceil(frit_log2(DIV(norm, is_double ? 5.37 : 3.92)));
  frit_op halvings = frit_convert(SELECT(frit_is_finite(wanted), MAX(wanted, 0), 0), FRIT_I32);
  frit_op each = frit_keep_dims(halvings, FRIT_DIMS(-2, -1));
  frit_op scale = frit_exp2(frit_negate(frit_convert(each, formula_type(norm))));
  frit_op scaled = MUL(a, compose_as(scale, a->shape.type));
  if (!compose_ok(scaled)) return NULL;
  frit_op x = pade(scaled, is_double ? 13 : 7);

  frit_op i = frit_begin_for(frit_max(halvings, frit_all_axes(halvings)), FRIT_VARIABLES(&x));
  /* A finished matrix is not squared even in vain, as an overflow would spoil its gradient. */
  frit_op goes_on = LT(i, each), active = SELECT(goes_on, x, 0);
  x = frit_select(goes_on, frit_matmul(active, active), x);
  frit_end(use->builder);
  return x;
}

frit_op frit_matrix_exp(frit_op a) { return builder_apply(&ops_matrix_exp.op, FRIT_OPS(a), NULL); }
