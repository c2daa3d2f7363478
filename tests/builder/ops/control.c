/* Calls, branches and loops. */
#include "tests/builder/ops/trial.h"

static const frit_computation *binary(frit_op op(frit_op x, frit_op y)) {
  frit_builder *b = frit_builder_new("binary");
  frit_op x = OPERAND(FRIT_F32, FRIT_SCALAR), y = OPERAND(FRIT_F32, FRIT_SCALAR);
  return test_build(b, FRIT_OPS(op(x, y)));
}

/* (i, total, weight) -> total + i * weight */
static const frit_computation *weighted_count(void) {
  frit_builder *b = frit_builder_new("weighted_count");
  frit_op i = OPERAND(FRIT_I32, FRIT_SCALAR), total = REALS(2), weight = REALS(2);
  return test_build(b, FRIT_OPS(frit_add(total, frit_multiply(frit_convert(i, FRIT_F32), weight))));
}

/* (state, decay, x) -> (state * decay + x, the sum of the old state) */
static const frit_computation *filter(void) {
  frit_builder *b = frit_builder_new("filter");
  frit_op state = REALS(2), decay = OPERAND(FRIT_F32, FRIT_SCALAR), x = REALS(2);
  return test_build(
      b, FRIT_OPS(frit_add(frit_multiply(state, decay), x), frit_sum(state, FRIT_DIMS(0))));
}

START_TEST(branches_run_one_computation) {
  trial *t = trial_begin(_i);
  const frit_computation *add = binary(frit_add), *subtract = binary(frit_subtract);
  frit_ops operands = FRIT_OPS(given(t, F32(FRIT_SCALAR, 5)), given(t, F32(FRIT_SCALAR, 2)));
  frit_op result;
  frit_call(t->builder, subtract, operands, &result, 1);
  expect(t, result, F32(FRIT_SCALAR, 3));
  for (int holds = 0; holds < 2; holds++) {
    frit_if(given(t, BOOLS(FRIT_SCALAR, holds)), add, subtract, operands, &result, 1);
    expect(t, result, F32(FRIT_SCALAR, holds ? 7 : 3));
  }
  for (int index = -1; index < 3; index++) {
    frit_case(given(t, I32(FRIT_SCALAR, index)), FRIT_COMPUTATIONS(add, subtract), operands,
              &result, 1);
    expect(t, result, F32(FRIT_SCALAR, index ? 3 : 7));
  }
  trial_end(t, TEST_EXACT);
}
END_TEST

START_TEST(map_applies_its_body_everywhere) {
  trial *t = trial_begin(_i);
  frit_op x = given(t, F32(FRIT_DIMS(2, 2), 1, 2, 3, 4)),
          y = given(t, F32(FRIT_DIMS(2, 2), 4, 3, 2, 1));
  frit_op one = given(t, F32(FRIT_SCALAR, 1));
  expect(t, frit_map(FRIT_OPS(x, y), binary(frit_less)), BOOLS(FRIT_DIMS(2, 2), 1, 1, 0, 0));
  expect(t, frit_map(FRIT_OPS(one, one), binary(frit_add)), F32(FRIT_SCALAR, 2));
  trial_end(t, TEST_EXACT);
}
END_TEST

START_TEST(loops_carry_their_values) {
  trial *t = trial_begin(_i);
  frit_op result;
  frit_op total = given(t, F32(FRIT_DIMS(2), 100, 200)),
          weight = given(t, F32(FRIT_DIMS(2), 1, -2));
  frit_for(given(t, I32(FRIT_SCALAR, 5)), weighted_count(), FRIT_OPS(total), FRIT_OPS(weight),
           &result);
  expect(t, result, F32(FRIT_DIMS(2), 110, 180));
  frit_for(given(t, I32(FRIT_SCALAR, -1)), weighted_count(), FRIT_OPS(total), FRIT_OPS(weight),
           &result);
  expect(t, result, F32(FRIT_DIMS(2), 100, 200));
  frit_while(binary(frit_greater), binary(frit_subtract), FRIT_OPS(given(t, F32(FRIT_SCALAR, 23))),
             FRIT_OPS(given(t, F32(FRIT_SCALAR, 5))), &result);
  expect(t, result, F32(FRIT_SCALAR, 3));
  trial_end(t, TEST_EXACT);
}
END_TEST

