/* Dependence, forwards and backwards. Answers are remembered for each function and question, as
 * nested loops would otherwise be solved a number of times exponential in their depth. */
#include "builder/transform/flow.h"

#include "builder/transform/forward.h"

#include <string.h>

typedef struct question {
  const ir_function *function;
  flow_kind kind;
  bool backwards;
  const bool *seeds;
  size_t seed_count;
  bool *answer;
} question;

static bool is_same_question(const void *item, const void *key) {
  const question *a = item, *b = key;
  return a->function == b->function && a->kind == b->kind && a->backwards == b->backwards &&
         memcmp(a->seeds, b->seeds, a->seed_count) == 0;
}

static void mark(bool *table, frit_ops keys, const bool *marks) {
  for (size_t i = 0; i < keys.count; i++) table[keys.items[i]->id] |= marks[i];
}

static void solve(workspace *w, const question *q) {
  const ir_function *function = q->function;
  mark(q->answer, q->backwards ? function->results : ir_parameters(function), q->seeds);
  for (size_t n = 0, count = function->nodes.count; n < count; n++) {
    const ir_node *node = function->nodes.items[q->backwards ? count - 1 - n : n];
    frit_ops results = values_results(w, node);
    frit_ops from = q->backwards ? results : node->operands;
    const bool *marks = marks_read(w, q->answer, from);
    if (!marks_count(marks, from.count) && !(flow_starts_at(w, node) && !q->backwards)) continue;
    if (q->backwards)
      mark(q->answer, node->operands, flow_operands(w, q->kind, node, marks));
    else
      mark(q->answer, results, flow_results(w, q->kind, node, marks));
  }
}

static const bool *ask(workspace *w, question q) {
  uint64_t hash = rt_hash_bytes((uintptr_t)q.function, q.seeds, q.seed_count);
  const question *earlier = rt_table_find(&w->flows, hash, is_same_question, &q);
  if (earlier) return earlier->answer;
  q.seeds = rt_arena_copy(&w->arena, q.seeds, q.seed_count, sizeof(bool));
  q.answer = marks_new(w, q.function->value_count, false);
  solve(w, &q);
  rt_table_add(&w->flows, &w->arena, hash, rt_arena_copy(&w->arena, &q, 1, sizeof q));
  return q.answer;
}

const bool *flow_from(workspace *w, flow_kind kind, const ir_function *function,
                      const bool *parameters) {
  return ask(w, (question){function, kind, false, parameters, function->parameters.count, NULL});
}

const bool *flow_into(workspace *w, flow_kind kind, const ir_function *function,
                      const bool *results) {
  return ask(w, (question){function, kind, true, results, function->results.count, NULL});
}

static const bool *reached(workspace *w, flow_kind kind, const ir_function *function,
                           const bool *parameters) {
  return marks_read(w, flow_from(w, kind, function, parameters), function->results);
}

static const bool *needed(workspace *w, flow_kind kind, const ir_function *function,
                          const bool *results) {
  return marks_read(w, flow_into(w, kind, function, results), ir_parameters(function));
}

/* Adds `more` to `marks`, and tells whether that changed them. */
static bool grow(bool *marks, const bool *more, size_t count) {
  bool grew = false;
  for (size_t i = 0; i < count; i++) {
    grew |= more[i] && !marks[i];
    marks[i] |= more[i];
  }
  return grew;
}

static const bool *loop_results(workspace *w, flow_kind kind, const ir_node *loop,
                                const bool *operands) {
  bool *marks = rt_arena_copy(&w->arena, operands, loop->operands.count, sizeof(bool));
  do {
    if (kind == FLOW_VALUES && *reached(w, kind, loop->attrs->condition, marks))
      for (size_t i = 0; i < loop->result_count; i++) marks[i] |= ir_loop_changes(loop, i);
  } while (grow(marks, reached(w, kind, loop->attrs->body, marks), loop->result_count));
  return marks;
}

static const bool *loop_operands(workspace *w, flow_kind kind, const ir_node *loop,
                                 const bool *results) {
  size_t count = loop->operands.count;
  bool *marks = marks_new(w, count, false);
  grow(marks, results, loop->result_count);
  if (kind == FLOW_VALUES)
    grow(marks, needed(w, kind, loop->attrs->condition, marks_new(w, 1, true)), count);
  while (grow(marks, needed(w, kind, loop->attrs->body, marks), count)) {
  }
  return marks;
}

static const bool *case_results(workspace *w, flow_kind kind, const ir_node *node,
                                const bool *operands) {
  bool *marks = marks_new(w, node->result_count, operands[0]);
  frit_computations branches = node->attrs->branches;
  for (size_t i = 0; i < branches.count; i++)
    grow(marks, reached(w, kind, branches.items[i], operands + 1), node->result_count);
  return marks;
}

static const bool *case_operands(workspace *w, flow_kind kind, const ir_node *node,
                                 const bool *results) {
  bool *marks = marks_new(w, node->operands.count, false);
  marks[0] = kind == FLOW_VALUES;
  frit_computations branches = node->attrs->branches;
  for (size_t i = 0; i < branches.count; i++)
    grow(marks + 1, needed(w, kind, branches.items[i], results), node->operands.count - 1);
  return marks;
}

static bool is_transparent(flow_kind kind, const ir_node *node) {
  if (node->op->code != OP_CALL) return false;
  /* A given derivative may read inputs that the values do not. */
  if (kind == FLOW_VALUES) return !node->attrs->derivative;
  forward_rule rule = forward_rule_of(node->op);
  return !rule.apply && !rule.why_zero;
}

/* For an op that is not looked into: all of `values` are marked if any of `from` is. */
static const bool *all_or_none(workspace *w, flow_kind kind, const ir_node *node, frit_ops values,
                               bool any) {
  if (kind == FLOW_VALUES || !any) return marks_new(w, values.count, any);
  return forward_rule_of(node->op).why_zero ? marks_new(w, values.count, false)
                                            : marks_inexact(w, values);
}

const bool *flow_results(workspace *w, flow_kind kind, const ir_node *node, const bool *operands) {
  if (node->op->code == OP_CUSTOM_CALL && flow_starts_at(w, node))
    return marks_new(w, node->result_count, true);
  if (node->op->code == OP_WHILE) return loop_results(w, kind, node, operands);
  if (node->op->code == OP_CASE) return case_results(w, kind, node, operands);
  if (is_transparent(kind, node)) return reached(w, kind, node->attrs->expansion, operands);
  return all_or_none(w, kind, node, values_results(w, node),
                     marks_count(operands, node->operands.count));
}

const bool *flow_operands(workspace *w, flow_kind kind, const ir_node *node, const bool *results) {
  if (node->op->code == OP_WHILE) return loop_operands(w, kind, node, results);
  if (node->op->code == OP_CASE) return case_operands(w, kind, node, results);
  if (is_transparent(kind, node)) return needed(w, kind, node->attrs->expansion, results);
  return all_or_none(w, kind, node, node->operands, marks_count(results, node->result_count));
}
