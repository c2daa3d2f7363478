/* Householder QR in LAPACK's convention, and forming Q from its reflectors. */
#include "lower/emit/matrix/matrix.h"

/* The sum of squares of column `k` from the diagonal down, leaving out the real part of the
 * diagonal element. */
static val squares_below(const matrix_job *job, const view *a, const idx *k, int64_t rows) {
  emitter *e = job->e;
  val alpha = get(job, a, k, k);
  var sum = var_new(e, alpha.imag ? v_norm(e, v_imag(e, alpha)) : v_float(e, job->real_type, -0.0),
                    job->lanes);
  FOR (e, i, ix_plus(e, k, 1), ix(e, rows), job->unroll) add_norm(e, sum, get(job, a, i, k));
  return var_get(e, sum);
}

/* What turns a column into a reflector: its new head, and a factor for the rest. */
typedef struct householder {
  var beta, factor, tau;
} householder;

/* beta takes the sign opposite to alpha's, so that alpha - beta does not cancel. */
static void solve_reflector(emitter *e, householder h, val alpha, val squares) {
  val minus_beta = v_copysign(e, v_sqrt(e, squares), v_real(alpha));
  val gap = v_add(e, alpha, v_convert(e, minus_beta, alpha.type)), one = v_int(e, squares.type, 1);
  var_set(e, h.factor,
          gap.imag ? v_mul(e, v_conj(e, gap), v_div(e, one, v_norm(e, gap))) : v_div(e, one, gap));
  var_set(e, h.tau, v_div(e, gap, minus_beta));
  var_set(e, h.beta, v_convert(e, v_neg(e, minus_beta), alpha.type));
}

/* The same for any column. Lanes that are not `safe` first bring theirs near 1. */
static void solve_with_scaling(const matrix_job *job, householder h, const view *a, const idx *k,
                               int64_t rows, val safe) {
  emitter *e = job->e;
  val alpha = get(job, a, k, k), zero = v_int(e, job->type, 0), one = v_int(e, job->real_type, 1);
  var size = size_new(job);
  FOR (e, i, ix_plus(e, k, 1), ix(e, rows), job->unroll) size_include(job, size, get(job, a, i, k));
  if (alpha.imag) size_include(job, size, v_imag(e, alpha));
  val reflects = v_ne(e, var_get(e, size), v_int(e, size.type, 0));
  size_include(job, size, v_real(alpha));
  scaling scale = scaling_for(job, var_get(e, size));
  val down = v_select(e, safe, one, scale.down), up = v_select(e, safe, one, scale.up);
  FOR_DEALT (e, i, k, ix(e, rows), job->unroll)
    set(job, a, i, k, v_mul(e, get(job, a, i, k), down));
  val head = get(job, a, k, k);
  solve_reflector(e, h, head, v_fma(e, v_real(head), v_real(head), squares_below(job, a, k, rows)));
  var_set(e, h.beta, v_select(e, reflects, v_mul(e, var_get(e, h.beta), up), alpha));
  var_set(e, h.factor, v_select(e, reflects, var_get(e, h.factor), zero));
  var_set(e, h.tau, v_select(e, reflects, var_get(e, h.tau), zero));
}

val make_reflector(const matrix_job *job, const view *a, const idx *k, int64_t rows) {
  emitter *e = job->e;
  const idx *below = ix_plus(e, k, 1), *end = ix(e, rows);
  val alpha = get(job, a, k, k), zero = v_int(e, job->type, 0);
  if (below == end && !alpha.imag) return zero;
  householder h = {var_new(e, zero, job->lanes), var_new(e, zero, job->lanes),
                   var_new(e, zero, job->lanes)};
  val tail = squares_below(job, a, k, rows), squares = v_fma(e, v_real(alpha), v_real(alpha), tail);
  solve_reflector(e, h, alpha, squares);
  /* A sum of squares this far inside the range has lost nothing to its ends. */
  double limit = job->real_type == FRIT_F32 ? 0x1p80 : 0x1p900;
  val safe = v_gt(e, tail, v_float(e, tail.type, 1 / limit));
  safe = v_and(e, safe, v_lt(e, squares, v_float(e, tail.type, limit)));
  RARELY(e, any_active(e, v_not(e, safe))) solve_with_scaling(job, h, a, k, rows, safe);
  set(job, a, k, k, var_get(e, h.beta));
  FOR_DEALT (e, i, below, end, job->unroll)
    set(job, a, i, k, v_mul(e, get(job, a, i, k), var_get(e, h.factor)));
  return var_get(e, h.tau);
}

