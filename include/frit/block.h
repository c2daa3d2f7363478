/* Loops, branches and batches that are written in place, between a frit_begin_ call and frit_end.
 *
 *   frit_begin_for(steps, FRIT_VARIABLES(&x, &v));
 *   v = frit_subtract(v, frit_multiply(dt, x));
 *   x = frit_add(x, frit_multiply(dt, v));
 *   frit_end(b);
 *
 * A block may use any value recorded before it. It changes the C variables that it is given, which
 * must live until frit_end: inside they stand for one step or example, and afterwards for the
 * results. Using any other value from inside a block after its end is an error. Blocks nest, and
 * record the same ops as the functions of control.h. */
#ifndef FRIT_BLOCK_H
#define FRIT_BLOCK_H

#include <frit/types.h>

FRIT_BEGIN_DECLS

/* A borrowed list of the addresses of variables. */
typedef struct frit_variables {
  frit_op *const *items;
  size_t count;
} frit_variables;

/* Repeats the block `count` times, which is an integer scalar. Gives the step's number, from 0. */
FRIT_API frit_op frit_begin_for(frit_op count, frit_variables state);

/* Repeats the block until the bool scalar given to frit_continue_if is false. That call comes once,
 * before `state` is changed and before any effect. */
FRIT_API void frit_begin_while(frit_variables state);
FRIT_API void frit_continue_if(frit_op condition);

/* Runs the block if the bool scalar `predicate` is true, and otherwise what follows
 * frit_begin_else, which may be left out. Both start from the same `state`. */
FRIT_API void frit_begin_if(frit_op predicate, frit_variables state);
FRIT_API void frit_begin_else(frit_builder *builder);

/* Steps along the first axis of `sequences`, from the far end if `reverse`. Inside, each of those
 * is one slice, and afterwards whole again. The block assigns to `outputs`, which afterwards are
 * stacked along a new first axis. */
FRIT_API void frit_begin_scan(frit_variables state, frit_variables sequences,
                              frit_variables outputs, bool reverse);

/* The same with no state, so that the slices are independent examples, as in frit_vmap. */
FRIT_API void frit_begin_vmap(frit_variables batches, frit_variables outputs);

/* Ends the innermost block. */
FRIT_API void frit_end(frit_builder *builder);

FRIT_END_DECLS

#define FRIT_VARIABLES(...) FRIT_LIST(frit_variables, frit_op *, __VA_ARGS__)

#endif
