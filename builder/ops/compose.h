/* What composites have in common. Like the public ops, these accept NULL and poisoned handles. */
#ifndef FRIT_BUILDER_OPS_COMPOSE_H
#define FRIT_BUILDER_OPS_COMPOSE_H

#include "builder/ops/shaped.h"
#include "builder/record.h"

#include <frit/array.h>
#include <frit/elementwise.h>
#include <frit/linalg.h>
#include <frit/reduce.h>

/* Records a primitive, and gives its first result. */
static inline frit_op compose_primitive(ir_opcode code, frit_ops operands, const ir_attrs *attrs) {
  return builder_apply(&ir_ops[code], operands, attrs);
}

/* The same for an op that may have no operand to name its builder. */
frit_op compose_source(frit_builder *builder, const ir_op *op, frit_ops operands,
                       const ir_attrs *attrs);

/* Whether `x` has its true shape, so that its axes may be looked at. */
static inline bool compose_ok(frit_op x) { return builder_ok(frit_op_builder(x)); }

/* Checks. Each records its error in the name of the composite being expanded, or of none. */

/* True if `holds` and nothing has failed. The message is a shape error in the builder of `x`. */
#define COMPOSE_REQUIRE(x, holds, ...)                                                             \
  (compose_ok(x) && ((holds) || (builder_reject(frit_op_builder(x), NULL, __VA_ARGS__), false)))

/* The shape of `x` for a "%s", lasting to the end of the full expression. */
#define COMPOSE_SHAPE(x) (ir_shape_text(builder_shape(x)).text)

/* Makes `axis` count from the front, among the axes of `x` and `added` more. */
bool compose_axis(frit_op x, int added, int64_t *axis);

/* Distinct `axes` of `x`, counted from the front, in ascending order. */
bool compose_axes(frit_op x, frit_dims axes, ir_list *ascending);

bool compose_same_type(frit_op x, frit_op y);
bool compose_is_matrix(frit_op a);
bool compose_is_square(frit_op a);

/* Sets `k` to the lesser extent of the matrices `a`. */
bool compose_lesser_side(frit_op a, ir_extent *k);

/* `x` holds a vector of `length` elements of `type` for each of the matrices `a`. */
bool compose_is_vector_of(frit_op x, const char *role, frit_type type, frit_op a, ir_extent length);

/* Lists */

/* The lists, one after another, in the builder's memory. Empty after any failure. */
frit_ops compose_join(frit_builder *builder, const frit_ops *lists, size_t count);
#define COMPOSE_JOIN(builder, ...)                                                                 \
  compose_join(builder, (frit_ops[]){__VA_ARGS__},                                                 \
               sizeof((frit_ops[]){__VA_ARGS__}) / sizeof(frit_ops))

static inline frit_ops compose_part(frit_ops list, size_t begin, size_t end) {
  return (frit_ops){list.items ? list.items + begin : NULL, end - begin};
}

/* The results of `node`, which may be NULL for none, in the builder's memory. */
frit_ops compose_results(frit_builder *builder, const ir_node *node);

/* The dims of `x` without its last `dropped` axes, followed by `minor`. */
ir_extent_list compose_dims(frit_op x, int dropped, ir_extents minor);

/* `item`, once for each axis of `x`. */
ir_list compose_per_axis(frit_op x, int64_t item);

/* The axes below `rank` that are not in `axes`. */
ir_list compose_other_axes(int rank, frit_dims axes);

/* Values */

/* A new parameter of `builder` with the shape of each of `values`. */
frit_ops compose_parameters(frit_builder *builder, frit_ops values);

/* A type in which to count to `extent`, with room to add as much again. */
frit_type compose_index_type(ir_extent extent);

/* The body (a, b) -> code(a, b) on scalars. It lives as long as `builder`. */
const ir_function *compose_reducer(frit_builder *builder, ir_opcode code, frit_type type);

/* The scalar that add, multiply, minimum, maximum, and or or leaves any other unchanged with. */
frit_op compose_identity(frit_builder *builder, ir_opcode code, frit_type type);

/* A bare reduce by one of those, from its identity. */
frit_op compose_fold(ir_opcode code, frit_op x, frit_dims axes);

/* compose_fold, with f16 and bf16 folded in f32 and rounded once. */
frit_op compose_accumulate(ir_opcode code, frit_op x, frit_dims axes);

/* Moves axis `from` of `x` to position `to`. Both count from the front. */
frit_op compose_move_axis(frit_op x, int64_t from, int64_t to);

/* Pads one axis, counted from the front. With nothing to add it records nothing. */
frit_op compose_pad_axis(frit_op x, frit_op fill, int64_t axis, ir_extent before, ir_extent after,
                         int64_t between);

/* `x`, one of whose extents is equal to `extent` in every run, though it is written otherwise. */
frit_op compose_with_extent(frit_op x, int64_t axis, ir_extent extent);

/* Stretches a reduction of `x` over the ascending `axes` back to the dims of `x`. */
frit_op compose_unfold(frit_op folded, frit_op x, frit_dims axes);

/* The bools code(row + offset, column) over the last two of `dims`: OP_EQUAL marks a diagonal, and
 * OP_GREATER_EQUAL a lower triangle. */
frit_op compose_mask(frit_builder *builder, ir_opcode code, ir_extents dims, int64_t offset);

/* frit_convert, unless `x` has that type. */
frit_op compose_as(frit_op x, frit_type type);

/* f16 and bf16 as f32; any other type as it is. */
frit_op compose_widen(frit_op x);

/* The complex conjugate; a real `x` as it is. */
frit_op compose_conjugate(frit_op x);

/* Integers whose order is IEEE's total order of the floats `x`; any other type as it is. */
frit_op compose_total_order(frit_op x);

#endif
