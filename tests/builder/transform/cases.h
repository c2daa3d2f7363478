/* Small programs that between them reach every rule. Each is a function of frit's text without its
 * name, and may use the bodies below. */
#ifndef FRIT_TESTS_BUILDER_TRANSFORM_CASES_H
#define FRIT_TESTS_BUILDER_TRANSFORM_CASES_H

// clang-format off
static const char bodies[] =
  "func add(%a: f64, %b: f64) { %y = add %a, %b return %y }\n"
  "func mul(%a: f64, %b: f64) { %y = multiply %a, %b return %y }\n"
  "func max(%a: f64, %b: f64) { %y = maximum %a, %b return %y }\n"
  "func min(%a: f64, %b: f64) { %y = minimum %b, %a return %y }\n"
  "func set(%a: f64, %b: f64) { return %b }\n"
  "func at_least(%a: f64, %b: f64) { %y = greater_equal %a, %b return %y }\n"
  "func odd(%a: f64, %b: f64) { %p = multiply %a, %b %s = add %a, %b %y = add %s, %p return %y }\n"
  "func best(%a: f64, %x: f64, %b: f64, %y: f64) {\n"
  "  %p = greater %a, %b %m = select %p, %a, %b %z = select %p, %x, %y return %m, %z }\n"
  "func by_key(%a: f64, %b: f64, %x: f64, %y: f64) { %p = less %a, %b return %p }\n"
  "func sine(%x: f64[3], %k: f64) { %s = sin %x %y = multiply %s, %k return %y, %k }\n"
  "func same(%x: f64[3], %k: f64) { %one = constant {value = 1} : f64 return %x, %one }\n"
  "func swap(%i: i32, %a: f64[3], %b: f64[3], %w: f64[3]) {\n"
  "  %p = multiply %a, %w %s = sin %p %t = convert %i : f64 %c = cos %t %q = multiply %b, %c\n"
  "  %n = add %s, %q return %b, %n }\n"
  "func cell(%h: f64[3], %x: f64[3], %w: f64[3,3]) {\n"
  "  %m = matmul %w, %h %s = add %m, %x %n = tanh %s %o = sum %n {axes = [0]} return %n, %o }\n"
  "func nested(%i: i32, %a: f64[3], %w: f64[3]) { %x, %y = for %i, %a, %a, %w {body = @swap}\n"
  "  return %y }\n"
  "func branching(%i: i32, %x: f64[3], %k: f64) {\n"
  "  %y, %z = case %i, %x, %k {branches = [@sine, @same, @sine]} return %y }\n"
  "func above(%i: i8, %x: f64, %n: i8) { %p = greater_equal %i, %n return %p }\n"
  "func down(%i: i8, %x: f64, %n: i8) { %two = constant {value = 2} : i8 %j = subtract %i, %two\n"
  "  %y = cos %x return %j, %y }\n"
  "func unsettled(%i: i32, %x: f64) { %n = constant {value = 9} : i32 %p = less %i, %n\n"
  "  %e = constant {value = 0.1} : f64 %q = greater %x, %e %r = and %q, %p return %r }\n"
  "func shrink(%i: i32, %x: f64) { %one = constant {value = 1} : i32 %j = add %one, %i\n"
  "  %y = multiply %x, %x return %j, %y }\n";

typedef struct rule_case {
  const char *text;
  double low, high; /* of the floating-point arguments */
} rule_case;

#define ON(low, high, parameters, ops) {"(" parameters ") { " ops " return %y }", low, high}
#define CASE(parameters, ops) ON(-1, 1, parameters, ops)
#define PAIR(parameters, ops) {"(" parameters ") { " ops " return %y, %z }", -1, 1}
#define REAL(op, low, high) ON(low, high, "%x: f64[4]", "%y = " op " %x")
#define BOTH(op, low, high) REAL(op, low, high), CASE("%x: c128[4]", "%y = " op " %x")
#define BINARY(op, type, low, high) ON(low, high, "%a: " type "[4], %b: " type "[4]", "%y = " op " %a, %b")
#define UNARY(shape, op, attrs) CASE("%x: " shape, "%y = " op " %x " attrs)
/* Well away from singular, and positive definite if it is read as Hermitian. */
#define REGULAR(type, dims) "%e = eye {type = " type ", dims = " dims "} %f = add %e, %e %g = add %f, %f %a = add %x, %g "
#define SCATTER(body) CASE("%x: f64[5,3], %i: i32[7], %u: f64[7,2]", \
  "%y = scatter %x, %i, %u {window_axes = [1], collapsed_axes = [0], index_map = [0], index_axis = 1, body = @" body "}")
