/* Factorisations as calls of LAPACK. */
#ifndef FRIT_LOWER_FUSE_LIBRARY_H
#define FRIT_LOWER_FUSE_LIBRARY_H

#include "ir/ir.h"
#include "runtime/abi.h"

typedef struct library_call {
  rt_library_call call; /* but for its batch, which may have run-time dimensions */
  ir_extents batch;
} library_call;

library_call library_call_of(const ir_node *node);

#endif
