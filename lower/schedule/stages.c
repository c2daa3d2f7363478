/* Scheduling each stage: its strategy, its loops, and with lanes along, where those run. */
#include "ir/accumulate.h"
#include "lower/schedule/draft.h"

#include <sys/param.h>

static void schedule_elements(const draft *d, stage_schedule *first, int lanes, bool joins) {
  ir_extents space = first->stage->node->space;
  int cost = 0;
  bool has_edges = false;
  for (size_t s = 0; s <= first->loop_sharers; s++) {
    cost += d->kernel->all_stages.items[first->stage->index + s]->cost;
    has_edges |= d->kernel->all_stages.items[first->stage->index + s]->has_edges;
  }
  first->nest = nest_over(d, space, first->axis, 0, (int)space.count, first->lane_dim, lanes);
  if (joins) {
    schedule_loop *inner = &first->nest.loops.items[--first->nest.loops.count - 1];
    *inner = (schedule_loop){first->lane_dim, lanes, .in_lanes = true, .is_joined = true};
  }
  unroll_nest(d, &first->nest, cost);
  if (has_edges) mark_interior(d, &first->nest, cost);
}

/* The windows of a scatter come one after another, so their loops are the outer ones. */
static void schedule_update(const draft *d, stage_schedule *update, int lanes) {
  const plan_stage *stage = update->stage;
  const ir_node *node = stage_node(stage);
  const ir_value *updates = ir_operand(node, ir_updates_operand(node));
  const plan_link *links = stage->node->operand_links[ir_updates_operand(node)];
  int8_t *axis = RT_NEW(d->arena, int8_t, updates->shape.dims.count);
  int lane_axis = NO_AXIS;
  axis_set windows = 0;
  for (int dim = 0; dim < ir_rank(updates); dim++) {
    axis[dim] = (int8_t)linked_axis(update->axis, links[dim]);
    if (links[dim].dim != NO_AXIS && links[dim].dim == update->lane_dim) lane_axis = dim;
    if (node->op->code == OP_SCATTER && !ir_dims_has(node->attrs->window_axes, dim))
      windows |= axis_bit(dim);
  }
  update->nest = nest_over(d, updates->shape.dims, axis, 0, ir_rank(updates), lane_axis, lanes);
  move_outside(&update->nest, windows & ~axis_bit(lane_axis));
  update->how = node->op->code != OP_SCATTER ? BY_UPDATE_SLICE
                : ir_accumulates_wider(node) ? BY_WIDE_SCATTER
                                             : BY_SCATTER;
  /* In a scatter, an index that differs between lanes costs several selects. */
  int copies = update->how == BY_UPDATE_SLICE ? 1 : d->machine->lanes.scalar_choices;
  unroll_nest(d, &update->nest, copies * stage->cost);
  /* A scatter that is cut tests for the end of its first axis. */
  schedule_loop *outer = update->nest.loops.items;
  if (update->how == BY_SCATTER && stage->has_edges && update->nest.loops.count > 1 &&
      !outer->unrolled && !is_across(d->layout) && !is_gpu(d->machine))
    outer->has_interior = d->is_hot && stage->cost <= d->machine->code.interior;
}

/* The same with lanes on `dim` of the updates, which is one that the indices have. */
static stage_schedule batched_scatter(const draft *d, stage_schedule update, int dim, int lanes) {
  const ir_node *node = stage_node(update.stage);
  schedule_update(d, &update, 1);
  schedule_nest scalar = update.nest;
  axis_set windows = 0;
  for (int each = 0; each < scalar.end; each++)
    if (!ir_dims_has(node->attrs->window_axes, each)) windows |= axis_bit(each);
  update.nest = nest_in_order(d, scalar.extents, scalar.axis, dim, lanes);
  move_outside(&update.nest, windows);
  update.how = BY_BATCHED_SCATTER;
  int cost = update.stage->cost + d->machine->units.update * d->machine->lanes.batch;
  unroll_nest(d, &update.nest, cost);
  if (update.stage->has_edges && !is_gpu(d->machine)) mark_interior(d, &update.nest, cost);
  return update;
}

