/* frit bench: times a program's compile, and its calls with and without fusion. */
#include "call.h"

#include <stdlib.h>
#include <time.h>

enum { FEWEST_SAMPLES = 5, MOST_SAMPLES = 20000 };
static const double SHORTEST_SAMPLE = 20e-6; /* seconds; keeps the clock's own cost out */
static const double WARM_UP = 0.05, ENOUGH = 0.25;
static const double PATIENCE = 2; /* past this, fewer samples will do */

typedef struct timing {
  double seconds;
  size_t kernels, scratch_bytes;
} timing;

typedef struct report {
  timing fused, unfused;
  double compile_seconds;
  size_t bytes; /* of the arguments and results */
} report;

typedef struct subject {
  const program *program;
  const call *call;
  const frit_executable *executable;
} subject;

/* Does the thing being timed `repeats` times, and gives the seconds taken, or -1 on failure. */
typedef double trial_fn(const subject *s, size_t repeats);

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static double time_calls(const subject *s, size_t repeats) {
  double start = now();
  for (size_t i = 0; i < repeats; i++)
    if (!call_run(s->call, s->executable)) return -1;
  return now() - start;
}

static double time_compiles(const subject *s, size_t repeats) {
  double seconds = 0;
  for (size_t i = 0; i < repeats; i++) {
    double start = now();
    frit_executable *executable = program_compile(s->program, s->program->options);
    if (!executable) return -1;
    seconds += now() - start;
    frit_executable_free(executable);
  }
  return seconds;
}

static int compare_doubles(const void *left, const void *right) {
  double a = *(const double *)left, b = *(const double *)right;
  return (a > b) - (a < b);
}

/* Seconds for one repeat, or -1 on failure. What is too slow to repeat is timed once. */
static double median_seconds(trial_fn *trial, const subject *s) {
  size_t repeats = 1;
  double seconds = 0;
  const double start = now();
  while (now() - start < WARM_UP) {
    seconds = trial(s, repeats);
    if (seconds < 0) return -1;
    if (seconds > PATIENCE) return seconds / (double)repeats;
    if (seconds < SHORTEST_SAMPLE) repeats *= 2;
  }
  double *samples = tool_allocate(MOST_SAMPLES, sizeof *samples);
  size_t count = 0;
  double total = 0;
  while (seconds >= 0 && count < MOST_SAMPLES &&
         total < (count < FEWEST_SAMPLES ? PATIENCE : ENOUGH)) {
    seconds = samples[count++] = trial(s, repeats);
    total += seconds;
  }
  qsort(samples, count, sizeof *samples, compare_doubles);
  double median = (samples[(count - 1) / 2] + samples[count / 2]) / 2;
  free(samples);
  return seconds < 0 ? -1 : median / (double)repeats;
}

static bool measure_calls(const call *c, const frit_executable *executable, timing *out) {
  *out = (timing){
      .seconds = median_seconds(time_calls, &(subject){.call = c, .executable = executable}),
      .kernels = frit_executable_kernel_count(executable),
      .scratch_bytes =
          frit_executable_scratch_size(executable, (frit_dims){c->sizes, c->size_count})};
  return out->seconds >= 0;
}

static bool measure_unfused(const program *p, const call *c, timing *out) {
  tool_options options = *p->options;
  options.no_fuse = true;
  frit_executable *executable = program_compile(p, &options);
  bool ok = executable && measure_calls(c, executable, out);
  frit_executable_free(executable);
  return ok;
}

/* Compiling `fused` has already paid for LLVM's start-up. */
static bool measure(const program *p, const call *c, const frit_executable *fused, report *out) {
  for (size_t i = 0; i < p->arg_count; i++) out->bytes += array_bytes(&p->args[i]);
  for (size_t i = 0; i < c->result_count; i++) out->bytes += array_bytes(&c->results[i]);
  out->compile_seconds = median_seconds(time_compiles, &(subject){.program = p});
  return out->compile_seconds >= 0 && measure_calls(c, fused, &out->fused) &&
         (p->options->fused_only || measure_unfused(p, c, &out->unfused));
}

static void print_json_timing(const char *mode, const timing *t) {
  printf("\"%s_ms\": %.6g, \"%s_kernels\": %zu, \"%s_scratch_bytes\": %zu, ", mode,
         1e3 * t->seconds, mode, t->kernels, mode, t->scratch_bytes);
}

static void print_json(const tool_options *options, const frit_executable *fused, const report *r) {
  putchar('{');
  print_json_timing("fused", &r->fused);
  if (!options->fused_only) print_json_timing("unfused", &r->unfused);
  printf("\"compile_ms\": %.6g, \"bytes\": %zu, \"threads\": %d, \"vector_bits\": %d, ",
         1e3 * r->compile_seconds, r->bytes, frit_executable_threads(fused),
         frit_executable_vector_bits(fused));
  printf("\"first_compile_ms\": {");
  for (frit_phase phase = 0; frit_phase_name(phase); phase++)
    printf("%s\"%s\": %.6g", phase ? ", " : "", frit_phase_name(phase),
           1e3 * frit_executable_phase_seconds(fused, phase));
  puts("}}");
}

static void print_row(const char *mode, const timing *t, size_t bytes) {
  static const char *const UNITS[] = {"s", "ms", "us", "ns"};
  size_t unit = 0;
  double time = t->seconds;
  for (; time < 1 && unit + 1 < sizeof UNITS / sizeof *UNITS; unit++) time *= 1e3;
  printf("%-8s %8.2f %-2s %9.2f %9zu %15zu\n", mode, time, UNITS[unit],
         1e-9 * (double)bytes / t->seconds, t->kernels, t->scratch_bytes);
}

static void print_table(const tool_options *options, const frit_executable *fused,
                        const report *r) {
  int threads = frit_executable_threads(fused);
  printf("%s: ", frit_executable_name(fused));
  if (frit_executable_gpu(fused) >= 0)
    printf("cuda:%d, with the copies there and back", frit_executable_gpu(fused));
  else
    printf("%d thread%s, %d-bit vectors", threads, threads == 1 ? "" : "s",
           frit_executable_vector_bits(fused));
  printf(", compiled in %.1f ms\n\n", 1e3 * r->compile_seconds);
  printf("%-8s %11s %9s %9s %15s\n", "", "time", "GB/s", "kernels", "scratch bytes");
  print_row("fused", &r->fused, r->bytes);
  if (options->fused_only) return;
  print_row("unfused", &r->unfused, r->bytes);
  printf("\nspeed-up from fusion: %.2fx\n", r->unfused.seconds / r->fused.seconds);
}

tool_status command_bench(const tool_options *options) {
  program p;
  call c = {.result_count = 0};
  report r = {.bytes = 0};
  frit_executable *fused = program_open(&p, options) ? program_compile(&p, options) : NULL;
  bool ok = fused && (p.arg_count || call_invent_arguments(&p, fused)) &&
            call_prepare(&c, &p, fused) && measure(&p, &c, fused, &r);
  if (ok) (options->json ? print_json : print_table)(options, fused, &r);
  call_free(&c);
  frit_executable_free(fused);
  program_close(&p);
  return ok ? TOOL_SUCCESS : TOOL_FAILURE;
}
