/* The batching rules of the primitives. Most only renumber their axes. */
#include "builder/transform/arrays.h"
#include "builder/transform/batch.h"
#include "ir/facts.h"

/* Past this order, right-hand sides that share a triangle are faster as one wide matrix than in
 * lanes. */
enum { LARGEST_REPEATED_TRIANGLE = 32 };

static int64_t rank_of_batch(const batch_step *s) { return (int64_t)s->batch.count; }

static frit_dims keep(const batch_step *s, ir_list list) {
  return ir_view(rt_arena_copy(&s->w->arena, &list, 1, sizeof list));
}

frit_dims batch_shift(const batch_step *s, frit_dims axes) {
  ir_list list = {0};
  for (size_t i = 0; i < axes.count; i++)
    ir_list_add(&list, axes.items[i] < 0 ? axes.items[i] : axes.items[i] + rank_of_batch(s));
  return keep(s, list);
}

/* The batch's own axes, then `axes` of an example. */
static frit_dims with_batch_axes(const batch_step *s, frit_dims axes) {
  ir_list own = ir_list_range(0, rank_of_batch(s));
  return keep(s, list_join(ir_view(&own), batch_shift(s, axes)));
}

static ir_extents keep_extents(const batch_step *s, ir_extent_list list) {
  return ir_extents_view(rt_arena_copy(&s->w->arena, &list, 1, sizeof list));
}

static ir_extents with_batch_dims(const batch_step *s, ir_extents dims) {
  return keep_extents(s, ir_extents_join(s->batch, dims));
}

/* A window that takes one example, and `sizes` of it. */
static ir_extents within_example(const batch_step *s, ir_extents sizes) {
  ir_list ones = list_repeat(1, s->batch.count);
  return keep_extents(s, ir_extents_join(ir_fixed_extents(ir_view(&ones)), sizes));
}

/* `item` for each axis of the batch, then `list`. */
static frit_dims with_batch_items(const batch_step *s, int64_t item, frit_dims list) {
  ir_list own = list_repeat(item, s->batch.count);
  return keep(s, list_join(ir_view(&own), list));
}

static ir_extents with_batch_zeros(const batch_step *s, ir_extents offsets) {
  ir_extent_list zeros = ir_zero_extents(s->batch.count);
  return keep_extents(s, ir_extents_join(ir_extents_view(&zeros), offsets));
}

static frit_ops apply(const batch_step *s, frit_ops operands, const ir_attrs *attrs) {
  return record_op(s->w, s->builder, s->node->op, operands, attrs);
}

static bool any_batched_from(const batch_step *s, size_t first) {
  return marks_count(s->batched + first, s->x.count - first);
}

static frit_ops batch_pad(const batch_step *s, ir_attrs attrs) {
  attrs.low = with_batch_zeros(s, attrs.low);
  attrs.high = with_batch_zeros(s, attrs.high);
  attrs.interior = with_batch_items(s, 0, attrs.interior);
  frit_ops x = batch_operands(s, 1);
  if (!s->batched[1]) return apply(s, x, &attrs);
  frit_op padded = apply(s, FRIT_OPS(x.items[0], frit_scalar_like(x.items[0], 0)), &attrs).items[0];
  frit_op inside = array_pad_mask(s->builder, ir_operand(s->node, 0)->shape.dims, s->node->attrs);
  frit_op fill =
      compose_broadcast_in_dim(x.items[1], padded->shape.dims, frit_all_axes(x.items[1]));
  return values_one(s->w, frit_select(inside, padded, fill));
}

/* The operands from `first` on, which are a start for each axis, after zeros for the batch. */
static frit_ops with_batch_starts(const batch_step *s, frit_ops x, size_t first) {
  frit_op zero = first < x.count ? frit_scalar_like(x.items[first], 0)
                                 : frit_scalar_int(s->builder, FRIT_I32, 0);
  frit_ops operands = values_before(x, first);
  for (size_t i = 0; i < s->batch.count; i++)
    operands = values_join(s->w, operands, FRIT_OPS(zero));
  return values_join(s->w, operands, values_from(x, first));
}

