/* Deciding which nodes are stages and which are inlined, and tracing what each stage reads. */
#include "lower/fuse/steps.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

enum {
  DEEPEST_TREE = 96, /* the emitter recurses over what a stage inlines */
  MOST_FACTORS = 128 /* so many numbers near 1 cannot multiply to one outside the range of f32 */
};

/* How a node is reached from the stages that use it. */
typedef struct use {
  int *tree_size;  /* of the first stage that reaches it */
  uint64_t access; /* identifies that stage and the index arithmetic on the way */
  int depth, users;
  int copies;  /* how often the short reductions above it repeat its code */
  int weight;  /* the cost of computing it from values that are stored anyway */
  bool shared; /* reached by more than one access, or each element more than once */
  bool in_dot; /* reached from a dot's inner loop */
  bool must_store;
  bool is_recomputed; /* or a view of what is */
  bool is_updated;    /* an update or a branch should work on it in place */
} use;

static int terms_of(const ir_node *node) {
  return node->op->code == OP_REDUCE ? (int)folded_size(node) : 1;
}

bool can_inline(const lower_machine *machine, const ir_node *node) {
  if (node->op->code != OP_REDUCE) return ir_class_is_pointwise(node->op->class);
  return node->result_count == 1 && folded_size(node) <= machine->code.inlined_terms;
}

static bool is_stored_anyway(const ir_node *node) {
  return node->op->code == OP_PARAMETER ||
         (node->op->code == OP_CONSTANT && !ir_splat_element(node->results));
}

/* Whether operand `i` is a small piece of a join, such as a repeated edge. */
static bool is_rim(const lower_machine *machine, const ir_node *node, size_t i) {
  return node->op->code == OP_CONCATENATE &&
         ir_nominal_size(ir_operand(node, i)) * (double)machine->lanes.whole_axis <
             ir_nominal_size(node->results);
}

static void weigh(const lower_machine *machine, const plan_region *region, use *uses) {
  for (size_t n = 0; n < region->function->nodes.count; n++) {
    const ir_node *node = region->nodes[n].node;
    int weight = element_cost(machine, node), cheap = machine->code.cheap;
    for (size_t i = 0; i < node->operands.count; i++) {
      use *operand = &uses[ir_operand(node, i)->node->id];
      operand->users++;
      operand->is_updated |= (region->control || is_copied_parameter(ir_operand(node, i))) &&
                             i == 0 && node->op->class == IR_CLASS_UPDATE;
      if (!is_rim(machine, node, i)) weight += operand->weight;
    }
    for (size_t i = 0; node->op->code == OP_CASE && i < node->result_count; i++)
      if (replaces_operand(&region->nodes[n], i))
        uses[ir_operand(node, (size_t)region->nodes[n].replaces[i])->node->id].is_updated = true;
    /* A dynamic slice finds its start once, and then costs no more than a view. */
    if (node->op->code == OP_DYNAMIC_SLICE) weight = uses[ir_operand(node, 0)->node->id].weight;
    if (weight > cheap || node->op->class == IR_CLASS_FOLD) weight = cheap + 1;
    bool stays_inlined = can_inline(machine, node) && region->nodes[n].method != METHOD_ENTRY_POINT;
    uses[n].weight = stays_inlined ? weight : 0;
    uses[n].is_recomputed = region->nodes[n].is_recomputed;
    for (size_t i = 0; stays_inlined && i < node->operands.count; i++)
      uses[n].is_recomputed |=
          uses[ir_operand(node, i)->node->id].is_recomputed && node->op->class == IR_CLASS_VIEW;
  }
}

static double size_of(const ir_value *value) { return nominal_size(value->shape.dims); }

/* Whether `part` is large, and a good share of `whole`. */
static bool is_most_of(const lower_machine *machine, const ir_value *part, const ir_value *whole) {
  return size_of(part) >= (double)machine->code.stored_update && 2 * size_of(part) > size_of(whole);
}

