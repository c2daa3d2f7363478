/* What a frit_options holds. */
#ifndef FRIT_RUNTIME_OPTIONS_H
#define FRIT_RUNTIME_OPTIONS_H

#include "runtime/memory.h"

#include <frit/runtime.h>

typedef struct rt_threading {
  int threads;
  bool keep_blas_threads;
  frit_parallel_for_fn *parallel_for; /* NULL for frit's own pool */
  void *context;
} rt_threading;

typedef struct rt_handler {
  const char *target;
  frit_custom_call_fn *function;
  void *context;
} rt_handler;

typedef RT_VECTOR(size_t) rt_indices;

enum { RT_OLDEST_ARCHITECTURE = 80 };

typedef struct rt_typical_size {
  const char *name;
  int64_t size;
} rt_typical_size;

typedef struct rt_strides {
  bool is_result;
  size_t index;
  frit_dims bytes;
} rt_strides;

/* The choices that change the machine code. */
typedef struct rt_code_options {
  const char *cpu;  /* NULL for native */
  int architecture; /* of a GPU, as in sm_80; 0 for kernels on the CPU */
  bool unfused, fast_math, profiles, checks_nans;
  rt_indices column_major_parameters, column_major_results;
  rt_indices in_place;                      /* a parameter, then its result, for each pair */
  RT_VECTOR(rt_typical_size) typical_sizes; /* the last one for a name counts */
  RT_VECTOR(rt_strides) strides;            /* likewise for an array */
} rt_code_options;

/* A zeroed struct is the defaults. */
struct frit_options {
  rt_arena arena;
  frit_error *error;
  rt_threading threading;
  RT_VECTOR(rt_handler) handlers; /* the last one for a target counts */
  const volatile int *interrupt;
  rt_code_options code;
  int gpu; /* as in cuda:0 */
  const char *cache_directory, *libdevice;
};

/* Whether a setter should go on. */
bool rt_options_writable(const frit_options *options);

/* A copy of `string` that the options own. NULL for NULL, or with the failure recorded. */
const char *rt_options_string(frit_options *options, const char *string);

/* The options to read: the defaults for NULL. NULL after reporting the mistake that they hold. */
const frit_options *rt_options_check(const frit_options *options, frit_error **error);

#endif
