/* Calls the diffrax solver that pendulum.py exported. It needs neither Python nor LLVM. */
#include "pendulum.h"

#include <math.h>
#include <stdio.h>

int main(void) {
  frit_error *error = NULL;
  frit_executable *swing = pendulum_load(NULL, &error);
  float angle = 0.01f, damping = 0, half_period = 3.14159265f, for_ever = 1e9f, state[2];

  /* A small swing without damping ends opposite to where it began. */
  if (!pendulum_call(swing, &angle, &damping, &half_period, state, &error)) {
    fprintf(stderr, "%s\n", frit_error_message(error));
    return 1;
  }
  printf("the angle went from %g to %g\n", angle, state[0]);
  bool right = fabsf(state[0] + angle) < 1e-5f;

  /* diffrax raises its errors through Python. Here they fail the run. */
  if (!pendulum_call(swing, &angle, &damping, &for_ever, state, &error))
    printf("too many steps: %s\n", frit_error_message(error));

  frit_error_free(error);
  frit_executable_free(swing);
  return !right;
}
