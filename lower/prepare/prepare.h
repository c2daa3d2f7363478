/* Rewrites that suit this back end, between the optimiser and fusion. They depend on shapes and on
 * the machine alone, so results do not depend on the number of threads. */
#ifndef FRIT_LOWER_PREPARE_PREPARE_H
#define FRIT_LOWER_PREPARE_PREPARE_H

#include "ir/facts.h"
#include "ir/passes/rewrite.h"
#include "lower/machine.h"

/* prepare.c */
ir_function *prepare(const ir_function *optimized, const lower_machine *machine,
                     const ir_extents *strides, frit_error **error);

/* Each rule's context is the machine. */
static inline const lower_machine *machine_of(const rewriter *r) { return r->context; }

/* record.c. These go through the pass's rule, and record nothing if there is nothing to do. */
ir_value *converted(rewriter *r, ir_value *x, frit_type type);
ir_value *transposed(rewriter *r, ir_value *x, frit_dims axes);
ir_value *reshaped(rewriter *r, ir_value *x, ir_extents dims);
ir_value *sliced(rewriter *r, ir_value *x, int64_t axis, ir_extent start, ir_extent limit);
ir_value *padded(rewriter *r, ir_value *x, ir_value *fill, int64_t axis, ir_extent before,
                 ir_extent after);
/* The body that applies a binary op to two scalars, and a reduce of one array by that. */
const ir_function *scalar_body(rewriter *r, ir_opcode code, frit_type type);
ir_value *folded(rewriter *r, ir_opcode code, ir_value *x, ir_value *init, frit_dims axes);

/* These record straight into their operands' function, which may be a body in the making. */
ir_value *filled(ir_function *f, frit_type type, ir_extents dims, double x);
ir_value *like(ir_value *model, double x);
ir_value *unary(ir_opcode code, ir_value *a);
ir_value *binary(ir_opcode code, ir_value *a, ir_value *b);
ir_value *either(ir_value *test, ir_value *yes, ir_value *no);
ir_value *stretched(ir_value *x, ir_extents dims, frit_dims axes);
ir_value *taken_along(ir_value *x, ir_value *positions, int64_t axis);
ir_list all_but(int rank, int64_t axis);

/* A copy of a function in the making. */
typedef struct function_copy {
  ir_function *to;
  ir_value **map;     /* the copy of each value */
  ir_value **results; /* for the caller to fill */
  void *notes;        /* zeroed, of the size asked for each value */
} function_copy;
bool start_copy(function_copy *copy, const ir_function *from, size_t note_size, frit_error **error);

/* copies.c: the function, with a copy of each large parameter that it goes on to update. */
ir_function *with_copied_state(const ir_function *function, const lower_machine *machine,
                               frit_error **error);

/* shapes.c: the function, without the reshapes that only split an argument or flatten a result.
 * `strides` is that of lower_options. */
ir_function *with_natural_shapes(const ir_function *function, const ir_extents *strides,
                                 frit_error **error);

/* strided.c: `strides` is that of lower_options. */
ir_function *with_strided_views(const ir_function *function, const ir_extents *strides,
                                frit_error **error);

/* cuts.c: long folds in parts that threads can share. */
rewrite_rule cut_reduce, cut_cumulative;

/* A fold's outermost long axis, and how many of its positions make one part; 0 for no cut. */
typedef struct cut {
  int axis;
  int64_t length;
  ir_extent parts; /* if not 0, there are this many, and `length` is only their typical length */
} cut;

/* Parts of `length` positions, or a few less if that leaves none over. */
cut even_cut(const lower_machine *machine, int axis, ir_extent whole, int64_t length);
/* `x` with the cut axis as two, filled up with `neutral`. */
ir_value *in_parts(rewriter *r, ir_value *x, cut at, ir_value *neutral);
/* The length of each of `parts` equal parts. */
ir_extent share_of(ir_extent whole, ir_extent parts);
/* An array of what leaves accumulator `i` of `body` unchanged. */
ir_value *identity_for(rewriter *r, const ir_function *body, size_t i, ir_extents dims);

/* scatters.c */
rewrite_rule cut_scatter;

/* joins.c */
rewrite_rule prepare_join;

/* dots.c */
rewrite_rule prepare_dot;

/* matrices.c */
rewrite_rule prepare_substitute, prepare_svd;

/* attention.c */
rewrite_rule fold_attention;
bool is_attention(const lower_machine *machine, const ir_node *node);

/* order.c: long sorts as calls of the runtime's radix sort. The first takes a slice of a sort. */
rewrite_rule order_prefix, order_whole;
bool is_long_sort(const lower_machine *machine, const ir_node *node);

/* sorts.c: any other sort along a run-time axis, as ops that kernels can run. */
rewrite_rule close_sort;
bool is_open_sort(const lower_machine *machine, const ir_node *node);

#endif
