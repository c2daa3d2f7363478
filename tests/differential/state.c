/* The generator's loops and branches over many short arrays that never meet. A compiler must not
 * take their separate axes for the axes of one space, whose size is their product. */
#include "tests/differential/scope.h"

enum { MOST_ARRAYS = 8 };

typedef struct state {
  value values[1 + MOST_ARRAYS]; /* a counter, then the arrays */
  frit_op arrays[MOST_ARRAYS];
  size_t count;
} state;

static state draw_state(scope *s) {
  const generator *g = s->generator;
  state st = {.count = (size_t)draw(s, 2, MOST_ARRAYS)};
  st.values[0] = exact(frit_scalar(s->builder, FRIT_I32, 0));
  int64_t usual = ONE_OF(s, 4, 8, 16, 32, 33, 64);
  bool batched = chance(s, 15);
  for (size_t i = 0; i < st.count; i++) {
    int64_t length = recipe_limited(g->recipe, chance(s, 60) ? usual : draw(s, 4, 40));
    frit_dims dims = batched         ? FRIT_DIMS(g->batch.extent, length)
                     : chance(s, 85) ? FRIT_DIMS(length)
                                     : FRIT_DIMS(4, length);
    st.arrays[i] = fresh(s, draw_type(s, IR_NUMBER), dims).op;
    st.values[1 + i] = exact(st.arrays[i]);
  }
  return st;
}

/* The next value of an array, from itself and perhaps the counter. */
static frit_op advanced(scope *s, frit_op x, frit_op counter) {
  frit_op scaled = frit_multiply(x, frit_scalar_like(x, -1.25));
  switch (draw(s, 0, 5)) {
  case 0: return frit_add(x, frit_convert(counter, frit_op_shape(x).type));
  case 1: return frit_subtract(x, scaled);
  case 2: return chance(s, 30) ? frit_add(x, frit_reverse(x, FRIT_DIMS(-1))) : scaled;
  default: return frit_add(scaled, frit_scalar_like(x, (double)draw(s, 1, 3)));
  }
}

static const frit_computation *advancing_body(scope *s, const state *st, const char *name) {
  scope *body = open_body(s, name, st->values, 1 + st->count);
  frit_op results[MOST_ARRAYS];
  for (size_t i = 0; i < st->count; i++)
    results[i] = advanced(s, body->values[1 + i].op, body->values[0].op);
  return close_body(s, body, (frit_ops){results, st->count});
}

void step_separate_arrays(scope *s) {
  state st = draw_state(s);
  frit_op choice = obtain(s, FRIT_I32, FRIT_SCALAR, NEED_EXACT).op, results[MOST_ARRAYS];
  if (chance(s, 60)) {
    frit_op trips = frit_scalar(s->builder, FRIT_I32, 3);
    if (chance(s, 40)) trips = frit_and(trips, choice);
    frit_for(trips, advancing_body(s, &st, "trip"), (frit_ops){st.arrays, st.count},
             (frit_ops){NULL, 0}, results);
  } else {
    const frit_computation *first = advancing_body(s, &st, "branch");
    const frit_computation *second = advancing_body(s, &st, "branch");
    frit_op operands[1 + MOST_ARRAYS] = {choice};
    for (size_t i = 0; i < st.count; i++) operands[1 + i] = st.arrays[i];
    frit_case(frit_and(choice, frit_scalar_like(choice, 1)), FRIT_COMPUTATIONS(first, second),
              (frit_ops){operands, 1 + st.count}, results, st.count);
  }
  for (size_t i = 0; i < st.count; i++) offer(s, exact(results[i]));
}
