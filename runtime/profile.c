/* Profiles: taking the times that compiled code reports, and listing them. */
#include "runtime/profile.h"

#include "runtime/clock.h"
#include "runtime/cuda/program.h"
#include "runtime/error.h"
#include "runtime/executable.h"
#include "runtime/services.h"
#include "runtime/table.h"

#include <frit/profile.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>

struct rt_profile {
  pthread_mutex_t lock;
  rt_arena arena;
  rt_table by_name;
  RT_VECTOR(frit_kernel_profile *) kernels;
  bool lacked_memory;
};

rt_profile *rt_profile_new(rt_arena *arena) {
  rt_profile *profile = RT_NEW(arena, rt_profile, 1);
  if (profile) *profile = (rt_profile){.lock = PTHREAD_MUTEX_INITIALIZER};
  return profile;
}

void rt_profile_release(rt_profile *profile) { rt_arena_release(&profile->arena); }

static bool has_name(const void *kernel, const void *name) {
  return ((const frit_kernel_profile *)kernel)->name == name;
}

/* NULL when out of memory. */
static frit_kernel_profile *kernel_for(rt_profile *profile, const char *name, const char *sources) {
  uint64_t hash = rt_hash_word(0, (uintptr_t)name);
  frit_kernel_profile *kernel = rt_table_find(&profile->by_name, hash, has_name, name);
  if (kernel) return kernel;
  kernel = rt_arena_copy(&profile->arena, &(frit_kernel_profile){.name = name, .sources = sources},
                         1, sizeof *kernel);
  bool is_added = kernel && rt_table_add(&profile->by_name, &profile->arena, hash, kernel) &&
                  RT_PUSH(&profile->arena, &profile->kernels, kernel);
  profile->lacked_memory |= !is_added;
  return is_added ? kernel : NULL;
}

void rt_lap(const rt_services *services, const char *name, const char *sources, double bytes,
            double flops) {
  const rt_run *run = rt_run_of(services);
  rt_stopwatch *watch = run->stopwatch;
  if (run->queue) (void)rt_queue_wait(run->queue); /* a failure stays, for the next launch */
  if (!name) {
    *watch = (rt_stopwatch){watch->profile, rt_seconds(), 1};
    return;
  }
  double seconds = rt_seconds() - watch->start;
  pthread_mutex_lock(&watch->profile->lock);
  frit_kernel_profile *kernel = kernel_for(watch->profile, name, sources);
  if (kernel) {
    kernel->calls++;
    kernel->threads = MAX(kernel->threads, watch->threads);
    kernel->seconds += seconds;
    kernel->bytes += bytes;
    kernel->flops += flops;
  }
  pthread_mutex_unlock(&watch->profile->lock);
}

static int slower_first(const void *left, const void *right) {
  double a = (*(frit_kernel_profile *const *)left)->seconds,
         b = (*(frit_kernel_profile *const *)right)->seconds;
  return (a < b) - (a > b);
}

/* Locks an executable's profile, and sorts it. */
static rt_profile *lock_sorted(const frit_executable *executable) {
  rt_profile *profile = executable->profile;
  pthread_mutex_lock(&profile->lock);
  if (profile->kernels.count)
    qsort((void *)profile->kernels.items, profile->kernels.count, sizeof *profile->kernels.items,
          slower_first);
  return profile;
}

size_t frit_executable_profile(const frit_executable *executable, frit_kernel_profile *kernels,
                               size_t capacity) {
  if (!executable) return 0;
  rt_profile *profile = lock_sorted(executable);
  size_t count = profile->kernels.count;
  for (size_t i = 0; kernels && i < MIN(count, capacity); i++)
    kernels[i] = *profile->kernels.items[i];
  pthread_mutex_unlock(&profile->lock);
  return count;
}

static void print_table(rt_text *text, const rt_profile *profile) {
  double all = 0;
  for (size_t i = 0; i < profile->kernels.count; i++) all += profile->kernels.items[i]->seconds;
  rt_print(text, "%-14s %6s %11s %9s %7s %8s %8s  %s\n", "", "share", "us a call", "calls",
           "threads", "GB/s", "GFLOP/s", "source");
  for (size_t i = 0; i < profile->kernels.count; i++) {
    const frit_kernel_profile *k = profile->kernels.items[i];
    double nanoseconds = MAX(1e9 * k->seconds, 1);
    rt_print(text, "%-14s %5.1f%% %11.2f %9" PRId64 " %7d %8.2f %8.2f  %s\n", k->name,
             all > 0 ? 100 * k->seconds / all : 0, 1e6 * k->seconds / (double)k->calls, k->calls,
             k->threads, k->bytes / nanoseconds, k->flops / nanoseconds, k->sources);
  }
}

char *frit_executable_profile_text(const frit_executable *executable, frit_error **error) {
  if (!executable) {
    rt_fail(error, FRIT_ERROR_ARGUMENT, "the executable is NULL");
    return NULL;
  }
  rt_profile *profile = lock_sorted(executable);
  rt_text text = {.failed = profile->lacked_memory};
  print_table(&text, profile);
  pthread_mutex_unlock(&profile->lock);
  return rt_text_finish(&text, error);
}

void frit_executable_clear_profile(const frit_executable *executable) {
  if (!executable) return;
  rt_profile *profile = executable->profile;
  pthread_mutex_lock(&profile->lock);
  rt_arena_release(&profile->arena);
  profile->arena = (rt_arena){0};
  profile->by_name = (rt_table){0};
  profile->kernels = (__typeof__(profile->kernels)){0};
  profile->lacked_memory = false;
  pthread_mutex_unlock(&profile->lock);
}
