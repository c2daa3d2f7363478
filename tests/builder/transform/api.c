/* The public transforms: known answers, edge cases, and what they refuse. */
#include "ir/ir.h"
#include "tests/builder/transform/checks.h"

#include <frit/compile.h>
#include <frit/stablehlo.h>
#include <frit/text.h>
#include <math.h>
#include <string.h>

static const test_tolerance close_enough = {.absolute = 1e-13, .epsilons = 64};

static const frit_computation *grad_of(const frit_computation *f) {
  return made(frit_grad(f, FRIT_ONLY_RESULT, FRIT_SCALAR, &transform_error));
}

static void expect_gradient(const char *text, test_array x, test_array expected) {
  test_expect(grad_of(test_parse(text)), TEST_ARRAYS(x), TEST_ARRAYS(expected), close_enough);
}

static void expect_refusal(const frit_computation *result, frit_code code, const char *part) {
  ck_assert_ptr_null(result);
  const char *message = frit_error_message(transform_error);
  ck_assert_msg(strstr(message, part), "\"%s\" lacks \"%s\"", message, part);
  ck_assert_int_eq(frit_error_code(transform_error), code);
  frit_error_free(transform_error);
  transform_error = NULL;
}

static size_t count_ops(const ir_function *f, const char *name) {
  size_t count = 0;
  for (size_t n = 0; n < f->nodes.count; n++) count += !strcmp(f->nodes.items[n]->op->name, name);
  return count;
}

START_TEST(det_has_its_gradient_at_singular_matrices) {
  const char *det = "func f(%a: f64[n,4,4]) { %d = det %a return %d }";
  frit_dims dims = FRIT_DIMS(4, 4, 4);
  // clang-format off
  expect_gradient(det,
      TEST_ARRAY(FRIT_F64, dims,
                 0,0,0,0, 0,1,0,0, 0,0,2,0, 0,0,0,3,  /* rank 3 */
                 2,0,0,0, 0,0,1,0, 0,3,0,0, 0,0,0,5,  /* regular */
                 0,1,0,0, 0,0,2,0, 0,0,0,3, 0,0,0,0,  /* rank 3, and every pivot is zero */
                 1,2,3,4, 2,4,6,8, 0,1,0,0, 0,2,0,0), /* rank 2 */
      TEST_ARRAY(FRIT_F64, dims,
                 6,0,0,0, 0,0,0,0, 0,0,0,0, 0,0,0,0,
                 -15,0,0,0, 0,0,-30,0, 0,-10,0,0, 0,0,0,-6,
                 0,0,0,0, 0,0,0,0, 0,0,0,0, -6,0,0,0,
                 0,0,0,0, 0,0,0,0, 0,0,0,0, 0,0,0,0));
  // clang-format on
}
END_TEST

START_TEST(slogdet_gives_the_inverse_transpose) {
  frit_dims dims = FRIT_DIMS(2, 2);
  test_array a = TEST_ARRAY(FRIT_F32, dims, 3, 1, 4, 2);
  const frit_computation *f =
      test_parse(_i ? "func f(%a: f32[2,2]) { %s, %l = slogdet %a return %s, %l }"
                    : "func f(%a: f32[2,2]) { %s, %l = slogdet_lu %a return %s, %l }");
  test_expect(
      made(frit_value_and_grad(f, 1, FRIT_SCALAR, &transform_error)), TEST_ARRAYS(a),
      TEST_ARRAYS(TEST_SCALAR(FRIT_F32, log(2)), TEST_ARRAY(FRIT_F32, dims, 1, -2, -0.5, 1.5)),
      close_enough);
}
END_TEST

/* No reflector acts on the identity, and their derivatives do not exist there. Q's does. */
START_TEST(q_has_its_gradient_at_a_triangular_matrix) {
  frit_dims dims = FRIT_DIMS(2, 2);
  expect_gradient("func f(%a: f64[2,2]) { %q, %r = qr_explicit %a "
                  "%y = tril %q {offset = -1} return %y }",
                  TEST_ARRAY(FRIT_F64, dims, 1, 0, 0, 1), TEST_ARRAY(FRIT_F64, dims, 0, 0, 1, 0));
}
END_TEST

