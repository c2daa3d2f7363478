/* The derivatives of the softmax family and of the Euclidean norm, whose slopes are their operand,
 * normalised along some axes. */
#include "builder/math/formula.h"
#include "builder/transform/arrays.h"
#include "builder/transform/forward.h"

#include <frit/transform.h>
#include <math.h>
#include <string.h>

/* A fold over the node's axes, stretched back to the dims of its operand. */
static frit_op unfolded(const forward_step *s, frit_op folded) {
  return array_unfold(folded, s->x[0], s->node->attrs->axes);
}

static frit_op total(const forward_step *s, frit_op x) {
  return array_sum(x, s->node->attrs->axes);
}

/* The tangent less its mean under `weights`, which sum to 1. Where one weight is nearly 1, the two
 * would cancel. So that element's tangent is first taken from all, which changes no difference. */
static frit_op centred_tangent(const forward_step *s, frit_op weights) {
  frit_op dominates = GT(weights, 0.75);
  frit_op leading = unfolded(s, total(s, array_keep(dominates, s->dx[0])));
  frit_op rest = SELECT(dominates, 0, SUB(s->dx[0], leading));
  return SUB(rest, unfolded(s, total(s, MUL(rest, weights))));
}

/* A row that is all -infinity, as when it is masked out, has no weights and the slope 0. */
void forward_logsumexp(const forward_step *s) {
  frit_dims axes = s->node->attrs->axes;
  frit_op is_masked = unfolded(s, EQ(frit_max(s->x[0], axes), -INFINITY));
  frit_op weights = frit_softmax(SELECT(is_masked, 0, s->x[0]), axes);
  s->dy[0] = total(s, MUL(s->dx[0], SELECT(is_masked, 0, weights)));
}

void forward_softmax(const forward_step *s) {
  s->dy[0] = MUL(centred_tangent(s, s->y[0]), s->y[0]);
}

void forward_log_softmax(const forward_step *s) {
  s->dy[0] = centred_tangent(s, frit_exp(s->y[0]));
}

static bool is_euclidean(const ir_node *node) {
  const char *method = node->attrs->method;
  return forward_rule_of(node->op).apply == forward_vector_norm &&
         (!method || (strcmp(method, "1") != 0 && strcmp(method, "infinity") != 0));
}

/* The slope is x / |x|, or 0 for the zero vector. It is formed from x over its greatest magnitude,
 * as |x| itself may overflow or be subnormal. */
void forward_vector_norm(const forward_step *s) {
  if (!is_euclidean(s->node)) {
    forward_through(s, s->y[0]->node->attrs->expansion);
    return;
  }
  frit_op x = s->x[0];
  frit_op scale = frit_stop_gradient(frit_vector_norm(x, FRIT_NORM_INFINITY, s->node->attrs->axes));
  frit_op is_zero = EQ(scale, 0),
          scaled = array_divide_by_real(x, unfolded(s, SELECT(is_zero, 1, scale)));
  frit_op length = frit_sqrt(SELECT(is_zero, 1, total(s, array_real_product(scaled, scaled))));
  s->dy[0] = DIV(total(s, array_real_product(s->dx[0], scaled)), length);
}

frit_op forward_half_square_of_norm(const forward_step *s, const ir_node *norm) {
  if (!is_euclidean(norm)) return NULL;
  uint32_t id = ir_operand(norm, 0)->id;
  return array_sum(array_real_product(s->tangents[id], s->values[id]), norm->attrs->axes);
}