#define REDUCE(body) CASE("%x: f64[3,2,5], %k: f64", "%y = reduce %x, %k {axes = [2, 0], body = @" body "}")
/* Vectors are compared through products that their phases cancel in. */
#define EIGH(type) PAIR("%x: " type "[2,3,3]", "%z, %v = eigh %x {vectors = true} %c = conjugate %v " \
  "%y = einsum %v, %c {equation = \"bik,bjk->bijk\"}")
#define SVD(shape) PAIR("%x: " shape, "%z, %u, %v = svd %x {vectors = true} " \
  "%y = einsum %u, %v {equation = \"ik,kj->ijk\"}")
#define FACTOR(shape) PAIR("%x: " shape, "%y, %z = qr %x"), PAIR("%x: " shape, "%y, %z = qr_explicit %x"), \
  CASE("%x: " shape, "%y, %p, %q = lu %x")

static const rule_case cases[] = {
  BOTH("negate", -1, 1), BOTH("abs", -1, 1), BOTH("sign", -1, 1), BOTH("real", -1, 1),
  BOTH("imag", -1, 1), BOTH("conjugate", -1, 1), BOTH("sqrt", 0.2, 2), BOTH("rsqrt", 0.2, 2),
  BOTH("cbrt", 0.2, 2), REAL("cbrt", -2, -0.2), BOTH("exp", -1, 1), BOTH("expm1", -1, 1),
  BOTH("exp2", -2, 2), BOTH("log2", 0.2, 2),
  CASE("%a: f64[3], %b: f64, %c: f64[2,1]", "%y = fma %a, %b, %c"),
  ON(0.2, 1, "%l: f64[2,5], %d: f64[2,5], %u: f64[2,5], %b: f64[2,5,3]",
     "%y = tridiagonal_solve %l, %d, %u, %b"),
  CASE("%v: f64[6], %c: i32[6], %x: f64[4,2]",
       "%r = constant {type = i32, value = [0,2,2,5]} %y = csr_matmul %v, %c, %r, %x"),
  CASE("%a: f64[5,3], %b: f64[2,3,4]", "%g = constant {type = i32, value = [1,3]} "
       "%y = ragged_dot %a, %b, %g {axis = 0, axes = [0], lhs_contract = [1], rhs_contract = [1]}"),
  BOTH("log", 0.2, 2), BOTH("log1p", -0.5, 2), BOTH("logistic", -3, 3), BOTH("sin", -3, 3),
  BOTH("cos", -3, 3), BOTH("tan", -1, 1), BOTH("asin", -0.9, 0.9), BOTH("acos", -0.9, 0.9),
  BOTH("atan", -3, 3), BOTH("sinh", -2, 2), BOTH("cosh", -2, 2), BOTH("tanh", -2, 2),
  BOTH("asinh", -2, 2), BOTH("acosh", 1.2, 3), BOTH("atanh", -0.9, 0.9), REAL("erf", -2, 2),
  REAL("erfc", -2, 2), REAL("lgamma", 0.3, 4), REAL("digamma", 0.5, 4), REAL("erf_inv", -0.9, 0.9),
  REAL("bessel_i0e", -9, 9), REAL("bessel_i1e", -9, 9), REAL("floor", -3, 3),
  ON(1, 3, "%x: f64[4]", "%n = constant {value = 3} : f64 %y = zeta %n, %x"),
  CASE("%x: f64[4]", "%k = constant {value = 3} : f64 %y = next_after %x, %k"),
  BINARY("add", "f64", -1, 1), BINARY("subtract", "f64", -1, 1), BINARY("multiply", "c128", -1, 1),
  BINARY("divide", "f64", 0.5, 2), BINARY("divide", "c128", 0.5, 2), BINARY("minimum", "f64", -1, 1),
  BINARY("maximum", "f64", -1, 1), BINARY("remainder", "f64", 0.3, 3), BINARY("atan2", "f64", -1, 1),
  BINARY("power", "f64", 0.3, 2), BINARY("power", "c128", 0.3, 2), BINARY("complex", "f64", -1, 1),
  UNARY("f64[4]", "convert", "{type = c128}"), UNARY("c128[4]", "convert", "{type = f64}"),
  CASE("%p: bool[2,1], %a: f64[3], %b: f64", "%y = select %p, %a, %b"),
  CASE("%x: f64[6], %a: f64, %b: f64", "%y = clamp %x, %a, %b"),

  UNARY("f64[1,2,2,3]{NCHW}", "convert_layout", "{layout = NHWC}"),
  UNARY("f64[2,1,3]", "broadcast_in_dim", "{dims = [3,4,2,5], axes = [2,3,0]}"),
  UNARY("f64[2,6]", "reshape", "{dims = [3,4]}"), UNARY("f64[2,3,4]", "transpose", "{axes = [1,2,0]}"),
  UNARY("f64[n,9,3]", "slice", "{starts = [0,1,2], limits = [n,8,3], strides = [1,3,2]}"),
  UNARY("f64[2,3]", "reverse", "{axes = [1]}"), UNARY("f64[3,2,3]", "diagonal", "{axes = [0,2]}"),
  UNARY("f64[9,2,7]", "windows", "{axes = [0,2], sizes = [3,2], strides = [2,1], dilations = [1,3]}"),
  UNARY("f64[9,8,3]", "windows", "{axes = [0,1,2], sizes = [2,2,3], strides = [2,5,1], dilations = [1,2,1]}"),
  CASE("%x: f64[3,4], %k: f64", "%y = pad %x, %k {low = [1,-2], high = [-1,3], interior = [2,1]}"),
  CASE("%a: f64[2,3], %b: f64[2,1]", "%y = concatenate %a, %b, %a {axis = 1}"),
  CASE("%x: f64[5,2,4], %i: i32, %j: i32", "%a = dynamic_slice %x, %i, %j, %j {sizes = [2,2,3]} "
       "%b = dynamic_slice %x, %j, %j, %i {sizes = [2,2,3]} %y = multiply %a, %b"),
  CASE("%x: f64[5,4], %u: f64[2,3], %i: i8, %j: i8", "%y = dynamic_update_slice %x, %u, %i, %j"),
  CASE("%x: f64[5,4], %i: i32[2,6]", "%y = gather %x, %i {sizes = [2,1], window_axes = [0], "
       "collapsed_axes = [1], index_map = [1,0], index_axis = 0}"),
  CASE("%x: f64[n,4], %i: i64[n,5]", "%y = take_along_axis %x, %i {axis = 1}"),
  SCATTER("add"), SCATTER("set"), SCATTER("max"), SCATTER("mul"), SCATTER("odd"),
  PAIR("%a: f64[2,4], %b: f64[2,4], %i: i32[2,3], %u: f64[2,3]", "%v = sin %u "
       "%y, %z = scatter %a, %b, %i, %u, %v {collapsed_axes = [1], operand_batch = [0], "
       "index_batch = [0], index_map = [1], index_axis = 2, body = @best}"),

  REDUCE("add"), REDUCE("mul"), REDUCE("max"), REDUCE("min"), REDUCE("odd"),
  CASE("%x: f64[n,2], %k: f64", "%y = reduce %x, %k {axes = [0], body = @mul}"),
  CASE("%x: f64[n,2,k], %k: f64", "%y = reduce %x, %k {axes = [2, 0], body = @mul}"),
  UNARY("f64[2,n]", "cumulative", "{axis = 1, reverse = true, body = @odd}"),
  CASE("%x: f64[0,2], %k: f64", "%y = reduce %x, %k {axes = [0], body = @odd}"),
  PAIR("%a: f64[2,5], %b: f64[2,5], %k: f64", "%y, %z = reduce %a, %b, %k, %k {axes = [1], body = @best}"),
  UNARY("f64[n,4]", "mean", "{axes = [0]}"), UNARY("f64[2,3,4]", "logsumexp", "{axes = [-1,0]}"),
  UNARY("f64[2,3,4]", "softmax", "{axes = [1]}"), UNARY("f64[2,4]", "log_softmax", "{axes = [-1]}"),
  UNARY("c128[2,4]", "vector_norm", "{axes = [1]}"), UNARY("f64[3,4]", "matrix_norm", "{method = nuclear}"),
  UNARY("f64[2,5]", "cumsum", "{axis = 1}"), UNARY("f64[2,5]", "cummax", "{axis = 1}"),
  UNARY("f64[2,5,2]", "cumulative", "{axis = 1, reverse = true, body = @mul}"),
  PAIR("%a: f64[4,2], %b: f64[4,2]", "%y, %z = sort %a, %b {axis = 0, body = @by_key}"),
  UNARY("f64[2,5]", "sorted", "{axis = 1}"), CASE("%x: f64[2,5]", "%y, %i = top_k %x {count = 2}"),
  CASE("%a: c128[2,3,4,2], %b: c128[4,5,2,3]", "%y = dot_general %a, %b {lhs_batch = [1], "
       "rhs_batch = [3], lhs_contract = [3,2], rhs_contract = [2,0]}"),
  CASE("%a: f64[2,3,3], %b: f64[3,4], %c: f64[4]", "%y = einsum %a, %b, %c {equation = \"...ii,ij,j->j...\"}"),
  CASE("%a: f64[2,3], %b: f64[3,4]", "%y = einsum %a, %b {equation = \"ij,jk\"}"),
  CASE("%x: f64[2,4,6,5], %k: f64[4,2,3,2]", "%y = convolution %x, %k {strides = [2,1], low = [1,0], "
       "high = [1,2], dilations = [1,2], base_dilations = [1,2], feature_groups = 2}"),
  CASE("%x: f64[2,6,5]", "%k = constant {value = -inf} : f64 "
       "%y = reduce_window %x, %k {sizes = [1,3,2], strides = [1,2,2], low = [0,1,0], body = @max}"),
  CASE("%x: f64[2,6], %s: f64[2,2]", "%k = constant {value = 0} : f64 %y = select_and_scatter %x, %s, %k "
       "{sizes = [1,3], strides = [1,2], condition = @at_least, body = @add}"),
  UNARY("c128[2,12]", "fft", "{count = 1}"), UNARY("f64[3,10]", "rfft", "{count = 2}"),
  UNARY("c128[4]", "irfft", "{sizes = [6]}"), UNARY("f64[35]", "rfft", "{count = 1}"),
  UNARY("c128[2,18]", "irfft", "{sizes = [2,35]}"), UNARY("c128[34]", "ifft", "{count = 1}"),
  CASE("%a: f64[2,3], %b: f64[2,3]", "%y = map %a, %b {body = @odd}"),

  FACTOR("f64[2,3,3]"), FACTOR("f64[4,2]"), FACTOR("c128[2,4]"), FACTOR("c128[3,3]"),
  PAIR("%x: c128[4,2]", "%y, %z = qr_explicit %x {full_matrices = true}"),
  CASE("%a: c128[2,4,3], %t: c128[2,2]", "%y = householder_product %a, %t"),
  CASE("%x: f64[2,3,3]", REGULAR("f64", "[3,3]") "%y = cholesky %a"),
  CASE("%x: c128[3,3]", REGULAR("c128", "[3,3]") "%y = cholesky %a"),
  CASE("%x: c128[3,3], %b: c128[3,2]", REGULAR("c128", "[3,3]") "%y = substitute %a, %b {lower = true}"),
  CASE("%a: f64[2,3,3], %b: f64[2,3,2]", "%y = substitute %a, %b {unit_diagonal = true}"),
  ON(-0.1, 0.1, "%a: f64[33,33], %b: f64[33,2]", "%y = substitute %a, %b {unit_diagonal = true}"),
  EIGH("f64"), EIGH("c128"), UNARY("c128[3,3]", "eigh", ""), UNARY("c128[2,4]", "svd", ""),
  SVD("f64[3,3]"), SVD("c128[4,2]"), SVD("c128[2,3]"),
  PAIR("%x: f64[2,3,3]", "%y, %z = slogdet %x"), PAIR("%x: c128[3,3]", "%y, %z = slogdet %x"),
  PAIR("%x: f64[n,4,4]", "%y, %z = slogdet_lu %x"), PAIR("%x: c128[3,3]", "%y, %z = slogdet_lu %x"),
  CASE("%x: f64[3,3]", REGULAR("f64", "[3,3]") "%y = logdet %a"), UNARY("c128[3,3]", "logdet", ""),
  UNARY("f64[2,4,4]", "det", ""), UNARY("c128[3,3]", "det", ""), UNARY("f64[1,1]", "det", ""),
  UNARY("f64[0,0]", "det", ""), CASE("%x: c128[3,3]", REGULAR("c128", "[3,3]") "%y = inverse %a"),
  CASE("%a: f64[3,3], %b: f64[2,3,2]", "%y = solve %a, %b"),
  CASE("%x: c128[2,3,3], %b: c128[3]", REGULAR("c128", "[3,3]") "%y = solve %a, %b"),
  CASE("%x: f64[3,3], %b: f64[3]", REGULAR("f64", "[3,3]") "%y = cholesky_solve %a, %b"),
  CASE("%a: f64[5,2], %b: f64[5]", "%y = lstsq %a, %b"),
  CASE("%a: f64[5,2], %b: f64[5]", "%t = constant {value = 1e-9} : f64 %y, %r = lstsq_svd %a, %b, %t"),
  CASE("%a: f64[2,3,3]", "%k = constant {value = 5} : f64 %b = multiply %a, %k %s = matrix_transpose %b "
       "%d = subtract %b, %s %y = matrix_exp %d"),
  CASE("%a: f64[2,3], %b: f64[3]", "%y = cross %a, %b"),
  CASE("%x: f64[4,5]", "%v = variance %x {axes = [-1], count = 1} %y = keep_dims %v {axes = [-1]}"),
  CASE("%x: f64[4,5]", "%r = roll %x {axis = 1, offset = -7} %y = at %r {axis = 0, starts = [-1]}"),
  CASE("%x: f64[4,5]", "%e = pad_edge %x {low = [2,0], high = [1,1]} %y = pad_wrap %e {low = [1,2], high = [0,3]}"),
  CASE("%x: f64[2,5], %i: i32[4], %u: f64[2,4]", "%y = scatter_add %x, %i, %u {axis = 1}"),
  CASE("%x: f64[5,2], %i: i32[4], %u: f64[2]", "%y = scatter_set %x, %i, %u {axis = 0}"),
  CASE("%x: f64[6,2], %i: i32[6]", "%y = segment_sum %x, %i {sizes = [4]}"),
  CASE("%x: f64[4], %t: f64[5], %u: f64[5]", "%s = sorted %t {axis = 0} %y = interpolate %x, %s, %u"),

  PAIR("%i: i32, %x: f64[3], %k: f64", "%y, %z = case %i, %x, %k {branches = [@same, @sine, @same]}"),
  PAIR("%p: bool, %x: f64[3], %k: f64", "%y, %z = if %p, %x, %k {branches = [@sine, @same]}"),
  PAIR("%x: f64[3], %k: f64", "%y, %z = call %x, %k {expansion = @sine}"),
  CASE("%a: f64[3], %b: f64[3], %w: f64[3]", "%n = constant {value = 5} : i32 %y, %z = for %n, %a, %b, %w {body = @swap}"),
  CASE("%a: f64[3], %w: f64[3]", "%n = constant {value = 0} : i32 %z, %y = for %n, %a, %a, %w {body = @swap}"),
  PAIR("%n: i32, %a: f64[3], %w: f64[3]", "%m = multiply %n, %n %y, %z = for %m, %a, %a, %w {body = @swap}"),
  PAIR("%h: f64[3], %x: f64[4,3], %w: f64[3,3]", "%y, %z = scan %h, %x, %w {count = 1, body = @cell}"),
  CASE("%h: f64[3], %x: f64[4,3], %w: f64[3,3]", "%z, %y = scan %h, %x, %w {count = 1, reverse = true, body = @cell}"),
  CASE("%a: f64[3], %w: f64[3]", "%n = constant {value = 4} : i32 %y = for %n, %a, %w {body = @nested}"),
  CASE("%x: f64[3], %k: f64", "%n = constant {value = 4} : i32 %y = for %n, %x, %k {body = @branching}"),
  CASE("%x: f64", "%i = constant {value = 7} : i8 %n = constant {value = -1} : i8 "
       "%j, %y = while %i, %x, %n {condition = @above, body = @down}"),
  ON(0.5, 0.99, "%x: f64", "%i = constant {value = 0} : i32 %j, %y = while %i, %x {condition = @unsettled, body = @shrink}"),
};
// clang-format on

#endif
