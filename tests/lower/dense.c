/* Large products, attention and lopsided factorisations, against plain loops. */
#include "tests/jit/sample.h"
#include "tests/lower/dump.h"

#include <complex.h>

/* Small whole numbers, whose sums are exact in any order. */
static test_array whole(frit_type type, frit_dims dims, uint64_t seed) {
  test_array x = test_uniform(type, dims, -3, 4, seed);
  for (size_t i = 0; i < x.count; i++)
    test_set(x, i, round(creal(test_get_complex(x, i))) + I * round(cimag(test_get_complex(x, i))));
  return x;
}

static void expect_in_compiled_modes(const frit_computation *c, test_arrays args,
                                     test_array expected, test_tolerance tolerance) {
  for (size_t mode = 1; mode < test_mode_count(); mode++)
    test_expect_close(test_mode_name(mode), test_run(mode, c, args).items[0], expected, tolerance);
}

static const struct product_case {
  frit_type operands, result;
  int64_t m, k, n;
  bool turns_lhs, turns_rhs, is_constant, is_run_time;
} products[] = {
    {FRIT_F32, FRIT_F32, 67, 1100, .n = 141},
    {FRIT_F32, FRIT_F32, 67, 600, .n = 141, .turns_lhs = true, .turns_rhs = true},
    {FRIT_F64, FRIT_F64, 131, 300, .n = 70, .turns_rhs = true, .is_run_time = true},
    {FRIT_F32, FRIT_F32, 50, 500, .n = 75, .is_constant = true},
    {FRIT_F32, FRIT_F32, 3, 700, .n = 1500, .turns_lhs = true},
    {FRIT_F32, FRIT_F32, 900, 300, .n = 5},
    {FRIT_C64, FRIT_C64, 41, 330, .n = 53, .turns_rhs = true},
    {FRIT_BF16, FRIT_F32, 64, 520, .n = 64},
    {FRIT_I8, FRIT_I32, 70, 1031, .n = 45},
    {FRIT_I8, FRIT_I32, 70, 333, .n = 45, .turns_lhs = true, .turns_rhs = true},
};

START_TEST(a_large_product_is_exact_on_whole_numbers) {
  struct product_case p = products[_i];
  test_array a = whole(p.operands, p.turns_lhs ? FRIT_DIMS(p.k, p.m) : FRIT_DIMS(p.m, p.k), 1);
  test_array w = whole(p.operands, p.turns_rhs ? FRIT_DIMS(p.n, p.k) : FRIT_DIMS(p.k, p.n), 2);
  test_array bias = whole(p.result, FRIT_DIMS(p.n), 3),
             y = test_zeros(p.result, FRIT_DIMS(p.m, p.n));
  for (int64_t i = 0; i < p.m * p.n; i++) {
    double complex sum = test_get_complex(bias, (size_t)(i % p.n));
    for (int64_t t = 0, row = i / p.n, column = i % p.n; t < p.k; t++)
      sum += test_get_complex(a, (size_t)(p.turns_lhs ? t * p.m + row : row * p.k + t)) *
             test_get_complex(w, (size_t)(p.turns_rhs ? column * p.k + t : t * p.n + column));
    test_set(y, (size_t)i, sum);
  }
  frit_builder *b = frit_builder_new("product");
  int64_t m = frit_dimension(b, "m"), k = frit_dimension(b, "k"), n = frit_dimension(b, "n");
  frit_op lhs = frit_parameter(b, "a", a.type, p.is_run_time ? FRIT_DIMS(m, k) : a.dims);
  frit_op rhs = frit_parameter(b, "w", w.type, p.is_run_time ? FRIT_DIMS(n, k) : w.dims);
  frit_op sum =
      frit_dot_general_as(p.result, lhs, p.is_constant ? test_constant(b, w) : rhs, FRIT_SCALAR,
                          FRIT_SCALAR, FRIT_DIMS(!p.turns_lhs), FRIT_DIMS(p.turns_rhs));
  sum =
      frit_add(sum, frit_parameter(b, "bias", bias.type, p.is_run_time ? FRIT_DIMS(n) : bias.dims));
  expect_in_compiled_modes(test_build(b, FRIT_OPS(sum)), TEST_ARRAYS(a, w, bias), y,
                           TEST_ABSOLUTE(0.25));
}
END_TEST

