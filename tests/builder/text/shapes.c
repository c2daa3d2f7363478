/* The shape rules: what each primitive gives, and what it refuses. */
#include "tests/builder/text/texts.h"

#include "ir/shape.h"

/* The operands are %a, %b, ... in order. `outcome` is the result types, or part of the error. */
typedef struct use {
  const char *operands, *op, *attributes, *outcome;
} use;

static const char bodies[] =
    "func sum(%x: f32, %y: f32) { %s = add %x, %y\n return %s }\n"
    "func before(%x: f32, %y: f32) { %s = less %x, %y\n return %s }\n"
    "func keyed(%x: f32, %y: f32, %i: i32, %j: i32) { %s = less %x, %y\n return %s }\n"
    "func pair(%x: f32, %i: i32, %y: f32, %j: i32) { return %y, %i }\n"
    "func go_on(%x: f32[2], %flag: bool) { return %flag }\n"
    "func step(%x: f32[2], %flag: bool) { return %x }\n"
    "func grow(%x: f32[2], %flag: bool) { return %x, %flag, %x }\n"
    "func tangent(%x: f32[2], %dx: f32[2]) { return %dx }\n";

#define ROWS "window_axes = [1], collapsed_axes = [0], index_map = [0], index_axis = 1"
#define BATCHED "operand_batch = [0], collapsed_axes = [1], index_map = [1], index_axis = 2"

