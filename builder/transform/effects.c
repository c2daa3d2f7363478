/* Taking the effects out of a function. */
#include "builder/transform/effects.h"

static frit_ops quiet_inline(workspace *w, frit_builder *builder, const ir_function *function,
                             frit_ops arguments);

static frit_ops quiet_node(const walk *at) {
  workspace *w = at->w;
  const ir_node *node = at->node;
  ir_attrs attrs = *node->attrs;
  if (!node->effects) return record_op(w, at->builder, node->op, at->operands, &attrs);
  switch (node->op->code) {
  case OP_ASSERT: return at->operands;
  case OP_CALL: return quiet_inline(w, at->builder, attrs.expansion, at->operands);
  case OP_CUSTOM_CALL:
    if (!node->result_count) return (frit_ops){0};
    workspace_fail(w, FRIT_ERROR_UNSUPPORTED, node,
                   "reverse mode repeats the body of a loop or branch, and cannot have the results "
                   "of \"%s\" again without repeating its effect",
                   attrs.target);
  case OP_WHILE:
    attrs.condition = without_effects(w, attrs.condition);
    attrs.body = without_effects(w, attrs.body);
    break;
  default: {
    const ir_function **branches = RT_NEW(&w->arena, const ir_function *, attrs.branches.count);
    for (size_t i = 0; i < attrs.branches.count; i++)
      branches[i] = without_effects(w, attrs.branches.items[i]);
    attrs.branches.items = branches;
  }
  }
  return record_op(w, at->builder, node->op, at->operands, &attrs);
}

static frit_ops quiet_inline(workspace *w, frit_builder *builder, const ir_function *function,
                             frit_ops arguments) {
  walk at = walk_begin(w, builder, function, arguments);
  while (walk_next(&at)) walk_set(&at, quiet_node(&at));
  return walk_results(&at);
}

const ir_function *without_effects(workspace *w, const ir_function *function) {
  if (!function->effects) return function;
  region r = region_open(w, function->name, ir_parameters(function), (frit_ops){0});
  return region_close(w, &r, quiet_inline(w, r.builder, function, r.parameters));
}
