/* Values whose derivative is a rule of the user's. The composite with_derivative takes `count` such
 * values, then their inputs, and gives the values back. Its `derivative` maps the inputs, the
 * values, and a tangent for each floating-point input to the values' tangents. */
#ifndef FRIT_BUILDER_TRANSFORM_CUSTOM_RULE_H
#define FRIT_BUILDER_TRANSFORM_CUSTOM_RULE_H

#include "builder/transform/batch.h"

/* `values` with that rule, whatever they were computed from. Empty after a failure. */
frit_ops give_rule(frit_builder *builder, frit_ops values, frit_ops inputs,
                   const ir_function *rule);

/* The floats and complex numbers, in the builder's memory. */
frit_ops inexact_among(frit_builder *builder, frit_ops values);

frit_ops batch_with_derivative(const batch_step *s);

#endif
