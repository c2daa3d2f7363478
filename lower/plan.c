/* Planning from start to end. */
#include "lower/fuse/library.h"
#include "lower/fuse/steps.h"
#include "lower/prepare/prepare.h"
#include "lower/schedule/schedule.h"

#include <string.h>

/* Kernels compute a scalar body lane by lane, so it must be elementwise throughout. */
static bool check_bodies(const ir_function *function, bool is_scalar_body, frit_error **error) {
  for (size_t n = 0; n < function->nodes.count; n++) {
    const ir_node *node = function->nodes.items[n];
    ir_class class = node->op->class;
    bool simple = ir_is_elementwise(node->op) || class == IR_CLASS_SOURCE || class == IR_CLASS_VIEW;
    if (is_scalar_body && !(simple && nominal_size(node->results->shape.dims) == 1))
      return rt_fail(error, FRIT_ERROR_UNSUPPORTED,
                     "%s: the body of a reduce, scatter, sort or cumulative may only compute on "
                     "scalars, and \"%s\" does more",
                     node->op->name, function->name);
    for (uint64_t mask = node->op->attrs; mask; mask &= mask - 1) {
      frit_computations bodies = ir_attr_functions(node->attrs, __builtin_ctzll(mask));
      for (size_t i = 0; i < bodies.count; i++)
        if (!check_bodies(bodies.items[i], class != IR_CLASS_CONTROL, error)) return false;
    }
  }
  return true;
}

static bool is_scalar_assertion(const ir_node *call) {
  for (size_t i = 0; i < call->operands.count; i++)
    if (ir_rank(ir_operand(call, i)) || ir_operand(call, i)->shape.type == FRIT_C128) return false;
  return strcmp(call->attrs->target, "frit_assert") == 0 && call->result_count == 1;
}

/* A GPU has no handlers. An assertion is the exception: the host reads its few scalars. */
static bool check_calls(const ir_function *function, frit_error **error) {
  for (size_t n = 0; n < function->nodes.count; n++) {
    const ir_node *node = function->nodes.items[n];
    if (node->op->code == OP_CUSTOM_CALL && !is_scalar_assertion(node))
      return rt_fail(error, FRIT_ERROR_UNSUPPORTED,
                     "%s runs on the host, so a program that calls it cannot run on a GPU",
                     node->attrs->target);
    if (node->op->class == IR_CLASS_MATRIX && !has_fixed_matrices(node))
      return rt_fail(error, FRIT_ERROR_UNSUPPORTED,
                     "%s: on a GPU, the matrices of %s need fixed sizes", node->op->name,
                     ir_shape_text(ir_operand(node, 0)->shape).text);
    for (uint64_t mask = ir_running_attrs(node->op); mask; mask &= mask - 1) {
      frit_computations bodies = ir_attr_functions(node->attrs, __builtin_ctzll(mask));
      for (size_t i = 0; i < bodies.count; i++)
        if (!check_calls(bodies.items[i], error)) return false;
    }
  }
  return true;
}

static void note_strides(const plan_region *main, const ir_extents *strides) {
  for (size_t i = 0; i < main->function->parameters.count; i++)
    plan_value_of(main, main->function->parameters.items[i])->strides = *strides++;
  for (size_t i = 0; i < main->roots.count; i++)
    plan_value_of(main, main->roots.items[i])->strides = *strides++;
}

static bool make_plan(lower_plan *plan, frit_error **error) {
  if (setjmp(plan->escape)) return rt_fail_memory(error);
  ir_extents *dimensions = &plan->options.dimensions;
  dimensions->items =
      rt_arena_copy(&plan->arena, dimensions->items, dimensions->count, sizeof(int64_t));
  if (plan->options.in_place)
    plan->options.in_place = rt_arena_copy(&plan->arena, plan->options.in_place,
                                           plan->function->results.count, sizeof(int64_t));
  plan->main = fuse_function(plan);
  if (plan->options.strides) note_strides(plan->main, plan->options.strides);
  for (size_t k = 0; k < plan->kernels.count; k++) {
    plan_kernel *kernel = plan->kernels.items[k];
    if (kernel->kind != KERNEL_LOOPS) continue;
    kernel->schedule = schedule_kernel(plan, kernel);
    if (!schedule_verify(plan_machine(plan), kernel->schedule, error)) return false;
  }
  plan_buffers(plan);
  return true;
}

lower_plan *plan_one(const ir_function *optimized, const lower_options *options,
                     frit_error **error) {
  lower_plan *made = rt_allocate(sizeof *made);
  if (!made) {
    rt_fail_memory(error);
    return NULL;
  }
  *made = (lower_plan){.arena.escape = &made->escape,
                       .drafts.escape = &made->escape,
                       .options = *options,
                       .function = prepare(optimized, &options->machine, options->strides, error)};
  if (made->function && check_bodies(made->function, false, error) &&
      (!is_gpu(&options->machine) || check_calls(made->function, error)) && make_plan(made, error))
    return made;
  plan_free(made);
  return NULL;
}

void plan_free(lower_plan *plan) {
  if (!plan) return;
  for (size_t i = 0; i < plan->version_count; i++) plan_free(plan->versions[i]);
  ir_release(plan->function);
  rt_arena_release(&plan->arena);
  rt_arena_release(&plan->drafts);
  rt_release(plan);
}

size_t plan_kernel_count(const lower_plan *plan) { return plan->kernels.count; }

strategy call_strategy(const plan_kernel *kernel) {
  return kernel->kind == KERNEL_ENTRY_POINT ? BY_ENTRY_POINT : BY_LAPACK;
}

int64_t plan_result_source(const lower_plan *plan, size_t result) {
  const ir_value *value = plan->function->results.items[result];
  return is_copied_parameter(value) ? (int64_t)ir_parameter_position(ir_operand(value->node, 0))
                                    : -1;
}

bool is_identity_kernel(const plan_kernel *kernel) {
  const plan_stage *stage = kernel->stages.items[0];
  return stage->region->is_main && is_copied_parameter(stage_node(stage)->results);
}
