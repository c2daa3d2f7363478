/* The steps of a compile. */
#include "jit/pipeline.h"

#include "ir/passes.h"
#include "runtime/clock.h"
#include "runtime/pool.h"
#include <sys/param.h>

#include <llvm-c/Core.h>
#include <string.h>

static bool check_in_place(jit_job *job, size_t parameter, size_t result, const bool *is_taken) {
  const ir_function *source = job->source;
  if (parameter >= source->parameters.count || result >= source->results.count)
    return rt_fail(job->error, FRIT_ERROR_ARGUMENT,
                   "parameter %zu and result %zu are declared in place, but %s has %zu and %zu",
                   parameter, result, source->name, source->parameters.count,
                   source->results.count);
  ir_shape from = source->parameters.items[parameter]->shape,
           to = source->results.items[result]->shape;
  if (!ir_shape_equal(from, to))
    return rt_fail(job->error, FRIT_ERROR_SHAPE,
                   "parameter %zu and result %zu are declared in place, but are %s and %s",
                   parameter, result, ir_shape_text(from).text, ir_shape_text(to).text);
  if (!job->parameters[parameter].bytes.count != !job->results[result].bytes.count)
    return rt_fail(job->error, FRIT_ERROR_ARGUMENT,
                   "parameter %zu and result %zu are declared in place, but only one has strides",
                   parameter, result);
  return job->in_place[result] == (int64_t)parameter ||
         (job->in_place[result] < 0 && !is_taken[parameter]) ||
         rt_fail(job->error, FRIT_ERROR_ARGUMENT,
                 "parameter %zu or result %zu is declared in place twice", parameter, result);
}

static bool find_in_place(jit_job *job, rt_indices pairs) {
  bool *is_taken = RT_NEW(&job->arena, bool, job->source->parameters.count);
  job->in_place = RT_NEW(&job->arena, int64_t, job->source->results.count);
  if (!is_taken || !job->in_place) return rt_fail_memory(job->error);
  for (size_t i = 0; i < job->source->results.count; i++) job->in_place[i] = -1;
  for (size_t i = 0; i + 1 < pairs.count; i += 2) {
    if (!check_in_place(job, pairs.items[i], pairs.items[i + 1], is_taken)) return false;
    is_taken[pairs.items[i]] = true;
    job->in_place[pairs.items[i + 1]] = (int64_t)pairs.items[i];
  }
  return true;
}

static bool find_typical_sizes(jit_job *job) {
  ir_extents dimensions = ir_dimensions(job->source);
  job->typical_sizes = RT_NEW(&job->arena, int64_t, job->dimensions.count);
  if (!job->typical_sizes) return rt_fail_memory(job->error);
  for (size_t i = 0; i < job->options->code.typical_sizes.count; i++) {
    rt_typical_size given = job->options->code.typical_sizes.items[i];
    size_t d = 0;
    while (d < dimensions.count && strcmp(ir_dimension_name(dimensions.items[d]), given.name) != 0)
      d++;
    if (d == dimensions.count)
      return rt_fail(job->error, FRIT_ERROR_ARGUMENT,
                     "%s is given a typical size, but is not a run-time dimension of %s",
                     given.name, job->source->name);
    job->typical_sizes[d] = given.size;
  }
  return true;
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
  job->gpu.target = jit_gpu_target(code->architecture);
  return jit_find_storage(job) && find_in_place(job, code->in_place) && find_typical_sizes(job) &&
         jit_find_target(code->cpu, &job->target, error);
}

void jit_end(jit_job *job) {
  for (size_t i = 0; i < job->unit_count; i++) jit_close_unit(&job->units[i], &job->target);
  jit_close_unit(&job->gpu.unit, &job->gpu.target);
  rt_release(job->gpu.constants.bytes);
  if (job->plan) plan_free(job->plan);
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
  ir_function *checked = job->options->code.checks_nans ? ir_check_nans(job->source, job->error)
                                                        : ir_retain(job->source);
  ir_function *stored = checked ? jit_apply_storage(job, checked) : NULL;
  ir_release(checked);
  job->optimized = stored ? ir_optimize(stored, !jit_is_for_gpu(job), job->error) : NULL;
  ir_release(stored);
  return job->optimized && jit_settle_callbacks(job);
}

