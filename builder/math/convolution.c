/* Convolution, as one dot_general of the kernel with a view of the input's windows. */
#include "builder/math/convolution.h"

#include "builder/composites.h"

#include <inttypes.h>

static bool read_axes(frit_op x, const char *name, frit_dims given, ir_list *axes) {
  if (!given.count) return true;
  bool is_permutation = given.count == axes->count;
  for (size_t axis = 0; axis < axes->count; axis++)
    is_permutation = is_permutation && ir_dims_has(given, (int64_t)axis);
  *axes = (ir_list){0};
  ir_list_extend(axes, given);
  return COMPOSE_REQUIRE(x, is_permutation, "%s %s must name each axis of rank %d once", name,
                         ir_dims_text(given).text, ir_rank(x));
}

static ir_list default_input_axes(frit_op x) {
  frit_layout layout = x->shape.layout;
  if (layout != FRIT_LAYOUT_NHWC && layout != FRIT_LAYOUT_NDHWC)
    return ir_list_range(0, ir_rank(x));
  ir_list axes = {2, {0, ir_rank(x) - 1}}, spatial = ir_list_range(1, ir_rank(x) - 1);
  ir_list_extend(&axes, ir_view(&spatial));
  return axes;
}

static bool splits_evenly(frit_op x, int64_t axis, int64_t groups) {
  ir_extent extent = ir_extent_of(x, axis);
  return COMPOSE_REQUIRE(x, ir_extent_equal(ir_times(ir_over(extent, groups), groups), extent),
                         "cannot split axis %" PRId64 " of %s into %" PRId64 " groups", axis,
                         COMPOSE_SHAPE(x), groups);
}

/* One group's share of an axis that splits evenly. */
static ir_extent per_group(frit_op x, int64_t axis, int64_t groups) {
  return ir_over(ir_extent_of(x, axis), groups);
}

static bool check_groups(const roles *r, frit_op x, frit_op kernel) {
  int64_t features = r->input.items[FEATURE], wanted = r->kernel.items[FEATURE];
  return COMPOSE_REQUIRE(x,
                         r->feature_groups > 0 && r->batch_groups > 0 &&
                             (r->feature_groups == 1 || r->batch_groups == 1),
                         "cannot have %" PRId64 " feature groups and %" PRId64 " batch groups",
                         r->feature_groups, r->batch_groups) &&
         splits_evenly(x, features, r->feature_groups) &&
         splits_evenly(x, r->input.items[BATCH], r->batch_groups) &&
         splits_evenly(kernel, r->kernel.items[BATCH], r->feature_groups * r->batch_groups) &&
         COMPOSE_REQUIRE(x,
                         ir_extent_equal(per_group(x, features, r->feature_groups),
                                         ir_extent_of(kernel, wanted)),
                         "the features in axis %" PRId64 " of the input %s, in %" PRId64
                         " group(s), differ from those in axis %" PRId64 " of the kernel %s",
                         features, COMPOSE_SHAPE(x), r->feature_groups, wanted,
                         COMPOSE_SHAPE(kernel));
}

bool convolution_roles(roles *r, frit_op x, frit_op kernel, const ir_attrs *attrs) {
  if (!compose_same_type(x, kernel) ||
      !COMPOSE_REQUIRE(x, ir_rank(x) >= SPATIAL && ir_rank(x) == ir_rank(kernel),
                       "needs an input and a kernel of one rank, at least 2, got %s and %s",
                       COMPOSE_SHAPE(x), COMPOSE_SHAPE(kernel)))
    return false;
  r->input = default_input_axes(x);
  r->kernel = ir_list_range(0, ir_rank(x));
  r->feature_groups = attrs->feature_groups ? attrs->feature_groups : 1;
  r->batch_groups = attrs->batch_groups ? attrs->batch_groups : 1;
  if (!read_axes(x, "input_axes", attrs->input_axes, &r->input)) return false;
  r->output = r->input;
  return read_axes(x, "kernel_axes", attrs->kernel_axes, &r->kernel) &&
         read_axes(x, "output_axes", attrs->output_axes, &r->output) && check_groups(r, x, kernel);
}

/* Splits `axis` into groups, whose own axis then leads. Without groups, there is no such axis. */
static frit_op lead_with_groups(frit_op x, int axis, int64_t groups) {
  if (groups == 1 || !compose_ok(x)) return x;
  ir_extent_list dims = {0};
  ir_list order = {1, {axis}};
  for (int i = 0; i < ir_rank(x); i++) {
    if (i == axis) ir_extents_add(&dims, ir_fixed(groups));
    ir_list_add(&order, (int64_t)dims.count);
    ir_extents_add(&dims, per_group(x, i, i == axis ? groups : 1));
  }
  return frit_transpose(compose_reshape(x, ir_extents_view(&dims)), ir_view(&order));
}

/* From [out, in, spatial...], reverses the window where asked and keeps the window's own axes. */
static frit_op fit_kernel(frit_op kernel, const sliding *w, frit_dims reversed) {
  ir_list flipped = {0};
  ir_extent_list dims = {2, {ir_extent_of(kernel, BATCH), ir_extent_of(kernel, FEATURE)}};
  for (size_t i = 0; i < reversed.count; i++) {
    if (!COMPOSE_REQUIRE(kernel,
                         reversed.items[i] >= 0 && reversed.items[i] < ir_rank(kernel) - SPATIAL,
                         "the reversed axes %s must be among the %d spatial ones",
                         ir_dims_text(reversed).text, ir_rank(kernel) - SPATIAL))
      return kernel;
    ir_list_add(&flipped, SPATIAL + reversed.items[i]);
  }
  for (int i = 0; i < w->count; i++) ir_extents_add(&dims, w->axes[i].size);
  if (flipped.count) kernel = frit_reverse(kernel, ir_view(&flipped));
  return compose_reshape(kernel, ir_extents_view(&dims));
}

