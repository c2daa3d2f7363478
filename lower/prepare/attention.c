/* A product, a softmax and a product, as a loop over blocks of the softmax's axis. For each row the
 * loop keeps the greatest score so far, the sum of the weights and the weighted sum of the values,
 * and scales the sums down whenever the greatest grows. So no array has all the scores. */
#include "lower/fuse/measure.h"
#include "lower/prepare/prepare.h"

#include <math.h>
#include <sys/param.h>

/* The most ops between the first product and the softmax that move into the loop. */
enum { MOST_STEPS = 64 };

typedef struct attention {
  const ir_node *dot; /* the second */
  size_t side;        /* its operand that is the softmax */
  ir_value *scores, *weights, *values;
  int64_t axis, values_axis;
} attention;

/* ---- Finding one ---- */

/* The array that `x` folds by `code` along `axis`, if it is stretched back along that; or NULL. */
static ir_value *folded_back(const ir_value *x, ir_opcode code, int64_t axis) {
  if (ir_code(x) != OP_BROADCAST_IN_DIM) return NULL;
  const ir_value *small = ir_operand(x->node, 0);
  const ir_node *fold = ir_beneath_reshapes(small)->node;
  frit_dims axes = x->node->attrs->axes;
  double init = 1;
  if (fold->op->code != OP_REDUCE || fold->result_count != 1 ||
      ir_reducer_op(fold->attrs->body, 0) != code || !ir_splat_number(ir_operand(fold, 1), &init) ||
      init != (code == OP_ADD ? 0 : -INFINITY) ||
      !ir_dims_equal(fold->attrs->axes, FRIT_DIMS(axis)))
    return NULL;
  for (size_t d = 0; d < axes.count; d++)
    if ((d && axes.items[d] < axes.items[d - 1]) ||
        !ir_extent_equal(small->shape.dims.items[d],
                         axes.items[d] == axis ? ir_fixed(1) : ir_extent_of(x, axes.items[d])))
      return NULL;
  return ir_operand(fold, 0);
}

static bool has_product(const ir_value *x, int *steps) {
  if (!ir_is_elementwise(x->node->op)) return ir_code(x) == OP_DOT_GENERAL;
  for (size_t i = 0; i < x->node->operands.count && --*steps > 0; i++)
    if (has_product(ir_operand(x->node, i), steps)) return true;
  return false;
}

static bool find_on_side(const ir_node *dot, size_t side, attention *a) {
  frit_dims contract[] = {dot->attrs->lhs_contract, dot->attrs->rhs_contract};
  const ir_node *quotient = ir_operand(dot, side)->node;
  if (contract[0].count != 1 || quotient->op->code != OP_DIVIDE) return false;
  *a = (attention){dot,
                   side,
                   .weights = ir_operand(quotient, 0),
                   .values = ir_operand(dot, !side),
                   .axis = contract[side].items[0],
                   .values_axis = contract[!side].items[0]};
  if (ir_code(a->weights) != OP_EXP ||
      folded_back(ir_operand(quotient, 1), OP_ADD, a->axis) != a->weights)
    return false;
  const ir_node *shifted = ir_operand(a->weights->node, 0)->node;
  a->scores = shifted->op->code == OP_SUBTRACT ? ir_operand(shifted, 0) : NULL;
  return a->scores && folded_back(ir_operand(shifted, 1), OP_MAXIMUM, a->axis) == a->scores &&
         has_product(a->scores, &(int){MOST_STEPS});
}

static bool find_attention(const lower_machine *machine, const ir_node *node, attention *a) {
  if (node->op->code != OP_DOT_GENERAL || !ir_type_in(node->results->shape.type, IR_WIDE_FLOAT) ||
      !(find_on_side(node, 0, a) || find_on_side(node, 1, a)))
    return false;
  int64_t length = ir_extent_or(ir_extent_of(a->scores, a->axis), 0);
  return !is_gpu(machine) && length >= 2 * machine->algorithms.attention_block &&
         length <= INT32_MAX / 2 && ir_rank(a->scores) > 1 &&
         ir_nominal_size(a->scores) >= machine->threads.count * (double)length &&
         nominal_bytes(a->scores) >= (double)machine->algorithms.attention_from;
}

bool is_attention(const lower_machine *machine, const ir_node *node) {
  return find_attention(machine, node, &(attention){0});
}

static int count_uses(const ir_value *x) {
  const ir_function *function = x->node->function;
  int uses = 0;
  for (size_t n = x->node->id + 1; n < function->nodes.count; n++)
    for (size_t i = 0; i < function->nodes.items[n]->operands.count; i++)
      uses += ir_operand(function->nodes.items[n], i) == x;
  for (size_t i = 0; i < function->results.count; i++) uses += function->results.items[i] == x;
  return uses;
}

