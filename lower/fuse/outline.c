/* Estimating stages that have no schedule yet, from how well lanes and threads could be filled. */
#include "lower/fuse/measure.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

double lane_positions(const plan_stage *stage, int dim) {
  const ir_node *node = stage_node(stage);
  double extent = nominal_extent(stage->node->space.items[dim]);
  switch (node->op->class) {
  case IR_CLASS_MATRIX:
  case IR_CLASS_CONTROL: return 0;
  case IR_CLASS_SEQUENCE:
    /* A running product cannot be split among lanes: part of it may overflow where the whole does
     * not. */
    return node->op->code == OP_SORT ||
                   (dim == node->attrs->axis && ir_type_in(node->results->shape.type, IR_INEXACT) &&
                    ir_reducer_op(node->attrs->body, 0) == OP_MULTIPLY)
               ? 0
               : extent;
  case IR_CLASS_FOLD:
    if (dim < ir_rank(node->results)) return extent;
    /* Lanes on a folded dimension would change the order of its terms. */
    return stage->node->may_reorder ? extent : 0;
  case IR_CLASS_UPDATE: {
    const ir_value *updates = ir_operand(node, ir_updates_operand(node));
    for (int d = 0; d < ir_rank(updates); d++)
      if (stage->node->operand_links[ir_updates_operand(node)][d].dim == dim)
        return nominal_extent(ir_extent_of(updates, d));
    return 0;
  }
  default: return extent;
  }
}

double lane_stride(ir_extents dims, const plan_link *links, int dim) {
  double stride = 0, inside = 1;
  bool varies = false;
  for (size_t d = dims.count; d-- > 0;) {
    if (ir_extent_is(dims.items[d], 1)) continue;
    if (links[d].dim == dim) stride += inside * abs(links[d].step);
    varies |= links[d].drivers & axis_bit(dim);
    inside *= nominal_extent(dims.items[d]);
  }
  return varies && stride == 0 ? INFINITY : stride;
}

/* The share of a stage's instructions that is left when lanes run along its best dimension. */
static double share_along(const lower_machine *machine, const plan_stage *stage, axis_set parallel,
                          int lanes) {
  double best = 1, gather = machine->units.gather * machine->units.per_cycle / stage->cost;
  for (int dim = 0; dim < (int)stage->node->space.count; dim++) {
    double positions = parallel & axis_bit(dim) ? 0 : lane_positions(stage, dim);
    if (positions < machine->lanes.fewest) continue;
    double share = ceil(positions / lanes) / positions;
    if (lane_stride(stage_node(stage)->results->shape.dims, stage->node->result_links[0], dim) > 1)
      share += gather;
    for (size_t i = 0; i < stage->reads.count; i++)
      if (lane_stride(stage->reads.items[i].source->value->shape.dims, stage->reads.items[i].links,
                      dim) > 1)
        share += gather;
    best = fmin(best, share);
  }
  return best;
}

outline outline_both(outline first, outline second) {
  int lanes =
      first.lanes && second.lanes ? MIN(first.lanes, second.lanes) : MAX(first.lanes, second.lanes);
  return (outline){first.across + second.across, first.along + second.along,
                   first.work + second.work, lanes};
}

outline outline_regions(const lower_machine *machine, const plan_node *control, axis_set parallel,
                        double points) {
  outline pass = {0};
  for (size_t r = 0; r < control->region_count; r++)
    for (size_t s = 0; s < control->regions[r]->stages.count; s++) {
      const plan_stage *inner = control->regions[r]->stages.items[s];
      outline_stage(machine, &pass, inner, inner_parallel(inner, parallel), points);
    }
  double trips = control->trips;
  return (outline){pass.across * trips, pass.along * trips, pass.work * trips, pass.lanes};
}

void outline_stage(const lower_machine *machine, outline *sum, const plan_stage *stage,
                   axis_set parallel, double points) {
  if (stage->node->region_count) {
    *sum = outline_both(*sum, outline_regions(machine, stage->node, parallel, points));
    return;
  }
  int lanes = native_lanes(machine, stage_node(stage)->results->shape.type);
  if (!points) return;
  double work = stage->work * points / fmax(points_on(stage->node->space.items, parallel), 1);
  outline own = {work / fmin(points, lanes), work * share_along(machine, stage, parallel, lanes),
                 work, lanes};
  *sum = outline_both(*sum, own);
}

/* On a GPU, a point that has much work, and fills its lanes, can be given several warps. */
static double warps_for_point(const lower_machine *machine, outline cost, double points) {
  enum { INSTRUCTIONS_PER_WARP = 128 }; /* that repay its barriers */
  if (!is_gpu(machine) || cost.work < cost.along * GPU_WARP / 2) return 1;
  return fmax(1, fmin(cost.along / points / INSTRUCTIONS_PER_WARP,
                      machine->threads.count / machine->gpu.processors));
}

/* More points leave a schedule more to choose from, so they win where all else is equal. */
estimate outline_estimate(const lower_machine *machine, outline cost, double points, double code) {
  double cycles = (1 + 0.125 / points) / machine->units.per_cycle;
  estimate across = {cost.across * cycles, 0, code, points / MAX(cost.lanes, 1)};
  estimate along = {cost.along * cycles, 0, code, points * warps_for_point(machine, cost, points)};
  return estimate_cycles(machine, across) < estimate_cycles(machine, along) ? across : along;
}

/* Each stage keeps all its own parallel dimensions. Stages will merge, so the pass is taken to be
 * as many kernels as the square root of their number, each with its share of the work and the
 * arrays. */
estimate estimate_from_entry_point(const lower_machine *machine, const plan_node *control) {
  double cycles = 0, busy_threads = 0, bytes = 0, stages = 0;
  for (size_t r = 0; r < control->region_count; r++)
    for (size_t s = 0; s < control->regions[r]->stages.count; s++) {
      stages++;
      const plan_stage *stage = control->regions[r]->stages.items[s];
      double points = points_on(stage->node->space.items, stage->node->parallel);
      outline own = {0};
      outline_stage(machine, &own, stage, stage->node->parallel, points);
      estimate alone = outline_estimate(machine, own, points, 0);
      cycles += alone.arithmetic;
      busy_threads += alone.arithmetic * fmin(alone.items, machine->threads.count);
      if (stage_class(stage) != IR_CLASS_UPDATE) bytes += nominal_bytes(stage_node(stage)->results);
    }
  double kernels = sqrt(fmax(stages, 1));
  double rate = fmin(machine_rate(machine, bytes), machine->memory.l2_rate);
  estimate each = {cycles / kernels, 3 * bytes / rate / kernels, 0, busy_threads / fmax(cycles, 1)};
  double pass = kernels * (estimate_cycles(machine, each) + machine->code.call);
  return (estimate){.arithmetic = control->trips * (pass + machine->code.wait)};
}
