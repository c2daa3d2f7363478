/* The generator's steps that move elements: views, padding, slices, gather and scatter. */
#include "builder/composites.h"
#include "tests/differential/scope.h"

static ir_list list_of(frit_dims dims) {
  ir_list list = {0};
  ir_list_extend(&list, dims);
  return list;
}

static void insert(ir_list *list, int64_t position, int64_t item) {
  for (int64_t i = (int64_t)list->count++; i > position; i--) list->items[i] = list->items[i - 1];
  list->items[position] = item;
}

/* `count` of the positions below `total`, ascending. */
static ir_list draw_positions(scope *s, size_t count, size_t total) {
  ir_list positions = {0};
  for (size_t i = 0; i < total; i++)
    if (draw(s, 1, (int64_t)(total - i)) <= (int64_t)(count - positions.count))
      ir_list_add(&positions, (int64_t)i);
  return positions;
}

static frit_op transposed(scope *s, value x) {
  ir_list axes = ir_list_range(0, rank_of(x));
  shuffle(s, &axes);
  return frit_transpose(x.op, ir_view(&axes));
}

static frit_op broadcast(scope *s, value x) {
  size_t rank = dims_of(x).count, wider = rank + (size_t)draw(s, 1, 2);
  ir_list axes = draw_positions(s, rank, wider), dims = {0};
  if (chance(s, 25)) shuffle(s, &axes);
  for (size_t i = 0; i < wider; i++) {
    int from = ir_dims_find(ir_view(&axes), (int64_t)i);
    ir_list_add(&dims,
                from < 0 || dims_of(x).items[from] == 1 ? draw_extent(s) : dims_of(x).items[from]);
  }
  return frit_broadcast_in_dim(x.op, ir_view(&dims), ir_view(&axes));
}

/* Merges neighbouring axes, splits others at a divisor, and adds axes of extent 1. */
static frit_op reshaped(scope *s, value x) {
  frit_dims from = dims_of(x);
  ir_list to = {0};
  for (size_t i = 0; i < from.count; i++) {
    int64_t extent = from.items[i];
    while (i + 1 < from.count && chance(s, 50))
      extent = frit_extent_multiply(s->builder, extent, from.items[++i]);
    int64_t size = bound_extent(s, extent), divisor = draw(s, 1, 12);
    while (size % divisor) divisor--;
    if (chance(s, is_runtime(extent) ? 25 : 50)) {
      if (chance(s, 50) && size) divisor = size / divisor;
      int64_t rest = frit_extent_divide(s->builder, extent, divisor);
      bool leads = chance(s, 50);
      ir_list_add(&to, leads ? divisor : rest);
      extent = leads ? rest : divisor;
    }
    ir_list_add(&to, extent);
  }
  return frit_reshape(x.op, ir_view(&to));
}

static frit_op sliced(scope *s, value x) {
  ir_list starts = {0}, limits = {0}, strides = {0};
  for (int axis = 0; axis < rank_of(x); axis++) {
    int64_t extent = dims_of(x).items[axis], size = bound_extent(s, extent);
    bool whole = size == 0 || chance(s, 50);
    int64_t start = whole ? 0 : draw(s, 0, chance(s, 50) ? size > 1 : size - 1);
    ir_list_add(&starts, start > 1 ? draw_formula(s, start, extent) : start);
    ir_list_add(&limits, whole || chance(s, 40)
                             ? extent
                             : draw_formula(s, draw(s, start + !chance(s, 3), size), extent));
    ir_list_add(&strides, whole ? 1 : ONE_OF(s, 1, 1, 1, 2, 3, 7));
  }
  return frit_slice(x.op, ir_view(&starts), ir_view(&limits), ir_view(&strides));
}

static frit_op diagonal(scope *s, value x) {
  for (int second = rank_of(x) - 1; second > 0; second--)
    for (int first = 0; first < second; first++)
      if (dims_of(x).items[first] == dims_of(x).items[second] && chance(s, 70))
        return frit_diagonal(x.op, first, second);
  return transposed(s, x);
}

static frit_op windowed(scope *s, value x) {
  ir_list axes = {0}, sizes = {0}, strides = {0}, dilations = {0};
  for (int axis = 0; axis < rank_of(x) && axes.count < 2; axis++) {
    int64_t extent = bound_extent(s, dims_of(x).items[axis]);
    if (!extent || chance(s, 40)) continue;
    ir_list_add(&axes, axis);
    ir_list_add(&sizes, draw(s, 1, extent < 4 ? extent : 4));
    ir_list_add(&strides, ONE_OF(s, 1, 1, 2, 3));
    ir_list_add(&dilations, extent < 7 ? 1 : ONE_OF(s, 1, 1, 2));
  }
  return frit_windows(x.op, ir_view(&axes), ir_view(&sizes), ir_view(&strides),
                      ir_view(&dilations));
}

static frit_op reversed(scope *s, value x) {
  ir_list axes = draw_axes(s, rank_of(x), 50);
  frit_op op = frit_reverse(x.op, ir_view(&axes));
  return rank_of(x) == 4 ? frit_with_layout(op, FRIT_LAYOUT_NHWC) : op;
}

