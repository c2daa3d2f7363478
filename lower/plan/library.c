/* Which dots and factorisations go to BLAS and LAPACK, and as what call. */
#include "lower/plan/steps.h"

#include <math.h>

enum {
  /* Packing operands pays once each is reused enough and they outgrow L2. */
  SHORTEST_PACKED_SIDE = 96,
  FEWEST_PACKED_BYTES = 512 << 10,
  LONGEST_PANEL = 2048, /* so that a panel of the widest vectors stays in L2 */
  LONG_CONTRACTION = 512,
  SHORTEST_WALKED_SIDE = 16
};

/* The largest order that a kernel does faster than LAPACK, by how many matrices there are to fill
 * lanes and threads. */
static const struct {
  double batch, direct, iterated;
} crossovers[] = {{16, 128, 24}, {4, 48, 12}, {0, 24, 4}};

static void add_extents(ir_extent_list *list, const ir_value *x, frit_dims axes) {
  for (size_t i = 0; i < axes.count; i++) ir_extents_add(list, ir_extent_of(x, axes.items[i]));
}

static void add_free_extents(ir_extent_list *list, const ir_value *x, frit_dims batch,
                             frit_dims contract) {
  for (int d = 0; d < ir_rank(x); d++)
    if (!ir_dims_has(batch, d) && !ir_dims_has(contract, d))
      ir_extents_add(list, ir_extent_of(x, d));
}

static bool is_run(frit_dims axes, size_t first) {
  for (size_t i = 0; i < axes.count; i++)
    if (axes.items[i] != (int64_t)(first + i)) return false;
  return true;
}

static bool contracts_last(const ir_value *x, frit_dims contract) {
  return is_run(contract, x->shape.dims.count - contract.count);
}

static bool is_plain_operand(const ir_value *x, frit_dims batch, frit_dims contract) {
  return is_run(batch, 0) && (is_run(contract, batch.count) || contracts_last(x, contract));
}

bool is_plain_matmul(const ir_node *node) {
  const ir_attrs *attrs = node->attrs;
  return is_plain_operand(ir_operand(node, 0), attrs->lhs_batch, attrs->lhs_contract) &&
         is_plain_operand(ir_operand(node, 1), attrs->rhs_batch, attrs->rhs_contract);
}

static void describe_matmul(library_call *out, const ir_node *node) {
  const ir_attrs *attrs = node->attrs;
  const ir_value *lhs = ir_operand(node, 0), *rhs = ir_operand(node, 1);
  out->call.routine = RT_MATMUL;
  if (!contracts_last(lhs, attrs->lhs_contract)) out->call.flags |= RT_TRANSPOSE_A;
  if (!is_run(attrs->rhs_contract, attrs->rhs_batch.count)) out->call.flags |= RT_TRANSPOSE_B;
  add_extents(&out->batch, lhs, attrs->lhs_batch);
  add_extents(&out->k, lhs, attrs->lhs_contract);
  add_free_extents(&out->m, lhs, attrs->lhs_batch, attrs->lhs_contract);
  add_free_extents(&out->n, rhs, attrs->rhs_batch, attrs->rhs_contract);
}

static void describe_factorisation(library_call *out, const ir_node *node) {
  static const rt_routine routines[OP_COUNT] = {[OP_QR] = RT_QR,
                                                [OP_HOUSEHOLDER_PRODUCT] = RT_HOUSEHOLDER_PRODUCT,
                                                [OP_LU] = RT_LU,
                                                [OP_CHOLESKY] = RT_CHOLESKY,
                                                [OP_SUBSTITUTE] = RT_SUBSTITUTE,
                                                [OP_EIGH] = RT_EIGH,
                                                [OP_SVD] = RT_SVD};
  const ir_attrs *attrs = node->attrs;
  ir_opcode code = node->op->code;
  const ir_value *x = ir_operand(node, code == OP_SUBSTITUTE);
  rt_library_call *call = &out->call;
  call->routine = routines[code];
  call->flags = (attrs->lower ? RT_LOWER : 0) | (attrs->unit_diagonal ? RT_UNIT_DIAGONAL : 0) |
                (attrs->vectors ? RT_VECTORS : 0) | (attrs->full_matrices ? RT_FULL_MATRICES : 0);
  call->m = ir_fixed_size_of(x, -2);
  call->n = ir_fixed_size_of(x, -1);
  call->k = call->m < call->n ? call->m : call->n;
  if (code == OP_HOUSEHOLDER_PRODUCT) call->k = ir_fixed_size_of(ir_operand(node, 1), -1);
  ir_extents_extend(&out->batch, (ir_extents){x->shape.dims.items, x->shape.dims.count - 2});
  ir_extents_add(&out->m, ir_fixed(call->m));
  ir_extents_add(&out->n, ir_fixed(call->n));
  ir_extents_add(&out->k, ir_fixed(call->k));
}

