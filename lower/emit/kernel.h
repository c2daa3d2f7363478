/* Emitting one kernel: what its parts share. */
#ifndef FRIT_LOWER_EMIT_KERNEL_H
#define FRIT_LOWER_EMIT_KERNEL_H

#include "lower/emit/view.h"
#include "lower/plan/plan.h"

/* The words of the context that the entry point passes to a kernel. */
enum { CONTEXT_DIMS, CONTEXT_WORKER_SCRATCH, CONTEXT_WORKER_BYTES, CONTEXT_BUFFERS };

/* The examples that this point loaded from a large array. Those of later points follow them. */
typedef struct upcoming_run {
  view memory;
  const idx *start;
  int64_t length;
} upcoming_run;

typedef struct kernel_emitter {
  emitter *e;
  const plan_kernel *plan;
  LLVMValueRef function;
  RT_VECTOR(const plan_buffer *) buffers; /* that the context must hold, in order */
  int64_t worker_bytes;
  int unroll;  /* the most instructions that a stage may unroll to */
  bool is_hot; /* it runs long enough to repay more code */
  bool streams;

  const idx *at[FRIT_MAX_RANK]; /* the point, by axis; of a blocked axis, the block's start */
  const idx *active_lanes;
  rt_table homes, known;
  RT_VECTOR(upcoming_run) upcoming; /* until something has read ahead of them */
} kernel_emitter;

/* kernel.c */
kernel_emitter *emit_kernel(emitter *e, const plan_kernel *plan);
/* How many items the entry point hands out, and how few are worth a thread. */
const idx *kernel_items(emitter *e, const plan_kernel *plan);
int64_t kernel_grain(const plan_kernel *plan);

/* homes.c: where stored values are. */
view buffer_view(kernel_emitter *k, const plan_value *value);
const view *home_of(kernel_emitter *k, const plan_value *value);
const view *set_home(kernel_emitter *k, const plan_value *value, view place);
/* The kernel's axis for each axis of a stage's result, or NO_AXIS. */
const int8_t *result_axes(kernel_emitter *k, const plan_stage *stage, size_t i);
/* A tile for the part of `value` at the kernel's point. */
view tile_for(kernel_emitter *k, const ir_value *value, const int8_t *axis);
void copy_tile(kernel_emitter *k, const plan_value *value, const int8_t *axis, bool to_memory);

/* Starts to fetch one of `steps` parts of a later point's examples. */
void read_ahead(kernel_emitter *k, const idx *step, int64_t steps);

/* evaluate.c: an element of a value, inlining what is not stored. `at` has an index for each
 * axis. */
val evaluate(kernel_emitter *k, const plan_value *value, const idx *const *at);
/* The same for an inlinable node that is itself a stage. */
val compute_element(kernel_emitter *k, const plan_value *value, const idx *const *at);
/* Has `evaluate` give `element` for the rest of the scope. */
void remember(kernel_emitter *k, const plan_value *value, const idx *const *at, val element);
static inline const plan_value *operand_of(const plan_value *value, size_t i) {
  return plan_value_of(value->block, ir_operand(value->value->node, i));
}
static inline const plan_value *stage_operand(const plan_stage *stage, size_t i) {
  return operand_of(stage_result(stage, 0), i);
}
/* An operand at the position that a point of the stage's space drives. */
val evaluate_operand(kernel_emitter *k, const plan_stage *stage, size_t i, const idx *const *space);
int lanes_at(const idx *const *at, int rank);

/* short_fold.c: a reduce that is inlined, or one that is better off without emit_fold. */
val compute_short_fold(kernel_emitter *k, const plan_value *value, const idx *const *at);
bool is_sum_of_logs(const plan_value *value);

/* indexing.c */
val compute_indexing(kernel_emitter *k, const plan_value *value, const idx *const *at);
/* Where a window starts that was asked to start at `wanted`, once moved inside its array. */
const idx *window_start(emitter *e, val wanted, ir_extent extent, ir_extent size);
/* Component `i` of the index vector for position `at` of a gather's result or a scatter's
 * updates. */
val index_component(kernel_emitter *k, const plan_value *indices, const ir_attrs *attrs,
                    const index_layout *layout, const idx *const *at, int rank, size_t i);
/* False when a run-time dimension is 0. */
val has_elements(emitter *e, const ir_value *value);

/* stage.c */
void emit_stages(kernel_emitter *k, plan_stage *const *stages, size_t count);
/* Sets result `i` of a stage, whose home is set, to all of `source`. */
void fill_result(kernel_emitter *k, const plan_stage *stage, size_t i, const plan_value *source);

/* One for each class of stage. The results' homes are set. */
void emit_fold(kernel_emitter *k, const plan_stage *stage);
void emit_update(kernel_emitter *k, const plan_stage *stage);
void emit_sequence(kernel_emitter *k, const plan_stage *stage);
void emit_matrix(kernel_emitter *k, const plan_stage *stage);
void emit_control(kernel_emitter *k, const plan_stage *stage);

/* control.c: whether a case of `count` branches takes this one. */
val is_branch_taken(emitter *e, val chosen, size_t branch_index, size_t count);

/* constant.c: the address of a constant's elements. */
LLVMValueRef constant_address(emitter *e, const ir_blob *blob);

#endif
