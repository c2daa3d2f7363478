/* Arithmetic on extents, which keeps them in the normal form of formula.h. */
#include "ir/extent/formula.h"

#include <stdlib.h>
#include <string.h>

static bool is_operation(ir_extent extent, rt_operation operation) {
  return ir_is_runtime(extent) && ir_formula_of(extent)->operation == operation;
}

static int compare_numbers(int64_t a, int64_t b) { return (a > b) - (a < b); }

/* An order that is the same in every process, so that printed formulas are too. */
static int compare(ir_extent a, ir_extent b) {
  const ir_formula *x = ir_formula_of(a), *y = ir_formula_of(b);
  if (x == y) return compare_numbers(a.handle, b.handle);
  if (!x || !y) return x ? -1 : 1;
  if (x->operation != y->operation) return compare_numbers(x->operation, y->operation);
  int order = x->operation == RT_DIMENSION ? strcmp(x->name, y->name) : compare(x->left, y->left);
  if (!order) order = compare(x->right, y->right);
  return order ? order : compare_numbers(a.handle, b.handle);
}

static ir_extent number(int64_t value) {
  return value < -4 * IR_MAX_BYTES || rt_is_too_large(value) ? IR_NO_EXTENT : ir_fixed(value);
}

/* ---- Sums ---- */

/* A polynomial that has outgrown its room, or its numbers theirs, is marked by its number. */
static void add_term(ir_polynomial *sum, int64_t times, ir_extent factors) {
  int at = 0;
  if (!ir_extent_is_valid(factors)) times = RT_TOO_LARGE;
  if (!ir_is_runtime(factors) || rt_is_too_large(times)) {
    sum->number =
        rt_apply(RT_SUM, sum->number,
                 ir_is_runtime(factors) ? times : rt_apply(RT_PRODUCT, times, factors.handle));
    return;
  }
  while (at < sum->count && compare(sum->terms[at].factors, factors) < 0) at++;
  ir_term *term = &sum->terms[at];
  size_t later = (size_t)(sum->count - at);
  if (later && ir_extent_equal(term->factors, factors)) {
    term->times = rt_apply(RT_SUM, term->times, times);
    if (term->times) return;
    memmove(term, term + 1, (later - 1) * sizeof *term);
    sum->count--;
  } else if (sum->count == IR_MOST_TERMS) {
    sum->number = RT_TOO_LARGE;
  } else if (times) {
    memmove(term + 1, term, later * sizeof *term);
    *term = (ir_term){times, factors};
    sum->count++;
  }
}

static void add_multiple(ir_polynomial *sum, int64_t times, ir_extent extent) {
  const ir_formula *f = ir_formula_of(extent);
  if (f && f->operation == RT_SUM) {
    add_multiple(sum, times, f->left);
    add_multiple(sum, times, f->right);
  } else if (f && f->operation == RT_PRODUCT && !ir_is_runtime(f->left)) {
    add_term(sum, rt_apply(RT_PRODUCT, times, f->left.handle), f->right);
  } else {
    add_term(sum, times, extent);
  }
}

ir_polynomial ir_polynomial_of(ir_extent extent) {
  ir_polynomial sum = {0};
  add_multiple(&sum, 1, extent);
  return sum;
}

static ir_extent extent_of(const ir_polynomial *sum) {
  ir_extent all = ir_fixed(0);
  for (int i = 0; i < sum->count; i++) {
    ir_term term = sum->terms[i];
    ir_extent next =
        term.times == 1 ? term.factors : ir_intern(RT_PRODUCT, number(term.times), term.factors);
    all = i ? ir_intern(RT_SUM, all, next) : next;
  }
  if (!sum->count) return number(sum->number);
  return sum->number ? ir_intern(RT_SUM, all, number(sum->number)) : all;
}

static ir_extent combination(ir_extent a, int64_t times, ir_extent b) {
  if (!ir_is_runtime(a) && !ir_is_runtime(b))
    return number(rt_apply(RT_SUM, a.handle, rt_apply(RT_PRODUCT, times, b.handle)));
  ir_polynomial sum = ir_polynomial_of(a);
  add_multiple(&sum, times, b);
  return extent_of(&sum);
}

ir_extent ir_sum(ir_extent a, ir_extent b) { return combination(a, 1, b); }
ir_extent ir_difference(ir_extent a, ir_extent b) { return combination(a, -1, b); }

/* ---- Products ---- */

/* Two chains of factors as one. */
static ir_extent join_factors(ir_extent a, ir_extent b) {
  if (!ir_extent_is_valid(a)) return a;
  if (is_operation(b, RT_PRODUCT))
    return join_factors(join_factors(a, ir_formula_of(b)->left), ir_formula_of(b)->right);
  if (!is_operation(a, RT_PRODUCT))
    return compare(a, b) <= 0 ? ir_intern(RT_PRODUCT, a, b) : ir_intern(RT_PRODUCT, b, a);
  const ir_formula *chain = ir_formula_of(a);
  if (compare(chain->right, b) <= 0) return ir_intern(RT_PRODUCT, a, b);
  return ir_intern(RT_PRODUCT, join_factors(chain->left, b), chain->right);
}

