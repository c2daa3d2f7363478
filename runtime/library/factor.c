/* Factorisations of one matrix that are a single call of LAPACK or BLAS. */
#include "runtime/library/typed.h"

#include <math.h>
#include <string.h>

static bool all_finite(const rt_problem *p, const void *array, int64_t first, int64_t count) {
  bool finite = true;
  for (int64_t i = first * parts(p); i < (first + count) * parts(p); i++)
    finite &= isfinite(number_at(p, array, i)) != 0;
  return finite;
}

static void fill_nan(const rt_problem *p, void *array, int64_t numbers) {
  for (int64_t i = 0; i < numbers; i++) {
    if (rt_is_single(p->type))
      ((float *)array)[i] = NAN;
    else
      ((double *)array)[i] = NAN;
  }
}

static void load_matrix(const rt_problem *p) {
  rt_transpose(p->services,
               &(rt_transposition){p->type, p->m, p->n, p->buffers[0], p->n, p->matrix, p->stride});
}

static void store_matrix(const rt_problem *p, void *result) {
  rt_transpose(p->services,
               &(rt_transposition){p->type, p->n, p->m, p->matrix, p->stride, result, p->n});
}

void rt_qr(const rt_problem *p) {
  load_matrix(p);
  int info = 0;
  LAPACK(p, geqrf, &p->m, &p->n, p->matrix, &p->stride, p->buffers[2], p->work, &p->work_count,
         &info);
  store_matrix(p, p->buffers[1]);
}

void rt_householder_product(const rt_problem *p) {
  const void *taus = p->buffers[1];
  load_matrix(p);
  int info = 0;
  LAPACK(p, orgqr, &p->m, &p->n, &p->k, p->matrix, &p->stride, taus, p->work, &p->work_count,
         &info);
  store_matrix(p, p->buffers[2]);
}

/* Read in column-major order, a's lower triangle is the upper triangle of conj(a), whose factor U
 * is L transposed. So nothing needs transposing. */
void rt_cholesky(const rt_problem *p) {
  int64_t n = p->n;
  void *l = p->buffers[1];
  for (int64_t row = 0; row < n; row++) {
    size_t start = bytes_of(p, row, n), kept = bytes_of(p, 1, row + 1);
    memcpy((char *)l + start, (const char *)p->buffers[0] + start, kept);
    memset((char *)l + start + kept, 0, bytes_of(p, 1, n) - kept);
  }
  int info = 0;
  LAPACK(p, potrf, "U", &p->n, l, &p->n, &info, 1);
  bool definite = info == 0;
  /* OpenBLAS takes a NaN for positive. */
  for (int64_t i = 0; i < n; i++) definite &= number_at(p, l, (i * n + i) * parts(p)) > 0;
  if (!definite) fill_nan(p, l, n * n * parts(p));
}

void rt_substitute(const rt_problem *p) {
  const void *a = p->buffers[0];
  void *x = memcpy(p->buffers[2], p->buffers[1], bytes_of(p, p->m, p->n));
  enum CBLAS_UPLO half = p->flags & RT_LOWER ? CblasLower : CblasUpper;
  enum CBLAS_DIAG diagonal = p->flags & RT_UNIT_DIAGONAL ? CblasUnit : CblasNonUnit;
#define TRSV(SCALAR) CblasRowMajor, half, CblasNoTrans, diagonal, p->m, a, p->m, x, 1
#define TRSM(SCALAR)                                                                               \
  CblasRowMajor, CblasLeft, half, CblasNoTrans, diagonal, p->m, p->n, SCALAR(1), a, p->m, x, p->n
  if (p->n == 1)
    CBLAS(p, trsv, TRSV);
  else
    CBLAS(p, trsm, TRSM);
}

static bool try_eigh(const rt_problem *p, char job) {
  int64_t n = p->n;
  for (int64_t row = 0; row < n; row++)
    if (!all_finite(p, p->buffers[0], row * n, row + 1)) return false;
  load_matrix(p);
  int integers = 3 + 5 * p->n, info = 0;
#define EIGH &job, "L", &p->n, p->matrix, &p->stride, p->buffers[1], p->work, &p->work_count
  if (rt_is_complex(p->type))
    LAPACK(p, heevd, EIGH, p->real_work, &p->real_work_count, p->integer_work, &integers, &info, 1,
           1);
  else
    LAPACK(p, syevd, EIGH, p->integer_work, &integers, &info, 1, 1);
  return info == 0;
}

void rt_eigh(const rt_problem *p) {
  bool vectors = p->flags & RT_VECTORS;
  if (try_eigh(p, vectors ? 'V' : 'N')) {
    if (vectors) store_matrix(p, p->buffers[2]);
    return;
  }
  fill_nan(p, p->buffers[1], p->n);
  if (vectors) fill_nan(p, p->buffers[2], parts(p) * p->n * p->n);
}

/* LAPACK sees a's transpose. Its U and VT, read in row-major order, are then a's vh and u. */
static bool try_svd(const rt_problem *p, char job, int u_columns) {
  if (!all_finite(p, p->buffers[0], 0, (int64_t)p->m * p->n)) return false;
  memcpy(p->matrix, p->buffers[0], bytes_of(p, p->m, p->n));
  int info = 0;
#define GESDD                                                                                      \
  &job, &p->n, &p->m, p->matrix, &p->n, p->buffers[1], p->buffers[3], &p->n, p->buffers[2],        \
      &u_columns, p->work, &p->work_count
  if (rt_is_complex(p->type))
    LAPACK(p, complex_gesdd, GESDD, p->real_work, p->integer_work, &info, 1);
  else
    LAPACK(p, real_gesdd, GESDD, p->integer_work, &info, 1);
  return info == 0;
}

void rt_svd(const rt_problem *p) {
  bool vectors = p->flags & RT_VECTORS, full = p->flags & RT_FULL_MATRICES;
  int u_columns = full ? p->m : p->k, vh_rows = full ? p->n : p->k;
  char job = full ? 'A' : 'S';
  if (try_svd(p, vectors ? job : 'N', u_columns)) return;
  fill_nan(p, p->buffers[1], p->k);
  if (!vectors) return;
  fill_nan(p, p->buffers[2], parts(p) * p->m * u_columns);
  fill_nan(p, p->buffers[3], parts(p) * vh_rows * p->n);
}
