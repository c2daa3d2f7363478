/* The generator's factorisations. Their operand is first made so well conditioned that no rounding
 * can change a pivot, a reflector's sign or the order of the eigenvalues. */
#include "tests/differential/scope.h"

typedef struct matrices {
  frit_op off_diagonal;
  frit_dims dims;
  int64_t rows, columns;
  double size;  /* the larger side, or 1 */
  double error; /* in the factors of a matrix of norm near 1 */
} matrices;

/* Squeezes the elements to within 1 of 2, and scales them so that a row sums to at most 1/4. */
static matrices squeeze(value x) {
  matrices m = {.dims = dims_of(x),
                .rows = ir_extent_to_api(ir_extent_of(x.op, -2)),
                .columns = ir_extent_to_api(ir_extent_of(x.op, -1))};
  m.size = fmax(1, (double)(m.rows > m.columns ? m.rows : m.columns));
  double scale = 1 / (12 * m.size);
  m.off_diagonal = frit_add(frit_multiply(x.op, frit_scalar_like(x.op, scale / x.magnitude)),
                            frit_scalar_like(x.op, 2 * scale));
  m.error = 16 * (m.size + 2) * epsilon_of(x) + x.error.absolute / x.magnitude;
  return m;
}

static frit_op with_diagonal(const matrices *m, frit_op diagonal) {
  frit_builder *b = frit_op_builder(diagonal);
  frit_op on_diagonal =
      frit_equal(frit_iota(b, FRIT_I32, m->dims, -2), frit_iota(b, FRIT_I32, m->dims, -1));
  return frit_select(on_diagonal, diagonal, m->off_diagonal);
}

/* A complex diagonal is kept off the real line, where the last reflector jumps to the identity. */
static frit_op near_identity(scope *s, const matrices *m) {
  frit_type type = frit_op_shape(m->off_diagonal).type;
  return with_diagonal(m, frit_convert(frit_scalar_complex(s->builder, FRIT_C128, 1, 0.5), type));
}

/* Each matrix is upside down or not, so that lanes pivot differently. */
static frit_op needing_pivots(scope *s, const matrices *m) {
  frit_op a = near_identity(s, m);
  ir_list axes = ir_list_range(0, (int64_t)m->dims.count - 2);
  frit_op flip = obtain(s, FRIT_BOOL, (frit_dims){m->dims.items, axes.count}, NEED_EXACT).op;
  return frit_select(frit_broadcast_in_dim(flip, m->dims, ir_view(&axes)),
                     frit_reverse(a, FRIT_DIMS(-2)), a);
}

/* The diagonal 1, 2, 3, ... keeps the eigenvalues and singular values half a unit apart. */
static frit_op well_separated(scope *s, const matrices *m) {
  frit_op index = frit_iota(s->builder, frit_op_shape(m->off_diagonal).type, m->dims, -1);
  return with_diagonal(m, frit_add(index, frit_scalar_like(index, 1)));
}

static void offer_factor(scope *s, const matrices *m, frit_op op) {
  offer(s, inexact(op, 3, m->error));
}

static void offer_spectrum(scope *s, const matrices *m, frit_op op) {
  offer(s, inexact(op, m->size + 1, m->error * (m->size + 1)));
}

/* A vector's phase is arbitrary. */
static void offer_vectors(scope *s, const matrices *m, frit_op op) {
  offer(s, inexact(frit_abs(op), 1, 2 * m->error * (m->size + 1)));
}

static void qr(scope *s, const matrices *m) {
  frit_qr_result packed = frit_qr(near_identity(s, m));
  offer_factor(s, m, packed.q_and_r);
  offer_factor(s, m, packed.taus);
  if (m->rows >= m->columns && chance(s, 50))
    offer_factor(s, m, frit_householder_product(packed.q_and_r, packed.taus));
}

static void lu(scope *s, const matrices *m) {
  frit_lu_result factors = frit_lu(needing_pivots(s, m));
  offer_factor(s, m, factors.l_and_u);
  offer(s, exact(chance(s, 50) ? factors.pivots : factors.permutation));
}

