/* The derivatives of ops that combine many elements. A body that is not recognised is first
 * written out on whole arrays, where the other rules apply to it. */
#include "builder/math/formula.h"
#include "builder/transform/arrays.h"
#include "builder/transform/batch.h"
#include "builder/transform/forward.h"
#include "builder/transform/loops.h"

typedef frit_ops unfold_fn(workspace *w, const ir_node *node, frit_ops operands);

static void forward_unfolded(const forward_step *s, unfold_fn *unfold) {
  region r = region_open(s->w, s->node->op->name, s->node->operands, (frit_ops){0});
  workspace_visit(s->w, r.builder, s->node);
  forward_through(s, region_close(s->w, &r, unfold(s->w, s->node, r.parameters)));
}

/* The node's body on arrays of the same dims. */
static frit_ops combine(workspace *w, const ir_node *node, frit_ops first, frit_ops second) {
  return batch_map(w, builder_of(first), node->attrs->body, first.items[0]->shape.dims,
                   values_join(w, first, second));
}

static int64_t static_extent(workspace *w, const ir_node *node, frit_op x, int64_t axis) {
  if (ir_is_runtime(ir_extent_of(x, axis)))
    workspace_fail(w, FRIT_ERROR_UNSUPPORTED, node,
                   "cannot differentiate this body along the run-time dimension %s",
                   ir_extent_text(ir_extent_of(x, axis)).text);
  return ir_fixed_size_of(x, axis);
}

void forward_bilinear(const forward_step *s) {
  const ir_node *node = s->node;
  if (node->op->code == OP_MULTIPLY && ir_operand(node, 0) == ir_operand(node, 1)) {
    forward_square(s);
    return;
  }
  frit_op by_lhs =
      s->dx[0] ? builder_apply(node->op, FRIT_OPS(s->dx[0], s->x[1]), node->attrs) : NULL;
  frit_op by_rhs =
      s->dx[1] ? builder_apply(node->op, FRIT_OPS(s->x[0], s->dx[1]), node->attrs) : NULL;
  s->dy[0] = sparse_add(by_lhs, by_rhs);
}

static frit_ops slice_each(workspace *w, frit_ops arrays, int64_t axis, int64_t start,
                           int64_t limit, int64_t stride) {
  workspace_check(w, builder_of(arrays));
  ir_extent_list limits = compose_dims(arrays.items[0], 0, IR_SCALAR);
  ir_list starts = list_repeat(0, limits.count), strides = list_repeat(1, limits.count);
  starts.items[axis] = start;
  limits.items[axis] = ir_fixed(limit);
  strides.items[axis] = stride;
  frit_op *items = values_new(w, arrays.count);
  for (size_t i = 0; i < arrays.count; i++)
    items[i] = compose_slice(arrays.items[i], ir_fixed_extents(ir_view(&starts)),
                             ir_extents_view(&limits), ir_view(&strides));
  return (frit_ops){items, arrays.count};
}

/* Folds an axis of `extent` down to one element, by pairs. A product pairs the two halves, which
 * is faster. Any other body might not commute, and pairs neighbours. */
static frit_ops fold_axis(workspace *w, const ir_node *node, frit_ops arrays, int64_t axis,
                          int64_t extent) {
  bool by_halves = array_body_code(node->attrs->body) == OP_MULTIPLY;
  for (; extent > 1; extent -= extent / 2) {
    int64_t even = extent / 2 * 2, second = by_halves ? even / 2 : 1, stride = by_halves ? 1 : 2;
    frit_ops odd = slice_each(w, arrays, axis, even, extent, 1);
    arrays = combine(w, node, slice_each(w, arrays, axis, 0, even - second, stride),
                     slice_each(w, arrays, axis, second, even, stride));
    if (extent == even) continue;
    frit_op *joined = values_new(w, arrays.count);
    for (size_t i = 0; i < arrays.count; i++)
      joined[i] = frit_concatenate(FRIT_OPS(arrays.items[i], odd.items[i]), axis);
    arrays.items = joined;
  }
  return arrays;
}