static const use accepted[] = {
    {"", "iota", "type = u8, dims = [n,3], axis = -1", "u8[n,3]"},
    {"", "size", "dims = [n,3]", "i64[]"},
    {"c64[2]", "abs", "", "f32[2]"},
    {"c128[2]", "imag", "", "f64[2]"},
    {"f64[2] f64[2]", "complex", "", "c128[2]"},
    {"i8[n,1] i8[3]", "less", "", "bool[n,3]"},
    {"bool[] f16[2] f16[]", "select", "", "f16[2]"},
    {"bf16[2]", "bitcast", "type = u16", "u16[2]"},
    {"f32[1,3,8,8]{NCHW}", "convert", "type = i8", "i8[1,3,8,8]{NCHW}"},
    {"f32[] f32[1,3,8,8]{NCHW}", "add", "", "f32[1,3,8,8]{NCHW}"},
    {"f32[1,3,1,1]{NCHW} f32[2,3,8,8]", "add", "", "f32[2,3,8,8]{NCHW}"},
    {"f32[1,3,3,3]{NHWC} f32[1,3,3,3]{NCHW}", "add", "", "f32[1,3,3,3]"},
    {"f32[1,2,3,4,5]", "with_layout", "layout = NDHWC", "f32[1,2,3,4,5]{NDHWC}"},
    {"f32[1,3,8,8]{NCHW}", "transpose", "axes = [0,2,3,1]", "f32[1,8,8,3]"},
    {"f32[1,3,8,8]{NCHW}", "reshape", "dims = [3,1,8,8]", "f32[3,1,8,8]"},
    {"f32[1,3,8,8]{NCHW}", "slice", "starts = [0,1,0,0]", "f32[1,2,8,8]{NCHW}"},
    {"f32[3,1]", "broadcast_in_dim", "dims = [n,2,3], axes = [2,0]", "f32[n,2,3]"},
    {"f32[2,3,n,4]", "reshape", "dims = [6,n,2,2]", "f32[6,n,2,2]"},
    {"f32[0,5]", "reshape", "dims = [7,0]", "f32[7,0]"},
    {"f32[n,10]", "slice", "starts = [0,1], limits = [n,9], strides = [1,3]", "f32[n,3]"},
    {"f32[3]", "slice", "starts = [3], strides = [100]", "f32[0]"},
    {"f32[n,2]", "reverse", "axes = [0]", "f32[n,2]"},
    {"f32[4,2,4]", "diagonal", "axes = [0,2]", "f32[4,2]"},
    {"f32[n,10]", "windows", "axes = [1], sizes = [3], strides = [2], dilations = [2]",
     "f32[n,3,3]"},
    {"f32[2]", "windows", "axes = [0], sizes = [3]", "f32[0,3]"},
    {"f32[n,3] f32[]", "pad", "low = [0,-1], high = [0,2], interior = [0,1]", "f32[n,6]"},
    {"f32[0] f32[]", "pad", "low = [1], interior = [5]", "f32[1]"},
    {"f32[n,2] f32[n,0] f32[n,3]", "concatenate", "axis = -1", "f32[n,5]"},
    {"f32[n,m,4] i32[] i32[] u8[]", "dynamic_slice", "sizes = [n,1,2]", "f32[n,1,2]"},
    {"f32[n,4] f32[1,4] i64[] i64[]", "dynamic_update_slice", "", "f32[n,4]"},
    {"f32[n,4] i32[m]", "gather", "sizes = [1,3], " ROWS, "f32[m,3]"},
    {"f32[0,4] i32[0,1]", "gather", "sizes = [0,4], " ROWS, "f32[0,4]"},
    {"f32[n,9] u8[5,n,1]", "gather", "sizes = [1,1], index_batch = [1], " BATCHED, "f32[5,n]"},
    {"i32[2,3,4,2] i64[2,2,3,2]", "gather",
     "window_axes = [3,4], collapsed_axes = [1], operand_batch = [0], index_batch = [1], "
     "index_map = [2,1], index_axis = 3, sizes = [1,1,2,2]",
     "i32[2,2,3,2,2]"},
    {"f32[n,4] i32[m,1] f32[m,2]", "scatter", ROWS ", body = @sum", "f32[n,4]"},
    {"f32[5,4] i32[5,4] i32[2] f32[2,4] i32[2,4]", "scatter", ROWS ", body = @pair",
     "f32[5,4] i32[5,4]"},
    {"f32[n,2,3] f32[]", "reduce", "axes = [2,0], body = @sum", "f32[2]"},
    {"f32[2,3] i32[2,3] f32[] i32[]", "reduce", "axes = [-1], body = @pair", "f32[2] i32[2]"},
    {"f32[2,b,n] f32[n,5,b]", "dot_general",
     "lhs_batch = [1], rhs_batch = [2], lhs_contract = [2], rhs_contract = [0]", "f32[b,2,5]"},
    {"f32[n]", "cumulative", "axis = 0, body = @sum", "f32[n]"},
    {"f32[n,3] i32[n,3]", "sort", "axis = 1, body = @keyed", "f32[n,3] i32[n,3]"},
    {"c64[n,5,3]", "qr", "", "c64[n,5,3] c64[n,3]"},
    {"f32[n,5,3] f32[n,2]", "householder_product", "", "f32[n,5,3]"},
    {"f64[5,3]", "lu", "", "f64[5,3] i32[3] i32[5]"},
    {"f32[0,0]", "cholesky", "", "f32[0,0]"},
    {"f32[n,2]", "reshape", "dims = [2,n]", "f32[2,n]"},
    {"f32[n,m]", "reshape", "dims = [m*n]", "f32[m*n]"},
    {"f32[4]", "slice", "limits = [n]", "f32[n]"},
    {"f32[n]", "slice", "strides = [2]", "f32[(n+1)/2]"},
    {"f32[n]", "windows", "axes = [0], sizes = [3]", "f32[n-2,3]"},
    {"f32[n] f32[]", "pad", "low = [1], high = [m]", "f32[m+n+1]"},
    {"f32[2] f32[n]", "concatenate", "axis = 0", "f32[n+2]"},
    {"f32[n] i32[]", "dynamic_slice", "sizes = [2]", "f32[2]"},
    {"f32[4] f32[n] i32[]", "dynamic_update_slice", "", "f32[4]"},
    {"f32[n]", "sort", "body = @before", "f32[n]"},
    {"f32[n,2]", "qr", "", "f32[n,2] f32[min(n,2)]"},
    {"f32[n,3,3] f32[n,3,7]", "substitute", "lower = true", "f32[n,3,7]"},
    {"c128[3,3]", "eigh", "", "f64[3]"},
    {"c128[3,3]", "eigh", "vectors = true", "f64[3] c128[3,3]"},
    {"c64[5,3]", "svd", "vectors = true", "f32[3] c64[5,3] c64[3,3]"},
    {"f32[3,5]", "svd", "vectors = true, full_matrices = true", "f32[3] f32[3,3] f32[5,5]"},
    {"f32[2] bool[]", "while", "condition = @go_on, body = @step", "f32[2]"},
    {"i32[] f32[2] bool[]", "case", "branches = [@step, @step]", "f32[2]"},
    {"f32[2] f32[2]", "custom_call", "target = \"f\", count = 1, derivative = @tangent", "f32[2]"},
    {"f32[2] bool[]", "call", "expansion = @grow", "f32[2] bool[] f32[2]"},
};

