/* What holds of an extent in every run, and what it is in one. */
#include "ir/extent/formula.h"

bool ir_extent_is_valid(ir_extent extent) {
  return !ir_is_runtime(extent) || ir_formula_of(extent);
}

/* Where ranges do not settle it, one factor is replaced by what bounds it, and so on while `steps`
 * last. So n - n/2 becomes n - n/2 as a fraction, and n - min(n,3) becomes n - n. */
static bool is_natural(ir_extent extent, int *steps) {
  if (!ir_extent_is_valid(extent)) return false;
  if (ir_extent_least(extent) >= 0) return true;
  if (ir_extent_most(extent) < 0 || --*steps < 0) return false;
  ir_polynomial sum = ir_polynomial_of(extent);
  for (int i = sum.count; i-- > 0;) {
    int64_t times = sum.terms[i].times;
    const ir_formula *f = ir_formula_of(sum.terms[i].factors);
    if (f->operation < RT_QUOTIENT || (f->operation == RT_QUOTIENT && ir_is_runtime(f->right)))
      continue;
    ir_extent rest = ir_difference(extent, ir_times(f->extent, times));
    if (f->operation == RT_QUOTIENT) {
      int64_t divisor = f->right.handle;
      ir_extent scaled = ir_times(ir_plus(f->left, times > 0 ? 1 - divisor : 0), times);
      return is_natural(ir_plus(ir_sum(ir_times(rest, divisor), scaled), divisor - 1), steps);
    }
    bool needs_both = (f->operation == RT_MINIMUM) == (times > 0);
    if (is_natural(ir_sum(rest, ir_times(f->left, times)), steps) != needs_both) return !needs_both;
    return is_natural(ir_sum(rest, ir_times(f->right, times)), steps);
  }
  return false;
}

bool ir_surely_at_most(ir_extent a, ir_extent b) {
  enum { MOST_STEPS = 32 };
  if (!ir_is_runtime(a) && !ir_is_runtime(b)) return a.handle <= b.handle;
  return is_natural(ir_difference(b, a), &(int){MOST_STEPS});
}

ir_extent ir_substitute(ir_extent extent, ir_extents dimensions, const ir_extent *replacements) {
  const ir_formula *f = ir_formula_of(extent);
  if (!f) return extent;
  if (f->operation != RT_DIMENSION)
    return ir_apply(f->operation, ir_substitute(f->left, dimensions, replacements),
                    ir_substitute(f->right, dimensions, replacements));
  int position = ir_extents_find(dimensions, extent);
  return position < 0 ? extent : replacements[position];
}

int64_t ir_evaluate(ir_extent extent, ir_extents dimensions, const int64_t *sizes) {
  const ir_formula *f = ir_formula_of(extent);
  if (!f) return extent.handle;
  if (f->operation != RT_DIMENSION)
    return rt_apply(f->operation, ir_evaluate(f->left, dimensions, sizes),
                    ir_evaluate(f->right, dimensions, sizes));
  int position = ir_extents_find(dimensions, extent);
  return sizes[position < 0 ? ir_extents_find(dimensions, f->left) : position];
}

bool ir_depends_on(ir_extent extent, ir_extent dimension) {
  const ir_formula *f = ir_formula_of(extent);
  return f && (ir_extent_equal(extent, dimension) || ir_depends_on(f->left, dimension) ||
               ir_depends_on(f->right, dimension));
}
