/* What a kernel does, in a user's terms, for profiles and for the fused dump's table. */
#ifndef FRIT_LOWER_SUMMARY_H
#define FRIT_LOWER_SUMMARY_H

#include "lower/plan.h"

/* `each` for every element of an array of `dims`. An amount is the sum of its terms. */
typedef struct summary_term {
  double each;
  ir_extents dims;
} summary_term;

typedef RT_VECTOR(summary_term) summary_amount;

typedef struct kernel_summary {
  summary_amount bytes, flops; /* of one run of the kernel */
  RT_VECTOR(ir_location) sources;
} kernel_summary;

/* `arena` escapes when out of memory. */
kernel_summary summarize_kernel(const plan_kernel *kernel, rt_arena *arena);

/* Whether the entry point does more than run other kernels for it. */
static inline bool has_own_work(const plan_kernel *kernel) {
  return kernel->kind != KERNEL_ENTRY_POINT || !kernel->stages.items[0]->node->region_count;
}

/* "kernel 3", or what the entry point does in place of one. */
void print_kernel_name(rt_text *text, const plan_kernel *kernel);
/* As in "forces.c:12-15,20 (energy)". */
void print_sources(rt_text *text, kernel_summary *summary);

#endif
