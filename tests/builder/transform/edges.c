/* Derivatives of array ops where a naive rule fails: beside parts that nothing uses, at zeros and
 * ties, and at the ends of a type's range. The expected values are worked by hand. */
#include "ir/ir.h"
#include "tests/builder/transform/checks.h"

#include <math.h>
#include <stdio.h>

#define F32(...) TEST_ARRAY(FRIT_F32, dims, __VA_ARGS__)
#define F64(...) TEST_ARRAY(FRIT_F64, dims, __VA_ARGS__)

/* The function of %x whose `body` makes %y. */
static const frit_computation *function(const char *shape, const char *body) {
  char text[1024];
  (void)snprintf(text, sizeof text, "func f(%%x: %s) { %s return %%y }", shape, body);
  return test_parse(text);
}

static const frit_computation *grad_of(const frit_computation *f) {
  return made(frit_grad(f, 0, FRIT_SCALAR, &transform_error));
}

static void expect_gradient(const char *shape, const char *body, test_array x, test_array slopes) {
  test_expect(grad_of(function(shape, body)), TEST_ARRAYS(x), TEST_ARRAYS(slopes),
              TEST_RELATIVE(16 * test_epsilon(x.type)));
}

/* Checks forward over reverse, and that reverse twice gives the sum of each row. */
static void expect_hessian(const char *shape, const char *body, test_array x, test_array hessian) {
  const frit_computation *f = function(shape, body);
  test_expect(made(frit_hessian(f, 0, 0, &transform_error)), TEST_ARRAYS(x), TEST_ARRAYS(hessian),
              TEST_EPSILONS(8));
  test_array sums = test_zeros(x.type, x.dims);
  for (size_t i = 0; i < hessian.count; i++)
    test_set(sums, i / x.count, test_get(sums, i / x.count) + test_get(hessian, i));
  test_expect(grad_of(grad_of(f)), TEST_ARRAYS(x), TEST_ARRAYS(sums), TEST_ABSOLUTE(1e-14));
}

static void expect_no_gradient(const char *shape, const char *body, test_array x) {
  test_array slopes = test_interpret(grad_of(function(shape, body)), TEST_ARRAYS(x)).items[0];
  size_t i = 0;
  while (i < slopes.count && isfinite(test_get(slopes, i))) i++;
  ck_assert_msg(i < slopes.count, "a finite gradient from %s", body);
}

START_TEST(unused_elements_pass_nothing_back) {
  frit_dims dims = FRIT_DIMS(3);
  const char *guarded = "%z = zeros_like %x %p = greater %x, %z %l = log %x %m = multiply %x, %l "
                        "%y = select %p, %m, %z";
  expect_gradient("f64[n]", guarded, F64(-1, 0, M_E), F64(0, 0, 2));
  expect_hessian("f64[3]", guarded, F64(-1, 0, 4),
                 TEST_ARRAY(FRIT_F64, FRIT_DIMS(3, 3), 0, 0, 0, 0, 0, 0, 0, 0, 0.25));
  expect_gradient("f32[3]",
                  "%z = zeros_like %x %p = less_equal %x, %z %s = sqrt %x %t = add %s, %s "
                  "%n = negate %t %y = select %p, %x, %n",
                  F32(-1, 0, 4), F32(1, 1, -0.5));
  expect_gradient("f64[3]", "%s = sqrt %x %y = slice %s {starts = [1], limits = [3]}", F64(0, 4, 1),
                  F64(0, 0.25, 0.5));
  expect_gradient("f64[3]", "%s = rsqrt %x %y = min %s {axes = [0]}", F64(0, 4, 1),
                  F64(0, -0.0625, 0));
  expect_no_gradient("f64[3]", "%s = sqrt %x %y = multiply %s, %s", F64(0, 4, 1));
}
END_TEST

START_TEST(softplus_is_smooth_at_zero) {
  frit_dims dims = FRIT_DIMS(3);
  const char *softplus = "%z = zeros_like %x %m = maximum %x, %z %a = abs %x %n = negate %a "
                         "%e = exp %n %l = log1p %e %y = add %m, %l";
  expect_gradient("f32[3]", softplus, F32(-40, 0, 100), F32(exp(-40), 0.5, 1));
  expect_hessian("f64[3]", softplus, F64(-log(3), 0, log(4)),
                 TEST_ARRAY(FRIT_F64, FRIT_DIMS(3, 3), 0.1875, 0, 0, 0, 0.25, 0, 0, 0, 0.16));
}
END_TEST

