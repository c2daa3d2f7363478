/* The derivatives of elementwise ops. At a kink they are the mean of the two sides. */
#include "builder/composites.h"
#include "builder/math/formula.h"
#include "builder/transform/arrays.h"
#include "builder/transform/forward.h"
#include "builder/transform/slopes.h"

#include <frit/math.h>
#include <math.h>

static void chain(const forward_step *s, frit_op slope) {
  s->dy[0] = sparse_multiply(s->dx[0], slope);
}

static void chain_both(const forward_step *s, frit_op by_first, frit_op by_second) {
  s->dy[0] = sparse_add(sparse_multiply(s->dx[0], by_first), sparse_multiply(s->dx[1], by_second));
}

void forward_first(const forward_step *s) { s->dy[0] = s->dx[0]; }

void forward_add(const forward_step *s) { s->dy[0] = sparse_add(s->dx[0], s->dx[1]); }

void forward_subtract(const forward_step *s) { s->dy[0] = sparse_subtract(s->dx[0], s->dx[1]); }

void forward_fma(const forward_step *s) {
  chain_both(s, s->x[1], s->x[0]);
  s->dy[0] = sparse_add(s->dy[0], s->dx[2]);
}

void forward_divide(const forward_step *s) {
  if (!s->dx[0]) { /* a batch of tangents can then share the division */
    s->dy[0] = frit_multiply(s->dx[1], frit_negate(frit_divide(s->y[0], s->x[1])));
    return;
  }
  s->dy[0] = frit_divide(sparse_subtract(s->dx[0], sparse_multiply(s->dx[1], s->y[0])), s->x[1]);
}

/* What operand `i` gives to a minimum or maximum. The loser's tangent may be infinite, so it is
 * dropped rather than multiplied by 0. */
static frit_op share(const forward_step *s, size_t i) {
  if (!s->dx[i]) return NULL;
  frit_op y = s->y[0], part = SELECT(EQ(s->x[1 - i], y), 0.5, frit_scalar_like(y, 1));
  return array_keep(EQ(s->x[i], y), MUL(s->dx[i], part));
}

void forward_extremum(const forward_step *s) { s->dy[0] = sparse_add(share(s, 0), share(s, 1)); }

void forward_abs(const forward_step *s) {
  s->dy[0] = array_real_product(s->dx[0], frit_sign(s->x[0]));
}

/* The sign of a complex number turns with it. */
void forward_complex_sign(const forward_step *s) {
  frit_op z = s->x[0], is_zero = EQ(z, 0);
  frit_op turn = frit_imag(DIV(s->dx[0], SELECT(is_zero, 1, z)));
  s->dy[0] = MUL(frit_complex(frit_scalar_like(turn, 0), turn), s->y[0]);
}

/* The operand of the op that made `value`, if that is `code`, and otherwise NULL. */
static const ir_value *inside(const ir_value *value, ir_opcode code) {
  return value && ir_code(value) == code ? ir_operand(value->node, 0) : NULL;
}

/* The square of a magnitude is smooth at 0, where the magnitude is not. So it is differentiated
 * as a whole, and has its second derivative there. */
void forward_square(const forward_step *s) {
  const ir_value *operand = ir_operand(s->node, 0), *z = inside(operand, OP_ABS);
  frit_op half = NULL;
  if (z) half = array_real_product(s->tangents[z->id], s->values[z->id]);
  if (!z) half = forward_half_square_of_norm(s, operand->node);
  s->dy[0] = half ? MUL(half, 2) : MUL(s->dx[0], ADD(s->x[0], s->x[0]));
}

/* Softplus and logaddexp are written max(d, 0) + log1p(exp(-|d|)), whose two kinks cancel. Taken op
 * by op, the second term would lose its second derivative at d = 0, where a model's weights often
 * start. So it is differentiated as a whole: as softplus, less the maximum. */
void forward_log1p(const forward_step *s) {
  const ir_value *d = inside(inside(inside(ir_operand(s->node, 0), OP_EXP), OP_NEGATE), OP_ABS);
  if (!d || ir_type_in(d->shape.type, IR_COMPLEX)) {
    forward_function(s);
    return;
  }
  frit_op x = compose_widen(s->values[d->id]), side = SELECT(GT(x, 0), -1, frit_scalar_like(x, 1));
  frit_op tie = SELECT(EQ(x, 0), 0.5, frit_scalar_like(x, 0));
  frit_op slope = SUB(MUL(side, frit_logistic(MUL(side, x))), tie);
  s->dy[0] = MUL(compose_widen(s->tangents[d->id]), slope);
}

