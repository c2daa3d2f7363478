/* Shapes large enough for each way of running a kernel, checked against the interpreter: blocks,
 * cut reductions, register-tiled dots, blocked products, merge sort and rare branches. */
#include "tests/suite.h"
#include "tests/support/program.h"

#include "runtime/memory.h"

#include <frit/frit.h>
#include <string.h>

#define ONE_OP(parameters, op) "func f(" parameters ") {\n %r = " op "\n return %r\n}"

static const char *const exact[] = {
    ONE_OP("%x: f32[131,173]", "transpose %x {axes = [1,0]}"),
    ONE_OP("%x: u8[150,201]", "transpose %x {axes = [1,0]}"),
    ONE_OP("%x: c128[67,90]", "transpose %x {axes = [1,0]}"),
    ONE_OP("%x: bool[3,70,5,81]", "transpose %x {axes = [3,0,2,1]}"),
    ONE_OP("%x: u8[2,33,47,3]", "transpose %x {axes = [0,3,1,2]}"),
    ONE_OP("%x: f16[2,3,33,47]", "transpose %x {axes = [0,2,3,1]}"),
    ONE_OP("%x: f64[3,19,11,13]", "transpose %x {axes = [0,2,3,1]}"),
    ONE_OP("%x: i64[1001,7]", "matrix_diag %x"),
    ONE_OP("%x: i32[100003]", "sum %x {axes = [0]}"),
    ONE_OP("%x: i32[523,300]", "sum %x {axes = [0]}"),
    ONE_OP("%x: i16[3,70001]", "max %x {axes = [1]}"),
    ONE_OP("%x: i32[2053,300]", "sum %x {axes = [0]}"),
    ONE_OP("%x: i8[2100,1030]", "argmax %x {axis = 0}"),
    ONE_OP("%x: i32[20011,5]", "sum %x {axes = [0]}"),
    ONE_OP("%x: f32[100003]", "argmax %x {axis = 0}"),
    ONE_OP("%x: i8[21,1003]", "argmin %x {axis = 1}"),
    ONE_OP("%x: i32[3,1000]", "argsort %x {axis = 1}"),
    ONE_OP("%x: f32[101,23]", "sorted %x {axis = 1}"),
    "func f(%x: i8[5,700]) {\n %v, %i = top_k %x {count = 9}\n return %v, %i\n}",
    "func f(%x: i8[4]) {\n %d = constant {type = i8, dims = [4], value = [6, -1, 0, 3]}\n %y = "
    "divide %x, %d\n return %y\n}",
    "func f(%x: i32[4]) {\n %d = constant {type = i32, dims = [4], value = [6, -1, 0, 3]}\n %y = "
    "remainder %x, %d\n return %y\n}",
    ONE_OP("%x: i32[50,301]", "cumsum %x {axis = 1}"),
    ONE_OP("%a: i32[103,37], %b: i32[37,70]", "matmul %a, %b"),
    ONE_OP("%a: i32[103,37], %b: i32[90,37]", "einsum %a, %b {equation = \"ik,jk->ij\"}"),
    ONE_OP("%a: i64[3,500], %b: i64[500,77]", "matmul %a, %b"),
};

static const char *const rounded[] = {
    ONE_OP("%x: f32[5,3001]", "softmax %x {axes = [1]}"),
    ONE_OP("%x: f32[301,50]", "softmax %x {axes = [0]}"),
    ONE_OP("%a: f32[77,1001], %b: f32[1001]", "matmul %a, %b"),
    ONE_OP("%a: f32[1100], %b: f32[1100,250]", "matmul %a, %b"),
    ONE_OP("%a: c64[40,33], %b: c64[33,21]", "matmul %a, %b"),
    ONE_OP("%a: f64[97,700], %b: f64[99,700]", "einsum %a, %b {equation = \"ik,jk->ij\"}"),
    "func f(%a: f64[389,700], %b: f64[700,97]) {\n %c = matmul %a, %b\n %y = abs %c\n return %c, "
    "%y\n}",
    ONE_OP("%a: f64[700,100], %b: f64[10,10,700]", "einsum %a, %b {equation = \"ki,jlk->ijl\"}"),
};

