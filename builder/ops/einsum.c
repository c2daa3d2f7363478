/* Products: dot_general, and einsum and matmul as a series of them. */
#include "builder/composites.h"
#include "builder/ops/equation.h"

#include <math.h>

/* Negative axes counted from the front. A list that cannot be read is left for the op to refuse. */
static frit_dims from_front(frit_op x, frit_dims axes, ir_list *room) {
  if (!axes.items || axes.count > FRIT_MAX_RANK) return axes;
  int64_t rank = (int64_t)builder_shape(x).dims.count;
  for (size_t i = 0; i < axes.count; i++)
    ir_list_add(room, axes.items[i] + (axes.items[i] < 0 && axes.items[i] >= -rank ? rank : 0));
  return ir_view(room);
}

frit_op frit_dot_general(frit_op lhs, frit_op rhs, frit_dims lhs_batch, frit_dims rhs_batch,
                         frit_dims lhs_contract, frit_dims rhs_contract) {
  ir_list room[4] = {0};
  return compose_primitive(OP_DOT_GENERAL, FRIT_OPS(lhs, rhs),
                           &(ir_attrs){.lhs_batch = from_front(lhs, lhs_batch, &room[0]),
                                       .rhs_batch = from_front(rhs, rhs_batch, &room[1]),
                                       .lhs_contract = from_front(lhs, lhs_contract, &room[2]),
                                       .rhs_contract = from_front(rhs, rhs_contract, &room[3])});
}

frit_op frit_dot_general_as(frit_type type, frit_op lhs, frit_op rhs, frit_dims lhs_batch,
                            frit_dims rhs_batch, frit_dims lhs_contract, frit_dims rhs_contract) {
  return frit_dot_general(compose_as(lhs, type), compose_as(rhs, type), lhs_batch, rhs_batch,
                          lhs_contract, rhs_contract);
}

typedef unsigned __int128 label_set;
_Static_assert(EQUATION_LABELS <= 8 * sizeof(label_set), "a bit for each label");

static bool has(label_set set, int64_t label) { return set >> label & 1; }

static label_set set_of(const ir_list *labels) {
  label_set set = 0;
  for (size_t i = 0; i < labels->count; i++) set |= (label_set)1 << labels->items[i];
  return set;
}

/* Appends those of `labels` that are in `set`. */
static void add_labels(ir_list *list, const ir_list *labels, label_set set) {
  for (size_t i = 0; i < labels->count; i++)
    if (has(set, labels->items[i])) ir_list_add(list, labels->items[i]);
}

/* The place in `labels` of each of `wanted`. */
static ir_list axes_of(const ir_list *labels, const ir_list *wanted) {
  ir_list axes = {0};
  for (size_t i = 0; i < wanted->count; i++)
    ir_list_add(&axes, ir_dims_find(ir_view(labels), wanted->items[i]));
  return axes;
}

static ir_extent_list extents_of(const einsum_equation *e, const ir_list *labels) {
  ir_extent_list dims = {0};
  for (size_t i = 0; i < labels->count; i++) ir_extents_add(&dims, e->extents[labels->items[i]]);
  return dims;
}

/* The order of contraction. It looks only at the labels of the terms that are left. */

typedef struct terms {
  size_t count;
  label_set labels[EQUATION_MAX_OPERANDS];
} terms;

typedef struct pair {
  size_t first, second;
  double cost;
} pair;

/* The labels that the output, or a term other than these two, still needs. */
static label_set needed(const einsum_equation *e, const terms *left, size_t first, size_t second) {
  label_set set = set_of(&e->output);
  for (size_t i = 0; i < left->count; i++)
    if (i != first && i != second) set |= left->labels[i];
  return set;
}

/* The product takes the place of the first term, and the last term that of the second. */
static terms after(const einsum_equation *e, terms left, pair p) {
  left.labels[p.first] =
      (left.labels[p.first] | left.labels[p.second]) & needed(e, &left, p.first, p.second);
  left.labels[p.second] = left.labels[--left.count];
  return left;
}

