/* Calls, files and errors of executables for a GPU. */
#include "jit/archive.h"
#include "tests/gpu/gpu.h"

#include <frit/allocator.h>
#include <frit/dlpack.h>
#include <frit/frit.h>

/* The object that the build made from ones.frit. */
extern const frit_object ones_object;

static const char REVERSE[] = "func reverse(%x: i32[4]) {\n"
                              "  %r = reverse %x {axes = [0]}\n"
                              "  %c = constant {type = i32, dims = [4], value = [10, 20, 30, 40]}\n"
                              "  %y = add %r, %c\n  return %y\n}\n";
static const int32_t GIVEN[] = {1, 2, 3, 4}, REVERSED[] = {14, 23, 32, 41};

static bool runs_reverse(const frit_executable *e, frit_error **error) {
  int32_t x[4];
  memcpy(x, GIVEN, sizeof x);
  bool ran = frit_run(e, (const void *[]){x}, (void *[]){x}, error);
  if (ran) ck_assert_mem_eq(x, REVERSED, sizeof x);
  return ran;
}

START_TEST(host_arrays_are_copied) {
  const frit_executable *e = simulated(sample());
  ck_assert_int_eq(frit_executable_gpu(e), 0);
  ck_assert(runs_sample(e, 0) && runs_sample(e, 1) && runs_sample(e, 1001));
  ck_assert_int_eq(sim.allocations, 0);
  ck_assert(runs_reverse(compiled(test_parse(REVERSE), options_for("cuda")), NULL));
  ck_assert_int_eq(frit_executable_gpu(compiled(sample(), NULL)), -1);
}
END_TEST

static DLTensor on_gpu(const int32_t values[4]) {
  static int64_t shape[] = {4};
  CUdeviceptr address = 0;
  ck_assert(!sim_driver.push_context((CUcontext)&sim));
  ck_assert(!sim_driver.allocate(&address, sizeof GIVEN, (CUmemoryPool)&sim, NULL));
  ck_assert(!sim_driver.upload(address, values, sizeof GIVEN, NULL));
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return (DLTensor){(void *)address, {kDLCUDA, 0}, 1, {kDLInt, 32, 1}, shape, NULL, 0};
}

static void expect_on_gpu(DLTensor tensor, const int32_t expected[4]) {
  int32_t values[4];
  ck_assert(!sim_driver.download(values, (uintptr_t)tensor.data, sizeof values, NULL));
  ck_assert_mem_eq(values, expected, sizeof values);
}

START_TEST(tensors_on_the_gpu_are_used_in_place) {
  const frit_executable *e = simulated(test_parse(REVERSE));
  DLTensor x = on_gpu(GIVEN), y = on_gpu(GIVEN);
  sim.waits = sim.copies = 0;
  ck_assert(frit_run_dlpack_on_stream(e, &x, 1, &y, 1, &y, NULL));
  ck_assert(sim.launches == 1 && !sim.waits && !sim.copies && sim.last_stream == (CUstream)&y);
  expect_on_gpu(y, REVERSED);
  ck_assert(frit_run_dlpack(e, &x, 1, &x, 1, NULL));
  ck_assert(sim.waits == 1 && !sim.last_stream);
  expect_on_gpu(x, REVERSED);
}
END_TEST

START_TEST(misplaced_tensors_are_refused) {
  const frit_executable *e = simulated(test_parse(REVERSE));
  DLTensor x = on_gpu(GIVEN), host = x, other = x, strided = x;
  host.data = (int32_t[4]){0};
  host.device.device_type = kDLCPU;
  other.device.device_id = 1;
  strided.strides = (int64_t[]){2};
  frit_error *error = NULL;
  ck_assert(!frit_run_dlpack(e, &x, 1, &host, 1, &error));
  test_expect_failure(&error, FRIT_ERROR_ARGUMENT, "result 0 is not in the memory of cuda:0");
  ck_assert(!frit_run_dlpack(e, &other, 1, &x, 1, &error));
  test_expect_failure(&error, FRIT_ERROR_ARGUMENT, "argument 0 is not in the memory of cuda:0");
  ck_assert(!frit_run_dlpack_on_stream(e, &host, 1, &host, 1, NULL, &error));
  test_expect_failure(&error, FRIT_ERROR_ARGUMENT, "argument 0 is not in the memory of cuda:0");
  ck_assert(!frit_run_dlpack(e, &strided, 1, &x, 1, &error));
  test_expect_failure(&error, FRIT_ERROR_ARGUMENT, "must be dense");
  ck_assert(!frit_run_dlpack(compiled(test_parse(REVERSE), NULL), &x, 1, &x, 1, &error));
  test_expect_failure(&error, FRIT_ERROR_ARGUMENT, "is not in the CPU's memory");
  ck_assert(frit_run_dlpack(e, &host, 1, &host, 1, NULL));
}
END_TEST

