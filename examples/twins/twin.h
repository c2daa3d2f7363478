/* What the twins share: compiling for one thread, as the plain C has, and comparing the two. */
#ifndef FRIT_EXAMPLES_TWIN_H
#define FRIT_EXAMPLES_TWIN_H

#include <frit/frit.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static inline double random_fraction(void) {
  static uint64_t state = 1;
  state = state * 6364136223846793005U + 1442695040888963407U;
  return (double)(state >> 11) * 0x1p-53;
}

static inline void exit_if(const frit_error *error) {
  if (!error) return;
  fprintf(stderr, "%s\n", frit_error_message(error));
  exit(EXIT_FAILURE);
}

/* Frees `options`. */
static inline frit_executable *compile(frit_computation *(*record)(frit_builder *, frit_error **),
                                       frit_options *options) {
  frit_error *error = NULL;
  frit_builder *builder = frit_builder_new("twin");
  frit_computation *computation = record(builder, &error);
  frit_options_set_threads(options, 1);
  frit_executable *executable = frit_compile(computation, options, &error);
  exit_if(error);
  frit_options_free(options);
  frit_computation_free(computation);
  frit_builder_free(builder);
  return executable;
}

/* Runs each twin a few times, prints their best times, and frees the executable. */
static inline void race(frit_executable *executable, frit_dims sizes, const void *const *args,
                        void *const *results, void (*plain_c)(void)) {
  double best[2] = {INFINITY, INFINITY};
  frit_error *error = NULL;
  for (int run = 0; run < 20; run++) {
    clock_t start = clock();
    if (run % 2)
      plain_c();
    else
      frit_run_sized(executable, sizes, args, results, &error);
    best[run % 2] = fmin(best[run % 2], 1e3 * (double)(clock() - start) / CLOCKS_PER_SEC);
  }
  exit_if(error);
  printf("frit %.2f ms, plain C %.2f ms\n", best[0], best[1]);
  frit_executable_free(executable);
}

static inline bool agree(const void *first, const void *second, size_t bytes, double tolerance) {
  const double *a = first, *b = second;
  size_t wrong = 0;
  for (size_t i = 0; i < bytes / sizeof *a; i++) wrong += !(fabs(a[i] - b[i]) <= tolerance);
  if (wrong) printf("%zu numbers differ\n", wrong);
  return !wrong;
}

#endif
