/* Where a kernel keeps each array, and whether that goes through the cache. */
#include "lower/schedule/draft.h"

#include <math.h>

static schedule_array array_on(const draft *d, const plan_value *value, const int8_t *axis) {
  schedule_nest whole = {.extents = value->value->shape.dims, .axis = axis};
  ir_extent *tile = RT_NEW(d->arena, ir_extent, whole.extents.count);
  schedule_array array = {.value = value,
                          .place = IN_MEMORY,
                          .axis = axis,
                          .tile = {tile, whole.extents.count},
                          .lanes = 1,
                          .traffic = BY_CACHED};
  for (int dim = 0; dim < ir_rank(value->value); dim++) {
    tile[dim] = extent_in_pass(d->layout, &whole, dim);
    if (axes_in(&d->layout->lane_axes) & axis_bit(axis[dim])) array.lanes = d->layout->lanes;
  }
  return array;
}

/* ---- Inputs ---- */

/* Whether lanes run across the kernel's points, but not along the array's minor axis. */
static bool has_lanes_apart(const draft *d, const memory_access *access) {
  return is_across(d->layout) &&
         driving_axis(access, minor_of(access), axes_in(&d->layout->lane_axes)) == NO_AXIS;
}

static bool is_taken_over(const memory_access *access) {
  for (size_t i = 0; i < stage_node(access->stage)->result_count; i++)
    if (access->stage->in_place[i] && replaced_operand(access->stage, i) == access->array)
      return true;
  return false;
}

/* A tile holds one position of the axes on which all reads agree, and the others whole. */
static const int8_t *agreed_axes(const draft *d, const survey_input *input) {
  int8_t *axis = RT_NEW(d->arena, int8_t, input->array->value->shape.dims.count);
  axis_set unused = d->layout->axes;
  for (int dim = 0; dim < ir_rank(input->array->value); dim++) {
    axis[dim] = (int8_t)equal_axis(input->reads.items, dim, unused);
    for (size_t i = 1; i < input->reads.count; i++)
      if (axis[dim] != equal_axis(&input->reads.items[i], dim, unused)) axis[dim] = NO_AXIS;
    unused &= ~axis_bit(axis[dim]);
  }
  return axis;
}

static double most_elements(ir_extents dims) {
  double count = 1;
  for (size_t d = 0; d < dims.count; d++) count *= (double)ir_extent_most(dims.items[d]);
  return count;
}

static bool repays_tile(const draft *d, const survey_input *input, const schedule_array *array) {
  const machine_tiles *tiles = &d->machine->tiles;
  const memory_access *first = input->reads.items;
  if (!has_lanes_apart(d, first) || d->layout->product) return false;
  double reads = 0, elements = nominal_size(array->tile);
  double size = (double)frit_type_size(input->array->value->shape.type);
  for (size_t i = 0; i < input->reads.count; i++) {
    if (is_taken_over(&input->reads.items[i])) return false;
    reads += most_reads(input->reads.items[i].stage);
  }
  axis_set lacking = axes_in(&d->layout->lane_axes);
  for (size_t dim = 0; dim < array->tile.count; dim++) lacking &= ~axis_bit(array->axis[dim]);
  /* Reading a small part of an array does not repay copying all of it into a tile. */
  return is_across(d->layout) && !lacking && are_bounded(array->tile) && elements > 1 &&
         most_elements(array->tile) * array->lanes * size <=
             (double)tiles->input * d->kernel->room &&
         reads * (double)tiles->least_share >= nominal_size(input->array->value->shape.dims);
}

/* The rows from which a pass reads one vector each, and the next pass the vectors after those. */
static double rows_in_pass(const draft *d, const memory_access *read, const schedule_array *array) {
  if (!is_across(d->layout) || has_lanes_apart(d, read) || is_gpu(d->machine) ||
      array->lanes == 1 || d->layout->order.items[0] != LANE_STRETCH)
    return 0;
  return fmin(nominal_size(array->tile), floor(most_reads(read->stage) / d->passes / array->lanes));
}

