/* Reductions short enough to compute one element at a time, wherever that element is needed. */
#include "lower/emit/elementwise.h"
#include "lower/emit/math.h"
#include "lower/emit/nest.h"

#include <float.h>
#include <math.h>

bool is_sum_of_logs(const plan_value *value) {
  enum { MOST_TERMS = 128 }; /* so many factors near 1 cannot leave the range of f32 */
  const ir_node *node = value->value->node;
  if (node->op->code != OP_REDUCE || node->result_count != 1) return false;
  const plan_value *terms = operand_of(value, 0);
  return ir_reducer_op(node->attrs->body, 0) == OP_ADD && ir_code(terms->value) == OP_LOG &&
         !terms->stage && ir_type_in(terms->value->shape.type, IR_WIDE_FLOAT) &&
         folded_size(node) <= MOST_TERMS;
}

/* A nest over the folded axes of the operand, whose other indices it takes from `at`. */
static nest over_terms(kernel_emitter *k, const plan_value *value, const idx *const *at) {
  const ir_value *operand = operand_of(value, 0)->value;
  nest n = {.k = k, .at = new_point(k->e, operand->shape.dims.count)};
  for (int d = 0, kept = 0; d < ir_rank(operand); d++) {
    if (ir_dims_has(value->value->node->attrs->axes, d))
      nest_add(&n, d, ir_extent_of(operand, d), NO_AXIS);
    else
      n.at[d] = at[kept++];
  }
  nest_unroll(&n, value->stage ? value->stage->cost / 2 : 1);
  return n;
}

/* Exponents are summed apart, so that nothing overflows, and they also carry zeros, infinities and
 * NaN. */
static void multiply_in_parts(emitter *e, const view *factors, int64_t count, var mantissa,
                              var exponent) {
  var_set(e, mantissa, v_int(e, mantissa.type, 1));
  FOR (e, i, ix(e, 0), ix(e, count), false) {
    float_parts parts = emit_split(e, load(e, factors, &i), false);
    var_set(e, mantissa, v_mul(e, var_get(e, mantissa), parts.mantissa));
    var_set(e, exponent, v_add(e, var_get(e, exponent), parts.exponent));
  }
}

/* Takes one logarithm, of a product. A plain product that stays normal throughout has the same bits
 * as one in parts. */
static val sum_logs(kernel_emitter *k, const plan_value *value, nest *terms, int lanes) {
  emitter *e = k->e;
  frit_type type = value->value->shape.type;
  int64_t count = (int64_t)folded_size(value->value->node);
  view factors = new_tile(e, type, IR_EXTENTS(ir_fixed(count)), lanes);
  var product = var_new(e, v_int(e, type, 1), lanes), least = var_new(e, v_int(e, type, 1), lanes);
  while (nest_next(terms)) {
    const idx *position = ix(e, 0);
    for (size_t level = 0; level < terms->levels.count; level++) {
      const loop *over = &terms->levels.items[level].running;
      position = ix_add(e, ix_mul(e, position, over->count), over->index);
    }
    val factor = evaluate(k, operand_of(operand_of(value, 0), 0), terms->at);
    store(e, &factors, &position, factor);
    var_set(e, product, v_mul(e, var_get(e, product), factor));
    var_set(e, least, v_min(e, var_get(e, least), var_get(e, product)));
  }
  var exponent = var_new(e, v_float(e, type, -0.0), lanes);
  val normal = v_gt(e, var_get(e, least), v_float(e, type, type == FRIT_F32 ? FLT_MIN : DBL_MIN));
  normal = v_and(e, normal, v_lt(e, var_get(e, product), v_float(e, type, INFINITY)));
  RARELY(e, any_active(e, v_not(e, normal)))
  multiply_in_parts(e, &factors, count, product, exponent);
  val mantissa = var_get(e, product);
  return emit_log_of_parts(e, (float_parts){mantissa, var_get(e, exponent)});
}

val compute_short_fold(kernel_emitter *k, const plan_value *value, const idx *const *at) {
  emitter *e = k->e;
  int lanes = lanes_at(at, ir_rank(value->value));
  nest terms = over_terms(k, value, at);
  val init = evaluate(k, operand_of(value, 1), NULL);
  if (is_sum_of_logs(value)) return v_add(e, init, sum_logs(k, value, &terms, lanes));
  var total = var_new(e, init, lanes);
  while (nest_next(&terms)) {
    val values[2] = {var_get(e, total)};
    values[1] = evaluate(k, operand_of(value, 0), terms.at);
    emit_body(e, value->value->node->attrs->body, values, values);
    var_set(e, total, values[0]);
  }
  return var_get(e, total);
}
