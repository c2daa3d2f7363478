/* A schedule: every decision about how one kernel runs. It is made once, verified, and then never
 * changed. The emitter follows it, and `frit dump --stage fused` prints it.
 *
 * Threads share out *items*. An item is one position of each axis that the lanes do not run on, and
 * a stretch of those that they do. It is worked through in *passes*, each of which runs all the
 * stages for one vector of points.
 *
 * On a GPU, a lane is a thread, and an item is run by as many as the layout has lanes. */
#ifndef FRIT_LOWER_SCHEDULE_SCHEDULE_H
#define FRIT_LOWER_SCHEDULE_SCHEDULE_H

#include "lower/fuse/product.h"
#include "lower/plan.h"

/* The most rows or columns in a bundle or panel of a matrix. */
enum { MOST_BUNDLED = 4 };

/* Stands for the stretch of the lanes' axes in a list of axes. */
enum { LANE_STRETCH = -2 };

/* How a kernel's points are dealt to passes and items. */
typedef struct kernel_layout {
  axis_set axes; /* that are parallel. A point covers the whole of any that was given up */
  int lanes;
  /* With lanes across: the axes that they run on as if those were one, outermost first. */
  axis_list lane_axes;
  int blocked_axis; /* on which a point covers `block` positions, or NO_AXIS */
  int64_t block;    /* the last one overlaps the one before it, rather than being short */
  /* The digits of an item's number, fastest first: the other axes, and LANE_STRETCH. */
  axis_list order;
  /* Of a kernel that starts with a large dot. Its items are the product's, whatever `order` is. */
  const product_form *product;
} kernel_layout;

typedef struct schedule_loop {
  int dim;
  int64_t step;  /* positions in one pass of the loop */
  bool in_lanes; /* each has a lane; otherwise their code stands side by side */
  bool unrolled;
  bool has_interior; /* its body is emitted again for where the lanes are far from any edge */
  bool is_joined;    /* it runs over dimension `dim - 1` too, as if the two were one */
} schedule_loop;

/* Loops over dimensions [first, end) of some extents, outermost first. A dimension has none if its
 * extent is 1, or if it is one of the kernel's axes and not blocked. */
typedef struct schedule_nest {
  ir_extents extents;
  const int8_t *axis; /* the kernel's for each dimension, or NO_AXIS */
  int first, end;
  RT_VECTOR(schedule_loop) loops;
} schedule_nest;

/* Moving a tile from or to memory. Each step of the nest moves `run` parts of every lane's point,
 * where a part is an element or half of a complex one. An ELEMENT_COPY moves one element. */
typedef struct schedule_copy {
  strategy how;
  schedule_nest nest;
  ir_extent run;
  ir_extent stride; /* parts in memory from one lane's point to the next */
  bool unrolled;
} schedule_copy;

typedef enum array_place { IN_REGISTER, IN_TILE, IN_MEMORY } array_place;

/* An array that a kernel reads from memory, or a result of one of its stages. */
typedef struct schedule_array {
  const plan_value *value;
  array_place place;  /* where stages find it; if updated in place, that is its operand's */
  const int8_t *axis; /* the kernel's for each of its own, or NO_AXIS */
  ir_extents tile;    /* the part that one pass has */
  int lanes;          /* copies of that: the kernel's lanes if it has one of their axes, or 1 */
  bool is_copied;     /* between its tile and memory */
  schedule_copy copy;
  strategy traffic;   /* with memory */
  schedule_nest fill; /* of an update, loop or branch: for setting all of it from another array */
} schedule_array;

typedef struct stage_schedule {
  const plan_stage *stage;
  strategy how;
  const int8_t *axis; /* the kernel's for each dimension of its space, or NO_AXIS */
  int lane_dim;       /* with lanes along: the dimension that they run on, or NO_AXIS */
  schedule_array *results;

  /* Over its results' elements; an update's new elements; the lines that are sorted or summed; the
   * matrices; or the predicates of a loop. */
  schedule_nest nest;
  size_t loop_sharers; /* how many of the next stages run in that nest, as a SHARED_LOOP */

  schedule_nest terms; /* of a reduce or dot */
  int position;        /* of LANES_BY_POSITION: which accumulator holds positions */
  int64_t sum_block;   /* terms that sums add before they set them aside; 0 if they never do */

  int line_lanes;        /* of a running fold: how many positions of a line it takes at once */
  bool unrolled;         /* the steps along a line, or those of a factorisation */
  bool polls;            /* each pass of a loop looks at the interrupt flag */
  bool unrolled_sweeps;  /* the rotations of eigh and svd, or the rounds of a NETWORK_SORT */
  int bundle;            /* rows or columns of a matrix that are worked on side by side */
  int panel, panel_rows; /* columns that LU factors together, and rows that it then updates */
} stage_schedule;

