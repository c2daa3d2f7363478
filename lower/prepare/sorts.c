/* Sorts along an axis of run-time length, for which a kernel has no tile. A short one is filled up
 * to its greatest length. Any other that is not a radix sort becomes a loop over a bitonic network.
 */
#include "ir/facts.h"
#include "lower/prepare/prepare.h"

/* The comparator on arrays of `dims`, or on scalars. */
static ir_value *comes_before(rewriter *r, ir_function *f, const ir_function *body,
                              ir_value *const *pairs, ir_extents dims) {
  ir_value **map = RT_NEW(r->arena, ir_value *, body->value_count);
  for (size_t n = 0; n < body->nodes.count; n++) {
    const ir_node *node = body->nodes.items[n];
    ir_value **made = &map[node->results->id];
    if (node->op->code == OP_PARAMETER) {
      *made = pairs[ir_parameter_position(node->results)];
    } else if (node->op->class == IR_CLASS_VIEW) {
      *made = map[ir_operand(node, 0)->id];
    } else {
      ir_copy_node(f, node, map);
      if (!node->operands.count)
        *made = stretched(ir_emit(f, OP_RESHAPE, FRIT_OPS(*made), NULL), dims, FRIT_SCALAR);
    }
  }
  return map[body->results.items[0]->id];
}

/* The filling is marked by one more operand, and comes last. */
static void sort_filled(rewriter *r, const ir_node *sort, ir_value **results) {
  size_t count = sort->result_count;
  int64_t axis = sort->attrs->axis;
  ir_extent length = ir_extent_of(sort->results, axis);
  ir_extent room = ir_difference(ir_fixed(ir_extent_most(length)), length);
  ir_function *f = rewrite_scratch_function(r);
  ir_value **operands = RT_NEW(r->arena, ir_value *, count + 1),
           **pairs = RT_NEW(r->arena, ir_value *, 2 * count + 2);
  for (size_t i = 0; i <= count; i++) {
    ir_value *x = i < count ? ir_operand(sort, i)
                            : filled(r->out, FRIT_BOOL, sort->results->shape.dims, true);
    operands[i] =
        padded(r, x, filled(r->out, x->shape.type, IR_SCALAR, 0), axis, ir_fixed(0), room);
    for (size_t side = 0; side < 2; side++)
      pairs[2 * i + side] = ir_parameter(f, NULL, (ir_shape){.type = x->shape.type});
  }
  ir_value *before = comes_before(r, f, sort->attrs->body, pairs, IR_SCALAR);
  before =
      binary(OP_AND, pairs[2 * count], binary(OP_OR, before, unary(OP_NOT, pairs[2 * count + 1])));
  ir_value **sorted =
      rewrite_node(r, sort->op, (frit_ops){operands, count + 1},
                   &(ir_attrs){.axis = axis, .body = rewrite_extract(r, f, FRIT_OPS(before))});
  for (size_t i = 0; i < count; i++) results[i] = sliced(r, sorted[i], axis, ir_fixed(0), length);
}

/* The loop's state. Runs of BLOCK are being merged, by ordering elements that are DISTANCE apart.
 * The first positions come before the sort's operands, and settle ties. */
enum { BLOCK, DISTANCE, POSITIONS, ARRAYS };

/* Each element's partner, or itself if that is past the end. A merge starts by pairing mirror
 * images, so that every step puts the lesser first, and missing elements count as the greatest. */
static ir_value *find_partners(ir_value *const *state, ir_value *at, ir_value *length) {
  ir_value *starts =
      binary(OP_EQUAL, binary(OP_ADD, state[DISTANCE], state[DISTANCE]), state[BLOCK]);
  ir_value *flipped =
      either(starts, binary(OP_SUBTRACT, state[BLOCK], like(state[BLOCK], 1)), state[DISTANCE]);
  ir_value *partner = binary(OP_XOR, at, stretched(flipped, at->shape.dims, FRIT_SCALAR));
  return either(binary(OP_LESS, partner, stretched(length, at->shape.dims, FRIT_SCALAR)), partner,
                at);
}

static ir_value *length_in(ir_function *f, const ir_node *sort) {
  return ir_emit(f, OP_SIZE, (frit_ops){0},
                 &(ir_attrs){.dims = IR_EXTENTS(ir_extent_of(sort->results, sort->attrs->axis))});
}

