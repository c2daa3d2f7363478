/* The parts of the library service: BLAS and LAPACK on row-major arrays. */
#ifndef FRIT_RUNTIME_LIBRARY_H
#define FRIT_RUNTIME_LIBRARY_H

#include "runtime/services.h"

#include <sys/param.h>

/* One matrix of the batch. */
typedef struct rt_problem {
  frit_type type;
  int64_t flags;
  int m, n, k;
  void *buffers[4]; /* the operands, then the results */
  void *matrix;     /* room for a column-major copy, with columns `stride` apart */
  int stride;
  void *work, *real_work; /* LAPACK's work arrays, in elements and in their real parts */
  int work_count, real_work_count;
  int *integer_work;
  const rt_services *services; /* the threads that this matrix may use */
  int blas_threads;            /* and those of BLAS's own */
} rt_problem;

extern const rt_services rt_one_thread;

/* The columns that LU copies at a time. */
enum { RT_LU_PANEL = 64 };

typedef void rt_routine_fn(const rt_problem *problem);

rt_routine_fn rt_qr, rt_householder_product, rt_lu, rt_cholesky, rt_substitute, rt_eigh, rt_svd;

/* A whole batch of products, divided among the services' workers. */
void rt_matmul(const rt_services *services, int blas_threads, const rt_library_call *call,
               void *const *buffers);

/* to[column * to_stride + row] = from[row * from_stride + column], for elements of `type`. */
typedef struct rt_transposition {
  frit_type type;
  int64_t rows, columns;
  const void *from;
  int64_t from_stride;
  void *to;
  int64_t to_stride;
} rt_transposition;

void rt_transpose(const rt_services *services, const rt_transposition *transposition);

/* Brackets a batch of work for BLAS, and grants it from 1 to `threads` of BLAS's own threads.
 * Brackets of one thread overlap freely. Pass what the first returns to the second. */
int rt_blas_enter(int threads);
void rt_blas_leave(int threads);

/* In place of a number of threads: no setting is touched, and no bracket is needed. */
enum { RT_HOSTS_BLAS_THREADS = 0 };

/* The settings of the calling thread, to be put back. */
typedef struct rt_blas_call {
  int threads, openmp_threads, mkl_threads;
} rt_blas_call;

/* Brackets one call of BLAS or LAPACK, on the thread that makes it. The first waits while the
 * library is full of callers, so nothing between the two may wait for another thread of frit's. */
rt_blas_call rt_blas_begin_call(int threads);
void rt_blas_end_call(rt_blas_call call);

static inline bool rt_is_complex(frit_type type) { return type == FRIT_C64 || type == FRIT_C128; }
static inline bool rt_is_single(frit_type type) { return type == FRIT_F32 || type == FRIT_C64; }

/* Roughly what a thread must be given to repay starting it, in multiply-adds. */
#define RT_WORK_PER_THREAD 250e3

#endif
