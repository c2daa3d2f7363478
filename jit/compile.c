/* frit_compile. */
#include "jit/code.h"

frit_executable *jit_compile(jit_job *job, rt_bytes settings) {
  if (!jit_lower(job, FRIT_STAGE_LLVM) || !jit_describe(job) || !jit_generate(job, LLVMObjectFile))
    return NULL;
  jit_archive archive = {.settings = settings,
                         .signature = rt_bytes_of(&job->encoded_signature),
                         .object = jit_output(job)};
  frit_executable *executable = jit_open(&archive, job->source, job->options, job->error);
  for (int phase = 0; executable && phase < FRIT_PHASE_LINK; phase++)
    jit_code_of(executable)->seconds[phase] = job->seconds[phase];
  return executable;
}

frit_executable *jit_compile_trial(const frit_computation *computation, const frit_options *options,
                                   jit_trial *trial, frit_error **error) {
  jit_job job;
  rt_text settings = {0};
  frit_executable *executable = NULL;
  if (jit_begin(&job, computation, options, error) &&
      rt_check_features(job.target.features, error)) {
    job.trial = trial;
    jit_encode_settings(&settings, &job.options->code);
    /* These two shape the code, so they tell cache entries apart. A loader brings its own. */
    rt_put_word(&settings, job.options->interrupt != NULL);
    rt_put_word(&settings, jit_fails_callbacks(job.options));
    if (settings.failed)
      rt_fail_memory(error);
    else if (job.options->cache_directory && !trial)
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
