/* Sliding windows and Fourier transforms. */
#ifndef FRIT_SIGNAL_H
#define FRIT_SIGNAL_H

#include <frit/types.h>

FRIT_BEGIN_DECLS

/* How a window slides. Each list has an item for every axis that it slides along, or is empty for
 * the default. The operand is first dilated, then padded. */
typedef struct frit_window {
  frit_dims strides;        /* the step from one window to the next; 1 */
  frit_dims low, high;      /* padding before and after the operand, which may be negative; 0 */
  frit_dims dilations;      /* the step between the elements of a window; 1 */
  frit_dims base_dilations; /* the step at which the operand's elements are spread out; 1 */
} frit_window;

/* What the axes of a convolution mean. A zeroed struct gives the defaults. */
typedef struct frit_convolution_axes {
  /* The batch axis, the feature axis, then the spatial axes. By default they are in that order,
   * unless the input's layout tag puts features last. */
  frit_dims input;
  /* The output feature axis, the input feature axis, then the spatial axes; by default in order. */
  frit_dims kernel;
  /* As `input`, and by default the same. */
  frit_dims output;
  /* The spatial axes, counted from 0, along which the window is read backwards. */
  frit_dims reversed;
  /* Splits the input's features, or its batch, into groups that each meet their own share of the
   * output features. 0 means 1, and only one of the two may be greater. */
  int64_t feature_groups, batch_groups;
} frit_convolution_axes;

/* StableHLO's convolution, which correlates: the kernel is not flipped. `window` describes the
 * spatial axes, and pads with zeros. `window` and `axes` may be NULL for the defaults. */
FRIT_API frit_op frit_convolution(frit_op input, frit_op kernel, const frit_window *window,
                                  const frit_convolution_axes *axes);

/* Reduces each window of `sizes`, one for every axis, as frit_reduce would, and stores one result
 * for each operand. The inits also fill the padding, so they should be identities of `body`.
 * `window` may be NULL. A window that makes a running fold of one operand takes linear time. */
FRIT_API void frit_reduce_window(frit_ops operands, frit_ops inits, const frit_computation *body,
                                 frit_dims sizes, const frit_window *window, frit_op *results);

/* The gradient of pooling. Each window of `operand` picks one of its elements, never padding:
 * select(a, b) tells whether a is kept against a later b. The window's element of `source` is then
 * folded by `scatter` into that position of the result, which has the operand's shape and starts
 * as `init` everywhere. `window` may be NULL, and may not have dilations of either kind. */
FRIT_API frit_op frit_select_and_scatter(frit_op operand, frit_op source, frit_op init,
                                         const frit_computation *select,
                                         const frit_computation *scatter, frit_dims sizes,
                                         const frit_window *window);

/* The discrete Fourier transform of complex numbers over the last `count` axes, in O(n log n) for
 * any static length, and its inverse, which divides by the number of elements. */
FRIT_API frit_op frit_fft(frit_op x, int64_t count);
FRIT_API frit_op frit_ifft(frit_op x, int64_t count);

/* The transform of f32 or f64 numbers. Of the last axis' n frequencies it keeps n / 2 + 1. */
FRIT_API frit_op frit_rfft(frit_op x, int64_t count);

/* The inverse of frit_rfft. `sizes` are the extents of the result's transformed axes. */
FRIT_API frit_op frit_irfft(frit_op x, frit_dims sizes);

FRIT_END_DECLS

#endif
