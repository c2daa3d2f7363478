/* The generator's steps whose schedules are about memory: transposes fused with other work, and
 * matrix products large enough to be cut into blocks. They make their own shapes. */
#include "tests/differential/scope.h"

/* One long axis among short ones, which are whole vectors or not. */
static ir_list draw_block_dims(scope *s) {
  const generator *g = s->generator;
  ir_list dims = {0};
  for (int64_t rank = ONE_OF(s, 2, 3, 3, 3, 4); (int64_t)dims.count < rank - 1;)
    ir_list_add(&dims, recipe_limited(g->recipe, ONE_OF(s, 2, 3, 4, 8, 8, 8, 16, 17, 32, 70)));
  int64_t length = recipe_limited(g->recipe, ONE_OF(s, 16, 33, 64, 128, 131, 256, 1024));
  while (length > 1 && bound_count(s, ir_view(&dims)) * (double)length > most_elements(s))
    length /= 2;
  ir_list_add(&dims, chance(s, 15) ? g->batch.extent : length);
  shuffle(s, &dims);
  return dims;
}

static frit_op input(scope *s, frit_type type, frit_dims dims) {
  value x = obtain(s, type, dims, NEED_EXACT);
  return is_smooth(s) && ir_type_in(type, IR_INEXACT) ? tame(x, false).op : x.op;
}

/* `x` combined with an array that has some of its axes, perhaps in another order. */
static frit_op combined(scope *s, frit_op x) {
  static binary_fn *const ops[] = {frit_multiply, frit_add, frit_maximum};
  frit_shape shape = frit_op_shape(x);
  ir_list axes = draw_axes(s, (int)shape.dims.count, 65), dims = {0};
  if (chance(s, 25)) shuffle(s, &axes);
  for (size_t i = 0; i < axes.count; i++) ir_list_add(&dims, shape.dims.items[axes.items[i]]);
  frit_op y =
      frit_broadcast_in_dim(input(s, shape.type, ir_view(&dims)), shape.dims, ir_view(&axes));
  return ops[draw(s, 0, ir_type_in(shape.type, IR_COMPLEX) ? 1 : 2)](x, y);
}

void step_fused_transpose(scope *s) {
  ir_list dims = draw_block_dims(s);
  frit_op x = input(s, draw_type(s, IR_ANY), ir_view(&dims));
  for (int64_t i = ONE_OF(s, 0, 1, 1, 1, 2); i > 0; i--) x = combined(s, x);
  ir_list axes = ir_list_range(0, (int64_t)dims.count);
  shuffle(s, &axes);
  x = frit_transpose(x, ir_view(&axes));
  if (chance(s, 30)) x = combined(s, x);
  if (builder_ok(s->builder)) (chance(s, 20) ? offer_fold : offer)(s, exact(x));
}

void step_large_product(scope *s) {
  const generator *g = s->generator;
  int64_t sides[3];
  for (int i = 0; i < 3; i++)
    sides[i] = recipe_limited(g->recipe, ONE_OF(s, 7, 16, 24, 32, 33, 48, 50, 64, 96, 130));
  if (chance(s, 10)) sides[draw(s, 0, 2)] = chance(s, 50) ? 1 : g->batch.extent;
  frit_type type = chance(s, 70) ? draw_type(s, IR_WIDE_FLOAT) : draw_type(s, IR_NUMBER);
  dot_axes a = {0};
  ir_list lhs_dims = {0};
  if (chance(s, 20)) {
    ir_list_add(&lhs_dims, 2);
    a.rhs_dims = lhs_dims;
    a.lhs_batch = a.rhs_batch = ir_list_range(0, 1);
  }
  int64_t first = (int64_t)lhs_dims.count, m = sides[0], k = sides[1], n = sides[2];
  bool lhs_turned = chance(s, 25), rhs_turned = chance(s, 30);
  ir_list_extend(&lhs_dims, lhs_turned ? FRIT_DIMS(k, m) : FRIT_DIMS(m, k));
  ir_list_extend(&a.rhs_dims, rhs_turned ? FRIT_DIMS(n, k) : FRIT_DIMS(k, n));
  ir_list_add(&a.lhs_contract, first + !lhs_turned);
  ir_list_add(&a.rhs_contract, first + rhs_turned);
  bool is_narrow = !is_smooth(s) && chance(s, 30);
  value x = obtain(s, is_narrow ? FRIT_I8 : type, ir_view(&lhs_dims), NEED_TAMABLE);
  if (!builder_ok(s->builder)) return;
  if (!is_narrow) {
    frit_dims dims = ir_view(&a.rhs_dims);
    bool has_weights = !is_runtime(k) && !is_runtime(n) && chance(s, 40);
    offer_dot(s, x,
              has_weights ? fresh_constant(s, type, dims) : obtain(s, type, dims, NEED_TAMABLE),
              &a);
    return;
  }
  value y = obtain(s, chance(s, 50) ? FRIT_U8 : FRIT_I16, ir_view(&a.rhs_dims), NEED_EXACT);
  offer(s, exact(frit_dot_general_as(FRIT_I32, x.op, y.op, ir_view(&a.lhs_batch),
                                     ir_view(&a.rhs_batch), ir_view(&a.lhs_contract),
                                     ir_view(&a.rhs_contract))));
}

