/* The complex forms of elementwise primitives, from real functions of their parts.
 *
 * The parts are always f64, so c64 results are as good as correctly rounded. Branch cuts, signed
 * zeros and infinities follow annex G of C11. The inverse functions and tanh use Kahan's formulas,
 * which avoid cancellation near the cuts. */
#include "builder/composites.h"
#include "builder/math/formula.h"

#include <math.h>

typedef formula_complex parts;

/* Beyond this, squares may overflow and 1 is lost beside them. */
#define HUGE_PART 1e150

static parts widen(frit_op z) { return formula_split(compose_as(z, FRIT_C128)); }
static frit_op narrow(parts z, frit_op like) {
  return compose_as(formula_join(z), formula_type(like));
}

static parts choose(frit_op predicate, parts z, parts w) {
  return (parts){frit_select(predicate, z.re, w.re), frit_select(predicate, z.im, w.im)};
}

static parts real_number(parts like, double number) {
  return (parts){frit_scalar_like(like.re, number), frit_scalar_like(like.re, 0)};
}

/* i conj(z). For an odd f that is real on the real axis, swap(f(swap(z))) is -i f(iz). */
static parts swap(parts z) { return (parts){z.im, z.re}; }
static parts quotient(parts z, parts w) {
  return formula_split(frit_divide(formula_join(z), formula_join(w)));
}

static frit_op modulus(parts z) { return frit_abs(formula_join(z)); }
static frit_op is_infinite(frit_op x) { return EQ(frit_abs(x), INFINITY); }
static frit_op is_zero(parts z) { return frit_and(EQ(z.re, 0), EQ(z.im, 0)); }
static frit_op either_exceeds(parts z, double bound) {
  return frit_or(GT(frit_abs(z.re), bound), GT(frit_abs(z.im), bound));
}
static frit_op either_infinite(parts z) { return frit_or(is_infinite(z.re), is_infinite(z.im)); }

/* A product in which zero wins over infinity and NaN. */
static frit_op times(frit_op x, frit_op y) {
  frit_op product = MUL(x, y), has_zero = frit_or(EQ(x, 0), EQ(y, 0));
  frit_op zero = formula_flip_sign(formula_flip_sign(frit_scalar_like(x, 0), x), y);
  return frit_select(frit_and(has_zero, formula_is_nan(product)), zero, product);
}

/* exp, sinh and cosh of the real part may overflow where their product with a cosine does not. So a
 * large one is moved toward 0 first, and the factor that this takes out is put back last. */
typedef struct growth {
  frit_op argument, factor;
} growth;

static growth hold_back(frit_op x, frit_op is_large) {
  enum { SHIFT = 600 };
  frit_op shifted = SUB(x, formula_flip_sign(frit_scalar_like(x, SHIFT), x));
  return (growth){frit_select(is_large, shifted, x),
                  SELECT(is_large, exp(SHIFT), frit_scalar_like(x, 1))};
}

/* (a cos y, b sin y) * factor, where `a` and `b` are functions of the argument. At an angle that is
 * not finite, only the zeros and infinities of an argument that is itself one of those survive. */
static parts at_angle(growth held, frit_op a, frit_op b, frit_op y) {
  frit_op cosine = frit_cos(y), lost = formula_is_nan(cosine);
  frit_op exact = frit_or(EQ(held.argument, 0), is_infinite(held.argument));
  frit_op factor = SELECT(frit_and(lost, frit_not(exact)), NAN, held.factor);
  frit_op re = frit_select(frit_and(lost, is_infinite(a)), a, times(a, cosine));
  return formula_scaled((parts){re, times(b, frit_sin(y))}, factor);
}

static parts complex_exp(parts z) {
  growth held = hold_back(z.re, GT(z.re, 700));
  frit_op size = frit_exp(held.argument);
  return at_angle(held, size, size, z.im);
}

static parts complex_expm1(parts z) {
  parts grown = complex_exp(z);
  frit_op half_sine = frit_sin(MUL(z.im, 0.5));
  frit_op near = SUB(MUL(frit_expm1(z.re), frit_cos(z.im)), MUL(2, MUL(half_sine, half_sine)));
  return (parts){frit_select(GT(frit_abs(z.re), 1), SUB(grown.re, 1), near), grown.im};
}

