/* Calls to SLEEF's accurate vector functions, extended where it covers only part of the range. */
#include "lower/emit/flow.h"
#include "lower/emit/math/functions.h"

#include <math.h>
#include <stdio.h>

/* Only the "finz" and "cinz" entry points, with and without FMA, keep lanes from affecting each
 * other's last bit. */
static val call(emitter *e, ir_opcode code, const val *operands) {
  static const char *const extensions[] = {[LOWER_SSE2] = "sse2",
                                           [LOWER_AVX2] = "avx2",
                                           [LOWER_AVX512] = "avx512f",
                                           [LOWER_NEON] = "advsimd"};
  const char *function = c_function_name(code);
  const char *accuracy = code == OP_REMAINDER ? "" : code == OP_ERFC ? "u15" : "u10";
  val x = operands[0];
  char name[64];
  snprintf(name, sizeof name, "Sleef_%cinz_%s%c%d_%s%s", e->isa == LOWER_SSE2 ? 'c' : 'f', function,
           x.type == FRIT_F32 ? 'f' : 'd', v_lanes(x), accuracy, extensions[e->isa]);
  LLVMValueRef args[] = {x.ref, operands[ir_ops[code].arity - 1].ref};
  x.ref = v_call(e, name, LLVMTypeOf(x.ref), args, (unsigned)ir_ops[code].arity);
  return x;
}

/* SLEEF's sinh and cosh overflow a little early. Near there, f(x) is e f(x - 1). */
static val hyperbolic(emitter *e, ir_opcode code, val x) {
  val large = v_gt(e, v_abs(e, x), f_either(e, x, 88.5, 709));
  val lowered = v_select(e, large, v_sub(e, x, v_copysign(e, f_number(e, x, 1), x)), x);
  val y = call(e, code, &lowered);
  return v_select(e, large, v_mul(e, y, f_number(e, x, M_E)), y);
}

/* SLEEF's lgamma overflows a little early. Near there, f(x) is 2 f(x / 2) + x log(2). */
static val log_gamma(emitter *e, val x) {
  val large = v_gt(e, x, f_either(e, x, 4e36, 2.55e305));
  val lowered = v_select(e, large, v_mul(e, x, f_number(e, x, 0.5)), x);
  val y = call(e, OP_LGAMMA, &lowered);
  return v_select(e, large, v_fma(e, x, f_number(e, x, M_LN2), v_add(e, y, y)), y);
}

/* The C library's pow, one lane at a time. */
static val power_by_lane(emitter *e, val x, val y) {
  var powers = var_new(e, x, v_lanes(x));
  FOR (e, i, ix(e, 0), ix(e, v_lanes(x)), false) {
    LLVMValueRef lane = ix_value(e, i, FRIT_I32).ref;
    LLVMValueRef args[] = {LLVMBuildExtractElement(e->builder, x.ref, lane, ""),
                           LLVMBuildExtractElement(e->builder, y.ref, lane, "")};
    LLVMValueRef one = v_call(e, x.type == FRIT_F32 ? "powf" : "pow", LLVMTypeOf(args[0]), args, 2);
    val all = var_get(e, powers);
    all.ref = LLVMBuildInsertElement(e->builder, all.ref, one, lane, "");
    var_set(e, powers, all);
  }
  return var_get(e, powers);
}

/* SLEEF's pow overflows a little early, and no identity keeps the last bit. So the C library
 * computes again each lane that overflowed. */
static val power(emitter *e, val x, val y) {
  val first = call(e, OP_POWER, (val[]){x, y});
  val infinite = v_eq(e, v_abs(e, first), f_number(e, x, INFINITY));
  val overflowed = v_and(e, infinite, v_ne(e, x, f_number(e, x, 0)));
  var result = var_new(e, first, v_lanes(first));
  RARELY(e, v_any(e, overflowed))
  var_set(e, result, v_select(e, overflowed, power_by_lane(e, x, y), first));
  return var_get(e, result);
}

/* SLEEF's asinh and acosh overflow where x^2 does. There, both are log(2 |x|). */
static val inverse_hyperbolic(emitter *e, ir_opcode code, val x) {
  val size = code == OP_ASINH ? v_abs(e, x) : x;
  val far = v_copysign(e, v_add(e, inline_log(e, size), f_number(e, x, M_LN2)), x);
  return v_select(e, v_gt(e, size, f_either(e, x, 1e19, 1e154)), far, call(e, code, &x));
}

/* SLEEF's fmod needs a quotient that does not overflow, so multiples of y 2^2k and y 2^k are taken
 * off first. */
static val truncated_remainder(emitter *e, val x, val y) {
  val step = f_either(e, x, 0x1p100, 0x1p900), larger = v_mul(e, y, step);
  x = call(e, OP_REMAINDER, (val[]){x, v_mul(e, larger, step)});
  x = call(e, OP_REMAINDER, (val[]){x, larger});
  return call(e, OP_REMAINDER, (val[]){x, y});
}

val sleef_function(emitter *e, ir_opcode code, const val *operands) {
  switch (code) {
  case OP_SINH:
  case OP_COSH: return hyperbolic(e, code, operands[0]);
  case OP_LGAMMA: return log_gamma(e, operands[0]);
  case OP_POWER: return power(e, operands[0], operands[1]);
  case OP_ASINH:
  case OP_ACOSH: return inverse_hyperbolic(e, code, operands[0]);
  case OP_REMAINDER: return truncated_remainder(e, operands[0], operands[1]);
  default: return call(e, code, operands);
  }
}
