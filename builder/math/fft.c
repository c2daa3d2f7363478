/* fft, ifft, rfft and irfft: their constraints, and transforming several axes one at a time. */
#include "builder/composites.h"
#include "builder/math/stockham.h"

#include <frit/signal.h>
#include <inttypes.h>

typedef formula_complex parts;

/* The twiddle factors are constants in the program, and take time and room in step with this. */
#define LONGEST_AXIS (INT64_C(1) << 27)

static bool check_lengths(frit_op x, ir_extents lengths) {
  if (!COMPOSE_REQUIRE(x, ir_extents_fixed(lengths), "cannot transform a run-time axis of %s",
                       COMPOSE_SHAPE(x)))
    return false;
  for (size_t i = 0; i < lengths.count; i++)
    if (ir_fixed_size(lengths.items[i]) > LONGEST_AXIS)
      return ir_fail(x->node->function, FRIT_ERROR_LIMIT, NULL,
                     "transforms at most %" PRId64 " elements along an axis, not %" PRId64,
                     LONGEST_AXIS, ir_fixed_size(lengths.items[i]));
  return true;
}

static bool read_lengths(frit_op x, int64_t count, ir_extents *lengths) {
  if (!COMPOSE_REQUIRE(x, count >= 1 && count <= ir_rank(x),
                       "cannot transform the last %" PRId64 " axes of %s", count, COMPOSE_SHAPE(x)))
    return false;
  *lengths = (ir_extents){x->shape.dims.items + ir_rank(x) - count, (size_t)count};
  return check_lengths(x, *lengths);
}

static int64_t last(ir_extents list) { return ir_fixed_size(list.items[list.count - 1]); }
static int64_t frequencies(int64_t length) { return length ? length / 2 + 1 : 0; }

/* Exchanges the last axis with the one that is `back` places before it. */
static parts exchange(parts z, int64_t back) {
  if (!back || !compose_ok(z.re)) return z;
  int64_t minor = ir_rank(z.re) - 1;
  ir_list order = ir_list_range(0, minor + 1);
  order.items[minor] = minor - back;
  order.items[minor - back] = minor;
  return (parts){frit_transpose(z.re, ir_view(&order)), frit_transpose(z.im, ir_view(&order))};
}

/* Transforms the last `count` axes, but for the last `skipped`. */
static parts transform_axes(parts z, size_t count, int64_t skipped, int sign) {
  for (int64_t back = (int64_t)count - 1; back >= skipped; back--)
    z = exchange(stockham_complex(exchange(z, back), sign), back);
  return z;
}

static frit_op inverse_count(frit_op like, ir_extents lengths) {
  return frit_scalar_like(like, 1 / (double)ir_element_count(lengths));
}

/* An array like `x` with another type and last extent, for when there is nothing to transform. */
static frit_op empty_result(frit_op x, frit_type type, int64_t minor) {
  ir_extent_list dims = compose_dims(x, 1, IR_EXTENTS(ir_fixed(minor)));
  return compose_full(frit_op_builder(x), type, ir_extents_view(&dims), 0);
}

static frit_op complex_fft(frit_op x, int64_t count, int sign) {
  ir_extents lengths = {0};
  if (!read_lengths(x, count, &lengths) || ir_extents_empty(x->shape.dims)) return x;
  parts z = transform_axes(formula_split(x), lengths.count, 0, sign);
  return formula_join(sign == STOCKHAM_FORWARD ? z
                                               : formula_scaled(z, inverse_count(z.re, lengths)));
}

static frit_op real_fft(frit_op x, int64_t count) {
  ir_extents lengths = {0};
  if (!read_lengths(x, count, &lengths)) return x;
  if (ir_extents_empty(x->shape.dims))
    return empty_result(x, ir_complex_type(formula_type(x)), frequencies(last(lengths)));
  return formula_join(transform_axes(stockham_from_real(x), lengths.count, 1, STOCKHAM_FORWARD));
}

static frit_op inverse_real_fft(frit_op x, ir_extents lengths) {
  ir_extents given = {0};
  if (!read_lengths(x, (int64_t)lengths.count, &given) || !check_lengths(x, lengths)) return x;
  ir_extent_list wanted = {0};
  ir_extents_extend(&wanted, ir_extents_part(lengths, 0, lengths.count - 1));
  ir_extents_add(&wanted, ir_fixed(frequencies(last(lengths))));
  if (!COMPOSE_REQUIRE(x, ir_extents_equal(given, ir_extents_view(&wanted)),
                       "sizes %s need last axes of %s, got %s", ir_extents_text(lengths).text,
                       ir_extents_text(ir_extents_view(&wanted)).text, COMPOSE_SHAPE(x)))
    return x;
  if (ir_extents_empty(x->shape.dims))
    return empty_result(x, ir_real_type(formula_type(x)), last(lengths));
  parts z = transform_axes(formula_split(x), lengths.count, 1, STOCKHAM_BACKWARD);
  return MUL(stockham_to_real(z, last(lengths)), inverse_count(z.re, lengths));
}

frit_op ops_expand_fft(const ops_use *use) {
  return complex_fft(ops_operand(use, 0), use->attrs->count, STOCKHAM_FORWARD);
}

frit_op ops_expand_ifft(const ops_use *use) {
  return complex_fft(ops_operand(use, 0), use->attrs->count, STOCKHAM_BACKWARD);
}

frit_op ops_expand_rfft(const ops_use *use) {
  return real_fft(ops_operand(use, 0), use->attrs->count);
}

frit_op ops_expand_irfft(const ops_use *use) {
  return inverse_real_fft(ops_operand(use, 0), use->attrs->sizes);
}

frit_op frit_fft(frit_op x, int64_t count) {
  return builder_apply(&ops_fft.op, FRIT_OPS(x), &(ir_attrs){.count = count});
}

frit_op frit_ifft(frit_op x, int64_t count) {
  return builder_apply(&ops_ifft.op, FRIT_OPS(x), &(ir_attrs){.count = count});
}

frit_op frit_rfft(frit_op x, int64_t count) {
  return builder_apply(&ops_rfft.op, FRIT_OPS(x), &(ir_attrs){.count = count});
}

frit_op frit_irfft(frit_op x, frit_dims sizes) {
  return builder_apply(&ops_irfft.op, FRIT_OPS(x),
                       &(ir_attrs){.sizes = ir_extents_from_api(sizes)});
}
