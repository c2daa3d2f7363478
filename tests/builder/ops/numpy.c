/* The ops that have a namesake in NumPy, SciPy or JAX, against what that gives. Each test runs with
 * fixed extents and with run-time ones. */
#include "ir/shape.h"
#include "tests/builder/ops/trial.h"

#include <math.h>

enum { FIXED, OPEN, EXTENT_FORMS };

/* A parameter whose first axis, in the form OPEN, is the run-time dimension `name`. */
static frit_op rows(trial *t, int form, const char *name, test_array array) {
  ir_list dims = {0};
  ir_list_extend(&dims, array.dims);
  if (form == OPEN) dims.items[0] = frit_dimension(t->builder, name);
  return given_as(t, ir_view(&dims), array);
}

START_TEST(rearranging) {
  trial *t = trial_begin(AS_PARAMETERS);
  frit_op x = rows(t, _i, "n", I32(FRIT_DIMS(3, 2), 1, 2, 3, 4, 5, 6));
  frit_op none = rows(t, _i, "m", test_zeros(FRIT_I32, FRIT_DIMS(0)));
  expect(t, frit_at(x, 0, -1), I32(FRIT_DIMS(2), 5, 6));
  expect(t, frit_at(x, -1, 0), I32(FRIT_DIMS(3), 1, 3, 5));
  expect(t, frit_slice_axis(x, 0, 1, -1), I32(FRIT_DIMS(1, 2), 3, 4));
  expect(t, frit_reshape(x, FRIT_DIMS(2, FRIT_INFER)), I32(FRIT_DIMS(2, 3), 1, 2, 3, 4, 5, 6));
  expect(t, frit_roll(x, 0, 1), I32(FRIT_DIMS(3, 2), 5, 6, 1, 2, 3, 4));
  expect(t, frit_roll(x, 0, -7), I32(FRIT_DIMS(3, 2), 3, 4, 5, 6, 1, 2));
  expect(t, frit_roll(none, 0, 2), test_zeros(FRIT_I32, FRIT_DIMS(0)));
  expect(t, frit_keep_dims(frit_sum(x, FRIT_DIMS(-1)), FRIT_DIMS(-1)),
         I32(FRIT_DIMS(3, 1), 3, 7, 11));
  expect(t, frit_pad_edge(x, FRIT_DIMS(2, 0), FRIT_DIMS(0, 1)),
         I32(FRIT_DIMS(5, 3), 1, 2, 2, 1, 2, 2, 1, 2, 2, 3, 4, 4, 5, 6, 6));
  expect(t, frit_pad_wrap(x, FRIT_DIMS(1, 1), FRIT_DIMS(1, 0)),
         I32(FRIT_DIMS(5, 3), 6, 5, 6, 2, 1, 2, 4, 3, 4, 6, 5, 6, 2, 1, 2));
  trial_end(t, TEST_EXACT);
}
END_TEST

START_TEST(scattering) {
  trial *t = trial_begin(AS_PARAMETERS);
  frit_op x = rows(t, _i, "n", F32(FRIT_DIMS(3, 2), 1, 2, 3, 4, 5, 6));
  frit_op at = rows(t, _i, "m", I32(FRIT_DIMS(4), 2, 0, 2, -1));
  frit_op updates = rows(t, _i, "m", F32(FRIT_DIMS(4, 2), 10, 20, 30, 40, 50, 60, 70, 80));
  expect(t, frit_scatter_add(x, at, updates, 0), F32(FRIT_DIMS(3, 2), 31, 42, 3, 4, 65, 86));
  expect(t, frit_scatter_set(x, at, updates, 0), F32(FRIT_DIMS(3, 2), 30, 40, 3, 4, 50, 60));
  expect(t, frit_scatter_set(x, at, frit_scalar_like(x, 9), -1),
         F32(FRIT_DIMS(3, 2), 9, 2, 9, 4, 9, 6));
  expect(t, frit_segment_sum(updates, at, frit_op_shape(x).dims.items[0]),
         F32(FRIT_DIMS(3, 2), 30, 40, 0, 0, 60, 80));
  expect(t, frit_bincount(at, 4), I32(FRIT_DIMS(4), 1, 0, 2, 0));
  trial_end(t, TEST_EXACT);
}
END_TEST

START_TEST(searching) {
  trial *t = trial_begin(AS_PARAMETERS);
  frit_op x = given(t, F32(FRIT_DIMS(7), -INFINITY, 1, 1.5, 2, 3, INFINITY, NAN));
  frit_op table = rows(t, _i, "n", F32(FRIT_DIMS(5), 1, 2, 2, 4, NAN));
  frit_op none = rows(t, _i, "k", test_zeros(FRIT_F32, FRIT_DIMS(0)));
  expect(t, frit_searchsorted(table, x, false), I32(FRIT_DIMS(7), 0, 0, 1, 1, 3, 4, 4));
  expect(t, frit_searchsorted(table, x, true), I32(FRIT_DIMS(7), 0, 1, 1, 3, 3, 4, 5));
  expect(t, frit_searchsorted(none, x, true), I32(FRIT_DIMS(7), 0));
  frit_op ys = rows(t, _i, "m", F32(FRIT_DIMS(4), 10, 20, 30, 50));
  expect(t, frit_interpolate(x, rows(t, _i, "m", F32(FRIT_DIMS(4), 1, 2, 2, 4)), ys),
         F32(FRIT_DIMS(7), 10, 10, 15, 30, 40, 50, NAN));
  trial_end(t, TEST_EXACT);
}
END_TEST

