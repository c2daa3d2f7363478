/* Programs with symbolic shapes, written as JAX exports them, and programs across replicas. */
#include "tests/builder/stablehlo/reading.h"

/* Checks that x and y are both [b], with b >= 1, and gives what `body` makes of them. */
#define EXPORTED(result, body)                                                                     \
  "func.func @main(%x: tensor<?xf32>, %y: tensor<?xf32>) -> " result " {\n"                        \
  "  %one = stablehlo.constant dense<1> : tensor<i32>\n"                                           \
  "  %b = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?xf32>) -> tensor<i32>\n"             \
  "  %c = stablehlo.get_dimension_size %y, dim = 0 : (tensor<?xf32>) -> tensor<i32>\n"             \
  "  %0 = stablehlo.compare GE, %b, %one : (tensor<i32>, tensor<i32>) -> tensor<i1>\n"             \
  "  stablehlo.custom_call @shape_assertion(%0, %b) {error_message = \"b is {0}\"}"                \
  "    : (tensor<i1>, tensor<i32>) -> ()\n"                                                        \
  "  %1 = stablehlo.compare EQ, %c, %b : (tensor<i32>, tensor<i32>) -> tensor<i1>\n"               \
  "  stablehlo.custom_call @shape_assertion(%1, %b, %c) {error_message = \"{1} is not {0}\"}"      \
  "    : (tensor<i1>, tensor<i32>, tensor<i32>) -> ()\n"                                           \
  "  %r = call @f(%b, %x, %y) : (tensor<i32>, tensor<?xf32>, tensor<?xf32>) -> " result "\n"       \
  "  return %r : " result " }\n"                                                                   \
  "func.func private @f(%b: tensor<i32> {jax.global_constant = \"b\"}, %x: tensor<?xf32>,"         \
  "    %y: tensor<?xf32>) -> " result " {\n"                                                       \
  "  %n = stablehlo.reshape %b : (tensor<i32>) -> tensor<1xi32>\n"                                 \
  "  %unit = stablehlo.constant dense<1> : tensor<1xi32>\n" body "  return %r : " result " }\n"

/* x + y + iota((b + b + 1) - (b + 1)) */
static const char once[] = EXPORTED(
    "tensor<?xf32>", "%0 = stablehlo.add %n, %unit : tensor<1xi32>\n"
                     "%1 = stablehlo.add %n, %0 : tensor<1xi32>\n"
                     "%2 = stablehlo.subtract %1, %0 : tensor<1xi32>\n"
                     "%3 = stablehlo.dynamic_iota %2, dim = 0 : (tensor<1xi32>) -> tensor<?xf32>\n"
                     "%4 = stablehlo.add %x, %y : tensor<?xf32>\n"
                     "%r = stablehlo.add %3, %4 : tensor<?xf32>\n");

/* x[1:], padded with b / 2 zeros */
static const char with_formulas[] = EXPORTED(
    "tensor<?xf32>",
    "%0 = stablehlo.real_dynamic_slice %x, %unit, %n, %unit"
    "  : (tensor<?xf32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<?xf32>\n"
    "%two = stablehlo.add %unit, %unit : tensor<1xi32>\n"
    "%half = stablehlo.divide %n, %two : tensor<1xi32>\n"
    "%none = stablehlo.subtract %n, %n : tensor<1xi32>\n"
    "%zero = stablehlo.constant dense<0.0> : tensor<f32>\n"
    "%r = stablehlo.dynamic_pad %0, %zero, %none, %half, %none : (tensor<?xf32>, tensor<f32>,"
    "  tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<?xf32>\n");

static frit_computation *specialize(const char *text, int64_t x, int64_t y, frit_error **error) {
  frit_shape shapes[] = {{.type = FRIT_F32, .dims = {&x, 1}}, {.type = FRIT_F32, .dims = {&y, 1}}};
  return frit_read_stablehlo_specialized(text, strlen(text), "f.mlir", shapes, 2, error);
}

