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

static char *print_stage(const jit_job *job, frit_stage stage, bool dot, const int64_t *sizes) {
  const jit_unit *unit = jit_is_for_gpu(job) ? &job->gpu.unit : job->units;
  void (*print)(rt_text *, const ir_function *) = dot ? ir_print_dot : ir_print_with_origins;
  rt_text text = {0};
  switch (stage) {
  case FRIT_STAGE_BUILT: print(&text, job->source); break;
  case FRIT_STAGE_OPTIMIZED: print(&text, job->optimized); break;
  case FRIT_STAGE_FUSED:
    if (dot)
      plan_print_dot(&text, job->plan);
    else
      plan_print(&text, job->plan, sizes);
    break;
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
  char *text = going ? print_stage(&job, stage, dot, NULL) : NULL;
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

/* A size for each of the job's dimensions, of which open strides are left at 0. */
static const int64_t *checked_sizes(jit_job *job, frit_dims given) {
  size_t count = job->source->dimensions.count;
  bool is_valid = given.count == count && (given.items || !count);
  for (size_t d = 0; is_valid && d < count; d++)
    is_valid = given.items[d] >= 0 && given.items[d] <= IR_MAX_BYTES;
  int64_t *sizes = is_valid ? RT_NEW(&job->arena, int64_t, job->dimensions.count) : NULL;
  if (!is_valid)
    rt_fail(job->error, FRIT_ERROR_ARGUMENT, "%s needs a size from 0 to 2^48 for each of %s",
            job->source->name, ir_extents_text(ir_dimensions(job->source)).text);
  if (!sizes) rt_fail_memory(job->error);
  for (size_t d = 0; sizes && d < count; d++) sizes[d] = given.items[d];
  return sizes && ir_check_conditions(job->source, sizes, job->error) ? sizes : NULL;
}

char *frit_dump_sized(const frit_computation *computation, const frit_options *options,
                      frit_dims sizes, frit_error **error) {
  jit_job job;
  const int64_t *all =
      jit_begin(&job, computation, options, error) ? checked_sizes(&job, sizes) : NULL;
  char *text = all && jit_lower(&job, FRIT_STAGE_FUSED)
                   ? print_stage(&job, FRIT_STAGE_FUSED, false, all)
                   : NULL;
  jit_end(&job);
  return text;
}

char *frit_dump_dot(const frit_computation *computation, const frit_options *options,
                    frit_stage stage, frit_error **error) {
  return dump(computation, options, stage, true, NULL, error);
}
