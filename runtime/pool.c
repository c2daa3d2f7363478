/* Helper threads. Each has a mailbox, which it watches for a moment after every task, so that
 * kernels in quick succession cost no system call. Then it sleeps. */
#include "runtime/pool.h"

#include "runtime/clock.h"
#include "runtime/memory.h"
#include "runtime/quota.h"

#include <fenv.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/param.h>
#include <unistd.h>

/* A few times what it costs to wake a thread. */
#define WATCH_SECONDS 200e-6

enum { SPINS_PER_YIELD = 256 };

/* The owner of the pool moves a mailbox to OFFERED, and may withdraw that to IDLE. The helper makes
 * every other move. */
enum { IDLE, ASLEEP, OFFERED, WORKING };

typedef struct mailbox {
  _Alignas(RT_CACHE_LINE) atomic_int state;
  frit_task_fn *run;
  void *task;
  femode_t mode; /* the owner's rounding and flushing, so that every thread gives the same bits */
  sem_t alarm;
} mailbox;

static struct {
  _Alignas(RT_CACHE_LINE) atomic_bool owned;
  size_t started; /* guarded by `owned` */
  _Alignas(RT_CACHE_LINE) atomic_bool resting;
  mailbox mailboxes[FRIT_MAX_THREADS - 1];
} pool;

int rt_available_cpus(void) {
  cpu_set_t allowed;
  long count = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                                   : sysconf(_SC_NPROCESSORS_ONLN);
  int quota = count > 1 ? rt_cpu_quota("/proc/self") : 1;
  return (int)MIN(MAX(count, 1), MIN(quota, FRIT_MAX_THREADS));
}

static bool move(mailbox *box, int from, int to) {
  return atomic_compare_exchange_strong(&box->state, &from, to);
}

/* Spins for a few microseconds, and says whether the state changed. If not, it gives way: the
 * thread that it is waiting for may need this very core. */
static bool leaves_soon(const mailbox *box, int state) {
  for (int i = 0; i < SPINS_PER_YIELD; i++) {
    if (atomic_load_explicit(&box->state, memory_order_acquire) != state) return true;
#ifdef __x86_64__
    __builtin_ia32_pause();
#else
    __asm__ volatile("isb");
#endif
  }
  sched_yield();
  return false;
}

static void await_offer(mailbox *box) {
  double deadline = rt_seconds() + WATCH_SECONDS;
  do {
    if (leaves_soon(box, IDLE)) return;
  } while (rt_seconds() < deadline && !atomic_load(&pool.resting));
  if (move(box, IDLE, ASLEEP))
    while (sem_wait(&box->alarm) != 0) continue;
}

static void *help(void *argument) {
  mailbox *box = argument;
  pthread_setname_np(pthread_self(), "frit");
  for (;;) {
    await_offer(box);
    if (!move(box, OFFERED, WORKING)) continue;
    fesetmode(&box->mode);
    box->run(box->task, (size_t)(box - pool.mailboxes) + 1);
    atomic_store_explicit(&box->state, IDLE, memory_order_release);
  }
  return NULL;
}

/* Signals are the host's business, so helpers start with all of them blocked. */
static bool start_helper(mailbox *box) {
  atomic_store(&box->state, IDLE);
  sem_init(&box->alarm, 0, 0);
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread;
  bool started = pthread_create(&thread, NULL, help, box) == 0;
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  if (started) pthread_detach(thread);
  return started;
}

/* A child of fork has none of the threads, and starts its own. */
static void forget_helpers(void) {
  pool.started = 0;
  atomic_store(&pool.owned, false);
}

__attribute__((constructor)) static void watch_forks(void) {
  pthread_atfork(NULL, NULL, forget_helpers);
}

void rt_pool_run(size_t count, frit_task_fn *run, void *task) {
  if (atomic_exchange_explicit(&pool.owned, true, memory_order_acquire)) {
    run(task, 0);
    return;
  }
  if (atomic_load(&pool.resting)) atomic_store(&pool.resting, false);
  while (pool.started < count - 1 && start_helper(&pool.mailboxes[pool.started])) pool.started++;
  mailbox *end = pool.mailboxes + (pool.started < count - 1 ? pool.started : count - 1);
  for (mailbox *box = pool.mailboxes; box < end; box++) {
    box->run = run;
    box->task = task;
    fegetmode(&box->mode);
    if (atomic_exchange(&box->state, OFFERED) == ASLEEP) sem_post(&box->alarm);
  }
  run(task, 0);
  for (mailbox *box = pool.mailboxes; box < end; box++)
    if (!move(box, OFFERED, IDLE))
      while (!leaves_soon(box, WORKING)) continue;
  atomic_store_explicit(&pool.owned, false, memory_order_release);
}

void rt_pool_rest(void) { atomic_store(&pool.resting, true); }
