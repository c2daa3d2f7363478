/* The tool's commands, from the outside: what they print, write and exit with. */
#include "tests/tools/harness.h"
#include "tools/tool.h"

#include <glob.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static void write_files(void) {
  write_text("p.frit", "func products(%x: f32[n,2], %y: f32[n,2]) {\n"
                       "  %p = multiply %x, %y\n"
                       "  %s = add %p, %x\n"
                       "  %l = less %x, %y\n"
                       "  return %l, %s\n"
                       "}\n");
  write_array("x.npy", FRIT_F32, FRIT_DIMS(2, 2), (float[]){1, 2, 3, 4});
  write_array("y.npy", FRIT_F32, FRIT_DIMS(2, 2), (float[]){5, 0.5F, -1, 8});
}

static size_t count_files(const char *pattern) {
  glob_t found;
  size_t count = glob(pattern, 0, NULL, &found) ? 0 : found.gl_pathc;
  globfree(&found);
  return count;
}

static const char *const MODES[] = {"--threads=1", "--no-fuse", "--cpu=native", "--fast-math"};

START_TEST(run_prints_results) {
  ASSERT_STATUS(0, "run", "p.frit", "x.npy", MODES[_i], "y.npy");
  ck_assert_str_eq(tool_stdout, "result0: bool[2,2]\n[[true, false],\n [false, true]]\n"
                                "result1: f32[2,2]\n[[6, 3],\n [0, 36]]\n");
}
END_TEST

START_TEST(run_saves_results_in_a_new_folder) {
  ASSERT_STATUS(0, "run", "p.frit", "x.npy", "y.npy", "--output", "new/folder");
  ck_assert_str_eq(tool_stdout, "");
  array sums = read_array("new/folder/result1.npy");
  ck_assert(sums.type == FRIT_F32 && sums.rank == 2 && sums.dims[0] == 2 && sums.dims[1] == 2);
  const float *values = sums.data;
  ck_assert(values[0] == 6 && values[1] == 3 && values[2] == 0 && values[3] == 36);
  ck_assert_uint_eq(count_files("new/folder/*"), 2);
  free(sums.data);
}
END_TEST

START_TEST(dump_shows_the_kernels_for_a_size) {
  ASSERT_STATUS(0, "dump", "p.frit", "--stage", "fused", "--size", "n=1000", "--typical", "n=900");
  ASSERT_HAS(tool_stdout, "where n is from 450 to 1800: ");
  ASSERT_HAS(tool_stdout, " 24k      4k ");
  ck_assert_ptr_null(strstr(tool_stdout, "at other sizes"));
  ASSERT_STATUS(1, "dump", "p.frit", "--stage", "fused", "--size", "m=1");
  ASSERT_HAS(tool_stderr, "no run-time dimension 'm'");
  ASSERT_STATUS(1, "dump", "p.frit", "--stage", "fused", "--size", "n=281474976710657");
  ASSERT_HAS(tool_stderr, "must be from 0 to 2^48");
  ASSERT_STATUS(2, "dump", "p.frit", "--size", "n=1");
}
END_TEST

START_TEST(a_profile_in_json_keeps_names_as_text) {
  write_text("q\"\n.frit", "func f(%x: f32[9]) {\n %y = exp %x\n return %y\n}");
  ASSERT_STATUS(0, "bench", "q\"\n.frit", "--profile", "--json", "--fused-only");
  ASSERT_HAS(tool_stdout, "\"fused_spread_ms\": [");
  ASSERT_HAS(tool_stdout, "[{\"name\": \"kernel 0\", \"sources\": \"q\\\\\\\"\\\\n.frit:2\", ");
}
END_TEST

START_TEST(run_takes_an_empty_batch) {
  write_array("empty.npy", FRIT_F32, FRIT_DIMS(0, 2), NULL);
  ASSERT_STATUS(0, "run", "p.frit", "empty.npy", "empty.npy");
  ck_assert_str_eq(tool_stdout, "result0: bool[0,2]\n[]\nresult1: f32[0,2]\n[]\n");
}
END_TEST

START_TEST(run_reads_stablehlo) {
  write_text("p.mlir", "func.func public @main(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {\n"
                       "  %0 = stablehlo.negate %x : tensor<2x2xf32>\n"
                       "  return %0 : tensor<2x2xf32>\n"
                       "}\n");
  ASSERT_STATUS(0, "run", "p.mlir", "x.npy");
  ASSERT_HAS(tool_stdout, "[[-1, -2],\n [-3, -4]]");
}
END_TEST

START_TEST(grad_gives_the_value_and_each_gradient) {
  ASSERT_STATUS(0, "run", "p.frit", "x.npy", "y.npy", _i ? "--grad" : "--grad=1");
  ck_assert_str_eq(tool_stdout, "result0: f32[2,2]\n[[6, 3],\n [0, 36]]\n"
                                "result1: f32[2,2]\n[[6, 1.5],\n [0, 9]]\n"
                                "result2: f32[2,2]\n[[1, 2],\n [3, 4]]\n");
  ASSERT_STATUS(1, "dump", "p.frit", _i ? "--grad=0" : "--grad=2");
}
END_TEST

