/* Questions about a schedule, which its makers, its verifier and the emitter all ask. */
#include "lower/schedule/schedule.h"

#include "ir/accumulate.h"
#include "lower/fuse/measure.h"

#include <math.h>

axis_set axes_in(const axis_list *list) {
  axis_set axes = 0;
  for (int i = 0; i < list->count; i++) axes |= axis_bit(list->items[i]);
  return axes;
}

array_place place_of(const plan_value *value) {
  const kernel_schedule *schedule = value->stage ? value->stage->kernel->schedule : NULL;
  return schedule ? result_in(schedule, value)->place : IN_MEMORY;
}

ir_extent extent_in_pass(const kernel_layout *layout, const schedule_nest *nest, int dim) {
  if (nest->axis[dim] == NO_AXIS) return nest->extents.items[dim];
  return ir_fixed(is_blocked(layout, nest->axis[dim]) ? layout->block : 1);
}

bool can_join_loops(const schedule_nest *nest, int dim) {
  return dim > nest->first && nest->axis[dim] == NO_AXIS && nest->axis[dim - 1] == NO_AXIS &&
         ir_extent_or(nest->extents.items[dim], 0) > 1 &&
         ir_extent_or(nest->extents.items[dim - 1], 2) > 1;
}

ir_extent loop_extent(const kernel_layout *layout, const schedule_nest *nest, schedule_loop loop) {
  ir_extent own = extent_in_pass(layout, nest, loop.dim);
  if (!loop.is_joined) return own;
  return ir_times(nest->extents.items[loop.dim - 1], ir_fixed_size(own));
}

bool is_written_once(const schedule_array *result) {
  return result->place != IN_MEMORY || !ir_class_has_state(stage_class(result->value->stage));
}

bool is_float_sum(const ir_node *node, size_t i) {
  return node->attrs->body ? ir_reducer_is_sum(node->attrs->body, i)
                           : ir_type_in(node->results->shape.type, IR_INEXACT);
}

bool is_position(const ir_node *node, size_t i) {
  if (node->op->code != OP_REDUCE) return false;
  const ir_value *terms = ir_operand(node, i);
  double init = -1;
  return (terms->shape.type == FRIT_I32 || terms->shape.type == FRIT_I64) &&
         ir_code(terms) == OP_IOTA && ir_dims_has(node->attrs->axes, terms->node->attrs->axis) &&
         ir_extent_most(ir_extent_of(terms, terms->node->attrs->axis)) <= INT32_MAX &&
         ir_splat_number(ir_operand(node, node->result_count + i), &init) &&
         fabs(init) <= INT32_MAX && ir_reducer_only_chooses(node->attrs->body, i);
}

bool can_batch_scatter(const ir_node *scatter, int dim) {
  const ir_attrs *attrs = scatter->attrs;
  const ir_value *updates = ir_operand(scatter, ir_updates_operand(scatter));
  if (scatter->result_count != 1 || ir_type_in(updates->shape.type, IR_COMPLEX) ||
      ir_accumulates_wider(scatter) || ir_dims_has(attrs->window_axes, dim))
    return false;
  if (ir_reducer_has_identity(attrs->body)) return true; /* its updates commute */
  index_layout layout = index_layout_of(attrs, ir_rank(scatter->results), ir_rank(updates));
  for (int d = 0; d < ir_rank(updates); d++) {
    bool overtakes = ir_dims_has(attrs->window_axes, d)
                         ? ir_dims_has(attrs->index_map, layout.operand_axis[d])
                         : d > dim;
    if (overtakes && !ir_extent_is(ir_extent_of(updates, d), 1)) return false;
  }
  return true;
}

bool has_equal_ties(const ir_node *sort) {
  const ir_node *test = sort->attrs->body->results.items[0]->node;
  return sort->result_count == 1 && !ir_type_in(sort->results->shape.type, IR_INEXACT) &&
         (test->op->code == OP_LESS || test->op->code == OP_GREATER) &&
         ir_code(ir_operand(test, 0)) == OP_PARAMETER &&
         ir_code(ir_operand(test, 1)) == OP_PARAMETER && ir_operand(test, 0) != ir_operand(test, 1);
}