static frit_op attend(frit_op q, frit_op k, frit_op v, double masked) {
  frit_builder *b = frit_op_builder(q);
  frit_op scores = frit_einsum("hqd,hkd->hqk", FRIT_OPS(q, k));
  frit_dims square = {frit_op_shape(scores).dims.items + 1, 2};
  frit_op sees = frit_greater(frit_iota(b, FRIT_I32, square, 0), frit_iota(b, FRIT_I32, square, 1));
  scores = frit_select(sees, scores, frit_scalar_like(scores, masked));
  return frit_matmul(frit_softmax(scores, FRIT_DIMS(2)), v);
}

/* The first row sees nothing. One value is infinite, and spoils even the rows that do not see it.
 */
START_TEST(attention_is_the_same_in_blocks) {
  enum { LENGTH = 1031, WIDTH = 3 };
  double masked = _i % 2 ? -1e30 : -INFINITY;
  test_array q = test_uniform(FRIT_F64, FRIT_DIMS(1, LENGTH, WIDTH), -4, 4, 1);
  test_array k = test_random(q.type, q.dims, 2), v = test_random(q.type, q.dims, 3);
  test_array y = test_zeros(q.type, q.dims);
  if (_i >= 2) test_set(v, v.count - 1, INFINITY);
  for (size_t row = 0; row < LENGTH; row++) {
    double sums[WIDTH] = {0}, total = 0;
    for (size_t key = 0; key < LENGTH; key++) {
      double score = 0;
      for (size_t d = 0; d < WIDTH; d++)
        score += test_get(q, row * WIDTH + d) * test_get(k, key * WIDTH + d);
      double weight = key < row ? exp(score) : !row && isfinite(masked);
      total += weight;
      for (size_t d = 0; d < WIDTH; d++) sums[d] += weight * test_get(v, key * WIDTH + d);
    }
    for (size_t d = 0; d < WIDTH; d++) test_set(y, row * WIDTH + d, sums[d] / total);
  }
  frit_builder *b = frit_builder_new("attention");
  frit_op queries = test_parameter(b, q), keys = test_parameter(b, k);
  expect_in_compiled_modes(
      test_build(b, FRIT_OPS(attend(queries, keys, test_parameter(b, v), masked))),
      TEST_ARRAYS(q, k, v), y, TEST_ABSOLUTE(1e-12));
}
END_TEST

START_TEST(attention_stores_no_scores) {
  frit_builder *b = frit_builder_new("attention");
  frit_op x = frit_parameter(b, "x", FRIT_F32, FRIT_DIMS(4, 2048 << 4 * _i, 128));
  const frit_computation *c = test_build(b, FRIT_OPS(attend(x, x, x, -INFINITY)));
  ck_assert_uint_lt(frit_executable_scratch_size(compiled(c, test_options(2)), FRIT_SCALAR),
                    1U << (20 + 4 * _i));
}
END_TEST

START_TEST(a_convolution_and_its_gradients_store_no_windows) {
  frit_builder *b = frit_builder_new("layer");
  frit_op x = frit_parameter(b, "x", FRIT_F32, FRIT_DIMS(4, 32, 128, 128));
  frit_op w = frit_parameter(b, "w", FRIT_F32, FRIT_DIMS(32, 32, 7, 7));
  frit_op y = frit_convolution(x, w, &(frit_window){.strides = FRIT_DIMS(1 + _i, 1 + _i)}, NULL);
  const frit_computation *gradient =
      test_keep(frit_grad(test_build(b, FRIT_OPS(frit_multiply(y, y))), 0, FRIT_SCALAR, NULL));
  size_t input = sizeof(float[4][32][128][128]);
  ck_assert_uint_lt(frit_executable_scratch_size(compiled(gradient, test_options(2)), FRIT_SCALAR),
                    4 * input);
}
END_TEST