START_TEST(kinks_take_the_mean_of_their_sides_and_zeros_are_exact) {
  frit_dims dims = FRIT_DIMS(3);
  test_array x = TEST_ARRAY(FRIT_F64, dims, 2, 0, 2);
  expect_gradient("func f(%x: f64[3]) { %y = max %x {axes = [0]} return %y }", x,
                  TEST_ARRAY(FRIT_F64, dims, 0.5, 0, 0.5));
  expect_gradient("func f(%x: f64[3]) { %y = abs %x return %y }", x,
                  TEST_ARRAY(FRIT_F64, dims, 1, 0, 1));
  expect_gradient("func f(%x: f64[3]) { %z = zeros_like %x %y = maximum %x, %z return %y }", x,
                  TEST_ARRAY(FRIT_F64, dims, 1, 0.5, 1));
  expect_gradient("func f(%x: f64[3]) { %y = product %x {axes = [0]} return %y }", x,
                  TEST_ARRAY(FRIT_F64, dims, 0, 4, 0));
  expect_gradient("func f(%x: f64[n]) { %y = product %x {axes = [0]} return %y }", x,
                  TEST_ARRAY(FRIT_F64, dims, 0, 4, 0));
  expect_gradient("func f(%x: f64[3]) { %y = cumprod %x return %y }", x,
                  TEST_ARRAY(FRIT_F64, dims, 1, 6, 0));
  expect_gradient("func f(%x: f64[3]) { %z = zeros_like %x %y = power %x, %z return %y }", x,
                  TEST_ARRAY(FRIT_F64, dims, 0));
}
END_TEST

START_TEST(complex_gradients_follow_jax) {
  test_array z = TEST_SCALAR(FRIT_C128, 3, 4);
  expect_gradient("func f(%z: c128) { %r = abs %z %y = square %r return %y }", z,
                  TEST_SCALAR(FRIT_C128, 6, -8));
  expect_gradient("func f(%z: c128) { %y = square %z return %y }", z, TEST_SCALAR(FRIT_C128, 6, 8));
}
END_TEST

START_TEST(half_precision_keeps_its_type) {
  frit_dims dims = FRIT_DIMS(2);
  expect_gradient("func f(%x: bf16[2]) { %s = square %x %y = mean %s {axes = [0]} return %y }",
                  TEST_ARRAY(FRIT_BF16, dims, 3, -5), TEST_ARRAY(FRIT_BF16, dims, 3, -5));
}
END_TEST

START_TEST(stop_gradient_survives_batching) {
  frit_builder *b = frit_builder_new("f");
  frit_op x = frit_parameter(b, "x", FRIT_F64, FRIT_SCALAR);
  const frit_computation *f = test_build(b, FRIT_OPS(frit_multiply(x, frit_stop_gradient(x))));
  test_array xs = TEST_ARRAY(FRIT_F64, FRIT_DIMS(2), 3, 5);
  test_expect(grad_of(made(frit_vmap(f, xs.dims, FRIT_SCALAR, &transform_error))), TEST_ARRAYS(xs),
              TEST_ARRAYS(xs), TEST_EXACT);
}
END_TEST

START_TEST(batching_keeps_composites) {
  const frit_computation *f = test_parse(
      "func f(%a: f32[3,3], %b: f32[3]) { %g = einsum %a, %a {equation = \"ij,kj->ik\"} "
      "%s, %l = slogdet %g %x = solve %g, %b %y = softmax %x {axes = [0]} return %l, %y }");
  f = made(frit_vmap(f, FRIT_DIMS(7), FRIT_SCALAR, &transform_error));
  ck_assert_uint_eq(f->nodes.count, 6);
  ck_assert(count_ops(f, "einsum") && count_ops(f, "slogdet") && count_ops(f, "solve") &&
            count_ops(f, "softmax"));
}
END_TEST