static void check_against_interpreter(const char *program, test_tolerance tolerance) {
  const frit_computation *c = test_parse(program);
  test_array args[2];
  size_t count = frit_computation_parameter_count(c);
  for (size_t i = 0; i < count; i++) {
    frit_shape shape = frit_computation_parameter_shape(c, i);
    args[i] = test_random(shape.type, shape.dims, i + 1);
  }
  test_expect_agreement(c, (test_arrays){args, count}, tolerance);
}

START_TEST(exact_results_agree) { check_against_interpreter(exact[_i], TEST_EXACT); }
END_TEST

START_TEST(rounded_results_agree) { check_against_interpreter(rounded[_i], TEST_EPSILONS(32)); }
END_TEST

/* Hard matrices send their whole vector down a slower branch, which must not touch the others. */
START_TEST(a_matrix_gives_the_same_bits_in_any_company) {
  static const char *const programs[] = {
      "func f(%a: f32[2051,4,4]) {\n %s, %l = slogdet %a\n return %l\n}",
      "func f(%a: f32[2051,4,4]) {\n %s, %l = slogdet_lu %a\n return %l\n}",
      "func f(%a: f32[35,13,13]) {\n %s, %l = slogdet %a\n return %l\n}",
      "func f(%a: f32[35,13,13]) {\n %s, %l = slogdet_lu %a\n return %l\n}"};
  static const double scales[] = {0x1p-140, 0x1p100, 0};
  const frit_computation *c = test_parse(programs[_i]);
  frit_dims dims = frit_computation_parameter_shape(c, 0).dims;
  test_array plain = test_random(FRIT_F32, dims, 1), mixed = test_random(FRIT_F32, dims, 1);
  size_t size = plain.count / (size_t)dims.items[0];
  for (size_t i = 0; i < plain.count; i++)
    if (i / size % 2) test_set(mixed, i, test_get(plain, i) * scales[i / size % 3]);
  for (size_t mode = 1; mode < test_mode_count(); mode++) {
    test_array alone = test_run(mode, c, TEST_ARRAYS(plain)).items[0];
    test_array among = test_run(mode, c, TEST_ARRAYS(mixed)).items[0];
    for (size_t i = 0; i < alone.count; i += 2) ck_assert(test_get(among, i) == test_get(alone, i));
  }
}
END_TEST

START_TEST(a_loop_over_no_examples_still_counts) {
  const frit_computation *c =
      test_parse("func going(%i: i32[], %x: f32[n]) {\n %end = constant {type = i32, value = 3}\n"
                 " %more = less %i, %end\n return %more\n}\n"
                 "func step(%i: i32[], %x: f32[n]) {\n %one = constant {type = i32, value = 1}\n"
                 " %j = add %i, %one\n %y = add %x, %x\n return %j, %y\n}\n"
                 "func f(%i: i32[], %x: f32[n]) {\n"
                 " %j, %y = while %i, %x {condition = @going, body = @step}\n return %j, %y\n}");
  test_array none = test_zeros(FRIT_F32, FRIT_DIMS(0));
  test_expect(c, TEST_ARRAYS(TEST_SCALAR(FRIT_I32, 0), none),
              TEST_ARRAYS(TEST_SCALAR(FRIT_I32, 3), none), TEST_EXACT);
}
END_TEST

START_TEST(sums_have_the_same_bits_on_any_number_of_threads) {
  const frit_computation *c = test_parse(ONE_OP("%x: f32[1000003]", "sum %x {axes = [0]}"));
  test_array x = test_random(FRIT_F32, FRIT_DIMS(1000003), 5);
  float sums[4];
  for (int i = 0; i < 4; i++) {
    frit_options *options = frit_options_new();
    frit_options_set_threads(options, i + 1);
    frit_executable *e = frit_compile(c, options, NULL);
    ck_assert(frit_run(e, (const void *[]){x.data}, (void *[]){&sums[i]}, NULL));
    ck_assert_float_eq(sums[i], sums[0]);
    frit_executable_free(e);
    frit_options_free(options);
  }
}
END_TEST

