/* Elementwise primitives against values worked out from their definitions. */
#include "tests/support/probe.h"

#include <frit/frit.h>
#include <math.h>

#define TWO FRIT_DIMS(2)
#define FOUR FRIT_DIMS(4)
#define SIX FRIT_DIMS(6)

START_TEST(integer_arithmetic) {
  test_probe *p = test_probe_new(_i);
  frit_op x = GIVE(p, FRIT_I8, FOUR, -128, 100, -7, 0), y = GIVE(p, FRIT_I8, FOUR, -1, 100, 2, 0);
  WANT(p, frit_add(x, y), FRIT_I8, FOUR, 127, -56, -5, 0);
  WANT(p, frit_subtract(y, x), FRIT_I8, FOUR, 127, 0, 9, 0);
  WANT(p, frit_multiply(x, y), FRIT_I8, FOUR, -128, 16, -14, 0);
  WANT(p, frit_divide(x, y), FRIT_I8, FOUR, -128, 1, -3, -1);
  WANT(p, frit_remainder(x, y), FRIT_I8, FOUR, 0, 0, -1, 0);
  WANT(p, frit_negate(x), FRIT_I8, FOUR, -128, -100, 7, 0);
  WANT(p, frit_abs(x), FRIT_I8, FOUR, -128, 100, 7, 0);
  WANT(p, frit_sign(x), FRIT_I8, FOUR, -1, 1, -1, 0);
  WANT(p, frit_minimum(x, y), FRIT_I8, FOUR, -128, 100, -7, 0);
  WANT(p, frit_less(x, y), FRIT_BOOL, FOUR, 1, 0, 1, 0);
  frit_op u = GIVE(p, FRIT_U8, TWO, 200, 9), v = GIVE(p, FRIT_U8, TWO, 3, 0);
  WANT(p, frit_divide(u, v), FRIT_U8, TWO, 66, 255);
  WANT(p, frit_remainder(u, v), FRIT_U8, TWO, 2, 9);
  WANT(p, frit_maximum(u, v), FRIT_U8, TWO, 200, 9);
  WANT(p, frit_abs(u), FRIT_U8, TWO, 200, 9);
  WANT(p, frit_greater_equal(u, v), FRIT_BOOL, TWO, 1, 1);
  WANT(p,
       frit_power(GIVE(p, FRIT_I32, SIX, 3, 3, -1, -1, 1, 0),
                  GIVE(p, FRIT_I32, SIX, 21, -1, -3, -4, -9, 0)),
       FRIT_I32, SIX, 1870418611, 0, -1, 1, 1, 1);
  frit_op least = GIVE(p, FRIT_I64, TWO, -0x1p63), minus_one = GIVE(p, FRIT_I64, TWO, -1);
  WANT(p, frit_divide(least, minus_one), FRIT_I64, TWO, -0x1p63);
  WANT(p, frit_remainder(least, minus_one), FRIT_I64, TWO, 0);
  test_probe_check(p, TEST_EXACT);
}
END_TEST

START_TEST(bits_and_bools) {
  test_probe *p = test_probe_new(_i);
  frit_op x = GIVE(p, FRIT_I16, FOUR, -1, 0, 0x0F0, -0x8000),
          n = GIVE(p, FRIT_I16, FOUR, 4, 1, 16, 15);
  WANT(p, frit_popcount(x), FRIT_I16, FOUR, 16, 0, 4, 1);
  WANT(p, frit_leading_zeros(x), FRIT_I16, FOUR, 0, 16, 8, 0);
  WANT(p, frit_not(x), FRIT_I16, FOUR, 0, -1, -0x0F1, 0x7FFF);
  WANT(p, frit_xor(x, n), FRIT_I16, FOUR, -5, 1, 0x0E0, -0x7FF1);
  WANT(p, frit_shift_right_logical(x, n), FRIT_I16, FOUR, 0x0FFF, 0, 0, 1);
  WANT(p, frit_shift_right_arithmetic(x, n), FRIT_I16, FOUR, -1, 0, 0, -1);
  WANT(p, frit_rotate_right(x, n), FRIT_I16, FOUR, -1, 0, 0x0F0, 1);
  frit_op a = GIVE(p, FRIT_BOOL, FOUR, 0, 0, 1, 1), b = GIVE(p, FRIT_BOOL, FOUR, 0, 1, 0, 1);
  WANT(p, frit_add(a, b), FRIT_BOOL, FOUR, 0, 1, 1, 1);
  WANT(p, frit_multiply(a, b), FRIT_BOOL, FOUR, 0, 0, 0, 1);
  WANT(p, frit_not(a), FRIT_BOOL, FOUR, 1, 1, 0, 0);
  WANT(p, frit_less(a, b), FRIT_BOOL, FOUR, 0, 1, 0, 0);
  WANT(p, frit_select(b, x, n), FRIT_I16, FOUR, 4, 0, 16, -0x8000);
  test_probe_check(p, TEST_EXACT);
}
END_TEST

