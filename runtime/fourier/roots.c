/* The tables of roots of unity. */
#include "runtime/fourier/roots.h"

#include <math.h>

/* Folds the angle into the first octant, where its own rounding matters least. */
static rt_root octant_root(int64_t k, int64_t n) {
  int64_t octant = 8 * k / n, rest = 8 * k % n;
  double angle = (double)(octant % 2 ? n - rest : rest) * (double)(M_PI_4l / (long double)n);
  rt_root w = octant % 2 ? (rt_root){sin(angle), cos(angle)} : (rt_root){cos(angle), sin(angle)};
  for (int64_t quarter = 0; quarter < octant / 2; quarter++) w = (rt_root){-w.im, w.re};
  return w;
}

static int shift_for(int64_t n) {
  int shift = 1;
  while (INT64_C(1) << 2 * shift <= n / 2) shift++;
  return shift;
}

int64_t rt_roots_room(int64_t n) { return INT64_C(2) << shift_for(n); }

rt_roots rt_roots_make(rt_root *room, int64_t n, int sign) {
  int64_t size = rt_roots_room(n) / 2;
  for (int64_t i = 0; i < size; i++) {
    room[i] = octant_root(i % n, n);
    room[size + i] = octant_root(i * size % n, n);
  }
  return (rt_roots){n, sign, shift_for(n), room, room + size};
}
