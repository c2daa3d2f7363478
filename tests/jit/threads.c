/* Compiling and running from many threads at once, and after fork. */
#include "tests/jit/sample.h"

#include <frit/frit.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>

enum { HOST_THREADS = 8, ROWS = 30000, SIDE = 256 };

typedef struct shared {
  const frit_computation *sample, *square;
  const frit_options *options;
  const frit_executable *executable;
} shared;

/* A product that needs scratch for each thread. */
static const frit_computation *square(void) {
  frit_builder *b = frit_builder_new("square");
  frit_op a = frit_parameter(b, "a", FRIT_F64, FRIT_DIMS(SIDE, SIDE));
  return test_build(b, FRIT_OPS(frit_einsum("ki,kj->ij", FRIT_OPS(a, a))));
}

static bool runs_square(const frit_executable *executable) {
  double *a = malloc(sizeof(double[SIDE][SIDE]));
  for (int i = 0; i < SIDE * SIDE; i++) a[i] = 2;
  bool right = frit_run(executable, (const void *[]){a}, (void *[]){a}, NULL);
  for (int i = 0; i < SIDE * SIDE; i++) right &= a[i] == 4 * SIDE;
  free(a);
  return right;
}

static void *compile_and_run(void *argument) {
  const shared *s = argument;
  bool right = true;
  for (int round = 0; round < 3; round++) {
    frit_executable *own = frit_compile(s->sample, s->options, NULL);
    frit_executable *product = frit_compile(s->square, s->options, NULL);
    right &= runs_sample(own, ROWS) && runs_sample(s->executable, ROWS) && runs_square(product);
    frit_executable_free(own);
    frit_executable_free(product);
  }
  return right ? argument : NULL;
}

static shared prepare(bool cached) {
  frit_options *options = test_options(3), *unfused = test_options(3);
  frit_options_set_cache_directory(options, cached ? "cache" : NULL);
  frit_options_set_fusion(unfused, false); /* so that it needs scratch */
  return (shared){sample(), square(), options, compiled(sample(), unfused)};
}

START_TEST(threads_compile_and_run_at_once) {
  shared s = prepare(_i);
  pthread_t threads[HOST_THREADS];
  for (int i = 0; i < HOST_THREADS; i++)
    ck_assert_int_eq(pthread_create(&threads[i], NULL, compile_and_run, &s), 0);
  for (int i = 0; i < HOST_THREADS; i++) {
    void *outcome = NULL;
    pthread_join(threads[i], &outcome);
    ck_assert_ptr_nonnull(outcome);
  }
}
END_TEST

static bool count_call(void *calls, const frit_invocation *call) {
  (void)call;
  atomic_fetch_add((atomic_int *)calls, 1);
  return true;
}

enum { STEPS = 24 };

/* Enough code for several threads to compile, with an effect between its kernels. */
static const frit_computation *many_kernels(void) {
  frit_builder *b = frit_builder_new("many");
  frit_op x = frit_parameter(b, "x", FRIT_F32, FRIT_DIMS(ROWS));
  for (int step = 0; step < STEPS; step++) {
    x = frit_tanh(frit_exp(frit_roll(x, 0, step + 1)));
    frit_effect(b, "count", NULL, FRIT_OPS(x), NULL, NULL, 0);
  }
  return test_build(b, FRIT_OPS(x));
}

static void *run_and_profile(void *executable) {
  float *x = calloc(ROWS, sizeof *x);
  bool ran = frit_run(executable, (const void *[]){x}, (void *[]){x}, NULL);
  free(x);
  return ran && frit_executable_profile(executable, NULL, 0) ? executable : NULL;
}

START_TEST(threads_share_effects_and_a_profile) {
  atomic_int calls = 0;
  frit_options *options = test_options(3);
  frit_options_set_custom_call(options, "count", count_call, &calls);
  frit_options_set_profiling(options, true);
  void *e = (void *)compiled(many_kernels(), options), *outcome = NULL;
  pthread_t threads[HOST_THREADS];
  for (int i = 0; i < HOST_THREADS; i++)
    ck_assert_int_eq(pthread_create(&threads[i], NULL, run_and_profile, e), 0);
  for (int i = 0; i < HOST_THREADS; i++) ck_assert(!pthread_join(threads[i], &outcome) && outcome);
  frit_kernel_profile slowest;
  ck_assert_uint_ge(frit_executable_profile(e, &slowest, 1), (size_t)2 * STEPS);
  ck_assert(calls == HOST_THREADS * STEPS && slowest.calls == HOST_THREADS);
}
END_TEST

START_TEST(a_child_of_fork_compiles_and_runs) {
  shared s = prepare(false);
  ck_assert(compile_and_run(&s));
  pid_t child = fork();
  if (child == 0) _exit(!compile_and_run(&s));
  int status = -1;
  ck_assert_int_eq(waitpid(child, &status, 0), child);
  ck_assert_int_eq(status, 0);
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_checked_fixture(tests, enter_new_folder, test_release_all);
  tcase_add_loop_test(tests, threads_compile_and_run_at_once, 0, 2);
  tcase_add_test(tests, threads_share_effects_and_a_profile);
  /* ThreadSanitizer cannot follow threads that start after a fork. */
  if (!test_sanitized("__tsan_init")) tcase_add_test(tests, a_child_of_fork_compiles_and_runs);
}
