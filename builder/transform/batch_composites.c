/* Batching composites. One that can say what it means for a batch stays a composite, so that its
 * derivative rule still applies. Any other is batched through its expansion. */
#include "builder/composites.h"
#include "builder/transform/batch.h"
#include "builder/transform/custom_rule.h"
#include "builder/transform/flow.h"

#include <string.h>

/* The column of composites.def, which says what each means. */
typedef enum batching { PARTS, LEADING, SOLVER, MATMUL, EINSUM, OWN } batching;

static batching batching_of(const ir_op *op) {
  static const batching column[COMPOSITE_COUNT] = {
#define COMPOSITE(name, arity, results, types, batching, ...) batching,
#include "builder/composites.def"
  };
  return ir_is_composite(op) ? column[composite_of(op)->id] : PARTS;
}

static bool takes_leading_axes(const batch_step *s) {
  const ir_node *node = s->node;
  batching how = batching_of(node->op);
  if (how != SOLVER && how != MATMUL) return how == LEADING;
  /* A shared matrix must not be factorised, or read, once for each example. */
  if (marks_count(s->batched, s->x.count) < s->x.count) return false;
  int first = ir_rank(ir_operand(node, 0)), last = ir_rank(ir_operand(node, s->x.count - 1));
  return how == MATMUL ? first == last && first >= 2 : last == first || last == first - 1;
}

static void append(char **end, const char *text, size_t length) {
  memcpy(*end, text, length);
  *end += length;
}

/* The equation with new labels for the batch, or NULL if it has no explicit output or too few
 * labels are free. */
static const char *batch_equation(const batch_step *s) {
  const char *old = s->node->attrs->equation, *arrow = strstr(old, "->");
  char labels[FRIT_MAX_RANK];
  size_t count = 0;
  for (const char *letter = "BCDEFGHIJKLMNOPQRSTUVWXYZA"; *letter && count < s->batch.count;
       letter++)
    if (!strchr(old, *letter)) labels[count++] = *letter;
  if (!arrow || count < s->batch.count) return NULL;
  char *equation = RT_NEW(&s->w->arena, char, strlen(old) + (s->x.count + 1) * count + 1);
  char *end = equation;
  for (size_t i = 0; i < s->x.count && old <= arrow; i++) {
    size_t length = strcspn(old, ",>") + 1;
    append(&end, labels, s->batched[i] ? count : 0);
    append(&end, old, length);
    old += length;
  }
  append(&end, labels, count);
  append(&end, old, strlen(old));
  return equation;
}

/* Without results if it is not to stay a composite. */
static frit_ops keep_composite(const batch_step *s) {
  const ir_node *node = s->node;
  ir_attrs attrs = *node->attrs;
  if (batching_of(node->op) == OWN) return batch_with_derivative(s);
  if (batching_of(node->op) == EINSUM) {
    attrs.equation = batch_equation(s);
    return attrs.equation ? record_afresh(s->w, s->builder, node, s->x, attrs, s->batch)
                          : (frit_ops){0};
  }
  if (!takes_leading_axes(s)) return (frit_ops){0};
  if (attrs.axis >= 0) attrs.axis += (int64_t)s->batch.count;
  attrs.axes = batch_shift(s, attrs.axes);
  return record_afresh(s->w, s->builder, node, batch_operands(s, s->x.count), attrs, s->batch);
}

frit_ops batch_call(const batch_step *s) {
  /* A result that is the same for every example must stay so, as a loop may count on it. */
  size_t count = s->node->result_count;
  bool all_vary = marks_count(flow_results(s->w, FLOW_VALUES, s->node, s->batched), count) == count;
  frit_ops kept = all_vary ? keep_composite(s) : (frit_ops){0};
  if (kept.count) return kept;
  return batch_inline(s->w, s->builder, s->node->attrs->expansion, s->batch, s->x);
}
