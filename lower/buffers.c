/* Giving a buffer to each array that outlives its kernel, and packing the buffers into scratch. */
#include "lower/schedule/schedule.h"

typedef struct planner {
  lower_plan *plan;
  RT_VECTOR(plan_buffer *) buffers; /* in order of their first step */
  size_t step;
} planner;

static plan_buffer *new_buffer(planner *p, const ir_value *value, plan_memory memory,
                               size_t index) {
  plan_buffer *buffer = RT_NEW(&p->plan->arena, plan_buffer, 1);
  *buffer = (plan_buffer){memory, index, value, p->step, p->step};
  if (memory == IN_SCRATCH) (void)RT_PUSH(&p->plan->arena, &p->buffers, buffer);
  return buffer;
}

/* Has a region compute `root` straight into `buffer`, unless it updates a parameter. */
static void aim(const plan_region *region, const ir_value *root, plan_buffer *buffer) {
  const plan_value *start = chain_start(plan_value_of(region, root));
  if (start->stage) plan_value_of(region, start->value)->buffer = buffer;
}

static void assign_region(planner *p, plan_region *region);

static void pack(planner *p);

/* A function that is not inlined is called from many places, so its scratch slots are not shared.
 */
static void assign_callee(lower_plan *plan, plan_region *callee) {
  planner own = {.plan = plan};
  if (callee->has_buffers) return;
  for (size_t i = 0; i < callee->function->parameters.count; i++) {
    const ir_value *parameter = callee->function->parameters.items[i];
    plan_value_of(callee, parameter)->buffer = new_buffer(&own, parameter, IN_CALL_OPERAND, i + 1);
  }
  for (size_t i = 0; i < callee->roots.count; i++)
    aim(callee, callee->roots.items[i],
        new_buffer(&own, callee->roots.items[i], IN_CALL_RESULT, i));
  assign_region(&own, callee);
  pack(&own);
}

static void assign_bodies(planner *p, const plan_stage *stage) {
  const ir_node *node = stage_node(stage);
  if (is_call(node)) {
    assign_callee(p->plan, stage->node->regions[0]);
    return;
  }
  for (size_t b = 0; b < stage->node->region_count; b++) {
    plan_region *region = stage->node->regions[b];
    for (size_t i = 0; i < region->function->parameters.count; i++)
      plan_value_of(region, region->function->parameters.items[i])->buffer =
          passed_value(stage, i)->buffer;
    for (size_t i = 0; region->control && i < node->result_count; i++) {
      const plan_value *old = replaced_parameter(region, i);
      if (!old || can_write_over(plan_value_of(region, region->roots.items[i]), old))
        aim(region, region->roots.items[i], stage_result(stage, i)->buffer);
    }
    assign_region(p, region);
  }
}

static void assign_results(planner *p, const plan_stage *stage) {
  for (size_t i = 0; i < stage_node(stage)->result_count; i++) {
    plan_value *result = stage_result(stage, i);
    bool in_memory = place_of(result) == IN_MEMORY;
    if (stage->in_place[i] && in_memory) result->buffer = replaced_operand(stage, i)->buffer;
    if (!result->buffer && (in_memory || leaves_kernel(result)))
      result->buffer = new_buffer(p, result->value, IN_SCRATCH, 0);
  }
}

static void keep_until_now(const planner *p, const plan_value *value) {
  if (value->buffer) value->buffer->last_step = p->step;
}

