/* The transposes of the linear primitives. Complex numbers follow JAX: nothing is conjugated, and
 * a cotangent c pairs with a tangent t as real(c t). */
#include "builder/transform/arrays.h"
#include "builder/transform/transpose.h"

#include <sys/param.h>

static frit_op cotangent(const transpose_step *s) { return s->ct.items[0]; }

static ir_shape shape_of(const transpose_step *s, size_t i) {
  return ir_operand(s->node, i)->shape;
}

static frit_op zeros_for(const transpose_step *s, size_t i) {
  return compose_full(s->builder, shape_of(s, i).type, shape_of(s, i).dims, 0);
}

/* Operand `i`, which the op can only be linear without. */
static frit_op known(const transpose_step *s, size_t i) {
  if (transpose_is_linear(s, i)) transpose_refuse(s->w, s->node);
  return s->x.items[i];
}

static frit_ops known_from(const transpose_step *s, size_t first) {
  for (size_t i = first; i < s->x.count; i++) known(s, i);
  return values_from(s->x, first);
}

static frit_op pad_with_zeros(frit_op x, const ir_extent_list *low, const ir_extent_list *high,
                              const ir_list *interior) {
  return compose_pad(x, frit_scalar_like(x, 0), ir_extents_view(low), ir_extents_view(high),
                     ir_view(interior));
}

/* The length of `count` elements that have `gap` others between each two. */
static ir_extent spread_length(ir_extent count, int64_t gap) {
  return ir_sum(count, ir_times(ir_at_least_0(ir_plus(count, -1)), gap));
}

/* The cotangent of the first operand, for ops that have no other linear one. */
typedef frit_op pull_fn(const transpose_step *s, frit_op ct);

static frit_op pull_same(const transpose_step *s, frit_op ct) {
  return builder_apply(s->node->op, FRIT_OPS(ct), s->node->attrs);
}

static frit_op pull_convert(const transpose_step *s, frit_op ct) {
  if (!ir_type_in(ct->shape.type, IR_INEXACT)) transpose_refuse(s->w, s->node);
  return compose_as(ct, shape_of(s, 0).type);
}

static frit_op pull_imag(const transpose_step *s, frit_op ct) {
  if (!ir_type_in(shape_of(s, 0).type, IR_COMPLEX)) return NULL;
  return frit_complex(frit_scalar_like(ct, 0), frit_negate(ct));
}

static frit_op pull_with_layout(const transpose_step *s, frit_op ct) {
  return frit_with_layout(ct, shape_of(s, 0).layout);
}

static frit_op pull_broadcast(const transpose_step *s, frit_op ct) {
  ir_extents dims = shape_of(s, 0).dims;
  frit_dims axes = s->node->attrs->axes;
  ir_list summed = {0}, sources = {0}, places = {0};
  for (int64_t axis = 0; axis < ir_rank(ct); axis++) {
    int from = ir_dims_find(axes, axis);
    if (from >= 0 && ir_extent_equal(dims.items[from], ir_extent_of(ct, axis)))
      ir_list_add(&sources, from);
    else
      ir_list_add(&summed, axis);
  }
  for (size_t i = 0; i < sources.count; i++) {
    int64_t earlier = 0;
    for (size_t j = 0; j < sources.count; j++) earlier += sources.items[j] < sources.items[i];
    ir_list_add(&places, earlier);
  }
  return array_reshape(array_place_axes(array_sum(ct, ir_view(&summed)), ir_view(&places)), dims);
}

static frit_op pull_reshape(const transpose_step *s, frit_op ct) {
  return compose_reshape(ct, shape_of(s, 0).dims);
}

static frit_op pull_transpose(const transpose_step *s, frit_op ct) {
  return array_place_axes(ct, s->node->attrs->axes);
}

static frit_op pull_slice(const transpose_step *s, frit_op ct) {
  const ir_attrs *attrs = s->node->attrs;
  ir_extents dims = shape_of(s, 0).dims;
  if (ir_extents_equal(dims, ct->shape.dims)) return ct;
  ir_extent_list low = ir_extents_join(attrs->starts, IR_SCALAR), high = {0};
  ir_list interior = {0};
  for (size_t i = 0; i < dims.count; i++) {
    ir_extent taken = ct->shape.dims.items[i];
    int64_t gap = ir_extent_most(taken) > 1 ? attrs->strides.items[i] - 1 : 0;
    ir_list_add(&interior, gap);
    ir_extents_add(&high,
                   ir_difference(dims.items[i], ir_sum(low.items[i], spread_length(taken, gap))));
  }
  return pad_with_zeros(ct, &low, &high, &interior);
}

