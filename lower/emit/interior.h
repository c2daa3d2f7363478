/* Emitting the body of a loop again for the interior of its axis. Pads, joins and clamped indices
 * test where each lane is, and away from the edges those tests have a known outcome.
 *
 *   for (interior part = interior_of(e, first, lanes, extent, wanted); interior_next(&part);)
 *     ...the body, for the vector that starts at part.first...
 *
 * The first copy holds anywhere, and shows which tests the body makes. Up to two more are for
 * ranges of the axis in which those fold away. */
#ifndef FRIT_LOWER_EMIT_INTERIOR_H
#define FRIT_LOWER_EMIT_INTERIOR_H

#include "lower/emit/index.h"

/* The comparisons with 0 that ranges could not settle. */
typedef struct open_tests {
  RT_VECTOR(const idx *) gaps;
} open_tests;

typedef struct settled_test {
  const idx *gap;
  bool is_less; /* whether `gap` is below 0 */
  const struct settled_test *next;
} settled_test;

typedef struct interior {
  emitter *e;
  const idx *first;
  bool splits;
  bool is_open;       /* the axis has a run-time length */
  size_t outer_atoms; /* how many index atoms there were before the body */
  const settled_test *outer_settled;

  int copies, seeds;
  const atom *position;  /* `first` over `unit` */
  int64_t unit, covered; /* positions below `covered` have a copy already */
  open_tests tests, *outer_tests;
  LLVMBasicBlockRef dispatch, anywhere, after;
} interior;

/* Without `wanted` there is just one copy. */
interior interior_of(emitter *e, const idx *first, int lanes, const idx *extent, bool wanted);
bool interior_next(interior *self);

#endif
