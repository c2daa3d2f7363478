/* Letting updates and loops work in the storage of an operand that nothing needs afterwards. */
#include "lower/fuse/steps.h"

static bool can_update(const plan_stage *stage) {
  return stage_class(stage) == IR_CLASS_UPDATE || stage_node(stage)->op->code == OP_WHILE;
}

/* Whether `reader` reads, at each point, only the part of `old` that `update` changes at that same
 * point, so that no other point races it. */
static bool reads_own_point(const plan_stage *reader, const plan_stage *update, size_t i) {
  const plan_value *old = stage_operand(update, i);
  for (size_t r = 0; r < reader->reads.count; r++) {
    const plan_read *read = &reader->reads.items[r];
    for (int d = 0; read->source == old && d < ir_rank(old->value); d++) {
      int axis = linked_axis(update->axis, update->node->result_links[i][d]);
      if (axis != NO_AXIS && axis != linked_axis(reader->axis, read->links[d])) return false;
    }
  }
  return true;
}

static int read_count(const plan_stage *stage, const plan_value *value) {
  int count = 0;
  for (size_t i = 0; i < stage->reads.count; i++)
    if (stage->reads.items[i].source == value) count += stage->reads.items[i].count;
  return count;
}

/* The operand that result `i` could take over, or NULL. */
static const plan_value *dying_operand(const lower_machine *machine, const plan_stage *stage,
                                       size_t i) {
  if (!can_update(stage)) return NULL;
  const plan_value *old = plan_value_of(stage->region, ir_operand(stage_node(stage), i));
  if (old->is_root || read_count(stage, old) != 1) return NULL;
  for (size_t r = old->readers.count; r-- > 0;) {
    const plan_stage *reader = old->readers.items[r];
    if (reader->order > stage->order) return NULL;
    if (!stage->kernel || reader == stage || reader->kernel != stage->kernel) continue;
    if (!reads_own_point(reader, stage, i)) return NULL;
  }
  /* Small state is better copied into a tile than worked on in memory. */
  bool small_state = stage->kernel && stage->node->region_count &&
                     stage->node->method == METHOD_LOOPS &&
                     point_bytes(stage, i, stage_parallel(stage, stage->kernel->axes)) <=
                         (double)machine->tiles.one;
  return small_state ? NULL : old;
}

/* A loop's parameter may be taken over only by the chain of updates that gives its next value.
 * Otherwise setting one parameter for the next pass could destroy what another is set from. */
static void take_parameter(const lower_machine *machine, const plan_region *region,
                           size_t position) {
  const plan_value *link = plan_value_of(region, region->roots.items[position]);
  while (link->stage) {
    size_t i = ir_result_index(link->value);
    const plan_value *old = dying_operand(machine, link->stage, i);
    if (!old) return;
    if (old->value == region->function->parameters.items[position]) link->stage->in_place[i] = true;
    link = old;
  }
}

void find_in_place(const lower_machine *machine, plan_region *region) {
  for (size_t s = 0; s < region->stages.count; s++) {
    plan_stage *stage = region->stages.items[s];
    for (size_t i = 0; i < stage_node(stage)->result_count; i++) {
      const plan_value *old = dying_operand(machine, stage, i);
      stage->in_place[i] = old && old->stage;
    }
  }
  for (size_t i = 0; i < region->carried; i++) take_parameter(machine, region, i);
}
