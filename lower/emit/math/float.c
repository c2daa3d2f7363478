/* Polynomials, tables and exponents. AVX-512 has instructions for what others do with bits. */
#include "lower/emit/math/float.h"

#include <math.h>
#include <stdio.h>

static int mantissa_bits(val x) { return x.type == FRIT_F32 ? 23 : 52; }
static int exponent_bias(val x) { return x.type == FRIT_F32 ? 127 : 1023; }

static val bits_of(emitter *e, val x) {
  return v_bitcast(e, x, ir_integer_type(ir_type_bits(x.type), false));
}

/* A masked intrinsic on all lanes. Most of them end with a rounding mode. */
static val avx512(emitter *e, const char *op, val x, const val *second, bool rounds) {
  enum { CURRENT_ROUNDING = 4 };
  char name[64];
  snprintf(name, sizeof name, "llvm.x86.avx512.%s.%s.512", op, x.type == FRIT_F32 ? "ps" : "pd");
  LLVMValueRef args[5] = {x.ref};
  unsigned count = 1;
  if (second) args[count++] = second->ref;
  args[count++] = LLVMConstNull(LLVMTypeOf(x.ref));
  args[count++] = v_int(e, ir_integer_type(v_lanes(x), true), -1).ref;
  if (rounds) args[count++] = v_int(e, FRIT_I32, CURRENT_ROUNDING).ref;
  x.ref = v_call(e, name, LLVMTypeOf(x.ref), args, count);
  return x;
}

/* Horner's rule on every `step`th coefficient from `first` on. */
static val horner(emitter *e, val x, const f_series *series, int first, int step) {
  const double *coefficients = x.type == FRIT_F32 ? series->f32 : series->f64;
  int last = first;
  while (coefficients[last + 1] != 0) last++;
  last -= (last - first) % step;
  val sum = f_number(e, x, coefficients[last]);
  for (int i = last - step; i >= first; i -= step)
    sum = v_fma(e, sum, x, f_number(e, x, coefficients[i]));
  return sum;
}

val f_polynomial(emitter *e, val x, const f_series *series) { return horner(e, x, series, 0, 1); }

val f_split_polynomial(emitter *e, val x, const f_series *series) {
  val square = v_mul(e, x, x), odd = horner(e, square, series, 1, 2);
  return v_fma(e, odd, x, horner(e, square, series, 0, 2));
}

val f_at_most(emitter *e, val x, val bound) { return v_min(e, bound, x); }
val f_at_least(emitter *e, val x, val bound) { return v_max(e, bound, x); }

val f_rounder(emitter *e, val like, int fraction_bits) {
  return f_number(e, like, ldexp(1.5, mantissa_bits(like) - fraction_bits));
}

val f_biased_rounder(emitter *e, val like) {
  return v_add(e, f_rounder(e, like, 0), f_number(e, like, exponent_bias(like)));
}

val f_from_exponent_field(emitter *e, val x) {
  val bits = bits_of(e, x);
  return v_bitcast(e, v_shl(e, bits, v_int(e, bits.type, mantissa_bits(x))), x.type);
}

val f_power_of_two(emitter *e, val n) {
  return f_from_exponent_field(e, v_add(e, n, f_biased_rounder(e, n)));
}

val f_scale_normal(emitter *e, val x, val rounded) {
  val exponent = bits_of(e, f_from_exponent_field(e, rounded));
  return v_bitcast(e, v_add(e, bits_of(e, x), exponent), x.type);
}

val f_scale(emitter *e, val x, val n) {
  if (e->isa == LOWER_AVX512) return avx512(e, "mask.scalef", x, &n, true);
  val biased_half = v_fma(e, n, f_number(e, n, 0.5), f_biased_rounder(e, n));
  val rest = v_sub(e, n, v_sub(e, biased_half, f_biased_rounder(e, n)));
  return v_mul(e, v_mul(e, x, f_from_exponent_field(e, biased_half)), f_power_of_two(e, rest));
}

/* A result under 1 is made 2^64 times too large, and any other is halved. Adding it to itself then
 * gives a number whose bits only need their exponent put right, or which has overflowed. Below the
 * normal range, the least normal number is added instead, as much too large. That rounds the result
 * where a subnormal ends, and leaves its bits at the bottom of the sum. */
