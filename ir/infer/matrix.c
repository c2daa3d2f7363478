/* Shape rules for factorisations and solves, which work on the last two axes of a batch. */
#include "ir/infer/rule.h"

/* The last `count` axes fit LAPACK's 32-bit sizes and the pivots' type. */
static bool check_core_axes(inference *in, const ir_value *x, int count) {
  for (int axis = ir_rank(x) - count; axis < ir_rank(x); axis++) {
    if (!infer_require(in, ir_extent_of(x, axis), ir_fixed(INT32_MAX)))
      return ir_fail(in->function, FRIT_ERROR_LIMIT, in->op->name,
                     "a matrix has at most %d rows and columns, got %s", INT32_MAX, SHAPE_OF(x));
  }
  return true;
}

static bool check_matrices(inference *in, const ir_value *x) {
  if (ir_rank(x) < 2)
    return REJECT(in, "needs matrices in the last two dimensions, got %s", SHAPE_OF(x));
  return check_core_axes(in, x, 2);
}

static bool check_square(inference *in) {
  const ir_value *a = in->operands[0];
  return ir_extent_equal(ir_extent_of(a, -2), ir_extent_of(a, -1)) ||
         REJECT(in, "needs square matrices in the last two dimensions, got %s", SHAPE_OF(a));
}

/* The second operand has the first one's type and batch, then `core_rank` more axes. */
static bool check_second(inference *in, int core_rank) {
  const ir_value *a = in->operands[0], *b = in->operands[1];
  int batch_rank = ir_rank(a) - 2;
  if (!infer_check_same_type(in, a, b)) return false;
  if (ir_rank(b) != batch_rank + core_rank)
    return REJECT(in, "%s needs a second operand of rank %d, got %s", SHAPE_OF(a),
                  batch_rank + core_rank, SHAPE_OF(b));
  for (int axis = 0; axis < batch_rank; axis++)
    if (!infer_check_same_extent(in, a, axis, b, axis)) return false;
  return check_core_axes(in, b, core_rank);
}

/* Adds a result that holds an array of `core` for each matrix. */
static bool give_batch(inference *in, frit_type type, ir_extents core) {
  ir_extents batch = in->operands[0]->shape.dims;
  batch.count -= 2;
  ir_extent_list dims = {0};
  ir_extents_extend(&dims, batch);
  ir_extents_extend(&dims, core);
  return infer_give_new(in, type, FRIT_LAYOUT_NONE, &dims);
}

static bool check_reflectors(inference *in) {
  const ir_value *a = in->operands[0], *taus = in->operands[1];
  if (!check_second(in, 1)) return false;
  return (infer_require(in, ir_extent_of(a, -1), ir_extent_of(a, -2)) &&
          infer_require(in, ir_extent_of(taus, -1), ir_extent_of(a, -1))) ||
         REJECT(in, "needs rows >= columns >= taus, got %s and the taus %s", SHAPE_OF(a),
                SHAPE_OF(taus));
}

static bool infer_substitute(inference *in) {
  const ir_value *a = in->operands[0], *b = in->operands[1];
  return check_square(in) && check_second(in, 2) &&
         infer_check_same_extent(in, a, ir_rank(a) - 1, b, ir_rank(b) - 2) &&
         give_batch(in, b->shape.type, IR_EXTENTS(ir_extent_of(b, -2), ir_extent_of(b, -1)));
}

bool infer_matrix(inference *in) {
  const ir_value *a = in->operands[0];
  if (!check_matrices(in, a)) return false;
  ir_extent m = ir_extent_of(a, -2), n = ir_extent_of(a, -1), k = ir_minimum(m, n);
  frit_type type = a->shape.type, real = ir_real_type(type);
  bool vectors = in->attrs->vectors, full = in->attrs->full_matrices;
  switch (in->op->code) {
  case OP_QR: return give_batch(in, type, IR_EXTENTS(m, n)) && give_batch(in, type, IR_EXTENTS(k));
  case OP_HOUSEHOLDER_PRODUCT:
    return check_reflectors(in) && give_batch(in, type, IR_EXTENTS(m, n));
  case OP_LU:
    return give_batch(in, type, IR_EXTENTS(m, n)) && give_batch(in, FRIT_I32, IR_EXTENTS(k)) &&
           give_batch(in, FRIT_I32, IR_EXTENTS(m));
  case OP_CHOLESKY: return check_square(in) && give_batch(in, type, IR_EXTENTS(n, n));
  case OP_SUBSTITUTE: return infer_substitute(in);
  case OP_EIGH:
    return check_square(in) && give_batch(in, real, IR_EXTENTS(n)) &&
           (!vectors || give_batch(in, type, IR_EXTENTS(n, n)));
  case OP_SVD:
    return give_batch(in, real, IR_EXTENTS(k)) &&
           (!vectors || (give_batch(in, type, IR_EXTENTS(m, full ? m : k)) &&
                         give_batch(in, type, IR_EXTENTS(full ? n : k, n))));
  default: return ir_fail(in->function, FRIT_ERROR_INTERNAL, in->op->name, "has no shape rule");
  }
}