START_TEST(scan_stacks_outputs_in_the_order_of_its_inputs) {
  trial *t = trial_begin(AS_PARAMETERS);
  int64_t length = _i ? frit_dimension(t->builder, "steps") : 3;
  frit_op start = given(t, F32(FRIT_DIMS(2), 1, 0)), decay = given(t, F32(FRIT_SCALAR, 10));
  frit_op xs = given_as(t, FRIT_DIMS(length, 2), F32(FRIT_DIMS(3, 2), 1, 2, 3, 4, 5, 6)),
          results[2];
  frit_scan(filter(), FRIT_OPS(start), FRIT_OPS(decay, xs), false, results, 2);
  expect(t, results[0], F32(FRIT_DIMS(2), 1135, 246));
  expect(t, results[1], F32(FRIT_DIMS(3), 1, 13, 137));
  frit_scan(filter(), FRIT_OPS(start), FRIT_OPS(decay, xs), true, results, 2);
  expect(t, results[0], F32(FRIT_DIMS(2), 1531, 642));
  expect(t, results[1], F32(FRIT_DIMS(3), 217, 21, 1));
  frit_op none = given(t, test_zeros(FRIT_F32, FRIT_DIMS(0, 2)));
  frit_scan(filter(), FRIT_OPS(start), FRIT_OPS(decay, none), false, results, 2);
  expect(t, results[0], F32(FRIT_DIMS(2), 1, 0));
  expect(t, results[1], test_zeros(FRIT_F32, FRIT_DIMS(0)));
  trial_end(t, TEST_EXACT);
}
END_TEST

START_TEST(a_custom_call_has_the_shapes_it_is_given) {
  frit_builder *b = frit_builder_new("custom");
  frit_shape shapes[] = {{.type = FRIT_I8, .dims = FRIT_DIMS(4, 5)}, {.type = FRIT_C64}};
  frit_op results[2];
  frit_custom_call(b, "target", NULL, NULL, FRIT_OPS(REALS(3)), shapes, results, 2);
  ck_assert_ptr_null(frit_builder_error(b));
  for (size_t i = 0; i < 2; i++)
    ck_assert(
        ir_shape_equal(ir_shape_from_api(frit_op_shape(results[i])), ir_shape_from_api(shapes[i])));
  frit_builder_free(b);
}
END_TEST

START_TEST(bodies_must_fit_their_operands) {
  const frit_computation *add = binary(frit_add), *count = weighted_count(), *step = filter();
  frit_op r[3];
#define REAL OPERAND(FRIT_F32, FRIT_SCALAR)
  REFUSED(frit_call(b, add, FRIT_OPS(REAL, REAL), r, 2), "call: gives 1 results, but 2");
  REFUSED(frit_if(REAL, add, add, FRIT_OPS(REAL, REAL), r, 1), "if: the predicate must be bool[]");
  REFUSED(frit_map(FRIT_OPS(REALS(2), REALS(3)), add), "map: needs the same dims");
  REFUSED(frit_map(FRIT_OPS(REALS(2)), NULL), "map: the body is missing");
  REFUSED(frit_while(add, add, FRIT_OPS(REAL, REAL), (frit_ops){0}, r), "while: carries 2 values");
  REFUSED(frit_for(REAL, count, FRIT_OPS(REALS(2)), FRIT_OPS(REALS(2)), r),
          "for: the count must be an integer scalar");
  REFUSED(
      frit_for(OPERAND(FRIT_I32, FRIT_SCALAR), count, FRIT_OPS(REALS(3)), FRIT_OPS(REALS(2)), r),
      "for: result 0 of the body \"weighted_count\" must be f32[3]");
  REFUSED(frit_scan(step, FRIT_OPS(REALS(2)), FRIT_OPS(REAL, REALS(2)), false, r, 2),
          "scan: needs a sequence");
  REFUSED(frit_scan(step, FRIT_OPS(REALS(2)), FRIT_OPS(REALS(4), REALS(3, 2)), false, r, 2),
          "scan: the sequences f32[4] and f32[3,2] differ in length");
  REFUSED(frit_scan(step, FRIT_OPS(REALS(2)), FRIT_OPS(REAL, REALS(3, 5)), false, r, 2),
          "scan: parameter 2 of the body \"filter\" must be f32[5], not f32[2]");
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, branches_run_one_computation, 0, INPUT_FORMS);
  tcase_add_loop_test(tests, map_applies_its_body_everywhere, 0, INPUT_FORMS);
  tcase_add_loop_test(tests, loops_carry_their_values, 0, INPUT_FORMS);
  tcase_add_loop_test(tests, scan_stacks_outputs_in_the_order_of_its_inputs, 0, 2);
  tcase_add_test(tests, a_custom_call_has_the_shapes_it_is_given);
  tcase_add_test(tests, bodies_must_fit_their_operands);
}
