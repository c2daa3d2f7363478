/* Elementwise functions that are exact: small arithmetic, and work on the bits of a number. */
#include "builder/composites.h"
#include "builder/math/formula.h"

#include <frit/math.h>
#include <inttypes.h>
#include <math.h>

/* The real part of a complex square is factored, so that it neither cancels nor overflows early. */
static frit_op square(frit_op x) {
  if (!ir_type_in(formula_type(x), IR_COMPLEX)) return MUL(x, x);
  formula_complex z = formula_split(x);
  frit_op a = frit_abs(z.re), b = frit_abs(z.im), gap = SUB(a, b);
  return frit_complex(SELECT(EQ(gap, 0), 0, MUL(gap, ADD(a, b))), MUL(MUL(z.re, z.im), 2));
}

FORMULA_COMPOSITE(square, square(x))
frit_op frit_square(frit_op x) { return builder_apply(&ops_square.op, FRIT_OPS(x), NULL); }

FORMULA_COMPOSITE(conjugate, compose_conjugate(x))
frit_op frit_conjugate(frit_op x) { return builder_apply(&ops_conjugate.op, FRIT_OPS(x), NULL); }

FORMULA_COMPOSITE(total_order_key, compose_total_order(x))
frit_op frit_total_order_key(frit_op x) {
  return builder_apply(&ops_total_order_key.op, FRIT_OPS(x), NULL);
}

/* Long multiplication on 32-bit digits. The upper digits carry the type's sign. */
static frit_op multiply_high_64(frit_op x, frit_op y) {
  frit_op digit = formula_word(x, UINT32_MAX), width = formula_word(x, 32);
  frit_op x_low = frit_and(x, digit), x_high = frit_shift_right(x, width);
  frit_op y_low = frit_and(y, digit), y_high = frit_shift_right(y, width);
  frit_op first = ADD(MUL(x_high, y_low), SHIFT_RIGHT(MUL(x_low, y_low), width));
  frit_op second = ADD(MUL(x_low, y_high), frit_and(first, digit));
  frit_op carries = ADD(frit_shift_right(first, width), frit_shift_right(second, width));
  return ADD(MUL(x_high, y_high), carries);
}

static frit_op multiply_high(frit_op x, frit_op y) {
  frit_type type = formula_type(x);
  int width = ir_type_bits(type);
  if (width == 64) return multiply_high_64(x, y);
  frit_type wide = ir_integer_type(2 * width, ir_type_in(type, IR_SIGNED));
  frit_op product = MUL(frit_convert(x, wide), frit_convert(y, wide));
  return frit_convert(SHIFT_RIGHT(product, width), type);
}

FORMULA_COMPOSITE(multiply_high, multiply_high(x, y))
frit_op frit_multiply_high(frit_op x, frit_op y) {
  return builder_apply(&ops_multiply_high.op, FRIT_OPS(x, y), NULL);
}

static frit_op is_finite(frit_op x) {
  if (!ir_type_in(formula_type(x), IR_COMPLEX)) return LT(frit_abs(x), INFINITY);
  return frit_and(is_finite(frit_real(x)), is_finite(frit_imag(x)));
}

FORMULA_COMPOSITE(is_finite, is_finite(x))
frit_op frit_is_finite(frit_op x) { return builder_apply(&ops_is_finite.op, FRIT_OPS(x), NULL); }

/* Floats of one sign are ordered as their bits are, so a step is one more or one less. */
static frit_op next_after(frit_op x, frit_op toward) {
  frit_type type = formula_type(x);
  frit_op bits = formula_bits(x);
  frit_op outward = frit_equal(LT(x, toward), GT(x, 0));
  frit_op stepped = frit_select(outward, ADD(bits, 1), SUB(bits, 1));
  frit_op sign = frit_and(formula_bits(toward), formula_bits(frit_scalar_like(x, -0.0)));
  frit_op next = frit_bitcast(frit_select(EQ(x, 0), ADD(sign, 1), stepped), type);
  frit_op unordered = frit_or(formula_is_nan(x), formula_is_nan(toward));
  return SELECT(unordered, NAN, frit_select(EQ(x, toward), toward, next));
}

FORMULA_COMPOSITE(next_after, next_after(x, y))
frit_op frit_next_after(frit_op x, frit_op toward) {
  return builder_apply(&ops_next_after.op, FRIT_OPS(x, toward), NULL);
}

/* Clears the `dropped` low bits, rounding to even. A carry runs into the exponent, as it should. */
static frit_op round_mantissa(frit_op x, int dropped) {
  uint64_t unit = UINT64_C(1) << dropped;
  frit_op bits = formula_bits(x);
  frit_op odd = frit_and(SHIFT_RIGHT(bits, dropped), formula_word(bits, 1));
  frit_op biased = ADD(bits, ADD(odd, formula_word(bits, unit / 2 - 1)));
  return frit_bitcast(frit_and(biased, formula_word(bits, ~(unit - 1))), formula_type(x));
}

static frit_op limit_exponent(frit_op x, int exponent_bits) {
  int bias = (1 << (exponent_bits - 1)) - 1;
  frit_op size = frit_abs(x);
  frit_op bounded = SELECT(LT(size, ldexp(1, bias + 1)), size, INFINITY);
  return formula_flip_sign(SELECT(LT(size, ldexp(1, 1 - bias)), 0, bounded), x);
}

