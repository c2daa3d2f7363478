/* The parts of convolution that its expansion, its phases and its derivative share. */
#ifndef FRIT_BUILDER_MATH_CONVOLUTION_H
#define FRIT_BUILDER_MATH_CONVOLUTION_H

#include "builder/math/window.h"

/* Positions in a list of axes. For the kernel, they are its output and input features. */
enum { BATCH, FEATURE, SPATIAL };

typedef struct roles {
  ir_list input, kernel, output;
  int64_t feature_groups, batch_groups;
} roles;

/* Checks them too. */
bool convolution_roles(roles *r, frit_op x, frit_op kernel, const ir_attrs *attrs);

/* Arrays with their axes in the order of their roles. The kernel has just the window's axes. */
typedef struct convolution {
  const roles *roles;
  frit_op x, kernel;
  sliding window;
} convolution;

/* As one dot. The result's axes are in the order of their roles too. */
frit_op convolution_whole(const convolution *c);

/* phases.c: the same, with no work on the zeros of a dilated input. */
frit_op convolution_in_phases(convolution c);

#endif
