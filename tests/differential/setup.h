/* How a random program is compiled: the options, the machine, and how choices are made. Compiling
 * costs most, so each program is compiled just once. */
#ifndef FRIT_TESTS_DIFFERENTIAL_SETUP_H
#define FRIT_TESTS_DIFFERENTIAL_SETUP_H

#include "lower/lower.h"
#include "tests/differential/generate.h"

#include <frit/error.h>
#include <stdio.h>

typedef struct setup {
  const char *cpu;
  int threads;
  bool fuses, on_gpu, has_strides;
  bool tries_rewrites; /* whether the stages before the compiler's back end are tried too */
  /* A machine with tiny caches and low limits, on which small arrays count as large. */
  bool shrinks_machine;
  int random_percent; /* of the choices that take any legal candidate, not the cheapest */
  test_rng rng;       /* for both */
} setup;

setup draw_setup(recipe r);
void print_setup(FILE *out, const setup *s);

/* Lasts as long as test arrays do. NULL after an error. */
const frit_executable *compile_with(const setup *s, const frit_computation *computation,
                                    lower_report *report, frit_error **error);

/* The strategies of the plan, found without compiling it. */
strategy_set planned_strategies(const setup *s, const frit_computation *computation);

/* Prints the plan as a comment, or nothing if there is none. */
void print_plan(FILE *out, const setup *s, const frit_computation *computation);

/* machine.c */
void shrink_machine(lower_machine *machine, test_rng *rng);
void shrink_gpu(lower_machine *machine, test_rng *rng);

#endif