static const use refused[] = {
    {"f32[2]", "add", "", "add: needs 2 operands, got 1"},
    {"f32[2] i32[2]", "add", "", "add: needs one element type, got f32[2] and i32[2]"},
    {"f32[n] f32[m]", "add", "", "cannot broadcast f32[n] with f32[m]"},
    {"f32[2] f32[2]", "xor", "", "xor: needs bool or integer elements, got f32[2]"},
    {"i32[2]", "exp", "", "exp: needs floating-point elements, got i32[2]"},
    {"i32[] f32[] f32[]", "select", "", "needs bool elements in its condition, got i32[]"},
    {"bool[] f32[] f64[]", "select", "", "got f32[] and f64[]"},
    {"f32[2]", "bitcast", "type = i64", "type of 32 bits, got i64"},
    {"f64[2]", "bitcast", "type = c64", "type of 64 bits, got c64"},
    {"", "iota", "type = i32, dims = [2], axis = 1", "axis 1 is out of range for i32[2]"},
    {"", "iota", "type = bool, dims = [2]", "cannot count in bool[2]"},
    {"", "constant", "type = f32", "the value is missing"},
    {"", "constant", "type = u8, dims = [3], value = hex \"0102\"",
     "needs 3 elements, or one for all, got 2"},
    {"", "constant", "type = u8, dims = [n], value = hex \"0102\"", "value must be one element"},
    {"", "constant", "type = bool, dims = [2], value = hex \"0102\"", "element 1 is 2"},
    {"f32[2,3]", "with_layout", "layout = NCHW", "the layout NCHW needs rank 4, got f32[2,3]"},
    {"f32[3]", "broadcast_in_dim", "dims = [4], axes = [0]",
     "axis 0 of f32[3] has extent 3, and cannot become axis 0 of f32[4]"},
    {"f32[2,3]", "reshape", "dims = [7]", "f32[2,3] has 6 elements, but f32[7] has 7"},
    {"f32[2,3]", "transpose", "axes = [0,0]", "axes [0,0] repeats axis 0 of f32[2,3]"},
    {"f32[2,3]", "transpose", "axes = [0,2]", "axis 2 in axes [0,2] is out of range for f32[2,3]"},
    {"f32[2,3]", "transpose", "axes = [0]", "one entry for each of the 2 axes of f32[2,3]"},
    {"f32[4]", "slice", "limits = [5]", "limit <= 4, got start 0 and limit 5"},
    {"f32[4]", "slice", "starts = [-5]", "got start -5"},
    {"f32[n]", "slice", "limits = [n+1]", "and limit n+1"},
    {"f32[4]", "slice", "strides = [0]", "a stride must be at least 1, got 0"},
    {"f32[4]", "slice", "strides = [9223372036854775807]", "the limit there is"},
    {"f32[2,3]", "diagonal", "axes = [0,1]", "has extent 2, but axis 1 of f32[2,3] has 3"},
    {"f32[2,2]", "diagonal", "axes = [1,0]", "ascending"},
    {"f32[2,2]", "diagonal", "axes = [1]", "needs two axes"},
    {"f32[4]", "windows", "axes = [0]", "need one entry for each of axes [0]"},
    {"f32[4]", "windows", "axes = [0], sizes = [9223372036854775807], dilations = [4]",
     "too large"},
    {"f32[4] f32[1]", "pad", "", "needs a scalar to pad with, got f32[1]"},
    {"f32[4] f32[]", "pad", "low = [-3], high = [-2]", "with -1 elements"},
    {"f32[4] f32[]", "pad", "interior = [-1]", "must be at least 0"},
    {"f32[4] f32[]", "pad", "low = [-9223372036854775808]", "the limit there is"},
    {"u8[1000000] u8[]", "pad", "interior = [100000000000000]", "total interior padding"},
    {"", "concatenate", "", "needs at least 1 operand, got 0"},
    {"f32[2,3] f32[2,4]", "concatenate", "axis = 0",
     "axis 1 of f32[2,3] has extent 3, but axis 1 of f32[2,4] has 4"},
    {"f32[2] f32[2,1]", "concatenate", "axis = 0", "needs equal ranks"},
    {"u8[281474976710656] u8[1]", "concatenate", "axis = 0", "too large"},
    {"f32[4] i32[]", "dynamic_slice", "sizes = [5]", "a window of 5 does not fit axis 0 of f32[4]"},
    {"f32[4]", "dynamic_slice", "sizes = [1]", "a start index for each of the 1 axes"},
    {"f32[4] f32[]", "dynamic_slice", "sizes = [1]", "must be an integer scalar, got f32[]"},
    {"f32[4]", "dynamic_update_slice", "", "needs at least 2 operands"},
    {"f32[5,4] f32[2]", "gather", "sizes = [1,4], " ROWS, "needs integer indices, got f32[2]"},
    {"f32[5,4] i32[]", "gather", "sizes = [1,4], " ROWS, "index_axis 1 is out of range"},
    {"f32[5,4] i32[2,2]", "gather", "sizes = [1,4], " ROWS, "each of the 2 parts of an index"},
    {"f32[5,4] i32[2]", "gather", "sizes = [2,4], " ROWS, "must be 1 for axis 0"},
    {"f32[0,4] i32[2]", "gather", "sizes = [0,4], " ROWS, "must be 1 for axis 0"},
    {"f32[5,4,3] i32[2]", "gather", "sizes = [1,4,3], " ROWS, "one entry between them"},
    {"f32[5] i32[1]", "gather", "sizes = [1], window_axes = [1], index_map = [0]",
     "array of windows, of rank 1"},
    {"f32[3,9] i32[5,4,1]", "gather", "sizes = [1,1], index_batch = [1], " BATCHED,
     "has extent 3, but axis 1 of i32[5,4,1] has 4"},
    {"f32[1,9] i32[5,4,1]", "gather", "sizes = [1,1], index_batch = [2], " BATCHED,
     "holds index_axis 2"},
    {"f32[1,9] i32[5,4,1]", "gather", "sizes = [1,1], " BATCHED, "differ in length"},
    {"f32[5,4] i32[2]", "scatter", ROWS ", body = @sum", "N arrays, the indices and N updates"},
    {"f32[5,4] i32[2] f32[2]", "scatter", ROWS ", body = @sum", "updates of rank 2, got f32[2]"},
    {"f32[5,4] i32[2] f32[3,4]", "scatter", ROWS ", body = @sum", "axis 0 of f32[3,4] has 3"},
    {"f32[5,4] i32[2] f32[2,5]", "scatter", ROWS ", body = @sum",
     "a window of 5 does not fit axis 1"},
    {"f32[2]", "reduce", "body = @sum", "N arrays and N initial values, got 1 operand"},
    {"f32[2] f32[2]", "reduce", "body = @sum",
     "initial value for f32[2] must be f32[], got f32[2]"},
    {"f32[2] f32[]", "reduce", "axes = [0]", "the body is missing"},
    {"f32[2] f32[]", "reduce", "body = @pair", "the body \"pair\" must take 2 parameters, not 4"},
    {"f64[2] f64[]", "reduce", "body = @sum",
     "parameter 0 of the body \"sum\" must be f64[], not f32[]"},
    {"f32[2]", "cumulative", "body = @before",
     "result 0 of the body \"before\" must be f32[], not bool[]"},
    {"f32[2,3] f32[4,5]", "dot_general", "lhs_contract = [1], rhs_contract = [0]",
     "axis 1 of f32[2,3] has extent 3, but axis 0 of f32[4,5] has 4"},
    {"f32[2] f32[2]", "dot_general", "lhs_batch = [0], lhs_contract = [0]", "axis 0 is in both"},
    {"f32[2] f32[2]", "dot_general", "lhs_contract = [0]", "differ in length"},
    {"f32[2]", "sort", "body = @sum", "must be bool[], not f32[]"},
    {"i32[2,2]", "qr", "", "qr: needs f32, f64 or complex elements, got i32[2,2]"},
    {"f32[2]", "lu", "", "needs matrices in the last two dimensions, got f32[2]"},
    {"f32[2147483648,1]", "lu", "", "at most 2147483647 rows"},
    {"f32[8,3,4]", "cholesky", "",
     "needs square matrices in the last two dimensions, got f32[8,3,4]"},
    {"f32[2,3] f32[2]", "householder_product", "", "needs rows >= columns >= taus"},
    {"f32[3,3] f32[3]", "substitute", "", "a second operand of rank 2, got f32[3]"},
    {"f32[3,3] f32[4,1]", "substitute", "", "axis 0 of f32[4,1] has 4"},
    {"f32[2] bool[]", "while", "condition = @step, body = @step", "must be bool[], not f32[2]"},
    {"f32[2] bool[]", "while", "condition = @go_on, body = @go_on", "must be f32[2], not bool[]"},
    {"f32[2] bool[]", "while", "condition = @go_on, body = @grow", "more results than"},
    {"i64[]", "case", "", "the branch index must be i32[], got i64[]"},
    {"i32[]", "case", "", "needs at least one branch"},
    {"i32[] f32[2] bool[]", "case", "branches = [@step, @grow]",
     "\"grow\" must return 1 result, not 3"},
    {"f32[2]", "custom_call", "count = 1", "the target is missing"},
    {"f32[2]", "custom_call", "target = \"f\", count = 2", "count must be from 0"},
    {"f32[2] f32[3]", "custom_call", "target = \"f\", count = 1, derivative = @tangent",
     "must be f32[3]"},
    {"f32[3] bool[]", "call", "expansion = @step", "must be f32[3], not f32[2]"},
};

