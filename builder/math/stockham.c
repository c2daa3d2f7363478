/* Fourier transforms along one axis: Stockham's mixed-radix passes, and Bluestein's algorithm for a
 * length with a large prime factor.
 *
 * Between passes, an array is [..., l, m]: l transforms of length m, with l m = n. A pass moves one
 * factor from m to l, by elementwise butterflies on slices, so the result needs no reordering. Real
 * transforms keep only the first m / 2 + 1 columns, of which the rest are conjugates. */
#include "builder/math/stockham.h"

#include "builder/math/butterfly.h"
#include "ir/element.h"

#include <math.h>
#include <string.h>

typedef formula_complex parts;

/* ---- Moving both parts ---- */

enum { ROWS = -2, COLUMNS = -1 };

static parts slice(parts z, int axis, int64_t start, int64_t count) {
  return (parts){frit_slice_axis(z.re, axis, start, start + count),
                 frit_slice_axis(z.im, axis, start, start + count)};
}

static parts join(const parts *pieces, int count, int axis) {
  frit_op re[2 * BUTTERFLY_MAX_RADIX], im[2 * BUTTERFLY_MAX_RADIX];
  for (int i = 0; i < count; i++) {
    re[i] = pieces[i].re;
    im[i] = pieces[i].im;
  }
  return (parts){frit_concatenate((frit_ops){re, (size_t)count}, axis),
                 frit_concatenate((frit_ops){im, (size_t)count}, axis)};
}

static parts expand(parts z, int axis) {
  return (parts){frit_expand_dims(z.re, axis), frit_expand_dims(z.im, axis)};
}

static parts squeeze(parts z, int axis) {
  return (parts){frit_squeeze(z.re, axis), frit_squeeze(z.im, axis)};
}

/* The columns after m / 2 of a real signal's spectrum of length m, from those before. */
static parts mirror(parts z, int64_t m) {
  z = slice(z, COLUMNS, 1, (m - 1) / 2);
  return (parts){frit_reverse(z.re, FRIT_DIMS(COLUMNS)),
                 frit_negate(frit_reverse(z.im, FRIT_DIMS(COLUMNS)))};
}

static parts whole_spectrum(parts z, int64_t m) {
  return join((parts[]){z, mirror(z, m)}, 2, COLUMNS);
}

/* ---- Constants ---- */

/* A longer vector is computed by the program, so that recording takes no time in step with it. */
enum { LONGEST_CONSTANT = 512 };

static parts computed_roots(frit_op like, const rt_roots *table, int64_t count, int64_t step,
                            int64_t curve) {
  frit_op i = frit_iota(frit_op_builder(like), FRIT_I64, FRIT_DIMS(count), 0);
  int64_t half = table->n / 2;
  frit_op k = formula_binary(OP_REMAINDER, TERM(ADD(MUL(ADD(MUL(i, curve), step), i), half)),
                             TERM(table->n));
  frit_op angle =
      MUL(frit_convert(SUB(k, half), FRIT_F64), 2 * M_PI * table->sign / (double)table->n);
  return (parts){compose_as(frit_cos(angle), formula_type(like)),
                 compose_as(frit_sin(angle), formula_type(like))};
}

/* The table's powers step * i + curve * i^2 for i < count, in the type of `like`. */
static parts root_vector(frit_op like, const rt_roots *table, int64_t count, int64_t step,
                         int64_t curve) {
  if (count > LONGEST_CONSTANT) return computed_roots(like, table, count, step, curve);
  frit_builder *builder = frit_op_builder(like);
  frit_type type = formula_type(like);
  size_t size = frit_type_size(type);
  char *re = builder_ok(builder) ? rt_allocate(2 * (size_t)count * size) : NULL;
  if (!re) {
    if (builder) rt_fail_memory(&builder->function->error);
    return (parts){like, like};
  }
  char *im = re + (size_t)count * size;
  for (int64_t i = 0, k = 0; i < count; k = (k + step + curve * (2 * i + 1)) % table->n, i++) {
    rt_root w = rt_roots_power(table, k);
    memcpy(re + (size_t)i * size, ir_element_from_double(type, w.re).bytes, size);
    memcpy(im + (size_t)i * size, ir_element_from_double(type, w.im).bytes, size);
  }
  parts vector = {frit_constant(builder, type, FRIT_DIMS(count), re),
                  frit_constant(builder, type, FRIT_DIMS(count), im)};
  rt_release(re);
  return vector;
}

