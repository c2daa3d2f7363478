/* An executable: machine code, its signature, and the host's choices for running it. */
#ifndef FRIT_RUNTIME_EXECUTABLE_H
#define FRIT_RUNTIME_EXECUTABLE_H

#include "runtime/cuda/program.h"
#include "runtime/options.h"
#include "runtime/profile.h"
#include "runtime/scratch.h"
#include "runtime/signature.h"

#include <frit/run.h>

/* What keeps the code in memory. Its maker puts this at the start of a larger struct. */
typedef struct rt_owner {
  void (*release)(struct rt_owner *owner);
} rt_owner;

struct frit_executable {
  rt_entry_fn *run;
  rt_scratch_fn *scratch;
  rt_signature signature;
  rt_threading threading;        /* with a thread count of at least 1 */
  rt_handler *handlers;          /* one for each of the signature's targets */
  const volatile int *interrupt; /* never NULL */
  rt_shelf *shelf;               /* a run changes only this and the profile */
  rt_profile *profile;
  rt_owner *owner;        /* NULL for ahead-of-time code */
  rt_gpu_program *on_gpu; /* NULL if the kernels run on the CPU */
  rt_arena arena;
};

/* An executable that has no code yet, after checking that this machine and these options can run
 * code with this signature. */
frit_executable *rt_executable_new(rt_bytes signature, rt_dimension_fn *dimension,
                                   const frit_options *options, frit_error **error);

/* Whether frit_run_sized would accept these sizes. */
bool rt_check_sizes(const frit_executable *executable, frit_dims sizes, frit_error **error);

/* frit_run_sized on arrays in the memory of the executable's GPU. Unless it `waits`, it only queues
 * the work. */
bool rt_run_on_gpu(const frit_executable *executable, frit_dims sizes, const void *const *args,
                   void *const *results, void *stream, bool waits, frit_error **error);

#endif
