/* Arguments that are split into rows, and results that are flattened, whether or not the planner
 * can drop the reshape. */
#include "tests/support/program.h"

#include "runtime/memory.h"

enum { COUNT = 840 };

static int64_t row_sum(int64_t at) { return 36 * at + 15; }
static int64_t doubled_row_sum(int64_t at) { return 2 * row_sum(at); }
static int64_t twice(int64_t at) { return 2 * at; }
static int64_t mirrored_in_row(int64_t at) { return at - at % 6 + 5 - at % 6; }
static int64_t mirrored_plus_own(int64_t at) { return mirrored_in_row(at) + at; }
static int64_t mirrored_two_ways(int64_t at) { return mirrored_in_row(at) + (at ^ 3); }

#define ROWS " %rows = reshape %x {dims = [140,6]}"
#define MIRRORED ROWS " %m = reverse %rows {axes = [1]} %flat = reshape %m {dims = [840]}"

/* Each element of the argument is its own position. */
static const struct {
  const char *text;
  int64_t count, (*expected)(int64_t at);
} cases[] = {
    {"func f(%x: i32[840]) {" ROWS " %y = sum %rows {axes = [1]} return %y }", 140, row_sum},
    {"func f(%x: i32[n]) { %rows = reshape %x {dims = [n/6,6]} %y = sum %rows {axes = [1]}"
     " return %y }",
     140, row_sum},
    {"func f(%a: i32[840]) { %two = constant {type = i32, value = 2} %x = multiply %a, %two" ROWS
     " %y = sum %rows {axes = [1]} return %y }",
     140, doubled_row_sum},
    {"func f(%x: i32[840]) {" ROWS
     " %s = add %rows, %rows %y = reshape %s {dims = [840]} return %y }",
     COUNT, twice},
    {"func f(%x: i32[840]) {" MIRRORED " return %flat }", COUNT, mirrored_in_row},
    {"func f(%x: i32[840]) {" MIRRORED " %y = add %flat, %x return %y }", COUNT, mirrored_plus_own},
    {"func f(%x: i32[840]) {" MIRRORED " %fours = reshape %x {dims = [210,4]}"
     " %r = reverse %fours {axes = [1]} %other = reshape %r {dims = [840]}"
     " %y = add %flat, %other return %y }",
     COUNT, mirrored_two_ways},
};

START_TEST(every_element_keeps_its_place) {
  test_array x = test_zeros(FRIT_I32, FRIT_DIMS(COUNT));
  test_array expected = test_zeros(FRIT_I32, FRIT_DIMS(cases[_i].count));
  for (size_t i = 0; i < x.count; i++) test_set(x, i, (double)i);
  for (size_t i = 0; i < expected.count; i++)
    test_set(expected, i, (double)cases[_i].expected((int64_t)i));
  test_expect(test_parse(cases[_i].text), TEST_ARRAYS(x), TEST_ARRAYS(expected), TEST_EXACT);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, every_element_keeps_its_place, 0, COUNT_OF(cases));
}
