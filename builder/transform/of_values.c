/* Derivatives of values in the middle of a builder. What lies between the values is outlined,
 * transformed as any computation is, and called. */
#include "builder/composites.h"
#include "builder/outline.h"
#include "builder/transform/custom_rule.h"

#include <frit/control.h>
#include <frit/transform.h>

/* `y` as a function of `xs` and then of the `captured` values. NULL after a failure. */
static const ir_function *function_between(const char *who, frit_ops xs, frit_op y,
                                           frit_ops *captured) {
  frit_builder *builder = y ? frit_op_builder(y) : builder_of(xs);
  frit_ops all = COMPOSE_JOIN(builder, FRIT_OPS(y), xs);
  if (!builder_check_values(builder, who, all)) return NULL;
  for (size_t i = 0; i < all.count; i++) {
    if (!ir_type_in(all.items[i]->shape.type, IR_INEXACT))
      builder_reject(builder, who, "only floating-point values have derivatives, got %s",
                     COMPOSE_SHAPE(all.items[i]));
    for (size_t j = 1; j < i; j++)
      if (all.items[j] == all.items[i]) builder_reject(builder, who, "a value is listed twice");
  }
  outline_part part = {who, FRIT_OPS(y), 0, 0, NULL};
  *captured = outline_dependents(builder, xs, &part);
  if (!part.function || !(part.function->effects & IR_CALLS_HOST)) return part.function;
  ir_fail(builder->function, FRIT_ERROR_UNSUPPORTED, who,
          "a frit_effect lies between the values, and would run twice");
  return NULL;
}

/* Takes over `callee`. */
static void call_made(frit_builder *builder, frit_computation *callee, frit_ops operands,
                      frit_op *results, size_t count) {
  frit_call(builder, callee, operands, results, count);
  frit_computation_free(callee);
}

void frit_grad_of_n(frit_op y, frit_ops xs, frit_op *gradients) {
  frit_builder *builder = y ? frit_op_builder(y) : builder_of(xs);
  frit_ops captured = {0};
  const ir_function *f = function_between("grad_of", xs, y, &captured);
  if (f && !xs.count) return;
  int64_t *chosen = f ? builder_array(builder, xs.count, sizeof *chosen) : NULL;
  for (size_t i = 0; chosen && i < xs.count; i++) chosen[i] = (int64_t)i;
  frit_computation *gradient =
      chosen ? frit_grad(f, 0, (frit_dims){chosen, xs.count}, &builder->function->error) : NULL;
  call_made(builder, gradient, COMPOSE_JOIN(builder, xs, captured), gradients, xs.count);
}

frit_op frit_grad_of(frit_op y, frit_op x) {
  frit_op gradient = NULL;
  frit_grad_of_n(y, FRIT_OPS(x), &gradient);
  return gradient;
}

frit_op frit_jacobian_of(frit_op y, frit_op x) {
  frit_builder *builder = builder_of(FRIT_OPS(y, x));
  frit_ops captured = {0};
  frit_op jacobian = NULL;
  const ir_function *f = function_between("jacobian_of", FRIT_OPS(x), y, &captured);
  call_made(builder, f ? frit_jacobian(f, 0, 0, &builder->function->error) : NULL,
            COMPOSE_JOIN(builder, FRIT_OPS(x), captured), &jacobian, 1);
  return jacobian;
}

/* residual(x, captured) stays 0, so its Jacobian in x, times dx, cancels its change with the rest.
 */
static frit_op change_of_root(const ir_function *residual, frit_op x, frit_ops captured,
                              frit_ops tangents) {
  frit_builder *rule = frit_op_builder(x);
  frit_error **error = &rule->function->error;
  int64_t *varied = builder_array(rule, tangents.count, sizeof *varied);
  for (size_t i = 0, count = 0; varied && i < captured.count; i++)
    if (ir_type_in(captured.items[i]->shape.type, IR_INEXACT)) varied[count++] = (int64_t)i + 1;
  if (!builder_ok(rule)) return NULL;
  frit_op jacobian = NULL, changed[2];
  frit_ops at = COMPOSE_JOIN(rule, FRIT_OPS(x), captured);
  call_made(rule, frit_jacobian(residual, 0, 0, error), at, &jacobian, 1);
  call_made(rule, frit_jvp(residual, (frit_dims){varied, tangents.count}, error),
            COMPOSE_JOIN(rule, at, tangents), changed, 2);
  ir_extent n = ir_extents_product(x->shape.dims);
  frit_op matrix = compose_reshape(jacobian, IR_EXTENTS(n, n));
  frit_op change = frit_solve(matrix, compose_reshape(changed[1], IR_EXTENTS(n)));
  return compose_reshape(frit_negate(change), x->shape.dims);
}

frit_op frit_implicit_root(frit_op x, frit_op residual) {
  const char *who = "implicit_root";
  frit_builder *builder = builder_of(FRIT_OPS(residual, x));
  frit_ops captured = {0};
  const ir_function *f = function_between(who, FRIT_OPS(x), residual, &captured);
  if (!f) return builder_poison(builder);
  if (!ir_shape_equal(x->shape, residual->shape) || !ir_type_in(x->shape.type, IR_WIDE_FLOAT))
    return builder_reject(builder, who,
                          "needs an f32 or f64 root and a residual of its shape, got %s and %s",
                          COMPOSE_SHAPE(x), COMPOSE_SHAPE(residual));
  frit_ops varied = inexact_among(builder, captured);
  if (!varied.count) return frit_stop_gradient(x);
  frit_builder *rule = builder_child(builder, who);
  frit_ops inputs = compose_parameters(rule, captured);
  frit_ops root = compose_parameters(rule, FRIT_OPS(x)),
           tangents = compose_parameters(rule, varied);
  if (builder_ok(rule))
    builder_return(rule, FRIT_OPS(change_of_root(f, root.items[0], inputs, tangents)));
  frit_ops ruled = give_rule(builder, FRIT_OPS(x), captured, builder_close(builder, rule));
  return ruled.count ? ruled.items[0] : builder_poison(builder);
}
