/* Defines ROUTINES, for complex numbers of two REAL, in vectors of PER_VECTOR of them. Each
 * function has the attribute TARGET. */
#include "runtime/fourier/lines.h"

#include <string.h>

#define INLINE TARGET static inline __attribute__((always_inline))

typedef struct number {
  REAL re, im;
} number;

typedef REAL vector __attribute__((vector_size(PER_VECTOR * sizeof(number))));

enum { IN_GROUP = RT_GROUP_BYTES / sizeof(number), VECTORS = IN_GROUP / PER_VECTOR };

/* PARTS gives each number the parts at those two of its own places. */
#if PER_VECTOR == 1
#define EVERYWHERE(re, im) ((vector){re, im})
#define PARTS(x, re, im) __builtin_shufflevector(x, x, re, im)
#define REVERSED(x) (x)
#elif PER_VECTOR == 2
#define EVERYWHERE(re, im) ((vector){re, im, re, im})
#define PARTS(x, re, im) __builtin_shufflevector(x, x, re, im, 2 + (re), 2 + (im))
#define REVERSED(x) __builtin_shufflevector(x, x, 2, 3, 0, 1)
#else
#define EVERYWHERE(re, im) ((vector){re, im, re, im, re, im, re, im})
#define PARTS(x, re, im)                                                                           \
  __builtin_shufflevector(x, x, re, im, 2 + (re), 2 + (im), 4 + (re), 4 + (im), 6 + (re), 6 + (im))
#define REVERSED(x) __builtin_shufflevector(x, x, 6, 7, 4, 5, 2, 3, 0, 1)
#endif

/* A complex factor, ready to multiply by. */
typedef struct factor {
  vector re, im;
} factor;

INLINE factor factor_of(vector w) {
  return (factor){PARTS(w, 0, 0), PARTS(w, 1, 1) * EVERYWHERE(-1, 1)};
}
INLINE factor same_factor(number w) {
  return (factor){EVERYWHERE(w.re, w.re), EVERYWHERE(w.im, w.im) * EVERYWHERE(-1, 1)};
}
INLINE vector times(vector z, factor w) { return z * w.re + PARTS(z, 1, 0) * w.im; }
INLINE vector times_i(vector z, REAL sign) { return PARTS(z, 1, 0) * EVERYWHERE(-sign, sign); }
INLINE vector conjugate(vector z) { return z * EVERYWHERE(1, -1); }

/* ---- Stockham's passes ----
 *
 * One takes [radix, m, run] to [m, radix, run], where a run is of vectors. Output k of butterfly j
 * is multiplied by the power j * k * step. */

typedef struct pass {
  const vector *from;
  vector *to;
  int64_t m, run, step;
  const number *powers;
  REAL sign;
} pass;

INLINE void even_butterfly(vector *z, int radix, REAL sign) {
  vector sum = z[0] + z[radix / 2], difference = z[0] - z[radix / 2];
  vector odd_sum = z[1] + z[radix - 1], odd_difference = times_i(z[1] - z[radix - 1], sign);
  z[0] = radix == 2 ? sum : sum + odd_sum;
  z[1] = radix == 2 ? difference : difference + odd_difference;
  if (radix == 2) return;
  z[2] = sum - odd_sum;
  z[3] = difference - odd_difference;
}

/* Inputs j and radix - j meet conjugate roots, as do outputs k and radix - k. */
INLINE void odd_butterfly(vector *z, int radix, const number *roots) {
  vector first = z[0], sums[RT_LARGEST_RADIX / 2], differences[RT_LARGEST_RADIX / 2];
#pragma GCC unroll 2
  for (int j = 0; j < radix / 2; j++) {
    sums[j] = z[j + 1] + z[radix - 1 - j];
    differences[j] = times_i(z[j + 1] - z[radix - 1 - j], 1);
    z[0] += sums[j];
  }
#pragma GCC unroll 2
  for (int k = 1; k <= radix / 2; k++) {
    vector even = first, odd = {0};
#pragma GCC unroll 2
    for (int j = 0, power = k; j < radix / 2; j++, power += power + k < radix ? k : k - radix) {
      even += sums[j] * roots[power].re;
      odd += differences[j] * roots[power].im;
    }
    z[k] = even + odd;
    z[radix - k] = even - odd;
  }
}

