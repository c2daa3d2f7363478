/* What is particular to schedules for a GPU, where a lane is a thread. Lanes across are a warp with
 * one point in each thread. Lanes along are a team of threads that share one point. */
#include "lower/schedule/draft.h"

#include <math.h>

/* The most threads that a stage could give work to. */
static double useful_threads(const plan_stage *stage) {
  const ir_node *node = stage_node(stage);
  if (node->op->class == IR_CLASS_MATRIX)
    return fmax((double)ir_fixed_size_of(ir_operand(node, 0), -2),
                (double)ir_fixed_size_of(ir_operand(node, node->op->code == OP_SUBSTITUTE), -1));
  double most = 1;
  if (node->op->code == OP_SORT)
    most = (double)ir_fixed_size_of(node->results, node->attrs->axis) / 2;
  if (node->op->code == OP_SCATTER)
    most = fmin(nominal_size(ir_operand(node, ir_updates_operand(node))->shape.dims), GPU_WARP);
  for (size_t dim = 0; dim < stage->node->space.count; dim++)
    if (stage->axis[dim] == NO_AXIS) most = fmax(most, lane_positions(stage, (int)dim));
  bool works_in_result =
      ir_class_has_state(node->op->class) || node->op->class == IR_CLASS_SEQUENCE;
  for (size_t i = 0; works_in_result && i < node->result_count; i++)
    if (!stage->in_place[i] && replaces_operand(stage->node, i))
      most = fmax(most, fmin(point_bytes(stage, i, stage_parallel(stage, stage->kernel->axes)),
                             nominal_bytes(&node->results[i])) /
                            (double)frit_type_size(node->results[i].shape.type));
  return most;
}

int largest_team(const kernel_survey *survey) {
  double useful = 1;
  for (size_t s = 0; s < survey->kernel->all_stages.count; s++)
    useful = fmax(useful, useful_threads(survey->kernel->all_stages.items[s]));
  int threads = 1;
  while (threads < useful && threads < survey->machine->gpu.largest_team) threads *= 2;
  return threads;
}

static bool can_hold_stores(const draft *d, const plan_stage *stage) {
  for (size_t i = 0; i < stage_node(stage)->result_count; i++) {
    const schedule_array *result = result_in(d->made, stage_result(stage, i));
    if (result->place == IN_MEMORY && is_read_in(result->value, d->kernel)) return false;
    if (is_staged(result) || (result->place == IN_TILE && nominal_size(result->tile) > 1))
      return false;
  }
  return ir_class_is_pointwise(stage_class(stage));
}

/* A store may change what a later load reads, so a thread's loads are in flight together only if
 * they come before its stores. A short pass has too few, so an item has several. */
int64_t passes_side_by_side(const draft *d, double pass_work) {
  const machine_gpu *gpu = &d->machine->gpu;
  if (!is_across(d->layout) || pass_work > d->machine->code.repeated_tail ||
      d->passes < (double)gpu->passes * d->machine->threads.count ||
      digit_steps(d->kernel, d->layout, LANE_STRETCH) < (double)gpu->passes)
    return 1;
  for (size_t i = 0; i < d->made->input_count; i++)
    if (d->made->inputs[i].is_copied) return 1;
  for (size_t s = 0; s < d->kernel->stages.count; s++)
    if (!can_hold_stores(d, d->kernel->stages.items[s])) return 1;
  return gpu->passes;
}

double barrier_cycles(const draft *d) {
  const machine_gpu *gpu = &d->machine->gpu;
  if (!is_team(d->machine, d->layout)) return 0;
  return (d->layout->lanes > GPU_WARP ? gpu->block_barrier : gpu->warp_barrier) /
         d->machine->units.per_cycle;
}

/* Shared memory limits how many teams a multiprocessor holds. */
static double resident_teams(const draft *d) {
  const machine_gpu *gpu = &d->machine->gpu;
  double bytes = fmax(fmin(d->live_bytes, (double)gpu->block_bytes), 1);
  return gpu->processors * floor((double)gpu->shared_bytes / bytes);
}

estimate in_warps(const draft *d, estimate cost) {
  const machine_gpu *gpu = &d->machine->gpu;
  double share = (double)d->layout->lanes / GPU_WARP, warps = fmax(cost.items * share, 1);
  double blocks = warps * GPU_WARP / fmax(gpu->block, d->layout->lanes);
  if (d->layout->lanes > GPU_WARP) blocks = cost.items;
  cost.arithmetic = cost.arithmetic * warps / fmax(cost.items, 1);
  cost.arithmetic += fmax(blocks - gpu->processors, 0) * gpu->block_start;
  cost.items = !is_across(d->layout) ? fmin(warps, resident_teams(d) * share) * gpu->team_pace
                                     : warps * gpu->thread_pace;
  return cost;
}
