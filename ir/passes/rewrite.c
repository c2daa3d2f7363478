/* The frame of a pass. */
#include "ir/passes/walk.h"

#include "ir/element.h"

#include <string.h>

static _Noreturn void leave(rewrite_run *run) { longjmp(run->escape, 1); }

void rewrite_check(rewriter *r, const ir_function *function) {
  if (!function->error) return;
  rt_fail_like(&r->run->error, function->error);
  leave(r->run);
}

/* The slot comes first, so that nothing can fail between making a function and owning it. */
static ir_function **new_slot(rewrite_run *run) {
  (void)RT_PUSH(&run->arena, &run->functions, NULL);
  return &run->functions.items[run->functions.count - 1];
}

ir_function *rewrite_new_function(rewrite_run *run, const char *name) {
  ir_function **slot = new_slot(run);
  *slot = ir_function_new(name);
  if (!*slot) leave(run);
  return *slot;
}

ir_function *rewrite_scratch_function(rewriter *r) {
  return rewrite_new_function(r->run, "scratch");
}

static ir_function *finish(rewrite_run *run, const ir_function *function, frit_ops results) {
  ir_function **slot = new_slot(run);
  *slot = ir_extract(function, results, &run->error);
  if (!*slot) leave(run);
  return *slot;
}

ir_function *rewrite_extract(rewriter *r, const ir_function *function, frit_ops results) {
  rewrite_check(r, function);
  return finish(r->run, function, results);
}

typedef struct shared_node {
  const ir_node *node;
  ir_value **results;
} shared_node;

static bool is_same_node(const void *item, const void *key) {
  const ir_node *a = ((const shared_node *)item)->node, *b = key;
  return a->op == b->op && a->attrs == b->attrs && a->operands.count == b->operands.count &&
         memcmp((const void *)a->operands.items, (const void *)b->operands.items,
                a->operands.count * sizeof(frit_op)) == 0;
}

static uint64_t hash_node(const ir_node *node, uint64_t attrs) {
  uint64_t hash = rt_hash_word(attrs, node->op->code);
  for (size_t i = 0; i < node->operands.count; i++)
    hash = rt_hash_word(hash, ir_operand(node, i)->id);
  return hash;
}

ir_value **rewrite_node(rewriter *r, const ir_op *op, frit_ops operands, const ir_attrs *attrs) {
  const ir_node *node = ir_append(r->out, op, operands, attrs);
  rewrite_check(r, r->out);
  uint64_t hash = hash_node(node, (uintptr_t)node->attrs);
  /* An assertion that has been made already is needless. The host is called each time. */
  bool is_shared = !(node->effects & IR_CALLS_HOST);
  shared_node *shared = is_shared ? rt_table_find(&r->shared, hash, is_same_node, node) : NULL;
  if (shared) {
    rewrite_cancel(node);
    return shared->results;
  }
  shared = RT_NEW(r->arena, shared_node, 1);
  *shared = (shared_node){node, RT_NEW(r->arena, ir_value *, node->result_count)};
  for (uint32_t i = 0; i < node->result_count; i++) shared->results[i] = &node->results[i];
  r->run->pass->rule(r, node, shared->results);
  if (is_shared) (void)rt_table_add(&r->shared, r->arena, hash, shared);
  return shared->results;
}

ir_value *rewrite_op(rewriter *r, ir_opcode code, frit_ops operands, const ir_attrs *attrs) {
  return rewrite_node(r, &ir_ops[code], operands, attrs)[0];
}

ir_value *rewrite_constant(rewriter *r, ir_shape shape, const void *bytes, size_t size) {
  /* The function holds the blob from the start, since the pass may be left at any point. */
  ir_function *out = r->out;
  ir_blob *blob = ir_blob_new(bytes, size);
  if (!blob || !RT_PUSH(&out->arena, &out->blobs, blob)) {
    ir_blob_release(blob);
    leave(r->run);
  }
  return rewrite_op(r, OP_CONSTANT, (frit_ops){0},
                    &(ir_attrs){.type = shape.type, .dims = shape.dims, .value = blob});
}

ir_value *rewrite_number(rewriter *r, ir_shape shape, double number) {
  return rewrite_constant(r, shape, ir_element_from_double(shape.type, number).bytes,
                          frit_type_size(shape.type));
}

static bool is_needed(const ir_node *node, const bool *needed) {
  return node->effects || memchr(&needed[node->results->id], true, node->result_count);
}

