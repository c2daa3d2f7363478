/* Reductions, running folds, and the softmax family. */
#include "builder/composites.h"

#include <frit/math.h>
#include <math.h>

frit_dims frit_all_axes(frit_op x) {
#define EIGHT_FROM(n) (n), (n) + 1, (n) + 2, (n) + 3, (n) + 4, (n) + 5, (n) + 6, (n) + 7
  static const int64_t axes[] = {EIGHT_FROM(0),  EIGHT_FROM(8),  EIGHT_FROM(16), EIGHT_FROM(24),
                                 EIGHT_FROM(32), EIGHT_FROM(40), EIGHT_FROM(48), EIGHT_FROM(56)};
  _Static_assert(COUNT_OF(axes) == FRIT_MAX_RANK, "an entry for each axis");
  return (frit_dims){axes, builder_shape(x).dims.count};
}

frit_op frit_reduce(frit_op x, frit_op init, frit_dims axes, const frit_computation *body) {
  return compose_primitive(OP_REDUCE, FRIT_OPS(x, init), &(ir_attrs){.axes = axes, .body = body});
}

void frit_reduce_n(frit_ops arrays, frit_ops inits, frit_dims axes, const frit_computation *body,
                   frit_op *results) {
  frit_builder *builder = builder_of(arrays);
  if (arrays.count != inits.count)
    builder_reject(builder, "reduce", "needs an init for each of its %zu arrays, got %zu",
                   arrays.count, inits.count);
  builder_record_n(builder, &ir_ops[OP_REDUCE], COMPOSE_JOIN(builder, arrays, inits),
                   &(ir_attrs){.axes = axes, .body = body}, results, arrays.count);
}

#define OVER_AXES(name)                                                                            \
  frit_op frit_##name(frit_op x, frit_dims axes) {                                                 \
    return builder_apply(&ops_##name.op, FRIT_OPS(x), &(ir_attrs){.axes = axes});                  \
  }

#define REDUCTION(name, fold, code)                                                                \
  frit_op ops_expand_##name(const ops_use *use) {                                                  \
    return fold(code, ops_operand(use, 0), use->attrs->axes);                                      \
  }                                                                                                \
  OVER_AXES(name)

REDUCTION(sum, compose_accumulate, OP_ADD)
REDUCTION(product, compose_accumulate, OP_MULTIPLY)
REDUCTION(min, compose_fold, OP_MINIMUM)
REDUCTION(max, compose_fold, OP_MAXIMUM)
REDUCTION(any, compose_fold, OP_OR)
REDUCTION(all, compose_fold, OP_AND)

OVER_AXES(mean)
OVER_AXES(logsumexp)
OVER_AXES(softmax)
OVER_AXES(log_softmax)

frit_op ops_expand_mean(const ops_use *use) {
  frit_op x = ops_operand(use, 0);
  ir_list axes;
  ir_extent_list extents = {0};
  if (!compose_axes(x, use->attrs->axes, &axes)) return NULL;
  for (size_t i = 0; i < axes.count; i++) ir_extents_add(&extents, ir_extent_of(x, axes.items[i]));
  frit_op sum = compose_fold(OP_ADD, compose_widen(x), ir_view(&axes));
  frit_op count = frit_convert(compose_size(use->builder, ir_extents_view(&extents)),
                               ir_real_type(builder_shape(sum).type));
  if (!ir_type_in(x->shape.type, IR_COMPLEX))
    return compose_as(frit_divide(sum, count), x->shape.type);
  frit_op real = frit_divide(frit_real(sum), count);
  return frit_complex(real, frit_divide(frit_imag(sum), count));
}

