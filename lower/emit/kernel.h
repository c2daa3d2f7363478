/* Emitting one kernel: what its parts share. */
#ifndef FRIT_LOWER_EMIT_KERNEL_H
#define FRIT_LOWER_EMIT_KERNEL_H

#include "lower/emit/view.h"
#include "lower/schedule/schedule.h"

/* The words of the context that the entry point passes to a kernel. */
enum {
  CONTEXT_DIMS,
  CONTEXT_WORKER_SCRATCH,
  CONTEXT_WORKER_BYTES,
  CONTEXT_INTERRUPT,
  CONTEXT_STOP,
  CONTEXT_BUFFERS
};

/* What a kernel leaves in CONTEXT_STOP, if not the address of a failed assertion's message. */
enum { STOP_NONE, STOP_INTERRUPTED };

/* The examples that this point loaded from a large array. Those of later points follow them. */
typedef struct upcoming_run {
  view memory;
  const idx *start;
  int64_t length;
} upcoming_run;

typedef struct kernel_emitter {
  emitter *e;
  const kernel_schedule *schedule;
  const kernel_layout *layout; /* the schedule's */
  LLVMValueRef function;
  RT_VECTOR(const plan_buffer *) buffers; /* that the context must hold, in order */
  int64_t worker_bytes, shared_bytes;
  bool streams, may_stop;
  LLVMValueRef interrupt; /* the address of the flag */

  const idx *at[FRIT_MAX_RANK]; /* the point, by axis; of a blocked axis, the block's start */
  const idx *first_lane;        /* its place along the lanes' axes, taken as one */
  const idx *active_lanes;
  val product_sums; /* at the point, in a kernel that starts with a blocked product */
  rt_table homes, known;
  RT_VECTOR(upcoming_run) upcoming; /* until something has read ahead of them */
} kernel_emitter;

/* kernel.c */
kernel_emitter *emit_kernel(emitter *e, const kernel_schedule *schedule);
/* Its function, declared in the present module if it is not there. */
LLVMValueRef kernel_function(emitter *e, const plan_kernel *kernel);

/* How many items the entry point hands out. */
const idx *kernel_items(emitter *e, const kernel_schedule *schedule);

/* The points of the lanes' axes. With overlap, whole vectors that cover them. */
const idx *lane_points(emitter *e, const kernel_schedule *schedule);
/* Sets the point's indices on the axes that have no lanes. Returns which stretch of the lanes' axes
 * the item covers. */
const idx *place_item(kernel_emitter *k, const idx *item);
/* Sets the indices on the lanes' axes, for the vector that starts at their point `first`. */
void place_lanes(kernel_emitter *k, const idx *first);

/* Takes the fastest-moving digit off `number`. */
const idx *take_digit(emitter *e, const idx **number, const idx *base);
/* Runs all the stages at the point. */
void emit_pass(kernel_emitter *k);

/* product.c: the items of a kernel that starts with a blocked product, and running some. */
const idx *product_items(emitter *e, const kernel_schedule *schedule);
void emit_product(kernel_emitter *k, const idx *begin, const idx *end);

/* homes.c: where stored values are. */
view buffer_view(kernel_emitter *k, const plan_value *value, strategy traffic);
/* Has home_of give each input's memory the traffic that the schedule says. */
void note_inputs(kernel_emitter *k);
const view *home_of(kernel_emitter *k, const plan_value *value);
const view *set_home(kernel_emitter *k, const plan_value *value, view place);
/* Room for the part of an array that one pass has, with elements of `type`. */
view tile_for(kernel_emitter *k, const schedule_array *array, frit_type type);
/* The indices of an array at the kernel's point, with 0 on the lanes' axes and on its own. */
const idx **row_start(kernel_emitter *k, const schedule_array *array);
void copy_tile(kernel_emitter *k, const schedule_array *array, bool to_memory);
/* Gives an input its tile, and fills that. */
void copy_in(kernel_emitter *k, const schedule_array *input);

