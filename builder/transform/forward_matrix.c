/* The derivatives of factorisations, determinants and solves.
 *
 * A rule that needs a factorisation records it again. The optimiser shares equal nodes, so it is
 * computed once. */
#include "builder/math/formula.h"
#include "builder/transform/arrays.h"
#include "builder/transform/composites.h"
#include "builder/transform/forward.h"

#include <float.h>
#include <frit/math.h>
#include <math.h>

static frit_op top_left(frit_op a, ir_extent rows, ir_extent columns) {
  return frit_slice_minor(a, FRIT_DIMS(0, 0), ir_extents_to_api(IR_EXTENTS(rows, columns)));
}

static frit_op first_along(frit_op a, int64_t axis, ir_extent count) {
  return compose_slice_axis(a, axis, ir_fixed(0), count);
}

static ir_extent shorter_side(frit_op a) {
  return ir_minimum(ir_extent_of(a, -2), ir_extent_of(a, -1));
}

/* A vector as a matrix of one row, or of one column, to broadcast with. */
static frit_op as_row(frit_op v) { return frit_expand_dims(v, -2); }
static frit_op as_column(frit_op v) { return frit_expand_dims(v, -1); }

static frit_op on_diagonal(frit_op like) {
  return compose_mask(frit_op_builder(like), OP_EQUAL, like->shape.dims, 0);
}

static frit_op identity_like(frit_op a) {
  return compose_eye(frit_op_builder(a), a->shape.type, a->shape.dims);
}

/* `a` with ones on its diagonal and zeros above it. */
static frit_op unit_lower(frit_op a) { return frit_add(frit_tril(a, -1), identity_like(a)); }

static frit_op scaled(double number, frit_op a) {
  return frit_multiply(a, frit_scalar_like(a, number));
}

/* The lower triangle, with half of the diagonal. */
static frit_op lower_half(frit_op a) {
  return frit_select(on_diagonal(a), scaled(0.5, a), frit_tril(a, -1));
}

/* The Hermitian matrix that a lower triangle stands for. */
static frit_op hermitian(frit_op a) {
  frit_op half = lower_half(a);
  return frit_add(half, frit_adjoint(half));
}

/* b times the inverse of an upper triangle. */
static frit_op divide_by_upper(frit_op b, frit_op upper) {
  return frit_triangular_solve(upper, b, FRIT_TRIANGULAR_UPPER | FRIT_TRIANGULAR_RIGHT_SIDE);
}

static frit_op zeros_as_ones(frit_op x) { return SELECT(EQ(x, 0), 1, x); }

/* `tangent`, with NaN where there is no derivative. In reverse mode that reaches a gradient only if
 * the program uses those elements: see transpose_scale.c. */
static frit_op undefined_at(frit_op flags, frit_op tangent) {
  frit_op one = frit_scalar(frit_op_builder(flags), ir_real_type(formula_type(tangent)), 1);
  return array_divide_by_real(tangent, SELECT(flags, NAN, one));
}

void forward_substitute(const forward_step *s) {
  const ir_attrs *attrs = s->node->attrs;
  frit_op moved = NULL;
  if (s->dx[0]) {
    int64_t strict = attrs->unit_diagonal;
    moved = frit_matmul(attrs->lower ? frit_tril(s->dx[0], -strict) : frit_triu(s->dx[0], strict),
                        s->y[0]);
  }
  s->dy[0] = frit_substitute(s->x[0], sparse_subtract(s->dx[1], moved), attrs->lower,
                             attrs->unit_diagonal);
}

/* dl = l lower_half(l^-1 da l^-H). The middle is Hermitian, so both solves can be from the left. */
void forward_cholesky(const forward_step *s) {
  frit_op l = s->y[0];
  frit_op once = frit_substitute(l, hermitian(s->dx[0]), true, false);
  s->dy[0] = frit_matmul(l, lower_half(frit_substitute(l, frit_adjoint(once), true, false)));
}

typedef struct lu_tangents {
  frit_op l, u;
} lu_tangents;

