/* Choosing how a kernel's lanes run: across its parallel axes, one example in each, or along one
 * dimension of each stage. An axis that would serve neither is given up. */
#include "lower/plan/chooser.h"

#include <math.h>

enum {
  LONG_ROW_VECTORS = 3 /* from here on, folding a row's lanes at its end costs little */
};

/* Repeats included. */
static double bytes_touched(const plan_access *access) {
  return most_reads(access->stage) * (double)frit_type_size(access->array->value->shape.type);
}

static double weight(const plan_access *access) {
  if (access->writes) return 2 * nominal_bytes(access->array->value);
  return fmin(nominal_bytes(access->array->value), bytes_touched(access));
}

static double extent_of(const plan_access *access, int d) {
  return nominal_size(IR_EXTENTS(access->array->value->shape.dims.items[d]));
}

/* The bytes that elementwise stages work on in rows too short for a vector, idle lanes included. */
static double bytes_in_short_rows(const chooser *c) {
  double bytes = 0;
  for (size_t s = 0; s < c->kernel->stages.count; s++) {
    const plan_stage *stage = c->kernel->stages.items[s];
    const ir_value *result = stage_node(stage)->results;
    int minor = minor_axis(result, ir_rank(result));
    if (!ir_class_is_pointwise(stage_class(stage)) || minor == NO_AXIS ||
        c->kernel->axes & axis_bit(stage->axis[minor]))
      continue;
    int64_t row = 0;
    if (ir_extent_known(ir_extent_of(result, minor), &row) && row < c->native &&
        is_read_in(stage_result(stage, 0), c->kernel))
      bytes += nominal_bytes(result) * stage->cost * c->native / (double)row;
  }
  return bytes;
}

/* Whether a fold reads the array along an axis other than its minor one. */
static bool is_walked_down(const plan_access *access) {
  for (int d = 0; stage_class(access->stage) == IR_CLASS_FOLD && d < minor_of(access); d++)
    if (access->links[d].dim >= ir_rank(stage_node(access->stage)->results)) return true;
  return false;
}

static bool prefers_along(const chooser *c) {
  const plan_kernel *kernel = c->kernel;
  const traits *t = &c->traits;
  if (!kernel->axes || t->has_long_sort) return true;
  if (t->has_matrix) return false;
  if (!fits_across(c, kernel->axes, 1)) return true;
  bool fills_lanes = 2 * kernel_points(kernel, kernel->axes) >= c->native;
  if (fills_lanes && (t->has_loop || t->has_scan || t->has_matmul)) return false;
  double along = 0, across = fills_lanes ? bytes_in_short_rows(c) : 0;
  for (size_t i = 0; i < c->accesses.count; i++) {
    const plan_access *access = &c->accesses.items[i];
    int minor = minor_of(access);
    if (minor == NO_AXIS) continue;
    if (driving_axis(access, minor) != NO_AXIS)
      across += is_walked_down(access) ? bytes_touched(access) : weight(access);
    else if (extent_of(access, minor) >=
             (fills_lanes ? LONG_ROW_VECTORS * c->native : kernel_points(kernel, kernel->axes)))
      along += nominal_size(access->stage->node->space) *
               (double)frit_type_size(access->array->value->shape.type);
  }
  return along > across;
}

/* Each array votes for the innermost of its axes that is the kernel's, less if it has others inside
 * that one, for then it has to be transposed. */
static int most_wanted_axis(const chooser *c) {
  double votes[FRIT_MAX_RANK] = {0};
  for (size_t i = 0; i < c->accesses.count; i++) {
    const plan_access *access = &c->accesses.items[i];
    int d = minor_of(access);
    double inside = 1;
    for (; d != NO_AXIS && driving_axis(access, d) == NO_AXIS;
         d = minor_axis(access->array->value, d))
      inside *= extent_of(access, d);
    if (d != NO_AXIS) votes[driving_axis(access, d)] += weight(access) / sqrt(inside);
  }
  int best = NO_AXIS;
  for (int axis = 0; axis < FRIT_MAX_RANK; axis++)
    if (c->kernel->axes & axis_bit(axis) && (best == NO_AXIS || votes[axis] >= votes[best]))
      best = axis;
  return best;
}

