/* The functions behind emit_math, on whole machine vectors. */
#ifndef FRIT_LOWER_EMIT_MATH_FUNCTIONS_H
#define FRIT_LOWER_EMIT_MATH_FUNCTIONS_H

#include "ir/op.h"
#include "lower/emit/math/float.h"

/* Inline code. Its polynomials are minimax fits, rounded one coefficient at a time. */
val inline_exp(emitter *e, val x);
val inline_expm1(emitter *e, val x);
val inline_logistic(emitter *e, val x);
val inline_log(emitter *e, val x);
val inline_log1p(emitter *e, val x);
val inline_tanh(emitter *e, val x);
val inline_erf(emitter *e, val x);

/* inline_exp without its clamps, for an x whose result is normal. */
val inline_bounded_exp(emitter *e, val x);
/* For tanh: x is from 0 to 40, and a large result may be a few ULP off. */
val inline_bounded_expm1(emitter *e, val x);

/* These take any number of lanes, and need FMA. The first is OP_SIN or OP_COS; erfc is for f32. */
val inline_wave(emitter *e, ir_opcode code, val x);
val inline_remainder(emitter *e, val x, val y);
val inline_erfc(emitter *e, val x);

/* math.c: any other inline function, or else SLEEF's, on any number of lanes. */
val by_vectors(emitter *e, ir_opcode code, const val *operands);

/* Any other function, as a call to SLEEF, or on a GPU to libdevice. */
val sleef_function(emitter *e, ir_opcode code, const val *operands);
val libdevice_function(emitter *e, ir_opcode code, const val *operands);

static inline const char *c_function_name(ir_opcode code) {
  return code == OP_REMAINDER ? "fmod" : code == OP_POWER ? "pow" : ir_ops[code].name;
}

#endif
