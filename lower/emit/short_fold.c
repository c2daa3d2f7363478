/* Reductions short enough to compute one element at a time, wherever that element is needed. */
#include "lower/emit/elementwise.h"
#include "lower/emit/math.h"
#include "lower/emit/nest.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* The terms of one element. Those of a reduce that is inlined are few, and are all unrolled. */
typedef struct terms {
  kernel_emitter *k;
  const plan_value *operand;
  const plan_link *links;
  nest over;
} terms;

static const schedule_nest *unrolled_terms(emitter *e, const plan_node *reduce) {
  schedule_nest *form = RT_NEW(e->arena, schedule_nest, 1);
  int8_t *axis = RT_NEW(e->arena, int8_t, reduce->space.count);
  memset(axis, NO_AXIS, reduce->space.count);
  *form = (schedule_nest){
      reduce->space, axis, ir_rank(reduce->node->results), (int)reduce->space.count, {0}};
  for (int dim = form->first; dim < form->end; dim++)
    (void)RT_PUSH(e->arena, &form->loops, (schedule_loop){.dim = dim, .step = 1, .unrolled = true});
  return form;
}

static terms terms_of(kernel_emitter *k, const plan_value *value, const idx *const *at) {
  const plan_node *reduce = plan_node_of(value->region, value->value);
  const idx **space = new_point(k->e, reduce->space.count);
  for (int d = 0; d < ir_rank(value->value); d++) space[d] = at[d];
  const schedule_nest *form =
      value->stage ? &schedule_of(value->stage)->terms : unrolled_terms(k->e, reduce);
  return (terms){k, operand_of(value, 0), reduce->operand_links[0], joint_nest_of(k, form, space)};
}

/* An element of the operand, or of an array of its shape, at the present term. */
static val term_from(const terms *t, const plan_value *array) {
  const idx **at = new_point(t->k->e, array->value->shape.dims.count);
  for (int d = 0; d < ir_rank(array->value); d++) at[d] = t->over.at[t->links[d].dim];
  return evaluate(t->k, array, at);
}

static const idx *term_number(const terms *t) {
  const idx *number = ix(t->k->e, 0);
  for (size_t level = 0; level < t->over.form->loops.count; level++)
    number = ix_add(t->k->e, ix_mul(t->k->e, number, t->over.levels[level].count),
                    t->over.levels[level].index);
  return number;
}

/* Exponents are summed apart, so that nothing overflows, and they also carry zeros, infinities and
 * NaN. */
static void multiply_in_parts(emitter *e, const view *factors, int64_t count, var mantissa,
                              var exponent) {
  var_set(e, mantissa, v_int(e, mantissa.type, 1));
  /* On a GPU, a loop would move the factors from registers to memory. */
  FOR (e, i, ix(e, 0), ix(e, count), e->team && count <= e->machine->code.unrolled_passes) {
    float_parts parts = emit_split(e, load(e, factors, &i), false);
    var_set(e, mantissa, v_mul(e, var_get(e, mantissa), parts.mantissa));
    var_set(e, exponent, v_add(e, var_get(e, exponent), parts.exponent));
  }
}

/* A product, what rounding has taken from it, and the least that it has been. */
typedef struct product {
  var value, error, least;
} product;

static void multiply(emitter *e, product p, val factor) {
  val old = var_get(e, p.value), next = v_mul(e, old, factor);
  val lost = v_fma(e, old, factor, v_neg(e, next));
  var_set(e, p.value, next);
  var_set(e, p.error, v_fma(e, var_get(e, p.error), factor, lost));
  var_set(e, p.least, v_min(e, var_get(e, p.least), next));
}

/* log(p + error) is log(p) + error / p. That matters only where log(p) is small, and there 1 / p is
 * about 2 - p. */
static val correction(emitter *e, product p, val normal) {
  frit_type type = p.value.type;
  val zero = v_int(e, type, 0), inverse = v_sub(e, v_int(e, type, 2), var_get(e, p.value));
  return v_select(e, normal, v_mul(e, var_get(e, p.error), v_max(e, inverse, zero)), zero);
}

/* Takes one logarithm, of a product. A plain product that stays normal throughout has the same bits
 * as one in parts. */
static val sum_logs(terms *t, int64_t count, int lanes) {
  emitter *e = t->k->e;
  frit_type type = t->operand->value->shape.type;
  view factors = new_tile(e, type, IR_EXTENTS(ir_fixed(count)), lanes);
  val one = v_int(e, type, 1);
  product p = {var_new(e, one, lanes), var_new(e, v_int(e, type, 0), lanes),
               var_new(e, one, lanes)};
  while (nest_next(&t->over)) {
    const idx *position = term_number(t);
    val factor = term_from(t, operand_of(t->operand, 0));
    store(e, &factors, &position, factor);
    multiply(e, p, factor);
  }
  var exponent = var_new(e, v_float(e, type, -0.0), lanes);
  val normal = v_gt(e, var_get(e, p.least), v_float(e, type, type == FRIT_F32 ? FLT_MIN : DBL_MIN));
  normal = v_and(e, normal, v_lt(e, var_get(e, p.value), v_float(e, type, INFINITY)));
  val lost = correction(e, p, normal);
  RARELY(e, any_active(e, v_not(e, normal)))
  multiply_in_parts(e, &factors, count, p.value, exponent);
  val mantissa = var_get(e, p.value);
  return v_add(e, emit_log_of_parts(e, (float_parts){mantissa, var_get(e, exponent)}), lost);
}

val compute_short_fold(kernel_emitter *k, const plan_value *value, const idx *const *at) {
  emitter *e = k->e;
  const ir_node *node = value->value->node;
  int lanes = lanes_at(at, ir_rank(value->value));
  terms t = terms_of(k, value, at);
  val init = evaluate(k, operand_of(value, 1), NULL);
  if (plan_node_of(value->region, value->value)->takes_one_log) {
    const schedule_nest *form = t.over.form;
    int64_t count =
        ir_element_count(ir_extents_part(form->extents, (size_t)form->first, (size_t)form->end));
    return v_add(e, init, sum_logs(&t, count, lanes));
  }
  var total = var_new(e, init, lanes);
  while (nest_next(&t.over)) {
    val values[2] = {var_get(e, total)};
    values[1] = term_from(&t, t.operand);
    emit_body(e, node->attrs->body, values, values);
    var_set(e, total, values[0]);
  }
  return var_get(e, total);
}
