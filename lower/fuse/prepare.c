/* Rewrites that suit this back end: folds in the types that they accumulate in, dots in the form
 * that BLAS takes, and long reductions cut in two so that threads can share them. The cuts depend
 * on shapes alone, so results do not depend on the number of threads. */
#include "ir/accumulate.h"
#include "ir/passes/rewrite.h"
#include "lower/fuse/library.h"
#include "lower/fuse/steps.h"

static ir_value *converted(rewriter *r, ir_value *x, frit_type type) {
  if (x->shape.type == type) return x;
  return rewrite_op(r, OP_CONVERT, FRIT_OPS(x), &(ir_attrs){.type = type});
}

/* Converting all of a scatter's operand would cost more than its few updates. It is left to a
 * strategy that converts only what they touch. */
static bool is_sparse_scatter(const lower_machine *machine, const ir_node *node) {
  ir_extents dims = node->results->shape.dims;
  return node->op->code == OP_SCATTER && ir_extents_fixed(dims) &&
         nominal_size(dims) >=
             machine->algorithms.sparse_scatter *
                 nominal_size(ir_operand(node, updates_operand(node))->shape.dims);
}

static void accumulate_wider(rewriter *r, const ir_node *node, ir_value **results) {
  ir_function *body = rewrite_scratch_function(r);
  ir_attrs attrs = *node->attrs;
  attrs.body = rewrite_extract(r, body, ir_widen_body(node, body));
  ir_value **operands = RT_NEW(r->arena, ir_value *, node->operands.count);
  for (size_t i = 0; i < node->operands.count; i++) {
    ir_value *x = ir_operand(node, i);
    operands[i] = converted(r, x, ir_accumulator_type(node, x->shape.type));
  }
  ir_value **wide = rewrite_node(r, node->op, (frit_ops){operands, node->operands.count}, &attrs);
  for (size_t i = 0; i < node->result_count; i++)
    results[i] = converted(r, wide[i], node->results[i].shape.type);
}

/* `x` with its axes in the order batch, free, contracted. */
static ir_value *in_matmul_order(rewriter *r, ir_value *x, frit_dims batch, frit_dims contract) {
  ir_list axes = {0};
  ir_list_extend(&axes, batch);
  for (int d = 0; d < ir_rank(x); d++)
    if (!ir_dims_has(batch, d) && !ir_dims_has(contract, d)) ir_list_add(&axes, d);
  ir_list_extend(&axes, contract);
  ir_list unmoved = ir_list_range(0, ir_rank(x));
  if (ir_dims_equal(ir_view(&axes), ir_view(&unmoved))) return x;
  return rewrite_op(r, OP_TRANSPOSE, FRIT_OPS(x), &(ir_attrs){.axes = ir_view(&axes)});
}

static ir_value *prepare_dot(rewriter *r, const ir_node *node) {
  const ir_attrs *attrs = node->attrs;
  ir_value *lhs = ir_operand(node, 0), *rhs = ir_operand(node, 1);
  frit_type type = lhs->shape.type;
  if (ir_type_in(type, IR_HALF_FLOAT)) {
    lhs = converted(r, lhs, FRIT_F32);
    rhs = converted(r, rhs, FRIT_F32);
    return converted(r, rewrite_op(r, OP_DOT_GENERAL, FRIT_OPS(lhs, rhs), attrs), type);
  }
  if (is_plain_matmul(node) || !prefers_blas(r->context, node)) return node->results;
  lhs = in_matmul_order(r, lhs, attrs->lhs_batch, attrs->lhs_contract);
  rhs = in_matmul_order(r, rhs, attrs->rhs_batch, attrs->rhs_contract);
  int64_t contracted = (int64_t)attrs->lhs_contract.count;
  ir_list batch = ir_list_range(0, (int64_t)attrs->lhs_batch.count);
  ir_list left = ir_list_range(ir_rank(lhs) - contracted, ir_rank(lhs));
  ir_list right = ir_list_range(ir_rank(rhs) - contracted, ir_rank(rhs));
  return rewrite_op(r, OP_DOT_GENERAL, FRIT_OPS(lhs, rhs),
                    &(ir_attrs){.lhs_batch = ir_view(&batch),
                                .rhs_batch = ir_view(&batch),
                                .lhs_contract = ir_view(&left),
                                .rhs_contract = ir_view(&right)});
}

/* A reduction's outermost long axis, and how many of its positions make one part; 0 for no cut. */
typedef struct cut {
  int axis;
  int64_t length;
} cut;

/* Down long rows, a part is as many as can be read side by side. Where there are enough, it is that
 * many such bands, and is cut again: the bands' results then stay in a tile. */
static int64_t rows_in_part(const lower_machine *machine, int64_t rows, int64_t row_bytes) {
  int64_t band = machine->memory.band_rows;
  bool has_bands = (double)rows >= 2 * machine->threads.count * (double)(band * band) &&
                   band * row_bytes <= machine->tiles.one;
  return has_bands ? band * band : band;
}

