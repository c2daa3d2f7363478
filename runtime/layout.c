/* Spans, overlaps and copies of arrays with strides. */
#include "runtime/layout.h"

#include "runtime/sizes.h"

#include <string.h>

static int64_t saturating_product(int64_t a, int64_t b) {
  return __builtin_mul_overflow(a, b, &a) ? INT64_MAX : a;
}

void rt_port_layout(rt_layout *layout, const rt_signature *signature, const rt_port *port,
                    const int64_t *sizes, const void *data) {
  layout->data = (char *)data;
  layout->size = (int64_t)frit_type_size(port->shape.type);
  layout->rank = (int)port->shape.dims.count;
  int64_t dense = layout->size;
  for (int i = 0; i < layout->rank; i++) {
    int axis = port->column_major ? i : layout->rank - 1 - i;
    layout->extents[axis] = rt_bound_extent(signature, port->shape.dims.items[axis], sizes);
    layout->strides[axis] =
        port->strides.count ? rt_bound_extent(signature, port->strides.items[axis], sizes) : dense;
    dense = saturating_product(dense, layout->extents[axis]);
  }
}

/* The span of the axes whose strides are under `limit`. */
static int64_t span_below(const rt_layout *layout, int64_t limit) {
  int64_t span = layout->size;
  for (int axis = 0; axis < layout->rank; axis++) {
    if (!layout->extents[axis]) return 0;
    int64_t reach = saturating_product(layout->extents[axis] - 1, layout->strides[axis]);
    if (layout->strides[axis] < limit && __builtin_add_overflow(span, reach, &span))
      span = INT64_MAX;
  }
  return span;
}

int64_t rt_span(const rt_layout *layout) { return span_below(layout, INT64_MAX); }

bool rt_same_strides(const rt_layout *a, const rt_layout *b) {
  if (a->rank != b->rank || a->size != b->size) return false;
  for (int axis = 0; axis < a->rank; axis++)
    if (a->extents[axis] != b->extents[axis] ||
        (a->extents[axis] > 1 && a->strides[axis] != b->strides[axis]))
      return false;
  return true;
}

bool rt_is_nested(const rt_layout *layout) {
  for (int axis = 0; axis < layout->rank; axis++) {
    if (layout->extents[axis] < 2) continue;
    if (span_below(layout, layout->strides[axis]) > layout->strides[axis]) return false;
    for (int other = 0; other < axis; other++)
      if (layout->extents[other] > 1 && layout->strides[other] == layout->strides[axis])
        return !rt_span(layout);
  }
  return true;
}

/* The greatest common divisor of `period` and the strides of at least `least`. */
static int64_t common_period(const rt_layout *layout, int64_t least, int64_t period) {
  for (int axis = 0; axis < layout->rank; axis++)
    for (int64_t rest = layout->strides[axis] >= least && layout->extents[axis] > 1
                            ? layout->strides[axis]
                            : 0;
         rest;) {
      int64_t next = period % rest;
      period = rest;
      rest = next;
    }
  return period;
}

/* The large strides repeat a pattern. The arrays are apart if they are within one period of it. */
static bool are_apart_at(const rt_layout *a, const rt_layout *b, int64_t least) {
  int64_t period = common_period(b, least, common_period(a, least, 0));
  if (!period) return false;
  int64_t lead = (int64_t)((uintptr_t)b->data - (uintptr_t)a->data) % period;
  if (lead < 0) lead += period;
  return span_below(a, least) <= lead && span_below(b, least) <= period - lead;
}

bool rt_may_share_bytes(const rt_layout *a, const rt_layout *b) {
  for (int axis = 0; axis < a->rank + b->rank; axis++)
    if (are_apart_at(a, b, axis < a->rank ? a->strides[axis] : b->strides[axis - a->rank]))
      return false;
  return true;
}

typedef struct copy_axis {
  int64_t count, to_step, from_step;
} copy_axis;

static inline void copy_row(char *to, const char *from, copy_axis row, size_t size) {
  for (int64_t i = 0; i < row.count; i++)
    memcpy(to + i * row.to_step, from + i * row.from_step, size);
}

/* `axes` has `count` of them, fastest first. */
static void copy_axes(char *to, const char *from, const copy_axis *axes, int count, int64_t size) {
  copy_axis outer = count ? axes[count - 1] : (copy_axis){.count = 1};
  if (count > 1)
    for (int64_t i = 0; i < outer.count; i++)
      copy_axes(to + i * outer.to_step, from + i * outer.from_step, axes, count - 1, size);
  else if (outer.to_step == size && outer.from_step == size)
    memcpy(to, from, (size_t)(outer.count * size));
  else if (size == sizeof(float))
    copy_row(to, from, outer, sizeof(float));
  else if (size == sizeof(double))
    copy_row(to, from, outer, sizeof(double));
  else
    copy_row(to, from, outer, (size_t)size);
}

void rt_copy_elements(const rt_layout *to, const rt_layout *from, const rt_layout *order) {
  copy_axis axes[FRIT_MAX_RANK];
  int count = 0;
  for (int axis = 0; axis < order->rank; axis++) {
    if (order->extents[axis] == 1) continue;
    int at = count++;
    for (;
         at && (order == to ? axes[at - 1].to_step : axes[at - 1].from_step) > order->strides[axis];
         at--)
      axes[at] = axes[at - 1];
    axes[at] = (copy_axis){order->extents[axis], to->strides[axis], from->strides[axis]};
  }
  copy_axes(to->data, from->data, axes, count, order->size);
}
