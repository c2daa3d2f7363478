/* Complex elementwise functions, against the C library's in long double. */
#include "tests/support/program.h"

#include <complex.h>
#include <frit/frit.h>
#include <math.h>

typedef long double complex wide;

/* These references hold only for ordinary numbers. */
static wide sign(wide z) { return z / cabsl(z); }
static wide rsqrt(wide z) { return 1 / csqrtl(z); }
static wide cube_root(wide z) { return cpowl(z, 1 / 3.0L); }
static wide exp_minus_one(wide z) { return 2 * cexpl(z / 2) * csinhl(z / 2); }
static wide log_one_plus(wide z) { return 2 * catanhl(z / (2 + z)); }
static wide power_of_two(wide z) { return cexpl(z * M_LN2l); }
static wide binary_log(wide z) { return clogl(z) * M_LOG2El; }
static wide logistic(wide z) { return 1 / (1 + cexpl(-z)); }

static const struct function {
  const char *name;
  frit_op (*record)(frit_op);
  wide (*reference)(wide);
} functions[] = {{"sqrt", frit_sqrt, csqrtl},
                 {"exp", frit_exp, cexpl},
                 {"log", frit_log, clogl},
                 {"sin", frit_sin, csinl},
                 {"cos", frit_cos, ccosl},
                 {"tan", frit_tan, ctanl},
                 {"sinh", frit_sinh, csinhl},
                 {"cosh", frit_cosh, ccoshl},
                 {"tanh", frit_tanh, ctanhl},
                 {"asin", frit_asin, casinl},
                 {"acos", frit_acos, cacosl},
                 {"atan", frit_atan, catanl},
                 {"asinh", frit_asinh, casinhl},
                 {"acosh", frit_acosh, cacoshl},
                 {"atanh", frit_atanh, catanhl},
                 {"sign", frit_sign, sign},
                 {"rsqrt", frit_rsqrt, rsqrt},
                 {"cbrt", frit_cbrt, cube_root},
                 {"expm1", frit_expm1, exp_minus_one},
                 {"exp2", frit_exp2, power_of_two},
                 {"log2", frit_log2, binary_log},
                 {"log1p", frit_log1p, log_one_plus},
                 {"logistic", frit_logistic, logistic}};

enum { IN_THE_C_LIBRARY = 15, FUNCTIONS = sizeof functions / sizeof functions[0] };

/* Signs are left open where the operand is not finite. */
static bool part_agrees(double got, double want, double slack, bool finite_operand) {
  if (isnan(got) || isnan(want)) return isnan(got) && isnan(want);
  if (finite_operand && !signbit(got) != !signbit(want)) return false;
  return isinf(want) ? isinf(got) : fabs(fabs(got) - fabs(want)) <= slack;
}

/* The error may be `of_part` epsilons of each part, plus `of_whole` epsilons of the modulus. */
static void expect_function(const struct function *f, test_array z, double of_part,
                            double of_whole) {
  frit_builder *b = frit_builder_new(f->name);
  const frit_computation *c = test_build(b, FRIT_OPS(f->record(test_parameter(b, z))));
  test_array expected = test_zeros(z.type, z.dims);
  for (size_t i = 0; i < z.count; i++)
    test_set(expected, i, (double complex)f->reference(test_get_complex(z, i)));
  double epsilon = test_epsilon(z.type);
  for (size_t mode = 0; mode < test_mode_count(); mode++) {
    test_array result = test_run(mode, c, TEST_ARRAYS(z)).items[0];
    for (size_t i = 0; i < z.count; i++) {
      double complex x = test_get_complex(z, i), got = test_get_complex(result, i),
                     want = test_get_complex(expected, i);
      double shared = 1e-307 + (of_whole ? of_whole * epsilon * cabs(want) : 0);
      bool finite = isfinite(creal(x)) && isfinite(cimag(x));
      if (!part_agrees(creal(got), creal(want), shared + of_part * epsilon * fabs(creal(want)),
                       finite) ||
          !part_agrees(cimag(got), cimag(want), shared + of_part * epsilon * fabs(cimag(want)),
                       finite))
        ck_abort_msg("%s: %s(%.17g, %.17g) is (%.17g, %.17g), not (%.17g, %.17g)",
                     test_mode_name(mode), f->name, creal(x), cimag(x), creal(got), cimag(got),
                     creal(want), cimag(want));
    }
  }
}

START_TEST(ordinary_numbers) {
  const struct function *f = &functions[_i];
  expect_function(f, test_uniform(FRIT_C64, FRIT_DIMS(300), -5, 5, 1), 1, 0);
  expect_function(f, test_uniform(FRIT_C64, FRIT_DIMS(300), -1e-3, 1e-3, 2), 1, 0);
  expect_function(f, test_uniform(FRIT_C128, FRIT_DIMS(300), -2, 2, 3), 0, 4);
}
END_TEST

