/* With lanes along: choosing the dimension that a stage's lanes run on. */
#include "lower/plan/access.h"

#include <math.h>

/* How many times dearer than a plain one an access is when its lanes lie apart. */
enum { STRIDED = 6, FEWEST_LANES = 4 };

static int access_cost(const ir_value *value, const plan_link *links, int dim) {
  int minor = minor_axis(value, ir_rank(value));
  for (int d = 0; d < minor; d++)
    if (links[d].dim == dim) return STRIDED;
  return 1;
}

/* The extent that lanes on `dim` would cover, or 0 if they cannot run there. */
static double lane_extent(const plan_stage *stage, int dim) {
  const ir_node *node = stage_node(stage);
  double extent = nominal_size(IR_EXTENTS(stage->node->space.items[dim]));
  bool folded = dim >= ir_rank(node->results);
  switch (node->op->class) {
  case IR_CLASS_MATRIX:
  case IR_CLASS_CONTROL: return 0;
  case IR_CLASS_SEQUENCE: return node->op->code == OP_SORT || dim == node->attrs->axis ? 0 : extent;
  case IR_CLASS_FOLD:
    /* These are folded in index order. */
    return folded && ir_type_in(node->results->shape.type, IR_COMPLEX | IR_HALF_FLOAT) ? 0 : extent;
  case IR_CLASS_UPDATE: {
    size_t update = node->op->code == OP_SCATTER ? node->operands.count - 1 : 1;
    for (int d = 0; d < ir_rank(ir_operand(node, update)); d++)
      if (stage->node->operand_links[update][d].dim == dim)
        return nominal_size(IR_EXTENTS(ir_operand(node, update)->shape.dims.items[d]));
    return 0;
  }
  default: return extent;
  }
}

void choose_lane_dim(plan_stage *stage, int lanes) {
  const ir_value *result = stage_node(stage)->results;
  double best = stage->cost + (double)stage->reads.count;
  for (int dim = 0; dim < (int)stage->node->space.count; dim++) {
    double extent = lane_extent(stage, dim);
    if (stage->axis[dim] != NO_AXIS || extent < fmin(lanes, FEWEST_LANES)) continue;
    double cost = stage->cost + access_cost(result, stage->node->result_links[0], dim);
    for (size_t i = 0; i < stage->reads.count; i++)
      cost += access_cost(stage->reads.items[i].source->value, stage->reads.items[i].links, dim);
    cost *= ceil(extent / lanes);
    if (dim >= ir_rank(result)) cost += 2 * log2(fmin(lanes, extent)); /* to fold the lanes */
    if (cost / extent > best) continue;
    best = cost / extent;
    stage->lane_dim = dim;
  }
}
