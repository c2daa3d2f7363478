/* Deciding which nodes are stages and which are inlined, and tracing what each stage reads. */
#include "lower/plan/steps.h"

#include <string.h>

enum {
  CHEAP = 3,          /* instructions that are better repeated than stored and loaded */
  DEEPEST_TREE = 96,  /* the emitter recurses over what a stage inlines */
  LARGEST_TREE = 384, /* nodes in one stage, which bounds the size of a basic block */
  MOST_COPIES = 4,    /* of what short reductions inline */
  MATH_COST = 20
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
  bool is_updated; /* the first operand of an update inside a loop */
} use;

static int terms_of(const ir_node *node) {
  return node->op->code == OP_REDUCE ? (int)folded_size(node) : 1;
}

static bool can_inline(const ir_node *node) {
  if (node->op->code != OP_REDUCE) return ir_class_is_pointwise(node->op->class);
  return node->result_count == 1 && folded_size(node) <= MOST_COPIES;
}

static bool is_stored_anyway(const ir_node *node) {
  return node->op->code == OP_PARAMETER ||
         (node->op->code == OP_CONSTANT && !ir_splat_element(node->results));
}

static int own_cost(const ir_node *node) {
  if (node->op->class == IR_CLASS_SOURCE || node->op->class == IR_CLASS_VIEW) return 0;
  if (node->op->class == IR_CLASS_MATH) return MATH_COST;
  if (node->op->class == IR_CLASS_INDEXING) return 2;
  if (node->op->code == OP_DIVIDE) return MATH_COST / 2;
  int cost = ir_type_in(node->results->shape.type, IR_COMPLEX | IR_HALF_FLOAT) ? 3 : 1;
  if (node->op->class == IR_CLASS_CONTROL || !node->attrs->body) return cost;
  for (size_t n = 0; n < node->attrs->body->nodes.count; n++)
    cost += own_cost(node->attrs->body->nodes.items[n]);
  return cost;
}

static void weigh(const plan_block *block, use *uses) {
  for (size_t n = 0; n < block->function->nodes.count; n++) {
    const ir_node *node = block->nodes[n].node;
    int weight = own_cost(node);
    for (size_t i = 0; i < node->operands.count; i++) {
      use *operand = &uses[ir_operand(node, i)->node->id];
      operand->users++;
      operand->is_updated |= block->carried && i == 0 && node->op->class == IR_CLASS_UPDATE;
      weight += operand->weight;
    }
    if (weight > CHEAP || node->op->class == IR_CLASS_FOLD) weight = CHEAP + 1;
    uses[n].weight = can_inline(node) ? weight : 0;
  }
}

static double size_of(const ir_value *value) { return nominal_size(value->shape.dims); }

/* Whether `part` is large, and a good share of `whole`. */
static bool is_most_of(const ir_value *part, const ir_value *whole) {
  enum { LARGE = 1024 };
  return size_of(part) >= LARGE && 2 * size_of(part) > size_of(whole);
}

static bool needs_stage(const lower_plan *plan, const ir_node *node, const use *uses) {
  const use *own = &uses[node->id];
  ir_opcode code = node->op->code;
  if (is_stored_anyway(node)) return false;
  if (!can_inline(node) || own->must_store) return true;
  if (node->op->class == IR_CLASS_SOURCE) return !plan->options.fuse && code == OP_IOTA;
  if (own->depth > DEEPEST_TREE || own->copies * terms_of(node) > MOST_COPIES) return true;
  if (!plan->options.fuse)
    return code != OP_BROADCAST_IN_DIM && code != OP_RESHAPE && code != OP_WINDOWS;
  const use *source = &uses[ir_operand(node, 0)->node->id];
  bool shrinks = size_of(node->results) < size_of(ir_operand(node, 0));
  /* Reading the old array early lets the update happen in place. */
  if (shrinks && source->is_updated && !is_most_of(node->results, ir_operand(node, 0))) return true;
  if (own->weight <= (own->in_dot ? 0 : CHEAP)) return false;
  /* A view leaves the storing to its operand, unless that would store more. */
  if (node->op->class == IR_CLASS_VIEW) return own->shared && shrinks && source->users == 1;
  return own->shared || *own->tree_size > LARGEST_TREE;
}

