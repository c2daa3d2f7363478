/* The plan: how an optimised function is run. The emitter follows it and decides nothing large.
 *
 * A node is either inlined, computed wherever it is used, or a stage, computed once and stored.
 * Stages group into kernels. A kernel has parallel axes, along which all its stages are
 * independent, and runs its stages one after another at each point of them. */
#ifndef FRIT_LOWER_PLAN_PLAN_H
#define FRIT_LOWER_PLAN_PLAN_H

#include "ir/facts.h"
#include "lower/lower.h"
#include "runtime/abi.h"

enum { NO_AXIS = -1, PLAN_MAX_SPACE = 2 * FRIT_MAX_RANK };

/* A set of axes, or of the dimensions of a space that can be axes. */
typedef uint64_t axis_set;
static inline axis_set axis_bit(int axis) {
  return axis >= 0 && axis < 64 ? UINT64_C(1) << axis : 0;
}

/* Ties an axis of an array to the dimension of a space that drives it. */
typedef struct plan_link {
  int8_t dim; /* or NO_AXIS */
  bool exact; /* the two indices are always equal */
} plan_link;

typedef struct plan_stage plan_stage;
typedef struct plan_block plan_block;
typedef struct plan_kernel plan_kernel;

typedef enum plan_memory { IN_SCRATCH, IN_ARGUMENT, IN_RESULT, IN_CONSTANT } plan_memory;

/* A whole array in memory. Values that update one another in place share it. */
typedef struct plan_buffer {
  plan_memory memory;
  size_t index; /* of the argument, result or scratch slot */
  const ir_value *value;
  size_t first_step, last_step;
} plan_buffer;

typedef struct plan_value {
  const ir_value *value;
  const plan_block *block;
  plan_stage *stage; /* that makes it, if any */
  RT_VECTOR(plan_stage *) readers;
  bool is_root;
  plan_buffer *buffer; /* NULL if it never leaves its kernel */
  bool tiled;          /* computed in a tile, then copied to its buffer if it has one */
  bool unstored;       /* read only within the loop that computes it */
} plan_value;

/* A node's space is its results' dimensions, then those that it folds. A factorisation's is its
 * batch. A loop's or branch's is the dimensions that all its bodies keep independent. */
typedef struct plan_node {
  const ir_node *node;
  ir_extents space;
  axis_set parallel;
  const plan_link **operand_links, **result_links;
  plan_stage *stage; /* NULL if inlined, dead, or a parameter */
  bool live;
  bool *is_used;  /* by result */
  int64_t prefix; /* of a sort: how many leading positions of its axis anything reads */
  /* Loops and branches: the condition then the body, or the branches. */
  plan_block **blocks;
  size_t block_count;
  bool in_kernel; /* false if the entry point runs it, and its blocks have kernels of their own */
} plan_node;

/* One way in which a stage reaches a stored value through the nodes that it inlines. */
typedef struct plan_read {
  plan_value *source;
  const plan_link *links;
  int count;
} plan_read;

struct plan_stage {
  plan_node *node;
  plan_block *block;
  RT_VECTOR(plan_read) reads;
  int cost;    /* rough instructions for each point of the space */
  double work; /* the same for the whole stage */
  /* For each result, whether it takes over the storage of the operand in the same position. */
  bool *in_place;

  plan_kernel *kernel;
  size_t order;     /* in the block's schedule */
  int8_t *axis;     /* the kernel's axis for each dimension of the space, or NO_AXIS */
  int lane_dim;     /* with lanes along: the dimension that they run on, or NO_AXIS */
  size_t followers; /* how many of the next stages run in its loop */
};

typedef enum plan_kind {
  KERNEL_LOOPS,   /* emitted code */
  KERNEL_LIBRARY, /* one call of BLAS or LAPACK */
  KERNEL_HOST     /* a custom call, or a loop or branch over other kernels */
} plan_kind;

/* An array that enters a kernel through a tile, because memory does not have its lanes adjacent. */
typedef struct plan_input {
  plan_value *source;
  int8_t *axis; /* the kernel's axis for each of its own, or NO_AXIS */
} plan_input;

struct plan_kernel {
  plan_kind kind;
  RT_VECTOR(plan_stage *) stages;
  size_t position;     /* orders a block's kernels */
  size_t number;       /* names it in dumps and symbols */
  const char *refusal; /* why a kernel that reads from it is not part of it */

