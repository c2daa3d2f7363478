/* First and second derivatives as the textbook gives them. In long double they have range and
 * digits to spare. A real argument has an imaginary part of exactly 0, and a complex one never. */
#ifndef FRIT_TESTS_BUILDER_TRANSFORM_TEXTBOOK_H
#define FRIT_TESTS_BUILDER_TRANSFORM_TEXTBOOK_H

#include <complex.h>
#include <math.h>

typedef long double complex wide;

typedef struct slopes {
  wide first, second;
  /* The errors are relative to these, where the slope has a root or magnifies one rounding. */
  long double first_scale, second_scale;
} slopes;

#define SLOPES(name, first_formula, second_formula)                                                \
  static slopes of_##name(wide x) {                                                                \
    wide s = (first_formula);                                                                      \
    return (slopes){.first = s, .second = (second_formula)};                                       \
  }

static const long double pi = 3.141592653589793238462643383279502884L;

static wide cube_root(wide x) { return cimagl(x) == 0 ? cbrtl(creall(x)) : cexpl(clogl(x) / 3); }
static wide inverse_square(wide x) { return 1 / x / x; }

SLOPES(sqrt, 0.5L / csqrtl(x), -s / (2 * x))
SLOPES(rsqrt, -0.5L / (x * csqrtl(x)), -1.5L * s / x)
SLOPES(cbrt, cube_root(x) / (3 * x), -2 * s / (3 * x))
SLOPES(exp, cexpl(x), s)
SLOPES(log2, M_LOG2El / x, -s / x)
SLOPES(log, 1 / x, -s / x)
SLOPES(log1p, 1 / (1 + x), -s / (1 + x))
SLOPES(logistic, inverse_square(2 * ccoshl(x / 2)), -ctanhl(x / 2) * s)
SLOPES(sin, ccosl(x), -csinl(x))
SLOPES(cos, -csinl(x), -ccosl(x))
SLOPES(tan, inverse_square(ccosl(x)), 2 * ctanl(x) * s)
SLOPES(sinh, ccoshl(x), csinhl(x))
SLOPES(cosh, csinhl(x), ccoshl(x))
SLOPES(tanh, inverse_square(ccoshl(x)), -2 * ctanhl(x) * s)
SLOPES(asin, 1 / csqrtl((1 - x) * (1 + x)), (x * s * s * s))
SLOPES(acos, -of_asin(x).first, -of_asin(x).second)
SLOPES(atan, 1 / ((x - I) * (x + I)), -2 * x * s * s)
SLOPES(asinh, 1 / csqrtl((x - I) * (x + I)), (-x * s * s * s))
SLOPES(acosh, 1 / (csqrtl(x - 1) * csqrtl(x + 1)), (-x * s * s * s))
SLOPES(atanh, 1 / ((1 - x) * (1 + x)), 2 * x * s * s)
SLOPES(square, 2 * x, 2)

/* exp(x^2) magnifies the rounding of x^2 by that much. */
static slopes magnified(wide first, wide second, long double factor) {
  return (slopes){first, second, cabsl(first) * (1 + factor), cabsl(second) * (1 + factor)};
}

/* The angle of a complex power is a rounded product. */
static slopes of_exp2(wide x) {
  wide s = M_LN2l * cexpl(M_LN2l * x);
  return magnified(s, M_LN2l * s, cimagl(x) == 0 ? 0 : cabsl(x) / 8);
}

static slopes of_erf(wide x) {
  wide s = 2 / sqrtl(pi) * cexpl(-x * x);
  return magnified(s, -2 * x * s, creall(x * x) / 8);
}

static slopes of_erfc(wide x) {
  slopes s = of_erf(x);
  return (slopes){-s.first, -s.second, s.first_scale, s.second_scale};
}

static slopes of_erf_inv(wide x) {
  long double size = cabsl(x), y = 0, s = 0;
  for (int step = 0; step < 80; step++) { /* Newton's method */
    s = sqrtl(pi) / 2 * expl(y * y);
    y += s * (size < 0.5L ? size - erfl(y) : erfcl(y) - (1 - size));
  }
  return magnified(s, 2 * copysignl(y, creall(x)) * s * s, y * y);
}

