/* Recognising counted loops, and recording them. */
#include "builder/transform/loops.h"

#include "builder/transform/flow.h"

/* How far a condition is searched for the test of a counter. */
enum { MAX_TEST_DEPTH = 6 };

static const loop_trips uncounted = {.most = -1};

/* The position of `value` among its function's parameters, or their count. */
static size_t parameter_index(const ir_value *value) {
  frit_ops parameters = ir_parameters(value->node->function);
  size_t i = ir_code(value) == OP_PARAMETER ? 0 : parameters.count;
  while (i < parameters.count && parameters.items[i] != value) i++;
  return i;
}

/* known_integer for a value of the loop's condition or body. */
static bool known_inside(const ir_node *loop, frit_ops operands, const ir_value *value,
                         int64_t *number) {
  size_t i = parameter_index(value);
  if (i == operands.count) return known_integer(value, number);
  return !flow_changes(loop, i) && operands.items[i] && known_integer(operands.items[i], number);
}

/* What `next` adds to `counter` or subtracts from it, or NULL. */
static const ir_value *increment(const ir_value *next, const ir_value *counter) {
  ir_opcode code = ir_code(next);
  if (code != OP_ADD && code != OP_SUBTRACT) return NULL;
  if (ir_operand(next->node, 0) == counter) return ir_operand(next->node, 1);
  return code == OP_ADD && ir_operand(next->node, 1) == counter ? ir_operand(next->node, 0) : NULL;
}

bool loop_stride(const ir_node *loop, frit_ops operands, size_t i, int64_t *stride) {
  const ir_value *next = loop->attrs->body->results.items[i];
  const ir_value *step = increment(next, loop->attrs->body->parameters.items[i]);
  if (!step || !known_inside(loop, operands, step, stride)) return false;
  return ir_code(next) == OP_ADD || !__builtin_sub_overflow(0, *stride, stride);
}

static bool is_invariant(workspace *w, const ir_node *loop, const ir_value *value) {
  bool *changing = marks_new(w, loop->operands.count, false);
  for (size_t i = 0; i < loop->result_count; i++) changing[i] = flow_changes(loop, i);
  return !flow_from(w, FLOW_VALUES, value->node->function, changing)[value->id];
}

static bool is_counter(workspace *w, const ir_node *loop, size_t i) {
  if (!flow_changes(loop, i)) return false;
  const ir_value *counter = loop->attrs->body->parameters.items[i];
  const ir_value *next = loop->attrs->body->results.items[i];
  /* In a batch of loops, an example that has ended keeps its counter. */
  if (ir_code(next) == OP_SELECT && ir_operand(next->node, 2) == counter)
    next = ir_operand(next->node, 1);
  const ir_value *step = increment(next, counter);
  return step && is_invariant(w, loop, step);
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
  int64_t largest = largest_integer(type), least = ir_type_in(type, IR_SIGNED) ? -largest - 1 : 0;
  return least <= last && last <= largest ? trips : -1;
}