START_TEST(a_small_system_takes_very_many_sides) {
  test_array a = TEST_ARRAY(FRIT_F64, FRIT_DIMS(2, 2), 2, 0, 1, 4);
  test_array x = whole(a.type, FRIT_DIMS(2, 1001), 1), sides = test_zeros(a.type, x.dims);
  for (size_t i = 0; i < 1001; i++) {
    test_set(sides, i, 2 * test_get(x, i));
    test_set(sides, 1001 + i, test_get(x, i) + 4 * test_get(x, 1001 + i));
  }
  frit_builder *b = frit_builder_new("sides");
  frit_op matrix = test_parameter(b, a);
  test_expect(test_build(b, FRIT_OPS(frit_solve(matrix, test_parameter(b, sides)))),
              TEST_ARRAYS(a, sides), TEST_ARRAYS(x), TEST_ABSOLUTE(1e-15));
}
END_TEST

START_TEST(a_tall_matrix_has_orthonormal_singular_vectors) {
  test_array a = test_random(_i ? FRIT_C128 : FRIT_F64, FRIT_DIMS(3001, 7), 1);
  test_array identity = test_zeros(a.type, FRIT_DIMS(7, 7));
  for (size_t i = 0; i < 7; i++) test_set(identity, 8 * i, 1);
  frit_builder *b = frit_builder_new("tall");
  frit_svd_result svd = frit_svd(test_parameter(b, a), false);
  frit_op again = frit_matmul(frit_multiply(svd.u, frit_convert(svd.values, a.type)), svd.vh);
  test_expect(test_build(b, FRIT_OPS(again, frit_matmul(frit_adjoint(svd.u), svd.u))),
              TEST_ARRAYS(a), TEST_ARRAYS(a, identity), TEST_ABSOLUTE(1e-13));
}
END_TEST

/* Each matrix has its large entries off the diagonal, so that every step must pivot. */
START_TEST(matrices_that_outgrow_the_cache_are_solved) {
  enum { BATCH = 67, ORDER = 141 };
  test_array a = test_uniform(FRIT_F64, FRIT_DIMS(BATCH, ORDER, ORDER), -1, 1, 1);
  test_array x = test_uniform(FRIT_F64, FRIT_DIMS(BATCH, ORDER), -1, 1, 2);
  test_array y = test_zeros(FRIT_F64, x.dims);
  for (size_t row = 0; row < x.count; row++) {
    test_set(a, row * ORDER + (row + 1) % ORDER, ORDER);
    double sum = 0;
    for (size_t j = 0; j < ORDER; j++)
      sum += test_get(a, row * ORDER + j) * test_get(x, row / ORDER * ORDER + j);
    test_set(y, row, sum);
  }
  frit_builder *b = frit_builder_new("solve");
  frit_op matrices = test_parameter(b, a), sides = test_parameter(b, y);
  expect_in_compiled_modes(test_build(b, FRIT_OPS(frit_solve(matrices, sides))), TEST_ARRAYS(a, y),
                           x, TEST_ABSOLUTE(1e-12));
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, matrices_that_outgrow_the_cache_are_solved);
  tcase_add_loop_test(tests, a_large_product_is_exact_on_whole_numbers, 0,
                      sizeof products / sizeof *products);
  tcase_add_loop_test(tests, attention_is_the_same_in_blocks, 0, 4);
  tcase_add_loop_test(tests, attention_stores_no_scores, 0, 2);
  tcase_add_loop_test(tests, a_convolution_and_its_gradients_store_no_windows, 0, 2);
  tcase_add_test(tests, a_small_system_takes_very_many_sides);
  tcase_add_loop_test(tests, a_tall_matrix_has_orthonormal_singular_vectors, 0, 2);
}
