/* Parts of matrices, norms, explicit factors and linear systems. */
#include "tests/builder/ops/trial.h"

static const frit_type system_types[] = {FRIT_F64, FRIT_C128};
#define ROUNDING TEST_ABSOLUTE(1e-10)

START_TEST(diagonals_and_triangles_copy_their_elements) {
  trial *t = trial_begin(_i);
  frit_op wide = given(t, F64(FRIT_DIMS(2, 3), 1, 2, 3, 4, 5, 6)),
          odd = given(t, F64(FRIT_DIMS(2), INFINITY, NAN));
  frit_op tall = frit_matrix_transpose(wide);
  expect(t, frit_matrix_diag(odd), F64(FRIT_DIMS(2, 2), INFINITY, 0, 0, NAN));
  expect(t, frit_matrix_diag(given(t, BOOLS(FRIT_DIMS(2, 1), 1, 0))),
         BOOLS(FRIT_DIMS(2, 1, 1), 1, 0));
  expect(t, frit_matrix_diag_part(tall), F64(FRIT_DIMS(2), 1, 5));
  expect(t, frit_matrix_set_diag(wide, odd), F64(FRIT_DIMS(2, 3), INFINITY, 2, 3, 4, NAN, 6));
  expect(t, frit_matrix_set_diag(tall, odd), F64(FRIT_DIMS(3, 2), INFINITY, 4, 2, NAN, 3, 6));
  expect(t, frit_tril(wide, 0), F64(FRIT_DIMS(2, 3), 1, 0, 0, 4, 5, 0));
  expect(t, frit_triu(wide, 1), F64(FRIT_DIMS(2, 3), 0, 2, 3, 0, 0, 6));
  expect(t, frit_tril(wide, INT64_MAX), F64(FRIT_DIMS(2, 3), 1, 2, 3, 4, 5, 6));
  expect(t, frit_trace(wide), F64(FRIT_SCALAR, 6));
  expect(t, frit_adjoint(given(t, C128(FRIT_DIMS(1, 2), 1, 2, 3, -4))),
         C128(FRIT_DIMS(2, 1), 1, -2, 3, 4));
  trial_end(t, TEST_EXACT);
}
END_TEST

START_TEST(norms_do_not_overflow) {
  trial *t = trial_begin(_i);
  frit_op x =
      given(t, F64(FRIT_DIMS(5, 2), 3e200, -4e200, 3e-200, 4e-200, 0, 0, INFINITY, 1, NAN, 1));
  expect(t, frit_vector_norm(x, FRIT_NORM_2, FRIT_DIMS(-1)),
         F64(FRIT_DIMS(5), 5e200, 5e-200, 0, INFINITY, NAN));
  expect(t, frit_vector_norm(x, FRIT_NORM_1, FRIT_DIMS(1)),
         F64(FRIT_DIMS(5), 7e200, 7e-200, 0, INFINITY, NAN));
  expect(t, frit_vector_norm(x, FRIT_NORM_INFINITY, FRIT_DIMS(1)),
         F64(FRIT_DIMS(5), 4e200, 4e-200, 0, INFINITY, NAN));
  expect(t, frit_vector_norm(given(t, C128(FRIT_DIMS(2), 3, 4, 0, -12)), FRIT_NORM_2, FRIT_DIMS(0)),
         F64(FRIT_SCALAR, 13));
  frit_op a = given(
      t, F64(FRIT_DIMS(2, 2), 3, 0, -4, 5)); /* its singular values are sqrt(45) and sqrt(5) */
  expect(t, frit_matrix_norm(a, FRIT_NORM_1), F64(FRIT_SCALAR, 7));
  expect(t, frit_matrix_norm(a, FRIT_NORM_INFINITY), F64(FRIT_SCALAR, 9));
  expect(t, frit_matrix_norm(a, FRIT_NORM_FROBENIUS), F64(FRIT_SCALAR, sqrt(50)));
  expect(t, frit_matrix_norm(a, FRIT_NORM_2), F64(FRIT_SCALAR, sqrt(45)));
  expect(t, frit_matrix_norm(a, FRIT_NORM_NUCLEAR), F64(FRIT_SCALAR, sqrt(45) + sqrt(5)));
  trial_end(t, TEST_RELATIVE(1e-14));
}
END_TEST

static frit_op random_input(trial *t, frit_type type, frit_dims dims) {
  return given(t, test_random(type, dims, t->arg_count + 1));
}

static void expect_equal(trial *t, frit_op x, frit_op y) {
  frit_op difference = frit_subtract(x, y);
  expect(t, difference, test_zeros(frit_op_shape(difference).type, frit_op_shape(difference).dims));
}

