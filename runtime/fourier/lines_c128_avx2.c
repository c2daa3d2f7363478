/* lines.inc for c128, with AVX2. */
#include "runtime/fourier/lines.h"

#ifdef __x86_64__
#define ROUTINES rt_lines_c128_avx2
#define REAL double
#define PER_VECTOR 2
#define TARGET __attribute__((target("avx2")))
#include "runtime/fourier/lines.inc"
#endif