void step_view(scope *s) {
  static frit_op (*const views[])(scope *, value) = {
      transposed, broadcast, reshaped, reshaped, sliced, sliced, diagonal, windowed, reversed};
  enum { HIGHEST_RANK = 16 };
  value x = pick(s, IR_ANY, chance(s, 90), NEED_ANY);
  frit_op op = views[draw(s, 0, COUNT_OF(views) - 1)](s, x);
  if (frit_op_shape(op).dims.count <= HIGHEST_RANK) offer(s, moved(op, x));
}

void step_pad(scope *s) {
  value x = pick(s, IR_ANY, 1, NEED_ANY), fill = obtain(s, type_of(x), FRIT_SCALAR, NEED_ANY);
  ir_list low = {0}, high = {0}, interior = {0};
  for (int axis = 0; axis < rank_of(x); axis++) {
    int64_t extent = dims_of(x).items[axis];
    bool padded = chance(s, 60) && (!is_runtime(extent) || bound_extent(s, extent) > 3);
    ir_list_add(&low, padded ? ONE_OF(s, -2, -1, 0, 1, 1, 2, 17) : 0);
    int64_t after = padded ? ONE_OF(s, -1, 0, 1, 1, 3) : 0;
    ir_list_add(&high, padded && chance(s, 25) ? draw_formula(s, after, extent) : after);
    ir_list_add(&interior, padded ? ONE_OF(s, 0, 0, 0, 1, 2) : 0);
  }
  offer(s, merged(frit_pad(x.op, fill.op, ir_view(&low), ir_view(&high), ir_view(&interior)), x,
                  fill));
}

void step_concatenate(scope *s) {
  value x = pick(s, IR_ANY, 1, NEED_ANY), all = x;
  int64_t axis = draw(s, 0, rank_of(x) - 1), count = ONE_OF(s, 2, 2, 3, 5);
  frit_op parts[5] = {x.op};
  for (int64_t i = 1; i < count; i++) {
    ir_list dims = list_of(dims_of(x));
    if (chance(s, 60)) dims.items[axis] = draw(s, 0, 3);
    value part = obtain(s, type_of(x), ir_view(&dims), NEED_ANY);
    all = merged(parts[i] = part.op, all, part);
  }
  offer(s, moved(frit_concatenate((frit_ops){parts, (size_t)count}, axis), all));
}

static int64_t draw_window(scope *s, int64_t extent) {
  if (extent == 0 || chance(s, 45)) return extent;
  int64_t size = bound_extent(s, extent);
  return !size || chance(s, 40) ? 1 : draw_formula(s, draw(s, 1, size), extent);
}

void step_dynamic_slice(scope *s) {
  value x = pick(s, IR_ANY, 1, NEED_ANY);
  ir_list sizes = {0};
  frit_op starts[FRIT_MAX_RANK];
  for (int axis = 0; axis < rank_of(x); axis++) {
    int64_t extent = dims_of(x).items[axis];
    ir_list_add(&sizes, draw_window(s, extent));
    starts[axis] = sizes.items[axis] == extent && chance(s, 80)
                       ? frit_scalar(s->builder, FRIT_I32, 0)
                       : obtain_indices(s, FRIT_SCALAR, extent);
  }
  if (chance(s, 50)) {
    offer(s, moved(frit_dynamic_slice(x.op, (frit_ops){starts, sizes.count}, ir_view(&sizes)), x));
    return;
  }
  value update = obtain(s, type_of(x), ir_view(&sizes), NEED_ANY);
  offer(s, merged(frit_dynamic_update_slice(x.op, update.op, (frit_ops){starts, sizes.count}), x,
                  update));
}

void step_take(scope *s) {
  value x = pick(s, IR_ANY, 1, NEED_ANY);
  int64_t axis = chance(s, 60) ? 0 : draw(s, 0, rank_of(x) - 1);
  ir_list dims = {0};
  for (int64_t rank = ONE_OF(s, 0, 1, 1, 1, 2); rank > 0; rank--)
    ir_list_add(&dims, draw_extent(s));
  frit_op indices = obtain_indices(s, ir_view(&dims), dims_of(x).items[axis]);
  offer(s, moved(frit_take(x.op, indices, axis), x));
}

typedef struct indexing {
  ir_list sizes, window_axes, collapsed_axes, operand_batch, index_batch, index_map, index_dims;
  int64_t index_axis;
} indexing;

static void draw_operand_axes(scope *s, frit_dims dims, indexing *in) {
  for (int64_t axis = 0; axis < (int64_t)dims.count; axis++) {
    bool is_batch = chance(s, axis ? 10 : 35), is_collapsed = !is_batch && chance(s, 50);
    if (is_batch) ir_list_add(&in->operand_batch, axis);
    if (is_collapsed) ir_list_add(&in->collapsed_axes, axis);
    if (!is_batch && chance(s, is_collapsed ? 95 : 40)) ir_list_add(&in->index_map, axis);
    ir_list_add(&in->sizes, is_batch || is_collapsed ? 1 : draw_window(s, dims.items[axis]));
  }
  shuffle(s, &in->index_map);
}

