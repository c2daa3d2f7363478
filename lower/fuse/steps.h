/* The steps of fusion, in the order that they run. */
#ifndef FRIT_LOWER_FUSE_STEPS_H
#define FRIT_LOWER_FUSE_STEPS_H

#include "lower/fuse/measure.h"

/* prepare.c: rewrites that serve this back end alone. */
ir_function *prepare(const ir_function *optimized, const lower_machine *machine,
                     frit_error **error);

/* regions.c: the regions, stages and kernels of a prepared function. */
plan_region *fuse_function(lower_plan *plan);
plan_region *create_region(lower_plan *plan, const ir_function *function, size_t carried);

/* links.c: fills in a node's space and links. A loop or branch gets none. */
void link_node(lower_plan *plan, plan_node *linked);
plan_link *no_links(lower_plan *plan, const ir_value *value);

/* method.c: for a node that is not a loop or branch. */
plan_method choose_method(const lower_options *options, const ir_node *node);
/* Whether BLAS would be the cheapest for a dot, if its operands lay as BLAS needs them. */
bool prefers_blas(const lower_machine *machine, const ir_node *dot);
bool walks_down_columns(const lower_machine *machine, const ir_node *node);
/* The elements at the end of a reduce's operand that lie in one piece and are kept apart. */
int64_t kept_row(const ir_node *reduce);

/* control.c: makes the regions of a loop or branch, and decides whether it runs inside a kernel. */
void plan_control(lower_plan *plan, plan_node *control);

/* predicate.c: the array whose elements tell each of a batch of loops when to stop, or NULL. */
ir_value *own_predicate(lower_plan *plan, const ir_node *loop);

/* stages.c */
void find_stages(lower_plan *plan, plan_region *region, frit_ops roots);

/* kernels.c */
void form_kernels(lower_plan *plan, plan_region *region);

/* in_place.c: for a region whose kernels are formed, or that is inside one. */
void find_in_place(const lower_machine *machine, plan_region *region);

#endif
