/* Effects: calls of the host, assertions, callbacks with no handler, and interrupts. */
#include "tests/jit/sample.h"

#include "runtime/memory.h"

#include <frit/frit.h>
#include <pthread.h>
#include <string.h>

static char trace[256];
static volatile int interrupt;

/* Notes its config and its operand. If it has a result, that counts the calls so far. */
static bool note(void *context, const frit_invocation *call) {
  int *calls = context;
  size_t used = strlen(trace);
  (void)snprintf(trace + used, sizeof trace - used, "%s%g ", call->config,
                 call->operand_count ? *(const float *)call->operands->data : 0);
  if (call->result_count) *(float *)call->results->data = (float)++*calls;
  return true;
}

static const frit_executable *with_host(const frit_computation *c, bool fuses) {
  frit_options *options = frit_options_new();
  frit_options_set_custom_call(options, "note", note, test_allocate(1, sizeof(int)));
  frit_options_set_interrupt_flag(options, &interrupt);
  frit_options_set_fusion(options, fuses);
  const frit_executable *e = compiled(c, options);
  frit_options_free(options);
  return e;
}

/* Runs a function of `x` alone. Gives the trace, followed by the error if there is one. */
static const char *outcome(const frit_computation *c, bool fuses, test_array x, float *y) {
  frit_error *error = NULL;
  const frit_executable *e = with_host(c, fuses);
  frit_dims sizes = {x.dims.items, frit_executable_dimensions(e).count};
  *trace = '\0';
  frit_run_sized(e, sizes, (const void *[]){x.data}, (void *[]){y}, &error);
  if (error) strncat(trace, strrchr(frit_error_message(error), ' ') + 1, 20);
  frit_error_free(error);
  return trace;
}

#define NOTE(label, x)                                                                             \
  " custom_call " x " {target = \"note\", config = \"" label "\", effect = true}\n"
#define ONE " %one = constant {type = f32, value = 1}\n"
#define X(...) TEST_SCALAR(FRIT_F32, __VA_ARGS__)
#define XS(count, ...) TEST_ARRAY(FRIT_F32, FRIT_DIMS(count), __VA_ARGS__)

/* Halves x until it is at most 1, and notes each value on the way. */
static const char halving[] = "func more(%x: f32) {" ONE " %p = greater %x, %one return %p }\n"
                              "func halve(%x: f32) {" NOTE("h", "%x") ONE
    " %two = add %one, %one %y = divide %x, %two return %y }\n"
    "func f(%x: f32) { %y = while %x {condition = @more, body = @halve} return %y }";

static const char branching[] = "func loud(%x: f32) {" NOTE(
    "b", "%x") " return }\n func quiet(%x: f32) { return }\n"
               "func f(%x: f32) {" ONE
               " %p = greater %x, %one\n if %p, %x {branches = [@loud, @quiet]}\n"
               " return %x }";

/* x^8, by three squarings. */
static const char squaring[] = "func step(%i: i32, %x: f32) {" NOTE(
    "s",
    "%x") " %y = multiply %x, %x return %y }\n"
          "func f(%x: f32) { %n = constant {type = i32, value = 3} %y = for %n, %x {body = @step}\n"
          " return %y }";

static const frit_computation *batched(const char *text, int64_t size) {
  return test_keep(frit_vmap(test_parse(text), FRIT_DIMS(size), FRIT_SCALAR, NULL));
}

static int64_t run_time_size(void) {
  frit_builder *b = frit_builder_new("names");
  int64_t n = frit_dimension(b, "n");
  frit_builder_free(b);
  return n;
}

START_TEST(effects_are_kept_in_order_and_not_shared) {
  frit_builder *b = frit_builder_new("f");
  frit_op x = frit_parameter(b, "x", FRIT_F32, FRIT_SCALAR), counts[2];
  frit_effect(b, "note", "a", FRIT_OPS(frit_exp(frit_subtract(x, x))), NULL, NULL, 0);
  for (int i = 0; i < 2; i++)
    frit_effect(b, "note", "b", FRIT_OPS(x), &(frit_shape){.type = FRIT_F32}, &counts[i], 1);
  frit_effect(b, "note", "c", (frit_ops){0}, NULL, NULL, 0);
  const frit_computation *c = test_build(b, FRIT_OPS(frit_subtract(counts[1], counts[0])));
  char *text = frit_print(c, NULL);
  float y = 0;
  ck_assert_str_eq(outcome(test_parse(text), _i, X(7), &y), "a1 b7 b7 c0 ");
  ck_assert_float_eq(y, 1);
  frit_text_free(text);
}
END_TEST

