/* The types in which folds accumulate, where the elements' own would lose most of the answer: bf16
 * cannot count past 256, nor f32 past 2^24. */
#ifndef FRIT_IR_ACCUMULATE_H
#define FRIT_IR_ACCUMULATE_H

#include "ir/ir.h"

/* Terms from which a sum may not simply add one after another. */
enum { IR_LONG_SUM = 1024 };

/* f32 for f16 and bf16, f64 for f32, and c128 for c64. Any other type is its own. */
frit_type ir_wider_type(frit_type type);

/* Whether accumulator `i` is a sum of floats or complex numbers that the others do not depend on.
 */
bool ir_reducer_is_sum(const ir_function *reducer, size_t i);

/* The type in which a node computes what its body says to compute in `type`:
 * - reduce and cumulative compute f16 and bf16 in f32, unless the body rounds nothing;
 * - so does a scatter that adds several windows, and a long one also adds f32 in f64. */
frit_type ir_accumulator_type(const ir_node *node, frit_type type);

/* Whether that differs for any result. False for a node that is none of those ops. */
bool ir_accumulates_wider(const ir_node *node);

/* Records the node's body in those types into the empty `wide`, and returns its results. A failure
 * is left in `wide`. */
frit_ops ir_widen_body(const ir_node *node, ir_function *wide);

#endif
