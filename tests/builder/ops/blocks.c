/* Loops, branches and batches that are written in place. */
#include "tests/builder/ops/trial.h"
#include "tests/support/ration.h"

#include <string.h>

static frit_op plus(frit_op x, double number) { return frit_add(x, frit_scalar_like(x, number)); }

START_TEST(nested_loops_use_values_from_outside) {
  trial *t = trial_begin(_i);
  frit_op count = given(t, TEST_SCALAR(FRIT_I32, 4)), step = given(t, I32(FRIT_DIMS(2), 1, 10));
  frit_op sum = frit_zeros_like(step), passes = frit_zeros_like(count);
  frit_op i = frit_begin_for(count, FRIT_VARIABLES(&sum, &passes));
  frit_op j = frit_begin_for(i, FRIT_VARIABLES(&sum));
  sum = frit_add(sum, frit_multiply(step, frit_add(i, j)));
  frit_end(t->builder);
  passes = plus(passes, 1);
  frit_end(t->builder);
  expect(t, sum, I32(FRIT_DIMS(2), 18, 180));
  expect(t, passes, TEST_SCALAR(FRIT_I32, 4));
  trial_end(t, TEST_EXACT);
}
END_TEST

/* The steps that the Collatz sequence takes to reach 1. */
START_TEST(each_example_loops_and_branches_by_itself) {
  trial *t = trial_begin(_i);
  frit_op n = given(t, I32(FRIT_DIMS(4), 1, 6, 7, 27)), one = frit_scalar_like(n, 1), steps = NULL;
  frit_begin_vmap(FRIT_VARIABLES(&n), FRIT_VARIABLES(&steps));
  steps = frit_zeros_like(n);
  frit_begin_while(FRIT_VARIABLES(&n, &steps));
  frit_continue_if(frit_greater(n, one));
  frit_begin_if(frit_equal(frit_and(n, one), one), FRIT_VARIABLES(&n));
  n = plus(frit_multiply(n, frit_scalar_like(n, 3)), 1);
  frit_begin_else(t->builder);
  n = frit_shift_right(n, one);
  frit_end(t->builder);
  steps = plus(steps, 1);
  frit_end(t->builder);
  frit_end(t->builder);
  expect(t, steps, I32(FRIT_DIMS(4), 0, 8, 16, 111));
  expect(t, n, I32(FRIT_DIMS(4), 1, 6, 7, 27));
  trial_end(t, TEST_EXACT);
}
END_TEST

START_TEST(a_scan_stacks_its_outputs) {
  trial *t = trial_begin(_i);
  frit_op x = given(t, F32(FRIT_DIMS(3), 1, 2, 4)), whole = x, level = frit_scalar_like(x, 0),
          seen = NULL;
  frit_begin_scan(FRIT_VARIABLES(&level), FRIT_VARIABLES(&x), FRIT_VARIABLES(&seen), true);
  level = frit_add(level, x);
  seen = frit_multiply(level, whole);
  frit_end(t->builder);
  expect(t, level, TEST_SCALAR(FRIT_F32, 7));
  expect(t, seen, F32(FRIT_DIMS(3, 3), 7, 14, 28, 6, 12, 24, 4, 8, 16));
  trial_end(t, TEST_EXACT);
}
END_TEST

START_TEST(an_effect_stays_in_its_branch) {
  frit_builder *b = frit_builder_new("checked");
  frit_op x = OPERAND(FRIT_F32, FRIT_SCALAR), zero = frit_scalar_like(x, 0);
  frit_begin_if(frit_less(x, zero), FRIT_VARIABLES(&x));
  frit_assert(frit_less(x, frit_scalar_like(x, -1)), "too near 0");
  x = frit_negate(x);
  frit_end(b);
  frit_error *error = NULL;
  frit_executable *e = frit_compile(test_build(b, FRIT_OPS(x)), NULL, &error);
  float y = 0;
  ck_assert(frit_run(e, (const void *[]){&(float){3}}, (void *[]){&y}, &error) && y == 3);
  ck_assert(frit_run(e, (const void *[]){&(float){-2}}, (void *[]){&y}, &error) && y == 2);
  ck_assert(!frit_run(e, (const void *[]){&(float){-0.5F}}, (void *[]){&y}, &error));
  ck_assert_ptr_nonnull(strstr(frit_error_message(error), "too near 0"));
  frit_error_free(error);
  frit_executable_free(e);
}
END_TEST

