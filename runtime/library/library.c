/* The library service: each routine's buffers and workspace, and whose threads run it. */
#include "runtime/library/library.h"

#include "runtime/error.h"
#include "runtime/library/openblas.h"
#include "runtime/pool.h"

#include <inttypes.h>
#include <string.h>

/* More than any LAPACK's block size, and room for the triangular factor of one block. */
enum { BLOCK = 64, BLOCK_FACTOR = (BLOCK + 1) * BLOCK };

/* The multiply-adds from which threads help a single matrix. */
#define WORK_FOR_THREADS_WITHIN 16e6

typedef struct recipe {
  rt_routine_fn *routine;
  int64_t m, n, k;
  int64_t bytes[4]; /* of each buffer, for one matrix; 0 for one that is absent */
  int64_t stride;
  int64_t matrix, work, real_work, integer_work; /* lengths of the workspace's parts */
} recipe;

/* The lengths are at least the minimums that LAPACK documents for the real and complex routines. */
static void size_eigh(recipe *r, bool vectors, bool is_complex) {
  int64_t n = r->n, squares = vectors ? 2 * n * n : 0;
  r->work = squares + (6 + BLOCK) * n + BLOCK_FACTOR;
  r->real_work = is_complex ? squares + 5 * n + 1 : 0;
  r->integer_work = 5 * n + 3;
}

static void size_svd(recipe *r, bool vectors, bool is_complex) {
  int64_t k = r->k, longer = MAX(r->m, r->n), square = vectors ? k * k : 0;
  r->work = 4 * square + (10 + BLOCK) * (k + longer) + BLOCK_FACTOR;
  r->real_work = is_complex ? 5 * square + (vectors ? 2 * longer * k : 0) + 7 * k : 0;
  r->integer_work = 8 * k;
}

static void set_buffers(recipe *r, rt_routine_fn *routine, int64_t a, int64_t b, int64_t c,
                        int64_t d) {
  r->routine = routine;
  r->bytes[0] = a, r->bytes[1] = b, r->bytes[2] = c, r->bytes[3] = d;
}

static recipe recipe_for(const rt_library_call *call) {
  bool square = call->routine == RT_CHOLESKY || call->routine == RT_EIGH;
  int64_t n = call->n, m = square ? n : call->m;
  int64_t k = call->routine == RT_HOUSEHOLDER_PRODUCT ? call->k : MIN(m, n);
  bool is_complex = rt_is_complex((frit_type)call->type);
  bool vectors = call->flags & RT_VECTORS, full = call->flags & RT_FULL_MATRICES;
  int64_t size = (int64_t)frit_type_size((frit_type)call->type),
          real = is_complex ? size / 2 : size;
  int64_t whole = m * n * size, index = sizeof(int32_t), line = RT_CACHE_LINE / size;
  /* Columns an odd number of cache lines apart never crowd into a few cache sets. */
  recipe r = {.m = m, .n = n, .k = k, .stride = m < BLOCK ? m : (howmany(m, line) | 1) * line};
  r.matrix = r.stride * n;
  switch ((rt_routine)call->routine) {
  case RT_MATMUL: r.matrix = 0; break;
  case RT_QR:
    set_buffers(&r, rt_qr, whole, whole, k * size, 0);
    r.work = BLOCK * n;
    break;
  case RT_HOUSEHOLDER_PRODUCT:
    set_buffers(&r, rt_householder_product, whole, k * size, whole, 0);
    r.work = BLOCK * n;
    break;
  case RT_LU:
    set_buffers(&r, rt_lu, whole, whole, k * index, m * index);
    r.matrix = r.stride * MIN(k, RT_LU_PANEL);
    break;
  case RT_CHOLESKY:
    set_buffers(&r, rt_cholesky, whole, whole, 0, 0);
    r.matrix = 0;
    break;
  case RT_SUBSTITUTE:
    set_buffers(&r, rt_substitute, m * m * size, whole, whole, 0);
    r.k = m;
    r.matrix = 0;
    break;
  case RT_EIGH:
    set_buffers(&r, rt_eigh, whole, n * real, vectors * whole, 0);
    size_eigh(&r, vectors, is_complex);
    break;
  case RT_SVD:
    set_buffers(&r, rt_svd, whole, k * real, vectors * size * m * (full ? m : k),
                vectors * size * (full ? n : k) * n);
    size_svd(&r, vectors, is_complex);
    break;
  }
  return r;
}

/* Every part gets the room of whole elements, and starts on a cache line. */
static int64_t part_bytes(const rt_library_call *call, int64_t length) {
  return roundup(length * (int64_t)frit_type_size((frit_type)call->type), RT_SCRATCH_ALIGNMENT);
}

int64_t rt_library_workspace(const rt_library_call *call) {
  if (call->routine == RT_MATMUL) return 0;
  recipe r = recipe_for(call);
  return part_bytes(call, r.matrix) + part_bytes(call, r.work) + part_bytes(call, r.real_work) +
         part_bytes(call, r.integer_work);
}

rt_workspace_bound rt_library_workspace_bound(const rt_library_call *call) {
  static const int squares[] = {
      [RT_QR] = 1, [RT_HOUSEHOLDER_PRODUCT] = 1, [RT_LU] = 1, [RT_EIGH] = 5, [RT_SVD] = 12};
  enum { PER_LINE = BLOCK + 64, PARTS = 4 };
  int64_t size = (int64_t)frit_type_size((frit_type)call->type);
  if (!squares[call->routine]) return (rt_workspace_bound){0};
  return (rt_workspace_bound){
      squares[call->routine] * size, call->routine == RT_SVD ? PER_LINE * size : 0, PER_LINE * size,
      (BLOCK_FACTOR + PARTS) * size + (int64_t)PARTS * RT_SCRATCH_ALIGNMENT};
}

