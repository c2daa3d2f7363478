/* Where an executable's time goes, kernel by kernel. It has a profile only if it was compiled with
 * frit_options_set_profiling. Every run adds to that, from any thread. */
#ifndef FRIT_PROFILE_H
#define FRIT_PROFILE_H

#include <frit/run.h>

FRIT_BEGIN_DECLS

/* The strings live as long as the executable. */
typedef struct frit_kernel_profile {
  const char *name;    /* "kernel 3", as in the fused dump, or the target of a custom call */
  const char *sources; /* the lines and names of its ops, as in "forces.c:12-15,20 (energy)" */
  int64_t calls;
  int threads; /* the most that one call used, BLAS's aside */
  /* Over all calls. Bytes and floating-point operations are counted from the ops' shapes, with a
   * guess for a loop whose length depends on the data. */
  double seconds, bytes, flops;
} frit_kernel_profile;

/* Returns how many kernels have run, and stores up to `capacity` of them, slowest first. */
FRIT_API size_t frit_executable_profile(const frit_executable *executable,
                                        frit_kernel_profile *kernels, size_t capacity);

/* The same as a table, for frit_text_free. */
FRIT_API char *frit_executable_profile_text(const frit_executable *executable, frit_error **error);

/* Forgets the runs so far, such as those that warmed the caches. */
FRIT_API void frit_executable_clear_profile(const frit_executable *executable);

FRIT_END_DECLS

#endif