static frit_op pull_diagonal(const transpose_step *s, frit_op ct) {
  ir_extents dims = shape_of(s, 0).dims;
  const int64_t *axes = s->node->attrs->axes.items;
  ir_list kept = compose_other_axes((int)dims.count, FRIT_DIMS(axes[1]));
  frit_op agree = frit_equal(compose_iota(s->builder, FRIT_I32, dims, axes[0]),
                             compose_iota(s->builder, FRIT_I32, dims, axes[1]));
  return array_keep(agree, compose_broadcast_in_dim(ct, dims, ir_view(&kept)));
}

typedef struct window {
  int64_t axis;
  ir_extent extent, count, size;
  int64_t stride, dilation;
} window;

/* Pads the end of one axis with zeros, or cuts it, to `length`. */
static frit_op pad_axis(frit_op x, int64_t axis, ir_extent before, ir_extent length,
                        int64_t between) {
  if (!compose_ok(x)) return x;
  ir_extent after =
      ir_difference(length, ir_sum(before, spread_length(ir_extent_of(x, axis), between)));
  return compose_pad_axis(x, frit_scalar_like(x, 0), axis, before, after, between);
}

static ir_extent reach_of(window w) { return ir_times(ir_plus(w.size, -1), w.dilation); }

/* Element i gets ct[w, j] wherever w * stride + j * dilation = i. With ct spread out by the stride,
 * those lie on a diagonal of the window at i, read backwards. So each sum reads, and none
 * scatters. */
static frit_op sum_windows(frit_op ct, window w) {
  int64_t last = ir_rank(ct) - 1;
  frit_op padded = pad_axis(ct, w.axis, reach_of(w), ir_sum(w.extent, reach_of(w)), w.stride - 1);
  frit_op windows =
      frit_windows(frit_reverse(padded, FRIT_DIMS(last)), FRIT_DIMS(w.axis),
                   FRIT_DIMS(ir_extent_to_api(w.size)), FRIT_DIMS(1), FRIT_DIMS(w.dilation));
  return frit_sum(frit_diagonal(windows, last, last + 1), FRIT_DIMS(last));
}

/* Cuts each window into pieces of one stride, and lays those end to end. Where windows overlap,
 * pieces are summed as if the stride were 1, so no work goes to the zeros that would spread them.
 */
static frit_op join_windows(frit_op ct, window w) {
  int64_t last = ir_rank(ct) - 1, span = ir_fixed_size(reach_of(w)) + 1;
  int64_t step = MAX(ir_extent_most(w.count) > 1 ? w.stride : span, 1),
          pieces = howmany(span, step);
  ir_extent places = ir_plus(w.count, pieces - 1);
  ir_extent_list dims = compose_dims(ct, 1, IR_SCALAR);
  dims.items[w.axis] = ir_times(places, step);
  ir_extent_list cut = compose_dims(ct, 1, IR_EXTENTS(ir_fixed(pieces), ir_fixed(step)));
  ct = pad_axis(ct, last, ir_fixed(0), ir_fixed(pieces * step),
                ir_extent_is(w.size, 1) ? 0 : w.dilation - 1);
  if (pieces > 1) {
    ct = array_move_axes(compose_reshape(ct, ir_extents_view(&cut)), last + 1, 1, w.axis + 1);
    if (compose_ok(ct))
      ct = sum_windows(ct, (window){w.axis, places, w.count, ir_fixed(pieces), 1, 1});
  } else {
    ct = array_move_axes(ct, last, 1, w.axis + 1);
  }
  return pad_axis(compose_reshape(ct, ir_extents_view(&dims)), w.axis, ir_fixed(0), w.extent, 0);
}

