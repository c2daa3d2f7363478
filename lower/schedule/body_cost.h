/* What the estimates of stages and copies are made from: the cost of one pass through a body. */
#ifndef FRIT_LOWER_SCHEDULE_BODY_COST_H
#define FRIT_LOWER_SCHEDULE_BODY_COST_H

#include "lower/schedule/draft.h"

/* One pass through the body of a stage's loops. */
typedef struct body {
  double arithmetic, accesses; /* instructions */
  double depth;                /* of those, in a chain */
  double traffic;              /* cycles that loads and stores wait for a cache further out */
} body;

/* A stage, and how its lanes run. */
typedef struct costing {
  const draft *d;
  const stage_schedule *stage;
  double runs; /* in one run of the kernel */
  nest_size nest;
  int lanes, lane_dim;
  double vectors;
} costing;

static inline double instructions(body one) { return one.arithmetic + one.accesses; }

/* How often a stage runs in one run of its kernel. */
double runs_of(const draft *d, const plan_stage *stage);
costing costing_of(const draft *d, const stage_schedule *stage);

/* The vectors that `lanes` are computed in. */
double vectors_in(const draft *d, int lanes);
/* Half floats and small integers move in fewer vectors than they are computed in. */
double vectors_moved(const draft *d, int lanes, frit_type type);
/* The instructions to load or store lanes that lie `stride` elements apart. */
double access_instructions(const draft *d, const plan_value *array, int lanes, double stride,
                           bool writes);
/* The factor on each access to memory, when every pass runs under a mask. Tiles need none. */
double masking(const draft *d);
double tile_bytes_of(const schedule_array *array);

/* Adds a stage's reads and arithmetic to a body; and its stores. */
void add_terms(const costing *c, body *to, const plan_stage *stage);
void add_stores(const costing *c, body *to, const plan_stage *stage);

/* The cycles of a chain, less what the core overlaps of it with the `span` instructions after it.
 */
double exposed(const machine_units *units, double cycles, double span);
/* A body that makes `passes` in each run of the stage, and whose code is there `copies` times. */
estimate repeated(const costing *c, body one, double passes, double copies);

#endif
