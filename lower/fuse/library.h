/* Dots and factorisations as calls of BLAS and LAPACK. */
#ifndef FRIT_LOWER_FUSE_LIBRARY_H
#define FRIT_LOWER_FUSE_LIBRARY_H

#include "ir/ir.h"
#include "runtime/abi.h"

/* A library call, with its extents as lists to multiply, since some may be run-time dimensions. */
typedef struct library_call {
  rt_library_call call; /* with the fixed extents filled in */
  ir_extent_list batch, m, n, k;
} library_call;

library_call library_call_of(const ir_node *node);

/* Whether BLAS can read a dot's operands as they lie. */
bool is_plain_matmul(const ir_node *node);

/* Whether the contracted axes are the last of `x`, in order. */
bool contracts_last(const ir_value *x, frit_dims contract);

#endif
