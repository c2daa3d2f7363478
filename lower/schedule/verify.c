/* The verifier. It trusts none of the choosers: from the stages' links and the schedule alone, it
 * checks that items cover each point, that points are independent, that loops cover each element,
 * that every result reaches memory, and that folds keep their order and their accuracy. */
#include "ir/accumulate.h"
#include "lower/fuse/measure.h"
#include "lower/schedule/schedule.h"

typedef struct verifier {
  const lower_machine *machine;
  const kernel_schedule *schedule;
  const kernel_layout *layout;
  const plan_kernel *kernel;
  const plan_value *subject; /* what is being checked, or NULL for the whole kernel */
  frit_error **error;
  bool failed;
} verifier;

/* Reports the first rule that does not hold. */
static bool require(verifier *v, bool holds, const char *rule) {
  if (holds || v->failed) return holds;
  const ir_value *subject = v->subject ? v->subject->value : NULL;
  v->failed = true;
  return rt_fail(v->error, FRIT_ERROR_INTERNAL,
                 "the schedule of kernel %zu is wrong%s%s%s%s: %s. This is a fault in frit",
                 v->kernel->number, subject ? " for " : "", subject ? subject->node->op->name : "",
                 subject ? " " : "", subject ? ir_shape_text(subject->shape).text : "", rule);
}

static bool is_lane_count(const verifier *v, int64_t lanes) {
  if (lanes < 1 || lanes & (lanes - 1)) return false;
  if (!is_gpu(v->machine)) return lanes <= MOST_LANES;
  return lanes == v->layout->lanes &&
         (is_across(v->layout) ? lanes == GPU_WARP : lanes <= v->machine->gpu.largest_team);
}

/* ---- Points ---- */

/* Takes each axis of a list out of `left`, where it must still be. */
static void take_axes(verifier *v, const axis_list *list, axis_set *left, int *stretches) {
  for (int i = 0; i < list->count; i++) {
    int axis = (int)list->items[i];
    *stretches += axis == LANE_STRETCH;
    require(v, axis == LANE_STRETCH || *left & axis_bit(axis),
            "items run over an axis that is not parallel, or over one twice");
    *left &= ~axis_bit(axis);
  }
}

static void check_items(verifier *v) {
  const kernel_layout *layout = v->layout;
  axis_set left = layout->axes;
  int stretches = 0;
  require(v, !(layout->axes & ~v->kernel->axes), "an axis is parallel that fusion did not find so");
  take_axes(v, &layout->lane_axes, &left, &stretches);
  require(v, !stretches && is_lane_count(v, layout->lanes), "the lanes are not a vector over axes");
  if (layout->blocked_axis != NO_AXIS &&
      require(v, left & axis_bit(layout->blocked_axis), "the blocked axis is not free"))
    require(v,
            layout->block >= 1 && ir_surely_at_most(ir_fixed(layout->block),
                                                    v->kernel->extents[layout->blocked_axis]),
            "a block may be longer than its axis");
  take_axes(v, &layout->order, &left, &stretches);
  require(v, !left && stretches == 1, "the items leave out an axis");
  require(v, v->schedule->passes_per_item >= 1 && v->schedule->grain >= 1, "an item is empty");
}

static void check_tail(verifier *v) {
  const kernel_layout *layout = v->layout;
  int64_t points = 1;
  for (int i = 0; i < layout->lane_axes.count; i++)
    points *= ir_extent_or(v->kernel->extents[layout->lane_axes.items[i]], 0);
  if (v->schedule->tail == BY_NO_TAIL)
    require(v, points && points % lanes_across(layout) == 0, "the last vector may not be whole");
  if (overlaps(v->schedule))
    require(v, layout->lane_axes.count == 1 && points >= layout->lanes,
            "a vector may be longer than its axis");
  require(v, (v->schedule->tail == BY_ALIGNED_VECTORS) == (v->schedule->aligned_to != NULL),
          "vectors are aligned to nothing");
}

