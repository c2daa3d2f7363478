/* What can be told about a value or a body by looking at it. */
#ifndef FRIT_IR_FACTS_H
#define FRIT_IR_FACTS_H

#include "ir/element.h"
#include "ir/ir.h"

/* Whether it has no elements, whatever the run-time dimensions are. */
static inline bool ir_is_empty(const ir_value *value) {
  return ir_extents_empty(value->shape.dims);
}

/* Its elements, at typical sizes. For choices that only affect speed. */
static inline double ir_nominal_size(const ir_value *value) {
  return ir_element_guess(value->shape.dims);
}

size_t ir_parameter_position(const ir_value *parameter);

/* The one element of a constant that holds it everywhere, or NULL. */
const void *ir_splat_element(const ir_value *value);

/* The same as a number, if it is real. Integers past 2^53 are rounded. */
bool ir_splat_number(const ir_value *value, double *number);

/* Whether a value holds its operand's elements in the same order. */
bool ir_only_reshapes(const ir_value *x);
static inline const ir_value *ir_beneath_reshapes(const ir_value *x) {
  while (ir_only_reshapes(x)) x = ir_operand(x->node, 0);
  return x;
}

/* The operand of a dynamic_update_slice or scatter that holds the new elements. */
static inline size_t ir_updates_operand(const ir_node *node) {
  return node->op->code == OP_SCATTER ? node->operands.count - 1 : 1;
}

/* Whether it is one of those two, and writes a small share of its array. */
bool ir_is_sparse_update(const ir_node *node);

/* Whether no element can be -0. `parameters` tells that of its function's, and may be NULL. */
bool ir_lacks_negative_zero(const ir_value *value, const bool *parameters);

/* What a reducer does to accumulator `i`, if that is one op on it and element `i`: that op's code.
 * OP_SELECT means that it picks one of the two, by any test. Otherwise OP_COUNT. */
ir_opcode ir_reducer_op(const ir_function *reducer, size_t i);

/* Whether all it does with accumulator `i` and its element is to compare them and pick one. */
bool ir_reducer_only_chooses(const ir_function *reducer, size_t i);

/* Whether it is known to give the same for its operands in either order. Only then may a fold take
 * its elements out of order. */
bool ir_reducer_commutes(const ir_function *reducer);

/* Whether folding a value with itself gives that value. If the reducer also commutes, the init can
 * start every part of a fold. */
bool ir_reducer_is_idempotent(const ir_function *reducer);

/* Whether every accumulator has an identity, which parts can then start from. */
bool ir_reducer_has_identity(const ir_function *reducer);
ir_element ir_identity(ir_opcode code, frit_type type);

#endif
