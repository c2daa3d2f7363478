/* Building computations for tests, and what a test expects of their results. */
#include "tests/support/program.h"

#include "ir/ir.h"

#include <complex.h>
#include <frit/array.h>
#include <frit/text.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

const frit_computation *test_build(frit_builder *builder, frit_ops results) {
  frit_error *error = NULL;
  frit_computation *computation = frit_build(builder, results, &error);
  frit_builder_free(builder);
  ck_assert_msg(computation, "%s", frit_error_message(error));
  return test_keep(computation);
}

const frit_computation *test_parse(const char *text) {
  frit_error *error = NULL;
  frit_computation *computation = frit_parse(text, strlen(text), NULL, &error);
  ck_assert_msg(computation, "%s", frit_error_message(error));
  return test_keep(computation);
}

frit_op test_parameter(frit_builder *builder, test_array array) {
  return frit_parameter(builder, NULL, array.type, array.dims);
}

frit_op test_constant(frit_builder *builder, test_array array) {
  return frit_constant(builder, array.type, array.dims, array.data);
}

void test_expect_error(frit_builder *builder, const char *part) {
  const char *message = frit_error_message(frit_builder_error(builder));
  ck_assert_msg(frit_builder_error(builder) && strstr(message, part),
                "expected an error with \"%s\", got \"%s\"", part, message);
  frit_builder_free(builder);
}

test_arrays test_run(size_t mode, const frit_computation *computation, test_arrays args) {
  frit_error *error = NULL;
  test_arrays results = {0};
  bool ran = test_try_run(mode, computation, args, &results, &error);
  ck_assert_msg(ran, "%s, %s: %s", computation->name, test_mode_name(mode),
                frit_error_message(error));
  return results;
}

test_arrays test_interpret(const frit_computation *computation, test_arrays args) {
  frit_error *error = NULL;
  test_arrays results = {0};
  bool ran = test_try_interpret(computation, args, &results, &error);
  ck_assert_msg(ran, "%s: %s", computation->name, frit_error_message(error));
  return results;
}

static double largest_finite(test_array array) {
  double largest = 0;
  for (size_t i = 0; i < array.count; i++) {
    double size = cabs(test_get_complex(array, i));
    if (isfinite(size) && size > largest) largest = size;
  }
  return largest;
}

static bool is_close(double got, double expected, double bound, bool exact) {
  if (isnan(expected)) return isnan(got);
  if (exact || isinf(expected)) return got == expected && !signbit(got) == !signbit(expected);
  return fabs(got - expected) <= bound;
}

static void expect_floats(const char *what, test_array got, test_array expected,
                          test_tolerance tolerance) {
  bool exact = tolerance.absolute == 0 && tolerance.relative == 0 && tolerance.epsilons == 0;
  double floor = tolerance.absolute;
  if (tolerance.epsilons > 0)
    floor += tolerance.epsilons * test_epsilon(got.type) * largest_finite(expected);
  for (size_t i = 0; i < got.count; i++) {
    double complex a = test_get_complex(got, i), b = test_get_complex(expected, i);
    double bound = floor + (isfinite(cabs(b)) ? tolerance.relative * cabs(b) : 0);
    if (is_close(creal(a), creal(b), bound, exact) && is_close(cimag(a), cimag(b), bound, exact))
      continue;
    if (ir_type_in(got.type, IR_FLOAT))
      ck_abort_msg("%s, element %zu: got %.17g, expected %.17g within %g", what, i, creal(a),
                   creal(b), bound);
    ck_abort_msg("%s, element %zu: got (%.17g, %.17g), expected (%.17g, %.17g) within %g", what, i,
                 creal(a), cimag(a), creal(b), cimag(b), bound);
  }
}

void test_expect_close(const char *what, test_array got, test_array expected,
                       test_tolerance tolerance) {
  frit_shape have = {.type = got.type, .dims = got.dims};
  frit_shape want = {.type = expected.type, .dims = expected.dims};
  ck_assert_msg(ir_shape_equal(ir_shape_from_api(have), ir_shape_from_api(want)),
                "%s: got %s, expected %s", what, ir_shape_text(ir_shape_from_api(have)).text,
                ir_shape_text(ir_shape_from_api(want)).text);
  if (ir_type_in(got.type, IR_INEXACT)) {
    expect_floats(what, got, expected, tolerance);
    return;
  }
  /* Check writes to a pipe for each assertion that passes, which is too slow for each element. */
  for (size_t i = 0; i < got.count; i++)
    if (test_get_int(got, i) != test_get_int(expected, i))
      ck_abort_msg("%s, element %zu: got %" PRId64 ", expected %" PRId64, what, i,
                   test_get_int(got, i), test_get_int(expected, i));
}

void test_expect(const frit_computation *computation, test_arrays args, test_arrays expected,
                 test_tolerance tolerance) {
  for (size_t mode = 0; mode < test_mode_count(); mode++) {
    test_arrays got = test_run(mode, computation, args);
    ck_assert_uint_eq(got.count, expected.count);
    for (size_t i = 0; i < got.count; i++) {
      char what[128];
      snprintf(what, sizeof what, "%s, %s, result %zu", computation->name, test_mode_name(mode), i);
      test_expect_close(what, got.items[i], expected.items[i], tolerance);
    }
  }
}

void test_expect_agreement(const frit_computation *computation, test_arrays args,
                           test_tolerance tolerance) {
  test_expect(computation, args, test_interpret(computation, args), tolerance);
}
