/* Transforms give the same answer whether a size is fixed or known only at run time. */
#include "ir/ir.h"
#include "tests/builder/transform/cases.h"
#include "tests/builder/transform/checks.h"

#include <stdio.h>
#include <string.h>

/* A case of cases.h, with the extent `digit` of its parameters, unless that is 0, left to run time.
 * NULL if no parameter has that extent, or if an op needs it to be fixed. */
static const frit_computation *variant(int i, char digit) {
  size_t size = sizeof bodies + 1024;
  char *text = test_allocate(size, 1);
  (void)snprintf(text, size, "%sfunc main%s", bodies, cases[i].text);
  bool changed = !digit;
  for (char *at = strstr(text, "func main"); *at != ')'; at++)
    if (*at == digit && strchr("[,", at[-1]) && strchr(",]", at[1])) {
      *at = 'm';
      changed = true;
    }
  frit_computation *f = changed ? frit_parse(text, strlen(text), NULL, NULL) : NULL;
  return f ? test_keep(f) : NULL;
}

static frit_computation *transformed(const frit_computation *f, int how, frit_error **error) {
  if (how == 0) return frit_jvp(f, FRIT_SCALAR, error);
  if (how == 1) return frit_vjp(f, FRIT_SCALAR, error);
  return frit_vmap(f, FRIT_DIMS(2), how == 2 ? FRIT_SCALAR : FRIT_DIMS(0), error);
}

static void compare(int i, const frit_computation *fixed, const frit_computation *open, int how) {
  frit_error *error = NULL;
  frit_computation *g = transformed(open, how, &error);
  if (!g) { /* as the manual allows, for a body of the user's */
    ck_assert_msg(strstr(frit_error_message(error), "this body along the run-time dimension"),
                  "%s: %s", cases[i].text, frit_error_message(error));
    frit_error_free(error);
    return;
  }
  const frit_computation *f = made(transformed(fixed, how, &transform_error));
  test_arrays args = random_arguments(f, cases[i].low, cases[i].high, 1);
  test_arrays got = test_interpret(test_keep(g), args), expected = test_interpret(f, args);
  for (size_t r = 0; r < got.count; r++)
    test_expect_close(cases[i].text, got.items[r], expected.items[r],
                      (test_tolerance){.absolute = 1e-12, .epsilons = 1e3});
}

START_TEST(every_rule_agrees_with_its_fixed_form) {
  const frit_computation *fixed = variant(_i, 0);
  ck_assert_ptr_nonnull(fixed);
  for (const char *digit = "23456789"; *digit; digit++) {
    const frit_computation *open = variant(_i, *digit);
    /* Least squares refuses a run-time number of rows that turns out to be the shorter side. */
    if (open && strstr(cases[_i].text, "lstsq ") &&
        !ir_check_conditions(open, (int64_t[]){*digit - '0'}, NULL))
      continue;
    for (int how = 0; open && how < 4; how++) compare(_i, fixed, open, how);
  }
}
END_TEST

/* The tests below run for each type of index. Some of their indices lie past the end. */

static const frit_computation *indexing(frit_type type, const char *parameters, const char *ops) {
  char text[512];
  (void)snprintf(text, sizeof text,
                 "func add(%%a: f64, %%b: f64) { %%y = add %%a, %%b return %%y }\n"
                 "func f(%%x: f64[n], %%i: %s%s) { %s return %%y }",
                 frit_type_name(type), parameters, ops);
  return test_parse(text);
}

#define VECTOR(length, ...) TEST_ARRAY(FRIT_F64, FRIT_DIMS(length), __VA_ARGS__)

static const frit_computation *gradient(const frit_computation *f) {
  return made(frit_grad(f, 0, FRIT_SCALAR, &transform_error));
}

START_TEST(the_gradient_of_take_goes_where_it_read) {
  frit_type type = (frit_type)_i;
  const frit_computation *f = gradient(indexing(type, "[4]", "%y = take %x, %i {axis = 0}"));
  test_array indices = TEST_ARRAY(type, FRIT_DIMS(4), 0, 2, 2, 100), long_one = VECTOR(300, 0);
  test_expect(f, TEST_ARRAYS(VECTOR(4, 1), indices), TEST_ARRAYS(VECTOR(4, 1, 0, 2, 1)),
              TEST_EXACT);
  /* Longer than a byte can count. */
  test_set(long_one, 0, 1);
  test_set(long_one, 2, 2);
  test_set(long_one, 100, 1);
  test_expect(f, TEST_ARRAYS(VECTOR(300, 1), indices), TEST_ARRAYS(long_one), TEST_EXACT);
  test_array empty = test_zeros(FRIT_F64, FRIT_DIMS(0));
  test_expect(f, TEST_ARRAYS(empty, indices), TEST_ARRAYS(empty), TEST_EXACT);
}
END_TEST

START_TEST(a_dropped_update_has_no_gradient) {
  frit_type type = (frit_type)_i;
  const frit_computation *f = gradient(
      indexing(type, "[3], %u: f64[3]",
               "%y = scatter %x, %i, %u {collapsed_axes = [0], index_map = [0], index_axis = 1, "
               "body = @add}"));
  test_array indices = TEST_ARRAY(type, FRIT_DIMS(3), 0, 2, 3), updates = VECTOR(3, 5);
  test_expect(f, TEST_ARRAYS(VECTOR(3, 7), indices, updates),
              TEST_ARRAYS(VECTOR(3, 1), VECTOR(3, 1, 1, 0)), TEST_EXACT);
  test_array empty = test_zeros(FRIT_F64, FRIT_DIMS(0));
  test_expect(f, TEST_ARRAYS(empty, indices, updates), TEST_ARRAYS(empty, VECTOR(3, 0)),
              TEST_EXACT);
}
END_TEST

START_TEST(batched_slices_clamp_to_the_run_time_size) {
  frit_type type = (frit_type)_i;
  const frit_computation *f = indexing(type, "",
                                       "%s = dynamic_slice %x, %i {sizes = [1]} %t = negate %s "
                                       "%y = dynamic_update_slice %x, %t, %i");
  frit_dims two = FRIT_DIMS(2), table = FRIT_DIMS(2, 3);
  test_expect(
      made(frit_vmap(f, two, FRIT_SCALAR, &transform_error)),
      TEST_ARRAYS(TEST_ARRAY(FRIT_F64, table, 1, 2, 3, 4, 5, 6), TEST_ARRAY(type, two, 1, 9)),
      TEST_ARRAYS(TEST_ARRAY(FRIT_F64, table, 1, -2, 3, 4, 5, -6)), TEST_EXACT);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, every_rule_agrees_with_its_fixed_form, 0, (int)COUNT_OF(cases));
  tcase_add_loop_test(tests, the_gradient_of_take_goes_where_it_read, FRIT_I8, FRIT_U64 + 1);
  tcase_add_loop_test(tests, a_dropped_update_has_no_gradient, FRIT_I8, FRIT_U64 + 1);
  tcase_add_loop_test(tests, batched_slices_clamp_to_the_run_time_size, FRIT_I8, FRIT_U64 + 1);
}
