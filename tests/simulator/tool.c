/* The frit command, with every program on the simulated GPU. */
#include "tests/simulator/simulator.h"

#include <stdlib.h>
#include <string.h>

int tool_main(int argc, char **argv); /* tools/main.c, compiled under this name */

int main(int argc, char **argv) {
  static char device[] = "--device=cuda";
  char **words = (char **)calloc((size_t)argc + 2, sizeof *words);
  if (!words) return EXIT_FAILURE;
  memcpy((void *)words, (void *)argv, (size_t)argc * sizeof *words);
  words[argc] = device;
  sim_start_unless_real();
  int status = tool_main(argc + 1, words);
  free((void *)words);
  return status;
}
