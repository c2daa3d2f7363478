/* The composite with_derivative: recording it, and differentiating and batching it. */
#include "builder/transform/custom_rule.h"

#include "builder/composites.h"
#include "builder/transform/forward.h"
#include "runtime/error.h"

#include <frit/control.h>
#include <frit/transform.h>

frit_ops inexact_among(frit_builder *builder, frit_ops values) {
  frit_op *items = builder_array(builder, values.count, sizeof(frit_op));
  size_t count = 0;
  for (size_t i = 0; items && i < values.count; i++)
    if (ir_type_in(values.items[i]->shape.type, IR_INEXACT)) items[count++] = values.items[i];
  return (frit_ops){items, count};
}

static bool check_shapes(frit_op any, const char *kind, frit_ops found, frit_ops wanted) {
  if (!COMPOSE_REQUIRE(any, found.count == wanted.count, "the derivative needs %zu %ss, not %zu",
                       wanted.count, kind, found.count))
    return false;
  for (size_t i = 0; found.items && wanted.items && i < found.count; i++)
    if (!COMPOSE_REQUIRE(any, ir_shape_equal(found.items[i]->shape, wanted.items[i]->shape),
                         "%s %zu of the derivative must be %s, not %s", kind, i,
                         COMPOSE_SHAPE(wanted.items[i]), COMPOSE_SHAPE(found.items[i])))
      return false;
  return true;
}

void ops_expand_with_derivative(const ops_use *use) {
  const ir_function *rule = use->attrs->derivative;
  frit_op any = builder_poison(use->builder);
  size_t count = (size_t)use->attrs->count;
  if (!COMPOSE_REQUIRE(any, rule && count && count <= use->operands.count,
                       "needs a derivative, and a count from 1 to the number of operands"))
    return;
  frit_ops values = compose_part(use->operands, 0, count);
  frit_ops inputs = compose_part(use->operands, count, use->operands.count);
  frit_ops parameters =
      COMPOSE_JOIN(use->builder, inputs, values, inexact_among(use->builder, inputs));
  if (COMPOSE_REQUIRE(any, !rule->effects, "the derivative cannot have effects") &&
      COMPOSE_REQUIRE(any, inexact_among(use->builder, values).count == count,
                      "only floating-point values have derivatives") &&
      check_shapes(any, "parameter", ir_parameters(rule), parameters) &&
      check_shapes(any, "result", rule->results, values))
    builder_return(use->builder, values);
}

frit_ops give_rule(frit_builder *builder, frit_ops values, frit_ops inputs,
                   const ir_function *rule) {
  frit_op *stopped = builder_array(builder, values.count, sizeof(frit_op));
  if (!stopped) return (frit_ops){0};
  for (size_t i = 0; i < values.count; i++) stopped[i] = frit_stop_gradient(values.items[i]);
  frit_ops operands = COMPOSE_JOIN(builder, (frit_ops){stopped, values.count}, inputs);
  ir_attrs attrs = {.count = (int64_t)values.count, .derivative = rule};
  return compose_results(builder,
                         builder_record(builder, &ops_with_derivative.op, operands, &attrs));
}

frit_computation *frit_with_derivative(const frit_computation *computation,
                                       const frit_computation *derivative, frit_error **error) {
  if (!computation || !derivative) {
    rt_fail(error, FRIT_ERROR_ARGUMENT, "with_derivative: a computation is NULL");
    return NULL;
  }
  frit_builder *builder = frit_builder_new(computation->name);
  for (size_t i = 0; builder && i < computation->parameters.count; i++) {
    const ir_value *old = computation->parameters.items[i];
    ir_parameter(builder->function, old->node->attrs->name, old->shape);
  }
  frit_ops inputs = builder ? ir_parameters(builder->function) : (frit_ops){0};
  size_t count = computation->results.count;
  frit_op *results = builder_array(builder, count, sizeof(frit_op));
  frit_call(builder, computation, inputs, results, count);
  if (builder_ok(builder)) {
    frit_ops ruled =
        give_rule(builder, inexact_among(builder, (frit_ops){results, count}), inputs, derivative);
    for (size_t i = 0, next = 0; i < count && next < ruled.count; i++)
      if (ir_type_in(results[i]->shape.type, IR_INEXACT)) results[i] = ruled.items[next++];
  }
  frit_computation *made = frit_build(builder, (frit_ops){results, count}, error);
  frit_builder_free(builder);
  return made;
}

/* The rule reads the op's own results, so a second derivative finds the rule again. */
void forward_with_derivative(const forward_step *s) {
  workspace *w = s->w;
  size_t count = s->node->result_count;
  frit_ops inputs = {s->x + count, s->node->operands.count - count};
  const bool *varies = marks_inexact(w, inputs);
  frit_ops tangents =
      values_or_zeros(w, s->builder, (frit_ops){s->dx + count, inputs.count}, inputs, varies);
  frit_ops arguments = values_join(w, values_join(w, inputs, (frit_ops){s->y, count}), tangents);
  frit_ops changes = record_inline(w, s->builder, s->node->attrs->derivative, arguments);
  for (size_t i = 0; i < count; i++) s->dy[i] = changes.items[i];
}

frit_ops batch_with_derivative(const batch_step *s) {
  workspace *w = s->w;
  size_t count = s->node->result_count;
  frit_ops operands = batch_operands(s, s->x.count), inputs = values_from(operands, count);
  workspace_check(w, s->builder);
  frit_ops like = values_join(w, values_join(w, inputs, values_before(operands, count)),
                              values_pick(w, inputs, marks_inexact(w, inputs)));
  ir_attrs attrs = *s->node->attrs;
  region r = region_open(w, attrs.derivative->name, like, (frit_ops){0});
  attrs.derivative =
      region_close(w, &r, batch_map(w, r.builder, attrs.derivative, s->batch, r.parameters));
  return record_afresh(w, s->builder, s->node, operands, attrs, s->batch);
}