START_TEST(jacobians_and_hessians) {
  const frit_computation *f =
      test_parse("func f(%k: i32, %x: f64[2]) { %s = square %x %p = product %s {axes = [0]} "
                 "%all = concatenate %x, %s return %k, %p, %all }");
  test_arrays args =
      TEST_ARRAYS(TEST_SCALAR(FRIT_I32, 0), TEST_ARRAY(FRIT_F64, FRIT_DIMS(2), 2, 3));
  test_expect(made(frit_jacobian(f, 1, 1, &transform_error)), args,
              TEST_ARRAYS(TEST_ARRAY(FRIT_F64, FRIT_DIMS(2), 36, 24)), close_enough);
  test_expect(made(frit_jacobian(f, 2, 1, &transform_error)), args,
              TEST_ARRAYS(TEST_ARRAY(FRIT_F64, FRIT_DIMS(4, 2), 1, 0, 0, 1, 4, 0, 0, 6)),
              close_enough);
  test_expect(made(frit_hessian(f, 1, 1, &transform_error)), args,
              TEST_ARRAYS(TEST_ARRAY(FRIT_F64, FRIT_DIMS(2, 2), 18, 24, 24, 8)), close_enough);
  f = test_parse("func f(%x: f64[n]) { %y = square %x return %y }");
  test_expect(made(frit_jacobian(f, 0, 0, &transform_error)), TEST_ARRAYS(args.items[1]),
              TEST_ARRAYS(TEST_ARRAY(FRIT_F64, FRIT_DIMS(2, 2), 4, 0, 0, 6)), close_enough);
  f = test_parse("func f(%x: f64[2,3]) { %s = square %x %y = sum %s {axes = [1]} return %y }");
  test_expect(
      made(frit_jacobian(f, 0, 0, &transform_error)),
      TEST_ARRAYS(TEST_ARRAY(FRIT_F64, FRIT_DIMS(2, 3), 1, 2, 3, 4, 5, 6)),
      TEST_ARRAYS(TEST_ARRAY(FRIT_F64, FRIT_DIMS(2, 2, 3), 2, 4, 6, 0, 0, 0, 0, 0, 0, 8, 10, 12)),
      close_enough);
}
END_TEST

/* Doubles the sum of `x` until it reaches 10. For a negative sum that would never end. */
#define DOUBLING                                                                                   \
  "func small(%s: f64) { %ten = constant {value = 10} : f64 %p = less %s, %ten return %p }\n"      \
  "func twice(%s: f64) { %y = add %s, %s return %y }\n"                                            \
  "func doubling(%x: f64[2]) { %s = sum %x {axes = [0]}\n"                                         \
  "%y = while %s {condition = @small, body = @twice} return %y }\n"

START_TEST(an_unbounded_loop_has_only_forward_mode) {
  const frit_computation *f = test_parse(DOUBLING);
  expect_refusal(frit_grad(f, 0, FRIT_SCALAR, &transform_error), FRIT_ERROR_UNSUPPORTED,
                 ":4:6: while: reverse mode needs a counted loop");
  test_expect(made(frit_jacobian(f, 0, 0, &transform_error)),
              TEST_ARRAYS(TEST_ARRAY(FRIT_F64, FRIT_DIMS(2), 1, 1)),
              TEST_ARRAYS(TEST_ARRAY(FRIT_F64, FRIT_DIMS(2), 8)), TEST_EXACT);
  expect_gradient(DOUBLING "func f(%x: f64[2]) { %d = call %x {expansion = @doubling} "
                           "%k = floor %d %y = multiply %x, %k return %y }",
                  TEST_ARRAY(FRIT_F64, FRIT_DIMS(2), 1, 1), TEST_ARRAY(FRIT_F64, FRIT_DIMS(2), 16));
}
END_TEST

