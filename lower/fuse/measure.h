/* Sizes and amounts of work, for choices that only affect speed. `parallel` is a set of dimensions
 * of a stage's space, and `axes` a set of a kernel's axes. */
#ifndef FRIT_LOWER_FUSE_MEASURE_H
#define FRIT_LOWER_FUSE_MEASURE_H

#include "lower/estimate.h"
#include "lower/plan.h"

/* ---- measure.c ---- */

/* These take a run-time dimension at its typical size. */
double nominal_extent(ir_extent extent);
double nominal_size(ir_extents dims);
double nominal_bytes(const ir_value *value);
double size_along(const ir_value *x, frit_dims axes);
double folded_size(const ir_node *reduce);
double points_on(const ir_extent *extents, axis_set axes);
void count_trips(plan_node *control, rt_arena *arena);

/* The last axis before `end` whose extent is not 1, or NO_AXIS. */
int minor_axis(const ir_value *value, int end);

/* The lanes of one vector when computing in `type`. */
int native_lanes(const lower_machine *machine, frit_type type);
/* The same for a finished kernel: for its widest float, or if it has none its widest type. */
int kernel_lanes(const lower_machine *machine, const plan_kernel *kernel);

/* How long a result waits for its operands, in latencies of a floating-point instruction. An op of
 * `cost` instructions is about two chains side by side, and integer ones take a quarter of the
 * time. */
double chain_length(const ir_node *node, int cost);

/* Rough instructions: for one element of a node, and for the whole of one at that cost each. */
int element_cost(const lower_machine *machine, const ir_node *node);
double node_work(const plan_node *linked, double cost);
double stage_work(const plan_stage *stage);
int code_size(const lower_machine *machine, const plan_stage *stage);

/* ---- tiles.c ---- */

axis_set stage_parallel(const plan_stage *stage, axis_set axes);
/* The same for a stage inside a loop or branch, from that one's parallel dimensions. */
axis_set inner_parallel(const plan_stage *stage, axis_set outer_parallel);

/* The bytes of result `i` at one point. Infinite if that has no bound. */
double point_bytes(const plan_stage *stage, size_t i, axis_set parallel);
/* Whether result `i` lacks one of `parallel`, so that several points compute the same part of it.
 */
bool is_repeated(const plan_stage *stage, size_t i, axis_set parallel);
/* The tiles that a loop's or branch's regions need at one point. Infinite if one is too large. */
double region_tile_bytes(const lower_machine *machine, const plan_node *control, axis_set parallel);
/* The tiles at one point, if the kernel had just `axes` and `other`'s stages belonged to it too. */
double kernel_tile_bytes(const lower_machine *machine, const plan_kernel *kernel, axis_set axes,
                         const plan_kernel *other);
/* The most of those that is in use at once, in a finished kernel. */
double kernel_live_bytes(const lower_machine *machine, rt_arena *arena, const plan_kernel *kernel,
                         axis_set axes);

/* ---- outline.c ---- */

/* Adds a stage that runs at each of `points`, of which it tells apart those on `parallel`. */
void outline_stage(const lower_machine *machine, outline *sum, const plan_stage *stage,
                   axis_set parallel, double points);
outline outline_regions(const lower_machine *machine, const plan_node *control, axis_set parallel,
                        double points);
outline outline_both(outline first, outline second);
estimate outline_estimate(const lower_machine *machine, outline cost, double points, double code);
/* A loop or branch whose regions have kernels of their own. */
estimate estimate_from_entry_point(const lower_machine *machine, const plan_node *control);

/* The positions that lanes within a stage would cover on `dim`, or 0 if they may not run there. */
double lane_positions(const plan_stage *stage, int dim);
/* How many elements apart lanes on `dim` lie in an array: 0 if they all read the same one, and
 * infinite if that cannot be told. */
double lane_stride(ir_extents dims, const plan_link *links, int dim);

#endif
