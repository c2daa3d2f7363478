/* Identities of the ops that only move elements. */
#include "ir/passes/simplify.h"

static bool is_ascending(frit_dims axes) {
  for (size_t i = 1; i < axes.count; i++)
    if (axes.items[i] < axes.items[i - 1]) return false;
  return true;
}

static bool all_zero(ir_extents list) {
  for (size_t i = 0; i < list.count; i++)
    if (!ir_extent_is(list.items[i], 0)) return false;
  return true;
}

/* outer[inner[i]] for each i. */
static ir_list composed(frit_dims outer, frit_dims inner) {
  ir_list axes = {0};
  for (size_t i = 0; i < inner.count; i++) ir_list_add(&axes, outer.items[inner.items[i]]);
  return axes;
}

static ir_value *broadcast(rewriter *r, const ir_node *node, ir_value *x) {
  ir_extents dims = node->attrs->dims;
  frit_dims axes = node->attrs->axes;
  if (ir_extents_equal(dims, x->shape.dims) && is_ascending(axes)) return x;
  if (ir_code(x) != OP_BROADCAST_IN_DIM) return NULL;
  ir_list through = composed(axes, x->node->attrs->axes);
  return rewrite_op(r, OP_BROADCAST_IN_DIM, x->node->operands,
                    &(ir_attrs){.dims = dims, .axes = ir_view(&through)});
}

static ir_value *transpose(rewriter *r, const ir_node *node, ir_value *x) {
  if (is_ascending(node->attrs->axes)) return x;
  if (ir_code(x) != OP_TRANSPOSE) return NULL;
  ir_list through = composed(x->node->attrs->axes, node->attrs->axes);
  return rewrite_op(r, OP_TRANSPOSE, x->node->operands, &(ir_attrs){.axes = ir_view(&through)});
}

static ir_value *reshape(rewriter *r, const ir_node *node, ir_value *x) {
  if (ir_extents_equal(node->attrs->dims, x->shape.dims)) return x;
  return ir_only_reshapes(x) ? rewrite_op(r, OP_RESHAPE, x->node->operands, node->attrs) : NULL;
}

/* A slice that lies within one piece of a concatenation is a slice of that piece. */
static ir_value *slice_of_pieces(rewriter *r, const ir_attrs *slice, const ir_node *pieces) {
  enum { MOST_PIECES = 64 };
  int64_t axis = pieces->attrs->axis;
  ir_extent_list starts = ir_extents_join(slice->starts, IR_SCALAR),
                 limits = ir_extents_join(slice->limits, IR_SCALAR);
  for (size_t i = 0; i < pieces->operands.count && i < MOST_PIECES &&
                     ir_surely_at_most(ir_fixed(0), starts.items[axis]);
       i++) {
    ir_value *piece = ir_operand(pieces, i);
    if (ir_surely_at_most(limits.items[axis], ir_extent_of(piece, axis)))
      return rewrite_op(r, OP_SLICE, FRIT_OPS(piece),
                        &(ir_attrs){.starts = ir_extents_view(&starts),
                                    .limits = ir_extents_view(&limits),
                                    .strides = slice->strides});
    starts.items[axis] = ir_difference(starts.items[axis], ir_extent_of(piece, axis));
    limits.items[axis] = ir_difference(limits.items[axis], ir_extent_of(piece, axis));
  }
  return NULL;
}

static ir_value *concatenate(rewriter *r, const ir_node *node) {
  RT_VECTOR(ir_value *) pieces = {0};
  for (size_t i = 0; i < node->operands.count; i++)
    if (!ir_is_empty(ir_operand(node, i))) (void)RT_PUSH(r->arena, &pieces, ir_operand(node, i));
  if (pieces.count == 1) return pieces.items[0];
  if (pieces.count == node->operands.count) return NULL;
  return rewrite_op(r, OP_CONCATENATE, (frit_ops){pieces.items, pieces.count}, node->attrs);
}

/* The cumulative beneath `x`, if that adds up a vector of bools; or NULL. */
static const ir_node *running_count(const ir_value *x) {
  if (ir_code(x) == OP_ADD && ir_splat_element(ir_operand(x->node, 1))) x = ir_operand(x->node, 0);
  const ir_node *count = x->node;
  bool counts = ir_code(x) == OP_CUMULATIVE && ir_rank(x) == 1 &&
                ir_reducer_op(count->attrs->body, 0) == OP_ADD &&
                ir_code(ir_operand(count, 0)) == OP_CONVERT &&
                ir_extent_or(ir_extent_of(x, 0), INT64_MAX) <= ir_largest_integer(x->shape.type);
  return counts ? count : NULL;
}

/* Compaction sends each kept element to the count of those so far, and the others out of bounds. */
static ir_value *compaction(rewriter *r, const ir_node *scatter) {
  const ir_value *indices = ir_beneath_reshapes(ir_operand(scatter, 1));
  const ir_attrs *attrs = scatter->attrs;
  double away = 0;
  if (attrs->unique || ir_code(indices) != OP_SELECT || attrs->index_map.count != 1 ||
      !ir_dims_has(attrs->collapsed_axes, attrs->index_map.items[0]) ||
      !ir_splat_number(ir_operand(indices->node, 2), &away))
    return NULL;
  const ir_node *count = running_count(ir_operand(indices->node, 1));
  int64_t room = ir_extent_or(ir_extent_of(scatter->results, attrs->index_map.items[0]), INT64_MAX);
  if (!count || ir_operand(ir_operand(count, 0)->node, 0) != ir_operand(indices->node, 0) ||
      (away >= 0 && away < (double)room))
    return NULL;
  ir_attrs unique = *attrs;
  unique.unique = true;
  return rewrite_op(r, OP_SCATTER, scatter->operands, &unique);
}

ir_value *simplify_indexing(rewriter *r, const ir_node *node) {
  ir_value *x = ir_operand(node, 0);
  const ir_attrs *attrs = node->attrs;
  ir_extents dims = node->results->shape.dims;
  bool same_dims = ir_extents_equal(dims, x->shape.dims);
  switch (node->op->code) {
  case OP_WITH_LAYOUT: return x;
  case OP_BROADCAST_IN_DIM: return broadcast(r, node, x);
  case OP_TRANSPOSE: return transpose(r, node, x);
  case OP_RESHAPE: return reshape(r, node, x);
  case OP_REVERSE: return attrs->axes.count ? NULL : x;
  case OP_CONCATENATE: return concatenate(r, node);
  case OP_SCATTER: return compaction(r, node);
  case OP_DYNAMIC_SLICE: return same_dims ? x : NULL;
  case OP_SLICE:
    if (same_dims) return x;
    return ir_code(x) == OP_CONCATENATE ? slice_of_pieces(r, attrs, x->node) : NULL;
  case OP_PAD:
    if (ir_is_empty(x)) return spread_scalar(r, ir_operand(node, 1), dims);
    return all_zero(attrs->low) && all_zero(attrs->high) && same_dims ? x : NULL;
  case OP_DYNAMIC_UPDATE_SLICE:
    if (ir_is_empty(ir_operand(node, 1))) return x;
    return ir_extents_equal(dims, ir_operand(node, 1)->shape.dims) ? ir_operand(node, 1) : NULL;
  default: return NULL;
  }
}
