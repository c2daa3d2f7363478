/* The collectives. This program runs as two MPI ranks. */
#include "runtime/options.h"
#include "runtime/services.h"
#include "tests/jit/sample.h"

#include <frit/frit.h>
#include <frit/mpi.h>
#include <stdio.h>

static MPI_Comm world;
static int rank;

static void start(void) {
  int provided = 0;
  MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
  world = MPI_COMM_WORLD;
  MPI_Comm_rank(world, &rank);
}

static void finish(void) { MPI_Finalize(); }

static bool try_run(frit_op result, void *data, frit_error **error) {
  frit_options *options = test_options(1);
  frit_options_set_communicator(options, &world);
  const frit_executable *e =
      compiled(test_build(frit_op_builder(result), FRIT_OPS(result)), options);
  return frit_run(e, NULL, (void *[]){data}, error);
}

/* This rank's array, as a constant in a new builder. */
static frit_op own(test_array first, test_array second) {
  return test_constant(frit_builder_new("collective"), rank ? second : first);
}

static void expect(frit_op result, test_array first, test_array second) {
  test_array expected = rank ? second : first, got = test_zeros(expected.type, expected.dims);
  ck_assert(ir_dims_equal(frit_op_shape(result).dims, expected.dims));
  frit_error *error = NULL;
  try_run(result, got.data, &error);
  test_expect_success(error);
  test_expect_close("collective", got, expected, TEST_EXACT);
}

#define PAIR(type, ...) TEST_ARRAY(type, FRIT_DIMS(2), __VA_ARGS__)
#define SQUARE(...) TEST_ARRAY(FRIT_I16, FRIT_DIMS(2, 2), __VA_ARGS__)

static void expect_reduced(frit_reduction reduction, test_array first, test_array second,
                           test_array expected) {
  expect(frit_all_reduce(own(first, second), reduction), expected, expected);
}

START_TEST(replica_id) {
  expect(frit_replica_id(frit_builder_new("id")), TEST_SCALAR(FRIT_U32, 0),
         TEST_SCALAR(FRIT_U32, 1));
}
END_TEST

START_TEST(all_reduce) {
  for (frit_type type = FRIT_I8; type <= FRIT_F64; type++) {
    test_array a = PAIR(type, 2, 7), b = PAIR(type, 5, 3);
    expect_reduced(FRIT_REDUCTION_SUM, a, b, PAIR(type, 7, 10));
    expect_reduced(FRIT_REDUCTION_PRODUCT, a, b, PAIR(type, 10, 21));
    expect_reduced(FRIT_REDUCTION_MIN, a, b, PAIR(type, 2, 3));
    expect_reduced(FRIT_REDUCTION_MAX, a, b, PAIR(type, 5, 7));
  }
  expect_reduced(FRIT_REDUCTION_SUM, PAIR(FRIT_I8, 100), PAIR(FRIT_I8, 100), PAIR(FRIT_I8, -56));
  expect_reduced(FRIT_REDUCTION_SUM, PAIR(FRIT_BOOL, 1, 0), PAIR(FRIT_BOOL, 1, 0),
                 PAIR(FRIT_BOOL, 1, 0));
  expect_reduced(FRIT_REDUCTION_PRODUCT, PAIR(FRIT_C64, 0, 1), PAIR(FRIT_C64, 2, 3),
                 PAIR(FRIT_C64, -3, 2));
  expect_reduced(FRIT_REDUCTION_MAX, PAIR(FRIT_U64, 0x1p63, 1), PAIR(FRIT_U64, 1, 0x1p63),
                 PAIR(FRIT_U64, 0x1p63));
  expect_reduced(FRIT_REDUCTION_MAX, PAIR(FRIT_F32, NAN, 1), PAIR(FRIT_F32, 1, NAN),
                 PAIR(FRIT_F32, NAN));
  expect_reduced(FRIT_REDUCTION_MIN, PAIR(FRIT_F64, 0, -0.0), PAIR(FRIT_F64, -0.0, 0),
                 PAIR(FRIT_F64, -0.0));
}
END_TEST

