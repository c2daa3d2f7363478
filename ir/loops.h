/* Recognising loops that count: those whose condition compares a counter, which has a fixed step,
 * with a bound that the loop does not change. */
#ifndef FRIT_IR_LOOPS_H
#define FRIT_IR_LOOPS_H

#include "ir/ir.h"

typedef struct ir_trips {
  bool counted; /* it has such a counter, whatever else its condition tests */
  bool exact;   /* it takes `most` steps, and never fewer */
  int64_t most; /* negative if that is known only at run time */
} ir_trips;

/* How many steps the while node `loop` takes. `operands` show which of its operands are constants:
 * they are its own, or what stands for them in a function being recorded, where any may be NULL.
 * If `arena` runs out of memory and has no escape, the loop is reported as not counted. */
ir_trips ir_trip_count(const ir_node *loop, frit_ops operands, rt_arena *arena);

/* Whether each step adds the same known integer to carried value `i`. */
bool ir_loop_stride(const ir_node *loop, frit_ops operands, size_t i, int64_t *stride);

/* Whether the body of `loop` may change operand `i`. */
static inline bool ir_loop_changes(const ir_node *loop, size_t i) {
  const ir_function *body = loop->attrs->body;
  return i < loop->result_count && body->results.items[i] != body->parameters.items[i];
}

/* The value of an integer scalar, if it is a constant or the size of fixed extents. */
bool ir_known_integer(const ir_value *value, int64_t *number);

#endif
