/* Cutting long folds into parts, which threads share, and folding the parts' results. */
#include "lower/fuse/measure.h"
#include "lower/fuse/steps.h"
#include "lower/prepare/prepare.h"

#include <sys/param.h>

/* The rows in one part of a fold down long rows: one *band*, which is as many as can be read side
 * by side. If there are enough, a part has several bands, whose results stay in a tile. */
static int64_t rows_in_part(const lower_machine *machine, int64_t rows, int64_t row_bytes) {
  int64_t band = machine->memory.band_rows;
  bool has_bands = (double)rows >= 2 * machine->threads.count * (double)(band * band) &&
                   band * row_bytes <= machine->tiles.one;
  return has_bands ? band * band : band;
}

cut even_cut(const lower_machine *machine, int axis, ir_extent whole, int64_t length) {
  int64_t extent = ir_extent_typical(whole);
  if (extent <= length || extent < machine->threads.fewest_parts * length) return (cut){0};
  for (int64_t even = length; !ir_is_runtime(whole) && 2 * even > length + 1; even--)
    if (extent % even == 0) return (cut){.axis = axis, .length = even};
  return (cut){.axis = axis, .length = length};
}

/* Whether `x` is computed from stored arrays of its own shape, position by position. */
static bool keeps_positions(const ir_value *x, int *steps) {
  const ir_node *node = x->node;
  if (ir_code(x) == OP_BROADCAST_IN_DIM) return !ir_rank(ir_operand(node, 0));
  if (!ir_is_elementwise(node->op))
    return !ir_class_is_pointwise(node->op->class) || ir_code(x) == OP_PARAMETER ||
           ir_code(x) == OP_CONSTANT;
  for (size_t i = 0; i < node->operands.count; i++)
    if (--*steps < 0 || !keeps_positions(ir_operand(node, i), steps)) return false;
  return true;
}

static bool is_too_short(const lower_machine *machine, const ir_value *x, int axis) {
  return ir_extent_or(ir_extent_of(x, axis), INT64_MAX) < MAX(machine->threads.fewest_parts, 2);
}

/* The cut is of the first folded axis that is long enough to have parts. */
static cut choose_cut(const lower_machine *machine, const ir_node *node) {
  const ir_value *x = ir_operand(node, 0);
  frit_dims axes = node->attrs->axes;
  cut none = {0};
  int axis = 0;
  while (axis < ir_rank(x) && (!ir_dims_has(axes, axis) || is_too_short(machine, x, axis))) axis++;
  if (axis == ir_rank(x) || ir_rank(x) == FRIT_MAX_RANK || ir_is_empty(x) ||
      ir_nominal_size(x) > (double)IR_MAX_BYTES)
    return none;
  int64_t extent = ir_extent_typical(ir_extent_of(x, axis)),
          results = (int64_t)ir_nominal_size(node->results);
  int64_t per_position = (int64_t)ir_nominal_size(x) / extent, length = extent;
  int64_t row_bytes = kept_row(node) * (int64_t)frit_type_size(x->shape.type);
  /* On a GPU, each row's part has threads of its own. */
  int64_t in_part = is_gpu(machine) ? per_position / (results / kept_row(node)) : per_position;
  if (walks_down_columns(machine, node))
    length = rows_in_part(machine, extent, row_bytes);
  else if (row_bytes < machine->memory.long_row &&
           results / kept_row(node) < machine->threads.few_results)
    length = howmany(machine->threads.part, in_part);
  /* With each row as one part, the fold can fuse with code that works row by row. */
  if (length < extent && !is_gpu(machine) && kept_row(node) == 1 &&
      per_position / results >= machine->lanes.whole_axis && !keeps_positions(x, &(int){64}))
    length = 1;
  bool folds_nothing = length * per_position == results;
  return folds_nothing ? none : even_cut(machine, axis, ir_extent_of(x, axis), length);
}

