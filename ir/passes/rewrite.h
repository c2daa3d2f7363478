/* The frame of a pass: copies a function node by node, and lets a rule replace each new node.
 * On the way it inlines calls, shares equal nodes, and drops whatever no result or effect needs. */
#ifndef FRIT_IR_PASSES_REWRITE_H
#define FRIT_IR_PASSES_REWRITE_H

#include "ir/ir.h"

typedef struct rewriter rewriter;

/* Looks at a node whose operands are already rewritten. `results` starts as the node's own; the
 * rule may replace any of them by a value of the same shape. */
typedef void rewrite_rule(rewriter *r, const ir_node *node, ir_value **results);

typedef struct rewrite_pass {
  rewrite_rule *rule;
  /* Copy, by with_layout, each result that is a parameter, a constant or a repeat. */
  bool fresh_results;
  bool hoists;         /* move work out of loops and branches */
  bool has_host;       /* so calls that have a target become custom calls */
  const void *context; /* for the rule */
} rewrite_pass;

/* `again`, if not NULL, tells whether a second run could find more. */
ir_function *ir_rewrite(const ir_function *function, const rewrite_pass *pass, bool *again,
                        frit_error **error);

struct rewriter {
  struct rewrite_run *run;
  rt_arena *arena; /* running out of memory leaves the pass, as any other failure does */
  ir_function *out;
  rt_table shared, callees;
  const ir_node *origin; /* the old node that is being rewritten, or NULL before the first */
  const ir_node *use;    /* the composite whose expansion that is part of, or NULL */
  bool is_body;          /* `out` is a function within the program, and not the whole of it */
  const void *context;   /* the pass's */
  const bool *lack_negative_zero; /* by parameter of `out`; may be NULL */
};

/* Adds a node, applies the rule to it, and gives its results. */
ir_value **rewrite_node(rewriter *r, const ir_op *op, frit_ops operands, const ir_attrs *attrs);
ir_value *rewrite_op(rewriter *r, ir_opcode code, frit_ops operands, const ir_attrs *attrs);

/* For a rule that replaces a node with an effect, which would otherwise be kept. */
static inline void rewrite_cancel(const ir_node *node) { ((ir_node *)node)->effects = 0; }

/* A constant from `size` bytes: one element for all positions, or one for each. */
ir_value *rewrite_constant(rewriter *r, ir_shape shape, const void *bytes, size_t size);
ir_value *rewrite_number(rewriter *r, ir_shape shape, double number);

/* A function for the rule's own use, which the pass releases. */
ir_function *rewrite_scratch_function(rewriter *r);
/* The finished function that gives `results` of such a one. The pass releases that too. */
ir_function *rewrite_extract(rewriter *r, const ir_function *function, frit_ops results);

/* Leaves the pass if `function` has failed. */
void rewrite_check(rewriter *r, const ir_function *function);

#endif
