/* Shape arithmetic: evaluating small integer arrays in terms of the run-time dimensions. */
#include "builder/stablehlo/translate.h"

#include "ir/element.h"

/* A pair for each axis, as in a padding. */
enum { MAX_TERMS = 2 * FRIT_MAX_RANK };

static const hlo_term unknown = {0};

static hlo_term number(int64_t value) {
  return ir_is_runtime(ir_fixed(value)) ? unknown : hlo_known(ir_fixed(value));
}

/* How many terms an array of this shape has, or -1 if it has none. */
static int64_t term_count(ir_shape shape) {
  if (!ir_type_in(shape.type, IR_BOOL | IR_INTEGER) || shape.dims.count > 2) return -1;
  for (size_t i = 0; i < shape.dims.count; i++)
    if (ir_extent_or(shape.dims.items[i], INT64_MAX) > MAX_TERMS) return -1;
  int64_t count = ir_element_count(shape.dims);
  return count <= MAX_TERMS ? count : -1;
}

/* What remains known of a term as an element of `type`. Numbers wrap. A formula is taken to fit in
 * 32 bits, and an unsigned one is kept only if it cannot be below 0, so that terms compare as they
 * read. */
static hlo_term narrowed(hlo_term term, frit_type type) {
  if (hlo_is_number(term))
    term =
        number(ir_element_to_int(type, ir_element_from_int(type, ir_fixed_size(term.value)).bytes));
  else if (ir_type_bits(type) < 32 && term.kind < HLO_NOT_POSITIVE)
    return unknown;
  return ir_type_in(type, IR_UNSIGNED) &&
                 (term.kind != HLO_KNOWN || ir_extent_least(term.value) < 0)
             ? unknown
             : term;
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
    if (a[i].kind != b[i].kind || !ir_extent_equal(a[i].value, b[i].value) ||
        a[i].divisor != b[i].divisor)
      return false;
  return true;
}

static hlo_term is_at_most(ir_extent a, ir_extent b) {
  return ir_surely_at_most(a, b)               ? number(true)
         : ir_surely_at_most(ir_plus(b, 1), a) ? number(false)
                                               : unknown;
}

static hlo_term negation(hlo_term truth) {
  return hlo_is_number(truth) ? number(!ir_fixed_size(truth.value)) : unknown;
}

static hlo_term is_equal(ir_extent a, ir_extent b) {
  if (ir_extent_equal(a, b)) return number(true);
  return ir_surely_at_most(ir_plus(a, 1), b) || ir_surely_at_most(ir_plus(b, 1), a) ? number(false)
                                                                                    : unknown;
}

static hlo_term of_formulas(ir_opcode code, ir_extent a, ir_extent b) {
  switch (code) {
  case OP_NEGATE: return hlo_known(ir_times(a, -1));
  case OP_ABS: return hlo_known(ir_maximum(a, ir_times(a, -1)));
  case OP_ADD: return hlo_known(ir_sum(a, b));
  case OP_SUBTRACT: return hlo_known(ir_difference(a, b));
  case OP_MULTIPLY: return hlo_known(ir_product(a, b));
  case OP_MINIMUM: return hlo_known(ir_minimum(a, b));
  case OP_MAXIMUM: return hlo_known(ir_maximum(a, b));
  case OP_EQUAL: return is_equal(a, b);
  case OP_NOT_EQUAL: return negation(is_equal(a, b));
  case OP_LESS: return negation(is_at_most(b, a));
  case OP_LESS_EQUAL: return is_at_most(a, b);
  case OP_GREATER: return negation(is_at_most(a, b));
  case OP_GREATER_EQUAL: return is_at_most(b, a);
  default: return unknown;
  }
}

static hlo_term of_numbers(ir_opcode code, frit_type type, int64_t a, int64_t b) {
  switch (code) {
  case OP_DIVIDE: return b > 0 ? number(a / b) : unknown;
  case OP_REMAINDER: return b > 0 ? number(a % b) : unknown;
  case OP_SIGN: return number((a > 0) - (a < 0));
  case OP_NOT: return number(type == FRIT_BOOL ? !a : ~a);
  case OP_AND: return number(a & b);
  case OP_OR: return number(a | b);
  case OP_XOR: return number(a ^ b);
  case OP_EQUAL: return number(a == b);
  case OP_NOT_EQUAL: return number(a != b);
  default: return of_formulas(code, ir_fixed(a), ir_fixed(b));
  }
}

static hlo_term combine(ir_opcode code, frit_type type, const hlo_term *x) {
  if (code == OP_CONVERT) return x[0];
  if (code == OP_SELECT && hlo_is_number(x[0])) return x[ir_extent_is(x[0].value, 0) ? 2 : 1];
  if (hlo_is_number(x[0]) && hlo_is_number(x[1]))
    return of_numbers(code, type, ir_fixed_size(x[0].value), ir_fixed_size(x[1].value));
  hlo_term step = hlo_follow_rounding(code, x), a = hlo_settled(x[0]), b = hlo_settled(x[1]);
  return step.kind || a.kind != HLO_KNOWN || b.kind != HLO_KNOWN
             ? step
             : of_formulas(code, a.value, b.value);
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
    if (ir_rank(result) != 1 || !ir_extents_fixed(attrs->starts)) return unknown;
    return input_term(f, 0,
                      ir_fixed_size(attrs->starts.items[0]) + index * attrs->strides.items[0]);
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
    if (hlo_settled(value->terms[i]).kind != HLO_KNOWN) return false;
  return value->terms;
}

static _Noreturn void refuse_sizes(const hlo_frame *f, const char *kind) {
  hlo_reject(f, f->reader->unknowns.count ? FRIT_ERROR_SHAPE : FRIT_ERROR_UNSUPPORTED,
             "needs sizes that are %s, known before the run", kind);
}

ir_extents hlo_offsets(const hlo_frame *f, const hlo_value *value) {
  int64_t count = term_count(value->op->shape);
  if (count && !hlo_is_known(value)) refuse_sizes(f, "formulas in the run-time dimensions");
  ir_extent *items = RT_NEW(f->arena, ir_extent, (size_t)count);
  for (int64_t i = 0; i < count; i++) items[i] = hlo_settled(value->terms[i]).value;
  return (ir_extents){items, (size_t)count};
}

ir_extents hlo_extents(const hlo_frame *f, const hlo_value *value) {
  ir_extents list = hlo_offsets(f, value);
  for (size_t i = 0; i < list.count; i++)
    if (ir_extent_or(list.items[i], 0) < 0) refuse_sizes(f, "not negative");
  return list;
}

frit_dims hlo_numbers(const hlo_frame *f, const hlo_value *value) {
  ir_extents list = hlo_offsets(f, value);
  if (!ir_extents_fixed(list)) refuse_sizes(f, "numbers");
  return ir_fixed_sizes(list);
}