static cut choose_cut(const lower_machine *machine, const ir_node *node) {
  const ir_value *x = ir_operand(node, 0);
  frit_dims axes = node->attrs->axes;
  cut none = {0};
  int axis = 0;
  while (axis < ir_rank(x) && (!ir_dims_has(axes, axis) || ir_extent_is(ir_extent_of(x, axis), 1)))
    axis++;
  if (axis == ir_rank(x) || ir_rank(x) == FRIT_MAX_RANK || !ir_extents_fixed(x->shape.dims) ||
      ir_is_empty(x))
    return none;
  int64_t extent = ir_fixed_size_of(x, axis), results = ir_element_count(node->results->shape.dims);
  int64_t per_position = ir_element_count(x->shape.dims) / extent, length = extent;
  int64_t row_bytes = kept_row(node) * (int64_t)frit_type_size(x->shape.type);
  if (walks_down_columns(machine, node))
    length = rows_in_part(machine, extent, row_bytes);
  else if (row_bytes < machine->memory.long_row &&
           results / kept_row(node) < machine->threads.few_results)
    length = (machine->threads.part + per_position - 1) / per_position;
  bool folds_nothing = length * per_position == results;
  if (folds_nothing || extent <= length || extent < machine->threads.fewest_parts * length)
    return none;
  for (int64_t even = length; 2 * even > length + 1; even--)
    if (extent % even == 0) return (cut){axis, even};
  return (cut){axis, length};
}

/* `x` with the cut axis as two, filled up with `neutral`. */
static ir_value *in_parts(rewriter *r, ir_value *x, cut at, ir_value *neutral) {
  int64_t extent = ir_fixed_size_of(x, at.axis), parts = (extent + at.length - 1) / at.length;
  ir_extent_list dims = {0};
  ir_list zeros = {.count = x->shape.dims.count}, high = zeros;
  for (int d = 0; d < ir_rank(x); d++) {
    if (d == at.axis) ir_extents_add(&dims, ir_fixed(parts));
    ir_extents_add(&dims, d == at.axis ? ir_fixed(at.length) : ir_extent_of(x, d));
  }
  high.items[at.axis] = parts * at.length - extent;
  if (high.items[at.axis])
    x = rewrite_op(
        r, OP_PAD, FRIT_OPS(x, neutral),
        &(ir_attrs){.low = ir_view(&zeros), .high = ir_view(&high), .interior = ir_view(&zeros)});
  return rewrite_op(r, OP_RESHAPE, FRIT_OPS(x), &(ir_attrs){.dims = ir_extents_view(&dims)});
}

static void prepare_reduce(rewriter *r, const ir_node *node, ir_value **results) {
  const ir_function *body = node->attrs->body;
  size_t count = node->result_count;
  cut at = choose_cut(r->context, node);
  if (!at.length) return;
  bool from_identity = ir_reducer_has_identity(body);
  if (!from_identity && !(ir_reducer_is_idempotent(body) && ir_reducer_commutes(body))) return;
  ir_value **operands = RT_NEW(r->arena, ir_value *, 2 * count);
  for (size_t i = 0; i < count; i++) {
    ir_value *neutral = ir_operand(node, count + i);
    frit_type type = neutral->shape.type;
    if (from_identity)
      neutral = rewrite_constant(r, neutral->shape, ir_identity(ir_reducer_op(body, i), type).bytes,
                                 frit_type_size(type));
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

/* A pad is often stored, so it goes before a transpose and keeps its operand's order in memory. */
static ir_value *prepare_pad(rewriter *r, const ir_node *node) {
  const ir_node *transpose = ir_operand(node, 0)->node;
  if (transpose->op->code != OP_TRANSPOSE) return node->results;
  frit_dims axes = transpose->attrs->axes;
  ir_list low = {.count = axes.count}, high = low, interior = low;
  for (size_t d = 0; d < axes.count; d++) {
    low.items[axes.items[d]] = node->attrs->low.items[d];
    high.items[axes.items[d]] = node->attrs->high.items[d];
    interior.items[axes.items[d]] = node->attrs->interior.items[d];
  }
  ir_value *padded = rewrite_op(
      r, OP_PAD, FRIT_OPS(ir_operand(transpose, 0), ir_operand(node, 1)),
      &(ir_attrs){.low = ir_view(&low), .high = ir_view(&high), .interior = ir_view(&interior)});
  return rewrite_op(r, OP_TRANSPOSE, FRIT_OPS(padded), transpose->attrs);
}

static void prepare_node(rewriter *r, const ir_node *node, ir_value **results) {
  ir_opcode code = node->op->code;
  if (ir_accumulates_wider(node) && !is_sparse_scatter(r->context, node))
    accumulate_wider(r, node, results);
  else if (code == OP_DOT_GENERAL)
    results[0] = prepare_dot(r, node);
  else if (code == OP_PAD)
    results[0] = prepare_pad(r, node);
  else if (code == OP_REDUCE)
    prepare_reduce(r, node, results);
}

ir_function *prepare(const ir_function *optimized, const lower_machine *machine,
                     frit_error **error) {
  rewrite_pass pass = {.rule = prepare_node, .fresh_results = true, .context = machine};
  return ir_rewrite(optimized, &pass, NULL, error);
}
