/* One LLVM module on its way to an object. Units share nothing, so threads can take one each. */
#ifndef FRIT_JIT_UNIT_H
#define FRIT_JIT_UNIT_H

#include "jit/target.h"

/* A zeroed struct holds nothing. It must not move once opened. */
typedef struct jit_unit {
  LLVMTargetMachineRef machine;
  LLVMContextRef context;
  LLVMModuleRef module;
  LLVMMemoryBufferRef output;
  char *diagnosis; /* the first error that LLVM announced */
  frit_error *failure;
} jit_unit;

/* With `readable`, LLVM's values keep their names. jit_close_unit must follow in any case. */
bool jit_open_unit(jit_unit *unit, const jit_target *target, bool readable, frit_error **error);
void jit_close_unit(jit_unit *unit, const jit_target *target);

/* These leave a failure in the unit. */
void jit_optimize_unit(jit_unit *unit, const jit_target *target);
void jit_run_passes(jit_unit *unit, const char *passes);
void jit_generate_unit(jit_unit *unit, LLVMCodeGenFileType type);

#endif
