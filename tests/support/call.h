/* One run of a computation on test arrays. Run-time dimensions are bound from the arguments'
 * shapes, and results and scratch are poisoned first. */
#ifndef FRIT_TESTS_SUPPORT_CALL_H
#define FRIT_TESTS_SUPPORT_CALL_H

#include "tests/support/array.h"
#include "tests/support/guard.h"

#include <frit/error.h>

/* Where compiled code finds its arrays, and what they hold at first. */
typedef struct test_memory {
  test_placement placement;
  test_poison poison;
  bool aliased; /* results share buffers with arguments of their size */
} test_memory;

/* These set `*results`, or fail. `executable` was compiled from `computation`. */
bool test_try_call(const frit_executable *executable, const frit_computation *computation,
                   test_arrays args, test_memory memory, test_arrays *results, frit_error **error);
bool test_try_interpret(const frit_computation *computation, test_arrays args, test_arrays *results,
                        frit_error **error);

/* `dims` with each run-time dimension at the size that `args` give it. */
ir_list test_bound_dims(const frit_computation *computation, test_arrays args, frit_dims dims);

#endif