static frit_op pull_windows(const transpose_step *s, frit_op ct) {
  const ir_attrs *attrs = s->node->attrs;
  if (ir_extents_empty(ct->shape.dims)) return NULL;
  ct = compose_widen(ct); /* so that the sums along several axes are rounded once */
  for (size_t i = attrs->axes.count; i-- > 0 && compose_ok(ct);) {
    int64_t axis = attrs->axes.items[i];
    window w = {axis,
                shape_of(s, 0).dims.items[axis],
                ir_extent_of(ct, axis),
                attrs->sizes.items[i],
                attrs->strides.items[i],
                attrs->dilations.items[i]};
    bool overlap = ir_extent_most(w.count) > 1 && w.stride <= ir_extent_most(reach_of(w));
    if (ir_extent_is(w.size, 1) && ir_extent_equal(w.count, w.extent))
      ct = frit_squeeze(ct, -1);
    else
      ct = (overlap && w.stride <= w.dilation) || ir_is_runtime(w.size) ? sum_windows(ct, w)
                                                                        : join_windows(ct, w);
  }
  return compose_as(ct, shape_of(s, 0).type);
}

/* What was read is added to in place, so that a loop over the slices takes linear time. */
static frit_op pull_dynamic_slice(const transpose_step *s, frit_op ct) {
  frit_ops starts = known_from(s, 1);
  frit_op sum = transpose_take(s, 0);
  if (sum) ct = frit_add(compose_dynamic_slice(sum, starts, s->node->attrs->sizes), ct);
  return frit_dynamic_update_slice(sum ? sum : zeros_for(s, 0), ct, starts);
}

static frit_op pull_gather(const transpose_step *s, frit_op ct) {
  if (ir_extents_empty(ct->shape.dims)) return NULL;
  ir_attrs attrs = *s->node->attrs;
  attrs.body = compose_reducer(s->builder, OP_ADD, ct->shape.type);
  frit_op indices = array_clamp_indices(known(s, 1), shape_of(s, 0).dims, &attrs);
  frit_op sum = transpose_take(s, 0);
  return compose_primitive(OP_SCATTER, FRIT_OPS(sum ? sum : zeros_for(s, 0), indices, ct), &attrs);
}

static void require_sum(const transpose_step *s) {
  if (array_body_code(s->node->attrs->body) != OP_ADD) transpose_refuse(s->w, s->node);
}

static frit_op pull_cumulative(const transpose_step *s, frit_op ct) {
  const ir_attrs *attrs = s->node->attrs;
  require_sum(s);
  return frit_cumulative(ct, attrs->axis, !attrs->reverse, attrs->body);
}

static pull_fn *const pulls[OP_COUNT] = {
    [OP_NEGATE] = pull_same,
    [OP_REVERSE] = pull_same,
    [OP_CONVERT] = pull_convert,
    [OP_REAL] = pull_convert,
    [OP_IMAG] = pull_imag,
    [OP_WITH_LAYOUT] = pull_with_layout,
    [OP_BROADCAST_IN_DIM] = pull_broadcast,
    [OP_RESHAPE] = pull_reshape,
    [OP_TRANSPOSE] = pull_transpose,
    [OP_SLICE] = pull_slice,
    [OP_DIAGONAL] = pull_diagonal,
    [OP_WINDOWS] = pull_windows,
    [OP_DYNAMIC_SLICE] = pull_dynamic_slice,
    [OP_GATHER] = pull_gather,
    [OP_CUMULATIVE] = pull_cumulative,
};

/* The other rules give to each operand. What goes to a known one is dead, and is dropped. */

static void transpose_pad(const transpose_step *s) {
  const ir_attrs *attrs = s->node->attrs;
  frit_op ct = cotangent(s);
  ir_extents dims = shape_of(s, 0).dims;
  if (transpose_is_linear(s, 1)) {
    frit_op filled = frit_not(array_pad_mask(s->builder, dims, attrs));
    transpose_give(s, 1, array_sum(array_keep(filled, ct), frit_all_axes(ct)));
  }
  /* What a negative pad cut off comes back as zeros. */
  ir_extent_list low = {0}, high = {0}, starts = {0}, limits = {0};
  ir_list strides = {0};
  bool cut = false;
  for (size_t i = 0; i < dims.count; i++) {
    ir_extent before = attrs->low.items[i], after = attrs->high.items[i];
    ir_extents_add(&low, ir_at_least_0(ir_times(before, -1)));
    ir_extents_add(&high, ir_at_least_0(ir_times(after, -1)));
    cut |= !ir_extent_is(low.items[i], 0) || !ir_extent_is(high.items[i], 0);
    ir_extents_add(&starts, ir_sum(before, low.items[i]));
    ir_extents_add(&limits,
                   ir_sum(starts.items[i], spread_length(dims.items[i], attrs->interior.items[i])));
    ir_list_add(&strides, attrs->interior.items[i] + 1);
  }
  if (cut) ct = pad_with_zeros(ct, &low, &high, &(ir_list){dims.count, {0}});
  ct = compose_slice(ct, ir_extents_view(&starts), ir_extents_view(&limits), ir_view(&strides));
  transpose_give(s, 0, array_reshape(ct, dims));
}

