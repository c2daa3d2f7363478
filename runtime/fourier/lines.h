/* The arithmetic of long transforms. lines.inc is compiled once for each type and vector width, and
 * all widths give the same bits. Strides count complex elements. */
#ifndef FRIT_RUNTIME_FOURIER_LINES_H
#define FRIT_RUNTIME_FOURIER_LINES_H

#include "runtime/fourier/roots.h"

enum {
  RT_GROUP_BYTES = 64, /* lines are transformed side by side, as many as fill this */
  RT_MOST_IN_GROUP = 8,
  RT_LARGEST_RADIX = 61
};

typedef struct rt_group {
  char *lines[RT_MOST_IN_GROUP];
  int count;
  int64_t stride;
} rt_group;

/* A transform that fits in a buffer of 2 * length * RT_GROUP_BYTES. */
typedef struct rt_short_transform {
  int64_t length;
  int sign;
  double scale;
  void *powers; /* all of those of its root of unity */
} rt_short_transform;

/* Multiplies element k of the group's line l by the power k * (first + l). */
typedef struct rt_twist {
  const rt_roots *roots;
  const void *in_group; /* [k][l], for first = 0 */
  int64_t first;
} rt_twist;

typedef struct rt_product {
  char *to;
  const char *from, *factors;
  int64_t to_stride, from_stride, count;
  bool conjugates_from, conjugates_to;
} rt_product;

typedef struct rt_line_routines {
  /* `twist` may be NULL. The groups may be the same. */
  void (*transform)(const rt_short_transform *plan, const rt_group *from, const rt_group *to,
                    const rt_twist *twist, void *buffer);
  void (*multiply)(const rt_product *product);

  /* Between the spectrum of 2 * half real numbers, and that of the same taken as `half` complex
   * ones. `powers` has those of the longer one's root, up to half / 2. The lines may be the same.
   */
  void (*unmix)(void *line, const void *powers, int64_t half);
  void (*mix)(void *to, const void *from, const void *powers, int64_t half);
} rt_line_routines;

extern const rt_line_routines rt_lines_c64, rt_lines_c128, rt_lines_c64_avx2, rt_lines_c128_avx2;

#endif
