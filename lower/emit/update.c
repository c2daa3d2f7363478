/* dynamic_update_slice and scatter: start from the operand, in place if the plan allows, and write
 * the updates over it. */
#include "ir/accumulate.h"
#include "lower/emit/elementwise.h"
#include "lower/emit/nest.h"

#include <sys/param.h>

static void update_slice(kernel_emitter *k, const stage_schedule *scheduled) {
  const plan_stage *stage = scheduled->stage;
  emitter *e = k->e;
  const plan_value *result = stage_result(stage, 0), *update = stage_operand(stage, 1);
  size_t rank = result->value->shape.dims.count;
  const idx **starts = new_point(e, rank), **at = new_point(e, rank);
  for (size_t d = 0; d < rank; d++)
    starts[d] = window_start(e, evaluate(k, stage_operand(stage, 2 + d), NULL),
                             ir_extent_of(result->value, (int64_t)d),
                             ir_extent_of(update->value, (int64_t)d));
  view window = *home_of(k, result);
  window.offset = view_offset(e, &window, starts);
  nest n = nest_of(k, &scheduled->nest, at);
  while (nest_next(&n)) store(e, &window, at, evaluate(k, update, at));
}

typedef struct scatter {
  kernel_emitter *k;
  const plan_stage *stage;
  const ir_node *node;
  const ir_value *updates;
  index_layout layout;
  const view
      *wide;  /* of a WIDE_SCATTER: for each result, the sums at the elements that it touches */
  view spare; /* of a BATCHED_SCATTER */
} scatter;

static ir_extent window_size(const scatter *s, int64_t operand_axis) {
  for (int d = 0; d < ir_rank(s->updates); d++)
    if (s->layout.operand_axis[d] == operand_axis) return ir_extent_of(s->updates, d);
  return ir_fixed(1);
}

/* Sets `target` to where the update at `at` goes. A window that had to be moved to fit does not
 * count: the result tells whether this one does. */
static val locate(const scatter *s, const idx *const *at, const idx **target) {
  emitter *e = s->k->e;
  const ir_attrs *attrs = s->node->attrs;
  const plan_value *indices = stage_operand(s->stage, s->node->result_count);
  for (int d = 0; d < ir_rank(s->updates); d++)
    if (s->layout.operand_axis[d] != NO_AXIS) target[s->layout.operand_axis[d]] = at[d];
  val fits = v_int(e, FRIT_BOOL, true);
  for (size_t i = 0; i < attrs->index_map.count; i++) {
    int64_t d = attrs->index_map.items[i];
    val wanted = evaluate(s->k, indices,
                          index_point(e, indices, attrs, &s->layout, at, ir_rank(s->updates), i));
    const idx *start =
        window_start(e, wanted, ir_extent_of(s->node->results, d), window_size(s, d));
    fits = v_and(e, fits, v_eq(e, wanted, ix_value(e, start, wanted.type)));
    target[d] = ix_add(e, target[d], start);
  }
  return fits;
}

/* What is done at `target` for the update at `at`. `fits` tells whether that one counts. */
typedef void scatter_step(const scatter *s, const idx *const *at, const idx *const *target,
                          val fits);

static void for_each_update(const scatter *s, scatter_step *step) {
  const idx **at = new_point(s->k->e, s->updates->shape.dims.count);
  nest n = nest_of(s->k, &schedule_of(s->stage)->nest, at);
  n.keeps_idle = schedule_of(s->stage)->how == BY_BATCHED_SCATTER;
  n.is_ordered = true; /* windows may overlap */
  while (nest_next(&n)) {
    const idx **target = new_point(s->k->e, s->node->results->shape.dims.count);
    val fits = locate(s, at, target);
    step(s, at, target, fits);
  }
}

static const view *result_home(const scatter *s, size_t i) {
  return home_of(s->k, stage_result(s->stage, i));
}

static val update_at(const scatter *s, size_t i, const idx *const *at) {
  return evaluate(s->k, stage_operand(s->stage, s->node->result_count + 1 + i), at);
}

