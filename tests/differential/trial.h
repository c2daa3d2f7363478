/* Trying random programs, and shrinking and reporting one that goes wrong. */
#ifndef FRIT_TESTS_DIFFERENTIAL_TRIAL_H
#define FRIT_TESTS_DIFFERENTIAL_TRIAL_H

#include "lower/strategy.h"
#include "tests/differential/claim.h"

#include <stdatomic.h>
#include <stdio.h>

/* A check is SKIPPED when its transform does not take the program, and the manual says so. */
typedef enum outcome { AGREED, SKIPPED, DISAGREED, FAILED, CRASHED, HUNG } outcome;

typedef struct verdict {
  outcome outcome;
  char stage[32]; /* "generator", "claim", "interpreter", "text", "optimizer" or "compiled" */
  objection detail;
  strategy_set strategies; /* that the compiled code used */
} verdict;

static inline bool went_wrong(const verdict *v) { return v->outcome > SKIPPED; }

/* trial.c */

/* Holds the stages to the recipe's claim, or just the one named, and stops at a fault. */
void try_here(recipe r, const char *only_stage, verdict *v);

/* series.c */

/* The programs of `count` seeds. Each gets one of `checks`, which has a bit for each. */
typedef struct series {
  uint64_t seed, count;
  unsigned checks;
  bool shrinks, on_gpu;
} series;

enum { ALL_CHECKS = (1 << CHECK_COUNT) - 1, MOST_JOBS = 256 };

/* What a run came to. Child processes add to it. */
typedef struct tally {
  atomic_size_t tried[CHECK_COUNT], skipped[CHECK_COUNT], faults;
  atomic_size_t drawn[STRATEGY_COUNT]; /* how many programs used each */
} tally;

recipe recipe_for(uint64_t seed, unsigned checks);

/* Tries a series in `jobs` child processes at once, and reports each fault to `out`. The tally
 * lasts as long as test arrays do. */
const tally *try_series(series s, int jobs, FILE *out);

/* try_here in a child process, which may crash or hang. */
verdict try_apart(recipe r, const char *only_stage);

/* shrink.c */

/* A smaller recipe that goes wrong in the same stage and in the same way. Updates `v`. */
recipe shrink(recipe r, verdict *v);

/* report.c. All that is not a program is printed as a comment in frit's text. */

const char *check_name(check c);

/* What happened, and how to replay it. */
void print_verdict(FILE *out, recipe r, const verdict *v);

/* How far a program is taken to print it: as it is drawn, what the check makes of it, its plan. */
typedef enum printed { UP_TO_PROGRAM, UP_TO_CLAIM, UP_TO_PLAN } printed;
void print_program(FILE *out, recipe r, printed how_far);

/* Both, as far as the program can be made. */
void report(FILE *out, recipe r, const verdict *v);

void print_tally(FILE *out, const tally *t);

#endif
