/* Rules for the elementwise ops of StableHLO and CHLO. */
#include "builder/stablehlo/translate.h"

#include <frit/math.h>
#include <math.h>
#include <stdlib.h>

/* The builder would broadcast, but StableHLO does not. */
static void need_dims(const hlo_frame *f, size_t operand, size_t model, bool may_be_scalar) {
  frit_op y = hlo_operand(f, model), x = hlo_conformed(hlo_operand(f, operand), y->shape.dims);
  hlo_check_builder(f);
  ((frit_op *)f->operands.items)[operand] = x;
  if (ir_extents_equal(x->shape.dims, y->shape.dims) || (may_be_scalar && !ir_rank(x))) return;
  hlo_reject(f, FRIT_ERROR_SHAPE, "operand %zu is %s, but operand %zu is %s", operand,
             ir_shape_text(x->shape).text, model, ir_shape_text(y->shape).text);
}

static void unary(hlo_frame *f) { hlo_give_evaluated(f, f->rule->unary(hlo_operand(f, 0))); }

static void binary(hlo_frame *f) {
  need_dims(f, 0, 1, false);
  hlo_give_evaluated(f, f->rule->binary(hlo_operand(f, 0), hlo_operand(f, 1)));
}

static frit_op is_positive_infinity(frit_op x) {
  return frit_equal(x, frit_scalar_like(x, INFINITY));
}
static frit_op is_negative_infinity(frit_op x) { return is_positive_infinity(frit_negate(x)); }
static frit_op is_infinity(frit_op x) { return is_positive_infinity(frit_abs(x)); }

static void compare(hlo_frame *f) {
  static const char *const directions[] = {"EQ", "NE", "LT", "LE", "GT", "GE", NULL};
  static const char *const types[] = {"TOTALORDER", "FLOAT", "SIGNED", "UNSIGNED", "NOTYPE", NULL};
  static frit_op (*const comparisons[])(frit_op, frit_op) = {
      frit_equal, frit_not_equal, frit_less, frit_less_equal, frit_greater, frit_greater_equal};
  need_dims(f, 0, 1, false);
  int direction = hlo_choice(f, "comparison_direction|first", directions);
  frit_op x = hlo_operand(f, 0), y = hlo_operand(f, 1);
  if (hlo_option(f, "compare_type|second") && hlo_choice(f, "compare_type|second", types) == 0) {
    x = compose_total_order(x);
    y = compose_total_order(y);
  }
  hlo_give_evaluated(f, comparisons[direction](x, y));
}

static void select_between(hlo_frame *f) {
  need_dims(f, 0, 1, true);
  need_dims(f, 2, 1, false);
  hlo_give_evaluated(f, frit_select(hlo_operand(f, 0), hlo_operand(f, 1), hlo_operand(f, 2)));
}

static void multiply_add(hlo_frame *f) {
  need_dims(f, 1, 0, false);
  need_dims(f, 2, 0, false);
  hlo_give(f, frit_fma(hlo_operand(f, 0), hlo_operand(f, 1), hlo_operand(f, 2)));
}

static void clamp(hlo_frame *f) {
  need_dims(f, 0, 1, true);
  need_dims(f, 2, 1, true);
  hlo_give(f, frit_clamp(hlo_operand(f, 1), hlo_operand(f, 0), hlo_operand(f, 2)));
}

frit_op hlo_converted(frit_op x, frit_type type) {
  /* frit's own conversion to bool tests both parts. */
  if (type == FRIT_BOOL && ir_type_in(builder_shape(x).type, IR_COMPLEX)) x = frit_real(x);
  return compose_as(x, type);
}

static void convert(hlo_frame *f) {
  hlo_give_evaluated(f, hlo_converted(hlo_operand(f, 0), hlo_declared(f, 0).type));
}

/* A bool is one bit wide, so the bits of an element lie along a last axis, lowest first. */