START_TEST(cuts_and_extremes) {
  static const double parts[] = {0,  1e-310, 1e-170, 0.5,     1,        2,
                                 30, 710,    1e170,  1.7e308, INFINITY, NAN};
  enum { SIDE = 2 * sizeof parts / sizeof parts[0] };
  test_array z = test_zeros(FRIT_C128, FRIT_DIMS(SIDE * SIDE));
  for (size_t i = 0; i < z.count; i++) {
    size_t re = i % SIDE, im = i / SIDE;
    test_set(z, i,
             __builtin_complex(re % 2 ? -parts[re / 2] : parts[re / 2],
                               im % 2 ? -parts[im / 2] : parts[im / 2]));
  }
  expect_function(&functions[_i], z, 6, 0);
}
END_TEST

static void expect_binary(frit_op (*record)(frit_op, frit_op), test_array x, test_array y,
                          test_array expected) {
  frit_builder *b = frit_builder_new("binary");
  frit_op first = test_parameter(b, x), second = test_parameter(b, y);
  test_expect(test_build(b, FRIT_OPS(record(first, second))), TEST_ARRAYS(x, y),
              TEST_ARRAYS(expected), TEST_EPSILONS(1));
}

START_TEST(power_and_atan2) {
  frit_dims five = FRIT_DIMS(5);
  expect_binary(frit_power, TEST_ARRAY(FRIT_C64, five, 1, 1, 0, 1, 0, 0, 0, 0, -4, 0),
                TEST_ARRAY(FRIT_C64, five, 2, 0, 0, 1, 0, 0, 2, 1, 0.5, 0),
                TEST_ARRAY(FRIT_C64, five, 0, 2, exp(-M_PI_2), 0, 1, 0, 0, 0, 0, 2));
  double complex turn = catan((1 + 2 * I) / (3 - I));
  expect_binary(frit_atan2, TEST_ARRAY(FRIT_C64, FRIT_DIMS(2), 1, 0, 1, 2),
                TEST_ARRAY(FRIT_C64, FRIT_DIMS(2), -1, 0, 3, -1),
                TEST_ARRAY(FRIT_C64, FRIT_DIMS(2), 3 * M_PI_4, 0, creal(turn), cimag(turn)));
  /* The squares of the operands are out of range, and then the angle is tiny. */
  expect_binary(frit_atan2, TEST_ARRAY(FRIT_C128, FRIT_DIMS(2), 1e300, 2e300, 1e-300, 2e-300),
                TEST_ARRAY(FRIT_C128, FRIT_DIMS(2), 1e300, 2e300, -1e-300, -2e-300),
                TEST_ARRAY(FRIT_C128, FRIT_DIMS(2), M_PI_4, 0, 3 * M_PI_4, 0));
  expect_binary(frit_atan2, TEST_SCALAR(FRIT_C64, 0, 0x1p-80), TEST_SCALAR(FRIT_C64, 2, 0),
                TEST_SCALAR(FRIT_C64, 0, 0x1p-81));
}
END_TEST

START_TEST(order_is_by_real_part_first) {
  frit_dims four = FRIT_DIMS(4);
  test_array x = TEST_ARRAY(FRIT_C64, four, 1, 9, 2, 1, 2, 3, 5, 0),
             y = TEST_ARRAY(FRIT_C64, four, 2, 0, 2, 1, 2, 1, NAN, 0);
  expect_binary(frit_less, x, y, TEST_ARRAY(FRIT_BOOL, four, 1, 0, 0, 0));
  expect_binary(frit_less_equal, x, y, TEST_ARRAY(FRIT_BOOL, four, 1, 1, 0, 0));
  expect_binary(frit_greater, x, y, TEST_ARRAY(FRIT_BOOL, four, 0, 0, 1, 0));
  expect_binary(frit_greater_equal, x, y, TEST_ARRAY(FRIT_BOOL, four, 0, 1, 1, 0));
  expect_binary(frit_minimum, x, y, TEST_ARRAY(FRIT_C64, four, 1, 9, 2, 1, 2, 1, NAN, 0));
  expect_binary(frit_maximum, y, x, TEST_ARRAY(FRIT_C64, four, 2, 0, 2, 1, 2, 3, NAN, 0));
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, ordinary_numbers, 0, FUNCTIONS);
  tcase_add_loop_test(tests, cuts_and_extremes, 0, IN_THE_C_LIBRARY);
  tcase_add_test(tests, power_and_atan2);
  tcase_add_test(tests, order_is_by_real_part_first);
}
