/* JAX's callbacks, where the host has no handler for them. Libraries leave them on paths that only
 * an error takes, so such a program must still compile. Each becomes an assertion that fails. */
#include "ir/passes.h"
#include "ir/passes/rewrite.h"
#include "jit/pipeline.h"
#include "runtime/services.h"

#include <frit/stablehlo.h>
#include <string.h>

bool jit_fails_callbacks(const frit_options *options) {
  return !rt_find_handler(options, FRIT_JAX_CALLBACK);
}

static bool is_callback(const ir_node *node) {
  return node->op->code == OP_CUSTOM_CALL && strcmp(node->attrs->target, FRIT_JAX_CALLBACK) == 0;
}

static bool has_callback(const ir_function *function) {
  for (size_t n = 0; n < function->nodes.count; n++) {
    const ir_node *node = function->nodes.items[n];
    if (is_callback(node)) return true;
    for (uint64_t mask = ir_running_attrs(node->op); mask; mask &= mask - 1) {
      frit_computations bodies = ir_attr_functions(node->attrs, __builtin_ctzll(mask));
      for (size_t i = 0; i < bodies.count; i++)
        if (has_callback(bodies.items[i])) return true;
    }
  }
  return false;
}

static void fail_callback(rewriter *r, const ir_node *node, ir_value **results) {
  static const char reason[] = "a Python callback was reached, and has no handler";
  if (!is_callback(node)) return;
  const char *origin = node->attrs->name;
  char *message = RT_NEW(r->arena, char, sizeof reason + strlen(origin) + sizeof " (from )");
  char *end = stpcpy(message, reason);
  if (*origin) stpcpy(stpcpy(stpcpy(end, " (from "), origin), ")");
  rewrite_cancel(node);
  rewrite_op(r, OP_ASSERT, FRIT_OPS(rewrite_number(r, (ir_shape){.type = FRIT_BOOL}, 0)),
             &(ir_attrs){.message = message});
  for (size_t i = 0; i < node->result_count; i++)
    results[i] = rewrite_number(r, node->results[i].shape, 0);
}

bool jit_settle_callbacks(jit_job *job) {
  if (!jit_fails_callbacks(job->options) || !has_callback(job->optimized)) return true;
  ir_function *failing =
      ir_rewrite(job->optimized, &(rewrite_pass){.rule = fail_callback}, NULL, job->error);
  ir_release(job->optimized);
  job->optimized = failing ? ir_optimize(failing, !jit_is_for_gpu(job), job->error) : NULL;
  ir_release(failing);
  return job->optimized;
}
