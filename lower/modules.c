/* Sharing a plan's kernels among several modules, which threads can then compile side by side. */
#include "lower/plan.h"
#include "lower/schedule/schedule.h"
#include "runtime/table.h"

#include <math.h>
#include <stdlib.h>

double kernel_code(const lower_plan *plan, const plan_kernel *kernel) {
  if (!kernel->schedule) return 0;
  return plan_machine(plan)->code.fixed / 4 + kernel->schedule->cost.code;
}

size_t plan_module_count(const lower_plan *plan, size_t most) {
  double all = 0, largest = 0;
  for (size_t v = 0; v <= plan->version_count; v++)
    for (size_t k = 0; k < plan_version(plan, v)->kernels.count; k++) {
      double own = kernel_code(plan, plan_version(plan, v)->kernels.items[k]);
      all += own;
      largest = fmax(largest, own);
    }
  return (size_t)fmin(1 + floor((all - largest) / plan_machine(plan)->code.fixed), (double)most);
}

typedef struct placed_kernel {
  estimate cost;
  size_t *module;
  double code;
} placed_kernel;

static bool has_estimate(const void *item, const void *key) {
  const estimate *a = &((const placed_kernel *)item)->cost, *b = key;
  return a->arithmetic == b->arithmetic && a->traffic == b->traffic && a->code == b->code;
}

static int larger_first(const void *left, const void *right) {
  const placed_kernel *a = left, *b = right;
  return a->code != b->code ? (a->code < b->code) - (a->code > b->code)
                            : (a->module > b->module) - (a->module < b->module);
}

/* Kernels with equal estimates are likely to be the same code. They go to one module, where LLVM
 * merges them. */
size_t *plan_modules(const lower_plan *plan, size_t count, rt_arena *arena) {
  size_t *modules = RT_NEW(arena, size_t, plan->kernels.count);
  double *loads = RT_NEW(arena, double, count);
  RT_VECTOR(placed_kernel) kernels = {0};
  for (size_t k = 0; count > 1 && k < plan->kernels.count; k++) {
    const plan_kernel *kernel = plan->kernels.items[k];
    if (!kernel->schedule) continue;
    (void)RT_PUSH(arena, &kernels,
                  (placed_kernel){kernel->schedule->cost, &modules[k], kernel_code(plan, kernel)});
    loads[0] += plan_machine(plan)->code.stage; /* its call in the entry point */
  }
  if (kernels.count) qsort(kernels.items, kernels.count, sizeof *kernels.items, larger_first);
  rt_table seen = {0};
  for (placed_kernel *one = kernels.items; one && one < kernels.items + kernels.count; one++) {
    uint64_t hash = rt_hash_bytes(0, &one->cost, offsetof(estimate, items));
    const placed_kernel *twin = rt_table_find(&seen, hash, has_estimate, &one->cost);
    for (size_t m = 1; !twin && m < count; m++)
      if (loads[m] < loads[*one->module]) *one->module = m;
    if (twin) *one->module = *twin->module;
    loads[*one->module] += twin ? one->code / 4 : one->code;
    if (!twin) (void)rt_table_add(&seen, arena, hash, one);
  }
  return modules;
}