/* In two passes, so that a large mean costs no accuracy. */
frit_op ops_expand_variance(const ops_use *use) {
  frit_op x = compose_widen(ops_operand(use, 0));
  ir_list axes;
  ir_extent_list extents = {0};
  if (!compose_axes(x, use->attrs->axes, &axes)) return NULL;
  for (size_t i = 0; i < axes.count; i++) ir_extents_add(&extents, ir_extent_of(x, axes.items[i]));
  frit_op deviation =
      frit_subtract(x, compose_unfold(frit_mean(x, ir_view(&axes)), x, ir_view(&axes)));
  frit_op sum = compose_fold(OP_ADD, frit_square(deviation), ir_view(&axes));
  frit_op count =
      frit_convert(compose_size(use->builder, ir_extents_view(&extents)), x->shape.type);
  count = frit_subtract(count, frit_scalar_like(x, (double)use->attrs->count));
  return compose_as(frit_divide(sum, frit_maximum(count, frit_scalar_like(x, 0))),
                    ops_operand(use, 0)->shape.type);
}

frit_op frit_variance(frit_op x, frit_dims axes, int64_t correction) {
  return builder_apply(&ops_variance.op, FRIT_OPS(x),
                       &(ir_attrs){.axes = axes, .count = correction});
}

/* x less an offset that makes its exponential safe, and the sum of that exponential. */
typedef struct exponentials {
  ir_list axes;
  frit_op offset, shifted, terms, sum;
} exponentials;

/* The offset is the greatest element. Where that is infinite, subtracting it gives NaN, which is
 * what softmax has there; `keep_infinity` subtracts 0 instead. */
static bool exponentiate(const ops_use *use, bool keep_infinity, exponentials *e) {
  frit_op x = compose_widen(ops_operand(use, 0));
  if (!compose_axes(x, use->attrs->axes, &e->axes)) return false;
  e->offset = compose_fold(OP_MAXIMUM, x, ir_view(&e->axes));
  if (keep_infinity) {
    frit_op infinity = frit_scalar_like(x, INFINITY), zero = frit_scalar_like(x, 0);
    e->offset = frit_select(frit_less(frit_abs(e->offset), infinity), e->offset, zero);
  }
  e->shifted = frit_subtract(x, compose_unfold(e->offset, x, ir_view(&e->axes)));
  e->terms = frit_exp(e->shifted);
  e->sum = compose_fold(OP_ADD, e->terms, ir_view(&e->axes));
  return true;
}

frit_op ops_expand_logsumexp(const ops_use *use) {
  exponentials e;
  if (!exponentiate(use, true, &e)) return NULL;
  return compose_as(frit_add(frit_log(e.sum), e.offset), ops_operand(use, 0)->shape.type);
}

frit_op ops_expand_softmax(const ops_use *use) {
  frit_op x = ops_operand(use, 0);
  exponentials e;
  if (!exponentiate(use, false, &e)) return NULL;
  return compose_as(frit_divide(e.terms, compose_unfold(e.sum, x, ir_view(&e.axes))),
                    x->shape.type);
}

frit_op ops_expand_log_softmax(const ops_use *use) {
  frit_op x = ops_operand(use, 0);
  exponentials e;
  if (!exponentiate(use, false, &e)) return NULL;
  return compose_as(frit_subtract(e.shifted, compose_unfold(frit_log(e.sum), x, ir_view(&e.axes))),
                    x->shape.type);
}

frit_op frit_cumulative(frit_op x, int64_t axis, bool reverse, const frit_computation *body) {
  return compose_primitive(OP_CUMULATIVE, FRIT_OPS(x),
                           &(ir_attrs){.axis = axis, .reverse = reverse, .body = body});
}

static frit_op run_along(const ops_use *use, ir_opcode code) {
  frit_op x = ops_operand(use, 0), wide = compose_widen(x);
  const ir_function *body = compose_reducer(use->builder, code, builder_shape(wide).type);
  return compose_as(frit_cumulative(wide, use->attrs->axis, false, body), x->shape.type);
}

#define RUNNING_FOLD(name, code)                                                                   \
  frit_op ops_expand_##name(const ops_use *use) { return run_along(use, code); }                   \
  frit_op frit_##name(frit_op x, int64_t axis) {                                                   \
    return builder_apply(&ops_##name.op, FRIT_OPS(x), &(ir_attrs){.axis = axis});                  \
  }

RUNNING_FOLD(cumsum, OP_ADD)
RUNNING_FOLD(cumprod, OP_MULTIPLY)
RUNNING_FOLD(cummin, OP_MINIMUM)
RUNNING_FOLD(cummax, OP_MAXIMUM)
