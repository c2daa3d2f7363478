/* Elementwise ops on single elements: the reference for compiled code's arithmetic.
 *
 * Floats are worked on as doubles and then rounded to their type. A double has over twice the
 * digits of any narrower type, so for + - * / and sqrt that equals rounding the exact result. */
#include "ir/interpret/machine.h"

#include <math.h>

static void store_int(frit_type type, uint64_t word, void *result) {
  memcpy(result, &word, frit_type_size(type)); /* every target is little-endian */
}

static void store_float(frit_type type, double real, double imaginary, void *result) {
  ir_element element = ir_element_from_complex(type, real, imaginary);
  memcpy(result, element.bytes, frit_type_size(type));
}

double scalar_imaginary(frit_type type, const void *element) {
  if (!ir_type_in(type, IR_COMPLEX)) return 0;
  return ir_element_to_double(type, (const char *)element + frit_type_size(type) / 2);
}

/* Integers and bools, as 64-bit words extended by their type's sign. */

static bool is_less(frit_type type, uint64_t a, uint64_t b) {
  return ir_type_in(type, IR_SIGNED) ? (int64_t)a < (int64_t)b : a < b;
}

static uint64_t quotient(frit_type type, uint64_t a, uint64_t b) {
  if (b == 0) return UINT64_MAX;
  if (!ir_type_in(type, IR_SIGNED)) return a / b;
  return b == UINT64_MAX ? -a : (uint64_t)((int64_t)a / (int64_t)b);
}

static uint64_t integer_power(frit_type type, uint64_t base, uint64_t exponent) {
  /* For 1 and -1 only the exponent's parity matters, and a negative one keeps that as a word. */
  if (is_less(type, exponent, 0) && base != 1 && base != UINT64_MAX) return 0;
  uint64_t power = 1;
  for (; exponent; exponent >>= 1, base *= base)
    if (exponent & 1) power *= base;
  return power;
}

static uint64_t rotate_left(uint64_t word, uint64_t count, uint64_t bits) {
  count %= bits;
  return count ? word << count | word >> (bits - count) : word;
}

static uint64_t bit_op(ir_opcode code, frit_type type, uint64_t a, uint64_t count) {
  uint64_t bits = (uint64_t)ir_type_bits(type), mask = UINT64_MAX >> (64 - bits);
  a &= mask;
  uint64_t fill = a >> (bits - 1) ? mask : 0;
  switch (code) {
  case OP_POPCOUNT: return (uint64_t)__builtin_popcountll(a);
  case OP_LEADING_ZEROS: return a ? (uint64_t)__builtin_clzll(a) - (64 - bits) : bits;
  case OP_SHIFT_LEFT: return count < bits ? a << count : 0;
  case OP_SHIFT_RIGHT_LOGICAL: return count < bits ? a >> count : 0;
  case OP_SHIFT_RIGHT_ARITHMETIC: return count < bits ? ((a ^ fill) >> count) ^ fill : fill;
  case OP_ROTATE_LEFT: return rotate_left(a, count, bits);
  default: return rotate_left(a, -count, bits);
  }
}

static uint64_t integer_op(ir_opcode code, frit_type type, uint64_t a, uint64_t b) {
  switch (code) {
  case OP_NEGATE: return -a;
  case OP_ABS: return is_less(type, a, 0) ? -a : a;
  case OP_SIGN: return is_less(type, a, 0) ? UINT64_MAX : a != 0;
  case OP_NOT: return type == FRIT_BOOL ? !a : ~a;
  case OP_ADD: return type == FRIT_BOOL ? a | b : a + b;
  case OP_SUBTRACT: return a - b;
  case OP_MULTIPLY: return a * b;
  case OP_DIVIDE: return quotient(type, a, b);
  case OP_REMAINDER: return a - quotient(type, a, b) * b;
  case OP_POWER: return integer_power(type, a, b);
  case OP_MINIMUM: return is_less(type, a, b) ? a : b;
  case OP_MAXIMUM: return is_less(type, a, b) ? b : a;
  case OP_AND: return a & b;
  case OP_OR: return a | b;
  case OP_XOR: return a ^ b;
  case OP_EQUAL: return a == b;
  case OP_NOT_EQUAL: return a != b;
  case OP_LESS: return is_less(type, a, b);
  case OP_LESS_EQUAL: return !is_less(type, b, a);
  case OP_GREATER: return is_less(type, b, a);
  case OP_GREATER_EQUAL: return !is_less(type, a, b);
  default: return bit_op(code, type, a, b);
  }
}

/* Real floats. */

static double minimum(double a, double b) {
  if (isnan(a) || isnan(b)) return a + b;
  return a < b || (a == b && signbit(a)) ? a : b;
}

static double maximum(double a, double b) {
  if (isnan(a) || isnan(b)) return a + b;
  return a > b || (a == b && signbit(b)) ? a : b;
}