static void svd(scope *s, const matrices *m) {
  frit_op a = well_separated(s, m);
  if (chance(s, 40)) {
    offer_spectrum(s, m, frit_svd_values(a));
    return;
  }
  frit_svd_result factors = frit_svd(a, m->rows == m->columns && chance(s, 50));
  offer_spectrum(s, m, factors.values);
  offer_vectors(s, m, factors.u);
  offer_vectors(s, m, factors.vh);
}

static void cholesky(scope *s, const matrices *m) {
  offer_factor(s, m, frit_cholesky(with_diagonal(m, frit_scalar_like(m->off_diagonal, 1))));
}

static void eigh(scope *s, const matrices *m) {
  frit_eigh_result factors = frit_eigh(well_separated(s, m));
  offer_spectrum(s, m, factors.values);
  if (chance(s, 60)) offer_vectors(s, m, factors.vectors);
}

static void slogdet(scope *s, const matrices *m) {
  frit_slogdet_result det = (chance(s, 50) ? frit_slogdet : frit_slogdet_lu)(needing_pivots(s, m));
  offer_spectrum(s, m, det.sign);
  offer_spectrum(s, m, det.logabsdet);
}

static void solve(scope *s, const matrices *m) {
  ir_list dims = {0};
  ir_list_extend(&dims, m->dims);
  dims.items[dims.count - 1] = ONE_OF(s, 1, 2, m->columns, s->generator->small[1]);
  value b =
      tame(obtain(s, frit_op_shape(m->off_diagonal).type, ir_view(&dims), NEED_TAMABLE), false);
  bool lower = chance(s, 50), unit_diagonal = chance(s, 30);
  frit_op x = chance(s, 60) ? frit_substitute(near_identity(s, m), b.op, lower, unit_diagonal)
                            : frit_solve(needing_pivots(s, m), b.op);
  offer(s, inexact(x, 2 * b.magnitude, 2 * (b.error.absolute + m->error * b.magnitude)));
}

/* A factorisation can work in the tile that an argument enters by, so this one is well conditioned
 * as it is given. */
static void factorise_argument(scope *s) {
  int64_t order = recipe_limited(s->generator->recipe, ONE_OF(s, 3, 6, 11));
  frit_type type = draw_type(s, IR_WIDE_FLOAT);
  frit_dims dims = FRIT_DIMS(s->generator->batch.extent, order, order);
  if (bound_count(s, dims) > most_elements(s) || s->generator->arg_count >= MOST_ARGS) return;
  ir_list bound = bound_dims(s, dims);
  test_array a = test_uniform(type, ir_view(&bound), 1 / (12.0 * (double)order),
                              1 / (4.0 * (double)order), test_next(&s->generator->rng));
  for (size_t i = 0; i < a.count; i++)
    if (i / (size_t)order % (size_t)order == i % (size_t)order) test_set(a, i, 1);
  frit_op x = argument(s, dims, a);
  frit_op packed = chance(s, 50) ? frit_qr(x).q_and_r : frit_lu(x).l_and_u;
  offer(s, inexact(packed, 3, 16 * (double)(order + 2) * test_epsilon(type)));
}

void step_factorise(scope *s) {
  enum { OBLONG_KINDS = 3 };
  static void (*const kinds[])(scope *, const matrices *) = {qr,   lu,      svd,   cholesky,
                                                             eigh, slogdet, solve, solve};
  if (!s->depth && !is_smooth(s) && s->generator->recipe.check != CHECK_VMAP && chance(s, 20)) {
    factorise_argument(s);
    return;
  }
  value x = tame(pick(s, IR_LAPACK, 2, NEED_TAMABLE), false);
  if (!builder_ok(s->builder)) return;
  int64_t rows = dims_of(x).items[rank_of(x) - 2], columns = dims_of(x).items[rank_of(x) - 1];
  if (is_runtime(rows) || is_runtime(columns)) return;
  int64_t kind = draw(s, 0, COUNT_OF(kinds) - 1), side = rows < columns ? rows : columns;
  if (kind >= OBLONG_KINDS) x.op = frit_slice_minor(x.op, FRIT_DIMS(0, 0), FRIT_DIMS(side, side));
  if (bound_count(s, dims_of(x)) * (double)side > most_elements(s) * (s->depth ? 1 : 15)) return;
  matrices m = squeeze(x);
  kinds[kind](s, &m);
}
