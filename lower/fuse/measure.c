/* Sizes, and the work of nodes and stages. */
#include "lower/fuse/measure.h"

#include "ir/loops.h"

#include <limits.h>
#include <math.h>
#include <sys/param.h>

/* What is assumed of a loop whose passes cannot be counted. */
enum { NOMINAL_TRIPS = 32 };

double nominal_extent(ir_extent extent) { return (double)ir_extent_typical(extent); }
double nominal_size(ir_extents dims) { return ir_element_guess(dims); }

double nominal_bytes(const ir_value *value) {
  return nominal_size(value->shape.dims) * (double)frit_type_size(value->shape.type);
}

double size_along(const ir_value *x, frit_dims axes) {
  double size = 1;
  for (size_t i = 0; i < axes.count; i++) size *= nominal_extent(ir_extent_of(x, axes.items[i]));
  return size;
}

double folded_size(const ir_node *reduce) {
  return nominal_size(ir_operand(reduce, 0)->shape.dims) /
         nominal_size(reduce->results->shape.dims);
}

double points_on(const ir_extent *extents, axis_set axes) {
  double points = 1;
  for (; axes; axes &= axes - 1) points *= nominal_extent(extents[__builtin_ctzll(axes)]);
  return points;
}

void count_trips(plan_node *control, rt_arena *arena) {
  control->trips = 1;
  if (control->node->op->code != OP_WHILE) return;
  ir_trips trips = ir_trip_count(control->node, control->node->operands, arena);
  control->may_not_end = !trips.counted || trips.most < 0;
  double most = control->may_not_end ? NOMINAL_TRIPS : (double)trips.most;
  control->trips = fmax(trips.exact ? most : fmin(most, NOMINAL_TRIPS), 1);
  control->may_not_end |= most > control->trips;
}

int minor_axis(const ir_value *value, int end) {
  while (end-- > 0)
    if (!ir_extent_is(ir_extent_of(value, end), 1)) return end;
  return NO_AXIS;
}

int native_lanes(const lower_machine *machine, frit_type type) {
  if (is_gpu(machine)) return GPU_WARP;
  type = ir_type_in(type, IR_HALF_FLOAT) ? FRIT_F32 : ir_real_type(type);
  return machine->units.vector_bytes / (int)frit_type_size(type);
}

static void note_type(const lower_machine *machine, frit_type type, int fewest[2]) {
  int *lanes = &fewest[ir_type_in(type, IR_INEXACT)];
  *lanes = MIN(*lanes, native_lanes(machine, type));
}

int kernel_lanes(const lower_machine *machine, const plan_kernel *kernel) {
  int fewest[2] = {machine->units.vector_bytes, INT_MAX}; /* of other types, and of floats */
  for (size_t s = 0; s < kernel->all_stages.count; s++) {
    const plan_stage *stage = kernel->all_stages.items[s];
    for (size_t i = 0; i < stage_node(stage)->result_count; i++)
      note_type(machine, stage_node(stage)->results[i].shape.type, fewest);
    for (size_t i = 0; i < stage->reads.count; i++)
      note_type(machine, stage->reads.items[i].source->value->shape.type, fewest);
  }
  return fewest[fewest[1] < INT_MAX];
}

int element_cost(const lower_machine *machine, const ir_node *node) {
  const machine_units *units = &machine->units;
  if (node->op->class == IR_CLASS_SOURCE || node->op->class == IR_CLASS_VIEW) return 0;
  if (node->op->code == OP_DYNAMIC_SLICE) return 0; /* its start is found once */
  if (node->op->class == IR_CLASS_MATH) return units->math;
  if (node->op->class == IR_CLASS_INDEXING) return 2; /* a comparison and a select */
  if (node->op->code == OP_DIVIDE) return units->divide;
  int cost = ir_type_in(node->results->shape.type, IR_COMPLEX | IR_HALF_FLOAT) ? units->mixed : 1;
  if (node->op->class == IR_CLASS_CONTROL || !node->attrs->body) return cost;
  for (size_t n = 0; n < node->attrs->body->nodes.count; n++)
    cost += element_cost(machine, node->attrs->body->nodes.items[n]);
  return cost;
}

double chain_length(const ir_node *node, int cost) {
  bool has_floats =
      ir_type_in(node->results->shape.type, IR_INEXACT) ||
      (node->operands.count && ir_type_in(ir_operand(node, 0)->shape.type, IR_INEXACT));
  return ceil(cost / 2.0) / (has_floats ? 1 : 4);
}

/* Each step of a factorisation finds a pivot and visits every element. Jacobi's method takes some
 * eight sweeps of four instructions for each. */
static double matrix_work(const plan_node *linked, double cost) {
  enum { PER_PIVOT = 12, PER_JACOBI_STEP = 30 };
  const ir_node *node = linked->node;
  const ir_value *x = ir_operand(node, node->op->code == OP_SUBSTITUTE);
  double steps = fmin(nominal_extent(ir_extent_of(x, -2)),
                      nominal_extent(ir_extent_of(ir_operand(node, 0), -1)));
  if (node->op->code == OP_EIGH || node->op->code == OP_SVD) steps *= PER_JACOBI_STEP;
  return nominal_size(x->shape.dims) * (cost + steps) +
         nominal_size(linked->space) * steps * PER_PIVOT;
}

double node_work(const plan_node *linked, double cost) {
  enum { PER_MERGE_STEP = 4 }; /* times the comparison: it also loads, picks and stores */
  const ir_node *node = linked->node;
  if (node->op->class == IR_CLASS_MATRIX) return matrix_work(linked, cost);
  if (node->op->class == IR_CLASS_UPDATE)
    return cost * nominal_size(ir_operand(node, ir_updates_operand(node))->shape.dims);
  if (node->op->code == OP_SORT)
    cost *= PER_MERGE_STEP * log2(2.0 * (double)ir_fixed_size_of(node->results, node->attrs->axis));
  return nominal_size(linked->space) * cost;
}

double stage_work(const plan_stage *stage) {
  const plan_node *linked = stage->node;
  if (stage_class(stage) != IR_CLASS_CONTROL) return node_work(linked, stage->cost);
  double pass = 0;
  for (size_t r = 0; r < linked->region_count; r++)
    for (size_t s = 0; s < linked->regions[r]->stages.count; s++)
      pass += linked->regions[r]->stages.items[s]->work;
  return stage->cost + pass * linked->trips;
}

int code_size(const lower_machine *machine, const plan_stage *stage) {
  int size = stage->cost + machine->code.stage;
  for (size_t r = 0; r < stage->node->region_count; r++)
    for (size_t s = 0; s < stage->node->regions[r]->stages.count; s++)
      size += code_size(machine, stage->node->regions[r]->stages.items[s]);
  return size;
}
