/* Linking with ORC. Each image has a linker of its own, so images share no names and no locks, and
 * freeing one returns all that it used. */
#include "jit/link.h"

#include "jit/pipeline.h"
#include "jit/symbols.h"

#include <dlfcn.h>
#include <llvm-c/Core.h>
#include <sleef.h>

/* Only compiled code calls SLEEF, so without this the static linker would drop the library. */
__attribute__((used)) static __typeof__(Sleef_sin_u10) *const keep_sleef = Sleef_sin_u10;

/* RTLD_DEFAULT searches the caller's own dependencies too, which ORC's process-wide search misses
 * when libfrit was opened with RTLD_LOCAL. */
static LLVMErrorRef define_symbols(LLVMOrcDefinitionGeneratorRef generator, void *context,
                                   LLVMOrcLookupStateRef *state, LLVMOrcLookupKind kind,
                                   LLVMOrcJITDylibRef library, LLVMOrcJITDylibLookupFlags flags,
                                   LLVMOrcCLookupSet wanted, size_t count) {
  (void)generator, (void)context, (void)state, (void)kind, (void)flags;
  for (size_t i = 0; i < count; i++) {
    void *address = dlsym(RTLD_DEFAULT, LLVMOrcSymbolStringPoolEntryStr(wanted[i].Name));
    if (!address) continue;
    LLVMOrcRetainSymbolStringPoolEntry(wanted[i].Name);
    LLVMOrcCSymbolMapPair symbol = {wanted[i].Name,
                                    {(uintptr_t)address, {LLVMJITSymbolGenericFlagsExported, 0}}};
    LLVMOrcMaterializationUnitRef unit = LLVMOrcAbsoluteSymbols(&symbol, 1);
    LLVMErrorRef failure = LLVMOrcJITDylibDefine(library, unit);
    if (!failure) continue;
    LLVMOrcDisposeMaterializationUnit(unit);
    return failure;
  }
  return NULL;
}

/* Without a reporter, ORC prints. */
static void note_failure(void *context, LLVMErrorRef failure) {
  jit_check(failure, "linking", &((jit_image *)context)->failure);
}

/* Without a target machine ORC probes the CPU, which in a virtual machine takes longer than the
 * link. */
static bool open_linker(jit_image *image) {
  jit_target native;
  LLVMTargetMachineRef machine = jit_find_target(NULL, &native, &image->failure)
                                     ? jit_new_machine(&native, &image->failure)
                                     : NULL;
  if (!machine) return false;
  LLVMOrcLLJITBuilderRef builder = LLVMOrcCreateLLJITBuilder();
  LLVMOrcLLJITBuilderSetJITTargetMachineBuilder(
      builder, LLVMOrcJITTargetMachineBuilderCreateFromTargetMachine(machine));
  if (jit_wants_symbols()) jit_link_for_debugger(builder);
  if (!jit_check(LLVMOrcCreateLLJIT(&image->linker, builder), "starting the linker",
                 &image->failure))
    return false;
  LLVMOrcExecutionSessionSetErrorReporter(LLVMOrcLLJITGetExecutionSession(image->linker),
                                          note_failure, image);
  LLVMOrcJITDylibAddGenerator(
      LLVMOrcLLJITGetMainJITDylib(image->linker),
      LLVMOrcCreateCustomCAPIDefinitionGenerator(define_symbols, NULL, NULL));
  return true;
}

static bool add_object(jit_image *image, rt_bytes object) {
  LLVMMemoryBufferRef buffer =
      LLVMCreateMemoryBufferWithMemoryRangeCopy(object.data, object.size, JIT_SYMBOL);
  return jit_check(
      LLVMOrcLLJITAddObjectFile(image->linker, LLVMOrcLLJITGetMainJITDylib(image->linker), buffer),
      "reading the object", &image->failure);
}

static bool look_up(jit_image *image, const char *name, LLVMOrcExecutorAddress *address) {
  return jit_check(LLVMOrcLLJITLookup(image->linker, address, name), "linking", &image->failure);
}

static bool add_objects(jit_image *image, rt_bytes objects) {
  rt_reader in = {.rest = objects};
  while (in.rest.size && !in.failed)
    if (!add_object(image, rt_take_block(&in))) return false;
  return true;
}

bool jit_link(jit_image *image, rt_bytes objects, const char *name, frit_error **error) {
  LLVMOrcExecutorAddress run = 0, scratch = 0;
  if (!open_linker(image) || !add_objects(image, objects) ||
      !look_up(image, JIT_SYMBOL "_run", &run) || !look_up(image, JIT_SYMBOL "_scratch", &scratch))
    return rt_fail_like(error, image->failure);
  for (rt_reader in = {.rest = objects}; in.rest.size && !in.failed && jit_wants_symbols();)
    jit_list_for_perf(image->linker, rt_take_block(&in), name);
  image->run = (rt_entry_fn *)run;           // NOLINT(performance-no-int-to-ptr)
  image->scratch = (rt_scratch_fn *)scratch; // NOLINT(performance-no-int-to-ptr)
  return true;
}

void jit_unlink(jit_image *image) {
  if (image->linker) LLVMConsumeError(LLVMOrcDisposeLLJIT(image->linker));
  frit_error_free(image->failure);
}
