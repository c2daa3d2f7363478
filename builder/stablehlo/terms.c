/* Shape arithmetic: evaluating small integer arrays in terms of the run-time dimensions. */
#include "builder/stablehlo/translate.h"

#include "ir/element.h"

/* A pair for each axis, as in a padding. */
enum { MAX_TERMS = 2 * FRIT_MAX_RANK };

static const hlo_term unknown = {0};

static hlo_term number(int64_t value) { return (hlo_term){.is_known = true, .offset = value}; }
static bool is_number(hlo_term term) { return term.is_known && !term.scale; }

/* How many terms an array of this shape has, or -1 if it has none. */
static int64_t term_count(ir_shape shape) {
  if (!ir_type_in(shape.type, IR_BOOL | IR_INTEGER) || shape.dims.count > 2) return -1;
  for (size_t i = 0; i < shape.dims.count; i++)
    if (ir_extent_or(shape.dims.items[i], INT64_MAX) > MAX_TERMS) return -1;
  int64_t count = ir_element_count(shape.dims);
  return count <= MAX_TERMS ? count : -1;
}

/* What remains known of a term as an element of `type`. Numbers wrap. A dimension fits in 32 bits,
 * and an unsigned term is kept only if it cannot be below 0, so that terms compare as they read. */
static hlo_term narrowed(hlo_term term, frit_type type) {
  if (is_number(term))
    term = number(ir_element_to_int(type, ir_element_from_int(type, term.offset).bytes));
  else if (ir_type_bits(type) < 32)
    return unknown;
  return ir_type_in(type, IR_UNSIGNED) && (term.scale < 0 || term.offset < 0) ? unknown : term;
}

const hlo_term *hlo_constant_terms(const hlo_frame *f, const hlo_dense *constant) {
  if (term_count(constant->shape) < 0) return NULL;
  hlo_term *terms = RT_NEW(f->arena, hlo_term, constant->count);
  frit_type type = constant->shape.type;
  for (size_t i = 0; i < constant->count; i++)
    terms[i] = narrowed(number(ir_element_to_int(type, hlo_dense_element(constant, i))), type);
  return terms;
}

bool hlo_same_terms(const hlo_term *a, const hlo_term *b, ir_shape shape) {
  if (!a || !b) return a == b;
  for (int64_t i = 0; i < term_count(shape); i++)
    if (a[i].is_known != b[i].is_known || a[i].scale != b[i].scale ||
        !ir_extent_equal(a[i].dimension, b[i].dimension) || a[i].offset != b[i].offset)
      return false;
  return true;
}

/* a + factor * b */
static hlo_term add_scaled(hlo_term a, int64_t factor, hlo_term b) {
  if (!a.is_known || !b.is_known ||
      (a.scale && b.scale && !ir_extent_equal(a.dimension, b.dimension)))
    return unknown;
  hlo_term sum = {.is_known = true};
  if (__builtin_mul_overflow(factor, b.scale, &sum.scale) ||
      __builtin_add_overflow(a.scale, sum.scale, &sum.scale) ||
      __builtin_mul_overflow(factor, b.offset, &sum.offset) ||
      __builtin_add_overflow(a.offset, sum.offset, &sum.offset))
    return unknown;
  if (sum.scale) sum.dimension = a.scale ? a.dimension : b.dimension;
  return sum;
}

/* The ops that the sign of a - b decides. */
static hlo_term by_difference(ir_opcode code, hlo_term a, hlo_term b) {
  hlo_term difference = add_scaled(a, -1, b);
  if (!is_number(difference)) return unknown;
  int64_t d = difference.offset;
  switch (code) {
  case OP_EQUAL: return number(d == 0);
  case OP_NOT_EQUAL: return number(d != 0);
  case OP_LESS: return number(d < 0);
  case OP_LESS_EQUAL: return number(d <= 0);
  case OP_GREATER: return number(d > 0);
  case OP_GREATER_EQUAL: return number(d >= 0);
  case OP_MINIMUM: return d < 0 ? a : b;
  case OP_MAXIMUM: return d > 0 ? a : b;
  default: return unknown;
  }
}

static hlo_term of_numbers(ir_opcode code, frit_type type, int64_t a, int64_t b) {
  switch (code) {
  case OP_DIVIDE: return b > 0 ? number(a / b) : unknown;
  case OP_REMAINDER: return b > 0 ? number(a % b) : unknown;
  case OP_SIGN: return number((a > 0) - (a < 0));
  case OP_ABS: return add_scaled(number(0), a < 0 ? -1 : 1, number(a));
  case OP_NOT: return number(type == FRIT_BOOL ? !a : ~a);
  case OP_AND: return number(a & b);
  case OP_OR: return number(a | b);
  case OP_XOR: return number(a ^ b);
  default: return by_difference(code, number(a), number(b));
  }
}

