/* The generator's steps along axes. Modes may regroup a fold, so a sum of floats is either of small
 * whole numbers, and exact, or carries the error of the worst order. */
#include "tests/differential/scope.h"

/* Associative and commutative, but not a reducer that the compiler knows an identity for. */
static frit_op add_and_count(frit_op a, frit_op b) {
  return frit_add(frit_add(a, b), frit_scalar_like(a, 1));
}

static binary_fn *draw_reducer(scope *s, frit_type type) {
  static binary_fn *const reducers[] = {frit_add,     frit_add,      frit_maximum,
                                        frit_minimum, frit_multiply, frit_and,
                                        frit_or,      frit_xor,      add_and_count};
  int64_t last = ir_type_in(type, IR_COMPLEX) ? 1
                 : ir_type_in(type, IR_FLOAT) ? 3
                                              : COUNT_OF(reducers) - 1;
  return reducers[draw(s, 0, last)];
}

static value scalar_like(scope *s, value x) {
  return exact(frit_scalar(s->builder, type_of(x), 0));
}

const frit_computation *binary_body(scope *s, frit_type type, binary_fn *op) {
  value element = exact(frit_scalar(s->builder, type, 0));
  scope *body = open_body(s, "fold", (value[]){element, element}, 2);
  int first = chance(s, 15);
  return close_body(s, body, FRIT_OPS(op(body->values[first].op, body->values[!first].op)));
}

bool draw_whole(scope *s) { return !is_smooth(s) && chance(s, 75); }

value sum_of(frit_op op, double count, value term) {
  count = fmax(count, 1);
  double magnitude = count * term.magnitude, epsilon = epsilon_of(term);
  if (is_exact(term) && term.whole && magnitude <= 1 / epsilon)
    return (value){.op = op, .magnitude = magnitude, .whole = true};
  return inexact(op, magnitude,
                 count * term.error.absolute + 2 * (count + 4) * epsilon * magnitude);
}

static double count_along(const scope *s, value x, frit_dims axes) {
  double count = 1;
  for (size_t i = 0; i < axes.count; i++)
    count *= (double)bound_extent(s, dims_of(x).items[axes.items[i]]);
  return count;
}

ir_list draw_folded_axes(scope *s, value x) {
  return chance(s, 40) ? ir_list_range(rank_of(x) - 1, rank_of(x)) : draw_axes(s, rank_of(x), 55);
}

void offer_fold(scope *s, value x) {
  binary_fn *reducer = draw_reducer(s, type_of(x));
  value init = chance(s, 50) ? (value){.op = scalar_like(s, x).op, .magnitude = 1, .whole = true}
                             : obtain(s, type_of(x), FRIT_SCALAR, NEED_TAMABLE);
  bool rounds = reducer == frit_add && ir_type_in(type_of(x), IR_INEXACT);
  if (rounds) {
    bool whole = draw_whole(s);
    x = tame(x, whole);
    init = tame(init, whole);
  }
  const frit_computation *body = binary_body(s, type_of(x), reducer);
  ir_list axes = draw_folded_axes(s, x);
  frit_op op;
  if (axes.count == 1 && chance(s, 25))
    op = frit_cumulative(x.op, axes.items[0], chance(s, 30), body);
  else
    op = frit_reduce(x.op, init.op, ir_view(&axes), body);
  value terms = merged(op, x, init);
  if (builder_ok(s->builder))
    offer(s, rounds ? sum_of(op, count_along(s, x, ir_view(&axes)) + 1, terms) : terms);
}

void step_fold(scope *s) { offer_fold(s, pick(s, IR_ANY, 1, NEED_TAMABLE)); }

void step_variadic_reduce(scope *s) {
  value x = pick(s, IR_ORDERED, 1, NEED_EXACT);
  if (chance(s, 50)) {
    int64_t axis = draw(s, 0, rank_of(x) - 1);
    offer(s, exact(chance(s, 50) ? frit_argmax(x.op, axis) : frit_argmin(x.op, axis)));
    return;
  }
  ir_list axes = draw_folded_axes(s, x);
  value y = obtain(s, draw_type(s, IR_INTEGER), dims_of(x), NEED_EXACT), inits[4];
  inits[0] = inits[2] = obtain(s, type_of(x), FRIT_SCALAR, NEED_EXACT);
  inits[1] = inits[3] = obtain(s, type_of(y), FRIT_SCALAR, NEED_EXACT);
  scope *body = open_body(s, "pair", inits, 4);
  const value *in = body->values;
  frit_op greatest = frit_maximum(in[0].op, in[2].op), results[2];
  frit_op folded = draw_reducer(s, type_of(y))(in[1].op, in[3].op);
  frit_reduce_n(FRIT_OPS(x.op, y.op), FRIT_OPS(inits[0].op, inits[1].op), ir_view(&axes),
                close_body(s, body, FRIT_OPS(greatest, folded)), results);
  offer(s, exact(results[0]));
  offer(s, exact(results[1]));
}

