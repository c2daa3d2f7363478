/* What the optimiser removes, and what it must leave. */
#include "tests/lower/dump.h"

START_TEST(equal_nodes_are_shared_and_dead_ones_dropped) {
  const char *text = dump(
      FRIT_STAGE_OPTIMIZED,
      "func f(%x: f32[9,4]) {\n %a = exp %x\n %b = exp %x\n %unused = log %x\n"
      " %s = sum %a {axes = [1]}\n %t = sum %b {axes = [1]}\n %r = divide %s, %t\n return %r\n}");
  EXPECT_COUNT(text, "= exp ", 1);
  EXPECT_COUNT(text, "= reduce ", 1);
  EXPECT_COUNT(text, "= log ", 0);
}
END_TEST

START_TEST(constants_fold_and_identities_vanish) {
  const char *text =
      dump(FRIT_STAGE_OPTIMIZED,
           "func f(%x: i32[5,7]) {\n %two = constant {type = i32, value = 2}\n %one = divide %two, "
           "%two\n"
           " %a = multiply %x, %one\n %b = add %a, %two\n %c = subtract %b, %two\n"
           " %t = transpose %c {axes = [1,0]}\n %u = transpose %t {axes = [1,0]}\n return %u\n}");
  EXPECT_COUNT(text, " = ", 0);
}
END_TEST

START_TEST(float_rewrites_respect_nan_and_signed_zero) {
  const frit_computation *c = test_parse(
      "func f(%x: f32[3]) {\n %zero = constant {type = f32, value = 0}\n %a = add %x, %zero\n"
      " %m = multiply %x, %zero\n %s = subtract %x, %x\n %e = equal %x, %x\n return %a, %m, %s, "
      "%e\n}");
  const double nan = __builtin_nan(""), inf = __builtin_inf();
  frit_dims three = FRIT_DIMS(3);
  test_expect(c, TEST_ARRAYS(TEST_ARRAY(FRIT_F32, three, -0.0, inf, nan)),
              TEST_ARRAYS(TEST_ARRAY(FRIT_F32, three, 0, inf, nan),
                          TEST_ARRAY(FRIT_F32, three, -0.0, nan, nan),
                          TEST_ARRAY(FRIT_F32, three, 0, nan, nan),
                          TEST_ARRAY(FRIT_BOOL, three, 1, 1, 0)),
              TEST_EXACT);
}
END_TEST

START_TEST(unread_vectors_are_not_computed) {
  const char *text =
      dump(FRIT_STAGE_OPTIMIZED,
           "func f(%a: f64[9,3,3]) {\n %w, %v = eigh %a {vectors = true}\n return %w\n}");
  EXPECT_COUNT(text, "vectors", 0);
}
END_TEST

START_TEST(loops_lose_state_that_is_unread_or_unchanging) {
  const char *text = dump(FRIT_STAGE_OPTIMIZED,
                          "func step(%i: i64[], %x: f32[3], %same: f32[3], %unread: f32[7]) {\n"
                          " %y = add %x, %same\n %z = exp %unread\n return %y, %same, %z\n}\n"
                          "func f(%n: i64[], %x: f32[3], %s: f32[3], %u: f32[7]) {\n"
                          " %a, %b, %c = for %n, %x, %s, %u {body = @step}\n return %a\n}");
  EXPECT_COUNT(text, "= exp ", 0);
  EXPECT_COUNT(text, "f32[7]", 1);
  EXPECT_COUNT(text, " : i64[], f32[3]\n", 1);
}
END_TEST

START_TEST(what_a_loop_does_not_change_is_computed_before_it) {
  const char *text =
      dump(FRIT_STAGE_OPTIMIZED, "func step(%i: i64[], %x: f32[300], %w: f32[300]) {\n"
                                 " %e = exp %w\n %y = multiply %x, %e\n return %y\n}\n"
                                 "func f(%n: i64[], %x: f32[300], %w: f32[300]) {\n"
                                 " %y = for %n, %x, %w {body = @step}\n return %y\n}");
  EXPECT_COUNT(text, "= exp ", 1);
  EXPECT_COUNT(strstr(text, "func f("), "= exp ", 1);
}
END_TEST

START_TEST(calls_that_multiply_without_bound_are_refused) {
  frit_computation *doubled = NULL;
  for (int level = 0; level < 40; level++) {
    frit_builder *b = frit_builder_new("doubled");
    frit_op x = frit_sin(frit_parameter(b, "x", FRIT_F32, FRIT_SCALAR));
    for (int use = 0; doubled && use < 2; use++) frit_call(b, doubled, FRIT_OPS(x), &x, 1);
    frit_computation_free(doubled);
    doubled = frit_build(b, FRIT_OPS(x), NULL);
    frit_builder_free(b);
  }
  frit_error *error = NULL;
  ck_assert_ptr_null(frit_compile(test_keep(doubled), NULL, &error));
  ck_assert_int_eq(frit_error_code(error), FRIT_ERROR_LIMIT);
  frit_error_free(error);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, equal_nodes_are_shared_and_dead_ones_dropped);
  tcase_add_test(tests, constants_fold_and_identities_vanish);
  tcase_add_test(tests, float_rewrites_respect_nan_and_signed_zero);
  tcase_add_test(tests, unread_vectors_are_not_computed);
  tcase_add_test(tests, loops_lose_state_that_is_unread_or_unchanging);
  tcase_add_test(tests, what_a_loop_does_not_change_is_computed_before_it);
  tcase_add_test(tests, calls_that_multiply_without_bound_are_refused);
}
