/* The IR's elementwise ops on values. None has undefined behaviour for any input. */
#include "lower/emit/elementwise.h"

#include "lower/emit/flow.h"
#include "lower/emit/math.h"

#include <math.h>
#include <sys/param.h>

static val with_sign(emitter *e, val x, bool is_signed) {
  return v_bitcast(e, x, ir_integer_type(ir_type_bits(x.type), is_signed));
}

static val shift(emitter *e, ir_opcode code, val x, val count) {
  frit_type type = x.type;
  count = with_sign(e, count, false);
  val last = v_int(e, count.type, ir_type_bits(type) - 1);
  if (code == OP_SHIFT_RIGHT_ARITHMETIC)
    return v_bitcast(e, v_shr(e, with_sign(e, x, true), v_min(e, count, last)), type);
  val wrapped = v_and(e, count, last);
  val shifted =
      code == OP_SHIFT_LEFT ? v_shl(e, x, wrapped) : v_shr(e, with_sign(e, x, false), wrapped);
  return v_select(e, v_le(e, count, last), v_bitcast(e, shifted, type), v_int(e, type, 0));
}

static val leading_zeros(emitter *e, val x) {
  LLVMTypeRef type = LLVMTypeOf(x.ref);
  LLVMValueRef args[] = {x.ref, v_int(e, FRIT_BOOL, false).ref}; /* defined for 0 */
  x.ref = v_call_overloaded(e, "llvm.ctlz", &type, 1, args, 2);
  return x;
}

static val sign(emitter *e, val x) {
  val zero = v_int(e, x.type, 0);
  val rest = v_select(e, v_lt(e, x, zero), v_int(e, x.type, -1), x);
  return v_select(e, v_gt(e, x, zero), v_int(e, x.type, 1), rest);
}

/* Adding the number just below a half keeps that number itself from rounding up. */
static val round_away(emitter *e, val x) {
  double below_half = x.type == FRIT_F32 ? nextafterf(0.5F, 0) : nextafter(0.5, 0);
  val moved = v_add(e, x, v_copysign(e, v_float(e, x.type, below_half), x));
  return v_intrinsic(e, "llvm.trunc", &moved, 1);
}

/* By squaring. A negative exponent gives 0, unless the base is 1 or -1. */
static val integer_power(emitter *e, val base, val exponent) {
  int lanes = v_lanes(base) > v_lanes(exponent) ? v_lanes(base) : v_lanes(exponent);
  val one = v_int(e, base.type, 1), zero = v_int(e, base.type, 0);
  val negative = v_lt(e, exponent, zero);
  val bits = with_sign(e, v_select(e, negative, v_and(e, exponent, one), exponent), false);
  var product = var_new(e, one, lanes), square = var_new(e, base, lanes),
      left = var_new(e, bits, v_lanes(bits));
  REPEAT (e, squaring) {
    bits = var_get(e, left);
    keep_going_if(&squaring, v_ne(e, bits, zero));
    val factor = var_get(e, square), so_far = var_get(e, product);
    var_set(e, product,
            v_select(e, v_ne(e, v_and(e, bits, one), zero), v_mul(e, so_far, factor), so_far));
    var_set(e, square, v_mul(e, factor, factor));
    var_set(e, left, v_shr(e, bits, one));
  }
  return v_select(e, v_and(e, negative, v_ne(e, v_abs(e, base), one)), zero, var_get(e, product));
}

/* Complex division adds the parts of each operand, which may overflow, or lose a subnormal's bits.
 * Scaling both operands by one power of two prevents that, and changes nothing else. */
static val complex_quotient(emitter *e, val a, val b) {
  val divisor = v_max(e, v_abs(e, v_real(b)), v_abs(e, v_imag(e, b)));
  val largest = v_max(e, v_max(e, v_abs(e, v_real(a)), v_abs(e, v_imag(e, a))), divisor);
  val half = v_float(e, divisor.type, 0.5), up = v_float(e, divisor.type, 0x1p60);
  val down = v_select(e, v_lt(e, divisor, half), v_int(e, divisor.type, 1), half);
  val scale = v_select(e, v_lt(e, largest, up), up, down);
  return v_div(e, v_mul(e, a, scale), v_mul(e, b, scale));
}

/* x86's own minimum gives its second operand for NaN and for two zeros. Taken both ways, the two
 * differ only in those cases, and their bits together are NaN or -0. For a maximum, subtracting
 * their difference turns that -0 into 0. LLVM's way has twice the latency. */
static val extreme_both_ways(emitter *e, val a, val b, bool is_greatest) {
  frit_type word = ir_integer_type(ir_type_bits(a.type), false);
  val one_way = v_bitcast(e, (is_greatest ? v_max : v_min)(e, a, b), word);
  val other_way = v_bitcast(e, (is_greatest ? v_max : v_min)(e, b, a), word);
  val both = v_bitcast(e, v_or(e, one_way, other_way), a.type);
  return is_greatest ? v_sub(e, both, v_bitcast(e, v_xor(e, one_way, other_way), a.type)) : both;
}

