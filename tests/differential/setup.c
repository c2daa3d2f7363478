/* Drawing the options that a program is compiled with. */
#include "tests/differential/setup.h"

#include "jit/trial.h"
#include "runtime/table.h"
#include "tests/simulator/simulator.h"

#include <frit/text.h>
#include <string.h>

setup draw_setup(recipe r) {
  static const char *const cpus[] = {"native", "native", "x86-64", "x86-64-v3"};
  static const int percents[] = {0, 0, 20, 50, 100};
  test_rng rng = recipe_stream(r, STREAM_SETUP);
  setup s = {.cpu = cpus[test_between(&rng, 0, COUNT_OF(cpus) - 1)]};
  if (!frit_cpu_is_supported(s.cpu)) s.cpu = "native";
  s.threads = (int)test_between(&rng, 1, 3);
  s.fuses = test_between(&rng, 0, 9) > 0;
  s.tries_rewrites = test_between(&rng, 0, 5) == 0;
  s.shrinks_machine = test_between(&rng, 0, 3) > 0;
  s.random_percent = percents[test_between(&rng, 0, COUNT_OF(percents) - 1)];
  s.on_gpu = r.on_gpu;
  s.rng = rng;
  return s;
}

void print_setup(FILE *out, const setup *s) {
  fprintf(out,
          "// compiled with --cpu %s --threads %d%s%s, for %s machine, with %d%% random choices\n",
          s->cpu, s->threads, s->fuses ? "" : " --no-fuse", s->on_gpu ? " --device cuda" : "",
          s->shrinks_machine ? "a tiny" : "the real", s->random_percent);
}

static void adjust(void *context, lower_machine *machine) {
  setup *s = context;
  if (s->shrinks_machine) (s->on_gpu ? shrink_gpu : shrink_machine)(machine, &s->rng);
}

static size_t pick(void *context, size_t count, size_t cheapest) {
  setup *s = context;
  return test_between(&s->rng, 0, 99) < s->random_percent
             ? (size_t)test_between(&s->rng, 0, (int64_t)count - 1)
             : cheapest;
}

static void free_options(void *options) { frit_options_free(options); }
static void free_executable(void *executable) { frit_executable_free(executable); }

static const frit_options *options_of(const setup *s) {
  frit_options *options = frit_options_new();
  frit_options_set_cpu(options, s->cpu);
  frit_options_set_threads(options, s->threads);
  frit_options_set_fusion(options, s->fuses);
  frit_options_set_device(options, s->on_gpu ? "cuda" : NULL);
  if (s->on_gpu) sim_start_unless_real();
  test_defer(free_options, options);
  return options;
}

const frit_executable *compile_with(const setup *s, const frit_computation *computation,
                                    lower_report *report, frit_error **error) {
  setup drawing = *s;
  jit_trial trial = {adjust, pick, .context = &drawing};
  frit_executable *executable = jit_compile_trial(computation, options_of(s), &trial, error);
  test_defer(free_executable, executable);
  *report = trial.report;
  return executable;
}

static char *plan_with(const setup *s, const frit_computation *computation, lower_report *report) {
  setup drawing = *s;
  jit_trial trial = {adjust, pick, .context = &drawing};
  char *text = jit_dump_trial(computation, options_of(s), FRIT_STAGE_FUSED, &trial, NULL);
  *report = trial.report;
  return text;
}

strategy_set planned_strategies(const setup *s, const frit_computation *computation) {
  lower_report report;
  frit_text_free(plan_with(s, computation, &report));
  return report.strategies;
}

void print_plan(FILE *out, const setup *s, const frit_computation *computation) {
  char *text = plan_with(s, computation, &(lower_report){0});
  char *rest = text;
  for (const char *line; (line = strsep(&rest, "\n"));) fprintf(out, "// %s\n", line);
  frit_text_free(text);
}
