/* Stands for another BLAS and LAPACK in the process, which frit must never call: neither directly,
 * nor from inside OpenBLAS. */
#include <stdlib.h>

#define TRAP(name)                                                                                 \
  void name(void);                                                                                 \
  void name(void) { abort(); }

TRAP(cblas_cgemm)
TRAP(LAPACKE_dsyevd_work)
TRAP(dsyevd_)
TRAP(dsytrd_)
TRAP(dsymv_)
TRAP(dgemm_)
TRAP(dpotrf_)
