/* dynamic_update_slice and scatter: start from the operand, in place if the plan allows, and write
 * the updates over it. */
#include "lower/emit/elementwise.h"
#include "lower/emit/nest.h"

/* A nest over the axes of operand `i`. Those in `first` run outside the others. */
static nest over_updates(kernel_emitter *k, const plan_stage *stage, size_t i, const idx **at,
                         axis_set first) {
  const ir_value *updates = ir_operand(stage_node(stage), i);
  const plan_link *links = stage->node->operand_links[i];
  nest n = {.k = k, .at = at};
  int lane_axis = NO_AXIS;
  for (int inner = 0; inner < 2; inner++)
    for (int d = 0; d < ir_rank(updates); d++) {
      if ((first & axis_bit(d) ? 0 : 1) != inner) continue;
      if (links[d].dim != NO_AXIS && links[d].dim == stage->lane_dim)
        lane_axis = d;
      else
        nest_add(&n, d, ir_extent_of(updates, d), stage_axis(stage, links[d]));
    }
  if (lane_axis != NO_AXIS)
    loop_in_lanes(nest_add(&n, lane_axis, ir_extent_of(updates, lane_axis), NO_AXIS),
                  k->plan->lanes);
  return n;
}

static void update_slice(kernel_emitter *k, const plan_stage *stage) {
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
  nest n = over_updates(k, stage, 1, at, 0);
  nest_unroll(&n, stage->cost);
  while (nest_next(&n)) store(e, &window, at, evaluate(k, update, at));
}

typedef struct scatter {
  kernel_emitter *k;
  const plan_stage *stage;
  const ir_node *node;
  const ir_value *updates;
  index_layout layout;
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

static void emit_scatter(kernel_emitter *k, const plan_stage *stage) {
  emitter *e = k->e;
  const ir_node *node = stage_node(stage);
  size_t count = node->result_count;
  scatter s = {k, stage, node, ir_operand(node, count + 1), {{0}, {0}}};
  s.layout = index_layout_of(node->attrs, ir_rank(node->results), ir_rank(s.updates));
  axis_set scattered = 0;
  for (int d = 0; d < ir_rank(s.updates); d++)
    if (s.layout.indices_axis[d] != NO_AXIS) scattered |= axis_bit(d);
  const idx **at = new_point(e, s.updates->shape.dims.count);
  nest n = over_updates(k, stage, count + 1, at, scattered);
  nest_unroll(&n, 4 * stage->cost); /* an index that differs between lanes costs several selects */
  while (nest_next(&n)) {
    const idx **target = new_point(e, node->results->shape.dims.count);
    val fits = locate(&s, at, target);
    val *values = RT_NEW(e->arena, val, 2 * count), *combined = RT_NEW(e->arena, val, count);
    for (size_t i = 0; i < count; i++) {
      values[i] = load(e, home_of(k, stage_result(stage, i)), target);
      values[count + i] = evaluate(k, stage_operand(stage, count + 1 + i), at);
    }
    emit_body(e, node->attrs->body, values, combined);
    for (size_t i = 0; i < count; i++)
      store(e, home_of(k, stage_result(stage, i)), target,
            v_select(e, fits, combined[i], values[i]));
  }
}

void emit_update(kernel_emitter *k, const plan_stage *stage) {
  const ir_node *node = stage_node(stage);
  for (size_t i = 0; i < node->result_count; i++)
    if (!stage->in_place[i]) fill_result(k, stage, i, stage_operand(stage, i));
  WHEN (k->e, has_elements(k->e, node->results)) {
    if (node->op->code == OP_SCATTER)
      emit_scatter(k, stage);
    else
      update_slice(k, stage);
  }
}
