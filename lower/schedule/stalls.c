/* Estimating how long each pass of a loop waits for the pass before it. */
#include "lower/schedule/body_cost.h"

#include <math.h>

/* The cycles of the longest chain through a region's stages. */
static double region_chain(const draft *d, const plan_region *region) {
  double *ready = RT_NEW(d->arena, double, region->stages.count), longest = 0;
  for (size_t s = 0; s < region->stages.count; s++) {
    const plan_stage *stage = region->stages.items[s];
    for (size_t i = 0; i < stage->reads.count; i++) {
      const plan_stage *source = stage->reads.items[i].source->stage;
      if (source) ready[s] = fmax(ready[s], ready[source->order]);
    }
    double depth = stage->depth;
    if (stage_class(stage) == IR_CLASS_FOLD) depth += terms_in_turn(&d->made->stages[stage->index]);
    ready[s] += fmin(depth, stage->work) * d->machine->units.latency;
    longest = fmax(longest, ready[s]);
  }
  return longest;
}

/* The cycles that a step of pointwise ops adds to the chain through its state. What no later step
 * needs, as the loads of a sparse row, overlaps with those steps. Infinite for other ops. */
static double carried_chain(const draft *d, const ir_function *step) {
  enum { STEPS = 4 };
  double *ready = RT_NEW(d->arena, double, step->nodes.count), longest[STEPS] = {0};
  double *state = RT_NEW(d->arena, double, step->parameters.count);
  for (int turn = 0; turn < STEPS; turn++) {
    for (size_t n = 0; n < step->nodes.count; n++) {
      const ir_node *node = step->nodes.items[n];
      if (!ir_class_is_pointwise(node->op->class)) return INFINITY;
      double start =
          node->op->code == OP_PARAMETER ? state[ir_parameter_position(node->results)] : 0;
      for (size_t i = 0; i < node->operands.count; i++)
        start = fmax(start, ready[ir_operand(node, i)->node->id]);
      ready[node->id] = start + (node->op->code == OP_DYNAMIC_SLICE
                                     ? 1
                                     : chain_length(node, element_cost(d->machine, node)));
    }
    for (size_t i = 0; i < step->results.count; i++) {
      state[i] = ready[step->results.items[i]->node->id];
      longest[turn] = fmax(longest[turn], state[i]);
    }
  }
  return (longest[STEPS - 1] - longest[STEPS - 3]) / 2 * d->machine->units.latency;
}

double loop_stalls(const draft *d, const stage_schedule *loop, estimate inside) {
  const plan_node *node = loop->stage->node;
  double chain = region_chain(d, node->regions[1]);
  if (!is_gpu(d->machine)) chain = fmin(chain, carried_chain(d, node->node->attrs->body));
  return fmax(0, runs_of(d, loop->stage) * node->trips * chain - inside.arithmetic);
}