/* The last axis goes first, which keeps the elements in row-major order. */
static frit_ops unfold_reduce(workspace *w, const ir_node *node, frit_ops operands) {
  size_t count = node->result_count;
  ir_extents dims = node->results->shape.dims;
  frit_op *inits = values_new(w, count), *folded = values_new(w, count);
  for (size_t i = 0; i < count; i++) inits[i] = compose_broadcast(operands.items[count + i], dims);
  frit_ops arrays = values_before(operands, count);
  for (int64_t axis = ir_rank(operands.items[0]); axis-- > 0;) {
    if (!ir_dims_has(node->attrs->axes, axis)) continue;
    int64_t extent = static_extent(w, node, operands.items[0], axis);
    if (!extent) return (frit_ops){inits, count};
    arrays = fold_axis(w, node, arrays, axis, extent);
  }
  for (size_t i = 0; i < count; i++) folded[i] = compose_reshape(arrays.items[i], dims);
  return combine(w, node, (frit_ops){inits, count}, (frit_ops){folded, count});
}

static frit_op count_of(frit_op flags, frit_op like) {
  return frit_convert(flags, like->shape.type);
}

/* Elements that tie share the derivative equally. So does the init, if it has a tangent. */
static void reduce_extremum(const forward_step *s) {
  frit_op x = s->x[0], y = s->y[0];
  frit_dims axes = s->node->attrs->axes;
  frit_op wins = frit_equal(x, array_unfold(y, x, axes));
  frit_op winners = array_sum(count_of(wins, x), axes);
  frit_op total = s->dx[0] ? array_sum(array_keep(wins, s->dx[0]), axes) : NULL;
  if (s->dx[1]) {
    frit_op init_wins = frit_equal(s->x[1], y);
    winners = frit_add(winners, count_of(init_wins, x));
    total = sparse_add(total, array_keep(init_wins, s->dx[1]));
  }
  s->dy[0] = frit_divide(total, frit_maximum(winners, frit_scalar_like(x, 1)));
}

/* The product of the elements before each one along `axis`, or after it. */
static frit_op product_beside(frit_op x, int64_t axis, bool after) {
  frit_builder *builder = frit_op_builder(x);
  ir_extents line = IR_EXTENTS(ir_extent_of(x, axis));
  frit_op neighbour = ADD(compose_iota(builder, FRIT_I64, line, 0), after ? 1 : -1);
  frit_op is_edge = after ? EQ(neighbour, compose_size(builder, line)) : LT(neighbour, 0);
  is_edge = compose_broadcast_in_dim(is_edge, x->shape.dims, FRIT_DIMS(axis));
  return frit_cumulative(SELECT(is_edge, 1, frit_take(x, neighbour, axis)), axis, after,
                         compose_reducer(builder, OP_MULTIPLY, x->shape.type));
}

/* For run-time extents, which cannot be halved. Each element's slope is the product of the rest.
 * With no division in it, that holds at zeros, and to any order. */
static void reduce_product(const forward_step *s) {
  frit_op x = compose_widen(s->x[0]), dx = s->dx[0] ? compose_widen(s->dx[0]) : NULL;
  for (int64_t axis = ir_rank(x); axis-- > 0;) {
    if (!ir_dims_has(s->node->attrs->axes, axis)) continue;
    workspace_check(s->w, s->builder);
    frit_op rest = MUL(product_beside(x, axis, false), product_beside(x, axis, true));
    if (dx) dx = frit_sum(MUL(dx, rest), FRIT_DIMS(axis));
    x = frit_product(x, FRIT_DIMS(axis));
  }
  frit_type type = s->x[0]->shape.type;
  s->dy[0] = sparse_add(dx ? MUL(compose_as(dx, type), s->x[1]) : NULL,
                        sparse_multiply(s->dx[1], compose_as(x, type)));
}

