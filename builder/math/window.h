/* Sliding a window over an array: what convolution, reduce_window and select_and_scatter share. */
#ifndef FRIT_BUILDER_MATH_WINDOW_H
#define FRIT_BUILDER_MATH_WINDOW_H

#include "builder/ops/compose.h"

#include <frit/signal.h>

/* The attributes that stand for `window`, which may be NULL. */
ir_attrs window_attrs(const frit_window *window);

/* A checked window. It leaves out the axes along which each element is a window of its own. */
typedef struct sliding {
  int count;
  struct window_axis {
    int64_t axis, stride, dilation, base_dilation;
    ir_extent size, low, high;
  } axes[FRIT_MAX_RANK];
} sliding;

/* Reads a window of `sizes` over the ascending `axes` of `x`. */
bool window_read(sliding *w, frit_op x, frit_dims axes, ir_extents sizes, const ir_attrs *attrs);

/* Whether the windows lie side by side, with no overlap and no gap. */
bool window_tiles(const sliding *w);

/* `x`, padded with `fill`, with each of the window's axes counting windows, and a new trailing axis
 * within the window for each. */
frit_op window_slide(const sliding *w, frit_op x, frit_op fill);

#endif