static bool needs_stage(const lower_plan *plan, const plan_node *linked, const use *uses) {
  const ir_node *node = linked->node;
  const lower_machine *machine = plan_machine(plan);
  const use *own = &uses[node->id];
  ir_opcode code = node->op->code;
  if (is_stored_anyway(node)) return false;
  if (!can_inline(machine, node) || linked->method == METHOD_ENTRY_POINT || own->must_store ||
      code == OP_WITH_LAYOUT)
    return true;
  if (node->op->class == IR_CLASS_SOURCE) return !plan->options.fuse && code == OP_IOTA;
  if (own->depth > DEEPEST_TREE || own->copies * terms_of(node) > machine->code.inlined_terms)
    return true;
  if (!plan->options.fuse)
    return code != OP_BROADCAST_IN_DIM && code != OP_RESHAPE && code != OP_WINDOWS;
  const use *source = &uses[ir_operand(node, 0)->node->id];
  bool shrinks = size_of(node->results) < size_of(ir_operand(node, 0));
  /* Reading the old array early lets the update happen in place. */
  if (shrinks && source->is_updated && !is_most_of(machine, node->results, ir_operand(node, 0)))
    return true;
  if (own->is_recomputed) return false;
  if (own->weight <= (own->in_dot ? 0 : machine->code.cheap)) return false;
  /* A view leaves the storing to its operand, unless that would store more. */
  if (node->op->class == IR_CLASS_VIEW) return own->shared && shrinks && source->users == 1;
  return own->shared || *own->tree_size > machine->code.stage_nodes;
}

bool is_filled_apart(const lower_machine *machine, const plan_node *update) {
  return update->node->op->class == IR_CLASS_UPDATE && !(update->parallel & axis_bit(0)) &&
         nominal_bytes(update->node->results) > (double)machine->memory.cached_bytes;
}

static bool must_store_operand(const lower_machine *machine, const plan_node *user, size_t i,
                               const use *uses) {
  const ir_node *node = user->node;
  /* A stencil's new values are stored once, rather than each of the slices that they come from. */
  if (node->op->class == IR_CLASS_UPDATE) {
    const use *old = &uses[ir_operand(node, 0)->node->id];
    if (i < node->result_count)
      return user->method == METHOD_DISJOINT || is_filled_apart(machine, user);
    return old->is_updated && old->users > 1 &&
           is_most_of(machine, ir_operand(node, i), node->results);
  }
  if (user->method != METHOD_LOOPS)
    return user->method != METHOD_COLUMNS && user->method != METHOD_PRODUCT;
  if (node->op->class != IR_CLASS_CONTROL) return false;
  return node->op->code == OP_WHILE ? i >= node->result_count : i > 0;
}

static bool repeats_operand(const lower_machine *machine, const plan_node *user, size_t i) {
  const ir_node *node = user->node;
  /* An operand is packed once for each block of the other one. */
  if (user->method == METHOD_PRODUCT)
    return nominal_size(user->space) / size_of(ir_operand(node, i)) >
           (double)machine->algorithms.dot_rows * 2;
  if (node->op->code == OP_SUBSTITUTE)
    return i == 0 && ir_extent_most(ir_extent_of(node->results, -1)) > 1;
  if (node->op->code == OP_SCATTER) return false;
  if (node->op->code == OP_PAD) return i == 1;
  if (node->op->code == OP_CONCATENATE || node->op->class == IR_CLASS_UPDATE ||
      node->op->class == IR_CLASS_CONTROL)
    return false;
  return size_of(ir_operand(node, i)) < nominal_size(user->space);
}

/* A custom call does not read the operands that only give its results' shapes. */
static size_t read_count(const ir_node *node) {
  return node->operands.count - (node->op->code == OP_CUSTOM_CALL ? node->result_count : 0);
}

static void reach_operands(const lower_machine *machine, plan_region *region, const plan_node *user,
                           use *uses) {
  const ir_node *node = user->node;
  const use *from = &uses[node->id];
  bool same_indices = ir_is_elementwise(node->op) || (user->stage && node->op->code == OP_REDUCE);
  int copies = user->stage ? 1 : from->copies * terms_of(node);
  for (size_t i = 0; i < read_count(node); i++) {
    plan_node *operand = plan_node_of(region, ir_operand(node, i));
    use *to = &uses[operand->node->id];
    uint64_t access = same_indices ? from->access : rt_hash_word(from->access + i, node->id);
    bool repeats = repeats_operand(machine, user, i);
    to->shared |= from->shared || repeats || (operand->live && to->access != access);
    to->in_dot |= from->in_dot ||
                  (repeats && node->op->code == OP_DOT_GENERAL && user->method == METHOD_LOOPS);
    bool is_piece = node->op->code == OP_CONCATENATE && user->method == METHOD_ENTRY_POINT;
    const ir_value *stored = is_piece ? piece_source(node, i) : ir_operand(node, i);
    uses[stored->node->id].must_store |= must_store_operand(machine, user, i, uses);
    if (to->depth <= from->depth) to->depth = from->depth + 1;
    if (to->copies < copies) to->copies = copies;
    to->access = access;
    to->tree_size = from->tree_size;
    operand->live = true;
  }
}

