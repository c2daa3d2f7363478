/* Loops over several dimensions at once. */
#include "lower/emit/nest.h"

const idx **new_point(emitter *e, size_t rank) {
  const idx **at = RT_NEW(e->arena, const idx *, rank);
  for (size_t d = 0; d < rank; d++) at[d] = ix(e, 0);
  return at;
}

static const idx *first_index(const nest *n, int dim) {
  int axis = (int)n->form->axis[dim];
  return axis == NO_AXIS ? ix(n->k->e, 0) : n->k->at[axis];
}

nest nest_of(kernel_emitter *k, const schedule_nest *form, const idx **at) {
  nest n = {k, form, at, .levels = RT_NEW(k->e->arena, loop, form->loops.count)};
  for (int dim = form->first; dim < form->end; dim++) at[dim] = first_index(&n, dim);
  return n;
}

static loop start_loop(const nest *n, schedule_loop form) {
  emitter *e = n->k->e;
  return (loop){.e = e,
                .begin = first_index(n, form.dim),
                .count = ix_extent(e, extent_in_pass(n->k->layout, n->form, form.dim)),
                .step = form.step,
                .lanes = form.in_lanes ? (int)form.step : 1,
                .unroll = form.unrolled};
}

/* Moves a loop on to the next copy of its body. */
static bool next_copy(nest *n, size_t level, bool is_new) {
  emitter *e = n->k->e;
  loop *running = &n->levels[level];
  schedule_loop form = n->form->loops.items[level];
  if (!form.has_interior) {
    if (!loop_next(running)) return false;
    n->at[form.dim] = running->index;
    return true;
  }
  const idx *lane = ix_lane(e, running->lanes);
  if (is_new || !interior_next(&n->part)) {
    if (!loop_next(running)) return false;
    n->part =
        interior_of(e, ix_sub(e, running->index, lane), running->lanes, running->count->high, true);
    (void)interior_next(&n->part);
  }
  n->at[form.dim] = ix_add(e, n->part.first, lane);
  return true;
}

bool nest_next(nest *n) {
  const schedule_loop *forms = n->form->loops.items;
  bool entering = !n->started;
  n->started = true;
  for (;;) {
    if (entering && n->open == n->form->loops.count) return true;
    if (entering) {
      n->levels[n->open] = start_loop(n, forms[n->open]);
      n->open++;
    } else if (!n->open) {
      n->started = false;
      return false;
    }
    entering = next_copy(n, n->open - 1, entering);
    if (!entering) n->open--;
  }
}
