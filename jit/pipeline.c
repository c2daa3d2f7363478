/* The steps of a compile. */
#include "jit/pipeline.h"

#include "ir/passes.h"
#include "runtime/clock.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/Core.h>
#include <llvm-c/Transforms/PassBuilder.h>

static bool *flags_for(jit_job *job, rt_indices indices, size_t count, const char *kind) {
  bool *flags = RT_NEW(&job->arena, bool, count);
  if (!flags) rt_fail_memory(job->error);
  for (size_t i = 0; flags && i < indices.count; i++) {
    if (indices.items[i] >= count) {
      rt_fail(job->error, FRIT_ERROR_ARGUMENT, "%s %zu is declared column-major, but %s has %zu",
              kind, indices.items[i], job->source->name, count);
      return NULL;
    }
    flags[indices.items[i]] = true;
  }
  return flags;
}

bool jit_begin(jit_job *job, const frit_computation *computation, const frit_options *options,
               frit_error **error) {
  *job = (jit_job){.source = computation, .error = error};
  if (!computation) {
    rt_fail(error, FRIT_ERROR_ARGUMENT, "the computation is NULL");
    return false;
  }
  job->options = rt_options_check(options, error);
  if (!job->options) return false;
  const rt_code_options *code = &job->options->code;
  job->column_major_parameters =
      flags_for(job, code->column_major_parameters, computation->parameters.count, "parameter");
  job->column_major_results =
      flags_for(job, code->column_major_results, computation->results.count, "result");
  return job->column_major_parameters && job->column_major_results &&
         jit_find_target(code->cpu, &job->target, error);
}

void jit_end(jit_job *job) {
  if (job->output) LLVMDisposeMemoryBuffer(job->output);
  if (job->context) LLVMContextDispose(job->context); /* and with it the module */
  if (job->machine) jit_return_machine(&job->target, job->machine);
  if (job->plan) plan_free(job->plan);
  LLVMDisposeMessage(job->diagnosis);
  ir_release(job->optimized);
  rt_release(job->encoded_signature.bytes);
  rt_arena_release(&job->arena);
}

/* Passes on the outcome of a phase, and charges it the time since the one before. */
static bool timed(jit_job *job, frit_phase phase, bool succeeded) {
  double now = rt_seconds();
  job->seconds[phase] += now - job->phase_start;
  job->phase_start = now;
  return succeeded;
}

static bool optimize(jit_job *job) {
  ir_function *stored = jit_apply_storage(job);
  job->optimized = stored ? ir_optimize(stored, job->error) : NULL;
  ir_release(stored);
  return job->optimized && jit_settle_callbacks(job);
}

static bool make_plan(jit_job *job) {
  lower_options options = {.machine = machine_for(job->target.isa, job->target.caches),
                           .fuse = !job->options->code.unfused,
                           .fast_math = job->options->code.fast_math,
                           .polls = job->options->interrupt != NULL,
                           .dimensions = ir_dimensions(job->source)};
  jit_trial *trial = job->trial;
  if (trial && trial->adjust) trial->adjust(trial->context, &options.machine);
  if (trial) options.picker = (lower_picker){trial->pick, trial->context};
  job->plan = plan_create(job->optimized, &options, job->error);
  if (trial && job->plan) trial->report = plan_report(job->plan);
  return job->plan;
}

/* Without a handler, LLVM prints its diagnostics, and exits on an error. */
static void note_diagnostic(LLVMDiagnosticInfoRef diagnostic, void *context) {
  jit_job *job = context;
  if (!job->diagnosis && LLVMGetDiagInfoSeverity(diagnostic) == LLVMDSError)
    job->diagnosis = LLVMGetDiagInfoDescription(diagnostic);
}

static bool open_module(jit_job *job) {
  job->machine = jit_borrow_machine(&job->target, job->error);
  if (!job->machine) return false;
  job->context = LLVMContextCreate();
  LLVMContextSetDiagnosticHandler(job->context, note_diagnostic, job);
  LLVMContextSetDiscardValueNames(job->context, !job->readable);
  job->module = LLVMModuleCreateWithNameInContext("frit", job->context);
  char *triple = LLVMGetTargetMachineTriple(job->machine);
  LLVMSetTarget(job->module, triple);
  LLVMDisposeMessage(triple);
  LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(job->machine);
  LLVMSetModuleDataLayout(job->module, layout);
  LLVMDisposeTargetData(layout);
  return true;
}

static bool emit(jit_job *job) {
  if (!open_module(job) || !emit_module(job->plan, JIT_SYMBOL, job->module, job->error))
    return false;
  const char *tuning = jit_tuning(&job->target);
  for (LLVMValueRef f = LLVMGetFirstFunction(job->module); f; f = LLVMGetNextFunction(f))
    if (!LLVMIsDeclaration(f)) LLVMAddTargetDependentFunctionAttr(f, "tune-cpu", tuning);
  return true;
}

static bool run_passes(jit_job *job) {
  char *message = NULL;
  if (LLVMVerifyModule(job->module, LLVMReturnStatusAction, &message))
    return jit_fail(message, "verifying the module", job->error);
  LLVMDisposeMessage(message);
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  LLVMErrorRef failure = LLVMRunPasses(job->module, EMIT_PASSES, job->machine, options);
  LLVMDisposePassBuilderOptions(options);
  return jit_check(failure, "optimising", job->error);
}

bool jit_lower(jit_job *job, frit_stage stage) {
  job->phase_start = rt_seconds();
  if (stage == FRIT_STAGE_BUILT) return true;
  if (!timed(job, FRIT_PHASE_OPTIMIZE, optimize(job))) return false;
  if (stage == FRIT_STAGE_OPTIMIZED) return true;
  if (!timed(job, FRIT_PHASE_PLAN, make_plan(job))) return false;
  if (stage == FRIT_STAGE_FUSED) return true;
  return timed(job, FRIT_PHASE_EMIT, emit(job)) && timed(job, FRIT_PHASE_PASSES, run_passes(job));
}

bool jit_generate(jit_job *job, LLVMCodeGenFileType type) {
  char *message = NULL;
  bool failed =
      LLVMTargetMachineEmitToMemoryBuffer(job->machine, job->module, type, &message, &job->output);
  if (!failed && job->diagnosis) message = LLVMCreateMessage(job->diagnosis);
  return timed(job, FRIT_PHASE_CODEGEN,
               !message || jit_fail(message, "generating code", job->error));
}

rt_bytes jit_output(const jit_job *job) {
  return (rt_bytes){LLVMGetBufferStart(job->output), LLVMGetBufferSize(job->output)};
}