static void check_axes(verifier *v, const stage_schedule *stage) {
  const plan_node *node = stage->stage->node;
  axis_set missing = v->layout->axes;
  for (int dim = 0; dim < (int)node->space.count; dim++) {
    int axis = (int)stage->axis[dim], fused = (int)stage->stage->axis[dim];
    require(v, axis == (v->layout->axes & axis_bit(fused) ? fused : NO_AXIS),
            "a dimension is not on the axis that fusion gave it");
    if (axis == NO_AXIS || v->failed) continue;
    require(v, missing & axis_bit(axis) && node->parallel & axis_bit(dim),
            "a dimension is on an axis, and is not independent");
    require(v, ir_extent_equal(node->space.items[dim], v->kernel->extents[axis]),
            "a dimension is not as long as its axis");
    missing &= ~axis_bit(axis);
  }
  require(v, !missing || stage->stage->outer, "a stage lacks an axis, so points would repeat it");
}

/* What is made within the kernel, or copied into it, is there only for the reader's own point. */
static void check_read(verifier *v, const stage_schedule *stage, const plan_read *read,
                       const schedule_array *source) {
  for (int d = 0; d < ir_rank(read->source->value); d++)
    require(v,
            source->axis[d] == NO_AXIS ||
                source->axis[d] == linked_axis(stage->axis, read->links[d]),
            "a point reads what belongs to another");
}

static void check_reads(verifier *v, const stage_schedule *stage) {
  for (size_t i = 0; i < stage->stage->reads.count; i++) {
    const plan_read *read = &stage->stage->reads.items[i];
    if (!is_made_in(read->source, v->kernel)) continue;
    require(v, read->source->stage->index < stage->stage->index,
            "a value is read before it is made");
    check_read(v, stage, read, result_in(v->schedule, read->source));
  }
}

static void check_readers(verifier *v, const schedule_array *input) {
  for (size_t r = 0; input->is_copied && r < input->value->readers.count; r++) {
    const plan_stage *reader = input->value->readers.items[r];
    for (size_t i = 0; reader->kernel == v->kernel && i < reader->reads.count; i++)
      if (reader->reads.items[i].source == input->value)
        check_read(v, &v->schedule->stages[reader->index], &reader->reads.items[i], input);
  }
}

/* ---- Elements ---- */

/* Each of dimensions [first, end) of `extents` has a loop if a pass covers more than one position.
 */
static void check_nest(verifier *v, const schedule_nest *nest, ir_extents extents, int first,
                       int end, bool side_by_side) {
  if (!require(v,
               ir_extents_equal(nest->extents, extents) && nest->first == first && nest->end == end,
               "loops run over the wrong extents"))
    return;
  size_t needed = 0, in_lanes = 0;
  for (int dim = first; dim < end; dim++) {
    size_t loops = 0;
    for (size_t i = 0; i < nest->loops.count; i++) {
      schedule_loop loop = nest->loops.items[i];
      needed += loop.dim == dim;
      loops += loop.dim == dim || (loop.is_joined && loop.dim - 1 == dim);
    }
    require(v, loops == !ir_extent_is(extent_in_pass(v->layout, nest, dim), 1),
            "a dimension has no loop, or more than one");
  }
  require(v, needed == nest->loops.count, "a loop runs over another nest's dimension");
  for (size_t i = 0; i < nest->loops.count && !v->failed; i++) {
    schedule_loop loop = nest->loops.items[i];
    bool is_fixed = !ir_is_runtime(loop_extent(v->layout, nest, loop));
    in_lanes += loop.in_lanes;
    require(v, !loop.is_joined || can_join_loops(nest, loop.dim), "a joined loop skips positions");
    require(v,
            loop.in_lanes ? is_lane_count(v, loop.step)
                          : loop.step == 1 || (side_by_side && loop.step > 1 && is_fixed),
            "a loop steps over positions that it does not compute");
    require(v, is_fixed || !loop.unrolled, "a loop of unknown length is unrolled");
  }
  require(v, in_lanes + is_across(v->layout) <= 1, "lanes run two ways at once");
}

