/* A self-checking program, as the reader fills it in. */
#ifndef FRIT_BUILDER_STABLEHLO_TEST_H
#define FRIT_BUILDER_STABLEHLO_TEST_H

#include "builder/stablehlo/translate.h"

typedef struct hlo_check {
  const char *name;
  ir_location location;
  uint64_t ulps;       /* two floats match if they are this many steps apart, */
  double tolerance;    /* or this far, */
  uint64_t least_ulps; /* but no fewer steps than this */
} hlo_check;

struct frit_stablehlo_test {
  rt_arena arena; /* holds the test itself */
  frit_computation *computation;
  RT_VECTOR(const void *) arguments;
  RT_VECTOR(hlo_check) checks;
  RT_VECTOR(frit_op) results; /* while it is recorded */
};

#endif
