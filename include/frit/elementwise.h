/* Ops on each element by itself.
 *
 * Operands broadcast against each other as in NumPy, and must have one type. Arithmetic is IEEE's,
 * and integers wrap. No input value traps. */
#ifndef FRIT_ELEMENTWISE_H
#define FRIT_ELEMENTWISE_H

#include <frit/builder.h>

FRIT_BEGIN_DECLS

/* Arithmetic */

/* On bools, add is or and multiply is and. */
FRIT_API frit_op frit_add(frit_op x, frit_op y);
FRIT_API frit_op frit_subtract(frit_op x, frit_op y);
FRIT_API frit_op frit_multiply(frit_op x, frit_op y);

/* Integers round toward zero. x / 0 has all bits set, and MIN / -1 is MIN. */
FRIT_API frit_op frit_divide(frit_op x, frit_op y);

/* Has the sign of `x`, like fmod. For integers, x rem 0 is x. */
FRIT_API frit_op frit_remainder(frit_op x, frit_op y);

/* An integer to a negative power is 0, unless it is 1 or -1. */
FRIT_API frit_op frit_power(frit_op x, frit_op y);

FRIT_API frit_op frit_negate(frit_op x);

/* Real for a complex `x`. */
FRIT_API frit_op frit_abs(frit_op x);

/* -1 or 1, and x / |x| for a complex `x`. Zeros and NaN stay as they are. */
FRIT_API frit_op frit_sign(frit_op x);

/* NaN if either operand is. */
FRIT_API frit_op frit_minimum(frit_op x, frit_op y);
FRIT_API frit_op frit_maximum(frit_op x, frit_op y);

/* minimum(maximum(x, low), high). */
FRIT_API frit_op frit_clamp(frit_op x, frit_op low, frit_op high);

/* To a whole number. Halves go away from zero in round, and to even in round_even. */
FRIT_API frit_op frit_floor(frit_op x);
FRIT_API frit_op frit_ceil(frit_op x);
FRIT_API frit_op frit_round(frit_op x);
FRIT_API frit_op frit_round_even(frit_op x);

/* Functions of floats. docs/numerics.md lists their accuracy, and which take complex numbers. */

FRIT_API frit_op frit_sqrt(frit_op x);
FRIT_API frit_op frit_rsqrt(frit_op x);
FRIT_API frit_op frit_cbrt(frit_op x);
FRIT_API frit_op frit_exp(frit_op x);
FRIT_API frit_op frit_exp2(frit_op x);
FRIT_API frit_op frit_expm1(frit_op x);
FRIT_API frit_op frit_log(frit_op x);
FRIT_API frit_op frit_log2(frit_op x);
FRIT_API frit_op frit_log1p(frit_op x);
FRIT_API frit_op frit_logistic(frit_op x);
FRIT_API frit_op frit_sin(frit_op x);
FRIT_API frit_op frit_cos(frit_op x);
FRIT_API frit_op frit_tan(frit_op x);
FRIT_API frit_op frit_asin(frit_op x);
FRIT_API frit_op frit_acos(frit_op x);
FRIT_API frit_op frit_atan(frit_op x);

FRIT_API frit_op frit_atan2(frit_op y, frit_op x);

FRIT_API frit_op frit_sinh(frit_op x);
FRIT_API frit_op frit_cosh(frit_op x);
FRIT_API frit_op frit_tanh(frit_op x);
FRIT_API frit_op frit_asinh(frit_op x);
FRIT_API frit_op frit_acosh(frit_op x);
FRIT_API frit_op frit_atanh(frit_op x);
FRIT_API frit_op frit_erf(frit_op x);
FRIT_API frit_op frit_erfc(frit_op x);
FRIT_API frit_op frit_lgamma(frit_op x);

/* Comparing and choosing */

/* These give bools. With a NaN, only not_equal is true. Complex numbers have no order. */
FRIT_API frit_op frit_equal(frit_op x, frit_op y);
FRIT_API frit_op frit_not_equal(frit_op x, frit_op y);
FRIT_API frit_op frit_less(frit_op x, frit_op y);
FRIT_API frit_op frit_less_equal(frit_op x, frit_op y);
FRIT_API frit_op frit_greater(frit_op x, frit_op y);
FRIT_API frit_op frit_greater_equal(frit_op x, frit_op y);

FRIT_API frit_op frit_select(frit_op predicate, frit_op on_true, frit_op on_false);

/* Bits */

/* Logical on bools, bitwise on integers. */
FRIT_API frit_op frit_and(frit_op x, frit_op y);
FRIT_API frit_op frit_or(frit_op x, frit_op y);
FRIT_API frit_op frit_xor(frit_op x, frit_op y);
FRIT_API frit_op frit_not(frit_op x);

FRIT_API frit_op frit_popcount(frit_op x);
FRIT_API frit_op frit_leading_zeros(frit_op x);

/* `count` has the type of `x`, and may be a scalar. A count that is negative or not below the
 * width shifts every bit out. frit_shift_right is arithmetic for a signed type and logical for an
 * unsigned one; the other two forms ignore the type's sign. */
FRIT_API frit_op frit_shift_left(frit_op x, frit_op count);
FRIT_API frit_op frit_shift_right(frit_op x, frit_op count);
FRIT_API frit_op frit_shift_right_logical(frit_op x, frit_op count);
FRIT_API frit_op frit_shift_right_arithmetic(frit_op x, frit_op count);

/* Counts wrap around the width. */
FRIT_API frit_op frit_rotate_left(frit_op x, frit_op count);
FRIT_API frit_op frit_rotate_right(frit_op x, frit_op count);

/* Types */

/* Floats truncate and saturate on the way to integers, with NaN as 0. Integers wrap. Complex to
 * real drops the imaginary part, and anything to bool is x != 0. */
FRIT_API frit_op frit_convert(frit_op x, frit_type type);

/* The same bits as an integer or float type of the same width. */
FRIT_API frit_op frit_bitcast(frit_op x, frit_type type);

/* c64 from two f32, or c128 from two f64. */
FRIT_API frit_op frit_complex(frit_op real, frit_op imaginary);

/* A float is its own real part, and its imaginary part is 0. */
FRIT_API frit_op frit_real(frit_op x);
FRIT_API frit_op frit_imag(frit_op x);

/* a * b + c on real floats, rounded once. */
FRIT_API frit_op frit_fma(frit_op a, frit_op b, frit_op c);

FRIT_END_DECLS

#endif