static void combine(const scatter *s, const idx *const *at, const idx *const *target, val fits) {
  emitter *e = s->k->e;
  size_t count = s->node->result_count;
  val *values = RT_NEW(e->arena, val, 2 * count), *combined = RT_NEW(e->arena, val, count);
  for (size_t i = 0; i < count; i++) {
    values[i] = load(e, result_home(s, i), target);
    values[count + i] = update_at(s, i, at);
  }
  emit_body(e, s->node->attrs->body, values, combined);
  for (size_t i = 0; i < count; i++)
    store(e, result_home(s, i), target, v_select(e, fits, combined[i], values[i]));
}

/* Skips an update that is out of bounds. Its clamped position may belong to another thread, so even
 * the old value must not be written back. */
static void combine_if_fits(const scatter *s, const idx *const *at, const idx *const *target,
                            val fits) {
  WHEN (s->k->e, fits) combine(s, at, target, v_int(s->k->e, FRIT_BOOL, true));
}

/* Folds `update` into the element at `address`. Both have one lane. */
static void apply_at(const scatter *s, val address, val update) {
  emitter *e = s->k->e;
  view element = memory_view(e, LLVMBuildIntToPtr(e->builder, address.ref, pointer_type(e), ""),
                             (ir_shape){.type = update.type});
  val values[] = {load(e, &element, NULL), update};
  emit_body(e, s->node->attrs->body, values, values);
  store(e, &element, NULL, values[0]);
}

/* A group's addresses are all read before its first store, so that none waits for one. */
static void apply_in_turn(const scatter *s, val addresses, val updates) {
  emitter *e = s->k->e;
  int lanes = v_lanes(addresses), group = MIN(lanes, e->machine->lanes.batch);
  val vectors[] = {addresses, updates};
  view lists[2];
  for (size_t i = 0; i < 2; i++) {
    lists[i] = new_tile(e, vectors[i].type, IR_EXTENTS(ir_fixed(lanes)), 1);
    store_at(e, &lists[i], ix_lane(e, lanes), vectors[i]);
  }
  val *places = RT_NEW(e->arena, val, (size_t)group);
  FOR (e, pass, ix(e, 0), ix(e, lanes / group), false) {
    const idx *first = ix_times(e, pass, group);
    for (int i = 0; i < group; i++) places[i] = load_at(e, &lists[0], ix_plus(e, first, i));
    for (int i = 0; i < group; i++)
      apply_at(s, places[i], load_at(e, &lists[1], ix_plus(e, first, i)));
  }
}

/* With sorted indices the lanes often share their element, and each would wait for the last. */
static void apply_together(const scatter *s, val address, val updates) {
  emitter *e = s->k->e;
  for (int half = v_lanes(updates) / 2; half > 0; half /= 2) {
    val halves[] = {v_part(e, updates, 0, half), v_part(e, updates, half, half)};
    emit_body(e, s->node->attrs->body, halves, &updates);
  }
  apply_at(s, address, updates);
}

/* An update that does not count goes to a spare element of its lane's. */
static void combine_batch(const scatter *s, const idx *const *at, const idx *const *target,
                          val fits) {
  emitter *e = s->k->e;
  int lanes = lanes_at(at, ir_rank(s->updates));
  val updates = v_spread(e, update_at(s, 0, at), lanes);
  val addresses =
      v_select(e, v_spread(e, and_active(e, fits), lanes),
               element_addresses(e, result_home(s, 0), view_offset(e, result_home(s, 0), target)),
               element_addresses(e, &s->spare, ix_lane(e, lanes)));
  open_scope(e, NULL);
  LLVMBasicBlockRef after = NULL;
  val first = v_part(e, addresses, 0, 1);
  if (ir_reducer_has_identity(s->node->attrs->body))
    WHEN (e, v_not(e, v_any(e, v_ne(e, addresses, first)))) {
      apply_together(s, first, updates);
      after = skip_ahead(e);
    }
  apply_in_turn(s, addresses, updates);
  close_scope(e);
  if (after) land(e, after);
}

