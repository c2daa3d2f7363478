/* Running a schedule's nests of loops. A dimension that is one of the kernel's axes takes the
 * kernel's index instead of a loop. */
#ifndef FRIT_LOWER_EMIT_NEST_H
#define FRIT_LOWER_EMIT_NEST_H

#include "lower/emit/gpu/team.h"
#include "lower/emit/interior.h"
#include "lower/emit/kernel.h"

typedef struct nest {
  kernel_emitter *k;
  const schedule_nest *form;
  const idx **at; /* receives the index of each dimension */
  loop *levels;   /* one for each of the form's loops */
  interior part;  /* of the loop that runs in lanes */
  alone one;
  size_t open;

  /* On a GPU, a team runs a nest between two barriers, and if no loop is in lanes, on one thread.
   * The next three change that. */
  bool is_joint;   /* no barriers; all threads run the body, and share out a loop in lanes */
  bool is_ordered; /* a barrier also ends each run of the loop in lanes */
  bool keeps_idle; /* see loop.keeps_idle */
  bool started;
} nest;

/* Sets the indices in `at` to where the nest starts. */
nest nest_of(kernel_emitter *k, const schedule_nest *form, const idx **at);

/* The same for a nest that only reads, or whose body deals out its own work to a team. */
nest joint_nest_of(kernel_emitter *k, const schedule_nest *form, const idx **at);

/* True once for each copy of the body that is to be emitted. After that it can start again. */
bool nest_next(nest *n);

/* Room for the indices of `rank` dimensions, all 0. */
const idx **new_point(emitter *e, size_t rank);

#endif
