/* Recording ops for the rules of this folder. */
#include "ir/element.h"
#include "lower/prepare/prepare.h"

ir_value *converted(rewriter *r, ir_value *x, frit_type type) {
  if (x->shape.type == type) return x;
  return rewrite_op(r, OP_CONVERT, FRIT_OPS(x), &(ir_attrs){.type = type});
}

ir_value *transposed(rewriter *r, ir_value *x, frit_dims axes) {
  ir_list unmoved = ir_list_range(0, ir_rank(x));
  if (ir_dims_equal(axes, ir_view(&unmoved))) return x;
  return rewrite_op(r, OP_TRANSPOSE, FRIT_OPS(x), &(ir_attrs){.axes = axes});
}

ir_value *reshaped(rewriter *r, ir_value *x, ir_extents dims) {
  if (ir_code(x) == OP_RESHAPE) x = ir_operand(x->node, 0);
  if (ir_extents_equal(dims, x->shape.dims)) return x;
  return rewrite_op(r, OP_RESHAPE, FRIT_OPS(x), &(ir_attrs){.dims = dims});
}

ir_value *sliced(rewriter *r, ir_value *x, int64_t axis, ir_extent start, ir_extent limit) {
  if (ir_extent_equal(ir_extent_of(x, axis), ir_difference(limit, start))) return x;
  ir_list strides = {.count = x->shape.dims.count};
  ir_extent_list starts = ir_zero_extents(strides.count),
                 limits = ir_extents_join(x->shape.dims, IR_SCALAR);
  for (size_t d = 0; d < strides.count; d++) strides.items[d] = 1;
  starts.items[axis] = start;
  limits.items[axis] = limit;
  return rewrite_op(r, OP_SLICE, FRIT_OPS(x),
                    &(ir_attrs){.starts = ir_extents_view(&starts),
                                .limits = ir_extents_view(&limits),
                                .strides = ir_view(&strides)});
}

ir_value *padded(rewriter *r, ir_value *x, ir_value *fill, int64_t axis, ir_extent before,
                 ir_extent after) {
  if (ir_extent_is(before, 0) && ir_extent_is(after, 0)) return x;
  ir_list zeros = {.count = x->shape.dims.count};
  ir_extent_list low = ir_zero_extents(zeros.count), high = low;
  low.items[axis] = before;
  high.items[axis] = after;
  return rewrite_op(r, OP_PAD, FRIT_OPS(x, fill),
                    &(ir_attrs){.low = ir_extents_view(&low),
                                .high = ir_extents_view(&high),
                                .interior = ir_view(&zeros)});
}

const ir_function *scalar_body(rewriter *r, ir_opcode code, frit_type type) {
  ir_function *body = rewrite_scratch_function(r);
  ir_value *pair[2];
  for (size_t i = 0; i < 2; i++) pair[i] = ir_parameter(body, NULL, (ir_shape){.type = type});
  return rewrite_extract(r, body, FRIT_OPS(ir_emit(body, code, (frit_ops){pair, 2}, NULL)));
}

ir_value *folded(rewriter *r, ir_opcode code, ir_value *x, ir_value *init, frit_dims axes) {
  return rewrite_op(r, OP_REDUCE, FRIT_OPS(x, init),
                    &(ir_attrs){.axes = axes, .body = scalar_body(r, code, x->shape.type)});
}

ir_value *filled(ir_function *f, frit_type type, ir_extents dims, double x) {
  return ir_splat(f, type, dims, ir_element_from_double(type, x).bytes);
}

ir_value *like(ir_value *model, double x) {
  return filled(model->node->function, model->shape.type, model->shape.dims, x);
}

ir_value *unary(ir_opcode code, ir_value *a) {
  return ir_emit(a->node->function, code, FRIT_OPS(a), NULL);
}

ir_value *binary(ir_opcode code, ir_value *a, ir_value *b) {
  return ir_emit(a->node->function, code, FRIT_OPS(a, b), NULL);
}

ir_value *either(ir_value *test, ir_value *yes, ir_value *no) {
  return ir_emit(test->node->function, OP_SELECT, FRIT_OPS(test, yes, no), NULL);
}

ir_value *stretched(ir_value *x, ir_extents dims, frit_dims axes) {
  if (!dims.count) return x;
  return ir_emit(x->node->function, OP_BROADCAST_IN_DIM, FRIT_OPS(x),
                 &(ir_attrs){.dims = dims, .axes = axes});
}

ir_list all_but(int rank, int64_t axis) {
  ir_list axes = {0};
  for (int d = 0; d < rank; d++)
    if (d != axis) ir_list_add(&axes, d);
  return axes;
}

ir_value *taken_along(ir_value *x, ir_value *positions, int64_t axis) {
  ir_list lines = all_but(ir_rank(x), axis), ones = {.count = x->shape.dims.count};
  for (size_t d = 0; d < ones.count; d++) ones.items[d] = 1;
  return ir_emit(x->node->function, OP_GATHER, FRIT_OPS(x, positions),
                 &(ir_attrs){.sizes = ir_fixed_extents(ir_view(&ones)),
                             .collapsed_axes = FRIT_DIMS(axis),
                             .operand_batch = ir_view(&lines),
                             .index_batch = ir_view(&lines),
                             .index_map = FRIT_DIMS(axis),
                             .index_axis = ir_rank(x)});
}

bool start_copy(function_copy *copy, const ir_function *from, size_t note_size,
                frit_error **error) {
  ir_function *to = ir_function_new(from->name);
  void *notes = to ? rt_arena_array(&to->arena, from->value_count, note_size) : NULL;
  ir_value **map =
      notes ? RT_NEW(&to->arena, ir_value *, from->value_count + from->results.count) : NULL;
  if (!map) {
    ir_release(to);
    rt_fail_memory(error);
    return false;
  }
  *copy = (function_copy){to, map, map + from->value_count, notes};
  return true;
}