static frit_op reduce_precision(frit_op x, int64_t exponent_bits, int64_t mantissa_bits) {
  if (!COMPOSE_REQUIRE(x, exponent_bits >= 1 && mantissa_bits >= 0,
                       "needs at least 1 exponent bit and 0 mantissa bits, got %" PRId64
                       " and %" PRId64,
                       exponent_bits, mantissa_bits))
    return x;
  int own_mantissa = formula_mantissa_bits(formula_type(x));
  int own_exponent = ir_type_bits(formula_type(x)) - 1 - own_mantissa;
  frit_op y = x;
  if (mantissa_bits < own_mantissa) y = round_mantissa(y, own_mantissa - (int)mantissa_bits);
  if (exponent_bits < own_exponent) y = limit_exponent(y, (int)exponent_bits);
  return frit_select(formula_is_nan(x), x, y);
}

FORMULA_COMPOSITE(reduce_precision,
                  reduce_precision(x, use->attrs->exponent_bits, use->attrs->mantissa_bits))
frit_op frit_reduce_precision(frit_op x, int64_t exponent_bits, int64_t mantissa_bits) {
  return builder_apply(&ops_reduce_precision.op, FRIT_OPS(x),
                       &(ir_attrs){.exponent_bits = exponent_bits, .mantissa_bits = mantissa_bits});
}

/* reinterpret works on rows of unsigned words: the last axis holds one wider element's bytes. */

static frit_op with_minor(frit_op x, int dropped, frit_dims minor) {
  if (!compose_ok(x)) return x;
  ir_extent_list dims = compose_dims(x, dropped, ir_fixed_extents(minor));
  return compose_reshape(x, ir_extents_view(&dims));
}

static frit_op split_words(frit_op row, int count, int width) {
  int pieces = ir_type_bits(formula_type(row)) / width;
  frit_op index = frit_iota(frit_op_builder(row), formula_type(row), FRIT_DIMS(pieces), 0);
  frit_op shifted = SHIFT_RIGHT(frit_expand_dims(row, -1), MUL(index, width));
  return with_minor(frit_convert(shifted, ir_integer_type(width, false)), 2, FRIT_DIMS(count));
}

static frit_op merge_words(frit_op row, int count, int width) {
  int narrow = ir_type_bits(formula_type(row)), pieces = width / narrow;
  frit_op groups = with_minor(row, 1, FRIT_DIMS(count, pieces)), word = NULL;
  for (int i = 0; i < pieces; i++) {
    frit_op piece =
        frit_convert(frit_slice_axis(groups, -1, i, i + 1), ir_integer_type(width, false));
    word = i ? frit_or(word, SHIFT_LEFT(piece, i * narrow)) : piece;
  }
  return frit_squeeze(word, -1);
}

static frit_op to_row(frit_op x, int axes) {
  bool is_complex = ir_type_in(formula_type(x), IR_COMPLEX);
  int64_t count = (axes ? ir_fixed_size_of(x, -1) : 1) * (1 + is_complex);
  if (is_complex) x = frit_stack(FRIT_OPS(frit_real(x), frit_imag(x)), -1);
  return with_minor(formula_bits(x), axes + is_complex, FRIT_DIMS(count));
}

static frit_op from_row(frit_op row, frit_type type, frit_dims minor) {
  row = frit_bitcast(row, ir_real_type(type));
  if (!ir_type_in(type, IR_COMPLEX)) return with_minor(row, 1, minor);
  frit_op pairs = with_minor(row, 1, FRIT_DIMS(ir_element_count(ir_fixed_extents(minor)), 2));
  frit_op z = frit_complex(frit_slice_axis(pairs, -1, 0, 1), frit_slice_axis(pairs, -1, 1, 2));
  return with_minor(z, 2, minor);
}

static frit_op reinterpret(frit_op x, frit_type type) {
  if (!COMPOSE_REQUIRE(x, type != FRIT_BOOL, "cannot give bools")) return x;
  int from = ir_type_bits(formula_type(x)), to = ir_type_bits(type);
  if (from == to && !ir_type_in(type, IR_COMPLEX) && !ir_type_in(formula_type(x), IR_COMPLEX))
    return frit_bitcast(x, type);
  if (!COMPOSE_REQUIRE(x,
                       to <= from || (ir_rank(x) && ir_extent_is(ir_extent_of(x, -1), to / from)),
                       "needs a last axis of %d to make %s, got %s", to / from,
                       frit_type_name(type), COMPOSE_SHAPE(x)))
    return x;
  frit_op row = to_row(x, to > from);
  int word = ir_type_bits(ir_real_type(type)), count = (to > from ? to : from) / word;
  int own_word = ir_type_bits(ir_real_type(formula_type(x)));
  if (word < own_word) row = split_words(row, count, word);
  if (word > own_word) row = merge_words(row, count, word);
  return from_row(row, type, to < from ? FRIT_DIMS(from / to) : FRIT_SCALAR);
}

frit_op ops_expand_reinterpret(const ops_use *use) {
  return reinterpret(ops_operand(use, 0), use->attrs->type);
}

frit_op frit_reinterpret(frit_op x, frit_type type) {
  return builder_apply(&ops_reinterpret.op, FRIT_OPS(x), &(ir_attrs){.type = type});
}