static void assign_region(planner *p, plan_region *region) {
  region->has_buffers = true;
  for (size_t v = 0; v < region->function->value_count; v++) {
    plan_value *value = &region->values[v];
    if (ir_code(value->value) == OP_CONSTANT && !value->stage)
      value->buffer = new_buffer(p, value->value, IN_CONSTANT, 0);
  }
  for (size_t k = 0; k < region->kernels.count; k++) {
    const plan_kernel *kernel = region->kernels.items[k];
    p->step++;
    for (size_t s = 0; s < kernel->stages.count; s++) assign_results(p, kernel->stages.items[s]);
    if (kernel->kind == KERNEL_ENTRY_POINT) assign_bodies(p, kernel->stages.items[0]);
    for (size_t s = 0; s < kernel->stages.count; s++) {
      const plan_stage *stage = kernel->stages.items[s];
      for (size_t i = 0; i < stage->reads.count; i++)
        keep_until_now(p, stage->reads.items[i].source);
      for (size_t i = 0; i < stage_node(stage)->result_count; i++)
        keep_until_now(p, stage_result(stage, i));
    }
  }
  for (size_t i = 0; i < region->roots.count; i++)
    keep_until_now(p, plan_value_of(region, region->roots.items[i]));
}

static plan_slot slot_for(lower_plan *plan, const ir_value *value) {
  plan_slot slot = {.bytes = (int64_t)frit_type_size(value->shape.type)};
  RT_VECTOR(ir_extent) times = {0};
  for (int d = 0; d < ir_rank(value); d++) {
    if (ir_is_runtime(ir_extent_of(value, d)))
      (void)RT_PUSH(&plan->arena, &times, ir_extent_of(value, d));
    else
      slot.bytes *= ir_fixed_size_of(value, d);
  }
  slot.times = (ir_extents){times.items, times.count};
  return slot;
}

typedef RT_VECTOR(size_t) slot_list;

/* The closest in size among the slots freed last, which are also the likeliest to be cached. */
static size_t take_slot(lower_plan *plan, slot_list *idle, plan_slot wanted) {
  enum { MOST_CONSIDERED = 32 };
  size_t best = idle->count;
  int64_t best_gap = INT64_MAX;
  for (size_t i = idle->count; i-- > 0 && i + MOST_CONSIDERED >= idle->count;) {
    const plan_slot *slot = &plan->slots.items[idle->items[i]];
    int64_t gap =
        slot->bytes > wanted.bytes ? slot->bytes - wanted.bytes : wanted.bytes - slot->bytes;
    if (gap >= best_gap || !ir_extents_equal(slot->times, wanted.times)) continue;
    best = i;
    best_gap = gap;
  }
  if (best == idle->count) {
    (void)RT_PUSH(&plan->arena, &plan->slots, wanted);
    return plan->slots.count - 1;
  }
  size_t index = idle->items[best];
  idle->items[best] = idle->items[--idle->count];
  if (plan->slots.items[index].bytes < wanted.bytes) plan->slots.items[index].bytes = wanted.bytes;
  return index;
}

static void pack(planner *p) {
  rt_arena *arena = &p->plan->arena;
  slot_list idle = {0}, *freed_after = RT_NEW(arena, slot_list, p->step + 1);
  size_t step = 0;
  for (size_t b = 0; b < p->buffers.count; b++) {
    plan_buffer *buffer = p->buffers.items[b];
    for (; step < buffer->first_step; step++)
      for (size_t i = 0; i < freed_after[step].count; i++)
        (void)RT_PUSH(arena, &idle, freed_after[step].items[i]);
    buffer->index = take_slot(p->plan, &idle, slot_for(p->plan, buffer->value));
    (void)RT_PUSH(arena, &freed_after[buffer->last_step], buffer->index);
  }
}

void plan_buffers(lower_plan *plan) {
  planner p = {.plan = plan};
  plan_region *main = plan->main;
  for (size_t i = 0; i < main->function->parameters.count; i++) {
    const ir_value *parameter = main->function->parameters.items[i];
    plan_value_of(main, parameter)->buffer = new_buffer(&p, parameter, IN_ARGUMENT, i);
  }
  for (size_t i = 0; i < main->roots.count; i++)
    if (!is_copied_last(plan, i))
      aim(main, main->roots.items[i], new_buffer(&p, main->roots.items[i], IN_RESULT, i));
  assign_region(&p, main);
  pack(&p);
}
