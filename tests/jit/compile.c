/* frit_compile, its options, its queries and its dumps. */
#include "tests/jit/sample.h"

#include <frit/frit.h>

START_TEST(an_executable_describes_itself) {
  const frit_executable *e = compiled(sample(), test_options(3));
  ck_assert_str_eq(frit_executable_name(e), "sample");
  ck_assert_uint_eq(frit_executable_parameter_count(e), 1);
  ck_assert_uint_eq(frit_executable_result_count(e), 1);
  ck_assert_str_eq(frit_executable_parameter_name(e, 0), "x");
  ck_assert_str_eq(ir_shape_text(ir_shape_from_api(frit_executable_parameter_shape(e, 0))).text,
                   "f32[n,3]");
  ck_assert_str_eq(ir_shape_text(ir_shape_from_api(frit_executable_result_shape(e, 0))).text,
                   "f32[n,3]");
  ck_assert_str_eq(frit_dimension_name(frit_executable_dimensions(e).items[0]), "n");
  ck_assert_str_eq(frit_executable_dimension_name(e, 0), "n");
  ck_assert(!frit_executable_dimension_name(e, 1) && !frit_executable_parameter_name(e, 1));
  ck_assert(!frit_executable_name(NULL) && !frit_executable_result_count(NULL));
  ck_assert_uint_eq(frit_executable_kernel_count(e), 1);
  ck_assert_int_eq(frit_executable_threads(e), 3);
  for (frit_phase phase = 0; frit_phase_name(phase); phase++)
    ck_assert_double_gt(frit_executable_phase_seconds(e, phase), 0);
  for (size_t rows = 0; rows < 100000; rows = 7 * rows + 1) ck_assert(runs_sample(e, rows));
}
END_TEST

START_TEST(fusion_can_be_turned_off) {
  frit_options *options = test_options(0);
  frit_options_set_fusion(options, false);
  const frit_executable *e = compiled(sample(), options);
  ck_assert_uint_eq(frit_executable_kernel_count(e), 2);
  ck_assert_uint_ge(frit_executable_scratch_size(e, FRIT_DIMS(1000)), 3000 * sizeof(float));
  ck_assert(runs_sample(e, 1000));
}
END_TEST

START_TEST(each_cpu_runs_or_is_refused) {
  frit_options *options = test_options(0);
  frit_error *error = NULL;
  for (size_t i = 0; frit_cpu_name(i); i++) {
    frit_options_set_cpu(options, frit_cpu_name(i));
    frit_executable *e = frit_compile(sample(), options, &error);
    ck_assert(runs_sample(e, 50) == frit_cpu_is_supported(frit_cpu_name(i)));
    if (!e) test_expect_failure(&error, FRIT_ERROR_UNSUPPORTED, "features that this CPU lacks");
    frit_executable_free(e);
    frit_text_free(frit_dump(sample(), options, FRIT_STAGE_ASM, &error));
    test_expect_success(error);
  }
  frit_options_set_cpu(options, "z80");
  ck_assert(!frit_compile(sample(), options, &error) && !frit_cpu_is_supported("z80"));
  test_expect_failure(&error, FRIT_ERROR_ARGUMENT, "unknown CPU \"z80\"; the choices are native");
}
END_TEST

START_TEST(an_earlier_error_is_kept) {
  frit_error *error = NULL;
  frit_computation *c = frit_parse("func", 4, NULL, &error);
  frit_executable *e = frit_compile(c, NULL, &error);
  ck_assert(!frit_run(e, NULL, NULL, &error) && !frit_save(e, "unwritten", &error));
  ck_assert(!frit_dump(c, NULL, FRIT_STAGE_BUILT, &error));
  ck_assert(!frit_compile_ahead(c, NULL, "unwritten", &error));
  test_expect_failure(&error, FRIT_ERROR_PARSE, "<text>:1:");
}
END_TEST

START_TEST(every_stage_dumps) {
  static const char *const marks[] = {"func sample", "sin", "kernel", "define", "frit_code_run"};
  frit_error *error = NULL;
  for (frit_stage stage = 0; frit_stage_name(stage); stage++) {
    char *text = frit_dump(sample(), NULL, stage, &error);
    test_expect_success(error);
    ck_assert_ptr_nonnull(strstr(text, marks[stage]));
    frit_text_free(text);
    text = frit_dump_dot(sample(), NULL, stage, &error);
    if (stage <= FRIT_STAGE_FUSED)
      ck_assert(text && strstr(text, "digraph"));
    else
      test_expect_failure(&error, FRIT_ERROR_ARGUMENT, "has no graph");
    frit_text_free(text);
  }
  ck_assert(!frit_dump(sample(), NULL, FRIT_STAGE_ASM + 1, &error));
  test_expect_failure(&error, FRIT_ERROR_ARGUMENT, "is not a stage");
}
END_TEST

