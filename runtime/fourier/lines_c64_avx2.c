/* lines.inc for c64, with AVX2. */
#include "runtime/fourier/lines.h"

#ifdef __x86_64__
#define ROUTINES rt_lines_c64_avx2
#define REAL float
#define PER_VECTOR 4
#define TARGET __attribute__((target("avx2")))
#include "runtime/fourier/lines.inc"
#endif
