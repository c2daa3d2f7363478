/* The self-checking programs in cases/, and how such programs are judged. */
#include "tests/builder/stablehlo/reading.h"
#include "tests/support/ration.h"

static glob_t files;

/* Runs a self-checking program in one mode, and gives what is wrong, if anything. */
static frit_error *judge(size_t mode, const char *text, size_t length, const char *name) {
  frit_error *error = NULL;
  frit_stablehlo_test *test = frit_read_stablehlo_test(text, length, name, &error);
  if (!test) return error;
  test_arrays results =
      test_run(mode, round_trip(frit_stablehlo_test_computation(test)), arguments_of(test));
  void **data = (void **)test_allocate(results.count, sizeof *data);
  for (size_t i = 0; i < results.count; i++) data[i] = results.items[i].data;
  bool passed = frit_stablehlo_test_verify(test, data, &error);
  ck_assert(passed == !error);
  frit_stablehlo_test_free(test);
  return error;
}

START_TEST(passes_in_every_mode) {
  size_t size = 0;
  const char *path = files.gl_pathv[_i], *text = read_file(path, &size);
  for (size_t mode = 0; mode < test_mode_count(); mode++) {
    frit_error *error = judge(mode, text, size, path);
    ck_assert_msg(!error, "%s: %s", test_mode_name(mode), frit_error_message(error));
  }
}
END_TEST

START_TEST(reads_as_an_editor_may_save_it) {
  size_t size = 0;
  const char *text = read_file(files.gl_pathv[_i], &size);
  char *saved = test_allocate(4 * size + 4, 1), *end = stpcpy(saved, "\xEF\xBB\xBF");
  for (size_t i = 0; i + 1 < size; i++) {
    bool is_indent = text[i] == ' ' && text[i + 1] == ' ';
    end = stpcpy(end, text[i] == '\n' ? "\r\n\r\n" : is_indent ? "\t" : (char[]){text[i], 0});
  }
  frit_error *error = judge(0, saved, (size_t)(end - saved), NULL);
  ASSERT_NO_ERROR(error);
}
END_TEST

/* Each prefix is read from a block of its own size, where a sanitizer sees any overrun. */
START_TEST(survives_being_cut_short) {
  size_t size = 0;
  const char *text = read_file(files.gl_pathv[_i], &size);
  for (size_t length = 1; length < size; length += 7) {
    char *prefix = memcpy(malloc(length), text, length);
    frit_error *error = NULL;
    frit_computation *computation = frit_read_stablehlo(prefix, length, "cut", &error);
    ck_assert(computation || strncmp(frit_error_message(error), "cut:", 4) == 0);
    frit_computation_free(computation);
    frit_error_free(error);
    free(prefix);
  }
}
END_TEST

START_TEST(any_allocation_may_fail) {
  size_t size = 0;
  const char *text = read_file(files.gl_pathv[_i], &size);
  test_ration b = {0};
  for (long allowed = 0; b.left <= 0; allowed++) {
    b = (test_ration){.left = allowed};
    test_use_ration(&b);
    frit_error *error = NULL;
    frit_stablehlo_test *test = frit_read_stablehlo_test(text, size, NULL, &error);
    bool is_right = test ? !error : frit_error_code(error) == FRIT_ERROR_MEMORY;
    frit_stablehlo_test_free(test);
    frit_error_free(error);
    frit_set_allocator(NULL, NULL, NULL);
    ck_assert_msg(is_right && !b.live, "at allocation %ld, with %ld left over", allowed, b.live);
  }
}
END_TEST

static const struct {
  const char *check, *type, *actual, *expected, *complaint;
} verdicts[] = {
    {"eq", "2xi32", "[1, 2]", "[1, 3]",
     "t:4:1: check.expect_eq: element 1 of i32[2] is 2, expected 3"},
    {"eq", "f32", "0x3F800001", "1.0", "1 of 1 numbers differ"},
    {"eq", "f32", "0x7FC00000", "0xFFC00001", NULL},
    {"eq", "complex<f32>", "(1.0, 2.0)", "(1.0, 3.0)", "the imaginary part of element 0"},
    {"close", "f32", "0x3F800003", "1.0", NULL},
    {"close", "f32", "0x3F800004", "1.0", "is 1.0000005, expected 1"},
    {"close", "f16", "0x8001", "0x0002", NULL},
    {"close", "f16", "0x8002", "0x0002", "differ"},
    {"close", "f64", "0x7FEFFFFFFFFFFFFF", "0x7FF0000000000000", "expected inf"},
    {"close", "f64", "0x7FF8000000000000", "1.0", "is nan"},
    {"almost_eq", "f64", "1.0009", "1.0", NULL},
    {"almost_eq", "f64", "1.0011", "1.0", "differ"},
};