START_TEST(all_gather) {
  test_array a = SQUARE(1, 2, 3, 4), b = SQUARE(5, 6, 7, 8);
  test_array tall = TEST_ARRAY(FRIT_I16, FRIT_DIMS(4, 2), 1, 2, 3, 4, 5, 6, 7, 8);
  test_array wide = TEST_ARRAY(FRIT_I16, FRIT_DIMS(2, 4), 1, 2, 5, 6, 3, 4, 7, 8);
  expect(frit_all_gather(own(a, b), 0, 2), tall, tall);
  expect(frit_all_gather(own(a, b), -1, 2), wide, wide);
  frit_error *error = NULL;
  ck_assert(!try_run(frit_all_gather(own(a, b), 0, 1), wide.data, &error));
  test_expect_failure(&error, FRIT_ERROR_CUSTOM_CALL, "1 replicas, and the communicator has 2");
}
END_TEST

/* Gathers arrays that have no memory, which is safe as long as it fails. */
static void expect_gather_to_fail(int64_t replicas, int64_t part, const char *message) {
  frit_options *options = test_options(1);
  frit_options_set_communicator(options, &world);
  frit_error *error = NULL;
  const char *target = "frit_all_gather";
  rt_run run = {.handlers = rt_find_handler(options, target), .handler_count = 1, .error = &error};
  const int64_t dims[] = {replicas, part};
  const rt_array arrays[] = {{.type = FRIT_U8, .rank = 1, .dims = dims + 1},
                             {.type = FRIT_U8, .rank = 2, .dims = dims}};
  ck_assert_int_ne(rt_custom(&run.services, target, "", arrays, 1, 1), 0);
  test_expect_failure(&error, FRIT_ERROR_CUSTOM_CALL, message);
}

START_TEST(the_limit_on_elements_is_for_one_part) {
  expect_gather_to_fail(3, INT32_MAX, "3 replicas"); /* which is checked after the size */
  expect_gather_to_fail(2, INT64_C(1) << 31, "part has more than 2^31 - 1 elements");
}
END_TEST

START_TEST(reduce_scatter) {
  frit_op x = own(SQUARE(1, 2, 3, 4), SQUARE(10, 20, 30, 40));
  expect(frit_reduce_scatter(x, FRIT_REDUCTION_SUM, 1, 2),
         TEST_ARRAY(FRIT_I16, FRIT_DIMS(2, 1), 11, 33),
         TEST_ARRAY(FRIT_I16, FRIT_DIMS(2, 1), 22, 44));
}
END_TEST

START_TEST(all_to_all_and_broadcast) {
  test_array a = SQUARE(1, 2, 3, 4), b = SQUARE(5, 6, 7, 8);
  expect(frit_all_to_all(own(a, b), 0, 0, 2), SQUARE(1, 2, 5, 6), SQUARE(3, 4, 7, 8));
  expect(frit_all_to_all(own(a, b), 1, 1, 2), SQUARE(1, 5, 3, 7), SQUARE(2, 6, 4, 8));
  expect(frit_collective_broadcast(own(a, b), 1), b, b);
}
END_TEST

START_TEST(collective_permute) {
  test_array a = SQUARE(1, 2, 3, 4), b = SQUARE(5, 6, 7, 8);
  expect(frit_collective_permute(own(a, b), FRIT_DIMS(0, 1), FRIT_DIMS(1, 0)), b, a);
  expect(frit_collective_permute(own(a, b), FRIT_DIMS(0), FRIT_DIMS(1)), SQUARE(0), a);
  frit_error *error = NULL;
  ck_assert(
      !try_run(frit_collective_permute(own(a, b), FRIT_DIMS(0), FRIT_DIMS(2)), a.data, &error));
  test_expect_failure(&error, FRIT_ERROR_CUSTOM_CALL, "a rank that the communicator lacks");
}
END_TEST

