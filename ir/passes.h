/* IR-to-IR passes. Each returns a new function with the same parameters and results, or NULL. */
#ifndef FRIT_IR_PASSES_H
#define FRIT_IR_PASSES_H

#include "ir/ir.h"

/* Inlines every call, folds, shares equal nodes and drops dead ones, in bodies too. With
 * `has_host`, calls that have a target become custom calls. */
ir_function *ir_optimize(const ir_function *function, bool has_host, frit_error **error);

/* The same function, with a replacement for each of the run-time `dimensions`. It is a shape error
 * if an op cannot take those. */
ir_function *ir_resize(const ir_function *function, ir_extents dimensions,
                       const ir_extent *replacements, frit_error **error);

/* The same function, which also fails where an op makes a NaN from operands that have none. */
ir_function *ir_check_nans(const ir_function *function, frit_error **error);

#endif