static const char *program(const use *row, const char *results) {
  rt_text parameters = {0}, operands = {0};
  char name = 'a';
  for (const char *at = row->operands; *at; name++) {
    int length = (int)strcspn(at, " ");
    rt_print(&parameters, "%%%c: %.*s, ", name, length, at);
    rt_print(&operands, "%s%%%c", name == 'a' ? "" : ", ", name);
    at += length + (at[length] == ' ');
  }
  return format("%sfunc main(%s) {\n %s = %s %s {%s}\n return %s\n}", bodies, keep(&parameters),
                results, row->op, keep(&operands), row->attributes, results);
}

START_TEST(infers) {
  const use *row = &accepted[_i];
  const char *results = "%r";
  for (const char *at = row->outcome; *at; at++)
    if (*at == ' ') results = format("%s, %%r%td", results, at - row->outcome);
  const frit_computation *computation = round_trip(test_parse(program(row, results)));
  rt_text types = {0};
  for (size_t i = 0; i < frit_computation_result_count(computation); i++)
    rt_print(&types, "%s%s", i ? " " : "",
             ir_shape_text(ir_shape_from_api(frit_computation_result_shape(computation, i))).text);
  const char *inferred = keep(&types);
  ck_assert_str_eq(inferred, row->outcome);
}
END_TEST

START_TEST(refuses) {
  const use *row = &refused[_i];
  const char *text = program(row, "%r");
  expect_refusal(text, format("t.frit:13:7: %s: ", row->op));
  ck_assert_int_ne(expect_refusal(text, row->outcome), FRIT_ERROR_PARSE);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, infers, 0, COUNT_OF(accepted));
  tcase_add_loop_test(tests, refuses, 0, COUNT_OF(refused));
}
