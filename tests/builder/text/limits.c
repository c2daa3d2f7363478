/* Texts at and past the limits, and reading and printing without memory. */
#include "tests/builder/text/texts.h"
#include "tests/support/ration.h"

#include "ir/ir.h"

#include <frit/allocator.h>
#include <stdlib.h>

static const char *repeated(const char *piece, size_t times) {
  rt_text text = {0};
  while (times--) rt_text_append(&text, piece, strlen(piece));
  return keep(&text);
}

static void expect_limit(const char *text, const char *part) {
  ck_assert_int_eq(expect_refusal(text, part), FRIT_ERROR_LIMIT);
}

static const char *taking(const char *dims) {
  return format("func f(%%x: f32[%s]) { return %%x }", dims);
}

START_TEST(limits_rank) {
  round_trip(test_parse(taking(repeated("1,", FRIT_MAX_RANK))));
  expect_limit(taking(repeated("1,", FRIT_MAX_RANK + 1)), "rank limit of 64");
  expect_limit(format("func f(%%x: f32[%s]) { %%y = dot_general %%x, %%x }", repeated("1,", 33)),
               "rank 66; the rank limit is 64");
  expect_limit(format("func f() { %%c = constant {value = %s", repeated("[", 1000000)),
               "nest deeper than the rank limit");
}
END_TEST

START_TEST(limits_size) {
  test_parse(taking("8388608,8388608"));
  expect_limit(taking("8388608,8388609"), "f32[8388608,8388609] is too large");
  expect_limit(taking("4294967296,4294967296"), "is too large");
  expect_limit(taking("0,n,9223372036854775807"), "is too large");
  expect_limit(format("func f() { %%c = constant {value = %s} : f32 }", repeated("1", 5000)),
               "a number has at most");
}
END_TEST

START_TEST(limits_ops) {
  const char *lines = repeated("\n %y = abs %x", IR_MAX_NODES + 1);
  expect_limit(format("func f(%%x: f32[]) {%s", lines), "at most 2097152 ops");
}
END_TEST

static const char *nested_calls(int depth) {
  rt_text text = {0};
  rt_print(&text, "func f0(%%x: f32) { return %%x }\n");
  /* Each calls the last twice, so anything that walks calls rather than functions never ends. */
  for (int i = 0; i < depth; i++)
    rt_print(&text,
             "func f%d(%%x: f32) { %%y = call %%x {expansion = @f%d}\n"
             "%%z = call %%y {expansion = @f%d} return %%z }\n",
             i + 1, i, i);
  return keep(&text);
}

START_TEST(limits_nesting) {
  round_trip(test_parse(nested_calls(IR_MAX_NESTING)));
  expect_limit(nested_calls(IR_MAX_NESTING + 1), "nest more than 128 deep");
}
END_TEST

START_TEST(limits_dimensions) {
  rt_text text = {0};
  for (int i = 0; i < 2000; i++) rt_print(&text, "func f%d(%%x: f32[n%d]) { return }\n", i, i);
  expect_limit(keep(&text), "t.frit:1025:");
}
END_TEST

START_TEST(reads_long_programs_and_constants) {
  enum { LENGTH = 100000 };
  rt_text text = {0};
  rt_print(&text, "func f() { %%0 = constant {type = f32, value = [%s]}\n",
           repeated("0.25, ", LENGTH));
  for (int i = 0; i < LENGTH; i++) rt_print(&text, "%%%d = add %%%d, %%%d\n", i + 1, i, i);
  rt_print(&text, "return %%%d }", LENGTH);
  ck_assert_uint_eq(frit_computation_node_count(round_trip(test_parse(keep(&text)))), LENGTH + 1);
}
END_TEST

START_TEST(survives_each_failed_allocation) {
  const char *text = format("%sfunc main(%%x: f32[n,3,3], %%1 \"a b\": f32) {\n"
                            "%%c = constant {value = [1, 2, 3]} : f32[3]\n"
                            "%%y = add %%x, %%c\n"
                            "%%r, %%taus = qr %%y\n"
                            "%%z = call %%1 {expansion = @f3}\n"
                            "return %%r, %%z%s }",
                            nested_calls(3), repeated(", %taus", 300));
  for (long granted = 0;; granted++) {
    test_ration r = {granted, 0};
    test_use_ration(&r);
    frit_error *error = NULL;
    frit_computation *computation = frit_parse(text, strlen(text), "t.frit", &error);
    frit_verify(computation, &error);
    frit_text_free(frit_print(computation, &error));
    frit_text_free(frit_print_dot(computation, &error));
    frit_code code = frit_error_code(error);
    frit_error_free(error);
    frit_computation_free(computation);
    frit_set_allocator(NULL, NULL, NULL);
    ck_assert_int_eq(r.live, 0);
    ck_assert_int_eq(code, r.left < 0 ? FRIT_ERROR_MEMORY : FRIT_OK);
    if (code == FRIT_OK) break;
  }
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, limits_rank);
  tcase_add_test(tests, limits_size);
  tcase_add_test(tests, limits_ops);
  tcase_add_test(tests, limits_nesting);
  tcase_add_test(tests, limits_dimensions);
  tcase_add_test(tests, reads_long_programs_and_constants);
  tcase_add_test(tests, survives_each_failed_allocation);
}