static void transpose_concatenate(const transpose_step *s) {
  int64_t axis = s->node->attrs->axis;
  ir_extent start = ir_fixed(0);
  for (size_t i = 0; i < s->x.count; i++) {
    ir_extent limit = ir_sum(start, shape_of(s, i).dims.items[axis]);
    transpose_give(s, i, compose_slice_axis(cotangent(s), axis, start, limit));
    start = limit;
  }
}

static void transpose_dynamic_update_slice(const transpose_step *s) {
  frit_ops starts = known_from(s, 2);
  transpose_give(s, 1, compose_dynamic_slice(cotangent(s), starts, shape_of(s, 1).dims));
  transpose_give(s, 0, frit_dynamic_update_slice(cotangent(s), zeros_for(s, 1), starts));
}

/* For each element of a scatter's updates, whether its window is inside the operand. */
static frit_op lands(const transpose_step *s, const ir_attrs *gather) {
  frit_op indices = known(s, 1);
  frit_op inside = frit_equal(array_clamp_indices(indices, shape_of(s, 0).dims, gather), indices);
  if (gather->index_axis < ir_rank(indices))
    inside = compose_fold(OP_AND, inside, FRIT_DIMS(gather->index_axis));
  ir_extents dims = shape_of(s, 2).dims;
  ir_list axes = compose_other_axes((int)dims.count, gather->window_axes);
  return compose_broadcast_in_dim(inside, dims, ir_view(&axes));
}

/* For each element of the updates, whether no later one replaces it. NULL if none can. */
static frit_op stays(const transpose_step *s, ir_attrs attrs) {
  ir_list of_indices = {0}, of_updates = {0};
  array_colliding_axes(s->node, &of_indices, &of_updates);
  ir_extents dims = shape_of(s, 2).dims;
  frit_op turn = NULL;
  for (size_t i = 0; i < of_updates.count; i++) {
    int64_t axis = of_updates.items[i];
    if (ir_extent_is(dims.items[axis], 1)) continue;
    turn = sparse_add(sparse_multiply(turn, compose_size(s->builder, IR_EXTENTS(dims.items[axis]))),
                      compose_iota(s->builder, FRIT_I64, dims, axis));
  }
  if (!turn) return NULL;
  attrs.body = array_replacer(s->w, FRIT_I64);
  frit_op none = compose_full(s->builder, FRIT_I64, shape_of(s, 0).dims, 0), indices = known(s, 1);
  frit_op last = compose_primitive(OP_SCATTER, FRIT_OPS(none, indices, turn), &attrs);
  return frit_equal(compose_primitive(OP_GATHER, FRIT_OPS(last, indices), &attrs), turn);
}

static void transpose_scatter(const transpose_step *s) {
  bool replaces = array_body_code(s->node->attrs->body) == OP_PARAMETER;
  if (!replaces) require_sum(s);
  frit_op ct = cotangent(s), indices = known(s, 1);
  if (ir_extents_empty(ct->shape.dims)) return;
  ir_extent_list sizes = {0};
  ir_attrs attrs = array_gather_of(s->node, &sizes);
  if (transpose_is_linear(s, 2)) {
    frit_op counts = lands(s, &attrs), last = replaces ? stays(s, attrs) : NULL;
    transpose_give(s, 2,
                   array_keep(last ? frit_and(counts, last) : counts,
                              compose_primitive(OP_GATHER, FRIT_OPS(ct, indices), &attrs)));
  }
  if (replaces) ct = compose_primitive(OP_SCATTER, FRIT_OPS(ct, indices, zeros_for(s, 2)), &attrs);
  transpose_give(s, 0, ct);
}

