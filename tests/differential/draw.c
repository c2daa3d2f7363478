/* The generator's random choices: numbers, types, shapes and elements. */
#include "tests/differential/scope.h"

#include "ir/element.h"

#include <string.h>

int64_t draw(scope *s, int64_t low, int64_t high) {
  return test_between(&s->generator->rng, low, high < low ? low : high);
}

bool chance(scope *s, int percent) { return draw(s, 0, 99) < percent; }

int64_t draw_from(scope *s, frit_dims choices) {
  return choices.items[draw(s, 0, (int64_t)choices.count - 1)];
}

void shuffle(scope *s, ir_list *list) {
  for (size_t i = list->count; i > 1; i--) {
    int64_t other = draw(s, 0, (int64_t)i - 1), held = list->items[other];
    list->items[other] = list->items[i - 1];
    list->items[i - 1] = held;
  }
}

/* The floats and complex numbers that are as precise as `type`. */
static unsigned precision_of(frit_type type) {
  return 1U << ir_real_type(type) | 1U << ir_complex_type(ir_real_type(type));
}

frit_type draw_type(scope *s, unsigned types) {
  frit_type type = s->generator->type;
  if (is_smooth(s)) types &= ~(unsigned)IR_INEXACT | precision_of(type);
  if (chance(s, 70) && ir_type_in(type, types)) return type;
  do type = (frit_type)draw(s, 0, FRIT_C128);
  while (!ir_type_in(type, types));
  return type;
}

int64_t draw_extent(scope *s) {
  const generator *g = s->generator;
  return ONE_OF(s, 1, 2, g->small[0], g->small[0], g->small[1], g->small[1], g->batch.extent,
                g->length.extent);
}

int64_t bound_extent(const scope *s, int64_t extent) {
  const generator *g = s->generator;
  return ir_evaluate(ir_extent_from_api(extent),
                     ir_extents_from_api(FRIT_DIMS(g->batch.extent, g->length.extent)),
                     (int64_t[]){g->batch.size, g->length.size});
}

int64_t draw_formula(scope *s, int64_t size, int64_t extent) {
  if (!is_runtime(extent) || chance(s, 20)) return size;
  int64_t base = frit_extent_divide(s->builder, extent, ONE_OF(s, 1, 1, 1, 2, 3));
  if (chance(s, 10)) base = frit_extent_minimum(s->builder, base, draw(s, 1, 40));
  return frit_extent_add(s->builder, base, size - bound_extent(s, base));
}

ir_list bound_dims(const scope *s, frit_dims dims) {
  ir_list bound = {0};
  for (size_t i = 0; i < dims.count; i++) ir_list_add(&bound, bound_extent(s, dims.items[i]));
  return bound;
}

double bound_count(const scope *s, frit_dims dims) {
  double count = 1;
  for (size_t i = 0; i < dims.count; i++) count *= (double)bound_extent(s, dims.items[i]);
  return count;
}

ir_list draw_dims(scope *s, int least_rank) {
  const generator *g = s->generator;
  int64_t b = g->batch.extent, m = g->small[0], n = g->small[1], length = g->length.extent;
  const frit_dims shapes[] = {
      FRIT_SCALAR,          FRIT_DIMS(b),         FRIT_DIMS(b, m),
      FRIT_DIMS(b, m),      FRIT_DIMS(b, m, m),   FRIT_DIMS(b, m, m),
      FRIT_DIMS(b, m, n),   FRIT_DIMS(m, b, n),   FRIT_DIMS(b, 2, n, m),
      FRIT_DIMS(m),         FRIT_DIMS(m, m),      FRIT_DIMS(m, n),
      FRIT_DIMS(length),    FRIT_DIMS(m, length), FRIT_DIMS(length, n),
      FRIT_DIMS(b, length), FRIT_DIMS(b, b),      FRIT_DIMS(2, 1, m, 1, 2, 1, 1, 3, 1, n)};
  for (;;) {
    frit_dims shape = shapes[draw(s, 0, COUNT_OF(shapes) - 1)];
    if ((int)shape.count < least_rank || bound_count(s, shape) > (double)g->most_elements) continue;
    ir_list dims = {0};
    ir_list_extend(&dims, shape);
    return dims;
  }
}

ir_list draw_axes(scope *s, int rank, int percent) {
  ir_list axes = {0};
  for (int axis = 0; axis < rank; axis++)
    if (chance(s, percent)) ir_list_add(&axes, axis);
  return axes;
}

static double special_float(scope *s) {
  static const double sizes[] = {
      0,        0,          1,      0.5,      2.5,      INFINITY, INFINITY,       NAN,
      0x1p-24,  0x1p-14,    65504,  0x1p-133, 0x1p-149, 0x1p-126, 0x1.fffffep127, 0x1p-1074,
      0x1p1023, 0x1p23 + 1, 0x1p31, 0x1p32,   0x1p63,   0x1p64,   255.5,          0x1.fffffep-2};
  double size = sizes[draw(s, 0, COUNT_OF(sizes) - 1)];
  return chance(s, 50) ? -size : size;
}

static double draw_part(scope *s, value like, int special_percent) {
  test_rng *rng = &s->generator->rng;
  if (isfinite(like.magnitude)) {
    /* Even rounded, and as both parts of a complex number, this keeps within the magnitude. */
    double reach = fmin(0.7 * like.magnitude, 4), part = test_real(rng, -reach, reach);
    return like.whole ? trunc(part) : part;
  }
  if (chance(s, special_percent)) return special_float(s);
  if (chance(s, special_percent)) return ldexp(test_real(rng, -1, 1), (int)draw(s, -40, 70));
  return chance(s, 20) ? (double)draw(s, -6, 6) / 2 : test_real(rng, -4, 4);
}

static int64_t draw_word(scope *s, frit_type type, int special_percent) {
  if (type == FRIT_BOOL) return draw(s, 0, 1);
  uint64_t top = UINT64_C(1) << (ir_type_bits(type) - 1);
  if (chance(s, special_percent))
    return ONE_OF(s, 0, -1, (int64_t)top, (int64_t)(top - 1), ir_type_bits(type));
  return chance(s, 2 * special_percent) ? draw(s, INT64_MIN, INT64_MAX) : draw(s, -2, 9);
}

test_array draw_array(scope *s, frit_type type, frit_dims dims, value like, uint64_t example) {
  ir_list bound = bound_dims(s, dims);
  test_array array = test_zeros(type, ir_view(&bound));
  int special_percent = (int)ONE_OF(s, 0, 3, 30);
  test_rng after = {test_next(&s->generator->rng)}; /* so that later draws ignore the size */
  s->generator->rng.state = rt_hash_word(s->generator->rng.state, example);
  for (size_t i = 0; i < array.count; i++) {
    ir_element element;
    if (ir_type_in(type, IR_INEXACT)) {
      double real = draw_part(s, like, special_percent);
      element = ir_element_from_complex(type, real, draw_part(s, like, special_percent));
    } else {
      element = ir_element_from_int(type, draw_word(s, type, special_percent));
    }
    memcpy(test_element(array, i), element.bytes, frit_type_size(type));
  }
  s->generator->rng = after;
  return array;
}
