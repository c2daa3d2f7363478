/* Effects in code that a transform runs more often, or for more examples, than the program would.
 */
#ifndef FRIT_BUILDER_TRANSFORM_EFFECTS_H
#define FRIT_BUILDER_TRANSFORM_EFFECTS_H

#include "builder/transform/workspace.h"

/* `function` for running again on values that it has had already, as reverse mode does. */
const ir_function *without_effects(workspace *w, const ir_function *function);

#endif
