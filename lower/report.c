/* Summing up a plan for tests: the strategies that it uses, and its work beside the program's. */
#include "lower/fuse/measure.h"
#include "lower/schedule/schedule.h"

#include <sys/param.h>

/* Each op once, and at least one instruction for each element. */
static double program_work(const lower_machine *machine, const plan_region *region) {
  double work = 0;
  for (size_t n = 0; n < region->function->nodes.count; n++) {
    const plan_node *node = &region->nodes[n];
    if (!node->live) continue;
    work += node_work(node, MAX(element_cost(machine, node->node), 1));
    for (size_t r = 0; r < node->region_count; r++)
      work += node->trips * program_work(machine, node->regions[r]);
  }
  return work;
}

static double kernel_work(const lower_machine *machine, const plan_kernel *kernel) {
  axis_set axes = kernel->schedule->layout.axes;
  outline sum = {0};
  for (size_t s = 0; s < kernel->stages.count; s++)
    outline_stage(machine, &sum, kernel->stages.items[s],
                  stage_parallel(kernel->stages.items[s], axes), points_on(kernel->extents, axes));
  return sum.work;
}

static strategy_set inlined_strategies(const plan_region *region) {
  strategy_set used = 0;
  for (size_t n = 0; n < region->function->nodes.count; n++) {
    const plan_node *node = &region->nodes[n];
    if (node->live && !node->stage && node->takes_one_log) used |= strategy_bit(BY_LOG_OF_PRODUCT);
    for (size_t r = 0; r < node->region_count; r++) used |= inlined_strategies(node->regions[r]);
  }
  return used;
}

static void add_region(const lower_machine *machine, const plan_region *region, double runs,
                       lower_report *report) {
  for (size_t k = 0; k < region->kernels.count; k++) {
    const plan_kernel *kernel = region->kernels.items[k];
    const plan_node *first = kernel->stages.items[0]->node;
    if (kernel->kind == KERNEL_LOOPS) {
      report->strategies |= schedule_strategies(machine, kernel->schedule);
      report->work += runs * kernel_work(machine, kernel);
      continue;
    }
    report->strategies |= strategy_bit(call_strategy(kernel));
    if (!first->region_count) report->work += runs * kernel->work;
    for (size_t r = 0; r < first->region_count; r++)
      add_region(machine, first->regions[r], runs * first->trips, report);
  }
}

lower_report plan_report(const lower_plan *plan) {
  lower_report report = {inlined_strategies(plan->main), 0,
                         program_work(plan_machine(plan), plan->main)};
  add_region(plan_machine(plan), plan->main, 1, &report);
  for (size_t v = 0; v < plan->version_count; v++)
    report.strategies |= plan_report(plan->versions[v]).strategies;
  return report;
}