START_TEST(a_branch_not_taken_neither_hangs_nor_spoils) {
  const char *loops = DOUBLING
      "func least(%x: f64[2]) { %y = min %x {axes = [0]} return %y }\n"
      "func f(%p: bool, %x: f64[2]) { %y = if %p, %x {branches = [@doubling, @least]} return %y }";
  test_expect(made(frit_vmap(test_parse(loops), FRIT_DIMS(3), FRIT_SCALAR, &transform_error)),
              TEST_ARRAYS(TEST_ARRAY(FRIT_BOOL, FRIT_DIMS(3), 1, 0, 1),
                          TEST_ARRAY(FRIT_F64, FRIT_DIMS(3, 2), 1, 2, -1, -2, 4, 3)),
              TEST_ARRAYS(TEST_ARRAY(FRIT_F64, FRIT_DIMS(3), 12, -2, 14)), TEST_EXACT);
  const char *roots = "func root(%x: f64) { %y = sqrt %x return %y } func flip(%x: f64) { %y = "
                      "negate %x return %y }"
                      "func f(%x: f64) { %z = zeros_like %x %p = greater %x, %z "
                      "%y = if %p, %x {branches = [@root, @flip]} return %y }";
  test_expect(
      grad_of(made(frit_vmap(test_parse(roots), FRIT_DIMS(2), FRIT_SCALAR, &transform_error))),
      TEST_ARRAYS(TEST_ARRAY(FRIT_F64, FRIT_DIMS(2), 4, -4)),
      TEST_ARRAYS(TEST_ARRAY(FRIT_F64, FRIT_DIMS(2), 0.25, -1)), close_enough);
}
END_TEST

/* n steps of x <- sin(x) have the slope cos(x0) cos(x1) ... */
START_TEST(checkpoints_serve_any_count) {
  const frit_computation *f =
      grad_of(test_parse("func step(%i: i32, %x: f64) { %y = sin %x return %y }"
                         "func f(%n: i32, %x: f64) { %y = for %n, %x {body = @step} return %y }"));
  static const int counts[] = {-3, 0, 1, 2, 255, 256, 1000};
  double x = 1, slope = 1;
  for (int i = 0; i < counts[_i]; i++) {
    slope *= cos(x);
    x = sin(x);
  }
  test_expect(f, TEST_ARRAYS(TEST_SCALAR(FRIT_I32, counts[_i]), TEST_SCALAR(FRIT_F64, 1)),
              TEST_ARRAYS(TEST_SCALAR(FRIT_F64, slope)), TEST_RELATIVE(1e-11));
}
END_TEST

static int64_t largest_array(const ir_function *f) {
  int64_t most = 0;
  for (size_t n = 0; n < f->nodes.count; n++)
    for (size_t i = 0; i < f->nodes.items[n]->result_count; i++) {
      int64_t count = ir_element_count(f->nodes.items[n]->results[i].shape.dims);
      if (count > most) most = count;
    }
  return most;
}

/* JAX carries a scan's inputs and outputs through the loop. Saving those would be quadratic. */
START_TEST(a_scan_from_jax_saves_only_its_state) {
  static const char text[] =
      "func.func @main(%xs: tensor<3xf64>) -> tensor<3xf64> {\n"
      " %zero = stablehlo.constant dense<0> : tensor<i64>\n"
      " %h0 = stablehlo.constant dense<1.0> : tensor<1xf64>\n"
      " %ys0 = stablehlo.constant dense<0.0> : tensor<3xf64>\n"
      " %r:4 = stablehlo.while(%a = %xs, %i = %zero, %h = %h0, %ys = %ys0)"
      " : tensor<3xf64>, tensor<i64>, tensor<1xf64>, tensor<3xf64> cond {\n"
      "  %n = stablehlo.constant dense<3> : tensor<i64>\n"
      "  %p = stablehlo.compare LT, %i, %n, SIGNED : (tensor<i64>, tensor<i64>) -> tensor<i1>\n"
      "  stablehlo.return %p : tensor<i1>\n"
      " } do {\n"
      "  %x = stablehlo.dynamic_slice %a, %i, sizes = [1] : (tensor<3xf64>, tensor<i64>) -> "
      "tensor<1xf64>\n"
      "  %g = stablehlo.multiply %h, %x : tensor<1xf64>\n"
      "  %zs = stablehlo.dynamic_update_slice %ys, %g, %i"
      " : (tensor<3xf64>, tensor<1xf64>, tensor<i64>) -> tensor<3xf64>\n"
      "  %one = stablehlo.constant dense<1> : tensor<i64>\n"
      "  %j = stablehlo.add %i, %one : tensor<i64>\n"
      "  stablehlo.return %a, %j, %g, %zs : tensor<3xf64>, tensor<i64>, tensor<1xf64>, "
      "tensor<3xf64>\n"
      " }\n"
      " return %r#3 : tensor<3xf64>\n"
      "}\n";
  const frit_computation *f =
      grad_of(made(frit_read_stablehlo(text, strlen(text), NULL, &transform_error)));
  ck_assert_int_eq(largest_array(f), 3);
  ck_assert_uint_eq(count_ops(f, "while"), 2);
  test_expect(f, TEST_ARRAYS(TEST_ARRAY(FRIT_F64, FRIT_DIMS(3), 2, 3, 5)),
              TEST_ARRAYS(TEST_ARRAY(FRIT_F64, FRIT_DIMS(3), 19, 12, 6)), TEST_EXACT);
}
END_TEST

