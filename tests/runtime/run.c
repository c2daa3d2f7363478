/* A call's checks, overlapping arrays, scratch and custom calls. */
#include "tests/runtime/handmade.h"

#include <frit/allocator.h>

/* Wrong if the result overlaps the argument. */
static int32_t reverse(const void *const *args, void *const *results, const int64_t *dims,
                       void *scratch, const rt_services *services) {
  (void)scratch, (void)services;
  for (int64_t i = 0; i < dims[0]; i++)
    ((int32_t *)results[0])[i] = ((const int32_t *)args[0])[dims[0] - 1 - i];
  return 0;
}

static int64_t bytes_for_n(const int64_t *dims, int64_t workers) {
  return 1024 * dims[0] * workers;
}

#define VECTOR_TO_VECTOR                                                                           \
  ((rt_signature){ONE_DIMENSION, .parameters = PORTS(PORT(FRIT_I32, N)),                           \
                  .results = PORTS(PORT(FRIT_I32, N))})

START_TEST(mistakes_are_named) {
  const frit_executable *e = handmade(VECTOR_TO_VECTOR, reverse, bytes_for_n, NULL);
  int32_t x[2] = {0}, y[2];
  const void *args[] = {x};
  void *results[] = {y};
  frit_error *error = NULL;
  ck_assert(!frit_run(e, args, results, &error));
  test_expect_failure(&error, FRIT_ERROR_ARGUMENT, "each run-time dimension in [n], got 0");
  ck_assert(!frit_run_sized(e, FRIT_DIMS(-2), args, results, &error));
  test_expect_failure(&error, FRIT_ERROR_ARGUMENT, "dimension n must be from 0");
  ck_assert(!frit_run_sized(e, FRIT_DIMS(INT64_C(1) << 47), args, results, &error));
  test_expect_failure(&error, FRIT_ERROR_LIMIT, "argument 0 is over 2^48 bytes");
  ck_assert(!frit_run_sized(e, FRIT_DIMS(INT64_C(1) << 40), args, results, &error));
  test_expect_failure(&error, FRIT_ERROR_MEMORY, "bytes of scratch");
  ck_assert(!frit_run_sized(e, FRIT_DIMS(2), NULL, results, &error));
  test_expect_failure(&error, FRIT_ERROR_ARGUMENT, "the list of arguments is NULL");
  ck_assert(!frit_run_sized(e, FRIT_DIMS(2), args, (void *[]){NULL}, &error));
  test_expect_failure(&error, FRIT_ERROR_ARGUMENT, "result 0 is NULL");
  ck_assert(frit_run_sized(e, FRIT_DIMS(0), (const void *[]){NULL}, (void *[]){NULL}, NULL));
  ck_assert(!frit_run(NULL, args, results, NULL));
  ck_assert_uint_eq(frit_executable_scratch_size(e, FRIT_SCALAR), SIZE_MAX);
}
END_TEST

START_TEST(the_first_mistake_in_options_sticks) {
  frit_options *options = test_options(-1);
  frit_options_set_custom_call(options, NULL, NULL, NULL);
  frit_error *error = NULL;
  frit_executable *e = try_handmade(VECTOR_TO_VECTOR, reverse, NULL, options, &error);
  ck_assert(!frit_run(e, NULL, NULL, &error));
  test_expect_failure(&error, FRIT_ERROR_ARGUMENT, "thread count must be from 0 to 1024, got -1");
}
END_TEST

START_TEST(foreign_code_is_refused) {
  frit_error *error = NULL;
  rt_signature signature = {.features = RT_X86_64 | RT_AARCH64};
  ck_assert(!try_handmade(signature, reverse, NULL, NULL, &error));
  test_expect_failure(&error, FRIT_ERROR_UNSUPPORTED, "features that this CPU lacks");
  ck_assert(
      !frit_load_object(&(frit_object){.abi_version = RT_LATEST_ABI_VERSION + 1}, NULL, &error));
  test_expect_failure(&error, FRIT_ERROR_UNSUPPORTED, "runtime ABI");
  ck_assert(!frit_load_object(&(frit_object){.abi_version = RT_ABI_VERSION}, NULL, &error));
  test_expect_failure(&error, FRIT_ERROR_PARSE, "damaged");
}
END_TEST

