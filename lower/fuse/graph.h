/* What fusion makes of a function. Once it is done, none of this changes.
 *
 * A node is either inlined, computed wherever it is used, or a stage, computed once and stored.
 * Stages group into kernels. A kernel has parallel axes, along which all its stages are
 * independent, and runs its stages one after another at each point of them. */
#ifndef FRIT_LOWER_FUSE_GRAPH_H
#define FRIT_LOWER_FUSE_GRAPH_H

#include "ir/facts.h"
#include "lower/lower.h"

enum { NO_AXIS = -1, NO_OPERAND = -1 };

/* A set of axes, or of the dimensions of a space that can be axes. */
typedef uint64_t axis_set;
static inline axis_set axis_bit(int axis) {
  return axis >= 0 && axis < 64 ? UINT64_C(1) << axis : 0;
}

typedef struct axis_list {
  int count;
  int8_t items[FRIT_MAX_RANK + 1];
} axis_list;

/* Whether an extent has a known upper bound, so that a tile can have room for it. */
static inline bool is_bounded(ir_extent extent) {
  return !ir_is_runtime(extent) ||
         (ir_extent_most(extent) < INT32_MAX && ir_extent_most(extent) >= 0);
}

static inline bool are_bounded(ir_extents list) {
  for (size_t i = 0; i < list.count; i++)
    if (!is_bounded(list.items[i])) return false;
  return true;
}

/* The most lanes in any vector. */
enum { MOST_LANES = 128 };

/* Ties an axis of an array to the dimension of a space that drives it. */
typedef struct plan_link {
  int8_t dim;  /* or NO_AXIS */
  bool exact;  /* the two indices are always equal */
  int8_t step; /* for estimates: how far the index moves when `dim` moves by 1; saturated */
  /* For estimates: all the dimensions that the index depends on, as through a reshape. */
  axis_set drivers;
} plan_link;

static inline plan_link link_to(int64_t dim, bool exact) {
  return (plan_link){(int8_t)dim, exact, 1, axis_bit((int)dim)};
}

static inline int8_t link_step(int64_t step) {
  return (int8_t)(step > INT8_MAX ? INT8_MAX : step < -INT8_MAX ? -INT8_MAX : step);
}

typedef struct plan_stage plan_stage;
typedef struct plan_region plan_region;
typedef struct plan_kernel plan_kernel;
typedef struct plan_buffer plan_buffer;
typedef struct kernel_schedule kernel_schedule;

typedef struct plan_value {
  const ir_value *value;
  const plan_region *region;
  plan_stage *stage; /* that makes it, if any */
  RT_VECTOR(plan_stage *) readers;
  bool is_root;
  ir_extents strides;  /* of one of the caller's arrays that is not dense, as in lower_options */
  plan_buffer *buffer; /* given after scheduling; NULL if the value never leaves its kernel */
} plan_value;

/* How a node runs, as far as that limits what it can be fused with. */
typedef enum plan_method {
  METHOD_LOOPS,      /* generated code, with no limits of its own */
  METHOD_PRODUCT,    /* a large product, which takes only elementwise code after it */
  METHOD_COLUMNS,    /* a reduction down the long rows of a large array */
  METHOD_DISJOINT,   /* a scatter whose updates threads share, in a kernel of its own */
  METHOD_LIBRARY,    /* one call of LAPACK */
  METHOD_ENTRY_POINT /* a custom call, a long join, or a loop or branch of kernels */
} plan_method;

/* A node's space is its results' dimensions, then those that it folds. A factorisation's is its
 * batch, and a disjoint scatter's its updates. A loop's or branch's is the dimensions that all its
 * regions keep independent. */
typedef struct plan_node {
  const ir_node *node;
  plan_method method;
  ir_extents space;
  axis_set parallel;
  const plan_link **operand_links, **result_links;
  plan_stage *stage; /* NULL if inlined, dead, or a parameter */
  bool live;
  bool *is_used;      /* by result */
  int64_t prefix;     /* of a sort: how many leading positions of its axis anything reads */
  bool may_reorder;   /* a reduce or dot that may take its terms in any order */
  bool is_recomputed; /* inlined in each reader, however many there are */
  double places;      /* if so, at how many positions one element of a reader computes it */
  bool takes_one_log; /* a short sum of logarithms, computed as the logarithm of a product */
  /* Of an update, loop or branch: for each result, the operand that it is the next state of, or
   * NO_OPERAND. The result starts as that operand, or takes over its storage. */
  int *replaces;

  /* Loops and branches: the condition then the body, or the branches. */
  plan_region **regions;
  size_t region_count;
  bool may_not_end; /* it is, or holds, a loop whose passes cannot be counted */
  double trips;     /* how often they are thought to run */
} plan_node;

/* One way in which a stage reaches a stored value through the nodes that it inlines. */
typedef struct plan_read {
  plan_value *source;
  const plan_link *links;
  int count;
} plan_read;

struct plan_stage {
  plan_node *node;
  plan_region *region;
  RT_VECTOR(plan_read) reads;
  int cost;       /* rough instructions for each point of the space */
  int *steady;    /* by dimension: how many of those do not depend on it */
  bool has_edges; /* it pads, joins or clamps positions, and so tests where it is */
  double depth;   /* the longest chain of those that each need the one before */
  double work;    /* `cost` for the whole stage */
  double places;  /* the most that any node which it inlines has */
  /* For each result, whether it takes over the storage of the operand that it replaces. */
  bool *in_place;
  size_t order; /* in which the region's stages run */