static void expect_refusal(const frit_computation *c, const char *device, frit_code code,
                           const char *part) {
  frit_error *error = NULL;
  ck_assert(!frit_compile(c, options_for(device), &error));
  test_expect_failure(&error, code, part);
}

START_TEST(what_is_missing_is_named) {
  if (!dlopen("libcuda.so.1", RTLD_LAZY))
    expect_refusal(sample(), "cuda", FRIT_ERROR_DEVICE, "needs NVIDIA's driver: libcuda.so.1");
  const char *const unknown[] = {"gpu",     "cuda:", "cuda:-1", "cuda:64",
                                 "cuda:0 ", "sm_75", "sm_90a"};
  for (size_t i = 0; i < COUNT_OF(unknown); i++)
    expect_refusal(sample(), unknown[i], FRIT_ERROR_ARGUMENT, "unknown device");
  sim_start();
  expect_refusal(sample(), "cuda:1", FRIT_ERROR_DEVICE, "there is no cuda:1: the driver has 1 GPU");
  sim.architecture = 75;
  expect_refusal(sample(), "cuda", FRIT_ERROR_DEVICE, "is an sm_75, and the code needs sm_80");
  sim.architecture = 86;
  expect_refusal(sample(), "sm_90", FRIT_ERROR_DEVICE, "is an sm_86, and the code needs sm_90");
  expect_refusal(test_parse("func f(%a: f32[3,3]) {\n %w = eig %a\n return %w\n}"), "cuda",
                 FRIT_ERROR_UNSUPPORTED, "frit_eig runs on the host");

  const frit_executable *e = compiled(test_parse(REVERSE), options_for("cuda"));
  frit_error *error = NULL;
  sim.free_bytes = 15;
  ck_assert(!runs_reverse(e, &error));
  test_expect_failure(&error, FRIT_ERROR_MEMORY,
                      "cuda:0: allocating 16 bytes failed: out of memory");
}
END_TEST

START_TEST(a_missing_libdevice_is_named) {
  frit_options *options = options_for("sm_80");
  frit_error *error = NULL;
  enter_new_folder();
  frit_options_set_libdevice(options, "libdevice.bc");
  ck_assert(!frit_dump(sample(), options, FRIT_STAGE_ASM, &error));
  test_expect_failure(&error, FRIT_ERROR_SYSTEM, "libdevice.bc");
  FILE *file = fopen("libdevice.bc", "w");
  ck_assert(file && fputs("not bitcode", file) > 0 && !fclose(file));
  ck_assert(!frit_compile_ahead(sample(), options, "wave", &error));
  test_expect_failure(&error, FRIT_ERROR_DEVICE, "is not a libdevice");
  ck_assert_int_eq(count_files(".", NULL), 1);
  char *ptx = frit_dump(test_parse(REVERSE), options, FRIT_STAGE_ASM, NULL);
  ck_assert(ptx && strstr(ptx, ".target sm_80") && strstr(ptx, ".entry kernel0"));
  frit_text_free(ptx);
}
END_TEST

static bool compile_and_run(const frit_computation *c, const frit_options *options,
                            frit_error **error) {
  frit_executable *e = frit_compile(c, options, error);
  bool ran = e && runs_reverse(e, error);
  frit_executable_free(e);
  return ran;
}

/* Only the calls that free an executable have nobody to tell. */
START_TEST(each_failure_of_the_driver_is_reported) {
  enum { CALLS_IN_FREEING = 6 };
  const frit_computation *c = test_parse(REVERSE);
  sim_start();
  ck_assert(compile_and_run(c, options_for("cuda"), NULL));
  for (int64_t failing = 1, calls = sim.calls; failing <= calls - CALLS_IN_FREEING; failing++) {
    sim_start();
    sim.failing_call = failing;
    frit_error *error = NULL;
    ck_assert(!compile_and_run(c, options_for("cuda"), &error));
    test_expect_failure(&error, FRIT_ERROR_DEVICE, "failed: a simulated failure (CUDA error 999)");
    ck_assert_int_eq(sim.allocations, 0);
  }
}
END_TEST