START_TEST(zeros_and_nans) {
  test_probe *p = test_probe_new(_i);
  for (frit_type t = FRIT_F16; t <= FRIT_F64; t++) {
    frit_op x = GIVE(p, t, FOUR, 0.0, -0.0, NAN, -2), y = GIVE(p, t, FOUR, -0.0, 0.0, 1, NAN);
    WANT(p, frit_minimum(x, y), t, FOUR, -0.0, -0.0, NAN, NAN);
    WANT(p, frit_maximum(x, y), t, FOUR, 0.0, 0.0, NAN, NAN);
    WANT(p, frit_sign(x), t, FOUR, 0.0, -0.0, NAN, -1);
    WANT(p, frit_negate(x), t, FOUR, -0.0, 0.0, NAN, 2);
    WANT(p, frit_add(x, frit_scalar_like(x, 0)), t, FOUR, 0.0, 0.0, NAN, -2);
    WANT(p, frit_multiply(x, frit_scalar_like(x, 0)), t, FOUR, 0.0, -0.0, NAN, -0.0);
    WANT(p, frit_equal(x, y), FRIT_BOOL, FOUR, 1, 1, 0, 0);
    WANT(p, frit_not_equal(x, x), FRIT_BOOL, FOUR, 0, 0, 1, 0);
    frit_op z = GIVE(p, t, FOUR, -0.5, 2.5, -1.5, INFINITY);
    WANT(p, frit_floor(z), t, FOUR, -1, 2, -2, INFINITY);
    WANT(p, frit_ceil(z), t, FOUR, -0.0, 3, -1, INFINITY);
    WANT(p, frit_round(z), t, FOUR, -1, 3, -2, INFINITY);
    WANT(p, frit_round_even(z), t, FOUR, -0.0, 2, -2, INFINITY);
    WANT(p, frit_remainder(z, frit_scalar_like(z, 1)), t, FOUR, -0.5, 0.5, -0.5, NAN);
  }
  test_probe_check(p, TEST_EXACT);
}
END_TEST

START_TEST(every_op_rounds) {
  test_probe *p = test_probe_new(_i);
  for (frit_type t = FRIT_F16; t <= FRIT_F64; t++) {
    double e = test_epsilon(t);
    frit_op one = GIVE(p, t, TWO, 1), half_step = GIVE(p, t, TWO, e / 2);
    WANT(p, frit_add(frit_add(one, half_step), half_step), t, TWO, 1);
    /* A fused multiply-add would leave e * e. */
    frit_op x = GIVE(p, t, TWO, 1 + e);
    WANT(p, frit_subtract(frit_multiply(x, x), GIVE(p, t, TWO, 1 + 2 * e)), t, TWO, 0);
  }
  frit_op large = GIVE(p, FRIT_F16, TWO, 65504, 0x1p-24);
  WANT(p, frit_add(large, large), FRIT_F16, TWO, INFINITY, 0x1p-23);
  test_probe_check(p, TEST_EXACT);
}
END_TEST

START_TEST(conversions) {
  test_probe *p = test_probe_new(_i);
  frit_op x = GIVE(p, FRIT_F64, FOUR, -1.5, 300, NAN, 0.25);
  WANT(p, frit_convert(x, FRIT_U8), FRIT_U8, FOUR, 0, 255, 0, 0);
  WANT(p, frit_convert(x, FRIT_I8), FRIT_I8, FOUR, -1, 127, 0, 0);
  WANT(p, frit_convert(x, FRIT_BOOL), FRIT_BOOL, FOUR, 1);
  frit_op n = GIVE(p, FRIT_I32, TWO, -2, 257);
  WANT(p, frit_convert(n, FRIT_U8), FRIT_U8, TWO, 254, 1);
  WANT(p, frit_convert(n, FRIT_I64), FRIT_I64, TWO, -2, 257);
  WANT(p, frit_convert(n, FRIT_BF16), FRIT_BF16, TWO, -2, 256);
  WANT(p, frit_convert(n, FRIT_C64), FRIT_C64, TWO, -2, 0, 257, 0);
  /* Each of these is just past a tie, which rounding in two steps would lose. */
  const uint64_t words[] = {(UINT64_C(1) << 63) + (UINT64_C(1) << 39) + 1, UINT64_MAX};
  WANT(p, frit_convert(test_probe_give(p, test_from_bytes(FRIT_U64, TWO, words)), FRIT_F32),
       FRIT_F32, TWO, 0x1p63 + 0x1p40, 0x1p64);
  WANT(p, frit_convert(GIVE(p, FRIT_F64, TWO, 1 + 0x1p-11 + 0x1p-40), FRIT_F16), FRIT_F16, TWO,
       1 + 0x1p-10);
  WANT(p, frit_convert(GIVE(p, FRIT_F64, TWO, 1 + 0x1p-8 + 0x1p-40), FRIT_BF16), FRIT_BF16, TWO,
       1 + 0x1p-7);
  frit_op z = GIVE(p, FRIT_C128, TWO, 0, 2, -3.5, 0);
  WANT(p, frit_convert(z, FRIT_BOOL), FRIT_BOOL, TWO, 1, 1);
  WANT(p, frit_convert(z, FRIT_I16), FRIT_I16, TWO, 0, -3);
  WANT(p, frit_bitcast(GIVE(p, FRIT_F32, TWO, 1, -0.0), FRIT_U32), FRIT_U32, TWO, 0x3F800000,
       0x80000000);
  test_probe_check(p, TEST_EXACT);
}
END_TEST