/* ---- One block ---- */

typedef struct taken {
  const ir_value *whole;
  int64_t axis;
  ir_value *block;
} taken;

typedef struct block_loop {
  rewriter *r;
  int64_t length, block;
  ir_function *body;
  ir_value *start;                /* of the block: an i32 in the body */
  RT_VECTOR(ir_value *) operands; /* of the loop */
  RT_VECTOR(taken) known;
} block_loop;

static ir_value *fold_of(rewriter *r, ir_opcode code, ir_value *x, double init, frit_dims axes) {
  ir_function *f = x->node->function;
  return ir_emit(f, OP_REDUCE, FRIT_OPS(x, filled(f, x->shape.type, IR_SCALAR, init)),
                 &(ir_attrs){.axes = axes, .body = scalar_body(r, code, x->shape.type)});
}

/* The body's parameter for a value from outside. */
static ir_value *passed(block_loop *l, ir_value *x) {
  (void)RT_PUSH(l->r->arena, &l->operands, x);
  return ir_parameter(l->body, NULL, x->shape);
}

static ir_value *slice_of(block_loop *l, ir_value *x, int64_t axis, ir_extents sizes) {
  x = padded(l->r, x, filled(l->r->out, x->shape.type, IR_SCALAR, 0), axis, ir_fixed(0),
             ir_fixed(roundup(l->length, l->block) - l->length));
  ir_value *operands[1 + FRIT_MAX_RANK] = {passed(l, x)};
  for (size_t d = 0; d < sizes.count; d++)
    operands[1 + d] = (int64_t)d == axis ? l->start : like(l->start, 0);
  return ir_emit(l->body, OP_DYNAMIC_SLICE, (frit_ops){operands, 1 + sizes.count},
                 &(ir_attrs){.sizes = sizes});
}

static ir_value *positions(const block_loop *l, ir_extents dims, int64_t axis) {
  ir_value *within = ir_emit(l->body, OP_IOTA, (frit_ops){0},
                             &(ir_attrs){.type = FRIT_I32, .dims = dims, .axis = axis});
  return binary(OP_ADD, within, stretched(l->start, dims, FRIT_SCALAR));
}

static ir_value *block_of(block_loop *l, ir_value *x, int64_t axis);

/* NULL if `axis` is one of the batch. */
static ir_value *block_of_dot(block_loop *l, const ir_node *dot, int64_t axis) {
  const ir_attrs *attrs = dot->attrs;
  int64_t next = (int64_t)attrs->lhs_batch.count;
  for (size_t side = 0; side < 2; side++)
    for (int d = 0; d < ir_rank(ir_operand(dot, side)); d++) {
      if (ir_dims_has(side ? attrs->rhs_batch : attrs->lhs_batch, d) ||
          ir_dims_has(side ? attrs->rhs_contract : attrs->lhs_contract, d) || next++ != axis)
        continue;
      ir_extent_list sizes = ir_extents_join(ir_operand(dot, side)->shape.dims, IR_SCALAR);
      sizes.items[d] = ir_fixed(l->block);
      ir_value *operands[2];
      operands[side] = slice_of(l, ir_operand(dot, side), d, ir_extents_view(&sizes));
      operands[!side] = passed(l, ir_operand(dot, !side));
      return ir_emit(l->body, OP_DOT_GENERAL, (frit_ops){operands, 2}, attrs);
    }
  return NULL;
}

/* NULL for a node that stays outside the loop. */
static ir_value *compute_block(block_loop *l, const ir_node *node, int64_t axis, ir_extents dims) {
  frit_type type = node->results->shape.type;
  ir_attrs attrs = *node->attrs;
  ir_value *operands[3];
  int listed = ir_dims_find(attrs.axes, axis);
  if (ir_splat_element(node->results))
    return ir_splat(l->body, type, dims, ir_splat_element(node->results));
  switch (node->op->code) {
  case OP_DOT_GENERAL: return block_of_dot(l, node, axis);
  case OP_IOTA:
    attrs.dims = dims;
    return attrs.axis != axis ? ir_emit(l->body, OP_IOTA, (frit_ops){0}, &attrs)
                              : ir_emit(l->body, OP_CONVERT, FRIT_OPS(positions(l, dims, axis)),
                                        &(ir_attrs){.type = type});
  case OP_BROADCAST_IN_DIM:
    operands[0] = listed < 0 || ir_extent_is(ir_extent_of(ir_operand(node, 0), listed), 1)
                      ? passed(l, ir_operand(node, 0))
                      : block_of(l, ir_operand(node, 0), listed);
    return stretched(operands[0], dims, attrs.axes);
  default:
    if (!ir_is_elementwise(node->op)) return NULL;
    for (size_t i = 0; i < node->operands.count; i++)
      operands[i] = block_of(l, ir_operand(node, i), axis);
    return ir_emit(l->body, node->op->code, (frit_ops){operands, node->operands.count}, &attrs);
  }
}

