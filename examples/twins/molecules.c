/* A step of molecular dynamics: Lennard-Jones atoms in a periodic box, with a list of neighbours.
 * frit is given just the energy, and takes its gradient. */
#include "twin.h"

enum { SIDE = 24, ATOMS = SIDE * SIDE * SIDE, NEAR = 26 };
static const double BOX = 1.1 * SIDE, CUTOFF = 1.8, DT = 0.002;

static double x[ATOMS][3], v[ATOMS][3], next[2][2][ATOMS][3]; /* frit's x and v, then plain C's */
static int32_t neighbours[ATOMS][NEAR];

static frit_computation *record(frit_builder *b, frit_error **error) {
  int64_t n = frit_dimension(b, "n");
  frit_op at = frit_parameter(b, "x", FRIT_F64, FRIT_DIMS(n, 3)), box = frit_scalar_like(at, BOX);
  frit_op speed = frit_parameter(b, "v", FRIT_F64, FRIT_DIMS(n, 3)), dt = frit_scalar_like(at, DT);
  frit_op near = frit_parameter(b, "neighbours", FRIT_I32, FRIT_DIMS(n, NEAR));
  frit_op d = frit_subtract(frit_expand_dims(at, 1), frit_take(at, near, 0));
  d = frit_subtract(d, frit_multiply(box, frit_round_even(frit_divide(d, box))));
  frit_op r2 = frit_sum(frit_square(d), FRIT_DIMS(-1)), s2 = frit_divide(frit_full_like(r2, 1), r2);
  frit_op s6 = frit_multiply(s2, frit_square(s2));
  frit_op pair = frit_multiply(frit_subtract(frit_square(s6), s6), frit_scalar_like(at, 4));
  frit_op is_near = frit_less(r2, frit_scalar_like(at, CUTOFF * CUTOFF));
  frit_op pull = frit_grad_of(frit_select(is_near, pair, frit_zeros_like(pair)), d);
  speed = frit_subtract(speed, frit_multiply(dt, frit_sum(pull, FRIT_DIMS(1))));
  return frit_build(b, FRIT_OPS(frit_add(at, frit_multiply(dt, speed)), speed), error);
}

static void plain_c(void) {
  for (int i = 0; i < ATOMS; i++) {
    double pull[3] = {0};
    for (int k = 0; k < NEAR; k++) {
      double d[3], r2 = 0;
      for (int c = 0; c < 3; c++) {
        d[c] = x[i][c] - x[neighbours[i][k]][c];
        d[c] -= BOX * rint(d[c] / BOX);
        r2 += d[c] * d[c];
      }
      if (r2 >= CUTOFF * CUTOFF) continue;
      double s2 = 1 / r2, s6 = s2 * s2 * s2;
      for (int c = 0; c < 3; c++) pull[c] += s2 * s6 * (24 - 48 * s6) * d[c];
    }
    for (int c = 0; c < 3; c++) {
      next[1][1][i][c] = v[i][c] - DT * pull[c];
      next[1][0][i][c] = x[i][c] + DT * next[1][1][i][c];
    }
  }
}

/* A shaken cubic lattice, on which an atom's neighbours are the 26 around it. */
static void place_atoms(void) {
  for (int i = 0; i < ATOMS; i++)
    for (int c = 0, step = 1; c < 3; c++, step *= SIDE) {
      int cell = i / step % SIDE;
      x[i][c] = BOX / SIDE * (cell + 0.1 * random_fraction());
      v[i][c] = random_fraction() - 0.5;
      for (int k = 0; k < NEAR; k++) {
        int shift = (k + (k >= NEAR / 2)) / (c == 0 ? 1 : c == 1 ? 3 : 9) % 3 - 1;
        neighbours[i][k] += (cell + shift + SIDE) % SIDE * step;
      }
    }
}

int main(void) {
  place_atoms();
  race(compile(record, frit_options_new()), FRIT_DIMS(ATOMS), (const void *[]){x, v, neighbours},
       (void *[]){next[0][0], next[0][1]}, plain_c);
  return !agree(next[0], next[1], sizeof next[0], 1e-12);
}