typedef struct tracer {
  lower_plan *plan;
  plan_stage *stage;
  /* By node: the last stage that came through it, and how. */
  struct visit {
    const plan_stage *stage;
    const plan_link *links;
    double depth;
  } *visits;
} tracer;

bool same_links(const ir_value *value, const plan_link *a, const plan_link *b) {
  for (int d = 0; d < ir_rank(value); d++)
    if (a[d].dim != b[d].dim || a[d].exact != b[d].exact || a[d].step != b[d].step ||
        a[d].drivers != b[d].drivers)
      return false;
  return true;
}

/* `own` ties an operand to the space of a node, whose result has `rank` axes and `outer` ties. */
static plan_link follow_link(plan_link own, const plan_link *outer, int rank) {
  plan_link through = link_to(NO_AXIS, false);
  if (own.dim != NO_AXIS && own.dim < rank)
    through = (plan_link){outer[own.dim].dim, own.exact && outer[own.dim].exact,
                          link_step((int64_t)own.step * outer[own.dim].step), 0};
  for (int d = 0; d < rank; d++)
    if (own.drivers & axis_bit(d)) through.drivers |= outer[d].drivers;
  return through;
}

static void add_read(tracer *t, const ir_value *value, const plan_link *links) {
  plan_stage *stage = t->stage;
  plan_value *source = plan_value_of(stage->region, value);
  bool is_new = !source->readers.count || source->readers.items[source->readers.count - 1] != stage;
  for (size_t i = 0; !is_new && i < stage->reads.count; i++) {
    plan_read *read = &stage->reads.items[i];
    if (read->source != source || !same_links(value, read->links, links)) continue;
    read->count++;
    return;
  }
  if (is_new) (void)RT_PUSH(&t->plan->arena, &source->readers, stage);
  (void)RT_PUSH(&t->plan->arena, &stage->reads, (plan_read){source, links, 1});
  stage->cost++;
}

/* The dimensions of the stage's space that an inlined node depends on. */
static axis_set drivers_of(const ir_node *node, const plan_link *links) {
  axis_set drivers = links ? 0 : ~(axis_set)0;
  for (int d = 0; links && d < ir_rank(node->results); d++) drivers |= links[d].drivers;
  return drivers;
}

/* Follows `user`'s operands down to stored values. `links` ties its own space to the stage's.
 * Returns the longest chain of instructions that ends in it. */
static double trace(tracer *t, const plan_node *user, const plan_link *links) {
  int cost_before = t->stage->cost, own_cost = element_cost(plan_machine(t->plan), user->node);
  double depth = 0;
  t->stage->cost += own_cost;
  t->stage->places = fmax(t->stage->places, user->places);
  t->stage->has_edges |=
      user->node->op->class == IR_CLASS_INDEXING && user->node->op->code != OP_DYNAMIC_SLICE;
  for (size_t i = 0; i < read_count(user->node); i++) {
    const ir_value *value = ir_operand(user->node, i);
    const plan_link *own = user->operand_links[i];
    if (links) {
      plan_link *through = no_links(t->plan, value);
      for (int d = 0; d < ir_rank(value); d++)
        through[d] = follow_link(own[d], links, ir_rank(user->node->results));
      own = through;
    }
    const plan_node *operand = plan_node_of(t->stage->region, value);
    struct visit *visit = &t->visits[value->node->id];
    if (operand->stage || is_stored_anyway(value->node)) {
      add_read(t, value, own);
      continue;
    }
    int before = t->stage->cost;
    if (visit->stage != t->stage || !same_links(value, visit->links, own))
      *visit = (struct visit){t->stage, own, trace(t, operand, own)};
    axis_set dropped = drivers_of(user->node, links) & ~drivers_of(value->node, own);
    for (size_t d = 0; d < t->stage->node->space.count; d++)
      if (dropped & axis_bit((int)d)) t->stage->steady[d] += t->stage->cost - before;
    depth = MAX(depth, visit->depth);
  }
  if (links) t->stage->cost += (t->stage->cost - cost_before) * (terms_of(user->node) - 1);
  return depth + chain_length(user->node, own_cost);
}