static void check_whole(verifier *v, const schedule_nest *nest, ir_extents extents) {
  check_nest(v, nest, extents, 0, (int)extents.count, false);
}

static void check_copy(verifier *v, const schedule_array *array) {
  const schedule_copy *copy = &array->copy;
  ir_shape shape = array->value->value->shape;
  int rank = (int)shape.dims.count, outer = copy->how == BY_ELEMENT_COPY ? rank : copy->nest.end;
  check_nest(v, &copy->nest, shape.dims, 0, outer, false);
  if (copy->how == BY_ELEMENT_COPY || v->failed) return;
  ir_extent run = ir_extents_product(ir_extents_part(array->tile, (size_t)outer, (size_t)rank));
  require(v,
          ir_extent_equal(copy->run, ir_times(run, ir_type_in(shape.type, IR_COMPLEX) ? 2 : 1)) &&
              ir_extent_most(copy->stride) > 0,
          "a copy moves only part of its tile");
  for (int d = outer + 1; d < rank; d++)
    require(v, array->axis[d] == NO_AXIS && !ir_is_runtime(array->tile.items[d]),
            "a copy's run is not in one piece");
  run = ir_fixed(ir_type_in(shape.type, IR_COMPLEX) ? 2 : 1);
  for (int d = rank; d-- > outer; run = ir_product(run, array->tile.items[d]))
    require(v,
            ir_extent_is(array->tile.items[d], 1) || !array->value->strides.count ||
                ir_extent_equal(stride_in_memory(array->value, d), run),
            "a copy's run has gaps in memory");
  require(v, copy->how != BY_DEALT_COPY || ir_extent_equal(copy->stride, copy->run),
          "dealt points do not adjoin");
}

static void check_array(verifier *v, const schedule_array *array) {
  v->subject = array->value;
  if (!array->is_copied) return;
  require(v, !is_staged(array) || v->schedule->passes_per_item == 1,
          "a staged copy's stores are held");
  if (require(v, array->place == IN_TILE && are_bounded(array->tile), "a copy has no tile"))
    check_copy(v, array);
}

static bool is_in_same_loop(const verifier *v, const plan_stage *writer, const plan_stage *reader) {
  if (reader->kernel != v->kernel) return false;
  for (size_t s = writer->index + 1; s <= reader->index; s++)
    if (v->schedule->stages[s].how != BY_SHARED_LOOP) return false;
  return true;
}

static void check_result(verifier *v, const stage_schedule *stage, size_t i) {
  const schedule_array *result = &stage->results[i];
  const plan_value *value = stage_result(stage->stage, i);
  check_array(v, result);
  require(v, !leaves_kernel(value) || result->place == IN_MEMORY || result->is_copied,
          "a result never reaches memory");
  require(v, result->place != IN_TILE || are_bounded(result->tile), "a tile has no fixed size");
  for (size_t r = 0; result->place == IN_REGISTER && r < value->readers.count; r++)
    require(v, is_in_same_loop(v, stage->stage, value->readers.items[r]),
            "a result is read and not stored");
  if (stage->stage->region->kernels.count && !is_written_once(result)) {
    require(v,
            !overlaps(v->schedule) && v->layout->blocked_axis == NO_AXIS &&
                result->traffic == BY_CACHED,
            "state in memory is updated twice, or past the cache");
    require(v,
            (is_disjoint(stage->stage) && stage_node(stage->stage)->attrs->unique) ||
                !is_repeated(stage->stage, i, stage_parallel(stage->stage, v->layout->axes)),
            "points share state in memory");
  }
  if (stage_class(stage->stage) == IR_CLASS_UPDATE || stage->stage->node->region_count)
    check_whole(v, &result->fill, value->value->shape.dims);
}

/* ---- Order and accuracy ---- */

