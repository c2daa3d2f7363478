/* Recognising loops that count. */
#include "ir/loops.h"

#include "ir/facts.h"

/* How far a condition is searched for the test of a counter. */
enum { MAX_TEST_DEPTH = 6 };

static const ir_trips uncounted = {.most = -1};

bool ir_known_integer(const ir_value *value, int64_t *number) {
  if (ir_rank(value) || !ir_type_in(value->shape.type, IR_INTEGER)) return false;
  bool converted = ir_code(value) == OP_CONVERT;
  const ir_value *source = converted ? ir_operand(value->node, 0) : value;
  const ir_attrs *attrs = source->node->attrs;
  if (ir_code(source) == OP_SIZE && ir_extents_fixed(attrs->dims))
    *number = ir_element_count(attrs->dims);
  else if (ir_code(source) == OP_CONSTANT && ir_type_in(attrs->type, IR_INTEGER))
    *number = ir_element_to_int(attrs->type, attrs->value->bytes);
  else
    return false;
  if (*number < 0) return !converted && ir_type_in(value->shape.type, IR_SIGNED);
  return *number <= ir_largest_integer(value->shape.type);
}

/* The position of `value` among its function's parameters, or their count. */
static size_t parameter_index(const ir_value *value) {
  return ir_code(value) == OP_PARAMETER ? ir_parameter_position(value)
                                        : value->node->function->parameters.count;
}

/* ir_known_integer for a value of the loop's condition or body. */
static bool known_inside(const ir_node *loop, frit_ops operands, const ir_value *value,
                         int64_t *number) {
  size_t i = parameter_index(value);
  if (i == operands.count) return ir_known_integer(value, number);
  return !ir_loop_changes(loop, i) && operands.items[i] &&
         ir_known_integer(operands.items[i], number);
}

/* What `next` adds to `counter` or subtracts from it, or NULL. */
static const ir_value *increment(const ir_value *next, const ir_value *counter) {
  ir_opcode code = ir_code(next);
  if (code != OP_ADD && code != OP_SUBTRACT) return NULL;
  if (ir_operand(next->node, 0) == counter) return ir_operand(next->node, 1);
  return code == OP_ADD && ir_operand(next->node, 1) == counter ? ir_operand(next->node, 0) : NULL;
}

bool ir_loop_stride(const ir_node *loop, frit_ops operands, size_t i, int64_t *stride) {
  const ir_value *next = loop->attrs->body->results.items[i];
  const ir_value *step = increment(next, loop->attrs->body->parameters.items[i]);
  if (!step || !known_inside(loop, operands, step, stride)) return false;
  return ir_code(next) == OP_ADD || !__builtin_sub_overflow(0, *stride, stride);
}

/* Whether a value of the loop's condition or body is the same at every step. */
static bool is_invariant(rt_arena *arena, const ir_node *loop, const ir_value *value) {
  size_t position = parameter_index(value);
  if (!value->node->operands.count) return !ir_loop_changes(loop, position);
  const ir_function *function = value->node->function;
  const bool *sources = ir_live_nodes(function, FRIT_OPS((frit_op)value), arena);
  for (size_t i = 0; sources && i < loop->result_count; i++)
    if (sources[function->parameters.items[i]->node->id] && ir_loop_changes(loop, i)) return false;
  return sources;
}

static bool is_counter(rt_arena *arena, const ir_node *loop, size_t i) {
  if (!ir_loop_changes(loop, i)) return false;
  const ir_value *counter = loop->attrs->body->parameters.items[i];
  const ir_value *next = loop->attrs->body->results.items[i];
  /* In a batch of loops, an example that has ended keeps its counter. */
  if (ir_code(next) == OP_SELECT && ir_operand(next->node, 2) == counter)
    next = ir_operand(next->node, 1);
  const ir_value *step = increment(next, counter);
  return step && is_invariant(arena, loop, step);
}

