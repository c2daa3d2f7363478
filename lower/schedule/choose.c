/* Choosing a kernel's schedule: drafting each layout, and taking the cheapest. */
#include "lower/schedule/draft.h"

#include <math.h>

/* The code that the stages come to if each may unroll to `budget` instructions. */
static double unrolled_size(const draft *d, int budget) {
  double size = 0;
  for (size_t s = 0; s < d->kernel->all_stages.count; s++) {
    const plan_stage *stage = d->kernel->all_stages.items[s];
    double points = points_on(stage->node->space.items, stage_parallel(stage, d->layout->axes));
    if (!stage->node->region_count) size += fmin(budget, stage->work / points);
  }
  return size;
}

/* Unrolling costs compile time, which only code that runs often repays. */
static int unroll_budget(const draft *d) {
  const machine_code *code = &d->machine->code;
  int budget = d->is_hot ? code->hot_unroll : code->cold_unroll;
  while (budget > code->cold_unroll && unrolled_size(d, budget) > code->kernel_unroll) budget /= 2;
  return budget;
}

static void start_stage(const draft *d, const plan_stage *stage) {
  int8_t *axis = RT_NEW(d->arena, int8_t, stage->node->space.count);
  for (size_t dim = 0; dim < stage->node->space.count; dim++)
    axis[dim] = (int8_t)(d->layout->axes & axis_bit(stage->axis[dim]) ? stage->axis[dim] : NO_AXIS);
  d->made->stages[stage->index] = (stage_schedule){
      .stage = stage,
      .how = BY_ELEMENTS,
      .axis = axis,
      .lane_dim = NO_AXIS,
      .results = RT_NEW(d->arena, schedule_array, stage_node(stage)->result_count)};
}

static draft start_draft(const lower_options *options, const kernel_survey *survey,
                         const kernel_layout *layout, rt_arena *arena) {
  const plan_kernel *kernel = survey->kernel;
  const lower_machine *machine = &options->machine;
  kernel_schedule *made = RT_NEW(arena, kernel_schedule, 1);
  double copies = lanes_across(layout) * fmax((double)layout->block, 1);
  *made = (kernel_schedule){.kernel = kernel,
                            .layout = *layout,
                            .stages = RT_NEW(arena, stage_schedule, kernel->all_stages.count),
                            .tile_bytes =
                                kernel_tile_bytes(machine, kernel, layout->axes, NULL) * copies};
  draft d = {options,
             machine,
             survey,
             kernel,
             arena,
             made,
             &made->layout,
             .passes = 1,
             .live_bytes = kernel_live_bytes(machine, arena, kernel, layout->axes) * copies,
             .is_hot = kernel->work / survey->native >= machine->code.hot};
  for (int i = 0; i < layout->order.count; i++)
    d.passes *= digit_steps(kernel, layout, layout->order.items[i]);
  d.unroll = unroll_budget(&d);
  for (size_t s = 0; s < kernel->all_stages.count; s++)
    start_stage(&d, kernel->all_stages.items[s]);
  return d;
}

static kernel_schedule *work_out(const lower_options *options, const kernel_survey *survey,
                                 const kernel_layout *layout, rt_arena *arena) {
  draft d = start_draft(options, survey, layout, arena);
  kernel_schedule *made = d.made;
  share_loops(&d);
  place_arrays(&d);
  choose_tail(&d);
  schedule_copies(&d);
  divide_work(&d);
  estimate cost = estimate_sum(made->cost, schedule_stages(&d));
  for (size_t i = 0; i < made->input_count; i++)
    cost = estimate_sum(cost, copy_cost(&d, &made->inputs[i]));
  cost.traffic += memory_traffic(&d);
  if (is_gpu(d.machine)) cost = in_warps(&d, cost);
  if (made->tail == BY_MASKED_TAIL) cost.code *= 2;
  made->cost = cost;
  return made;
}

const kernel_schedule *schedule_kernel(lower_plan *plan, const plan_kernel *kernel) {
  kernel_survey survey = survey_kernel(&plan->options, kernel, &plan->arena);
  layout_list layouts = list_layouts(&survey);
  estimate *costs = RT_NEW(&plan->arena, estimate, layouts.count);
  lower_options unpicked = plan->options;
  unpicked.picker = (lower_picker){0};
  for (size_t i = 0; layouts.count > 1 && i < layouts.count; i++) {
    costs[i] = work_out(&unpicked, &survey, &layouts.items[i], &plan->drafts)->cost;
    rt_arena_release(&plan->drafts);
  }
  size_t chosen = choose(&plan->options, costs, layouts.count);
  return work_out(&plan->options, &survey, &layouts.items[chosen], &plan->arena);
}
