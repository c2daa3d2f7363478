/* Running stages: giving their results a home, filling it, and copying it out. */
#include "lower/emit/nest.h"

void fill_result(kernel_emitter *k, const schedule_array *result, const plan_value *source) {
  const idx **at = new_point(k->e, result->tile.count);
  nest n = nest_of(k, &result->fill, at);
  while (nest_next(&n)) store(k->e, home_of(k, result->value), at, evaluate(k, source, at));
}

void start_results(kernel_emitter *k, const stage_schedule *scheduled) {
  const plan_stage *stage = scheduled->stage;
  for (size_t i = 0; i < stage_node(stage)->result_count; i++)
    if (replaces_operand(stage->node, i) && !stage->in_place[i])
      fill_result(k, &scheduled->results[i], replaced_operand(stage, i));
}

/* Computes the results of a stage, and of those that share its loop, one element at a time. */
static void emit_elements(kernel_emitter *k, const stage_schedule *first) {
  const idx **at = new_point(k->e, first->stage->node->space.count);
  nest n = nest_of(k, &first->nest, at);
  while (nest_next(&n))
    for (size_t s = 0; s <= first->loop_sharers; s++) {
      const schedule_array *result = first[s].results;
      val element = compute_element(k, result->value, at);
      if (s < first->loop_sharers) remember(k, result->value, at, element);
      if (result->place != IN_REGISTER) store(k->e, home_of(k, result->value), at, element);
    }
}

static void place_result(kernel_emitter *k, const stage_schedule *scheduled, size_t i) {
  const schedule_array *result = &scheduled->results[i];
  const plan_value *value = result->value;
  if (scheduled->stage->in_place[i])
    set_home(k, value, *home_of(k, replaced_operand(scheduled->stage, i)));
  else if (scheduled->how == BY_MATRIX_IN_INPUT && i == 0)
    set_home(k, value, *home_of(k, stage_operand(scheduled->stage, 0)));
  else if (result->place == IN_TILE)
    set_home(k, value, tile_for(k, result, value->value->shape.type));
  else if (result->place == IN_MEMORY)
    set_home(k, value, buffer_view(k, value, result->traffic));
}

static void compute_results(kernel_emitter *k, const stage_schedule *scheduled) {
  switch (scheduled->how == BY_LOG_OF_PRODUCT ? IR_CLASS_ELEMENTWISE
                                              : stage_class(scheduled->stage)) {
  case IR_CLASS_UPDATE: emit_update(k, scheduled); break;
  case IR_CLASS_FOLD: emit_fold(k, scheduled); break;
  case IR_CLASS_SEQUENCE: emit_sequence(k, scheduled); break;
  case IR_CLASS_MATRIX: emit_matrix(k, scheduled); break;
  case IR_CLASS_CONTROL: emit_control(k, scheduled); break;
  case IR_CLASS_ASSERT: emit_assert(k, scheduled); break;
  default: emit_elements(k, scheduled);
  }
}

/* A staged copy needs the whole warp, so it comes after all the stages. */
static void copy_out(kernel_emitter *k, const stage_schedule *scheduled) {
  for (size_t i = 0; i < stage_node(scheduled->stage)->result_count; i++)
    if (scheduled->results[i].is_copied && !is_staged(&scheduled->results[i]))
      copy_tile(k, &scheduled->results[i], true);
}

/* Whether `stage` is the last to use a tile, which a stage of its own kernel or body made. */
static bool is_last_use(const plan_stage *stage, const plan_value *value) {
  if (!is_made_in(value, stage->kernel) || place_of(value) != IN_TILE ||
      (value->is_root && !value->buffer) || is_staged(result_in(stage->kernel->schedule, value)))
    return false;
  for (size_t i = 0; i < stage_node(stage)->result_count; i++)
    if (stage->in_place[i] && replaced_operand(stage, i) == value) return false;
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
    if (is_first_read && is_last_use(stage, source)) release_tile(k->e, home_of(k, source));
  }
}

void emit_stages(kernel_emitter *k, plan_stage *const *stages, size_t count) {
  for (size_t first = 0, end = 0; first < count; first = end) {
    end = first + 1 + schedule_of(stages[first])->loop_sharers;
    for (size_t s = first; s < end; s++)
      for (size_t i = 0; i < stage_node(stages[s])->result_count; i++)
        place_result(k, schedule_of(stages[s]), i);
    compute_results(k, schedule_of(stages[first]));
    for (size_t s = first; s < end; s++) copy_out(k, schedule_of(stages[s]));
    for (size_t s = first; s < end; s++) release_tiles(k, stages[s]);
  }
}