/* The axis that lies just outside `inner` in every array that has either, or NO_AXIS. */
static int adjoining_axis(const chooser *c, int inner) {
  axis_set candidates = c->kernel->axes & ~lane_axis_set(c->kernel);
  for (size_t i = 0; i < c->accesses.count; i++) {
    const plan_access *access = &c->accesses.items[i];
    const ir_value *value = access->array->value;
    axis_set present = 0, outside = 0;
    for (int d = 0; d < ir_rank(value); d++) {
      present |= axis_bit(driving_axis(access, d));
      int before = minor_axis(value, d);
      if (stage_axis(access->stage, access->links[d]) == inner && before != NO_AXIS)
        outside = axis_bit(stage_axis(access->stage, access->links[before]));
    }
    candidates &= present & axis_bit(inner) ? outside : ~present;
  }
  return candidates ? 63 - __builtin_clzll(candidates) : NO_AXIS;
}

static void gather_lane_axes(const chooser *c) {
  plan_kernel *kernel = c->kernel;
  kernel->lane_axes.count = 0;
  for (int axis = most_wanted_axis(c); axis != NO_AXIS; axis = adjoining_axis(c, axis)) {
    (void)RT_PUSH(&c->plan->arena, &kernel->lane_axes, axis);
    int *order = kernel->lane_axes.items;
    for (size_t i = kernel->lane_axes.count - 1; i > 0; i--) order[i] = order[i - 1];
    order[0] = axis;
    if (kernel_points(kernel, lane_axis_set(kernel)) >= LONG_RUN_VECTORS * c->native) return;
  }
}

static void choose_lane_axes(const chooser *c) {
  plan_kernel *kernel = c->kernel;
  for (;;) {
    gather_lane_axes(c);
    axis_set rest = kernel->axes & ~lane_axis_set(kernel);
    double points = kernel_points(kernel, lane_axis_set(kernel));
    if (points >= c->native || kernel_points(kernel, rest) <= points || !fits_across(c, rest, 1))
      return;
    kernel->axes = rest;
  }
}

/* Rewrites `stages`' axes through `outer`, down into their loops. */
static void settle_axes(const plan_kernel *kernel, plan_stage *const *stages, size_t count,
                        const int8_t *outer) {
  for (size_t s = 0; s < count; s++) {
    plan_stage *stage = stages[s];
    for (size_t d = 0; d < stage->node->space.count; d++) {
      if (outer && stage->axis[d] != NO_AXIS) stage->axis[d] = outer[stage->axis[d]];
      if (!(kernel->axes & axis_bit(stage->axis[d]))) stage->axis[d] = NO_AXIS;
    }
    if (!kernel->lane_axes.count) choose_lane_dim(stage, kernel->lanes);
    for (size_t b = 0; b < stage->node->block_count; b++)
      settle_axes(kernel, stage->node->blocks[b]->stages.items,
                  stage->node->blocks[b]->stages.count, stage->axis);
  }
}

void choose_lanes(lower_plan *plan, plan_kernel *kernel) {
  chooser c = {plan, kernel, kernel_accesses(plan, kernel), traits_of(kernel), 0, 1};
  c.native = isa_vector_bytes(plan->options.isa) /
             (int)(c.traits.float_size ? c.traits.float_size : c.traits.other_size);
  kernel->lanes = c.native;
  if (!prefers_along(&c)) {
    choose_lane_axes(&c);
    choose_width(&c);
  }
  kernel->tile_bytes = kernel_tile_bytes(kernel, kernel->axes, NULL);
  settle_axes(kernel, kernel->stages.items, kernel->stages.count, NULL);
}
