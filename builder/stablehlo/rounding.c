/* StableHLO's integer division rounds towards zero. JAX corrects that, in several ops, to a
 * quotient that rounds down and a remainder to match. Only those are formulas, so the values on the
 * way are followed here by what they are of the dividend and the divisor. */
#include "builder/stablehlo/translate.h"

static hlo_term step(hlo_term of, hlo_term_kind kind) {
  return (hlo_term){kind, of.value, of.divisor};
}

static bool is(hlo_term term, int64_t number) {
  return term.kind == HLO_KNOWN && ir_extent_is(term.value, number);
}

/* A sign does not know the divisor. */
static bool are_of_one_division(hlo_term a, hlo_term b) {
  return ir_extent_equal(a.value, b.value) && (!a.divisor || a.divisor == b.divisor);
}

static hlo_term start_division(ir_opcode code, hlo_term a, hlo_term b) {
  if (a.kind != HLO_KNOWN) return (hlo_term){0};
  if (code == OP_SIGN) return step(a, HLO_SIGN);
  if (b.kind != HLO_KNOWN || ir_extent_or(b.value, 0) <= 0) return (hlo_term){0};
  return (hlo_term){code == OP_DIVIDE ? HLO_QUOTIENT : HLO_REMAINDER, a.value,
                    ir_fixed_size(b.value)};
}

static hlo_term rounded_down(hlo_term of) {
  ir_extent quotient = ir_over(of.value, of.divisor);
  return hlo_known(
      of.kind == HLO_QUOTIENT ? quotient : ir_difference(of.value, ir_times(quotient, of.divisor)));
}

hlo_term hlo_settled(hlo_term term) {
  bool is_natural = (term.kind == HLO_QUOTIENT || term.kind == HLO_REMAINDER) &&
                    ir_surely_at_most(ir_fixed(0), term.value);
  return is_natural ? rounded_down(term) : term;
}

hlo_term hlo_follow_rounding(ir_opcode code, const hlo_term *x) {
  hlo_term a = x[0], b = x[1], none = {0};
  switch (code) {
  case OP_SIGN:
  case OP_DIVIDE:
  case OP_REMAINDER: return start_division(code, hlo_settled(a), b);
  case OP_SUBTRACT: return a.kind == HLO_QUOTIENT && is(b, 1) ? step(a, HLO_QUOTIENT_LESS_1) : none;
  case OP_ADD:
    return a.kind == HLO_REMAINDER && is(b, a.divisor) ? step(a, HLO_REMAINDER_WRAPPED) : none;
  case OP_LESS: return a.kind == HLO_REMAINDER && is(b, 0) ? step(a, HLO_ROUNDED_UP) : none;
  case OP_NOT_EQUAL:
    if (a.kind == HLO_SIGN && is(b, 1)) return step(a, HLO_NOT_POSITIVE);
    if (a.kind == HLO_ROUNDED_UP && is(b, 0)) return a;
    return a.kind == HLO_REMAINDER && is(b, 0) ? step(a, HLO_INEXACT) : none;
  case OP_AND:
    return (a.kind == HLO_NOT_POSITIVE || a.kind == HLO_ROUNDED_UP) && b.kind == HLO_INEXACT &&
                   are_of_one_division(a, b)
               ? step(b, HLO_ROUNDED_UP)
               : none;
  case OP_SELECT: {
    bool corrects = (b.kind == HLO_QUOTIENT_LESS_1 && x[2].kind == HLO_QUOTIENT) ||
                    (b.kind == HLO_REMAINDER_WRAPPED && x[2].kind == HLO_REMAINDER);
    return a.kind == HLO_ROUNDED_UP && corrects && are_of_one_division(a, b) &&
                   are_of_one_division(a, x[2])
               ? rounded_down(x[2])
               : none;
  }
  default: return none;
  }
}
