/* lines.inc for c64, on any CPU. */
#define ROUTINES rt_lines_c64
#define REAL float
#define PER_VECTOR 2
#define TARGET
#include "runtime/fourier/lines.inc"