static hlo_term combine(ir_opcode code, frit_type type, const hlo_term *x) {
  switch (code) {
  case OP_CONVERT: return x[0];
  case OP_NEGATE: return add_scaled(number(0), -1, x[0]);
  case OP_ADD: return add_scaled(x[0], 1, x[1]);
  case OP_SUBTRACT: return add_scaled(x[0], -1, x[1]);
  case OP_MULTIPLY:
    if (is_number(x[0])) return add_scaled(number(0), x[0].offset, x[1]);
    return is_number(x[1]) ? add_scaled(number(0), x[1].offset, x[0]) : unknown;
  case OP_SELECT: return is_number(x[0]) ? x[x[0].offset ? 1 : 2] : unknown;
  default:
    if (is_number(x[0]) && is_number(x[1])) return of_numbers(code, type, x[0].offset, x[1].offset);
    return by_difference(code, x[0], x[1]);
  }
}

/* Element `index` of an operand of the current op, where a single element stands for all. */
static hlo_term input_term(const hlo_frame *f, size_t operand, int64_t index) {
  const hlo_value *value = hlo_input(f, f->op, operand);
  if (!value->terms) return unknown;
  return value->terms[term_count(value->op->shape) == 1 ? 0 : index];
}

static hlo_term joined_term(const hlo_frame *f, int64_t index) {
  size_t operand = 0;
  for (; index >= term_count(hlo_operand(f, operand)->shape); operand++) {
    int64_t count = term_count(hlo_operand(f, operand)->shape);
    if (count < 0) return unknown;
    index -= count;
  }
  return input_term(f, operand, index);
}

static hlo_term evaluate(const hlo_frame *f, frit_op result, int64_t index) {
  const ir_node *node = result->node;
  const ir_attrs *attrs = node->attrs;
  if (result == hlo_operand(f, 0)) return input_term(f, 0, index);
  switch (node->op->code) {
  case OP_RESHAPE: return input_term(f, 0, index);
  case OP_BROADCAST_IN_DIM:
    return term_count(hlo_operand(f, 0)->shape) == 1 ? input_term(f, 0, 0) : unknown;
  case OP_CONCATENATE: return attrs->axis == 0 ? joined_term(f, index) : unknown;
  case OP_SLICE:
    if (ir_rank(result) != 1) return unknown;
    return input_term(f, 0, attrs->starts.items[0] + index * attrs->strides.items[0]);
  default: break;
  }
  if (!ir_is_elementwise(node->op)) return unknown;
  hlo_term x[3] = {number(0), number(0), number(0)};
  for (size_t i = 0; i < f->operands.count; i++) x[i] = input_term(f, i, index);
  return narrowed(combine(node->op->code, result->shape.type, x), result->shape.type);
}

void hlo_give_evaluated(hlo_frame *f, frit_op result) {
  hlo_value *value = hlo_give(f, result);
  bool has_terms = false;
  for (size_t i = 0; i < f->operands.count; i++) has_terms |= !!hlo_input(f, f->op, i)->terms;
  int64_t count = term_count(result->shape);
  if (!has_terms || count < 0) return;
  hlo_term *terms = RT_NEW(f->arena, hlo_term, (size_t)count);
  for (int64_t i = 0; i < count; i++) terms[i] = evaluate(f, result, i);
  value->terms = terms;
}

bool hlo_is_known(const hlo_value *value) {
  for (int64_t i = 0; value->terms && i < term_count(value->op->shape); i++)
    if (!value->terms[i].is_known) return false;
  return value->terms;
}

bool hlo_term_extent(hlo_term term, ir_extent *extent) {
  *extent = term.scale ? term.dimension : ir_fixed(term.offset);
  return term.is_known && (term.scale ? term.scale == 1 && !term.offset : term.offset >= 0);
}

static frit_dims known_items(const hlo_frame *f, const hlo_value *value, bool as_extents) {
  int64_t count = term_count(value->op->shape);
  int64_t *items = RT_NEW(f->arena, int64_t, count < 0 ? 0 : (size_t)count);
  bool is_known = value->terms || !count;
  for (int64_t i = 0; is_known && i < count; i++) {
    ir_extent extent;
    bool is_extent = hlo_term_extent(value->terms[i], &extent);
    items[i] = as_extents ? ir_extent_to_api(extent) : value->terms[i].offset;
    is_known = as_extents ? is_extent : is_number(value->terms[i]);
  }
  if (!is_known)
    hlo_reject(f, f->reader->unknowns.count ? FRIT_ERROR_SHAPE : FRIT_ERROR_UNSUPPORTED,
               "needs sizes that are %s, known before the run",
               as_extents ? "extents or whole run-time dimensions" : "numbers");
  return (frit_dims){items, (size_t)count};
}

ir_extents hlo_extents(const hlo_frame *f, const hlo_value *value) {
  return ir_extents_from_api(known_items(f, value, true));
}

frit_dims hlo_numbers(const hlo_frame *f, const hlo_value *value) {
  return known_items(f, value, false);
}
