/* Finite elements: the nodal forces in a mesh of neo-Hookean tetrahedra. frit is given just the
 * energy, and its gradient does the assembly. */
#include "twin.h"

#include <string.h>

enum { CELLS = 20, SIDE = CELLS + 1, NODES = SIDE * SIDE * SIDE, TETS = 6 * CELLS * CELLS * CELLS };
static const double MU = 1.5, LAMBDA = 2;

/* `slopes` has the gradients of each corner's shape function. */
static double x[NODES][3], slopes[TETS][4][3], forces[2][NODES][3];
static int32_t corners[TETS][4];

static frit_computation *record(frit_builder *b, frit_error **error) {
  int64_t tets = frit_dimension(b, "tets");
  frit_op at = frit_parameter(b, "x", FRIT_F64, FRIT_DIMS(frit_dimension(b, "nodes"), 3));
  frit_op nodes = frit_parameter(b, "corners", FRIT_I32, FRIT_DIMS(tets, 4));
  frit_op g = frit_parameter(b, "slopes", FRIT_F64, FRIT_DIMS(tets, 4, 3));
  frit_op f = frit_einsum("eai,eaj->eij", FRIT_OPS(frit_take(at, nodes, 0), g));
  frit_op across = frit_cross(frit_at(f, 1, 1), frit_at(f, 1, 2));
  frit_op log_j = frit_log(frit_sum(frit_multiply(frit_at(f, 1, 0), across), FRIT_DIMS(1)));
  frit_op stretch =
      frit_subtract(frit_sum(frit_square(f), FRIT_DIMS(1, 2)), frit_add(log_j, log_j));
  frit_op energy = frit_add(frit_multiply(frit_scalar_like(at, MU / 2), stretch),
                            frit_multiply(frit_scalar_like(at, LAMBDA / 2), frit_square(log_j)));
  return frit_build(b, FRIT_OPS(frit_negate(frit_grad_of(energy, at))), error);
}

static void plain_c(void) {
  memset(forces[1], 0, sizeof forces[1]);
  for (int e = 0; e < TETS; e++) {
    double f[3][3] = {{0}}, cofactor[3][3], det = 0;
    for (int a = 0; a < 4; a++)
      for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++) f[i][j] += x[corners[e][a]][i] * slopes[e][a][j];
    for (int i = 0; i < 3; i++)
      for (int j = 0; j < 3; j++)
        cofactor[i][j] = f[(i + 1) % 3][(j + 1) % 3] * f[(i + 2) % 3][(j + 2) % 3] -
                         f[(i + 1) % 3][(j + 2) % 3] * f[(i + 2) % 3][(j + 1) % 3];
    for (int j = 0; j < 3; j++) det += f[0][j] * cofactor[0][j];
    double pressure = (LAMBDA * log(det) - MU) / det;
    for (int a = 0; a < 4; a++)
      for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
          forces[1][corners[e][a]][i] -=
              (MU * f[i][j] + pressure * cofactor[i][j]) * slopes[e][a][j];
  }
}

/* A shaken grid. Each cube has a tetrahedron for each order in which a path can take the axes. */
static void make_mesh(void) {
  static const int steps[] = {1, SIDE, SIDE * SIDE};
  for (int node = 0; node < NODES; node++)
    for (int c = 0; c < 3; c++) x[node][c] = node / steps[c] % SIDE + 0.2 * random_fraction();
  for (int e = 0; e < TETS; e++) {
    for (int c = 0, cube = e / 6; c < 3; c++, cube /= CELLS)
      corners[e][0] += cube % CELLS * steps[c];
    for (int a = 0; a < 3; a++) {
      int axis = (e + a * (1 + e / 3 % 2)) % 3;
      corners[e][a + 1] = corners[e][a] + steps[axis];
      slopes[e][a][axis] -= 1;
      slopes[e][a + 1][axis] += 1;
    }
  }
}

int main(void) {
  make_mesh();
  race(compile(record, frit_options_new()), FRIT_DIMS(NODES, TETS),
       (const void *[]){x, corners, slopes}, (void *[]){forces[0]}, plain_c);
  return !agree(forces[0], forces[1], sizeof forces[0], 1e-11);
}