START_TEST(arrays_may_be_column_major) {
  const frit_computation *c =
      test_parse("func f(%a: i32[n,3], %b: i32[n,3]) {\n%s = add %a, %b\nreturn %s, %s\n}");
  frit_options *options = test_options(0);
  frit_options_set_column_major_parameter(options, 1);
  frit_options_set_column_major_result(options, 0);
  const frit_executable *e = compiled(c, options);
  int32_t a[] = {1, 2, 3, 4, 5, 6}, b[] = {10, 40, 20, 50, 30, 60}, by_column[6], by_row[6];
  ck_assert(
      frit_run_sized(e, FRIT_DIMS(2), (const void *[]){a, b}, (void *[]){by_column, by_row}, NULL));
  ck_assert_mem_eq(by_column, ((int32_t[]){11, 44, 22, 55, 33, 66}), sizeof a);
  ck_assert_mem_eq(by_row, ((int32_t[]){11, 22, 33, 44, 55, 66}), sizeof a);
  ck_assert_str_eq(ir_shape_text(ir_shape_from_api(frit_executable_parameter_shape(e, 1))).text,
                   "i32[n,3]");
  ck_assert(frit_executable_parameter_is_column_major(e, 1));
  ck_assert(frit_executable_result_is_column_major(e, 0));
  ck_assert(!frit_executable_result_is_column_major(e, 1));

  frit_error *error = NULL;
  frit_options_set_column_major_result(options, 2);
  ck_assert(!frit_compile(c, options, &error));
  test_expect_failure(&error, FRIT_ERROR_ARGUMENT,
                      "result 2 is declared column-major, but f has 2");
}
END_TEST

static bool halve(void *context, const frit_invocation *call) {
  (void)context;
  int32_t x = *(const int32_t *)call->operands->data;
  *(int32_t *)call->results->data = x / 2;
  return x % 2 == 0 || frit_invocation_fail(call, "odd");
}

START_TEST(a_custom_call_in_a_loop_can_end_the_run) {
  const frit_computation *c =
      test_parse("func going(%x: i32[]) {\n"
                 "  %one = constant {type = i32, value = 1}\n"
                 "  %more = greater %x, %one\n"
                 "  return %more\n}\n"
                 "func step(%x: i32[]) {\n"
                 "  %h = custom_call %x, %x {target = \"halve\", count = 1}\n"
                 "  return %h\n}\n"
                 "func main(%x: i32[]) {\n"
                 "  %y = while %x {condition = @going, body = @step}\n"
                 "  return %y\n}\n");
  frit_error *error = NULL;
  ck_assert(!frit_compile(c, NULL, &error));
  test_expect_failure(&error, FRIT_ERROR_ARGUMENT, "no handler for the custom call \"halve\"");
  frit_options *options = test_options(0);
  frit_options_set_custom_call(options, "halve", halve, NULL);
  const frit_executable *e = compiled(c, options);
  int32_t y = 0;
  ck_assert(frit_run(e, (const void *[]){&(int32_t){64}}, (void *[]){&y}, NULL) && y == 1);
  ck_assert(!frit_run(e, (const void *[]){&(int32_t){24}}, (void *[]){&y}, &error));
  test_expect_failure(&error, FRIT_ERROR_CUSTOM_CALL, "halve: odd");
}
END_TEST

START_TEST(collectives_check_their_arguments) {
  static const char *const messages[] = {"all_reduce: c64[4,n] has no max",
                                         "all_gather: c64[4,n] has no axis 2",
                                         "is a run-time dimension",
                                         "does not divide among 3 replicas",
                                         "collective_permute: targets repeats rank 1",
                                         "has 1 sources and 2 targets"};
  frit_builder *b = frit_builder_new("collectives");
  frit_op x = frit_parameter(b, "x", FRIT_C64, FRIT_DIMS(4, frit_dimension(b, "n")));
  switch (_i) {
  case 0: frit_all_reduce(x, FRIT_REDUCTION_MAX); break;
  case 1: frit_all_gather(x, 2, 2); break;
  case 2: frit_all_gather(x, -1, 2); break;
  case 3: frit_reduce_scatter(x, FRIT_REDUCTION_SUM, 0, 3); break;
  case 4: frit_collective_permute(x, FRIT_DIMS(0, 1), FRIT_DIMS(1, 1)); break;
  default: frit_collective_permute(x, FRIT_DIMS(0), FRIT_DIMS(0, 1)); break;
  }
  test_expect_error(b, messages[_i]);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, an_executable_describes_itself);
  tcase_add_test(tests, fusion_can_be_turned_off);
  tcase_add_test(tests, each_cpu_runs_or_is_refused);
  tcase_add_test(tests, an_earlier_error_is_kept);
  tcase_add_test(tests, every_stage_dumps);
  tcase_add_test(tests, arrays_may_be_column_major);
  tcase_add_test(tests, a_custom_call_in_a_loop_can_end_the_run);
  tcase_add_loop_test(tests, collectives_check_their_arguments, 0, 6);
}