static indexing draw_indexing(scope *s, frit_dims dims) {
  indexing in = {0};
  draw_operand_axes(s, dims, &in);
  size_t batch_rank = in.operand_batch.count, rank = batch_rank + (size_t)ONE_OF(s, 0, 1, 1, 1, 2);
  in.index_batch =
      chance(s, 60) ? ir_list_range(0, (int64_t)batch_rank) : draw_positions(s, batch_rank, rank);
  if (chance(s, 20)) shuffle(s, &in.index_batch);
  for (size_t i = 0; i < rank; i++) {
    int batch = ir_dims_find(ir_view(&in.index_batch), (int64_t)i);
    ir_list_add(&in.index_dims,
                batch < 0 ? draw_extent(s) : dims.items[in.operand_batch.items[batch]]);
  }
  in.index_axis = chance(s, 70) ? (int64_t)rank : draw(s, 0, (int64_t)rank);
  if (in.index_map.count != 1 || in.index_axis < (int64_t)rank || chance(s, 50))
    insert(&in.index_dims, in.index_axis, (int64_t)in.index_map.count);
  for (size_t i = 0; i < batch_rank; i++)
    in.index_batch.items[i] += in.index_batch.items[i] >= in.index_axis;
  size_t shown = dims.count - batch_rank - in.collapsed_axes.count;
  in.window_axes = chance(s, 60) ? ir_list_range((int64_t)rank, (int64_t)(rank + shown))
                                 : draw_positions(s, shown, rank + shown);
  return in;
}

static frit_op replace(frit_op old, frit_op update) {
  (void)old;
  return update;
}

static frit_op double_and_add(frit_op old, frit_op update) {
  return frit_add(frit_add(old, old), update);
}

/* Updates apply in order, so a body need not be associative or commutative to be exact. Only a sum
 * of floats may be regrouped. */
static void offer_scatter(scope *s, value x, frit_op indices, value updates,
                          const frit_index_axes *axes) {
  binary_fn *update = chance(s, 40)                   ? replace
                      : is_smooth(s) || chance(s, 75) ? frit_add
                                                      : double_and_add;
  bool rounds = update == frit_add && ir_type_in(type_of(x), IR_INEXACT), whole = draw_whole(s);
  if (rounds) {
    x = tame(x, whole);
    updates = tame(updates, whole);
  }
  frit_op op = frit_scatter(x.op, indices, updates.op, axes, binary_body(s, type_of(x), update));
  if (!builder_ok(s->builder)) return;
  double count = bound_count(s, frit_op_shape(indices).dims) + 1;
  if (!axes->index_map.count) count = bound_count(s, dims_of(updates)) + 1;
  offer(s, rounds ? sum_of(op, count, merged(op, x, updates)) : exact(op));
}

/* Rows go to every first, second or third row from the end, some of them out of bounds. */
static void offer_unique_scatter(scope *s) {
  value x = pick(s, IR_ANY, 1, NEED_EXACT);
  ir_list dims = {0}, windows = ir_list_range(1, rank_of(x));
  ir_list_extend(&dims, dims_of(x));
  dims.items[0] = draw(s, 1, bound_extent(s, dims.items[0]) + 3);
  frit_op rows = frit_iota(s->builder, FRIT_I32, FRIT_DIMS(dims.items[0]), 0), result;
  rows = frit_subtract(frit_scalar_like(rows, (double)dims.items[0]),
                       frit_multiply(rows, frit_scalar_like(rows, (double)draw(s, 1, 3))));
  value updates = obtain(s, type_of(x), ir_view(&dims), NEED_EXACT);
  frit_index_axes axes = {ir_view(&windows), FRIT_DIMS(0), .index_map = FRIT_DIMS(0),
                          .index_axis = 1};
  ops_scatter(FRIT_OPS(x.op), rows, FRIT_OPS(updates.op), &axes, true,
              binary_body(s, type_of(x), replace), &result);
  offer(s, merged(result, x, updates));
}

void step_gather_or_scatter(scope *s) {
  if (chance(s, 20)) {
    offer_unique_scatter(s);
    return;
  }
  bool scatters = chance(s, 45);
  value x = pick(s, IR_ANY, 1, scatters ? NEED_EXACT : NEED_ANY);
  indexing in = draw_indexing(s, dims_of(x));
  frit_index_axes axes = {ir_view(&in.window_axes),   ir_view(&in.collapsed_axes),
                          ir_view(&in.operand_batch), ir_view(&in.index_batch),
                          ir_view(&in.index_map),     in.index_axis};
  int64_t extent = in.index_map.count ? dims_of(x).items[in.index_map.items[0]] : 1;
  frit_op indices = obtain_indices(s, ir_view(&in.index_dims), extent);
  value windows = moved(frit_gather(x.op, indices, &axes, ir_view(&in.sizes)), x);
  if (!scatters) {
    offer(s, windows);
    return;
  }
  offer_scatter(s, x, indices, obtain(s, type_of(x), dims_of(windows), NEED_EXACT), &axes);
}
