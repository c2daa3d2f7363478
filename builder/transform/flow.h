/* Which values depend on which, seen through calls, branches and loops. */
#ifndef FRIT_BUILDER_TRANSFORM_FLOW_H
#define FRIT_BUILDER_TRANSFORM_FLOW_H

#include "builder/transform/workspace.h"

typedef enum flow_kind {
  FLOW_VALUES,     /* any influence, also on which way a branch or a loop goes */
  FLOW_DERIVATIVES /* only along paths whose derivative need not be zero */
} flow_kind;

/* Whether a node's results may differ between the examples of a batch, though its operands do not.
 */
static inline bool flow_starts_at(const workspace *w, const ir_node *node) {
  return w->repeats_effects && node->effects;
}

/* The values of `function`, by id, that depend on the marked parameters. */
const bool *flow_from(workspace *w, flow_kind kind, const ir_function *function,
                      const bool *parameters);

/* The values of `function`, by id, that the marked results depend on. */
const bool *flow_into(workspace *w, flow_kind kind, const ir_function *function,
                      const bool *results);

/* The same across one node. A carried value of a loop is marked if it is at any step. */
const bool *flow_results(workspace *w, flow_kind kind, const ir_node *node, const bool *operands);
const bool *flow_operands(workspace *w, flow_kind kind, const ir_node *node, const bool *results);

#endif
