/* Self-checking programs: feeding their constants, recording their checks, and judging a run. */
#include "builder/stablehlo/test.h"

#include "ir/print/literal.h"

#include <math.h>

enum { EXACT, CLOSE, ALMOST };

frit_op hlo_feed(const hlo_frame *f, const hlo_dense *constant) {
  frit_stablehlo_test *test = f->reader->test;
  size_t size = frit_type_size(constant->shape.type);
  unsigned char *data = rt_arena_array(&test->arena, constant->count, size);
  for (size_t i = 0; i < constant->count; i++)
    memcpy(data + i * size, hlo_dense_element(constant, i), size);
  RT_PUSH(&test->arena, &test->arguments, data);
  return frit_parameter(f->builder, NULL, constant->shape.type,
                        ir_extents_to_api(constant->shape.dims));
}

static frit_op expected_value(const hlo_frame *f) {
  if (f->operands.count == 2) return hlo_operand(f, 1);
  const hlo_attr *value = hlo_option(f, "value|first");
  if (!value || value->kind != HLO_DENSE) hlo_reject(f, FRIT_ERROR_PARSE, "needs a dense value");
  return hlo_feed(f, value->dense);
}

/* As in StableHLO's own interpreter, a check allows less as an op than as a custom call. */
static void read_tolerances(const hlo_frame *f, hlo_check *check) {
  bool is_call = *f->rule->name == '@';
  if (f->rule->variant == CLOSE) {
    check->ulps = (uint64_t)hlo_int_or(f, "max_ulp_difference", is_call ? 3 : 1);
    check->least_ulps = (uint64_t)hlo_int_or(f, "min_ulp_difference", 0);
  }
  if (f->rule->variant == ALMOST)
    check->tolerance = hlo_float_or(f, "tolerance", is_call ? 1e-3 : 1e-4);
}

/* Read as an ordinary program, a test just gives its results. */
static void expect(hlo_frame *f) {
  frit_stablehlo_test *test = f->reader->test;
  if (!test) return;
  if (!f->is_entry)
    hlo_reject(f, FRIT_ERROR_UNSUPPORTED, "may not stand in a region or a function with arguments");
  frit_op actual = hlo_operand(f, 0), expected = expected_value(f);
  hlo_check_builder(f);
  if (!ir_shape_equal(actual->shape, expected->shape))
    hlo_reject(f, FRIT_ERROR_SHAPE, "compares %s with %s", ir_shape_text(actual->shape).text,
               ir_shape_text(expected->shape).text);
  hlo_check check = {.name = f->rule->name + (*f->rule->name == '@'), .location = f->op->location};
  check.location.file =
      rt_arena_string(&test->arena, check.location.file, strlen(check.location.file));
  read_tolerances(f, &check);
  RT_PUSH(&test->arena, &test->checks, check);
  RT_PUSH(&test->arena, &test->results, actual);
  RT_PUSH(&test->arena, &test->results, expected);
}

const hlo_rule hlo_check_rules[] = {
    HLO_RULE("@check.expect_eq", expect, 2, .variant = EXACT),
    HLO_RULE("@check.expect_close", expect, 2, .variant = CLOSE),
    HLO_RULE("@check.expect_almost_eq", expect, 2, .variant = ALMOST),
    HLO_RULE("check.expect_eq", expect, 2, .variant = EXACT),
    HLO_RULE("check.expect_close", expect, 2, .variant = CLOSE),
    HLO_RULE("check.expect_almost_eq", expect, 2, .variant = ALMOST),
    HLO_RULE("check.expect_eq_const", expect, 1, .variant = EXACT),
    HLO_RULE("check.expect_almost_eq_const", expect, 1, .variant = ALMOST),
    {0},
};

/* How many floats of `type` lie between a finite one and zero, with its sign. */
static int64_t float_rank(frit_type type, const void *element) {
  int bits = ir_type_bits(type);
  int64_t pattern = ir_element_to_int(ir_integer_type(bits, true), element);
  return pattern < 0 ? -(pattern & (INT64_MAX >> (64 - bits))) : pattern;
}

static bool matches(const hlo_check *check, frit_type type, const void *actual,
                    const void *expected) {
  if (!ir_type_in(type, IR_FLOAT)) return memcmp(actual, expected, frit_type_size(type)) == 0;
  double x = ir_element_to_double(type, actual), y = ir_element_to_double(type, expected);
  if (!isfinite(x) || !isfinite(y)) return x == y || (isnan(x) && isnan(y));
  int64_t a = float_rank(type, actual), b = float_rank(type, expected);
  uint64_t steps = a > b ? (uint64_t)a - (uint64_t)b : (uint64_t)b - (uint64_t)a;
  return steps >= check->least_ulps && (steps <= check->ulps || fabs(x - y) <= check->tolerance);
}

/* The parts of complex numbers are judged each on its own. */
static bool verify(const hlo_check *check, ir_shape shape, const char *actual, const char *expected,
                   frit_error **error) {
  frit_type type = ir_real_type(shape.type);
  size_t size = frit_type_size(type), parts = type == shape.type ? 1 : 2;
  size_t count = (size_t)ir_element_count(shape.dims) * parts, first = 0, wrong = 0;
  for (size_t i = 0; i < count; i++)
    if (!matches(check, type, actual + i * size, expected + i * size) && !wrong++) first = i;
  if (!wrong) return true;
  static const char *const part_names[] = {"", "the real part of ", "the imaginary part of "};
  rt_text message = {0};
  rt_print(&message, "%s:%u:%u: %s: %selement %zu of %s is ", check->location.file,
           check->location.line, check->location.column, check->name,
           part_names[parts - 1 + first % parts], first / parts, ir_shape_text(shape).text);
  ir_print_element(&message, type, actual + first * size);
  rt_print(&message, ", expected ");
  ir_print_element(&message, type, expected + first * size);
  rt_print(&message, " (%zu of %zu numbers differ)", wrong, count);
  return rt_fail_with(error, FRIT_ERROR_CUSTOM_CALL, &message);
}

bool frit_stablehlo_test_verify(const frit_stablehlo_test *test, void *const *results,
                                frit_error **error) {
  if (!test || !results)
    return rt_fail(error, FRIT_ERROR_ARGUMENT, "verify: the test or its results are NULL");
  for (size_t i = 0; i < test->checks.count; i++) {
    ir_shape shape = test->computation->results.items[2 * i]->shape;
    if (ir_extents_empty(shape.dims)) continue;
    if (!results[2 * i] || !results[2 * i + 1])
      return rt_fail(error, FRIT_ERROR_ARGUMENT, "verify: a result of check %zu is NULL", i);
    if (!verify(&test->checks.items[i], shape, results[2 * i], results[2 * i + 1], error))
      return false;
  }
  return true;
}

const frit_computation *frit_stablehlo_test_computation(const frit_stablehlo_test *test) {
  return test ? test->computation : NULL;
}

const void *const *frit_stablehlo_test_arguments(const frit_stablehlo_test *test) {
  return test ? test->arguments.items : NULL;
}

void frit_stablehlo_test_free(frit_stablehlo_test *test) {
  if (!test) return;
  frit_computation_free(test->computation);
  rt_arena arena = test->arena;
  rt_arena_release(&arena);
}
