/* The state that all emitting code shares. */
#ifndef FRIT_LOWER_EMIT_EMITTER_H
#define FRIT_LOWER_EMIT_EMITTER_H

#include "ir/extent.h"
#include "lower/machine.h"
#include "runtime/table.h"
#include "runtime/text.h"

#include <frit/types.h>
#include <llvm-c/Core.h>

/* A stretch of code. What was computed in it can be reused for as long as it is open. */
typedef struct scope {
  struct scope *outer;
  LLVMValueRef mask;  /* the lanes that may touch memory; NULL for all */
  size_t outer_atoms; /* how many there were before the innermost counted loop began */
  bool closed;
} scope;

typedef struct constant_pool {
  rt_text *bytes;
  rt_table placed;
} constant_pool;

typedef struct emitter {
  rt_arena *arena; /* has an escape, so it never returns NULL */
  LLVMContextRef context;
  LLVMModuleRef module;
  LLVMBuilderRef builder;
  const lower_machine *machine;
  lower_isa isa; /* the machine's */
  bool fast_math;
  size_t first_kernel; /* of the version being emitted */
  rt_table constants;
  struct constant_pool *pool; /* on a GPU, holds all the constants */

  /* The function being emitted */
  LLVMValueRef function;
  LLVMBuilderRef prologue; /* for what must come first: allocas, and what only sizes decide */
  scope *scope;
  bool is_mostly_unmasked;       /* every pass has a mask, though few have an idle lane */
  struct open_tests *open_tests; /* where ix_less lists what it could not settle; may be NULL */
  const struct settled_test *settled_tests; /* that the branch around this code has made */
  rt_table indices, atoms;                  /* interned, so that they compare by address */
  ir_extents dimensions;                    /* the run-time dimensions, */
  LLVMValueRef *dimension_sizes;            /* and their values */
  struct team *team;                        /* NULL outside a GPU's kernels */
  LLVMValueRef worker_scratch, pool_address;
  int64_t spill_bytes, stack_bytes, worker_bytes; /* of tiles: small, on the stack, and off it */
  RT_VECTOR(struct idle_tile) idle_tiles;
} emitter;

#endif