START_TEST(a_result_may_overlap_an_argument) {
  const frit_executable *e = handmade(VECTOR_TO_VECTOR, reverse, NULL, NULL);
  for (int shift = -5; shift <= 5; shift++) {
    int32_t memory[15] = {[5] = 1, 2, 3, 4, 5}, *x = memory + 5;
    ck_assert(frit_run_sized(e, FRIT_DIMS(5), (const void *[]){x}, (void *[]){x + shift}, NULL));
    for (int i = 0; i < 5; i++) ck_assert_int_eq(x[shift + i], 5 - i);
  }
}
END_TEST

static int32_t expect_in_place(const void *const *args, void *const *results, const int64_t *dims,
                               void *scratch, const rt_services *services) {
  (void)dims, (void)scratch, (void)services;
  ck_assert_ptr_eq(args[0], results[0]);
  return 0;
}

START_TEST(an_identity_is_not_copied) {
  rt_signature signature = VECTOR_TO_VECTOR;
  signature.results.items[0].source = 0;
  int32_t x[3] = {0};
  ck_assert(frit_run_sized(handmade(signature, expect_in_place, NULL, NULL), FRIT_DIMS(3),
                           (const void *[]){x}, (void *[]){x}, NULL));
}
END_TEST

static int32_t do_nothing(const void *const *args, void *const *results, const int64_t *dims,
                          void *scratch, const rt_services *services) {
  (void)args, (void)results, (void)dims, (void)scratch, (void)services;
  return 0;
}

START_TEST(results_may_touch_but_not_overlap) {
  enum { COUNT = 500 };
  static rt_port ports[COUNT];
  static int32_t memory[COUNT][2];
  void *results[COUNT];
  rt_port pair = PORT(FRIT_I32, 2);
  for (int i = 0; i < COUNT; i++) {
    ports[i] = pair;
    results[i] = memory[i * 77 % COUNT];
  }
  const frit_executable *e =
      handmade((rt_signature){.results = {ports, COUNT}}, do_nothing, NULL, NULL);
  ck_assert(frit_run(e, NULL, results, NULL));
  results[300] = results[7];
  frit_error *error = NULL;
  ck_assert(!frit_run(e, NULL, results, &error));
  test_expect_failure(&error, FRIT_ERROR_ARGUMENT, "results 7 and 300 overlap");
}
END_TEST

static int32_t fill_scratch(const void *const *args, void *const *results, const int64_t *dims,
                            void *scratch, const rt_services *services) {
  (void)args, (void)results;
  ck_assert_uint_eq((uintptr_t)scratch % RT_SCRATCH_ALIGNMENT, 0);
  memset(scratch, 1, (size_t)bytes_for_n(dims, services->workers));
  return 0;
}

START_TEST(scratch_is_reused) {
  test_ledger ledger = {0};
  frit_set_allocator(test_ledger_allocate, test_ledger_release, &ledger);
  frit_executable *e =
      try_handmade((rt_signature){ONE_DIMENSION}, fill_scratch, bytes_for_n, NULL, NULL);
  ck_assert(frit_run_sized(e, FRIT_DIMS(50), NULL, NULL, NULL));
  ck_assert(frit_run_sized(e, FRIT_DIMS(100), NULL, NULL, NULL));
  long made = ledger.made;
  for (int n = 0; n <= 100; n++) ck_assert(frit_run_sized(e, FRIT_DIMS(n), NULL, NULL, NULL));
  ck_assert_int_eq(ledger.made, made);
  frit_executable_free(e);
  ck_assert_int_eq(ledger.live, 0);
  frit_set_allocator(NULL, NULL, NULL);
}
END_TEST

START_TEST(the_host_may_supply_scratch) {
  const frit_executable *e =
      handmade((rt_signature){ONE_DIMENSION}, fill_scratch, bytes_for_n, NULL);
  size_t size = frit_executable_scratch_size(e, FRIT_DIMS(9));
  for (size_t offset = 0; offset < RT_SCRATCH_ALIGNMENT; offset += 3) {
    char *block = test_allocate(offset + size + 1, 1);
    ck_assert(frit_run_with_scratch(e, FRIT_DIMS(9), NULL, NULL, block + offset, size, NULL));
    ck_assert(block[offset + size / 2] == 1 && block[offset + size] == 0);
  }
  frit_error *error = NULL;
  ck_assert(!frit_run_with_scratch(e, FRIT_DIMS(9), NULL, NULL, &size, size - 1, &error));
  test_expect_failure(&error, FRIT_ERROR_ARGUMENT, "bytes of scratch");
}
END_TEST

