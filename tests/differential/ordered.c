/* The generator's folds whose bodies are associative but do not commute, and its sliding windows.
 * A fold may regroup such a body, but must keep its operands in order. All of these are exact. */
#include "tests/differential/scope.h"

enum { MOST_ARRAYS = 4 };

static frit_op is_zero(frit_op x) { return frit_equal(x, frit_scalar_like(x, 0)); }
static frit_op first_nonzero(frit_op a, frit_op b) { return frit_select(is_zero(a), b, a); }
static frit_op last_nonzero(frit_op a, frit_op b) { return frit_select(is_zero(b), a, b); }

/* An unsigned integer holds the map t -> p t + q on half its bits, with p - 1 above q, so that 0 is
 * the identity. This applies `a` and then `b`. */
static frit_op packed_maps(frit_op a, frit_op b) {
  frit_op half = frit_scalar_like(a, ir_type_bits(frit_op_shape(a).type) / 2.0);
  frit_op one = frit_scalar_like(a, 1), mask = frit_subtract(frit_shift_left(one, half), one);
  frit_op pa = frit_add(frit_shift_right(a, half), one);
  frit_op pb = frit_add(frit_shift_right(b, half), one);
  frit_op q = frit_and(frit_add(frit_multiply(pb, a), b), mask);
  return frit_or(frit_shift_left(frit_subtract(frit_multiply(pa, pb), one), half), q);
}

/* Each has the identity 0. */
static binary_fn *draw_ordered(scope *s, frit_type type) {
  if (ir_type_in(type, IR_UNSIGNED) && chance(s, 60)) return packed_maps;
  return chance(s, 50) ? first_nonzero : last_nonzero;
}

/* A zero of either sign is "not there" for the bodies above, so the sign that comes out would
 * depend on the grouping. Adding +0 leaves only one. */
static value pick_ordered(scope *s) {
  value x = pick(s, chance(s, 30) ? IR_UNSIGNED : IR_ORDERED, 1, NEED_EXACT);
  if (!ir_type_in(type_of(x), IR_FLOAT)) return x;
  return moved(frit_add(x.op, frit_scalar_like(x.op, 0)), x);
}

static void fold_one_array(scope *s) {
  value x = pick_ordered(s);
  const frit_computation *body = binary_body(s, type_of(x), draw_ordered(s, type_of(x)));
  ir_list axes = draw_folded_axes(s, x);
  if (axes.count == 1 && chance(s, 35)) {
    offer(s, exact(frit_cumulative(x.op, axes.items[0], chance(s, 40), body)));
    return;
  }
  frit_op init = frit_scalar_like(x.op, (double)draw(s, 0, 1));
  offer(s, exact(frit_reduce(x.op, init, ir_view(&axes), body)));
}

static frit_op sum_of_products(frit_op a, frit_op b, frit_op c, frit_op d) {
  frit_op ab = frit_multiply(a, b);
  return frit_add(ab, frit_multiply(c, d));
}

/* Composes the maps t -> p t + q, from two arrays, or multiplies 2x2 matrices, from four. */
static const frit_computation *composing_body(scope *s, frit_op scalar, size_t count) {
  value elements[2 * MOST_ARRAYS];
  for (size_t i = 0; i < 2 * count; i++) elements[i] = exact(scalar);
  scope *body = open_body(s, "compose", elements, 2 * count);
  const value *a = body->values, *b = a + count;
  frit_op results[MOST_ARRAYS];
  if (count == 2) {
    results[0] = frit_multiply(a[0].op, b[0].op);
    results[1] = frit_add(frit_multiply(a[1].op, b[0].op), b[1].op);
  } else {
    for (size_t i = 0; i < count; i++)
      results[i] = sum_of_products(a[i & 2].op, b[i & 1].op, a[i | 1].op, b[i | 2].op);
  }
  return close_body(s, body, (frit_ops){results, count});
}

/* Integers wrap, so a long product of even numbers would be 0 in any order. With the first and last
 * array odd and the second even, every map and matrix has an inverse, and nothing is forgotten. */
