/* Jacobi rotations, when to stop them, and sorting what they leave. */
#include "lower/emit/matrix/jacobi.h"

#include <float.h>

/* Convergence is quadratic, and takes under ten sweeps unless the matrix is graded. */
enum { MOST_SWEEPS = 40 };

matrix_job for_sweeping(matrix_job job) {
  job.unroll = job.schedule->unrolled_sweeps;
  return job;
}

scaling finite_scaling_for(const matrix_job *job, val size) {
  emitter *e = job->e;
  scaling scale = scaling_for(job, size);
  val largest = v_bitcast(e, size, job->real_type), zero = v_int(e, job->real_type, 0);
  return (scaling){v_fma(e, largest, zero, scale.down), v_fma(e, largest, zero, scale.up)};
}

void set_identity(const matrix_job *job, const column_set *columns, int64_t count, scaling scale) {
  emitter *e = job->e;
  val zero = v_sub(e, scale.up, scale.up);
  FOR_DEALT (e, i, ix(e, 0), ix(e, columns->rows), job->unroll)
    FOR (e, j, ix(e, 0), ix(e, count), job->unroll) {
      val x = v_add(e, zero, v_convert(e, ix_equal(e, i, j), job->real_type));
      set(job, &columns->tile, i, j, job->type == job->real_type ? x : v_complex(e, x, zero));
    }
}

/* 1 / sqrt(x) for a normal x, off the divider, which is many times slower on vectors. Halving the
 * bits comes within 4%, and each step sums the series of (1 - error)^(-1/2). */
static val inverse_root(emitter *e, val x) {
  static const double series[] = {1 / 2., 3 / 8., 5 / 16.};
  bool single = x.type == FRIT_F32;
  frit_type word = single ? FRIT_U32 : FRIT_U64;
  val half_bits = v_shr(e, v_bitcast(e, x, word), v_int(e, word, 1));
  val origin = v_int(e, word, single ? 0x5F376420 : INT64_C(0x5FE6EC8400000000));
  val y = v_bitcast(e, v_sub(e, origin, half_bits), x.type);
  for (int step = 0; step < 2; step++) {
    val error = v_fma(e, v_neg(e, v_mul(e, x, y)), y, v_int(e, x.type, 1));
    int term = single ? 1 : 2;
    val sum = v_float(e, x.type, series[term]);
    while (term--) sum = v_fma(e, sum, error, v_float(e, x.type, series[term]));
    y = v_fma(e, v_mul(e, y, error), sum, y);
  }
  return y;
}

/* qp is measured against its own diagonal, so that small values of a graded matrix are accurate.
 * Leaving it moves the values by only its square over their gap, which without vectors saves about
 * a sweep. The floor keeps squares normal. NaN needs no rotation. */
static val needs_rotation(const jacobi *self, plane x) {
  emitter *e = self->job->e;
  frit_type type = self->job->real_type;
  double epsilon = type == FRIT_F32 ? FLT_EPSILON : DBL_EPSILON, noise = self->noise * epsilon;
  val pp = v_abs(e, x.pp), qq = v_abs(e, x.qq);
  val limit = v_fma(e, v_mul(e, pp, qq), v_float(e, type, noise * noise),
                    v_float(e, type, type == FRIT_F32 ? 0x1p-104 : 0x1p-600));
  if (!self->vectors.rows) {
    val gap = v_abs(e, v_sub(e, x.qq, x.pp));
    limit = v_fma(e, v_mul(e, gap, v_min(e, pp, qq)), v_float(e, type, epsilon / 2), limit);
  }
  return v_gt(e, v_norm(e, x.qp), limit);
}

/* The smaller of the two angles, from cos 2t = |gap| / spread and sin 2t = 2 qp / spread. */
static rotation rotation_for(emitter *e, plane x, val needed) {
  val gap = v_sub(e, x.qq, x.pp), square = v_norm(e, x.qp), half = v_float(e, gap.type, 0.5);
  val per_spread = inverse_root(e, v_fma(e, gap, gap, v_mul(e, square, v_int(e, gap.type, 4))));
  val cos_squared = v_fma(e, v_mul(e, v_abs(e, gap), half), per_spread, half);
  val secant = inverse_root(e, cos_squared), toward_gap = v_copysign(e, per_spread, gap);
  return (rotation){.needed = needed,
                    .c = v_mul(e, cos_squared, secant),
                    .s = v_mul(e, v_mul(e, x.qp, toward_gap), secant),
                    .shift = v_mul(e, v_mul(e, square, toward_gap), v_mul(e, secant, secant))};
}

