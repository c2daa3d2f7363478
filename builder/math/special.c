/* Special functions: the derivatives of lgamma, zeta, the inverse of erf, and Bessel functions. */
#include "builder/composites.h"
#include "builder/math/formula.h"

#include <frit/math.h>
#include <math.h>

/* B(2), B(4), ... */
static const double bernoulli[] = {
    1.0 / 6, -1.0 / 30,     1.0 / 42,      -1.0 / 30,       5.0 / 66,       -691.0 / 2730,
    7.0 / 6, -3617.0 / 510, 43867.0 / 798, -174611.0 / 330, 854513.0 / 138, -236364091.0 / 2730};

static int by_precision(frit_op x, int for_f32, int for_f64) {
  return formula_type(x) == FRIT_F32 ? for_f32 : for_f64;
}

static frit_op is_whole(frit_op x) { return EQ(frit_floor(x), x); }
static frit_op is_even(frit_op x) { return is_whole(MUL(x, 0.5)); }

/* For x > 0. The asymptotic series needs a large x, so a small one first climbs by
 * digamma(x + 1) = digamma(x) + 1 / x, with those terms kept as one fraction. */
static frit_op positive_digamma(frit_op x) {
  int steps = by_precision(x, 6, 10), terms = by_precision(x, 3, 7);
  frit_op small = LT(x, steps), start = SELECT(small, x, 1);
  frit_op numerator = frit_scalar_like(x, 1), denominator = start;
  for (int k = 1; k < steps; k++) {
    frit_op next = ADD(start, k);
    numerator = ADD(MUL(numerator, next), denominator);
    denominator = MUL(denominator, next);
  }
  double series[COUNT_OF(bernoulli) + 1] = {0};
  for (int k = 1; k <= terms; k++) series[k] = bernoulli[k - 1] / (2 * k);
  frit_op large = frit_select(small, ADD(x, steps), x), inverse = DIV(1, large);
  frit_op tail =
      ADD(MUL(0.5, inverse), formula_polynomial(MUL(inverse, inverse), series, (size_t)terms + 1));
  return SUB(SUB(frit_log(large), SELECT(small, DIV(numerator, denominator), 0)), tail);
}

static frit_op digamma(frit_op x) {
  frit_op negative = LT(x, 0), fraction = SUB(x, frit_round_even(x));
  frit_op reflection = SELECT(negative, DIV(M_PI, frit_tan(MUL(M_PI, fraction))), 0);
  frit_op value = SUB(positive_digamma(frit_select(negative, SUB(1, x), x)), reflection);
  /* Only the pole at 0 has a side, from the zero's sign. */
  value = frit_select(EQ(x, 0), DIV(-1, x), value);
  return SELECT(frit_and(negative, is_whole(x)), NAN, value);
}

/* A weight on every term of zeta(x, q), of factor * root^x. Without a factor it is 1. */
typedef struct weight {
  frit_op factor, root;
} weight;

/* factor * (a / root)^exponent. The factor goes between two halves of the power, which alone could
 * underflow. */
static frit_op weighted_power(frit_op a, frit_op exponent, weight w) {
  if (!w.factor) return frit_power(a, exponent);
  frit_op half = frit_power(DIV(a, w.root), MUL(exponent, 0.5));
  return MUL(MUL(half, w.factor), half);
}

/* For q > 0: the first terms as they are, and the rest by Euler and Maclaurin's formula. */
static frit_op positive_zeta(frit_op x, frit_op q, weight w) {
  int direct = by_precision(x, 5, 9), terms = by_precision(x, 5, COUNT_OF(bernoulli));
  frit_op a = ADD(q, direct), inverse = DIV(1, a), inverse_square = MUL(inverse, inverse);
  frit_op series = frit_scalar_like(x, 0);
  for (int k = terms; k > 0; k--) {
    frit_op rising = MUL(ADD(x, 2 * k - 1), ADD(x, 2 * k));
    double coefficient = bernoulli[k - 1] / tgamma(2 * k + 1);
    series = MUL(ADD(coefficient, MUL(series, rising)), inverse_square);
  }
  frit_op size = weighted_power(a, SUB(1, x), w), exponent = frit_negate(x);
  frit_op rest = ADD(DIV(1, SUB(x, 1)), ADD(MUL(0.5, inverse), MUL(x, series)));
  frit_op tail = MUL(size, w.factor ? MUL(rest, w.root) : rest);
  frit_op sum = frit_select(frit_or(EQ(size, 0), EQ(size, INFINITY)), size, tail);
  for (int k = direct - 1; k >= 0; k--) sum = ADD(sum, weighted_power(ADD(q, k), exponent, w));
  return sum;
}

/* For q < 0 and a whole x, the sum over the whole line is two series, one of them mirrored. The
 * terms below q, a third, are then taken away. For an odd x, the two cancel halfway between poles.
 */
