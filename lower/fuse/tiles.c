/* The sizes of tiles: the parts of its values that a kernel holds at one point. */
#include "lower/fuse/measure.h"

#include <math.h>

static axis_set dims_among(const int8_t *axis, size_t rank, axis_set axes) {
  axis_set dims = 0;
  for (size_t d = 0; d < rank; d++)
    if (axes & axis_bit(axis[d])) dims |= axis_bit((int)d);
  return dims;
}

axis_set stage_parallel(const plan_stage *stage, axis_set axes) {
  return dims_among(stage->axis, stage->node->space.count, axes);
}

axis_set inner_parallel(const plan_stage *stage, axis_set outer_parallel) {
  return dims_among(stage->outer_dim, stage->node->space.count, outer_parallel);
}

double point_bytes(const plan_stage *stage, size_t i, axis_set parallel) {
  const ir_value *result = &stage_node(stage)->results[i];
  const plan_link *links = stage->node->result_links[i];
  if (stage_class(stage) == IR_CLASS_ASSERT) return 0; /* nothing reads its result */
  double bytes = (double)frit_type_size(result->shape.type);
  for (int d = 0; d < ir_rank(result); d++) {
    if (links[d].exact && parallel & axis_bit(links[d].dim)) continue;
    if (!is_bounded(ir_extent_of(result, d))) return INFINITY;
    bytes *= (double)ir_extent_most(ir_extent_of(result, d));
  }
  return bytes;
}

bool is_repeated(const plan_stage *stage, size_t i, axis_set parallel) {
  const plan_link *links = stage->node->result_links[i];
  for (int d = 0; d < ir_rank(&stage_node(stage)->results[i]); d++)
    if (links[d].exact) parallel &= ~axis_bit(links[d].dim);
  return parallel;
}

static double tile(const lower_machine *machine, double bytes) {
  return bytes > (double)machine->tiles.one ? INFINITY : bytes;
}

double region_tile_bytes(const lower_machine *machine, const plan_node *control,
                         axis_set parallel) {
  double bytes = 0;
  for (size_t r = 0; r < control->region_count; r++) {
    const plan_region *region = control->regions[r];
    for (size_t s = 0; s < region->stages.count; s++) {
      const plan_stage *inner = region->stages.items[s];
      axis_set own = inner_parallel(inner, parallel);
      for (size_t i = 0; i < stage_node(inner)->result_count; i++)
        if (!inner->in_place[i]) bytes += tile(machine, point_bytes(inner, i, own));
      bytes += region_tile_bytes(machine, inner->node, own);
    }
  }
  return bytes;
}

bool is_read_in(const plan_value *value, const plan_kernel *kernel) {
  for (size_t i = value->readers.count; i-- > 0;)
    if (value->readers.items[i]->kernel == kernel) return true;
  return false;
}

bool leaves_kernel(const plan_value *value) {
  if (value->stage->outer) return false;
  for (size_t r = 0; r < value->readers.count; r++)
    if (value->readers.items[r]->kernel != value->stage->kernel) return true;
  return value->is_root;
}

static double result_tile_bytes(const lower_machine *machine, const plan_stage *stage, size_t i,
                                axis_set parallel, const plan_kernel *other) {
  const plan_value *result = stage_result(stage, i);
  if (is_disjoint(stage)) return 0;
  double own = point_bytes(stage, i, parallel);
  if (stage_class(stage) == IR_CLASS_MATRIX)
    return own / (double)machine->tiles.one > stage->kernel->room ? INFINITY : own;
  if (is_read_in(result, stage->kernel) || (other && is_read_in(result, other)) ||
      is_repeated(stage, i, parallel))
    return tile(machine, own);
  return stage_class(stage) == IR_CLASS_CONTROL && isfinite(tile(machine, own)) ? own : 0;
}

double kernel_tile_bytes(const lower_machine *machine, const plan_kernel *kernel, axis_set axes,
                         const plan_kernel *other) {
  double bytes = 0;
  for (size_t s = 0; s < kernel->stages.count; s++) {
    const plan_stage *stage = kernel->stages.items[s];
    axis_set parallel = stage_parallel(stage, axes);
    for (size_t i = 0; i < stage_node(stage)->result_count; i++)
      bytes += result_tile_bytes(machine, stage, i, parallel, other);
    bytes += region_tile_bytes(machine, stage->node, parallel);
  }
  return bytes;
}

/* The place in its kernel of the last stage that needs a result's tile. */
static size_t last_use(const plan_value *result) {
  const plan_kernel *kernel = result->stage->kernel;
  size_t last = result->stage->order;
  for (size_t r = 0; r < result->readers.count; r++)
    if (result->readers.items[r]->kernel == kernel && result->readers.items[r]->order > last)
      last = result->readers.items[r]->order;
  return last - kernel->stages.items[0]->order;
}

double kernel_live_bytes(const lower_machine *machine, rt_arena *arena, const plan_kernel *kernel,
                         axis_set axes) {
  double *freed_after = RT_NEW(arena, double, kernel->stages.count), live = 0, most = 0;
  for (size_t s = 0; s < kernel->stages.count && isfinite(most); s++) {
    const plan_stage *stage = kernel->stages.items[s];
    axis_set parallel = stage_parallel(stage, axes);
    for (size_t i = 0; i < stage_node(stage)->result_count; i++) {
      double bytes = result_tile_bytes(machine, stage, i, parallel, NULL);
      live += bytes;
      freed_after[last_use(stage_result(stage, i))] += bytes;
    }
    most = fmax(most, live + region_tile_bytes(machine, stage->node, parallel));
    live -= freed_after[s];
  }
  return most;
}
