/* Roots of unity. They round as pocketfft's do, which NumPy, SciPy and XLA use. */
#ifndef FRIT_RUNTIME_FOURIER_ROOTS_H
#define FRIT_RUNTIME_FOURIER_ROOTS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct rt_root {
  double re, im;
} rt_root;

/* The powers of exp(2 pi i sign / n), each the product of two from tables of about sqrt(n). */
typedef struct rt_roots {
  int64_t n;
  int sign, shift;
  rt_root *fine, *coarse;
} rt_roots;

/* How many items the tables take, and making them in that room. */
int64_t rt_roots_room(int64_t n);
rt_roots rt_roots_make(rt_root *room, int64_t n, int sign);

/* For 0 <= k < n. */
static inline rt_root rt_roots_power(const rt_roots *table, int64_t k) {
  bool mirrored = 2 * k > table->n;
  if (mirrored) k = table->n - k;
  rt_root a = table->fine[k & ((INT64_C(1) << table->shift) - 1)],
          b = table->coarse[k >> table->shift];
  double im = a.re * b.im + a.im * b.re;
  return (rt_root){a.re * b.re - a.im * b.im, (mirrored ? -im : im) * table->sign};
}

#endif
