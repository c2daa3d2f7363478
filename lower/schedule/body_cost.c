/* Estimating one pass through the body of a stage: its instructions, and what they wait for. */
#include "lower/schedule/body_cost.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

double runs_of(const draft *d, const plan_stage *stage) {
  double runs = d->passes;
  for (; stage->outer; stage = stage->outer) runs *= stage->outer->node->trips;
  return runs;
}

/* On a GPU, costs are those of one thread until in_warps. */
double vectors_in(const draft *d, int lanes) {
  return is_gpu(d->machine) ? 1 : fmax(1, (double)lanes / d->survey->native);
}

double vectors_moved(const draft *d, int lanes, frit_type type) {
  double filled = lanes * (double)frit_type_size(type) / d->machine->units.vector_bytes;
  return fmin(vectors_in(d, lanes), fmax(filled, 1));
}

costing costing_of(const draft *d, const stage_schedule *stage) {
  costing c = {
      d, stage, runs_of(d, stage->stage), measure_nest(d, &stage->nest), 1, stage->lane_dim, 1};
  c.lanes = c.nest.lanes * measure_nest(d, &stage->terms).lanes * MAX(stage->line_lanes, 1);
  for (int i = 0; i < d->layout->lane_axes.count; i++)
    for (int dim = 0; dim < (int)stage->stage->node->space.count; dim++)
      if (stage->axis[dim] == d->layout->lane_axes.items[i]) {
        c.lanes = d->layout->lanes;
        c.lane_dim = dim;
      }
  c.vectors = vectors_in(d, c.lanes);
  return c;
}

double access_instructions(const draft *d, const plan_value *array, int lanes, double stride,
                           bool writes) {
  const machine_units *units = &d->machine->units;
  if (lanes == 1 || stride == 0) return 1;
  double vectors = vectors_moved(d, lanes, array->value->shape.type);
  if (stride == 1) return vectors;
  if (!writes && stride <= d->machine->lanes.shuffled_stride) return 2 * stride * vectors;
  if (is_gpu(d->machine)) lanes = GPU_WARP;
  return lanes * (writes ? units->scatter : units->gather) * units->per_cycle;
}

/* Small teams share a warp, and each of them accesses a cache line of its own. */
static double lines_of_teams(const draft *d) {
  if (!is_gpu(d->machine) || is_across(d->layout) || !d->layout->axes) return 0;
  const machine_units *units = &d->machine->units;
  return GPU_WARP * units->gather * units->per_cycle / d->layout->lanes;
}

double tile_bytes_of(const schedule_array *array) {
  return nominal_size(array->tile) * array->lanes *
         (double)frit_type_size(array->value->value->shape.type);
}

/* The bytes among which a pass goes back and forth when it uses an array. Where a window slides
 * along one of the kernel's axes, a pass sees only that window. */
static double working_set(const costing *c, const schedule_array *array, const plan_link *links) {
  const draft *d = c->d;
  double own = tile_bytes_of(array);
  if (array->place == IN_TILE) return fmax(own, d->live_bytes);
  for (size_t i = 0; i < array->tile.count; i++) {
    plan_link link = links[i];
    if (link.dim == NO_AXIS || c->stage->axis[link.dim] == NO_AXIS) continue;
    double seen = points_on(c->stage->stage->node->space.items, link.drivers & ~axis_bit(link.dim));
    seen += link.dim == c->lane_dim ? c->lanes : 0;
    own *= fmin(1, seen / nominal_extent(array->tile.items[i]));
  }
  return own;
}

/* As lane_stride, in an array's tile or in its memory. */
static double stride_along(const schedule_array *array, const plan_link *links, int dim) {
  const plan_value *stored = array->value;
  if (array->place == IN_TILE) return lane_stride(array->tile, links, dim);
  double dense = lane_stride(stored->value->shape.dims, links, dim), parts = 0;
  if (!stored->strides.count || isinf(dense)) return dense;
  for (size_t d = 0; d < stored->strides.count; d++)
    if (links[d].dim == dim) parts += nominal_extent(stored->strides.items[d]) * abs(links[d].step);
  return ir_type_in(stored->value->shape.type, IR_COMPLEX) ? parts / 2 : parts;
}

