/* Loops and branches: finding the dimensions along which all that they do is independent, and
 * deciding whether they run inside a kernel.
 *
 * Array axes whose indices are always equal form a class. A class is parallel unless some op reads
 * one of its axes at another index. */
#include "lower/plan/steps.h"

enum {
  MOST_CLASSES = 8,
  FEWEST_EXAMPLES = 4,
  /* Elements of a stage that every point repeats, because it lacks one of the parallel classes. */
  MOST_REPEATED = 64,
  /* Work in one pass over the bodies, beyond which kernels of their own serve them better. */
  MOST_WORK_ALONE = 8 << 10,
  MOST_WORK_PER_EXAMPLE = 256 << 10
};

typedef struct axis_class {
  struct axis_class *parent;
  bool broken;
  int dim_plus_one; /* in the space, once chosen */
} axis_class;

typedef struct classes {
  plan_node *control;
  axis_class ***of; /* by block, then by value, then by axis */
} classes;

static axis_class *root_of(axis_class *member) {
  while (member->parent) {
    if (member->parent->parent) member->parent = member->parent->parent;
    member = member->parent;
  }
  return member;
}

static void unite(axis_class *a, axis_class *b) {
  a = root_of(a);
  b = root_of(b);
  if (a == b) return;
  a->broken |= b->broken;
  b->parent = a;
}

static void tie_to_space(axis_class *axes, const ir_value *value, const plan_link *links,
                         axis_set parallel, axis_class **space) {
  for (int d = 0; d < ir_rank(value); d++) {
    if (!links[d].exact || !(parallel & axis_bit(links[d].dim)))
      root_of(&axes[d])->broken = true;
    else if (space[links[d].dim])
      unite(space[links[d].dim], &axes[d]);
    else
      space[links[d].dim] = &axes[d];
  }
}

static axis_class **classify_block(lower_plan *plan, const plan_block *block) {
  axis_class **of = RT_NEW(&plan->arena, axis_class *, block->function->value_count);
  for (size_t n = 0; n < block->function->nodes.count; n++) {
    const plan_node *linked = &block->nodes[n];
    const ir_node *node = linked->node;
    axis_class *space[FRIT_MAX_RANK] = {0};
    for (size_t i = 0; i < node->result_count; i++) {
      const ir_value *result = &node->results[i];
      of[result->id] = RT_NEW(&plan->arena, axis_class, result->shape.dims.count);
      tie_to_space(of[result->id], result, linked->result_links[i], linked->parallel, space);
    }
    for (size_t i = 0; linked->live && i < node->operands.count; i++)
      tie_to_space(of[ir_operand(node, i)->id], ir_operand(node, i), linked->operand_links[i],
                   linked->parallel, space);
  }
  return of;
}

static void unite_values(axis_class *a, axis_class *b, const ir_value *value) {
  for (int d = 0; d < ir_rank(value); d++) unite(&a[d], &b[d]);
}

static const ir_function *function_of(const classes *c, size_t block) {
  return c->control->blocks[block]->function;
}

static axis_class *parameter_axes(const classes *c, size_t block, size_t i) {
  return c->of[block][function_of(c, block)->parameters.items[i]->id];
}

static axis_class *result_axes(const classes *c, size_t block, size_t i) {
  return c->of[block][function_of(c, block)->results.items[i]->id];
}

static classes classify(lower_plan *plan, plan_node *control) {
  classes c = {control, RT_NEW(&plan->arena, axis_class **, control->block_count)};
  size_t last = control->block_count - 1;
  for (size_t b = 0; b <= last; b++) c.of[b] = classify_block(plan, control->blocks[b]);
  const ir_function *body = function_of(&c, last);
  for (size_t b = 0; b < last; b++) {
    for (size_t i = 0; i < body->parameters.count; i++)
      unite_values(parameter_axes(&c, b, i), parameter_axes(&c, last, i),
                   body->parameters.items[i]);
    for (size_t i = 0; i < body->results.count; i++) {
      bool loops = control->node->op->code == OP_WHILE;
      unite_values(loops ? parameter_axes(&c, last, i) : result_axes(&c, b, i),
                   result_axes(&c, last, i), body->results.items[i]);
    }
  }
  return c;
}

static int count_in(axis_class *class, axis_class *axes, const ir_value *value) {
  int count = 0;
  for (int d = 0; d < ir_rank(value); d++) count += root_of(&axes[d]) == class;
  return count;
}

static bool can_be_axis(const classes *c, axis_class *class) {
  for (size_t b = 0; b < c->control->block_count; b++) {
    const plan_block *block = c->control->blocks[b];
    for (size_t v = 0; v < block->function->value_count; v++) {
      const ir_value *value = block->values[v].value;
      int count = count_in(class, c->of[b][v], value);
      if (count > 1 ||
          (!count && block->values[v].stage && nominal_size(value->shape.dims) > MOST_REPEATED))
        return false;
    }
  }
  return true;
}

/* A kernel does not run at all if an axis is empty, so what it computes must be empty then too. */
static bool is_in_every_used_result(const classes *c, axis_class *class) {
  const ir_node *node = c->control->node;
  for (size_t i = 0; i < node->result_count; i++)
    if (c->control->is_used[i] &&
        !count_in(class, result_axes(c, c->control->block_count - 1, i), &node->results[i]))
      return false;
  return true;
}