static ir_value *positions_in(ir_function *f, const ir_node *sort) {
  return ir_emit(
      f, OP_IOTA, (frit_ops){0},
      &(ir_attrs){.type = FRIT_I64, .dims = sort->results->shape.dims, .axis = sort->attrs->axis});
}

static void take_step(rewriter *r, ir_function *f, const ir_node *sort, ir_value **state) {
  size_t count = sort->result_count + 1;
  ir_value *at = positions_in(f, sort), *partner = find_partners(state, at, length_in(f, sort));
  ir_value *is_first = binary(OP_LESS, at, partner), **arrays = state + POSITIONS;
  ir_value **others = RT_NEW(r->arena, ir_value *, count),
           **pairs = RT_NEW(r->arena, ir_value *, 2 * count),
           **swapped = RT_NEW(r->arena, ir_value *, 2 * count);
  for (size_t i = 0; i < count; i++) {
    others[i] = taken_along(arrays[i], partner, sort->attrs->axis);
    pairs[2 * i] = swapped[2 * i + 1] = either(is_first, arrays[i], others[i]);
    pairs[2 * i + 1] = swapped[2 * i] = either(is_first, others[i], arrays[i]);
  }
  ir_value *stays = comes_before(r, f, sort->attrs->body, pairs + 2, at->shape.dims);
  ir_value *swaps =
      binary(OP_OR, comes_before(r, f, sort->attrs->body, swapped + 2, at->shape.dims),
             binary(OP_AND, unary(OP_NOT, stays), binary(OP_LESS, pairs[1], pairs[0])));
  for (size_t i = 0; i < count; i++) arrays[i] = either(swaps, others[i], arrays[i]);
  ir_value *one = like(state[BLOCK], 1), *is_merged = binary(OP_EQUAL, state[DISTANCE], one);
  state[DISTANCE] =
      either(is_merged, state[BLOCK], binary(OP_SHIFT_RIGHT_LOGICAL, state[DISTANCE], one));
  state[BLOCK] = either(is_merged, binary(OP_ADD, state[BLOCK], state[BLOCK]), state[BLOCK]);
}

static void sort_in_steps(rewriter *r, const ir_node *sort, ir_value **results) {
  size_t count = ARRAYS + sort->result_count;
  ir_value **start = RT_NEW(r->arena, ir_value *, count),
           **state = RT_NEW(r->arena, ir_value *, count);
  ir_function *body = rewrite_scratch_function(r), *test = rewrite_scratch_function(r);
  for (size_t i = 0; i < count; i++) {
    start[i] = i >= ARRAYS      ? ir_operand(sort, i - ARRAYS)
               : i == POSITIONS ? positions_in(r->out, sort)
                                : filled(r->out, FRIT_I64, IR_SCALAR, i == BLOCK ? 2 : 1);
    state[i] = ir_parameter(body, NULL, start[i]->shape);
    (void)ir_parameter(test, NULL, start[i]->shape);
  }
  rewrite_check(r, test);
  take_step(r, body, sort, state);
  ir_value *length = length_in(test, sort);
  ir_attrs attrs = {.body = rewrite_extract(r, body, (frit_ops){state, count})};
  attrs.condition = rewrite_extract(
      r, test,
      FRIT_OPS(binary(OP_LESS, test->parameters.items[BLOCK], binary(OP_ADD, length, length))));
  ir_value **sorted = rewrite_node(r, &ir_ops[OP_WHILE], (frit_ops){start, count}, &attrs);
  for (size_t i = 0; i < sort->result_count; i++) results[i] = sorted[ARRAYS + i];
}

bool is_open_sort(const lower_machine *machine, const ir_node *node) {
  (void)machine;
  return node->op->code == OP_SORT && ir_is_runtime(ir_extent_of(node->results, node->attrs->axis));
}

void close_sort(rewriter *r, const ir_node *node, ir_value **results) {
  if (!is_open_sort(machine_of(r), node)) return;
  bool is_short = ir_extent_most(ir_extent_of(node->results, node->attrs->axis)) <=
                  machine_of(r)->sizes.short_axis;
  (is_short ? sort_filled : sort_in_steps)(r, node, results);
  rewrite_check(r, r->out);
}
