/* A convolution whose input is dilated, as in the gradient of a strided one, meets mostly zeros.
 * Along an axis, the outputs of one *phase*, such as every second one, meet the input with the same
 * taps of the kernel. So each phase is an ordinary convolution, and the phases are then
 * interleaved. */
#include "builder/math/convolution.h"

#include <sys/param.h>

enum { MOST_PHASES = 16 }; /* over all axes, as each has code of its own */

typedef struct window_axis window_axis;

static int64_t gcd(int64_t a, int64_t b) { return b ? gcd(b, a % b) : a; }

static int64_t phase_count(window_axis a) {
  return a.base_dilation / gcd(a.base_dilation, a.stride);
}

static ir_extent output_count(window_axis a, ir_extent extent) {
  ir_extent spread = ir_sum(ir_times(ir_plus(extent, -1), a.base_dilation), ir_sum(a.low, a.high));
  return ir_plus(
      ir_over(ir_difference(spread, ir_times(ir_plus(a.size, -1), a.dilation)), a.stride), 1);
}

typedef struct phase {
  int64_t first_tap, tap_step;
  bool has_taps;      /* if not, it is all zeros, and has one tap only to give it its shape */
  window_axis window; /* over [start, limit) of the input, which may pass its ends */
  int64_t start;
  ir_extent limit;
} phase;

static phase phase_of(window_axis a, ir_extent extent, int64_t number) {
  int64_t gap = a.base_dilation, first = number * a.stride - ir_fixed_size(a.low),
          size = ir_fixed_size(a.size);
  phase p = {.tap_step = gap / gcd(gap, a.dilation)};
  while (p.first_tap < MIN(p.tap_step, size) && (first + p.first_tap * a.dilation) % gap)
    p.first_tap++;
  p.has_taps = p.first_tap < MIN(p.tap_step, size);
  if (!p.has_taps) p.first_tap = size - 1;
  int64_t taps = howmany(size - p.first_tap, p.tap_step);
  p.window = (window_axis){.axis = a.axis,
                           .size = ir_fixed(taps),
                           .stride = phase_count(a) * a.stride / gap,
                           .dilation = p.tap_step * a.dilation / gap,
                           .base_dilation = 1};
  p.start = p.has_taps ? (first + p.first_tap * a.dilation) / gap : 0;
  ir_extent outputs = ir_over_up(output_count(a, extent), phase_count(a));
  p.limit = ir_plus(ir_times(ir_plus(outputs, -1), p.window.stride),
                    p.start + (taps - 1) * p.window.dilation + 1);
  return p;
}

typedef struct padding {
  ir_extent_list extents, low; /* of the input before it, by the window's axes; and by its own */
} padding;

static frit_op taps_of(frit_op kernel, int axis, phase p) {
  if (!compose_ok(kernel)) return kernel;
  ir_list starts = compose_per_axis(kernel, 0), strides = compose_per_axis(kernel, 1);
  starts.items[axis] = p.first_tap;
  strides.items[axis] = p.tap_step;
  return compose_slice(kernel, ir_fixed_extents(ir_view(&starts)), kernel->shape.dims,
                       ir_view(&strides));
}

/* Takes the window's axes from `i` on in phases. */
static frit_op interleaved(const convolution *c, const padding *pad, int i) {
  if (i == c->window.count || !compose_ok(c->x)) return convolution_whole(c);
  window_axis a = c->window.axes[i];
  ir_extent extent = pad->extents.items[i], low = pad->low.items[a.axis];
  frit_op phases[MOST_PHASES] = {0};
  for (int64_t number = 0; number < phase_count(a); number++) {
    phase p = phase_of(a, extent, number);
    convolution own = *c;
    own.x = compose_slice_axis(c->x, a.axis, ir_plus(low, p.start), ir_sum(low, p.limit));
    own.kernel = taps_of(c->kernel, SPATIAL + i, p);
    own.window.axes[i] = p.window;
    phases[number] = interleaved(&own, pad, i + 1);
    if (!p.has_taps) phases[number] = frit_zeros_like(phases[number]);
  }
  if (phase_count(a) == 1 || !compose_ok(phases[0])) return phases[0];
  ir_extent_list dims = compose_dims(phases[0], 0, IR_SCALAR);
  dims.items[a.axis] = ir_times(dims.items[a.axis], phase_count(a));
  frit_op all = frit_stack((frit_ops){phases, (size_t)phase_count(a)}, a.axis + 1);
  return compose_slice_axis(compose_reshape(all, ir_extents_view(&dims)), a.axis, ir_fixed(0),
                            output_count(a, extent));
}

/* Its numbers are fixed, and small enough that nothing here overflows. */
static bool is_modest(window_axis a, ir_extent extent) {
  ir_extents all =
      IR_EXTENTS(extent, a.size, a.low, a.high, ir_fixed(a.stride), ir_fixed(a.dilation));
  for (size_t i = 0; i < all.count; i++)
    if (ir_extent_most(all.items[i]) >= INT32_MAX || ir_extent_least(all.items[i]) <= -INT32_MAX)
      return false;
  return ir_extents_fixed(all) && !ir_extent_is(extent, 0) && a.base_dilation <= MOST_PHASES;
}

/* The input is padded once, for all the phases. */
frit_op convolution_in_phases(convolution c) {
  padding pad = {.low = ir_zero_extents(builder_shape(c.x).dims.count)};
  ir_extent_list high = pad.low;
  int64_t count = 1, gaps = 1;
  for (int i = 0; i < c.window.count; i++) {
    window_axis a = c.window.axes[i];
    ir_extent extent = ir_extent_of(c.x, a.axis);
    if (!is_modest(a, extent) || ir_extent_or(output_count(a, extent), 0) <= 0 ||
        count * phase_count(a) > MOST_PHASES)
      return convolution_whole(&c);
    count *= phase_count(a);
    gaps = MAX(gaps, a.base_dilation);
    ir_extents_add(&pad.extents, extent);
    for (int64_t number = 0; number < phase_count(a); number++) {
      phase p = phase_of(a, extent, number);
      pad.low.items[a.axis] = ir_maximum(pad.low.items[a.axis], ir_fixed(-p.start));
      high.items[a.axis] = ir_maximum(high.items[a.axis], ir_difference(p.limit, extent));
    }
  }
  if (gaps == 1) return convolution_whole(&c);
  c.x = compose_pad(c.x, frit_scalar_like(c.x, 0), ir_extents_view(&pad.low),
                    ir_extents_view(&high), FRIT_SCALAR);
  return interleaved(&c, &pad, 0);
}