static ir_extents choose_space(lower_plan *plan, const classes *c) {
  const ir_node *node = c->control->node;
  ir_extent *extents = RT_NEW(&plan->arena, ir_extent, MOST_CLASSES);
  int count = 0;
  for (size_t i = 0; i < node->result_count; i++) {
    for (int d = 0; d < ir_rank(&node->results[i]) && count < MOST_CLASSES; d++) {
      axis_class *class = root_of(&result_axes(c, c->control->block_count - 1, i)[d]);
      ir_extent extent = ir_extent_of(&node->results[i], d);
      if (class->broken || class->dim_plus_one || ir_extent_or(extent, INT64_MAX) < FEWEST_EXAMPLES)
        continue;
      class->broken =
          !can_be_axis(c, class) || (ir_is_runtime(extent) && !is_in_every_used_result(c, class));
      if (class->broken) continue;
      extents[count++] = extent;
      class->dim_plus_one = count;
    }
  }
  return (ir_extents){extents, (size_t)count};
}

static const plan_link *links_of(lower_plan *plan, axis_class *axes, const ir_value *value) {
  plan_link *links = no_links(plan, value);
  for (int d = 0; d < ir_rank(value); d++) {
    int dim = root_of(&axes[d])->dim_plus_one - 1;
    links[d] = (plan_link){(int8_t)dim, dim != NO_AXIS};
  }
  return links;
}

/* Until the loop is placed in a kernel, its own dimensions serve as its stages' axes. */
static void label_stages(lower_plan *plan, const classes *c, size_t b) {
  const plan_block *block = c->control->blocks[b];
  for (size_t s = 0; s < block->stages.count; s++) {
    plan_stage *stage = block->stages.items[s];
    for (size_t i = 0; i < stage_node(stage)->result_count; i++) {
      const ir_value *result = &stage_node(stage)->results[i];
      const plan_link *outer = links_of(plan, c->of[b][result->id], result);
      for (int d = 0; d < ir_rank(result); d++)
        if (outer[d].exact) stage->axis[stage->node->result_links[i][d].dim] = outer[d].dim;
    }
  }
}

static bool fits_in_kernel(plan_node *control) {
  double work = 0;
  for (size_t b = 0; b < control->block_count; b++)
    for (size_t s = 0; s < control->blocks[b]->stages.count; s++) {
      const plan_stage *stage = control->blocks[b]->stages.items[s];
      if (stage_kind(stage) != KERNEL_LOOPS || is_panel_product(stage_node(stage))) return false;
      work += stage->work;
    }
  double most =
      control->space.count ? MOST_WORK_PER_EXAMPLE * nominal_size(control->space) : MOST_WORK_ALONE;
  return work <= most &&
         body_tile_bytes(&(plan_stage){.node = control}, control->parallel) <= KERNEL_TILE_BYTES;
}

static bool try_in_kernel(lower_plan *plan, plan_node *control) {
  const ir_node *node = control->node;
  size_t last = control->block_count - 1, first_passed = node->op->code == OP_CASE;
  classes c = classify(plan, control);
  plan_node candidate = *control;
  candidate.space = choose_space(plan, &c);
  candidate.parallel = axis_bit((int)candidate.space.count) - 1;
  for (size_t b = 0; b <= last; b++) {
    label_stages(plan, &c, b);
    find_in_place(control->blocks[b]);
  }
  if (!fits_in_kernel(&candidate)) return false;
  *control = candidate;
  for (size_t i = first_passed; i < node->operands.count; i++)
    control->operand_links[i] =
        links_of(plan, parameter_axes(&c, last, i - first_passed), ir_operand(node, i));
  for (size_t i = 0; i < node->result_count; i++)
    control->result_links[i] = links_of(plan, result_axes(&c, last, i), &node->results[i]);
  return true;
}

static void find_all_stages(lower_plan *plan, plan_node *control) {
  for (size_t b = 0; b < control->block_count; b++)
    find_stages(plan, control->blocks[b], control->blocks[b]->function->results);
}

void plan_control(lower_plan *plan, plan_node *control) {
  const ir_node *node = control->node;
  bool loops = node->op->code == OP_WHILE;
  frit_computations bodies =
      loops ? FRIT_COMPUTATIONS(node->attrs->condition, node->attrs->body) : node->attrs->branches;
  control->block_count = bodies.count;
  control->blocks = RT_NEW(&plan->arena, plan_block *, bodies.count);
  for (size_t b = 0; b < bodies.count; b++)
    control->blocks[b] =
        create_block(plan, bodies.items[b], loops && b == 1 ? node->result_count : 0);
  find_all_stages(plan, control);
  if (!plan->options.fuse) return;
  ir_value **predicate = RT_NEW(&plan->arena, ir_value *, 1);
  *predicate = loops ? own_predicate(plan, node) : NULL;
  if (*predicate && ir_code(*predicate) != OP_CONSTANT)
    find_stages(plan, control->blocks[0], (frit_ops){predicate, 1});
  control->in_kernel = try_in_kernel(plan, control);
  if (!control->in_kernel) find_all_stages(plan, control);
}
