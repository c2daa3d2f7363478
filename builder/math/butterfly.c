/* Butterflies. They round as pocketfft does, which NumPy, SciPy and XLA use, so
 * that many transforms give the same bits as theirs. */
#include "builder/math/butterfly.h"

#include <math.h>

typedef formula_complex parts;

bool roots_init(rt_roots *table, frit_builder *builder, int64_t n, int sign) {
  rt_root *room = builder_array(builder, (size_t)rt_roots_room(n), sizeof *room);
  if (room) *table = rt_roots_make(room, n, sign);
  return room && builder_ok(builder);
}

static parts plus(parts z, parts w) { return (parts){ADD(z.re, w.re), ADD(z.im, w.im)}; }
static parts minus(parts z, parts w) { return (parts){SUB(z.re, w.re), SUB(z.im, w.im)}; }

parts butterfly_turn(parts z, int eighths) {
  if (eighths & 1)
    z = formula_scaled((parts){SUB(z.re, z.im), ADD(z.re, z.im)},
                       frit_scalar_like(z.re, M_SQRT1_2));
  for (int quarter = 0; quarter < (eighths & 7) / 2; quarter++) z = formula_times_i(z);
  return z;
}

static void even_butterfly(parts *z, int radix, int sign) {
  if (radix == 1) return;
  int half = radix / 2;
  parts even[4] = {0}, odd[4] = {0};
  for (int k = 0; k < half; k++) {
    even[k] = z[2 * k];
    odd[k] = z[2 * k + 1];
  }
  even_butterfly(even, half, sign);
  even_butterfly(odd, half, sign);
  for (int k = 0; k < half; k++) {
    parts turned = butterfly_turn(odd[k], sign * k * 8 / radix);
    z[k] = plus(even[k], turned);
    z[k + half] = minus(even[k], turned);
  }
}

/* The commonest radices get correctly rounded constants. */
static rt_root radix_root(const rt_roots *table, int k, int radix) {
  if (radix > 5) return rt_roots_power(table, table->n / radix * k);
  long double angle = 2 * M_PIl * k / radix;
  return (rt_root){(double)cosl(angle), (double)sinl(angle) * table->sign};
}

/* Adds `terms` to `sum`: the first two singly, then in runs of four and two, which shortens the
 * chain of dependent additions. */
static parts accumulate(parts sum, const parts *terms, int first, int end) {
  for (int j = first, run = 0; j < end; j += run) {
    run = j < 2 ? 1 : j + 4 <= end ? 4 : j + 2 <= end ? 2 : 1;
    parts partial = terms[j];
    for (int i = 1; i < run; i++) partial = plus(partial, terms[j + i]);
    sum = plus(sum, partial);
  }
  return sum;
}

/* Inputs j and radix - j meet conjugate roots, as do outputs k and radix - k. So the sums of those
 * pairs take the cosines, their differences take the sines, and both serve two outputs. */
static void odd_butterfly(parts *z, int radix, const rt_roots *table) {
  enum { MOST_PAIRS = BUTTERFLY_MAX_RADIX / 2 };
  int pairs = radix / 2;
  parts first = z[0], sums[MOST_PAIRS], differences[MOST_PAIRS];
  for (int j = 0; j < pairs; j++) {
    sums[j] = plus(z[j + 1], z[radix - 1 - j]);
    differences[j] = minus(z[j + 1], z[radix - 1 - j]);
    z[0] = plus(z[0], sums[j]);
  }
  for (int k = 1; k <= pairs; k++) {
    parts cosines[MOST_PAIRS] = {0}, sines[MOST_PAIRS] = {0};
    for (int j = 0; j < pairs; j++) {
      rt_root w = radix_root(table, k * (j + 1) % radix, radix);
      cosines[j] = formula_scaled(sums[j], frit_scalar_like(first.re, w.re));
      sines[j] = formula_scaled(differences[j], frit_scalar_like(first.re, w.im));
    }
    parts even = accumulate(first, cosines, 0, pairs);
    parts odd = formula_times_i(accumulate(sines[0], sines, 1, pairs));
    z[k] = plus(even, odd);
    z[radix - k] = minus(even, odd);
  }
}

void butterfly(parts *z, int radix, const rt_roots *table) {
  if (radix % 2)
    odd_butterfly(z, radix, table);
  else
    even_butterfly(z, radix, table->sign);
}