static parts complex_sinh(parts z) {
  growth held = hold_back(z.re, GT(frit_abs(z.re), 700));
  return at_angle(held, frit_sinh(held.argument), frit_cosh(held.argument), z.im);
}

static parts complex_cosh(parts z) {
  growth held = hold_back(z.re, GT(frit_abs(z.re), 700));
  return at_angle(held, frit_cosh(held.argument), frit_sinh(held.argument), z.im);
}

static parts complex_tanh(parts z) {
  enum { SATURATED = 22 }; /* from here on, the real part is 1 and the other decays as e^-2x */
  frit_op x = MAX(MIN(z.re, SATURATED), -SATURATED);
  frit_op t = frit_tan(z.im), s = frit_sinh(x);
  frit_op beta_s = MUL(ADD(1, MUL(t, t)), s), divisor = ADD(1, MUL(beta_s, s));
  frit_op re = DIV(MUL(beta_s, frit_sqrt(ADD(1, MUL(s, s)))), divisor);
  frit_op decay = frit_exp(MUL(-2, frit_abs(SUB(z.re, x))));
  frit_op im = times(t, DIV(1, divisor)), endless = is_infinite(z.re);
  frit_op saturated = frit_and(GT(frit_abs(z.re), SATURATED), EQ(t, t));
  re = frit_select(frit_or(saturated, endless), frit_sign(x), re);
  return (parts){frit_select(frit_and(EQ(x, 0), formula_is_nan(t)), x, re),
                 frit_select(frit_or(endless, EQ(im, 0)), times(im, decay), MUL(im, decay))};
}

static parts complex_sin(parts z) { return swap(complex_sinh(swap(z))); }
static parts complex_cos(parts z) { return complex_cosh(formula_times_i(z)); }
static parts complex_tan(parts z) { return swap(complex_tanh(swap(z))); }

static parts complex_logistic(parts z) {
  frit_op negative = LT(z.re, 0);
  parts e = complex_exp(choose(negative, z, (parts){frit_negate(z.re), frit_negate(z.im)}));
  return quotient(choose(negative, e, real_number(z, 1)), (parts){ADD(e.re, 1), e.im});
}

/* log |z|, without overflow, and without cancellation near the unit circle. */
static frit_op log_modulus(parts z) {
  frit_op x = frit_abs(z.re), y = frit_abs(z.im), large = MAX(x, y), small = MIN(x, y);
  frit_op near = frit_and(GT(large, 0.5), LT(large, 2));
  frit_op ratio = SELECT(EQ(large, 0), 0, DIV(small, large));
  frit_op excess = ADD(MUL(SUB(large, 1), ADD(large, 1)), MUL(small, small));
  frit_op rest = MUL(0.5, frit_log1p(frit_select(near, excess, MUL(ratio, ratio))));
  return SELECT(either_infinite(z), INFINITY, ADD(frit_log(SELECT(near, 1, large)), rest));
}

static parts complex_log(parts z) { return (parts){log_modulus(z), frit_atan2(z.im, z.re)}; }

static parts complex_exp2(parts z) {
  return complex_exp(formula_scaled(z, frit_scalar_like(z.re, M_LN2)));
}

static parts complex_log2(parts z) {
  return formula_scaled(complex_log(z), frit_scalar_like(z.re, M_LOG2E));
}

static parts complex_log1p(parts z) {
  parts far = complex_log((parts){ADD(z.re, 1), z.im});
  frit_op excess = ADD(MUL(2, z.re), ADD(MUL(z.re, z.re), MUL(z.im, z.im)));
  return (parts){frit_select(either_exceeds(z, 0.5), far.re, MUL(0.5, frit_log1p(excess))), far.im};
}

/* A power of two by whose square `z` can be multiplied to be far from overflow and underflow. */
static frit_op safe_scale(parts z) {
  frit_op small_scale = SELECT(either_exceeds(z, 1e-290), 1, frit_scalar_like(z.re, 0x1p54));
  return SELECT(either_exceeds(z, 1e300), 0.5, small_scale);
}

