/* Counting the steps of loops, against running them. */
#include "ir/loops.h"
#include "tests/support/program.h"

#include <stdio.h>

typedef struct sample {
  const char *type, *test, *step;
  int start, stride, bound;
  int64_t trips; /* negative if the counter wraps around */
} sample;

static const sample samples[] = {
    {"i32", "less", "add", 0, 1, 10, 10},       {"i32", "less", "add", 3, 4, 12, 3},
    {"i64", "less_equal", "add", -2, 2, 4, 4},  {"i32", "less", "add", 5, 1, 5, 0},
    {"i32", "greater", "subtract", 9, 3, 0, 3}, {"i32", "greater_equal", "add", 9, -3, 0, 4},
    {"u8", "not_equal", "add", 0, 5, 255, 51},  {"u8", "not_equal", "add", 0, 5, 254, -1},
    {"i8", "greater", "add", 1, 1, 0, -1},
};

/* Gives the number of steps that it took. `bound` is text, for the loop's last operand. */
static const frit_computation *counting(sample s, const char *bound) {
  char text[1024];
  (void)snprintf(
      text, sizeof text,
      "func more(%%i: %s, %%n: i64, %%bound: %s) { %%m = %s %%i, %%bound return %%m }\n"
      "func step(%%i: %s, %%n: i64, %%bound: %s) {\n"
      " %%s = constant {type = %s, value = %d} %%j = %s %%i, %%s\n"
      " %%one = constant {type = i64, value = 1} %%m = add %%n, %%one return %%j, %%m }\n"
      "func f(%%given: %s) {\n"
      " %%i = constant {type = %s, value = %d} %%fixed = constant {type = %s, value = %d}\n"
      " %%none = constant {type = i64, value = 0}\n"
      " %%j, %%n = while %%i, %%none, %s {condition = @more, body = @step} return %%n }",
      s.type, s.type, s.test, s.type, s.type, s.type, s.stride, s.step, s.type, s.type, s.start,
      s.type, s.bound, bound);
  return test_parse(text);
}

static ir_trips trips_of(const frit_computation *f) {
  const ir_node *loop = f->results.items[0]->node;
  rt_arena arena = {0};
  ir_trips trips = ir_trip_count(loop, loop->operands, &arena);
  rt_arena_release(&arena);
  return trips;
}

START_TEST(constant_loops_are_counted_exactly) {
  sample s = samples[_i];
  const frit_computation *f = counting(s, "%fixed");
  ir_trips trips = trips_of(f);
  ck_assert(trips.counted);
  ck_assert_int_eq(trips.exact, s.trips >= 0);
  ck_assert_int_eq(trips.most, s.trips);
  test_array unused = test_zeros(f->parameters.items[0]->shape.type, FRIT_SCALAR);
  if (trips.exact)
    ck_assert_int_eq(test_get_int(test_interpret(f, TEST_ARRAYS(unused)).items[0], 0), s.trips);
}
END_TEST

START_TEST(a_bound_given_at_run_time_leaves_the_count_open) {
  ir_trips trips = trips_of(counting(samples[0], "%given"));
  ck_assert(trips.counted && !trips.exact && trips.most < 0);
}
END_TEST

START_TEST(a_counter_must_have_a_fixed_step) {
  ck_assert(!trips_of(counting((sample){"i32", "less", "multiply", 1, 2, 9, 4}, "%fixed")).counted);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, constant_loops_are_counted_exactly, 0, (int)COUNT_OF(samples));
  tcase_add_test(tests, a_bound_given_at_run_time_leaves_the_count_open);
  tcase_add_test(tests, a_counter_must_have_a_fixed_step);
}
