/* Seeded random programs, each with arguments and with how far two modes may differ on it. */
#ifndef FRIT_TESTS_DIFFERENTIAL_GENERATE_H
#define FRIT_TESTS_DIFFERENTIAL_GENERATE_H

#include "tests/support/array.h"

/* What a program is drawn for, and compared with. */
typedef enum check {
  CHECK_VALUES,   /* the interpreter */
  CHECK_SIZES,    /* with run-time dimensions: the same program with static ones */
  CHECK_VMAP,     /* batched: a loop over the examples */
  CHECK_GRADIENT, /* differentiated: central differences in f64 */
  CHECK_ACCURACY, /* long sums in narrow floats, and their gradients: the same in f64 */
  CHECK_COUNT
} check;

/* Everything that decides a program. The last three make it smaller; they start as 0. */
typedef struct recipe {
  uint64_t seed;
  check check;
  bool on_gpu;
  uint64_t example; /* another number gives the same program with other arguments */
  uint64_t cuts;    /* a bit for each step whose results are replaced by arguments or constants */
  uint64_t results; /* a bit for each value to return, or 0 to leave that to chance */
  uint64_t limit;   /* the largest extent that is drawn, or 0 for any */
} recipe;

static inline int64_t recipe_limited(recipe r, int64_t extent) {
  return r.limit && extent > (int64_t)r.limit ? (int64_t)r.limit : extent;
}

/* Each part of a trial draws from a stream of its own, and so stays the same when the shrinker
 * changes another. Step i has the stream STREAM_STEPS + i. */
enum { STREAM_THEME, STREAM_CLAIM, STREAM_SETUP, STREAM_STEPS };
test_rng recipe_stream(recipe r, uint64_t stream);

/* An element may differ by absolute + relative * |element|. With both 0 it is exact. */
typedef struct allowance {
  double absolute, relative;
} allowance;

typedef struct random_program {
  const frit_computation *computation;
  test_arrays args;
  const allowance *allowances; /* for each result. A program for CHECK_GRADIENT has none */
  uint64_t results;            /* the values that it returns */
  int step_count, value_count;
} random_program;

/* The program lasts as long as test arrays do. */
random_program generate(recipe r);

#endif
