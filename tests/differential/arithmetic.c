/* The generator's elementwise steps. */
#include "tests/differential/scope.h"

static bool is_math(const ir_op *op, frit_type type) {
  if (op->code == OP_ABS) return ir_type_in(type, IR_COMPLEX);
  return op->class == IR_CLASS_MATH && ir_type_in(type, IR_FLOAT) && op->code != OP_SQRT &&
         op->code != OP_REMAINDER;
}

/* An elementwise op of the table, with exact operands. It is inexact just if `math`. */
static frit_op from_table(scope *s, value x, bool math) {
  const ir_op *op;
  do op = &ir_ops[draw(s, 0, OP_COUNT - 1)];
  while (!ir_is_elementwise(op) || op->attrs || op->arity > 2 ||
         !ir_type_in(type_of(x), op->types) || is_math(op, type_of(x)) != math);
  if (op->arity == 1) return builder_apply(op, FRIT_OPS(x.op), NULL);
  frit_op y = obtain(s, type_of(x), chance(s, 20) ? FRIT_SCALAR : dims_of(x), NEED_EXACT).op;
  return builder_apply(op, chance(s, 70) ? FRIT_OPS(x.op, y) : FRIT_OPS(y, x.op), NULL);
}

void step_exact(scope *s) { offer(s, exact(from_table(s, pick(s, IR_ANY, 0, NEED_EXACT), false))); }

/* How far apart two implementations of a maths function may be, relative to its value. */
static double math_error(frit_type type) {
  return test_epsilon(type) * (ir_type_in(type, IR_HALF_FLOAT) ? 1 : 8);
}

/* On any input, the error is known only relative to the result, so little can be done with it. */
void step_math_anywhere(scope *s) {
  value result = exact(from_table(s, pick(s, IR_INEXACT, 0, NEED_EXACT), true));
  frit_type type = type_of(result);
  double least_normal = type == FRIT_F16 ? 0x1p-14 : type == FRIT_F64 ? 0x1p-1022 : 0x1p-126;
  result.error = (allowance){least_normal, math_error(type)};
  /* lgamma is a difference of large terms near its zeros. */
  if (result.op && ir_code(result.op) == OP_LGAMMA) result.error.absolute = 4 * math_error(type);
  offer(s, result);
}

void step_convert(scope *s) {
  value x = pick(s, IR_ANY, 0, NEED_TAMABLE);
  frit_type from = type_of(x);
  if (!is_exact(x)) {
    if (x.magnitude > 6e4) return; /* it might overflow a half */
    frit_type to = draw_type(s, IR_INEXACT);
    offer(s, inexact(frit_convert(x.op, to), x.magnitude,
                     x.error.absolute + test_epsilon(to) * x.magnitude));
  } else if (ir_type_in(from, IR_INTEGER | IR_FLOAT) && chance(s, 30)) {
    frit_type to;
    do to = draw_type(s, IR_INTEGER | IR_FLOAT);
    while (frit_type_size(to) != frit_type_size(from));
    offer(s, exact(frit_bitcast(without_nan(x.op), to))); /* a NaN's bits may differ */
  } else {
    offer(s, exact(frit_convert(x.op, (frit_type)draw(s, 0, FRIT_C128))));
  }
}

void step_select(scope *s) {
  value x = pick(s, IR_ANY, 0, NEED_ANY), y = obtain(s, type_of(x), dims_of(x), NEED_ANY);
  frit_op predicate = obtain(s, FRIT_BOOL, dims_of(x), NEED_EXACT).op;
  offer(s, merged(frit_select(predicate, x.op, y.op), x, y));
}

/* An op that is exact on exact operands, and otherwise may round differently too. */
static value rounding(frit_op op, value x, value y, double magnitude, double error) {
  double step = 4 * epsilon_of(x) * magnitude; /* enough for a complex product */
  if (!is_exact(x) || !is_exact(y)) return inexact(op, magnitude + step, error + step);
  return (value){.op = op, .magnitude = magnitude + step, .whole = x.whole && y.whole};
}

void step_continuous(scope *s) {
  value x = tame(pick(s, IR_INEXACT, 0, NEED_TAMABLE), false);
  value y = tame(obtain(s, type_of(x), dims_of(x), NEED_TAMABLE), false);
  double dx = x.error.absolute, dy = y.error.absolute;
  double carried = x.magnitude * dy + y.magnitude * dx;
  switch (draw(s, 0, ir_type_in(type_of(x), IR_FLOAT) ? 6 : 3)) {
  case 0: offer(s, rounding(frit_add(x.op, y.op), x, y, x.magnitude + y.magnitude, dx + dy)); break;
  case 1:
    offer(s, rounding(frit_subtract(x.op, y.op), x, y, x.magnitude + y.magnitude, dx + dy));
    break;
  case 2:
    offer(s, rounding(frit_multiply(x.op, y.op), x, y, x.magnitude * y.magnitude, carried));
    break;
  case 3: offer(s, moved(chance(s, 50) ? frit_negate(x.op) : frit_real(x.op), x)); break;
  case 4: offer(s, merged(frit_maximum(x.op, y.op), x, y)); break;
  case 5: offer(s, merged(frit_minimum(x.op, frit_abs(y.op)), x, y)); break;
  default: {
    frit_op divisor = frit_add(frit_abs(y.op), frit_scalar_like(y.op, 1));
    value quotient = rounding(frit_divide(x.op, divisor), x, y, x.magnitude, carried);
    quotient.whole = false;
    offer(s, quotient);
  }
  }
}

static frit_op exp_of_negative(frit_op x) { return frit_exp(frit_negate(frit_abs(x))); }
static frit_op above_one(frit_op x) { return frit_add(frit_abs(x), frit_scalar_like(x, 1)); }
static frit_op log_of_abs(frit_op x) { return frit_log(frit_abs(frit_negate(above_one(x)))); }
static frit_op log1p_of_abs(frit_op x) { return frit_log1p(frit_abs(x)); }
static frit_op exp2_of_negative(frit_op x) { return frit_exp2(frit_negate(frit_abs(x))); }
static frit_op log2_above_two(frit_op x) { return frit_log2(above_one(above_one(x))); }
static frit_op halfway_to_one(frit_op x) {
  return frit_fma(x, frit_scalar_like(x, 0.5), frit_scalar_like(x, 0.5));
}
static frit_op sqrt_above_one(frit_op x) { return frit_sqrt(above_one(x)); }
static frit_op rsqrt_above_one(frit_op x) { return frit_rsqrt(above_one(x)); }

/* Functions with a slope of at most 1.2, whose values stay within the larger of |x| + 1 and 2. */
void step_smooth(scope *s) {
  static frit_op (*const functions[])(frit_op) = {
      frit_sin,       frit_cos,        frit_tanh,        frit_atan,      frit_erf,
      frit_logistic,  frit_asinh,      exp_of_negative,  log_of_abs,     log1p_of_abs,
      sqrt_above_one, rsqrt_above_one, exp2_of_negative, log2_above_two, halfway_to_one};
  value x = tame(pick(s, IR_FLOAT, 0, NEED_TAMABLE), false);
  frit_op op = functions[draw(s, 0, COUNT_OF(functions) - 1)](x.op);
  double magnitude = x.magnitude + 1;
  offer(s, inexact(op, magnitude, 1.2 * x.error.absolute + 2 * math_error(type_of(x)) * magnitude));
}