static bool must_store_operand(const plan_node *user, size_t i, const use *uses) {
  const ir_node *node = user->node;
  /* A stencil's new values are stored once, rather than each of the slices that they come from. */
  if (node->op->class == IR_CLASS_UPDATE) {
    const use *old = &uses[ir_operand(node, 0)->node->id];
    return i >= node->result_count && old->is_updated && old->users > 1 &&
           is_most_of(ir_operand(node, i), node->results);
  }
  if (node->op->class != IR_CLASS_CONTROL) return wants_library(node) || is_panel_product(node);
  if (node->op->code == OP_CUSTOM_CALL || !user->in_kernel) return true;
  return node->op->code == OP_WHILE ? i >= node->result_count : i > 0;
}

static bool repeats_operand(const plan_node *user, size_t i) {
  const ir_node *node = user->node;
  if (node->op->code == OP_SUBSTITUTE) return i == 0 && ir_fixed_size_of(node->results, -1) > 1;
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

static void reach_operands(plan_block *block, const plan_node *user, use *uses) {
  const ir_node *node = user->node;
  const use *from = &uses[node->id];
  bool same_indices = ir_is_elementwise(node->op) || (user->stage && node->op->code == OP_REDUCE);
  int copies = user->stage ? 1 : from->copies * terms_of(node);
  for (size_t i = 0; i < read_count(node); i++) {
    plan_node *operand = plan_node_of(block, ir_operand(node, i));
    use *to = &uses[operand->node->id];
    uint64_t access = same_indices ? from->access : rt_hash_word(from->access + i, node->id);
    bool repeats = repeats_operand(user, i);
    to->shared |= from->shared || repeats || (operand->live && to->access != access);
    to->in_dot |= from->in_dot || (repeats && node->op->code == OP_DOT_GENERAL);
    to->must_store |= must_store_operand(user, i, uses);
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
  } *visits;
} tracer;

static bool same_links(const ir_value *value, const plan_link *a, const plan_link *b) {
  return memcmp(a, b, value->shape.dims.count * sizeof *a) == 0;
}

static void add_read(tracer *t, const ir_value *value, const plan_link *links) {
  plan_stage *stage = t->stage;
  plan_value *source = plan_value_of(stage->block, value);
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

/* Follows `user`'s operands down to stored values. `links` ties its own space to the stage's. */
static void trace(tracer *t, const plan_node *user, const plan_link *links) {
  int cost_before = t->stage->cost;
  t->stage->cost += own_cost(user->node);
  for (size_t i = 0; i < read_count(user->node); i++) {
    const ir_value *value = ir_operand(user->node, i);
    const plan_link *own = user->operand_links[i];
    if (links) {
      plan_link *through = no_links(t->plan, value);
      for (int d = 0; d < ir_rank(value); d++)
        if (own[d].dim != NO_AXIS && own[d].dim < ir_rank(user->node->results))
          through[d] = (plan_link){links[own[d].dim].dim, own[d].exact && links[own[d].dim].exact};
      own = through;
    }
    const plan_node *operand = plan_node_of(t->stage->block, value);
    struct visit *visit = &t->visits[value->node->id];
    if (operand->stage || is_stored_anyway(value->node)) {
      add_read(t, value, own);
    } else if (visit->stage != t->stage || !same_links(value, visit->links, own)) {
      *visit = (struct visit){t->stage, own};
      trace(t, operand, own);
    }
  }
  if (links) t->stage->cost += (t->stage->cost - cost_before) * (terms_of(user->node) - 1);
}

static plan_stage *new_stage(lower_plan *plan, plan_block *block, plan_node *node) {
  plan_stage *stage = RT_NEW(&plan->arena, plan_stage, 1);
  *stage = (plan_stage){.node = node,
                        .block = block,
                        .cost = 1,
                        .lane_dim = NO_AXIS,
                        .in_place = RT_NEW(&plan->arena, bool, node->node->result_count),
                        .axis = RT_NEW(&plan->arena, int8_t, node->space.count)};
  memset(stage->axis, NO_AXIS, node->space.count);
  for (size_t i = 0; i < node->node->result_count; i++) stage_result(stage, i)->stage = stage;
  return stage;
}

static void clear(plan_block *block) {
  block->stages.count = 0;
  for (size_t n = 0; n < block->function->nodes.count; n++) {
    plan_node *node = &block->nodes[n];
    node->live = false;
    node->stage = NULL;
    for (size_t i = 0; i < node->node->result_count; i++)
      *plan_value_of(block, &node->node->results[i]) =
          (plan_value){.value = &node->node->results[i], .block = block};
  }
}

void find_stages(lower_plan *plan, plan_block *block, frit_ops roots) {
  size_t count = block->function->nodes.count;
  use *uses = RT_NEW(&plan->arena, use, count);
  clear(block);
  weigh(block, uses);
  block->roots = roots;
  for (size_t i = 0; i < roots.count; i++) {
    if (ir_is_empty(roots.items[i])) continue;
    plan_node_of(block, roots.items[i])->live = true;
    plan_value_of(block, roots.items[i])->is_root = uses[roots.items[i]->node->id].must_store =
        true;
  }
  for (size_t n = count; n-- > 0;) {
    plan_node *node = &block->nodes[n];
    if (!node->live) continue;
    if (needs_stage(plan, node->node, uses)) {
      node->stage = new_stage(plan, block, node);
      uses[n] = (use){.tree_size = RT_NEW(&plan->arena, int, 1), .access = rt_hash_word(0, n)};
    }
    if (uses[n].tree_size) ++*uses[n].tree_size;
    reach_operands(block, node, uses);
  }
  tracer t = {plan, NULL, RT_NEW(&plan->arena, struct visit, count)};
  for (size_t n = 0; n < count; n++) {
    t.stage = block->nodes[n].stage;
    if (!t.stage) continue;
    trace(&t, t.stage->node, NULL);
    t.stage->work = stage_work(t.stage);
    t.stage->order = block->stages.count;
    (void)RT_PUSH(&plan->arena, &block->stages, t.stage);
  }
}

/* `user` is NULL for the function's results. */
static void note_use(plan_block *block, const ir_value *value, const ir_node *user) {
  plan_node *maker = plan_node_of(block, value);
  maker->is_used[ir_result_index(value)] = true;
  if (ir_code(value) != OP_SORT) return;
  int64_t axis = value->node->attrs->axis;
  int64_t end = ir_fixed_size(user && user->op->code == OP_SLICE ? user->attrs->limits.items[axis]
                                                                 : ir_extent_of(value, axis));
  if (end > maker->prefix) maker->prefix = end;
}

plan_block *create_block(lower_plan *plan, const ir_function *function, size_t carried) {
  plan_block *block = RT_NEW(&plan->arena, plan_block, 1);
  *block = (plan_block){.function = function,
                        .carried = carried,
                        .nodes = RT_NEW(&plan->arena, plan_node, function->nodes.count),
                        .values = RT_NEW(&plan->arena, plan_value, function->value_count)};
  for (size_t n = 0; n < function->nodes.count; n++) {
    plan_node *node = &block->nodes[n];
    node->node = function->nodes.items[n];
    node->is_used = RT_NEW(&plan->arena, bool, node->node->result_count);
    for (size_t i = 0; i < node->node->operands.count; i++)
      note_use(block, ir_operand(node->node, i), node->node);
  }
  for (size_t i = 0; i < function->results.count; i++)
    note_use(block, function->results.items[i], NULL);
  for (size_t n = 0; n < function->nodes.count; n++) {
    plan_node *node = &block->nodes[n];
    link_node(plan, node);
    if (node->node->op->code == OP_WHILE || node->node->op->code == OP_CASE)
      plan_control(plan, node);
  }
  return block;
}

plan_kind stage_kind(const plan_stage *stage) {
  if (stage_class(stage) == IR_CLASS_CONTROL)
    return stage->node->in_kernel ? KERNEL_LOOPS : KERNEL_HOST;
  return wants_library(stage_node(stage)) ? KERNEL_LIBRARY : KERNEL_LOOPS;
}
