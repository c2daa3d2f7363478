/* Very tall or very wide factorisations as batches of smaller ones, which lanes and threads can
 * share. */
#include "lower/fuse/measure.h"
#include "lower/prepare/prepare.h"

#include <sys/param.h>

static ir_extent_list batch_with(const ir_value *matrices, ir_extents minor) {
  return ir_extents_join(ir_extents_part(matrices->shape.dims, 0, matrices->shape.dims.count - 2),
                         minor);
}

static ir_value *reshaped_matrices(rewriter *r, ir_value *x, const ir_value *like,
                                   ir_extents minor) {
  ir_extent_list dims = batch_with(like, minor);
  return reshaped(r, x, ir_extents_view(&dims));
}

static ir_value *turned(rewriter *r, ir_value *x) {
  ir_list axes = ir_list_range(0, ir_rank(x) - 2);
  ir_list_extend(&axes, FRIT_DIMS(ir_rank(x) - 1, ir_rank(x) - 2));
  return transposed(r, x, ir_view(&axes));
}

/* Each of very many right-hand sides of a small system is a system of its own. */
void prepare_substitute(rewriter *r, const ir_node *node, ir_value **results) {
  const lower_machine *machine = machine_of(r);
  ir_value *a = ir_operand(node, 0), *b = ir_operand(node, 1);
  ir_extent order = ir_extent_of(b, -2), sides = ir_extent_of(b, -1);
  if (!ir_extents_fixed(IR_EXTENTS(order, sides))) return;
  double count = ir_nominal_size(a) / (double)MAX(ir_fixed_size(order) * ir_fixed_size(order), 1);
  if (ir_fixed_size(order) > machine->lanes.whole_axis / 2 || ir_rank(a) + 1 >= FRIT_MAX_RANK ||
      ir_is_empty(b) || ir_fixed_size(sides) < MAX(machine->lanes.whole_axis, 2) ||
      (double)ir_fixed_size(sides) < count)
    return;
  ir_extent_list dims = batch_with(a, IR_EXTENTS(sides, order, order));
  ir_list axes = ir_list_range(0, ir_rank(a) - 2);
  ir_list_extend(&axes, FRIT_DIMS(ir_rank(a) - 1, ir_rank(a)));
  ir_value *each = rewrite_op(r, OP_BROADCAST_IN_DIM, FRIT_OPS(a),
                              &(ir_attrs){.dims = ir_extents_view(&dims), .axes = ir_view(&axes)});
  b = reshaped_matrices(r, turned(r, b), a, IR_EXTENTS(sides, order, ir_fixed(1)));
  ir_value *x = rewrite_op(r, OP_SUBSTITUTE, FRIT_OPS(each, b), node->attrs);
  results[0] = turned(r, reshaped_matrices(r, x, a, IR_EXTENTS(sides, order)));
}

static ir_value *upper_triangle(rewriter *r, ir_value *x) {
  ir_value *positions[2];
  for (int i = 0; i < 2; i++)
    positions[i] = rewrite_op(
        r, OP_IOTA, (frit_ops){0},
        &(ir_attrs){.type = FRIT_I32, .dims = x->shape.dims, .axis = ir_rank(x) - 2 + i});
  ir_value *is_upper = rewrite_op(r, OP_LESS_EQUAL, (frit_ops){positions, 2}, NULL);
  return rewrite_op(r, OP_SELECT, FRIT_OPS(is_upper, x, rewrite_number(r, x->shape, 0)), NULL);
}

/* The SVD of a tall matrix. Each block of its rows is factorised as Q R. The R, stacked, have the
 * same singular values and right vectors as the matrix. Their left vectors, multiplied by the Q,
 * are the matrix's. */
void prepare_svd(rewriter *r, const ir_node *node, ir_value **results) {
  const lower_machine *machine = machine_of(r);
  ir_value *a = ir_operand(node, 0);
  int rank = ir_rank(a);
  int64_t rows = ir_extent_or(ir_extent_of(a, -2), 0),
          columns = ir_extent_or(ir_extent_of(a, -1), 0);
  int64_t length = columns * machine->algorithms.tall_block;
  if (node->attrs->full_matrices || !rows || !columns || ir_is_empty(a) ||
      rank + 1 >= FRIT_MAX_RANK || rows * columns < machine->threads.part)
    return;
  cut at = even_cut(machine, rank - 2, ir_fixed(rows), length);
  if (at.length <= columns) return;
  ir_value *blocks = in_parts(r, a, at, rewrite_number(r, (ir_shape){.type = a->shape.type}, 0));
  ir_value **qr = rewrite_node(r, &ir_ops[OP_QR], FRIT_OPS(blocks), NULL);
  int64_t parts = ir_fixed_size_of(blocks, rank - 2);
  ir_extent n = ir_fixed(columns);
  ir_value *stack = upper_triangle(r, sliced(r, qr[0], rank - 1, ir_fixed(0), n));
  stack = reshaped_matrices(r, stack, a, IR_EXTENTS(ir_fixed(parts * columns), n));
  ir_value **small = rewrite_node(r, node->op, FRIT_OPS(stack), node->attrs);
  for (size_t i = 0; i < node->result_count; i++) results[i] = small[i];
  if (!node->attrs->vectors) return;
  ir_list batch = ir_list_range(0, rank - 1);
  ir_value *q = rewrite_op(r, OP_HOUSEHOLDER_PRODUCT, FRIT_OPS(qr[0], qr[1]), NULL);
  ir_value *u =
      rewrite_op(r, OP_DOT_GENERAL,
                 FRIT_OPS(q, reshaped_matrices(r, small[1], a, IR_EXTENTS(ir_fixed(parts), n, n))),
                 &(ir_attrs){.lhs_batch = ir_view(&batch),
                             .rhs_batch = ir_view(&batch),
                             .lhs_contract = FRIT_DIMS(rank),
                             .rhs_contract = FRIT_DIMS(rank - 1)});
  u = reshaped_matrices(r, u, a, IR_EXTENTS(ir_fixed(parts * at.length), n));
  results[1] = sliced(r, u, rank - 2, ir_fixed(0), ir_fixed(rows));
}