ir_extent share_of(ir_extent whole, ir_extent parts) {
  return ir_quotient(ir_sum(whole, ir_plus(parts, -1)), parts);
}

ir_value *in_parts(rewriter *r, ir_value *x, cut at, ir_value *neutral) {
  ir_extent extent = ir_extent_of(x, at.axis);
  ir_extent parts = ir_extent_is(at.parts, 0) ? ir_over_up(extent, at.length) : at.parts;
  ir_extent length = ir_extent_is(at.parts, 0) ? ir_fixed(at.length) : share_of(extent, parts);
  ir_extent_list dims = {0};
  for (int d = 0; d < ir_rank(x); d++) {
    if (d == at.axis) ir_extents_add(&dims, parts);
    ir_extents_add(&dims, d == at.axis ? length : ir_extent_of(x, d));
  }
  x = padded(r, x, neutral, at.axis, ir_fixed(0), ir_difference(ir_product(parts, length), extent));
  return reshaped(r, x, ir_extents_view(&dims));
}

ir_value *identity_for(rewriter *r, const ir_function *body, size_t i, ir_extents dims) {
  frit_type type = body->results.items[i]->shape.type;
  return rewrite_constant(r, (ir_shape){.type = type, .dims = dims},
                          ir_identity(ir_reducer_op(body, i), type).bytes, frit_type_size(type));
}

/* A short last axis leaves lanes idle, so it is joined to the one before if both are folded. */
static bool join_last_axes(rewriter *r, const ir_node *node, ir_value **results) {
  ir_value *x = ir_operand(node, 0);
  int last = ir_rank(x) - 1;
  frit_dims axes = node->attrs->axes;
  const machine_lanes *lanes = &machine_of(r)->lanes;
  if (node->result_count != 1 || last < 1 || !ir_dims_has(axes, last) ||
      !ir_dims_has(axes, last - 1) ||
      (ir_extent_or(ir_extent_of(x, last), 0) >= lanes->whole_axis) ||
      ir_extent_typical(ir_extent_of(x, last - 1)) < lanes->whole_axis ||
      !keeps_positions(x, &(int){64}))
    return false;
  ir_extent_list dims = ir_extents_join(ir_extents_part(x->shape.dims, 0, (size_t)last), IR_SCALAR);
  dims.items[last - 1] = ir_product(ir_extent_of(x, last - 1), ir_extent_of(x, last));
  ir_list others = {0};
  for (size_t i = 0; i < axes.count; i++)
    if (axes.items[i] != last) ir_list_add(&others, axes.items[i]);
  results[0] = rewrite_op(r, OP_REDUCE,
                          FRIT_OPS(reshaped(r, x, ir_extents_view(&dims)), ir_operand(node, 1)),
                          &(ir_attrs){.axes = ir_view(&others), .body = node->attrs->body});
  return true;
}

/* Whether the reduce tests if any of a batch of loops goes on. It is left whole, since fusion has
 * each example test for itself. */
static bool is_loop_test(const rewriter *r) {
  frit_ops returned = r->origin ? r->origin->function->results : (frit_ops){0};
  return r->is_body && returned.count == 1 && returned.items[0] == r->origin->results &&
         ir_shape_equal(returned.items[0]->shape, (ir_shape){.type = FRIT_BOOL});
}

