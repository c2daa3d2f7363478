/* Dots: in the type that they accumulate in, cut for threads, and with a thin operand laid out to
 * suit the other. */
#include "lower/fuse/measure.h"
#include "lower/fuse/product.h"
#include "lower/prepare/prepare.h"

#include <math.h>
#include <sys/param.h>

static frit_dims contracted(const ir_node *dot, size_t i) {
  return i ? dot->attrs->rhs_contract : dot->attrs->lhs_contract;
}

static double batch_size(const ir_node *dot) {
  return size_along(ir_operand(dot, 0), dot->attrs->lhs_batch);
}

static double term_count(const ir_node *dot) {
  return size_along(ir_operand(dot, 0), contracted(dot, 0));
}

/* The rows or columns of an operand. */
static double free_size(const ir_node *dot, size_t i) {
  return ir_nominal_size(ir_operand(dot, i)) / batch_size(dot) / term_count(dot);
}

/* How many threads an operand's rows or columns can keep busy. Beside a thin operand they are read
 * just once, which is only fast in long runs. */
static double shares_of(const lower_machine *machine, const ir_node *dot, size_t i) {
  const ir_value *x = ir_operand(dot, i);
  bool streams = free_size(dot, !i) <= (double)machine->algorithms.product_rows &&
                 !runs_along(x, contracted(dot, i));
  return ceil(free_size(dot, i) /
              (double)(streams ? machine->memory.long_read / (int64_t)frit_type_size(x->shape.type)
                               : 2 * machine->algorithms.dot_rows));
}

/* The terms in a part of a dot that has too few results for all threads; or 0. */
static int64_t terms_in_part(const lower_machine *machine, const ir_node *dot) {
  int64_t results = (int64_t)fmin(ir_nominal_size(dot->results), INT32_MAX);
  if (results <= machine->threads.few_products && !dot->attrs->lhs_batch.count)
    return MAX(machine->threads.part / MAX(results, 1), machine->threads.shortest_product);
  double shares = batch_size(dot) * shares_of(machine, dot, 0) * shares_of(machine, dot, 1);
  if (is_gpu(machine) || 2 * shares > machine->threads.count) return 0;
  return (int64_t)fmax(ceil(term_count(dot) * shares / machine->threads.count),
                       (double)machine->algorithms.sum_block);
}

/* The axes of an operand once `cut` is two. */
static ir_list after_cut(frit_dims axes, int64_t cut_axis) {
  ir_list moved = {0};
  for (size_t i = 0; i < axes.count; i++)
    ir_list_add(&moved, axes.items[i] + (axes.items[i] >= cut_axis));
  return moved;
}

/* A long product with few results is a batch of shorter ones, which are then added. */
static void cut_dot(rewriter *r, const ir_node *node, ir_value **results) {
  const lower_machine *machine = machine_of(r);
  const ir_attrs *attrs = node->attrs;
  const ir_value *lhs = ir_operand(node, 0);
  ir_shape shape = node->results->shape;
  if (!ir_extents_fixed(shape.dims) || term_count(node) > (double)IR_MAX_BYTES ||
      !ir_type_in(shape.type, IR_LAPACK | IR_INTEGER) ||
      shape.dims.count + attrs->lhs_contract.count + 1 >= FRIT_MAX_RANK)
    return;
  int64_t in_part = terms_in_part(machine, node), terms = (int64_t)term_count(node);
  size_t which = 0; /* the longest of the contracted axes */
  for (size_t i = 1; i < attrs->lhs_contract.count; i++)
    if (size_along(lhs, FRIT_DIMS(attrs->lhs_contract.items[i])) >
        size_along(lhs, FRIT_DIMS(attrs->lhs_contract.items[which])))
      which = i;
  if (!in_part || terms == 1) return;
  int axes[] = {(int)attrs->lhs_contract.items[which], (int)attrs->rhs_contract.items[which]};
  ir_extent extent = ir_extent_of(lhs, axes[0]);
  int64_t length =
      even_cut(machine, 0, extent, howmany(in_part, terms / ir_extent_typical(extent))).length;
  if (!length) return;
  ir_value *zero = rewrite_number(r, (ir_shape){.type = shape.type}, 0), *sides[2];
  ir_list batch[] = {after_cut(attrs->lhs_batch, axes[0]), after_cut(attrs->rhs_batch, axes[1])};
  ir_list contract[] = {after_cut(attrs->lhs_contract, axes[0]),
                        after_cut(attrs->rhs_contract, axes[1])};
  for (size_t i = 0; i < 2; i++) {
    sides[i] = in_parts(r, ir_operand(node, i), (cut){.axis = axes[i], .length = length}, zero);
    ir_list_add(&batch[i], axes[i]);
  }
  ir_value *partial = rewrite_op(r, OP_DOT_GENERAL, (frit_ops){sides, 2},
                                 &(ir_attrs){.lhs_batch = ir_view(&batch[0]),
                                             .rhs_batch = ir_view(&batch[1]),
                                             .lhs_contract = ir_view(&contract[0]),
                                             .rhs_contract = ir_view(&contract[1])});
  results[0] = folded(r, OP_ADD, partial, zero, FRIT_DIMS((int64_t)attrs->lhs_batch.count));
}

