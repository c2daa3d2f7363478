/* The verifier refuses a schedule that has been damaged, and says which rule it breaks. */
#include "ir/passes.h"
#include "lower/schedule/schedule.h"
#include "tests/support/program.h"

#include <string.h>

static stage_schedule *last(kernel_schedule *s) {
  return &s->stages[s->kernel->all_stages.count - 1];
}

static void drop_a_digit(kernel_schedule *s) { s->layout.order.count--; }
static void repeat_an_axis(kernel_schedule *s) {
  s->layout.order.items[s->layout.order.count++] = s->layout.lane_axes.items[0];
}
static void claim_an_axis(kernel_schedule *s) { s->layout.axes |= axis_bit(1); }
static void forget_the_tail(kernel_schedule *s) { s->tail = BY_NO_TAIL; }
static void drop_a_loop(kernel_schedule *s) { last(s)->terms.loops.count--; }
static void skip_terms(kernel_schedule *s) { last(s)->terms.loops.items[0].step = 3; }
static void keep_the_result(kernel_schedule *s) { last(s)->results->place = IN_TILE; }
static void shorten_a_copy(kernel_schedule *s) {
  s->inputs->copy.run = ir_plus(s->inputs->copy.run, -1);
}
static void stop_blocking(kernel_schedule *s) { last(s)->sum_block = 0; }
static void start_lanes_from_init(kernel_schedule *s) { last(s)->how = BY_LANES_FROM_INIT; }
static void reorder_terms(kernel_schedule *s) {
  last(s)->lane_dim = 0;
  last(s)->terms.loops.items[0] = (schedule_loop){.step = 8, .in_lanes = true};
}

#define ROWS "func f(%x: f32[1001,6]) { %y = sum %x {axes = [1]} return %y }"
#define LONG "func f(%x: f32[n]) { %y = sum %x {axes = [0]} return %y }"
#define ORDERED                                                                                    \
  "func second(%a: i32, %b: i32) { %y = subtract %b, %a return %y }"                               \
  "func f(%x: i32[99], %z: i32) { %y = reduce %x, %z {axes = [0], body = @second} return %y }"

static const struct {
  const char *program;
  void (*damage)(kernel_schedule *schedule);
  const char *rule;
} cases[] = {
    {ROWS, drop_a_digit, "the items leave out an axis"},
    {ROWS, repeat_an_axis, "or over one twice"},
    {ROWS, claim_an_axis, "that fusion did not find so"},
    {ROWS, forget_the_tail, "the last vector may not be whole"},
    {ROWS, drop_a_loop, "a dimension has no loop"},
    {ROWS, skip_terms, "steps over positions"},
    {ROWS, keep_the_result, "a result never reaches memory"},
    {ROWS, shorten_a_copy, "only part of its tile"},
    {LONG, stop_blocking, "a long sum is not blocked"},
    {LONG, start_lanes_from_init, "a value that changes the result"},
    {ORDERED, reorder_terms, "may not commute"},
};

START_TEST(a_damaged_schedule_is_refused) {
  frit_error *error = NULL;
  lower_options options = {machine_for(LOWER_AVX2, (machine_caches){0}), .fuse = true};
  lower_plan *plan = plan_create(test_keep(ir_optimize(test_parse(cases[_i].program), true, NULL)),
                                 &options, &error);
  ck_assert_msg(plan, "%s", frit_error_message(error));
  kernel_schedule schedule = *plan->kernels.items[0]->schedule;
  ck_assert(schedule_verify(&options.machine, &schedule, &error));
  cases[_i].damage(&schedule);
  ck_assert(!schedule_verify(&options.machine, &schedule, &error));
  ck_assert_int_eq(frit_error_code(error), FRIT_ERROR_INTERNAL);
  ck_assert_msg(strstr(frit_error_message(error), cases[_i].rule), "%s", frit_error_message(error));
  frit_error_free(error);
  plan_free(plan);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, a_damaged_schedule_is_refused, 0, COUNT_OF(cases));
}
