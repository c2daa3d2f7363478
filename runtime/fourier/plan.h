/* How a long transform is done, and its tables, which each call makes in its workspace.
 *
 * A real transform of even length is a complex one of half of it. A complex one whose length has a
 * large prime factor is a convolution with a chirp (Bluestein), by two transforms of a length that
 * has none. One of those that is too long for a buffer is a matrix whose columns are transformed,
 * twisted and written as rows, and whose new columns are transformed again. */
#ifndef FRIT_RUNTIME_FOURIER_PLAN_H
#define FRIT_RUNTIME_FOURIER_PLAN_H

#include "runtime/fourier/fourier.h"
#include "runtime/fourier/lines.h"

typedef struct rt_fourier_plan {
  rt_fourier_kind kind;
  const rt_line_routines *routines;
  int64_t size;   /* bytes of a complex element */
  int64_t length; /* as the caller has it, */
  int64_t mixed;  /* of the complex transform that does it, */
  int64_t smooth; /* and of those that do that */
  int in_group;   /* lines that are taken together */

  rt_short_transform first, second; /* the second has length 1 unless there are two steps */
  rt_roots roots;
  void *twists, *real_powers, *chirp, *filter;

  /* A thread needs a buffer. One that takes whole lines also needs a slot, with room for a group of
   * each of these lengths, or of 0 if that is not used. */
  int64_t as_complex, padded, between;
  char *buffers, *slots;
  int64_t buffer_bytes, buffer_count, slot_bytes, slot_count;
} rt_fourier_plan;

/* Returns the bytes of workspace that the plan takes. Unless that is NULL, it fills in the tables,
 * but leaves the filter to be transformed. */
int64_t rt_plan_fourier(rt_fourier_plan *plan, rt_fourier_kind kind, frit_type type, int64_t length,
                        int64_t lines, char *workspace);

#endif
