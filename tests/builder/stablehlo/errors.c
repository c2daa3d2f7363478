/* What the StableHLO reader refuses, and its limits. */
#include "tests/builder/stablehlo/reading.h"

#include "runtime/memory.h"
#include "runtime/text.h"

/* `line` is line 2, where %x is an f32[2,3]. */
#define MAIN(line) "func.func @main(%x: tensor<2x3xf32>) {\n" line "\nreturn }\n"
#define CONSTANT(value) MAIN("%c = stablehlo.constant " value)
#define RESOURCE(entries)                                                                          \
  CONSTANT("dense_resource<w> : tensor<2xi8>")                                                     \
  "{-# dialect_resources: {builtin: {" entries "}} "                                               \
  "#-}"

static const struct {
  const char *text;
  frit_code code;
  const char *part;
} refusals[] = {
    {"", FRIT_ERROR_PARSE, "f.mlir:1:1: expected a module or a func.func, but the text ends"},
    {"ML\xEFR\x01StableHLO", FRIT_ERROR_UNSUPPORTED, "bytecode, but frit reads StableHLO text"},
    {"HloModule jit_f", FRIT_ERROR_UNSUPPORTED, ".as_text()"},
    {MAIN("") "}", FRIT_ERROR_PARSE, "f.mlir:4:1: expected a module or a func.func, got '}'"},
    {MAIN("") MAIN(""), FRIT_ERROR_PARSE, "f.mlir:4:1: @main is defined twice"},
    {"func.func @f() { return } func.func @g() { return }", FRIT_ERROR_PARSE, "no @main"},
    {"func.func @main() { }", FRIT_ERROR_PARSE, "1:21: expected a return"},
    {"func.func @main(%x: tensor<f32>) -> tensor<f64> { return %x : tensor<f32> }",
     FRIT_ERROR_SHAPE, "result 0 is f32[], but @main is declared with f64[]"},

    {MAIN("%y = stablehlo.frob %x : tensor<2x3xf32>"), FRIT_ERROR_UNSUPPORTED,
     "f.mlir:2:6: the op stablehlo.frob is not supported"},
    {MAIN("\"stablehlo.outfeed\"(%x) : (tensor<2x3xf32>) -> ()"), FRIT_ERROR_UNSUPPORTED,
     "by custom calls alone"},
    {CONSTANT("dense<1.0> : tensor<f8E4M3FN>"), FRIT_ERROR_UNSUPPORTED, "f8E4M3FN: 8-bit floats"},
    {CONSTANT("dense<1> : tensor<2xui4>"), FRIT_ERROR_UNSUPPORTED, "4-bit integers"},
    {CONSTANT("dense<1> : tensor<!quant.uniform<i8:f32, 1.0>>"), FRIT_ERROR_UNSUPPORTED, "quantis"},
    {CONSTANT("dense_resource<__elided__> : tensor<9xf32>"), FRIT_ERROR_UNSUPPORTED, "elided"},
    {RESOURCE("w: \"0x01000000050607\""), FRIT_ERROR_PARSE, "2:40: i8[2] needs 2 bytes"},
    {RESOURCE("w: \"0x0100\""), FRIT_ERROR_PARSE, "4 bytes of alignment"},
    {RESOURCE("v: \"0x01000000\", v: \"0x01000000\""), FRIT_ERROR_PARSE, "v is defined twice"},
    {"!t = tensor<f32> !t = tensor<f32>", FRIT_ERROR_PARSE, "1:18: !t is defined twice"},
    {"func.func @main(%x: !t)", FRIT_ERROR_UNSUPPORTED, "the type !t is not supported"},

    {CONSTANT("dense<[1, 2]> : tensor<3xi8>"), FRIT_ERROR_PARSE, "too few items: axis 0 of i8[3]"},
    {CONSTANT("dense<[[1, 2]]> : tensor<1x1xi8>"), FRIT_ERROR_PARSE, "too many items: axis 1"},
    {CONSTANT("dense<[1]> : tensor<99999999999xi8>"), FRIT_ERROR_PARSE, "too few items"},
    {CONSTANT("dense<256> : tensor<i8>"), FRIT_ERROR_PARSE, "2:31: i8 cannot hold this number"},
    {CONSTANT("dense<-1> : tensor<ui8>"), FRIT_ERROR_PARSE, "u8 cannot hold"},
    {CONSTANT("dense<1.5> : tensor<i8>"), FRIT_ERROR_PARSE, "i8 cannot hold"},
    {CONSTANT("dense<1.5e> : tensor<f32>"), FRIT_ERROR_PARSE, "malformed"},
    {CONSTANT("dense<99999999999999999999> : tensor<i64>"), FRIT_ERROR_PARSE, "64 bits"},
    {CONSTANT("dense<\"0x010203\"> : tensor<2xi16>"), FRIT_ERROR_PARSE, "needs 4 bytes, got 3"},
    {CONSTANT("dense<\"0x0G\"> : tensor<i8>"), FRIT_ERROR_PARSE, "hexadecimal digits"},
    {CONSTANT("dense<0> : tensor<4294967296x4294967296xi8>"), FRIT_ERROR_LIMIT, "too large"},

    {MAIN("%y = stablehlo.abs %z : tensor<f32>"), FRIT_ERROR_PARSE, "2:20: %z is not defined"},
    {MAIN("%y = stablehlo.abs %x#1 : tensor<f32>"), FRIT_ERROR_PARSE, "%x#1 is not defined"},
    {MAIN("%x = stablehlo.abs %x : tensor<2x3xf32>"), FRIT_ERROR_PARSE, "2:1: %x is defined twice"},
    {MAIN("%y = stablehlo.add %x : tensor<2x3xf32>"), FRIT_ERROR_SHAPE, "needs 2 operands, got 1"},
    {MAIN("%y = stablehlo.abs %x : tensor<?x2xf32>"), FRIT_ERROR_SHAPE,
     "result 0 is f32[2,3], but is declared as f32[?,2]"},
    {MAIN("%y = stablehlo.abs %x : (tensor<f32>) -> tensor<f32>"), FRIT_ERROR_SHAPE,
     "operand 0 is f32[2,3], but is declared as f32[]"},
    {MAIN("%c = stablehlo.constant dense<1.0> : tensor<3xf32>\n"
          "%y = stablehlo.add %x, %c : tensor<2x3xf32>"),
     FRIT_ERROR_SHAPE, "3:6: stablehlo.add: operand 0 is f32[2,3], but operand 1 is f32[3]"},
    {MAIN("%y = stablehlo.reverse %x, dims = [-1] : tensor<2x3xf32>"), FRIT_ERROR_SHAPE,
     "may not be negative"},
    {MAIN("%y = stablehlo.transpose %x, dims = [0, 0] : tensor<2x2xf32>"), FRIT_ERROR_SHAPE,
     "f.mlir:2:6: transpose: "},
    {MAIN("%y = stablehlo.compare XX, %x, %x : tensor<2x3xi1>"), FRIT_ERROR_PARSE,
     "XX is not a comparison_direction"},
    {MAIN("%y = stablehlo.not %x : tensor<2x3xf32> loc(#b)") "#a = loc(\"model.py\":12:4 to :9)\n"
                                                             "#b = loc(\"jit(f)/not\"(#a))",
     FRIT_ERROR_SHAPE, "(from \"model.py\":12)"},
    {CONSTANT("dense<true> : tensor<1xi1> %y = stablehlo.bitcast_convert %c : tensor<i8>"),
     FRIT_ERROR_SHAPE, "needs a last axis of 8 bools, got bool[1]"},
    {CONSTANT("dense<0> : tensor<2147483648xi8> %n = stablehlo.get_dimension_size %c, dim = 0 : "
              "tensor<i32>"),
     FRIT_ERROR_LIMIT, "StableHLO's sizes have 32 bits"},
    {MAIN("%a = stablehlo.constant dense<0.5> : tensor<2xf32> %s = stablehlo.convert %a : "
          "tensor<2xi32>\n"
          "%b = stablehlo.negate %a : tensor<2xf32> %t = stablehlo.convert %b : tensor<2xi32>\n"
          "%one = stablehlo.constant dense<1> : tensor<2xi32> %end = stablehlo.add %t, %one : "
          "tensor<2xi32>\n"
          "%y = stablehlo.real_dynamic_slice %x, %s, %end, %one : tensor<?x?xf32>"),
     FRIT_ERROR_UNSUPPORTED, "known before the run"},

    {MAIN("call @g() : () -> ()"), FRIT_ERROR_PARSE, "2:1: call: @g is not defined"},
    {MAIN("call @g() : () -> ()") "func.func @g() { call @g() : () -> () return }",
     FRIT_ERROR_UNSUPPORTED, "@g calls itself"},
    {MAIN("call @g() : () -> ()") "func.func @g(%a: tensor<f32>) { return }", FRIT_ERROR_SHAPE,
     "passes 0 arguments to a body that takes 1"},
    {MAIN("%y = \"stablehlo.all_gather\"(%x) {all_gather_dim = 0, replica_groups = "
          "dense<[[0, 1], [2, 3]]> : tensor<2x2xi64>} : (tensor<2x3xf32>) -> tensor<4x3xf32>"),
     FRIT_ERROR_UNSUPPORTED, "needs one replica group"},
    {"module attributes {mhlo.num_replicas = 4} {" MAIN(
         "%y = \"stablehlo.collective_broadcast\"(%x) {replica_groups = dense<[[0, 1]]> : "
         "tensor<1x2xi64>} : (tensor<2x3xf32>) -> tensor<2x3xf32>") "}",
     FRIT_ERROR_UNSUPPORTED, "needs one replica group"},
};