struct kernel_schedule {
  const plan_kernel *kernel;
  kernel_layout layout;
  strategy tail;
  const schedule_array *aligned_to; /* of ALIGNED_VECTORS */
  bool has_interior;                /* as for a loop, with lanes across */
  int64_t passes_per_item;
  int64_t grain; /* the fewest items that are worth a thread */
  /* Later points are prefetched bit by bit during a factorisation, and not all at once. */
  bool spreads_read_ahead;

  schedule_array *inputs;
  size_t input_count;
  stage_schedule *stages; /* for kernel->all_stages */

  double tile_bytes; /* of one pass, for the stages' results */
  estimate cost;
};

/* choose.c: the cheapest of a few candidates. */
const kernel_schedule *schedule_kernel(lower_plan *plan, const plan_kernel *kernel);

/* verify.c: fails with FRIT_ERROR_INTERNAL unless following the schedule computes each result, and
 * with about as much work as the program has. */
bool schedule_verify(const lower_machine *machine, const kernel_schedule *schedule,
                     frit_error **error);

/* ---- Questions about a schedule: schedule.c ---- */

axis_set axes_in(const axis_list *list);
static inline bool is_across(const kernel_layout *layout) { return layout->lane_axes.count; }
static inline int lanes_across(const kernel_layout *layout) {
  return is_across(layout) ? layout->lanes : 1;
}
/* Whether several threads of a GPU share each point. */
static inline bool is_team(const lower_machine *machine, const kernel_layout *layout) {
  return is_gpu(machine) && !is_across(layout) && layout->lanes > 1;
}
static inline bool is_staged(const schedule_array *array) {
  return array->is_copied && array->copy.how == BY_STAGED_COPY;
}
static inline bool is_blocked(const kernel_layout *layout, int axis) {
  return axis != NO_AXIS && axis == layout->blocked_axis;
}
static inline bool overlaps(const kernel_schedule *schedule) {
  return schedule->tail == BY_OVERLAPPED_TAIL || schedule->tail == BY_ALIGNED_VECTORS;
}

static inline const stage_schedule *schedule_of(const plan_stage *stage) {
  return &stage->kernel->schedule->stages[stage->index];
}
/* Where the stage that makes `value` keeps it. */
static inline const schedule_array *result_in(const kernel_schedule *schedule,
                                              const plan_value *value) {
  return &schedule->stages[value->stage->index].results[ir_result_index(value->value)];
}
/* The same for any value of a finished plan: IN_MEMORY unless generated loops make it. */
array_place place_of(const plan_value *value);

/* How many parts apart an array's elements lie in memory along `dim`. */
ir_extent stride_in_memory(const plan_value *array, int dim);
/* Whether a step along `outer` is as far as all the steps along `inner`. */
bool lie_as_one_axis(const plan_value *array, int outer, int inner);

/* The positions of a dimension that one pass covers, lanes across aside. */
ir_extent extent_in_pass(const kernel_layout *layout, const schedule_nest *nest, int dim);

/* Whether one loop could run over `dim` and the dimension before it. */
bool can_join_loops(const schedule_nest *nest, int dim);
/* The positions that a loop runs over. */
ir_extent loop_extent(const kernel_layout *layout, const schedule_nest *nest, schedule_loop loop);

/* Whether each element in memory is written just once, and with its final value. Only then is it
 * harmless to do a point twice. */
bool is_written_once(const schedule_array *result);

/* Whether a reduce or dot gives each lane some of the terms. */
static inline bool folds_lanes(const stage_schedule *fold) {
  return fold->lane_dim >= ir_rank(stage_node(fold->stage)->results);
}

/* Whether accumulator `i` of a reduce, dot or cumulative is a sum of floats or complex numbers. */
bool is_float_sum(const ir_node *node, size_t i);
/* Whether it only picks a position, as in argmax, and one that fits in 32 bits. */
bool is_position(const ir_node *node, size_t i);
/* Whether a scatter may apply several positions of `dim` of its updates together, out of the order
 * of their windows. */
bool can_batch_scatter(const ir_node *scatter, int dim);

/* Whether elements that a sort finds equal are the same, so that their order cannot show. */
bool has_equal_ties(const ir_node *sort);
static inline bool is_network(strategy how) {
  return how == BY_NETWORK_SORT || how == BY_NETWORK_SELECTION || how == BY_EXCHANGE_SORT;
}

/* The most terms that one accumulator of a reduce, dot or cumulative takes. */
double terms_in_turn(const stage_schedule *stage);

/* Of one pass, with those through which inputs come. */
double schedule_tile_bytes(const kernel_schedule *schedule);

strategy_set schedule_strategies(const lower_machine *machine, const kernel_schedule *schedule);

#endif