static bool make_plan(jit_job *job) {
  lower_options options = {.machine = jit_is_for_gpu(job)
                                          ? machine_for_gpu()
                                          : machine_for(job->target.isa, job->target.caches),
                           .fuse = !job->options->code.unfused && !job->options->code.checks_nans,
                           .profiles = job->options->code.profiles,
                           .fast_math = job->options->code.fast_math,
                           .polls = job->options->interrupt != NULL,
                           .in_place = job->in_place,
                           .strides = job->options->code.strides.count ? job->strides : NULL,
                           .dimensions = jit_dimensions(job),
                           .typical_sizes = job->typical_sizes};
  jit_trial *trial = job->trial;
  if (trial && trial->adjust) trial->adjust(trial->context, &options.machine);
  if (trial) options.picker = (lower_picker){trial->pick, trial->context};
  job->plan = plan_create(job->optimized, &options, job->error);
  if (trial && job->plan) trial->report = plan_report(job->plan);
  return job->plan;
}

/* A host's own threads may have too little stack for LLVM. */
static size_t count_units(const jit_job *job) {
  const rt_threading *threading = &job->options->threading;
  size_t count = plan_module_count(job->plan, JIT_MOST_UNITS);
  if (!job->may_split || threading->parallel_for || count == 1) return 1;
  return MIN(count, (size_t)(threading->threads ? threading->threads : rt_available_cpus()));
}

static bool emit_both(jit_job *job) {
  job->unit_count = 1;
  return jit_open_unit(job->units, &job->target, job->readable, job->error) &&
         jit_open_unit(&job->gpu.unit, &job->gpu.target, job->readable, job->error) &&
         emit_for_gpu(job->plan, JIT_SYMBOL, job->units->module, job->gpu.unit.module,
                      &job->gpu.constants, job->error);
}

static bool emit(jit_job *job) {
  if (jit_is_for_gpu(job)) return emit_both(job);
  LLVMModuleRef modules[JIT_MOST_UNITS];
  job->unit_count = count_units(job);
  for (size_t i = 0; i < job->unit_count; i++) {
    if (!jit_open_unit(&job->units[i], &job->target, job->readable, job->error)) return false;
    modules[i] = job->units[i].module;
  }
  return emit_modules(job->plan, JIT_SYMBOL, modules, job->unit_count, job->error);
}

/* Optimising or generating, for every unit. */
typedef struct unit_step {
  jit_job *job;
  bool generates;
  LLVMCodeGenFileType type;
  atomic_size_t next;
} unit_step;

static void take_units(void *task, size_t worker) {
  unit_step *step = task;
  (void)worker;
  for (size_t i = step->next++; i < step->job->unit_count; i = step->next++) {
    if (step->generates)
      jit_generate_unit(&step->job->units[i], step->type);
    else
      jit_optimize_unit(&step->job->units[i], &step->job->target);
  }
}

static bool for_all_units(unit_step *step) {
  jit_job *job = step->job;
  if (job->unit_count > 1)
    rt_pool_run(job->unit_count, take_units, step);
  else
    take_units(step, 0);
  for (size_t i = 0; i < job->unit_count; i++)
    if (job->units[i].failure) return rt_fail_like(job->error, job->units[i].failure);
  return true;
}

static bool optimize_units(jit_job *job) {
  if (jit_is_for_gpu(job)) jit_optimize_unit(&job->gpu.unit, &job->gpu.target);
  if (job->gpu.unit.failure) return rt_fail_like(job->error, job->gpu.unit.failure);
  return for_all_units(&(unit_step){.job = job});
}

bool jit_lower(jit_job *job, frit_stage stage) {
  job->phase_start = rt_seconds();
  if (stage == FRIT_STAGE_BUILT) return true;
  if (!timed(job, FRIT_PHASE_OPTIMIZE, optimize(job))) return false;
  if (stage == FRIT_STAGE_OPTIMIZED) return true;
  if (!timed(job, FRIT_PHASE_PLAN, make_plan(job))) return false;
  if (stage == FRIT_STAGE_FUSED) return true;
  return timed(job, FRIT_PHASE_EMIT, emit(job)) &&
         timed(job, FRIT_PHASE_PASSES, optimize_units(job));
}

bool jit_generate(jit_job *job, LLVMCodeGenFileType type) {
  return timed(job, FRIT_PHASE_CODEGEN,
               for_all_units(&(unit_step){.job = job, .generates = true, .type = type}));
}

rt_bytes jit_output(const jit_job *job, size_t unit) {
  LLVMMemoryBufferRef output = job->units[unit].output;
  return (rt_bytes){LLVMGetBufferStart(output), LLVMGetBufferSize(output)};
}