START_TEST(a_wrong_argument_shows_both_shapes) {
  write_array("f64.npy", FRIT_F64, FRIT_DIMS(2, 2), (double[4]){0});
  ASSERT_STATUS(1, "run", "p.frit", "x.npy", "f64.npy");
  ASSERT_HAS(tool_stderr, "f64.npy: argument 1 (y) must be f32[n,2], got f64[2,2]");
  write_array("long.npy", FRIT_F32, FRIT_DIMS(3, 2), (float[6]){0});
  ASSERT_STATUS(1, "run", "p.frit", "x.npy", "long.npy");
  ASSERT_HAS(tool_stderr, "must be f32[n,2] with n = 2, got f32[3,2]");
  ASSERT_STATUS(1, "run", "p.frit", "x.npy");
  ASSERT_HAS(tool_stderr, "takes 2 arguments (x: f32[n,2], y: f32[n,2]), got 1");
}
END_TEST

START_TEST(a_bad_file_is_named) {
  write_text("bad.frit", "func f(%x: f32[2]) {\n  %y = frobnicate %x\n  return %y\n}\n");
  ASSERT_STATUS(1, "dump", "bad.frit");
  ck_assert_ptr_eq(strstr(tool_stderr, "bad.frit:2:"), tool_stderr);
  ASSERT_STATUS(1, "dump", "missing.frit");
  ASSERT_HAS(tool_stderr, "cannot read missing.frit");
  ASSERT_STATUS(1, "run", "x.npy", "p.frit");
  ASSERT_HAS(tool_stderr, "must end in .frit or .mlir");
  ASSERT_STATUS(1, "run", "p.frit", "x.npy", "p.frit");
  ASSERT_HAS(tool_stderr, "p.frit: not a .npy file");
}
END_TEST

START_TEST(a_huge_program_is_refused_unread) {
  ck_assert(!truncate("p.frit", (off_t)1 << 32));
  ASSERT_STATUS(1, "dump", "p.frit");
  ASSERT_HAS(tool_stderr, "p.frit is longer than the limit");
}
END_TEST

START_TEST(a_full_disk_leaves_no_output) {
  enum { ROWS = 1000 }; /* the first result fits under the limit, and the second does not */
  static const float zeros[ROWS][2];
  write_array("big.npy", FRIT_F32, FRIT_DIMS(ROWS, 2), zeros);
  struct rlimit before;
  getrlimit(RLIMIT_FSIZE, &before);
  signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &(struct rlimit){sizeof zeros / 2, before.rlim_max});
  int status = FRIT("run", "p.frit", "big.npy", "big.npy", "--output", "out");
  setrlimit(RLIMIT_FSIZE, &before);
  ck_assert_int_eq(status, 1);
  ASSERT_HAS(tool_stderr, "cannot write out/result1.npy");
  ck_assert_uint_eq(count_files("out/*"), 0);
}
END_TEST

START_TEST(an_unusable_folder_leaves_no_output) {
  ASSERT_STATUS(1, "run", "p.frit", "x.npy", "y.npy", "--output", "x.npy/out");
  ASSERT_HAS(tool_stderr, "x.npy/out");
  mkdir("result1.npy", 0700);
  ASSERT_STATUS(1, "run", "p.frit", "x.npy", "y.npy", "--output", ".");
  ck_assert_uint_eq(count_files("result*"), 1);
}
END_TEST

static const struct {
  const char *stage, *expected;
} STAGES[] = {{"built", "multiply"},
              {"optimized", "multiply"},
              {"fused", "kernel"},
              {"llvm", "fmul"},
              {"asm", "mul"}};

START_TEST(dump_prints_each_stage) {
  ASSERT_STATUS(0, "dump", "p.frit", "--stage", STAGES[_i].stage);
  ASSERT_HAS(tool_stdout, STAGES[_i].expected);
  ASSERT_STATUS(_i <= FRIT_STAGE_FUSED ? 0 : 2, "dump", "p.frit", "--dot", "--stage",
                STAGES[_i].stage);
  if (_i <= FRIT_STAGE_FUSED) ASSERT_HAS(tool_stdout, "digraph");
}
END_TEST

static double json_number(const char *key) {
  char *quoted = tool_format("\"%s\": ", key);
  ASSERT_HAS(tool_stdout, quoted);
  double number = strtod(strstr(tool_stdout, quoted) + strlen(quoted), NULL);
  free(quoted);
  return number;
}

START_TEST(bench_reports_json) {
  ASSERT_STATUS(0, "bench", "--json", "p.frit", "--size", "n=100", "--threads", "1");
  ck_assert(json_number("fused_ms") > 0 && json_number("unfused_ms") > 0);
  ck_assert(json_number("compile_ms") > 0);
  ck_assert(json_number("fused_kernels") < json_number("unfused_kernels"));
  ck_assert_double_eq(json_number("bytes"), 200 * (3 * sizeof(float) + 1));
  ck_assert_double_eq(json_number("threads"), 1);
}
END_TEST

