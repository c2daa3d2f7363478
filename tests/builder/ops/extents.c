/* Formulas in the run-time dimensions: their arithmetic, their conditions, and ops that take them.
 */
#include "runtime/memory.h"
#include "tests/builder/ops/trial.h"

#include <string.h>

static void expect_text(int64_t extent, const char *expected) {
  char *text = frit_extent_text(extent);
  ck_assert_str_eq(text, expected);
  frit_text_free(text);
}

START_TEST(equal_formulas_have_one_handle) {
  frit_builder *b = frit_builder_new("formulas");
  int64_t n = frit_dimension(b, "n"), less = frit_extent_subtract(b, n, 1);
  int64_t twice = frit_extent_multiply(b, 2, n);
  ck_assert_int_eq(frit_extent_add(b, less, 1), n);
  ck_assert_int_eq(frit_extent_add(b, n, n), twice);
  ck_assert_int_eq(frit_extent_divide(b, twice, 2), n);
  ck_assert_int_eq(frit_extent_subtract(b, n, less), 1);
  ck_assert_int_eq(frit_extent_minimum(b, n, less), less);
  ck_assert_int_eq(frit_extent_maximum(b, n, 0), n);
  ck_assert_int_eq(frit_extent_divide(b, -1, 2), -1);
  expect_text(frit_extent_add(b, n, less), "2*n-1");
  frit_builder_free(b);
}
END_TEST

START_TEST(a_handle_is_not_a_number) {
  REFUSED(REALS(frit_dimension(b, "n") - 1), "C arithmetic on the handle of n");
  REFUSED(REALS(frit_dimension(b, "n") * 2), "C arithmetic");
  REFUSED(frit_scalar(b, FRIT_F64, (double)frit_dimension(b, "n")), "frit_size gives its value");
  REFUSED(frit_scalar_int(b, FRIT_I64, frit_dimension(b, "n") + 1), "the run-time extent n");
  REFUSED(frit_extent_divide(b, frit_dimension(b, "n"), 0), "the divisor must be positive");
}
END_TEST

START_TEST(a_poisoned_shape_can_be_read) {
  frit_builder *b = frit_builder_new("poisoned");
  ck_assert_int_eq(frit_op_shape(frit_add(REALS(2, 3), REALS(4, 5))).dims.items[1], 1);
  test_expect_error(b, "cannot broadcast");
}
END_TEST

START_TEST(a_broken_condition_is_named) {
  frit_error *error = NULL;
  frit_options *options = frit_options_new();
  frit_options_set_typical_size(options, "n", 4);
  frit_executable *e = frit_compile(
      test_parse("func f(%x: f32[n]) { %y = slice %x {starts = [1], limits = [n-1]} return %y }"),
      options, &error);
  frit_options_free(options);
  float x[] = {1, 2, 3, 4, 5}, y[3] = {0};
  for (int64_t n = 3; n <= 5; n++) {
    int64_t size = FRIT_UNKNOWN_SIZE, extent = frit_executable_result_shape(e, 0).dims.items[0];
    frit_executable_find_sizes(e, (frit_dims[]){FRIT_DIMS(n)}, &size);
    ck_assert_int_eq(frit_executable_extent(e, extent, FRIT_DIMS(size)), n - 2);
    ck_assert(frit_run_sized(e, FRIT_DIMS(size), (const void *[]){x}, (void *[]){y}, &error));
    ck_assert(y[n - 3] == x[n - 2]);
  }
  ck_assert(!frit_run_sized(e, FRIT_DIMS(1), (const void *[]){x}, (void *[]){y}, &error));
  ck_assert_int_eq(frit_error_code(error), FRIT_ERROR_SHAPE);
  ck_assert_msg(strstr(frit_error_message(error), "slice at <text>:1 needs"), "%s",
                frit_error_message(error));
  frit_error_free(error);
  frit_executable_free(e);
}
END_TEST

