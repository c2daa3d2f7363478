/* Branches and loops within each other, down to the stated limit and one past it. Anything that
 * takes twice as long for each level never ends here. */
#include "ir/ir.h"
#include "tests/support/program.h"

#include <frit/frit.h>
#include <string.h>

typedef enum kind { IF, FOR, SCAN, WHILE, KINDS } kind;

static frit_error *error;

static const frit_computation *made(frit_computation *computation) {
  ck_assert_msg(computation, "%s", frit_error_message(error));
  return test_keep(computation);
}

/* Squares x, or doubles it for a while. It takes what a body of its kind is given. */
static const frit_computation *innermost(kind k) {
  if (k == SCAN)
    return test_parse("func f(%x: f64, %item: f64) { %y = multiply %x, %x return %y }");
  if (k == WHILE) return test_parse("func f(%x: f64) { %y = add %x, %x return %y }");
  return test_parse("func f(%i: i32, %x: f64) { %y = multiply %x, %x return %y }");
}

/* Runs `inner`: once, but for an `if` not on a negative x, and for a `while` until x reaches 100.
 */
static frit_computation *around(kind k, const frit_computation *inner) {
  frit_builder *b = frit_builder_new("around");
  frit_op p[2] = {0}, y = NULL;
  for (size_t i = 0; i < inner->parameters.count; i++)
    p[i] = frit_parameter(b, NULL, inner->parameters.items[i]->shape.type, FRIT_SCALAR);
  if (k == IF)
    frit_if(frit_less(p[1], frit_scalar_like(p[1], 0)),
            test_parse("func keep(%i: i32, %x: f64) { return %x }"), inner, FRIT_OPS(p[0], p[1]),
            &y, 1);
  if (k == FOR) frit_for(frit_scalar(b, FRIT_I32, 1), inner, FRIT_OPS(p[1]), (frit_ops){0}, &y);
  if (k == SCAN)
    frit_scan(inner, FRIT_OPS(p[0]), FRIT_OPS(frit_broadcast(p[1], FRIT_DIMS(1))), false, &y, 1);
  if (k == WHILE)
    frit_while(test_parse("func more(%x: f64) { %most = constant {type = f64, value = 100}\n"
                          " %more = less %x, %most return %more }"),
               inner, FRIT_OPS(p[0]), (frit_ops){0}, &y);
  frit_computation *built = frit_build(b, FRIT_OPS(y), &error);
  frit_builder_free(b);
  return built;
}

static const frit_computation *nested(kind k, int depth) {
  const frit_computation *f = innermost(k);
  while (depth--) f = made(around(k, f));
  return f;
}

/* In the interpreter and as fused code. The other modes would only add compile time. */
static void expect(const frit_computation *f, test_arrays args, test_array expected) {
  for (size_t mode = 0; mode < test_mode_count() && mode < 2; mode++)
    test_expect_close(test_mode_name(mode), test_run(mode, f, args).items[0], expected, TEST_EXACT);
}

static test_arrays arguments(kind k, test_array x) {
  test_array *items = test_allocate(2, sizeof *items);
  items[0] = items[1] = x;
  if (k == IF || k == FOR) items[0] = test_zeros(FRIT_I32, x.dims);
  return (test_arrays){items, k == WHILE ? 1 : 2};
}

START_TEST(the_limit_is_reached_and_no_more) {
  kind k = (kind)_i;
  const frit_computation *f = nested(k, IR_MAX_NESTING);
  char *text = frit_print(f, &error);
  f = test_parse(text);
  frit_text_free(text);
  expect(f, arguments(k, TEST_SCALAR(FRIT_F64, 3)), TEST_SCALAR(FRIT_F64, k == WHILE ? 192 : 9));
  ck_assert_ptr_null(around(k, f));
  ck_assert_int_eq(frit_error_code(error), FRIT_ERROR_LIMIT);
  ck_assert_ptr_nonnull(strstr(frit_error_message(error), "nest more than 128 deep"));
  frit_error_free(error);
  error = NULL;
}
END_TEST

START_TEST(deep_code_is_batched) {
  kind k = (kind)_i;
  frit_dims two = FRIT_DIMS(2);
  const frit_computation *f = made(frit_vmap(nested(k, 40), two, FRIT_SCALAR, &error));
  test_array x = TEST_ARRAY(FRIT_F64, two, 3, k == WHILE ? 70 : -2);
  test_array y = k == WHILE ? TEST_ARRAY(FRIT_F64, two, 192, 140)
                            : TEST_ARRAY(FRIT_F64, two, 9, k == IF ? -2 : 4);
  expect(f, arguments(k, x), y);
}
END_TEST

START_TEST(deep_code_is_differentiated) {
  kind k = (kind)_i;
  const frit_computation *f = made(frit_grad(nested(k, 24), 0, FRIT_DIMS(k != SCAN), &error));
  expect(f, arguments(k, TEST_SCALAR(FRIT_F64, 3)), TEST_SCALAR(FRIT_F64, 6));
}
END_TEST

static char *nested_stablehlo(int depth) {
  rt_text text = {0};
  rt_print(&text, "func.func @main(%%p: tensor<i1>, %%x: tensor<f64>) -> tensor<f64> {\n");
  for (int i = depth; i > 0; i--) rt_print(&text, "%%y%d = \"stablehlo.if\"(%%p) ({\n", i);
  rt_print(&text, "%%y0 = stablehlo.multiply %%x, %%x : tensor<f64>\n");
  for (int i = 0; i < depth; i++)
    rt_print(&text,
             "stablehlo.return %%y%d : tensor<f64> }, { stablehlo.return %%x : tensor<f64> })\n"
             " : (tensor<i1>) -> tensor<f64>\n",
             i);
  rt_print(&text, "return %%y%d : tensor<f64> }", depth);
  return rt_text_finish(&text, &error);
}

START_TEST(stablehlo_nests_as_deep) {
  char *text = nested_stablehlo(IR_MAX_NESTING);
  const frit_computation *f = made(frit_read_stablehlo(text, strlen(text), NULL, &error));
  frit_text_free(text);
  expect(f, TEST_ARRAYS(TEST_SCALAR(FRIT_BOOL, 1), TEST_SCALAR(FRIT_F64, 3)),
         TEST_SCALAR(FRIT_F64, 9));
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, the_limit_is_reached_and_no_more, 0, KINDS);
  tcase_add_loop_test(tests, deep_code_is_batched, 0, KINDS);
  tcase_add_loop_test(tests, deep_code_is_differentiated, 0, WHILE); /* that one is not counted */
  tcase_add_test(tests, stablehlo_nests_as_deep);
}