START_TEST(bench_prints_a_table) {
  ASSERT_STATUS(0, "bench", "p.frit", "x.npy", "y.npy");
  ASSERT_HAS(tool_stdout, "\nunfused ");
  ASSERT_HAS(tool_stdout, "speed-up");
}
END_TEST

START_TEST(bench_needs_each_size) {
  ASSERT_STATUS(1, "bench", "p.frit");
  ASSERT_HAS(tool_stderr, "--size n=N");
  ASSERT_STATUS(1, "bench", "p.frit", "--size", "m=4");
  ASSERT_HAS(tool_stderr, "no run-time dimension 'm'");
}
END_TEST

START_TEST(compile_writes_an_object_and_a_header) {
  ASSERT_STATUS(0, "compile", "p.frit", "--output", "products");
  ck_assert(!access("products.o", R_OK) && !access("products.h", R_OK));
  ASSERT_STATUS(1, "compile", "p.frit", "--output", "not-a-name");
  ck_assert_uint_eq(count_files("not-a-name*"), 0);
}
END_TEST

static const struct {
  const char *words[5], *message;
} MISUSES[] = {{{NULL}, "usage"},
               {{"frob"}, "got 'frob'"},
               {{"run"}, "needs a program"},
               {{"run", "p.frit", "--frob"}, "--frob"},
               {{"run", "p.frit", "--json"}, "run does not take --json"},
               {{"run", "p.frit", "--threads=0"}, "--threads takes"},
               {{"run", "p.frit", "--threads=2x"}, "--threads takes"},
               {{"run", "p.frit", "--cpu=z80"}, "x86-64-v3"},
               {{"run", "p.frit", "--grad=x"}, "--grad"},
               {{"run", "p.frit", "--output"}, "--output"},
               {{"bench", "p.frit", "--size=n"}, "NAME=N"},
               {{"dump", "p.frit", "--stage=late"}, "built, optimized, fused, llvm or asm"},
               {{"dump", "p.frit", "p.frit"}, "one program"},
               {{"compile", "p.frit"}, "needs --output"}};

START_TEST(wrong_usage_exits_with_2) {
  ck_assert_int_eq(run_tool(MISUSES[_i].words), 2);
  ASSERT_HAS(tool_stderr, MISUSES[_i].message);
  ck_assert_str_eq(tool_stdout, "");
}
END_TEST

START_TEST(help_shows_examples_and_every_cpu) {
  ASSERT_STATUS(0, "--help");
  ASSERT_HAS(tool_stdout, "Examples:");
  for (size_t i = 0; frit_cpu_name(i); i++) ASSERT_HAS(tool_stdout, frit_cpu_name(i));
  ASSERT_STATUS(0, "--version");
  ASSERT_HAS(tool_stdout, frit_version());
}
END_TEST

/* The two results of matrix_diag.frit share nothing, so need not share a kernel. */
static const struct {
  const char *name;
  int most_kernels;
} EXAMPLES[] = {{"slogdet", 1}, {"matrix_diag", 2}, {"bits", 1}, {"permute", 1}};

START_TEST(each_example_fuses) {
  char *path = tool_format("%s/examples/%s.frit", getenv("FRIT_SOURCE_DIR"), EXAMPLES[_i].name);
  ASSERT_STATUS(0, "bench", path, "--json", "--fused-only");
  ck_assert_double_le(json_number("fused_kernels"), EXAMPLES[_i].most_kernels);
  free(path);
}
END_TEST

#define ADD_FOR_EACH(test, cases) tcase_add_loop_test(tests, test, 0, sizeof cases / sizeof *cases)

void add_tests(TCase *tests) {
  use_scratch_folder(tests);
  tcase_add_checked_fixture(tests, write_files, NULL);
  ADD_FOR_EACH(run_prints_results, MODES);
  tcase_add_test(tests, run_saves_results_in_a_new_folder);
  tcase_add_test(tests, run_takes_an_empty_batch);
  tcase_add_test(tests, dump_shows_the_kernels_for_a_size);
  tcase_add_test(tests, a_profile_in_json_keeps_names_as_text);
  tcase_add_test(tests, run_reads_stablehlo);
  tcase_add_loop_test(tests, grad_gives_the_value_and_each_gradient, 0, 2);
  tcase_add_test(tests, a_wrong_argument_shows_both_shapes);
  tcase_add_test(tests, a_bad_file_is_named);
  tcase_add_test(tests, a_huge_program_is_refused_unread);
  tcase_add_test(tests, a_full_disk_leaves_no_output);
  tcase_add_test(tests, an_unusable_folder_leaves_no_output);
  ADD_FOR_EACH(dump_prints_each_stage, STAGES);
  tcase_add_test(tests, bench_reports_json);
  tcase_add_test(tests, bench_prints_a_table);
  tcase_add_test(tests, bench_needs_each_size);
  tcase_add_test(tests, compile_writes_an_object_and_a_header);
  ADD_FOR_EACH(wrong_usage_exits_with_2, MISUSES);
  tcase_add_test(tests, help_shows_examples_and_every_cpu);
  ADD_FOR_EACH(each_example_fuses, EXAMPLES);
}
