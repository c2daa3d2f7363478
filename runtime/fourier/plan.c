/* Planning a long transform, and making its tables. */
#include "runtime/fourier/plan.h"

#include <string.h>
#include <sys/param.h>

enum {
  LONGEST_IN_BUFFER = 2048, /* which then takes 256 kB of the second-level cache */
  LONGEST_ALONE = 128,
  MOST_THREADS = 64,
  ROOM_FOR_THREADS = 8 << 20 /* bytes of buffers, and of slots, unless one alone needs more */
};

static const rt_line_routines *routines_for(frit_type type) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2"))
    return type == FRIT_C64 ? &rt_lines_c64_avx2 : &rt_lines_c128_avx2;
#endif
  return type == FRIT_C64 ? &rt_lines_c64 : &rt_lines_c128;
}

static bool is_smooth(int64_t n) {
  for (int factor = 2; factor <= RT_LARGEST_RADIX; factor++)
    while (n % factor == 0) n /= factor;
  return n == 1;
}

/* The least number from `n` on whose factors are 2, 3 and 5. */
static int64_t smooth_from(int64_t n) {
  int64_t best = INT64_MAX;
  for (int64_t fives = 1; fives < 2 * n; fives *= 5)
    for (int64_t odd = fives; odd < 2 * n; odd *= 3) {
      int64_t multiple = odd;
      while (multiple < n) multiple *= 2;
      best = MIN(best, multiple);
    }
  return best;
}

/* With few lines, a shorter one is split too, so that its columns fill a group. */
static int64_t second_length(int64_t n, int64_t lines) {
  int64_t divisor = 1, longest = lines > 2 ? LONGEST_IN_BUFFER : LONGEST_ALONE;
  for (int64_t d = 2; n > longest && d * d <= n; d++)
    if (n % d == 0) divisor = d;
  return divisor;
}

static void choose_lengths(rt_fourier_plan *p, int64_t lines) {
  bool is_real = p->kind == RT_RFFT || p->kind == RT_IRFFT;
  bool is_inverse = p->kind == RT_IFFT || p->kind == RT_IRFFT;
  p->mixed = is_real && p->length % 2 == 0 ? p->length / 2 : p->length;
  p->smooth = is_smooth(p->mixed) ? p->mixed : smooth_from(2 * p->mixed - 1);
  int64_t second = second_length(p->smooth, lines);
  int sign = is_inverse ? 1 : -1;
  p->first = (rt_short_transform){p->smooth / second, sign, 1, NULL};
  p->second = (rt_short_transform){second, sign, 1, NULL};
  if (is_inverse && p->smooth == p->mixed) p->first.scale = 1 / (double)p->mixed;
  p->in_group = second > 1 ? 1 : (int)(RT_GROUP_BYTES / p->size);
  p->as_complex = is_real && p->length % 2 ? p->length : 0;
  p->padded = p->smooth != p->mixed ? p->smooth : 0;
  p->between = second > 1 ? p->smooth : 0;
}

typedef struct room {
  char *start; /* NULL while it is only being measured */
  int64_t used;
} room;

static void *take(room *r, int64_t bytes) {
  char *taken = r->start ? r->start + r->used : NULL;
  r->used += roundup(bytes, RT_GROUP_BYTES);
  return taken;
}

static void put(const rt_fourier_plan *p, void *table, int64_t at, rt_root w) {
  if (p->size == sizeof w)
    ((rt_root *)table)[at] = w;
  else
    memcpy((char *)table + at * p->size, (float[]){(float)w.re, (float)w.im}, 2 * sizeof(float));
}

static rt_roots take_roots(room *r, int64_t n, int sign) {
  rt_root *items = take(r, rt_roots_room(n) * (int64_t)sizeof *items);
  return items ? rt_roots_make(items, n, sign) : (rt_roots){0};
}

static void *take_powers(const rt_fourier_plan *p, room *r, const rt_roots *roots, int64_t count,
                         int64_t step) {
  void *table = take(r, count * p->size);
  for (int64_t k = 0; table && k < count; k++) put(p, table, k, rt_roots_power(roots, k * step));
  return table;
}

