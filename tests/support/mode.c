/* Running a computation in one mode. */
#include "tests/support/mode.h"

#include "ir/ir.h"
#include "tests/simulator/simulator.h"

#include <frit/compile.h>
#include <stdlib.h>
#include <string.h>

typedef struct mode {
  const char *name, *cpu;
  int threads; /* 0 for the interpreter */
  bool unfused, aliased;
  bool on_gpu; /* too slow for large arrays, so it runs only when it is named */
  test_placement placement;
} mode;

static const mode modes[] = {
    {.name = "interpreter"},
    {.name = "fused", .threads = 1, .placement = TEST_UNALIGNED},
    {.name = "aliased", .threads = 1, .aliased = true},
    {.name = "threads", .threads = 3, .placement = TEST_AGAINST_START},
    {.name = "unfused", .threads = 2, .unfused = true, .placement = TEST_AGAINST_START},
    {.name = "128-bit", .threads = 2, .cpu = "x86-64", .placement = TEST_UNALIGNED},
    {.name = "256-bit", .threads = 1, .cpu = "x86-64-v3", .placement = TEST_UNALIGNED},
    {.name = "gpu", .threads = 1, .on_gpu = true},
};

static bool is_listed(const char *list, const char *name) {
  for (size_t length; *list; list += length + (list[length] == ',')) {
    length = strcspn(list, ",");
    if (length == strlen(name) && strncmp(list, name, length) == 0) return true;
  }
  return false;
}

/* NULL past the last enabled mode. */
static const mode *enabled_mode(size_t index) {
  const char *list = getenv("FRIT_TEST_MODES");
  for (const mode *m = modes; m < modes + COUNT_OF(modes); m++) {
    if (list && *list ? !is_listed(list, m->name) : m->on_gpu) continue;
    if ((!m->cpu || frit_cpu_is_supported(m->cpu)) && index-- == 0) return m;
  }
  return NULL;
}

size_t test_mode_count(void) {
  size_t count = 0;
  while (enabled_mode(count)) count++;
  if (!count) abort(); /* FRIT_TEST_MODES names no mode, so every test would pass */
  return count;
}

const char *test_mode_name(size_t index) { return enabled_mode(index)->name; }

bool test_is_only_on_gpu(void) { return enabled_mode(0)->on_gpu; }

static void release_computation(void *computation) { ir_release(computation); }

const frit_computation *test_keep(frit_computation *computation) {
  test_defer(release_computation, computation);
  return computation;
}

/* The last executable of each mode. Holding the computation keeps its address from being reused. */
typedef struct compiled {
  ir_function *computation;
  frit_executable *executable;
} compiled;

static compiled last_compiled[COUNT_OF(modes)];

static void forget(void *entry) {
  compiled *c = entry;
  frit_executable_free(c->executable);
  ir_release(c->computation);
  *c = (compiled){0};
}

static const frit_executable *compile(const mode *m, const ir_function *f, frit_error **error) {
  if (m->aliased) m--; /* it runs the code of the mode before it */
  compiled *last = &last_compiled[m - modes];
  if (last->computation == f && last->executable) return last->executable;
  forget(last);
  frit_options *options = frit_options_new();
  frit_options_set_fusion(options, !m->unfused);
  frit_options_set_threads(options, m->threads);
  frit_options_set_cpu(options, m->cpu);
  if (m->on_gpu) sim_start_unless_real();
  frit_options_set_device(options, m->on_gpu ? "cuda" : NULL);
  *last = (compiled){ir_retain(f), frit_compile(f, options, error)};
  frit_options_free(options);
  test_defer(forget, last);
  return last->executable;
}

static bool holds_poison(test_array array, size_t at, test_poison poison) {
  const unsigned char *bytes = test_element(array, at);
  for (size_t i = 0; i < frit_type_size(array.type); i++)
    if (bytes[i] != poison) return false;
  return true;
}

/* Takes the results of two runs, which started from different poisons. */
static bool all_written(test_arrays over_large, test_arrays over_ones, frit_error **error) {
  for (size_t k = 0; k < over_large.count; k++)
    for (size_t i = 0; i < over_large.items[k].count; i++)
      if (holds_poison(over_large.items[k], i, TEST_POISON_LARGE) &&
          holds_poison(over_ones.items[k], i, TEST_POISON_ONES))
        return rt_fail(error, FRIT_ERROR_INTERNAL, "element %zu of result %zu is never written", i,
                       k);
  return true;
}

bool test_try_run(size_t index, const frit_computation *computation, test_arrays args,
                  test_arrays *results, frit_error **error) {
  const mode *m = enabled_mode(index);
  if (!m->threads) return test_try_interpret(computation, args, results, error);
  const frit_executable *executable = compile(m, computation, error);
  if (!executable) return false;
  test_memory memory = {m->placement, TEST_POISON_ONES, m->aliased};
  if (m->aliased || m->on_gpu)
    return test_try_call(executable, computation, args, memory, results, error);
  /* Reading past the end is the likeliest fault, so every mode is tried for it first. */
  test_memory at_end = {TEST_AGAINST_END, TEST_POISON_LARGE, false};
  test_arrays first;
  return test_try_call(executable, computation, args, at_end, &first, error) &&
         test_try_call(executable, computation, args, memory, results, error) &&
         all_written(first, *results, error);
}