#define GROUPS "replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>, use_global_device_ids"
static const char shard_map[] =
    "module attributes {mhlo.num_partitions = 2 : i32} {\n"
    "sdy.mesh @mesh = <[\"i\"=2]>\n"
    "func.func @main(%x: tensor<4xi32>) -> (tensor<2xi32>, tensor<8xi32>, tensor<4xi32>) {\n"
    " %r:3 = sdy.manual_computation(%x) in_shardings=[<@mesh, [{\"i\"}]>]\n"
    "  out_shardings=[<@mesh, [{}]>, <@mesh, [{\"i\"}]>, <@mesh, [{\"i\"}]>]\n"
    "  manual_axes={\"i\"} (%own: tensor<2xi32>) {\n"
    "  %sum = \"stablehlo.all_reduce\"(%own) <{" GROUPS "}> ({\n"
    "  ^bb0(%a: tensor<i32>, %b: tensor<i32>):\n"
    "   %c = stablehlo.add %a, %b : tensor<i32>\n"
    "   stablehlo.return %c : tensor<i32>\n"
    "  }) : (tensor<2xi32>) -> tensor<2xi32>\n"
    "  %all = \"stablehlo.all_gather\"(%own) <{all_gather_dim = 0 : i64, " GROUPS "}>\n"
    "   : (tensor<2xi32>) -> tensor<4xi32>\n"
    "  %passed = \"stablehlo.collective_permute\"(%own)\n"
    "   <{source_target_pairs = dense<[[0, 1]]> : tensor<1x2xi64>}>\n"
    "   : (tensor<2xi32>) -> tensor<2xi32>\n"
    "  sdy.return %sum, %all, %passed : tensor<2xi32>, tensor<4xi32>, tensor<2xi32>\n"
    " } : (tensor<4xi32>) -> (tensor<2xi32>, tensor<8xi32>, tensor<4xi32>)\n"
    " return %r#0, %r#1, %r#2 : tensor<2xi32>, tensor<8xi32>, tensor<4xi32>\n"
    "}}\n";

START_TEST(a_shard_map_gives_every_rank_the_whole_results) {
  frit_options *options = test_options(1);
  frit_options_set_communicator(options, &world);
  frit_error *error = NULL;
  frit_computation *c = frit_read_stablehlo(shard_map, sizeof shard_map - 1, NULL, &error);
  int32_t x[] = {1, 2, 30, 40}, sum[2], all[8], passed[4];
  test_expect_success(error);
  frit_run(compiled(c, options), (const void *[]){x}, (void *[]){sum, all, passed}, &error);
  frit_computation_free(c);
  test_expect_success(error);
  ck_assert_mem_eq(sum, ((int32_t[]){31, 42}), sizeof sum);
  ck_assert_mem_eq(all, ((int32_t[]){1, 2, 30, 40, 1, 2, 30, 40}), sizeof all);
  ck_assert_mem_eq(passed, ((int32_t[]){0, 0, 1, 2}), sizeof passed);
}
END_TEST

#define BODY(op)                                                                                   \
  "({ ^bb0(%a: tensor<i32>, %b: tensor<i32>): %c = stablehlo." op " %a, %b : tensor<i32>"          \
  "   stablehlo.return %c : tensor<i32> })"
#define ON_X(op, rest) "%y = \"stablehlo." op "\"(%x) " rest " : (tensor<2x2xi32>) -> !result"
#define CHANNEL "channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>"

/* Ops for a module that declares its `devices`. %x is [[1, 2], [3, 4]] on rank 0, and ten times
 * that on rank 1. With no groups listed, the op spans all the devices. */
