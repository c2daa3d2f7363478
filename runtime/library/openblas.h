/* The routines of OpenBLAS that frit calls. They are looked up in that library and not linked by
 * name, because a name goes to whichever BLAS the process loaded first. */
#ifndef FRIT_RUNTIME_LIBRARY_OPENBLAS_H
#define FRIT_RUNTIME_LIBRARY_OPENBLAS_H

#include "runtime/config.h"

#include <cblas.h>
#include <frit/error.h>

/* LAPACK's Fortran interface. The length of each character argument follows all the others. */
typedef void rt_geqrf_fn(const int *m, const int *n, void *a, const int *stride, void *taus,
                         void *work, const int *work_count, int *info);
typedef void rt_orgqr_fn(const int *m, const int *n, const int *k, void *a, const int *stride,
                         const void *taus, void *work, const int *work_count, int *info);
typedef void rt_getrf_fn(const int *m, const int *n, void *a, const int *stride, int *pivots,
                         int *info);
typedef void rt_potrf_fn(const char *half, const int *n, void *a, const int *stride, int *info,
                         size_t);
typedef void rt_syevd_fn(const char *job, const char *half, const int *n, void *a,
                         const int *stride, void *values, void *work, const int *work_count,
                         int *integer_work, const int *integer_count, int *info, size_t, size_t);
typedef void rt_heevd_fn(const char *job, const char *half, const int *n, void *a,
                         const int *stride, void *values, void *work, const int *work_count,
                         void *real_work, const int *real_count, int *integer_work,
                         const int *integer_count, int *info, size_t, size_t);
typedef void rt_real_gesdd_fn(const char *job, const int *m, const int *n, void *a,
                              const int *stride, void *values, void *u, const int *u_stride,
                              void *vt, const int *vt_stride, void *work, const int *work_count,
                              int *integer_work, int *info, size_t);
typedef void rt_complex_gesdd_fn(const char *job, const int *m, const int *n, void *a,
                                 const int *stride, void *values, void *u, const int *u_stride,
                                 void *vt, const int *vt_stride, void *work, const int *work_count,
                                 void *real_work, int *integer_work, int *info, size_t);
typedef void rt_real_geev_fn(const char *left, const char *right, const int *n, void *a,
                             const int *stride, void *real, void *imaginary, void *vl,
                             const int *vl_stride, void *vr, const int *vr_stride, void *work,
                             const int *work_count, int *info, size_t, size_t);
typedef void rt_complex_geev_fn(const char *left, const char *right, const int *n, void *a,
                                const int *stride, void *values, void *vl, const int *vl_stride,
                                void *vr, const int *vr_stride, void *work, const int *work_count,
                                void *real_work, int *info, size_t, size_t);
typedef void rt_real_gees_fn(const char *job, const char *sort, void *select, const int *n, void *a,
                             const int *stride, int *sorted, void *real, void *imaginary, void *z,
                             const int *z_stride, void *work, const int *work_count, int *flags,
                             int *info, size_t, size_t);
typedef void rt_complex_gees_fn(const char *job, const char *sort, void *select, const int *n,
                                void *a, const int *stride, int *sorted, void *values, void *z,
                                const int *z_stride, void *work, const int *work_count,
                                void *real_work, int *flags, int *info, size_t, size_t);
typedef void rt_gehrd_fn(const int *n, const int *low, const int *high, void *a, const int *stride,
                         void *taus, void *work, const int *work_count, int *info);
typedef void rt_sytrd_fn(const char *half, const int *n, void *a, const int *stride, void *diagonal,
                         void *off_diagonal, void *taus, void *work, const int *work_count,
                         int *info, size_t);
typedef void rt_real_geqp3_fn(const int *m, const int *n, void *a, const int *stride, int *pivots,
                              void *taus, void *work, const int *work_count, int *info);
typedef void rt_complex_geqp3_fn(const int *m, const int *n, void *a, const int *stride,
                                 int *pivots, void *taus, void *work, const int *work_count,
                                 void *real_work, int *info);

