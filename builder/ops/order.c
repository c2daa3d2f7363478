/* Ops that go by the order of elements: argmin and argmax, sorting and top_k. */
#include "builder/composites.h"

#include <inttypes.h>
#include <math.h>

/* The i32 index of each element along `axis`. */
static frit_op positions(frit_op x, int64_t axis) {
  if (!COMPOSE_REQUIRE(x, ir_extent_or(ir_extent_of(x, axis), 0) <= INT32_MAX,
                       "axis %" PRId64 " of %s is too long for i32 indices", axis,
                       COMPOSE_SHAPE(x)))
    return NULL;
  return compose_iota(frit_op_builder(x), FRIT_I32, x->shape.dims, axis);
}

const ir_function *ops_chooser(frit_builder *builder, ir_opcode better, frit_type type,
                               frit_type index_type) {
  frit_builder *body = builder_child(builder, "choose");
  frit_op a = frit_parameter(body, "a", type, FRIT_SCALAR);
  frit_op i = frit_parameter(body, "i", index_type, FRIT_SCALAR);
  frit_op b = frit_parameter(body, "b", type, FRIT_SCALAR);
  frit_op j = frit_parameter(body, "j", index_type, FRIT_SCALAR);
  frit_op wins = compose_primitive(better, FRIT_OPS(a, b), NULL);
  frit_op holds =
      compose_primitive(better == OP_LESS ? OP_LESS_EQUAL : OP_GREATER_EQUAL, FRIT_OPS(a, b), NULL);
  if (ir_type_in(type, IR_FLOAT)) {
    frit_op a_is_nan = frit_not_equal(a, a);
    wins = frit_or(wins, frit_and(a_is_nan, frit_equal(b, b)));
    holds = frit_or(holds, a_is_nan);
  }
  wins = frit_select(frit_less(i, j), holds, wins);
  frit_op value = frit_select(wins, a, b), index = frit_select(wins, i, j);
  builder_return(body, FRIT_OPS(value, index));
  return builder_close(builder, body);
}

static frit_op index_of_extreme(const ops_use *use, ir_opcode extreme, ir_opcode better) {
  frit_op x = ops_operand(use, 0), results[2];
  int64_t axis = use->attrs->axis;
  if (!compose_axis(x, 0, &axis) ||
      !COMPOSE_REQUIRE(x, !ir_extent_is(ir_extent_of(x, axis), 0),
                       "axis %" PRId64 " of %s is empty", axis, COMPOSE_SHAPE(x)))
    return NULL;
  frit_op indices = positions(x, axis);
  frit_op worst = compose_identity(use->builder, extreme, x->shape.type);
  frit_op last = frit_scalar_int(use->builder, FRIT_I32, INT32_MAX);
  frit_reduce_n(FRIT_OPS(x, indices), FRIT_OPS(worst, last), FRIT_DIMS(axis),
                ops_chooser(use->builder, better, x->shape.type, FRIT_I32), results);
  return results[1];
}

frit_op ops_expand_argmin(const ops_use *use) { return index_of_extreme(use, OP_MINIMUM, OP_LESS); }

frit_op ops_expand_argmax(const ops_use *use) {
  return index_of_extreme(use, OP_MAXIMUM, OP_GREATER);
}

frit_op frit_argmin(frit_op x, int64_t axis) {
  return builder_apply(&ops_argmin.op, FRIT_OPS(x), &(ir_attrs){.axis = axis});
}

frit_op frit_argmax(frit_op x, int64_t axis) {
  return builder_apply(&ops_argmax.op, FRIT_OPS(x), &(ir_attrs){.axis = axis});
}

void frit_sort(frit_ops arrays, int64_t axis, const frit_computation *body, frit_op *results) {
  builder_apply_n(&ir_ops[OP_SORT], arrays, &(ir_attrs){.axis = axis, .body = body}, results,
                  arrays.count);
}

