/* Rewriting loops and branches: they keep only the operands and results that matter, state that
 * never changes stops being carried, and constants move into the bodies. */
#include "ir/passes/walk.h"

#include "ir/passes/simplify.h"

/* A search from some results back to the parameters that they need. */
typedef struct search {
  rt_arena *arena;
  bool *needed; /* by parameter, which several functions may share */
  RT_VECTOR(size_t) found;
} search;

typedef struct searched {
  const ir_function *function;
  bool *seen;
} searched;

static void need_parameter(search *s, size_t position) {
  if (!s->needed[position]) (void)RT_PUSH(s->arena, &s->found, position);
  s->needed[position] = true;
}

static void need_node(search *s, searched in, const ir_node *first) {
  RT_VECTOR(const ir_node *) stack = {0};
  (void)RT_PUSH(s->arena, &stack, first);
  while (stack.count) {
    const ir_node *node = stack.items[--stack.count];
    if (in.seen[node->id]) continue;
    in.seen[node->id] = true;
    if (node->op->code == OP_PARAMETER) need_parameter(s, ir_parameter_position(node->results));
    for (size_t i = 0; i < node->operands.count; i++)
      (void)RT_PUSH(s->arena, &stack, ir_operand(node, i)->node);
  }
}

static void need_result(search *s, searched in, size_t result) {
  need_node(s, in, in.function->results.items[result]->node);
}

/* Every run of a function needs what its effects need. */
static searched start(search *s, const ir_function *function) {
  searched in = {function, RT_NEW(s->arena, bool, function->nodes.count)};
  for (size_t n = 0; function->effects && n < function->nodes.count; n++)
    if (function->nodes.items[n]->effects) need_node(s, in, function->nodes.items[n]);
  return in;
}

typedef struct new_form {
  RT_VECTOR(size_t) parameters;
  RT_VECTOR(size_t) results;
  rewrite_values operands;
  ir_value **known;
  bool *lack_negative_zero;
} new_form;

static new_form empty_form(rt_arena *arena, size_t parameter_count) {
  return (new_form){.parameters.items = RT_NEW(arena, size_t, 0),
                    .results.items = RT_NEW(arena, size_t, 0),
                    .known = RT_NEW(arena, ir_value *, parameter_count),
                    .lack_negative_zero = RT_NEW(arena, bool, parameter_count)};
}

static void pass_operand(rt_arena *arena, new_form *form, size_t position, ir_value *operand) {
  (void)RT_PUSH(arena, &form->parameters, position);
  (void)RT_PUSH(arena, &form->operands, operand);
}

static void pass_unchanging(rt_arena *arena, new_form *form, size_t position, ir_value *operand) {
  if (operand->node->op->class == IR_CLASS_SOURCE && ir_code(operand) != OP_PARAMETER)
    form->known[position] = operand;
  else
    pass_operand(arena, form, position, operand);
}

static body_form as_body_form(const new_form *form) {
  return (body_form){form->parameters.items, form->parameters.count, form->known,
                     form->results.items,    form->results.count,    form->lack_negative_zero};
}

static void add_node(rewriter *r, ir_opcode code, const new_form *form, const ir_attrs *attrs,
                     ir_value **results) {
  frit_ops operands = {form->operands.items, form->operands.count};
  ir_value **made = rewrite_node(r, &ir_ops[code], operands, attrs);
  for (size_t i = 0; i < form->results.count; i++) results[form->results.items[i]] = made[i];
  r->run->again = true;
}

static bool changes(const ir_function *body, size_t position) {
  return position < body->results.count && !ir_is_empty(body->results.items[position]) &&
         body->results.items[position] != body->parameters.items[position];
}

/* Which parameters of `body` hold no -0. A carried one must start so, and each step keep it so. */
static void find_negative_zeros(rewriter *r, const ir_function *body, ir_value *const *operands,
                                size_t carried, bool *lacks) {
  bool *assumed = RT_NEW(r->arena, bool, body->parameters.count);
  for (size_t i = 0; i < body->parameters.count; i++) {
    assumed[i] = ir_rank(operands[i]) && ir_lacks_negative_zero(operands[i], r->lack_negative_zero);
    lacks[i] =
        assumed[i] && (i >= carried || ir_lacks_negative_zero(body->results.items[i], assumed));
    assumed[i] = lacks[i];
  }
}

