/* Computing an array again in each kernel that reads it, where it is too large for the cache and is
 * made from much smaller ones. An array of all pairs that is summed both ways is the usual case. */
#include "lower/fuse/steps.h"

#include <math.h>

enum { MOST_STEPS = 64 }; /* of one search */

typedef struct origins {
  double stored_bytes, cost;
  double places; /* the most positions at which one element of a reader would compute any of them */
  const plan_value *seen[MOST_STEPS];
  int count;
} origins;

static bool can_be_inlined(const lower_machine *machine, const plan_value *value) {
  return value->stage && !value->is_root && !value->stage->node->is_recomputed &&
         can_inline(machine, stage_node(value->stage));
}

static bool has_seen(const origins *sum, const plan_value *value) {
  for (int i = 0; i < sum->count; i++)
    if (sum->seen[i] == value) return true;
  return false;
}

/* At how many positions one element of `reader` reads `value`. A stencil reads at several. */
static double places_read(const plan_stage *reader, const plan_value *value) {
  double places = 0;
  for (size_t i = 0; i < reader->reads.count; i++) {
    const plan_read *read = &reader->reads.items[i];
    if (read->source != value) continue;
    bool is_exact = true;
    for (int d = 0; d < ir_rank(value->value); d++)
      is_exact &= read->links[d].exact || ir_extent_is(ir_extent_of(value->value, d), 1);
    places += is_exact ? 1 : read->count;
  }
  return places;
}

/* Follows the stages that make `value`, as long as they are large. Along a chain of stencils,
 * `places` multiplies. */
static void add_origins(const lower_machine *machine, const plan_value *value, double small,
                        double places, origins *sum) {
  if (has_seen(sum, value)) return;
  if (!can_be_inlined(machine, value) || nominal_bytes(value->value) <= small ||
      sum->count == MOST_STEPS) {
    sum->stored_bytes = fmax(sum->stored_bytes, nominal_bytes(value->value));
    return;
  }
  sum->seen[sum->count++] = value;
  sum->cost += value->stage->work;
  for (size_t r = 0; r < value->readers.count; r++) {
    const plan_stage *reader = value->readers.items[r];
    double repeated = fmax(fmax(reader->node->places, reader->places), 1);
    places = fmax(places, places_read(reader, value) * repeated);
  }
  sum->places = fmax(sum->places, places * fmax(value->stage->places, 1));
  for (size_t i = 0; i < value->stage->reads.count; i++) {
    const plan_value *source = value->stage->reads.items[i].source;
    add_origins(machine, source, small, places * places_read(value->stage, source), sum);
  }
}

/* What those stages inline is marked too, or it would be stored in their place. */
static void mark_origins(const lower_machine *machine, const plan_value *value, double small,
                         double places, int *steps) {
  plan_node *node = plan_node_of(value->region, value->value);
  if (value->is_root || node->is_recomputed || !can_inline(machine, node->node) ||
      nominal_bytes(value->value) <= small || !node->node->operands.count || ++*steps > MOST_STEPS)
    return;
  node->is_recomputed = true;
  node->places = places;
  for (size_t i = 0; i < node->node->operands.count; i++)
    mark_origins(machine, operand_of(value, i), small, places, steps);
}

/* How often the stages outside `sum` would compute `value`; infinite if one of them cannot. */
static double computations(const lower_machine *machine, const origins *sum,
                           const plan_value *value) {
  double elements = nominal_size(value->value->shape.dims), times = 0;
  for (size_t r = 0; r < value->readers.count; r++) {
    const plan_stage *reader = value->readers.items[r];
    plan_method method = reader->node->method;
    if (method == METHOD_LIBRARY || method == METHOD_PRODUCT || reader->node->region_count)
      return INFINITY;
    /* A reader with a short extra axis, such as x, y and z, computes each element once for all of
     * it. */
    if (!has_seen(sum, stage_result(reader, 0)))
      times += fmax(nominal_size(reader->node->space) / elements / machine->code.inlined_terms, 1);
  }
  return times;
}

static bool is_better_recomputed(const lower_plan *plan, const plan_value *value,
                                 const origins *sum) {
  const lower_machine *machine = plan_machine(plan);
  double elements = nominal_size(value->value->shape.dims), times = -1;
  for (int i = 0; i < sum->count; i++) times += computations(machine, sum, sum->seen[i]);
  if (isinf(times) || sum->places > machine->threads.most_repetition / 2) return false;
  if (nominal_bytes(value->value) > machine->memory.most_expansion * sum->stored_bytes &&
      times <= machine->threads.most_repetition / 2)
    return true;
  double bytes = nominal_bytes(value->value),
         lanes = native_lanes(machine, value->value->shape.type);
  estimate costs[] = {
      {.arithmetic = times * sum->cost / lanes / machine->units.per_cycle, .items = elements},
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
        !leaves_kernel(value))
      continue;
    origins sum = {0};
    add_origins(machine, value, small, 1, &sum);
    if (sum.stored_bytes > small || !is_better_recomputed(plan, value, &sum)) continue;
    mark_origins(machine, value, small, sum.places, &(int){0});
    found = true;
  }
  return found;
}