double terms_in_turn(const stage_schedule *stage) {
  const ir_node *node = stage_node(stage->stage);
  if (node->op->code == OP_CUMULATIVE)
    return ceil((double)ir_extent_most(ir_extent_of(node->results, node->attrs->axis)) /
                stage->line_lanes);
  double terms = 1;
  for (size_t i = 0; i < stage->terms.loops.count; i++) {
    schedule_loop loop = stage->terms.loops.items[i];
    terms *= ceil((double)ir_extent_most(stage->terms.extents.items[loop.dim]) / (double)loop.step);
  }
  return terms;
}

double schedule_tile_bytes(const kernel_schedule *schedule) {
  double bytes = schedule->tile_bytes;
  for (const schedule_array *in = schedule->inputs; in < schedule->inputs + schedule->input_count;
       in++)
    if (in->is_copied)
      bytes +=
          nominal_size(in->tile) * in->lanes * (double)frit_type_size(in->value->value->shape.type);
  return bytes;
}

static strategy_set when(bool holds, strategy one) { return holds ? strategy_bit(one) : 0; }

static strategy_set array_strategies(const schedule_array *array) {
  return when(array->is_copied || array->place == IN_MEMORY, array->traffic) |
         when(array->is_copied, array->copy.how);
}

static strategy_set stage_strategies(const stage_schedule *stage) {
  strategy_set used = strategy_bit(stage->how) | when(stage->line_lanes > 1, BY_LINE_IN_LANES);
  used |= when(is_disjoint(stage->stage), BY_DISJOINT_SCATTER);
  used |= when(stage->sum_block && stage_class(stage->stage) == IR_CLASS_FOLD, BY_BLOCKED_SUM);
  for (size_t i = 0; i < stage->nest.loops.count; i++) {
    schedule_loop loop = stage->nest.loops.items[i];
    used |= when(loop.step > 1 && !loop.in_lanes, BY_SIDE_BY_SIDE) |
            when(loop.has_interior, BY_INTERIOR) | when(loop.is_joined, BY_JOINED_LOOP);
  }
  for (size_t i = 0; i < stage_node(stage->stage)->result_count; i++)
    used |= array_strategies(&stage->results[i]) | when(stage->stage->in_place[i], BY_IN_PLACE);
  return used;
}

strategy_set schedule_strategies(const lower_machine *machine, const kernel_schedule *schedule) {
  const kernel_layout *layout = &schedule->layout;
  strategy_set used =
      strategy_bit(is_across(layout) ? BY_LANES_ACROSS : BY_LANES_ALONG) |
      when(is_across(layout), schedule->tail) | when(layout->lane_axes.count > 1, BY_JOINED_AXES) |
      when(!is_gpu(machine) && layout->lanes > kernel_lanes(machine, schedule->kernel),
           BY_SEVERAL_VECTORS) |
      when(is_team(machine, layout), layout->lanes > GPU_WARP ? BY_BLOCK_TEAM : BY_WARP_TEAM) |
      when(is_gpu(machine) && schedule->passes_per_item > 1, BY_HELD_STORES) |
      when(layout->blocked_axis != NO_AXIS, BY_BLOCKS) | when(schedule->has_interior, BY_INTERIOR) |
      when(layout->order.items[0] != LANE_STRETCH, BY_ROWS_IN_ORDER);
  if (layout->product)
    used |= strategy_bit(layout->product->row_source) |
            strategy_bit(layout->product->column_source) |
            when(layout->product->has_pairs, BY_PAIRS);
  for (size_t i = 0; i < schedule->input_count; i++) used |= array_strategies(&schedule->inputs[i]);
  for (size_t s = 0; s < schedule->kernel->all_stages.count; s++)
    used |= stage_strategies(&schedule->stages[s]);
  return used;
}

ir_extent stride_in_memory(const plan_value *array, int dim) {
  if (array->strides.count) return array->strides.items[dim];
  ir_shape shape = array->value->shape;
  return ir_times(
      ir_extents_product(ir_extents_part(shape.dims, (size_t)dim + 1, shape.dims.count)),
      ir_type_in(shape.type, IR_COMPLEX) ? 2 : 1);
}

bool lie_as_one_axis(const plan_value *array, int outer, int inner) {
  if (!array->strides.count) return outer == minor_axis(array->value, inner);
  return ir_extent_equal(
      array->strides.items[outer],
      ir_product(array->strides.items[inner], ir_extent_of(array->value, inner)));
}
