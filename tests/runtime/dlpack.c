/* Calls on DLPack tensors. */
#include "tests/runtime/handmade.h"

#include <frit/dlpack.h>

static const void *seen;

/* Adds each element's position in memory, so that the order of storage shows in the result. */
static int32_t add_position(const void *const *args, void *const *results, const int64_t *dims,
                            void *scratch, const rt_services *services) {
  (void)scratch, (void)services;
  seen = args[0];
  for (int32_t i = 0; i < 3 * dims[0]; i++)
    ((int32_t *)results[0])[i] = ((const int32_t *)args[0])[i] + i;
  return 0;
}

static const frit_executable *adder(bool column_major) {
  rt_signature signature = {ONE_DIMENSION, .parameters = PORTS(PORT(FRIT_I32, N, 3)),
                            .results = PORTS(PORT(FRIT_I32, N, 3))};
  signature.parameters.items->column_major = signature.results.items->column_major = column_major;
  return handmade(signature, add_position, NULL, NULL);
}

#define PAIR(a, b) ((int64_t[]){a, b})

static DLTensor matrix(void *data, int64_t *shape, int64_t *strides) {
  return (DLTensor){data, {kDLCPU, 0}, 2, {kDLInt, 32, 1}, shape, strides, 0};
}

static bool run(const frit_executable *e, DLTensor x, DLTensor y, frit_error **error) {
  return frit_run_dlpack(e, &x, 1, &y, 1, error);
}

START_TEST(dense_tensors_are_not_copied) {
  int32_t x[] = {0, 10, 20, 30, 40, 50, 60}, y[6];
  DLTensor offset = matrix(x, PAIR(2, 3), NULL);
  offset.byte_offset = sizeof *x;
  ck_assert(run(adder(false), offset, matrix(y, PAIR(2, 3), PAIR(3, 1)), NULL));
  ck_assert_ptr_eq(seen, x + 1);
  ck_assert_mem_eq(y, ((int32_t[]){10, 21, 32, 43, 54, 65}), sizeof y);
  ck_assert(run(adder(true), matrix(x, PAIR(2, 3), PAIR(1, 2)), matrix(y, PAIR(2, 3), NULL), NULL));
  ck_assert_ptr_eq(seen, x);
  ck_assert_mem_eq(y, ((int32_t[]){0, 22, 44, 11, 33, 55}), sizeof y);
  ck_assert(
      run(adder(false), matrix(NULL, PAIR(0, 3), NULL), matrix(NULL, PAIR(0, 3), NULL), NULL));
}
END_TEST

START_TEST(any_strides_are_followed) {
  const frit_executable *e = adder(false);
  int32_t x[] = {10, 20, 30, 40, 50, 60}, y[8] = {0};
  ck_assert(run(e, matrix(x, PAIR(2, 3), PAIR(1, 2)), matrix(y, PAIR(2, 3), PAIR(4, 1)), NULL));
  ck_assert_mem_eq(y, ((int32_t[]){10, 31, 52, 0, 23, 44, 65, 0}), sizeof y);
  ck_assert(
      run(e, matrix(x + 2, PAIR(2, 3), PAIR(0, -1)), matrix(x, PAIR(2, 3), PAIR(1, 2)), NULL));
  ck_assert_mem_eq(x, ((int32_t[]){30, 33, 21, 24, 12, 15}), sizeof x);
}
END_TEST

START_TEST(mismatches_show_both_shapes) {
  const frit_executable *e = adder(false);
  int32_t data[2][12];
  DLTensor good = matrix(data[0], PAIR(2, 3), NULL), bad = matrix(data[1], PAIR(4, 3), NULL);
  frit_error *error = NULL;
  ck_assert(!run(e, good, bad, &error));
  test_expect_failure(&error, FRIT_ERROR_SHAPE,
                      "result 0 must be i32[n,3] with n = 2, got i32[4,3]");
  bad.dtype = (DLDataType){6, 8, 1};
  ck_assert(!run(e, bad, good, &error));
  test_expect_failure(&error, FRIT_ERROR_SHAPE,
                      "argument 0 must be i32[n,3] with n = 4, got bool[4,3]");
  bad.dtype = (DLDataType){kDLInt, 32, 4};
  ck_assert(!run(e, bad, good, &error));
  test_expect_failure(&error, FRIT_ERROR_SHAPE, "4 lanes");
  bad.device.device_type = kDLCUDA;
  ck_assert(!run(e, bad, good, &error));
  test_expect_failure(&error, FRIT_ERROR_ARGUMENT, "not in the CPU's memory");
  ck_assert(!run(e, matrix(data[1], PAIR(-1, 3), NULL), good, &error));
  test_expect_failure(&error, FRIT_ERROR_SHAPE, "got i32[-1,3]");
  ck_assert(!run(e, matrix(data[1], NULL, NULL), good, &error));
  test_expect_failure(&error, FRIT_ERROR_ARGUMENT, "no valid shape");
  ck_assert(!run(e, good, matrix(data[1], PAIR(2, 3), PAIR(0, 1)), &error));
  test_expect_failure(&error, FRIT_ERROR_ARGUMENT, "result 0 has a stride of 0");
  ck_assert(!frit_run_dlpack(e, &good, 1, &good, 0, &error));
  test_expect_failure(&error, FRIT_ERROR_ARGUMENT, "needs 1 result, got 0");
}
END_TEST

START_TEST(pinned_and_managed_memory_is_accepted) {
  const DLDeviceType devices[] = {kDLCUDAHost, kDLROCMHost, kDLCUDAManaged, kDLROCM};
  int32_t data[2][6] = {0};
  for (size_t i = 0; i < COUNT_OF(devices); i++) {
    DLTensor from = matrix(data[0], PAIR(2, 3), NULL), to = matrix(data[1], PAIR(2, 3), NULL);
    from.device.device_type = to.device.device_type = devices[i];
    ck_assert(run(adder(false), from, to, NULL) == (devices[i] != kDLROCM));
  }
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, pinned_and_managed_memory_is_accepted);
  tcase_add_test(tests, dense_tensors_are_not_copied);
  tcase_add_test(tests, any_strides_are_followed);
  tcase_add_test(tests, mismatches_show_both_shapes);
}