START_TEST(refuses) { expect_refusal(refusals[_i].text, refusals[_i].code, refusals[_i].part); }
END_TEST

static const char *finish(rt_text *text) {
  char *bytes = rt_text_finish(text, NULL);
  test_defer(rt_release, bytes);
  return bytes;
}

static const struct {
  const char *start, *repeated;
} nests[] = {
    {"module attributes {a = ", "["},
    {"", "module {"},
    {"func.func @main(%x: ", "tuple<"},
    {"func.func @main(%x: tensor<", "1x"},
    {"func.func @main(%i: tensor<i32>) {", "\"stablehlo.case\"(%i) ({"},
};

START_TEST(ops_are_limited) {
  rt_text text = {0};
  for (int i = 0; i <= 1 << 21; i++) rt_text_append(&text, "\n\t%y =", 6);
  expect_refusal(finish(&text), FRIT_ERROR_LIMIT, "at most 2097152 ops");
}
END_TEST

START_TEST(nesting_is_limited) {
  rt_text text = {0};
  rt_print(&text, "%s", nests[_i].start);
  for (int i = 0; i < 100000; i++) rt_print(&text, "%s", nests[_i].repeated);
  expect_refusal(finish(&text), FRIT_ERROR_LIMIT, "f.mlir:1:");
}
END_TEST