START_TEST(one_compile_serves_every_size) {
  const frit_computation *computation = round_trip(read_program(once));
  frit_dims dimensions = frit_computation_dimensions(computation);
  ck_assert_uint_eq(dimensions.count, 1);
  ck_assert_str_eq(frit_dimension_name(dimensions.items[0]), "b");

  frit_error *error = NULL;
  frit_executable *executable = frit_compile(computation, NULL, &error);
  float x[] = {10, 20, 30}, y[] = {100, 200, 300}, out[3] = {0};
  const void *args[] = {x, y};
  frit_run_sized(executable, FRIT_DIMS(1), args, (void *[]){out}, &error);
  ck_assert(out[0] == 110 && out[1] == 0);
  frit_run_sized(executable, FRIT_DIMS(3), args, (void *[]){out}, &error);
  ASSERT_NO_ERROR(error);
  ck_assert(out[0] == 110 && out[1] == 221 && out[2] == 332);
  ck_assert(!frit_run_sized(executable, FRIT_DIMS(0), args, (void *[]){out}, &error));
  expect_error(error, FRIT_ERROR_CUSTOM_CALL, "b is 0");
  frit_executable_free(executable);
}
END_TEST

/* JAX's vmap of a solve with one shared matrix puts the batch in the right-hand side's columns. */
START_TEST(any_number_of_right_hand_sides) {
  const frit_computation *computation = read_program(
      "func.func @main(%a: tensor<2x2xf32>, %b: tensor<2x?xf32>) -> tensor<2x?xf32> {\n"
      "  %x = \"stablehlo.triangular_solve\"(%a, %b) <{left_side = true, lower = true,"
      "    unit_diagonal = false, transpose_a = #stablehlo<transpose NO_TRANSPOSE>}>"
      "    : (tensor<2x2xf32>, tensor<2x?xf32>) -> tensor<2x?xf32>\n"
      "  return %x : tensor<2x?xf32> }");
  test_expect(computation,
              TEST_ARRAYS(TEST_ARRAY(FRIT_F32, FRIT_DIMS(2, 2), 2, 99, 1, 4),
                          TEST_ARRAY(FRIT_F32, FRIT_DIMS(2, 3), 2, 4, 6, 17, 22, 27)),
              TEST_ARRAYS(TEST_ARRAY(FRIT_F32, FRIT_DIMS(2, 3), 1, 2, 3, 4, 5, 6)),
              TEST_EPSILONS(2));
}
END_TEST

START_TEST(formulas_work_open_or_specialised) {
  test_array x = TEST_ARRAY(FRIT_F32, FRIT_DIMS(4), 1, 2, 3, 4);
  test_arrays expected = TEST_ARRAYS(TEST_ARRAY(FRIT_F32, FRIT_DIMS(5), 2, 3, 4, 0, 0));
  test_array open = test_zeros(FRIT_F32, FRIT_DIMS(5));
  frit_error *error = NULL;
  frit_executable *executable = frit_compile(round_trip(read_program(with_formulas)), NULL, &error);
  frit_run_sized(executable, FRIT_DIMS(4), (const void *[]){x.data, x.data}, &open.data, &error);
  frit_executable_free(executable);
  ASSERT_NO_ERROR(error);
  test_expect_close("open", open, expected.items[0], TEST_EXACT);
  test_expect(test_keep(specialize(with_formulas, 4, 4, NULL)), TEST_ARRAYS(x, x), expected,
              TEST_EXACT);
}
END_TEST

START_TEST(specialising_checks_the_shapes) {
  frit_error *errors[4] = {0};
  ck_assert(!specialize(once, 0, 0, &errors[0]) && !specialize(once, 2, 3, &errors[1]));
  expect_error(errors[0], FRIT_ERROR_SHAPE, "f.mlir:6:3: @shape_assertion: b is 0");
  expect_error(errors[1], FRIT_ERROR_SHAPE, "3 is not 2");
  frit_shape scalars[2] = {{.type = FRIT_F32}, {.type = FRIT_F32}};
  frit_read_stablehlo_specialized(once, strlen(once), NULL, scalars, 2, &errors[2]);
  expect_error(errors[2], FRIT_ERROR_SHAPE, "argument 0 must be f32[?], got f32[]");
  frit_read_stablehlo_specialized(once, strlen(once), NULL, scalars, 1, &errors[3]);
  expect_error(errors[3], FRIT_ERROR_ARGUMENT, "@main takes 2 arguments, but was given 1");
}
END_TEST

