/* The state that all emitting code shares. */
#ifndef FRIT_LOWER_EMIT_EMITTER_H
#define FRIT_LOWER_EMIT_EMITTER_H

#include "lower/isa.h"
#include "runtime/table.h"

#include <frit/types.h>
#include <llvm-c/Core.h>

/* A stretch of code. What was computed in it can be reused for as long as it is open. */
typedef struct scope {
  struct scope *outer;
  LLVMValueRef mask; /* the lanes that may touch memory; NULL for all */
  bool closed;
} scope;

typedef struct emitter {
  rt_arena *arena; /* has an escape, so it never returns NULL */
  LLVMContextRef context;
  LLVMModuleRef module;
  LLVMBuilderRef builder;
  lower_isa isa;
  bool fast_math;
  rt_table constants;

  /* The function being emitted */
  LLVMValueRef function;
  LLVMBuilderRef prologue; /* for what must come first: allocas */
  scope *scope;
  rt_table indices, atoms;       /* interned, so that they compare by address */
  ir_extents dimensions;         /* the run-time dimensions, */
  LLVMValueRef *dimension_sizes; /* and their values */
  LLVMValueRef worker_scratch;
  int64_t stack_bytes, worker_bytes;
  RT_VECTOR(struct idle_tile) idle_tiles;
} emitter;

#endif
