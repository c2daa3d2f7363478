/* Recording a computation: builders, parameters, and finishing.
 *
 * An op that fails returns a poisoned handle. Later ops pass it on, and frit_build reports the
 * first failure, so there is nothing to check in between. */
#ifndef FRIT_BUILDER_H
#define FRIT_BUILDER_H

#include <frit/error.h>

FRIT_BEGIN_DECLS

/* A builder for a computation called `name`. NULL when out of memory, which every call accepts. */
FRIT_API frit_builder *frit_builder_new(const char *name);

/* Frees the builder and its ops. Computations built from it stay valid. NULL is allowed. */
FRIT_API void frit_builder_free(frit_builder *builder);

/* The builder's first error, or NULL. The builder owns it. */
FRIT_API const frit_error *frit_builder_error(const frit_builder *builder);

/* The extent that stands for the run-time dimension `name`. A name means the same dimension in
 * every builder, so a loop's body can share it. */
FRIT_API int64_t frit_dimension(frit_builder *builder, const char *name);

/* The name of a run-time dimension, or NULL if `extent` is not one. */
FRIT_API const char *frit_dimension_name(int64_t extent);

/* Arithmetic on extents, each a number or a handle from these functions or frit_dimension. C's own
 * operators on a handle give nonsense, which ops refuse. Division rounds down, and gives 0 if a
 * run-time divisor turns out not to be positive. What ops need of the sizes, such as n >= 2 for an
 * extent of n - 2, is checked before each run. */
FRIT_API int64_t frit_extent_add(frit_builder *builder, int64_t a, int64_t b);
FRIT_API int64_t frit_extent_subtract(frit_builder *builder, int64_t a, int64_t b);
FRIT_API int64_t frit_extent_multiply(frit_builder *builder, int64_t a, int64_t b);
FRIT_API int64_t frit_extent_divide(frit_builder *builder, int64_t a, int64_t b);
FRIT_API int64_t frit_extent_minimum(frit_builder *builder, int64_t a, int64_t b);
FRIT_API int64_t frit_extent_maximum(frit_builder *builder, int64_t a, int64_t b);

/* Any extent as text, such as "2*n-1", for frit_text_free. NULL when out of memory. */
FRIT_API char *frit_extent_text(int64_t extent);

/* Declares the next argument. `name` may be NULL. */
FRIT_API frit_op frit_parameter(frit_builder *builder, const char *name, frit_type type,
                                frit_dims dims);

/* The inferred shape of `x`; an f32 scalar if `x` is poisoned. Any axis of that can
 * still be read, and has extent 1. */
FRIT_API frit_shape frit_op_shape(frit_op x);

/* Names the op that made `x`, for errors, dumps and profiles. Returns `x`. */
FRIT_API frit_op frit_named(frit_op x, const char *name);

/* The builder that recorded `x`, for functions that take ops and need to add a constant. */
FRIT_API frit_builder *frit_op_builder(frit_op x);

/* The computation that maps all parameters to `results`. The builder can go on recording. */
FRIT_API frit_computation *frit_build(frit_builder *builder, frit_ops results, frit_error **error);

/* Ops and executables that use the computation stay valid. NULL is allowed. */
FRIT_API void frit_computation_free(frit_computation *computation);

FRIT_END_DECLS

#endif
