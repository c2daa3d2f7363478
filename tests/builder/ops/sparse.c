/* Tridiagonal systems, sparse and ragged products, and fma. */
#include "tests/builder/ops/trial.h"

#include "runtime/memory.h"

/* The first system has a zero on its diagonal, so it needs a pivot. The corners are not read. */
START_TEST(tridiagonal_systems_are_solved_with_pivots) {
  trial *t = trial_begin(_i);
  frit_dims dims = FRIT_DIMS(2, 3);
  frit_op lower = given(t, F64(dims, NAN, 2, 1, NAN, 1, 1));
  frit_op diagonal = given(t, F64(dims, 0, 1, 3, 4, 4, 4));
  frit_op upper = given(t, F64(dims, 1, 5, NAN, 1, 1, NAN));
  expect(t, frit_tridiagonal_solve(lower, diagonal, upper, given(t, F64(dims, 2, 19, 11, 5, 6, 5))),
         F64(dims, 1, 2, 3, 1, 1, 1));
  frit_op one = given(t, F32(FRIT_DIMS(1), 4));
  expect(t, frit_tridiagonal_solve(one, one, one, given(t, F32(FRIT_DIMS(1, 2), 8, 2))),
         F32(FRIT_DIMS(1, 2), 2, 0.5));
  trial_end(t, TEST_EPSILONS(8));
}
END_TEST

START_TEST(a_batch_of_tridiagonal_systems_is_one_kernel) {
  frit_builder *b = frit_builder_new("systems");
  frit_op x =
      frit_tridiagonal_solve(REALS(4096, 16), REALS(4096, 16), REALS(4096, 16), REALS(4096, 16));
  frit_executable *e = frit_compile(test_build(b, FRIT_OPS(x)), NULL, NULL);
  ck_assert_uint_eq(frit_executable_kernel_count(e), 1);
  frit_executable_free(e);
}
END_TEST

/* The matrix is [[0,0,0], [1,0,2], [0,0,0], [0,3,0]], and its last entry belongs to no row. */
START_TEST(a_sparse_product_skips_empty_rows) {
  trial *t = trial_begin(_i);
  frit_op values = given(t, F32(FRIT_DIMS(4), 1, 2, 3, NAN));
  frit_op columns = given(t, I32(FRIT_DIMS(4), 0, 2, 1, 0));
  frit_op starts = given(t, I32(FRIT_DIMS(5), 0, 0, 2, 2, 3));
  expect(t, frit_csr_matmul(values, columns, starts, given(t, F32(FRIT_DIMS(3), 1, 10, 100))),
         F32(FRIT_DIMS(4), 0, 201, 0, 30));
  expect(t,
         frit_csr_matmul(values, columns, starts, given(t, F32(FRIT_DIMS(3, 2), 1, 2, 3, 4, 5, 6))),
         F32(FRIT_DIMS(4, 2), 0, 0, 11, 14, 0, 0, 9, 12));
  trial_end(t, TEST_EXACT);
}
END_TEST

START_TEST(each_group_of_rows_has_its_own_matrix) {
  trial *t = trial_begin(_i);
  frit_op lhs = given(t, I32(FRIT_DIMS(4, 2), 1, 2, 3, 4, 5, 6, 7, 8));
  frit_op rhs = given(t, I32(FRIT_DIMS(3, 2, 1), 1, 0, 9, 9, 0, 10));
  expect(t, frit_ragged_dot(lhs, rhs, given(t, I32(FRIT_DIMS(3), 1, 0, 2))),
         I32(FRIT_DIMS(4, 1), 1, 40, 60, 0));
  trial_end(t, TEST_EXACT);
}
END_TEST

/* With e the epsilon, (1 + e)(1 - e) - 1 is -e^2. And 1.5 (1 + 3e) is a tie that would round down
 * to even, but for a tiny addend. */
START_TEST(fma_rounds_once) {
  static const frit_type types[] = {FRIT_F16, FRIT_BF16, FRIT_F32, FRIT_F64};
  trial *t = trial_begin(_i);
  for (size_t i = 0; i < COUNT_OF(types); i++) {
    frit_dims dims = FRIT_DIMS(3);
    double e = test_epsilon(types[i]), tiny = types[i] == FRIT_F16 ? 0x1p-24 : 0x1p-120;
    frit_op a = given(t, TEST_ARRAY(types[i], dims, 1 + e, 1.5, 1.5));
    frit_op b = given(t, TEST_ARRAY(types[i], dims, 1 - e, 1 + 3 * e, 1 + 3 * e));
    frit_op c = given(t, TEST_ARRAY(types[i], dims, -1, tiny, -tiny));
    expect(t, frit_fma(a, b, c), TEST_ARRAY(types[i], dims, -e * e, 1.5 + 5 * e, 1.5 + 4 * e));
  }
  trial_end(t, TEST_EXACT);
}
END_TEST

START_TEST(powers_of_two_are_exact) {
  trial *t = trial_begin(_i);
  test_array exponents = F32(FRIT_DIMS(5), -149, -3, 0, 10, 127);
  test_array powers = F32(FRIT_DIMS(5), 0x1p-149, 0.125, 1, 1024, 0x1p127);
  expect(t, frit_exp2(given(t, exponents)), powers);
  expect(t, frit_log2(given(t, powers)), exponents);
  trial_end(t, TEST_EXACT);
}
END_TEST

START_TEST(mismatched_operands_are_refused) {
  REFUSED(frit_tridiagonal_solve(REALS(3), REALS(3), REALS(2), REALS(3)), "the same dims");
  REFUSED(frit_tridiagonal_solve(REALS(3), REALS(3), REALS(3), REALS(4, 3)), "the right side");
  REFUSED(frit_csr_matmul(REALS(3), REALS(3), REALS(3), REALS(3)), "a vector of integers");
  REFUSED(frit_ragged_dot(REALS(4, 2), REALS(3, 2, 1), REALS(3)), "the group sizes");
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, tridiagonal_systems_are_solved_with_pivots, 0, INPUT_FORMS);
  tcase_add_test(tests, a_batch_of_tridiagonal_systems_is_one_kernel);
  tcase_add_loop_test(tests, a_sparse_product_skips_empty_rows, 0, INPUT_FORMS);
  tcase_add_loop_test(tests, each_group_of_rows_has_its_own_matrix, 0, INPUT_FORMS);
  tcase_add_loop_test(tests, fma_rounds_once, 0, INPUT_FORMS);
  tcase_add_loop_test(tests, powers_of_two_are_exact, 0, INPUT_FORMS);
  tcase_add_test(tests, mismatched_operands_are_refused);
}
