/* The arithmetic of one thread. */
#include "ir/element.h"
#include "tests/simulator/machine.h"

#include <math.h>
#include <string.h>

static double log_gamma(double x) { return lgamma_r(x, &(int){0}); }

#define UNARY(name) {#name, name, NULL}
static const struct {
  const char *name;
  double (*unary)(double), (*binary)(double, double);
} functions[] = {
    UNARY(cbrt),          UNARY(exp2),        UNARY(log2),           UNARY(sin),
    UNARY(cos),           UNARY(tan),         UNARY(asin),           UNARY(acos),
    UNARY(atan),          UNARY(sinh),        UNARY(cosh),           UNARY(asinh),
    UNARY(acosh),         UNARY(atanh),       UNARY(erfc),           {"lgamma", log_gamma, NULL},
    {"fmod", NULL, fmod}, {"pow", NULL, pow}, {"atan2", NULL, atan2}};

int sim_find_function(const char *name) {
  for (int i = 0; i < (int)COUNT_OF(functions); i++)
    if (strcmp(functions[i].name, name) == 0) return i;
  return -1;
}

static int64_t with_sign(uint64_t x, int bits) {
  return (int64_t)(x << (64 - bits)) >> (64 - bits);
}

typedef union pattern {
  uint64_t bits;
  uint32_t low;
  uint16_t half;
  double wide;
  float narrow;
} pattern;

static double number_in(uint64_t x, int bits) {
  if (bits == 16) return ir_element_to_double(FRIT_F16, &(uint16_t){(uint16_t)x});
  return bits == 64 ? (pattern){.bits = x}.wide : (pattern){.low = (uint32_t)x}.narrow;
}

/* f64 holds enough of an f32's sum, product, quotient or root for this second rounding to be right.
 */
static uint64_t pattern_of(double x, int bits) {
  if (bits == 16)
    return (uint64_t)ir_element_to_int(FRIT_U16, ir_element_from_double(FRIT_F16, x).bytes);
  return bits == 64 ? (pattern){.wide = x}.bits : (pattern){.narrow = (float)x}.low;
}

static bool compare_integers(const sim_op *op, uint64_t a, uint64_t b) {
  int64_t x = with_sign(a, op->operand_bits), y = with_sign(b, op->operand_bits);
  switch ((LLVMIntPredicate)op->detail) {
  case LLVMIntEQ: return a == b;
  case LLVMIntNE: return a != b;
  case LLVMIntUGT: return a > b;
  case LLVMIntUGE: return a >= b;
  case LLVMIntULT: return a < b;
  case LLVMIntULE: return a <= b;
  case LLVMIntSGT: return x > y;
  case LLVMIntSGE: return x >= y;
  case LLVMIntSLT: return x < y;
  default: return x <= y;
  }
}

/* A predicate has a bit for each way in which two floats can stand. */
static bool compare_floats(int64_t predicate, double x, double y) {
  return predicate & (x == y  ? LLVMRealOEQ
                      : x > y ? LLVMRealOGT
                      : x < y ? LLVMRealOLT
                              : LLVMRealUNO);
}

static double extreme(double x, double y, bool is_greatest) {
  if (isnan(x) || isnan(y)) return NAN;
  bool is_less = x < y || (x == y && signbit(x));
  return is_less == is_greatest ? y : x;
}

