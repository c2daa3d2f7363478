/* Making arrays, and moving their elements: constants, views, indexing and layout tags.
 *
 * An extent, a start, a limit or a padding may be a run-time one, from frit_dimension or from
 * frit_extent_add and its kin. */
#ifndef FRIT_ARRAY_H
#define FRIT_ARRAY_H

#include <frit/builder.h>

FRIT_BEGIN_DECLS

/* Constants */

/* A copy of the dense, row-major array at `data`. `dims` must be static. */
FRIT_API frit_op frit_constant(frit_builder *builder, frit_type type, frit_dims dims,
                               const void *data);

/* `value` rounded to `type`. For an integer type it is truncated, and saturates. */
FRIT_API frit_op frit_scalar(frit_builder *builder, frit_type type, double value);

/* `value` with all its 64 bits, wrapped to an integer type's width. Cast a uint64_t to pass it. */
FRIT_API frit_op frit_scalar_int(frit_builder *builder, frit_type type, int64_t value);

FRIT_API frit_op frit_scalar_complex(frit_builder *builder, frit_type type, double real,
                                     double imaginary);

/* frit_scalar, but an error if `value` does not fit: for an integer type or bool, unless it is one
 * of that type's values, and for a float, if it is finite and rounds to an infinity. */
FRIT_API frit_op frit_number(frit_builder *builder, frit_type type, double value);

/* frit_scalar in the builder and type of `x`: frit_multiply(x, frit_scalar_like(x, 2)). */
FRIT_API frit_op frit_scalar_like(frit_op x, double value);

/* An array that holds `value` everywhere. To fill with any other scalar, use frit_broadcast. */
FRIT_API frit_op frit_full(frit_builder *builder, frit_type type, frit_dims dims, double value);

/* These have the type, dims and layout tag of `x`, and do not read it. */
FRIT_API frit_op frit_full_like(frit_op x, double value);
FRIT_API frit_op frit_zeros_like(frit_op x);

/* Each element is its own index along `axis`. */
FRIT_API frit_op frit_iota(frit_builder *builder, frit_type type, frit_dims dims, int64_t axis);

/* Ones where the last two indices agree, and zeros elsewhere. */
FRIT_API frit_op frit_eye(frit_builder *builder, frit_type type, frit_dims dims);

/* The product of `dims`, which may hold run-time dimensions, as an i64 scalar. */
FRIT_API frit_op frit_size(frit_builder *builder, frit_dims dims);

/* The extent of one axis of `x`, as an i64 scalar. */
FRIT_API frit_op frit_dimension_size(frit_op x, int64_t axis);

/* Views. They are index arithmetic in the kernel that reads them. */

/* Stores `values.count` results, each equal to its operand. When such a value is an argument and a
 * result, and the caller passes one buffer for both, nothing is copied. */
FRIT_API void frit_identity_n(frit_ops values, frit_op *results);

/* Stretches `x` to `dims` as NumPy does: the last axes line up, and those of extent 1 repeat. */
FRIT_API frit_op frit_broadcast(frit_op x, frit_dims dims);

/* Axis i of `x` becomes axis axes[i] of the result, and has its extent or 1. */
FRIT_API frit_op frit_broadcast_in_dim(frit_op x, frit_dims dims, frit_dims axes);

/* The same elements in row-major order, under other dims. One of them may be FRIT_INFER. */
FRIT_API frit_op frit_reshape(frit_op x, frit_dims dims);

/* Adds an axis of extent 1, which is `axis` of the result. */
FRIT_API frit_op frit_expand_dims(frit_op x, int64_t axis);

/* Drops an axis of extent 1. */
FRIT_API frit_op frit_squeeze(frit_op x, int64_t axis);

/* Axis i of the result is axis axes[i] of `x`. */
FRIT_API frit_op frit_transpose(frit_op x, frit_dims axes);

/* Every strides[i]-th index in [starts[i], limits[i]) of each axis. Empty `strides` are all 1. A
 * negative start or limit counts from the end. */
FRIT_API frit_op frit_slice(frit_op x, frit_dims starts, frit_dims limits, frit_dims strides);

/* Slices the last `starts.count` axes, and keeps the others whole. */
FRIT_API frit_op frit_slice_minor(frit_op x, frit_dims starts, frit_dims limits);

/* Indices [start, limit) of one axis. */
FRIT_API frit_op frit_slice_axis(frit_op x, int64_t axis, int64_t start, int64_t limit);

/* One index of `axis`, which is dropped. A negative index counts from the end. */
FRIT_API frit_op frit_at(frit_op x, int64_t axis, int64_t index);

/* Gives a reduction its `axes` back with extent 1, so that it broadcasts against its operand. */
FRIT_API frit_op frit_keep_dims(frit_op reduced, frit_dims axes);

/* Moves each element `shift` places up `axis`. Those that pass an end come back at the other. */
FRIT_API frit_op frit_roll(frit_op x, int64_t axis, int64_t shift);