/* Multiplies column i of `count` by the table's power step * i. */
static parts twiddle(parts z, const rt_roots *table, int64_t count, int64_t step) {
  return step && count > 1 ? formula_product(z, root_vector(z.re, table, count, step, 0)) : z;
}

/* ---- Passes ---- */

/* Powers of two up to `widest` come first, with a lone 2 leading, then odd primes. False if one of
 * those is too large for a butterfly. */
static bool factorise(int64_t n, int widest, ir_list *radices) {
  for (int radix = widest; radix > 2; radix /= 2)
    for (; n % radix == 0; n /= radix) ir_list_add(radices, radix);
  if (n % 2 == 0) {
    ir_list_add(radices, radices->count ? radices->items[0] : 2);
    radices->items[0] = 2;
    n /= 2;
  }
  for (int radix = 3; radix <= BUTTERFLY_MAX_RADIX; radix += 2)
    for (; n % radix == 0; n /= radix) ir_list_add(radices, radix);
  return n == 1;
}

bool stockham_is_direct(int64_t n) { return factorise(n, 4, &(ir_list){0}); }

/* [l, radix m] to [radix l, m]. */
static parts complex_pass(parts z, const rt_roots *table, int radix, int64_t l, int64_t m) {
  parts pieces[BUTTERFLY_MAX_RADIX];
  for (int j = 0; j < radix; j++) pieces[j] = slice(z, COLUMNS, j * m, m);
  butterfly(pieces, radix, table);
  for (int j = 0; j < radix; j++) pieces[j] = twiddle(pieces[j], table, m, j * l);
  return join(pieces, radix, ROWS);
}

/* The same on half spectra. An even m has a middle column, whose twiddles are eighths of a turn. */
static parts to_real_pass(parts z, const rt_roots *table, int radix, int64_t l, int64_t m) {
  parts pieces[BUTTERFLY_MAX_RADIX], spectrum = whole_spectrum(z, radix * m);
  for (int j = 0; j < radix; j++) pieces[j] = slice(spectrum, COLUMNS, j * m, m / 2 + 1);
  butterfly(pieces, radix, table);
  int64_t middle = m / 2;
  for (int j = 1; j < radix; j++) {
    parts twiddled = twiddle(pieces[j], table, middle + 1, j * l);
    if (m % 2 == 0) {
      frit_op column = frit_iota(frit_op_builder(z.re), FRIT_I32, FRIT_DIMS(middle + 1), 0);
      twiddled.re =
          frit_select(EQ(column, middle), butterfly_turn(pieces[j], 4 * j / radix).re, twiddled.re);
    }
    pieces[j] = twiddled;
  }
  return join(pieces, radix, ROWS);
}

/* Its reverse: [radix l, m] to [l, radix m], on half spectra. */
static parts from_real_pass(parts z, const rt_roots *table, int radix, int64_t l, int64_t m) {
  parts pieces[BUTTERFLY_MAX_RADIX], runs[2 * BUTTERFLY_MAX_RADIX];
  for (int j = 0; j < radix; j++)
    pieces[j] = twiddle(slice(z, ROWS, j * l, l), table, m / 2 + 1, j * l);
  butterfly(pieces, radix, table);
  int count = 0;
  for (int j = 0; j <= radix / 2; j++) {
    runs[count++] = pieces[j];
    if (m > 2 && 2 * j + 1 < radix) runs[count++] = mirror(pieces[radix - 1 - j], m);
  }
  return slice(join(runs, count, COLUMNS), COLUMNS, 0, radix * m / 2 + 1);
}

/* ---- Transforms ---- */

static parts pad_columns(parts z, int64_t before, int64_t after) {
  if (!compose_ok(z.re)) return z;
  ir_list low = {.count = (size_t)ir_rank(z.re)}, high = low;
  low.items[low.count - 1] = before;
  high.items[high.count - 1] = after;
  frit_op zero = frit_scalar_like(z.re, 0);
  return (parts){frit_pad(z.re, zero, ir_view(&low), ir_view(&high), FRIT_SCALAR),
                 frit_pad(z.im, zero, ir_view(&low), ir_view(&high), FRIT_SCALAR)};
}