static frit_op begin_loop(frit_builder *b, frit_op *x) {
  *x = REALS(2);
  return frit_begin_for(frit_scalar(b, FRIT_I32, 2), FRIT_VARIABLES(x));
}

static void begin_branch(frit_builder *b, frit_op *x) {
  *x = REALS(2);
  frit_begin_if(OPERAND(FRIT_BOOL, FRIT_SCALAR), FRIT_VARIABLES(x));
}

START_TEST(values_do_not_leak) {
  frit_op x = NULL, y = NULL;
  REFUSED((y = begin_loop(b, &x), frit_end(b), frit_negate(y)), "inside a block that has ended");
  REFUSED((begin_loop(b, &x), y = frit_exp(x), frit_end(b), frit_add(x, y)),
          "add: operand 1 comes from inside");
  REFUSED((begin_branch(b, &x), y = frit_exp(x), frit_begin_else(b), frit_exp(y)),
          "inside a block");
  REFUSED((begin_loop(b, &x), frit_build(b, FRIT_OPS(x), NULL)), "a block has no frit_end");
}
END_TEST

START_TEST(misuse_is_named) {
  frit_op x = NULL;
  REFUSED(frit_end(b), "end: no block has begun");
  REFUSED((begin_loop(b, &x), frit_begin_else(b)), "directly within frit_begin_if");
  REFUSED((begin_loop(b, &x), x = frit_at(x, 0, 0), frit_end(b)), "must be f32[2]");
  REFUSED((x = REALS(2), frit_begin_while(FRIT_VARIABLES(&x)), frit_end(b)),
          "needs a frit_continue_if");
  REFUSED((x = REALS(2), frit_begin_while(FRIT_VARIABLES(&x)), x = frit_exp(x),
           frit_continue_if(OPERAND(FRIT_BOOL, FRIT_SCALAR))),
          "before the state is changed");
  REFUSED(
      (x = OPERAND(FRIT_F32, FRIT_SCALAR), frit_begin_vmap(FRIT_VARIABLES(&x), FRIT_VARIABLES(&x))),
      "vmap: needs an axis to go along");
  REFUSED(for (int i = 0; i < 200; i++) begin_loop(b, &x), "blocks nest more than 128 deep");
}
END_TEST

static frit_code record_blocks(void) {
  frit_builder *b = frit_builder_new("blocks");
  frit_op x = NULL, y = NULL;
  begin_loop(b, &x);
  frit_op scale = frit_at(x, 0, 0);
  frit_begin_vmap(FRIT_VARIABLES(&x), FRIT_VARIABLES(&y));
  y = frit_grad_of(frit_multiply(x, scale), x);
  frit_end(b);
  x = frit_implicit_root(y, frit_subtract(y, x));
  frit_end(b);
  frit_error *error = NULL;
  frit_computation_free(frit_build(b, FRIT_OPS(x), &error));
  frit_builder_free(b);
  frit_code code = frit_error_code(error);
  frit_error_free(error);
  return code;
}

START_TEST(any_allocation_may_fail) {
  frit_code code = FRIT_ERROR_MEMORY;
  for (long allowed = 0; code != FRIT_OK; allowed++) {
    test_ration memory = {allowed, 0};
    test_use_ration(&memory);
    code = record_blocks();
    frit_set_allocator(NULL, NULL, NULL);
    ck_assert_int_eq(code, memory.left < 0 ? FRIT_ERROR_MEMORY : FRIT_OK);
    ck_assert_int_eq(memory.live, 0);
  }
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, nested_loops_use_values_from_outside, 0, INPUT_FORMS);
  tcase_add_loop_test(tests, each_example_loops_and_branches_by_itself, 0, INPUT_FORMS);
  tcase_add_loop_test(tests, a_scan_stacks_its_outputs, 0, INPUT_FORMS);
  tcase_add_test(tests, an_effect_stays_in_its_branch);
  tcase_add_test(tests, values_do_not_leak);
  tcase_add_test(tests, misuse_is_named);
  tcase_add_test(tests, any_allocation_may_fail);
}