#define RT_CBLAS_ROUTINES(X) X(gemm) X(gemv) X(trsm) X(trsv)

/* X(field, type, its names for f32, f64, c64 and c128) */
#define RT_LAPACK_ROUTINES(X)                                                                      \
  X(geqrf, rt_geqrf_fn, "sgeqrf_", "dgeqrf_", "cgeqrf_", "zgeqrf_")                                \
  X(orgqr, rt_orgqr_fn, "sorgqr_", "dorgqr_", "cungqr_", "zungqr_")                                \
  X(getrf, rt_getrf_fn, "sgetrf_", "dgetrf_", "cgetrf_", "zgetrf_")                                \
  X(getrf2, rt_getrf_fn, "sgetrf2_", "dgetrf2_", "cgetrf2_", "zgetrf2_")                           \
  X(potrf, rt_potrf_fn, "spotrf_", "dpotrf_", "cpotrf_", "zpotrf_")                                \
  X(syevd, rt_syevd_fn, "ssyevd_", "dsyevd_", NULL, NULL)                                          \
  X(heevd, rt_heevd_fn, NULL, NULL, "cheevd_", "zheevd_")                                          \
  X(real_gesdd, rt_real_gesdd_fn, "sgesdd_", "dgesdd_", NULL, NULL)                                \
  X(complex_gesdd, rt_complex_gesdd_fn, NULL, NULL, "cgesdd_", "zgesdd_")                          \
  X(real_geev, rt_real_geev_fn, "sgeev_", "dgeev_", NULL, NULL)                                    \
  X(complex_geev, rt_complex_geev_fn, NULL, NULL, "cgeev_", "zgeev_")                              \
  X(real_gees, rt_real_gees_fn, "sgees_", "dgees_", NULL, NULL)                                    \
  X(complex_gees, rt_complex_gees_fn, NULL, NULL, "cgees_", "zgees_")                              \
  X(gehrd, rt_gehrd_fn, "sgehrd_", "dgehrd_", "cgehrd_", "zgehrd_")                                \
  X(sytrd, rt_sytrd_fn, "ssytrd_", "dsytrd_", "chetrd_", "zhetrd_")                                \
  X(real_geqp3, rt_real_geqp3_fn, "sgeqp3_", "dgeqp3_", NULL, NULL)                                \
  X(complex_geqp3, rt_complex_geqp3_fn, NULL, NULL, "cgeqp3_", "zgeqp3_")

typedef struct rt_openblas_routines {
#define X(name)                                                                                    \
  __typeof__(RT_OPENBLAS_NAME(cblas_s##name)) *s##name;                                            \
  __typeof__(RT_OPENBLAS_NAME(cblas_d##name)) *d##name;                                            \
  __typeof__(RT_OPENBLAS_NAME(cblas_c##name)) *c##name;                                            \
  __typeof__(RT_OPENBLAS_NAME(cblas_z##name)) *z##name;
  RT_CBLAS_ROUTINES(X)
#undef X
#define X(field, type, ...) type *field[4];
  RT_LAPACK_ROUTINES(X)
#undef X

  /* The thread count of the whole process. */
  int (*get_threads)(void);
  void (*set_threads)(int count);

  /* An OpenMP build follows the calling thread's OpenMP setting. NULL in other builds. */
  int (*get_openmp_threads)(void);
  void (*set_openmp_threads)(int count);

  /* The same setting of MKL, or NULL without it. Returns the old value. LAPACK inside OpenBLAS
   * calls BLAS by name, so it reaches MKL where frit could not prevent that. */
  int (*swap_mkl_threads)(int count);

  int most_callers; /* how many threads may be inside the library at once */
} rt_openblas_routines;

/* Constant once the program has started, and complete if rt_openblas_check passes. */
extern rt_openblas_routines rt_openblas;

bool rt_openblas_check(frit_error **error);

#endif