/* Most are batched matrix products; the rest pair axes in any way. */
static dot_axes draw_dot_axes(scope *s, frit_dims lhs) {
  dot_axes a = {0};
  int64_t rank = (int64_t)lhs.count;
  bool usual = chance(s, 55);
  for (int64_t axis = 0; axis < rank; axis++) {
    if (usual ? axis == rank - 1 : chance(s, 40))
      ir_list_add(&a.lhs_contract, axis);
    else if (usual ? axis < rank - 2 : chance(s, 50))
      ir_list_add(&a.lhs_batch, axis);
  }
  if (!usual) shuffle(s, &a.lhs_contract);
  size_t paired = a.lhs_batch.count + a.lhs_contract.count;
  ir_list places = ir_list_range(0, (int64_t)paired + ONE_OF(s, 0, 1, 1, 1, 2));
  if (!usual) shuffle(s, &places);
  a.rhs_dims.count = places.count;
  for (size_t i = 0; i < places.count; i++) {
    int64_t *extent = &a.rhs_dims.items[places.items[i]];
    if (i < a.lhs_batch.count) {
      *extent = lhs.items[a.lhs_batch.items[i]];
      ir_list_add(&a.rhs_batch, places.items[i]);
    } else if (i < paired) {
      *extent = lhs.items[a.lhs_contract.items[i - a.lhs_batch.count]];
      ir_list_add(&a.rhs_contract, places.items[i]);
    } else {
      *extent = draw_extent(s);
    }
  }
  return a;
}

void offer_dot(scope *s, value x, value y, const dot_axes *a) {
  double most_products = most_elements(s) * (s->depth ? 2 : 25);
  double count = count_along(s, x, ir_view(&a->lhs_contract));
  bool rounds = ir_type_in(type_of(x), IR_INEXACT), whole = draw_whole(s);
  if (rounds) {
    x = tame(x, whole);
    y = tame(y, whole);
  }
  value dot = exact(frit_dot_general(x.op, y.op, ir_view(&a->lhs_batch), ir_view(&a->rhs_batch),
                                     ir_view(&a->lhs_contract), ir_view(&a->rhs_contract)));
  if (bound_count(s, dims_of(dot)) * count > most_products) return;
  if (rounds) {
    value product = {x.op,
                     x.magnitude * y.magnitude,
                     {x.magnitude * y.error.absolute + y.magnitude * x.error.absolute, 0},
                     x.whole && y.whole};
    dot = sum_of(dot.op, count, product);
    /* The sign of a zero sum is not defined. Adding +0 settles it. */
    if (is_exact(dot)) dot.op = frit_add(dot.op, frit_scalar_like(dot.op, 0));
  }
  offer(s, dot);
}

void step_dot(scope *s) {
  value x = pick(s, IR_ANY, 1, NEED_TAMABLE);
  dot_axes a = draw_dot_axes(s, dims_of(x));
  offer_dot(s, x, obtain(s, type_of(x), ir_view(&a.rhs_dims), NEED_TAMABLE), &a);
}

static frit_op leading(scope *s, frit_op x, int64_t axis) {
  frit_dims dims = frit_op_shape(x).dims;
  ir_list starts = {.count = dims.count}, limits = {0}, strides = {0};
  for (size_t i = 0; i < dims.count; i++) ir_list_add(&strides, 1);
  ir_list_extend(&limits, dims);
  if (dims.items[axis] > 4) limits.items[axis] = draw(s, 1, 4);
  return frit_slice(x, ir_view(&starts), ir_view(&limits), ir_view(&strides));
}

void step_sort(scope *s) {
  value keys = pick(s, IR_ORDERED, 1, NEED_EXACT);
  int64_t axis = chance(s, 60) ? rank_of(keys) - 1 : draw(s, 0, rank_of(keys) - 1);
  if (!is_smooth(s) && chance(s, 30)) {
    offer(s, exact(frit_argsort(keys.op, axis, chance(s, 50))));
    return;
  }
  value load = obtain(s, draw_type(s, IR_ANY), dims_of(keys), NEED_ANY);
  value key = scalar_like(s, keys), item = scalar_like(s, load);
  size_t count = (size_t)ONE_OF(s, 1, 1, 2);
  scope *body = open_body(s, "before", (value[]){key, key, item, item}, 2 * count);
  frit_op before =
      (chance(s, 50) ? frit_less : frit_greater)(body->values[0].op, body->values[1].op);
  frit_op arrays[] = {without_nan(keys.op), load.op}, results[2]; /* NaN has no order */
  frit_sort((frit_ops){arrays, count}, axis, close_body(s, body, FRIT_OPS(before)), results);
  if (builder_ok(s->builder) && chance(s, 70)) /* only the first few are read */
    results[0] = leading(s, results[0], axis);
  offer(s, moved(results[0], keys));
  if (count == 2) offer(s, moved(results[1], load));
}
