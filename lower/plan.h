/* The plan: how an optimised function is run. */
#ifndef FRIT_LOWER_PLAN_H
#define FRIT_LOWER_PLAN_H

#include "lower/fuse/graph.h"

typedef enum plan_memory {
  IN_SCRATCH,
  IN_ARGUMENT,
  IN_RESULT,
  IN_CONSTANT,
  /* Of a callee that is kept apart: wherever the present call has them. */
  IN_CALL_OPERAND,
  IN_CALL_RESULT
} plan_memory;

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

typedef struct size_range {
  int64_t low, high, typical;
} size_range;

enum { MOST_VERSIONS = 12 };

struct lower_plan {
  rt_arena arena;
  rt_arena drafts; /* for the candidates of one kernel's schedule */
  jmp_buf escape;
  lower_options options;
  ir_function *function;
  plan_region *main;
  RT_VECTOR(plan_kernel *) kernels; /* by number: all that the entry point calls */
  RT_VECTOR(plan_slot) slots;
  /* A plan for any sizes has others that go before it, each for sizes within its `ranges`. */
  lower_plan *versions[MOST_VERSIONS];
  size_t version_count;
  const size_range *ranges; /* by dimension */
  size_t first_kernel;      /* added to their numbers, so that no two versions share one */
  rt_table callees;         /* the region of each that is kept apart */
};

static inline const lower_machine *plan_machine(const lower_plan *plan) {
  return &plan->options.machine;
}

/* The versions in the order in which they are tried, and then `plan`; NULL after that. */
static inline const lower_plan *plan_version(const lower_plan *plan, size_t i) {
  return i < plan->version_count ? plan->versions[i] : i == plan->version_count ? plan : NULL;
}

/* plan.c: a plan with no versions. */
lower_plan *plan_one(const ir_function *optimized, const lower_options *options,
                     frit_error **error);

/* modules.c: rough instructions. */
double kernel_code(const lower_plan *plan, const plan_kernel *kernel);

/* buffers.c: gives a buffer to each array that outlives its kernel. */
void plan_buffers(lower_plan *plan);

/* overwrite.c: the first value in memory of the chain of updates that ends in `value`. */
const plan_value *chain_start(const plan_value *value);

/* Whether the two, of one region whose kernels are scheduled, may be the same buffer. */
bool can_write_over(const plan_value *result, const plan_value *old);

/* Whether a result that is declared in place has to be made in scratch, and copied at the end. */
bool is_copied_last(const lower_plan *plan, size_t result);

static inline int64_t declared_parameter(const lower_options *options, size_t result) {
  return options->in_place ? options->in_place[result] : -1;
}

/* modules.c: for each kernel, which of `count` modules has its code. */
size_t *plan_modules(const lower_plan *plan, size_t count, rt_arena *arena);

/* table.c: at `sizes`, or if that is NULL, at those that the plan was made for. */
void print_kernel_table(rt_text *text, const lower_plan *plan, const int64_t *sizes);

/* What runs a kernel that is not generated loops. */
strategy call_strategy(const plan_kernel *kernel);

/* Whether a kernel only copies an argument to a result, so that it may have nothing to do. */
bool is_identity_kernel(const plan_kernel *kernel);

#endif
