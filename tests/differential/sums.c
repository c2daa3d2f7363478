/* The programs of the accuracy check: long sums, in each of the ways that ops can spell one.
 *
 * All terms have one sign, as do those of the gradients, so nothing cancels and each error is small
 * relative to its own result. */
#include "tests/differential/scope.h"

/* Terms in `rows` rows of `length`, which is axis `axis`. Each row is summed. */
typedef struct sum {
  scope *scope;
  frit_type type;
  int64_t rows, length, axis;
  ir_list dims;
} sum;

/* Half the time the elements are all the same, since the errors of equal terms do not cancel. */
static frit_op numbers(const sum *t, frit_dims dims, double low, double high) {
  scope *s = t->scope;
  test_rng *rng = &s->generator->rng;
  if (chance(s, 50)) low = high = test_real(rng, low, high);
  ir_list bound = bound_dims(s, dims);
  return argument(s, dims, test_uniform(t->type, ir_view(&bound), low, high, test_next(rng)));
}

/* A product of two complex parameters would cancel. */
static frit_op factors(const sum *t, frit_dims dims) {
  if (ir_type_in(t->type, IR_COMPLEX)) return frit_full(t->scope->builder, t->type, dims, 0.75);
  return numbers(t, dims, 0.5, 1);
}

static frit_op terms(const sum *t) {
  scope *s = t->scope;
  frit_dims dims = ir_view(&t->dims);
  if (t->type == FRIT_F32 && chance(s, 15)) /* one logarithm of their product would be far off */
    return frit_negate(frit_log(numbers(t, dims, 0.9998, 0.99999)));
  if (chance(s, 15))
    return frit_transpose(numbers(t, FRIT_DIMS(dims.items[1], dims.items[0]), 0.5, 1),
                          FRIT_DIMS(1, 0));
  frit_op x = numbers(t, dims, 0.5, 1);
  return chance(s, 20) ? frit_multiply(x, factors(t, dims)) : x;
}

static frit_op zero(const sum *t) { return frit_scalar(t->scope->builder, t->type, 0); }

static const frit_computation *plus(const sum *t) {
  return binary_body(t->scope, t->type, frit_add);
}

static frit_op by_name(const sum *t) {
  return (chance(t->scope, 70) ? frit_sum : frit_mean)(terms(t), FRIT_DIMS(t->axis));
}

static frit_op by_reduce(const sum *t) {
  frit_op x = terms(t);
  return frit_reduce(x, zero(t), FRIT_DIMS(t->axis), plus(t));
}

/* Two sums in one reduction. */
static frit_op by_pair(const sum *t) {
  if (is_runtime(t->length)) return by_reduce(t); /* there it has no derivative */
  value element = exact(zero(t));
  scope *body = open_body(t->scope, "sums", (value[]){element, element, element, element}, 4);
  const value *in = body->values;
  frit_op first = frit_add(in[0].op, in[2].op), second = frit_add(in[1].op, in[3].op), results[2];
  frit_op x = terms(t), y = terms(t);
  frit_reduce_n(FRIT_OPS(x, y), FRIT_OPS(element.op, element.op), FRIT_DIMS(t->axis),
                close_body(t->scope, body, FRIT_OPS(first, second)), results);
  return frit_stack(FRIT_OPS(results[0], results[1]), 0);
}

static frit_op by_running_sum(const sum *t) {
  frit_op x = terms(t);
  if (chance(t->scope, 50)) return frit_cumsum(x, t->axis);
  bool reverse = chance(t->scope, 50);
  return frit_cumulative(x, t->axis, reverse, plus(t));
}

