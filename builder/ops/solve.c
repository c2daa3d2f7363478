/* Linear systems, and applying a packed Q: everything that acts on right-hand sides. */
#include "builder/composites.h"

/* Right-hand sides, checked against their matrices. */
typedef struct sides {
  ir_extent_list batch; /* common to both */
  frit_op b;            /* as columns, over that batch */
  bool is_vector, is_rows;
} sides;

/* `x` stretched to the common batch. A factorisation is stretched after it is made, so that a
 * shared matrix is factorised once. */
static frit_op over_batch(const sides *s, frit_op x, int minor_rank) {
  if (!compose_ok(x)) return x;
  ir_extent_list dims = s->batch;
  for (int axis = -minor_rank; axis < 0; axis++) ir_extents_add(&dims, ir_extent_of(x, axis));
  return ir_extents_equal(x->shape.dims, ir_extents_view(&dims))
             ? x
             : compose_broadcast(x, ir_extents_view(&dims));
}

static bool join_batches(frit_op a, frit_op b, int b_minor_rank, ir_extent_list *batch) {
  int a_rank = ir_rank(a) - 2, b_rank = ir_rank(b) - b_minor_rank;
  batch->count = 0;
  for (int back = a_rank > b_rank ? a_rank : b_rank; back > 0; back--) {
    ir_extent in_a = back <= a_rank ? ir_extent_of(a, a_rank - back) : ir_fixed(1);
    ir_extent in_b = back <= b_rank ? ir_extent_of(b, b_rank - back) : ir_fixed(1);
    if (!COMPOSE_REQUIRE(
            a, ir_extent_equal(in_a, in_b) || ir_extent_is(in_a, 1) || ir_extent_is(in_b, 1),
            "cannot broadcast the batch of the matrices %s with that of the %s %s",
            COMPOSE_SHAPE(a), b_minor_rank == 1 ? "vectors" : "matrices", COMPOSE_SHAPE(b)))
      return false;
    ir_extents_add(batch, ir_extent_is(in_a, 1) ? in_b : in_a);
  }
  return true;
}

/* The sides are the columns of `b`, or its rows if `is_rows`. */
static bool read_sides(frit_op a, frit_op b, bool is_rows, sides *s) {
  if (!compose_is_matrix(a) || !compose_same_type(a, b) ||
      !COMPOSE_REQUIRE(b, ir_rank(b) > 0, "needs vectors or matrices on the right, got %s",
                       COMPOSE_SHAPE(b)))
    return false;
  s->is_vector = ir_rank(b) == 1 || ir_rank(b) == ir_rank(a) - 1;
  s->is_rows = is_rows;
  int axis = ir_rank(b) - (s->is_vector || is_rows ? 1 : 2);
  if (!COMPOSE_REQUIRE(b, ir_extent_equal(ir_extent_of(b, axis), ir_extent_of(a, -2)),
                       "axis %d of %s must have one element for each row of %s", axis,
                       COMPOSE_SHAPE(b), COMPOSE_SHAPE(a)) ||
      !join_batches(a, b, s->is_vector ? 1 : 2, &s->batch))
    return false;
  s->b = over_batch(s,
                    s->is_vector ? frit_expand_dims(b, -1)
                    : is_rows    ? frit_matrix_transpose(b)
                                 : b,
                    2);
  return compose_ok(s->b);
}

/* Columns of solutions, in the form that the sides were given in. */
static frit_op like_sides(const sides *s, frit_op x) {
  return s->is_vector ? frit_squeeze(x, -1) : s->is_rows ? frit_matrix_transpose(x) : x;
}

/* Only LAPACK takes a run-time number of columns, so for a kernel they become one more
 * batch axis. That repeats the matrix for each, which only a small one can afford. */
static bool columns_are_a_batch(frit_op a, frit_op b) {
  enum { MOST_ROWS = 32 };
  return compose_ok(a) && compose_ok(b) && ir_rank(a) >= 2 && ir_rank(b) == ir_rank(a) &&
         ir_is_runtime(ir_extent_of(b, -1)) &&
         ir_extent_or(ir_extent_of(a, -1), INT64_MAX) <= MOST_ROWS;
}

frit_op frit_substitute(frit_op a, frit_op b, bool lower, bool unit_diagonal) {
  const ir_attrs attrs = {.lower = lower, .unit_diagonal = unit_diagonal};
  if (!columns_are_a_batch(a, b)) return compose_primitive(OP_SUBSTITUTE, FRIT_OPS(a, b), &attrs);
  ir_extent_list dims =
      compose_dims(a, 2, IR_EXTENTS(ir_extent_of(b, -1), ir_extent_of(a, -2), ir_extent_of(a, -1)));
  frit_op repeated = compose_broadcast(frit_expand_dims(a, -3), ir_extents_view(&dims));
  frit_op columns = frit_expand_dims(frit_matrix_transpose(b), -1);
  frit_op x = compose_primitive(OP_SUBSTITUTE, FRIT_OPS(repeated, columns), &attrs);
  return frit_matrix_transpose(frit_squeeze(x, -1));
}