static void transpose_reduce(const transpose_step *s) {
  require_sum(s);
  frit_op ct = cotangent(s);
  ir_extents dims = shape_of(s, 0).dims;
  ir_list kept = compose_other_axes((int)dims.count, s->node->attrs->axes);
  transpose_give(s, 0, compose_broadcast_in_dim(ct, dims, ir_view(&kept)));
  if (transpose_is_linear(s, 1)) transpose_give(s, 1, array_sum(ct, frit_all_axes(ct)));
}

typedef struct dot_side {
  frit_dims batch, contract;
  ir_list free;
} dot_side;

static dot_side side_of(const transpose_step *s, size_t i) {
  const ir_attrs *attrs = s->node->attrs;
  dot_side side = {
      i ? attrs->rhs_batch : attrs->lhs_batch, i ? attrs->rhs_contract : attrs->lhs_contract, {0}};
  ir_list bound = list_join(side.batch, side.contract);
  side.free = compose_other_axes((int)shape_of(s, i).dims.count, ir_view(&bound));
  return side;
}

/* The cotangent takes the linear operand's side, so a matrix product needs no transpose. */
static void transpose_dot_general(const transpose_step *s) {
  size_t i = transpose_is_linear(s, 0) ? 0 : 1;
  frit_op ct = cotangent(s), other = known(s, 1 - i);
  dot_side own = side_of(s, i), theirs = side_of(s, 1 - i);
  int64_t begin = (int64_t)(own.batch.count + (i ? 0 : own.free.count));
  ir_list ct_batch = ir_list_range(0, (int64_t)own.batch.count);
  ir_list ct_contract = ir_list_range(begin, begin + (int64_t)theirs.free.count);
  frit_op product = i ? frit_dot_general(other, ct, theirs.batch, ir_view(&ct_batch),
                                         ir_view(&theirs.free), ir_view(&ct_contract))
                      : frit_dot_general(ct, other, ir_view(&ct_batch), theirs.batch,
                                         ir_view(&ct_contract), ir_view(&theirs.free));
  ir_list places = list_join(own.batch, i ? FRIT_SCALAR : ir_view(&own.free));
  for (int64_t axis = 0; axis < ir_rank(other); axis++) {
    int pair = ir_dims_find(theirs.contract, axis);
    if (pair >= 0) ir_list_add(&places, own.contract.items[pair]);
  }
  if (i) ir_list_extend(&places, ir_view(&own.free));
  transpose_give(s, i, array_place_axes(product, ir_view(&places)));
}

static void transpose_substitute(const transpose_step *s) {
  const ir_attrs *attrs = s->node->attrs;
  transpose_give(s, 1,
                 frit_substitute(frit_matrix_transpose(known(s, 0)), cotangent(s), !attrs->lower,
                                 attrs->unit_diagonal));
}

static void give_pair(const transpose_step *s, size_t first, frit_op a, frit_op b) {
  transpose_give(s, first, a);
  transpose_give(s, first + 1, b);
}

void transpose_primitive(const transpose_step *s) {
  frit_op ct = cotangent(s);
  ir_opcode code = s->node->op->code;
  switch (code) {
  case OP_ADD: give_pair(s, 0, ct, ct); break;
  case OP_SUBTRACT: give_pair(s, 0, ct, frit_negate(ct)); break;
  case OP_COMPLEX: give_pair(s, 0, frit_real(ct), frit_negate(frit_imag(ct))); break;
  case OP_SELECT:
    give_pair(s, 1, array_keep(known(s, 0), ct),
              frit_select(known(s, 0), frit_scalar_like(ct, 0), ct));
    break;
  case OP_MULTIPLY: {
    size_t i = transpose_is_linear(s, 0) ? 0 : 1;
    transpose_give(s, i, transpose_scale(s, known(s, 1 - i)));
    break;
  }
  case OP_DIVIDE: transpose_give(s, 0, transpose_scale(s, known(s, 1))); break;
  case OP_PAD: transpose_pad(s); break;
  case OP_CONCATENATE: transpose_concatenate(s); break;
  case OP_DYNAMIC_UPDATE_SLICE: transpose_dynamic_update_slice(s); break;
  case OP_SCATTER: transpose_scatter(s); break;
  case OP_REDUCE: transpose_reduce(s); break;
  case OP_DOT_GENERAL: transpose_dot_general(s); break;
  case OP_SUBSTITUTE: transpose_substitute(s); break;
  default:
    if (!pulls[code]) transpose_refuse(s->w, s->node);
    transpose_give(s, 0, pulls[code](s, ct));
  }
}
