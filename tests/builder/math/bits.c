/* The exact elementwise composites. */
#include "tests/support/program.h"

#include <float.h>
#include <frit/frit.h>
#include <math.h>
#include <string.h>

/* Expects `call`, an expression in x, to map `given` to `expected`. */
#define EXPECT(given, call, expected)                                                              \
  do {                                                                                             \
    frit_builder *b = frit_builder_new("bits");                                                    \
    frit_op x = test_parameter(b, given);                                                          \
    test_expect(test_build(b, FRIT_OPS(call)), TEST_ARRAYS(given), TEST_ARRAYS(expected),          \
                TEST_EXACT);                                                                       \
  } while (0)

START_TEST(square_conjugate_and_is_finite) {
  EXPECT(TEST_SCALAR(FRIT_I8, 12), frit_square(x), TEST_SCALAR(FRIT_I8, -112));
  EXPECT(TEST_ARRAY(FRIT_C64, FRIT_DIMS(2), 0x1p64, 0x1p64, 4097, 4096), frit_square(x),
         TEST_ARRAY(FRIT_C64, FRIT_DIMS(2), 0, INFINITY, 8193, 2 * 4097 * 4096));
  EXPECT(TEST_SCALAR(FRIT_C64, 1, 0), frit_conjugate(x), TEST_SCALAR(FRIT_C64, 1, -0.0));
  EXPECT(TEST_ARRAY(FRIT_F16, FRIT_DIMS(3), 65504, -INFINITY, NAN), frit_is_finite(x),
         TEST_ARRAY(FRIT_BOOL, FRIT_DIMS(3), 1, 0, 0));
  EXPECT(TEST_ARRAY(FRIT_C64, FRIT_DIMS(2), FLT_MAX, FLT_MAX, 0, NAN), frit_is_finite(x),
         TEST_ARRAY(FRIT_BOOL, FRIT_DIMS(2), 1, 0));
}
END_TEST

START_TEST(multiply_high) {
  static const frit_type types[] = {FRIT_I8, FRIT_U16, FRIT_I32, FRIT_U32, FRIT_I64, FRIT_U64};
  frit_type type = types[_i];
  test_array given = test_random(type, FRIT_DIMS(99), 4), expected = test_zeros(type, given.dims);
  for (size_t i = 0; i < given.count; i++) {
    __int128 x = test_get_int(given, i), y = test_get_int(given, given.count - 1 - i);
    unsigned __int128 product = type == FRIT_U64 ? (unsigned __int128)(uint64_t)x * (uint64_t)y
                                                 : (unsigned __int128)(x * y);
    product >>= ir_type_bits(type);
    memcpy(test_element(expected, i), &product, frit_type_size(type));
  }
  EXPECT(given, frit_multiply_high(x, frit_reverse(x, FRIT_DIMS(0))), expected);
}
END_TEST

START_TEST(next_after) {
  static const double values[] = {0,       -0.0,     1,         -1, FLT_TRUE_MIN, -FLT_TRUE_MIN,
                                  FLT_MAX, INFINITY, -INFINITY, NAN};
  enum { COUNT = sizeof values / sizeof values[0] };
  test_array given = test_from_numbers(FRIT_F32, FRIT_DIMS(COUNT), (test_numbers){values, COUNT});
  test_array expected = test_zeros(FRIT_F32, FRIT_DIMS(COUNT, COUNT));
  for (size_t i = 0; i < expected.count; i++)
    test_set(expected, i, nextafterf((float)values[i / COUNT], (float)values[i % COUNT]));
  EXPECT(given, frit_next_after(frit_expand_dims(x, 1), x), expected);
  EXPECT(TEST_SCALAR(FRIT_BF16, 1), frit_next_after(x, frit_negate(x)),
         TEST_SCALAR(FRIT_BF16, 1 - 0x1p-8));
}
END_TEST

START_TEST(reduce_precision) {
  frit_dims dims = FRIT_DIMS(8);
  frit_type type = _i ? FRIT_F32 : FRIT_F64;
  EXPECT(TEST_ARRAY(type, dims, 1 + 0x1p-11, 1 + 0x3p-11, 65519, -65520, 0x1p-14, -0x1p-15, NAN,
                    INFINITY),
         frit_reduce_precision(x, 5, 10),
         TEST_ARRAY(type, dims, 1, 1 + 0x1p-9, 65504, -INFINITY, 0x1p-14, -0.0, NAN, INFINITY));
  EXPECT(TEST_ARRAY(FRIT_F16, FRIT_DIMS(3), 1.25, 7, NAN), frit_reduce_precision(x, 99, 0),
         TEST_ARRAY(FRIT_F16, FRIT_DIMS(3), 1, 8, NAN));
}
END_TEST

START_TEST(total_order_key) {
  test_array ascending =
      TEST_ARRAY(FRIT_F32, FRIT_DIMS(8), -NAN, -INFINITY, -1, -0.0, 0, 1e-40, INFINITY, NAN);
  EXPECT(ascending,
         frit_less(frit_total_order_key(frit_slice_axis(x, 0, 0, 7)),
                   frit_total_order_key(frit_slice_axis(x, 0, 1, 8))),
         TEST_ARRAY(FRIT_BOOL, FRIT_DIMS(7), 1));
}
END_TEST

START_TEST(reinterpret_keeps_the_bytes) {
  static const frit_type types[] = {FRIT_I8, FRIT_F16, FRIT_U32, FRIT_F64, FRIT_C64, FRIT_C128};
  frit_type from = types[_i / 6], to = types[_i % 6];
  int64_t from_size = (int64_t)frit_type_size(from), to_size = (int64_t)frit_type_size(to);
  test_array bytes = test_uniform(FRIT_U8, FRIT_DIMS(48), 0, 100, 5); /* which make no NaN */
  test_array given = test_from_bytes(
      from, to_size > from_size ? FRIT_DIMS(3, to_size / from_size) : FRIT_DIMS(3), bytes.data);
  test_array expected = test_from_bytes(
      to, to_size < from_size ? FRIT_DIMS(3, from_size / to_size) : FRIT_DIMS(3), bytes.data);
  EXPECT(given, frit_reinterpret(x, to), expected);
}
END_TEST

START_TEST(mistakes_are_named) {
  frit_builder *b = frit_builder_new("narrow");
  frit_reinterpret(frit_parameter(b, "x", FRIT_U8, FRIT_DIMS(5, 3)), FRIT_F32);
  test_expect_error(b, "reinterpret: needs a last axis of 4 to make f32, got u8[5,3]");
  b = frit_builder_new("no exponent");
  frit_reduce_precision(frit_scalar(b, FRIT_F32, 1), 0, 3);
  test_expect_error(b, "at least 1 exponent bit");
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, square_conjugate_and_is_finite);
  tcase_add_loop_test(tests, multiply_high, 0, 6);
  tcase_add_test(tests, next_after);
  tcase_add_loop_test(tests, reduce_precision, 0, 2);
  tcase_add_test(tests, total_order_key);
  tcase_add_loop_test(tests, reinterpret_keeps_the_bytes, 0, 36);
  tcase_add_test(tests, mistakes_are_named);
}
