/* Hermitian eigendecomposition by two-sided Jacobi rotations. The matrix is kept as its strict
 * lower triangle, with the diagonal in the tile of values. */
#include "lower/emit/matrix/jacobi.h"

static plane read_plane(const jacobi *self, const idx *p, const idx *q) {
  const matrix_job *job = self->job;
  const view *diagonal = &job->results[0];
  return (plane){get(job, diagonal, p, NULL), get(job, diagonal, q, NULL),
                 get(job, &self->matrix.tile, q, p)};
}

/* Element (i, j), which if it lies `above` the diagonal is kept as its mirror image. */
static val get_mirrored(const jacobi *self, const idx *i, const idx *j, bool above) {
  const view *a = &self->matrix.tile;
  return above ? v_conj(self->job->e, get(self->job, a, j, i)) : get(self->job, a, i, j);
}

static void set_mirrored(const jacobi *self, const idx *i, const idx *j, bool above, val x) {
  set(self->job, &self->matrix.tile, above ? j : i, above ? i : j,
      above ? v_conj(self->job->e, x) : x);
}

static void rotate_plane(const jacobi *self, const idx *p, const idx *q, plane old, rotation turn) {
  const matrix_job *job = self->job;
  emitter *e = job->e;
  const view *diagonal = &job->results[0];
  set(job, diagonal, p, NULL, v_select(e, turn.needed, v_sub(e, old.pp, turn.shift), old.pp));
  set(job, diagonal, q, NULL, v_select(e, turn.needed, v_add(e, old.qq, turn.shift), old.qq));
  set(job, &self->matrix.tile, q, p, v_select(e, turn.needed, v_int(e, job->type, 0), old.qp));
  /* The other rows: those before p, between p and q, and after q. */
  const idx *bounds[] = {ix(e, -1), p, q, ix(e, self->order)};
  for (int part = 0; part < 3; part++)
    FOR_DEALT (e, i, ix_plus(e, bounds[part], 1), bounds[part + 1], job->unroll) {
      val x = get_mirrored(self, i, p, part < 1), y = get_mirrored(self, i, q, part < 2);
      rotate_pair(e, turn, &x, &y);
      set_mirrored(self, i, p, part < 1, x);
      set_mirrored(self, i, q, part < 2, y);
    }
  rotate_columns(job, &self->vectors, p, q, turn);
}

static scaling read_scaled_triangle(const matrix_job *job, const view *a) {
  emitter *e = job->e;
  const view *diagonal = &job->results[0];
  var size = size_new(job);
  FOR (e, i, ix(e, 0), ix(e, job->rows), job->unroll) {
    FOR (e, j, ix(e, 0), i, job->unroll) {
      val x = operand_element(job, 0, i, j);
      size_include(job, size, x);
      set(job, a, i, j, x);
    }
    val x = v_real(operand_element(job, 0, i, i));
    size_include(job, size, x);
    set(job, diagonal, i, NULL, x);
  }
  scaling scale = finite_scaling_for(job, var_get(e, size));
  FOR_DEALT (e, i, ix(e, 0), ix(e, job->rows), job->unroll) {
    FOR (e, j, ix(e, 0), i, job->unroll) set(job, a, i, j, v_mul(e, get(job, a, i, j), scale.down));
    set(job, diagonal, i, NULL, v_mul(e, get(job, diagonal, i, NULL), scale.down));
  }
  return scale;
}

void emit_eigh(const matrix_job *given) {
  const matrix_job sweeping = for_sweeping(*given), *job = &sweeping;
  emitter *e = job->e;
  int64_t n = job->rows;
  const view *values = &job->results[0];
  jacobi method = {
      .job = job,
      .order = n,
      .matrix = {new_tile(e, job->type, IR_EXTENTS(ir_fixed(n), ir_fixed(n)), job->lanes), n},
      .vectors = {job->results[1], stage_node(job->stage)->attrs->vectors ? n : 0},
      .noise = 1,
      .read = read_plane,
      .apply = rotate_plane};
  scaling scale = read_scaled_triangle(job, &method.matrix.tile);
  diagonalise(&method, scale);
  sort_spectrum(&method, false, &method.vectors, 1);
  FOR_DEALT (e, i, ix(e, 0), ix(e, n), job->unroll)
    set(job, values, i, NULL, v_mul(e, get(job, values, i, NULL), scale.up));
}
