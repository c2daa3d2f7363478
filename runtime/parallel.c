/* Dividing a kernel's items among threads. Each starts on a contiguous share, the same one in every
 * kernel, which keeps its data in its own cache. When that is done it takes from the others'. */
#include "runtime/pool.h"
#include "runtime/services.h"

#include <stdatomic.h>
#include <sys/param.h>

enum { MAX_SHARES = 64, CHUNKS_PER_SHARE = 8 };

typedef struct share {
  _Alignas(RT_CACHE_LINE) _Atomic int64_t next;
  int64_t end;
} share;

typedef struct job {
  rt_kernel_fn *kernel;
  const void *context;
  int64_t chunk, share_count;
  share shares[MAX_SHARES];
} job;

RT_CALLS_COMPILED
static void drain(const job *work, share *from, int64_t worker) {
  while (atomic_load_explicit(&from->next, memory_order_relaxed) < from->end) {
    int64_t begin = atomic_fetch_add_explicit(&from->next, work->chunk, memory_order_relaxed);
    if (begin < from->end)
      work->kernel(work->context, begin, MIN(begin + work->chunk, from->end), worker);
  }
}

static void take_part(void *task, size_t index) {
  job *work = task;
  int64_t worker = (int64_t)index;
  for (int64_t i = 0; i < work->share_count; i++)
    drain(work, &work->shares[(worker + i) % work->share_count], worker);
}

static void divide(const rt_threading *threading, int64_t workers, rt_kernel_fn *kernel,
                   const void *context, int64_t count) {
  job work; /* not zeroed, as most of its shares go unused */
  work.kernel = kernel;
  work.context = context;
  work.chunk = howmany(count, workers * CHUNKS_PER_SHARE);
  work.share_count = MIN(workers, MAX_SHARES);
  int64_t each = count / work.share_count, extra = count % work.share_count, begin = 0;
  for (int64_t i = 0; i < work.share_count; i++) {
    atomic_init(&work.shares[i].next, begin);
    begin += each + (i < extra);
    work.shares[i].end = begin;
  }
  if (threading->parallel_for)
    threading->parallel_for(threading->context, (size_t)workers, take_part, &work);
  else
    rt_pool_run((size_t)workers, take_part, &work);
}

RT_CALLS_COMPILED
void rt_parallel(const rt_services *services, rt_kernel_fn *kernel, const void *context,
                 int64_t count, int64_t grain) {
  grain = MAX(grain, 1);
  if (services->workers > 1 && count / 2 >= grain) {
    const rt_run *run = rt_run_of(services);
    int64_t workers = MIN(services->workers, count / grain);
    if (run->stopwatch) run->stopwatch->threads = MAX(run->stopwatch->threads, (int)workers);
    divide(run->threading, workers, kernel, context, count);
  } else if (count > 0) {
    kernel(context, 0, count, 0);
  }
}
