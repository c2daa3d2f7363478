/* The IR's elementwise ops on values. */
#ifndef FRIT_LOWER_EMIT_ELEMENTWISE_H
#define FRIT_LOWER_EMIT_ELEMENTWISE_H

#include "ir/ir.h"
#include "lower/emit/value.h"

val emit_elementwise(emitter *e, const ir_node *node, const val *operands);

/* Runs the scalar body of a reduce, scatter, sort or cumulative. `results` may be `arguments`. */
void emit_body(emitter *e, const ir_function *body, const val *arguments, val *results);

/* Runs a reducer on `values`, whose first half it replaces, one machine vector at a time, since
 * LLVM makes poor code of logic on wider ones. Unless it is -1, `position` names an i32
 * accumulator, as in argmax, that the body only compares and picks, and that is known to be less
 * than its term. */
void emit_reducer(emitter *e, const ir_function *body, val *values, int position);

#endif
