/* fft, ifft, rfft and irfft: their constraints, and transforming several axes one at a time. */
#include "builder/composites.h"
#include "builder/math/stockham.h"
#include "runtime/fourier/fourier.h"

#include <frit/signal.h>
#include <inttypes.h>
#include <stdio.h>

typedef formula_complex parts;

/* A chirp's squares of positions then fit in 64 bits. */
#define LONGEST_AXIS (INT64_C(1) << 27)

/* Butterflies fuse with the code around them, but their code grows with the length. */
enum { LONGEST_FUSED = 32 };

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

/* Unscaled, along the axis that is `back` places before the last. */
static frit_op by_butterflies(frit_op x, rt_fourier_kind kind, int64_t back, int64_t length) {
  if (kind == RT_RFFT) return formula_join(stockham_from_real(x));
  if (kind == RT_IRFFT) return stockham_to_real(formula_split(x), length);
  int sign = kind == RT_FFT ? STOCKHAM_FORWARD : STOCKHAM_BACKWARD;
  return formula_join(exchange(stockham_complex(exchange(formula_split(x), back), sign), back));
}

static frit_op divided(frit_op x, int64_t count) {
  if (count == 1) return x;
  if (ir_type_in(formula_type(x), IR_FLOAT)) return MUL(x, 1 / (double)count);
  parts z = formula_split(x);
  return formula_join(formula_scaled(z, frit_scalar_like(z.re, 1 / (double)count)));
}

/* A call that the runtime's own routine takes over, wherever there is a runtime. */
static frit_op by_runtime(frit_op x, rt_fourier_kind kind, int64_t back, int64_t length) {
  frit_builder *builder = frit_op_builder(x),
               *child = builder_child(builder, rt_fourier_name(kind));
  if (!child) return x;
  frit_op y = by_butterflies(ir_parameter(child->function, NULL, x->shape), kind, back, length);
  builder_return(child, FRIT_OPS(divided(y, kind == RT_IFFT || kind == RT_IRFFT ? length : 1)));
  int axis = ir_rank(x) - 1 - (int)back;
  int64_t lines = ir_extents_fixed(x->shape.dims)
                      ? ir_element_count(x->shape.dims) / ir_fixed_size_of(x, axis)
                      : INT64_MAX;
  char config[32];
  (void)snprintf(config, sizeof config, "%s %d", rt_fourier_name(kind), axis);
  frit_type type = kind == RT_RFFT ? ir_complex_type(x->shape.type) : x->shape.type;
  return compose_primitive(OP_CALL, FRIT_OPS(x),
                           &(ir_attrs){.target = RT_FOURIER_TARGET,
                                       .config = config,
                                       .count = rt_fourier_workspace(kind, type, length, lines),
                                       .expansion = builder_close(builder, child)});
}

/* The runtime does an odd number of real elements as complex ones, which is twice the work. */
static bool is_fused(rt_fourier_kind kind, int64_t length) {
  bool is_odd_real = (kind == RT_RFFT || kind == RT_IRFFT) && length % 2;
  return length <= LONGEST_FUSED ||
         (is_odd_real && length / 2 <= LONGEST_FUSED && stockham_is_direct(length));
}

/* Multiplies `unscaled` by the length if the transform has yet to be divided by it. */
static frit_op along_axis(frit_op x, rt_fourier_kind kind, ir_extents lengths, int64_t back,
                          int64_t *unscaled) {
  int64_t length = ir_fixed_size(lengths.items[(int64_t)lengths.count - 1 - back]);
  if (!compose_ok(x)) return x;
  if (!is_fused(kind, length)) return by_runtime(x, kind, back, length);
  if (kind == RT_IFFT || kind == RT_IRFFT) *unscaled *= length;
  return by_butterflies(x, kind, back, length);
}

/* The last axis is the real one, so it comes first on the way there and last on the way back. */
static frit_op along_axes(frit_op x, rt_fourier_kind kind, ir_extents lengths) {
  int64_t unscaled = 1;
  if (kind == RT_RFFT) x = along_axis(x, kind, lengths, 0, &unscaled);
  for (int64_t back = (int64_t)lengths.count - 1; back > 0; back--)
    x = along_axis(x, kind == RT_FFT || kind == RT_RFFT ? RT_FFT : RT_IFFT, lengths, back,
                   &unscaled);
  if (kind != RT_RFFT) x = along_axis(x, kind, lengths, 0, &unscaled);
  return divided(x, unscaled);
}

/* An array like `x` with another type and last extent, for when there is nothing to transform. */
static frit_op empty_result(frit_op x, frit_type type, int64_t minor) {
  ir_extent_list dims = compose_dims(x, 1, IR_EXTENTS(ir_fixed(minor)));
  return compose_full(frit_op_builder(x), type, ir_extents_view(&dims), 0);
}

static frit_op complex_fft(frit_op x, int64_t count, rt_fourier_kind kind) {
  ir_extents lengths = {0};
  if (!read_lengths(x, count, &lengths) || ir_extents_empty(x->shape.dims)) return x;
  return along_axes(x, kind, lengths);
}

static frit_op real_fft(frit_op x, int64_t count) {
  ir_extents lengths = {0};
  if (!read_lengths(x, count, &lengths)) return x;
  if (ir_extents_empty(x->shape.dims))
    return empty_result(x, ir_complex_type(formula_type(x)), frequencies(last(lengths)));
  return along_axes(x, RT_RFFT, lengths);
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
  return along_axes(x, RT_IRFFT, lengths);
}

frit_op ops_expand_fft(const ops_use *use) {
  return complex_fft(ops_operand(use, 0), use->attrs->count, RT_FFT);
}

frit_op ops_expand_ifft(const ops_use *use) {
  return complex_fft(ops_operand(use, 0), use->attrs->count, RT_IFFT);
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
