/* Trying programs in child processes, so that a crash or a hang is one more verdict. */
#include "tests/differential/trial.h"

#include "runtime/table.h"

#include <frit/allocator.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SECONDS_PER_PROGRAM = 60, SECONDS_IN_SIMULATOR = 300, LARGEST_ALLOCATION = 1 << 30 };

static void require(bool succeeded, const char *call) {
  if (succeeded) return;
  perror(call);
  abort();
}

/* Zeroed memory that children write and their parent reads. */
static void *map_shared(size_t size) {
  void *block = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  require(block != MAP_FAILED, "mmap");
  return block;
}

static bool is_child(pid_t *child) {
  fflush(NULL);
  *child = fork();
  require(*child >= 0, "fork");
  return *child == 0;
}

static int wait_for(pid_t child) {
  int status;
  require(waitpid(child, &status, 0) == child, "waitpid");
  return status;
}

/* A program that needs more has a fault, and must not take the machine's memory with it. */
static void *allocate_modestly(void *context, size_t size, size_t alignment) {
  void *block = NULL;
  (void)context;
  return size <= LARGEST_ALLOCATION && posix_memalign(&block, alignment, size) == 0 ? block : NULL;
}

static void release(void *context, void *block) {
  (void)context;
  free(block);
}

static void try_within_limits(recipe r, const char *only_stage, verdict *v) {
  frit_set_allocator(allocate_modestly, release, NULL);
  signal(SIGALRM, SIG_DFL);
  alarm(r.on_gpu ? SECONDS_IN_SIMULATOR : SECONDS_PER_PROGRAM);
  try_here(r, only_stage, v);
}

/* A child that dies leaves the stage that it was in. */
static void await_verdict(pid_t child, verdict *v) {
  int status = wait_for(child);
  if (status == 0) return;
  v->outcome = WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM ? HUNG : CRASHED;
  snprintf(v->detail.text, sizeof v->detail.text, "%s",
           WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "the process exited");
}

verdict try_apart(recipe r, const char *only_stage) {
  verdict *shared = map_shared(sizeof *shared);
  pid_t child;
  if (is_child(&child)) {
    try_within_limits(r, only_stage, shared);
    _exit(EXIT_SUCCESS);
  }
  await_verdict(child, shared);
  verdict v = *shared;
  munmap(shared, sizeof *shared);
  return v;
}

recipe recipe_for(uint64_t seed, unsigned checks) {
  static const check turns[] = {CHECK_VALUES, CHECK_GRADIENT, CHECK_SIZES,  CHECK_VALUES,
                                CHECK_VMAP,   CHECK_ACCURACY, CHECK_VALUES, CHECK_GRADIENT,
                                CHECK_SIZES,  CHECK_VALUES,   CHECK_VMAP};
  uint64_t turn = seed % COUNT_OF(turns);
  while (!(checks >> turns[turn] & 1)) turn = (turn + 1) % COUNT_OF(turns);
  return (recipe){.seed = seed, .check = turns[turn]};
}

/* What all jobs share. */
typedef struct progress {
  atomic_uint_fast64_t taken; /* seeds of the series */
  tally tally;
} progress;

/* The program that a job is at. */
typedef struct attempt {
  recipe recipe;
  verdict verdict;
} attempt;

/* One child tries many programs, since a new process spends milliseconds on starting LLVM. */
static void try_until_fault(series s, progress *p, attempt *latest) {
  latest->verdict = (verdict){.outcome = AGREED};
  for (uint64_t i; !went_wrong(&latest->verdict) && (i = p->taken++) < s.count;) {
    recipe r = recipe_for(s.seed + i, s.checks);
    r.on_gpu = s.on_gpu;
    latest->recipe = r;
    p->tally.tried[r.check]++;
    try_within_limits(r, NULL, &latest->verdict);
    p->tally.skipped[r.check] += latest->verdict.outcome == SKIPPED;
    for (strategy one = 0; one < STRATEGY_COUNT; one++)
      p->tally.drawn[one] += (latest->verdict.strategies & strategy_bit(one)) != 0;
  }
}

/* In one write, so that the reports of two jobs do not mix. */
static void report_whole(FILE *out, recipe r, const verdict *v) {
  char *text;
  size_t length;
  FILE *buffer = open_memstream(&text, &length);
  require(buffer, "open_memstream");
  report(buffer, r, v);
  fclose(buffer);
  require(write(fileno(out), text, length) >= 0, "write");
  free(text);
}

static void run_job(series s, progress *p, FILE *out) {
  attempt *latest = map_shared(sizeof *latest);
  while (p->taken < s.count) {
    pid_t child;
    if (is_child(&child)) {
      try_until_fault(s, p, latest);
      _exit(EXIT_SUCCESS);
    }
    await_verdict(child, &latest->verdict);
    if (!went_wrong(&latest->verdict)) continue;
    p->tally.faults++;
    recipe r = s.shrinks ? shrink(latest->recipe, &latest->verdict) : latest->recipe;
    report_whole(out, r, &latest->verdict);
  }
}

static void unmap_progress(void *p) { munmap(p, sizeof(progress)); }

const tally *try_series(series s, int jobs, FILE *out) {
  progress *p = map_shared(sizeof *p);
  pid_t children[MOST_JOBS];
  for (int i = 0; i < jobs; i++) {
    if (!is_child(&children[i])) continue;
    run_job(s, p, out);
    _exit(EXIT_SUCCESS);
  }
  for (int i = 0; i < jobs; i++) p->tally.faults += wait_for(children[i]) != 0;
  test_defer(unmap_progress, p);
  return &p->tally;
}
