/* Elementwise stages that follow one another over the same elements share a loop. What they pass
 * only to each other is then never stored. */
#include "lower/plan/steps.h"

#include <string.h>

enum {
  FEWEST_ELEMENTS = 32, /* fewer are unrolled, and stay in registers anyway */
  MOST_COST = 256
};

static bool can_share(const plan_stage *stage) {
  if (!ir_class_keeps_index(stage_class(stage)) || stage->in_place[0]) return false;
  double bytes = point_bytes(stage, 0, stage_parallel(stage, ~(axis_set)0));
  return bytes >= FEWEST_ELEMENTS * (double)frit_type_size(stage_node(stage)->results->shape.type);
}

static bool is_among(const plan_stage *stage, plan_stage *const *stages, size_t count) {
  for (size_t s = 0; s < count; s++)
    if (stages[s] == stage) return true;
  return false;
}

static bool reads_in_step(const plan_read *read) {
  for (int d = 0; d < ir_rank(read->source->value); d++)
    if (!ir_extent_is(ir_extent_of(read->source->value, d), 1) &&
        !(read->links[d].exact && read->links[d].dim == d))
      return false;
  return true;
}

static bool can_join(const plan_stage *stage, plan_stage *const *loop, size_t count) {
  ir_extents space = stage->node->space;
  int cost = stage->cost;
  for (size_t s = 0; s < count; s++) cost += loop[s]->cost;
  if (cost > MOST_COST || !can_share(stage) || !ir_extents_equal(space, loop[0]->node->space) ||
      stage->lane_dim != loop[0]->lane_dim || memcmp(stage->axis, loop[0]->axis, space.count) != 0)
    return false;
  for (size_t i = 0; i < stage->reads.count; i++)
    if (is_among(stage->reads.items[i].source->stage, loop, count) &&
        !reads_in_step(&stage->reads.items[i]))
      return false;
  return true;
}

static bool stays_within(const plan_value *value, plan_stage *const *loop, size_t count) {
  for (size_t r = 0; r < value->readers.count; r++)
    if (!is_among(value->readers.items[r], loop, count)) return false;
  return !value->is_root;
}

void share_loops(plan_stage *const *stages, size_t count) {
  for (size_t first = 0, length = 0; first < count; first += length) {
    plan_stage *const *loop = stages + first;
    for (size_t b = 0; b < loop[0]->node->block_count; b++)
      share_loops(loop[0]->node->blocks[b]->stages.items, loop[0]->node->blocks[b]->stages.count);
    length = 1;
    while (can_share(loop[0]) && first + length < count && can_join(loop[length], loop, length))
      length++;
    loop[0]->followers = length - 1;
    for (size_t s = 0; s + 1 < length; s++)
      stage_result(loop[s], 0)->unstored = stays_within(stage_result(loop[s], 0), loop, length);
  }
}
