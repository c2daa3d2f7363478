/* Folds keep their accuracy and their order, however they are spelled. The expected values are
 * worked by hand, since the interpreter could share a mistake. */
#include "tests/lower/dump.h"

#include "runtime/memory.h"

#include <frit/transform.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Replaces each T in `pattern` with a type's name, and each N with a length. */
static const frit_computation *instance(const char *pattern, frit_type type, const char *length) {
  char *text = test_allocate(4096, 1), *end = text;
  end += sprintf(end, "func add(%%a: %s, %%b: %s) { %%y = add %%a, %%b return %%y }\n",
                 frit_type_name(type), frit_type_name(type));
  for (; *pattern; pattern++)
    end = *pattern == 'T'   ? stpcpy(end, frit_type_name(type))
          : *pattern == 'N' ? stpcpy(end, length)
                            : mempcpy(end, pattern, 1);
  return test_parse(text);
}

#define SUM(ops) "func f(%x: T[N]) { %z = constant {value = 0} : T " ops " return %y }"
#define LAST "%y = max %s {axes = [0]}"

/* Each gives the sum of its argument, whose elements are positive. */
static const char *const sums[] = {
    SUM("%y = sum %x {axes = [0]}"),
    SUM("%y = reduce %x, %z {axes = [0], body = @add}"),
    SUM("%s = cumsum %x {axis = 0} " LAST),
    SUM("%s = cumulative %x {axis = 0, reverse = true, body = @add} " LAST),
    SUM("%o = constant {value = 1} : T[N] %y = matmul %x, %o"),
    SUM("%i = constant {value = 1} : i32[N] %b = constant {value = 0} : T[2] "
        "%s = scatter %b, %i, %x {collapsed_axes = [0], index_map = [0], index_axis = 1, "
        "body = @add} " LAST),
};

static const struct {
  frit_type type;
  int64_t length;
  double term, tolerance;
} series[] = {
    {FRIT_BF16, 1000, 1, 0}, /* bf16 cannot count past 256, */
    {FRIT_F16, 5000, 1, 0},  /* nor f16 past 2048 */
    {FRIT_F32, 500000, 0.1, 1e-5},
    {FRIT_F64, 500000, 0.1, 5e-14},
};

START_TEST(a_long_sum_keeps_its_accuracy) {
  size_t spelling = (size_t)_i / 2;
  for (size_t s = 0; s < COUNT_OF(series); s++) {
    bool scatters = spelling == COUNT_OF(sums) - 1;
    if (scatters && series[s].type == FRIT_F64) continue; /* it has no wider type */
    char length[32] = "n";
    if (_i % 2) (void)snprintf(length, sizeof length, "%d", (int)series[s].length);
    test_array x = TEST_ARRAY(series[s].type, FRIT_DIMS(series[s].length), series[s].term);
    test_expect(instance(sums[spelling], x.type, length), TEST_ARRAYS(x),
                TEST_ARRAYS(TEST_SCALAR(x.type, test_get(x, 0) * (double)x.count)),
                TEST_RELATIVE(series[s].tolerance));
  }
}
END_TEST

/* As JAX writes a running sum. */
START_TEST(a_running_window_counts_past_256) {
  const frit_computation *f = instance(
      SUM("%s = reduce_window %x, %z {sizes = [N], low = [599], high = [0], body = @add} " LAST),
      FRIT_BF16, "600");
  test_expect(f, TEST_ARRAYS(TEST_ARRAY(FRIT_BF16, FRIT_DIMS(600), 1)),
              TEST_ARRAYS(TEST_SCALAR(FRIT_BF16, 600)), TEST_EXACT);
}
END_TEST

