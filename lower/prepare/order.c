/* Long sorts as radix sorts. Most comparators compare a key of each element, or several keys in
 * turn. Kernels compute those keys as unsigned words, the runtime finds their order, and gathers
 * apply it. */
#include "runtime/order.h"
#include "lower/fuse/measure.h"
#include "lower/prepare/prepare.h"

enum { MOST_STEPS = 256 }; /* in comparing two expressions, which bounds the recursion too */

typedef struct keys {
  const ir_value *items[RT_MOST_WORDS / 2]; /* in the comparator, of its first element */
  bool descends[RT_MOST_WORDS / 2];
  size_t count;
} keys;

/* Whether `b` is to the second element of each pair what `a` is to the first. */
static bool are_twins(const ir_value *a, const ir_value *b, int *steps) {
  const ir_node *x = a->node, *y = b->node;
  if (++*steps > MOST_STEPS || x->op != y->op) return false;
  if (x->op->code == OP_PARAMETER)
    return ir_parameter_position(a) % 2 == 0 &&
           ir_parameter_position(b) == ir_parameter_position(a) + 1;
  if (x->attrs != y->attrs || !(ir_is_elementwise(x->op) || x->op->code == OP_CONSTANT))
    return false;
  for (size_t i = 0; i < x->operands.count; i++)
    if (!are_twins(ir_operand(x, i), ir_operand(y, i), steps)) return false;
  return true;
}

static bool add_key(const ir_node *comparison, keys *found) {
  ir_opcode code = comparison->op->code;
  if ((code != OP_LESS && code != OP_GREATER) || found->count == COUNT_OF(found->items))
    return false;
  for (size_t side = 0; side < 2; side++) {
    if (!are_twins(ir_operand(comparison, side), ir_operand(comparison, !side), &(int){0}))
      continue;
    found->items[found->count] = ir_operand(comparison, side);
    found->descends[found->count++] = (code == OP_GREATER) != side;
    return true;
  }
  return false;
}

/* The forms are `a < b`, and `a < b or (a == b and REST)`. */
static bool find_keys(const ir_node *test, keys *found) {
  while (test->op->code == OP_OR) {
    const ir_node *less = ir_operand(test, 0)->node, *tie = ir_operand(test, 1)->node;
    if (!add_key(less, found) || tie->op->code != OP_AND) return false;
    const ir_node *equal = ir_operand(tie, 0)->node;
    if (equal->op->code != OP_EQUAL || ir_operand(equal, 0) != ir_operand(less, 0) ||
        ir_operand(equal, 1) != ir_operand(less, 1))
      return false;
    test = ir_operand(tie, 1)->node;
  }
  return add_key(test, found);
}

bool is_long_sort(const lower_machine *machine, const ir_node *node) {
  if (node->op->code != OP_SORT) return false;
  ir_extent length = ir_extent_of(node->results, node->attrs->axis);
  bool is_long = ir_is_runtime(length)
                     ? !is_gpu(machine) && ir_extent_most(length) > machine->sizes.short_axis
                     : ir_fixed_size(length) >= machine->algorithms.radix_sort;
  return is_long && ir_extent_least(length) <= INT32_MAX &&
         find_keys(node->attrs->body->results.items[0]->node, &(keys){0});
}

/* A value of the comparator, for all the elements at once. */
static ir_value *for_all(rewriter *r, const ir_node *sort, const ir_value *scalar) {
  const ir_node *node = scalar->node;
  ir_shape shape = {.type = scalar->shape.type, .dims = sort->results->shape.dims};
  if (node->op->code == OP_PARAMETER) return ir_operand(sort, ir_parameter_position(scalar) / 2);
  if (node->op->code == OP_CONSTANT)
    return rewrite_constant(r, shape, node->attrs->value->bytes, frit_type_size(shape.type));
  ir_value *operands[3];
  for (size_t i = 0; i < node->operands.count; i++)
    operands[i] = for_all(r, sort, ir_operand(node, i));
  return rewrite_op(r, node->op->code, (frit_ops){operands, node->operands.count}, node->attrs);
}

static ir_value *with_number(rewriter *r, ir_opcode code, ir_value *x, int64_t number) {
  ir_value *constant = rewrite_constant(
      r, x->shape, ir_element_from_int(x->shape.type, number).bytes, frit_type_size(x->shape.type));
  return rewrite_op(r, code, FRIT_OPS(x, constant), NULL);
}

/* A key as an unsigned integer of the same width, which sorts in the same order. Adding 0 first
 * turns -0 into 0, so that the two tie. */
static ir_value *as_unsigned(rewriter *r, ir_value *key, bool descends) {
  frit_type type = key->shape.type;
  int top = ir_type_bits(type) - 1;
  if (ir_type_in(type, IR_FLOAT)) key = with_number(r, OP_ADD, key, 0);
  key = type == FRIT_BOOL ? converted(r, key, FRIT_U8)
                          : rewrite_op(r, OP_BITCAST, FRIT_OPS(key),
                                       &(ir_attrs){.type = ir_integer_type(top + 1, false)});
  if (ir_type_in(type, IR_FLOAT)) {
    ir_value *sign = with_number(r, OP_SHIFT_RIGHT_ARITHMETIC, key, top);
    key =
        rewrite_op(r, OP_XOR, FRIT_OPS(key, with_number(r, OP_SHIFT_RIGHT_LOGICAL, sign, 1)), NULL);
  }
  if (ir_type_in(type, IR_FLOAT | IR_SIGNED))
    key = with_number(r, OP_XOR, key, (int64_t)(UINT64_C(1) << top));
  return descends ? rewrite_op(r, OP_NOT, FRIT_OPS(key), NULL) : key;
}

