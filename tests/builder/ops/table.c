/* What holds for every composite, however wrongly text may use it and whenever memory runs out. */
#include "builder/composites.h"
#include "ir/infer.h"
#include "tests/builder/ops/trial.h"
#include "tests/support/ration.h"

#include <stdlib.h>
#include <string.h>

static frit_dims random_list(test_rng *rng, int64_t low, int64_t high) {
  size_t count = test_between(rng, 0, 3);
  int64_t *items = test_allocate(count, sizeof(int64_t));
  for (size_t i = 0; i < count; i++) items[i] = test_between(rng, low, high);
  return (frit_dims){items, count};
}

static frit_op random_operand(frit_builder *b, test_rng *rng, frit_type type) {
  ir_list dims = {0};
  int64_t rank = test_between(rng, 0, 9) ? test_between(rng, 0, 3) : FRIT_MAX_RANK;
  const int64_t extents[] = {2, 2, 2, 2, 0, 1, 3, frit_dimension(b, "n")};
  for (int64_t i = 0; i < rank; i++)
    ir_list_add(&dims, rank - i > 3 ? 1 : extents[test_next(rng) % COUNT_OF(extents)]);
  return frit_parameter(b, NULL, test_between(rng, 0, 4) ? type : FRIT_I32, ir_view(&dims));
}

static ir_attrs random_attrs(test_rng *rng, const frit_computation *const *bodies) {
  static const char *const equations[] = {NULL, "...", "...i,...j", "ii,i", "ij,jk,k->i"};
  return (ir_attrs){.equation = equations[test_next(rng) % COUNT_OF(equations)],
                    .layout = test_between(rng, 0, 1),
                    .dims = ir_extents_from_api(random_list(rng, 0, 2)),
                    .axis = test_between(rng, -3, 3),
                    .axes = random_list(rng, -3, 3),
                    .count = test_between(rng, -1, 2),
                    .starts = ir_extents_from_api(random_list(rng, -1, 1)),
                    .limits = ir_extents_from_api(random_list(rng, 0, 3)),
                    .reverse = test_between(rng, 0, 1),
                    .right_side = test_between(rng, 0, 1),
                    .full_matrices = test_between(rng, 0, 1),
                    .body = bodies[test_between(rng, 0, 2)],
                    .branches = {bodies, test_between(rng, 0, 3)}};
}

static void try_once(const ir_op *op, test_rng *rng, const frit_computation *const *bodies) {
  static const frit_type types[] = {FRIT_F32, FRIT_F32, FRIT_C64, FRIT_F16, FRIT_BOOL};
  frit_builder *b = frit_builder_new("use");
  frit_type type = types[test_next(rng) % COUNT_OF(types)];
  frit_op operands[4];
  size_t count = op->arity == IR_VARIADIC ? test_between(rng, 0, 3) : op->arity;
  for (size_t i = 0; i < count; i++) operands[i] = random_operand(b, rng, type);
  ir_attrs attrs = random_attrs(rng, bodies);
  const ir_node *node = builder_record(b, op, (frit_ops){operands, count}, &attrs);
  const char *message = frit_error_message(frit_builder_error(b));
  if (node)
    ck_assert_msg(ir_verify(node->attrs->expansion, NULL), "%s is malformed", op->name);
  else
    ck_assert_msg(strncmp(message, op->name, strlen(op->name)) == 0 && !strstr(message, "is NULL"),
                  "%s failed with: %s", op->name, message);
  frit_builder_free(b);
}

START_TEST(any_use_is_well_formed_or_refused_in_its_own_name) {
  enum { USES = 300 };
  frit_builder *b = frit_builder_new("body");
  frit_op x = OPERAND(FRIT_F32, FRIT_SCALAR), y = OPERAND(FRIT_F32, FRIT_SCALAR);
  const frit_computation *add = test_build(b, FRIT_OPS(frit_add(x, y)));
  test_rng rng = {1};
  for (size_t id = 0; id < COMPOSITE_COUNT; id++) {
    const ir_op *op = &all_composites[id]->op;
    ck_assert_ptr_eq(builder_find_op(op->name, strlen(op->name)), op);
    for (int i = 0; i < USES; i++) try_once(op, &rng, (const frit_computation *[]){add, add, NULL});
  }
}
END_TEST