START_TEST(a_gradient_counts_past_256) {
  static const char *const repeats[] = {
      "func f(%x: T[2]) { %y = broadcast_in_dim %x {dims = [N,2], axes = [1]} return %y }",
      "func f(%x: T[2]) { %i = iota {type = i32, dims = [N,2], axis = 1} "
      "%y = take %x, %i {axis = 0} return %y }"};
  const frit_computation *f = instance(repeats[_i], FRIT_BF16, "1000");
  test_expect(test_keep(frit_grad(f, 0, FRIT_SCALAR, NULL)),
              TEST_ARRAYS(TEST_ARRAY(FRIT_BF16, FRIT_DIMS(2), 1)),
              TEST_ARRAYS(TEST_ARRAY(FRIT_BF16, FRIT_DIMS(2), 1000)), TEST_EXACT);
}
END_TEST

/* The body keeps the last element that is not zero. The longest of these is cut for threads. */
START_TEST(a_body_that_does_not_commute_is_folded_in_order) {
  static const char *const lengths[] = {"128", "131", "n", "200000"};
  const frit_computation *f = instance(
      "func last(%a: T, %b: T) { %z = zeros_like %b %p = equal %b, %z %y = select %p, %a, %b "
      "return %y } " SUM("%y = reduce %x, %z {axes = [0], body = @last}"),
      FRIT_I32, lengths[_i]);
  size_t length = _i == 2 ? 999 : strtoul(lengths[_i], NULL, 10);
  test_array x = test_zeros(FRIT_I32, FRIT_DIMS((int64_t)length));
  for (size_t i = 0; i < length - 29; i++) test_set(x, i, (double)(i + 1));
  test_expect(f, TEST_ARRAYS(x), TEST_ARRAYS(TEST_SCALAR(FRIT_I32, (double)(length - 29))),
              TEST_EXACT);
}
END_TEST

/* One logarithm of the rounded product would lose three digits. */
START_TEST(a_sum_of_logarithms_near_one_is_accurate) {
  frit_type type = _i ? FRIT_F64 : FRIT_F32;
  test_array x = test_uniform(type, FRIT_DIMS(200, 4), 1.00001, 1.0001, 1);
  test_array expected = test_zeros(type, FRIT_DIMS(200));
  for (size_t i = 0; i < expected.count; i++) {
    long double sum = 0;
    for (size_t j = 0; j < 4; j++) sum += logl(test_get(x, 4 * i + j));
    test_set(expected, i, (double)sum);
  }
  test_expect(instance("func f(%x: T[N,4]) { %l = log %x %y = sum %l {axes = [1]} return %y }",
                       type, "200"),
              TEST_ARRAYS(x), TEST_ARRAYS(expected), TEST_RELATIVE(4 * test_epsilon(type)));
}
END_TEST

/* 300 + 200 + 100 - 1 wraps to 87 in a byte, whether or not the terms are narrowed first. */
START_TEST(a_sum_that_is_narrowed_again_wraps) {
  const char *program = "func f(%x: i16[1,4]) { %wide = convert %x {type = i64}"
                        " %s = sum %wide {axes = [1]} %y = convert %s {type = u8} return %y, %s }";
  test_expect(
      test_parse(program), TEST_ARRAYS(TEST_ARRAY(FRIT_I16, FRIT_DIMS(1, 4), 300, 200, 100, -1)),
      TEST_ARRAYS(TEST_ARRAY(FRIT_U8, FRIT_DIMS(1), 87), TEST_ARRAY(FRIT_I64, FRIT_DIMS(1), 599)),
      TEST_EXACT);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, a_sum_that_is_narrowed_again_wraps);
  tcase_add_loop_test(tests, a_long_sum_keeps_its_accuracy, 0, 2 * (int)COUNT_OF(sums));
  tcase_add_test(tests, a_running_window_counts_past_256);
  tcase_add_loop_test(tests, a_gradient_counts_past_256, 0, 2);
  tcase_add_loop_test(tests, a_body_that_does_not_commute_is_folded_in_order, 0, 4);
  tcase_add_loop_test(tests, a_sum_of_logarithms_near_one_is_accurate, 0, 2);
}