static frit_type word_of(const hlo_frame *f, frit_type type) {
  if (ir_type_in(type, IR_COMPLEX))
    hlo_reject(f, FRIT_ERROR_SHAPE, "cannot convert between bools and complex numbers");
  return ir_integer_type(ir_type_bits(type), false);
}

static frit_op bit_numbers(const hlo_frame *f, frit_type word) {
  return frit_iota(f->builder, word, FRIT_DIMS(ir_type_bits(word)), 0);
}

static frit_op to_bits(const hlo_frame *f, frit_op x) {
  frit_type word = word_of(f, x->shape.type);
  frit_op column = frit_expand_dims(frit_bitcast(x, word), -1);
  frit_op shifted = frit_shift_right_logical(column, bit_numbers(f, word));
  return frit_convert(frit_and(shifted, frit_scalar_like(shifted, 1)), FRIT_BOOL);
}

static frit_op from_bits(const hlo_frame *f, frit_op bits, frit_type type) {
  frit_type word = word_of(f, type);
  if (!ir_rank(bits) || !ir_extent_is(ir_extent_of(bits, -1), ir_type_bits(word)))
    hlo_reject(f, FRIT_ERROR_SHAPE, "needs a last axis of %d bools, got %s", ir_type_bits(word),
               ir_shape_text(bits->shape).text);
  frit_op placed = frit_shift_left(frit_convert(bits, word), bit_numbers(f, word));
  return frit_bitcast(frit_sum(placed, FRIT_DIMS(-1)), type);
}

static void bitcast_convert(hlo_frame *f) {
  frit_op x = hlo_operand(f, 0);
  frit_type from = x->shape.type, to = hlo_declared(f, 0).type;
  if (from == to)
    hlo_give(f, x);
  else if (from == FRIT_BOOL)
    hlo_give(f, from_bits(f, x, to));
  else
    hlo_give(f, to == FRIT_BOOL ? to_bits(f, x) : frit_reinterpret(x, to));
}

/* The pretty form spells both widths as one word, such as e5m10. */
static void reduce_precision(hlo_frame *f) {
  int64_t exponent_bits = 0, mantissa_bits = 0;
  if (hlo_option(f, "format")) {
    hlo_span format = hlo_text(f, "format");
    char *end = rt_arena_string(f->arena, format.start, format.length);
    if (*end == 'e') exponent_bits = strtoll(end + 1, &end, 10);
    bool has_mantissa = *end == 'm' && end[1];
    if (has_mantissa) mantissa_bits = strtoll(end + 1, &end, 10);
    if (!has_mantissa || *end)
      hlo_reject(f, FRIT_ERROR_PARSE, "expected a format like e5m10, got %.*s", HLO_SPAN(format));
  } else {
    exponent_bits = hlo_int(f, "exponent_bits");
    mantissa_bits = hlo_int(f, "mantissa_bits");
  }
  hlo_give(f, frit_reduce_precision(hlo_operand(f, 0), exponent_bits, mantissa_bits));
}

#define UNARY(op, function) HLO_RULE(op, unary, 1, .unary = (function))
#define BINARY(op, function) HLO_RULE(op, binary, 2, .binary = (function))

