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

nest joint_nest_of(kernel_emitter *k, const schedule_nest *form, const idx **at) {
  nest n = nest_of(k, form, at);
  n.is_joint = true;
  return n;
}

static loop start_loop(const nest *n, schedule_loop form) {
  emitter *e = n->k->e;
  return (loop){.e = e,
                .begin = first_index(n, form.dim),
                .count = ix_extent(e, loop_extent(n->k->layout, n->form, form)),
                .step = form.step,
                .lanes = form.in_lanes ? (int)form.step : 1,
                .unroll = form.unrolled,
                .keeps_idle = n->keeps_idle,
                .ends_in_barrier = n->is_ordered && form.in_lanes && e->team};
}

static void set_index(const nest *n, schedule_loop form, const idx *index) {
  emitter *e = n->k->e;
  n->at[form.dim] = index;
  if (!form.is_joined) return;
  const idx *inner = ix_extent(e, n->form->extents.items[form.dim]);
  n->at[form.dim - 1] = ix_div(e, index, inner);
  n->at[form.dim] = ix_mod(e, index, inner);
}

/* Moves a loop on to the next copy of its body. */
static bool next_copy(nest *n, size_t level, bool is_new) {
  emitter *e = n->k->e;
  loop *running = &n->levels[level];
  schedule_loop form = n->form->loops.items[level];
  if (!form.has_interior) {
    if (!loop_next(running)) return false;
    set_index(n, form, running->index);
    return true;
  }
  const idx *lane = ix_lane(e, running->lanes);
  if (is_new || !interior_next(&n->part)) {
    if (!loop_next(running)) return false;
    n->part = interior_of(e, ix_sub(e, running->index, lane), running->lanes, running->count, true);
    (void)interior_next(&n->part);
  }
  set_index(n, form, ix_add(e, n->part.first, lane));
  return true;
}

static bool next_body(nest *n) {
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

static bool has_lanes(const schedule_nest *form) {
  for (size_t i = 0; i < form->loops.count; i++)
    if (form->loops.items[i].in_lanes) return true;
  return false;
}

bool nest_next(nest *n) {
  emitter *e = n->k->e;
  if (n->is_joint || !is_team(e->machine, n->k->layout)) return next_body(n);
  bool is_dealt = has_lanes(n->form);
  if (!n->started && is_dealt) {
    sync_team(e);
  } else if (!n->started) {
    n->one = alone_in(e);
    (void)alone_next(&n->one);
  }
  if (next_body(n)) return true;
  if (is_dealt)
    sync_team(e);
  else
    (void)alone_next(&n->one);
  return false;
}
