/* Proving that an array holds no -0, so that adding +0 to it changes nothing. A sum is -0 only if
 * both its terms are, so this holds of any accumulator that starts from +0. */
#include "ir/facts.h"

enum { MOST_STEPS = 96 }; /* of one search, which keeps a pass linear */

/* The call, loop or branch whose function is being searched. */
typedef struct frame {
  const struct frame *outer;
  const ir_node *node;
  size_t assumed; /* the carried value of a loop that is taken to hold none */
} frame;

typedef struct search {
  const bool *parameters;
  int steps;
} search;

static bool lacks(search *s, const frame *in, const ir_value *value);

static bool constant_lacks(const ir_value *value) {
  frit_type part = ir_real_type(value->shape.type);
  const ir_blob *blob = value->node->attrs->value;
  for (size_t at = 0; at < blob->size; at += frit_type_size(part)) {
    double number = ir_element_to_double(part, blob->bytes + at);
    if (number == 0 && __builtin_signbit(number)) return false;
  }
  return true;
}

static bool parameter_lacks(search *s, const frame *in, size_t position) {
  if (!in) return s->parameters && s->parameters[position];
  ir_opcode code = in->node->op->code;
  if (code == OP_WHILE && position < in->node->result_count) return position == in->assumed;
  return lacks(s, in->outer, ir_operand(in->node, position + (code == OP_CASE)));
}

static bool results_lack(search *s, const frame *in, const ir_node *node,
                         frit_computations functions, size_t i) {
  for (size_t f = 0; f < functions.count; f++)
    if (!lacks(s, &(frame){in, node, i}, functions.items[f]->results.items[i])) return false;
  return true;
}

static bool lacks(search *s, const frame *in, const ir_value *value) {
  const ir_node *node = value->node;
  const ir_attrs *attrs = node->attrs;
  size_t i = ir_result_index(value);
  if (!ir_type_in(value->shape.type, IR_INEXACT)) return true;
  if (++s->steps > MOST_STEPS) return false;
  if (node->op->class == IR_CLASS_VIEW) return lacks(s, in, ir_operand(node, 0));
  switch (node->op->code) {
  case OP_PARAMETER: return parameter_lacks(s, in, ir_parameter_position(value));
  case OP_CONSTANT: return ir_splat_element(value) && constant_lacks(value);
  case OP_ADD: return lacks(s, in, ir_operand(node, 0)) || lacks(s, in, ir_operand(node, 1));
  case OP_SUBTRACT:
  case OP_GATHER:
  case OP_DYNAMIC_SLICE: return lacks(s, in, ir_operand(node, 0));
  case OP_SELECT: return lacks(s, in, ir_operand(node, 1)) && lacks(s, in, ir_operand(node, 2));
  case OP_PAD:
  case OP_DYNAMIC_UPDATE_SLICE:
    return lacks(s, in, ir_operand(node, 0)) && lacks(s, in, ir_operand(node, 1));
  case OP_SCATTER:
    return lacks(s, in, ir_operand(node, i)) &&
           (ir_reducer_op(attrs->body, i) == OP_ADD ||
            (attrs->body->results.items[i] ==
                 attrs->body->parameters.items[node->result_count + i] &&
             lacks(s, in, ir_operand(node, node->result_count + 1 + i))));
  case OP_CALL: return results_lack(s, in, node, FRIT_COMPUTATIONS(attrs->expansion), i);
  case OP_CASE: return results_lack(s, in, node, attrs->branches, i);
  case OP_WHILE:
    return lacks(s, in, ir_operand(node, i)) &&
           results_lack(s, in, node, FRIT_COMPUTATIONS(attrs->body), i);
  default: return false;
  }
}

bool ir_lacks_negative_zero(const ir_value *value, const bool *parameters) {
  return lacks(&(search){parameters, 0}, NULL, value);
}