/* x a = b is the transposed system, with rows for sides. */
frit_op ops_expand_triangular_solve(const ops_use *use) {
  frit_op a = ops_operand(use, 0);
  const ir_attrs *attrs = use->attrs;
  sides s;
  if (!compose_is_square(a) || !read_sides(a, ops_operand(use, 1), attrs->right_side, &s))
    return NULL;
  bool transpose = attrs->transpose != attrs->right_side;
  if (transpose) a = frit_matrix_transpose(a);
  if (attrs->conjugate) a = compose_conjugate(a);
  return like_sides(&s, frit_substitute(over_batch(&s, a, 2), s.b, attrs->lower != transpose,
                                        attrs->unit_diagonal));
}

frit_op frit_triangular_solve(frit_op a, frit_op b, unsigned options) {
  frit_builder *builder = builder_of(FRIT_OPS(a, b));
  if (builder && options >= 2 * FRIT_TRIANGULAR_RIGHT_SIDE)
    ir_fail(builder->function, FRIT_ERROR_ARGUMENT, ops_triangular_solve.op.name,
            "%#x is not a set of frit_triangular_option", options);
  return builder_apply(&ops_triangular_solve.op, FRIT_OPS(a, b),
                       &(ir_attrs){.right_side = options & FRIT_TRIANGULAR_RIGHT_SIDE,
                                   .lower = options & FRIT_TRIANGULAR_LOWER,
                                   .transpose = options & FRIT_TRIANGULAR_TRANSPOSE,
                                   .conjugate = options & FRIT_TRIANGULAR_CONJUGATE,
                                   .unit_diagonal = options & FRIT_TRIANGULAR_UNIT_DIAGONAL});
}

static frit_op substitute_l_then_u(frit_op l_and_u, frit_op permuted) {
  return frit_substitute(l_and_u, frit_substitute(l_and_u, permuted, true, true), false, false);
}

frit_op ops_expand_lu_solve(const ops_use *use) {
  frit_op l_and_u = ops_operand(use, 0), permutation = ops_operand(use, 1);
  sides s;
  if (!compose_is_square(l_and_u) ||
      !compose_is_vector_of(permutation, "a permutation", FRIT_I32, l_and_u,
                            ir_extent_of(l_and_u, -1)) ||
      !read_sides(l_and_u, ops_operand(use, 2), false, &s))
    return NULL;
  int64_t row_axis = (int64_t)s.batch.count;
  ir_list batch_axes = ir_list_range(0, row_axis);
  frit_op permuted =
      ops_gather_axis(s.b, over_batch(&s, permutation, 1), row_axis, ir_view(&batch_axes));
  return like_sides(&s, substitute_l_then_u(over_batch(&s, l_and_u, 2), permuted));
}

frit_op frit_lu_solve(frit_op l_and_u, frit_op permutation, frit_op b) {
  return builder_apply(&ops_lu_solve.op, FRIT_OPS(l_and_u, permutation, b), NULL);
}

frit_op ops_expand_solve(const ops_use *use) {
  if (!compose_is_square(ops_operand(use, 0))) return NULL;
  frit_lu_result lu = frit_lu(ops_operand(use, 0));
  return frit_lu_solve(lu.l_and_u, lu.permutation, ops_operand(use, 1));
}

frit_op frit_solve(frit_op a, frit_op b) {
  return builder_apply(&ops_solve.op, FRIT_OPS(a, b), NULL);
}

/* The permuted identity is a comparison, so nothing is gathered. */
frit_op ops_expand_inverse(const ops_use *use) {
  frit_op a = ops_operand(use, 0);
  if (!compose_is_square(a)) return NULL;
  frit_lu_result lu = frit_lu(a);
  frit_op columns = compose_iota(use->builder, FRIT_I32, a->shape.dims, -1);
  frit_op ones = frit_equal(compose_unfold(lu.permutation, a, FRIT_DIMS(ir_rank(a) - 1)), columns);
  return substitute_l_then_u(lu.l_and_u, frit_convert(ones, a->shape.type));
}

frit_op frit_inverse(frit_op a) { return builder_apply(&ops_inverse.op, FRIT_OPS(a), NULL); }

frit_op ops_expand_cholesky_solve(const ops_use *use) {
  frit_op l = ops_operand(use, 0);
  sides s;
  if (!compose_is_square(l) || !read_sides(l, ops_operand(use, 1), false, &s)) return NULL;
  l = over_batch(&s, l, 2);
  frit_op y = frit_substitute(l, s.b, true, false);
  return like_sides(&s, frit_substitute(frit_adjoint(l), y, false, false));
}

frit_op frit_cholesky_solve(frit_op l, frit_op b) {
  return builder_apply(&ops_cholesky_solve.op, FRIT_OPS(l, b), NULL);
}

/* A tall a is q r, so r x = adjoint(q) b. A wide one is adjoint(r) adjoint(q), and the solution of
 * least norm lies in the span of q. */