/* Describes a block of `sizes` at each example's starts as a gather or a scatter, and gives its
 * indices, clamped. Axes that the block covers need none, which leaves run-time dimensions
 * alone. */
static frit_op block_indices(const batch_step *s, size_t first, ir_extents sizes,
                             bool operand_batched, ir_attrs *attrs) {
  ir_extents dims = ir_operand(s->node, 0)->shape.dims;
  ir_list partial = {0}, all = ir_list_range(0, (int64_t)dims.count);
  frit_op *starts = values_new(s->w, dims.count);
  frit_type type = FRIT_I32;
  for (size_t i = 0; i < dims.count; i++)
    if (ir_extent_or(dims.items[i], INT64_MAX) > INT32_MAX) type = FRIT_I64;
  for (size_t i = 0; i < dims.count; i++) {
    if (ir_extent_equal(sizes.items[i], dims.items[i])) continue;
    ir_attrs axis = {.index_map = FRIT_DIMS((int64_t)i), .sizes = sizes};
    frit_op start = compose_as(array_clamp_indices(s->x.items[first + i], dims, &axis), type);
    start = batch_stretch(start, ir_operand(s->node, first + i), s->batch);
    starts[partial.count] = frit_expand_dims(start, -1);
    ir_list_add(&partial, (int64_t)i);
  }
  *attrs = (ir_attrs){.window_axes = batch_shift(s, ir_view(&all)),
                      .index_map = keep(s, partial),
                      .index_axis = rank_of_batch(s),
                      .sizes = sizes};
  if (operand_batched) {
    attrs->operand_batch = attrs->index_batch = with_batch_axes(s, FRIT_SCALAR);
    attrs->index_map = batch_shift(s, attrs->index_map);
    attrs->sizes = within_example(s, sizes);
  }
  return partial.count > 1 ? frit_concatenate((frit_ops){starts, partial.count}, -1) : starts[0];
}

/* A gather reads one element along each batching axis, which an empty batch does not have. */
static frit_ops gather(const batch_step *s, frit_op operand, frit_op indices,
                       const ir_attrs *attrs) {
  ir_shape result = s->node->results->shape;
  if (ir_extents_empty(s->batch))
    return values_one(s->w,
                      compose_full(s->builder, result.type, with_batch_dims(s, result.dims), 0));
  return record_op(s->w, s->builder, &ir_ops[OP_GATHER], FRIT_OPS(operand, indices), attrs);
}

static frit_ops batch_dynamic_slice(const batch_step *s, ir_attrs attrs) {
  if (ir_shape_equal(s->node->results->shape, ir_operand(s->node, 0)->shape))
    return values_before(batch_operands(s, 1), 1);
  if (any_batched_from(s, 1)) {
    frit_op indices = block_indices(s, 1, attrs.sizes, s->batched[0], &attrs);
    return gather(s, s->x.items[0], indices, &attrs);
  }
  attrs.sizes = with_batch_dims(s, attrs.sizes);
  return apply(s, with_batch_starts(s, s->x, 1), &attrs);
}

static frit_ops batch_dynamic_update_slice(const batch_step *s) {
  frit_ops x = batch_operands(s, 2);
  ir_shape update = ir_operand(s->node, 1)->shape;
  if (ir_shape_equal(s->node->results->shape, update)) return values_one(s->w, x.items[1]);
  if (!any_batched_from(s, 2)) return apply(s, with_batch_starts(s, x, 2), NULL);
  ir_attrs attrs;
  frit_op indices = block_indices(s, 2, update.dims, true, &attrs);
  attrs.body = array_replacer(s->w, update.type);
  return record_op(s->w, s->builder, &ir_ops[OP_SCATTER], FRIT_OPS(x.items[0], indices, x.items[1]),
                   &attrs);
}

