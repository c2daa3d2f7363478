/* What the tests of the GPU share. */
#ifndef FRIT_TESTS_GPU_GPU_H
#define FRIT_TESTS_GPU_GPU_H

#include "tests/jit/sample.h"
#include "tests/simulator/simulator.h"

static inline frit_options *options_for(const char *device) {
  frit_options *options = test_options(1);
  frit_options_set_device(options, device);
  return options;
}

/* Compiles for a new simulated GPU. */
static inline const frit_executable *simulated(const frit_computation *computation) {
  sim_start();
  return compiled(computation, options_for("cuda"));
}

#endif