static void schedule_running_fold(const draft *d, stage_schedule *line) {
  const ir_node *node = stage_node(line->stage);
  frit_type type = node->results->shape.type;
  double length = terms_in_turn(line);
  int64_t block = d->machine->algorithms.sum_block;
  bool is_long_sum = is_float_sum(node, 0) && length > 2 * (double)block;
  line->how = !is_long_sum                  ? BY_RUNNING_FOLD
              : ir_wider_type(type) != type ? BY_WIDE_RUNNING_SUM
                                            : BY_BLOCKED_RUNNING_SUM;
  line->sum_block = line->how == BY_BLOCKED_RUNNING_SUM ? block : 0;
  /* Each step waits for the last, so unrolling gains little and gets a small share. */
  double step = line->stage->cost + running_fold_instructions(d, line);
  line->unrolled = length * step * d->machine->units.latency <= d->unroll;
}

static stage_schedule sorted_by(const draft *d, stage_schedule line, strategy how) {
  const plan_node *sort = line.stage->node;
  double length = (double)ir_fixed_size_of(sort->node->results, sort->node->attrs->axis);
  double side = how == BY_NETWORK_SELECTION ? 2 * (double)sort->prefix : length;
  line.how = how;
  bool may_unroll = is_network(how) && !is_team(d->machine, d->layout);
  double pairs = how == BY_EXCHANGE_SORT ? exchanges_in_sort(length) : side * side / 2;
  line.unrolled_sweeps = may_unroll && 2 * pairs * line.stage->cost <= d->unroll;
  /* Every round of a network sort is the same, so one alone keeps the line in registers. */
  line.unrolled = line.unrolled_sweeps ||
                  (may_unroll && how == BY_NETWORK_SORT && side * line.stage->cost <= d->unroll &&
                   length <= d->machine->code.unrolled_passes);
  return line;
}

static void schedule_sort(const draft *d, stage_schedule *line) {
  const machine_algorithms *limits = &d->machine->algorithms;
  const plan_node *sort = line->stage->node;
  int64_t length = ir_fixed_size_of(sort->node->results, sort->node->attrs->axis);
  bool is_scalar = line->results->lanes == 1, is_short = length <= limits->sort_network;
  bool is_alone = !is_team(d->machine, d->layout);
  bool selects = sort->prefix < length && sort->prefix <= limits->sort_prefix;
  stage_schedule ways[5];
  estimate costs[COUNT_OF(ways)];
  size_t count = 0;
  if (is_short) ways[count++] = sorted_by(d, *line, BY_NETWORK_SORT);
  if (is_short && is_alone && selects) ways[count++] = sorted_by(d, *line, BY_NETWORK_SELECTION);
  if (is_short && is_alone && length > 2) ways[count++] = sorted_by(d, *line, BY_EXCHANGE_SORT);
  if (is_scalar && length > 1) ways[count++] = sorted_by(d, *line, BY_MERGE_SORT);
  if (is_scalar && selects) ways[count++] = sorted_by(d, *line, BY_INSERTION_SORT);
  for (size_t i = 0; i < count; i++) costs[i] = stage_cost(d, &ways[i]);
  *line = ways[choose(d->options, costs, count)];
}

static void schedule_lines(const draft *d, stage_schedule *line, int lanes) {
  const ir_node *node = stage_node(line->stage);
  ir_extents space = line->stage->node->space;
  ir_extent *others = rt_arena_copy(d->arena, space.items, space.count, sizeof *others);
  others[node->attrs->axis] = ir_fixed(1);
  line->nest = nest_over(d, (ir_extents){others, space.count}, line->axis, 0, (int)space.count,
                         line->lane_dim, lanes);
  line->line_lanes = line->lane_dim == node->attrs->axis ? lanes : 1;
  (node->op->code == OP_SORT ? schedule_sort : schedule_running_fold)(d, line);
}

/* Whether the matrices come in through a tile that nothing else needs. */
static bool can_work_in_input(const draft *d, const plan_stage *stage) {
  const plan_value *a = stage_operand(stage, 0);
  const survey_input *input = find_input(d->survey, a);
  ir_opcode code = stage_node(stage)->op->code;
  return (code == OP_QR || code == OP_LU) && input && d->made->inputs[input->index].is_copied &&
         a->readers.count == 1;
}