/* Starts to fetch one of `steps` parts of a later point's examples. */
void read_ahead(kernel_emitter *k, const idx *step, int64_t steps);

/* evaluate.c: an element of a value, inlining what is not stored. `at` has an index for each
 * axis. */
val evaluate(kernel_emitter *k, const plan_value *value, const idx *const *at);
/* The same for an inlinable node that is itself a stage. */
val compute_element(kernel_emitter *k, const plan_value *value, const idx *const *at);
/* Where in its operand a view finds the element at `at`. */
const idx **viewed_point(kernel_emitter *k, const plan_value *value, const idx *const *at);

/* Has `evaluate` give `element` for the rest of the scope. */
void remember(kernel_emitter *k, const plan_value *value, const idx *const *at, val element);
/* An operand at the position that a point of the stage's space drives. */
val evaluate_operand(kernel_emitter *k, const plan_stage *stage, size_t i, const idx *const *space);
int lanes_at(const idx *const *at, int rank);

/* short_fold.c: an element of a reduce that is inlined, or that is a LOG_OF_PRODUCT. */
val compute_short_fold(kernel_emitter *k, const plan_value *value, const idx *const *at);

/* indexing.c */
val compute_indexing(kernel_emitter *k, const plan_value *value, const idx *const *at);
/* Where a window starts that was asked to start at `wanted`, once moved inside its array. */
const idx *window_start(emitter *e, val wanted, ir_extent extent, ir_extent size);
/* Where the indices hold component `i` for position `at` of a gather's result or a scatter's
 * updates. */
const idx **index_point(emitter *e, const plan_value *indices, const ir_attrs *attrs,
                        const index_layout *layout, const idx *const *at, int rank, size_t i);

/* positions.c: window_start for the element of `value` at `at`. */
const idx *evaluate_start(kernel_emitter *k, const plan_value *value, const idx *const *at,
                          ir_extent extent, ir_extent size);

/* False when a run-time dimension is 0. */
val has_elements(emitter *e, const ir_value *value);

/* stage.c */
void emit_stages(kernel_emitter *k, plan_stage *const *stages, size_t count);
/* Sets a result, whose home is set, to all of `source`. */
void fill_result(kernel_emitter *k, const schedule_array *result, const plan_value *source);

/* Sets the results of an update, loop or branch to the operands that they replace. */
void start_results(kernel_emitter *k, const stage_schedule *scheduled);

/* One for each class of stage. The results' homes are set. */
void emit_fold(kernel_emitter *k, const stage_schedule *scheduled);
void emit_update(kernel_emitter *k, const stage_schedule *scheduled);
void emit_sequence(kernel_emitter *k, const stage_schedule *scheduled);
void emit_matrix(kernel_emitter *k, const stage_schedule *scheduled);
void emit_control(kernel_emitter *k, const stage_schedule *scheduled);

/* fold.c: -0, to which adding any number gives that number. */
val empty_sum(emitter *e, frit_type type);
val multiply_add(emitter *e, val a, val b, val sum);
/* Counts a term in `count`, and tells whether it is the last of a block. */
val ends_block(emitter *e, var count, int64_t block);

/* control.c: whether a case of `count` branches takes this one. */
val is_branch_taken(emitter *e, val chosen, size_t branch_index, size_t count);

/* stop.c */
void emit_assert(kernel_emitter *k, const stage_schedule *scheduled);
/* Leaves the kernel if the interrupt flag is set. */
void emit_poll(kernel_emitter *k);
val is_interrupted(emitter *e, LLVMValueRef flag);

/* constant.c: the address of a constant's elements. */
LLVMValueRef constant_address(emitter *e, const ir_blob *blob);
LLVMValueRef constant_bytes(emitter *e, const void *bytes, size_t size);
/* Moves text into the arena. */
const char *keep_text(emitter *e, rt_text *text);
/* For a GPU. Returns where in the pool they lie. */
int64_t add_to_pool(emitter *e, const void *bytes, size_t size);

#endif