static schedule_array place_input(const draft *d, const survey_input *input) {
  const ir_value *value = input->array->value;
  schedule_array array = array_on(d, input->array, agreed_axes(d, input));
  array.is_copied = repays_tile(d, input, &array);
  if (array.is_copied) array.place = IN_TILE;
  bool may_be_large = nominal_bytes(value) >= (double)d->machine->memory.read_ahead_from ||
                      (!ir_extents_fixed(value->shape.dims) && !is_gpu(d->machine));
  if (!may_be_large || d->layout->product) return array;
  const memory_access *first = input->reads.items;
  const machine_memory *memory = &d->machine->memory;
  /* One band of a column fold is so many streams that prefetches would not help it. */
  bool is_column = first->stage->node->method == METHOD_COLUMNS;
  if (rows_in_pass(d, first, &array) > (double)(is_column ? memory->band_rows : memory->streams))
    array.traffic = BY_READ_NEXT_PASS;
  else if (!is_column)
    array.traffic = BY_READ_AHEAD;
  return array;
}

/* ---- Results ---- */

static array_place place_for(const draft *d, const plan_stage *stage, size_t i) {
  const plan_value *result = stage_result(stage, i);
  if (is_disjoint(stage)) return IN_MEMORY;
  if (stage->in_place[i]) return array_read(d, stage, replaced_operand(stage, i))->place;
  if (stage_class(stage) == IR_CLASS_ASSERT || stays_in_loop(d, result)) return IN_REGISTER;
  if (stage->outer || stage_class(stage) == IR_CLASS_MATRIX) return IN_TILE;
  if (point_bytes(stage, i, stage_parallel(stage, d->layout->axes)) > (double)d->machine->tiles.one)
    return IN_MEMORY;
  if (!leaves_kernel(result) || stage_class(stage) == IR_CLASS_CONTROL) return IN_TILE;
  memory_access write = {result, stage, stage->node->result_links[i], true};
  bool is_awkward = is_read_in(result, d->kernel) || has_lanes_apart(d, &write);
  return is_across(d->layout) && is_awkward ? IN_TILE : IN_MEMORY;
}

static bool outgrows_cache(const draft *d, const schedule_array *result) {
  const ir_value *value = result->value->value;
  /* A sort or running fold writes many lines side by side, which leaves cache lines half filled for
   * too long to stream them. */
  return !result->value->stage->outer && !result->value->readers.count && is_written_once(result) &&
         stage_class(result->value->stage) != IR_CLASS_SEQUENCE &&
         ir_extents_fixed(value->shape.dims) && !result->value->strides.count &&
         nominal_bytes(value) >= (double)d->machine->memory.stream_from;
}

static schedule_array place_result(const draft *d, const plan_stage *stage, size_t i,
                                   bool has_copied_input) {
  const plan_value *result = stage_result(stage, i);
  int8_t *axis = RT_NEW(d->arena, int8_t, result->value->shape.dims.count);
  for (int dim = 0; dim < ir_rank(result->value); dim++)
    axis[dim] =
        (int8_t)linked_axis(d->made->stages[stage->index].axis, stage->node->result_links[i][dim]);
  schedule_array array = array_on(d, result, axis);
  array.place = place_for(d, stage, i);
  array.is_copied = array.place == IN_TILE && leaves_kernel(result);
  if (outgrows_cache(d, &array))
    array.traffic = has_copied_input || array.is_copied ? BY_STREAMED_LINES : BY_STREAMED;
  return array;
}

void place_arrays(const draft *d) {
  kernel_schedule *made = d->made;
  bool has_copied_input = false;
  made->input_count = d->survey->inputs.count;
  made->inputs = RT_NEW(d->arena, schedule_array, made->input_count);
  for (size_t i = 0; i < made->input_count; i++) {
    made->inputs[i] = place_input(d, d->survey->inputs.items[i]);
    has_copied_input |= made->inputs[i].is_copied;
  }
  for (size_t s = 0; s < d->kernel->all_stages.count; s++)
    for (size_t i = 0; i < stage_node(made->stages[s].stage)->result_count; i++)
      made->stages[s].results[i] = place_result(d, made->stages[s].stage, i, has_copied_input);
}

const schedule_array *array_read(const draft *d, const plan_stage *reader,
                                 const plan_value *value) {
  for (; reader->outer && ir_code(value->value) == OP_PARAMETER; reader = reader->outer)
    value = passed_value(reader->outer, ir_parameter_position(value->value));
  if (is_made_in(value, d->kernel)) return result_in(d->made, value);
  const survey_input *input = find_input(d->survey, value);
  return input ? &d->made->inputs[input->index] : NULL;
}
