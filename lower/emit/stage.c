/* Running stages: giving their results a home, filling it, and copying it out. */
#include "lower/emit/nest.h"

/* With lanes along, the minor axis of a result that is merely copied, if it is worth lanes. */
static int copy_lane_dim(const kernel_emitter *k, const ir_value *result, const int8_t *axis) {
  enum { FEWEST_LANES = 4 };
  int minor = minor_axis(result, ir_rank(result));
  if (k->plan->lane_axes.count || minor == NO_AXIS || axis[minor] != NO_AXIS) return NO_AXIS;
  return ir_extent_or(ir_extent_of(result, minor), INT64_MAX) >= FEWEST_LANES ? minor : NO_AXIS;
}

static int vectors_to_hide_latency(int cost) {
  enum { LONG_CHAIN = 20, SHORT_CODE = 96 };
  return cost >= LONG_CHAIN && cost <= SHORT_CODE ? 4 : 1;
}

void fill_result(kernel_emitter *k, const plan_stage *stage, size_t i, const plan_value *source) {
  const plan_value *result = stage_result(stage, i);
  const ir_value *array = result->value;
  const int8_t *axis = result_axes(k, stage, i);
  const idx **at = new_point(k->e, array->shape.dims.count);
  int lane_dim = stage_class(stage) == IR_CLASS_MATRIX ? NO_AXIS : copy_lane_dim(k, array, axis);
  nest n = nest_over(k, at, array->shape.dims, axis, 0, ir_rank(array), lane_dim);
  nest_unroll(&n, source->stage ? 2 : stage->cost);
  while (nest_next(&n)) store(k->e, home_of(k, result), at, evaluate(k, source, at));
}

/* Computes the results of a stage and its followers one element at a time. */
static void emit_elements(kernel_emitter *k, plan_stage *const *stages) {
  const plan_stage *first = stages[0];
  const ir_value *array = stage_node(first)->results;
  const idx **at = new_point(k->e, array->shape.dims.count);
  int cost = 0;
  for (size_t s = 0; s <= first->followers; s++) cost += stages[s]->cost;
  nest n = nest_over(k, at, array->shape.dims, result_axes(k, first, 0), 0, ir_rank(array),
                     first->lane_dim);
  if (first->lane_dim != NO_AXIS) widen_lanes(&n, vectors_to_hide_latency(cost));
  nest_unroll(&n, cost);
  while (nest_next(&n))
    for (size_t s = 0; s <= first->followers; s++) {
      const plan_value *result = stage_result(stages[s], 0);
      val element = compute_element(k, result, at);
      if (s < first->followers) remember(k, result, at, element);
      if (!result->unstored) store(k->e, home_of(k, result), at, element);
    }
}

static void place_result(kernel_emitter *k, const plan_stage *stage, size_t i) {
  const plan_value *result = stage_result(stage, i);
  if (result->unstored) return;
  if (stage->in_place[i])
    set_home(k, result, *home_of(k, stage_operand(stage, i)));
  else if (result->tiled || !result->buffer)
    set_home(k, result, tile_for(k, result->value, result_axes(k, stage, i)));
  else
    set_home(k, result, buffer_view(k, result));
}

static void compute_results(kernel_emitter *k, plan_stage *const *stages) {
  const plan_stage *stage = stages[0];
  bool one_by_one = is_sum_of_logs(stage_result(stage, 0)) &&
                    stage->lane_dim < ir_rank(stage_node(stage)->results);
  switch (one_by_one ? IR_CLASS_ELEMENTWISE : stage_class(stage)) {
  case IR_CLASS_UPDATE: emit_update(k, stage); break;
  case IR_CLASS_FOLD: emit_fold(k, stage); break;
  case IR_CLASS_SEQUENCE: emit_sequence(k, stage); break;
  case IR_CLASS_MATRIX: emit_matrix(k, stage); break;
  case IR_CLASS_CONTROL: emit_control(k, stage); break;
  default: emit_elements(k, stages);
  }
}

static void copy_out(kernel_emitter *k, const plan_stage *stage) {
  for (size_t i = 0; i < stage_node(stage)->result_count; i++) {
    const plan_value *result = stage_result(stage, i);
    if (result->tiled && result->buffer) copy_tile(k, result, result_axes(k, stage, i), true);
  }
}

/* Whether `stage` is the last to use a tile, which a stage of its own kernel or body made. */
static bool is_last_use(const plan_stage *stage, const plan_value *value) {
  if (!value->stage || value->unstored || value->stage->kernel != stage->kernel ||
      (value->is_root && !value->buffer))
    return false;
  for (size_t i = 0; i < stage_node(stage)->result_count; i++)
    if (stage->in_place[i] && stage_operand(stage, i) == value) return false;
  for (size_t r = value->readers.count; r-- > 0;)
    if (value->readers.items[r]->kernel == stage->kernel &&
        value->readers.items[r]->order > stage->order)
      return false;
  return !value->stage->in_place[ir_result_index(value->value)];
}

static void release_tiles(kernel_emitter *k, const plan_stage *stage) {
  for (size_t i = 0; i < stage->reads.count; i++) {
    const plan_value *source = stage->reads.items[i].source;
    bool is_first_read = true;
    for (size_t earlier = 0; source->stage && earlier < i; earlier++)
      is_first_read &= stage->reads.items[earlier].source != source;
    if (is_first_read && is_last_use(stage, source) && home_of(k, source)->own_lanes)
      release_tile(k->e, home_of(k, source));
  }
}

void emit_stages(kernel_emitter *k, plan_stage *const *stages, size_t count) {
  for (size_t first = 0, end = 0; first < count; first = end) {
    end = first + 1 + stages[first]->followers;
    for (size_t s = first; s < end; s++)
      for (size_t i = 0; i < stage_node(stages[s])->result_count; i++)
        place_result(k, stages[s], i);
    compute_results(k, stages + first);
    for (size_t s = first; s < end; s++) copy_out(k, stages[s]);
    for (size_t s = first; s < end; s++) release_tiles(k, stages[s]);
  }
}
