/* The life of options, and the setters that matter at run time. */
#include "runtime/options.h"

#include "runtime/config.h"
#include "runtime/cuda/driver.h"
#include "runtime/error.h"

#include <stdlib.h>
#include <string.h>

/* NULL would mean the defaults, and so would lose the caller's choices without a word. */
static const frit_options unallocated;

const char *frit_version(void) { return RT_VERSION; }

frit_options *frit_options_new(void) {
  frit_options *options = rt_allocate(sizeof *options);
  if (!options) return (frit_options *)&unallocated;
  *options = (frit_options){0};
  return options;
}

void frit_options_free(frit_options *options) {
  if (!options || options == &unallocated) return;
  frit_error_free(options->error);
  rt_arena_release(&options->arena);
  rt_release(options);
}

bool rt_options_writable(const frit_options *options) {
  return options && options != &unallocated && !options->error;
}

const char *rt_options_string(frit_options *options, const char *string) {
  if (!string) return NULL;
  const char *copy = rt_arena_string(&options->arena, string, strlen(string));
  if (!copy) rt_fail_memory(&options->error);
  return copy;
}

const frit_options *rt_options_check(const frit_options *options, frit_error **error) {
  static const frit_options defaults;
  if (!options) return &defaults;
  if (rt_options_writable(options)) return options;
  if (options->error)
    rt_fail_like(error, options->error);
  else
    rt_fail_memory(error);
  return NULL;
}

/* The number that follows `prefix` and ends `name`, or -1. */
static int number_after(const char *name, const char *prefix) {
  enum { MOST_DIGITS = 3 };
  if (strncmp(name, prefix, strlen(prefix)) != 0) return -1;
  name += strlen(prefix);
  size_t digits = strspn(name, "0123456789");
  return digits && digits <= MOST_DIGITS && !name[digits] ? (int)strtol(name, NULL, 10) : -1;
}

void frit_options_set_device(frit_options *options, const char *device) {
  if (!rt_options_writable(options)) return;
  options->gpu = options->code.architecture = 0;
  if (!device || strcmp(device, "cpu") == 0) return;
  int gpu = strcmp(device, "cuda") == 0 ? 0 : number_after(device, "cuda:");
  int architecture = gpu >= 0 ? RT_OLDEST_ARCHITECTURE : number_after(device, "sm_");
  options->gpu = gpu > 0 ? gpu : 0;
  options->code.architecture = architecture;
  if (architecture < RT_OLDEST_ARCHITECTURE || gpu >= RT_MOST_GPUS)
    rt_fail(
        &options->error, FRIT_ERROR_ARGUMENT,
        "unknown device \"%s\"; the choices are cpu, cuda, cuda:0 to cuda:%d, and sm_%d or later",
        device, RT_MOST_GPUS - 1, RT_OLDEST_ARCHITECTURE);
}

void frit_options_set_threads(frit_options *options, int count) {
  if (!rt_options_writable(options)) return;
  options->threading.threads = count;
  if (count < 0 || count > FRIT_MAX_THREADS)
    rt_fail(&options->error, FRIT_ERROR_ARGUMENT, "the thread count must be from 0 to %d, got %d",
            FRIT_MAX_THREADS, count);
}

void frit_options_set_keep_blas_threads(frit_options *options, bool keep) {
  if (rt_options_writable(options)) options->threading.keep_blas_threads = keep;
}

void frit_options_set_parallel_for(frit_options *options, frit_parallel_for_fn *parallel_for,
                                   void *context) {
  if (!rt_options_writable(options)) return;
  options->threading.parallel_for = parallel_for;
  options->threading.context = context;
}

void frit_options_set_interrupt_flag(frit_options *options, const volatile int *flag) {
  if (rt_options_writable(options)) options->interrupt = flag;
}

void frit_options_set_custom_call(frit_options *options, const char *target,
                                  frit_custom_call_fn *handler, void *context) {
  if (!rt_options_writable(options)) return;
  if (!target || !handler) {
    rt_fail(&options->error, FRIT_ERROR_ARGUMENT, "a custom call's %s is NULL",
            target ? "handler" : "target");
    return;
  }
  rt_handler added = {rt_options_string(options, target), handler, context};
  if (!RT_PUSH(&options->arena, &options->handlers, added)) rt_fail_memory(&options->error);
}