static void reflect_columns(const matrix_job *job, reflector h, const view *target,
                            bundle columns) {
  emitter *e = job->e;
  const idx *below = ix_plus(e, h.k, 1), *end = ix(e, h.rows);
  val zero = v_int(e, job->type, 0), steps[MOST_BUNDLED], row[MOST_BUNDLED];
  var sums[MOST_BUNDLED];
  for (int c = 0; c < columns.count; c++)
    sums[c] = var_new(e, get(job, target, h.k, columns.at[c]), job->lanes);
  FOR (e, i, below, end, job->unroll) {
    val v = v_conj(e, get(job, h.vectors, i, h.k));
    for (int c = 0; c < columns.count; c++)
      var_set(e, sums[c], v_fma(e, v, get(job, target, i, columns.at[c]), var_get(e, sums[c])));
  }
  for (int c = 0; c < columns.count; c++) {
    /* With tau = 0 nothing happens, even to a column that is not finite. */
    steps[c] =
        v_select(e, v_ne(e, h.tau, zero), v_mul(e, v_neg(e, h.tau), var_get(e, sums[c])), zero);
    row[c] = v_add(e, get(job, target, h.k, columns.at[c]), steps[c]);
  }
  for (int c = 0; c < columns.count; c++) set(job, target, h.k, columns.at[c], row[c]);
  FOR (e, i, below, end, job->unroll) {
    val v = get(job, h.vectors, i, h.k);
    for (int c = 0; c < columns.count; c++)
      row[c] = v_fma(e, v, steps[c], get(job, target, i, columns.at[c]));
    for (int c = 0; c < columns.count; c++) set(job, target, i, columns.at[c], row[c]);
  }
}

void apply_reflector(const matrix_job *job, reflector h, const view *target, const idx *first,
                     int64_t end) {
  emitter *e = job->e;
  FOR_DEALT (e, number, ix(e, 0), bundle_count(job, first, end), job->unroll)
    reflect_columns(job, h, target, bundle_at(job, number, first, end));
}

void emit_qr(const matrix_job *job) {
  emitter *e = job->e;
  const view *a = &job->results[0];
  /* In registers, the other columns are best loaded only once the first reflector is there. */
  int64_t steps = job->rows < job->columns ? job->rows : job->columns,
          early = job->unroll ? 1 : job->columns;
  read_columns(job, a, 0, early);
  FOR (e, k, ix(e, 0), ix(e, steps), job->unroll) {
    read_ahead(job->kernel, k, steps);
    val tau = make_reflector(job, a, k, job->rows);
    set(job, &job->results[1], k, NULL, tau);
    if (k == ix(e, 0)) read_columns(job, a, early, job->columns);
    apply_reflector(job, (reflector){a, k, job->rows, v_conj(e, tau)}, a, ix_plus(e, k, 1),
                    job->columns);
  }
}

/* Applies the reflectors to the identity, last first, so that each leaves earlier columns alone. */
void emit_householder_product(const matrix_job *job) {
  emitter *e = job->e;
  const view *q = &job->results[0];
  view reflectors =
      new_tile(e, job->type, IR_EXTENTS(ir_fixed(job->rows), ir_fixed(job->columns)), job->lanes);
  read_columns(job, &reflectors, 0, job->columns);
  FOR_DEALT (e, i, ix(e, 0), ix(e, job->rows), job->unroll)
    FOR (e, j, ix(e, 0), ix(e, job->columns), job->unroll)
      set(job, q, i, j, v_convert(e, ix_equal(e, i, j), job->type));
  FOR_DOWN (e, k, ix(e, 0), ix(e, ir_fixed_size_of(stage_operand(job->stage, 1)->value, -1)),
            job->unroll)
    apply_reflector(job, (reflector){&reflectors, k, job->rows, operand_element(job, 1, k, NULL)},
                    q, k, job->columns);
}
