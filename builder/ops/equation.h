/* Reading an einsum equation against its operands. */
#ifndef FRIT_BUILDER_OPS_EQUATION_H
#define FRIT_BUILDER_OPS_EQUATION_H

#include "builder/ops/compose.h"

/* A label is a letter's place in ASCII order, or EQUATION_LETTERS + i for the i-th axis from the
 * end of an ellipsis. */
enum {
  EQUATION_LETTERS = 52,
  EQUATION_LABELS = EQUATION_LETTERS + FRIT_MAX_RANK,
  EQUATION_MAX_OPERANDS = 64
};

typedef struct einsum_equation {
  ir_list *inputs; /* for each operand, the label of each axis */
  ir_list output;
  ir_extent extents[EQUATION_LABELS]; /* an operand may have 1 instead */
} einsum_equation;

/* Fails unless `text` is well formed and fits the operands. */
bool equation_read(frit_builder *builder, const char *text, frit_ops operands,
                   einsum_equation *result);

#endif
