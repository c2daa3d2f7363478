/* Small pieces of array code that several rules share. */
#include "builder/transform/arrays.h"

frit_op sparse_add(frit_op a, frit_op b) {
  if (a && b) return frit_add(a, b);
  return a ? a : b;
}

frit_op sparse_subtract(frit_op a, frit_op b) {
  if (!b) return a;
  return a ? frit_subtract(a, b) : frit_negate(b);
}

frit_op sparse_multiply(frit_op a, frit_op factor) { return a ? frit_multiply(a, factor) : NULL; }

frit_op array_keep(frit_op keep, frit_op x) { return frit_select(keep, x, frit_scalar_like(x, 0)); }

frit_op array_real_product(frit_op a, frit_op b) {
  if (!ir_type_in(a->shape.type, IR_COMPLEX)) return frit_multiply(a, b);
  return frit_add(frit_multiply(frit_real(a), frit_real(b)),
                  frit_multiply(frit_imag(a), frit_imag(b)));
}

frit_op array_divide_by_real(frit_op x, frit_op divisor) {
  if (!ir_type_in(x->shape.type, IR_COMPLEX)) return frit_divide(x, divisor);
  return frit_complex(frit_divide(frit_real(x), divisor), frit_divide(frit_imag(x), divisor));
}

frit_op array_unfold(frit_op folded, frit_op x, frit_dims axes) {
  ir_list ascending = {0};
  if (!compose_axes(x, axes, &ascending)) return folded;
  return compose_unfold(folded, x, ir_view(&ascending));
}

frit_op array_sum(frit_op x, frit_dims axes) {
  ir_extent_list kept = {0};
  for (int axis = 0; axis < ir_rank(x); axis++) {
    bool summed = ir_dims_has(axes, axis) || ir_dims_has(axes, axis - ir_rank(x));
    if (summed && !ir_extent_is(ir_extent_of(x, axis), 1)) return frit_sum(x, axes);
    if (!summed) ir_extents_add(&kept, ir_extent_of(x, axis));
  }
  return array_reshape(x, ir_extents_view(&kept));
}

frit_op array_reshape(frit_op x, ir_extents dims) {
  return compose_ok(x) && !ir_extents_equal(x->shape.dims, dims) ? compose_reshape(x, dims) : x;
}

frit_op array_place_axes(frit_op x, frit_dims places) {
  if (!compose_ok(x)) return x;
  ir_list sources = {places.count, {0}};
  for (size_t i = 0; i < places.count; i++) sources.items[places.items[i]] = (int64_t)i;
  return ir_dims_equal(ir_view(&sources), frit_all_axes(x)) ? x
                                                            : frit_transpose(x, ir_view(&sources));
}

frit_op array_move_axes(frit_op x, int64_t from, int64_t count, int64_t to) {
  ir_list places = {0};
  for (int64_t axis = 0, next = 0; axis < ir_rank(x); axis++) {
    bool moved = from <= axis && axis < from + count;
    if (!moved && next == to) next += count;
    ir_list_add(&places, moved ? to + axis - from : next++);
  }
  return array_place_axes(x, ir_view(&places));
}

frit_op array_pad_mask(frit_builder *builder, ir_extents dims, const ir_attrs *pad) {
  return compose_primitive(
      OP_PAD,
      FRIT_OPS(compose_full(builder, FRIT_BOOL, dims, 1), frit_scalar(builder, FRIT_BOOL, 0)), pad);
}

/* The last start at which a window of `size` fits in `extent`, or the largest integer of `type`. */
static frit_op last_start(frit_builder *builder, frit_type type, ir_extent extent, ir_extent size) {
  if (ir_extent_equal(extent, size)) return frit_scalar_int(builder, type, 0);
  int64_t most = ir_largest_integer(type), room = 0;
  if (ir_extent_known(ir_difference(extent, size), &room))
    return frit_scalar_int(builder, type, room < most ? room : most);
  /* A run-time dimension may turn out to be 0, and hold no window. */
  frit_op last = frit_subtract(compose_size(builder, IR_EXTENTS(extent)),
                               compose_size(builder, IR_EXTENTS(size)));
  last = frit_maximum(last, frit_scalar_int(builder, FRIT_I64, 0));
  return compose_as(frit_minimum(last, frit_scalar_int(builder, FRIT_I64, most)), type);
}

