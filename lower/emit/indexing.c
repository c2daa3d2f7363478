/* The ops that pick each element from one of their operands: pad, concatenate, dynamic_slice and
 * gather. An operand is only evaluated where it exists. */
#include "lower/emit/nest.h"

/* `inside` where `condition` holds, and `otherwise` elsewhere. */
static val evaluate_where(kernel_emitter *k, val condition, const plan_value *inside,
                          const idx *const *at, val otherwise, int lanes) {
  emitter *e = k->e;
  int64_t known = 0;
  if (v_known(condition, &known)) return known ? evaluate(k, inside, at) : otherwise;
  var result = var_new(e, otherwise, lanes);
  WHEN (e, condition) {
    val element = evaluate(k, inside, at);
    var_set(e, result,
            v_lanes(condition) > 1 ? v_select(e, condition, element, otherwise) : element);
  }
  return var_get(e, result);
}

static const idx **copy_point(emitter *e, const idx *const *at, int rank) {
  return (const idx **)rt_arena_copy(e->arena, (const void *)at, (size_t)rank, sizeof(const idx *));
}

static val compute_pad(kernel_emitter *k, const plan_value *value, const idx *const *at) {
  emitter *e = k->e;
  const ir_attrs *attrs = value->value->node->attrs;
  const plan_value *operand = operand_of(value, 0);
  int rank = ir_rank(value->value);
  const idx **source = copy_point(e, at, rank);
  val inside = v_int(e, FRIT_BOOL, true);
  for (int d = 0; d < rank; d++) {
    ir_extent extent = ir_extent_of(operand->value, d);
    int64_t step = ir_extent_most(extent) > 1 ? attrs->interior.items[d] + 1 : 1;
    const idx *moved = ix_sub(e, at[d], ix_extent(e, attrs->low.items[d]));
    source[d] = ix_div(e, moved, ix(e, step));
    if (ir_extent_most(attrs->low.items[d]) > 0)
      inside = v_and(e, inside, ix_less(e, ix(e, -1), moved));
    if (ir_extent_most(attrs->high.items[d]) > 0)
      inside =
          v_and(e, inside,
                ix_less(e, moved, ix_plus(e, ix_times(e, ix_extent(e, extent), step), 1 - step)));
    inside = v_and(e, inside, ix_equal(e, moved, ix_times(e, source[d], step)));
  }
  return evaluate_where(k, inside, operand, source, evaluate(k, operand_of(value, 1), NULL),
                        lanes_at(at, rank));
}

/* Halves the pieces [first, end), which start at `start`, until one is left. */
static val pick_piece(kernel_emitter *k, const plan_value *value, const idx *const *at,
                      size_t first, size_t end, const idx *start) {
  emitter *e = k->e;
  const ir_node *node = value->value->node;
  int64_t axis = node->attrs->axis, known = 0;
  const idx *boundary = start;
  int rank = ir_rank(value->value);
  if (end - first == 1) {
    const idx **source = copy_point(e, at, rank);
    source[axis] = ix_sub(e, at[axis], start);
    return evaluate(k, operand_of(value, first), source);
  }
  size_t middle = (first + end) / 2;
  for (size_t i = first; i < middle; i++)
    boundary = ix_add(e, boundary, ix_extent(e, ir_extent_of(ir_operand(node, i), axis)));
  val before = ix_less(e, at[axis], boundary);
  if (v_known(before, &known))
    return known ? pick_piece(k, value, at, first, middle, start)
                 : pick_piece(k, value, at, middle, end, boundary);
  var result = var_new(e, v_int(e, value->value->shape.type, 0), lanes_at(at, rank));
  WHEN (e, before) var_set(e, result, pick_piece(k, value, at, first, middle, start));
  WHEN (e, v_not(e, before)) {
    val later = pick_piece(k, value, at, middle, end, boundary);
    var_set(e, result,
            v_lanes(before) > 1 ? v_select(e, before, var_get(e, result), later) : later);
  }
  return var_get(e, result);
}

