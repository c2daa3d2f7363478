/* Holding each stage of the compiler to a claim about one random program. */
#include "tests/differential/trial.h"

#include "ir/infer.h"
#include "ir/passes.h"
#include "tests/differential/setup.h"

#include <frit/text.h>
#include <string.h>

typedef struct trial {
  claim claim;
  setup setup;
  verdict *verdict;
  frit_error *error;
} trial;

static bool judge(trial *t, test_arrays results) {
  if (t->claim.holds(&t->claim, results, &t->verdict->detail)) return true;
  t->verdict->outcome = DISAGREED;
  return false;
}

static bool interpret(trial *t, const frit_computation *computation) {
  test_arrays results;
  return computation && ir_verify(computation, &t->error) &&
         test_try_interpret(computation, t->claim.args, &results, &t->error) && judge(t, results);
}

static bool try_interpreter(trial *t) { return interpret(t, t->claim.computation); }

static bool try_text(trial *t) {
  char *text = frit_print(t->claim.computation, &t->error);
  frit_computation *parsed = text ? frit_parse(text, strlen(text), NULL, &t->error) : NULL;
  frit_text_free(text);
  return interpret(t, test_keep(parsed));
}

static bool try_optimizer(trial *t) {
  return interpret(t, test_keep(ir_optimize(t->claim.computation, false, &t->error)));
}

/* Inlining and a loop's points may each repeat some work, but never by this much. */
static bool has_modest_work(trial *t, lower_report report) {
  enum { MOST_REPETITION = 64, NEGLIGIBLE = 10000 };
  if (report.work <= MOST_REPETITION * report.program_work + NEGLIGIBLE) return true;
  t->verdict->outcome = DISAGREED;
  snprintf(t->verdict->detail.text, sizeof t->verdict->detail.text,
           "the plan does %g instructions' work, and the program has %g", report.work,
           report.program_work);
  return false;
}

/* No element can be right under both poisons unless it is written. */
static bool try_compiled(trial *t) {
  static const test_memory runs[] = {{TEST_AGAINST_END, TEST_POISON_LARGE, .aliased = false},
                                     {TEST_UNALIGNED, TEST_POISON_ONES, .aliased = false},
                                     {TEST_AGAINST_START, TEST_POISON_ONES, .aliased = true}};
  const claim *c = &t->claim;
  lower_report report = {0};
  const frit_executable *executable = compile_with(&t->setup, c->computation, &report, &t->error);
  if (!executable || !has_modest_work(t, report)) return false;
  t->verdict->strategies = report.strategies;
  test_arrays results;
  for (size_t i = 0; i < COUNT_OF(runs); i++)
    if (!test_try_call(executable, c->computation, c->args, runs[i], &results, &t->error) ||
        !judge(t, results))
      return false;
  return true;
}

/* In the compiler's order, so that the first to go wrong has the fault. */
static const struct {
  const char *name;
  bool (*holds)(trial *t);
} stages[] = {{"interpreter", try_interpreter},
              {"text", try_text},
              {"optimizer", try_optimizer},
              {"compiled", try_compiled}};

static void enter(verdict *v, const char *stage) {
  snprintf(v->stage, sizeof v->stage, "%s", stage);
}

static bool try_stages(trial *t, const char *only_stage) {
  for (size_t i = 0; i < COUNT_OF(stages); i++) {
    if (only_stage && strcmp(stages[i].name, only_stage) != 0) continue;
    enter(t->verdict, stages[i].name);
    if (!stages[i].holds(t)) return false;
  }
  return true;
}

/* The earlier stages are mostly left out, until compiled code disagrees and one may be to blame. */
static void try_claim(trial *t, const char *only_stage) {
  if (!only_stage && !t->setup.tries_rewrites && (try_stages(t, "compiled") || t->error)) return;
  try_stages(t, only_stage);
}

void try_here(recipe r, const char *only_stage, verdict *v) {
  *v = (verdict){.outcome = AGREED};
  enter(v, "generator");
  random_program program = generate(r);
  enter(v, "claim");
  trial t = {.setup = draw_setup(r), .verdict = v};
  t.claim = make_claim(r, &program, &t.error);
  if (t.claim.computation)
    try_claim(&t, only_stage);
  else
    v->outcome = SKIPPED;
  if (t.error) {
    v->outcome = FAILED;
    snprintf(v->detail.text, sizeof v->detail.text, "%s", frit_error_message(t.error));
  }
  frit_error_free(t.error);
  test_release_all();
}