/* The axes with `axis` moved last. */
static ir_list axis_last(int rank, int64_t axis) {
  ir_list axes = {0};
  for (int d = 0; d < rank; d++)
    if (d != axis) ir_list_add(&axes, d);
  ir_list_add(&axes, axis);
  return axes;
}

/* An array that only gives a result of the call its shape: `lines` with another last extent. */
static ir_value *model(rewriter *r, const ir_value *lines, frit_type type, ir_extent length) {
  ir_extent_list dims = ir_extents_join(lines->shape.dims, IR_SCALAR);
  dims.items[dims.count - 1] = length;
  return rewrite_number(r, (ir_shape){.type = type, .dims = ir_extents_view(&dims)}, 0);
}

/* The positions of the first `count` elements of each line, with the line's axis last. */
static ir_value *find_order(rewriter *r, const ir_node *sort, ir_extent count) {
  keys found = {0};
  find_keys(sort->attrs->body->results.items[0]->node, &found);
  ir_list axes = axis_last(ir_rank(sort->results), sort->attrs->axis);
  ir_value *operands[RT_MOST_WORDS + 2] = {0};
  size_t words = 0;
  for (size_t i = 0; i < found.count; i++) {
    ir_value *key = as_unsigned(r, for_all(r, sort, found.items[i]), found.descends[i]);
    key = transposed(r, key, ir_view(&axes));
    if (key->shape.type == FRIT_U64)
      operands[words++] = converted(r, with_number(r, OP_SHIFT_RIGHT_LOGICAL, key, 32), FRIT_U32);
    operands[words++] = converted(r, key, FRIT_U32);
  }
  operands[words] = model(r, operands[0], FRIT_I32, count);
  ir_extent length = ir_extent_of(operands[0], -1);
  operands[words + 1] =
      model(r, operands[0], FRIT_U64,
            ir_is_runtime(length) ? ir_times(length, 2)
                                  : ir_fixed(rt_order_workspace(ir_fixed_size(length))));
  return rewrite_op(r, OP_CUSTOM_CALL, (frit_ops){operands, words + 2},
                    &(ir_attrs){.target = RT_ORDER_TARGET, .count = 2});
}

static ir_value *in_order(rewriter *r, ir_value *x, int64_t axis, ir_value *order) {
  int rank = ir_rank(x);
  ir_list axes = axis_last(rank, axis), back = {.count = axes.count}, ones = back;
  ir_list lines = ir_list_range(0, rank - 1);
  for (int d = 0; d < rank; d++) {
    back.items[axes.items[d]] = d;
    ones.items[d] = 1;
  }
  ir_value *picked = rewrite_op(r, OP_GATHER, FRIT_OPS(x, order),
                                &(ir_attrs){.sizes = ir_fixed_extents(ir_view(&ones)),
                                            .collapsed_axes = FRIT_DIMS(axis),
                                            .operand_batch = {axes.items, lines.count},
                                            .index_batch = ir_view(&lines),
                                            .index_map = FRIT_DIMS(axis),
                                            .index_axis = rank});
  return transposed(r, picked, ir_view(&back));
}

/* With a line for each lane, a network is faster for as long as its tiles fit. */
static bool suits_network(const lower_machine *machine, const ir_node *sort) {
  int64_t length = 0, bytes = 0;
  if (!ir_extent_known(ir_extent_of(sort->results, sort->attrs->axis), &length)) return false;
  for (size_t i = 0; i < sort->result_count; i++)
    bytes += length * (int64_t)frit_type_size(sort->results[i].shape.type);
  return length <= machine->algorithms.sort_network && bytes <= machine->tiles.one / 4 &&
         ir_nominal_size(sort->results) >= (double)length * machine->threads.count;
}

void order_whole(rewriter *r, const ir_node *node, ir_value **results) {
  if (!is_long_sort(machine_of(r), node) || suits_network(machine_of(r), node)) return;
  int64_t axis = node->attrs->axis;
  ir_value *order = find_order(r, node, ir_extent_of(node->results, axis));
  for (size_t i = 0; i < node->result_count; i++)
    results[i] = in_order(r, ir_operand(node, i), axis, order);
}

void order_prefix(rewriter *r, const ir_node *node, ir_value **results) {
  const ir_value *sorted = ir_operand(node, 0);
  const ir_node *sort = sorted->node;
  if (!is_long_sort(machine_of(r), sort)) return;
  int64_t axis = sort->attrs->axis, count = ir_extent_typical(node->attrs->limits.items[axis]);
  if (ir_extent_equal(node->attrs->limits.items[axis], ir_extent_of(sorted, axis)) ||
      count > ir_extent_typical(ir_extent_of(sorted, axis)) / RT_SELECTION_SHARE ||
      (count <= machine_of(r)->lanes.fewest && suits_network(machine_of(r), sort)))
    return;
  ir_value *first = in_order(r, ir_operand(sort, ir_result_index(sorted)), axis,
                             find_order(r, sort, node->attrs->limits.items[axis]));
  results[0] = ir_extents_equal(first->shape.dims, node->results->shape.dims)
                   ? first
                   : rewrite_op(r, OP_SLICE, FRIT_OPS(first), node->attrs);
}