/* The steps while `test` holds of a counter that is its operand `side`, or -1 if it may wrap. */
static int64_t known_trips(const ir_node *test, size_t side, int64_t start, int64_t stride,
                           int64_t bound) {
  ir_opcode code = test->op->code;
  bool below = (code == OP_LESS || code == OP_LESS_EQUAL) == (side == 0);
  bool rising = code == OP_NOT_EQUAL ? stride > 0 : below;
  int64_t distance = 0, last = 0;
  if (!stride || stride == INT64_MIN || rising != (stride > 0) ||
      __builtin_sub_overflow(rising ? bound : start, rising ? start : bound, &distance) ||
      __builtin_add_overflow(distance, code == OP_LESS_EQUAL || code == OP_GREATER_EQUAL,
                             &distance))
    return -1;
  int64_t step = rising ? stride : -stride;
  if (code == OP_NOT_EQUAL && (distance < 0 || distance % step)) return -1;
  int64_t trips = distance > 0 ? (distance - 1) / step + 1 : 0;
  if (__builtin_mul_overflow(trips, stride, &last) || __builtin_add_overflow(last, start, &last))
    return -1;
  frit_type type = ir_operand(test, side)->shape.type;
  int64_t largest = ir_largest_integer(type),
          least = ir_type_in(type, IR_SIGNED) ? -largest - 1 : 0;
  return least <= last && last <= largest ? trips : -1;
}

static ir_trips count_comparison(rt_arena *arena, const ir_node *loop, frit_ops operands,
                                 const ir_node *test) {
  for (size_t side = 0; side < 2; side++) {
    const ir_value *counter = ir_operand(test, side);
    bool converted = ir_code(counter) == OP_CONVERT;
    size_t i = parameter_index(converted ? ir_operand(counter->node, 0) : counter);
    const ir_value *limit = ir_operand(test, 1 - side);
    if (!is_counter(arena, loop, i) || !is_invariant(arena, loop, limit)) continue;
    int64_t start = 0, stride = 0, bound = 0;
    bool known = !converted && operands.items[i] && ir_known_integer(operands.items[i], &start) &&
                 ir_loop_stride(loop, operands, i, &stride) &&
                 known_inside(loop, operands, limit, &bound);
    int64_t most = known ? known_trips(test, side, start, stride, bound) : -1;
    return (ir_trips){.counted = true, .exact = most >= 0, .most = most};
  }
  return uncounted;
}

static bool is_false(const ir_value *value) {
  if (ir_code(value) == OP_BROADCAST_IN_DIM) value = ir_operand(value->node, 0);
  return value->shape.type == FRIT_BOOL && !ir_rank(value) && ir_code(value) == OP_CONSTANT &&
         !value->node->attrs->value->bytes[0];
}

/* Looks through what leaves a bool as it is, such as the `p != false` that JAX writes. */
static const ir_node *plain_test(const ir_value *test) {
  while (ir_code(test) == OP_CONVERT ||
         (ir_code(test) == OP_NOT_EQUAL && is_false(ir_operand(test->node, 1)))) {
    if (ir_operand(test->node, 0)->shape.type != FRIT_BOOL) break;
    test = ir_operand(test->node, 0);
  }
  return test->node;
}

static ir_trips count_test(rt_arena *arena, const ir_node *loop, frit_ops operands,
                           const ir_value *holds, int depth) {
  const ir_node *test = plain_test(holds);
  switch (test->op->code) {
  case OP_LESS:
  case OP_LESS_EQUAL:
  case OP_GREATER:
  case OP_GREATER_EQUAL:
  case OP_NOT_EQUAL: return count_comparison(arena, loop, operands, test);
  case OP_AND:
  case OP_REDUCE: /* over a batch of loops */
    for (size_t i = 0; i < 2 && depth < MAX_TEST_DEPTH; i++) {
      ir_trips trips = count_test(arena, loop, operands, ir_operand(test, i), depth + 1);
      if (trips.counted)
        return (ir_trips){.counted = true, .most = test->op->code == OP_AND ? trips.most : -1};
    }
    return uncounted;
  default: return uncounted;
  }
}

ir_trips ir_trip_count(const ir_node *loop, frit_ops operands, rt_arena *arena) {
  return count_test(arena, loop, operands, loop->attrs->condition->results.items[0], 0);
}
