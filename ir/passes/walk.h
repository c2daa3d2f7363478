/* What the parts of the rewriter share: the state of a run, and the walk over one function. */
#ifndef FRIT_IR_PASSES_WALK_H
#define FRIT_IR_PASSES_WALK_H

#include "ir/passes/rewrite.h"

typedef struct rewrite_run {
  const rewrite_pass *pass;
  rt_arena arena;
  jmp_buf escape;
  frit_error *error;
  RT_VECTOR(ir_function *) functions; /* all that the run made */
  rt_table bodies;                    /* finished ones, shared when they are alike */
  rt_table apart;                     /* what has become of each callee that is not inlined */
  ir_function *result;
  bool again;
} rewrite_run;

/* How a body is to be rewritten. A NULL list means all, in the old order. */
typedef struct body_form {
  /* The old parameters that the new body takes. */
  const size_t *parameters;
  size_t parameter_count;
  /* For each of the others, the operand-free value that takes its place, or NULL if it is
   * unused. */
  ir_value *const *known;
  /* The old results that it returns. */
  const size_t *results;
  size_t result_count;
  /* For each old parameter, whether it is known to hold no -0. May be NULL. */
  const bool *lack_negative_zero;
} body_form;

/* An empty function, which the run releases. */
ir_function *rewrite_new_function(rewrite_run *run, const char *name);
/* What `results` need of `function`, as a body that is shared with any that is alike. */
const ir_function *rewrite_finish_body(rewrite_run *run, const ir_function *function,
                                       frit_ops results);

const ir_function *rewrite_body(rewrite_run *run, const ir_function *body, body_form form);

/* Rewrites `body` into the current function. Only the `wanted` results are set. */
void rewrite_inline(rewriter *r, const ir_function *body, ir_value *const *arguments,
                    const bool *wanted, ir_value **results);

/* Each sets the `wanted` results of a node, given its new operands. */
void rewrite_while(rewriter *r, const ir_node *node, ir_value **operands, const bool *wanted,
                   ir_value **results);
void rewrite_case(rewriter *r, const ir_node *node, ir_value **operands, const bool *wanted,
                  ir_value **results);

/* callees.c. The first counts a function's ops, and notes the uses of its large callees. */
double count_callees(rewriter *r, const ir_function *function);
void rewrite_call(rewriter *r, const ir_node *node, ir_value **operands, const bool *wanted,
                  ir_value **results);
/* A call that is not inlined. `operands` start with the number of the branch. */
void rewrite_apart(rewriter *r, const ir_function *body, frit_ops operands, ir_value **results);

typedef RT_VECTOR(ir_value *) rewrite_values;

/* Moves work out of the rewritten `functions` of one loop or branch, and adds what they now take to
 * the node's `operands`. Those from `first_fixed` on are the same at every step of a loop. */
#define NOTHING_FIXED SIZE_MAX
void hoist(rewriter *r, const ir_function **functions, size_t count, size_t first_fixed,
           rewrite_values *operands);

#endif