  const ir_extent *extents; /* by axis */
  axis_set axes;
  int lanes;
  /* With lanes across: the axes that they run on as if they were one, outermost first. */
  RT_VECTOR(int) lane_axes;
  /* An axis on which a point covers `block` positions, or NO_AXIS. */
  int blocked_axis;
  int64_t block;
  bool has_panels; /* it holds a panel product, and so keeps all its axes */
  /* Whether a vector at the end of the lanes' axis steps back to be whole, rather than being
   * masked. */
  bool overlaps;
  const plan_value *aligned_to; /* if set, vectors start where cache lines of this result do */
  int first_axis; /* if not NO_AXIS, it moves fastest, so that an input's rows are read in order */
  RT_VECTOR(plan_input) inputs;
  double work;
  double tile_bytes; /* for one example */
};

/* A function at one place in the plan. */
struct plan_block {
  const ir_function *function;
  frit_ops roots;     /* its results, or for a loop over many examples their own predicate */
  size_t carried;     /* how many leading parameters its results replace */
  plan_node *nodes;   /* by id */
  plan_value *values; /* by id */
  RT_VECTOR(plan_stage *) stages;   /* in the function's order */
  RT_VECTOR(plan_kernel *) kernels; /* in running order; none if the block is inside a kernel */
};

/* Room in the scratch block, used by one buffer after another. */
typedef struct plan_slot {
  int64_t bytes;
  ir_extents times; /* run-time dimensions that multiply `bytes` */
} plan_slot;

struct lower_plan {
  rt_arena arena;
  jmp_buf escape;
  lower_options options;
  ir_function *function;
  plan_block *main;
  RT_VECTOR(plan_slot) slots;
  size_t kernel_count;
};

static inline plan_node *plan_node_of(const plan_block *block, const ir_value *value) {
  return &block->nodes[value->node->id];
}
static inline plan_value *plan_value_of(const plan_block *block, const ir_value *value) {
  return &block->values[value->id];
}
static inline const ir_node *stage_node(const plan_stage *stage) { return stage->node->node; }
static inline ir_class stage_class(const plan_stage *stage) { return stage_node(stage)->op->class; }
static inline plan_value *stage_result(const plan_stage *stage, size_t i) {
  return plan_value_of(stage->block, &stage_node(stage)->results[i]);
}

/* The kernel's axis that an array's axis equals, or NO_AXIS. */
static inline int stage_axis(const plan_stage *stage, plan_link link) {
  return link.exact ? stage->axis[link.dim] : NO_AXIS;
}

/* The next axes of a reshape's operand and result that hold the same elements between them. */
typedef struct reshape_group {
  size_t from, from_end, to, to_end;
} reshape_group;
bool next_reshape_group(ir_extents from, ir_extents to, reshape_group *group);

/* How gather's result, or scatter's updates, lines up with the operand and the indices. */
typedef struct index_layout {
  int8_t operand_axis[FRIT_MAX_RANK]; /* that each axis runs along, as window or batch; or none */
  int8_t indices_axis[FRIT_MAX_RANK]; /* none for the window's axes */
} index_layout;
index_layout index_layout_of(const ir_attrs *attrs, int operand_rank, int rank);

/* Measures for choices that only affect speed, with a run-time dimension taken to be large. */
double nominal_size(ir_extents dims);
double folded_size(const ir_node *reduce);
double nominal_bytes(const ir_value *value);
double kernel_points(const plan_kernel *kernel, axis_set axes);
axis_set lane_axis_set(const plan_kernel *kernel);

/* Whether a result is too large for the cache, and can be written past it. */
bool is_streamed_out(const plan_value *value);

/* Whether a reduction reads long rows of a large array side by side, which only a few can bear. */
bool walks_down_columns(const ir_node *node);

/* The last axis before `end` whose extent is not 1, or NO_AXIS. */
int minor_axis(const ir_value *value, int end);

/* A library call, with its extents as lists to multiply, since some may be run-time dimensions. */
typedef struct library_call {
  rt_library_call call; /* with the static extents filled in */
  ir_extent_list batch, m, n, k;
} library_call;
library_call library_call_of(const ir_node *node);

/* Whether a kernel only copies an argument to a result, so that it may have nothing to do. */
bool is_identity_kernel(const lower_plan *plan, const plan_kernel *kernel);

#endif
