/* Long joins. As code, one takes LLVM a time that grows with the square of its pieces. */
#include "lower/fuse/steps.h"
#include "lower/prepare/prepare.h"

#include <sys/param.h>

/* JAX writes a long join as a tree of short ones. As one join it can be a table. */
static ir_value *flatten_join(rewriter *r, const ir_node *node) {
  enum { FEWEST_IN_BRANCH = 8, MOST_PIECES = 1 << 16 };
  RT_VECTOR(ir_value *) pieces = {0};
  for (size_t i = 0; i < node->operands.count; i++) {
    const ir_node *inner = ir_operand(node, i)->node;
    bool splices = joins_stored_pieces(inner, FEWEST_IN_BRANCH) &&
                   inner->attrs->axis == node->attrs->axis &&
                   pieces.count + inner->operands.count <= MOST_PIECES;
    frit_ops added = splices ? inner->operands : (frit_ops){&node->operands.items[i], 1};
    for (size_t k = 0; k < added.count; k++) (void)RT_PUSH(r->arena, &pieces, added.items[k]);
  }
  if (pieces.count == node->operands.count ||
      pieces.count < (size_t)machine_of(r)->code.joined_pieces)
    return node->results;
  return rewrite_op(r, OP_CONCATENATE, (frit_ops){pieces.items, pieces.count}, node->attrs);
}

/* The pieces that a kernel would choose among, with those of the joins within `x`. */
static size_t choices_in(const rewriter *r, const ir_value *x, int64_t axis) {
  const ir_node *join = x->node;
  if (ir_code(x) != OP_CONCATENATE || join->attrs->axis != axis ||
      is_table(machine_of(r), join, !r->is_body))
    return 1;
  size_t count = 0;
  for (size_t i = 0; i < join->operands.count; i++)
    count += choices_in(r, ir_operand(join, i), axis);
  return count;
}

/* A join that cannot be a table is stored a group of pieces at a time, and the groups are joined.
 */
static ir_value *group_join(rewriter *r, const ir_node *node) {
  size_t many = (size_t)machine_of(r)->code.joined_pieces, count = node->operands.count;
  size_t in_group = MAX(many / 3, 2);
  int64_t axis = node->attrs->axis;
  if (choices_in(r, node->results, axis) <= MAX(many, in_group)) return node->results;
  RT_VECTOR(ir_value *) groups = {0};
  for (size_t first = 0, end = 0; first < count; first = end) {
    for (size_t choices = 0; end < count; end++) {
      choices += choices_in(r, ir_operand(node, end), axis);
      if (choices > in_group && end > first) break;
    }
    frit_ops pieces = {node->operands.items + first, end - first};
    ir_value *group =
        pieces.count == 1 ? pieces.items[0] : rewrite_op(r, OP_CONCATENATE, pieces, node->attrs);
    if (choices_in(r, group, axis) > 1)
      group = rewrite_op(r, OP_WITH_LAYOUT, FRIT_OPS(group), NULL);
    (void)RT_PUSH(r->arena, &groups, group);
  }
  return rewrite_op(r, OP_CONCATENATE, (frit_ops){groups.items, groups.count}, node->attrs);
}

void prepare_join(rewriter *r, const ir_node *node, ir_value **results) {
  results[0] = flatten_join(r, node);
  if (results[0] == node->results) results[0] = group_join(r, node);
}