library_call library_call_of(const ir_node *node) {
  library_call out = {.call.type = ir_operand(node, 0)->shape.type};
  if (node->op->code == OP_DOT_GENERAL)
    describe_matmul(&out, node);
  else
    describe_factorisation(&out, node);
  return out;
}

/* What lies beneath the views of `x`, windows aside. */
static const ir_value *source_of(const ir_value *x) {
  enum { DEEPEST = 8 };
  for (int depth = 0;
       depth < DEEPEST && x->node->op->class == IR_CLASS_VIEW && ir_code(x) != OP_WINDOWS; depth++)
    x = ir_operand(x->node, 0);
  return x;
}

static bool is_computed_where_used(const ir_value *x) {
  return ir_class_is_pointwise(source_of(x)->node->op->class) &&
         ir_code(source_of(x)) != OP_PARAMETER;
}

/* A convolution reads windows, which would have to be written out. */
static bool reads_windows(const ir_node *dot) {
  return ir_code(source_of(ir_operand(dot, 0))) == OP_WINDOWS ||
         ir_code(source_of(ir_operand(dot, 1))) == OP_WINDOWS;
}

static bool repays_packing(frit_type type, double shorter, double k) {
  return fmin(shorter, k) >= SHORTEST_PACKED_SIDE &&
         shorter * k * (double)frit_type_size(type) >= FEWEST_PACKED_BYTES;
}

bool is_panel_product(const ir_node *node) {
  if (node->op->code != OP_DOT_GENERAL || reads_windows(node) ||
      !ir_type_in(node->results->shape.type, IR_LAPACK & ~IR_COMPLEX) ||
      !contracts_last(ir_operand(node, 0), node->attrs->lhs_contract))
    return false;
  library_call sizes = library_call_of(node);
  double k = nominal_size(ir_extents_view(&sizes.k));
  if (!sizes.m.count || !sizes.n.count || k > LONGEST_PANEL) return false;
  int64_t rows = 0, columns = 0;
  return ir_extent_known(sizes.m.items[sizes.m.count - 1], &rows) &&
         ir_extent_known(sizes.n.items[sizes.n.count - 1], &columns) &&
         repays_packing(node->results->shape.type, fmin((double)rows, (double)columns), k);
}

static bool suits_blas(const ir_node *dot, double m, double n, double k) {
  const ir_value *lhs = ir_operand(dot, 0), *rhs = ir_operand(dot, 1), *large = m > n ? lhs : rhs;
  if (!ir_type_in(lhs->shape.type, IR_LAPACK) || reads_windows(dot) || is_panel_product(dot))
    return false;
  double line = k * (double)frit_type_size(lhs->shape.type), shorter = fmin(m, n),
         longer = fmax(m, n);
  if (repays_packing(lhs->shape.type, shorter, k)) return true;
  /* A kernel would walk down the long columns of a large operand, unless it takes rows times a
   * vector. */
  bool along_rows = shorter == 1 && contracts_last(large, large == lhs ? dot->attrs->lhs_contract
                                                                       : dot->attrs->rhs_contract);
  return k >= LONG_CONTRACTION && longer >= SHORTEST_WALKED_SIDE &&
         longer * line >= 2 * FEWEST_PACKED_BYTES && !along_rows && !is_computed_where_used(large);
}

bool wants_library(const ir_node *node) {
  ir_opcode code = node->op->code;
  if (code != OP_DOT_GENERAL && node->op->class != IR_CLASS_MATRIX) return false;
  library_call sizes = library_call_of(node);
  double m = nominal_size(ir_extents_view(&sizes.m)), n = nominal_size(ir_extents_view(&sizes.n));
  if (code == OP_DOT_GENERAL)
    return suits_blas(node, m, n, nominal_size(ir_extents_view(&sizes.k)));
  double bytes = (double)frit_type_size(ir_operand(node, 0)->shape.type);
  size_t row = 0;
  while (nominal_size(ir_extents_view(&sizes.batch)) < crossovers[row].batch) row++;
  double largest =
      code == OP_EIGH || code == OP_SVD ? crossovers[row].iterated : crossovers[row].direct;
  largest = fmin(largest, sqrt(TILE_BYTES / bytes));
  double square =
      code == OP_SUBSTITUTE || (sizes.call.flags & RT_FULL_MATRICES) ? (m > n ? m : n) : 0;
  return m * n > largest * largest || square > largest;
}