/* NaN if either is, and -0 is less than 0. For a GPU, LLVM 19 gets that wrong in f64. */
static val float_extreme(emitter *e, val a, val b, bool is_greatest) {
  bool is_llvm_best = e->team
                          ? a.type == FRIT_F32
                          : e->isa == LOWER_NEON || LLVMIsConstant(a.ref) || LLVMIsConstant(b.ref);
  if (!is_llvm_best) return extreme_both_ways(e, a, b, is_greatest);
  return v_intrinsic(e, is_greatest ? "llvm.maximum" : "llvm.minimum", (val[]){a, b}, 2);
}

/* For a GPU, LLVM 19 does not wrap the count of a 64-bit rotation. */
static val rotate(emitter *e, val x, val count, bool goes_left) {
  if (!e->team)
    return v_intrinsic(e, goes_left ? "llvm.fshl" : "llvm.fshr", (val[]){x, x, count}, 3);
  val bits = with_sign(e, x, false), last = v_int(e, bits.type, ir_type_bits(x.type) - 1);
  val up = v_and(e, with_sign(e, goes_left ? count : v_neg(e, count), false), last);
  val rotated = v_or(e, v_shl(e, bits, up), v_shr(e, bits, v_and(e, v_neg(e, up), last)));
  return v_bitcast(e, rotated, x.type);
}

static val math(emitter *e, ir_opcode code, val a, val b) {
  if (v_is(a, IR_INTEGER)) return code == OP_POWER ? integer_power(e, a, b) : v_rem(e, a, b);
  int lanes = v_lanes(a) > v_lanes(b) ? v_lanes(a) : v_lanes(b);
  a = v_spread(e, a, lanes);
  return emit_math(e, code, (val[]){a, v_spread(e, b, lanes)});
}

static val compute(emitter *e, ir_opcode code, val a, val b) {
  switch ((ir_elementwise_code)code) {
  case OP_NEGATE: return v_neg(e, a);
  case OP_ABS: return v_abs(e, a);
  case OP_SIGN: return sign(e, a);
  case OP_FLOOR: return v_intrinsic(e, "llvm.floor", &a, 1);
  case OP_CEIL: return v_intrinsic(e, "llvm.ceil", &a, 1);
  case OP_ROUND: return round_away(e, a);
  case OP_ROUND_EVEN: return v_intrinsic(e, "llvm.rint", &a, 1);
  case OP_NOT: return v_not(e, a);
  case OP_POPCOUNT: return v_intrinsic(e, "llvm.ctpop", &a, 1);
  case OP_LEADING_ZEROS: return leading_zeros(e, a);
  case OP_REAL: return v_real(a);
  case OP_IMAG: return v_imag(e, a);
  case OP_ADD: return a.type == FRIT_BOOL ? v_or(e, a, b) : v_add(e, a, b);
  case OP_SUBTRACT: return v_sub(e, a, b);
  case OP_MULTIPLY: return a.type == FRIT_BOOL ? v_and(e, a, b) : v_mul(e, a, b);
  case OP_DIVIDE: return a.imag ? complex_quotient(e, a, b) : v_div(e, a, b);
  case OP_MINIMUM: return v_is(a, IR_FLOAT) ? float_extreme(e, a, b, false) : v_min(e, a, b);
  case OP_MAXIMUM: return v_is(a, IR_FLOAT) ? float_extreme(e, a, b, true) : v_max(e, a, b);
  case OP_AND: return v_and(e, a, b);
  case OP_OR: return v_or(e, a, b);
  case OP_XOR: return v_xor(e, a, b);
  case OP_SHIFT_LEFT:
  case OP_SHIFT_RIGHT_LOGICAL:
  case OP_SHIFT_RIGHT_ARITHMETIC: return shift(e, code, a, b);
  case OP_ROTATE_LEFT: return rotate(e, a, b, true);
  case OP_ROTATE_RIGHT: return rotate(e, a, b, false);
  case OP_COMPLEX: return v_complex(e, a, b);
  case OP_EQUAL: return v_eq(e, a, b);
  case OP_NOT_EQUAL: return v_ne(e, a, b);
  case OP_LESS: return v_lt(e, a, b);
  case OP_LESS_EQUAL: return v_le(e, a, b);
  case OP_GREATER: return v_gt(e, a, b);
  case OP_GREATER_EQUAL: return v_ge(e, a, b);
  /* emit_elementwise does these itself. */
  case OP_CONVERT:
  case OP_BITCAST:
  case OP_FMA:
  case OP_SELECT: break;
  }
  return math(e, code, a, b);
}

/* The product of half floats is exact in f64. A sum that is not is moved to its odd neighbour,
 * which keeps the rounding that follows from seeing a false tie. */
