/* The signature of the code that a job makes. */
#include "jit/pipeline.h"

#include <string.h>

typedef struct survey {
  rt_arena *arena;
  rt_table visited; /* functions */
  rt_table seen;    /* targets */
  RT_VECTOR(const char *) targets;
} survey;

static bool same_pointer(const void *item, const void *key) { return item == key; }
static bool same_string(const void *item, const void *key) { return strcmp(item, key) == 0; }

static bool add_target(survey *s, const char *target) {
  uint64_t hash = rt_hash_bytes(0, target, strlen(target));
  return rt_table_find(&s->seen, hash, same_string, target) ||
         (rt_table_add(&s->seen, s->arena, hash, (void *)target) &&
          RT_PUSH(s->arena, &s->targets, target));
}

/* A custom call's derivative never runs, so its targets need no handlers. */
static bool find_targets(survey *s, const ir_function *function) {
  uint64_t hash = rt_hash_word(0, (uintptr_t)function);
  if (rt_table_find(&s->visited, hash, same_pointer, function)) return true;
  bool going = rt_table_add(&s->visited, s->arena, hash, (void *)function);
  for (size_t n = 0; going && n < function->nodes.count; n++) {
    const ir_node *node = function->nodes.items[n];
    if (node->op->code == OP_CUSTOM_CALL) going = add_target(s, node->attrs->target);
    for (uint64_t mask = node->op->attrs & ~IR_ATTR(derivative); mask; mask &= mask - 1) {
      frit_computations bodies = ir_attr_functions(node->attrs, __builtin_ctzll(mask));
      for (size_t i = 0; going && i < bodies.count; i++) going = find_targets(s, bodies.items[i]);
    }
  }
  return going;
}

bool jit_describe(jit_job *job) {
  const ir_function *source = job->source;
  ir_extents dimensions = jit_dimensions(job);
  rt_names names = {RT_NEW(&job->arena, const char *, dimensions.count), dimensions.count};
  rt_ports parameters = {RT_NEW(&job->arena, rt_port, source->parameters.count),
                         source->parameters.count};
  rt_ports results = {RT_NEW(&job->arena, rt_port, source->results.count), source->results.count};
  survey calls = {.arena = &job->arena};
  if (!names.items || !parameters.items || !results.items || !find_targets(&calls, job->optimized))
    return rt_fail_memory(job->error);
  for (size_t i = 0; i < names.count; i++) names.items[i] = ir_dimension_name(dimensions.items[i]);
  for (size_t i = 0; i < parameters.count; i++) {
    const ir_value *parameter = source->parameters.items[i];
    parameters.items[i] = (rt_port){parameter->node->attrs->name,
                                    ir_shape_to_api(parameter->shape),
                                    job->parameters[i].is_column_major,
                                    ir_extents_to_api(job->parameters[i].bytes),
                                    -1,
                                    .step = plan_last_read(job->plan, i)};
  }
  for (size_t i = 0; i < results.count; i++) {
    rt_port *port = &results.items[i];
    *port = (rt_port){"",
                      ir_shape_to_api(source->results.items[i]->shape),
                      job->results[i].is_column_major,
                      ir_extents_to_api(job->results[i].bytes),
                      plan_result_source(job->plan, i),
                      .step = plan_first_write(job->plan, i)};
    port->overwrite_count = plan_overwritable(job->plan, i, port->overwrites, RT_MOST_OVERWRITTEN);
  }
  job->signature = (rt_signature){.name = source->name,
                                  .features = job->target.features,
                                  .kernel_count = plan_kernel_count(job->plan),
                                  .dimensions = ir_extents_to_api(dimensions),
                                  .dimension_names = names,
                                  .parameters = parameters,
                                  .results = results,
                                  .targets = {calls.targets.items, calls.targets.count},
                                  .has_strides = job->options->code.strides.count};
  if (jit_is_for_gpu(job)) {
    job->signature.architecture = job->gpu.target.architecture;
    job->signature.ptx = job->gpu.ptx;
    job->signature.constants = rt_bytes_of(&job->gpu.constants);
  }
  if (!jit_describe_formulas(job)) return false;
  rt_signature_encode(&job->encoded_signature, &job->signature);
  return !job->encoded_signature.failed || rt_fail_memory(job->error);
}
