/* What a run-time extent is made of: a dimension, or an operation on two smaller extents.
 *
 * Formulas are kept in one normal form and interned, so two that are equal as polynomials have the
 * same handle. A sum is a chain ((first + second) + third) + number of terms in a fixed order. A
 * term is number * factors, and its factors are a chain too. A factor is a dimension, a quotient, a
 * minimum or a maximum. */
#ifndef FRIT_IR_EXTENT_FORMULA_H
#define FRIT_IR_EXTENT_FORMULA_H

#include "ir/extent.h"
#include "runtime/formula.h"

enum {
  IR_MOST_TERMS = 64,   /* in one sum */
  IR_MOST_SYMBOLS = 512 /* names, numbers and operations in a formula as it is written */
};

typedef struct ir_formula {
  rt_operation operation;
  /* A dimension that is known to lie in a range has the plain one as `left`. */
  ir_extent left, right;
  int64_t low, high, typical;
  int symbols;
  ir_extent extent;
  const struct ir_formula *next; /* with the same hash */
  char name[];                   /* of a dimension */
} ir_formula;

/* table.c. NULL for a fixed extent, and for a handle that nothing made. */
const ir_formula *ir_formula_of(ir_extent extent);
/* The operation as it stands, with no normalising. */
ir_extent ir_intern(rt_operation operation, ir_extent left, ir_extent right);
/* The formula whose handle is near this number, as after arithmetic on it; or NULL. */
const ir_formula *ir_formula_near(int64_t number);

/* algebra.c */
ir_extent ir_apply(rt_operation operation, ir_extent a, ir_extent b);

typedef struct ir_term {
  int64_t times;
  ir_extent factors;
} ir_term;

typedef struct ir_polynomial {
  int64_t number;
  int count;
  ir_term terms[IR_MOST_TERMS];
} ir_polynomial;

ir_polynomial ir_polynomial_of(ir_extent extent);

/* print.c: hands `put` the pieces of a formula in turn. */
typedef void ir_put_fn(void *context, const char *piece, bool is_name);
void ir_write_extent(ir_extent extent, ir_put_fn *put, void *context);

#endif
