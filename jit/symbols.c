/* Names for gdb and for perf. */
#include "jit/symbols.h"

#include "ir/print/literal.h"
#include "runtime/memory.h"

#include <fcntl.h>
#include <inttypes.h>
#include <llvm-c/Core.h>
#include <llvm-c/ExecutionEngine.h>
#include <llvm-c/Object.h>
#include <llvm-c/OrcEE.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool jit_wants_symbols(void) {
  const char *wanted = secure_getenv("FRIT_SYMBOLS");
  return wanted && *wanted && strcmp(wanted, "0") != 0;
}

static LLVMOrcObjectLayerRef new_layer(void *context, LLVMOrcExecutionSessionRef session,
                                       const char *triple) {
  (void)context, (void)triple;
  LLVMOrcObjectLayerRef layer =
      LLVMOrcCreateRTDyldObjectLinkingLayerWithSectionMemoryManager(session);
  LLVMOrcRTDyldObjectLinkingLayerRegisterJITEventListener(layer,
                                                          LLVMCreateGDBRegistrationListener());
  return layer;
}

void jit_link_for_debugger(LLVMOrcLLJITBuilderRef builder) {
  LLVMOrcLLJITBuilderSetObjectLinkingLayerCreator(builder, new_layer, NULL);
}

static bool is_function(LLVMBinaryRef file, LLVMSymbolIteratorRef symbol) {
  if (!LLVMGetSymbolSize(symbol)) return false;
  LLVMSectionIteratorRef section = LLVMObjectFileCopySectionIterator(file);
  LLVMMoveToContainingSection(section, symbol);
  bool is_code = !LLVMObjectFileIsSectionIteratorAtEnd(file, section) &&
                 strcmp(LLVMGetSectionName(section), ".text") == 0;
  LLVMDisposeSectionIterator(section);
  return is_code;
}

/* The linker knows only the exported functions, but all lie in one section. */
static uint64_t start_of_code(LLVMOrcLLJITRef linker, LLVMBinaryRef file) {
  LLVMOrcExecutorAddress address = 0;
  LLVMSymbolIteratorRef symbol = LLVMObjectFileCopySymbolIterator(file);
  for (; !address && !LLVMObjectFileIsSymbolIteratorAtEnd(file, symbol);
       LLVMMoveToNextSymbol(symbol)) {
    if (!is_function(file, symbol)) continue;
    LLVMConsumeError(LLVMOrcLLJITLookup(linker, &address, LLVMGetSymbolName(symbol)));
    if (address) address -= LLVMGetSymbolAddress(symbol);
  }
  LLVMDisposeSymbolIterator(symbol);
  return address;
}

static void list_functions(rt_text *lines, LLVMBinaryRef file, uint64_t start, const char *name) {
  LLVMSymbolIteratorRef symbol = LLVMObjectFileCopySymbolIterator(file);
  for (; start && !LLVMObjectFileIsSymbolIteratorAtEnd(file, symbol);
       LLVMMoveToNextSymbol(symbol)) {
    if (!is_function(file, symbol)) continue;
    rt_print(lines, "%" PRIx64 " %" PRIx64 " ", start + LLVMGetSymbolAddress(symbol),
             LLVMGetSymbolSize(symbol));
    ir_print_escaped(lines, name);
    rt_print(lines, ".%s\n", LLVMGetSymbolName(symbol));
  }
  LLVMDisposeSymbolIterator(symbol);
}

/* One write, so that threads do not mix their lines. */
static bool append_to_map(rt_bytes lines) {
  char path[32];
  (void)snprintf(path, sizeof path, "/tmp/perf-%d.map", (int)getpid());
  int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0600);
  if (file < 0) return false;
  bool is_written = write(file, lines.data, lines.size) == (ssize_t)lines.size;
  return close(file) == 0 && is_written;
}

void jit_list_for_perf(LLVMOrcLLJITRef linker, rt_bytes object, const char *name) {
  LLVMMemoryBufferRef buffer =
      LLVMCreateMemoryBufferWithMemoryRangeCopy(object.data, object.size, name);
  char *failure = NULL;
  LLVMBinaryRef file = LLVMCreateBinary(buffer, NULL, &failure);
  rt_text lines = {0};
  if (file) list_functions(&lines, file, start_of_code(linker, file), name);
  if (lines.length && !lines.failed) (void)append_to_map(rt_bytes_of(&lines));
  rt_release(lines.bytes);
  LLVMDisposeBinary(file);
  LLVMDisposeMessage(failure);
  LLVMDisposeMemoryBuffer(buffer);
}