START_TEST(judges_by_the_tolerance) {
  char text[512];
  const char *type = verdicts[_i].type;
  int length = snprintf(text, sizeof text,
                        "func.func @main() {\n"
                        "%%a = stablehlo.constant dense<%s> : tensor<%s>\n"
                        "%%b = stablehlo.constant dense<%s> : tensor<%s>\n"
                        "stablehlo.custom_call @check.expect_%s(%%a, %%b)"
                        " : (tensor<%s>, tensor<%s>) -> ()\n"
                        "return }",
                        verdicts[_i].actual, type, verdicts[_i].expected, type, verdicts[_i].check,
                        type, type);
  frit_error *error = judge(0, text, (size_t)length, "t");
  if (verdicts[_i].complaint)
    expect_error(error, FRIT_ERROR_CUSTOM_CALL, verdicts[_i].complaint);
  else
    ASSERT_NO_ERROR(error);
}
END_TEST

/* As ops, the checks allow less than as custom calls. %x is 1. */
static const struct {
  const char *actual, *check;
  bool passes;
} op_verdicts[] = {
    {"1.00009", "almost_eq_const %a, dense<1.0> : tensor<f32>", true},
    {"1.00011", "almost_eq_const %a, dense<1.0> : tensor<f32>", false},
    {"1.00011", "almost_eq %a, %x : tensor<f32>", false},
    {"1.09", "almost_eq_const %a, dense<1.0> : tensor<f32>, tolerance = 0.1", true},
    {"1.09", "almost_eq %a, %x, tolerance = 0.08 : tensor<f32>", false},
    {"0x3F800001", "close %a, %x : tensor<f32>, tensor<f32>", true},
    {"0x3F800002", "close %a, %x : tensor<f32>, tensor<f32>", false},
    {"0x3F800002", "close %a, %x, max_ulp_difference = 2, min_ulp_difference = 2 : tensor<f32>",
     true},
    {"0x3F800001", "close %a, %x, max_ulp_difference = 2, min_ulp_difference = 2 : tensor<f32>",
     false},
};

START_TEST(judges_an_op_more_strictly) {
  char text[512];
  int length = snprintf(text, sizeof text,
                        "func.func @main() {\n"
                        "%%a = stablehlo.constant dense<%s> : tensor<f32>\n"
                        "%%x = stablehlo.constant dense<1.0> : tensor<f32>\n"
                        "check.expect_%s\n"
                        "return }",
                        op_verdicts[_i].actual, op_verdicts[_i].check);
  frit_error *error = judge(0, text, (size_t)length, "t");
  if (op_verdicts[_i].passes)
    ASSERT_NO_ERROR(error);
  else
    expect_error(error, FRIT_ERROR_CUSTOM_CALL, "1 of 1 numbers differ");
}
END_TEST

/* Each sum of two products would be wrong if its operands took the result's type first. */
static const struct {
  const char *type, *lhs, *rhs, *result_type, *result;
} products[] = {
    {"bf16", "[262144.0, 1.0]", "[0x3680, 2.0]", "f16", "3.0"},
    {"f16", "[1025.0, 1024.0]", "[1.0, -1.0]", "bf16", "1.0"},
    {"f32", "[0.25, 1.5]", "[8.0, 2.0]", "i32", "5"},
    {"f64", "[0.25, 1.5]", "[8.0, 2.0]", "i64", "5"},
    {"bf16", "[256.0, 0.5]", "[1.0, 2.0]", "ui16", "257"},
    {"i32", "[16777217, 16777216]", "[1, -1]", "f32", "1.0"},
    {"i16", "[2049, 2048]", "[1, -1]", "f16", "1.0"},
    {"i32", "[3, 3]", "[1, -1]", "i1", "false"},
    {"f64", "[16777217.0, 16777216.0]", "[1.0, -1.0]", "complex<f32>", "(1.0, 0.0)"},
    {"complex<f32>", "[(0.0, 2.0), (1.0, 0.0)]", "[(0.0, 3.0), (1.0, 0.0)]", "f64", "-5.0"},
};