/* Joined lanes lie evenly only in an array that has both their dimensions so. */
static double stride_of(const costing *c, const schedule_array *array, const plan_link *links) {
  const schedule_nest *nest = &c->stage->nest;
  double stride = stride_along(array, links, c->lane_dim);
  if (!nest->loops.count || !nest->loops.items[nest->loops.count - 1].is_joined) return stride;
  return stride_along(array, links, c->lane_dim - 1) ==
                 stride * nominal_extent(nest->extents.items[c->lane_dim])
             ? stride
             : INFINITY;
}

double masking(const draft *d) {
  return d->made->tail == BY_MASKED_PASSES && !d->survey->has_state ? 1 + d->machine->units.masked
                                                                    : 1;
}

/* Reading memory for the first time is left to traffic.c. */
static void add_access(const costing *c, body *to, const schedule_array *array,
                       const plan_link *links, double times, bool writes) {
  const draft *d = c->d;
  if (array->place == IN_REGISTER) return;
  const ir_value *value = array->value->value;
  bool in_tile = array->place == IN_TILE;
  double stride = in_tile && is_across(d->layout) ? array->lanes > 1 : stride_of(c, array, links);
  if (in_tile && is_gpu(d->machine)) stride = fmin(stride, 1); /* its rows are padded */
  double each = access_instructions(d, array->value, c->lanes, stride, writes);
  const plan_stage *outer = c->stage->stage->outer;
  if (isinf(stride) && outer && outer->node->may_not_end && is_across(d->layout))
    each *= d->machine->units.idle_gather;
  to->accesses += times * (in_tile ? each : masking(d) * fmax(each, lines_of_teams(d)));
  bool is_reused = in_tile || c->stage->stage->outer ||
                   nominal_size(value->shape.dims) < most_reads(c->stage->stage);
  double bytes = (stride == 0 ? 1 : c->lanes) * (double)frit_type_size(value->shape.type);
  if (is_reused && !(in_tile && is_team(d->machine, d->layout)))
    to->traffic += times * bytes / machine_rate(d->machine, working_set(c, array, links));
}

/* The instructions to read a constant inside a loop. Where all is unrolled, its lanes are picked
 * when compiling. */
static double constant_access(const costing *c, const plan_read *read) {
  const schedule_nest *terms = &c->stage->terms;
  if (!terms->loops.count || terms->loops.items[0].unrolled || c->lane_dim == NO_AXIS) return 1;
  double stride = lane_stride(read->source->value->shape.dims, read->links, c->lane_dim);
  return access_instructions(c->d, read->source, c->lanes, stride, false);
}

/* How many of the results that are side by side differ in what they read. */
static double distinct_reads(const costing *c, const plan_read *read) {
  axis_set drivers = 0;
  for (int d = 0; d < ir_rank(read->source->value); d++) drivers |= read->links[d].drivers;
  double count = read->count;
  for (size_t i = 0; i < c->stage->nest.loops.count; i++) {
    schedule_loop loop = c->stage->nest.loops.items[i];
    if (!loop.in_lanes && drivers & axis_bit(loop.dim)) count *= (double)loop.step;
  }
  return count;
}

/* The share of a stage's work that is left once positions that are side by side, or unrolled, have
 * computed only once what they have in common. */
static double unshared(const costing *c, const plan_stage *stage) {
  const schedule_nest *nest = &c->stage->nest;
  double share = 1;
  for (size_t i = 0; i < nest->loops.count && stage_class(stage) != IR_CLASS_UPDATE; i++) {
    schedule_loop loop = nest->loops.items[i];
    double together = loop.unrolled && !c->stage->terms.loops.count
                          ? nominal_extent(loop_extent(c->d->layout, nest, loop))
                          : (double)loop.step;
    if (!loop.in_lanes)
      share = fmin(share, 1 - (double)stage->steady[loop.dim] / stage->cost * (1 - 1 / together));
  }
  return share;
}