static frit_op zeta(frit_op x, frit_op q, weight w) {
  frit_op positive = GT(q, 0), even = is_even(x), floor = frit_floor(q);
  frit_op start = frit_select(positive, q, SUB(q, floor));
  frit_op mirror = SELECT(positive, 1, SUB(ADD(floor, 1), q));
  frit_op above = positive_zeta(x, start, w), below = positive_zeta(x, mirror, w);
  frit_op beyond = positive_zeta(x, SELECT(positive, 1, SUB(1, q)), w);
  /* Of two infinite series, the one that starts nearer to its pole is the greater. */
  frit_op gap = SUB(mirror, start), odd_line = SUB(above, below);
  odd_line = frit_select(formula_is_nan(odd_line), MUL(gap, INFINITY), odd_line);
  frit_op sum = frit_select(even, SUB(ADD(above, below), SELECT(EQ(beyond, INFINITY), 0, beyond)),
                            ADD(SELECT(EQ(gap, 0), 0, odd_line), beyond));
  frit_op pole = SELECT(even, INFINITY, frit_scalar_like(x, NAN));
  frit_op value = SELECT(is_whole(x), frit_select(is_whole(q), pole, sum), NAN);
  value = SELECT(LT(x, 1), NAN, frit_select(positive, above, value));
  return SELECT(EQ(x, 1), INFINITY, value);
}

/* (-1)^(n + 1) n! zeta(n + 1, x). An n! that would overflow is held as its root. */
static frit_op polygamma(frit_op n, frit_op x) {
  frit_op order = ADD(n, 1), log_factorial = frit_lgamma(order);
  frit_op fits = LT(log_factorial, by_precision(x, 80, 700));
  frit_op power = frit_exp(frit_select(fits, log_factorial, DIV(log_factorial, order)));
  weight factorial = {SELECT(fits, frit_round_even(power), 1), SELECT(fits, 1, power)};
  frit_op size = zeta(order, x, factorial), even = is_even(n);
  frit_op value = frit_select(EQ(n, 0), digamma(x), frit_select(even, frit_negate(size), size));
  value = frit_select(frit_and(even, EQ(x, 0)), DIV(-1, x), value);
  return SELECT(frit_or(LT(n, 0), frit_not(is_whole(n))), NAN, value);
}

/* erf_inv(x) / x as a polynomial in w = -log(1 - x^2), or in its root further out, which is Giles'
 * form. The coefficients are of Chebyshev interpolants. */
typedef struct erf_inv_piece {
  double start; /* the least w */
  double centre, coefficients[24];
} erf_inv_piece;

static const erf_inv_piece erf_inv_f32[] = {
    {0,
     2.5,
     {1.50140936, 0.246640279, -0.00417739288, -0.00125272639, 0.000218349386, -4.97241969e-06,
      -3.46398527e-06, 4.68131348e-07, 2.33359672e-08, -8.93192597e-09}},
    {5,
     3,
     {2.83297679, 1.00167507, 0.00944574382, -0.00763913903, 0.00568267852, -0.00358781577,
      0.00149722251, -7.60479017e-05, -0.000319926673, 0.000129241755}}};

static const erf_inv_piece erf_inv_f64[] = {
    {0, 3.125, {1.6536545626831027,      0.2401581824255883,     -0.00603367087142785,
                -0.000740702534154477,   0.00018673420802464837, -1.3882523394405316e-05,
                -1.3654691850603575e-06, 4.234788173782339e-07,  -2.9070382262927266e-08,
                -4.11266082002324e-09,   1.0512181539804126e-09, -5.414287198084716e-11,
                -1.2976885526532075e-11, 2.6304834740560442e-12, -8.118399443074353e-14,
                -4.001237735091896e-14,  6.596407712420834e-15,  -4.0282154327661744e-17,
                -1.3016928016796445e-16, 1.557432024623325e-17,  1.150022252066253e-18,
                -3.4996044354754177e-19, -1.113483769832702e-21, 3.240704459379902e-21}},
    {6.25, 3.25, {3.0838856104922208,      1.0052589676941652,      0.00537091455357168,
                  -0.003751208508215561,   0.0024914420969817607,   -0.0016882755357337071,
                  0.0009532893637435638,   -0.00035503780975963814, 2.4031257015092525e-05,
                  6.828708654753377e-05,   -4.731898412011245e-05,  1.2465167157087251e-05,
                  2.9257291901789823e-06,  -3.986084395214756e-06,  1.4987130784186127e-06,
                  -2.7004219280868947e-08, -2.713451105439456e-07,  1.3104351499972014e-07,
                  6.969241977629694e-10,   -1.5102695423335065e-08}},
    {16,
     5,
     {4.849906401408584, 1.0103004648645453, -0.0001387193183793902, -0.00021503011982656274,
      7.599527807604776e-05, -1.9681770719043677e-05, 4.526052743790951e-06, -9.9302927406069e-07,
      2.290516780486715e-07, -6.755650411430056e-08, 2.9021987809100164e-08, -1.525464535688987e-08,
      7.815701028842222e-09, -3.471592786518304e-09, 1.3217356090705064e-09,
      -4.3752073162016196e-10, 6.646144734325846e-11, 4.2883063927487056e-11,
      -1.968931701962243e-11}}};