/* Threads whose updates meet at an element take turns, in the order of the updates. */
static void combine_in_team(const scatter *s, const idx *const *at, const idx *const *target,
                            val fits) {
  emitter *e = s->k->e;
  const view *home = result_home(s, 0);
  const idx *offset = view_offset(e, home, target);
  val update = update_at(s, 0, at), none = v_int(e, FRIT_U32, 0);
  val earlier = v_and(e, members_equal(e, ix_value(e, offset, FRIT_I64)), members_before(e));
  var waits = var_new(e, and_active(e, fits), 1);
  REPEAT (e, turns) {
    val is_waiting = var_get(e, waits), waiting = members_where(e, is_waiting);
    keep_going_if(&turns, v_ne(e, waiting, none));
    WHEN (e, v_and(e, is_waiting, v_eq(e, v_and(e, waiting, earlier), none))) {
      val values[] = {load_at(e, home, offset), update};
      emit_body(e, s->node->attrs->body, values, values);
      store_at(e, home, offset, values[0]);
      var_set(e, waits, v_int(e, FRIT_BOOL, false));
    }
    sync_team(e);
  }
}

static void convert_element(emitter *e, const view *to, const view *from, const idx *const *at) {
  store(e, to, at, v_convert(e, load(e, from, at), to->type));
}

static void widen(const scatter *s, const idx *const *at, const idx *const *target, val fits) {
  (void)at, (void)fits;
  for (size_t i = 0; i < s->node->result_count; i++)
    convert_element(s->k->e, &s->wide[i], result_home(s, i), target);
}

static void add_wide(const scatter *s, const idx *const *at, const idx *const *target, val fits) {
  emitter *e = s->k->e;
  for (size_t i = 0; i < s->node->result_count; i++) {
    val sum = load(e, &s->wide[i], target), term = v_convert(e, update_at(s, i, at), sum.type);
    store(e, &s->wide[i], target, v_select(e, fits, v_add(e, sum, term), sum));
  }
}

static void narrow(const scatter *s, const idx *const *at, const idx *const *target, val fits) {
  (void)at, (void)fits;
  for (size_t i = 0; i < s->node->result_count; i++)
    convert_element(s->k->e, result_home(s, i), &s->wide[i], target);
}

static void emit_scatter(kernel_emitter *k, const stage_schedule *scheduled) {
  const ir_node *node = stage_node(scheduled->stage);
  const ir_value *updates = ir_operand(node, ir_updates_operand(node));
  view *wide = RT_NEW(k->e->arena, view, node->result_count);
  scatter s = {k,
               scheduled->stage,
               node,
               updates,
               index_layout_of(node->attrs, ir_rank(node->results), ir_rank(updates)),
               wide,
               {0}};
  if (scheduled->how == BY_BATCHED_SCATTER && k->e->team) {
    for_each_update(&s, combine_in_team);
    return;
  }
  if (scheduled->how == BY_BATCHED_SCATTER) {
    int lanes = 1;
    for (size_t i = 0; i < scheduled->nest.loops.count; i++)
      lanes *= (int)scheduled->nest.loops.items[i].step;
    s.spare = new_tile(k->e, updates->shape.type, IR_EXTENTS(ir_fixed(lanes)), 1);
    store_at(k->e, &s.spare, ix_lane(k->e, lanes), v_int(k->e, updates->shape.type, 0));
    for_each_update(&s, combine_batch);
    return;
  }
  if (scheduled->how == BY_SCATTER) {
    for_each_update(&s, is_disjoint(s.stage) ? combine_if_fits : combine);
    return;
  }
  for (size_t i = 0; i < node->result_count; i++)
    wide[i] =
        tile_for(k, &scheduled->results[i], ir_accumulator_type(node, node->results[i].shape.type));
  for_each_update(&s, widen);
  for_each_update(&s, add_wide);
  for_each_update(&s, narrow);
  for (size_t i = 0; i < node->result_count; i++) release_tile(k->e, &wide[i]);
}

void emit_update(kernel_emitter *k, const stage_schedule *scheduled) {
  if (!is_disjoint(scheduled->stage))
    start_results(k, scheduled); /* or else the entry point did that */
  WHEN (k->e, has_elements(k->e, stage_node(scheduled->stage)->results))
    (scheduled->how == BY_UPDATE_SLICE ? update_slice : emit_scatter)(k, scheduled);
}
