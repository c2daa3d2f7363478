/* Computing an array again in each kernel that reads it, where it is too large for the cache and is
 * made from much smaller ones. An array of all pairs that is summed both ways is the usual case. */
#include "lower/fuse/steps.h"

#include <math.h>

enum { MOST_STEPS = 64 }; /* of one search */

typedef struct origins {
  double stored_bytes, cost;
  int steps;
} origins;

static bool can_be_inlined(const lower_machine *machine, const plan_value *value) {
  return value->stage && !value->is_root && !value->stage->node->is_recomputed &&
         can_inline(machine, stage_node(value->stage));
}

/* Follows the stages that make `value`, as long as they are large. */
static void add_origins(const lower_machine *machine, const plan_value *value, double small,
                        origins *sum, bool marks) {
  if (!can_be_inlined(machine, value) || nominal_bytes(value->value) <= small ||
      ++sum->steps > MOST_STEPS) {
    sum->stored_bytes = fmax(sum->stored_bytes, nominal_bytes(value->value));
    return;
  }
  sum->cost += value->stage->work;
  for (size_t i = 0; i < value->stage->reads.count; i++)
    add_origins(machine, value->stage->reads.items[i].source, small, sum, marks);
  value->stage->node->is_recomputed = marks;
}

static bool is_better_recomputed(const lower_plan *plan, const plan_value *value, double small) {
  const lower_machine *machine = plan_machine(plan);
  origins sum = {0};
  add_origins(machine, value, small, &sum, false);
  if (sum.stored_bytes > small) return false;
  double elements = nominal_size(value->value->shape.dims), times = -1;
  for (size_t r = 0; r < value->readers.count; r++) {
    const plan_node *reader = value->readers.items[r]->node;
    /* A point in space shares what its few coordinates have in common. */
    times += fmax(nominal_size(reader->space) / elements / machine->code.inlined_terms, 1);
    if (reader->method == METHOD_LIBRARY || reader->method == METHOD_PANELS || reader->region_count)
      return false;
  }
  double bytes = nominal_bytes(value->value),
         lanes = native_lanes(machine, value->value->shape.type);
  estimate costs[] = {
      {.arithmetic = times * sum.cost / lanes / machine->units.per_cycle, .items = elements},
      {.traffic = 3 * bytes / machine->memory.main_rate * machine->memory.scarcity,
       .items = elements}};
  return choose(&plan->options, costs, COUNT_OF(costs)) == 0;
}

bool find_recomputed(const lower_plan *plan, const plan_region *region) {
  const lower_machine *machine = plan_machine(plan);
  bool found = false;
  for (size_t s = region->stages.count; plan->options.fuse && s-- > 0;) {
    const plan_stage *stage = region->stages.items[s];
    if (!can_inline(machine, stage_node(stage))) continue;
    const plan_value *value = stage_result(stage, 0);
    double bytes = nominal_bytes(value->value), small = bytes / machine->memory.expansion;
    if (bytes < (double)machine->memory.transpose_from || !can_be_inlined(machine, value) ||
        !leaves_kernel(value) || !is_better_recomputed(plan, value, small))
      continue;
    add_origins(machine, value, small, &(origins){0}, true);
    found = true;
  }
  return found;
}