/* Renumbers a gather or a scatter. With shared indices the batch becomes part of each window. */
static void batch_index_axes(const batch_step *s, bool operand, bool indices, ir_attrs *attrs) {
  frit_dims (*paired)(const batch_step *, frit_dims) =
      operand && indices ? with_batch_axes : batch_shift;
  attrs->window_axes = (indices ? batch_shift : with_batch_axes)(s, attrs->window_axes);
  if (operand) {
    attrs->collapsed_axes = batch_shift(s, attrs->collapsed_axes);
    attrs->operand_batch = paired(s, attrs->operand_batch);
    attrs->index_map = batch_shift(s, attrs->index_map);
    attrs->sizes = indices ? within_example(s, attrs->sizes) : with_batch_dims(s, attrs->sizes);
  }
  if (indices) {
    attrs->index_batch = paired(s, attrs->index_batch);
    attrs->index_axis += rank_of_batch(s);
  }
}

static frit_ops batch_scatter(const batch_step *s, ir_attrs attrs) {
  size_t count = s->node->result_count;
  batch_index_axes(s, true, s->batched[count], &attrs);
  bool *is_indices = marks_new(s->w, s->x.count, false);
  is_indices[count] = true;
  return apply(
      s, values_place(s->w, batch_operands(s, s->x.count), is_indices, values_from(s->x, count)),
      &attrs);
}

/* `body` on values that each come with a flag, and are absent without it. */
static const ir_function *optional_body(workspace *w, const ir_function *body, frit_op flag) {
  size_t count = body->results.count;
  frit_ops side = values_join(w, body->results, FRIT_OPS(flag));
  region r = region_open(w, body->name, values_join(w, side, side), (frit_ops){0});
  const frit_op *a = r.parameters.items, *b = a + side.count;
  frit_ops both =
      record_inline(w, r.builder, body, values_join(w, (frit_ops){a, count}, (frit_ops){b, count}));
  frit_op *results = values_new(w, side.count);
  for (size_t i = 0; i < count; i++)
    results[i] = frit_select(a[count], frit_select(b[count], both.items[i], a[i]), b[i]);
  results[count] = frit_or(a[count], b[count]);
  return region_close(w, &r, (frit_ops){results, side.count});
}

/* An init must be a scalar, and this body has no known identity. So the elements are folded without
 * one, and meet each example's afterwards. */
static frit_ops reduce_with_batched_inits(const batch_step *s, frit_ops arrays, ir_attrs attrs) {
  workspace *w = s->w;
  const ir_function *body = attrs.body;
  frit_op absent = frit_scalar(s->builder, FRIT_BOOL, 0);
  frit_op present = compose_full(s->builder, FRIT_BOOL, arrays.items[0]->shape.dims, 1);
  frit_ops inits = values_or_zeros(w, s->builder, values_none(w, arrays.count), body->results,
                                   marks_new(w, arrays.count, true));
  attrs.body = optional_body(w, body, absent);
  frit_ops folded = apply(s,
                          values_join(w, values_join(w, arrays, FRIT_OPS(present)),
                                      values_join(w, inits, FRIT_OPS(absent))),
                          &attrs);
  ir_extents dims = folded.items[0]->shape.dims;
  frit_op *own = values_new(w, folded.count);
  for (size_t i = 0; i < arrays.count; i++) {
    frit_op init = s->x.items[arrays.count + i];
    own[i] = compose_broadcast_in_dim(init, dims, frit_all_axes(init));
  }
  own[arrays.count] = frit_scalar(s->builder, FRIT_BOOL, 1);
  frit_ops arguments = values_join(w, (frit_ops){own, folded.count}, folded);
  return values_before(batch_map(w, s->builder, attrs.body, dims, arguments), arrays.count);
}

static frit_ops batch_reduce(const batch_step *s, ir_attrs attrs) {
  size_t count = s->node->result_count;
  frit_ops x = batch_operands(s, count);
  attrs.axes = batch_shift(s, attrs.axes);
  if (!any_batched_from(s, count)) return apply(s, x, &attrs);
  ir_opcode code = array_body_code(attrs.body);
  if (code != OP_ADD && code != OP_MULTIPLY && code != OP_MINIMUM && code != OP_MAXIMUM)
    return reduce_with_batched_inits(s, values_before(x, count), attrs);
  frit_type type = s->node->results->shape.type;
  frit_op identity = frit_constant(s->builder, type, FRIT_SCALAR, ir_identity(code, type).bytes);
  frit_op folded = frit_reduce(x.items[0], identity, attrs.axes, attrs.body), init = x.items[1];
  init = compose_broadcast_in_dim(init, folded->shape.dims, frit_all_axes(init));
  return record_op(s->w, s->builder, &ir_ops[code], FRIT_OPS(init, folded), NULL);
}

