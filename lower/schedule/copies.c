/* How tiles are copied from and to memory. With lanes across that is a transpose, done by shuffles
 * wherever each point has a run of elements in memory. */
#include "lower/schedule/draft.h"

#include <sys/param.h>

/* The parts from one lane's point to the next in memory, or 0 unless that is the same for all. */
static ir_extent point_stride(const draft *d, const schedule_array *array) {
  const axis_list *lanes = &d->layout->lane_axes;
  int dim = (int)array->tile.count - 1;
  while (dim >= 0 && array->axis[dim] != lanes->items[lanes->count - 1]) dim--;
  if (dim < 0) return ir_fixed(0);
  ir_extent stride = stride_in_memory(array->value, dim);
  for (int i = lanes->count - 2; i >= 0; i--) {
    int outer = minor_axis(array->value->value, dim);
    if (outer < 0 || array->axis[outer] != lanes->items[i] ||
        !lie_as_one_axis(array->value, outer, dim))
      return ir_fixed(0);
    dim = outer;
  }
  return stride;
}

/* The parts that lie in one run both in the tile and in memory: those of the axes from `*first` on.
 */
static ir_extent run_length(const draft *d, const schedule_array *array, int *first) {
  const ir_extent *tile = array->tile.items;
  int rank = (int)array->tile.count;
  bool is_padded =
      rank > 1 && machine_row_padding(
                      d->machine, ir_extent_most(tile[rank - 2]), ir_extent_most(tile[rank - 1]),
                      array->lanes * (int64_t)frit_type_size(array->value->value->shape.type));
  ir_extent run = ir_fixed(ir_type_in(array->value->value->shape.type, IR_COMPLEX) ? 2 : 1);
  for (*first = rank; *first > (is_padded ? rank - 1 : 0) && !ir_is_runtime(run);) {
    int axis = (int)array->axis[*first - 1];
    if (axis != NO_AXIS && !is_blocked(d->layout, axis)) break;
    if (array->value->strides.count && !ir_extent_is(tile[*first - 1], 1) &&
        !ir_extent_equal(stride_in_memory(array->value, *first - 1), run))
      break;
    run = ir_product(run, tile[--*first]);
    if (axis != NO_AXIS) break;
  }
  return run;
}

static bool has_small_factors(const lower_machine *machine, int64_t n) {
  for (int factor = 2; factor <= machine->lanes.largest_radix; factor++)
    while (n % factor == 0) n /= factor;
  return n == 1;
}

static strategy transpose_for(const draft *d, const schedule_array *array, schedule_copy copy) {
  if (is_gpu(d->machine)) return BY_STAGED_COPY;
  int64_t part = (int64_t)frit_type_size(ir_real_type(array->value->value->shape.type));
  int64_t group = d->machine->units.shuffle_bytes / part;
  int64_t run = ir_extent_or(copy.run, INT64_MAX);
  if (ir_extent_equal(copy.stride, copy.run) && run < 2 * group && run != group &&
      has_small_factors(d->machine, run))
    return BY_DEALT_COPY;
  bool is_wide = array->lanes * part > MAX(RT_CACHE_LINE, d->machine->units.vector_bytes);
  return !copy.unrolled && is_wide ? BY_SLICED_COPY : BY_SQUARE_COPY;
}

static schedule_copy copy_for(const draft *d, const schedule_array *array) {
  const ir_value *value = array->value->value;
  int rank = ir_rank(value), outer = rank, per_part = d->machine->units.transpose;
  schedule_copy copy = {.run = run_length(d, array, &outer)};
  if (array->lanes > 1 && outer < rank && ir_extent_most(copy.run) > 1)
    copy.stride = point_stride(d, array);
  ir_extents sizes = IR_EXTENTS(copy.run, copy.stride);
  if (ir_extent_is(copy.stride, 0) || !ir_extent_is_valid(copy.stride) ||
      (is_gpu(d->machine) && !ir_extents_fixed(sizes))) {
    int lane_dim = is_across(d->layout) ? NO_AXIS : minor_axis(value, rank);
    copy = (schedule_copy){
        .how = BY_ELEMENT_COPY,
        .nest = nest_over(d, value->shape.dims, array->axis, 0, rank, lane_dim, d->layout->lanes)};
    unroll_nest(d, &copy.nest, 2);
    return copy;
  }
  int64_t run = ir_extent_or(copy.run, INT64_MAX);
  int vectors = is_gpu(d->machine) ? 1 : array->lanes / d->survey->native;
  copy.unrolled = run <= d->machine->code.unrolled_run / MAX(vectors / 2, 1) &&
                  run * per_part <= d->unroll &&
                  (d->layout->blocked_axis == NO_AXIS || is_gpu(d->machine));
  copy.how = transpose_for(d, array, copy);
  copy.nest = nest_over(d, value->shape.dims, array->axis, 0, outer, NO_AXIS, 1);
  unroll_nest(d, &copy.nest, copy.unrolled ? (int)run * per_part : -1);
  return copy;
}

/* Whether a result's points adjoin, but its copy stores less than a cache line of each at a time.
 */
static bool repays_streamed_run(const draft *d, const schedule_array *result) {
  const schedule_copy *copy = &result->copy;
  int64_t part = (int64_t)frit_type_size(ir_real_type(result->value->value->shape.type));
  int64_t run = ir_extent_or(copy->run, 0) * part;
  bool stores_lines = d->machine->units.shuffle_bytes >= RT_CACHE_LINE && run % RT_CACHE_LINE == 0;
  return is_streamed(result->traffic) && !is_gpu(d->machine) && !stores_lines &&
         (copy->how == BY_SQUARE_COPY || copy->how == BY_SLICED_COPY) &&
         ir_extent_equal(copy->stride, copy->run) &&
         run * result->lanes >= d->machine->memory.long_write &&
         run * result->lanes <= d->machine->caches.l1;
}

static void schedule_copy_out(const draft *d, schedule_array *result) {
  result->copy = copy_for(d, result);
  if (repays_streamed_run(d, result)) result->traffic = BY_STREAMED_RUN;
}

void schedule_copies(const draft *d) {
  for (size_t i = 0; i < d->made->input_count; i++)
    if (d->made->inputs[i].is_copied) d->made->inputs[i].copy = copy_for(d, &d->made->inputs[i]);
  for (size_t s = 0; s < d->kernel->stages.count; s++) {
    const plan_stage *stage = d->kernel->stages.items[s];
    schedule_array *results = d->made->stages[stage->index].results;
    for (size_t i = 0; i < stage_node(stage)->result_count; i++)
      if (results[i].is_copied) schedule_copy_out(d, &results[i]);
  }
}
