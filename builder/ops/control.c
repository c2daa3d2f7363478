/* Ops that run other code once: calls, map, branches, custom calls and effects. */
#include "builder/composites.h"

#include <frit/control.h>
#include <frit/elementwise.h>
#include <frit/runtime.h>
#include <frit/transform.h>

bool ops_has_body(const ops_use *use) {
  return use->attrs->body ||
         ir_fail(use->builder->function, FRIT_ERROR_SHAPE, NULL, "the body is missing");
}

void frit_call(frit_builder *builder, const frit_computation *callee, frit_ops operands,
               frit_op *results, size_t result_count) {
  builder_record_n(builder, &ir_ops[OP_CALL], operands, &(ir_attrs){.expansion = callee}, results,
                   result_count);
}

static bool check_mapped(const ops_use *use) {
  const ir_function *body = use->attrs->body;
  frit_op first = ops_operand(use, 0);
  if (!COMPOSE_REQUIRE(first, body->parameters.count == use->operands.count,
                       "the body \"%s\" must take %zu parameters, not %zu", body->name,
                       use->operands.count, body->parameters.count))
    return false;
  for (size_t i = 0; i < use->operands.count; i++) {
    frit_op x = ops_operand(use, i), parameter = body->parameters.items[i];
    if (!COMPOSE_REQUIRE(x, ir_extents_equal(first->shape.dims, x->shape.dims),
                         "needs the same dims, got %s and %s", COMPOSE_SHAPE(first),
                         COMPOSE_SHAPE(x)) ||
        !COMPOSE_REQUIRE(x, !ir_rank(parameter) && parameter->shape.type == x->shape.type,
                         "parameter %zu of the body \"%s\" must be %s[], not %s", i, body->name,
                         frit_type_name(x->shape.type), COMPOSE_SHAPE(parameter)))
      return false;
  }
  return COMPOSE_REQUIRE(first, body->results.count == 1 && !ir_rank(body->results.items[0]),
                         "the body \"%s\" must return one scalar", body->name);
}

frit_op ops_expand_map(const ops_use *use) {
  if (!use->operands.count) return builder_reject(use->builder, NULL, "needs at least 1 operand");
  if (!ops_has_body(use) || !check_mapped(use)) return NULL;
  frit_computation *batched =
      frit_vmap(use->attrs->body, ir_extents_to_api(ops_operand(use, 0)->shape.dims), FRIT_SCALAR,
                &use->builder->function->error);
  frit_op result = NULL;
  frit_call(use->builder, batched, use->operands, &result, 1);
  frit_computation_free(batched);
  return result;
}

frit_op frit_map(frit_ops arrays, const frit_computation *body) {
  return builder_apply(&ops_map.op, arrays, &(ir_attrs){.body = body});
}

static void record_branch(const ir_op *op, frit_op selector, frit_computations branches,
                          frit_ops operands, frit_op *results, size_t result_count) {
  frit_builder *builder = frit_op_builder(selector);
  builder_record_n(builder, op, COMPOSE_JOIN(builder, FRIT_OPS(selector), operands),
                   &(ir_attrs){.branches = branches}, results, result_count);
}

void frit_case(frit_op index, frit_computations branches, frit_ops operands, frit_op *results,
               size_t result_count) {
  record_branch(&ir_ops[OP_CASE], index, branches, operands, results, result_count);
}

void ops_expand_if(const ops_use *use) {
  frit_builder *builder = use->builder;
  frit_computations branches = use->attrs->branches;
  if (!use->operands.count || branches.count != 2) {
    builder_reject(builder, NULL, "needs a predicate and two branches");
    return;
  }
  frit_op predicate = ops_operand(use, 0);
  if (!COMPOSE_REQUIRE(predicate, predicate->shape.type == FRIT_BOOL && !ir_rank(predicate),
                       "the predicate must be bool[], got %s", COMPOSE_SHAPE(predicate)))
    return;
  frit_op index = frit_convert(predicate, FRIT_I32);
  frit_ops operands =
      COMPOSE_JOIN(builder, FRIT_OPS(index), compose_part(use->operands, 1, use->operands.count));
  ir_attrs attrs = {.branches = FRIT_COMPUTATIONS(branches.items[1], branches.items[0])};
  builder_return(builder, compose_results(builder, builder_record(builder, &ir_ops[OP_CASE],
                                                                  operands, &attrs)));
}

void frit_if(frit_op predicate, const frit_computation *on_true, const frit_computation *on_false,
             frit_ops operands, frit_op *results, size_t result_count) {
  record_branch(&ops_if.op, predicate, FRIT_COMPUTATIONS(on_true, on_false), operands, results,
                result_count);
}

static void record_host_call(frit_builder *builder, ir_attrs attrs, frit_ops operands,
                             const frit_shape *shapes, frit_op *results, size_t result_count) {
  const ir_op *op = &ir_ops[OP_CUSTOM_CALL];
  if (builder && result_count && !shapes)
    ir_fail(builder->function, FRIT_ERROR_ARGUMENT, op->name, "the shapes are NULL");
  frit_op *models = builder_array(builder, result_count, sizeof(frit_op));
  for (size_t i = 0; models && shapes && i < result_count; i++) {
    models[i] = frit_full(builder, shapes[i].type, shapes[i].dims, 0);
    if (shapes[i].layout != FRIT_LAYOUT_NONE)
      models[i] = frit_with_layout(models[i], shapes[i].layout);
  }
  attrs.count = (int64_t)result_count;
  builder_record_n(builder, op, COMPOSE_JOIN(builder, operands, {models, result_count}), &attrs,
                   results, result_count);
}

void frit_custom_call(frit_builder *builder, const char *target, const char *config,
                      const frit_computation *derivative, frit_ops operands,
                      const frit_shape *shapes, frit_op *results, size_t result_count) {
  record_host_call(builder,
                   (ir_attrs){.target = target, .config = config, .derivative = derivative},
                   operands, shapes, results, result_count);
}

void frit_effect(frit_builder *builder, const char *target, const char *config, frit_ops operands,
                 const frit_shape *shapes, frit_op *results, size_t result_count) {
  record_host_call(builder, (ir_attrs){.target = target, .config = config, .effect = true},
                   operands, shapes, results, result_count);
}

/* The runtime prints only the widest integers, and no half floats. */
static frit_op printable(frit_op x) {
  frit_type type = x->shape.type;
  if (ir_type_in(type, IR_HALF_FLOAT)) return frit_convert(x, FRIT_F32);
  return ir_type_in(type, IR_INTEGER)
             ? frit_convert(x, ir_integer_type(64, ir_type_in(type, IR_SIGNED)))
             : x;
}

void frit_debug_print(frit_builder *builder, const char *format, frit_ops values) {
  frit_op *shown = (frit_op *)builder_array(builder, values.count, sizeof(frit_op));
  if (!shown || !builder_check_values(builder, "debug_print", values)) return;
  for (size_t i = 0; i < values.count; i++) shown[i] = printable(values.items[i]);
  frit_effect(builder, FRIT_PRINT_TARGET, format, (frit_ops){shown, values.count}, NULL, NULL, 0);
}

void frit_assert(frit_op holds, const char *message) {
  builder_apply(&ir_ops[OP_ASSERT], FRIT_OPS(holds),
                &(ir_attrs){.message = message ? message : "an assertion failed"});
}
