/* Tridiagonal systems, by elimination with partial pivoting as in LAPACK's gtsv. Two scans run down
 * and up the rows, and a batch fuses into one kernel with a system in each lane. */
#include "builder/composites.h"
#include "builder/math/formula.h"

#include <frit/control.h>
#include <math.h>
#include <string.h>

/* Three neighbouring coefficients of an equation, each with a last axis of 1, and its right side.
 */
enum { ROW = 4, SIDE = 3 };

static frit_op magnitude(frit_op x) {
  if (!ir_type_in(formula_type(x), IR_COMPLEX)) return frit_abs(x);
  return ADD(frit_abs(frit_real(x)), frit_abs(frit_imag(x)));
}

/* (what is left of this row, the next row) -> (what is left of the next, the pivot's row) */
static const ir_function *elimination(frit_builder *parent, frit_op coefficient, frit_op side) {
  frit_builder *b = builder_child(parent, "eliminate");
  frit_ops in = compose_parameters(
      b, FRIT_OPS(coefficient, coefficient, side, coefficient, coefficient, coefficient, side));
  if (!builder_ok(b)) return builder_close(parent, b);
  frit_op here[ROW] = {in.items[0], in.items[1], frit_zeros_like(in.items[0]), in.items[2]};
  const frit_op *next = in.items + SIDE;
  frit_op swaps = GT(magnitude(next[0]), magnitude(here[0])), pivot[ROW], other[ROW];
  for (int i = 0; i < ROW; i++) {
    pivot[i] = frit_select(swaps, next[i], here[i]);
    other[i] = frit_select(swaps, here[i], next[i]);
  }
  frit_op factor = DIV(other[0], SELECT(EQ(pivot[0], 0), 1, pivot[0]));
  for (int i = 1; i < ROW; i++) other[i] = SUB(other[i], MUL(factor, pivot[i]));
  builder_return(b, FRIT_OPS(other[1], other[2], other[3], pivot[0], pivot[1], pivot[2], pivot[3]));
  return builder_close(parent, b);
}

/* (the next two unknowns, a pivot's row) -> (this unknown and the next, this unknown) */
static const ir_function *substitution(frit_builder *parent, frit_op coefficient, frit_op side) {
  frit_builder *b = builder_child(parent, "substitute");
  frit_ops in =
      compose_parameters(b, FRIT_OPS(side, side, coefficient, coefficient, coefficient, side));
  if (!builder_ok(b)) return builder_close(parent, b);
  const frit_op *row = in.items + 2;
  frit_op rest = SUB(SUB(row[SIDE], MUL(row[1], in.items[0])), MUL(row[2], in.items[1]));
  frit_op x = DIV(rest, row[0]);
  builder_return(b, FRIT_OPS(x, in.items[0], x));
  return builder_close(parent, b);
}

/* Rows [first, end) of `x`, and then zeros up to its length. */
static frit_op rows_from(frit_op x, int64_t first, ir_extent end) {
  if (!compose_ok(x)) return x;
  end = ir_maximum(end, ir_fixed(first));
  ir_extent missing = ir_difference(ir_plus(ir_extent_of(x, 0), first), end);
  return compose_pad_axis(compose_slice_axis(x, 0, ir_fixed(first), end), frit_scalar_like(x, 0), 0,
                          ir_fixed(0), missing, 0);
}

static frit_op first_row(frit_op x) { return frit_squeeze(frit_slice_axis(x, 0, 0, 1), 0); }

/* The pivots, with any that is lost beside the largest coefficient raised to the least that is not.
 */
static frit_op perturbed(const frit_op *rows) {
  frit_op size = MAX(magnitude(rows[0]), MAX(magnitude(rows[1]), magnitude(rows[2])));
  frit_op largest = frit_max(size, FRIT_DIMS(0));
  frit_op least =
      MUL(SELECT(EQ(largest, 0), 1, largest), ldexp(1, -formula_mantissa_bits(formula_type(size))));
  frit_op raised = compose_as(formula_flip_sign(least, frit_real(rows[0])), formula_type(rows[0]));
  return frit_select(LT(magnitude(rows[0]), least), raised, rows[0]);
}

static bool check_system(const ops_use *use) {
  frit_op diagonal = ops_operand(use, 1), b = ops_operand(use, SIDE);
  int rank = ir_rank(diagonal), extra = ir_rank(b) - rank;
  for (size_t i = 0; i < SIDE; i++)
    if (!compose_same_type(ops_operand(use, i), b) ||
        !COMPOSE_REQUIRE(b, ir_extents_equal(ops_operand(use, i)->shape.dims, diagonal->shape.dims),
                         "needs diagonals of the same dims, got %s and %s",
                         COMPOSE_SHAPE(ops_operand(use, i)), COMPOSE_SHAPE(diagonal)))
      return false;
  return COMPOSE_REQUIRE(
      b,
      rank && (extra == 0 || extra == 1) &&
          ir_extents_equal(diagonal->shape.dims, ir_extents_part(b->shape.dims, 0, (size_t)rank)),
      "the right side %s needs the dims of the diagonal %s, and at most one more", COMPOSE_SHAPE(b),
      COMPOSE_SHAPE(diagonal));
}

frit_op ops_expand_tridiagonal_solve(const ops_use *use) {
  if (!check_system(use)) return NULL;
  frit_op b = ops_operand(use, SIDE), given[ROW];
  ir_extent m = ir_extent_of(ops_operand(use, 1), -1);
  if (ir_extent_is(m, 0)) return b;
  int64_t row_axis = ir_rank(ops_operand(use, 1)) - 1;
  bool is_vector = ir_rank(b) == ir_rank(ops_operand(use, 1));
  for (size_t i = 0; i < ROW; i++)
    given[i] = compose_move_axis(
        i < SIDE || is_vector ? frit_expand_dims(ops_operand(use, i), -1) : b, row_axis, 0);
  frit_op start[] = {first_row(given[1]), first_row(rows_from(given[2], 0, ir_plus(m, -1))),
                     first_row(given[SIDE])};
  frit_op later[ROW], down[SIDE + ROW], up[3];
  for (int i = 0; i < ROW; i++) later[i] = rows_from(given[i], 1, ir_plus(m, -(i == 2)));
  if (!compose_ok(b)) return NULL;
  frit_scan(elimination(use->builder, start[0], start[2]), (frit_ops){start, SIDE},
            (frit_ops){later, ROW}, false, down, COUNT_OF(down));
  frit_op *pivots = down + SIDE, zero = frit_zeros_like(start[2]);
  if (use->attrs->method && strcmp(use->attrs->method, "perturbed") == 0)
    pivots[0] = perturbed(pivots);
  frit_scan(substitution(use->builder, start[0], start[2]), FRIT_OPS(zero, zero),
            (frit_ops){pivots, ROW}, true, up, COUNT_OF(up));
  frit_op x = compose_move_axis(up[2], 0, row_axis);
  return is_vector ? frit_squeeze(x, -1) : x;
}

frit_op frit_tridiagonal_solve(frit_op lower, frit_op diagonal, frit_op upper, frit_op b) {
  return builder_apply(&ops_tridiagonal_solve.op, FRIT_OPS(lower, diagonal, upper, b), NULL);
}