static void check_sums(verifier *v, const stage_schedule *stage) {
  const ir_node *node = stage_node(stage->stage);
  bool is_plain =
      !stage->sum_block && stage->how != BY_WIDE_RUNNING_SUM && stage->how != BY_LOG_OF_PRODUCT;
  for (size_t i = 0; i < node->result_count; i++) {
    if (!is_float_sum(node, i)) continue;
    require(v, !ir_type_in(node->results[i].shape.type, IR_HALF_FLOAT),
            "a sum has a narrow accumulator");
    require(v, !is_plain || terms_in_turn(stage) <= 2 * (double)v->machine->algorithms.sum_block,
            "a long sum is not blocked");
  }
}

/* Takes a side's dimensions out of `left`. */
static void check_side(verifier *v, const plan_stage *dot, const product_side *side,
                       axis_set *left) {
  int64_t run = 1;
  take_axes(v, &side->dims, left, &(int){0});
  for (int i = side->outer; i < side->dims.count; i++)
    run *= ir_extent_or(dot->node->space.items[side->dims.items[i]], 0);
  require(v, side->length >= 1 && (side->runs == 1 || (side->runs > 1 && side->length == run)),
          "a block is not in one piece");
}

/* The dimensions of the space that an operand has. */
static axis_set dims_of_operand(const plan_stage *dot, size_t i) {
  axis_set dims = 0;
  for (int d = 0; d < ir_rank(stage_operand(dot, i)->value); d++)
    dims |= axis_bit(dot->node->operand_links[i][d].dim);
  return dims;
}

static void check_product(verifier *v, const plan_stage *dot) {
  const product_form *form = v->layout->product;
  if (!require(v, form && !dot->index, "a blocked product does not start its kernel") || !form)
    return;
  axis_set left = 0, results = axis_bit(ir_rank(stage_node(dot)->results)) - 1;
  for (int dim = 0; dim < (int)dot->node->space.count; dim++)
    if (!ir_extent_is(dot->node->space.items[dim], 1)) left |= axis_bit(dim);
  require(v, axes_in(&form->terms.dims) == (left & ~results), "a product sums the wrong terms");
  require(v,
          !(axes_in(&form->rows.dims) & dims_of_operand(dot, form->column_operand)) &&
              !(axes_in(&form->columns.dims) & dims_of_operand(dot, !form->column_operand)),
          "an operand of a product has both rows and columns");
  take_axes(v, &form->batch, &left, &(int){0});
  check_side(v, dot, &form->rows, &left);
  check_side(v, dot, &form->columns, &left);
  check_side(v, dot, &form->terms, &left);
  require(v, !left, "the blocks of a product leave out a dimension");
  require(v, block_size(&form->terms) <= 2 * v->machine->algorithms.sum_block,
          "a long sum is not blocked");
  for (int i = 0; i < form->columns.dims.count; i++)
    require(v, v->layout->lane_axes.items[i] == dot->axis[form->columns.dims.items[i]],
            "the lanes do not follow a product's columns");
}

static void check_fold(verifier *v, const stage_schedule *fold) {
  const ir_node *node = stage_node(fold->stage);
  const ir_function *body = node->attrs->body;
  ir_extents space = fold->stage->node->space;
  check_nest(v, &fold->nest, space, 0, ir_rank(node->results), true);
  check_nest(v, &fold->terms, space, ir_rank(node->results), (int)space.count, false);
  check_sums(v, fold);
  if (fold->how == BY_BLOCKED_PRODUCT) check_product(v, fold->stage);
  size_t last = fold->terms.loops.count - 1;
  bool has_lanes = fold->terms.loops.count && fold->terms.loops.items[last].in_lanes;
  require(v, has_lanes == folds_lanes(fold), "the lanes of a fold are not folded");
  if (!has_lanes || !body) return;
  require(v, ir_reducer_commutes(body), "lanes reorder a fold whose body may not commute");
  require(v,
          fold->how == BY_LANES_FROM_TERMS ||
              (fold->how == BY_LANES_FROM_IDENTITY ? ir_reducer_has_identity(body)
                                                   : ir_reducer_is_idempotent(body)),
          "lanes start from a value that changes the result");
}

