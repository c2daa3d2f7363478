/* The arithmetic of a Fourier transform: roots of unity, and short transforms written out. */
#ifndef FRIT_BUILDER_MATH_BUTTERFLY_H
#define FRIT_BUILDER_MATH_BUTTERFLY_H

#include "builder/math/formula.h"
#include "runtime/fourier/roots.h"

enum { BUTTERFLY_MAX_RADIX = 23 };

/* The tables live in `builder`. False after any failure. */
bool roots_init(rt_roots *table, frit_builder *builder, int64_t n, int sign);

/* z exp(2 pi i eighths / 8), in fewer operations than a product. */
formula_complex butterfly_turn(formula_complex z, int eighths);

/* Replaces `radix` arrays with their discrete Fourier transform, element by element. The radix
 * divides the table's n, and is 2, 4, 8 or odd. */
void butterfly(formula_complex *z, int radix, const rt_roots *table);

#endif
