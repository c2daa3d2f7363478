/* Recording loops, and the stacks that they fill. */
#include "builder/transform/loops.h"

static bool may_not_end(workspace *w, frit_builder *builder, const ir_node *node) {
  if (node->op->code == OP_WHILE && !ir_trip_count(node, node->operands, &w->arena).counted)
    return true;
  for (uint64_t mask = ir_running_attrs(node->op); mask; mask &= mask - 1) {
    frit_computations inner = ir_attr_functions(node->attrs, __builtin_ctzll(mask));
    for (size_t i = 0; i < inner.count; i++)
      for (size_t n = 0; n < inner.items[i]->nodes.count; n++) {
        workspace_visit(w, builder, node);
        if (may_not_end(w, builder, inner.items[i]->nodes.items[n])) return true;
      }
  }
  return false;
}

/* `function` with `active` as one more parameter, which guards the loops in it. */
static const ir_function *guarded(workspace *w, const ir_function *function, frit_op active,
                                  bool is_condition) {
  region r = region_open(w, function->name, ir_parameters(function), FRIT_OPS(active));
  frit_ops results = loop_guard(w, r.builder, function, r.varying, r.fixed.items[0]);
  if (!is_condition) return region_close(w, &r, results);
  return region_close(w, &r, FRIT_OPS(frit_and(results.items[0], r.fixed.items[0])));
}

/* The body of a guarded loop only has to accept `active`. The condition now differs between
 * examples, so batching the loop will guard the body with the condition itself. */
static const ir_function *ignoring(workspace *w, const ir_function *body, frit_op active) {
  region r = region_open(w, body->name, ir_parameters(body), FRIT_OPS(active));
  return region_close(w, &r, record_inline(w, r.builder, body, r.varying));
}

static frit_ops guard_node(workspace *w, frit_builder *builder, const ir_node *node,
                           frit_ops operands, frit_op active) {
  ir_opcode code = node->op->code;
  if (code == OP_ASSERT) operands = values_one(w, frit_or(operands.items[0], frit_not(active)));
  /* A composite without a body of the user's is left whole: its loops end on any input. */
  bool runs_code = node->op == &ir_ops[OP_CALL] || node->attrs->branches.count ||
                   (node->attrs->body && (code == OP_WHILE || code == OP_CALL));
  if (!runs_code || !(node->effects || may_not_end(w, builder, node)))
    return record_op(w, builder, node->op, operands, node->attrs);
  if (code == OP_CALL) return loop_guard(w, builder, node->attrs->expansion, operands, active);
  ir_attrs attrs = *node->attrs;
  if (code == OP_WHILE) {
    attrs.condition = guarded(w, attrs.condition, active, true);
    attrs.body = ignoring(w, attrs.body, active);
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

frit_op stack_new(frit_builder *builder, ir_extent depth, ir_shape item) {
  ir_extent_list dims = ir_extents_join(IR_EXTENTS(depth), item.dims);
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