static double size_of(const einsum_equation *e, label_set set) {
  enum { RUNTIME_GUESS = 1024 };
  double size = 1;
  for (int label = 0; set >> label; label++)
    if (has(set, label)) size *= (double)ir_extent_or(e->extents[label], RUNTIME_GUESS);
  return size;
}

/* With few terms, the start of the order with the fewest multiplications. With more, where trying
 * every order would take too long, the pair that shrinks by the greatest factor. */
static pair cheapest_pair(const einsum_equation *e, const terms *left) {
  enum { MOST_TO_SEARCH = 6 };
  pair best = {0, 1, left->count > 1 ? INFINITY : 0};
  for (pair p = {0}; p.first < left->count; p.first++) {
    for (p.second = p.first + 1; p.second < left->count; p.second++) {
      label_set a = left->labels[p.first], b = left->labels[p.second];
      terms rest = after(e, *left, p);
      p.cost = left->count <= MOST_TO_SEARCH
                   ? size_of(e, a | b) + cheapest_pair(e, &rest).cost
                   : size_of(e, rest.labels[p.first]) / (size_of(e, a) + size_of(e, b));
      if (p.cost < best.cost) best = p;
    }
  }
  return best;
}

/* Recording. Each of these changes a value and its labels together. */

/* Takes the diagonal for a repeated label, and drops an axis of extent 1 that is to be
 * stretched. */
static frit_op simplify(const einsum_equation *e, frit_op x, ir_list *labels) {
  ir_list given = *labels, distinct = {0};
  labels->count = 0;
  ir_extents dims = x->shape.dims;
  for (size_t i = 0; i < given.count; i++) {
    int64_t label = given.items[i];
    int earlier = ir_dims_find(ir_view(&distinct), label);
    if (earlier >= 0) {
      x = frit_diagonal(x, earlier, (int64_t)distinct.count);
      continue;
    }
    ir_list_add(&distinct, label);
    if (ir_extent_equal(dims.items[i], e->extents[label])) ir_list_add(labels, label);
  }
  ir_extent_list kept = extents_of(e, labels);
  return labels->count == distinct.count ? x : compose_reshape(x, ir_extents_view(&kept));
}

static frit_op sum_all_but(label_set kept, frit_op x, ir_list *labels) {
  ir_list summed = {0}, rest = {0};
  add_labels(&summed, labels, ~kept);
  add_labels(&rest, labels, kept);
  ir_list axes = axes_of(labels, &summed);
  *labels = rest;
  return axes.count ? compose_accumulate(OP_ADD, x, ir_view(&axes)) : x;
}

static frit_op stretch(const einsum_equation *e, frit_op x, const ir_list *from,
                       const ir_list *to) {
  ir_extent_list dims = extents_of(e, to);
  ir_list axes = axes_of(to, from);
  if (ir_dims_equal(ir_view(from), ir_view(to))) return x;
  return compose_broadcast_in_dim(x, ir_extents_view(&dims), ir_view(&axes));
}

/* The product of `a` and `b`, summed over the labels that are not in `kept`. Its labels replace
 * those of `a`. */
static frit_op contract(const einsum_equation *e, label_set kept, frit_op a, ir_list *a_labels,
                        frit_op b, const ir_list *b_labels) {
  label_set shared = set_of(a_labels) & set_of(b_labels);
  ir_list given = *a_labels, batch = {0}, summed = {0};
  add_labels(&batch, &given, shared & kept);
  add_labels(&summed, &given, shared & ~kept);
  ir_list result = batch;
  add_labels(&result, &given, ~shared);
  add_labels(&result, b_labels, ~shared);
  if (result.count > FRIT_MAX_RANK) {
    ir_fail(a->node->function, FRIT_ERROR_LIMIT, NULL,
            "a partial product would have rank %zu; the rank limit is %d", result.count,
            FRIT_MAX_RANK);
    return NULL;
  }
  *a_labels = result;
  if (!summed.count) {
    a = stretch(e, a, &given, &result);
    return frit_multiply(a, stretch(e, b, b_labels, &result));
  }
  ir_list a_batch = axes_of(&given, &batch), b_batch = axes_of(b_labels, &batch);
  ir_list a_summed = axes_of(&given, &summed), b_summed = axes_of(b_labels, &summed);
  return frit_dot_general(a, b, ir_view(&a_batch), ir_view(&b_batch), ir_view(&a_summed),
                          ir_view(&b_summed));
}