void rewrite_while(rewriter *r, const ir_node *node, ir_value **operands, const bool *wanted,
                   ir_value **results) {
  const ir_function *body = node->attrs->body;
  size_t count = node->operands.count;
  search s = {.arena = r->arena, .needed = RT_NEW(r->arena, bool, count)};
  for (size_t i = 0; i < node->result_count; i++) {
    results[i] = operands[i];
    if (wanted[i] && changes(body, i)) need_parameter(&s, i);
  }
  if (!s.found.count && !node->effects) return;
  need_result(&s, start(&s, node->attrs->condition), 0);
  searched in_body = start(&s, body);
  for (size_t i = 0; i < s.found.count; i++)
    if (changes(body, s.found.items[i])) need_result(&s, in_body, s.found.items[i]);

  new_form form = empty_form(r->arena, count);
  for (size_t i = 0; i < count; i++) {
    if (!s.needed[i] || !changes(body, i)) continue;
    pass_operand(r->arena, &form, i, operands[i]);
    (void)RT_PUSH(r->arena, &form.results, i);
  }
  for (size_t i = 0; i < count; i++)
    if (s.needed[i] && !changes(body, i)) pass_unchanging(r->arena, &form, i, operands[i]);
  find_negative_zeros(r, body, operands, node->result_count, form.lack_negative_zero);
  body_form condition = as_body_form(&form);
  condition.results = NULL;
  const ir_function *rewritten[2] = {rewrite_body(r->run, node->attrs->condition, condition)};
  rewritten[1] = rewrite_body(r->run, body, as_body_form(&form));
  if (r->run->pass->hoists) hoist(r, rewritten, 2, form.results.count, &form.operands);
  add_node(
      r, OP_WHILE, &form,
      &(ir_attrs){.apart = node->attrs->apart, .condition = rewritten[0], .body = rewritten[1]},
      results);
}

/* If one of two branches is sure to fail, asserts that it is not taken and inlines the other. */
static bool replace_by_assertion(rewriter *r, const ir_node *node, ir_value **operands,
                                 const bool *wanted, ir_value **results) {
  frit_computations branches = node->attrs->branches;
  for (size_t b = 0; branches.count == 2 && b < 2; b++) {
    const ir_node *failure = certain_failure(branches.items[b]);
    if (!failure) continue;
    ir_value *zero = rewrite_number(r, operands[0]->shape, 0);
    ir_value *holds = rewrite_op(r, b ? OP_EQUAL : OP_NOT_EQUAL, FRIT_OPS(operands[0], zero), NULL);
    ir_locate(r->out, failure->location);
    rewrite_op(r, OP_ASSERT, FRIT_OPS(holds), failure->attrs);
    rewrite_inline(r, branches.items[!b], operands + 1, wanted, results);
    r->run->again = true;
    return true;
  }
  return false;
}

void rewrite_case(rewriter *r, const ir_node *node, ir_value **operands, const bool *wanted,
                  ir_value **results) {
  frit_computations branches = node->attrs->branches;
  double chosen = 0;
  if (node->attrs->apart && branches.count == 1) {
    rewrite_apart(r, branches.items[0], (frit_ops){operands, node->operands.count}, results);
    return;
  }
  if (ir_splat_number(operands[0], &chosen)) {
    size_t last = branches.count - 1,
           taken = chosen >= 0 && chosen < (double)last ? (size_t)chosen : last;
    rewrite_inline(r, branches.items[taken], operands + 1, wanted, results);
    return;
  }
  if (replace_by_assertion(r, node, operands, wanted, results)) return;
  size_t count = node->operands.count - 1;
  new_form form = empty_form(r->arena, count);
  for (size_t i = 0; i < node->result_count; i++)
    if (wanted[i]) (void)RT_PUSH(r->arena, &form.results, i);
  search s = {.arena = r->arena, .needed = RT_NEW(r->arena, bool, count)};
  for (size_t b = 0; b < branches.count; b++) {
    searched in_branch = start(&s, branches.items[b]);
    for (size_t i = 0; i < form.results.count; i++)
      need_result(&s, in_branch, form.results.items[i]);
  }
  (void)RT_PUSH(r->arena, &form.operands, operands[0]);
  for (size_t i = 0; i < count; i++)
    if (s.needed[i]) pass_unchanging(r->arena, &form, i, operands[i + 1]);
  find_negative_zeros(r, branches.items[0], operands + 1, 0, form.lack_negative_zero);
  const ir_function **rewritten = RT_NEW(r->arena, const ir_function *, branches.count);
  for (size_t b = 0; b < branches.count; b++)
    rewritten[b] = rewrite_body(r->run, branches.items[b], as_body_form(&form));
  if (r->run->pass->hoists) hoist(r, rewritten, branches.count, NOTHING_FIXED, &form.operands);
  add_node(r, OP_CASE, &form, &(ir_attrs){.branches = {rewritten, branches.count}}, results);
}