/* jk = (j^2 + k^2 - (k - j)^2) / 2 turns the transform into a convolution with a chirp, which
 * transforms of a power of two, or of three times one, can do. */
static parts bluestein(parts z, int64_t n, int sign) {
  int64_t size = 4;
  while (size < 2 * n - 1) size *= 2;
  if (size / 4 * 3 >= 2 * n - 1) size = size / 4 * 3;
  rt_roots table;
  if (!roots_init(&table, frit_op_builder(z.re), 2 * n, sign)) return z;
  parts chirp = root_vector(z.re, &table, n, 0, 1);
  parts head = {chirp.re, frit_negate(chirp.im)}, tail = mirror(chirp, 2 * n - 1);
  parts filter = join((parts[]){head, pad_columns(tail, size - (2 * n - 1), 0)}, 2, COLUMNS);
  filter = formula_scaled(stockham_complex(filter, STOCKHAM_FORWARD),
                          frit_scalar_like(z.re, 1 / (double)size));
  z = stockham_complex(pad_columns(formula_product(z, chirp), 0, size - n), STOCKHAM_FORWARD);
  z = stockham_complex(formula_product(z, filter), STOCKHAM_BACKWARD);
  return formula_product(slice(z, COLUMNS, 0, n), chirp);
}

parts stockham_complex(parts z, int sign) {
  if (!compose_ok(z.re)) return z;
  int64_t n = ir_fixed_size_of(z.re, COLUMNS), l = 1;
  ir_list radices = {0};
  rt_roots table;
  if (!factorise(n, 8, &radices)) return bluestein(z, n, sign);
  if (!roots_init(&table, frit_op_builder(z.re), n, sign)) return z;
  z = expand(z, ROWS);
  for (size_t i = 0; i < radices.count; l *= radices.items[i++])
    z = complex_pass(z, &table, (int)radices.items[i], l, n / l / radices.items[i]);
  return squeeze(z, COLUMNS);
}

parts stockham_from_real(frit_op x) {
  parts z = {x, frit_zeros_like(x)};
  if (!compose_ok(x)) return z;
  int64_t n = ir_fixed_size_of(x, COLUMNS), m = 1;
  ir_list radices = {0};
  rt_roots table;
  if (!factorise(n, 4, &radices))
    return slice(bluestein(z, n, STOCKHAM_FORWARD), COLUMNS, 0, n / 2 + 1);
  if (!roots_init(&table, frit_op_builder(x), n, STOCKHAM_FORWARD)) return z;
  z = expand(z, COLUMNS);
  for (size_t i = radices.count; i-- > 0; m *= radices.items[i])
    z = from_real_pass(z, &table, (int)radices.items[i], n / m / radices.items[i], m);
  return squeeze(z, ROWS);
}

/* A real signal has no imaginary part at frequency 0, nor at n / 2, so what is there is ignored. */
static parts with_real_ends(parts z, int64_t n) {
  frit_op twice = MUL(frit_iota(frit_op_builder(z.re), FRIT_I32, FRIT_DIMS(n / 2 + 1), 0), 2);
  return (parts){z.re, SELECT(frit_or(EQ(twice, 0), EQ(twice, n)), 0, z.im)};
}

frit_op stockham_to_real(parts z, int64_t n) {
  int64_t l = 1;
  ir_list radices = {0};
  rt_roots table;
  if (!factorise(n, 4, &radices))
    return bluestein(whole_spectrum(with_real_ends(z, n), n), n, STOCKHAM_BACKWARD).re;
  if (!roots_init(&table, frit_op_builder(z.re), n, STOCKHAM_BACKWARD)) return z.re;
  z = expand(z, ROWS);
  for (size_t i = 0; i < radices.count; l *= radices.items[i++])
    z = to_real_pass(with_real_ends(z, n / l), &table, (int)radices.items[i], l,
                     n / l / radices.items[i]);
  return frit_squeeze(z.re, COLUMNS);
}