/* Against a shared operand the batch is more rows or columns of one large product. */
static frit_ops batch_dot_general(const batch_step *s, ir_attrs attrs) {
  bool lhs = s->batched[0], rhs = s->batched[1];
  int64_t lands_at = (int64_t)attrs.lhs_batch.count;
  if (rhs) lands_at = ir_rank(s->x.items[0]) - (int64_t)attrs.lhs_contract.count;
  if (lhs) {
    attrs.lhs_batch = (rhs ? with_batch_axes : batch_shift)(s, attrs.lhs_batch);
    attrs.lhs_contract = batch_shift(s, attrs.lhs_contract);
  }
  if (rhs) {
    attrs.rhs_batch = (lhs ? with_batch_axes : batch_shift)(s, attrs.rhs_batch);
    attrs.rhs_contract = batch_shift(s, attrs.rhs_contract);
  }
  frit_op product = apply(s, s->x, &attrs).items[0];
  return values_one(s->w,
                    lhs && rhs ? product : array_move_axes(product, lands_at, rank_of_batch(s), 0));
}

static frit_ops batch_substitute(const batch_step *s) {
  frit_op a = s->x.items[0], b = s->x.items[1];
  if (s->batched[0] || ir_extent_most(ir_extent_of(a, -1)) <= LARGEST_REPEATED_TRIANGLE)
    return apply(s, batch_operands(s, 2), s->node->attrs);
  int64_t count = rank_of_batch(s), columns_at = ir_rank(a) - 1;
  frit_op moved = array_move_axes(b, 0, count, columns_at);
  ir_extent_list wide =
      compose_dims(a, 1, IR_EXTENTS(ir_product(ir_extents_product(s->batch), ir_extent_of(b, -1))));
  frit_op x = apply(s, FRIT_OPS(a, compose_reshape(moved, ir_extents_view(&wide))), s->node->attrs)
                  .items[0];
  return values_one(s->w,
                    array_move_axes(compose_reshape(x, moved->shape.dims), columns_at, count, 0));
}

frit_ops batch_primitive(const batch_step *s) {
  ir_attrs attrs = *s->node->attrs;
  switch (s->node->op->code) {
  case OP_WITH_LAYOUT: return s->x; /* no tag describes the batch's axes */
  case OP_PAD: return batch_pad(s, attrs);
  case OP_DYNAMIC_SLICE: return batch_dynamic_slice(s, attrs);
  case OP_DYNAMIC_UPDATE_SLICE: return batch_dynamic_update_slice(s);
  case OP_SCATTER: return batch_scatter(s, attrs);
  case OP_REDUCE: return batch_reduce(s, attrs);
  case OP_DOT_GENERAL: return batch_dot_general(s, attrs);
  case OP_SUBSTITUTE: return batch_substitute(s);
  case OP_GATHER:
    batch_index_axes(s, s->batched[0], s->batched[1], &attrs);
    return gather(s, s->x.items[0], s->x.items[1], &attrs);
  case OP_BROADCAST_IN_DIM:
  case OP_RESHAPE:
  case OP_TRANSPOSE:
    attrs.dims = with_batch_dims(s, attrs.dims);
    attrs.axes = with_batch_axes(s, attrs.axes);
    break;
  case OP_SLICE:
    attrs.starts = with_batch_zeros(s, attrs.starts);
    attrs.limits = with_batch_dims(s, attrs.limits);
    attrs.strides = with_batch_items(s, 1, attrs.strides);
    break;
  default: /* it works along the axes that it names, or on the last ones, or on each element */
    attrs.axis += rank_of_batch(s);
    attrs.axes = batch_shift(s, attrs.axes);
  }
  return apply(s, batch_operands(s, s->x.count), &attrs);
}
