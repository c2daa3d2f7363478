/* Calling BLAS and LAPACK, and reading arrays, for a type that is known only at run time. */
#ifndef FRIT_RUNTIME_LIBRARY_TYPED_H
#define FRIT_RUNTIME_LIBRARY_TYPED_H

#include "runtime/library/library.h"
#include "runtime/library/openblas.h"

/* Each calls the routine for `p->type`, on `p->blas_threads` threads. Arrays are void pointers. */
#define LAPACK(p, name, ...)                                                                       \
  do {                                                                                             \
    rt_blas_call call = rt_blas_begin_call((p)->blas_threads);                                     \
    rt_openblas.name[2 * rt_is_complex((p)->type) + !rt_is_single((p)->type)](__VA_ARGS__);        \
    rt_blas_end_call(call);                                                                        \
  } while (0)

/* ARGUMENTS(SCALAR) spells out the routine's arguments, with each coefficient inside SCALAR(). */
#define CBLAS(p, name, ARGUMENTS)                                                                  \
  do {                                                                                             \
    rt_blas_call call = rt_blas_begin_call((p)->blas_threads);                                     \
    switch ((p)->type) {                                                                           \
    case FRIT_F32: rt_openblas.s##name(ARGUMENTS(REAL_SCALAR)); break;                             \
    case FRIT_F64: rt_openblas.d##name(ARGUMENTS(REAL_SCALAR)); break;                             \
    case FRIT_C64: rt_openblas.c##name(ARGUMENTS(C64_SCALAR)); break;                              \
    default: rt_openblas.z##name(ARGUMENTS(C128_SCALAR)); break;                                   \
    }                                                                                              \
    rt_blas_end_call(call);                                                                        \
  } while (0)
#define REAL_SCALAR(x) (x)
#define C64_SCALAR(x) ((const float[2]){x})
#define C128_SCALAR(x) ((const double[2]){x})

/* Scans see an array as its real numbers: two for each complex element. */
static inline int64_t parts(const rt_problem *p) { return rt_is_complex(p->type) ? 2 : 1; }

static inline double number_at(const rt_problem *p, const void *array, int64_t i) {
  return rt_is_single(p->type) ? ((const float *)array)[i] : ((const double *)array)[i];
}

static inline size_t bytes_of(const rt_problem *p, int64_t rows, int64_t columns) {
  return (size_t)(rows * columns) * frit_type_size(p->type);
}

#endif
