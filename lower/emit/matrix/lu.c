/* LU with partial pivoting. Each lane has its own pivot row. A matrix in registers swaps rows by
 * selects; one in a tile swaps them lane by lane, and is factored a panel at a time. */
#include "lower/emit/matrix/matrix.h"

#include <float.h>

/* As in LAPACK, a complex number's size is |re| + |im|. */
static val pivot_size(emitter *e, val x) {
  val size = v_abs(e, v_real(x));
  return x.imag ? v_add(e, size, v_abs(e, v_imag(e, x))) : size;
}

static val find_pivot(const matrix_job *job, const view *a, const idx *k) {
  emitter *e = job->e;
  frit_type index_type = ir_integer_type(ir_type_bits(job->real_type), true);
  var row = var_new(e, ix_value(e, k, index_type), job->lanes);
  var largest = var_new(e, pivot_size(e, get(job, a, k, k)), job->lanes);
  FOR (e, i, ix_plus(e, k, 1), ix(e, job->rows), job->unroll) {
    val size = pivot_size(e, get(job, a, i, k)), so_far = var_get(e, largest);
    val larger = v_gt(e, size, so_far), here = ix_value(e, i, index_type);
    var_set(e, row, v_select(e, larger, here, var_get(e, row)));
    var_set(e, largest, v_max(e, size, so_far));
  }
  return var_get(e, row);
}

static val is_row(emitter *e, val pivot, const idx *i) {
  return v_eq(e, pivot, ix_value(e, i, pivot.type));
}

/* Swaps row `k` with the pivot's in column `j`, by trying every row. */
static void swap_by_rows(const matrix_job *job, const view *a, const idx *k, val pivot,
                         const idx *j) {
  emitter *e = job->e;
  val old = get(job, a, k, j), top = old;
  FOR (e, i, ix_plus(e, k, 1), ix(e, job->rows), true) {
    val here = is_row(e, pivot, i), x = get(job, a, i, j);
    top = v_select(e, here, x, top);
    set(job, a, i, j, v_select(e, here, old, x));
  }
  set(job, a, k, j, top);
}

/* The same by going to each lane's row. */
static void swap_by_lanes(const matrix_job *job, const view *a, const idx *k,
                          const idx *const *pivot_rows, const idx *j) {
  emitter *e = job->e;
  val old = get(job, a, k, j), top = old;
  int picks[V_MAX_LANES];
  for (int lane = 0; lane < job->lanes; lane++) {
    for (int i = 0; i < job->lanes; i++) picks[i] = i == lane ? job->lanes + i : i;
    val x = get(job, a, pivot_rows[lane], j);
    top = v_shuffle(e, top, x, picks, job->lanes);
    set(job, a, pivot_rows[lane], j, v_shuffle(e, x, old, picks, job->lanes));
  }
  set(job, a, k, j, top);
}

static bool wants_permutation(const matrix_job *job) {
  const plan_value *permutation = stage_result(job->stage, 2);
  return permutation->is_root || permutation->readers.count;
}

static void bring_pivot_up(const matrix_job *job, const idx *k) {
  emitter *e = job->e;
  const view *a = &job->results[0], *permutation = &job->results[2];
  val pivot = find_pivot(job, a, k);
  set(job, &job->results[1], k, NULL, v_convert(e, pivot, FRIT_I32));
  if (job->unroll) {
    if (wants_permutation(job)) swap_by_rows(job, permutation, k, pivot, NULL);
    FOR (e, j, ix(e, 0), ix(e, job->columns), true) swap_by_rows(job, a, k, pivot, j);
    return;
  }
  const idx *rows[V_MAX_LANES];
  for (int lane = 0; lane < job->lanes; lane++)
    rows[lane] = ix_counter(e, v_part(e, pivot, lane, 1), 0, job->rows - 1);
  if (wants_permutation(job)) swap_by_lanes(job, permutation, k, rows, NULL);
  FOR_DEALT (e, j, ix(e, 0), ix(e, job->columns), false) swap_by_lanes(job, a, k, rows, j);
}

/* 1 / a[k][k], or 1 if that is 0. A subnormal pivot has no reciprocal, so it and the column below
 * it are scaled up first. */