START_TEST(statistics_and_keys) {
  trial *t = trial_begin(AS_PARAMETERS);
  frit_op x = rows(t, _i, "n", F32(FRIT_DIMS(4), 1e6 + 1, 1e6 + 3, 1e6 + 5, 1e6 + 7));
  expect(t, frit_variance(x, FRIT_DIMS(0), 0), TEST_SCALAR(FRIT_F32, 5));
  expect(t, frit_variance(x, FRIT_DIMS(-1), 2), TEST_SCALAR(FRIT_F32, 10));
  expect(t, frit_random_split(given(t, test_zeros(FRIT_U32, FRIT_DIMS(2))), FRIT_DIMS(2)),
         TEST_ARRAY(FRIT_U32, FRIT_DIMS(2, 2), 1797259609, 2579123966, 928981903, 3453687069));
  trial_end(t, TEST_EXACT);
}
END_TEST

START_TEST(linear_algebra) {
  trial *t = trial_begin(AS_PARAMETERS);
  frit_op vectors = rows(t, _i, "n", F64(FRIT_DIMS(2, 3), 1, 0, 0, 1, 2, 3));
  expect(t, frit_cross(vectors, given(t, F64(FRIT_DIMS(3), 4, 5, 6))),
         F64(FRIT_DIMS(2, 3), 0, -6, 5, -3, 6, -3));
  /* A turn by 100 radians, a shear, zeros, and a matrix whose NaN must stay its own. */
  frit_op generators = rows(
      t, _i, "m", F64(FRIT_DIMS(4, 2, 2), 0, -100, 100, 0, 1, 1, 0, 1, 0, 0, 0, 0, NAN, 1, 1, 1));
  expect(t, frit_matrix_exp(generators),
         F64(FRIT_DIMS(4, 2, 2), cos(100), -sin(100), sin(100), cos(100), M_E, M_E, 0, M_E, 1, 0, 0,
             1, NAN, NAN, NAN, NAN));
  expect(t, frit_matrix_exp(given(t, F32(FRIT_DIMS(2, 2), 0, -9, 9, 0))),
         F32(FRIT_DIMS(2, 2), cos(9), -sin(9), sin(9), cos(9)));
  expect(t, frit_matrix_exp(given(t, C128(FRIT_DIMS(1, 1), 0, 20))),
         C128(FRIT_DIMS(1, 1), cos(20), sin(20)));
  int open_rows = _i && !test_is_only_on_gpu(); /* a GPU needs matrices of fixed sizes */
  frit_op repeated = rows(t, open_rows, "k", F64(FRIT_DIMS(3, 2), 1, 1, 2, 2, 3, 3));
  frit_lstsq_result fit =
      frit_lstsq_svd(repeated, rows(t, open_rows, "k", F64(FRIT_DIMS(3), 2, 4, 6)), 1e-12);
  expect(t, fit.x, F64(FRIT_DIMS(2), 1, 1));
  expect(t, fit.rank, TEST_SCALAR(FRIT_I32, 1));
  trial_end(t, TEST_EPSILONS(100));
}
END_TEST

START_TEST(mistakes_name_the_op_and_the_shapes) {
  REFUSED(frit_at(REALS(3), 0, 3), "at: index 3 is out of range for axis 0 of f32[3]");
  REFUSED(frit_at(REALS(3), 0, -4), "at: index -4 is out of range");
  REFUSED(frit_pad_wrap(REALS(2), FRIT_DIMS(3), FRIT_DIMS(0)), "cannot wrap 3 elements");
  REFUSED(frit_pad_edge(REALS(0), FRIT_DIMS(1), FRIT_DIMS(0)), "has no edge");
  REFUSED(frit_segment_sum(REALS(3, 2), OPERAND(FRIT_I32, FRIT_DIMS(2)), 4), "the leading dims");
  REFUSED(frit_cross(REALS(3), REALS(2)), "cross: needs vectors of 3");
  REFUSED(frit_interpolate(REALS(1), REALS(2), REALS(3)), "got f32[2] and f32[3]");
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, rearranging, FIXED, EXTENT_FORMS);
  tcase_add_loop_test(tests, scattering, FIXED, EXTENT_FORMS);
  tcase_add_loop_test(tests, searching, FIXED, EXTENT_FORMS);
  tcase_add_loop_test(tests, statistics_and_keys, FIXED, EXTENT_FORMS);
  tcase_add_loop_test(tests, linear_algebra, FIXED, EXTENT_FORMS);
  tcase_add_test(tests, mistakes_name_the_op_and_the_shapes);
}
