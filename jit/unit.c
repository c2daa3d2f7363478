/* LLVM's part of a compile. */
#include "jit/unit.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/Core.h>
#include <llvm-c/Transforms/PassBuilder.h>

/* Without a handler, LLVM prints its diagnostics, and exits on an error. */
static void note_diagnostic(LLVMDiagnosticInfoRef diagnostic, void *context) {
  jit_unit *unit = context;
  if (!unit->diagnosis && LLVMGetDiagInfoSeverity(diagnostic) == LLVMDSError)
    unit->diagnosis = LLVMGetDiagInfoDescription(diagnostic);
}

bool jit_open_unit(jit_unit *unit, const jit_target *target, bool readable, frit_error **error) {
  unit->machine = jit_borrow_machine(target, error);
  if (!unit->machine) return false;
  unit->context = LLVMContextCreate();
  LLVMContextSetDiagnosticHandler(unit->context, note_diagnostic, unit);
  LLVMContextSetDiscardValueNames(unit->context, !readable);
  unit->module = LLVMModuleCreateWithNameInContext("frit", unit->context);
  char *triple = LLVMGetTargetMachineTriple(unit->machine);
  LLVMSetTarget(unit->module, triple);
  LLVMDisposeMessage(triple);
  LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(unit->machine);
  LLVMSetModuleDataLayout(unit->module, layout);
  LLVMDisposeTargetData(layout);
  return true;
}

void jit_close_unit(jit_unit *unit, const jit_target *target) {
  if (unit->output) LLVMDisposeMemoryBuffer(unit->output);
  if (unit->context) LLVMContextDispose(unit->context); /* and with it the module */
  if (unit->machine) jit_return_machine(target, unit->machine);
  LLVMDisposeMessage(unit->diagnosis);
  frit_error_free(unit->failure);
}

void jit_run_passes(jit_unit *unit, const char *passes) {
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  LLVMErrorRef failure = LLVMRunPasses(unit->module, passes, unit->machine, options);
  LLVMDisposePassBuilderOptions(options);
  jit_check(failure, "optimising", &unit->failure);
}

void jit_optimize_unit(jit_unit *unit, const jit_target *target) {
  const char *tuning = jit_tuning(target);
  for (LLVMValueRef f = LLVMGetFirstFunction(unit->module); f; f = LLVMGetNextFunction(f))
    if (!LLVMIsDeclaration(f)) LLVMAddTargetDependentFunctionAttr(f, "tune-cpu", tuning);
  char *message = NULL;
  if (LLVMVerifyModule(unit->module, LLVMReturnStatusAction, &message)) {
    jit_fail(message, "verifying the module", &unit->failure);
    return;
  }
  LLVMDisposeMessage(message);
  jit_run_passes(unit, target->architecture ? EMIT_GPU_PASSES : EMIT_PASSES);
}

void jit_generate_unit(jit_unit *unit, LLVMCodeGenFileType type) {
  char *message = NULL;
  bool failed = LLVMTargetMachineEmitToMemoryBuffer(unit->machine, unit->module, type, &message,
                                                    &unit->output);
  if (!failed && unit->diagnosis) message = LLVMCreateMessage(unit->diagnosis);
  if (message) jit_fail(message, "generating code", &unit->failure);
}
