/* What a transform works in: its memory, its open builders, and lists of values.
 *
 * Any failure jumps out of the whole transform, so nothing here returns one. Recording itself goes
 * on past a failure as usual, until the next check; so a rule reads extents only from its node. */
#ifndef FRIT_BUILDER_TRANSFORM_WORKSPACE_H
#define FRIT_BUILDER_TRANSFORM_WORKSPACE_H

#include "builder/ops/compose.h"
#include "ir/loops.h"

typedef struct workspace {
  rt_arena arena;
  jmp_buf escape;
  frit_error *error;    /* NULL after a jump means that memory ran out */
  const char *name;     /* of the transform, for messages */
  bool repeats_effects; /* for each example of a batch, even if all give them the same values */
  size_t visits;
  rt_table flows;
  RT_VECTOR(frit_builder *) open;
  RT_VECTOR(ir_function *) closed;
} workspace;

typedef const ir_function *workspace_fn(workspace *w, const void *request);

/* Runs a transform. Gives a reference to its result, or NULL. */
ir_function *workspace_run(const char *name, workspace_fn *transform, const void *request,
                           frit_error **error);

/* Ends the transform if `builder` has failed. */
void workspace_check(workspace *w, const frit_builder *builder);

/* Comes before `builder` records what stands for `node`. */
void workspace_visit(workspace *w, frit_builder *builder, const ir_node *node);

/* Ends the transform with "file:line:column: op: message", or without a node "transform:
 * message". */
_Noreturn void workspace_fail(workspace *w, frit_code code, const ir_node *node, const char *format,
                              ...) RT_PRINTF(4, 5);

/* Lists. A NULL item stands for a value that is absent, such as a tangent known to be zero. */

frit_op *values_new(workspace *w, size_t count);
frit_ops values_none(workspace *w, size_t count);
frit_ops values_one(workspace *w, frit_op item);
frit_ops values_join(workspace *w, frit_ops first, frit_ops second);
frit_ops values_results(workspace *w, const ir_node *node);

static inline frit_ops values_before(frit_ops list, size_t end) {
  return (frit_ops){list.items, end};
}
static inline frit_ops values_from(frit_ops list, size_t begin) {
  return (frit_ops){list.items + begin, list.count - begin};
}

/* The marked items, and the reverse: `base` with its marked items replaced by those of `picked`. */
frit_ops values_pick(workspace *w, frit_ops list, const bool *marks);
frit_ops values_place(workspace *w, frit_ops base, const bool *marks, frit_ops picked);

/* The marked items of `list`, with zeros shaped as in `like` for those that are absent. */
frit_ops values_or_zeros(workspace *w, frit_builder *builder, frit_ops list, frit_ops like,
                         const bool *marks);

/* Reading and writing a table that is indexed by the ids of `keys`. */
frit_ops values_read(workspace *w, const frit_op *table, frit_ops keys);
void values_write(frit_op *table, frit_ops keys, frit_ops items);

bool *marks_new(workspace *w, size_t count, bool value);
bool *marks_present(workspace *w, frit_ops list);
bool *marks_inexact(workspace *w, frit_ops list);
bool *marks_not(workspace *w, const bool *marks, size_t count);
bool *marks_and(workspace *w, const bool *a, const bool *b, size_t count);
bool *marks_read(workspace *w, const bool *table, frit_ops keys);
size_t marks_count(const bool *marks, size_t count);

/* Recording */

/* A function that is being recorded. */
typedef struct region {
  frit_builder *builder;
  frit_ops parameters;
  frit_ops varying, fixed; /* the two parts of `parameters` */
} region;

/* Takes parameters shaped like `varying`, then like `fixed`. The function is only ever given
 * `fixed` itself, so integer constants among them stay constants, and so do loops' trip counts. */
region region_open(workspace *w, const char *name, frit_ops varying, frit_ops fixed);

/* The function lasts as long as the workspace. */
const ir_function *region_close(workspace *w, const region *r, frit_ops results);

/* Records an op and gives all its results. */
frit_ops record_op(workspace *w, frit_builder *builder, const ir_op *op, frit_ops operands,
                   const ir_attrs *attrs);

/* Records the composite of `node` with a new expansion. Text may have given `node` any other, so
 * this checks that the results are the node's, after the dims `leading`. */
frit_ops record_afresh(workspace *w, frit_builder *builder, const ir_node *node, frit_ops operands,
                       ir_attrs attrs, ir_extents leading);

/* Goes through the nodes of a function, other than its parameters, while `builder` records what
 * stands for each:  while (walk_next(&at)) walk_set(&at, results for at.node on at.operands); */
typedef struct walk {
  workspace *w;
  frit_builder *builder;
  const ir_function *function;
  frit_op *table; /* what stands for each value so far, by id */
  const ir_node *node;
  frit_ops operands;
} walk;

walk walk_begin(workspace *w, frit_builder *builder, const ir_function *function,
                frit_ops arguments);
bool walk_next(walk *at);
void walk_set(const walk *at, frit_ops results);
frit_ops walk_results(const walk *at);

/* Records the body of `function`, and of the plain calls in it, and gives its results. */
frit_ops record_inline(workspace *w, frit_builder *builder, const ir_function *function,
                       frit_ops arguments);

#endif