/* The input's feature and window axes, or the kernel's, in the order of the input's memory. */
static ir_list contracted(int64_t feature, int64_t first_window, int count, bool feature_is_minor) {
  ir_list axes = {0}, windows = ir_list_range(first_window, first_window + count);
  if (!feature_is_minor) ir_list_add(&axes, feature);
  ir_list_extend(&axes, ir_view(&windows));
  if (feature_is_minor) ir_list_add(&axes, feature);
  return axes;
}

/* [group, batch, in, spatial..., window...] and [group, out, in, window...] give
 * [batch, group * out, spatial...]. The dot's minor axis is to be that of the output. */
static frit_op contract(const roles *r, frit_op windows, frit_op kernel, int window_count) {
  int rank = (int)r->input.count, g = r->feature_groups * r->batch_groups > 1;
  bool minor = r->input.items[FEATURE] == rank - 1, out_last = r->output.items[FEATURE] == rank - 1;
  ir_list of_input = contracted(g + FEATURE, g + rank, window_count, minor);
  ir_list of_kernel = contracted(g + FEATURE, g + SPATIAL, window_count, minor);
  frit_dims group = g ? FRIT_DIMS(0) : FRIT_SCALAR;
  frit_op y = out_last ? frit_dot_general(windows, kernel, group, group, ir_view(&of_input),
                                          ir_view(&of_kernel))
                       : frit_dot_general(kernel, windows, group, group, ir_view(&of_kernel),
                                          ir_view(&of_input));
  if (!compose_ok(y)) return y;
  int batch = g + !out_last, out = out_last ? g + rank - 1 : g;
  ir_list order = {1, {batch}};
  ir_extent features =
      g ? ir_product(ir_extent_of(y, out), ir_extent_of(y, 0)) : ir_extent_of(y, out);
  ir_extent_list dims = {2, {ir_extent_of(y, batch), features}};
  ir_list_extend(&order, group);
  ir_list_add(&order, out);
  for (int axis = batch + 1; axis <= batch + rank - SPATIAL; axis++) {
    ir_list_add(&order, axis);
    ir_extents_add(&dims, ir_extent_of(y, axis));
  }
  y = frit_transpose(y, ir_view(&order));
  return g ? compose_reshape(y, ir_extents_view(&dims)) : y;
}

frit_op convolution_whole(const convolution *c) {
  const roles *r = c->roles;
  int64_t groups = r->feature_groups * r->batch_groups;
  frit_op windows = window_slide(&c->window, c->x, frit_scalar_like(c->x, 0));
  windows = lead_with_groups(windows, r->batch_groups > 1 ? BATCH : FEATURE, groups);
  return contract(r, windows, lead_with_groups(c->kernel, BATCH, groups), c->window.count);
}

frit_op ops_expand_convolution(const ops_use *use) {
  roles r;
  if (!convolution_roles(&r, ops_operand(use, 0), ops_operand(use, 1), use->attrs)) return NULL;
  /* Widened before the windows are taken, the input's gradient too is summed in f32. */
  frit_op x = frit_transpose(compose_widen(ops_operand(use, 0)), ir_view(&r.input));
  frit_op kernel = frit_transpose(compose_widen(ops_operand(use, 1)), ir_view(&r.kernel));
  if (!builder_ok(use->builder)) return NULL;
  ir_list spatial = ir_list_range(SPATIAL, ir_rank(x)), order = {0};
  ir_extents sizes = ir_extents_part(kernel->shape.dims, SPATIAL, kernel->shape.dims.count);
  sliding w;
  if (!window_read(&w, x, ir_view(&spatial), sizes, use->attrs)) return NULL;
  kernel = fit_kernel(kernel, &w, use->attrs->axes);
  for (size_t axis = 0; axis < r.output.count; axis++)
    ir_list_add(&order, ir_dims_find(ir_view(&r.output), (int64_t)axis));
  frit_op y =
      frit_transpose(convolution_in_phases((convolution){&r, x, kernel, w}), ir_view(&order));
  y = compose_as(y, ops_operand(use, 0)->shape.type);
  bool keeps_tag = ir_dims_equal(ir_view(&r.input), ir_view(&r.output));
  return frit_with_layout(y, keeps_tag ? ops_operand(use, 0)->shape.layout : FRIT_LAYOUT_NONE);
}

frit_op frit_convolution(frit_op input, frit_op kernel, const frit_window *window,
                         const frit_convolution_axes *axes) {
  ir_attrs attrs = window_attrs(window);
  if (axes) {
    attrs.input_axes = axes->input;
    attrs.kernel_axes = axes->kernel;
    attrs.output_axes = axes->output;
    attrs.axes = axes->reversed;
    attrs.feature_groups = axes->feature_groups;
    attrs.batch_groups = axes->batch_groups;
  }
  return builder_apply(&ops_convolution.op, FRIT_OPS(input, kernel), &attrs);
}