/* Sizes on both sides of the bounds between a plan's versions. */
START_TEST(one_compile_serves_every_row_length) {
  static const int64_t lengths[] = {1, 2, 3, 4, 5, 16, 17, 32, 33, 300};
  const frit_computation *f =
      test_parse("func f(%x: f32[n,m]) { %s = softmax %x {axes = [1]} %o = sorted %x {axis = 1}\n"
                 "  %c = cumsum %x {axis = 1} %d = slice %c {starts = [0,1]} return %s, %o, %d }");
  for (size_t i = 0; i < COUNT_OF(lengths); i++)
    test_expect_agreement(f, TEST_ARRAYS(test_random(FRIT_F32, FRIT_DIMS(11, lengths[i]), i)),
                          TEST_EPSILONS(30));
}
END_TEST

/* One version of this serves n of 0 and 1, and there the addition is a kernel of at most one item.
 */
START_TEST(an_empty_size_runs_no_item) {
  const frit_computation *c = test_parse(
      "func f(%big: f32[300,n,300], %x: f32[n,1000], %y: f32[n,130], %row: f32[130]) {"
      " %a = sum %x {axes = [0,1]} %b = add %y, %row %c = negate %big return %a, %b, %c }");
  test_array big = test_zeros(FRIT_F32, FRIT_DIMS(300, 0, 300)),
             y = test_zeros(FRIT_F32, FRIT_DIMS(0, 130));
  test_expect(c,
              TEST_ARRAYS(big, test_zeros(FRIT_F32, FRIT_DIMS(0, 1000)), y,
                          test_zeros(FRIT_F32, FRIT_DIMS(130))),
              TEST_ARRAYS(test_zeros(FRIT_F32, FRIT_SCALAR), y, big), TEST_EXACT);
}
END_TEST

START_TEST(a_matrix_has_any_order) {
  if (test_is_only_on_gpu()) return; /* which refuses them */
  static const int64_t orders[] = {0, 1, 3, 40, 130};
  const frit_computation *f = test_parse(
      "func f(%a: f64[n,n], %b: f64[n]) { %x = solve %a, %b %y = matmul %a, %x\n"
      "  %q, %r = qr_explicit %a %p = matmul %q, %r %s, %u, %v = svd %a {vectors = true}\n"
      "  %w = einsum %u, %s, %v {equation = \"ik,k,kj->ij\"} return %y, %p, %w }");
  for (size_t i = 0; i < COUNT_OF(orders); i++) {
    test_array a = test_random(FRIT_F64, FRIT_DIMS(orders[i], orders[i]), 1);
    test_array b = test_random(FRIT_F64, FRIT_DIMS(orders[i]), 2);
    test_expect(f, TEST_ARRAYS(a, b), TEST_ARRAYS(b, a, a), TEST_ABSOLUTE(1e-10));
  }
}
END_TEST

START_TEST(all_pairs_need_no_array_of_them) {
  frit_builder *b = frit_builder_new("forces");
  frit_op x = REALS(frit_dimension(b, "n"), 3);
  frit_op apart = frit_subtract(frit_expand_dims(x, 1), x);
  frit_op square = frit_add(frit_sum(frit_square(apart), FRIT_DIMS(-1)), frit_scalar_like(x, 1));
  frit_op forces = frit_grad_of(frit_rsqrt(square), x);
  frit_executable *e = frit_compile(test_build(b, FRIT_OPS(forces)), NULL, NULL);
  ck_assert_ptr_nonnull(e);
  ck_assert_uint_lt(frit_executable_scratch_size(e, FRIT_DIMS(100000)), 16 << 20);
  frit_executable_free(e);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, an_empty_size_runs_no_item);
  tcase_add_test(tests, equal_formulas_have_one_handle);
  tcase_add_test(tests, a_handle_is_not_a_number);
  tcase_add_test(tests, a_poisoned_shape_can_be_read);
  tcase_add_test(tests, a_broken_condition_is_named);
  tcase_add_test(tests, one_compile_serves_every_row_length);
  tcase_add_test(tests, a_matrix_has_any_order);
  tcase_add_test(tests, all_pairs_need_no_array_of_them);
}