#define CUBE(attrs)                                                                                \
  "func slope(%x: f64, %dx: f64) { %three = constant {value = 3} : f64 %s = square %x "            \
  "%k = multiply %three, %s %dy = multiply %k, %dx return %dy }"                                   \
  "func curved(%x: f64, %dx: f64) { %dy = sin %dx return %dy }"                                    \
  "func f(%x: f64) { %y = custom_call %x, %x {target = cube, count = 1" attrs "} return %y }"

static bool cube(void *context, const frit_invocation *call) {
  (void)context;
  *(double *)call->results[0].data = pow(*(const double *)call->operands[0].data, 3);
  return true;
}

START_TEST(a_custom_call_follows_its_rule) {
  expect_gradient(CUBE(", derivative = @slope"), TEST_SCALAR(FRIT_F64, 2),
                  TEST_SCALAR(FRIT_F64, 12));
  expect_refusal(frit_grad(test_parse(CUBE("")), 0, FRIT_SCALAR, &transform_error),
                 FRIT_ERROR_UNSUPPORTED, "custom_call: cannot differentiate \"cube\"");
  expect_refusal(
      frit_grad(test_parse(CUBE(", derivative = @curved")), 0, FRIT_SCALAR, &transform_error),
      FRIT_ERROR_UNSUPPORTED, "sin: reverse mode needs a custom call's derivative to be linear");
}
END_TEST

START_TEST(a_batched_custom_call_runs_for_each_example) {
  const frit_computation *f = made(frit_vmap(test_parse(CUBE(", derivative = @slope")),
                                             FRIT_DIMS(2, 2), FRIT_SCALAR, &transform_error));
  f = made(frit_value_and_grad(f, 0, FRIT_SCALAR, &transform_error));
  frit_options *options = frit_options_new();
  frit_options_set_custom_call(options, "cube", cube, NULL);
  frit_executable *e = frit_compile(f, options, &transform_error);
  double x[] = {1, 2, 3, 4}, y[4], slopes[4];
  ck_assert_msg(frit_run(e, (const void *[]){x}, (void *[]){y, slopes}, &transform_error), "%s",
                frit_error_message(transform_error));
  for (int i = 0; i < 4; i++) ck_assert(y[i] == pow(x[i], 3) && slopes[i] == 3 * x[i] * x[i]);
  frit_executable_free(e);
  frit_options_free(options);
}
END_TEST