START_TEST(effects_run_only_when_reached) {
  float y = 0;
  ck_assert_str_eq(outcome(test_parse(halving), _i, X(8), &y), "h8 h4 h2 ");
  ck_assert_str_eq(outcome(test_parse(halving), _i, X(1), &y), "");
  ck_assert_str_eq(outcome(test_parse(branching), _i, X(3), &y), "b3 ");
  ck_assert_str_eq(outcome(test_parse(branching), _i, X(0), &y), "");
}
END_TEST

START_TEST(each_example_has_its_own_effects) {
  int64_t size = _i ? run_time_size() : 3;
  float y[3];
  ck_assert_str_eq(outcome(batched(halving, size), true, XS(3, 4, 0.5, 3), y), "h4 h2 h3 h1.5 ");
  ck_assert(y[0] == 1 && y[1] == 0.5F && y[2] == 0.75F);
  ck_assert_str_eq(outcome(batched(branching, size), true, XS(3, 4, 0, 3), y), "b4 b3 ");
  const char *constant = "func f(%x: f32) {" ONE NOTE("k", "%one") " return %x }";
  ck_assert_str_eq(outcome(batched(constant, size), true, XS(3, 0), y), "k1 k1 k1 ");
  test_array none = test_zeros(FRIT_F32, FRIT_DIMS(0));
  ck_assert_str_eq(outcome(batched(constant, _i ? size : 0), true, none, y), "");
}
END_TEST

START_TEST(a_derivative_does_not_repeat_effects) {
  const frit_computation *f = test_parse(squaring);
  float y = 0;
  ck_assert_str_eq(outcome(test_keep(frit_grad(f, 0, FRIT_SCALAR, NULL)), true, X(2), &y),
                   "s2 s4 s16 ");
  ck_assert_float_eq(y, 8 * 128);
  ck_assert_str_eq(outcome(test_keep(frit_hessian(f, 0, 0, NULL)), true, X(2), &y), "s2 s4 s16 ");
  ck_assert_float_eq(y, 56 * 64);
  f = test_keep(frit_grad(test_parse(branching), 0, FRIT_SCALAR, NULL));
  ck_assert_str_eq(outcome(f, true, X(3), &y), "b3 ");
}
END_TEST

/* Without its assertion, the loop would never end for an odd number. */
static const char counting[] =
    "func more(%x: f32) { %z = zeros_like %x %p = not_equal %x, %z return %p }\n"
    "func step(%x: f32) {" ONE " %p = greater %x, %one\n assert %p {message = \"odd\"}\n"
    " %two = add %one, %one %y = subtract %x, %two return %y }\n"
    "func f(%x: f32) { %y = while %x {condition = @more, body = @step} return %y }";

START_TEST(an_assertion_stops_a_loop_and_stays_in_its_kernel) {
  enum { COUNT = 40003 };
  const frit_computation *f = batched(counting, _i == 2 ? run_time_size() : COUNT);
  test_array x = test_zeros(FRIT_F32, FRIT_DIMS(COUNT)), y = test_zeros(x.type, x.dims);
  for (size_t i = 0; i < COUNT; i++) test_set(x, i, (double)(i % 9 * 2));
  ck_assert_str_eq(outcome(f, _i, x, y.data), "");
  test_set(x, COUNT - 1, 5);
  ck_assert_str_eq(outcome(f, _i, x, y.data), "odd");
  if (_i) ck_assert_uint_eq(frit_executable_kernel_count(with_host(f, true)), 1);
}
END_TEST

START_TEST(an_assertion_keeps_its_place_among_calls) {
  const frit_computation *f =
      test_parse("func f(%x: f32) { %y = exp %x\n" NOTE("a", "%x") ONE
                 " %p = less %y, %one\n"
                 " assert %p {message = \"large\"}\n" NOTE("b", "%x") " %z = sin %y return %z }");
  float y = 0;
  ck_assert_str_eq(outcome(f, _i, X(-1), &y), "a-1 b-1 ");
  ck_assert_str_eq(outcome(f, _i, X(1), &y), "a1 large");
}
END_TEST

