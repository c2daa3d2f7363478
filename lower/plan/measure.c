/* Estimates of work and of tile sizes, on which the planner's choices rest. */
#include "lower/plan/steps.h"

#include <math.h>

double nominal_size(ir_extents dims) { return ir_element_guess(dims, NOMINAL_EXTENT); }

double nominal_bytes(const ir_value *value) {
  return nominal_size(value->shape.dims) * (double)frit_type_size(value->shape.type);
}

double folded_size(const ir_node *reduce) {
  return nominal_size(ir_operand(reduce, 0)->shape.dims) /
         nominal_size(reduce->results->shape.dims);
}

static double trip_count(const ir_node *loop) {
  enum { NOMINAL_TRIPS = 32 };
  const ir_value *test = loop->attrs->condition->results.items[0];
  double bound = 0;
  bool counted = ir_code(test) == OP_LESS &&
                 ir_type_in(ir_operand(test->node, 1)->shape.type, IR_INTEGER) &&
                 ir_splat_number(ir_operand(test->node, 1), &bound);
  return counted ? fmax(bound, 1) : NOMINAL_TRIPS;
}

static double control_work(const plan_node *control) {
  double work = 0;
  for (size_t b = 0; b < control->block_count; b++)
    for (size_t s = 0; s < control->blocks[b]->stages.count; s++)
      work += control->blocks[b]->stages.items[s]->work;
  return control->node->op->code == OP_WHILE ? work * trip_count(control->node) : work;
}

double stage_work(const plan_stage *stage) {
  enum { PER_COMPARISON = 4, PER_PIVOT = 12, SWEEPS = 30 };
  const ir_node *node = stage_node(stage);
  double points = nominal_size(stage->node->space), cost = stage->cost;
  switch (node->op->class) {
  case IR_CLASS_UPDATE:
    return cost * nominal_size(
                      ir_operand(node, node->op->code == OP_SCATTER ? node->operands.count - 1 : 1)
                          ->shape.dims);
  case IR_CLASS_CONTROL: return cost + control_work(stage->node);
  case IR_CLASS_MATRIX: {
    const ir_value *x = ir_operand(node, node->op->code == OP_SUBSTITUTE);
    double steps =
        fmin((double)ir_fixed_size_of(x, -2), (double)ir_fixed_size_of(ir_operand(node, 0), -1));
    if (node->op->code == OP_EIGH || node->op->code == OP_SVD) steps *= SWEEPS;
    return nominal_size(x->shape.dims) * (cost + steps) + points * steps * PER_PIVOT;
  }
  default:
    if (node->op->code == OP_SORT)
      cost *=
          PER_COMPARISON * log2(2.0 * (double)ir_fixed_size_of(node->results, node->attrs->axis));
    return points * cost;
  }
}

axis_set stage_parallel(const plan_stage *stage, axis_set axes) {
  axis_set parallel = 0;
  for (int d = 0; d < (int)stage->node->space.count; d++)
    if (axes & axis_bit(stage->axis[d])) parallel |= axis_bit(d);
  return parallel;
}

double point_bytes(const plan_stage *stage, size_t i, axis_set parallel) {
  const ir_value *result = &stage_node(stage)->results[i];
  const plan_link *links = stage->node->result_links[i];
  double bytes = (double)frit_type_size(result->shape.type);
  for (int d = 0; d < ir_rank(result); d++) {
    if (links[d].exact && parallel & axis_bit(links[d].dim)) continue;
    if (ir_is_runtime(ir_extent_of(result, d))) return INFINITY;
    bytes *= (double)ir_fixed_size_of(result, d);
  }
  return bytes;
}

static double tile(double bytes) { return bytes > TILE_BYTES ? INFINITY : bytes; }

double body_tile_bytes(const plan_stage *stage, axis_set parallel) {
  double bytes = 0;
  for (size_t b = 0; b < stage->node->block_count; b++) {
    const plan_block *block = stage->node->blocks[b];
    for (size_t s = 0; s < block->stages.count; s++) {
      const plan_stage *inner = block->stages.items[s];
      axis_set own = stage_parallel(inner, parallel);
      for (size_t i = 0; i < stage_node(inner)->result_count; i++)
        if (!inner->in_place[i]) bytes += tile(point_bytes(inner, i, own));
      bytes += body_tile_bytes(inner, own);
    }
  }
  return bytes;
}

double kernel_points(const plan_kernel *kernel, axis_set axes) {
  double points = 1;
  for (; axes; axes &= axes - 1)
    points *= nominal_size(IR_EXTENTS(kernel->extents[__builtin_ctzll(axes)]));
  return points;
}

bool is_read_in(const plan_value *value, const plan_kernel *kernel) {
  for (size_t i = value->readers.count; i-- > 0;)
    if (value->readers.items[i]->kernel == kernel) return true;
  return false;
}

static double result_tile_bytes(const plan_stage *stage, size_t i, axis_set parallel,
                                const plan_kernel *other) {
  const plan_value *result = stage_result(stage, i);
  double own = point_bytes(stage, i, parallel);
  if (is_read_in(result, stage->kernel) || (other && is_read_in(result, other)) ||
      stage_class(stage) == IR_CLASS_MATRIX)
    return tile(own);
  return stage_class(stage) == IR_CLASS_CONTROL && own <= TILE_BYTES ? own : 0;
}

double kernel_tile_bytes(const plan_kernel *kernel, axis_set axes, const plan_kernel *other) {
  double bytes = 0;
  for (size_t s = 0; s < kernel->stages.count; s++) {
    const plan_stage *stage = kernel->stages.items[s];
    axis_set parallel = stage_parallel(stage, axes);
    for (size_t i = 0; i < stage_node(stage)->result_count; i++)
      bytes += result_tile_bytes(stage, i, parallel, other);
    bytes += body_tile_bytes(stage, parallel);
  }
  return bytes;
}

/* The place in its kernel of the last stage that needs a result's tile. */
static size_t last_use(const plan_value *result) {
  const plan_kernel *kernel = result->stage->kernel;
  size_t last = result->stage->order;
  for (size_t r = 0; r < result->readers.count; r++)
    if (result->readers.items[r]->kernel == kernel && result->readers.items[r]->order > last)
      last = result->readers.items[r]->order;
  return last - kernel->stages.items[0]->order;
}

double kernel_live_bytes(lower_plan *plan, const plan_kernel *kernel, axis_set axes) {
  double *freed_after = RT_NEW(&plan->arena, double, kernel->stages.count), live = 0, most = 0;
  for (size_t s = 0; s < kernel->stages.count; s++) {
    const plan_stage *stage = kernel->stages.items[s];
    axis_set parallel = stage_parallel(stage, axes);
    for (size_t i = 0; i < stage_node(stage)->result_count; i++) {
      double bytes = result_tile_bytes(stage, i, parallel, NULL);
      live += bytes;
      freed_after[last_use(stage_result(stage, i))] += bytes;
    }
    most = fmax(most, live + body_tile_bytes(stage, parallel));
    live -= freed_after[s];
  }
  return most;
}
