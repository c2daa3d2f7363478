/* Letting updates, loops and branches work in the storage of an operand that nothing needs
 * afterwards. */
#include "lower/fuse/steps.h"

bool reads_in_step(const plan_read *read) {
  for (int d = 0; d < ir_rank(read->source->value); d++)
    if (!ir_extent_is(ir_extent_of(read->source->value, d), 1) &&
        !(read->links[d].exact && read->links[d].dim == d))
      return false;
  return true;
}

const plan_value *replaced_parameter(const plan_region *region, size_t result) {
  const plan_node *control = region->control;
  if (!control || !replaces_operand(control, result)) return NULL;
  int position = control->replaces[result] - (control->node->op->code == OP_CASE);
  return plan_value_of(region, region->function->parameters.items[position]);
}

plan_value *passed_value(const plan_stage *control, size_t parameter) {
  const ir_node *node = stage_node(control);
  if (node->op->code == OP_WHILE)
    return (parameter < node->result_count ? stage_result : stage_operand)(control, parameter);
  for (size_t i = 0; i < node->result_count; i++)
    if (control->node->replaces[i] == (int)parameter + 1) return stage_result(control, i);
  return stage_operand(control, parameter + 1);
}

/* The parameter that `value` is a copy or an update of, or NULL. */
static const ir_value *updated_parameter(const plan_region *region, const ir_value *value) {
  if (is_copied_parameter(value)) return ir_operand(value->node, 0);
  while (replaces_operand(plan_node_of(region, value), ir_result_index(value)))
    value = ir_operand(value->node,
                       (size_t)plan_node_of(region, value)->replaces[ir_result_index(value)]);
  return ir_code(value) == OP_PARAMETER ? value : NULL;
}

void find_replaced(lower_plan *plan, plan_node *linked) {
  const ir_node *node = linked->node;
  if (node->op->class != IR_CLASS_UPDATE && !linked->region_count) return;
  bool *is_replaced = RT_NEW(&plan->arena, bool, node->operands.count);
  linked->replaces = RT_NEW(&plan->arena, int, node->result_count);
  for (size_t i = 0; i < node->result_count; i++) {
    linked->replaces[i] = node->op->code == OP_CASE ? NO_OPERAND : (int)i;
    if (ir_nominal_size(&node->results[i]) <= (double)plan_machine(plan)->code.copied_state)
      continue;
    for (size_t b = 0; b < linked->region_count && !replaces_operand(linked, i); b++) {
      const plan_region *branch = linked->regions[b];
      const ir_value *old = updated_parameter(branch, branch->function->results.items[i]);
      size_t operand = old ? ir_parameter_position(old) + 1 : 0;
      if (!old || is_replaced[operand]) continue;
      is_replaced[operand] = true;
      linked->replaces[i] = (int)operand;
    }
  }
}

frit_ops roots_of(lower_plan *plan, const plan_region *region) {
  frit_ops results = region->function->results;
  frit_op *roots = (frit_op *)rt_arena_copy(&plan->arena, (const void *)results.items,
                                            results.count, sizeof *roots);
  for (size_t i = 0; region->control && i < results.count; i++) {
    if (!replaces_operand(region->control, i) || !is_copied_parameter(roots[i])) continue;
    size_t position = ir_parameter_position(ir_operand(roots[i]->node, 0));
    if (region->control->node->op->code == OP_CASE &&
        region->control->replaces[i] == (int)position + 1)
      roots[i] = ir_operand(roots[i]->node, 0);
  }
  return (frit_ops){roots, results.count};
}

/* Whether `reader` reads, at each point, only the part of `old` that `update` changes at that same
 * point, so that no other point races it. */
static bool reads_own_point(const plan_stage *reader, const plan_stage *update, size_t i) {
  const plan_value *old = replaced_operand(update, i);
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
  if (!replaces_operand(stage->node, i)) return NULL;
  const plan_value *old = replaced_operand(stage, i);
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

/* A parameter may be taken over only by the chain of updates that gives its next value.
 * Otherwise setting one parameter for the next pass could destroy what another is set from. */
static void take_parameter(const lower_machine *machine, const plan_region *region,
                           size_t position) {
  const plan_value *link = plan_value_of(region, region->roots.items[position]);
  while (link->stage) {
    size_t i = ir_result_index(link->value);
    const plan_value *old = dying_operand(machine, link->stage, i);
    if (!old) return;
    if (old == replaced_parameter(region, position)) link->stage->in_place[i] = true;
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
  for (size_t i = 0; i < region->roots.count; i++)
    if (replaced_parameter(region, i)) take_parameter(machine, region, i);
}
