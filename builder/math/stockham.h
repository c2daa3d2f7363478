/* Unscaled Fourier transforms along the last axis, which is static and not empty. */
#ifndef FRIT_BUILDER_MATH_STOCKHAM_H
#define FRIT_BUILDER_MATH_STOCKHAM_H

#include "builder/math/formula.h"

/* The sign of the exponent. */
enum { STOCKHAM_FORWARD = -1, STOCKHAM_BACKWARD = 1 };

/* Whether a length's factors are all small enough for butterflies, and so need no chirp. */
bool stockham_is_direct(int64_t n);

formula_complex stockham_complex(formula_complex z, int sign);

/* From n real numbers to the first n / 2 + 1 frequencies, and back. */
formula_complex stockham_from_real(frit_op x);
frit_op stockham_to_real(formula_complex z, int64_t n);

#endif
