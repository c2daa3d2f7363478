/* sin, cos and remainder: functions that take a multiple of a period off their argument. That needs
 * FMA. Arguments too large for it to be accurate go to SLEEF, in a branch that is rarely taken. */
#include "lower/emit/flow.h"
#include "lower/emit/math/functions.h"

#include <math.h>

/* pi / 2 in three parts, each what rounding the ones before has left out. */
static const double quarter_turn[] = {0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54,
                                      -0x1.f1976b7ed8fbcp-110};

/* (sin(r) - r) / r^3 and (cos(r) - 1 + r^2 / 2) / r^4 in powers of r^2, for |r| <= pi / 4. */
static const f_series sin_tail = {.f64 = {-0.16666666666666632, 0.008333333333322476,
                                          -0.00019841269829839287, 2.755731369866375e-06,
                                          -2.5050758695651285e-08, 1.5896807959428962e-10}};
static const f_series cos_tail = {.f64 = {0.0416666666666666, -0.0013888888888874467,
                                          2.480158728966312e-05, -2.7557314397382414e-07,
                                          2.0875728630159245e-09, -1.1359893063712213e-11}};

/* (sin(r) - r) / r^3 for |r| <= pi / 2, to 35 bits. */
static const f_series rough_sin_tail = {.f64 = {-0.16666666625937648, 0.008333331099395257,
                                                -0.00019840866974133475, 2.7525319481850205e-06,
                                                -2.3887739865761843e-08}};

/* `x`, negated where bit `bit` of `source` is set. Both are f64. */
static val flip_by_bit(emitter *e, val x, val source, int bit) {
  val moved = v_shl(e, v_bitcast(e, source, FRIT_U64), v_int(e, FRIT_U64, 63 - bit));
  if (bit) moved = v_and(e, moved, v_int(e, FRIT_U64, INT64_MIN));
  return v_bitcast(e, v_xor(e, v_bitcast(e, x, FRIT_U64), moved), FRIT_F64);
}

/* In f64, as the sine of what is left after half turns. */
static val wave_f32(emitter *e, val narrow, bool is_cos) {
  val x = v_convert(e, narrow, FRIT_F64), rounder = f_rounder(e, x, 0), half = f_number(e, x, 0.5);
  val per_turn = f_number(e, x, M_1_PI);
  val rounded =
      is_cos ? v_add(e, v_fma(e, x, per_turn, half), rounder) : v_fma(e, x, per_turn, rounder);
  val turns = v_sub(e, rounded, rounder);
  if (is_cos) turns = v_sub(e, turns, half);
  for (int i = 0; i < 2; i++) x = v_fma(e, turns, f_number(e, x, -2 * quarter_turn[i]), x);
  val square = v_mul(e, x, x);
  val ratio = v_fma(e, square, f_polynomial(e, square, &rough_sin_tail), f_number(e, x, 1));
  return v_convert(e, flip_by_bit(e, v_mul(e, x, ratio), rounded, 0), FRIT_F32);
}

/* An angle as the sum of two numbers. */
typedef struct angle {
  val high, low;
} angle;

static angle less_quarter_turns(emitter *e, val x, val turns) {
  val exact = v_fma(e, turns, f_number(e, x, -quarter_turn[0]), x);
  val second = f_number(e, x, quarter_turn[1]), part = v_mul(e, turns, second);
  val high = v_sub(e, exact, part);
  val low =
      v_sub(e, v_sub(e, v_sub(e, exact, high), part), v_fma(e, turns, second, v_neg(e, part)));
  return (angle){high, v_fma(e, turns, f_number(e, x, -quarter_turn[2]), low)};
}

/* The sine or the cosine of what is left after quarter turns, whichever the quadrant calls for. */
static val wave_f64(emitter *e, val x, bool is_cos) {
  val size = v_abs(e, x), rounder = f_rounder(e, x, 0), one = f_number(e, x, 1);
  val rounded = v_fma(e, size, f_number(e, x, M_2_PI), rounder);
  angle r = less_quarter_turns(e, size, v_sub(e, rounded, rounder));
  val square = v_mul(e, r.high, r.high), half = v_mul(e, r.high, f_number(e, x, -0.5));
  val head = v_fma(e, half, r.high, one), lost = v_fma(e, half, r.high, v_sub(e, one, head));
  val sine = v_add(e, r.high,
                   v_fma(e, v_mul(e, r.high, square), f_polynomial(e, square, &sin_tail),
                         v_mul(e, r.low, head)));
  val cosine = v_add(e, head,
                     v_fma(e, v_mul(e, square, square), f_polynomial(e, square, &cos_tail),
                           v_fma(e, v_neg(e, r.high), r.low, lost)));
  val quadrant = is_cos ? v_add(e, rounded, one) : rounded;
  val is_odd = v_lt(e, v_shl(e, v_bitcast(e, quadrant, FRIT_I64), v_int(e, FRIT_I64, 63)),
                    v_int(e, FRIT_I64, 0));
  val y = flip_by_bit(e, v_select(e, is_odd, cosine, sine), quadrant, 1);
  return is_cos ? y : flip_by_bit(e, y, x, 63);
}

static val unless_hard(emitter *e, val is_hard, val easy, ir_opcode code, const val *operands) {
  var result = var_new(e, easy, v_lanes(easy));
  RARELY(e, v_any(e, is_hard))
  var_set(e, result, v_select(e, is_hard, by_vectors(e, code, operands), easy));
  return var_get(e, result);
}

val inline_wave(emitter *e, ir_opcode code, val x) {
  val easy = (x.type == FRIT_F32 ? wave_f32 : wave_f64)(e, x, code == OP_COS);
  return unless_hard(e, v_gt(e, v_abs(e, x), f_number(e, x, 0x1p28)), easy, code, &x);
}

/* The rounded quotient is the true one or one more, and the FMA is exact for the true one. */
val inline_remainder(emitter *e, val x, val y) {
  val a = v_abs(e, x), b = v_abs(e, y), zero = f_number(e, x, 0), quotient = v_div(e, a, b);
  val whole = v_intrinsic(e, "llvm.trunc", &quotient, 1);
  val is_over = v_lt(e, v_fma(e, v_neg(e, whole), b, a), zero);
  whole = v_sub(e, whole, v_select(e, is_over, f_number(e, x, 1), zero));
  val easy = v_copysign(e, v_fma(e, v_neg(e, whole), b, a), x);
  val is_easy = v_and(e, v_lt(e, quotient, f_either(e, x, 0x1p23, 0x1p52)),
                      v_lt(e, b, f_number(e, x, INFINITY)));
  return unless_hard(e, v_not(e, is_easy), easy, OP_REMAINDER, (val[]){x, y});
}
