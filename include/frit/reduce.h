/* Ops along axes: reductions, running folds and sorting.
 *
 * A reduction drops the axes that it folds; with no axes it folds nothing. Indices are i32, so an
 * op that gives them takes an axis of at most INT32_MAX elements. */
#ifndef FRIT_REDUCE_H
#define FRIT_REDUCE_H

#include <frit/builder.h>

FRIT_BEGIN_DECLS

/* Every axis of `x`, as in frit_sum(x, frit_all_axes(x)). The list is never freed. */
FRIT_API frit_dims frit_all_axes(frit_op x);

/* Folds `axes` with `body`, which maps two scalars to one and is taken to be associative. It
 * need not commute: each result folds the scalar `init`, then its elements in row-major order.
 * `init` need not be an identity. Arithmetic on f16 and bf16 is done in f32, and rounded once. */
FRIT_API frit_op frit_reduce(frit_op x, frit_op init, frit_dims axes, const frit_computation *body);

/* Folds N arrays of the same dims together, and stores N results. `body` maps N accumulators, then
 * N elements, to N accumulators. */
FRIT_API void frit_reduce_n(frit_ops arrays, frit_ops inits, frit_dims axes,
                            const frit_computation *body, frit_op *results);

/* Of no elements: 0, 1 and NaN. f16 and bf16 accumulate in f32. */
FRIT_API frit_op frit_sum(frit_op x, frit_dims axes);
FRIT_API frit_op frit_product(frit_op x, frit_dims axes);
FRIT_API frit_op frit_mean(frit_op x, frit_dims axes);

/* The sum of squared deviations from the mean, over the number of elements less `correction`: 0 for
 * a population, and 1 for a sample. */
FRIT_API frit_op frit_variance(frit_op x, frit_dims axes, int64_t correction);

/* Row s of the `count` rows is the sum of the values whose entry in `segments` is s. That has the
 * leading dims of `values`, in any order. Entries out of range are skipped. */
FRIT_API frit_op frit_segment_sum(frit_op values, frit_op segments, int64_t count);

/* How often each integer from 0 to below `count` occurs in `x`, as i32. */
FRIT_API frit_op frit_bincount(frit_op x, int64_t count);

/* NaN if any element is. Of no elements: the type's greatest and least value. */
FRIT_API frit_op frit_min(frit_op x, frit_dims axes);
FRIT_API frit_op frit_max(frit_op x, frit_dims axes);

/* For bools. */
FRIT_API frit_op frit_any(frit_op x, frit_dims axes);
FRIT_API frit_op frit_all(frit_op x, frit_dims axes);

/* The index of the first NaN, or else of the first least or greatest element. */
FRIT_API frit_op frit_argmin(frit_op x, int64_t axis);
FRIT_API frit_op frit_argmax(frit_op x, int64_t axis);

/* log(sum(exp(x))), without overflow. */
FRIT_API frit_op frit_logsumexp(frit_op x, frit_dims axes);

/* exp(x) / sum(exp(x)) and its logarithm, without overflow. They keep the dims of `x`. */
FRIT_API frit_op frit_softmax(frit_op x, frit_dims axes);
FRIT_API frit_op frit_log_softmax(frit_op x, frit_dims axes);

/* The running fold by `body` along `axis`, each element included, from the far end if `reverse`. */
FRIT_API frit_op frit_cumulative(frit_op x, int64_t axis, bool reverse,
                                 const frit_computation *body);

FRIT_API frit_op frit_cumsum(frit_op x, int64_t axis);
FRIT_API frit_op frit_cumprod(frit_op x, int64_t axis);
FRIT_API frit_op frit_cummin(frit_op x, int64_t axis);
FRIT_API frit_op frit_cummax(frit_op x, int64_t axis);

/* Sorts N arrays of the same dims together, stably, and stores N results. `body` takes two scalars
 * from each array, (a0, b0, a1, b1, ...), and says whether a comes before b. */
FRIT_API void frit_sort(frit_ops arrays, int64_t axis, const frit_computation *body,
                        frit_op *results);

/* The elements in order, and the indices that put them so. Equal elements keep their order. -0 is
 * less than +0, and every NaN is greater than infinity. */
FRIT_API frit_op frit_sorted(frit_op x, int64_t axis, bool descending);
FRIT_API frit_op frit_argsort(frit_op x, int64_t axis, bool descending);

typedef struct frit_top_k_result {
  frit_op values, indices;
} frit_top_k_result;

/* The `k` greatest elements along the last axis, greatest first, and of equal ones the earliest.
 * Floats are in IEEE's total order, as in XLA: a NaN with its sign bit set is least. */
FRIT_API frit_top_k_result frit_top_k(frit_op x, int64_t k);

/* For each of `values`, how many elements of the ascending vector `sorted` are less, or with
 * `right_side`, are not greater. NaN is greater than infinity. */
FRIT_API frit_op frit_searchsorted(frit_op sorted, frit_op values, bool right_side);

/* At each of `x`, the line through the points (xs[i], ys[i]), for ascending `xs`. Past an end it is
 * that end's value. */
FRIT_API frit_op frit_interpolate(frit_op x, frit_op xs, frit_op ys);

FRIT_END_DECLS

#endif