static parts complex_sqrt(parts z) {
  frit_op scale = safe_scale(z);
  parts w = formula_scaled(z, MUL(scale, scale));
  frit_op major = DIV(frit_sqrt(MUL(0.5, ADD(frit_abs(w.re), modulus(w)))), scale);
  frit_op minor = SELECT(is_zero(z), 0, DIV(frit_abs(z.im), MUL(2, major)));
  parts root = choose(LT(z.re, 0), (parts){minor, major}, (parts){major, minor});
  frit_op steep = is_infinite(z.im);
  return (parts){SELECT(steep, INFINITY, root.re),
                 formula_flip_sign(SELECT(steep, INFINITY, root.im), z.im)};
}

static parts complex_rsqrt(parts z) {
  parts root = complex_sqrt(z);
  frit_op inverse = SELECT(either_infinite(z), 0, DIV(1, modulus(root)));
  return (parts){SELECT(is_zero(z), INFINITY, MUL(times(root.re, inverse), inverse)),
                 frit_negate(times(times(root.im, inverse), inverse))};
}

static parts complex_cbrt(parts z) {
  frit_op scale = safe_scale(z);
  frit_op size = frit_cbrt(modulus(formula_scaled(z, MUL(scale, MUL(scale, scale)))));
  return at_angle((growth){size, DIV(1, scale)}, size, size, DIV(frit_atan2(z.im, z.re), 3));
}

static parts complex_sign(parts z) {
  parts w = formula_scaled(z, safe_scale(z));
  frit_op size = modulus(w);
  return choose(is_zero(z), z, (parts){DIV(w.re, size), DIV(w.im, size)});
}

static parts complex_power(parts z, parts w) {
  parts log_z = complex_log(z);
  parts exponent = {SUB(times(w.re, log_z.re), times(w.im, log_z.im)),
                    ADD(times(w.re, log_z.im), times(w.im, log_z.re))};
  return complex_exp(exponent);
}

/* The real parts of asin and acos, and the size of the imaginary part that they share. */
typedef struct arcs {
  frit_op asin, acos, height;
} arcs;

static arcs find_arcs(parts z) {
  frit_op y = frit_abs(z.im), huge = either_exceeds(z, HUGE_PART);
  parts minus = complex_sqrt((parts){SUB(1, z.re), y});
  parts plus = complex_sqrt((parts){ADD(1, z.re), y});
  frit_op cosine = ADD(MUL(minus.re, plus.re), MUL(minus.im, plus.im));
  frit_op height = frit_asinh(ADD(MUL(minus.re, plus.im), MUL(minus.im, plus.re)));
  frit_op acos = frit_atan2(frit_select(huge, y, minus.re), frit_select(huge, z.re, plus.re));
  return (arcs){frit_atan2(z.re, frit_select(huge, y, cosine)),
                frit_select(huge, acos, MUL(2, acos)),
                frit_select(huge, ADD(log_modulus(z), M_LN2), height)};
}

static parts complex_asin(parts z) {
  arcs found = find_arcs(z);
  frit_op on_axis = frit_and(EQ(z.re, 0), formula_is_nan(z.im));
  return (parts){frit_select(on_axis, z.re, found.asin), formula_flip_sign(found.height, z.im)};
}

static parts complex_acos(parts z) {
  arcs found = find_arcs(z);
  frit_op on_axis = frit_and(EQ(z.re, 0), formula_is_nan(z.im));
  return (parts){SELECT(on_axis, M_PI_2, found.acos),
                 formula_flip_sign(frit_negate(found.height), z.im)};
}

static parts complex_acosh(parts z) {
  parts arc = complex_acos(z);
  return (parts){frit_abs(arc.im), formula_flip_sign(arc.re, z.im)};
}

static parts complex_atanh(parts z) {
  frit_op x = frit_abs(z.re), y = frit_abs(z.im), gap = SUB(1, x), yy = MUL(y, y);
  parts usual = {MUL(0.25, frit_log1p(DIV(MUL(4, x), ADD(MUL(gap, gap), yy)))),
                 MUL(0.5, frit_atan2(MUL(2, y), SUB(MUL(gap, ADD(1, x)), yy)))};
  frit_op by_pole = frit_and(EQ(x, 1), LT(y, 1 / HUGE_PART));
  usual.re = frit_select(by_pole, MUL(0.5, SUB(M_LN2, frit_log(y))), usual.re);
  usual.re = SELECT(frit_and(EQ(x, 0), formula_is_nan(y)), 0, usual.re);
  frit_op inverse = SELECT(either_infinite(z), 0, DIV(1, modulus(z)));
  frit_op undefined = frit_or(formula_is_nan(y), formula_is_nan(inverse));
  parts far = {MUL(times(x, inverse), inverse),
               SELECT(undefined, NAN, frit_scalar_like(y, M_PI_2))};
  parts w = choose(either_exceeds(z, HUGE_PART), far, usual);
  return (parts){formula_flip_sign(w.re, z.re), formula_flip_sign(w.im, z.im)};
}