val f_scale_anywhere(emitter *e, val x, val n, val rounded) {
  val zero = f_number(e, x, 0), least = f_number(e, x, ldexp(1, 65 - exponent_bias(x))), moved;
  val is_low = e->isa == LOWER_AVX512 ? v_lt(e, n, zero) : v_lt(e, rounded, f_rounder(e, x, 0));
  if (e->isa == LOWER_AVX512) {
    moved = f_scale(e, x, v_add(e, n, v_select(e, is_low, f_number(e, x, 64), f_number(e, x, -1))));
  } else {
    val factor = v_select(e, is_low, f_number(e, x, 0x1p64), f_number(e, x, 0.5));
    moved = v_mul(e, x, f_scale_normal(e, factor, rounded));
  }
  val sum = v_add(e, moved, f_at_least(e, moved, least));
  return v_bitcast(e, v_sub(e, bits_of(e, sum), bits_of(e, v_select(e, is_low, least, zero))),
                   x.type);
}

static float_parts split_avx512(emitter *e, val x) {
  enum { FROM_ONE_TO_TWO_OR_NAN_IF_NEGATIVE = 12 };
  val mode = v_int(e, FRIT_I32, FROM_ONE_TO_TWO_OR_NAN_IF_NEGATIVE);
  val mantissa = avx512(e, "mask.getmant", x, &mode, true);
  val exponent = avx512(e, "mask.getexp", x, NULL, true);
  val high = v_gt(e, mantissa, f_number(e, x, M_SQRT2));
  return (float_parts){v_select(e, high, v_mul(e, mantissa, f_number(e, x, 0.5)), mantissa),
                       v_select(e, high, v_add(e, exponent, f_number(e, x, 1)), exponent)};
}

/* The exponent field comes back as a float by way of the rounder's low bits, because SSE2 and AVX2
 * cannot convert 64-bit integers. */
float_parts f_split_normal(emitter *e, val x) {
  if (e->isa == LOWER_AVX512) return split_avx512(e, x);
  val one = bits_of(e, f_number(e, x, 1)), least = bits_of(e, f_number(e, x, M_SQRT1_2));
  val width = v_int(e, one.type, mantissa_bits(x));
  val shifted = v_add(e, bits_of(e, x), v_sub(e, one, least));
  val fraction = v_and(e, shifted, v_int(e, one.type, (INT64_C(1) << mantissa_bits(x)) - 1));
  val field = v_or(e, v_shr(e, shifted, width), bits_of(e, f_rounder(e, x, 0)));
  return (float_parts){v_bitcast(e, v_add(e, fraction, least), x.type),
                       v_sub(e, v_bitcast(e, field, x.type), f_biased_rounder(e, x))};
}

float_parts f_split(emitter *e, val x) {
  if (e->isa == LOWER_AVX512) return split_avx512(e, x);
  val zero = f_number(e, x, 0), infinity = f_number(e, x, INFINITY);
  val subnormal = v_lt(e, x, f_number(e, x, ldexp(1, 1 - exponent_bias(x))));
  float_parts parts =
      f_split_normal(e, v_select(e, subnormal, v_mul(e, x, f_number(e, x, 0x1p64)), x));
  val below = v_select(e, v_eq(e, x, zero), infinity, f_number(e, x, 64));
  val exponent = v_sub(e, parts.exponent, v_select(e, subnormal, below, zero));
  exponent = v_select(e, v_lt(e, x, infinity), exponent, x);
  parts.exponent = v_select(e, v_lt(e, x, zero), f_number(e, x, NAN), exponent);
  return parts;
}

val f_rough_reciprocal(emitter *e, val x) {
  if (e->isa == LOWER_AVX512 && x.type == FRIT_F32) return avx512(e, "rcp14", x, NULL, false);
  return v_div(e, f_number(e, x, 1), x);
}

val f_lookup(emitter *e, frit_type type, const double table[F_TABLE_SIZE], val index) {
  int lanes = v_native_lanes(e, type);
  val low = v_table(e, type, table, lanes);
  LLVMValueRef args[3] = {low.ref, bits_of(e, index).ref};
  if (type == FRIT_F32) {
    low.ref = v_call(e, "llvm.x86.avx512.permvar.sf.512", LLVMTypeOf(low.ref), args, 2);
  } else {
    args[2] = v_table(e, type, table + lanes, lanes).ref;
    low.ref = v_call(e, "llvm.x86.avx512.vpermi2var.pd.512", LLVMTypeOf(low.ref), args, 3);
  }
  return low;
}
