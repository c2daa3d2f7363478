/* exp, expm1 and logistic, from x = n log(2) + r with a small r. */
#include "lower/emit/math/functions.h"

#include <math.h>

/* (exp(r) - 1 - r) / r^2 for |r| <= log(2) / 2, and for a sixteenth of that. */
static const f_series wide_tail = {
    {0.49999997, 0.16666543, 0.041667506, 0.008366539, 0.0013864208},
    {0.5000000000000006, 0.16666666666666605, 0.04166666666657377, 0.00833333333337902,
     0.0013888888932320066, 0.00019841269742902062, 2.4801504514702004e-05, 2.755738543830557e-06,
     2.762630179179486e-07, 2.506096612166862e-08}};
static const f_series narrow_tail = {{0.5000163, 0.16667023},
                                     {0.5000000000000006, 0.1666666666440062, 0.04166666665971092,
                                      0.008333472447143149, 0.0013889128306143186}};

/* `high` is the exact part of r, and `rounded` has n in its low bits. */
typedef struct reduction {
  val rounded, n, high, r;
} reduction;

static reduction reduce(emitter *e, val x, int fraction_bits) {
  val rounder = f_rounder(e, x, fraction_bits);
  val rounded = v_fma(e, x, f_number(e, x, M_LOG2E), rounder), n = v_sub(e, rounded, rounder);
  val high = v_fma(e, n, v_neg(e, f_ln2_high(e, x)), x);
  return (reduction){rounded, n, high, v_fma(e, n, v_neg(e, f_ln2_low(e, x)), high)};
}

/* exp(r) - 1 - high */
static val beyond_high(emitter *e, reduction x) {
  val low = v_mul(e, x.n, v_neg(e, f_ln2_low(e, x.r)));
  return v_fma(e, v_mul(e, x.r, f_polynomial(e, x.r, &wide_tail)), x.r, low);
}

/* 2^(i / 16) for the i in the low bits of `index`, or what rounding that number loses. */
static val sixteenth_power(emitter *e, val index, bool lost) {
  double table[F_TABLE_SIZE];
  for (int i = 0; i < F_TABLE_SIZE; i++) {
    long double exact = exp2l((long double)i / F_TABLE_SIZE);
    double rounded = index.type == FRIT_F32 ? (float)exact : (double)exact;
    table[i] = lost ? (double)(exact - rounded) : rounded;
  }
  return f_lookup(e, index.type, table, index);
}

/* With a table, n goes in sixteenths and the polynomial is half as long. `careful` takes back the
 * half ULP that the table costs. `normal` promises that the result is; otherwise `x` is NaN, or
 * within the two bounds below. */
static val bounded_exp(emitter *e, val x, bool careful, bool normal) {
  bool has_table = e->isa == LOWER_AVX512;
  reduction parts = reduce(e, x, has_table ? 4 : 0);
  val r = parts.r, one = f_number(e, x, 1);
  val slope = v_fma(e, f_polynomial(e, r, has_table ? &narrow_tail : &wide_tail), r, one);
  if (!has_table) {
    val near_one = v_fma(e, slope, r, one);
    return normal ? f_scale_normal(e, near_one, parts.rounded)
                  : f_scale_anywhere(e, near_one, parts.n, parts.rounded);
  }
  val power = sixteenth_power(e, parts.rounded, false), step = v_mul(e, power, r);
  if (careful) step = v_fma(e, power, r, sixteenth_power(e, parts.rounded, true));
  val near_one = v_fma(e, slope, step, power);
  return normal ? f_scale(e, near_one, parts.n)
                : f_scale_anywhere(e, near_one, parts.n, parts.rounded);
}

val inline_bounded_exp(emitter *e, val x) { return bounded_exp(e, x, false, true); }

/* Past these, exp is 0 and infinite. */
static val above_underflow(emitter *e, val x) {
  return f_at_least(e, x, f_either(e, x, -104, -746));
}
static val below_overflow(emitter *e, val x) { return f_at_most(e, x, f_either(e, x, 89, 710)); }

val inline_exp(emitter *e, val x) {
  return bounded_exp(e, below_overflow(e, above_underflow(e, x)), false, false);
}

/* Past this, exp(-x) is lost beside 1. */
static val saturation(emitter *e, val x) { return f_either(e, x, 18, 38); }

/* 2^n (1 - 2^-n + expm1(r)), with the largest terms added first, which is exact when they
 * cancel. */
val inline_expm1(emitter *e, val x) {
  val bounded = f_at_least(e, below_overflow(e, x), v_neg(e, saturation(e, x)));
  reduction parts = reduce(e, bounded, 0);
  val unit = f_power_of_two(e, v_neg(e, f_at_most(e, parts.n, f_number(e, x, 100))));
  val head = v_add(e, v_sub(e, f_number(e, x, 1), unit), parts.high);
  return v_copysign(e, f_scale(e, v_add(e, head, beyond_high(e, parts)), parts.n), x);
}

/* In f32, one part of log(2) is enough while n is small, and later its error no longer counts. */
val inline_bounded_expm1(emitter *e, val x) {
  val rounder = f_biased_rounder(e, x), rounded = v_fma(e, x, f_number(e, x, M_LOG2E), rounder);
  val n = v_sub(e, rounded, rounder), r = v_fma(e, n, f_number(e, x, -M_LN2), x);
  val power = f_from_exponent_field(e, rounded),
      head = v_fma(e, power, r, v_sub(e, power, f_number(e, x, 1)));
  val square = v_mul(e, r, r), series = f_polynomial(e, r, &wide_tail);
  if (x.type == FRIT_F32) return v_fma(e, v_mul(e, power, square), series, head);
  val lost = v_mul(e, n, f_number(e, x, -0x1.abc9e3b39803fp-56));
  return v_fma(e, power, v_fma(e, square, series, lost), head);
}

/* (t or 1) / (1 + t) with t = exp(-|x|). One Newton step on the quotient also undoes the rounding
 * of 1 + t. */
val inline_logistic(emitter *e, val x) {
  val one = f_number(e, x, 1);
  val falling = v_neg(e, v_abs(e, f_at_most(e, x, saturation(e, x))));
  val t = bounded_exp(e, above_underflow(e, falling), true, false);
  val numerator = v_select(e, v_lt(e, x, f_number(e, x, 0)), t, one);
  val inverse = f_rough_reciprocal(e, v_add(e, one, t));
  val quotient = v_mul(e, numerator, inverse);
  val residual = v_fma(e, v_neg(e, quotient), t, v_sub(e, numerator, quotient));
  return v_select(e, v_eq(e, x, x), v_fma(e, residual, inverse, quotient), x);
}