/* For a = l u without pivoting, with l [m,k] and u [k,n]. */
static lu_tangents differentiate_lu(frit_op l, frit_op u, frit_op da, ir_extent k) {
  frit_op left = frit_substitute(top_left(l, k, k), first_along(da, -2, k), true, true);
  frit_op right = divide_by_upper(first_along(da, -1, k), top_left(u, k, k));
  frit_op both = divide_by_upper(top_left(left, k, k), top_left(u, k, k));
  return (lu_tangents){frit_tril(frit_subtract(right, frit_matmul(l, frit_triu(both, 0))), -1),
                       frit_triu(frit_subtract(left, frit_matmul(frit_tril(both, -1), u)), 0)};
}

/* The same for square factors, packed. It has one solve less. */
static frit_op differentiate_square_lu(frit_op packed, frit_op da) {
  frit_op both = divide_by_upper(frit_substitute(packed, da, true, true), packed);
  return frit_add(frit_matmul(unit_lower(packed), frit_tril(both, -1)),
                  frit_matmul(frit_triu(both, 0), frit_triu(packed, 0)));
}

/* `a` with zeros below it and to its right, up to the dims of `like`. */
static frit_op pad_to(frit_op a, frit_op like) {
  if (!compose_ok(a)) return a;
  ir_extent_list none = ir_zero_extents(a->shape.dims.count), high = none;
  for (int axis = ir_rank(a) - 2; axis < ir_rank(a); axis++)
    high.items[axis] = ir_difference(ir_extent_of(like, axis), ir_extent_of(a, axis));
  return compose_pad(a, frit_scalar_like(a, 0), ir_extents_view(&none), ir_extents_view(&high),
                     FRIT_SCALAR);
}

static frit_op permute_rows(frit_op a, frit_op permutation) {
  int64_t rows = ir_rank(a) - 2;
  ir_list batch = ir_list_range(0, rows), sizes = list_repeat(1, (size_t)rows + 1);
  ir_list_add(&sizes, ir_extent_to_api(ir_extent_of(a, -1)));
  frit_index_axes axes = {.window_axes = FRIT_DIMS(rows + 1),
                          .collapsed_axes = FRIT_DIMS(rows),
                          .operand_batch = ir_view(&batch),
                          .index_batch = ir_view(&batch),
                          .index_map = FRIT_DIMS(rows),
                          .index_axis = rows + 1};
  return frit_gather(a, permutation, &axes, ir_view(&sizes));
}

void forward_lu(const forward_step *s) {
  frit_op packed = s->y[0];
  if (ir_extents_empty(packed->shape.dims)) return;
  frit_op da = permute_rows(s->dx[0], s->y[2]);
  if (ir_extent_equal(ir_extent_of(packed, -2), ir_extent_of(packed, -1))) {
    s->dy[0] = differentiate_square_lu(packed, da);
    return;
  }
  ir_extent k = shorter_side(packed);
  lu_tangents d = differentiate_lu(unit_lower(first_along(packed, -1, k)),
                                   frit_triu(first_along(packed, -2, k), 0), da, k);
  s->dy[0] = frit_add(pad_to(d.l, packed), pad_to(d.u, packed));
}

typedef struct thin_qr {
  frit_op q, dq, dr;
} thin_qr;

/* q^H dq is the skew-Hermitian matrix that keeps r triangular, with a real diagonal. */
static thin_qr differentiate_thin_qr(frit_op packed, frit_op taus, frit_op da) {
  ir_extent k = shorter_side(packed);
  frit_op q = frit_householder_product(first_along(packed, -1, k), taus);
  frit_op r = frit_triu(first_along(packed, -2, k), 0);
  frit_op x = divide_by_upper(first_along(da, -1, k), top_left(r, k, k));
  frit_op inner = frit_matmul(frit_adjoint(q), x), half = lower_half(inner);
  frit_op turn = frit_subtract(half, frit_adjoint(half));
  return (thin_qr){q, frit_add(x, frit_matmul(q, frit_subtract(turn, inner))),
                   frit_subtract(frit_matmul(frit_adjoint(q), da), frit_matmul(turn, r))};
}

