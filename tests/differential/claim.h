/* What a check asserts about a random program: a computation made from it, and what that must give.
 * The expectation never comes from the computation itself, but from a plainer or wider one. */
#ifndef FRIT_TESTS_DIFFERENTIAL_CLAIM_H
#define FRIT_TESTS_DIFFERENTIAL_CLAIM_H

#include "tests/differential/generate.h"
#include "tests/support/mode.h"

typedef struct claim claim;

/* Why a claim does not hold. */
typedef struct objection {
  char text[512];
} objection;

typedef bool claim_judge_fn(const claim *c, test_arrays results, objection *why);

struct claim {
  const frit_computation *computation; /* NULL if the check does not apply to the program */
  test_arrays args;
  claim_judge_fn *holds;
  test_arrays expected;
  const allowance *allowances; /* for each expected array */
  const void *evidence;        /* what else `holds` needs */
};

/* These last as long as test arrays do. After an error there is no computation. */
claim make_claim(recipe r, const random_program *program, frit_error **error);
claim claim_vmap(recipe r, const random_program *program, frit_error **error);
claim claim_gradient(recipe r, const random_program *program, frit_error **error);

/* The judge for most claims: each element is within its allowance of the expected one. */
claim_judge_fn matches_expected;

/* The interpreter's results for the program's plainest form: see restate.h. */
bool plain_results(const random_program *program, test_arrays args, test_arrays *results,
                   frit_error **error);

/* Random arrays, shaped like the floating-point ones of `arrays`, with parts in [low, high]. */
test_arrays draw_like_floats(test_arrays arrays, double low, double high, test_rng *rng);
test_arrays joined(test_arrays first, test_arrays second);

ir_label element_text(test_array array, size_t i);

#endif
