/* Describing dots and factorisations to BLAS and LAPACK. */
#include "lower/fuse/library.h"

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

bool contracts_last(const ir_value *x, frit_dims contract) {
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