/* Pairs go by antidiagonals. That computes the same as going by rows, but successive rotations
 * share no column, so the processor overlaps them. Returns whether any lane changed. */
static val sweep(const jacobi *self) {
  emitter *e = self->job->e;
  var changed = var_new(e, v_int(e, FRIT_BOOL, false), 1);
  FOR (e, sum, ix(e, 1), ix(e, 2 * self->order - 2), self->job->unroll) {
    const idx *first = ix_plus(e, ix_div(e, sum, ix(e, 2)), 1);
    FOR (e, q, first, ix_min(e, ix_plus(e, sum, 1), ix(e, self->order)), self->job->unroll) {
      const idx *p = ix_sub(e, sum, q);
      plane x = self->read(self, p, q);
      val needed = needs_rotation(self, x);
      WHEN (e, any_active(e, needed)) {
        self->apply(self, p, q, x, rotation_for(e, x, needed));
        var_set(e, changed, v_int(e, FRIT_BOOL, true));
      }
    }
  }
  return var_get(e, changed);
}

void diagonalise(const jacobi *self, scaling scale) {
  emitter *e = self->job->e;
  set_identity(self->job, &self->vectors, self->order, scale);
  if (self->order < 2) return;
  var left = var_new(e, v_int(e, FRIT_I32, MOST_SWEEPS), 1);
  REPEAT (e, sweeps) {
    val changed = sweep(self), remaining = v_sub(e, var_get(e, left), v_int(e, FRIT_I32, 1));
    var_set(e, left, remaining);
    keep_going_if(&sweeps, v_and(e, changed, v_gt(e, remaining, v_int(e, FRIT_I32, 0))));
  }
}

void rotate_pair(emitter *e, rotation turn, val *p, val *q) {
  val x = *p, y = *q;
  *p = v_select(e, turn.needed, v_fma(e, v_neg(e, turn.s), y, v_mul(e, x, turn.c)), x);
  *q = v_select(e, turn.needed, v_fma(e, v_conj(e, turn.s), x, v_mul(e, y, turn.c)), y);
}

void rotate_columns(const matrix_job *job, const column_set *columns, const idx *p, const idx *q,
                    rotation turn) {
  emitter *e = job->e;
  FOR_DEALT (e, i, ix(e, 0), ix(e, columns->rows), job->unroll) {
    val x = get(job, &columns->tile, i, p), y = get(job, &columns->tile, i, q);
    rotate_pair(e, turn, &x, &y);
    set(job, &columns->tile, i, p, x);
    set(job, &columns->tile, i, q, y);
  }
}

static void swap_if(const matrix_job *job, val condition, const view *tile, const idx *const *a,
                    const idx *const *b) {
  emitter *e = job->e;
  val x = load(e, tile, a), y = load(e, tile, b);
  store(e, tile, a, v_select(e, condition, y, x));
  store(e, tile, b, v_select(e, condition, x, y));
}

void sort_spectrum(const jacobi *self, bool descending, const column_set *sets, size_t count) {
  const matrix_job *job = self->job;
  emitter *e = job->e;
  const view *values = &job->results[0];
  FOR (e, q, ix(e, 1), ix(e, self->order), self->job->unroll)
    FOR_DOWN (e, p, ix(e, 0), q, self->job->unroll) {
      const idx *next = ix_plus(e, p, 1);
      val x = get(job, values, p, NULL), y = get(job, values, next, NULL);
      val wrong = descending ? v_lt(e, x, y) : v_gt(e, x, y);
      swap_if(job, wrong, values, &p, &next);
      for (size_t s = 0; s < count; s++)
        FOR_DEALT (e, i, ix(e, 0), ix(e, sets[s].rows), job->unroll)
          swap_if(job, wrong, &sets[s].tile, (const idx *[]){i, p}, (const idx *[]){i, next});
    }
}
