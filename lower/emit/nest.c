/* Loops over several dimensions at once. */
#include "lower/emit/nest.h"

#include <sys/param.h>

const idx **new_point(emitter *e, size_t rank) {
  const idx **at = RT_NEW(e->arena, const idx *, rank);
  for (size_t d = 0; d < rank; d++) at[d] = ix(e, 0);
  return at;
}

loop *nest_add(nest *n, int dim, ir_extent extent, int axis) {
  emitter *e = n->k->e;
  bool blocked = axis != NO_AXIS && axis == n->k->plan->blocked_axis;
  const idx *begin = axis == NO_AXIS ? ix(e, 0) : n->k->at[axis];
  n->at[dim] = begin;
  if (!blocked && (axis != NO_AXIS || ir_extent_is(extent, 1))) return NULL;
  const idx *end = blocked ? ix_plus(e, begin, n->k->plan->block) : ix_extent(e, extent);
  (void)RT_PUSH(e->arena, &n->levels,
                (nest_level){.dim = dim, .form = loop_over(e, begin, end, false, false)});
  return &n->levels.items[n->levels.count - 1].form;
}

void loop_in_lanes(loop *form, int most) {
  if (!form) return;
  while (most > 1 && most / 2 >= form->count->high) most /= 2;
  form->step = form->lanes = most;
}

int widen_lanes(nest *n, int most) {
  loop *form = &n->levels.items[n->levels.count - 1].form;
  for (; most > 1 && 2 * form->lanes <= V_MAX_LANES / 2 && n->k->is_hot; most /= 2) {
    int wider = 2 * form->lanes;
    if (form->count->high % wider && form->count->high < (int64_t)4 * wider) break;
    form->step = form->lanes = wider;
  }
  return form->lanes;
}

nest nest_over(kernel_emitter *k, const idx **at, ir_extents extents, const int8_t *axis, int first,
               int end, int lane_dim) {
  nest n = {.k = k, .at = at};
  for (int d = first; d < end; d++)
    if (d != lane_dim) nest_add(&n, d, extents.items[d], axis[d]);
  if (lane_dim >= first && lane_dim < end)
    loop_in_lanes(nest_add(&n, lane_dim, extents.items[lane_dim], axis[lane_dim]), k->plan->lanes);
  return n;
}

/* Unrolling pays by letting a tile live in registers, which a long loop's cannot anyway. */
int nest_unroll(nest *n, int cost) {
  enum { MOST_PASSES = 16, MOST_VECTORS = 4, MOST_COPIES = 64 };
  int64_t copies = 1;
  for (size_t level = n->levels.count; level-- > 0 && cost >= 0;) {
    loop *form = &n->levels.items[level].form;
    int64_t passes = (form->count->high + form->step - 1) / form->step;
    int64_t most = MIN(form->lanes > 1 ? MOST_VECTORS : MOST_PASSES, MOST_COPIES / copies);
    form->unroll = ix_is_constant(form->count) &&
                   (passes <= 1 || passes <= MIN(most, n->k->unroll / MAX(cost, 1)));
    cost = form->unroll ? cost * (int)passes : -1;
    if (form->unroll) copies *= MAX(passes, 1);
  }
  return cost;
}

bool nest_next(nest *n) {
  bool entering = !n->started;
  n->started = true;
  for (;;) {
    if (entering && n->open == n->levels.count) return true;
    if (entering) {
      n->levels.items[n->open].running = n->levels.items[n->open].form;
      n->open++;
    } else if (!n->open) {
      n->started = false; /* so that the nest can be emitted again */
      return false;
    }
    nest_level *level = &n->levels.items[n->open - 1];
    entering = loop_next(&level->running);
    if (entering)
      n->at[level->dim] = level->running.index;
    else
      n->open--;
  }
}