START_TEST(each_failed_allocation_is_reported) {
  test_ledger ledger = {0};
  frit_set_allocator(test_ledger_allocate, test_ledger_release, &ledger);
  const frit_computation *c = test_parse(REVERSE);
  const frit_options *options = options_for("cuda");
  sim_start();
  for (ledger.failing = 1; ledger.failing == 1 || ledger.made >= ledger.failing - 1;
       ledger.failing++) {
    long live = ledger.live;
    ledger.made = 0;
    frit_error *error = NULL;
    if (!compile_and_run(c, options, &error))
      test_expect_failure(&error, FRIT_ERROR_MEMORY, "memory");
    ck_assert(ledger.live == live && !sim.allocations);
  }
  test_release_all();
  frit_set_allocator(NULL, NULL, NULL);
}
END_TEST

START_TEST(assertions_fail_the_run) {
  frit_builder *b = frit_builder_new("checked");
  frit_op x = frit_parameter(b, "x", FRIT_F32, FRIT_DIMS(_i ? 4 : 200, _i ? 200 : 4));
  frit_op sums = frit_sum(x, FRIT_DIMS(1));
  frit_assert(
      frit_less(frit_subtract(x, frit_broadcast_in_dim(sums, frit_op_shape(x).dims, FRIT_DIMS(0))),
                frit_scalar(b, FRIT_F32, 1)),
      "too far");
  const frit_executable *e = simulated(test_build(b, FRIT_OPS(sums)));
  float values[800] = {0}, results[200];
  frit_error *error = NULL;
  for (int fails = 1; fails >= 0; fails--) {
    values[799] = -5.0F * (float)fails;
    ck_assert(frit_run(e, (const void *[]){values}, (void *[]){results}, &error) != fails);
    if (fails) test_expect_failure(&error, FRIT_ERROR_CUSTOM_CALL, "too far");
  }
}
END_TEST

START_TEST(files_carry_the_kernels) {
  enter_new_folder();
  sim_start();
  sim.gpus = 2;
  frit_options *options = options_for("cuda");
  frit_options_set_cache_directory(options, "cache");
  const frit_executable *first = compiled(test_parse(REVERSE), options);
  const frit_executable *cached = compiled(test_parse(REVERSE), options);
  ck_assert(was_compiled(first) && !was_compiled(cached) && runs_reverse(cached, NULL));
  ck_assert(frit_save(first, "saved", NULL));
  const frit_executable *loaded =
      test_keep_executable(frit_load("saved", options_for("cuda:1"), NULL));
  ck_assert(frit_executable_gpu(loaded) == 1 && !was_compiled(loaded) &&
            runs_reverse(loaded, NULL));
  frit_options_set_device(options, "cpu");
  ck_assert_int_eq(frit_executable_gpu(compiled(test_parse(REVERSE), options)), -1);
}
END_TEST

START_TEST(a_file_from_another_build_is_compiled_for_the_gpu_again) {
  enter_new_folder();
  ck_assert(frit_save(simulated(test_parse(REVERSE)), "saved", NULL));
  rt_arena arena = {0};
  jit_archive archive;
  ck_assert(jit_archive_read("saved", &arena, &archive, NULL));
  archive.producer.size--;
  ck_assert(jit_archive_write(&archive, "saved", NULL));
  rt_arena_release(&arena);
  const frit_executable *loaded = test_keep_executable(frit_load("saved", NULL, NULL));
  ck_assert(frit_executable_gpu(loaded) == 0 && was_compiled(loaded) && runs_reverse(loaded, NULL));
}
END_TEST

START_TEST(an_object_runs_on_the_gpu) {
  sim_start();
  frit_error *error = NULL;
  const frit_executable *e = test_keep_executable(frit_load_object(&ones_object, NULL, &error));
  test_expect_success(error);
  uint32_t keys[] = {0, 1, 7}, ones[3];
  ck_assert(frit_run_sized(e, FRIT_DIMS(3), (const void *[]){keys}, (void *[]){ones}, NULL));
  ck_assert(sim.launches == 1 && ones[0] == 0 && ones[1] == 1 && ones[2] == 3);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, host_arrays_are_copied);
  tcase_add_test(tests, tensors_on_the_gpu_are_used_in_place);
  tcase_add_test(tests, misplaced_tensors_are_refused);
  tcase_add_test(tests, what_is_missing_is_named);
  tcase_add_test(tests, a_missing_libdevice_is_named);
  tcase_add_test(tests, each_failure_of_the_driver_is_reported);
  tcase_add_test(tests, each_failed_allocation_is_reported);
  tcase_add_loop_test(tests, assertions_fail_the_run, 0, 2);
  tcase_add_test(tests, files_carry_the_kernels);
  tcase_add_test(tests, a_file_from_another_build_is_compiled_for_the_gpu_again);
  tcase_add_test(tests, an_object_runs_on_the_gpu);
}
