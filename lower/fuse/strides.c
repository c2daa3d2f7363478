/* Following an axis of a value down to the array that it comes from, for choices of speed. */
#include "lower/fuse/measure.h"
#include "lower/fuse/product.h"

#include <math.h>

typedef struct search {
  const plan_region *region;
  int steps;
} search;

static double stride_in(search *s, const ir_value *x, int axis);

bool is_stored(const ir_value *x) {
  return ir_code(x) == OP_PARAMETER || ir_code(x) == OP_WITH_LAYOUT ||
         !ir_class_is_pointwise(x->node->op->class);
}

static double size_after(const ir_value *x, size_t axis, size_t end) {
  return nominal_size(ir_extents_part(x->shape.dims, axis + 1, end));
}

static double through_reshape(search *s, const ir_value *x, size_t axis) {
  const ir_value *from = ir_operand(x->node, 0);
  for (reshape_group g = {0}; next_reshape_group(from->shape.dims, x->shape.dims, &g);) {
    if (axis < g.to || axis >= g.to_end) continue;
    double inner = stride_in(s, from, (int)g.from_end - 1);
    bool adjoin = stride_in(s, from, (int)g.from) == inner * size_after(from, g.from, g.from_end);
    return adjoin ? inner * size_after(x, axis, g.to_end) : INFINITY;
  }
  return 0;
}

static double through_node(search *s, const ir_value *x, int axis) {
  const ir_node *node = x->node;
  const ir_attrs *attrs = node->attrs;
  const ir_value *from = ir_operand(node, 0);
  int listed = ir_dims_find(attrs->axes, axis), within = axis - ir_rank(from);
  double most = 0;
  switch (node->op->code) {
  case OP_BROADCAST_IN_DIM:
    return listed < 0 || ir_extent_is(ir_extent_of(from, listed), 1) ? 0
                                                                     : stride_in(s, from, listed);
  case OP_TRANSPOSE: return stride_in(s, from, (int)attrs->axes.items[axis]);
  case OP_RESHAPE: return through_reshape(s, x, (size_t)axis);
  case OP_SLICE: return stride_in(s, from, axis) * (double)attrs->strides.items[axis];
  case OP_WINDOWS:
    if (within >= 0)
      return stride_in(s, from, (int)attrs->axes.items[within]) *
             (double)attrs->dilations.items[within];
    return stride_in(s, from, axis) * (double)(listed < 0 ? 1 : attrs->strides.items[listed]);
  case OP_PAD: return attrs->interior.items[axis] ? INFINITY : stride_in(s, from, axis);
  case OP_DYNAMIC_SLICE: return stride_in(s, from, axis);
  case OP_DIAGONAL: return INFINITY;
  case OP_GATHER:
    return ir_dims_has(attrs->window_axes, axis) ? size_after(x, (size_t)axis, x->shape.dims.count)
                                                 : INFINITY;
  default:
    for (size_t i = 0; i < node->operands.count && s->steps > 0; i++)
      most = fmax(most, stride_in(s, ir_operand(node, i), axis));
    return most;
  }
}

static double stride_in(search *s, const ir_value *x, int axis) {
  const ir_node *node = x->node;
  if (ir_splat_element(x) || node->op->code == OP_IOTA) return 0;
  bool is_source =
      is_stored(x) || !node->operands.count || (s->region && plan_node_of(s->region, x)->stage);
  return is_source || --s->steps < 0 ? size_after(x, (size_t)axis, x->shape.dims.count)
                                     : through_node(s, x, axis);
}

double source_stride(const plan_region *region, const ir_value *x, int axis) {
  enum { MOST_STEPS = 32 };
  return stride_in(&(search){region, MOST_STEPS}, x, axis);
}

bool runs_along(const ir_value *x, frit_dims axes) {
  for (size_t i = 0; i < axes.count; i++)
    if (ir_extent_or(ir_extent_of(x, axes.items[i]), INT64_MAX) > 1 &&
        source_stride(NULL, x, (int)axes.items[i]) == 1)
      return true;
  return false;
}