static void check_lines(verifier *v, const stage_schedule *line) {
  const ir_node *node = stage_node(line->stage);
  ir_extent_list others = {0};
  ir_extents_extend(&others, line->stage->node->space);
  others.items[node->attrs->axis] = ir_fixed(1);
  check_whole(v, &line->nest, ir_extents_view(&others));
  if (node->op->code == OP_CUMULATIVE)
    check_sums(v, line);
  else
    require(v, is_network(line->how) || (line->results->lanes == 1 && line->lane_dim == NO_AXIS),
            "a sort branches on the elements of several lanes");
}

static void check_update(verifier *v, const stage_schedule *update) {
  const ir_node *node = stage_node(update->stage);
  check_whole(v, &update->nest, ir_operand(node, ir_updates_operand(node))->shape.dims);
  for (size_t i = 0; update->how == BY_BATCHED_SCATTER && i < update->nest.loops.count; i++)
    require(v,
            !update->nest.loops.items[i].in_lanes ||
                can_batch_scatter(node, update->nest.loops.items[i].dim),
            "a batch of updates changes their order");
}

static void check_matrix(verifier *v, const stage_schedule *matrix) {
  check_whole(v, &matrix->nest, matrix->stage->node->space);
  require(v,
          matrix->bundle >= 1 && matrix->bundle <= MOST_BUNDLED && matrix->panel >= 1 &&
              matrix->panel <= MOST_BUNDLED,
          "too many rows or columns are worked on together");
  require(v, !is_team(v->machine, v->layout) || (matrix->bundle == 1 && matrix->panel_rows == 1),
          "several threads work on one row or column");
  require(v, matrix->panel_rows >= 1 && matrix->panel % matrix->panel_rows == 0,
          "the rows that are left over differ from panel to panel");
}

static void check_work(verifier *v, const plan_stage *control) {
  axis_set parallel = stage_parallel(control, v->layout->axes);
  double points = points_on(v->kernel->extents, v->layout->axes);
  require(v,
          outline_regions(v->machine, control->node, parallel, points).work <=
              v->machine->threads.most_repetition * control->work,
          "points repeat most of the work of a loop or branch");
}

static void check_loops(verifier *v, const stage_schedule *stage) {
  const ir_node *node = stage_node(stage->stage);
  switch (node->op->class) {
  case IR_CLASS_FOLD: check_fold(v, stage); break;
  case IR_CLASS_SEQUENCE: check_lines(v, stage); break;
  case IR_CLASS_MATRIX: check_matrix(v, stage); break;
  case IR_CLASS_CONTROL:
    if (!stage->stage->outer) check_work(v, stage->stage);
    break;
  case IR_CLASS_UPDATE: check_update(v, stage); break;
  default:
    if (stage->how != BY_SHARED_LOOP) check_whole(v, &stage->nest, stage->stage->node->space);
  }
  require(v, ir_accumulates_wider(node) == (stage->how == BY_WIDE_SCATTER),
          "a fold has a narrow accumulator");
}

bool schedule_verify(const lower_machine *machine, const kernel_schedule *schedule,
                     frit_error **error) {
  verifier v = {machine, schedule, &schedule->layout, schedule->kernel, .error = error};
  check_items(&v);
  if (!v.failed) check_tail(&v);
  for (size_t i = 0; i < schedule->input_count && !v.failed; i++) {
    check_array(&v, &schedule->inputs[i]);
    check_readers(&v, &schedule->inputs[i]);
  }
  for (size_t s = 0; s < v.kernel->all_stages.count && !v.failed; s++) {
    const stage_schedule *stage = &schedule->stages[s];
    v.subject = stage_node(stage->stage)->result_count ? stage_result(stage->stage, 0) : NULL;
    check_axes(&v, stage);
    check_reads(&v, stage);
    check_loops(&v, stage);
    for (size_t i = 0; i < stage_node(stage->stage)->result_count; i++) check_result(&v, stage, i);
  }
  return !v.failed;
}