/* Stored text holds these names, so none may change. */
START_TEST(released_names_are_still_read) {
  static const char names[] =
      "zeros_like full_like eye dimension_size shift_right clamp identity_n broadcast expand_dims "
      "squeeze slice_minor slice_axis permute convert_layout stack take take_along_axis sum "
      "product mean min max any all logsumexp softmax log_softmax cumsum cumprod cummin cummax "
      "argmin argmax sorted argsort top_k einsum matmul matrix_transpose adjoint matrix_diag "
      "matrix_diag_part matrix_set_diag tril triu trace vector_norm matrix_norm qr_explicit "
      "slogdet slogdet_lu logdet det triangular_solve solve inverse lu_solve cholesky_solve lstsq "
      "apply_q map if for scan square conjugate multiply_high is_finite next_after "
      "reduce_precision total_order_key reinterpret digamma polygamma zeta erf_inv bessel_i0e "
      "bessel_i1e complex_sign complex_sqrt complex_rsqrt complex_cbrt complex_exp complex_expm1 "
      "complex_log complex_log1p complex_logistic complex_sin complex_cos complex_tan "
      "complex_asin complex_acos complex_atan complex_sinh complex_cosh complex_tanh "
      "complex_asinh complex_acosh complex_atanh complex_power complex_atan2 complex_less "
      "complex_less_equal complex_greater complex_greater_equal complex_minimum complex_maximum "
      "convolution reduce_window select_and_scatter fft ifft rfft irfft random_fold_in "
      "random_bits random_uniform random_normal rng_bit_generator stop_gradient inverse_qr ";
  for (const char *name = names; *name; name += strcspn(name, " ") + 1) {
    size_t length = strcspn(name, " ");
    ck_assert_msg(builder_find_op(name, length), "%.*s is gone", (int)length, name);
  }
}
END_TEST

static frit_code record_nested_composites(void) {
  frit_error *error = NULL;
  frit_builder *b = frit_builder_new("step");
  frit_op state = REALS(3), a = REALS(3, 3);
  frit_op x = frit_solve(frit_einsum("ij,kj,kl", FRIT_OPS(a, a, a)), state);
  frit_computation *step = frit_build(b, FRIT_OPS(frit_lstsq(a, x), frit_argmax(x, 0)), &error);
  frit_builder_free(b);

  b = frit_builder_new("loop");
  frit_op results[2], start = frit_constant(b, FRIT_F32, FRIT_DIMS(3), (float[]){1, 2, 3});
  frit_scan(step, FRIT_OPS(start), FRIT_OPS(REALS(5, 3, 3)), true, results, 2);
  frit_op top = frit_top_k(frit_stack(FRIT_OPS(results[0], start), 0), 2).indices;
  frit_computation_free(frit_build(b, FRIT_OPS(top, results[1]), &error));
  frit_builder_free(b);
  frit_computation_free(step);
  frit_code code = frit_error_code(error);
  frit_error_free(error);
  return code;
}

START_TEST(any_allocation_may_fail) {
  frit_code code = FRIT_ERROR_MEMORY;
  for (long allowed = 0; code != FRIT_OK; allowed++) {
    test_ration memory = {allowed, 0};
    test_use_ration(&memory);
    code = record_nested_composites();
    frit_set_allocator(NULL, NULL, NULL);
    ck_assert_int_eq(code, memory.left < 0 ? FRIT_ERROR_MEMORY : FRIT_OK);
    ck_assert_int_eq(memory.live, 0);
  }
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, released_names_are_still_read);
  tcase_add_test(tests, any_use_is_well_formed_or_refused_in_its_own_name);
  tcase_add_test(tests, any_allocation_may_fail);
}