START_TEST(the_softmax_family_holds_at_masks_and_certainties) {
  frit_dims dims = FRIT_DIMS(2, 2);
  expect_gradient("f32[2,2]", "%a = logsumexp %x {axes = [1]} %y = logsumexp %a {axes = [0]}",
                  F32(-INFINITY, -INFINITY, 1e30, 1e30), F32(0, 0, 0.5, 0.5));
  test_array x = F32(30, 0, 0, -INFINITY), slopes = F32(exp(-30), -exp(-30), 0, 0);
  expect_gradient("f32[2,2]",
                  "%s = softmax %x {axes = [1]} %y = slice %s {starts = [0,0], limits = [2,1]}", x,
                  slopes);
  expect_gradient("f32[2,2]",
                  "%s = log_softmax %x {axes = [1]} %y = slice %s {starts = [0,0], limits = [2,1]}",
                  x, slopes);
}
END_TEST

START_TEST(norms_hold_at_zeros_and_at_any_scale) {
  frit_dims dims = FRIT_DIMS(3, 2);
  expect_gradient("f32[3,2]", "%y = vector_norm %x {axes = [1]}",
                  F32(0, 0, 0x3p-149, -0x4p-149, 2.4e38, 3.2e38), F32(0, 0, 0.6, -0.8, 0.6, 0.8));
  expect_gradient("f32[3,2]", "%y = matrix_norm %x", F32(0), F32(0));
  dims = FRIT_DIMS(2, 2);
  expect_hessian("f64[2]", "%n = vector_norm %x {axes = [0]} %y = multiply %n, %n",
                 test_zeros(FRIT_F64, FRIT_DIMS(2)), F64(2, 0, 0, 2));
  expect_hessian("f64[2]",
                 "%i = constant {type = f64, value = [0, 4]} %z = complex %x, %i "
                 "%y = vector_norm %z {axes = [0]}",
                 TEST_ARRAY(FRIT_F64, FRIT_DIMS(2), 0, 3), F64(0.2, 0, 0, 0.128));
}
END_TEST

START_TEST(products_hold_at_zeros_along_any_dimension) {
  const char *shape = _i ? "f64[n]" : "f64[3]", *product = "%y = product %x {axes = [0]}";
  frit_dims dims = FRIT_DIMS(3), square = FRIT_DIMS(3, 3);
  expect_gradient(shape, product, F64(0x1p-600, 0x1p-600, 3), F64(0x3p-600, 0x3p-600, 0));
  expect_hessian(shape, product, F64(2, 0, 3),
                 TEST_ARRAY(FRIT_F64, square, 0, 3, 0, 3, 0, 2, 0, 2, 0));
  test_expect(grad_of(grad_of(grad_of(function(shape, product)))), TEST_ARRAYS(F64(0)),
              TEST_ARRAYS(F64(2)), TEST_EXACT);
  expect_gradient(shape, "%y = cumprod %x", F64(2, 0, 3), F64(1, 8, 0));
  for (int64_t n = 0; n < 2; n++) {
    test_array x = TEST_ARRAY(FRIT_F64, FRIT_DIMS(n), 5);
    expect_gradient("f64[n]", _i ? product : "%y = cumprod %x", x, TEST_ARRAY(x.type, x.dims, 1));
  }
}
END_TEST

/* The body keeps the last element that is not zero. */
START_TEST(a_body_that_does_not_commute_keeps_its_order) {
  frit_dims dims = FRIT_DIMS(2, 5);
  const frit_computation *f = test_parse(
      "func last(%a: f64, %b: f64) { %z = zeros_like %b %p = equal %b, %z %y = select %p, %a, %b "
      "return %y } func f(%x: f64[2,5]) { %z = constant {value = 0} : f64 "
      "%y = reduce %x, %z {axes = [0, 1], body = @last} return %y }");
  test_expect(made(frit_value_and_grad(f, 0, FRIT_SCALAR, &transform_error)),
              TEST_ARRAYS(F64(1, 2, 3, 4, 5, 0, 6, 7, 0, 0)),
              TEST_ARRAYS(TEST_SCALAR(FRIT_F64, 7), F64(0, 0, 0, 0, 0, 0, 0, 1, 0, 0)),
              TEST_ABSOLUTE(1e-300));
}
END_TEST

/* Each picks column 2 of %v as %t. */
static const char *const picks[] = {
    "%t = slice %v {starts = [0,2], limits = [3,3]}",
    "%i = constant {type = i32, value = [2]} %t = take %v, %i {axis = 1}",
    ("%z = constant {value = 0} : i32 %i = constant {value = 2} : i32 "
     "%t = dynamic_slice %v, %z, %i {sizes = [3,1]}")};

