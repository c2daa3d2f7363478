/* Factorisations as calls of LAPACK. */
#ifndef FRIT_LOWER_FUSE_LIBRARY_H
#define FRIT_LOWER_FUSE_LIBRARY_H

#include "ir/ir.h"
#include "runtime/abi.h"

typedef struct library_call {
  rt_library_call call; /* but for its sizes, which are these */
  ir_extents batch;
  ir_extent m, n, k;
} library_call;

library_call library_call_of(const ir_node *node);

/* Whether the matrices have fixed sizes. Otherwise only LAPACK can factorise them. */
bool has_fixed_matrices(const ir_node *node);

#endif
