/* Binary search in a sorted table, and linear interpolation. */
#include "builder/composites.h"
#include "builder/math/formula.h"

#include <frit/block.h>

static bool is_table(frit_op table, frit_op x) {
  return compose_same_type(table, x) &&
         COMPOSE_REQUIRE(
             table, ir_rank(table) == 1 && ir_extent_or(ir_extent_of(table, 0), 0) <= INT32_MAX,
             "needs a table of rank 1 with at most %d elements, got %s", INT32_MAX,
             COMPOSE_SHAPE(table));
}

/* NaN comes last, as frit_sorted puts it. */
static frit_op precedes(frit_op a, frit_op b) {
  frit_op less = frit_less(a, b);
  if (!ir_type_in(formula_type(a), IR_FLOAT)) return less;
  frit_op b_is_nan = formula_is_nan(b);
  return frit_or(less, frit_and(b_is_nan, frit_equal(a, a)));
}

/* `found` elements are known to go before each value. This tries `stride` more. */
static frit_op advance(const ops_use *use, frit_op found, frit_op stride, frit_op length) {
  frit_op further = ADD(found, stride), values = ops_operand(use, 1);
  frit_op last = frit_take(ops_operand(use, 0), SUB(further, 1), 0);
  frit_op is_before =
      use->attrs->right_side ? frit_not(precedes(values, last)) : precedes(last, values);
  return frit_select(frit_and(frit_less_equal(further, length), is_before), further, found);
}

/* The position is found one bit at a time, from the highest, so no lane waits for another. */
frit_op ops_expand_searchsorted(const ops_use *use) {
  frit_op table = ops_operand(use, 0), values = ops_operand(use, 1);
  if (!is_table(table, values)) return NULL;
  frit_op found = compose_full(use->builder, FRIT_I32, values->shape.dims, 0);
  frit_op length = frit_convert(frit_dimension_size(table, 0), FRIT_I32);
  int64_t size;
  if (ir_extent_known(ir_extent_of(table, 0), &size)) {
    for (int32_t stride = 1 << 30; stride; stride /= 2)
      if (stride <= size) found = advance(use, found, frit_scalar_like(length, stride), length);
    return found;
  }
  frit_op bits = SUB(32, frit_leading_zeros(length));
  frit_op i = frit_begin_for(bits, FRIT_VARIABLES(&found));
  found = advance(use, found, SHIFT_LEFT(1, SUB(SUB(bits, 1), i)), length);
  frit_end(use->builder);
  return found;
}

frit_op frit_searchsorted(frit_op sorted, frit_op values, bool right_side) {
  return builder_apply(&ops_searchsorted.op, FRIT_OPS(sorted, values),
                       &(ir_attrs){.right_side = right_side});
}

/* Past either end, clamping makes both neighbours that end. */
frit_op ops_expand_interpolate(const ops_use *use) {
  frit_op x = ops_operand(use, 0), xs = ops_operand(use, 1), ys = ops_operand(use, 2);
  if (!is_table(xs, x) ||
      !COMPOSE_REQUIRE(x, ir_shape_equal(xs->shape, ys->shape) && !ir_extents_empty(xs->shape.dims),
                       "needs two tables of one shape that are not empty, got %s and %s",
                       COMPOSE_SHAPE(xs), COMPOSE_SHAPE(ys)))
    return NULL;
  frit_op above = frit_searchsorted(xs, x, true), below = SUB(above, 1);
  frit_op x0 = compose_widen(frit_take(xs, below, 0)), x1 = compose_widen(frit_take(xs, above, 0));
  frit_op y0 = compose_widen(frit_take(ys, below, 0)), y1 = compose_widen(frit_take(ys, above, 0));
  frit_op wide = compose_widen(x), is_flat = EQ(x0, x1);
  frit_op offset = SELECT(is_flat, 0, SUB(wide, x0)), width = SELECT(is_flat, 1, SUB(x1, x0));
  frit_op share = DIV(offset, width), rise = SUB(y1, y0);
  frit_op y = frit_select(is_flat, y0, ADD(y0, MUL(share, rise)));
  return compose_as(frit_select(formula_is_nan(wide), wide, y), x->shape.type);
}

frit_op frit_interpolate(frit_op x, frit_op xs, frit_op ys) {
  return builder_apply(&ops_interpolate.op, FRIT_OPS(x, xs, ys), NULL);
}
