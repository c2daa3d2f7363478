/* Compiling for tests, which can change the machine and overrule the cost estimate. Every schedule
 * that this reaches must give the same answers. */
#ifndef FRIT_JIT_TRIAL_H
#define FRIT_JIT_TRIAL_H

#include "lower/lower.h"

#include <frit/compile.h>

typedef struct jit_trial {
  void (*adjust)(void *context, lower_machine *machine);        /* may be NULL */
  size_t (*pick)(void *context, size_t count, size_t cheapest); /* may be NULL */
  void *context;
  lower_report report; /* is filled in once there is a plan */
} jit_trial;

/* frit_compile and frit_dump. `trial` may be NULL; with one, the disk cache is not used. */
frit_executable *jit_compile_trial(const frit_computation *computation, const frit_options *options,
                                   jit_trial *trial, frit_error **error);
char *jit_dump_trial(const frit_computation *computation, const frit_options *options,
                     frit_stage stage, jit_trial *trial, frit_error **error);

/* For the simulator: `image` gives the text that its driver is to load in place of PTX, for
 * LLVMDisposeMessage. NULL restores PTX. No compile may be in progress. */
void jit_replace_ptx(char *(*image)(LLVMModuleRef kernels));

#endif