  plan_kernel *kernel;
  size_t index; /* among all the kernel's stages */
  int8_t *axis; /* the kernel's axis for each dimension of the space, or NO_AXIS */

  /* Inside a loop or branch of a kernel: that stage, and its dimension for each of this one's. */
  const plan_stage *outer;
  int8_t *outer_dim;
};

typedef enum plan_kind { KERNEL_LOOPS, KERNEL_LIBRARY, KERNEL_ENTRY_POINT } plan_kind;

/* What stages cost with some of their dimensions parallel, before there is a schedule. */
typedef struct outline {
  double across, along; /* instructions, with the lanes on the points or within them */
  double work;          /* on single elements, with what the points repeat */
  int lanes;            /* in a vector of the widest type */
} outline;

struct plan_kernel {
  plan_kind kind;
  RT_VECTOR(plan_stage *) stages;
  RT_VECTOR(plan_stage *) all_stages; /* each of those, followed by the stages inside it */
  size_t position;                    /* orders a region's kernels */
  size_t number;                      /* names it in dumps and symbols */
  const char *refusal;                /* why a kernel that reads from it is not part of it */

  const ir_extent *extents; /* by axis */
  axis_set axes;            /* that may be parallel; its schedule can give some up */
  bool has_product; /* it starts with a METHOD_PRODUCT, and so takes only elementwise code */
  bool asserts, may_not_end, calls_host; /* as some stage does */
  double room;                           /* the largest tile_room of its stages */
  double work;
  int code;
  outline cost;

  const kernel_schedule *schedule; /* of a KERNEL_LOOPS, once it has been verified */
};

/* A function at one place in the plan: the whole program, or a body of a loop or branch. */
struct plan_region {
  const ir_function *function;
  frit_ops roots; /* its results, or for a batch of loops the predicate of each */
  bool is_main, has_buffers;
  const plan_node *control;         /* the loop or branch whose results they become, if any */
  plan_node *nodes;                 /* by id */
  plan_value *values;               /* by id */
  RT_VECTOR(plan_stage *) stages;   /* in the function's order */
  RT_VECTOR(plan_kernel *) kernels; /* in running order; none if the region is inside a kernel */
};

static inline plan_node *plan_node_of(const plan_region *region, const ir_value *value) {
  return &region->nodes[value->node->id];
}
static inline plan_value *plan_value_of(const plan_region *region, const ir_value *value) {
  return &region->values[value->id];
}
static inline const plan_value *operand_of(const plan_value *value, size_t i) {
  return plan_value_of(value->region, ir_operand(value->value->node, i));
}
static inline const ir_node *stage_node(const plan_stage *stage) { return stage->node->node; }
static inline ir_class stage_class(const plan_stage *stage) { return stage_node(stage)->op->class; }
static inline plan_value *stage_result(const plan_stage *stage, size_t i) {
  return plan_value_of(stage->region, &stage_node(stage)->results[i]);
}
static inline plan_value *stage_operand(const plan_stage *stage, size_t i) {
  return plan_value_of(stage->region, ir_operand(stage_node(stage), i));
}

/* The kernel's axis that an array's axis equals, or NO_AXIS. `axis` has one for each dimension of
 * the space that `link` leads to. */
static inline int linked_axis(const int8_t *axis, plan_link link) {
  return link.exact ? axis[link.dim] : NO_AXIS;
}

static inline bool replaces_operand(const plan_node *node, size_t result) {
  return node->replaces && node->replaces[result] != NO_OPERAND;
}

static inline plan_value *replaced_operand(const plan_stage *stage, size_t result) {
  return stage_operand(stage, (size_t)stage->node->replaces[result]);
}

/* The parameter that a result of a body or branch replaces, or NULL. */
const plan_value *replaced_parameter(const plan_region *region, size_t result);

/* What a parameter of one of a loop's or branch's regions stands for outside it. */
plan_value *passed_value(const plan_stage *control, size_t parameter);

/* Whether each element lies at the same place in the two. */
static inline bool have_same_layout(const ir_value *a, const ir_value *b) {
  return frit_type_size(a->shape.type) == frit_type_size(b->shape.type) &&
         ir_extents_equal(a->shape.dims, b->shape.dims);
}

/* Whether a stage reads each element at the position that it is computing. */
bool reads_in_step(const plan_read *read);

/* A copy of a parameter, which the caller may spare by passing one buffer for both. */
static inline bool is_copied_parameter(const ir_value *value) {
  return ir_code(value) == OP_WITH_LAYOUT && ir_code(ir_operand(value->node, 0)) == OP_PARAMETER;
}

/* Whether it calls a function that is not inlined. */
static inline bool is_call(const ir_node *node) {
  return node->op->code == OP_CASE && node->attrs->apart;
}

static inline bool is_disjoint(const plan_stage *stage) {
  return stage->node->method == METHOD_DISJOINT;
}

static inline bool is_made_in(const plan_value *value, const plan_kernel *kernel) {
  return value->stage && value->stage->kernel == kernel;
}
bool is_read_in(const plan_value *value, const plan_kernel *kernel);
bool leaves_kernel(const plan_value *value);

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

#endif