void forward_reduce(const forward_step *s) {
  ir_opcode code = array_body_code(s->node->attrs->body);
  frit_dims axes = s->node->attrs->axes;
  bool halves = true;
  for (size_t i = 0; i < axes.count; i++)
    halves &= !ir_is_runtime(ir_extent_of(s->x[0], axes.items[i]));
  if (code == OP_ADD)
    forward_linear(s);
  else if (code == OP_MINIMUM || code == OP_MAXIMUM)
    reduce_extremum(s);
  else if (code == OP_MULTIPLY && !halves)
    reduce_product(s);
  else
    forward_unfolded(s, unfold_reduce);
}

static frit_ops unfold_cumulative(workspace *w, const ir_node *node, frit_ops operands) {
  frit_builder *builder = builder_of(operands);
  int64_t axis = node->attrs->axis;
  ir_extent extent = ir_extent_of(operands.items[0], axis);
  if (ir_extent_or(extent, 2) < 2) return operands;
  frit_op end = ir_is_runtime(extent) ? compose_size(builder, IR_EXTENTS(extent))
                                      : index_constant(builder, ir_fixed_size(extent));
  frit_op x = array_move_axes(operands.items[0], axis, 1, 0);
  if (node->attrs->reverse) x = frit_reverse(x, FRIT_DIMS(0));
  frit_op first = stack_read(w, x, index_constant(builder, 0));
  repeat loop = repeat_open(w, index_constant(builder, 1), end, FRIT_OPS(first, x), FRIT_OPS(x));
  frit_op element = stack_read(w, loop.fixed.items[0], loop.index);
  frit_op next = combine(w, node, values_before(loop.carried, 1), FRIT_OPS(element)).items[0];
  frit_op y = stack_write(w, loop.carried.items[1], loop.index, next);
  y = repeat_close(w, &loop, FRIT_OPS(next, y)).items[1];
  if (node->attrs->reverse) y = frit_reverse(y, FRIT_DIMS(0));
  return values_one(w, array_move_axes(y, 0, 1, axis));
}

void forward_cumulative(const forward_step *s) {
  if (array_body_code(s->node->attrs->body) == OP_ADD)
    forward_linear(s);
  else
    forward_unfolded(s, unfold_cumulative);
}

/* The part of `x` at position `at`, counted in row-major order over its `axes`. */
static frit_op part_at(workspace *w, frit_op x, frit_dims axes, frit_op at) {
  frit_builder *builder = frit_op_builder(x);
  ir_extent_list sizes = compose_dims(x, 0, IR_SCALAR);
  frit_op *starts = values_new(w, sizes.count);
  for (size_t i = 0; i < sizes.count; i++) starts[i] = index_constant(builder, 0);
  for (size_t i = axes.count; i-- > 0;) {
    frit_op extent = index_constant(builder, ir_fixed_size(sizes.items[axes.items[i]]));
    starts[axes.items[i]] = frit_remainder(at, extent);
    at = frit_divide(at, extent);
    sizes.items[axes.items[i]] = ir_fixed(1);
  }
  return compose_dynamic_slice(x, (frit_ops){starts, sizes.count}, ir_extents_view(&sizes));
}