static void schedule_matrix(const draft *d, stage_schedule *matrix) {
  const machine_algorithms *sizes = &d->machine->algorithms;
  const ir_node *node = stage_node(matrix->stage);
  const ir_value *a = ir_operand(node, 0),
                 *widest = ir_operand(node, node->op->code == OP_SUBSTITUTE);
  ir_extents batch = matrix->stage->node->space;
  bool is_complex = ir_type_in(a->shape.type, IR_COMPLEX);
  int64_t rows = ir_fixed_size_of(a, -2), steps = MIN(rows, ir_fixed_size_of(a, -1));
  double work =
      (double)(steps * rows) * (double)ir_fixed_size_of(widest, -1) * (is_complex ? 4 : 1);
  matrix->nest = nest_over(d, batch, matrix->axis, 0, (int)batch.count, NO_AXIS, 1);
  matrix->unrolled = work <= d->unroll;
  matrix->unrolled_sweeps = matrix->unrolled && work <= (double)d->machine->code.unrolled_sweep;
  matrix->how = matrix->unrolled                      ? BY_MATRIX_IN_REGISTERS
                : can_work_in_input(d, matrix->stage) ? BY_MATRIX_IN_INPUT
                                                      : BY_MATRIX_IN_TILES;
  matrix->bundle = MAX(MIN(sizes->bundle, MOST_BUNDLED) / (is_complex ? 2 : 1), 1);
  int panel = MIN(sizes->lu_panel, MOST_BUNDLED);
  matrix->panel = steps >= (int64_t)2 * panel ? panel : 1;
  matrix->panel_rows = is_complex || matrix->panel % sizes->lu_rows ? 1 : sizes->lu_rows;
  if (!is_team(d->machine, d->layout)) return;
  /* Rows and columns are dealt to the threads, and the matrix stays in shared memory. */
  matrix->how = BY_MATRIX_IN_TEAM;
  matrix->unrolled = matrix->unrolled_sweeps = false;
  matrix->bundle = matrix->panel_rows = 1;
}

static void schedule_control(const draft *d, stage_schedule *control) {
  control->how = stage_node(control->stage)->op->code == OP_WHILE ? BY_LOOP : BY_BRANCH;
  if (control->how == BY_BRANCH) return;
  control->polls = d->options->polls &&
                   (control->stage->node->may_not_end ||
                    control->stage->work >= d->machine->threads.polled_work) &&
                   !is_gpu(d->machine);
  const plan_region *condition = control->stage->node->regions[0];
  const schedule_array *predicate =
      result_in(d->made, plan_value_of(condition, condition->roots.items[0]));
  const ir_value *value = predicate->value->value;
  control->nest = nest_over(d, value->shape.dims, predicate->axis, 0, ir_rank(value), NO_AXIS, 1);
  unroll_nest(d, &control->nest, 2);
}

/* With lanes along, they run on the minor axis of a result that is merely copied. */
static void schedule_fills(const draft *d, stage_schedule *stage) {
  size_t count = stage_node(stage->stage)->result_count;
  for (size_t i = 0; i < count; i++) {
    schedule_array *result = &stage->results[i];
    const ir_value *value = result->value->value;
    int minor = minor_axis(value, ir_rank(value));
    bool has_lanes = !is_across(d->layout) && minor != NO_AXIS &&
                     ir_extent_or(result->tile.items[minor], INT64_MAX) >= d->machine->lanes.fewest;
    result->fill = nest_over(d, value->shape.dims, result->axis, 0, ir_rank(value),
                             has_lanes ? minor : NO_AXIS, d->layout->lanes);
    unroll_nest(d, &result->fill, MAX(2, stage->stage->cost / (int)count));
  }
}

static stage_schedule with_lanes(const draft *d, stage_schedule stage, int lane_dim, int lanes) {
  stage.lane_dim = lane_dim;
  switch (stage_class(stage.stage)) {
  case IR_CLASS_UPDATE: schedule_update(d, &stage, lanes); break;
  case IR_CLASS_FOLD: schedule_fold(d, &stage, lanes); break;
  case IR_CLASS_SEQUENCE: schedule_lines(d, &stage, lanes); break;
  case IR_CLASS_MATRIX: schedule_matrix(d, &stage); break;
  case IR_CLASS_CONTROL: schedule_control(d, &stage); break;
  default: schedule_elements(d, &stage, lanes, false);
  }
  return stage;
}

typedef RT_VECTOR(stage_schedule) stage_list;

static void add_batched_scatters(const draft *d, const stage_schedule *started, stage_list *ways) {
  const ir_node *node = stage_node(started->stage);
  const ir_value *updates = ir_operand(node, ir_updates_operand(node));
  const plan_link *links = started->stage->node->operand_links[ir_updates_operand(node)];
  int lanes = MIN(MAX(d->layout->lanes, d->machine->lanes.batch), d->machine->lanes.batch * 2);
  /* A GPU's batch is its team, which can find updates that meet only within one warp. */
  if (is_gpu(d->machine)) lanes = d->layout->lanes;
  for (int dim = 0; dim < ir_rank(updates) && lanes > 1 && lanes <= GPU_WARP; dim++)
    if (can_batch_scatter(node, dim) && linked_axis(started->axis, links[dim]) == NO_AXIS &&
        ir_extent_or(ir_extent_of(updates, dim), INT64_MAX) >= lanes)
      (void)RT_PUSH(d->arena, ways, batched_scatter(d, *started, dim, lanes));
}

