/* lines.inc for c128, on any CPU. */
#define ROUTINES rt_lines_c128
#define REAL double
#define PER_VECTOR 1
#define TARGET
#include "runtime/fourier/lines.inc"
