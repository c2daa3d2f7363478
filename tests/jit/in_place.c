/* One buffer as argument and result, and small updates of large arrays. */
#include "tests/jit/sample.h"

#include <frit/frit.h>

enum { COUNT = 100000 };

static float updated(int i) { return i >= 7 && i < 10 ? -1 : (float)i; }
static float doubled(int i) { return 2 * (float)i; }
static float reversed(int i) { return (float)(COUNT - 1 - i); }
static float less_last(int i) { return (float)(i - (COUNT - 1)); }

#define PROGRAM(ops) "func f(%x: f32[100000]) {\n" ops "\n return %y\n}"

static const struct {
  const char *text;
  float (*expected)(int i);
  bool needs_copy;
} cases[] = {
    {PROGRAM("%at = constant {type = i32, value = 7}\n"
             "%new = constant {type = f32, dims = [3], value = -1}\n"
             "%y = dynamic_update_slice %x, %new, %at"),
     updated, false},
    {PROGRAM("%y = add %x, %x"), doubled, false},
    {PROGRAM("%last = max %x {axes = [0]}\n %y = subtract %x, %last"), less_last, false},
    {PROGRAM("%y = reverse %x {axes = [0]}"), reversed, true},
};
enum { CASE_COUNT = sizeof cases / sizeof *cases };

static float *positions(void) {
  float *x = test_allocate(COUNT, sizeof *x);
  for (int i = 0; i < COUNT; i++) x[i] = (float)i;
  return x;
}

static void expect_result(const float *y, int index) {
  int wrong = 0;
  for (int i = 0; i < COUNT; i++) wrong += y[i] != cases[index].expected(i);
  ck_assert_int_eq(wrong, 0);
}

/* How many blocks a call in place allocates, once an earlier call has left its scratch. */
static long allocations_in_place(const frit_options *options, int index) {
  static test_ledger ledger;
  const frit_computation *c = test_parse(cases[index].text);
  float *x = positions(), *y = test_allocate(COUNT, sizeof *y);
  frit_set_allocator(test_ledger_allocate, test_ledger_release, &ledger);
  frit_executable *e = frit_compile(c, options, NULL);
  ck_assert(frit_run(e, (const void *[]){x}, (void *[]){y}, NULL));
  ledger.made = 0;
  ck_assert(frit_run(e, (const void *[]){x}, (void *[]){x}, NULL));
  long made = ledger.made;
  frit_executable_free(e);
  frit_set_allocator(NULL, NULL, NULL);
  expect_result(y, index);
  expect_result(x, index);
  return made;
}

START_TEST(an_argument_is_copied_only_if_it_is_in_the_way) {
  ck_assert_int_eq(allocations_in_place(test_options(1), _i) > 0, cases[_i].needs_copy);
}
END_TEST

START_TEST(a_declared_pair_is_never_copied_by_the_call) {
  frit_options *options = test_options(1);
  frit_options_set_in_place(options, 0, 0);
  ck_assert_int_eq(allocations_in_place(options, _i), 0);
}
END_TEST

START_TEST(a_shifted_result_is_right) {
  const frit_executable *e = compiled(test_parse(cases[_i].text), NULL);
  float *both = test_allocate(COUNT + 5, sizeof *both);
  memcpy(both, positions(), COUNT * sizeof *both);
  ck_assert(frit_run(e, (const void *[]){both}, (void *[]){both + 5}, NULL));
  expect_result(both + 5, _i);
}
END_TEST

START_TEST(a_saved_executable_keeps_its_pairs) {
  frit_options *options = test_options(2);
  frit_options_set_in_place(options, 0, 0);
  enter_new_folder();
  ck_assert(frit_save(compiled(test_parse(cases[_i].text), options), "saved", NULL));
  float *x = positions();
  ck_assert(frit_run(test_keep_executable(frit_load("saved", NULL, NULL)), (const void *[]){x},
                     (void *[]){x}, NULL));
  expect_result(x, _i);
}
END_TEST

START_TEST(a_bad_pair_is_named) {
  static const struct {
    size_t parameter, result;
    frit_code code;
    const char *part;
  } pairs[] = {{2, 0, FRIT_ERROR_ARGUMENT, "parameter 2 and result 0"},
               {1, 1, FRIT_ERROR_SHAPE, "i32[4] and f32[4]"},
               {0, 1, FRIT_ERROR_ARGUMENT, "twice"}};
  frit_options *options = test_options(1);
  frit_options_set_in_place(options, 0, 0);
  frit_options_set_in_place(options, pairs[_i].parameter, pairs[_i].result);
  frit_error *error = NULL;
  ck_assert(!frit_compile(test_parse("func f(%x: f32[4], %n: i32[4]) {\n %a = exp %x\n"
                                     " %b = sin %x\n return %a, %b\n}"),
                          options, &error));
  test_expect_failure(&error, pairs[_i].code, pairs[_i].part);
}
END_TEST

#define STEP_THAT_MAY_NEGATE(choice)                                                               \
  "func keep(%i: i32[], %x: f32[100000]) {\n return %x\n}\n"                                       \
  "func negate_one(%i: i32[], %x: f32[100000]) {\n %old = dynamic_slice %x, %i {sizes = [1]}\n"    \
  " %new = negate %old\n %y = dynamic_update_slice %x, %new, %i\n return %y\n}\n"                  \
  "func step(%i: i32[], %x: f32[100000]) {\n %one = dynamic_slice %x, %i {sizes = [1]}\n"          \
  " %value = reshape %one {dims = []}\n %limit = constant {type = f32, value = 10}\n"              \
  " %is_large = greater %value, %limit\n" choice "\n return %y\n}\n"                               \
  "func f(%x: f32[100000]) {\n %n = constant {type = i32, value = 20}\n"                           \
  " %y = for %n, %x {body = @step}\n return %y\n}"

START_TEST(a_step_that_may_update_one_element_stores_no_second_array) {
  static const char *const programs[] = {
      STEP_THAT_MAY_NEGATE("%y = if %is_large, %i, %x {branches = [@negate_one, @keep]}"),
      STEP_THAT_MAY_NEGATE("%z = call %i, %x {expansion = @negate_one}\n"
                           "%y = select %is_large, %z, %x")};
  const frit_computation *c = test_parse(programs[_i]);
  test_array x = test_from_bytes(FRIT_F32, FRIT_DIMS(COUNT), positions());
  test_array y = test_from_bytes(FRIT_F32, FRIT_DIMS(COUNT), positions());
  for (size_t i = 11; i < 20; i++) test_set(y, i, -(double)i);
  test_expect(c, TEST_ARRAYS(x), TEST_ARRAYS(y), TEST_EXACT);
  ck_assert_uint_lt(frit_executable_scratch_size(compiled(c, test_options(1)), FRIT_SCALAR), COUNT);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, an_argument_is_copied_only_if_it_is_in_the_way, 0, CASE_COUNT);
  tcase_add_loop_test(tests, a_declared_pair_is_never_copied_by_the_call, 0, CASE_COUNT);
  tcase_add_loop_test(tests, a_shifted_result_is_right, 0, CASE_COUNT);
  tcase_add_loop_test(tests, a_saved_executable_keeps_its_pairs, 0, CASE_COUNT);
  tcase_add_loop_test(tests, a_bad_pair_is_named, 0, 3);
  tcase_add_loop_test(tests, a_step_that_may_update_one_element_stores_no_second_array, 0, 2);
}