/* The reflectors are the L of an LU factorisation of I - q, and the taus are the diagonal of its U.
 * A tau of zero is a jump of the packed form, unless it is in the last row, where no reflector is
 * stored. Whatever applies the reflectors reads the taus, so their NaN is enough. */
void forward_qr(const forward_step *s) {
  frit_op packed = s->y[0];
  ir_extent k = shorter_side(packed);
  thin_qr thin = differentiate_thin_qr(packed, s->y[1], s->dx[0]);
  frit_op l = unit_lower(first_along(packed, -1, k));
  frit_op difference = top_left(frit_subtract(identity_like(thin.q), thin.q), k, k);
  frit_op u = frit_triu(frit_substitute(top_left(l, k, k), difference, true, true), 0);
  u = frit_matrix_set_diag(u, zeros_as_ones(s->y[1]));
  lu_tangents d = differentiate_lu(l, u, frit_negate(thin.dq), k);
  s->dy[0] = frit_add(pad_to(d.l, packed), pad_to(frit_triu(thin.dr, 0), packed));
  frit_op row = compose_iota(s->builder, FRIT_I64, s->y[1]->shape.dims, -1);
  frit_op jumps = frit_and(EQ(s->y[1], 0), LT(row, SUB(frit_dimension_size(packed, -2), 1)));
  s->dy[1] = undefined_at(jumps, frit_matrix_diag_part(d.u));
}

/* The qr whose thin Q `node` forms, or NULL. */
static const ir_node *qr_behind(const ir_node *node) {
  const ir_value *reflectors = ir_operand(node, 0), *taus = ir_operand(node, 1);
  if (ir_code(taus) != OP_QR ||
      !ir_extent_equal(ir_extent_of(reflectors, -1), ir_extent_of(taus, -1)))
    return NULL;
  const ir_attrs *attrs = reflectors->node->attrs;
  ir_list zeros = list_repeat(0, reflectors->shape.dims.count);
  ir_list ones = list_repeat(1, reflectors->shape.dims.count);
  bool is_corner = (ir_code(reflectors) == OP_SLICE &&
                    ir_extents_equal(attrs->starts, ir_fixed_extents(ir_view(&zeros))) &&
                    ir_dims_equal(attrs->strides, ir_view(&ones))) ||
                   (ir_code(reflectors) == OP_PAD &&
                    ir_extents_equal(attrs->low, ir_fixed_extents(ir_view(&zeros))) &&
                    ir_dims_equal(attrs->interior, ir_view(&zeros)));
  if (is_corner) reflectors = ir_operand(reflectors->node, 0);
  bool has_every_row =
      ir_extent_equal(ir_extent_of(reflectors, -2), ir_extent_of(node->results, -2));
  return reflectors == taus->node->results && has_every_row ? taus->node : NULL;
}

/* The compact WY form, Q = I - V T V^H, where T = (I + tau strict_upper(V^H V))^-1 tau. */
static const ir_function *compact_product(workspace *w, const ir_node *node) {
  region r = region_open(w, node->op->name, node->operands, (frit_ops){0});
  frit_op a = r.parameters.items[0], taus = r.parameters.items[1];
  frit_op v = unit_lower(first_along(a, -1, ir_extent_of(taus, -1)));
  frit_op weighted = frit_multiply(as_column(taus), frit_adjoint(v));
  frit_op tail = frit_substitute(frit_matmul(weighted, v),
                                 first_along(weighted, -1, ir_extent_of(a, -1)), false, true);
  return region_close(w, &r, FRIT_OPS(frit_subtract(identity_like(a), frit_matmul(v, tail))));
}

/* Straight from the factorised matrix where that can be seen: it is cheaper, and is defined where
 * the reflectors jump, as at a triangular matrix. */