START_TEST(a_dimension_has_32_bits) {
  frit_error *error = NULL;
  frit_executable *executable = frit_compile(
      read_program(
          "func.func @main(%x: tensor<?x0xi8>) -> tensor<i32> {\n"
          "  %n = call @rows(%x) : (tensor<?x0xi8>) -> tensor<i32>\n"
          "  return %n : tensor<i32> }\n"
          "func.func private @rows(%x: tensor<?x0xi8>) -> tensor<i32> {\n"
          "  %n = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?x0xi8>) -> tensor<i32>\n"
          "  return %n : tensor<i32> }"),
      NULL, &error);
  int32_t rows = 0;
  const void *args[] = {NULL};
  frit_run_sized(executable, FRIT_DIMS(INT32_MAX), args, (void *[]){&rows}, &error);
  ASSERT_NO_ERROR(error);
  ck_assert_int_eq(rows, INT32_MAX);
  frit_run_sized(executable, FRIT_DIMS((INT64_C(1) << 32) + 5), args, (void *[]){&rows}, &error);
  expect_error(error, FRIT_ERROR_CUSTOM_CALL,
               "'arg0_0' is 4294967301, but StableHLO's sizes have 32 bits");
  frit_executable_free(executable);
}
END_TEST

START_TEST(sizes_reach_a_function_with_static_shapes) {
  const frit_computation *computation = read_program(
      "func.func @main(%x: tensor<1xf32>, %fill: tensor<f32>) -> tensor<3xf32> {\n"
      "  %n = stablehlo.constant dense<1> : tensor<1xi32>\n"
      "  %y = call @pad(%x, %fill, %n) : tensor<3xf32>\n"
      "  return %y : tensor<3xf32> }\n"
      "func.func private @pad(%x: tensor<1xf32>, %fill: tensor<f32>, %n: tensor<1xi32>)\n"
      "    -> tensor<3xf32> {\n"
      "  %y = stablehlo.dynamic_pad %x, %fill, %n, %n, %n : tensor<3xf32>\n"
      "  return %y : tensor<3xf32> }");
  test_expect(computation,
              TEST_ARRAYS(TEST_ARRAY(FRIT_F32, FRIT_DIMS(1), 5), TEST_SCALAR(FRIT_F32, 9)),
              TEST_ARRAYS(TEST_ARRAY(FRIT_F32, FRIT_DIMS(3), 9, 5, 9)), TEST_EXACT);
}
END_TEST

#define ADD_BODY                                                                                   \
  "({ ^bb0(%a: tensor<f32>, %b: tensor<f32>): %c = stablehlo.add %a, %b : tensor<f32>"             \
  "   stablehlo.return %c : tensor<f32> })"

/* Each module has one replica, so a sum across its replicas has one term. */
START_TEST(one_replica_needs_no_mpi) {
  char text[1024];
  (void)snprintf(text, sizeof text,
                 "module attributes {mhlo.num_replicas = 1, mhlo.num_partitions = %d} {%s}", _i,
                 "func.func @main(%x: tensor<f32>) -> (tensor<f32>, tensor<ui32>) {\n"
                 "  %0 = \"stablehlo.all_reduce\"(%x) " ADD_BODY " : (tensor<f32>) -> tensor<f32>\n"
                 "  %1 = stablehlo.replica_id : tensor<ui32>\n"
                 "  return %0, %1 : tensor<f32>, tensor<ui32> }");
  test_expect(read_program(text), TEST_ARRAYS(TEST_SCALAR(FRIT_F32, 5)),
              TEST_ARRAYS(TEST_SCALAR(FRIT_F32, 5), TEST_SCALAR(FRIT_U32, 0)), TEST_EXACT);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, one_compile_serves_every_size);
  tcase_add_test(tests, any_number_of_right_hand_sides);
  tcase_add_test(tests, formulas_work_open_or_specialised);
  tcase_add_test(tests, specialising_checks_the_shapes);
  tcase_add_test(tests, a_dimension_has_32_bits);
  tcase_add_test(tests, sizes_reach_a_function_with_static_shapes);
  tcase_add_loop_test(tests, one_replica_needs_no_mpi, 1, 3);
}