/* With only a few columns, lanes are best along the terms. If the large operand lies that way, the
 * thin one is copied so that it does too. */
static ir_value *with_thin_operand_turned(rewriter *r, const ir_node *dot) {
  const lower_machine *machine = machine_of(r);
  size_t thin = free_size(dot, 1) <= free_size(dot, 0);
  ir_value *operands[] = {ir_operand(dot, 0), ir_operand(dot, 1)};
  frit_dims terms = contracted(dot, thin);
  int lanes = native_lanes(machine, dot->results->shape.type), rank = ir_rank(operands[thin]);
  if (is_gpu(machine) || dot->attrs->lhs_batch.count || free_size(dot, thin) > lanes ||
      free_size(dot, !thin) < 2 * (double)machine->algorithms.dot_rows ||
      term_count(dot) < machine->lanes.long_run * lanes || runs_along(operands[thin], terms) ||
      !runs_along(operands[!thin], contracted(dot, !thin)))
    return dot->results;
  ir_list order = {0}, last = ir_list_range(rank - (int64_t)terms.count, rank);
  for (int d = 0; d < rank; d++)
    if (!ir_dims_has(terms, d)) ir_list_add(&order, d);
  ir_list_extend(&order, terms);
  ir_value *turned = transposed(r, operands[thin], ir_view(&order));
  if (ir_code(operands[thin]) == OP_WITH_LAYOUT || ir_code(turned) == OP_PARAMETER)
    return dot->results;
  operands[thin] = rewrite_op(r, OP_WITH_LAYOUT, FRIT_OPS(turned), NULL);
  ir_attrs attrs = *dot->attrs;
  *(thin ? &attrs.rhs_contract : &attrs.lhs_contract) = ir_view(&last);
  return rewrite_op(r, OP_DOT_GENERAL, (frit_ops){operands, 2}, &attrs);
}

void prepare_dot(rewriter *r, const ir_node *node, ir_value **results) {
  frit_type type = node->results->shape.type;
  if (ir_is_empty(ir_operand(node, 0)) || ir_is_empty(ir_operand(node, 1))) return;
  if (ir_type_in(type, IR_HALF_FLOAT)) {
    ir_value *lhs = converted(r, ir_operand(node, 0), FRIT_F32);
    ir_value *rhs = converted(r, ir_operand(node, 1), FRIT_F32);
    results[0] = converted(r, rewrite_op(r, OP_DOT_GENERAL, FRIT_OPS(lhs, rhs), node->attrs), type);
    return;
  }
  results[0] = with_thin_operand_turned(r, node);
  if (results[0] == node->results) cut_dot(r, node, results);
}
