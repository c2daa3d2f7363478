/* The derivatives of the maths functions of one operand. The textbook's formulas are often unfit:
 * 1 - tanh(x)^2 is 0 in f32 from x = 9 on, and 1 + x^2 overflows long before its root does. */
#include "builder/transform/slopes.h"

#include "builder/composites.h"
#include "builder/math/formula.h"

#include <frit/math.h>
#include <math.h>
#include <string.h>

static bool is_complex(frit_op x) { return ir_type_in(formula_type(x), IR_COMPLEX); }
static frit_op squared(frit_op x) { return MUL(x, x); }
static frit_op times_i(frit_op z) { return formula_join(formula_times_i(formula_split(z))); }

/* x + number. A zero imaginary part keeps its sign, which picks the side of a branch cut. */
static frit_op shifted(frit_op x, double number) {
  return is_complex(x) ? frit_complex(ADD(frit_real(x), number), frit_imag(x)) : ADD(x, number);
}

static frit_op one_minus(frit_op x) {
  return is_complex(x) ? shifted(frit_negate(x), 1) : SUB(1, x);
}

/* `x` or -x, whichever has the real part that is not negative. */
static frit_op rightward(frit_op x) {
  return is_complex(x) ? frit_select(LT(frit_real(x), 0), frit_negate(x), x) : frit_abs(x);
}

/* For x >= 0, 1 / cosh(x) is exp(-x) (1 + tanh(x)), which needs no division. */
static frit_op tanh_slope(frit_op x, frit_op y) {
  frit_op size = is_complex(x) ? frit_select(LT(frit_real(x), 0), frit_negate(y), y) : frit_abs(y);
  return squared(MUL(frit_exp(frit_negate(rightward(x))), ADD(size, 1)));
}

/* Likewise 1 - y is exp(-x) y. */
static frit_op logistic_slope(frit_op x, frit_op y) {
  frit_op larger = frit_select(LT(frit_real(x), 0), SUB(1, y), y);
  return MUL(frit_exp(frit_negate(rightward(x))), squared(larger));
}

/* 1 / sqrt(1 - x^2). Complex roots are taken apart, so that they have the function's cuts. */
static frit_op asin_slope(frit_op x) {
  frit_op below = one_minus(x), above = shifted(x, 1);
  return is_complex(x) ? MUL(frit_rsqrt(below), frit_rsqrt(above)) : frit_rsqrt(MUL(below, above));
}

/* 1 / (1 - x^2), by one factor at a time where their product could overflow. */
static frit_op atanh_slope(frit_op x) {
  frit_op below = one_minus(x), above = shifted(x, 1);
  return is_complex(x) ? DIV(DIV(1, above), below) : DIV(1, MUL(below, above));
}

/* Whether 1 is lost beside x^2, which further out overflows. */
static frit_op is_far(frit_op x) { return GT(frit_abs(x), 0x1p30); }

static frit_op asinh_slope(frit_op x) {
  if (is_complex(x)) return asin_slope(times_i(x));
  return DIV(1, frit_select(is_far(x), frit_abs(x), frit_sqrt(ADD(squared(x), 1))));
}

static frit_op atan_slope(frit_op x) {
  if (is_complex(x)) return atanh_slope(times_i(x));
  frit_op far = is_far(x), inverse = DIV(1, frit_select(far, x, ADD(squared(x), 1)));
  return frit_select(far, squared(inverse), inverse);
}

