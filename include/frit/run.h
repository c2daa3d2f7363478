/* Running an executable, and asking about it.
 *
 * Any number of threads may run one executable at once. Queries give 0, false, NULL or an f32
 * scalar for a NULL executable or an index out of range. What they return lives as long as the
 * executable. */
#ifndef FRIT_RUN_H
#define FRIT_RUN_H

#include <frit/runtime.h>

FRIT_BEGIN_DECLS

/* Reads one array for each parameter and writes one for each result. Arrays are dense, row-major
 * unless declared otherwise, and aligned as their element type is; an empty one may be NULL.
 * A result may overlap arguments, but not another result. An argument that the code would
 * overwrite too early is copied first; see frit_options_set_in_place.
 * The arrays are in the host's memory; for a GPU, the call copies them there and back.
 * Refuses an executable that has run-time dimensions. */
FRIT_API bool frit_run(const frit_executable *executable, const void *const *args,
                       void *const *results, frit_error **error);

/* frit_run with a size for each run-time dimension, in the order of frit_executable_dimensions. */
FRIT_API bool frit_run_sized(const frit_executable *executable, frit_dims sizes,
                             const void *const *args, void *const *results, frit_error **error);

/* frit_run_sized with the caller's memory for intermediate values: at least
 * frit_executable_scratch_size bytes, at any alignment, that nothing else uses during the call.
 * On a GPU, scratch comes from frit's own pool there, and this memory is not used. */
FRIT_API bool frit_run_with_scratch(const frit_executable *executable, frit_dims sizes,
                                    const void *const *args, void *const *results, void *scratch,
                                    size_t scratch_size, frit_error **error);

/* No call may be in progress. NULL is allowed. */
FRIT_API void frit_executable_free(frit_executable *executable);

/* The computation's name. */
FRIT_API const char *frit_executable_name(const frit_executable *executable);

FRIT_API size_t frit_executable_parameter_count(const frit_executable *executable);
FRIT_API frit_shape frit_executable_parameter_shape(const frit_executable *executable,
                                                    size_t index);
/* "" for a parameter that was given no name. */
FRIT_API const char *frit_executable_parameter_name(const frit_executable *executable,
                                                    size_t index);
FRIT_API bool frit_executable_parameter_is_column_major(const frit_executable *executable,
                                                        size_t index);

FRIT_API size_t frit_executable_result_count(const frit_executable *executable);
FRIT_API frit_shape frit_executable_result_shape(const frit_executable *executable, size_t index);
FRIT_API bool frit_executable_result_is_column_major(const frit_executable *executable,
                                                     size_t index);

/* The strides that were declared, in bytes, or an empty list. One that was FRIT_ANY_STRIDE is now a
 * run-time dimension. */
FRIT_API frit_dims frit_executable_parameter_strides(const frit_executable *executable,
                                                     size_t index);
FRIT_API frit_dims frit_executable_result_strides(const frit_executable *executable, size_t index);

/* The negative extents that stand for run-time dimensions in the shapes above, in the order in
 * which the parameters first name them. After them come any strides that were left open. */
FRIT_API frit_dims frit_executable_dimensions(const frit_executable *executable);
FRIT_API const char *frit_executable_dimension_name(const frit_executable *executable,
                                                    size_t index);

#define FRIT_UNKNOWN_SIZE (-1)

/* `sizes` has an entry for each run-time dimension. This sets each that is FRIT_UNKNOWN_SIZE and
 * that follows from the dims of the arguments, one list for each parameter. It checks nothing. */
FRIT_API void frit_executable_find_sizes(const frit_executable *executable,
                                         const frit_dims *argument_dims, int64_t *sizes);

/* An extent of the shapes above, such as n - 1, at these sizes. FRIT_UNKNOWN_SIZE if a size that it
 * needs is unknown, or if it would be negative. */
FRIT_API int64_t frit_executable_extent(const frit_executable *executable, int64_t extent,
                                        frit_dims sizes);

/* The bytes of scratch for a call with these sizes, which are FRIT_SCALAR if there is no run-time
 * dimension. SIZE_MAX if frit_run_sized would refuse the sizes. */
FRIT_API size_t frit_executable_scratch_size(const frit_executable *executable, frit_dims sizes);

/* Kernels and library calls. One within a loop counts once. */
FRIT_API size_t frit_executable_kernel_count(const frit_executable *executable);

/* The width of the vectors that the code uses: 128, 256 or 512. */
FRIT_API int frit_executable_vector_bits(const frit_executable *executable);

/* The N of the cuda:N that the kernels run on. -1 for the CPU, and for NULL. */
FRIT_API int frit_executable_gpu(const frit_executable *executable);

/* The most threads that a call uses. */
FRIT_API int frit_executable_threads(const frit_executable *executable);

FRIT_END_DECLS

#endif