static plan_stage *new_stage(lower_plan *plan, plan_region *region, plan_node *node) {
  plan_stage *stage = RT_NEW(&plan->arena, plan_stage, 1);
  *stage = (plan_stage){.node = node,
                        .region = region,
                        .cost = 1,
                        .steady = RT_NEW(&plan->arena, int, node->space.count),
                        .in_place = RT_NEW(&plan->arena, bool, node->node->result_count),
                        .axis = RT_NEW(&plan->arena, int8_t, node->space.count),
                        .outer_dim = RT_NEW(&plan->arena, int8_t, node->space.count)};
  memset(stage->axis, NO_AXIS, node->space.count);
  memset(stage->outer_dim, NO_AXIS, node->space.count);
  for (size_t i = 0; i < node->node->result_count; i++) stage_result(stage, i)->stage = stage;
  return stage;
}

static void clear(plan_region *region) {
  region->stages.count = 0;
  for (size_t n = 0; n < region->function->nodes.count; n++) {
    plan_node *node = &region->nodes[n];
    node->live = false;
    node->stage = NULL;
    for (size_t i = 0; i < node->node->result_count; i++)
      *plan_value_of(region, &node->node->results[i]) =
          (plan_value){.value = &node->node->results[i], .region = region};
  }
}

/* Whether a sum of logarithms may be the logarithm of a product. That needs FMA, to find the
 * product's rounding errors, which matter when it is near 1. */
static bool is_short_sum_of_logs(const lower_plan *plan, const plan_region *region,
                                 const ir_node *node) {
  if (node->op->code != OP_REDUCE || node->result_count != 1) return false;
  const ir_value *terms = ir_operand(node, 0);
  return ir_code(terms) == OP_LOG && !plan_node_of(region, terms)->stage &&
         ir_reducer_op(node->attrs->body, 0) == OP_ADD &&
         ir_type_in(terms->shape.type, IR_WIDE_FLOAT) && folded_size(node) <= MOST_FACTORS &&
         plan_machine(plan)->units.has_fma;
}

void find_stages(lower_plan *plan, plan_region *region, frit_ops roots) {
  size_t count = region->function->nodes.count;
  use *uses = RT_NEW(&plan->arena, use, count);
  clear(region);
  weigh(plan_machine(plan), region, uses);
  region->roots = roots;
  for (size_t i = 0; i < roots.count; i++) {
    if (ir_is_empty(roots.items[i])) continue;
    plan_node_of(region, roots.items[i])->live = true;
    plan_value_of(region, roots.items[i])->is_root = uses[roots.items[i]->node->id].must_store =
        true;
  }
  for (size_t n = count; n-- > 0;) {
    plan_node *node = &region->nodes[n];
    node->live |= node->node->effects != 0;
    if (!node->live) continue;
    if (needs_stage(plan, node, uses)) {
      node->stage = new_stage(plan, region, node);
      uses[n] = (use){.tree_size = RT_NEW(&plan->arena, int, 1), .access = rt_hash_word(0, n)};
    }
    if (uses[n].tree_size) ++*uses[n].tree_size;
    reach_operands(plan_machine(plan), region, node, uses);
  }
  tracer t = {plan, NULL, RT_NEW(&plan->arena, struct visit, count)};
  for (size_t n = 0; n < count; n++) {
    region->nodes[n].takes_one_log = is_short_sum_of_logs(plan, region, region->nodes[n].node);
    t.stage = region->nodes[n].stage;
    if (!t.stage) continue;
    t.stage->depth = trace(&t, t.stage->node, NULL);
    t.stage->work = stage_work(t.stage);
    t.stage->order = region->stages.count;
    (void)RT_PUSH(&plan->arena, &region->stages, t.stage);
  }
}
