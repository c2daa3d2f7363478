/* The verifier: every node is in its place, and has the shapes that inference gives it. */
#include "ir/infer.h"
#include "ir/program.h"

/* `scratch` takes the errors and the inferred shapes, so that `function` is only read. */
typedef struct verifier {
  const ir_function *function;
  ir_function *scratch;
  uint32_t values;
  size_t parameters;
} verifier;

static bool expect(verifier *v, bool holds, const ir_node *node, const char *fault) {
  return holds || ir_fail(v->scratch, FRIT_ERROR_INTERNAL, node->op->name, "node %u of \"%s\" %s",
                          node->id, v->function->name, fault);
}

/* Whether `value` is a result of one of the function's first `count` nodes. */
static bool is_defined(const ir_function *function, const ir_value *value, size_t count) {
  const ir_node *node = value ? value->node : NULL;
  return node && node->id < count && function->nodes.items[node->id] == node &&
         ir_result_index(value) < node->result_count;
}

static bool verify_callees(verifier *v, const ir_node *node) {
  for (uint64_t mask = node->op->attrs; mask; mask &= mask - 1) {
    frit_computations callees = ir_attr_functions(node->attrs, __builtin_ctzll(mask));
    for (size_t i = 0; i < callees.count; i++)
      if (!expect(v, callees.items[i]->depth < v->function->depth, node,
                  "refers to a function that is not nested less deeply"))
        return false;
  }
  return true;
}

static bool verify_result(verifier *v, const ir_node *node, size_t i, ir_shape inferred) {
  const ir_value *result = &node->results[i];
  bool declared = true;
  for (int axis = 0; axis < ir_rank(result); axis++)
    declared &= !ir_dimension_name(ir_extent_of(result, axis)) ||
                ir_extents_has(ir_dimensions(v->function), ir_extent_of(result, axis));
  return expect(v, result->node == node && result->id == v->values++, node,
                "has a result out of sequence") &&
         expect(v,
                ir_shape_equal(result->shape, inferred) && result->shape.layout == inferred.layout,
                node, "has a result whose shape is not the inferred one") &&
         expect(v, declared, node, "has a run-time dimension that its function does not list");
}

static bool verify_node(verifier *v, const ir_node *node, size_t position) {
  const ir_function *function = v->function;
  ir_locate(v->scratch, node->location);
  if (!expect(v, node->function == function && node->id == position, node, "is out of place"))
    return false;
  for (size_t i = 0; i < node->operands.count; i++)
    if (!expect(v, is_defined(function, ir_operand(node, i), position), node,
                "uses a value that is not defined before it"))
      return false;
  if (node->op->code == OP_PARAMETER) {
    size_t i = v->parameters++;
    if (!expect(v, i < function->parameters.count && function->parameters.items[i] == node->results,
                node, "is not the next of the function's parameters"))
      return false;
  }
  ir_shapes shapes = {0};
  if (!ir_check_inputs(v->scratch, node->op, (frit_ops){0}, node->attrs) ||
      !verify_callees(v, node) ||
      !ir_infer(v->scratch, node->op, node->operands, node->attrs, &shapes) ||
      !expect(v, shapes.count == node->result_count, node, "has the wrong number of results"))
    return false;
  for (size_t i = 0; i < shapes.count; i++)
    if (!verify_result(v, node, i, shapes.items[i])) return false;
  return true;
}

static bool verify_function(const ir_function *function, ir_function *scratch) {
  if (function->error) return rt_fail_like(&scratch->error, function->error);
  verifier v = {.function = function, .scratch = scratch};
  for (size_t n = 0; n < function->nodes.count; n++)
    if (!verify_node(&v, function->nodes.items[n], n)) return false;
  if (v.values != function->value_count || v.parameters != function->parameters.count)
    return rt_fail(&scratch->error, FRIT_ERROR_INTERNAL,
                   "\"%s\" counts values or parameters that no node defines", function->name);
  for (size_t i = 0; i < function->results.count; i++)
    if (!is_defined(function, function->results.items[i], function->nodes.count))
      return rt_fail(&scratch->error, FRIT_ERROR_INTERNAL,
                     "result %zu of \"%s\" is not one of its values", i, function->name);
  return true;
}

bool ir_verify(const ir_function *function, frit_error **error) {
  ir_function *scratch = ir_function_new("verifier");
  if (!scratch) return rt_fail_memory(error);
  ir_program program = {0};
  bool sound =
      ir_program_collect(&program, function, &scratch->arena) || rt_fail_memory(&scratch->error);
  for (size_t i = 0; sound && i < program.functions.count; i++)
    sound = verify_function(program.functions.items[i], scratch);
  if (!sound) rt_fail_like(error, scratch->error);
  ir_release(scratch);
  return sound;
}
