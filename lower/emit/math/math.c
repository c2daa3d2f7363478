/* Maths functions at any width. Those that use more than IEEE's arithmetic run on whole machine
 * vectors, so that a scalar and a lane of a vector take the same instructions. */
#include "lower/emit/math.h"

#include "lower/emit/math/float.h"
#include "lower/emit/math/functions.h"

/* Several vectors that go through each step together hide its latency. SLEEF and AVX-512's own
 * instructions take one at a time. */
static int lanes_at_once(const emitter *e, val x, bool is_inline) {
  int native = v_native_lanes(e, x.type);
  return is_inline && e->isa != LOWER_AVX512 && v_lanes(x) > native ? v_lanes(x) : native;
}

static val (*const inline_functions[OP_COUNT])(emitter *e, val x) = {
    [OP_EXP] = inline_exp, [OP_EXPM1] = inline_expm1, [OP_LOGISTIC] = inline_logistic,
    [OP_LOG] = inline_log, [OP_LOG1P] = inline_log1p, [OP_TANH] = inline_tanh,
    [OP_ERF] = inline_erf};

val by_vectors(emitter *e, ir_opcode code, const val *operands) {
  val x = operands[0], y = operands[ir_ops[code].arity - 1];
  int lanes = v_lanes(x), width = lanes_at_once(e, x, inline_functions[code]), count = 0;
  val vectors[V_MAX_LANES];
  for (int first = 0; first < lanes; first += width) {
    val parts[2] = {v_part(e, x, first, width)};
    if (ir_ops[code].arity == 2) parts[1] = v_part(e, y, first, width);
    vectors[count++] = inline_functions[code] ? inline_functions[code](e, parts[0])
                       : e->team              ? libdevice_function(e, code, parts)
                                              : sleef_function(e, code, parts);
  }
  return v_part(e, v_join(e, vectors, count), 0, lanes);
}

val emit_math(emitter *e, ir_opcode code, const val *operands) {
  val x = operands[0];
  if (code == OP_SQRT) return v_sqrt(e, x);
  if (code == OP_RSQRT) return v_div(e, f_number(e, x, 1), v_sqrt(e, x));
  if (!e->machine->units.has_fma) return by_vectors(e, code, operands);
  if (code == OP_SIN || code == OP_COS) return inline_wave(e, code, x);
  if (code == OP_REMAINDER) return inline_remainder(e, x, operands[1]);
  return code == OP_ERFC && x.type == FRIT_F32 ? inline_erfc(e, x) : by_vectors(e, code, operands);
}

float_parts emit_split(emitter *e, val x, bool normal) {
  int lanes = v_lanes(x), width = lanes_at_once(e, x, true), count = 0;
  val mantissas[V_MAX_LANES], exponents[V_MAX_LANES];
  for (int first = 0; first < lanes; first += width, count++) {
    float_parts parts = (normal ? f_split_normal : f_split)(e, v_part(e, x, first, width));
    mantissas[count] = parts.mantissa;
    exponents[count] = parts.exponent;
  }
  val mantissa = v_part(e, v_join(e, mantissas, count), 0, lanes);
  return (float_parts){mantissa, v_part(e, v_join(e, exponents, count), 0, lanes)};
}
