/* Making schedules. A kernel is surveyed once, and a few layouts are listed. Each is worked out
 * into a whole schedule, a draft, and its cost is estimated. */
#ifndef FRIT_LOWER_SCHEDULE_DRAFT_H
#define FRIT_LOWER_SCHEDULE_DRAFT_H

#include "lower/fuse/measure.h"
#include "lower/schedule/schedule.h"

/* ---- survey.c: what holds of a kernel under any layout ---- */

/* A way in which one of the kernel's own stages, not one inside a loop, reaches memory. */
typedef struct memory_access {
  const plan_value *array;
  const plan_stage *stage;
  const plan_link *links;
  bool writes;
} memory_access;

typedef struct survey_input {
  const plan_value *array;
  size_t index;
  RT_VECTOR(memory_access) reads;
} survey_input;

typedef struct kernel_survey {
  const lower_machine *machine;
  const plan_kernel *kernel;
  rt_arena *arena;
  RT_VECTOR(memory_access) accesses;
  RT_VECTOR(survey_input *) inputs;
  rt_table input_table;
  int native;         /* lanes in one vector */
  bool has_state;     /* some stage works in its result */
  bool has_lines;     /* or sorts, or is a running fold */
  bool may_overwrite; /* a result may go where an input was, so no point may be done twice */
  bool has_columns;   /* it folds down long rows, which only lanes along those read well */
  bool has_edges;     /* some stage tests its position */
  bool has_long_sort; /* which cannot run in lanes */
} kernel_survey;

kernel_survey survey_kernel(const lower_options *options, const plan_kernel *kernel,
                            rt_arena *arena);
const survey_input *find_input(const kernel_survey *survey, const plan_value *array);

/* The one of `axes` that drives an array's axis `d`, exactly or not; or NO_AXIS. */
int driving_axis(const memory_access *access, int d, axis_set axes);
/* The one of `axes` that the array's axis `d` equals; or NO_AXIS. */
int equal_axis(const memory_access *access, int d, axis_set axes);
int minor_of(const memory_access *access);
/* How many elements a stage may read by one access. */
double most_reads(const plan_stage *stage);

/* ---- layouts.c ---- */

typedef RT_VECTOR(kernel_layout) layout_list;
layout_list list_layouts(const kernel_survey *survey);

/* ---- The steps that fill in a draft, in their order ---- */

typedef struct draft {
  const lower_options *options;
  const lower_machine *machine;
  const kernel_survey *survey;
  const plan_kernel *kernel;
  rt_arena *arena;
  kernel_schedule *made;
  const kernel_layout *layout;
  double passes;     /* in one run of the kernel */
  double live_bytes; /* of tiles, in one pass */
  bool is_hot;       /* it runs long enough to repay more code */
  int unroll;        /* the most instructions that one stage may unroll to */
} draft;

/* share.c: which stages run in the loop of the one before. */
void share_loops(const draft *d);
/* Whether nothing reads a result outside the loop that computes it. */
bool stays_in_loop(const draft *d, const plan_value *result);

/* arrays.c: the inputs, and every stage's results. */
void place_arrays(const draft *d);
/* Where a stage, even one inside a loop, finds a value that it reads. NULL for a constant of a
 * loop. */
const schedule_array *array_read(const draft *d, const plan_stage *reader, const plan_value *value);

/* items.c: the tail; and once the copies are known, the size of an item. */
void choose_tail(const draft *d);
void divide_work(const draft *d);
/* The steps of one digit of an item's number; for LANE_STRETCH, in passes. */
double digit_steps(const plan_kernel *kernel, const kernel_layout *layout, int digit);

/* gpu.c: the most threads that are worth trying for one point: a power of two. */
int largest_team(const kernel_survey *survey);
/* How many passes one thread runs with their loads in flight together. */
int64_t passes_side_by_side(const draft *d, double pass_work);
/* 0 unless the layout has teams. */
double barrier_cycles(const draft *d);
/* From the cost of one thread for each item to that of the warps that run them. */
estimate in_warps(const draft *d, estimate cost);

/* copies.c */
void schedule_copies(const draft *d);

/* stages.c: each stage's strategy and loops. Returns the cost of them all. */
estimate schedule_stages(const draft *d);

/* folds.c: for a reduce or dot whose lane_dim is set, with `lanes` on that. */
void schedule_fold(const draft *d, stage_schedule *fold, int lanes);

/* ---- nests.c ---- */

/* A nest with `lanes`, or fewer if those cover it, on `lane_dim`, which is then innermost. */
schedule_nest nest_over(const draft *d, ir_extents extents, const int8_t *axis, int first, int end,
                        int lane_dim, int lanes);
/* The same over all dimensions, with the lanes' loop in its own place. */
schedule_nest nest_in_order(const draft *d, ir_extents extents, const int8_t *axis, int lane_dim,
                            int lanes);
/* Moves the loops over `dims` outside the others. */
void move_outside(schedule_nest *nest, axis_set dims);
/* Unrolls from the inside, within the draft's budget, around a body of `cost` instructions, or -1
 * for one that holds a loop. Returns the same of the whole. */
int unroll_nest(const draft *d, schedule_nest *nest, int cost);

/* Whether a body of `code` instructions that tests its position is worth a copy without the tests;
 * and giving one to a nest's loop in lanes if so. */
bool repays_interior(const draft *d, ir_extent extent, int64_t lanes, int code);
void mark_interior(const draft *d, schedule_nest *nest, int code);

typedef struct nest_size {
  double passes, copies; /* of its body: how often it runs, and how often it is emitted */
  double side_by_side;   /* positions in one pass, lanes aside */
  int lanes;
} nest_size;
nest_size measure_nest(const draft *d, const schedule_nest *nest);

/* ---- Estimates, each for one run of the kernel ---- */

static inline estimate estimate_sum(estimate a, estimate b) {
  return (estimate){a.arithmetic + b.arithmetic, a.traffic + b.traffic, a.code + b.code, a.items};
}

/* cost.c. A stage's cost includes the stages that share its loop, but not those inside it. */
estimate stage_cost(const draft *d, const stage_schedule *stage);
estimate copy_cost(const draft *d, const schedule_array *array);
double running_fold_instructions(const draft *d, const stage_schedule *line); /* in one vector */
double exchanges_in_sort(double length); /* the pairs that an EXCHANGE_SORT orders */

/* stalls.c: what a loop loses in waiting for its last pass, given the cost of its stages. */
double loop_stalls(const draft *d, const stage_schedule *loop, estimate inside);

/* traffic.c: the cycles in moving arrays between memory and the core. */
double memory_traffic(const draft *d);

#endif
