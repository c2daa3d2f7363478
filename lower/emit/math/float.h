/* What the inline functions are built from. Values are f32 or f64, whole machine vectors wide; on
 * AVX-512 just one. */
#ifndef FRIT_LOWER_EMIT_MATH_FLOAT_H
#define FRIT_LOWER_EMIT_MATH_FLOAT_H

#include "lower/emit/math.h"

static inline val f_number(emitter *e, val like, double number) {
  return v_float(e, like.type, number);
}

/* A constant that differs with the precision. */
static inline val f_either(emitter *e, val like, double for_f32, double for_f64) {
  return f_number(e, like, like.type == FRIT_F32 ? for_f32 : for_f64);
}

/* log(2) in two parts. The first is short enough that its product with an exponent is exact. */
static inline val f_ln2_high(emitter *e, val like) {
  return f_either(e, like, 0x1.62ep-1, 0x1.62e42feep-1);
}
static inline val f_ln2_low(emitter *e, val like) {
  return f_either(e, like, 0x1.0bfbe8p-15, 0x1.a39ef35793c76p-33);
}

/* A polynomial's coefficients for each precision, from the constant term up to the first 0. */
enum { F_MOST_TERMS = 17 };
typedef struct f_series {
  double f32[F_MOST_TERMS + 1], f64[F_MOST_TERMS + 1];
} f_series;

val f_polynomial(emitter *e, val x, const f_series *series);
/* With its even and odd terms apart, which halves the latency but rounds a little more. */
val f_split_polynomial(emitter *e, val x, const f_series *series);

/* These keep a NaN in `x`. */
val f_at_most(emitter *e, val x, val bound);
val f_at_least(emitter *e, val x, val bound);

/* Adding this to a small number rounds it to a multiple of 2^-fraction_bits, and leaves that
 * multiple in the sum's low bits. */
val f_rounder(emitter *e, val like, int fraction_bits);

/* The same for whole numbers, with the exponent's bias added to those bits. */
val f_biased_rounder(emitter *e, val like);
/* The float whose exponent field is the low bits of `x`. */
val f_from_exponent_field(emitter *e, val x);

/* 2^n, for a whole n at which that is a normal number. */
val f_power_of_two(emitter *e, val n);

/* x * 2^n where that is normal, for the n in the low bits of `rounded`. */
val f_scale_normal(emitter *e, val x, val rounded);

/* x * 2^n, for x near 1 and a whole n of up to twice the normal range. AVX-512 takes floor(n). */
val f_scale(emitter *e, val x, val n);

/* The same for an `x` near 1, with n both as a float and in the low bits of `rounded`. It does no
 * arithmetic on subnormal numbers, which some CPUs take 100 cycles over. */
val f_scale_anywhere(emitter *e, val x, val n, val rounded);

float_parts f_split(emitter *e, val x);
float_parts f_split_normal(emitter *e, val x);

/* 1 / x to more than half the precision. */
val f_rough_reciprocal(emitter *e, val x);

/* table[i], where i is the low four bits of `index`, of any type as wide. AVX-512 only. */
enum { F_TABLE_SIZE = 16 };
val f_lookup(emitter *e, frit_type type, const double table[F_TABLE_SIZE], val index);

#endif
