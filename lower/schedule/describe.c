/* A schedule in words, for dumps. Axes and dimensions are given by their extents. */
#include "lower/schedule/describe.h"

#include <inttypes.h>

static ir_label axes_text(const plan_kernel *kernel, axis_set axes) {
  ir_extent_list extents = {0};
  for (; axes; axes &= axes - 1) ir_extents_add(&extents, kernel->extents[__builtin_ctzll(axes)]);
  return ir_extents_text(ir_extents_view(&extents));
}

void describe_layout(rt_text *text, const kernel_schedule *schedule) {
  const kernel_layout *layout = &schedule->layout;
  const plan_kernel *kernel = schedule->kernel;
  rt_print(text, "parallel over %s, %d ", axes_text(kernel, layout->axes).text, layout->lanes);
  if (is_across(layout))
    rt_print(text, "%s %s", strategy_name(BY_LANES_ACROSS),
             axes_text(kernel, axes_in(&layout->lane_axes)).text);
  else
    rt_print(text, "%s each stage", strategy_name(BY_LANES_ALONG));
  if (layout->blocked_axis != NO_AXIS)
    rt_print(text, ", %s in blocks of %" PRId64,
             axes_text(kernel, axis_bit(layout->blocked_axis)).text, layout->block);
  rt_print(text, ", %.0f bytes of tiles", schedule_tile_bytes(schedule));
}

void describe_items(rt_text *text, const kernel_schedule *schedule) {
  const kernel_layout *layout = &schedule->layout;
  const char *separator = "items, fastest first: ";
  if (layout->product) {
    rt_print(text, "items are the product's blocks; %s", strategy_name(schedule->tail));
    return;
  }
  for (int i = 0; i < layout->order.count; i++) {
    int digit = (int)layout->order.items[i];
    if (digit != LANE_STRETCH)
      rt_print(text, "%s%s", separator, axes_text(schedule->kernel, axis_bit(digit)).text);
    else if (is_across(layout))
      rt_print(text, "%s%s by %" PRId64 " vector%s", separator,
               axes_text(schedule->kernel, axes_in(&layout->lane_axes)).text,
               schedule->passes_per_item, schedule->passes_per_item == 1 ? "" : "s");
    else
      continue;
    separator = ", ";
  }
  if (layout->axes)
    rt_print(text, "; at least %" PRId64 " for a thread", schedule->grain);
  else
    rt_print(text, "one item");
  if (is_across(layout)) rt_print(text, "; %s", strategy_name(schedule->tail));
  if (schedule->aligned_to)
    rt_print(text, " of %%%" PRIu32, schedule->aligned_to->value->value->id);
  if (schedule->has_interior) rt_print(text, "; with an %s", strategy_name(BY_INTERIOR));
  if (schedule->spreads_read_ahead) rt_print(text, "; any read ahead is spread over the steps");
}

void describe_cost(rt_text *text, const kernel_schedule *schedule) {
  estimate cost = schedule->cost;
  rt_print(text, "estimate: %.3g cycles of arithmetic and %.3g of traffic, %.0f instructions",
           cost.arithmetic, cost.traffic, cost.code);
}

/* As in " over [8 unrolled, 100 by 16 lanes]". Nothing if there is no loop. */
static void describe_nest(rt_text *text, const kernel_layout *layout, const char *words,
                          const schedule_nest *nest) {
  for (size_t i = 0; i < nest->loops.count; i++) {
    schedule_loop loop = nest->loops.items[i];
    rt_print(text, "%s%s%s", i ? "" : words, i ? ", " : " [",
             ir_extent_text(loop_extent(layout, nest, loop)).text);
    if (loop.is_joined) rt_print(text, " %s", strategy_name(BY_JOINED_LOOP));
    if (loop.step > 1)
      rt_print(text, " by %" PRId64 " %s", loop.step,
               loop.in_lanes ? "lanes" : strategy_name(BY_SIDE_BY_SIDE));
    if (loop.unrolled) rt_print(text, " unrolled");
    if (loop.has_interior) rt_print(text, " with an %s", strategy_name(BY_INTERIOR));
  }
  if (nest->loops.count) rt_print(text, "]");
}

