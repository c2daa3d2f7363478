/* Shorthand for long formulas. Either operand of these macros, but not both, may be a C number,
 * which takes the type of the other: ADD(MUL(2, x), 1). */
#ifndef FRIT_BUILDER_MATH_FORMULA_H
#define FRIT_BUILDER_MATH_FORMULA_H

#include "builder/ops/compose.h"

typedef struct formula_term {
  bool is_number;
  frit_op op;
  double number;
} formula_term;

static inline formula_term formula_op(frit_op op) { return (formula_term){.op = op}; }
static inline formula_term formula_number(double number) {
  return (formula_term){.is_number = true, .number = number};
}
#define TERM(x) _Generic((x), frit_op: formula_op, default: formula_number)(x)

frit_op formula_binary(ir_opcode code, formula_term x, formula_term y);
frit_op formula_select(frit_op predicate, formula_term x, formula_term y);

#define ADD(x, y) formula_binary(OP_ADD, TERM(x), TERM(y))
#define SUB(x, y) formula_binary(OP_SUBTRACT, TERM(x), TERM(y))
#define MUL(x, y) formula_binary(OP_MULTIPLY, TERM(x), TERM(y))
#define DIV(x, y) formula_binary(OP_DIVIDE, TERM(x), TERM(y))
#define MIN(x, y) formula_binary(OP_MINIMUM, TERM(x), TERM(y))
#define MAX(x, y) formula_binary(OP_MAXIMUM, TERM(x), TERM(y))
#define EQ(x, y) formula_binary(OP_EQUAL, TERM(x), TERM(y))
#define LT(x, y) formula_binary(OP_LESS, TERM(x), TERM(y))
#define GT(x, y) formula_binary(OP_GREATER, TERM(x), TERM(y))
#define SHIFT_LEFT(x, y) formula_binary(OP_SHIFT_LEFT, TERM(x), TERM(y))
#define SHIFT_RIGHT(x, y) formula_binary(OP_SHIFT_RIGHT_LOGICAL, TERM(x), TERM(y))
#define SELECT(predicate, x, y) formula_select(predicate, TERM(x), TERM(y))

static inline frit_type formula_type(frit_op x) { return builder_shape(x).type; }
static inline frit_op formula_is_nan(frit_op x) { return frit_not_equal(x, x); }

/* An integer scalar of the type of `x`, with more bits than a double holds. */
frit_op formula_word(frit_op x, uint64_t bits);

/* The bits of an integer or a float, as an unsigned integer. */
frit_op formula_bits(frit_op x);

/* Whether a float's sign bit is set, as it is in -0. */
frit_op formula_sign_bit(frit_op x);

/* `x`, negated where the sign bit of `sign` is set. Unlike a change of bits, this has a
 * gradient. */
frit_op formula_flip_sign(frit_op x, frit_op sign);

/* The sum of coefficients[i] * x^i over i < count. */
frit_op formula_polynomial(frit_op x, const double *coefficients, size_t count);

/* The bits that a float type stores after its exponent. */
int formula_mantissa_bits(frit_type type);

/* Real and imaginary parts, held apart. */
typedef struct formula_complex {
  frit_op re, im;
} formula_complex;

static inline formula_complex formula_split(frit_op z) {
  return (formula_complex){frit_real(z), frit_imag(z)};
}
static inline frit_op formula_join(formula_complex z) { return frit_complex(z.re, z.im); }

static inline formula_complex formula_times_i(formula_complex z) {
  return (formula_complex){frit_negate(z.im), z.re};
}

formula_complex formula_scaled(formula_complex z, frit_op factor);
formula_complex formula_product(formula_complex z, formula_complex w);

#endif