static int32_t call_host(const void *const *args, void *const *results, const int64_t *dims,
                         void *scratch, const rt_services *services) {
  (void)scratch;
  rt_array arrays[] = {{(void *)args[0], FRIT_I32, 1, dims}, {results[0], FRIT_I32, 1, dims}};
  return services->custom(services, "scale", "by three", arrays, 1, 1);
}

static bool scale(void *context, const frit_invocation *call) {
  ck_assert_str_eq(call->config, "by three");
  int64_t count = call->results->shape.dims.items[0];
  if (count == 1) return frit_invocation_fail(call, "100% wrong");
  for (int64_t i = 0; i < count; i++)
    ((int32_t *)call->results->data)[i] = *(int *)context * ((int32_t *)call->operands->data)[i];
  return count > 0;
}

START_TEST(custom_calls_run_and_fail) {
  rt_signature signature = VECTOR_TO_VECTOR;
  signature.targets = (rt_names){(const char *[]){"scale"}, 1};
  frit_error *error = NULL;
  ck_assert(!try_handmade(signature, call_host, NULL, NULL, &error));
  test_expect_failure(&error, FRIT_ERROR_ARGUMENT, "no handler for the custom call \"scale\"");

  int two = 2, three = 3;
  frit_options *options = test_options(0);
  frit_options_set_custom_call(options, "scale", scale, &two);
  frit_options_set_custom_call(options, "scale", scale, &three);
  const frit_executable *e = handmade(signature, call_host, NULL, options);
  int32_t x[] = {5, -1}, y[2];
  ck_assert(frit_run_sized(e, FRIT_DIMS(2), (const void *[]){x}, (void *[]){y}, NULL));
  ck_assert(y[0] == 15 && y[1] == -3);
  ck_assert(!frit_run_sized(e, FRIT_DIMS(1), (const void *[]){x}, (void *[]){y}, &error));
  test_expect_failure(&error, FRIT_ERROR_CUSTOM_CALL, "scale: 100% wrong");
  ck_assert(!frit_run_sized(e, FRIT_DIMS(0), (const void *[]){x}, (void *[]){y}, &error));
  test_expect_failure(&error, FRIT_ERROR_CUSTOM_CALL, "scale: failed");
}
END_TEST

static int32_t assert_even(const void *const *args, void *const *results, const int64_t *dims,
                           void *scratch, const rt_services *services) {
  (void)args, (void)results, (void)scratch;
  bool even = dims[0] % 2 == 0, passed = false;
  rt_array arrays[] = {{&even, FRIT_BOOL, 0, NULL},
                       {(void *)dims, FRIT_I64, 0, NULL},
                       {&passed, FRIT_BOOL, 0, NULL}};
  return services->custom(services, "frit_assert", "{0} is odd {1} {", arrays, 2, 1) || !passed;
}

START_TEST(assertions_need_no_handler) {
  rt_signature signature = {ONE_DIMENSION, .targets = {(const char *[]){"frit_assert"}, 1}};
  const frit_executable *e = handmade(signature, assert_even, NULL, NULL);
  frit_error *error = NULL;
  ck_assert(frit_run_sized(e, FRIT_DIMS(4), NULL, NULL, &error));
  ck_assert(!frit_run_sized(e, FRIT_DIMS(17), NULL, NULL, &error));
  test_expect_failure(&error, FRIT_ERROR_CUSTOM_CALL, "17 is odd {1} {");
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, mistakes_are_named);
  tcase_add_test(tests, the_first_mistake_in_options_sticks);
  tcase_add_test(tests, foreign_code_is_refused);
  tcase_add_test(tests, a_result_may_overlap_an_argument);
  tcase_add_test(tests, an_identity_is_not_copied);
  tcase_add_test(tests, results_may_touch_but_not_overlap);
  tcase_add_test(tests, scratch_is_reused);
  tcase_add_test(tests, the_host_may_supply_scratch);
  tcase_add_test(tests, custom_calls_run_and_fail);
  tcase_add_test(tests, assertions_need_no_handler);
}