void describe_transport(rt_text *text, const kernel_schedule *schedule,
                        const schedule_array *array) {
  const schedule_copy *copy = &array->copy;
  if (array->is_copied) {
    rt_print(text, " through a tile of %s by %s", ir_extents_text(array->tile).text,
             strategy_name(copy->how));
    if (copy->how != BY_ELEMENT_COPY)
      rt_print(text, " of runs of %s%s", ir_extent_text(copy->run).text,
               copy->unrolled ? " unrolled" : "");
    describe_nest(text, &schedule->layout, " over", &copy->nest);
  }
  if (array->traffic != BY_CACHED) rt_print(text, ", %s", strategy_name(array->traffic));
}

static void describe_matrix(rt_text *text, const stage_schedule *matrix) {
  ir_opcode code = stage_node(matrix->stage)->op->code;
  if (code == OP_EIGH || code == OP_SVD)
    rt_print(text, ", sweeps %s", matrix->unrolled_sweeps ? "unrolled" : "in loops");
  if (code != OP_LU)
    rt_print(text, ", bundles of %d", matrix->bundle);
  else if (!matrix->unrolled)
    rt_print(text, ", panels of %d by %d rows", matrix->panel, matrix->panel_rows);
}

static void describe_side(rt_text *text, const plan_stage *dot, const char *name,
                          const product_side *side) {
  ir_extent_list extents = {0};
  for (int i = 0; i < side->dims.count; i++)
    ir_extents_add(&extents, dot->node->space.items[side->dims.items[i]]);
  rt_print(text, "; %s %s in blocks of %" PRId64, name,
           ir_extents_text(ir_extents_view(&extents)).text, block_size(side));
  if (side->runs > 1) rt_print(text, " (%" PRId64 " runs)", side->runs);
}

static void describe_product(rt_text *text, const plan_stage *dot, const product_form *form) {
  rt_print(text, " of %d rows by %d lanes%s%s", form->strip, form->lanes,
           form->has_pairs ? " in " : "", form->has_pairs ? strategy_name(BY_PAIRS) : "");
  describe_side(text, dot, "rows", &form->rows);
  rt_print(text, ", %s", strategy_name(form->row_source));
  describe_side(text, dot, "columns", &form->columns);
  rt_print(text, ", %s", strategy_name(form->column_source));
  describe_side(text, dot, "terms", &form->terms);
  rt_print(text, ", added in %s", frit_type_name(form->sum_type));
}

void describe_stage(rt_text *text, const kernel_schedule *schedule, const stage_schedule *stage) {
  const kernel_layout *layout = &schedule->layout;
  rt_print(text, "%s", strategy_name(stage->how));
  if (stage->how == BY_BLOCKED_PRODUCT) {
    describe_product(text, stage->stage, layout->product);
    return;
  }
  describe_nest(text, layout, " over", &stage->nest);
  describe_nest(text, layout, ", terms", &stage->terms);
  if (stage->line_lanes > 1)
    rt_print(text, ", %s of %d", strategy_name(BY_LINE_IN_LANES), stage->line_lanes);
  if (stage->polls) rt_print(text, ", interruptible");
  if (stage->sum_block) rt_print(text, ", blocks of %" PRId64 " terms", stage->sum_block);
  if (stage_class(stage->stage) == IR_CLASS_MATRIX)
    describe_matrix(text, stage);
  else if (stage->unrolled)
    rt_print(text, ", steps%s unrolled",
             stage->how == BY_NETWORK_SORT && !stage->unrolled_sweeps ? " of a round" : "");
  for (size_t i = 0; i < stage_node(stage->stage)->result_count; i++)
    describe_nest(text, layout, ", filled over", &stage->results[i].fill);
}