/* Whether, of the output's labels that just one of two terms has, the earliest is in `b`. Putting
 * that term first keeps a batch axis leading. */
static bool leads(const einsum_equation *e, label_set b, label_set a) {
  for (size_t i = 0; i < e->output.count; i++)
    if (has(a ^ b, e->output.items[i])) return has(b, e->output.items[i]);
  return false;
}

static void contract_cheapest(einsum_equation *e, terms *left, frit_op *values) {
  pair p = cheapest_pair(e, left);
  bool swap = leads(e, left->labels[p.second], left->labels[p.first]);
  size_t a = swap ? p.second : p.first, b = swap ? p.first : p.second;
  values[p.first] =
      contract(e, needed(e, left, a, b), values[a], &e->inputs[a], values[b], &e->inputs[b]);
  e->inputs[p.first] = e->inputs[a];
  *left = after(e, *left, p);
  values[p.second] = values[left->count];
  e->inputs[p.second] = e->inputs[left->count];
}

static frit_op einsum(frit_builder *builder, const char *text, frit_ops operands) {
  einsum_equation e;
  if (!equation_read(builder, text, operands, &e)) return NULL;
  terms left = {.count = operands.count};
  frit_op values[EQUATION_MAX_OPERANDS] = {0};
  for (size_t i = 0; i < left.count; i++) {
    if (!compose_same_type(operands.items[0], operands.items[i])) return NULL;
    values[i] = simplify(&e, operands.items[i], &e.inputs[i]);
    left.labels[i] = set_of(&e.inputs[i]);
  }
  for (size_t i = 0; i < left.count; i++) {
    values[i] = sum_all_but(needed(&e, &left, i, i), values[i], &e.inputs[i]);
    left.labels[i] = set_of(&e.inputs[i]);
  }
  while (left.count > 1 && builder_ok(builder)) contract_cheapest(&e, &left, values);
  if (ir_dims_equal(ir_view(&e.inputs[0]), ir_view(&e.output))) return values[0];
  ir_list axes = axes_of(&e.inputs[0], &e.output);
  return frit_transpose(values[0], ir_view(&axes));
}

frit_op ops_expand_einsum(const ops_use *use) {
  return einsum(use->builder, use->attrs->equation, use->operands);
}

frit_op frit_einsum(const char *equation, frit_ops operands) {
  return builder_apply(&ops_einsum.op, operands, &(ir_attrs){.equation = equation});
}

frit_op ops_expand_matmul(const ops_use *use) {
  static const char *const by_ranks[2][2] = {{"j,j->", "j,...jk->...k"},
                                             {"...ij,j->...i", "...ij,...jk->...ik"}};
  frit_op a = ops_operand(use, 0), b = ops_operand(use, 1);
  if (!COMPOSE_REQUIRE(a, ir_rank(a) && ir_rank(b), "needs vectors or matrices, got %s and %s",
                       COMPOSE_SHAPE(a), COMPOSE_SHAPE(b)))
    return NULL;
  int rows = ir_rank(b) > 1 ? ir_rank(b) - 2 : 0;
  if (!COMPOSE_REQUIRE(a, ir_extent_equal(ir_extent_of(a, -1), ir_extent_of(b, rows)),
                       "the last axis of %s and axis %d of %s differ in extent", COMPOSE_SHAPE(a),
                       rows, COMPOSE_SHAPE(b)))
    return NULL;
  return einsum(use->builder, by_ranks[ir_rank(a) > 1][ir_rank(b) > 1], use->operands);
}

frit_op frit_matmul(frit_op a, frit_op b) {
  return builder_apply(&ops_matmul.op, FRIT_OPS(a, b), NULL);
}
