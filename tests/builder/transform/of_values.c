/* Derivatives in the middle of a builder, given derivatives, and implicit ones. */
#include "tests/builder/ops/trial.h"
#include "tests/builder/transform/checks.h"

START_TEST(derivatives_of_any_value) {
  trial *t = trial_begin(_i);
  frit_op x = given(t, F64(FRIT_DIMS(2), 2, 3)), k = given(t, TEST_SCALAR(FRIT_F64, 5));
  frit_op square = frit_square(x), y = frit_multiply(k, frit_multiply(square, x)), both[2];
  expect(t, frit_grad_of(y, x), F64(FRIT_DIMS(2), 60, 135));
  expect(t, frit_grad_of(y, square), F64(FRIT_DIMS(2), 10, 15));
  expect(t, frit_grad_of(square, k), TEST_SCALAR(FRIT_F64, 0));
  expect(t, frit_grad_of(x, y), F64(FRIT_DIMS(2), 0, 0));
  expect(t, frit_jacobian_of(frit_grad_of(y, x), x), F64(FRIT_DIMS(2, 2), 60, 0, 0, 90));
  frit_grad_of_n(y, FRIT_OPS(square, x), both);
  expect(t, both[0], F64(FRIT_DIMS(2), 10, 15));
  expect(t, both[1], F64(FRIT_DIMS(2), 20, 45));
  trial_end(t, TEST_EXACT);
}
END_TEST

/* The cube root, by Newton's method with no limit on its steps. */
static frit_op cube_root(frit_op a) {
  frit_op x = a;
  frit_begin_while(FRIT_VARIABLES(&x));
  frit_op miss = frit_subtract(frit_multiply(frit_square(x), x), a);
  frit_continue_if(frit_greater(frit_abs(miss), frit_scalar_like(a, 1e-13)));
  x = frit_subtract(x, frit_divide(miss, frit_grad_of(miss, x)));
  frit_end(frit_op_builder(a));
  return frit_implicit_root(x, frit_subtract(frit_multiply(frit_square(x), x), a));
}

START_TEST(a_root_has_derivatives_of_any_order_in_a_batch) {
  trial *t = trial_begin(AS_PARAMETERS);
  frit_op a = given(t, F64(FRIT_DIMS(2), 8, 27)), root = NULL;
  frit_begin_vmap(FRIT_VARIABLES(&a), FRIT_VARIABLES(&root));
  root = cube_root(a);
  frit_end(t->builder);
  frit_op slope = frit_grad_of(root, a);
  expect(t, root, F64(FRIT_DIMS(2), 2, 3));
  expect(t, slope, F64(FRIT_DIMS(2), 1. / 12, 1. / 27));
  expect(t, frit_grad_of(slope, a), F64(FRIT_DIMS(2), -1. / 144, -2. / 2187));
  trial_end(t, TEST_RELATIVE(1e-12));
}
END_TEST

/* x = m x + c, with an m that is not symmetric. */
START_TEST(a_fixed_point_agrees_with_differences) {
  frit_builder *b = frit_builder_new("fixed");
  frit_op m = OPERAND(FRIT_F64, FRIT_DIMS(3, 3)), c = OPERAND(FRIT_F64, FRIT_DIMS(3)), x = c;
  frit_begin_for(frit_scalar(b, FRIT_I32, 100), FRIT_VARIABLES(&x));
  x = frit_add(frit_matmul(m, x), c);
  frit_end(b);
  x = frit_implicit_root(x, frit_subtract(frit_add(frit_matmul(m, x), c), x));
  const frit_computation *f = test_build(b, FRIT_OPS(x));
  char *text = frit_print(f, NULL);
  f = test_parse(text);
  frit_text_free(text);
  check_derivatives("fixed point", f, random_arguments(f, -0.2, 0.2, 1), FRIT_SCALAR);
}
END_TEST

/* Rounding has the derivative 0. Here it is given the slope k, where k is an integer. */
START_TEST(a_given_derivative_holds_in_both_modes_and_in_a_batch) {
  const frit_computation *round =
      test_parse("func f(%k: i32, %x: f64) { %y = round %x return %k, %y }");
  const frit_computation *rule =
      test_parse("func rule(%k: i32, %x: f64, %y: f64, %dx: f64) { %s = convert %k : f64\n"
                 "  %dy = multiply %s, %dx return %dy }");
  const frit_computation *f = made(frit_with_derivative(round, rule, &transform_error));
  f = made(frit_vmap(f, FRIT_DIMS(2), FRIT_DIMS(1), &transform_error));
  test_array k = I32(FRIT_DIMS(2), 3, 4), x = TEST_SCALAR(FRIT_F64, 1.25);
  test_expect(made(frit_grad(f, 1, FRIT_SCALAR, &transform_error)), TEST_ARRAYS(k, x),
              TEST_ARRAYS(TEST_SCALAR(FRIT_F64, 7)), TEST_EXACT);
  test_expect(made(frit_jvp(f, FRIT_SCALAR, &transform_error)), TEST_ARRAYS(k, x, x),
              TEST_ARRAYS(k, F64(FRIT_DIMS(2), 1, 1), F64(FRIT_DIMS(2), 3.75, 5)), TEST_EXACT);

  frit_error *error = NULL;
  ck_assert(!frit_with_derivative(round, round, &error));
  ck_assert_str_eq(frit_error_message(error),
                   "with_derivative: the derivative needs 4 parameters, not 2");
  frit_error_free(error);
}
END_TEST

START_TEST(mistakes_are_named) {
  frit_op x = NULL, both[2];
  REFUSED(frit_grad_of(REALS(2), OPERAND(FRIT_I32, FRIT_SCALAR)), "only floating-point values");
  REFUSED((x = REALS(2), frit_grad_of_n(frit_exp(x), FRIT_OPS(x, x), both)), "listed twice");
  REFUSED((x = REALS(2), frit_implicit_root(x, frit_at(x, 0, 0))), "got f32[2] and f32[]");
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, derivatives_of_any_value, 0, INPUT_FORMS);
  tcase_add_test(tests, a_root_has_derivatives_of_any_order_in_a_batch);
  tcase_add_test(tests, a_fixed_point_agrees_with_differences);
  tcase_add_test(tests, a_given_derivative_holds_in_both_modes_and_in_a_batch);
  tcase_add_test(tests, mistakes_are_named);
}
