/* SVD by one-sided Jacobi rotations. They make the columns of A V orthogonal, and the lengths of
 * those are the values. U is the Q of their QR, which unlike dividing by the lengths stays
 * orthonormal at any rank, and extends to a full basis. A wide matrix is transposed first. */
#include "lower/emit/matrix/jacobi.h"

#include <math.h>

static view transposed(emitter *e, view tile) {
  const idx **strides = RT_NEW(e->arena, const idx *, 2);
  strides[0] = tile.strides[1];
  strides[1] = tile.strides[0];
  tile.strides = strides;
  return tile;
}

/* A plane of A^H A. */
static plane read_plane(const jacobi *self, const idx *p, const idx *q) {
  const matrix_job *job = self->job;
  emitter *e = job->e;
  const view *a = &self->matrix.tile;
  val x = get(job, a, ix(e, 0), p), y = get(job, a, ix(e, 0), q);
  var pp = var_new(e, v_norm(e, x), job->lanes), qq = var_new(e, v_norm(e, y), job->lanes);
  var qp = var_new(e, v_mul(e, v_conj(e, y), x), job->lanes);
  FOR (e, i, ix(e, 1), ix(e, self->matrix.rows), job->unroll) {
    x = get(job, a, i, p);
    y = get(job, a, i, q);
    add_norm(e, pp, x);
    add_norm(e, qq, y);
    var_set(e, qp, v_fma(e, v_conj(e, y), x, var_get(e, qp)));
  }
  return (plane){var_get(e, pp), var_get(e, qq), var_get(e, qp)};
}

/* The vectors are kept as conj(V), which is the transpose of the result V^H. */
static void rotate_plane(const jacobi *self, const idx *p, const idx *q, plane old, rotation turn) {
  (void)old;
  rotate_columns(self->job, &self->matrix, p, q, turn);
  turn.s = v_conj(self->job->e, turn.s);
  rotate_columns(self->job, &self->vectors, p, q, turn);
}

static void include_column(const jacobi *self, var size, const idx *j) {
  const matrix_job *job = self->job;
  FOR (job->e, i, ix(job->e, 0), ix(job->e, self->matrix.rows), job->unroll)
    size_include(job, size, get(job, &self->matrix.tile, i, j));
}

static scaling scale_matrix(const jacobi *self) {
  const matrix_job *job = self->job;
  emitter *e = job->e;
  const view *a = &self->matrix.tile;
  var size = size_new(job);
  FOR (e, j, ix(e, 0), ix(e, self->order), job->unroll) include_column(self, size, j);
  scaling scale = finite_scaling_for(job, var_get(e, size));
  FOR_DEALT (e, j, ix(e, 0), ix(e, self->order), job->unroll)
    FOR (e, i, ix(e, 0), ix(e, self->matrix.rows), job->unroll)
      set(job, a, i, j, v_mul(e, get(job, a, i, j), scale.down));
  return scale;
}

/* Scaled again, since the squares of a short column may underflow. */
static val column_length(const jacobi *self, const idx *j) {
  const matrix_job *job = self->job;
  emitter *e = job->e;
  var size = size_new(job), sum = var_new(e, v_int(e, job->real_type, 0), job->lanes);
  include_column(self, size, j);
  scaling scale = scaling_for(job, var_get(e, size));
  FOR (e, i, ix(e, 0), ix(e, self->matrix.rows), job->unroll)
    add_norm(e, sum, v_mul(e, get(job, &self->matrix.tile, i, j), scale.down));
  return v_mul(e, v_sqrt(e, var_get(e, sum)), scale.up);
}

/* With the longest column first, R is diagonal to within rounding. Its signs go into `u`. */
static void form_basis(const jacobi *self, scaling scale, const view *u, int64_t columns) {
  const matrix_job *job = self->job;
  emitter *e = job->e;
  const view *a = &self->matrix.tile;
  int64_t rows = self->matrix.rows;
  view taus = new_tile(e, job->type, IR_EXTENTS(ir_fixed(self->order)), job->lanes);
  set_identity(job, &(column_set){*u, rows}, columns, scale);
  FOR (e, k, ix(e, 0), ix(e, self->order), job->unroll) {
    val tau = make_reflector(job, a, k, rows);
    set(job, &taus, k, NULL, tau);
    apply_reflector(job, (reflector){a, k, rows, v_conj(e, tau)}, a, ix_plus(e, k, 1), self->order);
    val one = get(job, u, k, k);
    val negative = v_lt(e, v_real(get(job, a, k, k)), v_int(e, job->real_type, 0));
    set(job, u, k, k, v_select(e, negative, v_neg(e, one), one));
  }
  FOR_DOWN (e, k, ix(e, 0), ix(e, self->order), job->unroll)
    apply_reflector(job, (reflector){a, k, rows, get(job, &taus, k, NULL)}, u, k, columns);
}

void emit_svd(const matrix_job *given) {
  const matrix_job sweeping = for_sweeping(*given), *job = &sweeping;
  emitter *e = job->e;
  const ir_attrs *attrs = stage_node(job->stage)->attrs;
  bool wide = job->rows < job->columns;
  int64_t rows = wide ? job->columns : job->rows, order = wide ? job->rows : job->columns;
  const view *values = &job->results[0];
  view a = new_tile(e, job->type, IR_EXTENTS(ir_fixed(job->rows), ir_fixed(job->columns)),
                    job->lanes),
       u = {0};
  jacobi method = {.job = job,
                   .order = order,
                   .matrix = {wide ? transposed(e, a) : a, rows},
                   .noise = sqrt((double)rows),
                   .read = read_plane,
                   .apply = rotate_plane};
  if (attrs->vectors) {
    view left = job->results[1], right = transposed(e, job->results[2]);
    u = wide ? right : left;
    method.vectors = (column_set){wide ? left : right, order};
  }
  read_columns(job, &a, 0, job->columns);
  scaling scale = scale_matrix(&method);
  diagonalise(&method, scale);
  FOR_DEALT (e, j, ix(e, 0), ix(e, order), job->unroll)
    set(job, values, j, NULL, column_length(&method, j));
  sort_spectrum(&method, true, (column_set[]){method.matrix, method.vectors},
                attrs->vectors ? 2 : 0);
  FOR_DEALT (e, j, ix(e, 0), ix(e, order), job->unroll)
    set(job, values, j, NULL, v_mul(e, get(job, values, j, NULL), scale.up));
  if (attrs->vectors) form_basis(&method, scale, &u, attrs->full_matrices ? rows : order);
}