/* 1 / x overflows for a subnormal x, whose tangent is usually as small. */
void forward_log(const forward_step *s) { s->dy[0] = DIV(s->dx[0], s->x[0]); }

void forward_function(const forward_step *s) {
  chain(s, slope_of(composite_real_form(s->node->op)->code, s->x[0], s->y[0]));
}

void forward_derivative(const forward_step *s) {
  chain(s, slope_change(s->node->attrs->method, s->x[0], s->y[0]));
}

void forward_remainder(const forward_step *s) {
  frit_op quotient = frit_round(DIV(SUB(s->x[0], s->y[0]), s->x[1]));
  s->dy[0] = sparse_subtract(s->dx[0], sparse_multiply(s->dx[1], quotient));
}

/* p x^(p - 1). A tiny or huge p is lost in rounding p - 1, and then this is p x^p / x. For a
 * constant p, the choice is made when compiling. */
static frit_op slope_by_base(frit_op x, frit_op p, frit_op is_ordinary) {
  frit_op size = frit_abs(p);
  double huge = ldexp(1, formula_mantissa_bits(formula_type(size)));
  frit_op is_tiny = LT(size, 0.25),
          divides = frit_and(frit_or(is_tiny, GT(size, huge)), is_ordinary);
  frit_op at_origin = frit_and(EQ(p, 0), EQ(x, 0)); /* 0^0 has the slope 0, not 0 times infinity */
  frit_op lower = frit_power(SELECT(at_origin, 1, x), frit_select(divides, p, SUB(p, 1)));
  return MUL(DIV(MUL(lower, SELECT(is_tiny, p, 1)), SELECT(divides, x, 1)), SELECT(is_tiny, 1, p));
}

void forward_power(const forward_step *s) {
  frit_op x = s->x[0];
  frit_op is_ordinary = frit_and(frit_not_equal(x, frit_scalar_like(x, 0)), frit_is_finite(x));
  frit_op is_flat = frit_or(EQ(x, 0), frit_and(frit_not(is_ordinary), EQ(s->y[0], 0)));
  chain_both(s, slope_by_base(x, s->x[1], is_ordinary),
             MUL(s->y[0], frit_log(SELECT(is_flat, 1, x))));
}

/* The slopes are (x, -y) / (x^2 + y^2). Complex division gives them without forming a square. */
void forward_atan2(const forward_step *s) {
  frit_op inverse = DIV(1, frit_complex(s->x[1], s->x[0]));
  chain_both(s, frit_real(inverse), frit_imag(inverse));
}

/* Here x^2 + y^2 is (x + iy) (x - iy). Halving large operands keeps those factors in range, and
 * dividing by the larger first keeps the quotients so. */
void forward_complex_atan2(const forward_step *s) {
  frit_op scale = SELECT(GT(frit_abs(s->x[1]), 1), 0.5, frit_scalar_like(s->x[1], 1));
  frit_op y = MUL(s->x[0], scale), x = MUL(s->x[1], scale);
  frit_op turned = formula_join(formula_times_i(formula_split(y)));
  frit_op sum = ADD(x, turned), difference = SUB(x, turned);
  frit_op in_order = GT(frit_abs(sum), frit_abs(difference));
  frit_op larger = frit_select(in_order, sum, difference);
  frit_op smaller = frit_select(in_order, difference, sum);
  chain_both(s, DIV(MUL(DIV(x, larger), scale), smaller),
             frit_negate(DIV(MUL(DIV(y, larger), scale), smaller)));
}

void forward_digamma(const forward_step *s) {
  chain(s, frit_polygamma(frit_scalar_like(s->x[0], 1), s->x[0]));
}

/* The order is a whole number, and so has no derivative. */
void forward_polygamma(const forward_step *s) {
  s->dy[0] = sparse_multiply(s->dx[1], frit_polygamma(ADD(s->x[0], 1), s->x[1]));
}

void forward_zeta(const forward_step *s) {
  if (s->dx[0])
    workspace_fail(s->w, FRIT_ERROR_UNSUPPORTED, s->node,
                   "cannot differentiate with respect to the exponent");
  s->dy[0] = MUL(s->dx[1], frit_negate(MUL(s->x[0], frit_zeta(ADD(s->x[0], 1), s->x[1]))));
}

void forward_erf_inv(const forward_step *s) {
  chain(s, MUL(1 / M_2_SQRTPI, frit_exp(MUL(s->y[0], s->y[0]))));
}
