/* The services of abi.h, and the state of one run that they share. */
#ifndef FRIT_RUNTIME_SERVICES_H
#define FRIT_RUNTIME_SERVICES_H

#include "runtime/abi.h"
#include "runtime/options.h"
#include "runtime/profile.h"

/* What a service returns after it has reported an error. */
enum { RT_FAILED = 1 };

/* `services` comes first, so the pointer that compiled code passes back leads here. */
typedef struct rt_run {
  rt_services services;
  const rt_threading *threading;
  const rt_handler *handlers;
  size_t handler_count;
  frit_error **error;
  rt_stopwatch *stopwatch;
  const struct rt_queue *queue; /* NULL unless the kernels run on a GPU */
} rt_run;

static inline const rt_run *rt_run_of(const rt_services *services) {
  return (const rt_run *)services;
}

/* A kernel's `worker` is also below `count`. */
void rt_parallel(const rt_services *services, rt_kernel_fn *kernel, const void *context,
                 int64_t count, int64_t grain);

int32_t rt_library(const rt_services *services, const rt_library_call *call, void *const *buffers,
                   void *workspace);

int32_t rt_custom(const rt_services *services, const char *target, const char *config,
                  const rt_array *arrays, int64_t operand_count, int64_t result_count);

/* The run that a custom call in progress belongs to. */
const rt_run *rt_run_of_invocation(const frit_invocation *invocation);

/* print.c */
frit_custom_call_fn rt_handle_print;

/* library/handlers.c */
frit_custom_call_fn rt_handle_eig, rt_handle_schur, rt_handle_hessenberg, rt_handle_tridiagonal,
    rt_handle_pivoted_qr;

/* The options' handler for `target`, or else the built-in one, or NULL. */
const rt_handler *rt_find_handler(const frit_options *options, const char *target);

#endif