START_TEST(products_are_converted_last) {
  char text[1024];
  int length = snprintf(
      text, sizeof text,
      "!operand = tensor<1x2x%s> !result = tensor<1x1x%s>\n"
      "func.func @main() {\n"
      "%%a = stablehlo.constant dense<[%s]> : !operand\n"
      "%%b = stablehlo.constant dense<[%s]> : !operand\n"
      "%%right = stablehlo.constant dense<%s> : !result\n"
      "%%dot = stablehlo.dot_general %%a, %%b, contracting_dims = [1] x [1] : !result\n"
      "%%conv = stablehlo.convolution(%%a, %%b) dim_numbers = [b, f]x[o, i]->[b, f] : !result\n"
      "check.expect_eq %%dot, %%right : !result\n"
      "check.expect_eq %%conv, %%right : !result\n"
      "return }",
      products[_i].type, products[_i].result_type, products[_i].lhs, products[_i].rhs,
      products[_i].result);
  for (size_t mode = 0; mode < test_mode_count(); mode++) {
    frit_error *error = judge(mode, text, (size_t)length, "t");
    ASSERT_NO_ERROR(error);
  }
}
END_TEST

START_TEST(inputs_become_parameters) {
  const char *text = "func.func @main() {\n"
                     "  %0 = call @inputs() : () -> tensor<3xi8>\n"
                     "  %1 = stablehlo.negate %0 : tensor<3xi8>\n"
                     "  check.expect_eq_const %1, dense<-7> : tensor<3xi8>\n"
                     "  return }\n"
                     "func.func private @inputs() -> tensor<3xi8> {\n"
                     "  %0 = stablehlo.constant dense<7> : tensor<3xi8>\n"
                     "  return %0 : tensor<3xi8> }";
  frit_stablehlo_test *test = frit_read_stablehlo_test(text, strlen(text), NULL, NULL);
  const frit_computation *computation = frit_stablehlo_test_computation(test);
  ck_assert_mem_eq(frit_stablehlo_test_arguments(test)[0], "\7\7\7", 3);
  ck_assert_uint_eq(frit_computation_parameter_count(computation), 2);
  ck_assert_uint_eq(frit_computation_node_count(computation), 3);
  frit_stablehlo_test_free(test);
}
END_TEST

START_TEST(checking_nothing_is_no_pass) {
  const char *text = "func.func @main() { return }";
  expect_error(judge(0, text, strlen(text), NULL), FRIT_ERROR_ARGUMENT, "@main checks nothing");
  ck_assert(!frit_stablehlo_test_verify(NULL, NULL, NULL));
}
END_TEST

void add_tests(TCase *tests) {
  find_files("FRIT_SOURCE_DIR", "tests/builder/stablehlo/cases/*.mlir", &files);
  int count = (int)files.gl_pathc;
  tcase_add_loop_test(tests, passes_in_every_mode, 0, count);
  tcase_add_loop_test(tests, reads_as_an_editor_may_save_it, 0, count);
  tcase_add_loop_test(tests, survives_being_cut_short, 0, count);
  tcase_add_loop_test(tests, any_allocation_may_fail, 0, count);
  tcase_add_loop_test(tests, judges_by_the_tolerance, 0, sizeof verdicts / sizeof *verdicts);
  tcase_add_loop_test(tests, judges_an_op_more_strictly, 0,
                      sizeof op_verdicts / sizeof *op_verdicts);
  tcase_add_loop_test(tests, products_are_converted_last, 0, sizeof products / sizeof *products);
  tcase_add_test(tests, inputs_become_parameters);
  tcase_add_test(tests, checking_nothing_is_no_pass);
}
