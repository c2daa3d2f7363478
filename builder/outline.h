/* Turning ops that a builder has already recorded into functions. Blocks get their bodies this way,
 * and so does a derivative that is taken in the middle of a builder. */
#ifndef FRIT_BUILDER_OUTLINE_H
#define FRIT_BUILDER_OUTLINE_H

#include "builder/record.h"

/* One function to make. */
typedef struct outline_part {
  const char *name;
  frit_ops results;
  size_t first_effect, end_effect; /* the nodes whose effects it takes on */
  const ir_function *function;     /* once made. It lives as long as the builder */
} outline_part;

/* Makes `parts` from the nodes from `first` on. Their functions all take `inputs`, then the earlier
 * values that any of them uses. It gives those, the captured values. */
frit_ops outline_since(frit_builder *builder, size_t first, frit_ops inputs, outline_part *parts,
                       size_t count);

/* The same from just the nodes that depend on `inputs`. They stay in the builder as well. */
frit_ops outline_dependents(frit_builder *builder, frit_ops inputs, outline_part *part);

#endif
