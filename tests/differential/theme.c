/* A program's theme: the few extents and the type that most of its values have. It suits the check
 * that the program is for. */
#include "tests/differential/scope.h"

static dimension draw_dimension(scope *s, const char *name, int runtime_percent, int64_t size) {
  size = recipe_limited(s->generator->recipe, size);
  return (dimension){chance(s, runtime_percent) ? frit_dimension(s->builder, name) : size, size};
}

static void draw_small_extents(scope *s) {
  generator *g = s->generator;
  for (int i = 0; i < 2; i++)
    g->small[i] = recipe_limited(
        g->recipe, chance(s, 85) ? draw(s, 1, 6) : ONE_OF(s, 0, 7, 8, 9, 12, 16, 17, 33, 50));
}

static frit_type draw_any_type(scope *s) {
  return chance(s, 65) ? ONE_OF(s, FRIT_F32, FRIT_F32, FRIT_F64, FRIT_I32) : draw(s, 0, FRIT_C128);
}

/* The extents are empty, tiny, prime, or next to a vector's width. A few are large enough for
 * threads on a real machine. */
static void draw_usual(scope *s, int runtime_percent) {
  generator *g = s->generator;
  bool large = chance(s, 3);
  g->most_elements = large ? 300000 : 20000;
  g->batch =
      draw_dimension(s, "n", runtime_percent,
                     large ? ONE_OF(s, 2053, 4096, 9001)
                           : ONE_OF(s, 0, 1, 2, 3, 5, 8, 9, 16, 17, 17, 31, 33, 33, 65, 131, 257));
  g->length = draw_dimension(s, "k", runtime_percent / 2,
                             large ? ONE_OF(s, 20011, 65536, 100003)
                                   : ONE_OF(s, 15, 63, 64, 65, 129, 300, 1025, 4099));
  draw_small_extents(s);
  g->type = draw_any_type(s);
}

/* For programs that are interpreted several times, and grow when they are transformed. */
static void draw_small(scope *s, int runtime_percent, frit_type type) {
  generator *g = s->generator;
  g->most_elements = 1200;
  g->batch = draw_dimension(s, "n", runtime_percent, ONE_OF(s, 0, 1, 2, 3, 3, 5, 5, 8, 9, 17, 33));
  g->length = draw_dimension(s, "k", runtime_percent / 2, ONE_OF(s, 7, 15, 16, 40, 65, 130, 300));
  draw_small_extents(s);
  g->type = type;
}

/* A sum of f16 must stay below 65504. One of f32 must be long for its errors to show. */
static void draw_long(scope *s) {
  generator *g = s->generator;
  g->type =
      ONE_OF(s, FRIT_F16, FRIT_BF16, FRIT_BF16, FRIT_F32, FRIT_F32, FRIT_C64, FRIT_F64, FRIT_F64);
  int64_t length = chance(s, 20)                        ? ONE_OF(s, 4, 16, 33, 100)
                   : ir_type_in(g->type, IR_HALF_FLOAT) ? ONE_OF(s, 300, 1000, 1024, 4099, 8192)
                                                        : ONE_OF(s, 4099, 10000, 16384, 40009);
  g->most_elements = 100000;
  g->length = draw_dimension(s, "k", 25, length);
  int64_t rows = ONE_OF(s, 1, 2, 3, 8, 17, 64);
  while (rows > 2 && rows * length > g->most_elements / 3) rows /= 2;
  g->small[0] = recipe_limited(g->recipe, rows);
}

void draw_theme(scope *s) {
  switch (s->generator->recipe.check) {
  case CHECK_SIZES: draw_usual(s, 100); break;
  case CHECK_VMAP: draw_small(s, 20, draw_any_type(s)); break;
  case CHECK_GRADIENT:
    draw_small(s, 50,
               ONE_OF(s, FRIT_F32, FRIT_F32, FRIT_F64, FRIT_F64, FRIT_F64, FRIT_C64, FRIT_C128));
    break;
  case CHECK_ACCURACY: draw_long(s); break;
  default: draw_usual(s, 0);
  }
}