FRIT_API frit_op frit_reverse(frit_op x, frit_dims axes);

/* The elements whose indices agree on two axes of one extent. `first` must come before `second`,
 * which is dropped. */
FRIT_API frit_op frit_diagonal(frit_op x, int64_t first, int64_t second);

/* Sliding windows. Each of the ascending `axes` comes to count windows, and gains a trailing axis
 * within the window: result[.., w, .., j] = x[.., w * stride + j * dilation, ..]. */
FRIT_API frit_op frit_windows(frit_op x, frit_dims axes, frit_dims sizes, frit_dims strides,
                              frit_dims dilations);

/* Layout tags */

/* `x` under another tag, or under none. No element moves. */
FRIT_API frit_op frit_with_layout(frit_op x, frit_layout layout);

/* frit_transpose, with the result tagged `layout`. FRIT_LAYOUT_NONE keeps the tag of `x`. */
FRIT_API frit_op frit_permute(frit_op x, frit_dims axes, frit_layout layout);

/* Permutes `x` from the layout that it is tagged with to `layout`. */
FRIT_API frit_op frit_convert_layout(frit_op x, frit_layout layout);

/* Joining and padding */

FRIT_API frit_op frit_concatenate(frit_ops arrays, int64_t axis);

/* Joins arrays of one shape along a new axis, which is `axis` of the result. */
FRIT_API frit_op frit_stack(frit_ops arrays, int64_t axis);

/* Puts low[i] copies of the scalar `value` before axis i, high[i] after it and interior[i] between
 * its elements. A negative `low` or `high` cuts instead. Empty `interior` is all 0. */
FRIT_API frit_op frit_pad(frit_op x, frit_op value, frit_dims low, frit_dims high,
                          frit_dims interior);

/* Pad each axis with copies of its first and last element, or with those from its other end. An
 * axis wraps around at most once. */
FRIT_API frit_op frit_pad_edge(frit_op x, frit_dims low, frit_dims high);
FRIT_API frit_op frit_pad_wrap(frit_op x, frit_dims low, frit_dims high);

/* Indexing by values. An index that would read out of bounds is clamped. */

/* The block of `sizes` at `starts`, an integer scalar for each axis. */
FRIT_API frit_op frit_dynamic_slice(frit_op x, frit_ops starts, frit_dims sizes);

/* `x` with the block at `starts` replaced by `update`. The starts are clamped so that it fits. */
FRIT_API frit_op frit_dynamic_update_slice(frit_op x, frit_op update, frit_ops starts);

/* Picks `indices` along `axis`, which their dims replace. */
FRIT_API frit_op frit_take(frit_op x, frit_op indices, int64_t axis);

/* result[.., i, ..] = x[.., indices[.., i, ..], ..]. The dims agree on every other axis. */
FRIT_API frit_op frit_take_along_axis(frit_op x, frit_op indices, int64_t axis);

/* `x` with `updates` added or stored where frit_take would read. `updates` is broadcast to the dims
 * that frit_take would give. An index out of range is skipped, and of equal ones the last is
 * stored. */
FRIT_API frit_op frit_scatter_add(frit_op x, frit_op indices, frit_op updates, int64_t axis);
FRIT_API frit_op frit_scatter_set(frit_op x, frit_op indices, frit_op updates, int64_t axis);

/* StableHLO's dimension numbers for gather and scatter. These axes are never negative. */
typedef struct frit_index_axes {
  frit_dims window_axes;    /* offset_dims, update_window_dims */
  frit_dims collapsed_axes; /* collapsed_slice_dims, inserted_window_dims */
  frit_dims operand_batch;  /* operand_batching_dims, input_batching_dims */
  frit_dims index_batch;    /* start_indices_batching_dims, scatter_indices_batching_dims */
  frit_dims index_map;      /* start_index_map, scatter_dims_to_operand_dims */
  int64_t index_axis;       /* index_vector_dim */
} frit_index_axes;

/* StableHLO's gather: a slice of `sizes` at each start in `indices`. */
FRIT_API frit_op frit_gather(frit_op x, frit_op indices, const frit_index_axes *axes,
                             frit_dims sizes);

/* StableHLO's scatter. `body` maps the scalars (old, update) to the new element. Updates apply in
 * row-major order of the indices, and a window that is partly out of bounds is dropped. */
FRIT_API frit_op frit_scatter(frit_op x, frit_op indices, frit_op updates,
                              const frit_index_axes *axes, const frit_computation *body);

/* Scatters into N arrays at once, and stores N results. `body` takes N old elements, then N
 * updates. */
FRIT_API void frit_scatter_n(frit_ops arrays, frit_op indices, frit_ops updates,
                             const frit_index_axes *axes, const frit_computation *body,
                             frit_op *results);

FRIT_END_DECLS

#endif
