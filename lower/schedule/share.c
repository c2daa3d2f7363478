/* Elementwise stages that follow one another over the same elements share a loop. What they pass
 * only to each other is then never stored. */
#include "lower/schedule/draft.h"

#include <string.h>

static stage_schedule *drafted(const draft *d, const plan_stage *stage) {
  return &d->made->stages[stage->index];
}

static bool can_share(const draft *d, const plan_stage *stage) {
  if (!ir_class_keeps_index(stage_class(stage))) return false;
  double bytes = point_bytes(stage, 0, stage_parallel(stage, d->layout->axes));
  return bytes >= (double)d->machine->code.shared_elements *
                      (double)frit_type_size(stage_node(stage)->results->shape.type);
}

static bool is_in_loop_of(const plan_stage *stage, const stage_schedule *first) {
  return stage && stage->kernel == first->stage->kernel && stage->index >= first->stage->index &&
         stage->index <= first->stage->index + first->loop_sharers;
}

static bool can_join(const draft *d, const plan_stage *stage, const stage_schedule *first) {
  ir_extents space = stage->node->space;
  if (stage->region != first->stage->region || !can_share(d, stage) ||
      !ir_extents_equal(space, first->stage->node->space) ||
      memcmp(drafted(d, stage)->axis, first->axis, space.count) != 0)
    return false;
  for (size_t i = 0; i < stage->reads.count; i++)
    if (is_in_loop_of(stage->reads.items[i].source->stage, first) &&
        !reads_in_step(&stage->reads.items[i]))
      return false;
  return true;
}

void share_loops(const draft *d) {
  stage_schedule *first = NULL;
  int cost = 0;
  for (size_t s = 0; s < d->kernel->all_stages.count; s++) {
    const plan_stage *stage = d->kernel->all_stages.items[s];
    cost += stage->cost;
    if (first && cost <= d->machine->code.shared_loop && can_join(d, stage, first)) {
      first->loop_sharers++;
      drafted(d, stage)->how = BY_SHARED_LOOP;
    } else {
      first = can_share(d, stage) ? drafted(d, stage) : NULL;
      cost = stage->cost;
    }
  }
}

bool stays_in_loop(const draft *d, const plan_value *result) {
  const stage_schedule *first = drafted(d, result->stage);
  while (first->how == BY_SHARED_LOOP) first--;
  for (size_t r = 0; r < result->readers.count; r++)
    if (!is_in_loop_of(result->readers.items[r], first)) return false;
  return first->loop_sharers && !result->is_root;
}
