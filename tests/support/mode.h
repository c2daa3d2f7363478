/* The ways to run a computation. Unlike program.h, this reports errors and needs no Check. */
#ifndef FRIT_TESTS_SUPPORT_MODE_H
#define FRIT_TESTS_SUPPORT_MODE_H

#include "tests/support/call.h"

/* The modes that this machine can run and FRIT_TEST_MODES allows: of interpreter, fused, aliased
 * (results share buffers with arguments), threads, unfused, 128-bit and 256-bit. The mode gpu, on
 * the simulator, runs only if it is named. */
size_t test_mode_count(void);
bool test_is_only_on_gpu(void);
const char *test_mode_name(size_t index);

/* Sets `*results`, or fails. Repeated calls on one computation compile it once for each mode. */
bool test_try_run(size_t index, const frit_computation *computation, test_arrays args,
                  test_arrays *results, frit_error **error);

/* Frees `computation` with the arrays, and returns it. */
const frit_computation *test_keep(frit_computation *computation);

#endif
