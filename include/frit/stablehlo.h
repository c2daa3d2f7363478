/* Reading StableHLO text, such as JAX's `jax.jit(f).lower(x).as_text()`.
 *
 * `text` need not end in a NUL, and may be freed after the call. Errors read
 * "file:line:column: message", with `file_name` as the file; NULL stands for "<text>". */
#ifndef FRIT_STABLEHLO_H
#define FRIT_STABLEHLO_H

#include <frit/error.h>

FRIT_BEGIN_DECLS

/* The target of JAX's Python callbacks, whose config is such as "{index = 0 : ui64}". Unlike other
 * custom calls it needs no handler. Compiled without one, it fails a run that reaches it. */
#define FRIT_JAX_CALLBACK "xla_ffi_python_cpu_callback"

/* The module's function `main`, or else its only public function. A tuple among its arguments or
 * results counts as its arrays, in order.
 *
 * Each `?` in an argument's shape becomes a run-time dimension, under JAX's name for it. Extents
 * that the program asserts to be equal become one dimension, and its other assertions are checked
 * by each run. If an op needs sizes that only a run would give, the error's code is
 * FRIT_ERROR_UNSUPPORTED, and frit_read_stablehlo_specialized can still read the program. */
FRIT_API frit_computation *frit_read_stablehlo(const char *text, size_t length,
                                               const char *file_name, frit_error **error);

/* Reads the program for arguments of exactly these `count` shapes. Its shape arithmetic and its
 * assertions are evaluated now, and the computation has no run-time dimension. */
FRIT_API frit_computation *frit_read_stablehlo_specialized(const char *text, size_t length,
                                                           const char *file_name,
                                                           const frit_shape *arguments,
                                                           size_t count, frit_error **error);

/* A self-checking program, as in StableHLO's own test data: `main` takes no arguments, and passes
 * what it computes to check.expect_eq, check.expect_close or check.expect_almost_eq. */
typedef struct frit_stablehlo_test frit_stablehlo_test;

/* A program that checks nothing is an error. */
FRIT_API frit_stablehlo_test *frit_read_stablehlo_test(const char *text, size_t length,
                                                       const char *file_name, frit_error **error);

/* What to run. The constants of `main`, and of the functions that it calls without arguments, have
 * become parameters, so that nothing can be folded away. The results are the actual and then the
 * expected value of each check. The test owns the computation. */
FRIT_API const frit_computation *frit_stablehlo_test_computation(const frit_stablehlo_test *test);

/* The arguments to run it on, which the test owns. */
FRIT_API const void *const *frit_stablehlo_test_arguments(const frit_stablehlo_test *test);

/* Whether the `results` of a run pass every check: expect_eq allows no difference, expect_close
 * 3 ULP and expect_almost_eq 0.001, and NaN matches NaN. If not, the error has the code
 * FRIT_ERROR_CUSTOM_CALL, and gives the check's location, the element and both values. */
FRIT_API bool frit_stablehlo_test_verify(const frit_stablehlo_test *test, void *const *results,
                                         frit_error **error);

/* NULL is allowed. */
FRIT_API void frit_stablehlo_test_free(frit_stablehlo_test *test);

FRIT_END_DECLS

#endif
