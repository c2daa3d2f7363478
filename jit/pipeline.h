/* One compile, from a computation to object code. Running, dumping and ahead-of-time output differ
 * only in where they stop and what they do next. */
#ifndef FRIT_JIT_PIPELINE_H
#define FRIT_JIT_PIPELINE_H

#include "jit/trial.h"
#include "jit/unit.h"
#include "runtime/options.h"
#include "runtime/signature.h"

#include <frit/compile.h>

enum { JIT_PHASE_COUNT = FRIT_PHASE_LINK + 1 };

/* The NAME of abi.h. */
#define JIT_SYMBOL "frit_code"

typedef struct jit_storage {
  bool is_column_major;
  ir_extents bytes; /* the strides that were declared, if any */
} jit_storage;

typedef struct jit_job {
  const ir_function *source;
  const frit_options *options;
  jit_target target;
  jit_storage *parameters, *results;
  ir_extents *strides;             /* as lower_options has them */
  RT_VECTOR(ir_extent) dimensions; /* the source's, then the open strides */
  int64_t *in_place;      /* for each result, the parameter that it is declared to replace, or -1 */
  int64_t *typical_sizes; /* for each run-time dimension; 0 if none is given */
  bool may_split;         /* into several units, for threads to compile */
  bool readable;          /* LLVM's values keep their names */
  jit_trial *trial;       /* NULL outside tests */
  frit_error **error;

  ir_function *optimized;
  lower_plan *plan;
  jit_unit units[JIT_MOST_UNITS]; /* the first has the entry point */
  size_t unit_count;

  /* If the options name a GPU, its kernels are here, and the one unit above is the entry point. */
  struct {
    jit_target target;
    jit_unit unit;
    rt_text constants;
    const char *ptx;
  } gpu;

  rt_signature signature;
  rt_text encoded_signature;

  double seconds[JIT_PHASE_COUNT], phase_start;
  rt_arena arena;
} jit_job;

/* Checks a public call's arguments. jit_end must follow, whether or not it succeeds. */
bool jit_begin(jit_job *job, const frit_computation *computation, const frit_options *options,
               frit_error **error);
void jit_end(jit_job *job);

/* Makes `optimized`, then `plan`, then `units`, as far as `stage` needs. */
bool jit_lower(jit_job *job, frit_stage stage);

/* Gives each unit its `output`. */
bool jit_generate(jit_job *job, LLVMCodeGenFileType type);
rt_bytes jit_output(const jit_job *job, size_t unit);

static inline ir_extents jit_dimensions(const jit_job *job) {
  return (ir_extents){job->dimensions.items, job->dimensions.count};
}

/* storage.c: checks what the options say of the arrays, and sets the fields above for that. */
bool jit_find_storage(jit_job *job);
/* The job's function, on arrays with their axes in the order in which they are stored. */
ir_function *jit_apply_storage(jit_job *job, const ir_function *source);

/* callbacks.c: whether JAX's callbacks have no handler, and if so turning them into failures. */
bool jit_fails_callbacks(const frit_options *options);
bool jit_settle_callbacks(jit_job *job);

/* gpu.c: makes `gpu.ptx`. For code that is to be run, a test's stand-in may do that instead. */
bool jit_generate_ptx(jit_job *job, bool is_to_run);

static inline bool jit_is_for_gpu(const jit_job *job) { return job->options->code.architecture; }

/* formulas.c: fills in the signature's formulas and conditions. */
bool jit_describe_formulas(jit_job *job);

/* describe.c: fills in both forms of the signature, once there is a plan, and any PTX. */
bool jit_describe(jit_job *job);

#endif
