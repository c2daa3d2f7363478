/* frit_compile. */
#include "jit/code.h"

frit_executable *jit_compile(jit_job *job, rt_bytes settings) {
  job->may_split = true;
  if (!jit_lower(job, FRIT_STAGE_LLVM) || !jit_generate_ptx(job, true) || !jit_describe(job) ||
      !jit_generate(job, LLVMObjectFile))
    return NULL;
  rt_text objects = {0};
  for (size_t i = 0; i < job->unit_count; i++) rt_put_block(&objects, jit_output(job, i));
  jit_archive archive = {.settings = settings,
                         .signature = rt_bytes_of(&job->encoded_signature),
                         .object = rt_bytes_of(&objects)};
  frit_executable *executable =
      objects.failed ? NULL : jit_open(&archive, job->source, job->options, job->error);
  if (objects.failed) rt_fail_memory(job->error);
  rt_release(objects.bytes);
  for (int phase = 0; executable && phase < FRIT_PHASE_LINK; phase++)
    jit_code_of(executable)->seconds[phase] = job->seconds[phase];
  return executable;
}

/* Asked first, so that nobody waits for a compile whose code cannot run. */
static bool can_run(const jit_job *job) {
  return rt_check_features(job->target.features, job->error) &&
         (!jit_is_for_gpu(job) ||
          rt_open_gpu(job->options->gpu, job->gpu.target.architecture, job->error));
}

/* Code that reports source lines is not kept, since the cache's key may lack them. */
static bool is_cached(const jit_job *job) {
  const rt_code_options *code = &job->options->code;
  return job->options->cache_directory && !code->profiles && !code->checks_nans;
}

frit_executable *jit_compile_trial(const frit_computation *computation, const frit_options *options,
                                   jit_trial *trial, frit_error **error) {
  jit_job job;
  rt_text settings = {0};
  frit_executable *executable = NULL;
  if (jit_begin(&job, computation, options, error) && can_run(&job)) {
    job.trial = trial;
    jit_encode_settings(
        &settings, &job.options->code,
        (jit_host_choices){job.options->interrupt != NULL, jit_fails_callbacks(job.options)});
    if (settings.failed)
      rt_fail_memory(error);
    else if (is_cached(&job) && !trial)
      executable = jit_compile_cached(&job, rt_bytes_of(&settings));
    else
      executable = jit_compile(&job, rt_bytes_of(&settings));
  }
  rt_release(settings.bytes);
  jit_end(&job);
  return executable;
}

frit_executable *frit_compile(const frit_computation *computation, const frit_options *options,
                              frit_error **error) {
  return jit_compile_trial(computation, options, NULL, error);
}
