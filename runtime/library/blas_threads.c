/* Sharing OpenBLAS with the host: its thread settings change only while frit is calling it, and no
 * more threads enter it at once than it has room for. */
#include "runtime/library/library.h"
#include "runtime/library/openblas.h"

#include <pthread.h>
#include <semaphore.h>

/* Callers that want one thread share the process's setting, and hold the lock only to count
 * themselves. A caller that wants more holds it throughout, or makes do with one if others are
 * already in. */
static struct {
  pthread_mutex_t lock;
  int callers;
  int hosts_threads;
  sem_t room; /* how many more calls may be in progress */
} blas = {.lock = PTHREAD_MUTEX_INITIALIZER};

static bool uses_openmp(void) { return rt_openblas.get_openmp_threads; }

int rt_blas_enter(int threads) {
  pthread_mutex_lock(&blas.lock);
  if (blas.callers++ == 0) {
    blas.hosts_threads = rt_openblas.get_threads();
    threads = MIN(threads, uses_openmp() ? rt_openblas.get_openmp_threads() : blas.hosts_threads);
    if (!uses_openmp() && threads != blas.hosts_threads) rt_openblas.set_threads(threads);
  } else {
    threads = 1;
  }
  if (threads == 1) pthread_mutex_unlock(&blas.lock);
  return threads;
}

/* In an OpenMP build, setting the process's count overwrites the calling thread's OpenMP setting.
 */
static void restore_hosts_threads(void) {
  int openmp_threads = uses_openmp() ? rt_openblas.get_openmp_threads() : 0;
  rt_openblas.set_threads(blas.hosts_threads);
  if (openmp_threads) rt_openblas.set_openmp_threads(openmp_threads);
}

void rt_blas_leave(int threads) {
  if (threads == 1) pthread_mutex_lock(&blas.lock);
  /* An OpenMP build changes the process's count by itself, in a call that uses several threads. */
  bool may_have_changed = !uses_openmp() || threads > 1;
  if (--blas.callers == 0 && may_have_changed && rt_openblas.get_threads() != blas.hosts_threads)
    restore_hosts_threads();
  pthread_mutex_unlock(&blas.lock);
}

rt_blas_call rt_blas_begin_call(int threads) {
  while (sem_wait(&blas.room) != 0) continue;
  rt_blas_call call = {.threads = threads};
  if (threads == RT_HOSTS_BLAS_THREADS) return call;
  if (uses_openmp()) {
    call.openmp_threads = rt_openblas.get_openmp_threads();
    rt_openblas.set_openmp_threads(threads);
  }
  if (rt_openblas.swap_mkl_threads) call.mkl_threads = rt_openblas.swap_mkl_threads(threads);
  return call;
}

void rt_blas_end_call(rt_blas_call call) {
  if (call.threads != RT_HOSTS_BLAS_THREADS) {
    if (uses_openmp()) rt_openblas.set_openmp_threads(call.openmp_threads);
    if (rt_openblas.swap_mkl_threads) rt_openblas.swap_mkl_threads(call.mkl_threads);
  }
  sem_post(&blas.room);
}

/* Also for a child of fork, in which the threads that were calling BLAS are gone. */
static void reset_callers(void) {
  pthread_mutex_init(&blas.lock, NULL);
  blas.callers = 0;
  sem_init(&blas.room, 0, (unsigned)rt_openblas.most_callers);
}

/* The priority puts it just after the loading of OpenBLAS. */
__attribute__((constructor(102))) static void start(void) {
  reset_callers();
  pthread_atfork(NULL, NULL, reset_callers);
}
