/* The files of shared_dir: StableHLO's own test data through `frit check`, and every program
 * through frit's text and back. */
#include "tests/builder/stablehlo/reading.h"

#include "tests/tools/harness.h"

/* Their expected values carry errors of their own. The manual's page on JAX explains them. */
static const char *const wrong_files[] = {
    "cosh_float32_20_20_chlo.mlir",
    "cumlogsumexp_float16_8_9.mlir",
    "scatter_add_float16_3_5_4_float16_3_2_4.mlir",
    "pow_complex64_20_30_complex64_20_30.mlir",
    "sinh_float32_20_20_chlo.mlir",
    "cumsum_bfloat16_8_9.mlir",
    "cumprod_complex64_8_9.mlir",
    "sin_complex64_20_20.mlir",
    "conv_general_dilated_float32_2_3_9_float32_12_1_3.mlir",
    "triangular_solve_float32_2_8_8_float32_2_10_8.mlir",
    "reduce_precision.1.reduce_precision_op_test_f64_zero_mantissa_bits.mlir"};

static glob_t tests_data, interpreter_data, programs;

static bool is_wrong_file(const char *path) {
  for (size_t i = 0; i < sizeof wrong_files / sizeof *wrong_files; i++)
    if (strcmp(strrchr(path, '/') + 1, wrong_files[i]) == 0) return true;
  return false;
}

START_TEST(check_passes_the_test_data) {
  enum { FILES_PER_RUN = 50 };
  const glob_t *files = _i ? &interpreter_data : &tests_data;
  for (size_t next = 0; next < files->gl_pathc;) {
    const char *words[FILES_PER_RUN + 2] = {"check"};
    size_t count = 0;
    for (; count < FILES_PER_RUN && next < files->gl_pathc; next++)
      if (!is_wrong_file(files->gl_pathv[next])) words[++count] = files->gl_pathv[next];
    if (!count) break;
    ck_assert_msg(run_tool(words) == 0, "%.3000s", tool_stderr);
    ck_assert_uint_eq(strtoul(tool_stdout, NULL, 10), count);
  }
}
END_TEST

static void expect_same(test_arrays got, test_arrays expected, const char *path) {
  ck_assert_uint_eq(got.count, expected.count);
  for (size_t i = 0; i < got.count; i++)
    test_expect_close(path, got.items[i], expected.items[i], TEST_EXACT);
}

START_TEST(test_data_survives_frits_text) {
  for (size_t i = 0; i < tests_data.gl_pathc; i++) {
    size_t size = 0;
    const char *path = tests_data.gl_pathv[i], *text = read_file(path, &size);
    frit_error *error = NULL;
    frit_stablehlo_test *test = frit_read_stablehlo_test(text, size, path, &error);
    ASSERT_NO_ERROR(error);
    const frit_computation *computation = frit_stablehlo_test_computation(test);
    test_arrays args = arguments_of(test);
    expect_same(test_interpret(round_trip(computation), args), test_interpret(computation, args),
                path);
    round_trip(test_keep(frit_read_stablehlo(text, size, path, NULL)));
    test_release_all();
    frit_stablehlo_test_free(test);
  }
}
END_TEST

static test_array read_argument(const char *folder, size_t index) {
  char path[4096];
  (void)snprintf(path, sizeof path, "%sarg%zu.npy", folder, index);
  array a = read_array(path);
  test_array argument = test_from_bytes(a.type, array_shape(&a).dims, a.data);
  free(a.data);
  return argument;
}

/* Each reads with its run-time dimensions, if it has any, and so needs just one compile. */
START_TEST(program_survives_frits_text) {
  char path[4096];
  size_t size = 0;
  (void)snprintf(path, sizeof path, "%sprogram.mlir", programs.gl_pathv[_i]);
  const char *text = read_file(path, &size);
  frit_error *error = NULL;
  const frit_computation *general = test_keep(frit_read_stablehlo(text, size, path, &error));
  ASSERT_NO_ERROR(error);
  round_trip(general);

  size_t count = frit_computation_parameter_count(general);
  test_array *args = test_allocate(count, sizeof *args);
  frit_shape *shapes = test_allocate(count, sizeof *shapes);
  for (size_t i = 0; i < count; i++) {
    args[i] = read_argument(programs.gl_pathv[_i], i);
    shapes[i] = (frit_shape){.type = args[i].type, .dims = args[i].dims};
  }
  const frit_computation *exact =
      test_keep(frit_read_stablehlo_specialized(text, size, path, shapes, count, &error));
  ASSERT_NO_ERROR(error);
  test_arrays given = {args, count};
  expect_same(test_interpret(round_trip(exact), given), test_interpret(exact, given), path);
}
END_TEST

void add_tests(TCase *tests) {
  find_files("FRIT_SHARED_DIR", "stablehlo-testdata/*.mlir", &tests_data);
  find_files("FRIT_SHARED_DIR", "stablehlo-interpret/*.mlir", &interpreter_data);
  find_files("FRIT_SHARED_DIR", "programs/*/", &programs);
  use_scratch_folder(tests);
  tcase_set_timeout(tests, 1500); /* over a thousand compiles, perhaps under a sanitizer */
  tcase_add_loop_test(tests, check_passes_the_test_data, 0, 2);
  tcase_add_test(tests, test_data_survives_frits_text);
  tcase_add_loop_test(tests, program_survives_frits_text, 0, (int)programs.gl_pathc);
}
