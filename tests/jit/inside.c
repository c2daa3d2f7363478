/* Seeing inside: names and lines, profiles, printing, and finding NaNs. */
#include "runtime/executable.h"
#include "tests/jit/sample.h"

#include <frit/lines.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

__attribute__((format(printf, 2, 3))) static void expect_part(const char *text, const char *format,
                                                              ...) {
  char part[200];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(part, sizeof part, format, arguments);
  va_end(arguments);
  ck_assert_msg(text && strstr(text, part), "no \"%s\" in \"%.2000s\"", part, text);
}

static frit_executable *compile_with(const frit_computation *c,
                                     void (*turn_on)(frit_options *, bool)) {
  frit_options *options = frit_options_new();
  frit_error *error = NULL;
  turn_on(options, true);
  frit_executable *e = frit_compile(c, options, &error);
  ck_assert_msg(e, "%s", frit_error_message(error));
  frit_options_free(options);
  return e;
}

static frit_op doubled(frit_op x) { return frit_add(x, x); }

START_TEST(errors_give_the_line_and_the_names) {
  frit_builder *b = frit_builder_new("wrong");
  frit_op x = frit_named(frit_parameter(b, NULL, FRIT_F32, FRIT_DIMS(3)), "force");
  frit_multiply(x, doubled(frit_iota(b, FRIT_F32, FRIT_DIMS(4), 0)));
  const char *message = frit_error_message(frit_builder_error(b));
  expect_part(message, "inside.c:%d: multiply: cannot broadcast", __LINE__ - 2);
  expect_part(message, "; operand 0 is \"force\"");
  frit_builder_free(b);
  ck_assert_ptr_null(frit_set_caller((frit_location){0}).file);
}
END_TEST

START_TEST(dumps_give_them_as_comments) {
  frit_builder *b = frit_builder_new("f");
  frit_op x = frit_parameter(b, "x", FRIT_F32, FRIT_DIMS(3));
  frit_op once = frit_softmax(x, FRIT_DIMS(0));
  frit_op twice = frit_named(frit_softmax(once, FRIT_DIMS(0)), "two\nlines");
  int line = __LINE__ - 1;
  const frit_computation *c = test_build(b, FRIT_OPS(twice));
  for (frit_stage stage = FRIT_STAGE_BUILT; stage <= FRIT_STAGE_FUSED; stage++) {
    char *text = frit_dump(c, NULL, stage, NULL);
    expect_part(text, "  // two\\nlines, %s:%d\n", __FILE__, line);
    if (stage == FRIT_STAGE_FUSED)
      expect_part(text, "inside.c:%d-%d (two\\nlines)", line - 1, line);
    else
      test_parse(text);
    frit_text_free(text);
  }
}
END_TEST

START_TEST(a_profile_counts_each_kernel) {
  frit_builder *b = frit_builder_new("f");
  frit_op x = frit_parameter(b, "x", FRIT_C64, FRIT_DIMS(frit_dimension(b, "n"), 64));
  frit_op y = frit_parameter(b, "y", FRIT_F32, FRIT_DIMS(frit_dimension(b, "m")));
  const frit_computation *c =
      test_build(b, FRIT_OPS(frit_fft(x, 1), frit_named(frit_multiply(doubled(y), y), "square")));
  frit_executable *e = compile_with(c, frit_options_set_profiling);
  void *zeros = test_allocate(4096, 1),
       *results[] = {test_allocate(4096, 1), test_allocate(4096, 1)};
  for (int run = 0; run < 4; run++) {
    ck_assert(frit_run_sized(e, FRIT_DIMS(2, 1000), (const void *[]){zeros, zeros}, results, NULL));
    if (!run) frit_executable_clear_profile(e);
  }
  frit_kernel_profile kernels[2];
  ck_assert_uint_eq(frit_executable_profile(e, kernels, 2), 2);
  ck_assert(kernels[0].seconds >= kernels[1].seconds && kernels[1].seconds >= 0);
  const frit_kernel_profile *k = &kernels[strcmp(kernels[0].name, "frit_fourier") == 0];
  ck_assert_str_eq(k->name, "kernel 0");
  ck_assert(k->calls == 3 && k->threads == 1 && k->bytes == 3 * 8000 && k->flops == 3 * 2000);
  char *table = frit_executable_profile_text(e, NULL);
  expect_part(table, "(square)\n");
  frit_text_free(table);
  frit_executable_free(e);
}
END_TEST

