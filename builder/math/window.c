/* Checking a window's description, and viewing an array through it. */
#include "builder/math/window.h"

#include <inttypes.h>

ir_attrs window_attrs(const frit_window *window) {
  if (!window) return (ir_attrs){0};
  return (ir_attrs){.strides = window->strides,
                    .dilations = window->dilations,
                    .base_dilations = window->base_dilations,
                    .low = ir_extents_from_api(window->low),
                    .high = ir_extents_from_api(window->high)};
}

static int64_t item_or(frit_dims list, size_t i, int64_t fallback) {
  return list.count ? list.items[i] : fallback;
}

static bool check_list(frit_op x, const char *name, frit_dims list, size_t count, int64_t least,
                       bool may_vary) {
  if (!COMPOSE_REQUIRE(x, !list.count || list.count == count, "%s %s needs %zu entries for %s",
                       name, ir_dims_text(list).text, count, COMPOSE_SHAPE(x)))
    return false;
  for (size_t i = 0; i < list.count; i++)
    if (!COMPOSE_REQUIRE(x,
                         list.items[i] >= least ||
                             (may_vary && ir_is_runtime(ir_extent_from_api(list.items[i]))),
                         "%s %s must be at least %" PRId64, name, ir_dims_text(list).text, least))
      return false;
  return true;
}

static bool pads(const struct window_axis *a) {
  return !ir_extent_is(a->low, 0) || !ir_extent_is(a->high, 0) || a->base_dilation > 1;
}

bool window_read(sliding *w, frit_op x, frit_dims axes, ir_extents sizes, const ir_attrs *attrs) {
  if (!check_list(x, "window sizes", ir_extents_to_api(sizes), axes.count, 1, true) ||
      !check_list(x, "strides", attrs->strides, axes.count, 1, false) ||
      !check_list(x, "dilations", attrs->dilations, axes.count, 1, false) ||
      !check_list(x, "base_dilations", attrs->base_dilations, axes.count, 1, false) ||
      !check_list(x, "low", ir_extents_to_api(attrs->low), axes.count, INT64_MIN, true) ||
      !check_list(x, "high", ir_extents_to_api(attrs->high), axes.count, INT64_MIN, true))
    return false;
  w->count = 0;
  for (size_t i = 0; i < axes.count; i++) {
    struct window_axis a = {.axis = axes.items[i],
                            .size = sizes.count ? sizes.items[i] : ir_fixed(1),
                            .stride = item_or(attrs->strides, i, 1),
                            .dilation = item_or(attrs->dilations, i, 1),
                            .base_dilation = item_or(attrs->base_dilations, i, 1),
                            .low = attrs->low.count ? attrs->low.items[i] : ir_fixed(0),
                            .high = attrs->high.count ? attrs->high.items[i] : ir_fixed(0)};
    if (!ir_extent_is(a.size, 1) || a.stride > 1 || pads(&a)) w->axes[w->count++] = a;
  }
  return true;
}

bool window_tiles(const sliding *w) {
  for (int i = 0; i < w->count; i++)
    if (!ir_extent_is(w->axes[i].size, w->axes[i].stride) || w->axes[i].dilation != 1) return false;
  return true;
}

static frit_op pad(const sliding *w, frit_op x, frit_op fill) {
  size_t rank = (size_t)ir_rank(x);
  ir_list interior = {.count = rank};
  ir_extent_list low = ir_zero_extents(rank), high = low;
  bool is_needed = false;
  for (const struct window_axis *a = w->axes; a < w->axes + w->count; a++) {
    low.items[a->axis] = a->low;
    high.items[a->axis] = a->high;
    interior.items[a->axis] = a->base_dilation - 1;
    is_needed |= pads(a);
  }
  return is_needed ? compose_pad(x, fill, ir_extents_view(&low), ir_extents_view(&high),
                                 ir_view(&interior))
                   : x;
}

/* Tiles only split axes, which makes the gradient a reshape too. */
static frit_op split_into_tiles(const sliding *w, frit_op x) {
  ir_extent_list dims = {0};
  ir_list order = {0}, inner = {0};
  const struct window_axis *a = w->axes;
  for (int axis = 0; axis < ir_rank(x) && compose_ok(x); axis++) {
    ir_list_add(&order, (int64_t)dims.count);
    if (a == w->axes + w->count || a->axis != axis) {
      ir_extents_add(&dims, ir_extent_of(x, axis));
      continue;
    }
    ir_extent tiles = ir_over(ir_extent_of(x, axis), a->stride),
              covered = ir_times(tiles, a->stride);
    if (!ir_extent_equal(covered, ir_extent_of(x, axis)))
      x = compose_slice_axis(x, axis, ir_fixed(0), covered);
    ir_list_add(&inner, (int64_t)dims.count + 1);
    ir_extents_extend(&dims, IR_EXTENTS(tiles, a->size));
    a++;
  }
  ir_list_extend(&order, ir_view(&inner));
  return frit_transpose(compose_reshape(x, ir_extents_view(&dims)), ir_view(&order));
}

frit_op window_slide(const sliding *w, frit_op x, frit_op fill) {
  if (!compose_ok(x) || !w->count) return x;
  x = pad(w, x, fill);
  if (window_tiles(w)) return split_into_tiles(w, x);
  ir_extent_list sizes = {0};
  ir_list axes = {0}, strides = {0}, dilations = {0};
  for (const struct window_axis *a = w->axes; a < w->axes + w->count; a++) {
    ir_list_add(&axes, a->axis);
    ir_extents_add(&sizes, a->size);
    ir_list_add(&strides, a->stride);
    ir_list_add(&dilations, a->dilation);
  }
  return frit_windows(x, ir_view(&axes), ir_extents_to_api(ir_extents_view(&sizes)),
                      ir_view(&strides), ir_view(&dilations));
}