static uint64_t on_floats(const sim_op *op, uint64_t a, uint64_t b, uint64_t c) {
  int from = op->operand_bits, bits = op->bits;
  double x = number_in(a, from), y = number_in(b, from);
  switch (op->code) {
  case DO_FAdd: return pattern_of(x + y, bits);
  case DO_FSub: return pattern_of(x - y, bits);
  case DO_FMul: return pattern_of(x * y, bits);
  case DO_FDiv: return pattern_of(x / y, bits);
  case DO_FMA:
    return pattern_of(bits == 64 ? fma(x, y, number_in(c, bits))
                                 : fmaf((float)x, (float)y, (float)number_in(c, bits)),
                      bits);
  case DO_FCmp: return compare_floats(op->detail, x, y);
  case DO_FPToUI: return x > -1 && x < 0x1p64 ? (uint64_t)x : POISON;
  case DO_FPToSI: return x >= -0x1p63 && x < 0x1p63 ? (uint64_t)(int64_t)x : POISON;
  case DO_SQRT: return pattern_of(sqrt(x), bits);
  case DO_FLOOR: return pattern_of(floor(x), bits);
  case DO_CEIL: return pattern_of(ceil(x), bits);
  case DO_TRUNCATE: return pattern_of(trunc(x), bits);
  case DO_RINT: return pattern_of(rint(x), bits);
  case DO_MINIMUM: return pattern_of(extreme(x, y, false), bits);
  case DO_MAXIMUM: return pattern_of(extreme(x, y, true), bits);
  case DO_LIBDEVICE:
    return pattern_of(functions[op->detail].unary ? functions[op->detail].unary(x)
                                                  : functions[op->detail].binary(x, y),
                      bits);
  default: return pattern_of(x, bits);
  }
}

static uint64_t divide(const sim_op *op, uint64_t a, uint64_t b) {
  int64_t x = with_sign(a, op->bits), y = with_sign(b, op->bits);
  if (!b) return sim_fail("a thread divided by 0");
  if (op->code == DO_UDiv || op->code == DO_URem) return op->code == DO_UDiv ? a / b : a % b;
  if (y == -1) return op->code == DO_SDiv ? -a : 0;
  return (uint64_t)(op->code == DO_SDiv ? x / y : x % y);
}

static uint64_t unpadded(const sim_op *op, uint64_t a, uint64_t b, uint64_t c) {
  int from = op->operand_bits, bits = op->bits;
  uint64_t sign = UINT64_C(1) << (bits - 1);
  switch (op->code) {
  case DO_Add: return a + b;
  case DO_Sub: return a - b;
  case DO_Mul: return a * b;
  case DO_UDiv:
  case DO_SDiv:
  case DO_URem:
  case DO_SRem: return divide(op, a, b);
  case DO_Shl: return b < (uint64_t)bits ? a << b : POISON;
  case DO_LShr: return b < (uint64_t)bits ? a >> b : POISON;
  case DO_AShr: return b < (uint64_t)bits ? (uint64_t)(with_sign(a, bits) >> b) : POISON;
  case DO_And: return a & b;
  case DO_Or: return a | b;
  case DO_Xor: return a ^ b;
  case DO_ICmp: return compare_integers(op, a, b);
  case DO_Select: return a ? b : c;
  case DO_SExt: return (uint64_t)with_sign(a, from);
  case DO_GetElementPtr: return a + (uint64_t)with_sign(b, from) * (uint64_t)op->detail;
  case DO_UIToFP: return pattern_of(bits == 64 ? (double)a : (float)a, bits);
  case DO_SIToFP:
    return pattern_of(bits == 64 ? (double)with_sign(a, from) : (float)with_sign(a, from), bits);
  case DO_FNeg: return a ^ sign;
  case DO_FABS: return a & ~sign;
  case DO_COPYSIGN: return (a & ~sign) | (b & sign);
  case DO_POPCOUNT: return __builtin_popcountll(a);
  case DO_LEADING_ZEROS: return a ? __builtin_clzll(a) - (64 - bits) : bits;
  case DO_Freeze:
  case DO_Trunc:
  case DO_ZExt:
  case DO_BitCast:
  case DO_IntToPtr:
  case DO_Alloca:
  case DO_ASSUME: return a;
  default: return on_floats(op, a, b, c);
  }
}

uint64_t sim_compute(const sim_op *op, uint64_t a, uint64_t b, uint64_t c) {
  return unpadded(op, a, b, c) & UINT64_MAX >> (64 - op->bits);
}
