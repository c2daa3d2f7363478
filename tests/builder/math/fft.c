/* Fourier transforms, against their definition in long double. */
#include "ir/ir.h"
#include "tests/support/program.h"

#include <complex.h>
#include <frit/frit.h>
#include <math.h>

/* The complex transform along the axis whose elements are `stride` apart, scaled if `sign` is 1. */
static test_array define(test_array x, size_t n, size_t stride, int sign) {
  test_array y = test_zeros(ir_complex_type(ir_real_type(x.type)), x.dims);
  for (size_t at = 0; at < x.count; at++) {
    size_t k = at / stride % n;
    long double complex sum = 0;
    for (size_t j = 0; j < n; j++)
      sum += test_get_complex(x, at - k * stride + j * stride) *
             cexp(sign * 2 * M_PI * I * (double)(j * k % n) / (double)n);
    test_set(y, at, (double complex)(sign > 0 ? sum / n : sum));
  }
  return y;
}

static test_array first_half(test_array spectrum) {
  ir_list dims = {0};
  ir_list_extend(&dims, spectrum.dims);
  size_t n = (size_t)dims.items[dims.count - 1], kept = n / 2 + 1;
  dims.items[dims.count - 1] = (int64_t)kept;
  test_array half = test_zeros(spectrum.type, ir_view(&dims));
  for (size_t at = 0; at < half.count; at++)
    test_set(half, at, test_get_complex(spectrum, at / kept * n + at % kept));
  return half;
}

/* Every radix, their mixtures, and lengths that need Bluestein's algorithm. */
static const int64_t lengths[] = {1, 2, 3, 4, 5, 7, 8, 12, 16, 23, 29, 30, 45, 64, 74, 143};

START_TEST(one_axis) {
  int64_t n = lengths[_i];
  frit_type type = _i % 3 ? FRIT_C128 : FRIT_C64;
  test_array z = test_random(type, FRIT_DIMS(3, n), 1),
             x = test_random(ir_real_type(type), z.dims, 2);
  test_array half = first_half(define(x, (size_t)n, 1, -1));
  frit_builder *b = frit_builder_new("transforms");
  frit_op signal = test_parameter(b, z), real = test_parameter(b, x),
          spectrum = test_parameter(b, half);
  frit_ops results = FRIT_OPS(frit_fft(signal, 1), frit_ifft(signal, 1), frit_rfft(real, 1),
                              frit_irfft(spectrum, FRIT_DIMS(n)));
  test_expect(test_build(b, results), TEST_ARRAYS(z, x, half),
              TEST_ARRAYS(define(z, (size_t)n, 1, -1), define(z, (size_t)n, 1, 1), half, x),
              TEST_EPSILONS(12));
}
END_TEST

START_TEST(several_axes_and_a_run_time_batch) {
  test_array x = test_random(FRIT_F64, FRIT_DIMS(2, 3, 5, 6), 3);
  test_array whole = define(define(define(x, 6, 1, -1), 5, 6, -1), 3, 30, -1);
  frit_builder *b = frit_builder_new("volume");
  frit_op real = frit_parameter(b, "x", FRIT_F64, FRIT_DIMS(frit_dimension(b, "n"), 3, 5, 6));
  frit_op half = frit_rfft(real, 3);
  frit_ops results = FRIT_OPS(frit_fft(frit_convert(real, FRIT_C128), 3), half,
                              frit_irfft(half, FRIT_DIMS(3, 5, 6)));
  test_expect(test_build(b, results), TEST_ARRAYS(x), TEST_ARRAYS(whole, first_half(whole), x),
              TEST_EPSILONS(12));
}
END_TEST

START_TEST(irfft_ignores_what_no_real_signal_has) {
  test_array half = TEST_ARRAY(FRIT_C64, FRIT_DIMS(3), 10, NAN, -2, 2, -2, 7);
  frit_builder *b = frit_builder_new("ends");
  test_expect(test_build(b, FRIT_OPS(frit_irfft(test_parameter(b, half), FRIT_DIMS(4)))),
              TEST_ARRAYS(half), TEST_ARRAYS(TEST_ARRAY(FRIT_F32, FRIT_DIMS(4), 1, 2, 3, 4)),
              TEST_EXACT);
}
END_TEST

START_TEST(empty_arrays) {
  test_array x = test_zeros(FRIT_F32, FRIT_DIMS(0, 5));
  frit_builder *b = frit_builder_new("empty");
  frit_op half = frit_rfft(test_parameter(b, x), 2);
  test_expect(test_build(b, FRIT_OPS(frit_ifft(half, 2), frit_irfft(half, x.dims))), TEST_ARRAYS(x),
              TEST_ARRAYS(test_zeros(FRIT_C64, FRIT_DIMS(0, 3)), x), TEST_EXACT);
}
END_TEST