frit_op array_clamp_indices(frit_op indices, ir_extents dims, const ir_attrs *attrs) {
  frit_builder *builder = frit_op_builder(indices);
  frit_type type = indices->shape.type;
  frit_op zero = frit_scalar_int(builder, type, 0), limits = zero;
  for (size_t i = 0; i < attrs->index_map.count; i++) {
    int64_t axis = attrs->index_map.items[i];
    frit_op limit = last_start(builder, type, dims.items[axis], attrs->sizes.items[axis]);
    if (i) {
      frit_op component = compose_iota(builder, FRIT_I32, indices->shape.dims, attrs->index_axis);
      limit =
          frit_select(frit_equal(component, frit_scalar_like(component, (double)i)), limit, limits);
    }
    limits = limit;
  }
  return frit_minimum(frit_maximum(indices, zero), limits);
}

ir_attrs array_gather_of(const ir_node *scatter, ir_extent_list *sizes) {
  ir_attrs attrs = *scatter->attrs;
  const ir_value *operand = ir_operand(scatter, 0);
  const ir_value *updates = ir_operand(scatter, scatter->operands.count - 1);
  size_t next = 0;
  for (int64_t axis = 0; axis < ir_rank(operand); axis++) {
    bool single = ir_dims_has(attrs.collapsed_axes, axis) || ir_dims_has(attrs.operand_batch, axis);
    ir_extents_add(sizes,
                   single ? ir_fixed(1) : ir_extent_of(updates, attrs.window_axes.items[next++]));
  }
  attrs.sizes = ir_extents_view(sizes);
  return attrs;
}

void array_colliding_axes(const ir_node *scatter, ir_list *of_indices, ir_list *of_updates) {
  const ir_attrs *attrs = scatter->attrs;
  frit_ops rest = values_from(scatter->operands, scatter->result_count);
  ir_list indexed = compose_other_axes(ir_rank(rest.items[0]), FRIT_DIMS(attrs->index_axis));
  ir_list updated = compose_other_axes(ir_rank(rest.items[1]), attrs->window_axes);
  for (size_t i = 0; i < indexed.count; i++) {
    if (ir_dims_has(attrs->index_batch, indexed.items[i])) continue;
    ir_list_add(of_indices, indexed.items[i]);
    ir_list_add(of_updates, updated.items[i]);
  }
}

const ir_function *array_replacer(workspace *w, frit_type type) {
  region r = region_open(w, "replace", (frit_ops){0}, (frit_ops){0});
  frit_parameter(r.builder, "old", type, FRIT_SCALAR);
  return region_close(w, &r, FRIT_OPS(frit_parameter(r.builder, "update", type, FRIT_SCALAR)));
}

ir_opcode array_body_code(const ir_function *body) {
  if (body->parameters.count != 2) return OP_CALL;
  const ir_value *a = body->parameters.items[0], *b = body->parameters.items[1];
  const ir_value *result = body->results.items[0];
  if (result == b) return OP_PARAMETER;
  frit_ops operands = result->node->operands;
  bool on_both = operands.count == 2 && ((operands.items[0] == a && operands.items[1] == b) ||
                                         (operands.items[0] == b && operands.items[1] == a));
  return on_both ? ir_code(result) : OP_CALL;
}

ir_list list_repeat(int64_t item, size_t count) {
  ir_list list = {0};
  for (size_t i = 0; i < count; i++) ir_list_add(&list, item);
  return list;
}

ir_list list_join(frit_dims first, frit_dims second) {
  ir_list list = {0};
  ir_list_extend(&list, first);
  ir_list_extend(&list, second);
  return list;
}
