/* Many rows that are just shorter or longer than a vector, and a few very long ones. */
#include "tests/support/program.h"

#include "runtime/memory.h"

#include <stdio.h>

enum { ROWS = 1001, TEXT = 512 };

static const frit_type types[] = {FRIT_U8, FRIT_BF16, FRIT_F32};
static const int64_t lengths[] = {5, 9, 33};

static const frit_computation *on_rows(test_array x, const char *ops) {
  char text[2 * TEXT];
  (void)snprintf(text, sizeof text, "func f(%%x: %s[%d,%d]) { %s return %%y }",
                 frit_type_name(x.type), (int)x.dims.items[0], (int)x.dims.items[1], ops);
  return test_parse(text);
}

static test_array rows_for(int number) {
  return test_uniform(types[number % COUNT_OF(types)],
                      FRIT_DIMS(ROWS, lengths[number / COUNT_OF(types)]), 1, 100, 1);
}

/* Column i of each result row is column first + i * step of the argument's, which wraps around. */
static void expect_columns(test_array x, const char *ops, size_t count, size_t first, size_t step) {
  size_t length = (size_t)x.dims.items[1];
  test_array expected = test_zeros(x.type, FRIT_DIMS(ROWS, (int64_t)count));
  for (size_t i = 0; i < expected.count; i++)
    test_set(expected, i, test_get(x, i / count * length + (first + i % count * step) % length));
  test_expect(on_rows(x, ops), TEST_ARRAYS(x), TEST_ARRAYS(expected), TEST_EXACT);
}

START_TEST(every_other_column_is_taken) {
  test_array x = rows_for(_i);
  int length = (int)x.dims.items[1];
  char ops[TEXT];
  (void)snprintf(ops, sizeof ops,
                 "%%y = slice %%x {starts = [0,0], limits = [%d,%d], strides = [1,2]}", ROWS,
                 length);
  expect_columns(x, ops, (size_t)(length + 1) / 2, 0, 2);
}
END_TEST

START_TEST(a_row_is_joined_to_its_own_end) {
  test_array x = rows_for(_i);
  size_t length = (size_t)x.dims.items[1];
  char ops[TEXT];
  (void)snprintf(ops, sizeof ops,
                 "%%end = slice_axis %%x {axis = 1, starts = [2], limits = [%zu]}"
                 " %%y = concatenate %%end, %%x {axis = 1}",
                 length);
  expect_columns(x, ops, 2 * length - 2, 2, 1);
}
END_TEST

/* A network that sorts every row of zeros and ones sorts all rows. Each is here several times, so
 * that the kernel is worth unrolling. */
START_TEST(a_network_sorts_every_row_of_bits) {
  size_t length = (size_t)_i;
  test_array x = test_zeros(FRIT_F32, FRIT_DIMS(1 << 14, _i)), sorted = test_zeros(x.type, x.dims);
  for (size_t i = 0; i < x.count; i++) {
    size_t bits = i / length % ((size_t)1 << length), column = i % length;
    test_set(x, i, (double)(bits >> column & 1));
    test_set(sorted, i, length - column <= (size_t)__builtin_popcountll(bits));
  }
  test_expect(on_rows(x, "%y = sorted %x {axis = 1}"), TEST_ARRAYS(x), TEST_ARRAYS(sorted),
              TEST_EXACT);
}
END_TEST

START_TEST(a_few_long_rows_add_up) {
  test_array x = test_uniform(FRIT_I32, FRIT_DIMS(_i, 100003), -1000, 1000, 2);
  double total = 0;
  for (size_t i = 0; i < x.count; i++) total += test_get(x, i);
  test_expect(on_rows(x, "%y = sum %x {axes = [0,1]}"), TEST_ARRAYS(x),
              TEST_ARRAYS(TEST_SCALAR(FRIT_I32, total)), TEST_EXACT);
}
END_TEST

void add_tests(TCase *tests) {
  int kinds = COUNT_OF(types) * COUNT_OF(lengths);
  tcase_add_loop_test(tests, every_other_column_is_taken, 0, kinds);
  tcase_add_loop_test(tests, a_row_is_joined_to_its_own_end, 0, kinds);
  tcase_add_loop_test(tests, a_network_sorts_every_row_of_bits, 3, 13);
  tcase_add_loop_test(tests, a_few_long_rows_add_up, 2, 5);
}
