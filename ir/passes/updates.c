/* Making a small update of a large array cost what it touches. A select or a sum over the whole
 * array, of which only the updated part can differ, moves inside the update. */
#include "ir/accumulate.h"
#include "ir/passes/simplify.h"

enum { LONGEST_CHAIN = 8 };

static ir_value *select_of(rewriter *r, ir_value *condition, ir_value *yes, ir_value *no) {
  return rewrite_op(r, OP_SELECT, FRIT_OPS(condition, yes, no), NULL);
}

/* `update` again, on another array and with another second operand. */
static ir_value *update_with(rewriter *r, const ir_node *update, ir_value *array,
                             ir_value *second) {
  size_t count = update->operands.count;
  ir_value **operands = (ir_value **)rt_arena_copy(r->arena, (const void *)update->operands.items,
                                                   count, sizeof(frit_op));
  operands[0] = array;
  operands[1] = second;
  return rewrite_op(r, update->op->code, (frit_ops){operands, count}, update->attrs);
}

/* The part of `array` that a dynamic_update_slice would replace. */
static ir_value *window_of(rewriter *r, const ir_node *update, ir_value *array) {
  ir_value **operands = RT_NEW(r->arena, ir_value *, update->operands.count);
  operands[0] = array;
  for (size_t i = 2; i < update->operands.count; i++) operands[i - 1] = ir_operand(update, i);
  return rewrite_op(r, OP_DYNAMIC_SLICE, (frit_ops){operands, update->operands.count - 1},
                    &(ir_attrs){.sizes = ir_operand(update, 1)->shape.dims});
}

/* ---- Selects ---- */

/* Where the axes of a broadcast condition lie in the second operand of `update`. False unless the
 * condition is the same all over each window, so that it can be moved there. */
static bool condition_axes(const ir_node *broadcast, const ir_node *update, ir_list *axes) {
  const ir_value *condition = ir_operand(broadcast, 0), *second = ir_operand(update, 1);
  bool scatters = update->op->code == OP_SCATTER;
  for (int d = 0; d < ir_rank(condition); d++) {
    int64_t axis = broadcast->attrs->axes.items[d];
    int batch = ir_dims_find(update->attrs->operand_batch, axis);
    if (scatters
            ? batch < 0
            : !ir_extent_equal(ir_extent_of(second, axis), ir_extent_of(update->results, axis)))
      return false;
    ir_list_add(axes, scatters ? update->attrs->index_batch.items[batch] : axis);
  }
  return !scatters || (update->attrs->index_map.count && ir_type_in(second->shape.type, IR_SIGNED));
}

static bool can_guard(const ir_node *broadcast, const ir_value *updated, const ir_value *old) {
  for (int depth = 0; depth < LONGEST_CHAIN && updated != old; depth++) {
    const ir_node *update = updated->node;
    if (!ir_is_sparse_update(update) || update->result_count != 1 ||
        !condition_axes(broadcast, update, &(ir_list){0}))
      return false;
    updated = ir_operand(update, 0);
  }
  return updated == old;
}

/* Where the condition is not `applies`, a slice gets its old elements back, and a scatter an index
 * that is out of bounds. */
static ir_value *guarded(rewriter *r, const ir_node *broadcast, bool applies, ir_value *updated,
                         const ir_value *old) {
  if (updated == old) return updated;
  const ir_node *update = updated->node;
  ir_value *array = guarded(r, broadcast, applies, ir_operand(update, 0), old);
  ir_value *second = ir_operand(update, 1);
  ir_list axes = {0};
  condition_axes(broadcast, update, &axes);
  ir_value *condition = rewrite_op(r, OP_BROADCAST_IN_DIM, broadcast->operands,
                                   &(ir_attrs){.dims = second->shape.dims, .axes = ir_view(&axes)});
  ir_value *idle = update->op->code == OP_SCATTER ? rewrite_number(r, second->shape, -1)
                                                  : window_of(r, update, array);
  return update_with(r, update, array,
                     applies ? select_of(r, condition, second, idle)
                             : select_of(r, condition, idle, second));
}

static ir_value *select_inside(rewriter *r, const ir_node *select) {
  const ir_node *broadcast = ir_operand(select, 0)->node;
  for (size_t side = 1; side <= 2 && broadcast->op->code == OP_BROADCAST_IN_DIM; side++) {
    ir_value *updated = ir_operand(select, side), *old = ir_operand(select, 3 - side);
    if (can_guard(broadcast, updated, old)) return guarded(r, broadcast, side == 1, updated, old);
  }
  return NULL;
}

/* ---- Sums ---- */

static bool is_zeros(const ir_value *value) {
  const unsigned char *element = ir_splat_element(value);
  for (size_t i = 0; element && i < frit_type_size(value->shape.type); i++)
    if (element[i]) return false;
  return element;
}

/* Zeros with one slice written, and with any short scatters added. */
static bool is_sparse_term(const ir_value *term, int depth) {
  const ir_node *node = term->node;
  if (!ir_is_sparse_update(node) || node->result_count != 1 || depth == LONGEST_CHAIN) return false;
  const ir_value *beneath = ir_operand(node, 0);
  if (node->op->code == OP_DYNAMIC_UPDATE_SLICE) return is_zeros(beneath);
  return ir_reducer_op(node->attrs->body, 0) == OP_ADD && !ir_accumulates_wider(node) &&
         (is_zeros(beneath) || is_sparse_term(beneath, depth + 1));
}

static ir_value *added_inside(rewriter *r, ir_value *sum, const ir_value *term) {
  if (is_zeros(term)) return sum;
  const ir_node *update = term->node;
  sum = added_inside(r, sum, ir_operand(update, 0));
  ir_value *second = ir_operand(update, 1);
  if (update->op->code == OP_DYNAMIC_UPDATE_SLICE)
    second = rewrite_op(r, OP_ADD, FRIT_OPS(window_of(r, update, sum), second), NULL);
  return update_with(r, update, sum, second);
}

static ir_value *add_inside(rewriter *r, const ir_node *add) {
  for (size_t side = 0; side < 2; side++) {
    ir_value *sum = ir_operand(add, side), *term = ir_operand(add, !side);
    if (is_sparse_term(term, 0) && ir_lacks_negative_zero(sum, r->lack_negative_zero))
      return added_inside(r, sum, term);
  }
  return NULL;
}

ir_value *simplify_update(rewriter *r, const ir_node *node) {
  if (node->op->code == OP_SELECT) return select_inside(r, node);
  return node->op->code == OP_ADD ? add_inside(r, node) : NULL;
}