static parts complex_asinh(parts z) { return swap(complex_asin(swap(z))); }
static parts complex_atan(parts z) { return swap(complex_atanh(swap(z))); }

/* -i log((x + iy) / sqrt(x^2 + y^2)), with x and y scaled so that their squares are in range. That
 * loses a small angle, so it only tells which multiple of pi to add to atan(y / x). */
static parts complex_atan2(parts y, parts x) {
  frit_op across = MAX(frit_abs(x.re), frit_abs(x.im)), up = MAX(frit_abs(y.re), frit_abs(y.im));
  frit_op size = MAX(across, up), one = frit_scalar_like(size, 1);
  frit_op scale = SELECT(GT(size, HUGE_PART), 0x1p-600, SELECT(LT(size, 1e-140), 0x1p600, one));
  parts u = formula_scaled(x, scale), v = formula_scaled(y, scale);
  parts sum = {SUB(u.re, v.im), ADD(u.im, v.re)}, difference = {ADD(u.re, v.im), SUB(u.im, v.re)};
  parts turn = complex_log(quotient(sum, complex_sqrt(formula_product(sum, difference))));
  parts small = complex_atan(quotient(y, x));
  small.re = ADD(small.re, MUL(M_PI, frit_round(DIV(SUB(turn.im, small.re), M_PI))));
  return choose(LT(MUL(up, 2), across), small, (parts){turn.im, frit_negate(turn.re)});
}

#define UNARY(name) FORMULA_COMPOSITE(name, narrow(name(widen(x)), x))
UNARY(complex_sign)
UNARY(complex_sqrt)
UNARY(complex_rsqrt)
UNARY(complex_cbrt)
UNARY(complex_exp)
UNARY(complex_exp2)
UNARY(complex_expm1)
UNARY(complex_log)
UNARY(complex_log2)
UNARY(complex_log1p)
UNARY(complex_logistic)
UNARY(complex_sin)
UNARY(complex_cos)
UNARY(complex_tan)
UNARY(complex_asin)
UNARY(complex_acos)
UNARY(complex_atan)
UNARY(complex_sinh)
UNARY(complex_cosh)
UNARY(complex_tanh)
UNARY(complex_asinh)
UNARY(complex_acosh)
UNARY(complex_atanh)

FORMULA_COMPOSITE(complex_power, narrow(complex_power(widen(x), widen(y)), x))
FORMULA_COMPOSITE(complex_atan2, narrow(complex_atan2(widen(x), widen(y)), x))

/* Orders by real part, and ties by `tie_break` on the imaginary parts. */
static frit_op precedes(frit_op x, frit_op y, ir_opcode tie_break) {
  parts z = formula_split(x), w = formula_split(y);
  frit_op tied = compose_primitive(tie_break, FRIT_OPS(z.im, w.im), NULL);
  return frit_select(EQ(z.re, w.re), tied, LT(z.re, w.re));
}

/* `x` where `first`, and otherwise `y`; but a number with a NaN part always wins. */
static frit_op pick(frit_op first, frit_op x, frit_op y) {
  return frit_select(frit_or(formula_is_nan(x), frit_and(first, EQ(y, y))), x, y);
}

FORMULA_COMPOSITE(complex_less, precedes(x, y, OP_LESS))
FORMULA_COMPOSITE(complex_less_equal, precedes(x, y, OP_LESS_EQUAL))
FORMULA_COMPOSITE(complex_greater, precedes(y, x, OP_LESS))
FORMULA_COMPOSITE(complex_greater_equal, precedes(y, x, OP_LESS_EQUAL))
FORMULA_COMPOSITE(complex_minimum, pick(precedes(x, y, OP_LESS_EQUAL), x, y))
FORMULA_COMPOSITE(complex_maximum, pick(precedes(y, x, OP_LESS_EQUAL), x, y))
