/* The CPUs and GPUs that frit compiles for, and LLVM's view of them. */
#ifndef FRIT_JIT_TARGET_H
#define FRIT_JIT_TARGET_H

#include "lower/lower.h"
#include "runtime/cpu.h"

#include <llvm-c/Error.h>
#include <llvm-c/TargetMachine.h>

enum { JIT_MOST_UNITS = 16 }; /* modules of one compile, each of which has a target machine */

typedef struct jit_target {
  size_t index; /* in the list of CPUs, which that of GPUs follows */
  const char *name;
  rt_features features;
  lower_isa isa;
  int architecture;      /* of a GPU, as in sm_80 */
  machine_caches caches; /* the host's; a named CPU has none, and so gets the same ones anywhere */
} jit_target;

/* NULL names the native CPU. */
bool jit_find_target(const char *name, jit_target *target, frit_error **error);

/* The newest that LLVM knows of those whose code runs on `architecture`. */
jit_target jit_gpu_target(int architecture);

/* The processor whose timings the code is scheduled for. */
const char *jit_tuning(const jit_target *target);

LLVMTargetMachineRef jit_new_machine(const jit_target *target, frit_error **error);

/* A target machine that may have been used before. It is the caller's alone until it is
 * returned. */
LLVMTargetMachineRef jit_borrow_machine(const jit_target *target, frit_error **error);
void jit_return_machine(const jit_target *target, LLVMTargetMachineRef machine);

/* Each consumes LLVM's account of a failure, and reports it as frit's own fault in `doing`. */
bool jit_check(LLVMErrorRef failure, const char *doing, frit_error **error);
bool jit_fail(char *message, const char *doing, frit_error **error);

#endif