START_TEST(complex_arithmetic) {
  test_probe *p = test_probe_new(_i);
  for (frit_type t = FRIT_C64; t <= FRIT_C128; t++) {
    frit_type part = ir_real_type(t);
    frit_op x = GIVE(p, t, TWO, 3, 4, -5, 10), y = GIVE(p, t, TWO, 2, -1, 1, 2);
    WANT(p, frit_multiply(x, y), t, TWO, 10, 5, -25, 0);
    WANT(p, frit_divide(frit_multiply(x, y), y), t, TWO, 3, 4, -5, 10);
    WANT(p, frit_complex(frit_imag(x), frit_real(y)), t, TWO, 4, 2, 10, 1);
    WANT(p, frit_equal(x, frit_scalar_complex(test_probe_builder(p), t, 3, 4)), FRIT_BOOL, TWO, 1,
         0);
    WANT(p, frit_divide(y, GIVE(p, t, TWO, 0, 0)), t, TWO, INFINITY, -INFINITY, INFINITY, INFINITY);
    /* The squares of these parts overflow. */
    double s = t == FRIT_C64 ? 0x1p100 : 0x1p1000;
    frit_op huge = GIVE(p, t, FRIT_SCALAR, 3 * s, 4 * s);
    WANT(p, frit_abs(huge), part, FRIT_SCALAR, 5 * s);
    WANT(p, frit_divide(huge, huge), t, FRIT_SCALAR, 1, 0);
    /* The sums of these parts overflow, and the products of those underflow. */
    double top = t == FRIT_C64 ? 0x1p127 : 0x1p1023, least = t == FRIT_C64 ? 0x1p-149 : 0x1p-1074;
    frit_op edges = GIVE(p, t, TWO, top, top, 10 * least, 5 * least);
    WANT(p, frit_divide(edges, GIVE(p, t, TWO, top, top, 2 * least, -least)), t, TWO, 1, 0, 3, 4);
    WANT(p, frit_divide(GIVE(p, t, FRIT_SCALAR, top, top), GIVE(p, t, FRIT_SCALAR, 2, 2)), t,
         FRIT_SCALAR, top / 2, 0);
  }
  test_probe_check(p, TEST_EPSILONS(1));
}
END_TEST

START_TEST(maths_functions) {
  static const struct {
    frit_op (*op)(frit_op);
    double x, expected;
  } cases[] = {
      {frit_sqrt, 2.25, 1.5},
      {frit_rsqrt, 0.0625, 4},
      {frit_cbrt, -27, -3},
      {frit_exp, 1, M_E},
      {frit_expm1, 0x1p-60, 0x1p-60},
      {frit_log, 2, M_LN2},
      {frit_log1p, 1, M_LN2},
      {frit_logistic, 1, M_E / (1 + M_E)},
      {frit_sin, 1, 0.8414709848078965},
      {frit_cos, 1, 0.5403023058681398},
      {frit_tan, 1, 1.5574077246549023},
      {frit_asin, 0.5, M_PI / 6},
      {frit_acos, 0.5, M_PI / 3},
      {frit_atan, 1, M_PI_4},
      {frit_sinh, 1, (M_E - 1 / M_E) / 2},
      {frit_cosh, 1, (M_E + 1 / M_E) / 2},
      {frit_tanh, 1, 0.7615941559557649},
      {frit_asinh, 0.75, M_LN2},
      {frit_acosh, 1.25, M_LN2},
      {frit_atanh, 0.5, 0.5493061443340548},
      {frit_erf, 1, 0.8427007929497149},
      {frit_erfc, 1, 0.15729920705028513},
      {frit_lgamma, 3, M_LN2},
  };
  frit_type t = _i ? FRIT_F64 : FRIT_F32;
  test_probe *p = test_probe_new(false);
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
    WANT(p, cases[i].op(GIVE(p, t, TWO, cases[i].x)), t, TWO, cases[i].expected);
  frit_op x = GIVE(p, t, TWO, -2, 4), y = GIVE(p, t, TWO, -2, 0.5);
  WANT(p, frit_power(x, y), t, TWO, 0.25, 2);
  WANT(p, frit_atan2(y, y), t, TWO, -3 * M_PI_4, M_PI_4);
  test_probe_check(p, TEST_EPSILONS(4));
}
END_TEST

void add_tests(TCase *tests) {
  TEST_ADD_PROBE(tests, integer_arithmetic);
  TEST_ADD_PROBE(tests, bits_and_bools);
  TEST_ADD_PROBE(tests, zeros_and_nans);
  TEST_ADD_PROBE(tests, every_op_rounds);
  TEST_ADD_PROBE(tests, conversions);
  TEST_ADD_PROBE(tests, complex_arithmetic);
  tcase_add_loop_test(tests, maths_functions, 0, 2);
}