static double math_op(ir_opcode code, double a, double b) {
  switch ((ir_math_code)code) {
  case OP_SQRT: return sqrt(a);
  case OP_RSQRT: return 1 / sqrt(a);
  case OP_CBRT: return (double)cbrtl(a); /* the C library's cbrt can be several ULP off */
  case OP_EXP: return exp(a);
  case OP_EXP2: return exp2(a);
  case OP_EXPM1: return expm1(a);
  case OP_LOG: return log(a);
  case OP_LOG2: return log2(a);
  case OP_LOG1P: return log1p(a);
  case OP_LOGISTIC: return (double)(1 / (1 + expl(-a)));
  case OP_SIN: return sin(a);
  case OP_COS: return cos(a);
  case OP_TAN: return tan(a);
  case OP_ASIN: return asin(a);
  case OP_ACOS: return acos(a);
  case OP_ATAN: return atan(a);
  case OP_SINH: return sinh(a);
  case OP_COSH: return cosh(a);
  case OP_TANH: return tanh(a);
  case OP_ASINH: return asinh(a);
  case OP_ACOSH: return acosh(a);
  case OP_ATANH: return atanh(a);
  case OP_ERF: return erf(a);
  case OP_ERFC: return erfc(a);
  case OP_LGAMMA: return lgamma_r(a, &(int){0}); /* lgamma writes a global */
  case OP_REMAINDER: return fmod(a, b);
  case OP_POWER: return pow(a, b);
  case OP_ATAN2: break;
  }
  return atan2(a, b);
}

static double float_op(ir_opcode code, double a, double b) {
  switch ((ir_elementwise_code)code) {
  case OP_NEGATE: return -a;
  case OP_ABS: return fabs(a);
  case OP_SIGN: return a == 0 || isnan(a) ? a : copysign(1, a);
  case OP_FLOOR: return floor(a);
  case OP_CEIL: return ceil(a);
  case OP_ROUND: return round(a);
  case OP_ROUND_EVEN: return nearbyint(a);
  case OP_ADD: return a + b;
  case OP_SUBTRACT: return a - b;
  case OP_MULTIPLY: return a * b;
  case OP_DIVIDE: return a / b;
  case OP_MINIMUM: return minimum(a, b);
  case OP_MAXIMUM: return maximum(a, b);
  case OP_EQUAL: return a == b;
  case OP_NOT_EQUAL: return a != b;
  case OP_LESS: return a < b;
  case OP_LESS_EQUAL: return a <= b;
  case OP_GREATER: return a > b;
  case OP_GREATER_EQUAL: return a >= b;
  /* These take no floats, or scalar_apply does them itself. */
  case OP_NOT:
  case OP_POPCOUNT:
  case OP_LEADING_ZEROS:
  case OP_REAL:
  case OP_IMAG:
  case OP_CONVERT:
  case OP_BITCAST:
  case OP_AND:
  case OP_OR:
  case OP_XOR:
  case OP_SHIFT_LEFT:
  case OP_SHIFT_RIGHT_LOGICAL:
  case OP_SHIFT_RIGHT_ARITHMETIC:
  case OP_ROTATE_LEFT:
  case OP_ROTATE_RIGHT:
  case OP_COMPLEX:
  case OP_FMA:
  case OP_SELECT: break;
  }
  return math_op(code, a, b);
}

/* The product of half floats is exact in a double. If the sum is not, an odd neighbour of it rounds
 * to a half float as the exact sum would. */
static double fused(frit_type type, const void *const *operands) {
  double a = ir_element_to_double(type, operands[0]), b = ir_element_to_double(type, operands[1]);
  double c = ir_element_to_double(type, operands[2]), sum = fma(a, b, c);
  if (type == FRIT_F32) return fmaf((float)a, (float)b, (float)c);
  if (type == FRIT_F64 || !isfinite(sum)) return sum;
  double lost = fabs(a * b) > fabs(c) ? c - (sum - a * b) : a * b - (sum - c);
  uint64_t bits = 0;
  memcpy(&bits, &sum, sizeof bits);
  return lost == 0 || bits % 2 ? sum : nextafter(sum, copysign(INFINITY, lost));
}

/* Complex numbers. Each real operation rounds to the type of the parts. */

typedef struct pair {
  double re, im;
} pair;

static double rounded(frit_type type, double x) { return type == FRIT_C64 ? (float)x : x; }

/* Smith's method, which never squares the divisor. Zero divides each part, giving infinities. */
static pair complex_quotient(frit_type type, pair a, pair b) {
  if (b.re == 0 && b.im == 0) return (pair){a.re / b.re, a.im / b.re};
  if (fabs(b.re) >= fabs(b.im)) {
    double ratio = rounded(type, b.im / b.re);
    double scale = rounded(type, b.re + rounded(type, b.im * ratio));
    return (pair){rounded(type, a.re + rounded(type, a.im * ratio)) / scale,
                  rounded(type, a.im - rounded(type, a.re * ratio)) / scale};
  }
  double ratio = rounded(type, b.re / b.im);
  double scale = rounded(type, rounded(type, b.re * ratio) + b.im);
  return (pair){rounded(type, rounded(type, a.re * ratio) + a.im) / scale,
                rounded(type, rounded(type, a.im * ratio) - a.re) / scale};
}

