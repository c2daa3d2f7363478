/* Checking an op against its row of the table, and handing it to its rule. */
#include "ir/infer/rule.h"

#include <stdio.h>

/* A set of types in words: "integer, f32 or f64". */
static ir_label types_text(unsigned types) {
  static const struct {
    unsigned types;
    const char *name;
  } families[] = {{IR_INTEGER, "integer"},
                  {IR_SIGNED, "signed integer"},
                  {IR_UNSIGNED, "unsigned integer"},
                  {IR_FLOAT, "floating-point"},
                  {IR_COMPLEX, "complex"}};
  ir_label label = {""};
  for (int used = 0; types;) {
    unsigned named = types & -types;
    const char *name = frit_type_name((frit_type)__builtin_ctz(types));
    for (size_t i = 0; i < COUNT_OF(families); i++) {
      if (!(families[i].types & named) || families[i].types & ~types) continue;
      named = families[i].types;
      name = families[i].name;
      break;
    }
    types &= ~named;
    const char *separator = types ? ", " : " or ";
    used += snprintf(label.text + used, sizeof label.text - (size_t)used, "%s%s",
                     used ? separator : "", name);
  }
  return label;
}

bool ir_check_signature(ir_function *function, const ir_op *op, frit_ops operands) {
  if (op->arity != IR_VARIADIC && operands.count != (size_t)op->arity)
    return ir_fail(function, FRIT_ERROR_SHAPE, op->name, "needs %d operand%s, got %zu", op->arity,
                   op->arity == 1 ? "" : "s", operands.count);
  if (!operands.count || ir_type_in(operands.items[0]->shape.type, op->types)) return true;
  return ir_fail(function, FRIT_ERROR_SHAPE, op->name, "needs %s elements%s, got %s",
                 types_text(op->types).text, op->code == OP_SELECT ? " in its condition" : "",
                 SHAPE_OF(operands.items[0]));
}

static bool apply_rule(inference *in) {
  if (in->op->class == IR_CLASS_SOURCE) return infer_source(in);
  if (ir_is_elementwise(in->op)) return infer_elementwise(in);
  if (in->op->class == IR_CLASS_MATRIX) return infer_matrix(in);
  switch (in->op->code) {
  case OP_WITH_LAYOUT: return infer_with_layout(in);
  case OP_BROADCAST_IN_DIM: return infer_broadcast_in_dim(in);
  case OP_RESHAPE: return infer_reshape(in);
  case OP_TRANSPOSE: return infer_transpose(in);
  case OP_SLICE: return infer_slice(in);
  case OP_REVERSE: return infer_reverse(in);
  case OP_DIAGONAL: return infer_diagonal(in);
  case OP_WINDOWS: return infer_windows(in);
  case OP_PAD: return infer_pad(in);
  case OP_CONCATENATE: return infer_concatenate(in);
  case OP_DYNAMIC_SLICE: return infer_dynamic_slice(in);
  case OP_GATHER: return infer_gather(in);
  case OP_DYNAMIC_UPDATE_SLICE: return infer_dynamic_update_slice(in);
  case OP_SCATTER: return infer_scatter(in);
  case OP_REDUCE: return infer_reduce(in);
  case OP_DOT_GENERAL: return infer_dot_general(in);
  case OP_CUMULATIVE: return infer_cumulative(in);
  case OP_SORT: return infer_sort(in);
  case OP_WHILE: return infer_while(in);
  case OP_CASE: return infer_case(in);
  case OP_CUSTOM_CALL: return infer_custom_call(in);
  case OP_ASSERT: return infer_give(in, in->operands[0]->shape);
  case OP_CALL: return infer_call(in);
  default: return ir_fail(in->function, FRIT_ERROR_INTERNAL, in->op->name, "has no shape rule");
  }
}

bool ir_infer(ir_function *function, const ir_op *op, frit_ops operands, const ir_attrs *attrs,
              ir_shapes *results) {
  inference in = {.function = function,
                  .op = op,
                  .operands = (const ir_value *const *)operands.items,
                  .operand_count = operands.count,
                  .attrs = attrs};
  if (!ir_check_signature(function, op, operands) || !apply_rule(&in)) return false;
  *results = (ir_shapes){in.results.items, in.results.count};
  return true;
}