static val half_fma(emitter *e, const val *operands) {
  val product = v_mul(e, v_convert(e, operands[0], FRIT_F64), v_convert(e, operands[1], FRIT_F64));
  val c = v_convert(e, operands[2], FRIT_F64), sum = v_add(e, product, c), part = v_sub(e, sum, c);
  val lost = v_add(e, v_sub(e, product, part), v_sub(e, c, v_sub(e, sum, part)));
  val zero = v_int(e, FRIT_F64, 0), one = v_int(e, FRIT_I64, 1), bits = v_bitcast(e, sum, FRIT_I64);
  val is_too_large = v_xor(e, v_lt(e, lost, zero), v_lt(e, sum, zero));
  val odd = v_or(e, v_select(e, is_too_large, v_sub(e, bits, one), bits), one);
  val is_inexact = v_gt(e, v_abs(e, lost), zero);
  return v_convert(e, v_select(e, is_inexact, v_bitcast(e, odd, FRIT_F64), sum), operands[0].type);
}

val emit_elementwise(emitter *e, const ir_node *node, const val *operands) {
  ir_opcode code = node->op->code;
  frit_type type = node->results->shape.type;
  val a = operands[0], b = operands[node->operands.count > 1];
  if (code == OP_SELECT) return v_select(e, a, b, operands[2]);
  if (code == OP_FMA)
    return v_is(a, IR_HALF_FLOAT) ? half_fma(e, operands) : v_intrinsic(e, "llvm.fma", operands, 3);
  if (code == OP_CONVERT) return v_convert(e, a, type);
  if (code == OP_BITCAST) return v_bitcast(e, a, type);
  if (v_is(a, IR_HALF_FLOAT)) {
    a = v_convert(e, a, FRIT_F32);
    b = v_convert(e, b, FRIT_F32);
  }
  return v_convert(e, compute(e, code, a, b), type);
}

void emit_body(emitter *e, const ir_function *body, const val *arguments, val *results) {
  val *values = RT_NEW(e->arena, val, body->value_count);
  for (size_t i = 0; i < body->parameters.count; i++)
    values[body->parameters.items[i]->id] = arguments[i];
  for (size_t n = 0; n < body->nodes.count; n++) {
    const ir_node *node = body->nodes.items[n];
    val operands[3] = {0}, *result = &values[node->results->id];
    for (size_t i = 0; i < node->operands.count; i++) operands[i] = values[ir_operand(node, i)->id];
    if (node->op->code == OP_CONSTANT)
      *result = v_element(e, node->attrs->type, node->attrs->value->bytes);
    else if (node->op->code == OP_SIZE)
      *result = ix_value(e, ix_size(e, node->attrs->dims), FRIT_I64);
    else if (node->op->class == IR_CLASS_VIEW)
      *result = operands[0];
    else if (node->operands.count)
      *result = emit_elementwise(e, node, operands);
  }
  for (size_t i = 0; i < body->results.count; i++) results[i] = values[body->results.items[i]->id];
}

static bool has_logic(const ir_function *body) {
  for (size_t n = 0; n < body->nodes.count; n++)
    if (body->nodes.items[n]->results->shape.type == FRIT_BOOL) return true;
  return false;
}

/* Positions whose order is known are replaced by constants, so that comparing them folds away. */
static void reduce_vector(emitter *e, const ir_function *body, val *values, int position) {
  if (position < 0) {
    emit_body(e, body, values, values);
    return;
  }
  val *earlier = &values[position], *later = earlier + body->results.count;
  val positions[] = {*earlier, *later}, zero = v_int(e, FRIT_I32, 0);
  *earlier = zero, *later = v_int(e, FRIT_I32, 1);
  emit_body(e, body, values, values);
  *earlier = v_select(e, v_eq(e, *earlier, zero), positions[0], positions[1]);
}

void emit_reducer(emitter *e, const ir_function *body, val *values, int position) {
  size_t count = body->results.count;
  int lanes = 1, width = V_MAX_LANES;
  for (size_t i = 0; i < 2 * count; i++) {
    lanes = MAX(lanes, v_lanes(values[i]));
    width = MIN(width, v_native_lanes(e, values[i].type));
  }
  if (lanes <= width || !has_logic(body)) {
    reduce_vector(e, body, values, position);
    return;
  }
  size_t vectors = (size_t)(lanes / width);
  val *parts = RT_NEW(e->arena, val, 2 * count), *results = RT_NEW(e->arena, val, count * vectors);
  for (size_t v = 0; v < vectors; v++) {
    for (size_t i = 0; i < 2 * count; i++) parts[i] = v_part(e, values[i], (int)v * width, width);
    reduce_vector(e, body, parts, position);
    for (size_t i = 0; i < count; i++) results[i * vectors + v] = v_spread(e, parts[i], width);
  }
  for (size_t i = 0; i < count; i++) values[i] = v_join(e, results + i * vectors, (int)vectors);
}
