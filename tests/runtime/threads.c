/* The thread pool, and the host's parallel-for in its place. */
#include "runtime/quota.h"
#include "tests/runtime/handmade.h"

#include <dirent.h>
#include <fenv.h>
#include <pthread.h>
#include <sched.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_WORKERS = 70, HOST_THREADS = 8 };

/* Plain variables, so that ThreadSanitizer sees any worker or item that is used twice at once. */
typedef struct census {
  int *visits;
  int64_t items[MOST_WORKERS];
  int64_t grain;
  int rounding;
  bool rendezvous; /* the caller waits until a helper has come */
  atomic_bool helped;
} census;

static void visit(const void *context, int64_t begin, int64_t end, int64_t worker) {
  census *c = (census *)context;
  for (int64_t i = begin; i < end; i++) c->visits[i] += fegetround() == c->rounding;
  c->items[worker] += end - begin;
  if (worker) c->helped = true;
  while (c->rendezvous && !c->helped) sched_yield();
}

static int32_t visit_all(const void *const *args, void *const *results, const int64_t *dims,
                         void *scratch, const rt_services *services) {
  (void)results, (void)scratch;
  services->parallel(services, visit, args[0], dims[0], ((const census *)args[0])->grain);
  return 0;
}

static const frit_executable *visitor(const frit_options *options) {
  return handmade((rt_signature){ONE_DIMENSION, .parameters = PORTS(PORT(FRIT_U8, 1))}, visit_all,
                  NULL, options);
}

/* Whether each item was visited once, by a worker in range that rounds as the caller does. */
static bool covers(const frit_executable *e, int64_t count, int64_t grain, bool rendezvous) {
  census c = {.visits = calloc((size_t)count + 1, sizeof(int)),
              .grain = grain,
              .rounding = fegetround(),
              .rendezvous = rendezvous};
  bool right = frit_run_sized(e, FRIT_DIMS(count), (const void *[]){&c}, NULL, NULL);
  for (int64_t i = 0; i <= count; i++) right &= c.visits[i] == (i < count);
  for (int worker = 1; worker < MOST_WORKERS; worker++)
    right &= !c.items[worker] || (worker < frit_executable_threads(e) && worker < count / grain);
  free(c.visits);
  return right;
}

static int thread_count(void) {
  DIR *tasks = opendir("/proc/self/task");
  ck_assert(tasks);
  int count = 0;
  while (readdir(tasks)) count++;
  closedir(tasks);
  return count;
}

START_TEST(every_item_is_done_once) {
  const int threads[] = {1, 2, 3, MOST_WORKERS};
  for (size_t t = 0; t < COUNT_OF(threads); t++) {
    const frit_executable *e = visitor(test_options(threads[t]));
    for (int64_t count = 0; count < 3000; count += 1 + count / 3)
      for (int64_t grain = 1; grain < 100; grain *= 7) ck_assert(covers(e, count, grain, false));
  }
}
END_TEST

START_TEST(helpers_wake_from_sleep) {
  const frit_executable *e = visitor(test_options(2));
  for (unsigned pause = 0; pause < 2000; pause += 100) {
    ck_assert(covers(e, 100, 1, true));
    usleep(pause);
  }
}
END_TEST

START_TEST(helpers_round_as_the_caller_does) {
  const frit_executable *e = visitor(test_options(2));
  fesetround(FE_UPWARD);
  ck_assert(covers(e, 100, 1, true));
  fesetround(FE_TONEAREST);
  ck_assert(covers(e, 100, 1, true));
}
END_TEST

START_TEST(one_thread_or_little_work_starts_none) {
  int before = thread_count();
  ck_assert(covers(visitor(test_options(1)), 10000, 1, false));
  ck_assert(covers(visitor(test_options(4)), 199, 100, false));
  ck_assert_int_eq(thread_count(), before);
}
END_TEST

static void backwards_for(void *context, size_t count, frit_task_fn *run, void *task) {
  *(size_t *)context = count;
  while (count-- > 0) run(task, count);
}

START_TEST(the_host_may_run_the_tasks) {
  size_t tasks = 0;
  frit_options *options = test_options(5);
  frit_options_set_parallel_for(options, backwards_for, &tasks);
  int before = thread_count();
  ck_assert(covers(visitor(options), 1000, 1, false));
  ck_assert_uint_eq(tasks, 5);
  ck_assert_int_eq(thread_count(), before);
}
END_TEST

START_TEST(the_default_follows_affinity) {
  cpu_set_t all, one;
  ck_assert_int_eq(sched_getaffinity(0, sizeof all, &all), 0);
  ck_assert_int_eq(frit_executable_threads(visitor(NULL)),
                   MIN(CPU_COUNT(&all), rt_cpu_quota("/proc/self")));
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  ck_assert_int_eq(sched_setaffinity(0, sizeof one, &one), 0);
  ck_assert_int_eq(frit_executable_threads(visitor(NULL)), 1);
  ck_assert_int_eq(sched_setaffinity(0, sizeof all, &all), 0);
}
END_TEST

START_TEST(the_caller_works_alone_when_no_thread_starts) {
  pthread_attr_t usual, impossible;
  pthread_getattr_default_np(&usual);
  pthread_attr_init(&impossible);
  pthread_attr_setstacksize(&impossible, (size_t)1 << 60);
  pthread_setattr_default_np(&impossible);
  const frit_executable *e = visitor(test_options(4));
  int before = thread_count();
  ck_assert(covers(e, 1000, 1, false));
  ck_assert_int_eq(thread_count(), before);
  pthread_setattr_default_np(&usual);
  ck_assert(covers(e, 1000, 1, true));
  pthread_attr_destroy(&usual);
  pthread_attr_destroy(&impossible);
}
END_TEST

static void *cover_often(void *executable) {
  bool right = true;
  for (int i = 0; i < 300; i++) right &= covers(executable, 500, 1, false);
  return right ? executable : NULL;
}

START_TEST(host_threads_share_the_pool) {
  const frit_executable *e = visitor(test_options(3));
  pthread_t threads[HOST_THREADS];
  for (int i = 0; i < HOST_THREADS; i++)
    ck_assert_int_eq(pthread_create(&threads[i], NULL, cover_often, (void *)e), 0);
  for (int i = 0; i < HOST_THREADS; i++) {
    void *outcome = NULL;
    pthread_join(threads[i], &outcome);
    ck_assert_ptr_nonnull(outcome);
  }
}
END_TEST

START_TEST(a_child_of_fork_starts_its_own_helpers) {
  const frit_executable *e = visitor(test_options(3));
  ck_assert(covers(e, 1000, 1, true));
  pid_t child = fork();
  if (child == 0) _exit(!covers(e, 1000, 1, true));
  int status = -1;
  ck_assert_int_eq(waitpid(child, &status, 0), child);
  ck_assert_int_eq(status, 0);
  ck_assert(covers(e, 1000, 1, true));
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_test(tests, every_item_is_done_once);
  tcase_add_test(tests, helpers_wake_from_sleep);
  tcase_add_test(tests, helpers_round_as_the_caller_does);
  tcase_add_test(tests, one_thread_or_little_work_starts_none);
  tcase_add_test(tests, the_host_may_run_the_tasks);
  tcase_add_test(tests, the_default_follows_affinity);
  tcase_add_test(tests, the_caller_works_alone_when_no_thread_starts);
  tcase_add_test(tests, host_threads_share_the_pool);
  /* ThreadSanitizer cannot follow threads that start after a fork. */
  if (!test_sanitized("__tsan_init")) tcase_add_test(tests, a_child_of_fork_starts_its_own_helpers);
}