static loop_trips count_comparison(workspace *w, const ir_node *loop, frit_ops operands,
                                   const ir_node *test) {
  for (size_t side = 0; side < 2; side++) {
    const ir_value *counter = ir_operand(test, side);
    bool converted = ir_code(counter) == OP_CONVERT;
    size_t i = parameter_index(converted ? ir_operand(counter->node, 0) : counter);
    const ir_value *limit = ir_operand(test, 1 - side);
    if (!is_counter(w, loop, i) || !is_invariant(w, loop, limit)) continue;
    int64_t start = 0, stride = 0, bound = 0;
    bool known = !converted && operands.items[i] && known_integer(operands.items[i], &start) &&
                 loop_stride(loop, operands, i, &stride) &&
                 known_inside(loop, operands, limit, &bound);
    int64_t most = known ? known_trips(test, side, start, stride, bound) : -1;
    return (loop_trips){.counted = true, .exact = most >= 0, .most = most};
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

static loop_trips count_test(workspace *w, const ir_node *loop, frit_ops operands,
                             const ir_value *holds, int depth) {
  const ir_node *test = plain_test(holds);
  switch (test->op->code) {
  case OP_LESS:
  case OP_LESS_EQUAL:
  case OP_GREATER:
  case OP_GREATER_EQUAL:
  case OP_NOT_EQUAL: return count_comparison(w, loop, operands, test);
  case OP_AND:
  case OP_REDUCE: /* over a batch of loops */
    for (size_t i = 0; i < 2 && depth < MAX_TEST_DEPTH; i++) {
      loop_trips trips = count_test(w, loop, operands, ir_operand(test, i), depth + 1);
      if (trips.counted)
        return (loop_trips){.counted = true, .most = test->op->code == OP_AND ? trips.most : -1};
    }
    return uncounted;
  default: return uncounted;
  }
}

loop_trips loop_count(workspace *w, const ir_node *loop, frit_ops operands) {
  return count_test(w, loop, operands, loop->attrs->condition->results.items[0], 0);
}

static bool may_not_end(workspace *w, frit_builder *builder, const ir_node *node) {
  if (node->op->code == OP_WHILE && !loop_count(w, node, node->operands).counted) return true;
  static const int runs[] = {IR_ATTR_condition, IR_ATTR_body, IR_ATTR_branches, IR_ATTR_expansion};
  for (size_t k = 0; k < COUNT_OF(runs); k++) {
    frit_computations inner = ir_attr_functions(node->attrs, runs[k]);
    for (size_t i = 0; i < inner.count; i++)
      for (size_t n = 0; n < inner.items[i]->nodes.count; n++) {
        workspace_visit(w, builder, node);
        if (may_not_end(w, builder, inner.items[i]->nodes.items[n])) return true;
      }
  }
  return false;
}

/* `function` with `active` as one more parameter. */
static const ir_function *guarded(workspace *w, const ir_function *function, frit_op active,
                                  bool is_condition) {
  region r = region_open(w, function->name, ir_parameters(function), FRIT_OPS(active));
  frit_ops results = loop_guard(w, r.builder, function, r.varying, r.fixed.items[0]);
  if (!is_condition) return region_close(w, &r, results);
  return region_close(w, &r, FRIT_OPS(frit_and(results.items[0], r.fixed.items[0])));
}

static frit_ops guard_node(workspace *w, frit_builder *builder, const ir_node *node,
                           frit_ops operands, frit_op active) {
  ir_opcode code = node->op->code;
  /* A composite without a body of the user's is left whole: its loops end on any input. */
  bool runs_code = node->op == &ir_ops[OP_CALL] || node->attrs->branches.count ||
                   (node->attrs->body && (code == OP_WHILE || code == OP_CALL));
  if (!runs_code || !may_not_end(w, builder, node))
    return record_op(w, builder, node->op, operands, node->attrs);
  if (code == OP_CALL) return loop_guard(w, builder, node->attrs->expansion, operands, active);
  ir_attrs attrs = *node->attrs;
  if (code == OP_WHILE) {
    attrs.condition = guarded(w, attrs.condition, active, true);
    attrs.body = guarded(w, attrs.body, active, false);
  }
  const ir_function **branches = RT_NEW(&w->arena, const ir_function *, attrs.branches.count);
  for (size_t i = 0; i < attrs.branches.count; i++)
    branches[i] = guarded(w, attrs.branches.items[i], active, false);
  attrs.branches.items = branches;
  return record_op(w, builder, node->op, values_join(w, operands, FRIT_OPS(active)), &attrs);
}

frit_ops loop_guard(workspace *w, frit_builder *builder, const ir_function *function,
                    frit_ops arguments, frit_op active) {
  walk at = walk_begin(w, builder, function, arguments);
  while (walk_next(&at)) walk_set(&at, guard_node(w, builder, at.node, at.operands, active));
  return walk_results(&at);
}

repeat repeat_open(workspace *w, frit_op begin, frit_op end, frit_ops carried, frit_ops fixed) {
  workspace_check(w, frit_op_builder(begin));
  carried = values_join(w, FRIT_OPS(begin), carried);
  fixed = values_join(w, FRIT_OPS(end), fixed);
  region body = region_open(w, "step", carried, fixed);
  return (repeat){body, body.varying.items[0], values_from(body.varying, 1),
                  values_from(body.fixed, 1), values_join(w, carried, fixed)};
}

frit_ops repeat_close(workspace *w, const repeat *loop, frit_ops next) {
  frit_op index = frit_add(loop->index, index_constant(loop->body.builder, 1));
  ir_attrs attrs = {.body = region_close(w, &loop->body, values_join(w, FRIT_OPS(index), next))};
  frit_ops all = loop->operands;
  region test = region_open(w, "more_steps", values_before(all, 1 + next.count),
                            values_from(all, 1 + next.count));
  frit_op more = frit_less(test.varying.items[0], test.fixed.items[0]);
  attrs.condition = region_close(w, &test, FRIT_OPS(more));
  return values_from(record_op(w, builder_of(all), &ir_ops[OP_WHILE], all, &attrs), 1);
}

static ir_extent_list with_depth(int64_t depth, ir_extents item) {
  return ir_extents_join(IR_EXTENTS(ir_fixed(depth)), item);
}

frit_op stack_new(frit_builder *builder, int64_t depth, ir_shape item) {
  ir_extent_list dims = with_depth(depth, item.dims);
  return compose_full(builder, item.type, ir_extents_view(&dims), 0);
}

static frit_ops starts_of_item(workspace *w, frit_op stack, frit_op at) {
  workspace_check(w, frit_op_builder(stack));
  frit_op *starts = values_new(w, stack->shape.dims.count);
  frit_op zero = index_constant(frit_op_builder(stack), 0);
  for (int i = 0; i < ir_rank(stack); i++) starts[i] = i ? zero : at;
  return (frit_ops){starts, stack->shape.dims.count};
}

frit_op stack_read(workspace *w, frit_op stack, frit_op at) {
  frit_ops starts = starts_of_item(w, stack, at);
  ir_extents item = ir_extents_part(stack->shape.dims, 1, stack->shape.dims.count);
  ir_extent_list sizes = with_depth(1, item);
  return compose_reshape(compose_dynamic_slice(stack, starts, ir_extents_view(&sizes)), item);
}

frit_op stack_write(workspace *w, frit_op stack, frit_op at, frit_op item) {
  ir_extent_list sizes = with_depth(1, item->shape.dims);
  return frit_dynamic_update_slice(stack, compose_reshape(item, ir_extents_view(&sizes)),
                                   starts_of_item(w, stack, at));
}
