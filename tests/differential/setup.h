/* How a random program is compiled. Compiling costs most, so each program is compiled just once. */
#ifndef FRIT_TESTS_DIFFERENTIAL_SETUP_H
#define FRIT_TESTS_DIFFERENTIAL_SETUP_H

#include "tests/differential/generate.h"

#include <frit/error.h>
#include <stdio.h>

typedef struct setup {
  const char *cpu;
  int threads;
  bool fuses;
  bool tries_rewrites; /* whether the stages before the compiler's back end are tried too */
} setup;

setup draw_setup(recipe r);
void print_setup(FILE *out, const setup *s);

/* Lasts as long as test arrays do. NULL after an error. */
const frit_executable *compile_with(const setup *s, const frit_computation *computation,
                                    frit_error **error);

#endif
