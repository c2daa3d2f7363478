/* Drawing the options that a program is compiled with. */
#include "tests/differential/setup.h"

#include "jit/trial.h"
#include "runtime/table.h"
#include "tests/simulator/simulator.h"

#include <frit/text.h>
#include <string.h>
#include <sys/param.h>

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
  s.has_strides = !r.on_gpu && test_between(&rng, 0, r.check == CHECK_SIZES ? 1 : 3) == 0;
  return s;
}

void print_setup(FILE *out, const setup *s) {
  fprintf(
      out,
      "// compiled with --cpu %s --threads %d%s%s%s, for %s machine, with %d%% random choices\n",
      s->cpu, s->threads, s->fuses ? "" : " --no-fuse", s->on_gpu ? " --device cuda" : "",
      s->has_strides ? " and strides" : "", s->shrinks_machine ? "a tiny" : "the real",
      s->random_percent);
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

/* Any order of the axes, with gaps after some. Outside a run-time extent, strides must be open. */
static ir_list draw_strides(test_rng rng, ir_shape shape, int *open_left) {
  ir_list strides = {.count = shape.dims.count}, order = ir_list_range(0, (int64_t)strides.count);
  for (size_t d = test_between(&rng, 0, 2) ? 0 : order.count; d > 1; d--) {
    int64_t *other = &order.items[test_between(&rng, 0, (int64_t)d - 1)], last = order.items[d - 1];
    order.items[d - 1] = *other;
    *other = last;
  }
  int64_t part = (int64_t)frit_type_size(ir_real_type(shape.type));
  int64_t next = (int64_t)frit_type_size(shape.type);
  for (size_t d = order.count; d-- > 0;) {
    if (next > 0 && !test_between(&rng, 0, 2)) next += part * test_between(&rng, 1, 5);
    if (!test_between(&rng, 0, 9)) next = FRIT_ANY_STRIDE;
    strides.items[order.items[d]] = next;
    *open_left -= next < 0;
    int64_t extent = 0;
    bool is_known = next > 0 && ir_extent_known(shape.dims.items[order.items[d]], &extent);
    next = is_known ? next * MAX(extent, 1) : FRIT_ANY_STRIDE;
  }
  return *open_left >= 0 ? strides : (ir_list){0};
}

/* Arrays of one shape often get the same strides, so that they can share a buffer. */
static void declare_strides(frit_options *options, test_rng rng, const frit_computation *f) {
  test_rng shared = rng;
  int open_left = FRIT_MAX_RANK / 2; /* a test's call has room for only so many sizes */
  for (size_t i = 0; i < f->parameters.count + f->results.count; i++) {
    bool is_result = i >= f->parameters.count;
    size_t index = is_result ? i - f->parameters.count : i;
    ir_shape shape = (is_result ? f->results : ir_parameters(f)).items[index]->shape;
    ir_list strides = draw_strides(test_between(&rng, 0, 1) ? shared : rng, shape, &open_left);
    if (strides.count && test_between(&rng, 0, 4))
      (is_result ? frit_options_set_result_strides
                 : frit_options_set_parameter_strides)(options, index, ir_view(&strides));
  }
}

static const frit_options *options_of(const setup *s, const frit_computation *computation) {
  frit_options *options = frit_options_new();
  frit_options_set_cpu(options, s->cpu);
  frit_options_set_threads(options, s->threads);
  frit_options_set_fusion(options, s->fuses);
  frit_options_set_device(options, s->on_gpu ? "cuda" : NULL);
  if (s->on_gpu) sim_start_unless_real();
  if (s->has_strides) declare_strides(options, s->rng, computation);
  test_defer(free_options, options);
  return options;
}

const frit_executable *compile_with(const setup *s, const frit_computation *computation,
                                    lower_report *report, frit_error **error) {
  setup drawing = *s;
  jit_trial trial = {adjust, pick, .context = &drawing};
  frit_executable *executable =
      jit_compile_trial(computation, options_of(s, computation), &trial, error);
  test_defer(free_executable, executable);
  *report = trial.report;
  return executable;
}

static char *plan_with(const setup *s, const frit_computation *computation, lower_report *report) {
  setup drawing = *s;
  jit_trial trial = {adjust, pick, .context = &drawing};
  char *text =
      jit_dump_trial(computation, options_of(s, computation), FRIT_STAGE_FUSED, &trial, NULL);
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