/* The input's own NaN is no fault, and nor is the sum that it spoils. */
START_TEST(the_first_nan_is_found) {
  frit_builder *b = frit_builder_new("f");
  frit_op x = frit_parameter(b, "x", FRIT_F32, FRIT_DIMS(2)), total = frit_sum(x, FRIT_DIMS(0));
  frit_begin_for(frit_parameter(b, "steps", FRIT_I32, FRIT_SCALAR), FRIT_VARIABLES(&x));
  x = frit_named(frit_log(x), "level");
  int line = __LINE__ - 1;
  frit_end(b);
  frit_op later = frit_sqrt(frit_subtract(x, frit_scalar_like(x, 0.5)));
  frit_executable *e =
      compile_with(test_build(b, FRIT_OPS(later, total)), frit_options_set_check_nans);
  static const int32_t steps[] = {1, 2, 4};
  float given[] = {NAN, 3}, y[2], sum;
  frit_error *error = NULL;
  bool ran = frit_run(e, (const void *[]){given, &steps[_i]}, (void *[]){y, &sum}, &error);
  ck_assert(ran == !_i);
  if (_i == 0) ck_assert_float_eq_tol(y[1], sqrtf(logf(3) - 0.5F), 1e-6F);
  if (_i == 1) expect_part(frit_error_message(error), ":%d: sqrt made a NaN in f32[2]", line + 3);
  if (_i == 2) expect_part(frit_error_message(error), ":%d: log (level) made a NaN", line);
  frit_error_free(error);
  frit_executable_free(e);
}
END_TEST

START_TEST(values_are_printed_as_they_are_reached) {
  frit_builder *b = frit_builder_new("f");
  frit_op x = frit_iota(b, FRIT_BF16, FRIT_DIMS(2, 2), 1);
  frit_op step = frit_begin_for(frit_scalar(b, FRIT_U8, 2), FRIT_VARIABLES(&x));
  x = doubled(x);
  frit_debug_print(b, "%s step {}: {}!", FRIT_OPS(step, x));
  frit_end(b);
  frit_debug_print(b, "long", FRIT_OPS(frit_iota(b, FRIT_I16, FRIT_DIMS(2000), 0)));
  frit_executable *e = frit_compile(test_build(b, (frit_ops){0}), NULL, NULL);
  FILE *file = tmpfile();
  ck_assert(file && fflush(stdout) == 0);
  int saved = dup(STDOUT_FILENO);
  ck_assert(saved >= 0 && dup2(fileno(file), STDOUT_FILENO) >= 0);
  bool ran = frit_run(e, NULL, NULL, NULL);
  ck_assert(dup2(saved, STDOUT_FILENO) >= 0 && close(saved) == 0 && ran);
  char text[200] = "";
  ck_assert_int_gt(pread(fileno(file), text, sizeof text - 1, 0), 0);
  ck_assert_str_eq(text, "%s step 0: [[0, 2], [0, 2]]!\n%s step 1: [[0, 4], [0, 4]]!\n"
                         "long [0, 1, 2, ..., 1997, 1998, 1999]\n");
  fclose(file);
  frit_executable_free(e);
}
END_TEST

START_TEST(perf_is_told_where_kernels_lie) {
  char path[40], text[2000] = "";
  snprintf(path, sizeof path, "/tmp/perf-%d.map", (int)getpid());
  setenv("FRIT_SYMBOLS", "1", true);
  frit_executable *e =
      frit_compile(test_parse("func wave(%x: f64[2]) { %y = tan %x return %y }"), NULL, NULL);
  unsetenv("FRIT_SYMBOLS");
  double x[] = {0, 1};
  ck_assert(frit_run(e, (const void *[]){x}, (void *[]){x}, NULL));
  ck_assert_double_eq_tol(x[1], tan(1), 1e-15);
  FILE *map = fopen(path, "r");
  ck_assert(map && fread(text, 1, sizeof text - 1, map) && fclose(map) == 0 && unlink(path) == 0);
  expect_part(text, " wave.kernel0\n");
  expect_part(text, "%llx ", (unsigned long long)(uintptr_t)e->run);
  frit_executable_free(e);
}
END_TEST

START_TEST(a_number_must_fit) {
  static const struct {
    double value;
    frit_type type;
    bool fits;
  } cases[] = {{255, FRIT_U8, true},       {256, FRIT_U8, false},     {-1, FRIT_U64, false},
               {0.5, FRIT_I32, false},     {0x1p63, FRIT_I64, false}, {-0x1p63, FRIT_I64, true},
               {0x1p63, FRIT_U64, true},   {NAN, FRIT_I8, false},     {2, FRIT_BOOL, false},
               {7e4, FRIT_F16, false},     {0.1, FRIT_F16, true},     {1e39, FRIT_C64, false},
               {INFINITY, FRIT_F32, true}, {1e300, FRIT_F64, true}};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    frit_builder *b = frit_builder_new("f");
    frit_number(b, cases[i].type, cases[i].value);
    ck_assert_msg(!frit_builder_error(b) == cases[i].fits, "case %zu", i);
    frit_builder_free(b);
  }
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, errors_give_the_line_and_the_names);
  tcase_add_test(tests, dumps_give_them_as_comments);
  tcase_add_test(tests, a_profile_counts_each_kernel);
  tcase_add_loop_test(tests, the_first_nan_is_found, 0, 3);
  tcase_add_test(tests, values_are_printed_as_they_are_reached);
  tcase_add_test(tests, perf_is_told_where_kernels_lie);
  tcase_add_test(tests, a_number_must_fit);
}