typedef struct batch {
  const rt_library_call *call;
  recipe recipe;
  void *const *buffers;
  char *workspace;
  const rt_services *within; /* the threads that one matrix may use */
  int blas_threads;
} batch;

static void factor_range(const void *context, int64_t begin, int64_t end, int64_t worker) {
  const batch *all = context;
  const rt_library_call *call = all->call;
  const recipe *r = &all->recipe;
  char *matrix = all->workspace + worker * rt_library_workspace(call);
  char *work = matrix + part_bytes(call, r->matrix), *real_work = work + part_bytes(call, r->work);
  rt_problem problem = {.type = (frit_type)call->type,
                        .flags = call->flags,
                        .m = (int)r->m,
                        .n = (int)r->n,
                        .k = (int)r->k,
                        .matrix = matrix,
                        .stride = (int)r->stride,
                        .work = work,
                        .work_count = (int)r->work,
                        .real_work = real_work,
                        .real_work_count = (int)r->real_work,
                        .integer_work = (void *)(real_work + part_bytes(call, r->real_work)),
                        .services = all->within,
                        .blas_threads = all->blas_threads};
  for (int64_t item = begin; item < end; item++) {
    for (size_t i = 0; i < COUNT_OF(r->bytes); i++)
      if (r->bytes[i]) problem.buffers[i] = (char *)all->buffers[i] + item * r->bytes[i];
    r->routine(&problem);
  }
}

const rt_services rt_one_thread = {.workers = 1};

/* Threads go either over the batch, or within each matrix, mostly as BLAS's own: never both. */
static void factor_batch(const rt_services *services, batch *all) {
  const rt_threading *threading = rt_run_of(services)->threading;
  int64_t count = all->call->batch;
  double work = (double)all->recipe.m * (double)all->recipe.n * (double)all->recipe.k;
  if (threading->keep_blas_threads) {
    factor_range(all, 0, count, 0);
    return;
  }
  bool within = 2 * count <= services->workers && work >= WORK_FOR_THREADS_WITHIN,
       divides_itself = all->call->routine == RT_LU;
  all->blas_threads = rt_blas_enter(
      within && !divides_itself && !threading->parallel_for ? (int)services->workers : 1);
  bool exclusive = all->blas_threads > 1;
  if (exclusive || (within && divides_itself)) {
    all->within = services;
    if (exclusive) rt_pool_rest();
    factor_range(all, 0, count, 0);
  } else {
    /* On small matrices LAPACK runs at a fraction of a product's speed. */
    rt_parallel(services, factor_range, all, count, (int64_t)(RT_WORK_PER_THREAD / 16 / work));
  }
  rt_blas_leave(all->blas_threads);
}

static void multiply_batch(const rt_services *services, const rt_library_call *call,
                           void *const *buffers) {
  if (rt_run_of(services)->threading->keep_blas_threads) {
    rt_matmul(&rt_one_thread, RT_HOSTS_BLAS_THREADS, call, buffers);
    return;
  }
  int blas_threads = rt_blas_enter(1);
  rt_matmul(services, blas_threads, call, buffers);
  rt_blas_leave(blas_threads);
}

/* Of a matrix with no elements, only LU's permutation and a full set of singular vectors have any.
 */
static void factor_empty(const rt_library_call *call, void *const *buffers) {
  int64_t order = MAX(call->m, call->n), size = (int64_t)frit_type_size((frit_type)call->type);
  for (int64_t i = 0; call->routine == RT_LU && i < call->batch * call->m; i++)
    ((int32_t *)buffers[3])[i] = (int32_t)(i % call->m);
  if (call->routine != RT_SVD || (~call->flags & (RT_VECTORS | RT_FULL_MATRICES)) || !order) return;
  char *vectors = memset(buffers[call->m ? 2 : 3], 0, (size_t)(call->batch * order * order * size));
  for (int64_t row = 0; row < call->batch * order; row++) {
    void *diagonal = vectors + (row * order + row % order) * size;
    if (call->type == FRIT_F32 || call->type == FRIT_C64)
      *(float *)diagonal = 1;
    else
      *(double *)diagonal = 1;
  }
}

static int32_t refuse_size(const rt_services *services, const rt_library_call *call) {
  rt_fail(rt_run_of(services)->error, FRIT_ERROR_LIMIT,
          "a problem with m = %" PRId64 ", n = %" PRId64 ", k = %" PRId64
          " is too large for the 32-bit sizes of BLAS and LAPACK",
          call->m, call->n, call->k);
  return RT_FAILED;
}

int32_t rt_library(const rt_services *services, const rt_library_call *call, void *const *buffers,
                   void *workspace) {
  if (!call->batch) return 0;
  if (!rt_openblas_check(rt_run_of(services)->error)) return RT_FAILED;
  if (call->routine == RT_MATMUL) {
    if (MAX(call->m, MAX(call->n, call->k)) > INT32_MAX) return refuse_size(services, call);
    multiply_batch(services, call, buffers);
    return 0;
  }
  if (!call->n || (!call->m && call->routine != RT_CHOLESKY && call->routine != RT_EIGH)) {
    factor_empty(call, buffers);
    return 0;
  }
  batch all = {call, recipe_for(call), buffers, workspace, &rt_one_thread, RT_HOSTS_BLAS_THREADS};
  if (MAX(all.recipe.stride, MAX(all.recipe.work, all.recipe.real_work)) > INT32_MAX)
    return refuse_size(services, call);
  factor_batch(services, &all);
  return 0;
}
