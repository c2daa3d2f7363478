/* Telling gdb and perf the names of compiled kernels, when FRIT_SYMBOLS is set. */
#ifndef FRIT_JIT_SYMBOLS_H
#define FRIT_JIT_SYMBOLS_H

#include "runtime/bytes.h"

#include <llvm-c/LLJIT.h>

bool jit_wants_symbols(void);

/* Has the linker register each object with gdb. */
void jit_link_for_debugger(LLVMOrcLLJITBuilderRef builder);

/* Adds the functions of a linked object to the file that perf reads. A failure only loses them. */
void jit_list_for_perf(LLVMOrcLLJITRef linker, rt_bytes object, const char *name);

#endif
