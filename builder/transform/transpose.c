/* The two sweeps of transposition, over functions, calls and branches. */
#include "builder/transform/transpose.h"

#include "builder/transform/arrays.h"
#include "builder/transform/effects.h"
#include "builder/transform/flow.h"

void transpose_give(const transpose_step *s, size_t i, frit_op cotangent) {
  frit_op *sum = &s->sums[ir_operand(s->node, i)->id];
  if (transpose_is_linear(s, i)) *sum = sparse_add(*sum, cotangent);
}

frit_op transpose_take(const transpose_step *s, size_t i) {
  frit_op *sum = &s->sums[ir_operand(s->node, i)->id], taken = *sum;
  *sum = NULL;
  return taken;
}

void transpose_refuse(workspace *w, const ir_node *node) {
  workspace_fail(w, FRIT_ERROR_UNSUPPORTED, node,
                 "reverse mode needs a custom call's derivative to be linear in the tangents, and "
                 "to pass them only through ops that it can transpose");
}

static const bool *linear_marks(workspace *w, frit_ops known) {
  return marks_not(w, marks_present(w, known), known.count);
}

static bool all_known(workspace *w, frit_ops values) {
  return marks_count(marks_present(w, values), values.count) == values.count;
}

/* `known` with its present items replaced by `picked`. */
static frit_ops replace_known(workspace *w, frit_ops known, frit_ops picked) {
  return values_place(w, known, marks_present(w, known), picked);
}

static frit_ops only_known(workspace *w, frit_ops values) {
  return values_pick(w, values, marks_present(w, values));
}

static frit_ops record_case(const walk *at) {
  workspace *w = at->w;
  const ir_node *node = at->node;
  if (!at->operands.items[0]) transpose_refuse(w, node);
  const bool *linear = flow_results(w, FLOW_VALUES, node, linear_marks(w, at->operands));
  const bool *known = marks_not(w, linear, node->result_count);
  frit_ops inputs = values_from(at->operands, 1);
  frit_computations old = node->attrs->branches;
  const ir_function **branches = RT_NEW(&w->arena, const ir_function *, old.count);
  for (size_t k = 0; k < old.count; k++) {
    region r = region_open(w, old.items[k]->name, (frit_ops){0}, only_known(w, inputs));
    const tape *t =
        transpose_record(w, r.builder, old.items[k], replace_known(w, inputs, r.fixed), false);
    branches[k] = region_close(w, &r, values_pick(w, walk_results(&t->known), known));
  }
  frit_ops results = record_op(w, at->builder, node->op, only_known(w, at->operands),
                               &(ir_attrs){.branches = {branches, old.count}});
  return values_place(w, values_none(w, node->result_count), known, results);
}

/* The branch that ran computes again what its transpose needs. */
static void return_case(const transpose_step *s) {
  workspace *w = s->w;
  frit_ops inputs = values_from(s->x, 1), given = only_known(w, s->ct);
  const bool *linear = linear_marks(w, inputs);
  frit_computations old = s->node->attrs->branches;
  const ir_function **branches = RT_NEW(&w->arena, const ir_function *, old.count);
  for (size_t k = 0; k < old.count; k++) {
    region r = region_open(w, old.items[k]->name, given, only_known(w, inputs));
    const tape *t = transpose_record(w, r.builder, without_effects(w, old.items[k]),
                                     replace_known(w, inputs, r.fixed), true);
    frit_ops sums =
        transpose_return(t, replace_known(w, s->ct, r.varying), values_none(w, inputs.count));
    branches[k] = region_close(
        w, &r, values_or_zeros(w, r.builder, sums, ir_parameters(old.items[k]), linear));
  }
  frit_ops operands = values_join(w, values_before(s->x, 1), given);
  frit_ops sums =
      record_op(w, s->builder, s->node->op, values_join(w, operands, only_known(w, inputs)),
                &(ir_attrs){.branches = {branches, old.count}});
  sums = values_place(w, values_none(w, inputs.count), linear, sums);
  for (size_t i = 0; i < sums.count; i++) transpose_give(s, 1 + i, sums.items[i]);
}

static frit_ops record_node(const walk *at, void **note) {
  const ir_node *node = at->node;
  if (all_known(at->w, at->operands))
    return record_op(at->w, at->builder, node->op, at->operands, node->attrs);
  if (node->op->code == OP_WHILE) return transpose_record_loop(at, note);
  if (node->op->code == OP_CASE) return record_case(at);
  if (node->op->code != OP_CALL || transpose_rule_of(node, at->operands))
    return values_none(at->w, node->result_count);
  tape *inner = transpose_record(at->w, at->builder, node->attrs->expansion, at->operands, note);
  if (note) *note = inner;
  return walk_results(&inner->known);
}

tape *transpose_record(workspace *w, frit_builder *builder, const ir_function *function,
                       frit_ops arguments, bool for_return) {
  tape *t = RT_NEW(&w->arena, tape, 1);
  t->known = walk_begin(w, builder, function, arguments);
  t->notes = RT_NEW(&w->arena, void *, function->nodes.count);
  while (walk_next(&t->known))
    walk_set(&t->known, record_node(&t->known, for_return ? &t->notes[t->known.node->id] : NULL));
  return t;
}

static void return_call(const transpose_step *s, const tape *inner) {
  frit_op *held = values_new(s->w, s->x.count);
  for (size_t i = 0; i < s->x.count; i++) held[i] = transpose_take(s, i);
  frit_ops sums = transpose_return(inner, s->ct, (frit_ops){held, s->x.count});
  for (size_t i = 0; i < sums.count; i++) transpose_give(s, i, sums.items[i]);
}

static void return_node(const transpose_step *s, const void *note) {
  transpose_fn *own_rule = transpose_rule_of(s->node, s->x);
  if (own_rule) {
    own_rule(s);
    return;
  }
  switch (s->node->op->code) {
  case OP_WHILE: transpose_return_loop(s, note); break;
  case OP_CASE: return_case(s); break;
  case OP_CALL: return_call(s, note); break;
  default: transpose_primitive(s);
  }
}

frit_ops transpose_return(const tape *t, frit_ops cotangents, frit_ops sums) {
  workspace *w = t->known.w;
  frit_builder *builder = t->known.builder;
  const ir_function *function = t->known.function;
  frit_op *table = values_new(w, function->value_count);
  values_write(table, ir_parameters(function), sums);
  for (size_t i = 0; i < function->results.count; i++) {
    uint32_t id = function->results.items[i]->id;
    /* A tangent that turns out to be known is zero, and passes nothing on. */
    if (!t->known.table[id]) table[id] = sparse_add(table[id], cotangents.items[i]);
  }
  for (size_t n = function->nodes.count; n-- > 0;) {
    const ir_node *node = function->nodes.items[n];
    frit_ops ct = values_read(w, table, values_results(w, node));
    if (!node->operands.count || !only_known(w, ct).count) continue;
    workspace_visit(w, builder, node);
    frit_ops x = values_read(w, t->known.table, node->operands);
    return_node(&(transpose_step){w, builder, node, x, ct, table}, t->notes[n]);
  }
  workspace_check(w, builder);
  return values_read(w, table, ir_parameters(function));
}