static const struct {
  const char *devices, *op, *dims;
  int32_t results[2][8];
} ops[] = {
    {"replicas", ON_X("all_reduce", BODY("add")), "2x2x", {{11, 22, 33, 44}, {11, 22, 33, 44}}},
    {"replicas", ON_X("all_reduce", BODY("xor")), "2x2x", {{11, 22, 29, 44}, {11, 22, 29, 44}}},
    {"partitions",
     ON_X("all_reduce",
          BODY("maximum") "{" CHANNEL ", replica_groups = dense<0> : tensor<1x1xi64>}"),
     "2x2x",
     {{10, 20, 30, 40}, {10, 20, 30, 40}}},
    {"replicas",
     ON_X("all_gather", "{all_gather_dim = 1}"),
     "2x?x",
     {{1, 2, 10, 20, 3, 4, 30, 40}, {1, 2, 10, 20, 3, 4, 30, 40}}},
    {"replicas",
     ON_X("collective_permute", "{source_target_pairs = dense<[[1, 0]]> : tensor<1x2xi64>}"),
     "2x2x",
     {{10, 20, 30, 40}, {0}}},
    {"replicas", ON_X("collective_broadcast", ""), "2x2x", {{1, 2, 3, 4}, {1, 2, 3, 4}}},
    {"replicas",
     "%root = stablehlo.constant dense<1> : tensor<1xi32> %y = "
     "\"stablehlo.collective_broadcast\"(%x, %root) {has_dynamic_root} : (tensor<2x2xi32>, "
     "tensor<1xi32>) -> !result",
     "2x2x",
     {{10, 20, 30, 40}, {10, 20, 30, 40}}},
    {"replicas", ON_X("collective_reduce", BODY("multiply")), "2x2x", {{10, 40, 90, 160}, {0}}},
    {"partitions",
     "%id = stablehlo.partition_id : tensor<ui32> %y = stablehlo.convert %id : tensor<i32>",
     "",
     {{0}, {1}}},
    /* These cut an axis in two, and so have no form for three devices. */
    {"replicas",
     ON_X("reduce_scatter", BODY("add") "{scatter_dimension = 1}"),
     "2x1x",
     {{11, 33}, {22, 44}}},
    {"replicas",
     ON_X("reduce_scatter", BODY("subtract") "{scatter_dimension = 1}"),
     "2x1x",
     {{-9, -27}, {-18, -36}}},
    {"partitions",
     ON_X("all_to_all",
          "{" CHANNEL ", split_dimension = 1, concat_dimension = 0, split_count = 2}"),
     "4x1x",
     {{1, 3, 10, 30}, {2, 4, 20, 40}}},
    {"replicas",
     ON_X("all_to_all", "{split_dimension = 0, concat_dimension = 0, split_count = 2}"),
     "2x2x",
     {{1, 2, 10, 20}, {3, 4, 30, 40}}},
};
enum { OPS_FOR_ANY_COUNT = 9 };

static frit_error *run_op(int row, int devices, int32_t *results) {
  char text[1024];
  int length = snprintf(text, sizeof text,
                        "!result = tensor<%si32> module attributes {mhlo.num_%s = %d} {\n"
                        "func.func @main(%%x: tensor<2x2xi32>) -> !result {\n"
                        "%s\n return %%y : !result }}",
                        ops[row].dims, ops[row].devices, devices, ops[row].op);
  frit_options *options = test_options(1);
  frit_options_set_communicator(options, &world);
  frit_error *error = NULL;
  const frit_computation *c = test_keep(frit_read_stablehlo(text, (size_t)length, NULL, &error));
  test_expect_success(error);
  const int32_t x[2][4] = {{1, 2, 3, 4}, {10, 20, 30, 40}};
  frit_run(compiled(c, options), (const void *[]){x[rank]}, (void *[]){results}, &error);
  return error;
}

START_TEST(stablehlo_op) {
  int32_t results[8] = {0};
  test_expect_success(run_op(_i, 2, results));
  ck_assert_mem_eq(results, ops[_i].results[rank], sizeof results);
}
END_TEST

START_TEST(stablehlo_for_more_ranks_is_refused) {
  int32_t results[12];
  frit_error *error = run_op(_i, 3, results);
  test_expect_failure(&error, FRIT_ERROR_CUSTOM_CALL, "3 replicas, and the communicator has 2");
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_unchecked_fixture(tests, start, finish);
  tcase_add_test(tests, replica_id);
  tcase_add_test(tests, all_reduce);
  tcase_add_test(tests, all_gather);
  tcase_add_test(tests, the_limit_on_elements_is_for_one_part);
  tcase_add_test(tests, reduce_scatter);
  tcase_add_test(tests, all_to_all_and_broadcast);
  tcase_add_test(tests, collective_permute);
  tcase_add_test(tests, a_shard_map_gives_every_rank_the_whole_results);
  tcase_add_loop_test(tests, stablehlo_op, 0, sizeof ops / sizeof *ops);
  tcase_add_loop_test(tests, stablehlo_for_more_ranks_is_refused, 0, OPS_FOR_ANY_COUNT);
}
