/* Fusion from start to end: making a region of each function, and finishing its kernels. */
#include "lower/fuse/steps.h"

/* `user` is NULL for the function's results. */
static void note_use(plan_region *region, const ir_value *value, const ir_node *user) {
  plan_node *maker = plan_node_of(region, value);
  maker->is_used[ir_result_index(value)] = true;
  if (ir_code(value) != OP_SORT) return;
  int64_t axis = value->node->attrs->axis;
  int64_t end = ir_fixed_size_of(value, axis);
  if (user && user->op->code == OP_SLICE) end = ir_extent_or(user->attrs->limits.items[axis], end);
  if (end > maker->prefix) maker->prefix = end;
}

plan_region *create_region(lower_plan *plan, const ir_function *function, bool in_lanes) {
  plan_region *region = RT_NEW(&plan->arena, plan_region, 1);
  *region = (plan_region){.function = function,
                          .is_main = function == plan->function,
                          .nodes = RT_NEW(&plan->arena, plan_node, function->nodes.count),
                          .values = RT_NEW(&plan->arena, plan_value, function->value_count)};
  for (size_t n = 0; n < function->nodes.count; n++) {
    plan_node *node = &region->nodes[n];
    node->node = function->nodes.items[n];
    node->is_used = RT_NEW(&plan->arena, bool, node->node->result_count);
    for (size_t i = 0; i < node->node->operands.count; i++)
      note_use(region, ir_operand(node->node, i), node->node);
  }
  for (size_t i = 0; i < function->results.count; i++)
    note_use(region, function->results.items[i], NULL);
  for (size_t n = 0; n < function->nodes.count; n++) {
    plan_node *node = &region->nodes[n];
    const ir_function *body = node->node->attrs->body;
    node->may_reorder =
        node->node->op->class == IR_CLASS_FOLD && (!body || ir_reducer_commutes(body));
    node->method = choose_method(&plan->options, node->node, region->is_main);
    if (in_lanes && node->method == METHOD_PRODUCT) node->method = METHOD_LOOPS;
    link_node(plan, node);
    if (node->node->op->code == OP_WHILE || node->node->op->code == OP_CASE)
      plan_control(plan, node);
    else
      find_replaced(plan, node);
  }
  return region;
}

/* Lists a stage in its kernel, then those inside it, which take their axes from it. */
static void enlist(lower_plan *plan, plan_kernel *kernel, plan_stage *stage) {
  stage->kernel = kernel;
  stage->index = kernel->all_stages.count;
  (void)RT_PUSH(&plan->arena, &kernel->all_stages, stage);
  for (size_t d = 0; d < stage->node->space.count; d++) {
    if (stage->outer && stage->outer_dim[d] != NO_AXIS)
      stage->axis[d] = stage->outer->axis[stage->outer_dim[d]];
    if (!(kernel->axes & axis_bit(stage->axis[d]))) stage->axis[d] = NO_AXIS;
  }
  for (size_t r = 0; r < stage->node->region_count; r++)
    for (size_t s = 0; s < stage->node->regions[r]->stages.count; s++) {
      plan_stage *inner = stage->node->regions[r]->stages.items[s];
      inner->outer = stage;
      enlist(plan, kernel, inner);
    }
}

static void fuse_region(lower_plan *plan, plan_region *region) {
  if (region->kernels.count) return; /* a callee's, from an earlier call */
  enum { MOST_ROUNDS = 3 }; /* inlining one large array can leave another between two kernels */
  form_kernels(plan, region);
  for (int round = 0; round < MOST_ROUNDS && find_recomputed(plan, region); round++) {
    find_stages(plan, region, region->roots);
    form_kernels(plan, region);
  }
  for (size_t k = 0; k < region->kernels.count; k++) {
    plan_kernel *kernel = region->kernels.items[k];
    const plan_node *first = kernel->stages.items[0]->node;
    if (kernel->kind == KERNEL_ENTRY_POINT) {
      for (size_t r = 0; r < first->region_count; r++) fuse_region(plan, first->regions[r]);
      continue;
    }
    kernel->number = plan->kernels.count;
    (void)RT_PUSH(&plan->arena, &plan->kernels, kernel);
    for (size_t s = 0; s < kernel->stages.count; s++) enlist(plan, kernel, kernel->stages.items[s]);
  }
  find_in_place(plan_machine(plan), region);
}

plan_region *fuse_function(lower_plan *plan) {
  plan_region *main = create_region(plan, plan->function, false);
  find_stages(plan, main, plan->function->results);
  fuse_region(plan, main);
  return main;
}
