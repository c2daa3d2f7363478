/* Printing verdicts, programs and tallies. */
#include "tests/differential/setup.h"
#include "tests/differential/trial.h"

#include <frit/text.h>
#include <inttypes.h>
#include <string.h>

const char *check_name(check c) {
  static const char *const names[CHECK_COUNT] = {"values", "sizes", "vmap", "gradient", "accuracy"};
  return names[c];
}

void print_verdict(FILE *out, recipe r, const verdict *v) {
  static const char *const outcomes[] = {"agreed", "skipped", "disagreed",
                                         "failed", "crashed", "hung"};
  fprintf(out, "// seed %" PRIu64 ", %s: %s %s%s%s\n", r.seed, check_name(r.check), v->stage,
          outcomes[v->outcome], went_wrong(v) ? ": " : "", went_wrong(v) ? v->detail.text : "");
  fprintf(out,
          "// --seed %" PRIu64 " --check %s --cuts %#" PRIx64 " --results %#" PRIx64
          " --limit %" PRIu64 "%s --replay\n",
          r.seed, check_name(r.check), r.cuts, r.results, r.limit, r.on_gpu ? " --gpu" : "");
  setup s = draw_setup(r);
  print_setup(out, &s);
}

static void print_call(FILE *out, const frit_computation *computation, test_arrays args) {
  enum { MOST_SHOWN = 12 };
  for (size_t k = 0; k < args.count; k++) {
    fprintf(out, "// argument %zu, %s:", k, ir_dims_text(args.items[k].dims).text);
    for (size_t i = 0; i < args.items[k].count && i < MOST_SHOWN; i++)
      fprintf(out, " %s", element_text(args.items[k], i).text);
    fprintf(out, args.items[k].count > MOST_SHOWN ? " ...\n" : "\n");
  }
  char *text = frit_print(computation, NULL);
  fprintf(out, "%s\n", text ? text : "");
  frit_text_free(text);
}

void print_program(FILE *out, recipe r, printed how_far) {
  random_program program = generate(r);
  print_call(out, program.computation, program.args);
  frit_error *error = NULL;
  claim c = how_far >= UP_TO_CLAIM ? make_claim(r, &program, &error) : (claim){0};
  if (c.computation && c.computation != program.computation) {
    fprintf(out, "// The check makes this of it:\n");
    print_call(out, c.computation, c.args);
  }
  setup s = draw_setup(r);
  if (c.computation && how_far == UP_TO_PLAN) print_plan(out, &s, c.computation);
  frit_error_free(error);
  test_release_all();
}

void report(FILE *out, recipe r, const verdict *v) {
  print_verdict(out, r, v);
  if (strcmp(v->stage, "generator") == 0) return;
  print_program(out, r, strcmp(v->stage, "claim") == 0 ? UP_TO_PROGRAM : UP_TO_CLAIM);
}

void print_tally(FILE *out, const tally *t) {
  size_t total = 0;
  for (check c = 0; c < CHECK_COUNT; c++) {
    total += t->tried[c];
    fprintf(out, "// check %-10s %6zu programs, %zu skipped\n", check_name(c), t->tried[c],
            t->skipped[c]);
  }
  for (strategy one = 0; one < STRATEGY_COUNT; one++)
    fprintf(out, "// strategy %-20s %6zu programs\n", strategy_name(one), t->drawn[one]);
  fprintf(out, "// %zu programs, %zu went wrong\n", total, t->faults);
}