static val inverse_of_pivot(const matrix_job *job, const view *a, const idx *k) {
  emitter *e = job->e;
  bool single = job->real_type == FRIT_F32;
  val pivot = get(job, a, k, k), size = pivot_size(e, pivot), unit = v_int(e, job->type, 1);
  val tiny = v_lt(e, size, v_float(e, job->real_type, single ? FLT_MIN : DBL_MIN));
  var divisor = var_new(e, pivot, job->lanes);
  RARELY(e, any_active(e, tiny)) {
    val boost =
        v_select(e, tiny, v_float(e, size.type, single ? 0x1p24 : 0x1p53), v_int(e, size.type, 1));
    var_set(e, divisor,
            v_select(e, v_eq(e, size, v_int(e, size.type, 0)), unit, v_mul(e, pivot, boost)));
    FOR_DEALT (e, i, ix_plus(e, k, 1), ix(e, job->rows), job->unroll)
      set(job, a, i, k, v_mul(e, get(job, a, i, k), boost));
  }
  return v_div(e, unit, var_get(e, divisor));
}

/* Factors `width` columns from `first` on, and leaves those after them to update_rest. */
static void factor_panel(const matrix_job *job, const view *a, const idx *first, int64_t width,
                         int64_t steps) {
  emitter *e = job->e;
  val *top = RT_NEW(e->arena, val, (size_t)width);
  for (int64_t step = 0; step < steps; step++) {
    const idx *k = ix_plus(e, first, step);
    read_ahead(job->kernel, k, job->rows < job->columns ? job->rows : job->columns);
    bring_pivot_up(job, k);
    if (k == ix(e, job->rows - 1)) return;
    val inverse = inverse_of_pivot(job, a, k);
    for (int64_t c = step + 1; c < width; c++)
      top[c] = v_neg(e, get(job, a, k, ix_plus(e, first, c)));
    FOR_DEALT (e, i, ix_plus(e, k, 1), ix(e, job->rows), job->unroll) {
      val factor = v_mul(e, get(job, a, i, k), inverse);
      set(job, a, i, k, factor);
      for (int64_t c = step + 1; c < width; c++) {
        const idx *j = ix_plus(e, first, c);
        set(job, a, i, j, v_fma(e, factor, top[c], get(job, a, i, j)));
      }
    }
  }
}

/* From `count` rows, to the right of the panel, takes their multiples of its first `depth` rows. */
static void eliminate(const matrix_job *job, const view *a, const idx *first, int width, int depth,
                      const idx *row, int count) {
  emitter *e = job->e;
  val factors[MOST_BUNDLED][MOST_BUNDLED], above[MOST_BUNDLED];
  for (int r = 0; r < count; r++)
    for (int p = 0; p < depth; p++)
      factors[r][p] = v_neg(e, get(job, a, ix_plus(e, row, r), ix_plus(e, first, p)));
  FOR_DEALT (e, j, ix_plus(e, first, width), ix(e, job->columns), false) {
    for (int p = 0; p < depth; p++) above[p] = get(job, a, ix_plus(e, first, p), j);
    for (int r = 0; r < count; r++) {
      val x = get(job, a, ix_plus(e, row, r), j);
      for (int p = 0; p < depth; p++) x = v_fma(e, factors[r][p], above[p], x);
      set(job, a, ix_plus(e, row, r), j, x);
    }
  }
}

static void update_rest(const matrix_job *job, const view *a, const idx *first, int width) {
  emitter *e = job->e;
  for (int r = 1; r < width; r++) eliminate(job, a, first, width, r, ix_plus(e, first, r), 1);
  loop rows = dealt_over(e, ix_plus(e, first, width), ix(e, job->rows), false);
  if (width > 1 && rows.lanes == 1) rows.step = job->schedule->panel_rows;
  while (loop_next(&rows))
    eliminate(job, a, first, width, width, rows.index,
              rows.lanes > 1 ? 1 : (int)rows.span->constant);
}

void emit_lu(const matrix_job *job) {
  emitter *e = job->e;
  const view *a = &job->results[0];
  int64_t steps = job->rows < job->columns ? job->rows : job->columns;
  read_columns(job, a, 0, job->columns);
  if (wants_permutation(job))
    FOR_DEALT (e, i, ix(e, 0), ix(e, job->rows), job->unroll)
      set(job, &job->results[2], i, NULL, ix_value(e, i, FRIT_I32));
  if (job->unroll) {
    factor_panel(job, a, ix(e, 0), job->columns, steps);
    return;
  }
  int width = job->schedule->panel;
  int64_t panels = width > 1 ? steps / width : 0;
  FOR (e, panel, ix(e, 0), ix(e, panels), false) {
    factor_panel(job, a, ix_times(e, panel, width), width, width);
    update_rest(job, a, ix_times(e, panel, width), width);
  }
  FOR (e, k, ix(e, panels * width), ix(e, steps), false) {
    factor_panel(job, a, k, 1, 1);
    update_rest(job, a, k, 1);
  }
}