/* Term `k` of the piece that each element is in, or its centre for -1. */
static frit_op piece_term(const erf_inv_piece *pieces, const frit_op *reached, int count, int k,
                          frit_op like) {
  frit_op term = NULL;
  for (int i = 0; i < count; i++) {
    frit_op own = frit_scalar_like(like, k < 0 ? pieces[i].centre : pieces[i].coefficients[k]);
    term = i ? frit_select(reached[i], own, term) : own;
  }
  return term;
}

static frit_op erf_inv(frit_op x) {
  const erf_inv_piece *pieces = formula_type(x) == FRIT_F32 ? erf_inv_f32 : erf_inv_f64;
  int count = by_precision(x, COUNT_OF(erf_inv_f32), COUNT_OF(erf_inv_f64)),
      k = by_precision(x, 9, 23);
  frit_op w = frit_negate(frit_log(MUL(SUB(1, x), ADD(1, x)))),
          reached[COUNT_OF(erf_inv_f64)] = {0};
  for (int i = 1; i < count; i++) reached[i] = GT(w, pieces[i].start);
  frit_op root = frit_sqrt(SELECT(reached[1], w, 1));
  frit_op t = SUB(frit_select(reached[1], root, w), piece_term(pieces, reached, count, -1, x));
  frit_op sum = piece_term(pieces, reached, count, k, x);
  while (k-- > 0) sum = ADD(MUL(sum, t), piece_term(pieces, reached, count, k, x));
  return MUL(SELECT(EQ(w, INFINITY), w, sum), x);
}

/* exp(-|x|) I(order, x), by the power series up to where the asymptotic one has full precision.
 * Derivatives come from these series too, since I1 - I0 cancels for a large x. */
static frit_op scaled_bessel(frit_op x, int order) {
  enum { MOST_TERMS = 40 };
  double power[MOST_TERMS] = {1}, asymptotic[MOST_TERMS] = {M_2_SQRTPI * M_SQRT1_2 / 2};
  for (int k = 1; k < MOST_TERMS; k++) {
    power[k] = power[k - 1] / (k * (k + order));
    asymptotic[k] = asymptotic[k - 1] * ((2 * k - 1) * (2 * k - 1) - 4 * order) / (8 * k);
  }
  int border = by_precision(x, 9, 22);
  /* Order 1 is odd and smooth at 0, where abs would give it no slope. */
  frit_op size = order ? formula_flip_sign(x, x) : frit_abs(x), is_near = LT(size, border);
  frit_op small = SELECT(is_near, size, 0), large = SELECT(is_near, border, size),
          half = MUL(small, 0.5);
  frit_op near = formula_polynomial(MUL(half, half), power, (size_t)by_precision(x, 16, 37));
  near = MUL(order ? MUL(near, half) : near, frit_exp(frit_negate(small)));
  frit_op far = formula_polynomial(DIV(1, large), asymptotic, (size_t)by_precision(x, 11, 22));
  frit_op value = frit_select(is_near, near, DIV(far, frit_sqrt(large)));
  return order ? formula_flip_sign(value, x) : value;
}

/* Half floats go through f32, and are rounded once. */
#define SPECIAL(name, formula) FORMULA_COMPOSITE(name, compose_as(formula, formula_type(x)))

SPECIAL(digamma, digamma(compose_widen(x)))
frit_op frit_digamma(frit_op x) { return builder_apply(&ops_digamma.op, FRIT_OPS(x), NULL); }

SPECIAL(polygamma, polygamma(compose_widen(x), compose_widen(y)))
frit_op frit_polygamma(frit_op n, frit_op x) {
  return builder_apply(&ops_polygamma.op, FRIT_OPS(n, x), NULL);
}

SPECIAL(zeta, zeta(compose_widen(x), compose_widen(y), (weight){0}))
frit_op frit_zeta(frit_op x, frit_op q) {
  return builder_apply(&ops_zeta.op, FRIT_OPS(x, q), NULL);
}

SPECIAL(erf_inv, erf_inv(compose_widen(x)))
frit_op frit_erf_inv(frit_op x) { return builder_apply(&ops_erf_inv.op, FRIT_OPS(x), NULL); }

SPECIAL(bessel_i0e, scaled_bessel(compose_widen(x), 0))
frit_op frit_bessel_i0e(frit_op x) { return builder_apply(&ops_bessel_i0e.op, FRIT_OPS(x), NULL); }

SPECIAL(bessel_i1e, scaled_bessel(compose_widen(x), 1))
frit_op frit_bessel_i1e(frit_op x) { return builder_apply(&ops_bessel_i1e.op, FRIT_OPS(x), NULL); }