/* For each value of `function`, whether its effects or the `wanted` results need it. */
static bool *needed_values(rt_arena *arena, const ir_function *function, const bool *wanted) {
  bool *needed = RT_NEW(arena, bool, function->value_count);
  for (size_t i = 0; i < function->results.count; i++)
    needed[function->results.items[i]->id] |= wanted[i];
  for (size_t n = function->nodes.count; n-- > 0;) {
    const ir_node *node = function->nodes.items[n];
    if (!is_needed(node, needed)) continue;
    for (size_t i = 0; i < node->operands.count; i++) needed[ir_operand(node, i)->id] = true;
  }
  return needed;
}

static void rewrite_plain(rewriter *r, const ir_node *node, ir_value **operands, const bool *wanted,
                          ir_value **results) {
  ir_attrs changed;
  const ir_attrs *attrs = node->attrs;
  uint32_t count = node->result_count;
  bool values_only = attrs->vectors && !memchr(wanted + 1, true, count - 1);
  r->run->again |= attrs->vectors && !values_only; /* the vectors' readers may yet fold away */
  if (attrs->body || attrs->derivative || values_only) {
    changed = *attrs;
    if (attrs->body) changed.body = rewrite_body(r->run, attrs->body, (body_form){0});
    changed.derivative = NULL;
    if (values_only) {
      changed.vectors = changed.full_matrices = false;
      count = 1;
    }
    attrs = &changed;
  }
  ir_value **made = rewrite_node(r, node->op, (frit_ops){operands, node->operands.count}, attrs);
  for (uint32_t i = 0; i < count; i++) results[i] = made[i];
}

static void rewrite_one(rewriter *r, const ir_node *node, const bool *wanted, ir_value **map) {
  ir_value **operands = RT_NEW(r->arena, ir_value *, node->operands.count);
  for (size_t i = 0; i < node->operands.count; i++) operands[i] = map[ir_operand(node, i)->id];
  ir_value **results = &map[node->results->id];
  ir_locate(r->out, (r->use ? r->use : node)->location);
  r->origin = node;
  switch (node->op->code) {
  case OP_CALL: rewrite_call(r, node, operands, wanted, results); break;
  case OP_WHILE: rewrite_while(r, node, operands, wanted, results); break;
  case OP_CASE: rewrite_case(r, node, operands, wanted, results); break;
  default: rewrite_plain(r, node, operands, wanted, results);
  }
}

void rewrite_inline(rewriter *r, const ir_function *body, ir_value *const *arguments,
                    const bool *wanted, ir_value **results) {
  const bool *needed = needed_values(r->arena, body, wanted);
  ir_value **map = RT_NEW(r->arena, ir_value *, body->value_count);
  for (size_t i = 0; i < body->parameters.count; i++)
    map[body->parameters.items[i]->id] = arguments[i];
  for (size_t n = 0; n < body->nodes.count; n++) {
    const ir_node *node = body->nodes.items[n];
    if (node->op->code != OP_PARAMETER && is_needed(node, needed))
      rewrite_one(r, node, &needed[node->results->id], map);
  }
  for (size_t i = 0; i < body->results.count; i++) results[i] = map[body->results.items[i]->id];
}

static bool same_values(frit_ops a, frit_ops b) {
  for (size_t i = 0; i < a.count && a.count == b.count; i++)
    if (a.items[i]->id != b.items[i]->id) return false;
  return a.count == b.count;
}

static uint64_t meaningful_attrs(const ir_node *node) { return node->op->attrs & ~IR_ATTR(name); }

static bool is_same_body(const void *item, const void *key) {
  const ir_function *a = item, *b = key;
  if (a->nodes.count != b->nodes.count || !same_values(a->results, b->results)) return false;
  for (size_t n = 0; n < a->nodes.count; n++) {
    const ir_node *x = a->nodes.items[n], *y = b->nodes.items[n];
    if (x->op != y->op || !same_values(x->operands, y->operands) ||
        !ir_attrs_equal(x->attrs, y->attrs, meaningful_attrs(x)))
      return false;
  }
  return true;
}