INLINE void butterflies(pass p, int radix, int64_t j, const number *roots, bool twiddles) {
  factor factors[RT_LARGEST_RADIX];
  vector z[RT_LARGEST_RADIX];
#pragma GCC unroll 5
  for (int k = 1; k < radix; k++) factors[k] = same_factor(p.powers[j * k * p.step]);
  for (int64_t i = 0; i < p.run; i++) {
#pragma GCC unroll 5
    for (int k = 0; k < radix; k++) z[k] = p.from[(k * p.m + j) * p.run + i];
    if (radix % 2)
      odd_butterfly(z, radix, roots);
    else
      even_butterfly(z, radix, p.sign);
#pragma GCC unroll 5
    for (int k = 0; k < radix; k++)
      p.to[(j * radix + k) * p.run + i] = k && twiddles ? times(z[k], factors[k]) : z[k];
  }
}

INLINE void run_pass(pass p, int radix) {
  number roots[RT_LARGEST_RADIX];
  for (int k = 0; k < radix; k++) roots[k] = p.powers[k * p.m * p.step];
  butterflies(p, radix, 0, roots, false);
  for (int64_t j = 1; j < p.m; j++) butterflies(p, radix, j, roots, true);
}

/* Returns the half of the buffer that has the result. */
TARGET static vector *run_passes(const rt_short_transform *plan, vector *from, vector *to) {
  pass p = {.m = plan->length, .step = 1, .powers = plan->powers, .sign = (REAL)plan->sign};
  for (int radix = 4; p.m > 1; p.step *= radix) {
    while (p.m % radix) radix = radix == 4 ? 2 : radix == 2 ? 3 : radix + 2;
    p.from = from;
    p.to = to;
    p.m /= radix;
    p.run = VECTORS * p.step;
    switch (radix) {
    case 2: run_pass(p, 2); break;
    case 3: run_pass(p, 3); break;
    case 4: run_pass(p, 4); break;
    case 5: run_pass(p, 5); break;
    default: run_pass(p, radix | 1);
    }
    to = from;
    from = p.to;
  }
  return from;
}

/* ---- Groups ---- */

INLINE bool lie_side_by_side(const rt_group *group) {
  for (int l = 1; l < group->count; l++)
    if (group->lines[l] != group->lines[l - 1] + sizeof(number)) return false;
  return group->count == IN_GROUP;
}

/* A group that is not full is filled with its first line, whose copies then give the same again. */
INLINE void copy_group(const rt_group *group, char *buffer, int64_t length, bool to_lines) {
  char *lines[IN_GROUP];
  int64_t step = group->stride * (int64_t)sizeof(number);
  for (int l = 0; l < IN_GROUP; l++) lines[l] = group->lines[l < group->count ? l : 0];
  bool is_whole = lie_side_by_side(group);
  for (int64_t k = 0; k < length; k++, buffer += RT_GROUP_BYTES) {
    if (is_whole) {
      memcpy(to_lines ? lines[0] + k * step : buffer, to_lines ? buffer : lines[0] + k * step,
             RT_GROUP_BYTES);
      continue;
    }
#pragma GCC unroll 8
    for (int l = IN_GROUP - 1; l >= 0; l--) {
      char *own = buffer + (size_t)l * sizeof(number), *in_line = lines[l] + k * step;
      memcpy(to_lines ? in_line : own, to_lines ? own : in_line, sizeof(number));
    }
  }
}