void forward_householder_product(const forward_step *s) {
  const ir_node *qr = qr_behind(s->node);
  frit_op da = qr ? s->tangents[ir_operand(qr, 0)->id] : NULL, q = s->y[0];
  if (da) {
    s->dy[0] = differentiate_thin_qr(s->x[0], s->x[1], first_along(da, -1, ir_extent_of(q, -1))).dq;
    return;
  }
  forward_through(s, compact_product(s->w, s->node));
  s->y[0] = q;
}

/* The same factorisation with its vectors, whose values then stand for the node's. */
static const frit_op *with_vectors(const forward_step *s) {
  if (s->node->attrs->vectors) return s->y;
  frit_ops all =
      record_op(s->w, s->builder, s->node->op, FRIT_OPS(s->x[0]), &(ir_attrs){.vectors = true});
  s->y[0] = all.items[0];
  return all.items;
}

/* The real diagonal of a^H b. */
static frit_op column_products(frit_op a, frit_op b) {
  return frit_sum(frit_real(frit_multiply(compose_conjugate(a), b)), FRIT_DIMS(-2));
}

/* Element (i, j) is values[j] - values[i]. */
static frit_op gaps_of(frit_op values) { return SUB(as_row(values), as_column(values)); }

/* Which values equal another. Their vectors are not unique, and have no derivative. */
static frit_op is_repeated(frit_op gaps) {
  return frit_any(frit_and(EQ(gaps, 0), frit_not(on_diagonal(gaps))), FRIT_DIMS(-2));
}

/* a / divisor, or 0 where the real `divisor` is 0. A select would also drop a NaN there. */
static frit_op divide_unless_zero(frit_op a, frit_op divisor) {
  return array_divide_by_real(a, SELECT(EQ(divisor, 0), INFINITY, divisor));
}

void forward_eigh(const forward_step *s) {
  const frit_op *y = with_vectors(s);
  frit_op v = y[1], moved = frit_matmul(hermitian(s->dx[0]), v);
  s->dy[0] = column_products(v, moved);
  if (!s->node->attrs->vectors) return;
  frit_op gaps = gaps_of(y[0]),
          turn = divide_unless_zero(frit_matmul(frit_adjoint(v), moved), gaps);
  s->dy[1] = undefined_at(as_row(is_repeated(gaps)), frit_matmul(v, turn));
}

/* The tangent of the singular vectors `basis`, from their `turn` within their own span. Where that
 * is not the whole space, they also lean toward what of `moved` lies outside it. */
static frit_op vectors_tangent(frit_op basis, frit_op turn, frit_op moved, frit_op values) {
  frit_op tangent = frit_matmul(basis, turn), is_free = is_repeated(gaps_of(values));
  if (compose_ok(basis) && !ir_extent_equal(ir_extent_of(basis, -2), ir_extent_of(basis, -1))) {
    frit_op outside = SUB(moved, frit_matmul(basis, frit_matmul(frit_adjoint(basis), moved)));
    tangent = ADD(tangent, divide_unless_zero(outside, as_row(values)));
    is_free = frit_or(is_free, EQ(values, 0));
  }
  return undefined_at(as_row(is_free), tangent);
}

/* The Hermitian part of u^H da v turns u and v together, over the gaps between the values. The rest
 * turns them apart, over the sums. No value is squared, so any scale stays in range. */