ir_extent ir_product(ir_extent a, ir_extent b) {
  if (!ir_is_runtime(a)) return combination(ir_fixed(0), a.handle, b);
  if (!ir_is_runtime(b)) return combination(ir_fixed(0), b.handle, a);
  ir_polynomial x = ir_polynomial_of(a), y = ir_polynomial_of(b), sum = {0};
  if (rt_is_too_large(x.number) || rt_is_too_large(y.number)) return IR_NO_EXTENT;
  add_multiple(&sum, x.number, b);
  for (int i = 0; i < x.count && !rt_is_too_large(sum.number); i++) {
    add_term(&sum, rt_apply(RT_PRODUCT, x.terms[i].times, y.number), x.terms[i].factors);
    for (int j = 0; j < y.count; j++)
      add_term(&sum, rt_apply(RT_PRODUCT, x.terms[i].times, y.terms[j].times),
               join_factors(x.terms[i].factors, y.terms[j].factors));
  }
  return extent_of(&sum);
}

ir_extent ir_extents_product(ir_extents list) {
  ir_extent product = ir_fixed(!ir_extents_empty(list));
  for (size_t i = 0; i < list.count; i++) product = ir_product(product, list.items[i]);
  return product;
}

/* ---- Quotients ---- */

static int64_t gcd(int64_t a, int64_t b) { return b ? gcd(b, a % b) : llabs(a); }

/* Whole multiples of the divisor come out, so that what stays inside has only remainders. */
static ir_extent over_number(ir_extent a, int64_t divisor) {
  ir_polynomial all = ir_polynomial_of(a), whole = {0}, rest = {0};
  int64_t common = divisor;
  for (int i = 0; i < all.count; i++) common = gcd(common, all.terms[i].times);
  all.number = rt_apply(RT_QUOTIENT, all.number, common);
  divisor /= common;
  whole.number = rt_apply(RT_QUOTIENT, all.number, divisor);
  rest.number = all.number - whole.number * divisor;
  for (int i = 0; i < all.count; i++) {
    int64_t times = all.terms[i].times / common, outside = rt_apply(RT_QUOTIENT, times, divisor);
    add_term(&whole, outside, all.terms[i].factors);
    add_term(&rest, times - outside * divisor, all.terms[i].factors);
  }
  ir_extent inside = extent_of(&rest);
  if (!ir_extent_is_valid(inside)) return inside;
  const ir_formula *inner =
      rest.count == 1 && rest.terms[0].times == 1 ? ir_formula_of(rest.terms[0].factors) : NULL;
  if (inner && inner->operation == RT_QUOTIENT && !ir_is_runtime(inner->right))
    add_multiple(&whole, 1,
                 ir_quotient(combination(inner->left, rest.number, inner->right),
                             ir_times(inner->right, divisor)));
  else if (ir_extent_least(inside) < 0 || ir_extent_most(inside) >= divisor)
    add_term(&whole, 1, ir_intern(RT_QUOTIENT, inside, ir_fixed(divisor)));
  return extent_of(&whole);
}

ir_extent ir_quotient(ir_extent a, ir_extent b) {
  if (!ir_extent_is_valid(a) || !ir_extent_is_valid(b)) return IR_NO_EXTENT;
  if (ir_extent_most(b) <= 0 || ir_extent_is(a, 0)) return ir_fixed(0);
  if (!ir_is_runtime(b)) return over_number(a, b.handle);
  return ir_intern(RT_QUOTIENT, a, b);
}

/* ---- Extremes ---- */

static ir_extent extreme(rt_operation operation, ir_extent a, ir_extent b) {
  if (!ir_extent_is_valid(a) || !ir_extent_is_valid(b)) return IR_NO_EXTENT;
  if (ir_surely_at_most(a, b)) return operation == RT_MINIMUM ? a : b;
  if (ir_surely_at_most(b, a)) return operation == RT_MINIMUM ? b : a;
  return compare(a, b) < 0 ? ir_intern(operation, a, b) : ir_intern(operation, b, a);
}

ir_extent ir_minimum(ir_extent a, ir_extent b) { return extreme(RT_MINIMUM, a, b); }
ir_extent ir_maximum(ir_extent a, ir_extent b) { return extreme(RT_MAXIMUM, a, b); }

ir_extent ir_apply(rt_operation operation, ir_extent a, ir_extent b) {
  switch (operation) {
  case RT_SUM: return ir_sum(a, b);
  case RT_PRODUCT: return ir_product(a, b);
  case RT_QUOTIENT: return ir_quotient(a, b);
  default: return extreme(operation, a, b);
  }
}
