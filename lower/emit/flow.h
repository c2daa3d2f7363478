/* Control flow and variables. The C statement under each macro runs once for each copy of the code
 * that is emitted: once for a real loop, and once for every pass of an unrolled one. */
#ifndef FRIT_LOWER_EMIT_FLOW_H
#define FRIT_LOWER_EMIT_FLOW_H

#include "lower/emit/index.h"

/* Adds a function to the module, and starts emitting it. */
LLVMValueRef begin_function(emitter *e, const char *name, LLVMTypeRef result,
                            LLVMTypeRef *parameters, unsigned count);
void enter_function(emitter *e, LLVMValueRef function);

/* For control flow of other kinds. */
LLVMBasicBlockRef new_block(emitter *e);
void open_scope(emitter *e, LLVMValueRef mask);
void close_scope(emitter *e);
/* Tells how often a conditional jump goes each way. The likelier code gets the straight path. */
void set_odds(emitter *e, LLVMValueRef jump, int taken, int not_taken);

/* Ends the code that all of the function may use. Variables and tiles can be made from here on. */
void end_prologue(emitter *e);
/* `dims` points to the sizes of the run-time dimensions. This is part of the prologue. */
void bind_dimensions(emitter *e, LLVMValueRef dims);

/* Room for one value of `type`, for as long as the function runs. */
LLVMValueRef stack_slot(emitter *e, LLVMTypeRef type);

LLVMTypeRef pointer_type(emitter *e);
/* `base` advanced by `offset` items of `type`. */
LLVMValueRef pointer_at(emitter *e, LLVMValueRef base, LLVMTypeRef type, val offset);
/* Word `i` of an array of 64-bit words, which may hold pointers. */
LLVMValueRef load_word(emitter *e, LLVMValueRef words, size_t i, LLVMTypeRef type);

/* A value that can change. It ends up in a register. */
typedef struct var {
  LLVMValueRef slot, imag_slot;
  frit_type type;
  int lanes;
} var;

var var_new(emitter *e, val initial, int lanes);
val var_get(emitter *e, var variable);
void var_set(emitter *e, var variable, val value);

/* `x` and the lanes that may touch memory here. */
val and_active(emitter *e, val x);

/* Whether `x` holds in some lane that may touch memory here. */
val any_active(emitter *e, val x);

typedef struct branch {
  emitter *e;
  val condition;
  bool rare;
  LLVMBasicBlockRef after;
  bool entered;
} branch;

bool branch_next(branch *taken);

/* Runs if any lane of `condition` is true, with memory limited to those lanes. */
#define WHEN(e, ...) WHEN_NAMED(ON_LINE(taken_, __LINE__), false, e, __VA_ARGS__)
/* The same for code that seldom runs, which is kept out of the way. */
#define RARELY(e, ...) WHEN_NAMED(ON_LINE(taken_, __LINE__), true, e, __VA_ARGS__)
#define WHEN_NAMED(name, rare, e, ...)                                                             \
  for (branch name = {e, __VA_ARGS__, rare, NULL, false};                                          \
       branch_next(&(name));) // NOLINT(bugprone-macro-parentheses)
#define ON_LINE(prefix, line) PASTED(prefix, line)
#define PASTED(a, b) a##b

/* Jumps to where `land` is called with the result, which makes what lies between an else. */
LLVMBasicBlockRef skip_ahead(emitter *e);
void land(emitter *e, LLVMBasicBlockRef target);

void return_if(emitter *e, val condition, val result);
void return_nothing(emitter *e);

typedef struct loop {
  emitter *e;
  const idx *begin, *count;
  int64_t step;
  int lanes;     /* `step` if the loop runs in lanes, which on a GPU are threads; or else 1 */
  bool unroll;   /* if the count is a constant */
  bool down;     /* from the last position to the first, in steps of 1 */
  bool one_copy; /* mask every pass, rather than emit the code again for the last */
  /* In a team: idle threads repeat the last position under a mask, so that all reach a shuffle. */
  bool keeps_idle;
  bool ends_in_barrier;
  /* If not 0: a partial pass can only be the one that ends here, so its place and mask are known.
   */
  int64_t short_end;

  const idx *index; /* of this pass */
  const idx *span;  /* how many positions it covers: `step`, or fewer at the end */

  int phase;
  int64_t unrolled;
  LLVMValueRef counter;
  val passes;
  LLVMBasicBlockRef top, after;
} loop;

loop loop_over(emitter *e, const idx *begin, const idx *end, bool unroll, bool down);
bool loop_next(loop *self);

#define FOR_DIRECTED(e, i, begin, end, unroll, down)                                               \
  for (loop i##_loop = loop_over(e, begin, end, unroll, down); loop_next(&i##_loop);)              \
    for (const idx *i = i##_loop.index; i; (i) = NULL) // NOLINT(bugprone-macro-parentheses)

/* `i` runs over [begin, end). */
#define FOR(e, i, begin, end, unroll) FOR_DIRECTED (e, i, begin, end, unroll, false)
#define FOR_DOWN(e, i, begin, end, unroll) FOR_DIRECTED (e, i, begin, end, unroll, true)

typedef struct cycle {
  emitter *e;
  LLVMBasicBlockRef top, after;
} cycle;

bool cycle_next(cycle *self);
/* Leaves the loop unless `condition` is true in some active lane. */
void keep_going_if(cycle *self, val condition);

/* Runs until keep_going_if, called directly in its body, ends it. */
#define REPEAT(e, name)                                                                            \
  for (cycle name = {e, NULL, NULL}; cycle_next(&(name));) // NOLINT(bugprone-macro-parentheses)

#endif
