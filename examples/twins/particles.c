/* Particles in the host's own array of structs, which frit updates in place: they fall towards the
 * origin, and are slowed by drag. */
#include "twin.h"

#include <string.h>

typedef struct particle {
  double x[3], v[3], drag;
  int64_t id;
} particle;

enum { COUNT = 200000 };
static const double DT = 0.01;

static particle swarms[2][COUNT]; /* frit's, then plain C's */

static frit_computation *record(frit_builder *b, frit_error **error) {
  frit_op x = frit_parameter(b, "x", FRIT_F64, FRIT_DIMS(COUNT, 3)), dt = frit_scalar_like(x, DT);
  frit_op v = frit_parameter(b, "v", FRIT_F64, FRIT_DIMS(COUNT, 3));
  frit_op drag = frit_parameter(b, "drag", FRIT_F64, FRIT_DIMS(COUNT, 1));
  frit_op r2 = frit_keep_dims(frit_sum(frit_square(x), FRIT_DIMS(1)), FRIT_DIMS(1));
  frit_op kept = frit_exp(frit_negate(frit_multiply(drag, dt)));
  frit_op pull = frit_divide(dt, frit_multiply(r2, frit_sqrt(r2)));
  v = frit_subtract(frit_multiply(kept, v), frit_multiply(pull, x));
  return frit_build(b, FRIT_OPS(frit_add(x, frit_multiply(dt, v)), v), error);
}

static void plain_c(void) {
  for (particle *p = swarms[1]; p < swarms[1] + COUNT; p++) {
    double r2 = 0;
    for (int c = 0; c < 3; c++) r2 += p->x[c] * p->x[c];
    double kept = exp(-p->drag * DT);
    double pull = DT / (r2 * sqrt(r2));
    for (int c = 0; c < 3; c++) {
      p->v[c] = kept * p->v[c] - pull * p->x[c];
      p->x[c] += DT * p->v[c];
    }
  }
}

int main(void) {
  particle *p = swarms[0];
  for (int i = 0; i < COUNT; i++)
    p[i] =
        (particle){{1 + random_fraction(), 1, 2}, {0, random_fraction(), 0}, random_fraction(), i};
  memcpy(swarms[1], p, sizeof swarms[1]);

  frit_options *options = frit_options_new();
  frit_dims field = FRIT_DIMS(sizeof(particle), sizeof(double));
  for (size_t i = 0; i < 3; i++) frit_options_set_parameter_strides(options, i, field);
  for (size_t i = 0; i < 2; i++) {
    frit_options_set_result_strides(options, i, field);
    frit_options_set_in_place(options, i, i);
  }
  race(compile(record, options), FRIT_SCALAR, (const void *[]){p->x, p->v, &p->drag},
       (void *[]){p->x, p->v}, plain_c);

  int wrong = 0;
  for (int i = 0; i < COUNT; i++)
    wrong += p[i].id != i || !agree(p[i].x, swarms[1][i].x, sizeof p->x, 1e-12);
  return wrong > 0;
}
