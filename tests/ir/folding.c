/* Constants give the bits that arguments do, whether or not the optimiser folds them. */
#include "builder/record.h"
#include "tests/lower/dump.h"

enum { COMPILED = 1 }; /* the first mode that is not the interpreter */

static const frit_type types[] = {FRIT_F16, FRIT_BF16, FRIT_F32, FRIT_F64, FRIT_C64, FRIT_C128};

/* Half ordinary numbers, and half any bits at all. */
static test_array operand(frit_type type, int64_t length, uint64_t seed) {
  test_array array = test_uniform(type, FRIT_DIMS(length), -3, 3, seed);
  test_rng rng = {seed};
  for (size_t i = test_bytes(array) / 2; length > 1 && i < test_bytes(array); i++)
    ((unsigned char *)array.data)[i] = (unsigned char)(test_next(&rng) >> 32);
  return array;
}

/* Every elementwise primitive that takes the type and has no attribute, on `x` and `y`. */
static const frit_computation *every_op(frit_op x, frit_op y) {
  frit_builder *b = frit_op_builder(x);
  frit_op results[OP_COUNT];
  size_t count = 0;
  for (const ir_op *op = ir_ops; op < ir_ops + OP_COUNT; op++)
    if (ir_is_elementwise(op) && !op->attrs && ir_type_in(x->shape.type, op->types))
      results[count++] =
          builder_apply(op, (frit_ops){(frit_op[]){x, y, x}, (size_t)op->arity}, NULL);
  return test_build(b, (frit_ops){results, count});
}

START_TEST(constants_give_the_bits_of_arguments) {
  if (test_mode_count() <= COMPILED) return;
  frit_type type = types[_i / 2];
  int64_t length = _i % 2 ? 256 : 1; /* the longest that is folded, and a splat */
  test_array x = operand(type, length, 1), y = operand(type, length, 2);
  frit_builder *given = frit_builder_new("given"), *known = frit_builder_new("known");
  frit_op first = test_parameter(given, x);
  const frit_computation *f = every_op(first, test_parameter(given, y));
  test_arrays expected = test_run(COMPILED, f, TEST_ARRAYS(x, y));
  test_arrays got = test_run(COMPILED, every_op(test_constant(known, x), test_constant(known, y)),
                             TEST_NO_ARRAYS);
  for (size_t i = 0; i < got.count; i++)
    test_expect_close(f->results.items[i]->node->op->name, got.items[i], expected.items[i],
                      TEST_EXACT);
}
END_TEST

START_TEST(an_element_does_not_depend_on_the_length) {
  frit_builder *b = frit_builder_new("ramps");
  frit_op ramps[2];
  for (int i = 0; i < 2; i++) {
    frit_op steps = frit_iota(b, FRIT_F32, FRIT_DIMS(256 + i), 0);
    ramps[i] = frit_tanh(frit_multiply(steps, frit_scalar_like(steps, 0.01)));
  }
  const frit_computation *f = test_build(b, (frit_ops){ramps, 2});
  for (size_t mode = 0; mode < test_mode_count(); mode++) {
    test_arrays got = test_run(mode, f, TEST_NO_ARRAYS);
    ck_assert_mem_eq(got.items[0].data, got.items[1].data, test_bytes(got.items[0]));
  }
}
END_TEST

START_TEST(maths_on_a_splat_is_done_once) {
  const char *text = dump(FRIT_STAGE_OPTIMIZED, "func f() { %c = constant {value = 2} : f32[9999]\n"
                                                " %y = log %c return %y }");
  EXPECT_COUNT(text, "= log %0 : f32[]", 1);
}
END_TEST

START_TEST(maths_on_constants_leaves_loops_and_branches) {
  const char *program =
      "func grow(%x: f64) { %c = constant {type = f64, value = 8} %l = cbrt %c %n = negate %l\n"
      " %y = multiply %x, %n return %y }\n"
      "func shrink(%x: f64) { %c = constant {type = f64, value = 1} %l = exp %c\n"
      " %y = divide %x, %l return %y }\n"
      "func step(%i: i32, %x: f64) { %one = constant {type = i32, value = 1} %p = less %i, %one\n"
      " %y = if %p, %x {branches = [@shrink, @grow]} return %y }\n"
      "func outermost(%n: i32, %x: f64) { %y = for %n, %x {body = @step} return %y }";
  const char *text = dump(FRIT_STAGE_OPTIMIZED, program), *outside = strstr(text, "func outermost");
  EXPECT_COUNT(text, "= cbrt ", 1);
  EXPECT_COUNT(outside, "= cbrt ", 1);
  EXPECT_COUNT(outside, "= negate ", 1);
  EXPECT_COUNT(outside, "= exp ", 1);
  test_expect(test_parse(program), TEST_ARRAYS(TEST_SCALAR(FRIT_I32, 4), TEST_SCALAR(FRIT_F64, 1)),
              TEST_ARRAYS(TEST_SCALAR(FRIT_F64, -8 / 2.718281828459045)), TEST_EPSILONS(8));
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, constants_give_the_bits_of_arguments, 0, 2 * (int)COUNT_OF(types));
  tcase_add_test(tests, an_element_does_not_depend_on_the_length);
  tcase_add_test(tests, maths_on_a_splat_is_done_once);
  tcase_add_test(tests, maths_on_constants_leaves_loops_and_branches);
}
