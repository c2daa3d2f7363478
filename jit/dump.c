/* The stages of a compile as text. */
#include "jit/pipeline.h"

#include "ir/print.h"

#include <llvm-c/Core.h>
#include <string.h>

const char *frit_stage_name(frit_stage stage) {
  static const char *const names[] = {"built", "optimized", "fused", "llvm", "asm"};
  return (size_t)stage < COUNT_OF(names) ? names[stage] : NULL;
}

static bool check_stage(frit_stage stage, bool dot, frit_error **error) {
  if (!frit_stage_name(stage))
    return rt_fail(error, FRIT_ERROR_ARGUMENT, "%d is not a stage", (int)stage);
  return !dot || stage <= FRIT_STAGE_FUSED ||
         rt_fail(error, FRIT_ERROR_ARGUMENT,
                 "the %s stage has no graph; built, optimized and fused do",
                 frit_stage_name(stage));
}

static char *print_stage(const jit_job *job, frit_stage stage, bool dot) {
  const jit_unit *unit = jit_is_for_gpu(job) ? &job->gpu.unit : job->units;
  rt_text text = {0};
  switch (stage) {
  case FRIT_STAGE_BUILT: (dot ? ir_print_dot : ir_print)(&text, job->source); break;
  case FRIT_STAGE_OPTIMIZED: (dot ? ir_print_dot : ir_print)(&text, job->optimized); break;
  case FRIT_STAGE_FUSED: (dot ? plan_print_dot : plan_print)(&text, job->plan); break;
  case FRIT_STAGE_LLVM: {
    char *module = LLVMPrintModuleToString(unit->module);
    rt_text_append(&text, module, strlen(module));
    LLVMDisposeMessage(module);
    break;
  }
  case FRIT_STAGE_ASM:
    rt_text_append(&text, LLVMGetBufferStart(unit->output), LLVMGetBufferSize(unit->output));
    break;
  }
  return rt_text_finish(&text, job->error);
}

static bool generate_assembly(jit_job *job) {
  return jit_is_for_gpu(job) ? jit_generate_ptx(job, false) : jit_generate(job, LLVMAssemblyFile);
}

static char *dump(const frit_computation *computation, const frit_options *options,
                  frit_stage stage, bool dot, jit_trial *trial, frit_error **error) {
  jit_job job;
  bool going = jit_begin(&job, computation, options, error) && check_stage(stage, dot, error);
  job.readable = true;
  job.trial = trial;
  going = going && jit_lower(&job, stage) && (stage != FRIT_STAGE_ASM || generate_assembly(&job));
  char *text = going ? print_stage(&job, stage, dot) : NULL;
  jit_end(&job);
  return text;
}

char *jit_dump_trial(const frit_computation *computation, const frit_options *options,
                     frit_stage stage, jit_trial *trial, frit_error **error) {
  return dump(computation, options, stage, false, trial, error);
}

char *frit_dump(const frit_computation *computation, const frit_options *options, frit_stage stage,
                frit_error **error) {
  return dump(computation, options, stage, false, NULL, error);
}

char *frit_dump_dot(const frit_computation *computation, const frit_options *options,
                    frit_stage stage, frit_error **error) {
  return dump(computation, options, stage, true, NULL, error);
}
