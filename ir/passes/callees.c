/* Choosing the callees that are not inlined, because copying them at every use would make most of a
 * large program. Uses are counted within one function, with the calls that lead to them inlined, so
 * a small loop never has its body broken up for the sake of calls elsewhere. */
#include "ir/facts.h"
#include "ir/passes/walk.h"

#include <sys/param.h>

enum {
  FEWEST_OPS = 128,     /* beside so many, a call and the copies of its arrays take little time */
  FEWEST_SAVED = 8192,  /* ops, which take about a second to compile */
  LARGEST_STATE = 16384 /* elements. A larger array that is passed on should be updated in place */
};

typedef struct callee {
  const ir_function *function;
  double uses, ops;
} callee;

static bool is_callee_of(const void *item, const void *function) {
  return ((const callee *)item)->function == function;
}

static callee *find_callee(const rewriter *r, const ir_function *function) {
  return rt_table_find(&r->callees, rt_hash_word(0, (uintptr_t)function), is_callee_of, function);
}

static bool has_target(const rewriter *r, const ir_node *node) {
  return r->run->pass->has_host && node->attrs->target && *node->attrs->target && !node->effects;
}

double count_callees(rewriter *r, const ir_function *function) {
  double ops = 0;
  for (size_t n = 0; n < function->nodes.count; n++) {
    const ir_node *node = function->nodes.items[n];
    const ir_function *body = node->attrs->expansion;
    double own = node->op->code == OP_CALL && !has_target(r, node) ? count_callees(r, body)
                                                                   : node->operands.count > 0;
    ops += own;
    if (node->op != &ir_ops[OP_CALL] || own < FEWEST_OPS) continue;
    callee *known = find_callee(r, body);
    if (!known) {
      known = rt_arena_copy(r->arena, &(callee){body, 0, own}, 1, sizeof *known);
      (void)rt_table_add(&r->callees, r->arena, rt_hash_word(0, (uintptr_t)body), known);
    }
    known->uses++;
  }
  return ops;
}

static bool passes_on_large_array(const ir_function *function) {
  for (size_t i = 0; i < function->results.count; i++) {
    const ir_value *result = function->results.items[i];
    for (size_t p = 0; ir_nominal_size(result) > LARGEST_STATE && p < function->parameters.count;
         p++)
      if (ir_shape_equal(function->parameters.items[p]->shape, result->shape)) return true;
  }
  return false;
}

/* A call on single elements may be in the body of a reduce or sort, which cannot make calls. */
static bool takes_array(const ir_function *function) {
  for (size_t p = 0; p < function->parameters.count; p++)
    if (ir_nominal_size(function->parameters.items[p]) > 1) return true;
  return false;
}

static void call_target(rewriter *r, const ir_node *node, ir_value **operands, ir_value **results) {
  size_t given = node->operands.count, count = node->result_count + 1;
  ir_value **all = RT_NEW(r->arena, ir_value *, given + count);
  for (size_t i = 0; i < given; i++) all[i] = operands[i];
  ir_shape workspace = {.type = FRIT_U8, .dims = IR_EXTENTS(ir_fixed(MAX(node->attrs->count, 0)))};
  for (size_t i = 0; i < count; i++)
    all[given + i] = rewrite_number(r, i + 1 < count ? node->results[i].shape : workspace, 0);
  ir_value **made = rewrite_node(r, &ir_ops[OP_CUSTOM_CALL], (frit_ops){all, given + count},
                                 &(ir_attrs){.target = node->attrs->target,
                                             .config = node->attrs->config,
                                             .count = (int64_t)count});
  for (size_t i = 0; i + 1 < count; i++) results[i] = made[i];
}

void rewrite_call(rewriter *r, const ir_node *node, ir_value **operands, const bool *wanted,
                  ir_value **results) {
  const ir_function *body = node->attrs->expansion;
  if (has_target(r, node)) {
    call_target(r, node, operands, results);
    return;
  }
  const callee *known = find_callee(r, body);
  if (!known || (known->uses - 1) * known->ops < FEWEST_SAVED || !takes_array(body) ||
      passes_on_large_array(body)) {
    /* Uses share one expansion, whose nodes have the location of the first. */
    const ir_node *outer = r->use;
    if (!outer && ir_is_self_contained(node->op)) r->use = node;
    rewrite_inline(r, body, operands, wanted, results);
    r->use = outer;
    return;
  }
  ir_value **all = RT_NEW(r->arena, ir_value *, 1 + node->operands.count);
  all[0] = rewrite_number(r, (ir_shape){.type = FRIT_I32}, 0);
  for (size_t i = 0; i < node->operands.count; i++) all[1 + i] = operands[i];
  rewrite_apart(r, body, (frit_ops){all, 1 + node->operands.count}, results);
}

typedef struct rewritten_callee {
  const ir_function *old, *made;
} rewritten_callee;

static bool is_rewritten_from(const void *item, const void *old) {
  return ((const rewritten_callee *)item)->old == old;
}

/* It is not fitted to its operands, so that all its uses share it. */
void rewrite_apart(rewriter *r, const ir_function *body, frit_ops operands, ir_value **results) {
  uint64_t hash = rt_hash_word(0, (uintptr_t)body);
  rewritten_callee *known = rt_table_find(&r->run->apart, hash, is_rewritten_from, body);
  if (!known) {
    known = RT_NEW(r->arena, rewritten_callee, 1);
    *known = (rewritten_callee){body, rewrite_body(r->run, body, (body_form){0})};
    (void)rt_table_add(&r->run->apart, r->arena, hash, known);
  }
  ir_value **made = rewrite_node(r, &ir_ops[OP_CASE], operands,
                                 &(ir_attrs){.apart = true, .branches = {&known->made, 1}});
  for (size_t i = 0; i < body->results.count; i++) results[i] = made[i];
}
