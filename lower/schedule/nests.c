/* Making nests of loops, unrolling them, and counting their passes. */
#include "lower/schedule/draft.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

static void add_loop(const draft *d, schedule_nest *nest, int dim, int lanes) {
  ir_extent extent = extent_in_pass(d->layout, nest, dim);
  if (ir_extent_is(extent, 1)) return;
  while (!is_gpu(d->machine) && lanes > 1 && lanes / 2 >= ir_extent_most(extent)) lanes /= 2;
  (void)RT_PUSH(d->arena, &nest->loops,
                (schedule_loop){.dim = dim, .step = lanes, .in_lanes = lanes > 1});
}

schedule_nest nest_over(const draft *d, ir_extents extents, const int8_t *axis, int first, int end,
                        int lane_dim, int lanes) {
  schedule_nest nest = {extents, axis, first, end, {0}};
  for (int dim = first; dim < end; dim++)
    if (dim != lane_dim) add_loop(d, &nest, dim, 1);
  if (lane_dim >= first && lane_dim < end) add_loop(d, &nest, lane_dim, lanes);
  return nest;
}

schedule_nest nest_in_order(const draft *d, ir_extents extents, const int8_t *axis, int lane_dim,
                            int lanes) {
  schedule_nest nest = {extents, axis, 0, (int)extents.count, {0}};
  for (int dim = 0; dim < nest.end; dim++) add_loop(d, &nest, dim, dim == lane_dim ? lanes : 1);
  return nest;
}

void move_outside(schedule_nest *nest, axis_set dims) {
  schedule_loop *loops = nest->loops.items;
  for (size_t i = 0, moved = 0; i < nest->loops.count; i++) {
    schedule_loop loop = loops[i];
    if (!(dims & axis_bit(loop.dim))) continue;
    memmove(loops + moved + 1, loops + moved, (i - moved) * sizeof loop);
    loops[moved++] = loop;
  }
}

int unroll_nest(const draft *d, schedule_nest *nest, int cost) {
  const machine_code *code = &d->machine->code;
  int64_t copies = 1;
  for (size_t level = nest->loops.count; level-- > 0;) {
    schedule_loop *loop = &nest->loops.items[level];
    int64_t count = 0;
    bool is_fixed = ir_extent_known(loop_extent(d->layout, nest, *loop), &count);
    int64_t passes = howmany(count, loop->step);
    int64_t most = MIN(loop->in_lanes ? code->unrolled_vectors : code->unrolled_passes,
                       MIN(code->unrolled_copies / copies, d->unroll / MAX(cost, 1)));
    loop->unrolled = cost >= 0 && is_fixed && passes <= MAX(most, 1);
    cost = loop->unrolled ? cost * (int)passes : -1;
    if (loop->unrolled) copies *= MAX(passes, 1);
  }
  return cost;
}

bool repays_interior(const draft *d, ir_extent extent, int64_t lanes, int code) {
  return d->is_hot && code <= d->machine->code.interior &&
         ir_extent_typical(extent) >= d->machine->lanes.long_run / 2 * lanes;
}

void mark_interior(const draft *d, schedule_nest *nest, int code) {
  for (schedule_loop *loop = nest->loops.items;
       loop && loop < nest->loops.items + nest->loops.count; loop++)
    loop->has_interior = loop->in_lanes && !loop->unrolled &&
                         repays_interior(d, loop_extent(d->layout, nest, *loop), loop->step, code);
}

nest_size measure_nest(const draft *d, const schedule_nest *nest) {
  nest_size size = {1, 1, 1, 1};
  for (size_t level = 0; level < nest->loops.count; level++) {
    schedule_loop loop = nest->loops.items[level];
    ir_extent extent = loop_extent(d->layout, nest, loop);
    double count = nominal_extent(extent), passes = ceil(count / (double)loop.step);
    bool has_tail = loop.step > 1 && ir_extent_or(extent, 1) % loop.step;
    size.copies *= loop.unrolled ? passes : 1 + (has_tail && passes > 1);
    size.passes *= passes + (loop.in_lanes && has_tail ? d->machine->units.masked : 0);
    if (loop.in_lanes)
      size.lanes = (int)loop.step;
    else
      size.side_by_side *= count / fmax(passes, 1);
  }
  return size;
}
