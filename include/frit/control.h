/* Calls, branches, loops and effects.
 *
 * A body is a computation built with a builder of its own, and may be freed once it is recorded.
 * It sees only its parameters, so values from outside are passed as operands. Where a function
 * takes `result_count`, it stores that many of the op's results. To write a body in place, and use
 * values from outside freely, see block.h. */
#ifndef FRIT_CONTROL_H
#define FRIT_CONTROL_H

#include <frit/builder.h>

FRIT_BEGIN_DECLS

/* Runs `callee` on `operands`. The compiler inlines it, unless it is large and used many times. */
FRIT_API void frit_call(frit_builder *builder, const frit_computation *callee, frit_ops operands,
                        frit_op *results, size_t result_count);

/* Applies `body`, from one scalar of each array to one scalar, at every position of `arrays`, which
 * have the same dims. */
FRIT_API frit_op frit_map(frit_ops arrays, const frit_computation *body);

/* Runs one of two computations on `operands`, as the bool scalar `predicate` says. */
FRIT_API void frit_if(frit_op predicate, const frit_computation *on_true,
                      const frit_computation *on_false, frit_ops operands, frit_op *results,
                      size_t result_count);

/* Runs branches[index] on `operands`. `index` is an i32 scalar; out of range, it picks the last. */
FRIT_API void frit_case(frit_op index, frit_computations branches, frit_ops operands,
                        frit_op *results, size_t result_count);

/* While `condition` gives true, replaces the carried values by the results of `body`. Both take
 * (carried..., fixed...). Stores the last carried values. `fixed` values are never copied. */
FRIT_API void frit_while(const frit_computation *condition, const frit_computation *body,
                         frit_ops carried, frit_ops fixed, frit_op *results);

/* For i from 0 to below the integer scalar `count`, replaces the carried values by the results of
 * body(i, carried..., fixed...). Stores the last carried values. */
FRIT_API void frit_for(frit_op count, const frit_computation *body, frit_ops carried,
                       frit_ops fixed, frit_op *results);

/* A loop along the first axis of sequences, from the far end if `reverse`.
 *
 * `body` maps (carried..., inputs...) to (carried..., outputs...). An input with one axis more than
 * the body's parameter is a sequence, of which each step gets one slice; there must be at least
 * one, and all of one length. Any other input is passed whole. The results are the last
 * carried values, then each output stacked along a new first axis, in the sequences' order. */
FRIT_API void frit_scan(const frit_computation *body, frit_ops carried, frit_ops inputs,
                        bool reverse, frit_op *results, size_t result_count);

/* Calls the host's function named `target`, which must be pure, and passes it the text `config`.
 * Its results have `shapes`. `derivative` maps the operands, then a tangent for each, to the
 * results' tangents. `config` and `derivative` may be NULL. */
FRIT_API void frit_custom_call(frit_builder *builder, const char *target, const char *config,
                               const frit_computation *derivative, frit_ops operands,
                               const frit_shape *shapes, frit_op *results, size_t result_count);

/* Effects. These are kept though nothing uses them, and run each time that the program reaches
 * them: once for each example under frit_vmap, and no more often under a derivative. */

/* frit_custom_call for a function that need not be pure, such as one that prints or reads a sensor.
 * Such calls run in the order in which they are recorded. */
FRIT_API void frit_effect(frit_builder *builder, const char *target, const char *config,
                          frit_ops operands, const frit_shape *shapes, frit_op *results,
                          size_t result_count);

/* Prints a line on the standard output, with the next of `values` in place of each "{}" in
 * `format`. Values that are left over follow it. A large array is cut short. */
FRIT_API void frit_debug_print(frit_builder *builder, const char *format, frit_ops values);

/* Ends the run with FRIT_ERROR_CUSTOM_CALL and `message` unless every element of the bool array
 * `holds` is true. It runs inside kernels, and costs about one comparison. A failure comes after
 * the frit_effect calls recorded before it, and before those after it. If several assertions
 * between two such calls would fail, any one of them is reported. */
FRIT_API void frit_assert(frit_op holds, const char *message);

FRIT_END_DECLS

#endif
