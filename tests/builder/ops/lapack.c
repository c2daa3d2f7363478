/* The factorisations that only LAPACK runs. Each is multiplied out again, and must give its matrix.
 */
#include "tests/builder/ops/trial.h"

#include "runtime/memory.h"

#include <string.h>

enum { COMPILED = 1 }; /* the first mode that is not the interpreter */

typedef frit_op identity_fn(frit_op a);

static frit_op rotated(frit_op q, frit_op middle) {
  return frit_matmul(frit_matmul(q, middle), frit_adjoint(q));
}

static frit_op as_type_of(frit_op x, frit_op like) {
  return frit_convert(x, frit_op_shape(like).type);
}

static frit_op by_right_vectors(frit_op a) {
  frit_eig_result e = frit_eig(a);
  frit_op scaled = frit_matmul(e.vectors, frit_matrix_diag(e.values));
  return as_type_of(frit_matmul(scaled, frit_inverse(e.vectors)), a);
}

static frit_op by_left_vectors(frit_op a) {
  frit_eig_result e = frit_eig_left(a);
  frit_op rows = frit_adjoint(e.vectors);
  return as_type_of(frit_solve(rows, frit_matmul(frit_matrix_diag(e.values), rows)), a);
}

static frit_op by_schur(frit_op a) {
  frit_schur_result s = frit_schur(a);
  return rotated(s.z, frit_triu(s.t, -1));
}

/* The q whose reflectors lie below the first subdiagonal. */
static frit_op shifted_q(frit_op packed, frit_op taus) {
  frit_shape shape = frit_op_shape(packed);
  int64_t n = shape.dims.items[2];
  frit_op inner = frit_slice_minor(packed, FRIT_DIMS(1, 0), FRIT_DIMS(n, n - 1));
  frit_op zero = frit_scalar_like(packed, 0), one = frit_scalar_like(packed, 1);
  frit_op q = frit_pad(frit_householder_product(inner, taus), zero, FRIT_DIMS(0, 1, 1),
                       FRIT_DIMS(0, 0, 0), FRIT_SCALAR);
  frit_op corner = frit_broadcast(one, FRIT_DIMS(shape.dims.items[0], 1, 1));
  return frit_add(
      q, frit_pad(corner, zero, FRIT_DIMS(0, 0, 0), FRIT_DIMS(0, n - 1, n - 1), FRIT_SCALAR));
}

static frit_op by_hessenberg(frit_op a) {
  frit_hessenberg_result h = frit_hessenberg(a);
  return rotated(shifted_q(h.q_and_h, h.taus), frit_triu(h.q_and_h, -1));
}

/* Of the Hermitian a + adjoint(a), from which the adjoint is then taken again. */
static frit_op by_tridiagonal(frit_op a) {
  frit_tridiagonal_result t = frit_tridiagonal(frit_add(a, frit_adjoint(a)), true);
  frit_op below = frit_pad(frit_matrix_diag(t.off_diagonal), frit_scalar_like(t.diagonal, 0),
                           FRIT_DIMS(0, 1, 0), FRIT_DIMS(0, 0, 1), FRIT_SCALAR);
  frit_op band = frit_add(frit_matrix_diag(t.diagonal), frit_add(below, frit_adjoint(below)));
  return frit_subtract(rotated(shifted_q(t.reflectors, t.taus), as_type_of(band, a)),
                       frit_adjoint(a));
}

static frit_op by_pivoted_qr(frit_op a) {
  frit_pivoted_qr_result qr = frit_pivoted_qr(a);
  frit_op product =
      frit_matmul(frit_householder_product(qr.q_and_r, qr.taus), frit_triu(qr.q_and_r, 0));
  frit_op back = frit_expand_dims(frit_argsort(qr.permutation, -1, false), 1);
  return frit_take_along_axis(product, frit_broadcast(back, frit_op_shape(a).dims), 2);
}

static identity_fn *const identities[] = {by_right_vectors, by_left_vectors, by_schur,
                                          by_hessenberg,    by_tridiagonal,  by_pivoted_qr};

START_TEST(the_factors_give_the_matrix) {
  static const frit_type types[] = {FRIT_F32, FRIT_F64, FRIT_C64, FRIT_C128};
  for (size_t t = 0; t < COUNT_OF(types) && test_mode_count() > COMPILED; t++) {
    test_array a = test_random(types[t], t % 2 ? FRIT_DIMS(3, 40, 40) : FRIT_DIMS(50, 5, 5), t);
    frit_builder *b = frit_builder_new("identity");
    const frit_computation *f = test_build(b, FRIT_OPS(identities[_i](test_parameter(b, a))));
    test_expect_close("product", test_run(COMPILED, f, TEST_ARRAYS(a)).items[0], a,
                      TEST_EPSILONS(2000));
  }
}
END_TEST

START_TEST(a_bad_matrix_spoils_only_its_own_values) {
  if (test_mode_count() <= COMPILED) return;
  test_array a = F64(FRIT_DIMS(2, 2, 2), 1, INFINITY, 1, 1, 0, -2, 2, 0);
  frit_builder *b = frit_builder_new("values");
  const frit_computation *f = test_build(b, FRIT_OPS(frit_eig_values(test_parameter(b, a))));
  test_expect_close("values", test_run(COMPILED, f, TEST_ARRAYS(a)).items[0],
                    C128(FRIT_DIMS(2, 2), NAN, NAN, NAN, NAN, 0, 2, 0, -2), TEST_ABSOLUTE(1e-15));
}
END_TEST

START_TEST(a_handler_checks_its_arrays) {
  frit_error *error = NULL;
  const frit_computation *f = test_parse("func f(%a: f32[3,3]) { %y = custom_call %a, %a {target = "
                                         "\"frit_eig\", count = 1} return %y }");
  frit_executable *e = frit_compile(f, NULL, NULL);
  float a[9] = {0}, y[9];
  ck_assert(!frit_run(e, (const void *[]){a}, (void *[]){y}, &error));
  ck_assert(strstr(frit_error_message(error), "frit_eig: its arrays"));
  frit_error_free(error);
  frit_executable_free(e);
  REFUSED(frit_eig(REALS(2, 3)), "square");
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, the_factors_give_the_matrix, 0, COUNT_OF(identities));
  tcase_add_test(tests, a_bad_matrix_spoils_only_its_own_values);
  tcase_add_test(tests, a_handler_checks_its_arrays);
}