void forward_svd(const forward_step *s) {
  const frit_op *y = with_vectors(s);
  frit_op da = s->dx[0], values = y[0];
  ir_extent k = shorter_side(da);
  frit_op u = first_along(y[1], -1, k), v = frit_adjoint(first_along(y[2], -2, k));
  frit_op moved = frit_matmul(da, v);
  s->dy[0] = column_products(u, moved);
  if (!s->node->attrs->vectors || !(s->wanted[1] || s->wanted[2])) return;
  if (s->node->attrs->full_matrices &&
      ((s->wanted[1] && !ir_extent_equal(k, ir_extent_of(da, -2))) ||
       (s->wanted[2] && !ir_extent_equal(k, ir_extent_of(da, -1)))))
    workspace_fail(s->w, FRIT_ERROR_UNSUPPORTED, s->node,
                   "cannot differentiate the full singular vectors of %s, which are not unique",
                   ir_shape_text(da->shape).text);
  frit_op half = scaled(0.5, frit_matmul(frit_adjoint(u), moved)), mirror = frit_adjoint(half);
  frit_op together = divide_unless_zero(ADD(half, mirror), gaps_of(values));
  frit_op sums = ADD(as_row(values), as_column(values));
  if (ir_type_in(da->shape.type, IR_FLOAT)) sums = SELECT(on_diagonal(sums), 0, sums);
  frit_op apart = divide_unless_zero(SUB(half, mirror), sums);
  s->dy[1] = vectors_tangent(u, ADD(together, apart), moved, values);
  s->dy[2] = frit_adjoint(
      vectors_tangent(v, SUB(together, apart), frit_matmul(frit_adjoint(da), u), values));
}

/* trace(a da). In reverse this only scales the transpose of `a`. */
static frit_op trace_of_product(frit_op a, frit_op da) {
  return frit_sum(frit_multiply(da, frit_matrix_transpose(a)), FRIT_DIMS(-2, -1));
}

static void differentiate_slogdet(const forward_step *s, frit_op inverse) {
  frit_op change = trace_of_product(inverse, s->dx[0]);
  if (ir_type_in(inverse->shape.type, IR_FLOAT)) {
    s->dy[1] = change;
    return;
  }
  s->dy[1] = frit_real(change);
  s->dy[0] = frit_multiply(frit_complex(frit_zeros_like(s->y[1]), frit_imag(change)), s->y[0]);
}

void forward_slogdet(const forward_step *s) { differentiate_slogdet(s, inverse_qr(s->x[0])); }

void forward_slogdet_lu(const forward_step *s) { differentiate_slogdet(s, frit_inverse(s->x[0])); }

void forward_logdet(const forward_step *s) {
  s->dy[0] = trace_of_product(inverse_qr(s->x[0]), s->dx[0]);
}

/* The products of the elements before, or after, each one along the last axis of extent `n`. */
static frit_op exclusive_product(frit_op x, ir_extent n, bool after) {
  frit_op one = frit_full_like(frit_slice_axis(x, -1, 0, 1), 1);
  frit_op shifted =
      after ? frit_concatenate(FRIT_OPS(compose_slice_axis(x, -1, ir_fixed(1), n), one), -1)
            : frit_concatenate(FRIT_OPS(one, first_along(x, -1, ir_plus(n, -1))), -1);
  return frit_cumulative(shifted, -1, after,
                         compose_reducer(frit_op_builder(x), OP_MULTIPLY, x->shape.type));
}

/* det(u) u^-1 without a division, so that it is right for a singular u too. With d the diagonal,
 * element (i, j) is that of m^-1 times the d before i and after j, where m is unit triangular and
 * m(i, k) is u(i, k) times the d between i and k. */
static frit_op upper_adjugate(frit_op u, ir_extent n) {
  frit_op d = frit_matrix_diag_part(u);
  frit_op above = compose_mask(frit_op_builder(u), OP_LESS, u->shape.dims, 0);
  frit_op between =
      exclusive_product(frit_select(above, as_row(d), frit_scalar_like(d, 1)), n, false);
  frit_op core = frit_substitute(frit_multiply(u, between), identity_like(u), false, true);
  frit_op before = as_column(exclusive_product(d, n, false));
  frit_op after = as_row(exclusive_product(d, n, true));
  return frit_multiply(frit_multiply(core, before), after);
}