/* Both operands are first scaled, so that sums of parts neither overflow nor are subnormal. */
static pair scaled_quotient(frit_type type, pair a, pair b) {
  double divisor = fmax(fabs(b.re), fabs(b.im)), dividend = fmax(fabs(a.re), fabs(a.im));
  double scale = fmax(dividend, divisor) < 0x1p60 ? 0x1p60 : divisor < 0.5 ? 1 : 0.5;
  return complex_quotient(type, (pair){rounded(type, a.re * scale), rounded(type, a.im * scale)},
                          (pair){rounded(type, b.re * scale), rounded(type, b.im * scale)});
}

static pair complex_op(ir_opcode code, frit_type type, pair a, pair b) {
  switch (code) {
  case OP_NEGATE: return (pair){-a.re, -a.im};
  case OP_ABS: return (pair){hypot(a.re, a.im), 0};
  case OP_ADD: return (pair){a.re + b.re, a.im + b.im};
  case OP_SUBTRACT: return (pair){a.re - b.re, a.im - b.im};
  case OP_MULTIPLY:
    return (pair){rounded(type, a.re * b.re) - rounded(type, a.im * b.im),
                  rounded(type, a.re * b.im) + rounded(type, a.im * b.re)};
  case OP_DIVIDE: return scaled_quotient(type, a, b);
  case OP_EQUAL: return (pair){a.re == b.re && a.im == b.im, 0};
  default: return (pair){a.re != b.re || a.im != b.im, 0};
  }
}

/* A word as a double that rounds to any narrower float as the word itself would: the digits that
 * do not fit are kept as one sticky bit. */
static double word_to_round(frit_type type, uint64_t word) {
  enum { DROPPED = (1 << 11) - 1 };
  bool negative = is_less(type, word, 0);
  uint64_t size = negative ? -word : word;
  if (size >> 53 && size & DROPPED) size = (size & ~(uint64_t)DROPPED) | (DROPPED + 1);
  return negative ? -(double)size : (double)size;
}

static void convert(frit_type from, frit_type to, const void *element, void *result) {
  bool from_word = !ir_type_in(from, IR_INEXACT);
  if (from == to)
    memcpy(result, element, frit_type_size(to));
  else if (from_word && ir_type_in(to, IR_INTEGER))
    store_int(to, (uint64_t)ir_element_to_int(from, element), result);
  else if (from_word && ir_real_type(to) != FRIT_F64)
    store_float(to, word_to_round(from, (uint64_t)ir_element_to_int(from, element)), 0, result);
  else
    store_float(to, ir_element_to_double(from, element), scalar_imaginary(from, element), result);
}

/* The ops that only move bits, and so keep a NaN's. */
static bool move_bits(ir_opcode code, frit_type from, size_t size, const void *const *operands,
                      char *result) {
  const char *first = operands[0];
  switch (code) {
  case OP_SELECT: memcpy(result, operands[*first ? 1 : 2], size); return true;
  case OP_REAL:
  case OP_BITCAST: memcpy(result, first, size); return true;
  case OP_IMAG:
    if (ir_type_in(from, IR_COMPLEX))
      memcpy(result, first + size, size);
    else
      memset(result, 0, size);
    return true;
  case OP_COMPLEX:
    memcpy(result, first, size / 2);
    memcpy(result + size / 2, operands[1], size / 2);
    return true;
  default: return false;
  }
}

void scalar_apply(const ir_node *node, const void *const *operands, void *result) {
  ir_opcode code = node->op->code;
  frit_type from = ir_operand(node, 0)->shape.type, to = node->results->shape.type;
  if (move_bits(code, from, frit_type_size(to), operands, result)) return;
  const void *a = operands[0], *b = operands[node->operands.count - 1];
  if (code == OP_CONVERT) {
    convert(from, to, a, result);
  } else if (code == OP_FMA) {
    store_float(to, fused(from, operands), 0, result);
  } else if (ir_type_in(from, IR_FLOAT)) {
    store_float(to, float_op(code, ir_element_to_double(from, a), ir_element_to_double(from, b)), 0,
                result);
  } else if (ir_type_in(from, IR_COMPLEX)) {
    pair z =
        complex_op(code, from, (pair){ir_element_to_double(from, a), scalar_imaginary(from, a)},
                   (pair){ir_element_to_double(from, b), scalar_imaginary(from, b)});
    store_float(to, z.re, z.im, result);
  } else {
    uint64_t x = (uint64_t)ir_element_to_int(from, a), y = (uint64_t)ir_element_to_int(from, b);
    store_int(to, integer_op(code, from, x, y), result);
  }
}
