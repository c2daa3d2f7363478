/* The elementwise ops. */
#include "builder/composites.h"

#define UNARY(name, code)                                                                          \
  frit_op frit_##name(frit_op x) { return compose_primitive(code, FRIT_OPS(x), NULL); }
#define BINARY(name, code, x, y)                                                                   \
  frit_op frit_##name(frit_op x, frit_op y) {                                                      \
    return compose_primitive(code, FRIT_OPS(x, y), NULL);                                          \
  }

UNARY(negate, OP_NEGATE)
UNARY(abs, OP_ABS)
UNARY(sign, OP_SIGN)
UNARY(floor, OP_FLOOR)
UNARY(ceil, OP_CEIL)
UNARY(round, OP_ROUND)
UNARY(round_even, OP_ROUND_EVEN)
UNARY(not, OP_NOT)
UNARY(popcount, OP_POPCOUNT)
UNARY(leading_zeros, OP_LEADING_ZEROS)
UNARY(real, OP_REAL)
UNARY(imag, OP_IMAG)
UNARY(sqrt, OP_SQRT)
UNARY(rsqrt, OP_RSQRT)
UNARY(cbrt, OP_CBRT)
UNARY(exp2, OP_EXP2)
UNARY(log2, OP_LOG2)
UNARY(exp, OP_EXP)
UNARY(expm1, OP_EXPM1)
UNARY(log, OP_LOG)
UNARY(log1p, OP_LOG1P)
UNARY(logistic, OP_LOGISTIC)
UNARY(sin, OP_SIN)
UNARY(cos, OP_COS)
UNARY(tan, OP_TAN)
UNARY(asin, OP_ASIN)
UNARY(acos, OP_ACOS)
UNARY(atan, OP_ATAN)
UNARY(sinh, OP_SINH)
UNARY(cosh, OP_COSH)
UNARY(tanh, OP_TANH)
UNARY(asinh, OP_ASINH)
UNARY(acosh, OP_ACOSH)
UNARY(atanh, OP_ATANH)
UNARY(erf, OP_ERF)
UNARY(erfc, OP_ERFC)
UNARY(lgamma, OP_LGAMMA)

BINARY(add, OP_ADD, x, y)
BINARY(subtract, OP_SUBTRACT, x, y)
BINARY(multiply, OP_MULTIPLY, x, y)
BINARY(divide, OP_DIVIDE, x, y)
BINARY(minimum, OP_MINIMUM, x, y)
BINARY(maximum, OP_MAXIMUM, x, y)
BINARY(and, OP_AND, x, y)
BINARY(or, OP_OR, x, y)
BINARY(xor, OP_XOR, x, y)
BINARY(shift_left, OP_SHIFT_LEFT, x, count)
BINARY(shift_right_logical, OP_SHIFT_RIGHT_LOGICAL, x, count)
BINARY(shift_right_arithmetic, OP_SHIFT_RIGHT_ARITHMETIC, x, count)
BINARY(rotate_left, OP_ROTATE_LEFT, x, count)
BINARY(rotate_right, OP_ROTATE_RIGHT, x, count)
BINARY(complex, OP_COMPLEX, real, imaginary)
BINARY(equal, OP_EQUAL, x, y)
BINARY(not_equal, OP_NOT_EQUAL, x, y)
BINARY(less, OP_LESS, x, y)
BINARY(less_equal, OP_LESS_EQUAL, x, y)
BINARY(greater, OP_GREATER, x, y)
BINARY(greater_equal, OP_GREATER_EQUAL, x, y)
BINARY(remainder, OP_REMAINDER, x, y)
BINARY(power, OP_POWER, x, y)
BINARY(atan2, OP_ATAN2, y, x)

frit_op frit_fma(frit_op a, frit_op b, frit_op c) {
  return compose_primitive(OP_FMA, FRIT_OPS(a, b, c), NULL);
}

frit_op frit_select(frit_op predicate, frit_op on_true, frit_op on_false) {
  return compose_primitive(OP_SELECT, FRIT_OPS(predicate, on_true, on_false), NULL);
}

frit_op frit_convert(frit_op x, frit_type type) {
  return compose_primitive(OP_CONVERT, FRIT_OPS(x), &(ir_attrs){.type = type});
}

frit_op frit_bitcast(frit_op x, frit_type type) {
  return compose_primitive(OP_BITCAST, FRIT_OPS(x), &(ir_attrs){.type = type});
}

frit_op ops_expand_shift_right(const ops_use *use) {
  bool is_signed = ir_type_in(ops_operand(use, 0)->shape.type, IR_SIGNED);
  return compose_primitive(is_signed ? OP_SHIFT_RIGHT_ARITHMETIC : OP_SHIFT_RIGHT_LOGICAL,
                           use->operands, NULL);
}

frit_op frit_shift_right(frit_op x, frit_op count) {
  return builder_apply(&ops_shift_right.op, FRIT_OPS(x, count), NULL);
}

frit_op ops_expand_clamp(const ops_use *use) {
  return frit_minimum(frit_maximum(ops_operand(use, 0), ops_operand(use, 1)), ops_operand(use, 2));
}

frit_op frit_clamp(frit_op x, frit_op low, frit_op high) {
  return builder_apply(&ops_clamp.op, FRIT_OPS(x, low, high), NULL);
}
