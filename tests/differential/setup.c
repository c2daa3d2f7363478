/* Drawing the options that a program is compiled with. */
#include "tests/differential/setup.h"

#include "runtime/table.h"

#include <frit/compile.h>

setup draw_setup(recipe r) {
  static const char *const cpus[] = {"native", "native", "x86-64", "x86-64-v3"};
  test_rng rng = recipe_stream(r, STREAM_SETUP);
  setup s = {.cpu = cpus[test_between(&rng, 0, COUNT_OF(cpus) - 1)]};
  if (!frit_cpu_is_supported(s.cpu)) s.cpu = "native";
  s.threads = (int)test_between(&rng, 1, 3);
  s.fuses = test_between(&rng, 0, 9) > 0;
  s.tries_rewrites = test_between(&rng, 0, 5) == 0;
  return s;
}

void print_setup(FILE *out, const setup *s) {
  fprintf(out, "// compiled with --cpu %s --threads %d%s\n", s->cpu, s->threads,
          s->fuses ? "" : " --no-fuse");
}

static void free_executable(void *executable) { frit_executable_free(executable); }

const frit_executable *compile_with(const setup *s, const frit_computation *computation,
                                    frit_error **error) {
  frit_options *options = frit_options_new();
  frit_options_set_cpu(options, s->cpu);
  frit_options_set_threads(options, s->threads);
  frit_options_set_fusion(options, s->fuses);
  frit_executable *executable = frit_compile(computation, options, error);
  frit_options_free(options);
  test_defer(free_executable, executable);
  return executable;
}