/* Large enough to be moved in long rectangles, with a second array that lacks the minor axis. */
START_TEST(a_fused_transpose_writes_all_its_result) {
  enum { COUNT = 65536, SIDE = 8 };
  const frit_computation *c =
      test_parse("func f(%a: f32[65536,8,8], %b: f32[65536,8]) {\n"
                 " %s = broadcast_in_dim %b {dims = [65536,8,8], axes = [0,1]}\n"
                 " %p = multiply %a, %s\n %y = transpose %p {axes = [1,2,0]}\n return %y\n}");
  test_array a = test_random(FRIT_F32, FRIT_DIMS(COUNT, SIDE, SIDE), 1);
  test_array b = test_random(FRIT_F32, FRIT_DIMS(COUNT, SIDE), 2);
  test_array y = test_zeros(FRIT_F32, FRIT_DIMS(SIDE, SIDE, COUNT));
  for (size_t i = 0; i < a.count; i++)
    ((float *)y.data)[i % ((size_t)SIDE * SIDE) * COUNT + i / SIDE / SIDE] =
        ((float *)a.data)[i] * ((float *)b.data)[i / SIDE];
  for (size_t mode = 1; mode < test_mode_count(); mode++)
    ck_assert_msg(!memcmp(test_run(mode, c, TEST_ARRAYS(a, b)).items->data, y.data, test_bytes(y)),
                  "%s differs", test_mode_name(mode));
}
END_TEST

/* With one parallel space for them all, this would take 32^8 steps. */
START_TEST(arrays_that_a_loop_keeps_apart_do_not_multiply) {
  enum { ARRAYS = 8 };
  frit_builder *b = frit_builder_new("apart"), *body = frit_builder_new("step");
  frit_op state[ARRAYS], next[ARRAYS], results[ARRAYS];
  test_array args[ARRAYS], expected[ARRAYS];
  frit_parameter(body, "i", FRIT_I32, FRIT_SCALAR);
  for (int i = 0; i < ARRAYS; i++) {
    args[i] = TEST_ARRAY(FRIT_F32, FRIT_DIMS(32 + i), i);
    expected[i] = TEST_ARRAY(FRIT_F32, args[i].dims, i << 20);
    state[i] = test_parameter(b, args[i]);
    frit_op x = test_parameter(body, args[i]);
    next[i] = frit_add(x, x);
  }
  frit_for(frit_scalar(b, FRIT_I32, 20), test_build(body, (frit_ops){next, ARRAYS}),
           (frit_ops){state, ARRAYS}, (frit_ops){0}, results);
  test_expect(test_build(b, (frit_ops){results, ARRAYS}), (test_arrays){args, ARRAYS},
              (test_arrays){expected, ARRAYS}, TEST_EXACT);
}
END_TEST

START_TEST(one_long_sort_takes_no_more_scratch_for_more_threads) {
  const frit_computation *c = test_parse(ONE_OP("%x: f32[100000000]", "sorted %x {axis = 0}"));
  frit_options *options = frit_options_new();
  frit_options_set_threads(options, 64);
  frit_executable *e = frit_compile(c, options, NULL);
  ck_assert_uint_le(frit_executable_scratch_size(e, FRIT_SCALAR), 5 * 400000000UL);
  frit_executable_free(e);
  frit_options_free(options);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, exact_results_agree, 0, COUNT_OF(exact));
  tcase_add_loop_test(tests, rounded_results_agree, 0, COUNT_OF(rounded));
  tcase_add_loop_test(tests, a_matrix_gives_the_same_bits_in_any_company, 0, 4);
  tcase_add_test(tests, a_fused_transpose_writes_all_its_result);
  tcase_add_test(tests, arrays_that_a_loop_keeps_apart_do_not_multiply);
  tcase_add_test(tests, one_long_sort_takes_no_more_scratch_for_more_threads);
  tcase_add_test(tests, a_loop_over_no_examples_still_counts);
  tcase_add_test(tests, sums_have_the_same_bits_on_any_number_of_threads);
}