/* The present block of `x`, along its `axis`. */
static ir_value *block_of(block_loop *l, ir_value *x, int64_t axis) {
  for (size_t i = 0; i < l->known.count; i++)
    if (l->known.items[i].whole == x && l->known.items[i].axis == axis)
      return l->known.items[i].block;
  size_t own = l->known.count;
  (void)RT_PUSH(l->r->arena, &l->known, (taken){x, axis, NULL});
  ir_extent_list dims = ir_extents_join(x->shape.dims, IR_SCALAR);
  dims.items[axis] = ir_fixed(l->block);
  ir_value *block =
      own < MOST_STEPS ? compute_block(l, x->node, axis, ir_extents_view(&dims)) : NULL;
  if (!block) block = slice_of(l, x, axis, ir_extents_view(&dims));
  rewrite_check(l->r, l->body);
  return l->known.items[own].block = block;
}

/* ---- The loop ---- */

enum { START, GREATEST, TOTAL, SUMS, CARRIED };

/* An array with one element for each row of scores, as the second product's result. */
static ir_value *by_row(const attention *a, ir_value *rows) {
  const ir_attrs *attrs = a->dot->attrs;
  frit_dims batch = a->side ? attrs->rhs_batch : attrs->lhs_batch;
  int64_t next = a->side ? ir_rank(a->values) - 1 : (int64_t)batch.count;
  ir_list axes = {0};
  for (int d = 0; d < ir_rank(a->scores); d++)
    if (d != a->axis) ir_list_add(&axes, ir_dims_has(batch, d) ? ir_dims_find(batch, d) : next++);
  return stretched(rows, a->dot->results->shape.dims, ir_view(&axes));
}

static void take_block(block_loop *l, const attention *a, ir_value **state) {
  ir_value *scores = block_of(l, a->scores, a->axis), *operands[2];
  ir_extents dims = scores->shape.dims;
  ir_list rows = all_but(ir_rank(scores), a->axis);
  if (l->length % l->block) {
    ir_value *at = positions(l, dims, a->axis);
    scores =
        either(binary(OP_LESS, at, like(at, (double)l->length)), scores, like(scores, -INFINITY));
  }
  ir_value *greatest = binary(OP_MAXIMUM, state[GREATEST],
                              fold_of(l->r, OP_MAXIMUM, scores, -INFINITY, FRIT_DIMS(a->axis)));
  /* While all of a row is masked its weights are 0, and not NaN. */
  ir_value *shift =
      either(binary(OP_EQUAL, greatest, like(greatest, -INFINITY)), like(greatest, 0), greatest);
  ir_value *shrink = unary(OP_EXP, binary(OP_SUBTRACT, state[GREATEST], shift));
  operands[a->side] =
      unary(OP_EXP, binary(OP_SUBTRACT, scores, stretched(shift, dims, ir_view(&rows))));
  ir_extent_list sizes = ir_extents_join(a->values->shape.dims, IR_SCALAR);
  sizes.items[a->values_axis] = ir_fixed(l->block);
  operands[!a->side] = slice_of(l, a->values, a->values_axis, ir_extents_view(&sizes));
  state[START] = binary(OP_ADD, l->start, like(l->start, (double)l->block));
  state[GREATEST] = greatest;
  state[TOTAL] = binary(OP_ADD, binary(OP_MULTIPLY, state[TOTAL], shrink),
                        fold_of(l->r, OP_ADD, operands[a->side], 0, FRIT_DIMS(a->axis)));
  state[SUMS] = binary(OP_ADD, binary(OP_MULTIPLY, state[SUMS], by_row(a, shrink)),
                       ir_emit(l->body, OP_DOT_GENERAL, (frit_ops){operands, 2}, a->dot->attrs));
}

/* For each row, the last position that a mask lets through. If some value is not finite it is the
 * very last, since a weight of 0 then matters too. NULL unless the scores end in a mask. */