/* One index at a time: read its window, combine, and write it back. */
static frit_ops unfold_scatter(workspace *w, const ir_node *node, frit_ops operands) {
  frit_builder *builder = builder_of(operands);
  size_t count = node->result_count;
  ir_extent_list sizes = {0};
  ir_list of_indices = {0}, of_updates = {0};
  ir_attrs attrs = array_gather_of(node, &sizes);
  array_colliding_axes(node, &of_indices, &of_updates);
  int64_t steps = ir_extents_empty(operands.items[0]->shape.dims) ? 0 : 1;
  for (size_t i = 0; i < of_indices.count; i++)
    steps *= static_extent(w, node, operands.items[count], of_indices.items[i]);
  if (!steps) return values_before(operands, count);

  repeat loop = repeat_open(w, index_constant(builder, 0), index_constant(builder, steps),
                            values_before(operands, count), values_from(operands, count));
  frit_op indices = part_at(w, loop.fixed.items[0], ir_view(&of_indices), loop.index);
  frit_op *old = values_new(w, count), *updates = values_new(w, count);
  for (size_t i = 0; i < count; i++) {
    updates[i] = part_at(w, loop.fixed.items[1 + i], ir_view(&of_updates), loop.index);
    old[i] = compose_primitive(OP_GATHER, FRIT_OPS(loop.carried.items[i], indices), &attrs);
  }
  frit_ops merged = combine(w, node, (frit_ops){old, count}, (frit_ops){updates, count});
  frit_op *next = values_new(w, count);
  for (size_t i = 0; i < count; i++) {
    attrs.body = array_replacer(w, operands.items[i]->shape.type);
    next[i] = compose_primitive(OP_SCATTER,
                                FRIT_OPS(loop.carried.items[i], indices, merged.items[i]), &attrs);
  }
  return repeat_close(w, &loop, (frit_ops){next, count});
}

/* Ties share the derivative, as in a reduction. */
static void scatter_extremum(const forward_step *s) {
  frit_op indices = s->x[1], y = s->y[0];
  ir_extent_list sizes = {0};
  ir_attrs attrs = array_gather_of(s->node, &sizes);
  attrs.body = compose_reducer(s->builder, OP_ADD, y->shape.type);
  frit_op stays = frit_equal(s->x[0], y);
  frit_op wins = frit_equal(s->x[2], compose_primitive(OP_GATHER, FRIT_OPS(y, indices), &attrs));
  frit_op winners = compose_primitive(
      OP_SCATTER, FRIT_OPS(count_of(stays, y), indices, count_of(wins, y)), &attrs);
  frit_op total = compose_primitive(OP_SCATTER,
                                    FRIT_OPS(array_keep(stays, forward_tangent(s, 0)), indices,
                                             array_keep(wins, forward_tangent(s, 2))),
                                    &attrs);
  s->dy[0] = frit_divide(total, frit_maximum(winners, frit_scalar_like(y, 1)));
}

void forward_scatter(const forward_step *s) {
  ir_opcode code = array_body_code(s->node->attrs->body);
  if (code == OP_ADD || code == OP_PARAMETER)
    forward_linear(s);
  else if ((code == OP_MINIMUM || code == OP_MAXIMUM) && !ir_extents_empty(s->x[0]->shape.dims))
    scatter_extremum(s);
  else
    forward_unfolded(s, unfold_scatter);
}

/* The positions are sorted along with the operands, and then pick the tangents. */
void forward_sort(const forward_step *s) {
  workspace *w = s->w;
  size_t count = s->node->result_count;
  ir_attrs attrs = *s->node->attrs;
  static_extent(w, s->node, s->x[0], attrs.axis);
  region r = region_open(w, attrs.body->name, ir_parameters(attrs.body), (frit_ops){0});
  frit_parameter(r.builder, NULL, FRIT_I32, FRIT_SCALAR);
  frit_parameter(r.builder, NULL, FRIT_I32, FRIT_SCALAR);
  attrs.body = region_close(w, &r, record_inline(w, r.builder, attrs.body, r.parameters));
  frit_op positions = compose_iota(s->builder, FRIT_I32, s->x[0]->shape.dims, attrs.axis);
  frit_ops sorted = record_op(w, s->builder, s->node->op,
                              values_join(w, (frit_ops){s->x, count}, FRIT_OPS(positions)), &attrs);
  for (size_t i = 0; i < count; i++) {
    s->y[i] = sorted.items[i];
    if (s->dx[i]) s->dy[i] = frit_take_along_axis(s->dx[i], sorted.items[count], attrs.axis);
  }
}
