/* Recording a computation again in a form that shares less with the one under test. Composites are
 * expanded afresh. */
#ifndef FRIT_TESTS_DIFFERENTIAL_RESTATE_H
#define FRIT_TESTS_DIFFERENTIAL_RESTATE_H

#include "tests/support/mode.h"

enum {
  STATIC_SIZES = 1,  /* each run-time dimension becomes the size that the arguments give it */
  WIDE_FLOATS = 2,   /* floats become f64, and complex numbers c128 */
  PLAIN_WINDOWS = 4, /* reduce_window becomes its definition: pad, windows and reduce */
};

/* Lasts as long as test arrays do. NULL after an error. */
const frit_computation *restate(const frit_computation *computation, test_arrays args,
                                unsigned changes, frit_error **error);

/* Copies of the arrays, in the types of WIDE_FLOATS. */
test_arrays widened(test_arrays arrays);

#endif
