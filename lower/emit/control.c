/* Loops and branches inside a kernel. Their state lives in the homes of their results. */
#include "lower/emit/nest.h"

static void emit_region(kernel_emitter *k, const plan_stage *stage, const plan_region *region) {
  for (size_t i = 0; i < region->function->parameters.count; i++)
    set_home(k, plan_value_of(region, region->function->parameters.items[i]),
             *home_of(k, passed_value(stage, i)));
  emit_stages(k, region->stages.items, region->stages.count);
}

static void take_results(kernel_emitter *k, const plan_stage *stage, const plan_region *region) {
  for (size_t i = 0; i < region->roots.count; i++) {
    const plan_value *root = plan_value_of(region, region->roots.items[i]);
    if (root->is_root && home_of(k, root)->base != home_of(k, stage_result(stage, i))->base)
      fill_result(k, &schedule_of(stage)->results[i], root);
  }
}

/* The condition is a scalar, or else each example's own predicate, of which any must hold. */
static val any_predicate(kernel_emitter *k, const stage_schedule *scheduled) {
  const plan_region *condition = scheduled->stage->node->regions[0];
  emitter *e = k->e;
  const plan_value *root = plan_value_of(condition, condition->roots.items[0]);
  const view *home = home_of(k, root);
  const idx **at = new_point(e, root->value->shape.dims.count);
  nest n = joint_nest_of(k, &scheduled->nest, at);
  var any = var_new(e, v_int(e, FRIT_BOOL, false), home->own_lanes);
  while (nest_next(&n)) {
    val one = load(e, home, at);
    var_set(e, any, v_or(e, var_get(e, any), one));
  }
  return var_get(e, any);
}

static void emit_while(kernel_emitter *k, const plan_stage *stage) {
  plan_region *const *regions = stage->node->regions;
  REPEAT (k->e, pass) {
    emit_region(k, stage, regions[0]);
    keep_going_if(&pass, any_predicate(k, schedule_of(stage)));
    if (schedule_of(stage)->polls) emit_poll(k);
    emit_region(k, stage, regions[1]);
    take_results(k, stage, regions[1]);
  }
}

val is_branch_taken(emitter *e, val chosen, size_t branch_index, size_t count) {
  val taken = v_min(e, v_bitcast(e, chosen, FRIT_U32), v_int(e, FRIT_U32, (int64_t)count - 1));
  return v_eq(e, taken, v_int(e, FRIT_U32, (int64_t)branch_index));
}

static void emit_case(kernel_emitter *k, const plan_stage *stage) {
  val chosen = evaluate(k, stage_operand(stage, 0), NULL);
  for (size_t b = 0; b < stage->node->region_count; b++)
    WHEN (k->e, is_branch_taken(k->e, chosen, b, stage->node->region_count)) {
      emit_region(k, stage, stage->node->regions[b]);
      take_results(k, stage, stage->node->regions[b]);
    }
}

void emit_control(kernel_emitter *k, const stage_schedule *scheduled) {
  start_results(k, scheduled);
  (scheduled->how == BY_LOOP ? emit_while : emit_case)(k, scheduled->stage);
}