typedef frit_op key_fn(frit_op x);

/* The sign of a computed NaN depends on the CPU, so it must not decide the order. */
static frit_op key_with_nan_last(frit_op x) {
  frit_op key = compose_total_order(x);
  if (key == x) return x;
  frit_op greatest = frit_scalar_like(key, INFINITY);
  return frit_select(frit_equal(x, x), key, greatest);
}

/* Sorts `arrays` by the key of the first. */
static void sort_by(frit_builder *builder, frit_ops arrays, int64_t axis, key_fn *key,
                    bool descending, frit_op *results) {
  frit_builder *body = builder_child(builder, "before");
  frit_op keys[2];
  for (size_t i = 0; i < 2 * arrays.count; i++) {
    frit_op element =
        frit_parameter(body, NULL, builder_shape(arrays.items[i / 2]).type, FRIT_SCALAR);
    if (i < 2) keys[i] = key(element);
  }
  frit_op before = compose_primitive(descending ? OP_GREATER : OP_LESS, (frit_ops){keys, 2}, NULL);
  builder_return(body, FRIT_OPS(before));
  frit_sort(arrays, axis, builder_close(builder, body), results);
}

frit_op ops_expand_sorted(const ops_use *use) {
  frit_op result = NULL;
  sort_by(use->builder, use->operands, use->attrs->axis, key_with_nan_last, use->attrs->reverse,
          &result);
  return result;
}

frit_op frit_sorted(frit_op x, int64_t axis, bool descending) {
  return builder_apply(&ops_sorted.op, FRIT_OPS(x),
                       &(ir_attrs){.axis = axis, .reverse = descending});
}

frit_op ops_expand_argsort(const ops_use *use) {
  frit_op x = ops_operand(use, 0), results[2];
  int64_t axis = use->attrs->axis;
  if (!compose_axis(x, 0, &axis)) return NULL;
  /* The elements are not wanted back, so each key can be made once, outside the comparison. */
  frit_op keys = key_with_nan_last(x), indices = positions(x, axis);
  sort_by(use->builder, FRIT_OPS(keys, indices), axis, key_with_nan_last, use->attrs->reverse,
          results);
  return results[1];
}

frit_op frit_argsort(frit_op x, int64_t axis, bool descending) {
  return builder_apply(&ops_argsort.op, FRIT_OPS(x),
                       &(ir_attrs){.axis = axis, .reverse = descending});
}

void ops_expand_top_k(const ops_use *use) {
  frit_op x = ops_operand(use, 0), results[2];
  int64_t axis = -1;
  ir_extent k = use->attrs->sizes.count ? use->attrs->sizes.items[0] : ir_fixed(use->attrs->count);
  if (!compose_axis(x, 0, &axis) ||
      !COMPOSE_REQUIRE(x,
                       ir_extent_is_valid(k) && ir_extent_most(k) >= 0 &&
                           ir_extent_least(k) <= ir_extent_most(ir_extent_of(x, axis)),
                       "cannot take %s elements from the last axis of %s", ir_extent_text(k).text,
                       COMPOSE_SHAPE(x)))
    return;
  frit_op indices = positions(x, axis);
  sort_by(use->builder, FRIT_OPS(x, indices), axis, compose_total_order, true, results);
  for (size_t i = 0; i < 2; i++) results[i] = compose_slice_axis(results[i], axis, ir_fixed(0), k);
  builder_return(use->builder, (frit_ops){results, 2});
}

frit_top_k_result frit_top_k(frit_op x, int64_t k) {
  frit_op results[2];
  ir_extent size = ir_extent_from_api(k);
  ir_attrs attrs = ir_is_runtime(size) ? (ir_attrs){.sizes = {&size, 1}} : (ir_attrs){.count = k};
  builder_apply_n(&ops_top_k.op, FRIT_OPS(x), &attrs, results, 2);
  return (frit_top_k_result){results[0], results[1]};
}