static frit_op first_derivative(ir_opcode code, frit_op x, frit_op y) {
  switch (code) {
  case OP_SQRT: return DIV(0.5, y);
  case OP_RSQRT: return DIV(MUL(-0.5, y), x);
  case OP_CBRT: return DIV(1.0 / 3, squared(y));
  case OP_EXP: return y;
  case OP_EXP2: return MUL(y, M_LN2);
  case OP_LOG2: return DIV(M_LOG2E, x);
  case OP_EXPM1: return frit_exp(x);
  case OP_LOG1P: return DIV(1, ADD(x, 1));
  case OP_LOGISTIC: return logistic_slope(x, y);
  case OP_SIN: return frit_cos(x);
  case OP_COS: return frit_negate(frit_sin(x));
  case OP_TAN: return is_complex(x) ? tanh_slope(times_i(x), times_i(y)) : ADD(squared(y), 1);
  case OP_ASIN: return asin_slope(x);
  case OP_ACOS: return frit_negate(asin_slope(x));
  case OP_ATAN: return atan_slope(x);
  case OP_SINH: return frit_cosh(x);
  case OP_COSH: return frit_sinh(x);
  case OP_TANH: return tanh_slope(x, y);
  case OP_ASINH: return asinh_slope(x);
  case OP_ACOSH: return MUL(frit_rsqrt(shifted(x, -1)), frit_rsqrt(shifted(x, 1)));
  case OP_ATANH: return atanh_slope(x);
  case OP_ERF: return MUL(M_2_SQRTPI, frit_exp(frit_negate(squared(x))));
  case OP_ERFC: return MUL(-M_2_SQRTPI, frit_exp(frit_negate(squared(x))));
  case OP_LGAMMA: return frit_digamma(x);
  default: return builder_reject(frit_op_builder(x), ir_ops[code].name, "has no derivative");
  }
}

/* Each second derivative is factor * g * slope^power, where g is x or else inner(scale * x). */
typedef struct bend {
  double factor;
  int power;
  frit_op (*inner)(frit_op x);
  double scale;
} bend;

static const bend bends[OP_COUNT] = {
    [OP_LOGISTIC] = {-1, 1, frit_tanh, 0.5}, [OP_TAN] = {2, 1, frit_tan, 1},
    [OP_TANH] = {-2, 1, frit_tanh, 1},       [OP_ASIN] = {.factor = 1, .power = 3},
    [OP_ACOS] = {.factor = 1, .power = 3},   [OP_ASINH] = {.factor = -1, .power = 3},
    [OP_ACOSH] = {.factor = -1, .power = 3}, [OP_ATAN] = {.factor = -2, .power = 2},
    [OP_ATANH] = {.factor = 2, .power = 2},  [OP_ERF] = {.factor = -2, .power = 1},
    [OP_ERFC] = {.factor = -2, .power = 1},
};

/* OP_COUNT unless `method` names a function with a row in `bends`. */
static ir_opcode function_named(const char *method) {
  ir_opcode code = 0;
  while (code < OP_COUNT && !(method && bends[code].power && !strcmp(ir_ops[code].name, method)))
    code++;
  return code;
}

frit_op slope_change(const char *method, frit_op x, frit_op slope) {
  const bend *b = &bends[function_named(method)];
  frit_op product = b->inner ? b->inner(b->scale == 1 ? x : MUL(x, b->scale)) : x;
  for (int i = 0; i < b->power; i++) product = MUL(product, slope);
  return MUL(product, b->factor);
}

/* The function is recorded again here. The optimiser shares it with the program's own. */
/* The slope at x of the function that `method` names. It is a composite so as to have a rule of its
 * own, slope_change, where differentiating the slope's formula would cancel. */
frit_op ops_expand_derivative(const ops_use *use) {
  ir_opcode code = function_named(use->attrs->method);
  if (code == OP_COUNT) {
    ir_fail(use->builder->function, FRIT_ERROR_ARGUMENT, NULL,
            "the method must name logistic, tan, tanh, erf, erfc or an inverse such as asin");
    return NULL;
  }
  frit_op x = compose_widen(ops_operand(use, 0));
  frit_op slope = first_derivative(code, x, compose_primitive(code, FRIT_OPS(x), NULL));
  return compose_as(slope, formula_type(ops_operand(use, 0)));
}

frit_op slope_of(ir_opcode code, frit_op x, frit_op y) {
  if (!bends[code].power) return first_derivative(code, x, y);
  return builder_apply(&ops_derivative.op, FRIT_OPS(x), &(ir_attrs){.method = ir_ops[code].name});
}