void cut_reduce(rewriter *r, const ir_node *node, ir_value **results) {
  const ir_function *body = node->attrs->body;
  size_t count = node->result_count;
  if (is_loop_test(r) || join_last_axes(r, node, results)) return;
  cut at = choose_cut(machine_of(r), node);
  if (!at.length) return;
  bool from_identity = ir_reducer_has_identity(body);
  if (!from_identity && !(ir_reducer_is_idempotent(body) && ir_reducer_commutes(body))) return;
  ir_value **operands = RT_NEW(r->arena, ir_value *, 2 * count);
  for (size_t i = 0; i < count; i++) {
    ir_value *neutral =
        from_identity ? identity_for(r, body, i, IR_SCALAR) : ir_operand(node, count + i);
    operands[i] = in_parts(r, ir_operand(node, i), at, neutral);
    operands[count + i] = neutral;
  }
  ir_list within = {0};
  int64_t parts_axis = at.axis;
  for (size_t i = 0; i < node->attrs->axes.count; i++) {
    int64_t axis = node->attrs->axes.items[i];
    ir_list_add(&within, axis + (axis >= at.axis));
    parts_axis -= axis < at.axis;
  }
  frit_ops list = {operands, 2 * count};
  ir_value **partial =
      rewrite_node(r, node->op, list, &(ir_attrs){.axes = ir_view(&within), .body = body});
  for (size_t i = 0; i < count; i++) {
    operands[i] = partial[i];
    operands[count + i] = ir_operand(node, count + i);
  }
  ir_value **total =
      rewrite_node(r, node->op, list, &(ir_attrs){.axes = FRIT_DIMS(parts_axis), .body = body});
  for (size_t i = 0; i < count; i++) results[i] = total[i];
}

/* ---- Running folds ---- */

/* For each part, the running fold of the whole parts that come before it. */
static ir_value *before_parts(rewriter *r, const ir_attrs *attrs, ir_value *within,
                              ir_value *neutral) {
  int64_t axis = attrs->axis;
  ir_extent end = attrs->reverse ? ir_fixed(0) : ir_plus(ir_extent_of(within, axis + 1), -1);
  ir_extent shift = ir_fixed(attrs->reverse ? -1 : 1);
  ir_list axes = ir_list_range(0, ir_rank(within));
  ir_value *before = padded(r, sliced(r, within, axis + 1, end, ir_plus(end, 1)), neutral, axis,
                            shift, ir_times(shift, -1));
  before = rewrite_op(r, OP_CUMULATIVE, FRIT_OPS(before), attrs);
  return rewrite_op(r, OP_BROADCAST_IN_DIM, FRIT_OPS(before),
                    &(ir_attrs){.dims = within->shape.dims, .axes = ir_view(&axes)});
}

/* A product of floats is left whole: that of one part may overflow where the running one does not.
 */
void cut_cumulative(rewriter *r, const ir_node *node, ir_value **results) {
  const lower_machine *machine = machine_of(r);
  const ir_attrs *attrs = node->attrs;
  ir_value *x = ir_operand(node, 0);
  ir_opcode code = ir_reducer_op(attrs->body, 0);
  if (!ir_reducer_has_identity(attrs->body) ||
      (code == OP_MULTIPLY && ir_type_in(x->shape.type, IR_INEXACT)) || ir_is_empty(x) ||
      ir_rank(x) == FRIT_MAX_RANK)
    return;
  ir_extent extent = ir_extent_of(x, attrs->axis);
  if (ir_nominal_size(x) >= nominal_extent(extent) * (double)machine->threads.few_results) return;
  cut at = even_cut(machine, (int)attrs->axis, extent, MAX(machine->threads.part, 2));
  if (!at.length) return;
  ir_value *neutral = identity_for(r, attrs->body, 0, IR_SCALAR);
  ir_value *within = rewrite_op(
      r, OP_CUMULATIVE, FRIT_OPS(in_parts(r, x, at, neutral)),
      &(ir_attrs){.axis = attrs->axis + 1, .reverse = attrs->reverse, .body = attrs->body});
  ir_value *all =
      rewrite_op(r, code, FRIT_OPS(before_parts(r, attrs, within, neutral), within), NULL);
  ir_extent_list dims = ir_extents_join(x->shape.dims, IR_SCALAR);
  dims.items[at.axis] = ir_product(ir_extent_of(all, at.axis), ir_extent_of(all, at.axis + 1));
  results[0] = sliced(r, reshaped(r, all, ir_extents_view(&dims)), at.axis, ir_fixed(0), extent);
}