const idx *window_start(emitter *e, val wanted, ir_extent extent, ir_extent size) {
  if (ir_extent_equal(extent, size)) return ix(e, 0);
  const idx *whole = ix_extent(e, extent);
  return ix_clamped(e, wanted, ix_sub(e, whole, ix_min(e, whole, ix_extent(e, size))));
}

val has_elements(emitter *e, const ir_value *value) {
  val has = v_int(e, FRIT_BOOL, true);
  for (int d = 0; d < ir_rank(value); d++)
    has = v_and(e, has, ix_less(e, ix(e, 0), ix_extent(e, ir_extent_of(value, d))));
  return has;
}

/* A run-time dimension may be 0 though the window has one position, so the read is guarded. */
static val evaluate_window(kernel_emitter *k, const plan_value *value, const idx *const *source) {
  emitter *e = k->e;
  const plan_value *operand = operand_of(value, 0);
  val exists = v_int(e, FRIT_BOOL, true);
  for (int d = 0; d < ir_rank(operand->value); d++)
    if (!ir_extents_has(value->value->shape.dims, ir_extent_of(operand->value, d)))
      exists =
          v_and(e, exists, ix_less(e, ix(e, 0), ix_extent(e, ir_extent_of(operand->value, d))));
  return evaluate_where(k, exists, operand, source, v_int(e, value->value->shape.type, 0),
                        lanes_at(source, ir_rank(operand->value)));
}

static val compute_dynamic_slice(kernel_emitter *k, const plan_value *value, const idx *const *at) {
  emitter *e = k->e;
  const ir_value *operand = operand_of(value, 0)->value;
  const idx **source = copy_point(e, at, ir_rank(operand));
  for (int d = 0; d < ir_rank(operand); d++) {
    val wanted = evaluate(k, operand_of(value, 1 + (size_t)d), NULL);
    source[d] = ix_add(
        e, at[d], window_start(e, wanted, ir_extent_of(operand, d), ir_extent_of(value->value, d)));
  }
  return evaluate_window(k, value, source);
}

const idx **index_point(emitter *e, const plan_value *indices, const ir_attrs *attrs,
                        const index_layout *layout, const idx *const *at, int rank, size_t i) {
  const idx **source = new_point(e, indices->value->shape.dims.count + 1);
  for (int d = 0; d < rank; d++)
    if (layout->indices_axis[d] != NO_AXIS) source[layout->indices_axis[d]] = at[d];
  source[attrs->index_axis] = ix(e, (int64_t)i);
  return source;
}

static val compute_gather(kernel_emitter *k, const plan_value *value, const idx *const *at) {
  emitter *e = k->e;
  const ir_attrs *attrs = value->value->node->attrs;
  const ir_value *operand = operand_of(value, 0)->value;
  int rank = ir_rank(value->value);
  index_layout layout = index_layout_of(attrs, ir_rank(operand), rank);
  const idx **source = new_point(e, operand->shape.dims.count);
  for (int d = 0; d < rank; d++)
    if (layout.operand_axis[d] != NO_AXIS) source[layout.operand_axis[d]] = at[d];
  for (size_t i = 0; i < attrs->index_map.count; i++) {
    int64_t d = attrs->index_map.items[i];
    ir_extent size = attrs->sizes.items[d];
    const idx **wanted = index_point(e, operand_of(value, 1), attrs, &layout, at, rank, i);
    source[d] = ix_add(e, source[d],
                       evaluate_start(k, operand_of(value, 1), wanted, ir_extent_of(operand, d),
                                      ir_extent_is(size, 0) ? ir_fixed(1) : size));
  }
  return evaluate_window(k, value, source);
}

val compute_indexing(kernel_emitter *k, const plan_value *value, const idx *const *at) {
  const ir_node *node = value->value->node;
  switch (node->op->code) {
  case OP_PAD: return compute_pad(k, value, at);
  case OP_CONCATENATE: return pick_piece(k, value, at, 0, node->operands.count, ix(k->e, 0));
  case OP_DYNAMIC_SLICE: return compute_dynamic_slice(k, value, at);
  default: return compute_gather(k, value, at);
  }
}