START_TEST(explicit_q_is_unitary_and_rebuilds_the_matrix) {
  frit_type type = system_types[_i % 2];
  int64_t m = _i / 2 ? 3 : 5, n = 8 - m;
  trial *t = trial_begin(AS_PARAMETERS);
  frit_op a = random_input(t, type, FRIT_DIMS(2, m, n)),
          b = random_input(t, type, FRIT_DIMS(2, m, 2));
  for (int full = 0; full < 2; full++) {
    frit_qr_explicit_result qr = frit_qr_explicit(a, full);
    int64_t inner = full ? m : 3;
    expect_equal(t, frit_matmul(qr.q, frit_triu(qr.r, 0)), a);
    expect_equal(t, frit_matmul(frit_adjoint(qr.q), qr.q),
                 frit_eye(t->builder, type, FRIT_DIMS(inner, inner)));
  }
  frit_qr_result packed = frit_qr(a);
  frit_op q = frit_qr_explicit(a, true).q;
  expect_equal(t, frit_apply_q(packed.q_and_r, packed.taus, b, false), frit_matmul(q, b));
  expect_equal(t, frit_apply_q(packed.q_and_r, packed.taus, b, true),
               frit_matmul(frit_adjoint(q), b));
  trial_end(t, ROUNDING);
}
END_TEST

START_TEST(factorisations_give_their_results_in_order) {
  trial *t = trial_begin(AS_PARAMETERS);
  frit_op a = given(t, F64(FRIT_DIMS(2, 2), 0, 1, 2, 0)),
          definite = given(t, F64(FRIT_DIMS(2, 2), 4, 2, 2, 4));
  expect(t, frit_abs(frit_qr_explicit(a, false).r), F64(FRIT_DIMS(2, 2), 2, 0, 0, 1));
  frit_lu_result lu = frit_lu(a);
  expect(t, lu.l_and_u, F64(FRIT_DIMS(2, 2), 2, 0, 0, 1));
  expect(t, lu.pivots, I32(FRIT_DIMS(2), 1, 1));
  expect(t, lu.permutation, I32(FRIT_DIMS(2), 1, 0));
  expect(t, frit_cholesky(definite), F64(FRIT_DIMS(2, 2), 2, 0, 1, sqrt(3)));
  expect(t, frit_eigh_values(definite), F64(FRIT_DIMS(2), 2, 6));
  expect(t, frit_abs(frit_eigh(definite).vectors), F64(FRIT_DIMS(2, 2), sqrt(0.5)));
  frit_svd_result svd = frit_svd(a, false);
  expect_equal(t, frit_einsum("ij,j,jk", FRIT_OPS(svd.u, svd.values, svd.vh)), a);
  trial_end(t, ROUNDING);
}
END_TEST

START_TEST(triangular_solve_takes_every_option) {
  trial *t = trial_begin(AS_PARAMETERS);
  frit_op a = random_input(t, FRIT_C128, FRIT_DIMS(2, 3, 3));
  bool is_right = _i & FRIT_TRIANGULAR_RIGHT_SIDE;
  frit_op b = random_input(t, FRIT_C128, is_right ? FRIT_DIMS(2, 4, 3) : FRIT_DIMS(2, 3, 4));
  frit_op used = _i & FRIT_TRIANGULAR_LOWER ? frit_tril(a, 0) : frit_triu(a, 0);
  if (_i & FRIT_TRIANGULAR_UNIT_DIAGONAL)
    used = frit_matrix_set_diag(used, frit_full(t->builder, FRIT_C128, FRIT_DIMS(2, 3), 1));
  if (_i & FRIT_TRIANGULAR_TRANSPOSE) used = frit_matrix_transpose(used);
  if (_i & FRIT_TRIANGULAR_CONJUGATE) used = frit_matrix_transpose(frit_adjoint(used));
  frit_op x = frit_triangular_solve(a, b, _i);
  expect_equal(t, is_right ? frit_matmul(x, used) : frit_matmul(used, x), b);
  const frit_computation *residual = test_build(t->builder, (frit_ops){t->results, 1});
  test_expect_close("residual", test_interpret(residual, (test_arrays){t->args, 2}).items[0],
                    t->expected[0], ROUNDING);
}
END_TEST