frit_op ops_expand_lstsq(const ops_use *use) {
  frit_op a = ops_operand(use, 0);
  ir_extent k;
  sides s;
  if (!compose_lesser_side(a, &k) || !read_sides(a, ops_operand(use, 1), false, &s)) return NULL;
  /* If only the run will tell, a run-time number of rows has to be the longer side. */
  bool is_tall = ir_extent_equal(k, ir_extent_of(a, -1)) ||
                 (!ir_extent_equal(k, ir_extent_of(a, -2)) && ir_is_runtime(ir_extent_of(a, -2)));
  frit_qr_explicit_result qr = frit_qr_explicit(is_tall ? a : frit_adjoint(a), false);
  if (!ir_extent_equal(k, ir_extent_of(a, is_tall ? -1 : -2))) {
    k = ir_extent_of(a, is_tall ? -1 : -2);
    qr.q = compose_slice_axis(qr.q, -1, ir_fixed(0), k);
    qr.r = compose_slice_axis(qr.r, -2, ir_fixed(0), k);
  }
  frit_op r = over_batch(&s, qr.r, 2);
  if (is_tall)
    return like_sides(&s, frit_substitute(r, frit_matmul(frit_adjoint(qr.q), s.b), false, false));
  return like_sides(&s, frit_matmul(qr.q, frit_substitute(frit_adjoint(r), s.b, true, false)));
}

frit_op frit_lstsq(frit_op a, frit_op b) {
  return builder_apply(&ops_lstsq.op, FRIT_OPS(a, b), NULL);
}

/* The operands are a, b and the tolerance. A NaN among the values is kept, and so shows in x. */
void ops_expand_lstsq_svd(const ops_use *use) {
  frit_op a = ops_operand(use, 0), tolerance = ops_operand(use, 2);
  sides s;
  if (!read_sides(a, ops_operand(use, 1), false, &s) ||
      !COMPOSE_REQUIRE(a, !ir_rank(tolerance), "the tolerance must be a scalar, got %s",
                       COMPOSE_SHAPE(tolerance)))
    return;
  frit_svd_result svd = frit_svd(a, false);
  frit_op greatest = frit_keep_dims(frit_max(svd.values, FRIT_DIMS(-1)), FRIT_DIMS(-1));
  frit_op is_dropped = frit_less_equal(svd.values, frit_multiply(tolerance, greatest));
  frit_op divisors = frit_select(is_dropped, frit_scalar_like(greatest, 1), svd.values);
  frit_op weights = frit_matmul(frit_adjoint(svd.u), s.b);
  weights = frit_divide(weights, frit_expand_dims(compose_as(divisors, a->shape.type), -1));
  weights = frit_select(frit_expand_dims(is_dropped, -1), frit_scalar_like(a, 0), weights);
  frit_op x = like_sides(&s, frit_matmul(frit_adjoint(svd.vh), weights));
  frit_op rank = frit_sum(frit_convert(frit_not(is_dropped), FRIT_I32), FRIT_DIMS(-1));
  builder_return(use->builder, FRIT_OPS(x, rank));
}

frit_lstsq_result frit_lstsq_svd(frit_op a, frit_op b, double tolerance) {
  frit_op results[2];
  frit_op scalar = frit_scalar(frit_op_builder(a), ir_real_type(builder_shape(a).type), tolerance);
  builder_apply_n(&ops_lstsq_svd.op, FRIT_OPS(a, b, scalar), NULL, results, 2);
  return (frit_lstsq_result){results[0], results[1]};
}

/* The reflectors, as the columns of v, subtract v y from b. Reflector i sees b less what the
 * earlier ones took, so y_i = tau_i (v_i^H b - sum of v_i^H v_j y_j over those j): a unit
 * triangular system. Q itself, which is m by m, is never formed. */
frit_op ops_expand_apply_q(const ops_use *use) {
  frit_op packed = ops_operand(use, 0), taus = ops_operand(use, 1);
  bool adjoint = use->attrs->transpose;
  ir_extent k;
  sides s;
  if (!compose_lesser_side(packed, &k) ||
      !compose_is_vector_of(taus, "taus", packed->shape.type, packed, k) ||
      !read_sides(packed, ops_operand(use, 2), false, &s))
    return NULL;
  frit_op v = frit_tril(frit_slice_axis(packed, -1, 0, ir_extent_to_api(k)), -1);
  v = frit_matrix_set_diag(v, frit_full_like(taus, 1));
  frit_op weights = frit_expand_dims(adjoint ? compose_conjugate(taus) : taus, -1);
  frit_op weighted = frit_multiply(weights, frit_adjoint(v));
  frit_op overlaps = over_batch(&s, frit_matmul(weighted, v), 2);
  frit_op y = frit_substitute(overlaps, frit_matmul(weighted, s.b), adjoint, true);
  return like_sides(&s, frit_subtract(s.b, frit_matmul(v, y)));
}

frit_op frit_apply_q(frit_op q_and_r, frit_op taus, frit_op b, bool adjoint) {
  return builder_apply(&ops_apply_q.op, FRIT_OPS(q_and_r, taus, b),
                       &(ir_attrs){.transpose = adjoint});
}
