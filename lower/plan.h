/* The plan: how an optimised function is run. */
#ifndef FRIT_LOWER_PLAN_H
#define FRIT_LOWER_PLAN_H

#include "lower/fuse/graph.h"

typedef enum plan_memory { IN_SCRATCH, IN_ARGUMENT, IN_RESULT, IN_CONSTANT } plan_memory;

/* A whole array in memory. Values that update one another in place share it. */
struct plan_buffer {
  plan_memory memory;
  size_t index; /* of the argument, result or scratch slot */
  const ir_value *value;
  size_t first_step, last_step;
};

/* Room in the scratch block, used by one buffer after another. */
typedef struct plan_slot {
  int64_t bytes;
  ir_extents times; /* run-time dimensions that multiply `bytes` */
} plan_slot;

struct lower_plan {
  rt_arena arena;
  rt_arena drafts; /* for the candidates of one kernel's schedule */
  jmp_buf escape;
  lower_options options;
  ir_function *function;
  plan_region *main;
  RT_VECTOR(plan_kernel *) kernels; /* by number: all that the entry point calls */
  RT_VECTOR(plan_slot) slots;
};

static inline const lower_machine *plan_machine(const lower_plan *plan) {
  return &plan->options.machine;
}

/* buffers.c: gives a buffer to each array that outlives its kernel. */
void plan_buffers(lower_plan *plan);

/* What runs a kernel that is not generated loops. */
strategy call_strategy(const plan_kernel *kernel);

/* Whether a kernel only copies an argument to a result, so that it may have nothing to do. */
bool is_identity_kernel(const lower_plan *plan, const plan_kernel *kernel);

#endif
