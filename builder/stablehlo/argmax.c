/* JAX writes argmax and argmin as a reduce whose body keeps its first operand when both are NaN. It
 * finds the first NaN only if it folds in order, so a commutative body takes its place. */
#include "builder/composites.h"
#include "builder/stablehlo/translate.h"

static bool is(const ir_value *value, ir_opcode code, frit_ops operands) {
  if (ir_code(value) != code) return false;
  for (size_t i = 0; i < operands.count; i++)
    if (operands.items[i] && operands.items[i] != ir_operand(value->node, i)) return false;
  return true;
}

static ir_value *part(const ir_value *value, size_t i) { return ir_operand(value->node, i); }

/* wins = a `better` b or a != a; value = wins ? a : b; index = wins or (a == b and i < j) ? i :
 * j */
static bool is_chooser(const ir_function *body, ir_opcode better) {
  const frit_op *given = ir_parameters(body).items;
  frit_op a = given[0], i = given[1], b = given[2], j = given[3];
  frit_op value = body->results.items[0], index = body->results.items[1];
  if (!is(value, OP_SELECT, FRIT_OPS(NULL, a, b)) || !is(index, OP_SELECT, FRIT_OPS(NULL, i, j)))
    return false;
  frit_op wins = part(value, 0);
  if (ir_code(wins) != OP_OR || !is(part(index, 0), OP_OR, FRIT_OPS(wins, NULL))) return false;
  frit_op ties = part(part(index, 0), 1);
  return is(part(wins, 0), better, FRIT_OPS(a, b)) &&
         is(part(wins, 1), OP_NOT_EQUAL, FRIT_OPS(a, a)) && ir_code(ties) == OP_AND &&
         is(part(ties, 0), OP_EQUAL, FRIT_OPS(a, b)) && is(part(ties, 1), OP_LESS, FRIT_OPS(i, j));
}

const ir_function *hlo_commutative(const hlo_frame *f, const ir_function *body) {
  if (body->parameters.count != 4 || body->results.count != 2) return body;
  ir_opcode better = is_chooser(body, OP_LESS) ? OP_LESS : OP_GREATER;
  if (!is_chooser(body, better) || ir_rank(body->results.items[0]) ||
      ir_rank(body->results.items[1]))
    return body;
  return ops_chooser(f->builder, better, body->results.items[0]->shape.type,
                     body->results.items[1]->shape.type);
}
