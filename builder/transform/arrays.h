/* Small pieces of array code that several rules share. */
#ifndef FRIT_BUILDER_TRANSFORM_ARRAYS_H
#define FRIT_BUILDER_TRANSFORM_ARRAYS_H

#include "builder/transform/workspace.h"

/* Arithmetic in which NULL is a zero that costs nothing. */
frit_op sparse_add(frit_op a, frit_op b);
frit_op sparse_subtract(frit_op a, frit_op b);
frit_op sparse_multiply(frit_op a, frit_op factor);

/* `x` where `keep` is set, and zero elsewhere. */
frit_op array_keep(frit_op keep, frit_op x);

/* real(a conj(b)): the dot product of complex numbers as points of the plane. */
frit_op array_real_product(frit_op a, frit_op b);

/* `x`, which may be complex, over a real `divisor`. */
frit_op array_divide_by_real(frit_op x, frit_op divisor);

/* Stretches a fold of `x` over `axes`, given in any order, back to the dims of `x`. */
frit_op array_unfold(frit_op folded, frit_op x, frit_dims axes);

/* These record nothing if there is nothing to do. */
frit_op array_sum(frit_op x, frit_dims axes);
frit_op array_reshape(frit_op x, ir_extents dims);

/* Axis i of `x` becomes axis places[i] of the result. */
frit_op array_place_axes(frit_op x, frit_dims places);

/* Moves the `count` axes that start at `from`, so that they start at `to`. */
frit_op array_move_axes(frit_op x, int64_t from, int64_t count, int64_t to);

/* Which elements of a pad of an array of `dims` come from that array. */
frit_op array_pad_mask(frit_builder *builder, ir_extents dims, const ir_attrs *pad);

/* `indices` clamped as a gather with `attrs` clamps them on an operand of `dims`. */
frit_op array_clamp_indices(frit_op indices, ir_extents dims, const ir_attrs *attrs);

/* The attributes of the gather that reads what `scatter` writes. They point into `sizes`. */
ir_attrs array_gather_of(const ir_node *scatter, ir_extent_list *sizes);

/* The axes of a scatter's indices along which two windows may meet, and the same of its updates. */
void array_colliding_axes(const ir_node *scatter, ir_list *of_indices, ir_list *of_updates);

/* The body (old, update) -> update. */
const ir_function *array_replacer(workspace *w, frit_type type);

/* What a body on two scalars does: the op that it applies to them, OP_PARAMETER if it gives the
 * second, and otherwise OP_CALL. */
ir_opcode array_body_code(const ir_function *body);

ir_list list_repeat(int64_t item, size_t count);
ir_list list_join(frit_dims first, frit_dims second);

#endif
