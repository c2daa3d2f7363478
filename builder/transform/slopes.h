/* The derivatives of the maths functions of one operand, accurate over their whole range. */
#ifndef FRIT_BUILDER_TRANSFORM_SLOPES_H
#define FRIT_BUILDER_TRANSFORM_SLOPES_H

#include "builder/record.h"

/* The derivative of y = code(x). */
frit_op slope_of(ir_opcode code, frit_op x, frit_op y);

/* The second derivative at `x` of the function `method`, whose first is `slope`. */
frit_op slope_change(const char *method, frit_op x, frit_op slope);

#endif
