/* Dividing a kernel's work: what its last vector does, and how many passes make one item. */
#include "lower/schedule/draft.h"

#include <math.h>
#include <sys/param.h>

double digit_steps(const plan_kernel *kernel, const kernel_layout *layout, int digit) {
  if (digit == LANE_STRETCH)
    return ceil(points_on(kernel->extents, axes_in(&layout->lane_axes)) / lanes_across(layout));
  double extent = nominal_extent(kernel->extents[digit]);
  return is_blocked(layout, digit) ? ceil(extent / (double)layout->block) : extent;
}

/* Rough instructions in one pass. */
static double pass_work(const draft *d) {
  double work = d->kernel->work / points_on(d->kernel->extents, d->layout->axes) *
                fmax((double)d->layout->block, 1);
  return fmax(1, is_across(d->layout) ? work : work / d->layout->lanes);
}

static bool can_repeat_points(const draft *d) {
  if (d->survey->may_overwrite) return false;
  for (size_t s = 0; s < d->kernel->stages.count; s++) {
    const plan_stage *stage = d->kernel->stages.items[s];
    for (size_t i = 0; i < stage_node(stage)->result_count; i++)
      if (!is_written_once(result_in(d->made, stage_result(stage, i)))) return false;
  }
  return true;
}

/* A result that is streamed straight from the lanes, a whole cache line or more at a time. */
static const schedule_array *streamed_from_lanes(const draft *d) {
  for (size_t i = d->survey->accesses.count; i-- > 0;) {
    const memory_access *access = &d->survey->accesses.items[i];
    const schedule_array *result = access->writes ? result_in(d->made, access->array) : NULL;
    if (result && result->place == IN_MEMORY && result->traffic != BY_CACHED &&
        driving_axis(access, minor_of(access), axes_in(&d->layout->lane_axes)) != NO_AXIS &&
        d->layout->lanes * frit_type_size(access->array->value->shape.type) >= RT_CACHE_LINE)
      return result;
  }
  return NULL;
}

/* The lanes' points, or 0 if only the run will tell. */
static int64_t fixed_lane_points(const draft *d) {
  int64_t points = 1;
  for (int i = 0; i < d->layout->lane_axes.count; i++)
    points *= ir_extent_or(d->kernel->extents[d->layout->lane_axes.items[i]], 0);
  return points;
}

static strategy tail_for(const draft *d) {
  int64_t points = fixed_lane_points(d), lanes = lanes_across(d->layout);
  if (is_gpu(d->machine)) return points && points % lanes == 0 ? BY_NO_TAIL : BY_MASKED_PASSES;
  bool can_overlap = d->layout->lane_axes.count == 1 && points >= lanes && !d->layout->product &&
                     can_repeat_points(d);
  if (can_overlap && points >= d->machine->lanes.long_run * lanes)
    d->made->aligned_to = streamed_from_lanes(d);
  if (d->made->aligned_to) return BY_ALIGNED_VECTORS;
  if (points && points % lanes == 0) return BY_NO_TAIL;
  if (can_overlap) return BY_OVERLAPPED_TAIL;
  if (d->layout->product) return BY_MASKED_TAIL;
  double code = d->survey->has_state ? pass_work(d) : fmin(pass_work(d), 2.0 * d->kernel->code);
  bool repays_copy = code <= d->machine->code.repeated_tail &&
                     d->kernel->work >= d->machine->code.hot && (!points || points > lanes);
  return repays_copy ? BY_MASKED_TAIL : BY_MASKED_PASSES;
}

void choose_tail(const draft *d) { d->made->tail = tail_for(d); }

static bool has_long_steps(const plan_kernel *kernel) {
  for (size_t s = 0; s < kernel->stages.count; s++) {
    ir_opcode code = stage_node(kernel->stages.items[s])->op->code;
    if (code == OP_QR || code == OP_LU || code == OP_CHOLESKY) return true;
  }
  return false;
}

/* An item takes a turn of a loop, and each digit of its number but the last takes a division by a
 * constant. That matters where an item is one short row. */
static double placing_cycles(const draft *d, double stretches) {
  enum { PER_TURN = 3, PER_DIVISION = 5 }; /* instructions */
  int digits = d->layout->order.count - (stretches == 1);
  if (is_gpu(d->machine)) digits += MAX(d->layout->lane_axes.count - 1, 0);
  return (PER_TURN * !is_gpu(d->machine) + fmax(digits - 1, 0) * PER_DIVISION) /
         d->machine->units.per_cycle;
}

void divide_work(const draft *d) {
  const machine_threads *threads = &d->machine->threads;
  kernel_schedule *made = d->made;
  if (d->layout->product) {
    estimate cost = d->layout->product->cost;
    made->passes_per_item = 1;
    made->grain = (int64_t)ceil(threads->share * cost.items / cost.arithmetic);
    made->cost.items = cost.items;
    return;
  }
  for (size_t s = 0; is_across(d->layout) && s < d->kernel->stages.count; s++)
    made->has_interior |=
        d->kernel->stages.items[s]->has_edges && made->tail != BY_MASKED_PASSES &&
        repays_interior(
            d,
            ir_fixed((int64_t)fmin(points_on(d->kernel->extents, axes_in(&d->layout->lane_axes)),
                                   INT32_MAX)),
            d->layout->lanes, d->kernel->code);
  made->spreads_read_ahead = !is_gpu(d->machine) && has_long_steps(d->kernel);
  double work = pass_work(d), in_row = digit_steps(d->kernel, d->layout, LANE_STRETCH);
  double all = fmax(in_row + (made->aligned_to != NULL), 1);
  double stretches = d->layout->order.items[0] == LANE_STRETCH
                         ? ceil(all * work / fmax(threads->item, work))
                         : all;
  made->passes_per_item = (int64_t)ceil(all / stretches);
  if (is_gpu(d->machine)) {
    made->passes_per_item = passes_side_by_side(d, work);
    stretches = ceil(all / (double)made->passes_per_item);
  }
  made->grain = (int64_t)ceil(threads->share / (work * (double)made->passes_per_item));
  made->cost.items = d->passes / fmax(in_row, 1) * stretches;
  made->cost.arithmetic = made->cost.items * placing_cycles(d, stretches);
}
