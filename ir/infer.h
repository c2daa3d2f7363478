/* Shape inference and verification. */
#ifndef FRIT_IR_INFER_H
#define FRIT_IR_INFER_H

#include "ir/ir.h"

typedef struct ir_shapes {
  ir_shape *items;
  size_t count;
} ir_shapes;

/* Checks an op's arity, types and constraints, and gives its results' shapes, which live in
 * `function`'s arena or point into `operands` or `attrs`. Failures go to ir_fail; nothing else in
 * `function` changes. The inputs have passed ir_check_inputs. */
bool ir_infer(ir_function *function, const ir_op *op, frit_ops operands, const ir_attrs *attrs,
              ir_shapes *results);

/* The part of ir_infer that reads only the op's row: the operand count and the first one's type. */
bool ir_check_signature(ir_function *function, const ir_op *op, frit_ops operands);

/* Checks the invariants of a finished function and of all that it refers to. */
bool ir_verify(const ir_function *function, frit_error **error);

#endif