START_TEST(solutions_satisfy_their_systems) {
  frit_type type = system_types[_i];
  trial *t = trial_begin(AS_PARAMETERS);
  frit_op a = random_input(t, type, FRIT_DIMS(3, 4, 4)),
          shared = random_input(t, type, FRIT_DIMS(4, 4));
  frit_op b = random_input(t, type, FRIT_DIMS(3, 4, 2)), v = random_input(t, type, FRIT_DIMS(3, 4));
  expect_equal(t, frit_matmul(a, frit_solve(a, b)), b);
  expect_equal(t, frit_matmul(shared, frit_solve(shared, b)), b);
  expect_equal(t, frit_einsum("bij,bj->bi", FRIT_OPS(a, frit_solve(a, v))), v);
  expect_equal(t, frit_matmul(a, frit_inverse(a)), frit_eye(t->builder, type, FRIT_DIMS(4, 4)));
  frit_op gram = frit_matmul(a, frit_adjoint(a));
  expect_equal(t, frit_matmul(gram, frit_cholesky_solve(frit_cholesky(gram), b)), b);
  trial_end(t, ROUNDING);
}
END_TEST

START_TEST(least_squares_agree_with_the_normal_equations) {
  frit_type type = system_types[_i];
  trial *t = trial_begin(AS_PARAMETERS);
  frit_op tall = random_input(t, type, FRIT_DIMS(2, 5, 3)), wide = frit_adjoint(tall);
  frit_op b = random_input(t, type, FRIT_DIMS(2, 5, 2)),
          c = random_input(t, type, FRIT_DIMS(2, 3, 2));
  frit_op gram = frit_matmul(wide, tall);
  expect_equal(t, frit_lstsq(tall, b), frit_solve(gram, frit_matmul(wide, b)));
  expect_equal(t, frit_lstsq(wide, c), frit_matmul(tall, frit_solve(gram, c)));
  trial_end(t, ROUNDING);
}
END_TEST

START_TEST(the_batch_may_be_a_runtime_dimension) {
  trial *t = trial_begin(AS_PARAMETERS);
  int64_t n = frit_dimension(t->builder, "n");
  frit_op a =
      given_as(t, FRIT_DIMS(n, 2, 2), F64(FRIT_DIMS(3, 2, 2), 0, 1, 2, 0, 1, 2, 3, 4, 4, 0, 0, 5));
  frit_op b = given(t, F64(FRIT_DIMS(2), 2, 10));
  test_array solutions = F64(FRIT_DIMS(3, 2), 5, 2, 6, -2, 0.5, 2);
  expect(t, frit_solve(a, b), solutions);
  expect(t, frit_lstsq(a, b), solutions);
  expect(t, frit_matmul(frit_inverse(a), b), solutions);
  expect(t, frit_trace(a), F64(FRIT_DIMS(3), 0, 5, 9));
  trial_end(t, ROUNDING);
}
END_TEST

START_TEST(mistakes_name_the_op_and_the_shapes) {
  REFUSED(frit_matrix_diag(OPERAND(FRIT_F32, FRIT_SCALAR)), "matrix_diag: needs vectors");
  REFUSED(frit_trace(REALS(3)), "trace: needs matrices in the last two dimensions, got f32[3]");
  REFUSED(frit_matrix_set_diag(REALS(5, 2, 3), REALS(5, 3)),
          "f32[5,2,3] needs a diagonal of shape f32[5,2], got f32[5,3]");
  REFUSED(frit_vector_norm(REALS(3), FRIT_NORM_NUCLEAR, FRIT_DIMS(0)), "only a matrix");
  REFUSED(frit_matrix_norm(REALS(3, 3), (frit_norm)7), "matrix_norm: the method must be");
  REFUSED(frit_solve(REALS(3, 3), REALS(4, 2)),
          "solve: axis 0 of f32[4,2] must have one element for each row of f32[3,3]");
  REFUSED(frit_solve(REALS(2, 3, 3), REALS(4, 3)),
          "batch of the matrices f32[2,3,3] with that of the vectors f32[4,3]");
  REFUSED(frit_lu_solve(REALS(3, 3), REALS(3), REALS(3)), "a permutation of shape i32[3]");
  REFUSED(frit_triangular_solve(REALS(3, 3), REALS(3), 64), "0x40 is not a set");
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, diagonals_and_triangles_copy_their_elements, 0, INPUT_FORMS);
  tcase_add_loop_test(tests, norms_do_not_overflow, 0, INPUT_FORMS);
  tcase_add_loop_test(tests, explicit_q_is_unitary_and_rebuilds_the_matrix, 0, 4);
  tcase_add_test(tests, factorisations_give_their_results_in_order);
  tcase_add_loop_test(tests, triangular_solve_takes_every_option, 0,
                      2 * FRIT_TRIANGULAR_RIGHT_SIDE);
  tcase_add_loop_test(tests, solutions_satisfy_their_systems, 0, 2);
  tcase_add_loop_test(tests, least_squares_agree_with_the_normal_equations, 0, 2);
  tcase_add_test(tests, the_batch_may_be_a_runtime_dimension);
  tcase_add_test(tests, mistakes_name_the_op_and_the_shapes);
}
