/* Fitting a * exp(-k t) + c to each of many series, by Gauss-Newton steps until it converges. frit
 * is given one series' residuals, and takes their Jacobian. */
#include "twin.h"

#include <string.h>

enum { SERIES = 10000, SAMPLES = 32 };
static const double START[3] = {1.5, 1, 0.5}, TOLERANCE = 1e-8;

static double times[SAMPLES], samples[SERIES][SAMPLES], fitted[2][SERIES][3];

static frit_computation *record(frit_builder *b, frit_error **error) {
  frit_op y = frit_parameter(b, "y", FRIT_F64, FRIT_DIMS(frit_dimension(b, "n"), SAMPLES)), fits;
  frit_op t = frit_constant(b, FRIT_F64, FRIT_DIMS(SAMPLES), times);
  frit_begin_vmap(FRIT_VARIABLES(&y), FRIT_VARIABLES(&fits));
  frit_op p = frit_constant(b, FRIT_F64, FRIT_DIMS(3), START), step = frit_full_like(p, 1);
  frit_begin_while(FRIT_VARIABLES(&p, &step));
  frit_op largest = frit_max(frit_abs(step), FRIT_DIMS(0));
  frit_continue_if(frit_greater(largest, frit_scalar_like(p, TOLERANCE)));
  frit_op decay = frit_exp(frit_multiply(frit_negate(frit_at(p, 0, 1)), t));
  frit_op r = frit_subtract(frit_fma(frit_at(p, 0, 0), decay, frit_at(p, 0, 2)), y);
  frit_op j = frit_jacobian_of(r, p), normal = frit_einsum("mi,mj->ij", FRIT_OPS(j, j));
  step = frit_cholesky_solve(frit_cholesky(normal), frit_matmul(r, j));
  p = frit_subtract(p, step);
  frit_end(b);
  fits = p;
  frit_end(b);
  return frit_build(b, FRIT_OPS(fits), error);
}

static void plain_c(void) {
  for (int s = 0; s < SERIES; s++) {
    double *p = memcpy(fitted[1][s], START, sizeof START);
    for (double largest = 1; largest > TOLERANCE;) {
      double system[3][4] = {{0}}; /* the normal equations, with their right side */
      for (int m = 0; m < SAMPLES; m++) {
        double decay = exp(-p[1] * times[m]);
        double row[] = {decay, -p[0] * times[m] * decay, 1, p[0] * decay + p[2] - samples[s][m]};
        for (int i = 0; i < 3; i++)
          for (int j = 0; j < 4; j++) system[i][j] += row[i] * row[j];
      }
      for (int k = 0; k < 3; k++)
        for (int i = 0; i < 3; i++) {
          double factor = i == k ? 0 : system[i][k] / system[k][k];
          for (int j = 0; j < 4; j++) system[i][j] -= factor * system[k][j];
        }
      largest = 0;
      for (int i = 0; i < 3; i++) {
        p[i] -= system[i][3] / system[i][i];
        largest = fmax(largest, fabs(system[i][3] / system[i][i]));
      }
    }
  }
}

int main(void) {
  for (int m = 0; m < SAMPLES; m++) times[m] = 4.0 * m / SAMPLES;
  for (int s = 0; s < SERIES; s++) {
    double a = 1 + random_fraction(), k = 0.7 + 0.6 * random_fraction(), c = random_fraction();
    for (int m = 0; m < SAMPLES; m++)
      samples[s][m] = a * exp(-k * times[m]) + c + 0.02 * (random_fraction() - 0.5);
  }
  race(compile(record, frit_options_new()), FRIT_DIMS(SERIES), (const void *[]){samples},
       (void *[]){fitted[0]}, plain_c);
  return !agree(fitted[0], fitted[1], sizeof fitted[0], 10 * TOLERANCE);
}
