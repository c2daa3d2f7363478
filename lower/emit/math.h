/* Maths functions on values. */
#ifndef FRIT_LOWER_EMIT_MATH_H
#define FRIT_LOWER_EMIT_MATH_H

#include "ir/op.h"
#include "lower/emit/value.h"

/* An op of IR_CLASS_MATH on f32 or f64 operands with the same number of lanes. A lane's
 * result does not depend on the others or on how many there are. */
val emit_math(emitter *e, ir_opcode code, const val *operands);

/* x = mantissa * 2^exponent, with the mantissa between sqrt(1/2) and sqrt(2). For 0 and infinity
 * the exponent is -inf and inf. For a negative x or NaN, one of the two is NaN. */
typedef struct float_parts {
  val mantissa, exponent;
} float_parts;

/* If `x` is known to be `normal` and positive, the code is shorter. */
float_parts emit_split(emitter *e, val x, bool normal);

/* log(mantissa * 2^exponent), for a mantissa that emit_split gave, or any normal one. */
val emit_log_of_parts(emitter *e, float_parts parts);

#endif