/* y = (t . [1, 2, 3])^2, where t is e2 and moves by da(2, i) / 4 along each other e(i). */
START_TEST(a_simple_eigenvector_is_not_spoiled_by_repeated_ones) {
  char body[512];
  (void)snprintf(body, sizeof body,
                 "%%w, %%v = eigh %%x {vectors = true} %s "
                 "%%c = constant {type = f64, value = [[1],[2],[3]]} %%m = multiply %%t, %%c "
                 "%%s = sum %%m {axes = [0,1]} %%y = square %%s",
                 picks[_i]);
  frit_dims dims = FRIT_DIMS(3, 3);
  expect_gradient("f64[3,3]", body, F64(1, 0, 0, 0, 1, 0, 0, 0, 5),
                  F64(0, 0, 0, 0, 0, 0, 1.5, 3, 0));
  expect_no_gradient("f64[3,3]", body, F64(1, 0, 0, 0, 5, 0, 0, 0, 5));
}
END_TEST

/* The matrix logarithm at the identity gives every vector a cotangent of 0, yet has a slope. */
START_TEST(a_repeated_vector_that_is_used_has_no_derivative) {
  frit_dims dims = FRIT_DIMS(2, 2);
  expect_no_gradient("f64[2,2]",
                     "%w, %v = eigh %x {vectors = true} %l = log %w "
                     "%y = einsum %v, %l, %v {equation = \"ik,k,jk->ij\"}",
                     F64(1, 0, 0, 1));
}
END_TEST

/* y = sum(u0 v0^T), for a matrix whose one element is 4. */
START_TEST(the_top_singular_pair_holds_at_rank_one) {
  int rows = 3 + (_i == 1), columns = 3 + (_i == 2);
  char shape[32], text[256];
  (void)snprintf(shape, sizeof shape, "f64[%d,%d]", rows, columns);
  (void)snprintf(text, sizeof text,
                 "%%s, %%u, %%v = svd %%x {vectors = true} "
                 "%%a = slice %%u {starts = [0,0], limits = [%d,1]} "
                 "%%b = slice %%v {starts = [0,0], limits = [1,%d]} %%y = multiply %%a, %%b",
                 rows, columns);
  test_array x = test_zeros(FRIT_F64, FRIT_DIMS(rows, columns)),
             slopes = test_zeros(x.type, x.dims);
  test_set(x, 0, 4);
  for (size_t i = 1; i < x.count; i++)
    if (i < (size_t)columns || i % (size_t)columns == 0) test_set(slopes, i, 0.25);
  expect_gradient(shape, text, x, slopes);
}
END_TEST

START_TEST(reflectors_have_no_derivative_where_they_jump) {
  frit_dims dims = FRIT_DIMS(3, 2);
  test_array x = F64(2, 1, 0, 3, 0, 0);
  expect_no_gradient("f64[3,2]", "%y, %r = qr_explicit %x {full_matrices = true}", x);
  expect_no_gradient("f64[3,2]", "%p, %t = qr %x %y = apply_q %p, %t, %x", x);
  expect_gradient("f64[3,2]", "%q, %y = qr_explicit %x {full_matrices = true}", x,
                  F64(1, 1, 1, 1, 0, 0));
}
END_TEST

START_TEST(det_holds_for_graded_matrices) {
  frit_dims dims = FRIT_DIMS(4, 4);
  const double s = 0x1p-80, l = 0x1p80;
  // clang-format off
  test_array columns = F32(s,s,l,l,  0,s,l,l,  0,0,l,l,  0,0,0,l);
  test_array rows    = F32(l,l,l,l,  0,l,l,l,  0,0,s,s,  0,0,0,s);
  expect_gradient("f32[4,4]", "%y = det %x", columns, F32(l,0,0,0,  -l,l,0,0,  0,-l,s,0,  0,0,-s,s));
  expect_gradient("f32[4,4]", "%y = det %x", rows,    F32(s,0,0,0,  -s,s,0,0,  0,-l,l,0,  0,0,-l,l));
  expect_gradient("f32[4,4]", "%y = det %x", F32(s,0,0,0,  0,s,0,0,  0,0,0,0,  0,0,0,l),
                                             F32(0,0,0,0,  0,0,0,0,  0,0,s,0,  0,0,0,0));
  // clang-format on
}
END_TEST

START_TEST(a_small_det_has_all_its_derivatives_at_singular_matrices) {
  frit_dims dims = FRIT_DIMS(2, 2);
  expect_gradient("f64[2,2]", "%y = det %x", F64(1, 2, 3, 6), F64(6, -3, -2, 1));
  // clang-format off
  expect_hessian("f64[2,2]", "%y = det %x", F64(0, 0, 0, 0),
      TEST_ARRAY(FRIT_F64, FRIT_DIMS(2, 2, 2, 2), 0,0,0,1,  0,0,-1,0,  0,-1,0,0,  1,0,0,0));
  dims = FRIT_DIMS(3, 3);
  expect_gradient("f64[3,3]", "%y = det %x", F64(1,2,3,  4,5,6,  7,8,9), F64(-3,6,-3,  6,-12,6,  -3,6,-3));
  /* The sum of the cofactors of diag(0,0,c) moves with its first block only. */
  test_expect(grad_of(grad_of(function("f64[3,3]", "%y = det %x"))),
              TEST_ARRAYS(F64(0,0,0,  0,0,0,  0,0,5)), TEST_ARRAYS(F64(5,-5,0,  -5,5,0,  0,0,0)), TEST_EXACT);
  // clang-format on
}
END_TEST

