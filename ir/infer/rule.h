/* What the shape rules are written in. Every function here returns false once it has failed. */
#ifndef FRIT_IR_INFER_RULE_H
#define FRIT_IR_INFER_RULE_H

#include "ir/infer.h"

#include <inttypes.h>

/* One use of an op, whose arity and first operand's type are already checked. */
typedef struct inference {
  ir_function *function;
  const ir_op *op;
  const ir_value *const *operands;
  size_t operand_count;
  const ir_attrs *attrs;
  RT_VECTOR(ir_shape) results;
} inference;

/* The rules, a file for each group. */
bool infer_source(inference *in);
bool infer_elementwise(inference *in);

bool infer_with_layout(inference *in);
bool infer_broadcast_in_dim(inference *in);
bool infer_reshape(inference *in);
bool infer_transpose(inference *in);
bool infer_slice(inference *in);
bool infer_reverse(inference *in);
bool infer_diagonal(inference *in);
bool infer_windows(inference *in);

bool infer_pad(inference *in);
bool infer_concatenate(inference *in);
bool infer_dynamic_slice(inference *in);
bool infer_dynamic_update_slice(inference *in);
bool infer_gather(inference *in);
bool infer_scatter(inference *in);

bool infer_reduce(inference *in);
bool infer_dot_general(inference *in);
bool infer_cumulative(inference *in);
bool infer_sort(inference *in);

bool infer_matrix(inference *in);

bool infer_while(inference *in);
bool infer_case(inference *in);
bool infer_custom_call(inference *in);
bool infer_call(inference *in);

/* Text for one argument of a message. */
#define SHAPE_OF(value) (ir_shape_text((value)->shape).text)
#define LIST_TEXT(list) (ir_dims_text(list).text)
#define EXTENTS_TEXT(list) (ir_extents_text(list).text)
#define EXTENT_TEXT(extent) (ir_extent_text(extent).text)

/* Records a shape error in the op's name. */
#define REJECT(in, ...) ir_fail((in)->function, FRIT_ERROR_SHAPE, (in)->op->name, __VA_ARGS__)

/* Adds a result, once its size and its tag are checked. `shape.dims` must outlive the rule. */
bool infer_give(inference *in, ir_shape shape);

/* Adds a result with a copy of `dims`. */
bool infer_give_new(inference *in, frit_type type, frit_layout layout, const ir_extent_list *dims);

/* The tag that the tagged ones among `values` agree on, or none. */
frit_layout infer_common_layout(const ir_value *const *values, size_t count);

bool infer_check_rank(inference *in, size_t rank);

/* The rank limit, the size limit and the tag. An empty array is held to the limit as if its zero
 * extents were 1, so that no product of its extents can overflow. */
bool infer_check_shape(inference *in, ir_shape shape);

/* A set of axes, one bit for each. */
typedef uint64_t axis_set;
axis_set infer_axis_set(frit_dims axes);
static inline bool infer_has_axis(axis_set set, size_t axis) { return set >> axis & 1; }

/* In these, `name` is the attribute that a message blames, and `of` owns the axes. */
bool infer_check_axis(inference *in, const char *name, int64_t axis, ir_shape of);
/* Each is in range, and none repeats. */
bool infer_check_axes(inference *in, const char *name, frit_dims axes, ir_shape of);
bool infer_check_ascending(inference *in, const char *name, frit_dims axes);
bool infer_check_disjoint(inference *in, const char *name, frit_dims axes, const char *other_name,
                          frit_dims other);
/* `list` has an entry for each axis. */
bool infer_check_per_axis(inference *in, const char *name, frit_dims list, const ir_value *of);
bool infer_check_extent_per_axis(inference *in, const char *name, ir_extents list,
                                 const ir_value *of);
/* A distance along `axis` is at least `least` and too short to overflow an offset. */
bool infer_check_distance(inference *in, const char *name, int64_t distance, int64_t least,
                          const ir_value *of, size_t axis);

/* Whether lesser <= greater can hold. If only the run will tell, that becomes a condition. */
bool infer_require(inference *in, ir_extent lesser, ir_extent greater);
bool infer_require_equal(inference *in, ir_extent a, ir_extent b);
bool infer_check_same_type(inference *in, const ir_value *a, const ir_value *b);
bool infer_check_same_rank(inference *in, const ir_value *a, const ir_value *b);
bool infer_check_same_extent(inference *in, const ir_value *a, int64_t a_axis, const ir_value *b,
                             int64_t b_axis);
bool infer_check_same_dims(inference *in, const ir_value *a, const ir_value *b);
bool infer_check_operand_count(inference *in, size_t least);

/* The function in the attribute `name` exists, and has `count` parameters. */
bool infer_check_takes(inference *in, const char *name, const ir_function *function, size_t count);
bool infer_check_parameter(inference *in, const char *name, const ir_function *function, size_t i,
                           ir_shape shape);
bool infer_check_returns(inference *in, const char *name, const ir_function *function,
                         size_t count);
bool infer_check_result(inference *in, const char *name, const ir_function *function, size_t i,
                        ir_shape shape);

/* The body maps a scalar of each of the first `count` operands, twice over, to one of each. */
bool infer_check_combiner(inference *in, size_t count);

static inline ir_shape infer_scalar(frit_type type) { return (ir_shape){.type = type}; }

#endif