START_TEST(every_mode_reports_a_failed_assertion) {
  frit_builder *b = frit_builder_new("root");
  frit_op x = frit_parameter(b, "x", FRIT_F32, FRIT_DIMS(3, 37));
  frit_assert(frit_all(frit_greater_equal(x, frit_scalar_like(x, 0)), FRIT_DIMS(0, 1)), "negative");
  const frit_computation *f = test_build(b, FRIT_OPS(frit_sqrt(x)));
  test_array fours = TEST_ARRAY(FRIT_F32, FRIT_DIMS(3, 37), 4);
  test_expect(f, TEST_ARRAYS(fours), TEST_ARRAYS(TEST_ARRAY(FRIT_F32, fours.dims, 2)), TEST_EXACT);
  test_set(fours, fours.count - 1, -1);
  for (size_t mode = 0; mode < test_mode_count(); mode++) {
    frit_error *error = NULL;
    ck_assert(!test_try_run(mode, f, TEST_ARRAYS(fours), &(test_arrays){0}, &error));
    ck_assert_int_eq(frit_error_code(error), FRIT_ERROR_CUSTOM_CALL);
    ck_assert_str_eq(frit_error_message(error), "negative");
    frit_error_free(error);
  }
}
END_TEST

static const char with_callback[] =
    "func.func @main(%x: tensor<f32>) -> tensor<f32> {\n"
    " %t = stablehlo.create_token : !stablehlo.token\n"
    " stablehlo.custom_call @note(%x) {backend_config = \"n\", has_side_effect = true}"
    " : (tensor<f32>) -> ()\n"
    " %p = stablehlo.compare NE, %x, %x : (tensor<f32>, tensor<f32>) -> tensor<i1>\n"
    " %y = \"stablehlo.if\"(%p) ({\n"
    "  %e = stablehlo.custom_call @xla_ffi_python_cpu_callback(%x)"
    " {mhlo.backend_config = {index = 0 : ui64}} : (tensor<f32>) -> tensor<f32> "
    "loc(\"model.py\":36:4)\n"
    "  stablehlo.return %e : tensor<f32>\n"
    " }, { stablehlo.return %x : tensor<f32> }) : (tensor<i1>) -> tensor<f32>\n"
    " return %y : tensor<f32> }";

START_TEST(a_callback_needs_no_handler_until_it_is_reached) {
  frit_error *error = NULL;
  const frit_computation *f =
      test_keep(frit_read_stablehlo(with_callback, strlen(with_callback), NULL, &error));
  test_expect_success(error);
  float y = 0;
  ck_assert_str_eq(outcome(f, true, X(2), &y), "n2 ");
  ck_assert_float_eq(y, 2);
  ck_assert_str_eq(outcome(f, true, X(NAN), &y), "nnan \"model.py\":36)");

  frit_options *options = frit_options_new();
  frit_options_set_custom_call(options, "note", note, NULL);
  frit_options_set_custom_call(options, FRIT_JAX_CALLBACK, note, &(int){0});
  *trace = '\0';
  ck_assert(frit_run(compiled(f, options), (const void *[]){X(NAN).data}, (void *[]){&y}, NULL));
  ck_assert_str_eq(trace, "nnan {index = 0 : ui64}nan ");
  frit_options_free(options);
}
END_TEST

static void *interrupt_soon(void *unused) {
  usleep(10000);
  interrupt = 1;
  return unused;
}

/* An infinite number never gets smaller. */
START_TEST(a_flag_interrupts_an_endless_loop) {
  pthread_t thread;
  const frit_executable *e = with_host(test_parse(counting), _i);
  frit_error *error = NULL;
  float y = 1;
  ck_assert_int_eq(pthread_create(&thread, NULL, interrupt_soon, NULL), 0);
  ck_assert(!frit_run(e, (const void *[]){X(INFINITY).data}, (void *[]){&y}, &error));
  ck_assert_int_eq(frit_error_code(error), FRIT_ERROR_INTERRUPTED);
  frit_error_free(error);
  pthread_join(thread, NULL);
  interrupt = 0;
  ck_assert(frit_run(e, (const void *[]){X(6).data}, (void *[]){&y}, NULL));
  ck_assert_float_eq(y, 0);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, effects_are_kept_in_order_and_not_shared, 0, 2);
  tcase_add_loop_test(tests, effects_run_only_when_reached, 0, 2);
  tcase_add_loop_test(tests, each_example_has_its_own_effects, 0, 2);
  tcase_add_test(tests, a_derivative_does_not_repeat_effects);
  tcase_add_loop_test(tests, an_assertion_stops_a_loop_and_stays_in_its_kernel, 0, 3);
  tcase_add_loop_test(tests, an_assertion_keeps_its_place_among_calls, 0, 2);
  tcase_add_test(tests, every_mode_reports_a_failed_assertion);
  tcase_add_test(tests, a_callback_needs_no_handler_until_it_is_reached);
  tcase_add_loop_test(tests, a_flag_interrupts_an_endless_loop, 0, 2);
}
