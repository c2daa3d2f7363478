/* frit bench: times a program's compile, and its calls with and without fusion. */
#include "call.h"

#include <frit/profile.h>
#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

enum { FEWEST_SAMPLES = 5, MOST_SAMPLES = 20000 };
static const double SHORTEST_SAMPLE = 20e-6; /* seconds; keeps the clock's own cost out */
static const double WARM_UP = 0.05, ENOUGH = 0.25;
static const double PATIENCE = 2; /* past this, fewer samples will do */

/* Seconds for one repeat: the median, and the times that a tenth of the samples lie beyond. */
typedef struct spread {
  double median, low, high;
} spread;

typedef struct timing {
  spread seconds;
  size_t kernels, scratch_bytes;
} timing;

typedef struct report {
  timing fused, unfused;
  double compile_seconds;
  size_t bytes;              /* of the arguments and results */
  frit_executable *profiled; /* with --profile, a copy that has timed its kernels */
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

/* The median is -1 on failure. What is too slow to repeat is timed once. */
static spread sample(trial_fn *trial, const subject *s) {
  size_t repeats = 1;
  double seconds = 0;
  const double start = now();
  while (now() - start < WARM_UP) {
    seconds = trial(s, repeats);
    double each = seconds / (double)repeats;
    if (seconds < 0 || seconds > PATIENCE) return (spread){each, each, each};
    if (seconds < SHORTEST_SAMPLE) repeats *= 2;
  }
  double *samples = tool_allocate(MOST_SAMPLES, sizeof *samples);
  size_t count = 0;
  double total = 0;
  while (seconds >= 0 && count < MOST_SAMPLES &&
         total < (count < FEWEST_SAMPLES ? PATIENCE : ENOUGH)) {
    seconds = trial(s, repeats);
    samples[count++] = seconds / (double)repeats;
    total += seconds;
  }
  qsort(samples, count, sizeof *samples, compare_doubles);
  spread found = {(samples[(count - 1) / 2] + samples[count / 2]) / 2, samples[count / 10],
                  samples[count - 1 - count / 10]};
  free(samples);
  return seconds < 0 ? (spread){.median = -1} : found;
}

static bool measure_calls(const call *c, const frit_executable *executable, timing *out) {
  *out = (timing){.seconds = sample(time_calls, &(subject){.call = c, .executable = executable}),
                  .kernels = frit_executable_kernel_count(executable),
                  .scratch_bytes = frit_executable_scratch_size(
                      executable, (frit_dims){c->sizes, c->size_count})};
  return out->seconds.median >= 0;
}

static bool measure_unfused(const program *p, const call *c, timing *out) {
  tool_options options = *p->options;
  options.no_fuse = true;
  frit_executable *executable = program_compile(p, &options);
  bool ok = executable && measure_calls(c, executable, out);
  frit_executable_free(executable);
  return ok;
}

static bool measure_kernels(const program *p, const call *c, report *out) {
  tool_options options = *p->options;
  options.profile = true;
  out->profiled = program_compile(p, &options);
  if (!out->profiled || !call_run(c, out->profiled)) return false;
  frit_executable_clear_profile(out->profiled);
  return measure_calls(c, out->profiled, &(timing){0});
}

/* Compiling `fused` has already paid for LLVM's start-up. */
static bool measure(const program *p, const call *c, const frit_executable *fused, report *out) {
  for (size_t i = 0; i < p->arg_count; i++) out->bytes += array_bytes(&p->args[i]);
  for (size_t i = 0; i < c->result_count; i++) out->bytes += array_bytes(&c->results[i]);
  out->compile_seconds = sample(time_compiles, &(subject){.program = p}).median;
  return out->compile_seconds >= 0 && measure_calls(c, fused, &out->fused) &&
         (p->options->fused_only || measure_unfused(p, c, &out->unfused));
}

static void print_json_timing(const char *mode, const timing *t) {
  printf("\"%s_ms\": %.6g, \"%s_kernels\": %zu, \"%s_scratch_bytes\": %zu, ", mode,
         1e3 * t->seconds.median, mode, t->kernels, mode, t->scratch_bytes);
  printf("\"%s_spread_ms\": [%.6g, %.6g], ", mode, 1e3 * t->seconds.low, 1e3 * t->seconds.high);
}

/* The library has escaped what is not printable. */
static void print_json_string(const char *key, const char *text) {
  printf("\"%s\": \"", key);
  for (; *text; text++) printf("%s%c", *text == '"' || *text == '\\' ? "\\" : "", *text);
  printf("\", ");
}

static void print_json_profile(const frit_executable *profiled) {
  size_t count = frit_executable_profile(profiled, NULL, 0);
  frit_kernel_profile *kernels = tool_allocate(count, sizeof *kernels);
  frit_executable_profile(profiled, kernels, count);
  printf("\"profile\": [");
  for (const frit_kernel_profile *k = kernels; k < kernels + count; k++) {
    printf("%s{", k > kernels ? ", " : "");
    print_json_string("name", k->name);
    print_json_string("sources", k->sources);
    printf("\"calls\": %" PRId64
           ", \"threads\": %d, \"ms\": %.6g, \"bytes\": %.6g, \"flops\": %.6g}",
           k->calls, k->threads, 1e3 * k->seconds, k->bytes, k->flops);
  }
  printf("], ");
  free(kernels);
}

static void print_profile(const frit_executable *profiled) {
  char *text = tool_require(frit_executable_profile_text(profiled, NULL));
  printf("\n%s", text);
  frit_text_free(text);
}

static void print_json(const tool_options *options, const frit_executable *fused, const report *r) {
  putchar('{');
  print_json_timing("fused", &r->fused);
  if (!options->fused_only) print_json_timing("unfused", &r->unfused);
  printf("\"compile_ms\": %.6g, \"bytes\": %zu, \"threads\": %d, \"vector_bits\": %d, ",
         1e3 * r->compile_seconds, r->bytes, frit_executable_threads(fused),
         frit_executable_vector_bits(fused));
  if (r->profiled) print_json_profile(r->profiled);
  printf("\"first_compile_ms\": {");
  for (frit_phase phase = 0; frit_phase_name(phase); phase++)
    printf("%s\"%s\": %.6g", phase ? ", " : "", frit_phase_name(phase),
           1e3 * frit_executable_phase_seconds(fused, phase));
  puts("}}");
}

static void print_row(const char *mode, const timing *t, size_t bytes) {
  static const char *const UNITS[] = {"s", "ms", "us", "ns"};
  size_t unit = 0;
  double time = t->seconds.median;
  for (; time < 1 && unit + 1 < sizeof UNITS / sizeof *UNITS; unit++) time *= 1e3;
  spread s = t->seconds;
  printf("%-8s %8.2f %-2s %9.2f %9zu %15zu   -%.0f%% to +%.0f%%\n", mode, time, UNITS[unit],
         1e-9 * (double)bytes / s.median, t->kernels, t->scratch_bytes,
         100 - 100 * s.low / s.median, 100 * s.high / s.median - 100);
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
  printf("%-8s %11s %9s %9s %15s   %s\n", "", "time", "GB/s", "kernels", "scratch bytes", "spread");
  print_row("fused", &r->fused, r->bytes);
  if (options->fused_only) return;
  print_row("unfused", &r->unfused, r->bytes);
  printf("\nspeed-up from fusion: %.2fx\n", r->unfused.seconds.median / r->fused.seconds.median);
}

tool_status command_bench(const tool_options *options) {
  tool_options plain = *options;
  plain.profile = false;
  program p;
  call c = {.result_count = 0};
  report r = {.bytes = 0};
  frit_executable *fused = program_open(&p, &plain) ? program_compile(&p, &plain) : NULL;
  bool ok = fused && (p.arg_count || call_invent_arguments(&p, fused)) &&
            call_prepare(&c, &p, fused) && measure(&p, &c, fused, &r) &&
            (!options->profile || measure_kernels(&p, &c, &r));
  if (ok) (options->json ? print_json : print_table)(options, fused, &r);
  if (ok && r.profiled && !options->json) print_profile(r.profiled);
  call_free(&c);
  frit_executable_free(r.profiled);
  frit_executable_free(fused);
  program_close(&p);
  return ok ? TOOL_SUCCESS : TOOL_FAILURE;
}