const hlo_rule hlo_elementwise_rules[] = {
    UNARY("stablehlo.abs", frit_abs),
    UNARY("stablehlo.cbrt", frit_cbrt),
    UNARY("stablehlo.ceil", frit_ceil),
    UNARY("stablehlo.cosine", frit_cos),
    UNARY("stablehlo.count_leading_zeros", frit_leading_zeros),
    UNARY("stablehlo.exp2", frit_exp2),
    UNARY("stablehlo.exponential", frit_exp),
    UNARY("stablehlo.exponential_minus_one", frit_expm1),
    UNARY("stablehlo.floor", frit_floor),
    UNARY("stablehlo.imag", frit_imag),
    UNARY("stablehlo.is_finite", frit_is_finite),
    UNARY("stablehlo.log", frit_log),
    UNARY("stablehlo.log2", frit_log2),
    UNARY("stablehlo.log_plus_one", frit_log1p),
    UNARY("stablehlo.logistic", frit_logistic),
    UNARY("stablehlo.negate", frit_negate),
    UNARY("stablehlo.not", frit_not),
    UNARY("stablehlo.popcnt", frit_popcount),
    UNARY("stablehlo.real", frit_real),
    UNARY("stablehlo.round_nearest_afz", frit_round),
    UNARY("stablehlo.round_nearest_even", frit_round_even),
    UNARY("stablehlo.rsqrt", frit_rsqrt),
    UNARY("stablehlo.sign", frit_sign),
    UNARY("stablehlo.sine", frit_sin),
    UNARY("stablehlo.sqrt", frit_sqrt),
    UNARY("stablehlo.tan", frit_tan),
    UNARY("stablehlo.tanh", frit_tanh),
    BINARY("stablehlo.add", frit_add),
    BINARY("stablehlo.and", frit_and),
    BINARY("stablehlo.atan2", frit_atan2),
    BINARY("stablehlo.complex", frit_complex),
    BINARY("stablehlo.divide", frit_divide),
    BINARY("stablehlo.maximum", frit_maximum),
    BINARY("stablehlo.minimum", frit_minimum),
    BINARY("stablehlo.multiply", frit_multiply),
    BINARY("stablehlo.or", frit_or),
    BINARY("stablehlo.power", frit_power),
    BINARY("stablehlo.remainder", frit_remainder),
    BINARY("stablehlo.shift_left", frit_shift_left),
    BINARY("stablehlo.shift_right_arithmetic", frit_shift_right_arithmetic),
    BINARY("stablehlo.shift_right_logical", frit_shift_right_logical),
    BINARY("stablehlo.subtract", frit_subtract),
    BINARY("stablehlo.xor", frit_xor),
    HLO_RULE("stablehlo.bitcast_convert", bitcast_convert, 1),
    HLO_RULE("stablehlo.clamp", clamp, 3),
    HLO_RULE("stablehlo.compare", compare, 2),
    HLO_RULE("stablehlo.convert", convert, 1),
    HLO_RULE("stablehlo.fma", multiply_add, 3),
    HLO_RULE("stablehlo.reduce_precision", reduce_precision, 1),
    HLO_RULE("stablehlo.select", select_between, 3),

    UNARY("chlo.acos", frit_acos),
    UNARY("chlo.acosh", frit_acosh),
    UNARY("chlo.asin", frit_asin),
    UNARY("chlo.asinh", frit_asinh),
    UNARY("chlo.atan", frit_atan),
    UNARY("chlo.atanh", frit_atanh),
    UNARY("chlo.bessel_i1e", frit_bessel_i1e),
    UNARY("chlo.conj", frit_conjugate),
    UNARY("chlo.cosh", frit_cosh),
    UNARY("chlo.digamma", frit_digamma),
    UNARY("chlo.erf", frit_erf),
    UNARY("chlo.erf_inv", frit_erf_inv),
    UNARY("chlo.erfc", frit_erfc),
    UNARY("chlo.is_inf", is_infinity),
    UNARY("chlo.is_neg_inf", is_negative_infinity),
    UNARY("chlo.is_pos_inf", is_positive_infinity),
    UNARY("chlo.lgamma", frit_lgamma),
    UNARY("chlo.sinh", frit_sinh),
    UNARY("chlo.square", frit_square),
    UNARY("chlo.tan", frit_tan),
    BINARY("chlo.mulhi", frit_multiply_high),
    BINARY("chlo.next_after", frit_next_after),
    BINARY("chlo.polygamma", frit_polygamma),
    BINARY("chlo.zeta", frit_zeta),

    UNARY("@cpu_digamma_ffi", frit_digamma),
    UNARY("@cpu_lgamma_ffi", frit_lgamma),
    {0},
};