/* The instructions for a read's bounds tests and addresses, where lanes along meet the edges of a
 * pad, join or gather. A vector that is unrolled knows its mask, and only shuffles its pieces. */
static double edges_along(const costing *c, const schedule_array *array, const plan_link *links) {
  const schedule_nest *nest = &c->stage->nest;
  if (!array || !nest->loops.count || is_gpu(c->d->machine)) return 0;
  schedule_loop inner = nest->loops.items[nest->loops.count - 1];
  if (!inner.in_lanes) return 0;
  double each = c->d->machine->units.divergence, stride = stride_of(c, array, links);
  bool is_scattered =
      inner.is_joined && isinf(stride) && !isinf(stride_along(array, links, c->lane_dim));
  if (is_scattered || (inner.unrolled && (stride > 1 || inner.is_joined))) return each * c->lanes;
  double vectors = nominal_extent(loop_extent(c->d->layout, nest, inner)) / c->lanes;
  if (inner.unrolled) return each / 2 / fmax(vectors, 1);
  return inner.has_interior ? 0 : each;
}

/* Whether the lanes run across a few vectors of a padded or joined axis. Each vector then finds
 * its masks at run time. */
static bool has_edges_across(const costing *c, const plan_read *read) {
  const draft *d = c->d;
  if (!is_across(d->layout) || is_gpu(d->machine) || d->layout->product || d->made->has_interior ||
      digit_steps(d->kernel, d->layout, LANE_STRETCH) < 2)
    return false;
  for (int dim = 0; dim < ir_rank(read->source->value); dim++)
    if (read->links[dim].dim == c->lane_dim && c->lane_dim != NO_AXIS && !read->links[dim].exact)
      return true;
  return false;
}

/* A stage's cost counts an instruction for each read and one for its store. */
void add_terms(const costing *c, body *to, const plan_stage *stage) {
  to->arithmetic += fmax(stage->cost - 1 - (double)stage->reads.count, 0) * c->vectors *
                    c->nest.side_by_side * unshared(c, stage);
  to->depth += stage->depth;
  for (size_t i = 0; i < stage->reads.count; i++) {
    const plan_read *read = &stage->reads.items[i];
    const schedule_array *array = array_read(c->d, stage, read->source);
    if (array)
      add_access(c, to, array, read->links, distinct_reads(c, read), false);
    else
      to->accesses += distinct_reads(c, read) * constant_access(c, read);
    if (stage->has_edges) to->arithmetic += edges_along(c, array, read->links) * read->count;
    if (stage->has_edges && has_edges_across(c, read))
      to->arithmetic += c->d->machine->units.divergence * c->vectors * read->count;
  }
}

void add_stores(const costing *c, body *to, const plan_stage *stage) {
  for (size_t i = 0; i < stage_node(stage)->result_count; i++)
    add_access(c, to, result_in(c->d->made, stage_result(stage, i)), stage->node->result_links[i],
               c->nest.side_by_side, true);
}

double exposed(const machine_units *units, double cycles, double span) {
  return cycles / (1 + units->window / fmax(span, 1));
}

/* Arithmetic and accesses have units of their own, but share the rest of the core. */
static double body_cycles(const machine_units *units, body one) {
  double issue = fmax(one.arithmetic, one.accesses) + fmin(one.arithmetic, one.accesses) / 4;
  return fmax(issue / units->per_cycle,
              exposed(units, one.depth * units->latency, instructions(one)));
}

estimate repeated(const costing *c, body one, double passes, double copies) {
  double times = c->runs * passes;
  return (estimate){times * body_cycles(&c->d->machine->units, one), times * one.traffic,
                    copies * instructions(one), c->d->made->cost.items};
}