/* The sum of (q + k)^-n over k >= 0, by Euler and Maclaurin. For n = 1 it is -digamma(q). */
static long double hurwitz(int n, long double q) {
  enum { DIRECT = 100 };
  static const long double series[] = {1.0L / 12, -1.0L / 720, 1.0L / 30240, -1.0L / 1209600};
  long double a = q + DIRECT, term = powl(a, -n);
  long double sum = term / 2 + (n == 1 ? -logl(a) : a * term / (n - 1));
  term *= n / a;
  for (int k = 0; k < 4; k++) {
    sum += series[k] * term;
    term *= (n + 2 * k + 1) * (n + 2 * k + 2) / (a * a);
  }
  for (int k = 0; k < DIRECT; k++) {
    long double power = 1;
    for (int i = 0; i < n; i++) power *= q + k;
    sum += 1 / power;
  }
  return sum;
}

static slopes of_lgamma(wide x) {
  return (slopes){-hurwitz(1, creall(x)), hurwitz(2, creall(x)), 1, 0};
}

SLOPES(digamma, hurwitz(2, creall(x)), -2 * hurwitz(3, creall(x)))
SLOPES(polygamma_3, -24 * hurwitz(5, creall(x)), 120 * hurwitz(6, creall(x)))
SLOPES(zeta_2, -2 * hurwitz(3, creall(x)), 6 * hurwitz(4, creall(x)))

/* exp(-x) I(order, x) is the mean of cos(order t) exp(x (cos t - 1)) over t in [0, pi]. Up to
 * x = 24, frit's slope is the difference of two terms of about that size. */
static slopes of_bessel(int order, long double x) {
  enum { STEPS = 64 };
  long double size = fabsl(x), step = fminl(pi, 16 / sqrtl(size)) / STEPS, sums[3] = {0};
  for (int i = 0; i < STEPS; i++) {
    long double t = (i + 0.5L) * step, drop = -2 * sinl(t / 2) * sinl(t / 2);
    long double term = cosl(order * t) * expl(size * drop) * step / pi;
    sums[0] += term;
    sums[1] += term * drop;
    sums[2] += term * drop * drop;
  }
  long double sign = (x > 0) - (x < 0), scale = size < 24 ? fabsl(sums[0]) : 0;
  return (slopes){order ? sums[1] : sign * sums[1],
                  x == 0  ? NAN
                  : order ? sign * sums[2]
                          : sums[2],
                  scale, 2 * scale};
}

static slopes of_bessel_i0e(wide x) { return of_bessel(0, creall(x)); }
static slopes of_bessel_i1e(wide x) { return of_bessel(1, creall(x)); }

/* For two operands, `first` and `second` are the slopes by each. */

static slopes of_multiply(wide x, wide y) { return (slopes){.first = y, .second = x}; }
static slopes of_divide(wide x, wide y) { return (slopes){.first = 1 / y, .second = -x / y / y}; }

static slopes of_atan2(wide y, wide x) {
  wide square = (x + I * y) * (x - I * y);
  return (slopes){.first = x / square, .second = -y / square};
}

static slopes of_remainder(wide x, wide y) {
  long double a = creall(x), b = creall(y);
  return (slopes){.first = 1, .second = -roundl((a - fmodl(a, b)) / b)};
}

/* The power magnifies the rounding of p - 1 by log(x), and a complex one also its own exponent's.
 */
static slopes of_power(wide x, wide p) {
  if (cimagl(x) != 0) {
    wide y = cexpl(p * clogl(x));
    return magnified(p * y / x, y * clogl(x), (cabsl(p) + 1) * cabsl(clogl(x)));
  }
  long double base = creall(x), y = powl(base, creall(p));
  return magnified(creall(p) * y / base, y * logl(base), fabsl(logl(fabsl(base)) * creall(p)) / 8);
}

#endif
