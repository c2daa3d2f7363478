/* Object code in this process's memory. */
#ifndef FRIT_JIT_LINK_H
#define FRIT_JIT_LINK_H

#include "runtime/abi.h"
#include "runtime/bytes.h"

#include <llvm-c/LLJIT.h>

/* A zeroed struct holds nothing. It must not move once linked. */
typedef struct jit_image {
  LLVMOrcLLJITRef linker;
  frit_error *failure; /* the first that ORC reported */
  rt_entry_fn *run;
  rt_scratch_fn *scratch;
} jit_image;

/* `objects` has a block for each object file, and `name` is for profilers.
 * jit_unlink must follow, whether or not it succeeds.
 */
bool jit_link(jit_image *image, rt_bytes objects, const char *name, frit_error **error);
void jit_unlink(jit_image *image);

#endif