static void fold_maps(scope *s) {
  value x = pick(s, IR_INTEGER, 1, NEED_EXACT);
  size_t count = (size_t)ONE_OF(s, 2, 4);
  frit_op arrays[MOST_ARRAYS], inits[MOST_ARRAYS] = {0}, results[MOST_ARRAYS];
  for (size_t i = 0; i < count; i++) {
    frit_op array = i ? obtain(s, type_of(x), dims_of(x), NEED_EXACT).op : x.op;
    arrays[i] = i % 3 == 0 ? frit_or(array, frit_scalar_like(array, 1))
                : i == 1   ? frit_add(array, array)
                           : array;
    inits[i] = frit_scalar_like(array, i % 3 == 0 ? 1 : (double)ONE_OF(s, 0, 2));
  }
  ir_list axes = draw_folded_axes(s, x);
  frit_reduce_n((frit_ops){arrays, count}, (frit_ops){inits, count}, ir_view(&axes),
                composing_body(s, inits[0], count), results);
  for (size_t i = 0; i < count; i++) offer(s, exact(results[i]));
}

void step_ordered_fold(scope *s) { (chance(s, 60) ? fold_one_array : fold_maps)(s); }

typedef struct sliding {
  ir_list sizes, strides, low, high, dilations, base_dilations;
} sliding;

static void slide_along(scope *s, sliding *w, int axis, int64_t extent) {
  enum { LONGEST_RUNNING = 70 };
  if (extent <= LONGEST_RUNNING && chance(s, 40)) { /* a running fold, from either end */
    w->sizes.items[axis] = extent;
    (chance(s, 50) ? &w->low : &w->high)->items[axis] = extent - 1;
    return;
  }
  w->sizes.items[axis] = draw(s, 1, extent < 5 ? extent : 5);
  w->strides.items[axis] = ONE_OF(s, 1, 1, 2, 3);
  w->low.items[axis] = ONE_OF(s, 0, 0, 1, 2);
  w->high.items[axis] = ONE_OF(s, 0, 0, 1, 2);
  w->dilations.items[axis] = extent < 9 ? 1 : ONE_OF(s, 1, 1, 2);
  w->base_dilations.items[axis] = ONE_OF(s, 1, 1, 1, 2);
}

static sliding draw_sliding(scope *s, frit_dims dims) {
  ir_list zeros = {.count = dims.count}, ones = {0};
  for (size_t i = 0; i < dims.count; i++) ir_list_add(&ones, 1);
  sliding w = {ones, ones, zeros, zeros, ones, ones};
  for (int64_t left = ONE_OF(s, 1, 1, 2), axis = (int64_t)dims.count; left && axis-- > 0;) {
    int64_t size = bound_extent(s, dims.items[axis]);
    if (!size || chance(s, 25)) continue;
    slide_along(s, &w, (int)axis, size);
    left--;
  }
  return w;
}

void step_reduce_window(scope *s) {
  bool smooth = is_smooth(s);
  value x = smooth ? pick(s, IR_FLOAT, 1, NEED_EXACT) : pick_ordered(s);
  bool takes_greatest = chance(s, 30);
  binary_fn *reducer = takes_greatest ? frit_maximum
                       : smooth       ? frit_add
                                      : draw_ordered(s, type_of(x));
  sliding w = draw_sliding(s, dims_of(x));
  if (bound_count(s, dims_of(x)) * bound_count(s, ir_view(&w.sizes)) > 8.0 * most_elements(s))
    return;
  frit_window window = {ir_view(&w.strides), ir_view(&w.low), ir_view(&w.high),
                        ir_view(&w.dilations), ir_view(&w.base_dilations)};
  /* A window may be all padding, and an infinite result has no differences. */
  double init = !takes_greatest || type_of(x) == FRIT_BOOL ? 0 : smooth ? -8 : -INFINITY;
  frit_op result;
  frit_reduce_window(FRIT_OPS(x.op), FRIT_OPS(frit_scalar_like(x.op, init)),
                     binary_body(s, type_of(x), reducer), ir_view(&w.sizes), &window, &result);
  offer(s, exact(result));
}