/* Any layout, groups and window. A program that is smooth checks its derivative too. */
void step_convolution(scope *s) {
  int64_t rank = draw(s, 3, 4), groups = ONE_OF(s, 1, 1, 1, 2, 3);
  int64_t in = ONE_OF(s, 1, 3, 8, 17), out = ONE_OF(s, 1, 3, 8, 20);
  ir_list axes[3], x_dims = {.count = (size_t)rank}, w_dims = x_dims, lists[5] = {0},
                   reversed = {0};
  for (int i = 0; i < 3; i++) {
    axes[i] = ir_list_range(0, rank);
    shuffle(s, &axes[i]);
  }
  x_dims.items[axes[0].items[0]] = chance(s, 20) ? s->generator->batch.extent : draw(s, 1, 2);
  x_dims.items[axes[0].items[1]] = groups * in;
  w_dims.items[axes[1].items[0]] = groups * out;
  w_dims.items[axes[1].items[1]] = in;
  double count = (double)in;
  for (int i = 2; i < rank; i++) {
    x_dims.items[axes[0].items[i]] = recipe_limited(s->generator->recipe, ONE_OF(s, 3, 7, 10, 18));
    count *= (double)(w_dims.items[axes[1].items[i]] = draw(s, 1, 4));
    for (int l = 0; l < 5; l++)
      ir_list_add(&lists[l], l < 3 ? ONE_OF(s, 1, 1, 1, 2, 3) : draw(s, -1, 3));
    if (chance(s, 20)) ir_list_add(&reversed, i - 2);
  }
  if (bound_count(s, ir_view(&x_dims)) * count * (double)out > 100 * most_elements(s)) return;
  frit_type type = draw_type(s, IR_WIDE_FLOAT);
  value x = tame(obtain(s, type, ir_view(&x_dims), NEED_EXACT), !is_smooth(s));
  value w = tame(obtain(s, type, ir_view(&w_dims), NEED_EXACT), !is_smooth(s));
  frit_window window = {.strides = ir_view(&lists[0]),
                        .dilations = ir_view(&lists[1]),
                        .base_dilations = ir_view(&lists[2]),
                        .low = ir_view(&lists[3]),
                        .high = ir_view(&lists[4])};
  frit_op y = frit_convolution(x.op, w.op, &window,
                               &(frit_convolution_axes){.input = ir_view(&axes[0]),
                                                        .kernel = ir_view(&axes[1]),
                                                        .output = ir_view(&axes[2]),
                                                        .reversed = ir_view(&reversed),
                                                        .feature_groups = groups});
  if (!builder_ok(s->builder)) return;
  value product = {.op = x.op, .magnitude = x.magnitude * w.magnitude, .whole = x.whole && w.whole};
  offer(s, sum_of(frit_add(y, frit_scalar_like(y, 0)), count, product));
}