/* Two steps, with and without Bluestein's algorithm, and few and many lines. */
static const int64_t long_lengths[][2] = {{1, 130},  {2, 4096}, {19, 1000}, {1, 30030},  {3, 10007},
                                          {5, 4106}, {9, 2187}, {11, 3721}, {1, 1 << 17}};

/* A line that is 1 at one place and 2 at another has a spectrum that is quick to write down. */
START_TEST(long_lines) {
  int64_t lines = long_lengths[_i][0], n = long_lengths[_i][1];
  frit_type type = _i % 2 ? FRIT_C128 : FRIT_C64;
  test_array x = test_zeros(ir_real_type(type), FRIT_DIMS(lines, n));
  test_array z = test_zeros(type, x.dims), spectrum = test_zeros(type, x.dims);
  for (int64_t at = 0; at < lines * n; at++) {
    int64_t k = at % n, one = 1 + at / n, two = n / 2 + 3 + at / n;
    test_set(x, (size_t)at, (k == one) + 2 * (k == two));
    test_set(z, (size_t)at, test_get(x, (size_t)at));
    test_set(spectrum, (size_t)at,
             cexp(-2 * M_PI * I * (double)(k * one % n) / (double)n) +
                 2 * cexp(-2 * M_PI * I * (double)(k * two % n) / (double)n));
  }
  frit_builder *b = frit_builder_new("long");
  frit_op real = test_parameter(b, x), whole = frit_fft(frit_convert(real, type), 1);
  frit_op half = frit_rfft(real, 1);
  const frit_computation *c =
      test_build(b, FRIT_OPS(whole, frit_ifft(whole, 1), half, frit_irfft(half, FRIT_DIMS(n))));
  test_array expected[] = {spectrum, z, first_half(spectrum), x};
  for (size_t mode = n > 1000; mode < test_mode_count(); mode++) {
    test_arrays got = test_run(mode, c, TEST_ARRAYS(x));
    for (size_t i = 0; i < got.count; i++)
      test_expect_close(test_mode_name(mode), got.items[i], expected[i], TEST_EPSILONS(16));
  }
}
END_TEST

START_TEST(long_axes_that_are_not_the_last) {
  test_array x = test_random(FRIT_F64, FRIT_DIMS(2, 67, 3, 36), 3);
  test_array whole = define(define(define(x, 36, 1, -1), 3, 36, -1), 67, 108, -1);
  frit_builder *b = frit_builder_new("volume");
  frit_op half =
      frit_rfft(frit_parameter(b, "x", x.type, FRIT_DIMS(frit_dimension(b, "n"), 67, 3, 36)), 3);
  test_expect(test_build(b, FRIT_OPS(half, frit_irfft(half, FRIT_DIMS(67, 3, 36)))), TEST_ARRAYS(x),
              TEST_ARRAYS(first_half(whole), x), TEST_EPSILONS(12));
}
END_TEST

START_TEST(the_longest_prime_has_no_code_of_its_own) {
  frit_builder *b = frit_builder_new("prime");
  frit_op y = frit_fft(frit_parameter(b, "z", FRIT_C64, FRIT_DIMS((1 << 27) - 39)), 1);
  frit_executable *executable = frit_compile(test_build(b, FRIT_OPS(y)), NULL, NULL);
  ck_assert_uint_eq(frit_executable_kernel_count(executable), 0);
  frit_executable_free(executable);
}
END_TEST

START_TEST(mistakes_are_named) {
  frit_builder *b = frit_builder_new("count");
  frit_fft(frit_parameter(b, "z", FRIT_C64, FRIT_DIMS(4)), 2);
  test_expect_error(b, "fft: cannot transform the last 2 axes of c64[4]");
  b = frit_builder_new("sizes");
  frit_irfft(frit_parameter(b, "z", FRIT_C64, FRIT_DIMS(4)), FRIT_DIMS(8));
  test_expect_error(b, "sizes [8] need last axes of [5], got c64[4]");
  b = frit_builder_new("run time");
  frit_rfft(frit_parameter(b, "x", FRIT_F32, FRIT_DIMS(frit_dimension(b, "n"))), 1);
  test_expect_error(b, "run-time axis");
  b = frit_builder_new("long");
  frit_rfft(frit_parameter(b, "x", FRIT_F32, FRIT_DIMS(INT64_C(1) << 40)), 1);
  test_expect_error(b, "at most");
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, one_axis, 0, COUNT_OF(lengths));
  tcase_add_test(tests, several_axes_and_a_run_time_batch);
  tcase_add_test(tests, irfft_ignores_what_no_real_signal_has);
  tcase_add_test(tests, empty_arrays);
  tcase_add_loop_test(tests, long_lines, 0, COUNT_OF(long_lengths));
  tcase_add_test(tests, long_axes_that_are_not_the_last);
  tcase_add_test(tests, the_longest_prime_has_no_code_of_its_own);
  tcase_add_test(tests, mistakes_are_named);
}
