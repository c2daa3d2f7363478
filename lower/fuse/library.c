/* Describing factorisations to LAPACK. */
#include "lower/fuse/library.h"

library_call library_call_of(const ir_node *node) {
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
  library_call out = {.call.type = x->shape.type};
  rt_library_call *call = &out.call;
  call->routine = routines[code];
  call->flags = (attrs->lower ? RT_LOWER : 0) | (attrs->unit_diagonal ? RT_UNIT_DIAGONAL : 0) |
                (attrs->vectors ? RT_VECTORS : 0) | (attrs->full_matrices ? RT_FULL_MATRICES : 0);
  out.m = ir_extent_of(x, -2);
  out.n = ir_extent_of(x, -1);
  out.k = code == OP_HOUSEHOLDER_PRODUCT ? ir_extent_of(ir_operand(node, 1), -1)
                                         : ir_minimum(out.m, out.n);
  out.batch = ir_extents_part(x->shape.dims, 0, x->shape.dims.count - 2);
  return out;
}

bool has_fixed_matrices(const ir_node *node) {
  library_call call = library_call_of(node);
  return ir_extents_fixed(IR_EXTENTS(call.m, call.n, call.k));
}
