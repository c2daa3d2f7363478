/* Every rule: its first and second derivatives, its batching, and these composed. */
#include "builder/transform/forward.h"
#include "tests/builder/transform/cases.h"
#include "tests/builder/transform/checks.h"
#include "tests/support/ration.h"

#include <stdio.h>

enum { EXAMPLES = 6 };

static const frit_computation *program(int i) {
  size_t size = sizeof bodies + 1024;
  char *text = test_allocate(size, 1);
  (void)snprintf(text, size, "%sfunc main%s", bodies, cases[i].text);
  return test_parse(text);
}

static test_arrays arguments(const frit_computation *f, int i, uint64_t seed) {
  return random_arguments(f, cases[i].low, cases[i].high, seed);
}

static const test_arrays *examples_of(const frit_computation *f, int i) {
  test_arrays *examples = test_allocate(EXAMPLES, sizeof *examples);
  for (uint64_t k = 0; k < EXAMPLES; k++) examples[k] = arguments(f, i, k + 1);
  return examples;
}

static const frit_computation *vjp_of(const frit_computation *f) {
  return made(frit_vjp(f, FRIT_SCALAR, &transform_error));
}

START_TEST(first_derivatives_agree_with_differences) {
  const frit_computation *f = program(_i);
  for (uint64_t seed = 1; seed <= 3; seed++)
    check_derivatives(cases[_i].text, f, arguments(f, _i, seed), FRIT_SCALAR);
  for (int64_t p = 0; p < (int64_t)f->parameters.count; p++)
    if (ir_type_in(f->parameters.items[p]->shape.type, IR_INEXACT))
      check_derivatives(cases[_i].text, f, arguments(f, _i, 4), FRIT_DIMS(p));
}
END_TEST

START_TEST(second_derivatives_agree_with_differences) {
  const frit_computation *f = vjp_of(program(_i));
  check_derivatives(cases[_i].text, f, arguments(f, _i, 1), FRIT_SCALAR);
}
END_TEST

START_TEST(batching_agrees_with_a_loop) {
  const frit_computation *f = program(_i);
  const test_arrays *examples = examples_of(f, _i);
  for (unsigned set = 0; set < 1U << f->parameters.count; set++) {
    ir_list shared = {0};
    for (int64_t p = 0; p < (int64_t)f->parameters.count; p++)
      if (set >> p & 1) ir_list_add(&shared, p);
    check_batching(cases[_i].text, f, examples, FRIT_DIMS(2, 3), ir_view(&shared), NULL);
    check_batching(cases[_i].text, f, examples, FRIT_DIMS(0), ir_view(&shared), NULL);
    if (shared.count < f->parameters.count)
      check_batching(cases[_i].text, f, examples,
                     FRIT_DIMS(ir_extent_to_api(ir_dimension("batch"))), ir_view(&shared), NULL);
  }
}
END_TEST

START_TEST(batching_and_derivatives_compose) {
  const frit_computation *f = program(_i), *back = vjp_of(f);
  check_batching(cases[_i].text, back, examples_of(back, _i), FRIT_DIMS(4), FRIT_SCALAR, NULL);
  check_derivatives(cases[_i].text, made(frit_vmap(f, FRIT_DIMS(3), FRIT_SCALAR, &transform_error)),
                    batch_arguments(examples_of(f, _i), FRIT_DIMS(3), FRIT_SCALAR), FRIT_SCALAR);
}
END_TEST

START_TEST(compiled_code_agrees) {
  if (test_mode_count() < 2) return;
  const frit_computation *back = vjp_of(program(_i));
  const frit_computation *f = made(frit_vmap(back, FRIT_DIMS(5), FRIT_SCALAR, &transform_error));
  test_arrays args = batch_arguments(examples_of(back, _i), FRIT_DIMS(5), FRIT_SCALAR);
  test_arrays got = test_run(1, f, args), expected = test_interpret(f, args);
  for (size_t i = 0; i < got.count; i++)
    test_expect_close(cases[_i].text, got.items[i], expected.items[i],
                      (test_tolerance){.absolute = 1e-10, .epsilons = 1e6});
}
END_TEST

/* A sample of the allocations, as each try starts over. */
START_TEST(a_failed_allocation_is_an_error_and_leaks_nothing) {
  enum { TRIES = 24 };
  const frit_computation *f = program(_i);
  test_ration heap = {0};
  test_use_ration(&heap);
  for (long try = 0, total = 0; try <= TRIES; try++) {
    heap.left = try ? (try * total - 1 - (total ? _i % total : 0)) / TRIES : -1;
    frit_error *error = NULL;
    frit_computation *batched = frit_vmap(f, FRIT_DIMS(2), FRIT_SCALAR, &error);
    frit_computation *back = frit_vjp(batched, FRIT_SCALAR, &error);
    if (!try) total = -1 - heap.left;
    ck_assert_msg(back || frit_error_code(error) == FRIT_ERROR_MEMORY, "%s: %s", cases[_i].text,
                  frit_error_message(error));
    frit_computation_free(back);
    frit_computation_free(batched);
    frit_error_free(error);
    ck_assert_int_eq(heap.live, 0);
  }
  frit_set_allocator(NULL, NULL, NULL);
}
END_TEST

static void note_ops(const ir_function *f, bool *seen) {
  for (size_t n = 0; n < f->nodes.count; n++) {
    const ir_node *node = f->nodes.items[n];
    seen[node->op->code] = true;
    if (node->attrs->expansion) note_ops(node->attrs->expansion, seen);
  }
}

START_TEST(every_primitive_has_a_tested_rule_or_a_reason) {
  bool seen[OP_COUNT] = {[OP_CUSTOM_CALL] = true /* the interpreter cannot run one; see api.c */};
  for (int i = 0; i < (int)COUNT_OF(cases); i++) note_ops(program(i), seen);
  for (int code = 0; code < OP_COUNT; code++) {
    forward_rule rule = forward_rule_of(&ir_ops[code]);
    ck_assert_msg(code == OP_CALL || !rule.apply != !rule.why_zero,
                  "%s needs either a rule or a reason", ir_ops[code].name);
    ck_assert_msg(rule.why_zero || seen[code], "%s has no case", ir_ops[code].name);
  }
}
END_TEST

void add_tests(TCase *tests) {
  int count = (int)COUNT_OF(cases);
  tcase_add_loop_test(tests, first_derivatives_agree_with_differences, 0, count);
  tcase_add_loop_test(tests, second_derivatives_agree_with_differences, 0, count);
  tcase_add_loop_test(tests, batching_agrees_with_a_loop, 0, count);
  tcase_add_loop_test(tests, batching_and_derivatives_compose, 0, count);
  tcase_add_loop_test(tests, compiled_code_agrees, 0, count);
  tcase_add_loop_test(tests, a_failed_allocation_is_an_error_and_leaks_nothing, 0, count);
  tcase_add_test(tests, every_primitive_has_a_tested_rule_or_a_reason);
}