/* A few long windows, or those of a running sum as JAX writes one. */
static frit_op by_windows(const sum *t) {
  scope *s = t->scope;
  int64_t length = bound_extent(s, t->length), sizes[] = {1, 1}, strides[] = {1, 1};
  int64_t low[] = {0, 0}, high[] = {0, 0};
  if (is_runtime(t->length)) return by_running_sum(t);
  if (chance(s, 50)) {
    sizes[t->axis] = length;
    (chance(s, 50) ? low : high)[t->axis] = length - 1;
  } else {
    sizes[t->axis] = length - length / 4;
    strides[t->axis] = length / 8 + 1;
  }
  frit_window window = {.strides = {strides, 2}, .low = {low, 2}, .high = {high, 2}};
  frit_op x = terms(t), result;
  frit_reduce_window(FRIT_OPS(x), FRIT_OPS(zero(t)), plus(t), (frit_dims){sizes, 2}, &window,
                     &result);
  return result;
}

static frit_op by_dot(const sum *t) {
  frit_op x = terms(t);
  frit_op y = factors(t, chance(t->scope, 50) ? FRIT_DIMS(t->length) : FRIT_DIMS(t->length, 2));
  return frit_dot_general(x, y, FRIT_SCALAR, FRIT_SCALAR, FRIT_DIMS(t->axis), FRIT_DIMS(0));
}

/* `*bins` gets the dims with a few bins in place of the long axis. Gives a bin for each term. */
static frit_op draw_bins(const sum *t, ir_list *bins) {
  scope *s = t->scope;
  *bins = t->dims;
  int64_t count = bins->items[t->axis] = draw(s, 1, 3);
  frit_type type = draw_type(s, IR_INTEGER);
  return argument(s, FRIT_DIMS(t->length),
                  test_uniform(type, FRIT_DIMS(bound_extent(s, t->length)), 0, (double)count,
                               test_next(&s->generator->rng)));
}

static frit_op by_scatter(const sum *t) {
  ir_list bins;
  frit_op indices = draw_bins(t, &bins), start = numbers(t, ir_view(&bins), 0.5, 1), x = terms(t);
  frit_index_axes axes = {.window_axes = FRIT_DIMS(1 - t->axis),
                          .collapsed_axes = FRIT_DIMS(t->axis),
                          .index_map = FRIT_DIMS(t->axis),
                          .index_axis = 1};
  return frit_scatter(start, indices, x, &axes, plus(t));
}

/* These two only repeat elements. The sums are in their gradients. */
static frit_op by_take(const sum *t) {
  ir_list bins;
  frit_op indices = draw_bins(t, &bins);
  return frit_take(numbers(t, ir_view(&bins), 0.5, 1), indices, t->axis);
}

static frit_op by_broadcast(const sum *t) {
  frit_op bias = numbers(t, FRIT_DIMS(t->rows), 0.5, 1);
  return frit_add(terms(t), frit_broadcast_in_dim(bias, ir_view(&t->dims), FRIT_DIMS(1 - t->axis)));
}

/* A few roundings of the type, and those of the accumulator. That is f32 for half floats. In blocks
 * of at most 512 terms its error stops growing with the length. */
static allowance accuracy_of(const sum *t) {
  enum { ROUNDINGS = 4, LONGEST_BLOCK = 512 };
  double count = fmax(bound_count(t->scope, FRIT_DIMS(t->length)), (double)t->rows);
  return (allowance){t->type == FRIT_F16 ? 0x1p-23 : 0x1p-126,
                     ROUNDINGS * test_epsilon(t->type) +
                         fmin(count, LONGEST_BLOCK) * test_epsilon(FRIT_F32) / 2};
}

void step_long_sum(scope *s) {
  static frit_op (*const spellings[])(const sum *) = {
      by_name, by_reduce,  by_reduce,  by_pair,    by_running_sum, by_running_sum, by_windows,
      by_dot,  by_scatter, by_scatter, by_scatter, by_running_sum, by_take,        by_broadcast};
  const generator *g = s->generator;
  sum t = {s, g->type, g->small[0], g->length.extent, .axis = draw(s, 0, 1), .dims.count = 2};
  t.dims.items[t.axis] = t.length;
  t.dims.items[1 - t.axis] = t.rows;
  value result = exact(spellings[draw(s, 0, COUNT_OF(spellings) - 1)](&t));
  result.error = accuracy_of(&t);
  offer(s, result);
}
