/* Loops over several dimensions at once. A dimension that is one of the kernel's axes takes the
 * kernel's index instead of a loop. */
#ifndef FRIT_LOWER_EMIT_NEST_H
#define FRIT_LOWER_EMIT_NEST_H

#include "lower/emit/kernel.h"

typedef struct nest {
  kernel_emitter *k;
  const idx **at; /* receives the index of each dimension */
  RT_VECTOR(struct nest_level) levels;
  size_t open;
  bool started;
} nest;

typedef struct nest_level {
  int dim;
  loop form, running;
} nest_level;

/* Adds a dimension inside those added so far. Returns its loop for the caller to adjust, which is
 * valid until the next is added; or NULL if it needs none. */
loop *nest_add(nest *n, int dim, ir_extent extent, int axis);

/* Makes a loop run across lanes: `most`, or fewer if those cover it. */
void loop_in_lanes(loop *form, int most);

/* Gives the innermost loop up to `most` times its lanes, if it is long enough to fill them and runs
 * often. Returns its lanes. */
int widen_lanes(nest *n, int most);

/* A nest over dimensions [first, end) of `extents`, with the lanes on `lane_dim` innermost. */
nest nest_over(kernel_emitter *k, const idx **at, ir_extents extents, const int8_t *axis, int first,
               int end, int lane_dim);

/* Unrolls from the inside, within the kernel's budget, around a body of `cost` instructions.
 * Returns the cost of the whole, or -1 if some loop remains. */
int nest_unroll(nest *n, int cost);

bool nest_next(nest *n);

/* Room for the indices of `rank` dimensions, all 0. */
const idx **new_point(emitter *e, size_t rank);

#endif