/* Nodes are equal only if their bodies are the same function, so alike bodies become one. */
static const ir_function *share_body(rewrite_run *run, ir_function *body) {
  uint64_t hash = 0;
  for (size_t n = 0; n < body->nodes.count; n++) {
    const ir_node *node = body->nodes.items[n];
    hash = hash_node(node, hash + ir_attrs_hash(node->attrs, meaningful_attrs(node)));
  }
  const ir_function *earlier = rt_table_find(&run->bodies, hash, is_same_body, body);
  if (!earlier) (void)rt_table_add(&run->bodies, &run->arena, hash, body);
  return earlier ? earlier : body;
}

const ir_function *rewrite_finish_body(rewrite_run *run, const ir_function *function,
                                       frit_ops results) {
  return share_body(run, finish(run, function, results));
}

static void make_fresh(rewriter *r, ir_value **results, size_t count) {
  bool *returned = RT_NEW(r->arena, bool, r->out->value_count);
  for (size_t i = 0; i < count; i++) {
    ir_value *result = results[i];
    if (returned[result->id] || ir_code(result) == OP_PARAMETER || ir_code(result) == OP_CONSTANT)
      results[i] = ir_emit(r->out, OP_WITH_LAYOUT, FRIT_OPS(result), NULL);
    returned[result->id] = true;
  }
}

static ir_value **bind_parameters(rewriter *r, const ir_function *body, body_form form) {
  ir_value **arguments = RT_NEW(r->arena, ir_value *, body->parameters.count);
  bool *lack_negative_zero = RT_NEW(r->arena, bool, body->parameters.count);
  r->lack_negative_zero = lack_negative_zero;
  for (size_t i = 0; i < (form.parameters ? form.parameter_count : body->parameters.count); i++) {
    size_t old = form.parameters ? form.parameters[i] : i;
    lack_negative_zero[i] = form.lack_negative_zero && form.lack_negative_zero[old];
    const ir_value *parameter = body->parameters.items[old];
    ir_shape untagged = {.type = parameter->shape.type, .dims = parameter->shape.dims};
    ir_value **argument = &arguments[old];
    *argument = ir_parameter(r->out, parameter->node->attrs->name, untagged);
    rewrite_check(r, r->out);
    r->run->pass->rule(r, (*argument)->node, argument);
  }
  for (size_t i = 0; form.known && i < body->parameters.count; i++) {
    const ir_node *source = form.known[i] ? form.known[i]->node : NULL;
    if (source) arguments[i] = rewrite_node(r, source->op, (frit_ops){0}, source->attrs)[0];
  }
  return arguments;
}

static ir_function *rewrite_function(rewrite_run *run, const ir_function *body, body_form form,
                                     bool is_body) {
  rewriter r = {.run = run,
                .arena = &run->arena,
                .out = rewrite_new_function(run, body->name),
                .is_body = is_body,
                .context = run->pass->context};
  size_t count = form.results ? form.result_count : body->results.count;
  bool *wanted = RT_NEW(r.arena, bool, body->results.count);
  for (size_t i = 0; i < count; i++) wanted[form.results ? form.results[i] : i] = true;
  ir_value **all = RT_NEW(r.arena, ir_value *, body->results.count);
  (void)count_callees(&r, body);
  rewrite_inline(&r, body, bind_parameters(&r, body, form), wanted, all);

  ir_value **results = RT_NEW(r.arena, ir_value *, count);
  for (size_t i = 0; i < count; i++) results[i] = all[form.results ? form.results[i] : i];
  if (run->pass->fresh_results) make_fresh(&r, results, count);
  return rewrite_extract(&r, r.out, (frit_ops){results, count});
}

const ir_function *rewrite_body(rewrite_run *run, const ir_function *body, body_form form) {
  return share_body(run, rewrite_function(run, body, form, true));
}

/* Apart from ir_rewrite, so that no local of the function that calls setjmp changes. */
static void attempt(rewrite_run *run, const ir_function *function) {
  if (setjmp(run->escape))
    rt_fail_memory(&run->error);
  else
    run->result = ir_retain(rewrite_function(run, function, (body_form){0}, false));
}

ir_function *ir_rewrite(const ir_function *function, const rewrite_pass *pass, bool *again,
                        frit_error **error) {
  rewrite_run run = {.pass = pass, .arena.escape = &run.escape};
  attempt(&run, function);
  if (again) *again = run.again;
  if (run.error) rt_fail_like(error, run.error);
  frit_error_free(run.error);
  for (size_t i = 0; i < run.functions.count; i++) ir_release(run.functions.items[i]);
  rt_arena_release(&run.arena);
  return run.result;
}