/* 2^k for whole numbers `k`, as `type`. Past the normal numbers it is 0 or infinity. */
static frit_op power_of_two(frit_op k, frit_type type) {
  frit_type real = formula_type(k);
  int bias = real == FRIT_F32 ? FLT_MAX_EXP - 1 : DBL_MAX_EXP - 1;
  frit_op exponent = frit_convert(MIN(MAX(ADD(k, bias), 0), 2 * bias + 1), FRIT_I32);
  exponent = compose_as(exponent, ir_integer_type(ir_type_bits(real), true));
  return compose_as(frit_bitcast(SHIFT_LEFT(exponent, formula_mantissa_bits(real)), real), type);
}

/* Element (i, j) of `a` times factors[i] and factors[j]. */
static frit_op scaled_both_ways(frit_op a, frit_op factors) {
  return MUL(MUL(a, as_column(factors)), as_row(factors));
}

/* The products in upper_adjugate may leave the range on the way to a result within it. So row and
 * column i are first divided by a power of two near the root of d(i). Rounding the running sum of
 * the exponents, not each, keeps the product of any run of the new diagonal near 1. */
static frit_op balanced_upper_adjugate(frit_op u, ir_extent n) {
  frit_type type = formula_type(u);
  frit_op logs = MUL(frit_log(frit_abs(frit_matrix_diag_part(u))), M_LOG2E / 2);
  logs = array_keep(frit_is_finite(logs), logs);
  frit_op run = frit_cumsum(logs, -1),
          k = SUB(frit_round_even(run), frit_round_even(SUB(run, logs)));
  frit_op core = upper_adjugate(scaled_both_ways(u, power_of_two(frit_negate(k), type)), n);
  frit_op others = SUB(as_column(frit_sum(k, FRIT_DIMS(-1))), k);
  return frit_triu(scaled_both_ways(core, power_of_two(others, type)), 0);
}

/* From P a = L U: adj(a) = det(P) adj(U) L^-1 P. */
static frit_op adjugate(frit_op a) {
  frit_builder *builder = frit_op_builder(a);
  frit_lu_result lu = frit_lu(a);
  frit_op swapped =
      frit_not_equal(lu.pivots, compose_iota(builder, FRIT_I32, lu.pivots->shape.dims, -1));
  frit_op sign = frit_product(frit_select(swapped, frit_scalar_like(a, -1), frit_scalar_like(a, 1)),
                              FRIT_DIMS(-1));
  frit_op p =
      frit_equal(as_column(lu.permutation), compose_iota(builder, FRIT_I32, a->shape.dims, -1));
  frit_op signed_p = array_keep(p, as_column(as_column(sign)));
  return frit_matmul(balanced_upper_adjugate(lu.l_and_u, ir_extent_of(a, -1)),
                     frit_substitute(lu.l_and_u, signed_p, true, true));
}

/* Up to order 3 the cofactors are written out, which is far less work. */
static frit_op cofactors(frit_op a) {
  if (ir_extent_is(ir_extent_of(a, -1), 3))
    return frit_cross(frit_roll(a, -2, -1), frit_roll(a, -2, -2));
  if (!ir_extent_is(ir_extent_of(a, -1), 2)) return frit_matrix_transpose(adjugate(a));
  frit_op opposite = frit_reverse(a, FRIT_DIMS(ir_rank(a) - 2, ir_rank(a) - 1));
  return frit_select(on_diagonal(a), opposite, frit_negate(opposite));
}

void forward_det(const forward_step *s) {
  if (!ir_extent_is(ir_extent_of(s->x[0], -1), 0))
    s->dy[0] = frit_sum(frit_multiply(s->dx[0], cofactors(s->x[0])), FRIT_DIMS(-2, -1));
}

void forward_inverse(const forward_step *s) {
  s->dy[0] = frit_negate(frit_matmul(frit_matmul(s->y[0], s->dx[0]), s->y[0]));
}

void forward_solve(const forward_step *s) {
  frit_op x = s->y[0], da = s->dx[0], moved = NULL;
  if (da)
    moved = ir_rank(x) < ir_rank(da) ? frit_squeeze(frit_matmul(da, as_column(x)), -1)
                                     : frit_matmul(da, x);
  s->dy[0] = frit_solve(s->x[0], sparse_subtract(s->dx[1], moved));
}
