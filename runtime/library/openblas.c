/* Loading OpenBLAS, so that another BLAS in the process takes none of frit's calls. */
#include "runtime/library/openblas.h"

#include "runtime/error.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

rt_openblas_routines rt_openblas;

static char failure[256]; /* the dynamic linker's message; empty if all went well */

static void note_failure(void) {
  const char *message = dlerror();
  if (!*failure) snprintf(failure, sizeof failure, "%s", message ? message : "no reason given");
}

static bool malloc_is_replaced(void) {
  void *libc = dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD);
  return !libc || dlsym(libc, "malloc") != dlsym(RTLD_DEFAULT, "malloc");
}

/* RTLD_DEEPBIND keeps the calls that OpenBLAS makes of itself from going to another BLAS or LAPACK.
 * It would also hide a replaced malloc, so that blocks were freed by the wrong allocator. */
static bool should_bind_deeply(void) {
  return (dlsym(RTLD_DEFAULT, RT_OPENBLAS_PREFIX "dgemm_") ||
          dlsym(RTLD_DEFAULT, RT_OPENBLAS_PREFIX "dgeqrf_")) &&
         !malloc_is_replaced();
}

/* RTLD_NOW keeps those calls from a BLAS that is loaded later. */
static void *open_library(bool *deep) {
  void *library = dlopen(RT_OPENBLAS_FILE, RTLD_NOW | RTLD_NOLOAD);
  *deep = !library && should_bind_deeply();
  int mode = RTLD_NOW | (*deep ? RTLD_DEEPBIND : 0);
  if (!library) library = dlopen(RT_OPENBLAS_FILE, mode);
  if (!library) library = dlopen(RT_OPENBLAS_FOLDER "/" RT_OPENBLAS_FILE, mode);
  if (!library) note_failure();
  return library;
}

static void *require(void *library, const char *symbol) {
  void *routine = dlsym(library, symbol);
  if (!routine) note_failure();
  return routine;
}

static void *find(void *library, const char *name) {
  char symbol[64];
  snprintf(symbol, sizeof symbol, RT_OPENBLAS_PREFIX "%s", name);
  return require(library, symbol);
}

static void find_routines(void *library) {
#define X(name)                                                                                    \
  rt_openblas.s##name = find(library, "cblas_s" #name);                                            \
  rt_openblas.d##name = find(library, "cblas_d" #name);                                            \
  rt_openblas.c##name = find(library, "cblas_c" #name);                                            \
  rt_openblas.z##name = find(library, "cblas_z" #name);
  RT_CBLAS_ROUTINES(X)
#undef X
#define X(field, type, ...)                                                                        \
  for (size_t i = 0; i < 4; i++) {                                                                 \
    const char *name = (const char *[]){__VA_ARGS__}[i];                                           \
    if (name) rt_openblas.field[i] = find(library, name);                                          \
  }
  RT_LAPACK_ROUTINES(X)
#undef X
}

/* Looks where OpenBLAS's own references to OpenMP were resolved. */
static void *find_openmp(void *library, bool deep, const char *name) {
  void *routine = deep ? NULL : dlsym(RTLD_DEFAULT, name);
  return routine ? routine : require(library, name);
}

/* Each caller, and each of the library's own threads, takes a buffer from a table of twice
 * MAX_THREADS entries, and at least 50. Past its end OpenBLAS prints, and then crashes. A build
 * without threads may lack the locks around that table, and does not say. */
static int most_callers(const char *configuration) {
  const char *setting = strstr(configuration, "MAX_THREADS=");
  return setting ? MAX((int)strtol(strchr(setting, '=') + 1, NULL, 10), 25) : 1;
}

static void find_thread_controls(void *library, bool deep) {
  __typeof__(RT_OPENBLAS_NAME(openblas_get_config)) *configuration =
      find(library, "openblas_get_config");
  __typeof__(RT_OPENBLAS_NAME(openblas_get_parallel)) *threading =
      find(library, "openblas_get_parallel");
  rt_openblas.get_threads = find(library, "openblas_get_num_threads");
  rt_openblas.set_threads = find(library, "openblas_set_num_threads");
  if (configuration) rt_openblas.most_callers = most_callers(configuration());
  if (threading && threading() == OPENBLAS_OPENMP) {
    rt_openblas.get_openmp_threads = find_openmp(library, deep, "omp_get_max_threads");
    rt_openblas.set_openmp_threads = find_openmp(library, deep, "omp_set_num_threads");
  }
  if (!deep && !*RT_OPENBLAS_PREFIX)
    rt_openblas.swap_mkl_threads = dlsym(RTLD_DEFAULT, "MKL_Set_Num_Threads_Local");
}

/* Loading starts OpenBLAS's threads, so it cannot wait for a run, which may promise to start none.
 * The priority puts it before the constructors of a host that links frit statically. */
__attribute__((constructor(101))) static void load(void) {
  bool deep = false;
  void *library = open_library(&deep);
  if (!library) return;
  find_routines(library);
  find_thread_controls(library, deep);
  (void)dlerror(); /* a name that was only probed for is no error of the host's */
}

bool rt_openblas_check(frit_error **error) {
  return !*failure || rt_fail(error, FRIT_ERROR_SYSTEM, "cannot load OpenBLAS: %s", failure);
}
