/* A kernel's traffic with memory, and which arrays pass through tiles on the way. */
#include "lower/plan/access.h"

enum {
  INPUT_TILE_BYTES = 1 << 20,
  LEAST_READ_SHARE = 6,
  /* Past the share of the last-level cache that a caller can count on. */
  STREAMED_BYTES = 24 << 20
};

bool leaves_kernel(const plan_value *value) {
  for (size_t r = 0; r < value->readers.count; r++)
    if (value->readers.items[r]->kernel != value->stage->kernel) return true;
  return value->is_root;
}

/* Whether a stage writes each element of a result's buffer just once, and with its final value. */
static bool is_written_once(const plan_value *value) {
  return value->tiled || !ir_class_has_state(stage_class(value->stage));
}

bool is_streamed_out(const plan_value *value) {
  return is_written_once(value) && !value->readers.count &&
         ir_extents_fixed(value->value->shape.dims) &&
         nominal_bytes(value->value) >= STREAMED_BYTES;
}

plan_accesses kernel_accesses(lower_plan *plan, const plan_kernel *kernel) {
  plan_accesses all = {0};
  for (size_t s = 0; s < kernel->stages.count; s++) {
    const plan_stage *stage = kernel->stages.items[s];
    for (size_t i = 0; i < stage->reads.count; i++) {
      plan_read read = stage->reads.items[i];
      if (!read.source->stage || read.source->stage->kernel != kernel)
        (void)RT_PUSH(&plan->arena, &all, (plan_access){read.source, stage, read.links, false});
    }
    for (size_t i = 0; i < stage_node(stage)->result_count; i++)
      if (leaves_kernel(stage_result(stage, i)))
        (void)RT_PUSH(
            &plan->arena, &all,
            (plan_access){stage_result(stage, i), stage, stage->node->result_links[i], true});
  }
  return all;
}

int minor_axis(const ir_value *value, int end) {
  while (end-- > 0)
    if (!ir_extent_is(ir_extent_of(value, end), 1)) return end;
  return NO_AXIS;
}

int driving_axis(const plan_access *access, int d) {
  if (d == NO_AXIS || access->links[d].dim == NO_AXIS) return NO_AXIS;
  int axis = (int)access->stage->axis[access->links[d].dim];
  return access->stage->kernel->axes & axis_bit(axis) ? axis : NO_AXIS;
}

axis_set lane_axis_set(const plan_kernel *kernel) {
  axis_set axes = 0;
  for (size_t i = 0; i < kernel->lane_axes.count; i++) axes |= axis_bit(kernel->lane_axes.items[i]);
  return axes;
}

/* Whether lanes run across the array, but not along its minor axis. */
static bool has_lanes_apart(const plan_kernel *kernel, const plan_access *access) {
  const ir_value *value = access->array->value;
  return kernel->lane_axes.count &&
         !(lane_axis_set(kernel) &
           axis_bit(driving_axis(access, minor_axis(value, ir_rank(value)))));
}

static bool is_taken_over(const plan_access *access) {
  const ir_node *node = stage_node(access->stage);
  for (size_t i = 0; i < node->result_count; i++)
    if (access->stage->in_place[i] && ir_operand(node, i) == access->array->value) return true;
  return false;
}

double most_reads(const plan_stage *stage) {
  return ir_class_rereads(stage_class(stage)) ? stage->work : nominal_size(stage->node->space);
}

/* The first access to an array decides for all. A tile holds the axes on which they all agree at
 * the kernel's point, and the others whole. */
