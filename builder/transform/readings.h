/* A loop's step often reads only a few elements of a large array that it carries. Reverse mode then
 * saves those, its *readings*, and not the array. */
#ifndef FRIT_BUILDER_TRANSFORM_READINGS_H
#define FRIT_BUILDER_TRANSFORM_READINGS_H

#include "builder/transform/workspace.h"

/* Whether all that the results of `function` need from a parameter passes through a few small
 * values, none of which depends on the `late` parameters. If so, marks those in `readings`, by id.
 */
bool find_readings(workspace *w, const ir_function *function, size_t parameter, const bool *late,
                   bool *readings);

/* The marked values, in order. */
frit_ops marked_values(workspace *w, const ir_function *function, const bool *readings);

/* Records `function`, and gives the marked values. */
frit_ops record_readings(workspace *w, frit_builder *builder, const ir_function *function,
                         frit_ops arguments, const bool *readings);

/* Records `function` with `known` in place of the marked values, and gives its results. */
frit_ops record_with_readings(workspace *w, frit_builder *builder, const ir_function *function,
                              frit_ops arguments, const bool *readings, frit_ops known);

#endif