/* Scaling x by c scales y by c^degree, or only shifts it. */
static const struct {
  const char *dims, *body;
  double degree;
} homogeneous[] = {
    {"[3,3]", "%y = cholesky %x", 0.5},
    {"[3,3]", "%s, %y = slogdet %x", 0},
    {"[3,3]", "%s, %y = slogdet_lu %x", 0},
    {"[3,3]", "%t = matrix_transpose %x %y = solve %x, %t", 0},
    {"[4,3]", "%p, %i, %j = lu %x %y = tril %p {offset = -1}", 0},
    {"[3,3]", "%p, %i, %j = lu %x %y = triu %p", 1},
    {"[4,3]", "%y, %r = qr_explicit %x {full_matrices = true}", 0},
    {"[3,4]", "%q, %y = qr_explicit %x", 1},
    {"[3,3]", "%y = eigh %x", 1},
    {"[3,3]", "%w, %v = eigh %x {vectors = true} %a = abs %v %y = sin %a", 0},
    {"[3,4]", "%y = svd %x", 1},
    {"[4,3]", "%s, %u, %v = svd %x {vectors = true} %y = matmul %u, %v", 0},
    {"[3,4]", "%y = matrix_norm %x", 1},
    {"[3,4]", "%y = vector_norm %x {axes = [1]}", 1},
};

static test_array times(test_array x, double factor) {
  test_array y = test_zeros(x.type, x.dims);
  for (size_t i = 0; i < x.count; i++) test_set(y, i, test_get_complex(x, i) * factor);
  return y;
}

/* rules.c checks the gradients at ordinary scales against differences. */
START_TEST(matrix_rules_hold_at_any_scale) {
  static const frit_type types[] = {FRIT_F32, FRIT_F64, FRIT_C64, FRIT_C128};
  for (size_t t = 0; t < COUNT_OF(types); t++) {
    char shape[32];
    (void)snprintf(shape, sizeof shape, "%s%s", frit_type_name(types[t]), homogeneous[_i].dims);
    const frit_computation *g = grad_of(function(shape, homogeneous[_i].body));
    test_array x = random_arguments(g, -1, 1, 1).items[0];
    for (size_t i = 0; i < 3; i++) test_set(x, i * (size_t)(x.dims.items[1] + 1), 4 + (double)i);
    test_array ordinary = test_interpret(g, TEST_ARRAYS(x)).items[0];
    for (int sign = -1; sign <= 1; sign += 2) {
      double scale = ldexp(1, sign * (ir_real_type(x.type) == FRIT_F32 ? 100 : 960));
      test_array got = test_interpret(g, TEST_ARRAYS(times(x, scale))).items[0];
      test_expect_close(homogeneous[_i].body, times(got, pow(scale, 1 - homogeneous[_i].degree)),
                        ordinary, TEST_ABSOLUTE(64 * test_epsilon(x.type)));
    }
  }
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, unused_elements_pass_nothing_back);
  tcase_add_test(tests, softplus_is_smooth_at_zero);
  tcase_add_test(tests, the_softmax_family_holds_at_masks_and_certainties);
  tcase_add_test(tests, norms_hold_at_zeros_and_at_any_scale);
  tcase_add_loop_test(tests, products_hold_at_zeros_along_any_dimension, 0, 2);
  tcase_add_test(tests, a_body_that_does_not_commute_keeps_its_order);
  tcase_add_loop_test(tests, a_simple_eigenvector_is_not_spoiled_by_repeated_ones, 0,
                      (int)COUNT_OF(picks));
  tcase_add_test(tests, a_repeated_vector_that_is_used_has_no_derivative);
  tcase_add_loop_test(tests, the_top_singular_pair_holds_at_rank_one, 0, 3);
  tcase_add_test(tests, reflectors_have_no_derivative_where_they_jump);
  tcase_add_test(tests, det_holds_for_graded_matrices);
  tcase_add_test(tests, a_small_det_has_all_its_derivatives_at_singular_matrices);
  tcase_add_loop_test(tests, matrix_rules_hold_at_any_scale, 0, (int)COUNT_OF(homogeneous));
}