/* Each alias holds the one before it once, which makes it deep, or twice, which makes it large. */
START_TEST(aliased_tuples_are_limited) {
  rt_text text = {0};
  rt_print(&text, "!t0 = tuple<>");
  for (int i = 0; i < 1000; i++) rt_print(&text, " !t%d = tuple<!t%d, !t%d>", i + 1, i, _i ? i : 0);
  expect_refusal(finish(&text), FRIT_ERROR_LIMIT, "a tuple has at most");
}
END_TEST

START_TEST(regions_nest_as_deep_as_calls) {
  enum { DEPTH = 126 };
  rt_text text = {0};
  rt_print(&text, "module { func.func @main(%%i: tensor<i32>) -> tensor<i32> {");
  for (int i = 0; i < DEPTH; i++) rt_print(&text, "%%r = \"stablehlo.case\"(%%i) ({");
  rt_print(&text, "%%r = stablehlo.negate %%i : tensor<i32>");
  for (int i = 0; i < DEPTH; i++)
    rt_print(&text, " stablehlo.return %%r : tensor<i32> }) : (tensor<i32>) -> tensor<i32>");
  rt_print(&text, " return %%r : tensor<i32> } }");
  test_arrays got =
      test_interpret(read_program(finish(&text)), TEST_ARRAYS(TEST_SCALAR(FRIT_I32, 7)));
  test_expect_close("nested", got.items[0], TEST_SCALAR(FRIT_I32, -7), TEST_EXACT);
}
END_TEST

/* Each function calls the next twice. */
static const char *call_chain(int depth) {
  rt_text text = {0};
  for (int i = 0; i < depth; i++)
    rt_print(&text,
             "func.func %s @f%d(%%x: tensor<f32>) -> tensor<f32> {\n"
             "  %%y = call @f%d(%%x) : (tensor<f32>) -> tensor<f32>\n"
             "  %%z = call @f%d(%%y) : (tensor<f32>) -> tensor<f32>\n"
             "  return %%z : tensor<f32> }\n",
             i ? "private" : "", i, i + 1, i + 1);
  rt_print(&text,
           "func.func private @f%d(%%x: tensor<f32>) -> tensor<f32> { return %%x : tensor<f32> }",
           depth);
  return finish(&text);
}

START_TEST(a_function_is_read_once_and_calls_are_limited) {
  ck_assert_uint_eq(frit_computation_node_count(read_program(call_chain(100))), 3);
  expect_refusal(call_chain(5000), FRIT_ERROR_LIMIT, "nest more than 128 deep");
}
END_TEST

START_TEST(a_long_program_on_one_line) {
  enum { LENGTH = 100000 };
  rt_text text = {0};
  rt_print(&text, "func.func @main(%%0: tensor<f32>) -> tensor<f32> {");
  for (int i = 0; i < LENGTH; i++)
    rt_print(&text, " %%%d = stablehlo.add %%%d, %%0 : tensor<f32>", i + 1, i);
  rt_print(&text, " return %%%d : tensor<f32> }", LENGTH);
  ck_assert_uint_eq(frit_computation_node_count(read_program(finish(&text))), LENGTH + 1);
}
END_TEST

START_TEST(mistakes_of_the_caller) {
  frit_error *error = NULL;
  ck_assert_ptr_null(frit_read_stablehlo(NULL, 0, NULL, NULL));
  ck_assert_ptr_null(frit_read_stablehlo("func.func\0@main", 15, NULL, &error));
  ck_assert_ptr_null(frit_read_stablehlo("", SIZE_MAX, NULL, &error));
  expect_error(error, FRIT_ERROR_PARSE, "<text>:1:10: expected '@', got the byte 0x00");
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, refuses, 0, COUNT_OF(refusals));
  tcase_add_test(tests, ops_are_limited);
  tcase_add_loop_test(tests, nesting_is_limited, 0, COUNT_OF(nests));
  tcase_add_loop_test(tests, aliased_tuples_are_limited, 0, 2);
  tcase_add_test(tests, regions_nest_as_deep_as_calls);
  tcase_add_test(tests, a_function_is_read_once_and_calls_are_limited);
  tcase_add_test(tests, a_long_program_on_one_line);
  tcase_add_test(tests, mistakes_of_the_caller);
}
