/* The steps of fusion, in the order that they run. */
#ifndef FRIT_LOWER_FUSE_STEPS_H
#define FRIT_LOWER_FUSE_STEPS_H

#include "lower/fuse/measure.h"

/* regions.c: the regions, stages and kernels of a prepared function. */
plan_region *fuse_function(lower_plan *plan);
/* With `in_lanes`, it is meant to run inside a kernel, so its dots are plain loops. */
plan_region *create_region(lower_plan *plan, const ir_function *function, bool in_lanes);

/* links.c: fills in the space and links of a node that has its method. A loop or branch gets none.
 */
void link_node(lower_plan *plan, plan_node *linked);
plan_link *no_links(lower_plan *plan, const ir_value *value);

/* method.c: for a node that is not a loop or branch. */
plan_method choose_method(const lower_options *options, const ir_node *node, bool is_main);

/* What a table would copy piece `i` of a join from: the piece itself, or an array that it is a run
 * of. */
const ir_value *piece_source(const ir_node *join, size_t i);
/* Whether `node` concatenates at least `fewest` pieces, most of which a table could copy. */
bool joins_stored_pieces(const ir_node *node, size_t fewest);
/* Whether `node` is a join that the entry point runs as a loop over a table of its pieces. */
bool is_table(const lower_machine *machine, const ir_node *node, bool is_main);
/* Whether a node is a large scatter whose updates along their first axis never meet. */
bool has_disjoint_updates(const lower_machine *machine, const ir_node *node);
bool walks_down_columns(const lower_machine *machine, const ir_node *node);
/* How many times the usual limits the tiles of this node's kernel may take. A factorisation works
 * on less of its matrix at each step, so it slows only gradually once that outgrows the cache. */
double tile_room(const lower_machine *machine, const ir_node *node);
/* The elements at the end of a reduce's operand that lie in one piece and are kept apart. */
int64_t kept_row(const ir_node *reduce);

/* control.c: makes the regions of a loop or branch, and decides whether it runs inside a kernel. */
void plan_control(lower_plan *plan, plan_node *control);

/* predicate.c: the array whose elements tell each of a batch of loops when to stop, or NULL. */
ir_value *own_predicate(lower_plan *plan, const ir_node *loop);

/* stages.c */
bool same_links(const ir_value *value, const plan_link *a, const plan_link *b);
bool can_inline(const lower_machine *machine, const ir_node *node);
void find_stages(lower_plan *plan, plan_region *region, frit_ops roots);

/* Whether it is an update of a large array that has no parallel rows. Its starting value is then
 * better made by a kernel that does have them. */
bool is_filled_apart(const lower_machine *machine, const plan_node *update);

/* kernels.c */
void form_kernels(lower_plan *plan, plan_region *region);

/* recompute.c: marks arrays that are too large to pass between the kernels, and tells if any was.
 */
bool find_recomputed(const lower_plan *plan, const plan_region *region);

/* in_place.c: sets `replaces`, once any regions are made. A result of a branch replaces an operand
 * if some branch passes that on or updates it. */
void find_replaced(lower_plan *plan, plan_node *linked);

/* The region's results, but with no copy of what a branch merely passes on. */
frit_ops roots_of(lower_plan *plan, const plan_region *region);

/* For a region whose kernels are formed, or that is inside one. */
void find_in_place(const lower_machine *machine, plan_region *region);

#endif