/* A short last dimension, as of pixels or of points in space, fills lanes with the one before. */
static void add_joined_loops(const draft *d, const stage_schedule *started, int most,
                             stage_list *ways) {
  ir_extents space = started->stage->node->space;
  int last = (int)space.count - 1;
  if (is_gpu(d->machine) || !ir_class_is_pointwise(stage_class(started->stage)) ||
      !can_join_loops(&(schedule_nest){.extents = space, .axis = started->axis}, last) ||
      ir_fixed_size(space.items[last]) >= most)
    return;
  int64_t positions = ir_fixed_size(space.items[last]) * ir_extent_typical(space.items[last - 1]);
  for (int lanes = MAX(d->layout->lanes, 2); lanes <= MIN(MIN(most, MOST_LANES), positions);
       lanes *= 2) {
    stage_schedule joined = *started;
    joined.lane_dim = last;
    schedule_elements(d, &joined, lanes, true);
    (void)RT_PUSH(d->arena, ways, joined);
  }
}

/* With lanes along, tries each dimension at each width that it fills, and no lanes at all. */
static stage_schedule schedule_stage(const draft *d, const stage_schedule *started) {
  const lower_machine *machine = d->machine;
  const plan_stage *stage = started->stage;
  stage_list ways = {0};
  if (stage_node(stage)->op->code == OP_SCATTER && !is_across(d->layout))
    add_batched_scatters(d, started, &ways);
  bool widens = d->is_hot && !ir_class_has_state(stage_class(stage)) &&
                stage_class(stage) != IR_CLASS_SEQUENCE;
  int native = d->layout->lanes, most = widens ? native * machine->lanes.most_vectors : native;
  for (int dim = (int)stage->node->space.count; dim-- > 0 && !is_across(d->layout);) {
    double positions = started->axis[dim] == NO_AXIS ? lane_positions(stage, dim) : 0;
    if (positions < MAX(MIN(native, machine->lanes.fewest), 2)) continue;
    for (int lanes = native; lanes <= MIN(most, MAX(MOST_LANES, native)); lanes *= 2)
      if (lanes > 1 && (lanes == native || lanes <= positions))
        (void)RT_PUSH(d->arena, &ways, with_lanes(d, *started, dim, lanes));
  }
  if (!is_across(d->layout)) add_joined_loops(d, started, most, &ways);
  if (!ways.count) return with_lanes(d, *started, NO_AXIS, 1);
  (void)RT_PUSH(d->arena, &ways, with_lanes(d, *started, NO_AXIS, 1));
  estimate *costs = RT_NEW(d->arena, estimate, ways.count);
  for (size_t i = 0; i < ways.count; i++) costs[i] = stage_cost(d, &ways.items[i]);
  return ways.items[choose(d->options, costs, ways.count)];
}

static estimate schedule_list(const draft *d, plan_stage *const *stages, size_t count) {
  estimate all = {0};
  for (size_t s = 0; s < count; s++) {
    stage_schedule *stage = &d->made->stages[stages[s]->index];
    const plan_node *node = stages[s]->node;
    for (size_t i = 0; i < node->node->result_count; i++)
      all = estimate_sum(all, copy_cost(d, &stage->results[i]));
    if (stage->how == BY_SHARED_LOOP) continue;
    if (node->region_count || stage_class(stages[s]) == IR_CLASS_UPDATE) schedule_fills(d, stage);
    *stage = schedule_stage(d, stage);
    estimate cost = stage_cost(d, stage);
    for (size_t r = 0; r < node->region_count; r++)
      cost = estimate_sum(
          cost, schedule_list(d, node->regions[r]->stages.items, node->regions[r]->stages.count));
    if (stage->how == BY_LOOP) cost.arithmetic += loop_stalls(d, stage, cost);
    all = estimate_sum(all, cost);
  }
  return all;
}

estimate schedule_stages(const draft *d) {
  return schedule_list(d, d->kernel->stages.items, d->kernel->stages.count);
}
