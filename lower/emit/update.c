/* dynamic_update_slice and scatter: start from the operand, in place if the plan allows, and write
 * the updates over it. */
#include "ir/accumulate.h"
#include "lower/emit/elementwise.h"
#include "lower/emit/nest.h"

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
      *wide; /* of a WIDE_SCATTER: for each result, the sums at the elements that it touches */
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
    val wanted = index_component(s->k, indices, attrs, &s->layout, at, ir_rank(s->updates), i);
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
  const ir_value *updates = ir_operand(node, updates_operand(node));
  view *wide = RT_NEW(k->e->arena, view, node->result_count);
  scatter s = {k,
               scheduled->stage,
               node,
               updates,
               index_layout_of(node->attrs, ir_rank(node->results), ir_rank(updates)),
               wide};
  if (scheduled->how == BY_SCATTER) {
    for_each_update(&s, combine);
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
  const plan_stage *stage = scheduled->stage;
  const ir_node *node = stage_node(stage);
  for (size_t i = 0; i < node->result_count; i++)
    if (!stage->in_place[i]) fill_result(k, &scheduled->results[i], stage_operand(stage, i));
  WHEN (k->e, has_elements(k->e, node->results))
    (scheduled->how == BY_UPDATE_SLICE ? update_slice : emit_scatter)(k, scheduled);
}