static void consider_input(lower_plan *plan, plan_kernel *kernel, plan_accesses all, size_t first) {
  const plan_access *access = &all.items[first];
  const ir_value *value = access->array->value;
  int8_t *axis = RT_NEW(&plan->arena, int8_t, value->shape.dims.count);
  for (int d = 0; d < ir_rank(value); d++)
    axis[d] = (int8_t)stage_axis(access->stage, access->links[d]);
  double reads = 0;
  for (size_t i = 0; i < all.count; i++) {
    const plan_access *other = &all.items[i];
    if (other->array != access->array) continue;
    if (i < first || is_taken_over(other)) return;
    reads += most_reads(other->stage);
    for (int d = 0; d < ir_rank(value); d++)
      if (axis[d] != stage_axis(other->stage, other->links[d])) axis[d] = NO_AXIS;
  }
  /* A slice of a stack of arrays does not repay copying the whole stack. */
  if (reads * LEAST_READ_SHARE < nominal_size(value->shape.dims)) return;
  axis_set axes = 0;
  double elements = 1;
  for (int d = 0; d < ir_rank(value); d++) {
    if (axes & axis_bit(axis[d])) axis[d] = NO_AXIS;
    if (axis[d] == NO_AXIS && ir_is_runtime(ir_extent_of(value, d))) return;
    if (axis[d] == NO_AXIS)
      elements *= (double)ir_fixed_size_of(value, d);
    else if (axis[d] == kernel->blocked_axis)
      elements *= (double)kernel->block;
    axes |= axis_bit(axis[d]);
  }
  double bytes = elements * kernel->lanes * (double)frit_type_size(value->shape.type);
  if (!(lane_axis_set(kernel) & ~axes) && elements > 1 && bytes <= INPUT_TILE_BYTES)
    (void)RT_PUSH(&plan->arena, &kernel->inputs, (plan_input){access->array, axis});
}

static bool needs_tile(const plan_kernel *kernel, const plan_stage *stage, size_t i) {
  plan_value *result = stage_result(stage, i);
  if (stage->in_place[i]) {
    const plan_value *old = plan_value_of(stage->block, ir_operand(stage_node(stage), i));
    return old->tiled && old->stage->kernel == kernel;
  }
  if (stage_class(stage) == IR_CLASS_MATRIX) return true;
  if (point_bytes(stage, i, stage_parallel(stage, kernel->axes)) > TILE_BYTES) return false;
  if (!leaves_kernel(result) || stage_class(stage) == IR_CLASS_CONTROL) return true;
  if (!kernel->lane_axes.count) return false;
  plan_access access = {result, stage, stage->node->result_links[i], true};
  return is_read_in(result, kernel) || has_lanes_apart(kernel, &access);
}

/* Doing some points twice is harmless unless the kernel updates memory. */
static void choose_overlap(plan_kernel *kernel, plan_accesses all) {
  enum { LONG_RUN_VECTORS = 16 };
  int64_t extent = kernel->lane_axes.count == 1
                       ? ir_extent_or(kernel->extents[kernel->lane_axes.items[0]], 0)
                       : 0;
  if (extent < kernel->lanes) return;
  for (size_t s = 0; s < kernel->stages.count; s++)
    for (size_t i = 0; i < stage_node(kernel->stages.items[s])->result_count; i++)
      if (!is_written_once(stage_result(kernel->stages.items[s], i))) return;
  for (size_t i = 0; i < all.count && extent >= (int64_t)LONG_RUN_VECTORS * kernel->lanes; i++) {
    const plan_value *array = all.items[i].array;
    if (all.items[i].writes && !array->tiled && is_streamed_out(array) &&
        !has_lanes_apart(kernel, &all.items[i]) &&
        kernel->lanes * frit_type_size(array->value->shape.type) >= RT_CACHE_LINE)
      kernel->aligned_to = array;
  }
  kernel->overlaps = kernel->aligned_to || extent % kernel->lanes;
}

void choose_tiles(lower_plan *plan, plan_kernel *kernel) {
  enum { MOST_ACCESSES = 256 };
  plan_accesses all = kernel_accesses(plan, kernel);
  for (size_t i = 0; i < all.count && i < MOST_ACCESSES; i++)
    if (!all.items[i].writes && (has_lanes_apart(kernel, &all.items[i]) ||
                                 is_panel_product(stage_node(all.items[i].stage))))
      consider_input(plan, kernel, all, i);
  for (size_t s = 0; s < kernel->stages.count; s++)
    for (size_t i = 0; i < stage_node(kernel->stages.items[s])->result_count; i++)
      stage_result(kernel->stages.items[s], i)->tiled =
          needs_tile(kernel, kernel->stages.items[s], i);
  choose_overlap(kernel, all);
}