TARGET static void apply_twist(const rt_twist *twist, vector *z, int64_t length) {
  const vector *in_group = twist->in_group;
  for (int64_t k = 1; k < length; k++) {
    rt_root w = rt_roots_power(twist->roots, k * twist->first);
    factor shared = same_factor((number){w.re, w.im});
    for (int64_t i = k * VECTORS; i < (k + 1) * VECTORS; i++)
      z[i] = times(times(z[i], factor_of(in_group[i])), shared);
  }
}

TARGET static void transform(const rt_short_transform *plan, const rt_group *from,
                             const rt_group *to, const rt_twist *twist, void *buffer) {
  int64_t count = plan->length * VECTORS;
  copy_group(from, buffer, plan->length, false);
  vector *z = run_passes(plan, buffer, (vector *)buffer + count);
  if (twist) apply_twist(twist, z, plan->length);
  REAL scale = (REAL)plan->scale;
  for (int64_t i = 0; scale != 1 && i < count; i++) z[i] *= scale;
  copy_group(to, (char *)z, plan->length, true);
}

/* ---- Single lines. Each step takes a whole vector, or else one number. ---- */

INLINE vector load(const void *line, int64_t at, bool is_whole) {
  vector z = {0};
  memcpy(&z, (const number *)line + at, is_whole ? sizeof z : sizeof(number));
  return z;
}

INLINE void store(void *line, int64_t at, vector z, bool is_whole) {
  memcpy((number *)line + at, &z, is_whole ? sizeof z : sizeof(number));
}

INLINE void multiply_at(const rt_product *p, int64_t k, bool is_whole) {
  vector z = load(p->from, k * p->from_stride, is_whole);
  z = times(p->conjugates_from ? conjugate(z) : z, factor_of(load(p->factors, k, is_whole)));
  store(p->to, k * p->to_stride, p->conjugates_to ? conjugate(z) : z, is_whole);
}

TARGET static void multiply(const rt_product *product) {
  rt_product p = *product;
  int64_t k = 0;
  for (; p.from_stride == 1 && p.to_stride == 1 && k + PER_VECTOR <= p.count; k += PER_VECTOR)
    multiply_at(&p, k, true);
  for (; k < p.count; k++) multiply_at(&p, k, false);
}

/* Positions k and half - k depend on each other alone. */
INLINE void mix_at(void *to, const void *from, const void *powers, int64_t half, int64_t k,
                   REAL sign, bool is_whole) {
  int64_t mirror = half - k - (is_whole ? PER_VECTOR - 1 : 0);
  vector a = load(from, k, is_whole) / 2, b = load(from, mirror, is_whole) / 2;
  b = conjugate(is_whole ? REVERSED(b) : b);
  vector odd = times(times_i(a - b, sign), factor_of(load(powers, k, is_whole)));
  vector other = conjugate(a + b - odd);
  store(to, mirror, is_whole ? REVERSED(other) : other, is_whole);
  store(to, k, a + b + odd, is_whole);
}

INLINE void mix_inner(void *to, const void *from, const void *powers, int64_t half, REAL sign) {
  int64_t k = 1;
  for (; 2 * (k + PER_VECTOR) <= half; k += PER_VECTOR)
    mix_at(to, from, powers, half, k, sign, true);
  for (; 2 * k <= half; k++) mix_at(to, from, powers, half, k, sign, false);
}

TARGET static void unmix(void *line, const void *powers, int64_t half) {
  number *z = line, first = z[0];
  z[0] = (number){first.re + first.im, 0};
  z[half] = (number){first.re - first.im, 0};
  mix_inner(line, line, powers, half, -1);
}

TARGET static void mix(void *to, const void *from, const void *powers, int64_t half) {
  REAL first = ((const number *)from)->re / 2, last = ((const number *)from)[half].re / 2;
  *(number *)to = (number){first + last, first - last};
  mix_inner(to, from, powers, half, 1);
}

const rt_line_routines ROUTINES = {transform, multiply, unmix, mix};