static void take_twists(rt_fourier_plan *p, room *r) {
  int64_t in_group = RT_GROUP_BYTES / p->size;
  p->twists = take(r, p->first.length * RT_GROUP_BYTES);
  for (int64_t k = 0; p->twists && k < p->first.length; k++)
    for (int64_t l = 0; l < in_group; l++)
      put(p, p->twists, k * in_group + l, rt_roots_power(&p->roots, k * l % p->smooth));
}

/* jk = (j^2 + k^2 - (k - j)^2) / 2. The filter takes the scales of both inverses. */
static void take_chirp(rt_fourier_plan *p, room *r) {
  int64_t n = p->mixed;
  rt_roots roots = take_roots(r, 2 * n, p->first.sign);
  double scale = 1 / (double)p->smooth / (p->first.sign > 0 ? (double)n : 1);
  p->chirp = take(r, n * p->size);
  p->filter = take(r, p->smooth * p->size);
  if (!p->chirp || !p->filter) return;
  memset((char *)p->filter + n * p->size, 0, (size_t)((p->smooth - n) * p->size));
  for (int64_t k = 0, square = 0; k < n; k++) {
    rt_root w = rt_roots_power(&roots, square), scaled = {w.re * scale, -w.im * scale};
    put(p, p->chirp, k, w);
    put(p, p->filter, k, scaled);
    put(p, p->filter, k ? p->smooth - k : 0, scaled);
    square += 2 * k + 1;
    if (square >= 2 * n) square -= 2 * n;
  }
}

static void take_for_threads(rt_fourier_plan *p, room *r, int64_t lines) {
  int64_t groups = MIN(MAX(howmany(MIN(lines, INT32_MAX), p->in_group), 1), MOST_THREADS);
  int64_t columns = MIN(MAX(groups, p->second.length), MOST_THREADS);
  p->buffer_bytes = 2 * p->first.length * RT_GROUP_BYTES;
  p->buffer_count = MAX(MIN(ROOM_FOR_THREADS / p->buffer_bytes, p->between ? columns : groups), 1);
  p->slot_bytes =
      roundup((p->as_complex + p->padded + p->between) * p->in_group * p->size, RT_GROUP_BYTES);
  p->slot_count =
      MAX(MIN(ROOM_FOR_THREADS / MAX(p->slot_bytes, 1), MIN(groups, p->buffer_count)), 1);
  p->buffers = take(r, p->buffer_count * p->buffer_bytes);
  p->slots = take(r, p->slot_count * p->slot_bytes);
}

int64_t rt_plan_fourier(rt_fourier_plan *plan, rt_fourier_kind kind, frit_type type, int64_t length,
                        int64_t lines, char *workspace) {
  *plan =
      (rt_fourier_plan){kind, routines_for(type), (int64_t)frit_type_size(type), .length = length};
  room r = {workspace ? workspace + -(uintptr_t)workspace % RT_GROUP_BYTES : NULL, 0};
  choose_lengths(plan, lines);
  plan->roots = take_roots(&r, plan->smooth, plan->first.sign);
  plan->first.powers = take_powers(plan, &r, &plan->roots, plan->first.length, plan->second.length);
  if (plan->between) {
    plan->second.powers =
        take_powers(plan, &r, &plan->roots, plan->second.length, plan->first.length);
    take_twists(plan, &r);
  }
  if (plan->mixed != length) {
    rt_roots roots = take_roots(&r, length, plan->first.sign);
    plan->real_powers = take_powers(plan, &r, &roots, plan->mixed / 2 + 1, 1);
  }
  if (plan->padded) take_chirp(plan, &r);
  take_for_threads(plan, &r, lines);
  return r.used + RT_GROUP_BYTES;
}

int64_t rt_fourier_workspace(rt_fourier_kind kind, frit_type type, int64_t length, int64_t lines) {
  rt_fourier_plan plan;
  int64_t for_few = rt_plan_fourier(&plan, kind, type, length, MIN(lines, 2), NULL);
  int64_t for_all = rt_plan_fourier(&plan, kind, type, length, lines, NULL);
  return MAX(for_few, for_all);
}
