/* Shape rules for ops that run other code: loops, branches and calls. */
#include "ir/infer/rule.h"

/* `function` takes the operands from `first` on. */
static bool check_arguments(inference *in, const char *name, const ir_function *function,
                            size_t first) {
  if (!infer_check_takes(in, name, function, in->operand_count - first)) return false;
  for (size_t i = first; i < in->operand_count; i++)
    if (!infer_check_parameter(in, name, function, i - first, in->operands[i]->shape)) return false;
  return true;
}

/* `function` returns the results given so far. */
static bool check_results(inference *in, const char *name, const ir_function *function) {
  if (!infer_check_returns(in, name, function, in->results.count)) return false;
  for (size_t i = 0; i < in->results.count; i++)
    if (!infer_check_result(in, name, function, i, in->results.items[i])) return false;
  return true;
}

static bool give_shapes(inference *in, const ir_value *const *values, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (!infer_give(in, values[i]->shape)) return false;
  return true;
}

static bool give_results_of(inference *in, const ir_function *function) {
  return give_shapes(in, (const ir_value *const *)function->results.items, function->results.count);
}

bool infer_while(inference *in) {
  const ir_function *condition = in->attrs->condition, *body = in->attrs->body;
  if (!check_arguments(in, "condition", condition, 0) ||
      !infer_check_returns(in, "condition", condition, 1) ||
      !infer_check_result(in, "condition", condition, 0, infer_scalar(FRIT_BOOL)) ||
      !check_arguments(in, "body", body, 0))
    return false;
  if (body->results.count > in->operand_count)
    return REJECT(in,
                  "the body \"%s\" has more results than the loop has operands: %zu against %zu",
                  body->name, body->results.count, in->operand_count);
  return give_shapes(in, in->operands, body->results.count) && check_results(in, "body", body);
}

bool infer_case(inference *in) {
  frit_computations branches = in->attrs->branches;
  if (!infer_check_operand_count(in, 1)) return false;
  if (!ir_shape_equal(in->operands[0]->shape, infer_scalar(FRIT_I32)))
    return REJECT(in, "the branch index must be i32[], got %s", SHAPE_OF(in->operands[0]));
  if (!branches.count) return REJECT(in, "needs at least one branch");
  if (in->attrs->apart && branches.count > 1) return REJECT(in, "can keep only one branch apart");
  if (!give_results_of(in, branches.items[0])) return false;
  for (size_t i = 0; i < branches.count; i++)
    if (!check_arguments(in, "branch", branches.items[i], 1) ||
        !check_results(in, "branch", branches.items[i]))
      return false;
  return true;
}

static bool check_derivative(inference *in, size_t inputs) {
  const ir_function *derivative = in->attrs->derivative;
  if (!infer_check_takes(in, "derivative", derivative, 2 * inputs)) return false;
  for (size_t i = 0; i < 2 * inputs; i++)
    if (!infer_check_parameter(in, "derivative", derivative, i, in->operands[i % inputs]->shape))
      return false;
  return check_results(in, "derivative", derivative);
}

bool infer_custom_call(inference *in) {
  const ir_attrs *attrs = in->attrs;
  if (!attrs->target || !*attrs->target) return REJECT(in, "the target is missing");
  if (attrs->count < 0 || (uint64_t)attrs->count > in->operand_count)
    return REJECT(in, "count must be from 0 to the number of operands, %zu, got %" PRId64,
                  in->operand_count, attrs->count);
  size_t inputs = in->operand_count - (size_t)attrs->count;
  for (size_t i = inputs; i < in->operand_count; i++)
    if (!infer_give(in, in->operands[i]->shape)) return false;
  return !attrs->derivative || check_derivative(in, inputs);
}

bool infer_call(inference *in) {
  const ir_function *expansion = in->attrs->expansion;
  return check_arguments(in, "expansion", expansion, 0) && give_results_of(in, expansion);
}