static ir_value *last_unmasked(rewriter *r, const attention *a, ir_extents rows, double *masked) {
  const ir_node *select = a->scores->node;
  if (select->op->code != OP_SELECT || !ir_splat_number(ir_operand(select, 2), masked)) return NULL;
  ir_value *mask = ir_operand(select, 0);
  ir_list axes = ir_list_range(0, ir_rank(mask)), kept = {0};
  int axis =
      ir_code(mask) == OP_BROADCAST_IN_DIM ? ir_dims_find(mask->node->attrs->axes, a->axis) : -1;
  if (axis >= 0 && !ir_extent_is(ir_extent_of(ir_operand(mask->node, 0), axis), 1)) {
    axes.count = 0;
    ir_list_extend(&axes, mask->node->attrs->axes);
    mask = ir_operand(mask->node, 0);
  } else {
    axis = (int)a->axis;
  }
  for (size_t d = 0; d < axes.count; d++)
    if ((int)d != axis) ir_list_add(&kept, axes.items[d] - (axes.items[d] > a->axis));
  ir_value *at = ir_emit(r->out, OP_IOTA, (frit_ops){0},
                         &(ir_attrs){.type = FRIT_I32, .dims = mask->shape.dims, .axis = axis});
  ir_value *last = fold_of(r, OP_MAXIMUM, either(mask, at, like(at, -1)), -1, FRIT_DIMS(axis));
  last = stretched(last, rows, ir_view(&kept));
  ir_list all = ir_list_range(0, ir_rank(a->values));
  ir_value *is_finite = binary(OP_LESS, unary(OP_ABS, a->values), like(a->values, INFINITY));
  return either(stretched(fold_of(r, OP_AND, is_finite, 1, ir_view(&all)), rows, FRIT_SCALAR), last,
                like(last, INT32_MAX));
}

/* A row is done after the last block, or once all that is left is masked and would weigh nothing.
 */
static ir_function *make_condition(block_loop *l, bool has_mask, double masked) {
  ir_function *f = rewrite_scratch_function(l->r);
  ir_value *given[CARRIED + 1] = {0}; /* the state, and the last operand */
  for (size_t i = 0; i < CARRIED; i++)
    given[i] = ir_parameter(f, NULL, l->operands.items[i]->shape);
  for (size_t i = CARRIED; i < l->operands.count; i++)
    given[CARRIED] = ir_parameter(f, NULL, l->operands.items[i]->shape);
  ir_value *goes_on = binary(OP_LESS, given[START], like(given[START], (double)l->length));
  if (!has_mask) return rewrite_extract(l->r, f, FRIT_OPS(goes_on));
  ir_extents rows = given[GREATEST]->shape.dims;
  ir_list all = ir_list_range(0, (int64_t)rows.count);
  ir_value *weight =
      unary(OP_EXP, binary(OP_SUBTRACT, like(given[GREATEST], masked), given[GREATEST]));
  ir_value *has_more = binary(
      OP_OR, binary(OP_LESS_EQUAL, stretched(given[START], rows, FRIT_SCALAR), given[CARRIED]),
      binary(OP_NOT_EQUAL, weight, like(weight, 0)));
  goes_on = binary(OP_AND, stretched(goes_on, rows, FRIT_SCALAR), has_more);
  return rewrite_extract(l->r, f, FRIT_OPS(fold_of(l->r, OP_OR, goes_on, 0, ir_view(&all))));
}

void fold_attention(rewriter *r, const ir_node *node, ir_value **results) {
  const lower_machine *machine = machine_of(r);
  attention a;
  /* If something else reads the softmax, as a gradient does, it has to be stored anyway. */
  if (!r->origin || !find_attention(machine, r->origin, &a) || count_uses(a.weights) != 2 ||
      count_uses(ir_operand(r->origin, a.side)) != 1 || !find_attention(machine, node, &a))
    return;
  block_loop l = {
      .r = r, .length = ir_fixed_size_of(a.scores, a.axis), .body = rewrite_scratch_function(r)};
  l.block = howmany(l.length, howmany(l.length, machine->algorithms.attention_block));
  frit_type type = a.scores->shape.type;
  ir_extent_list rows = {0};
  for (int d = 0; d < ir_rank(a.scores); d++)
    if (d != a.axis) ir_extents_add(&rows, ir_extent_of(a.scores, d));
  ir_value *state[CARRIED] = {filled(r->out, FRIT_I32, IR_SCALAR, 0),
                              filled(r->out, type, ir_extents_view(&rows), -INFINITY),
                              filled(r->out, type, ir_extents_view(&rows), 0),
                              like(node->results, 0)};
  for (size_t i = 0; i < CARRIED; i++) state[i] = passed(&l, state[i]);
  l.start = state[START];
  take_block(&l, &a, state);
  double masked = 0;
  ir_value *last = last_unmasked(r, &a, ir_extents_view(&rows), &masked);
  if (last) (void)passed(&l, last);
  ir_attrs attrs = {.apart = true, .body = rewrite_extract(r, l.body, (frit_ops){state, CARRIED})};
  attrs.condition = make_condition(&l, last, masked);
  ir_value **made =
      rewrite_node(r, &ir_ops[OP_WHILE], (frit_ops){l.operands.items, l.operands.count}, &attrs);
  results[0] = binary(OP_DIVIDE, made[SUMS], by_row(&a, made[TOTAL]));
  rewrite_check(r, r->out);
}