START_TEST(bad_requests_are_named) {
  frit_error **error = &transform_error;
  const frit_code code = FRIT_ERROR_ARGUMENT;
  const frit_computation *f = test_parse("func f(%x: f32[2], %i: i32[3]) { return %x, %i, %x }");
  expect_refusal(frit_grad(f, 0, FRIT_DIMS(1), error), code, "grad: parameter 1 is i32[3]");
  expect_refusal(frit_grad(f, 1, FRIT_SCALAR, error), code, "grad: result 1 is i32[3]");
  expect_refusal(frit_grad(f, 3, FRIT_SCALAR, error), code, "no result 3; \"f\" has 3");
  expect_refusal(frit_grad(f, FRIT_ONLY_RESULT, FRIT_SCALAR, error), code, "say which");
  expect_refusal(frit_jvp(f, FRIT_DIMS(0, 0), error), code, "jvp: parameter 0 is listed twice");
  expect_refusal(frit_vjp(f, (frit_dims){NULL, 1}, error), code, "vjp: the list");
  expect_refusal(frit_jacobian(f, 0, -1, error), code, "jacobian: there is no parameter -1");
  expect_refusal(frit_hessian(NULL, 0, 0, error), code, "hessian: the computation is NULL");
  expect_refusal(frit_vmap(f, FRIT_DIMS(2), FRIT_DIMS(2), error), code,
                 "vmap: there is no parameter 2");
  expect_refusal(frit_vmap(f, (frit_dims){NULL, 1}, FRIT_SCALAR, error), code,
                 "vmap: dims is NULL");
  expect_refusal(frit_vmap(f, FRIT_DIMS(-5), FRIT_SCALAR, error), FRIT_ERROR_SHAPE, "negative");
  expect_refusal(frit_grad(test_parse("func g(%i: i32) { return %i }"), 0, FRIT_SCALAR, error),
                 code, "no floating-point parameter");
  ck_assert_ptr_null(
      frit_grad(frit_vmap(f, FRIT_DIMS(2), FRIT_DIMS(9), error), 0, FRIT_SCALAR, error));
  expect_refusal(NULL, code, "vmap");
  f = test_parse("func other(%a: f64[2,2]) { return %a }"
                 "func f(%a: f64[2,2]) { %d = det %a {expansion = @other} return %d }");
  expect_refusal(frit_jvp(f, FRIT_SCALAR, error), FRIT_ERROR_SHAPE, "det: the expansion \"other\"");
}
END_TEST

START_TEST(a_gradient_reads_back_from_text) {
  const frit_computation *f = grad_of(test_parse(
      "func f(%a: f64[2,2]) { %b = stop_gradient %a %c = add %a, %b %y = logdet %c return %y }"));
  char *text = frit_print(f, &transform_error);
  ck_assert_ptr_nonnull(text);
  test_expect(test_parse(text), TEST_ARRAYS(TEST_ARRAY(FRIT_F64, FRIT_DIMS(2, 2), 1, 0, 0, 2)),
              TEST_ARRAYS(TEST_ARRAY(FRIT_F64, FRIT_DIMS(2, 2), 0.5, 0, 0, 0.25)), close_enough);
  frit_text_free(text);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, det_has_its_gradient_at_singular_matrices);
  tcase_add_loop_test(tests, slogdet_gives_the_inverse_transpose, 0, 2);
  tcase_add_test(tests, q_has_its_gradient_at_a_triangular_matrix);
  tcase_add_test(tests, kinks_take_the_mean_of_their_sides_and_zeros_are_exact);
  tcase_add_test(tests, complex_gradients_follow_jax);
  tcase_add_test(tests, half_precision_keeps_its_type);
  tcase_add_test(tests, stop_gradient_survives_batching);
  tcase_add_test(tests, batching_keeps_composites);
  tcase_add_test(tests, jacobians_and_hessians);
  tcase_add_test(tests, an_unbounded_loop_has_only_forward_mode);
  tcase_add_test(tests, a_branch_not_taken_neither_hangs_nor_spoils);
  tcase_add_loop_test(tests, checkpoints_serve_any_count, 0, 7);
  tcase_add_test(tests, a_scan_from_jax_saves_only_its_state);
  tcase_add_test(tests, a_custom_call_follows_its_rule);
  tcase_add_test(tests, a_batched_custom_call_runs_for_each_example);
  tcase_add_test(tests, bad_requests_are_named);
  tcase_add_test(tests, a_gradient_reads_back_from_text);
}
