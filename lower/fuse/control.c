/* Loops and branches: finding the dimensions along which all that they do is independent, and
 * deciding whether they run inside a kernel.
 *
 * Array axes whose indices are always equal form a class. A class is parallel unless some op reads
 * one of its axes at another index. */
#include "lower/fuse/steps.h"

#include <string.h>

enum { MOST_CLASSES = 8 }; /* that are tried, each of which takes a walk over all the stages */

typedef struct axis_class {
  struct axis_class *parent;
  bool broken;
  double work;      /* of the stages that have it */
  size_t results;   /* how many of the used results and of the assertions have it */
  int dim_plus_one; /* 1 + its dimension in the loop's space, or 0 if it is not parallel */
} axis_class;

typedef struct classes {
  plan_node *control;
  axis_class ***of; /* by region, then by value, then by axis */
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

static axis_class **classify_region(lower_plan *plan, const plan_region *region) {
  axis_class **of = RT_NEW(&plan->arena, axis_class *, region->function->value_count);
  for (size_t n = 0; n < region->function->nodes.count; n++) {
    const plan_node *linked = &region->nodes[n];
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

static const ir_function *function_of(const classes *c, size_t region) {
  return c->control->regions[region]->function;
}

static axis_class *parameter_axes(const classes *c, size_t region, size_t i) {
  return c->of[region][function_of(c, region)->parameters.items[i]->id];
}

static axis_class *result_axes(const classes *c, size_t region, size_t i) {
  return c->of[region][function_of(c, region)->results.items[i]->id];
}

static classes classify(lower_plan *plan, plan_node *control) {
  classes c = {control, RT_NEW(&plan->arena, axis_class **, control->region_count)};
  size_t last = control->region_count - 1;
  for (size_t b = 0; b <= last; b++) c.of[b] = classify_region(plan, control->regions[b]);
  const ir_function *body = function_of(&c, last);
  for (size_t b = 0; b < last; b++) {
    for (size_t i = 0; i < body->parameters.count; i++)
      unite_values(parameter_axes(&c, b, i), parameter_axes(&c, last, i),
                   body->parameters.items[i]);
    for (size_t i = 0; control->node->op->code == OP_CASE && i < body->results.count; i++)
      unite_values(result_axes(&c, b, i), result_axes(&c, last, i), body->results.items[i]);
  }
  for (size_t i = 0; i < body->results.count; i++) {
    const plan_value *old = replaced_parameter(control->regions[last], i);
    if (old) unite_values(c.of[last][old->value->id], result_axes(&c, last, i), old->value);
  }
  return c;
}

/* Sums each class's work, and breaks one that holds two axes of the same array. */
static void weigh_classes(const classes *c, size_t b) {
  const plan_region *region = c->control->regions[b];
  for (size_t v = 0; v < region->function->value_count; v++) {
    const plan_value *value = &region->values[v];
    for (int d = 0; d < ir_rank(value->value); d++) {
      axis_class *class = root_of(&c->of[b][v][d]);
      if (value->stage) class->work += value->stage->work;
      class->results += ir_code(value->value) == OP_ASSERT;
      for (int other = 0; other < d; other++)
        class->broken |= root_of(&c->of[b][v][other]) == class;
    }
  }
}

/* A class that could be a parallel dimension. */
typedef struct candidate {
  axis_class *class;
  ir_extent extent;
} candidate;

typedef struct candidates {
  candidate items[MOST_CLASSES + 1];
  size_t count;
} candidates;

/* Keeps the list in order of falling work. */
static void add_candidate(candidates *list, candidate added) {
  for (size_t i = 0; i < list->count; i++)
    if (list->items[i].class == added.class) return;
  size_t at = list->count;
  for (; at > 0 && list->items[at - 1].class->work < added.class->work; at--)
    list->items[at] = list->items[at - 1];
  list->items[at] = added;
  list->count += list->count < MOST_CLASSES;
}

/* A kernel does not run at all if an axis is empty, so a run-time dimension can be parallel only if
 * every result that is used has it, and every assertion. */
static candidates find_candidates(const lower_machine *machine, const classes *c) {
  const ir_node *node = c->control->node;
  size_t last = c->control->region_count - 1, used = 0;
  for (size_t b = 0; b <= last; b++) {
    weigh_classes(c, b);
    for (size_t n = 0; n < function_of(c, b)->nodes.count; n++)
      used += function_of(c, b)->nodes.items[n]->effects != 0;
  }
  for (size_t i = 0; i < node->result_count; i++) {
    used += c->control->is_used[i];
    for (int d = 0; d < ir_rank(&node->results[i]); d++)
      root_of(&result_axes(c, last, i)[d])->results += c->control->is_used[i];
  }
  candidates list = {0};
  for (size_t i = 0; i < node->result_count; i++)
    for (int d = 0; d < ir_rank(&node->results[i]); d++) {
      candidate one = {root_of(&result_axes(c, last, i)[d]), ir_extent_of(&node->results[i], d)};
      int64_t size = 0;
      bool suits = ir_extent_known(one.extent, &size)
                       ? size > 1 && size >= machine->threads.fewest_points
                       : one.class->results == used;
      if (suits && !one.class->broken) add_candidate(&list, one);
    }
  return list;
}

static const plan_link *links_of(lower_plan *plan, axis_class *axes, const ir_value *value) {
  plan_link *links = no_links(plan, value);
  for (int d = 0; d < ir_rank(value); d++) {
    int dim = root_of(&axes[d])->dim_plus_one - 1;
    links[d] = link_to(dim, dim != NO_AXIS);
  }
  return links;
}

static void label_stages(const classes *c, size_t b) {
  const plan_region *region = c->control->regions[b];
  for (size_t s = 0; s < region->stages.count; s++) {
    plan_stage *stage = region->stages.items[s];
    memset(stage->outer_dim, NO_AXIS, stage->node->space.count);
    for (size_t i = 0; i < stage_node(stage)->result_count; i++) {
      const ir_value *result = &stage_node(stage)->results[i];
      for (int d = 0; d < ir_rank(result); d++) {
        int dim = root_of(&c->of[b][result->id][d])->dim_plus_one - 1;
        if (dim != NO_AXIS) stage->outer_dim[stage->node->result_links[i][d].dim] = (int8_t)dim;
      }
    }
  }
}

/* Gives `control` a space of the candidates in `chosen`, and ties its stages and arrays to that. */
static void set_space(lower_plan *plan, const classes *c, const candidates *list, axis_set chosen,
                      plan_node *control) {
  const ir_node *node = control->node;
  ir_extent *extents = RT_NEW(&plan->arena, ir_extent, list->count);
  int count = 0;
  for (size_t i = 0; i < list->count; i++) {
    if (chosen & axis_bit((int)i)) extents[count++] = list->items[i].extent;
    list->items[i].class->dim_plus_one = chosen & axis_bit((int)i) ? count : 0;
  }
  control->space = (ir_extents){extents, (size_t)count};
  control->parallel = axis_bit(count) - 1;
  size_t last = control->region_count - 1, first_passed = node->op->code == OP_CASE;
  for (size_t b = 0; b <= last; b++) label_stages(c, b);
  for (size_t i = first_passed; i < node->operands.count; i++)
    control->operand_links[i] =
        links_of(plan, parameter_axes(c, last, i - first_passed), ir_operand(node, i));
  for (size_t i = 0; i < node->result_count; i++)
    control->result_links[i] = links_of(plan, result_axes(c, last, i), &node->results[i]);
}

static bool can_run_in_kernel(const lower_machine *machine, plan_node *control) {
  for (size_t b = 0; b < control->region_count; b++)
    for (size_t s = 0; s < control->regions[b]->stages.count; s++) {
      plan_method method = control->regions[b]->stages.items[s]->node->method;
      if (method != METHOD_LOOPS && method != METHOD_COLUMNS) return false;
    }
  return code_size(machine, &(plan_stage){.node = control}) <= machine->code.loop;
}

/* A result that lacks a parallel dimension is computed at every point, so each needs its own. */
static bool fits_in_tiles(const lower_machine *machine, plan_node *control, axis_set parallel) {
  plan_stage stage = {.node = control};
  for (size_t i = 0; i < control->node->result_count; i++)
    if (is_repeated(&stage, i, parallel) &&
        point_bytes(&stage, i, parallel) > (double)machine->tiles.one)
      return false;
  return region_tile_bytes(machine, control, parallel) <= (double)machine->tiles.all;
}

static estimate in_kernel(const lower_machine *machine, const plan_node *control,
                          axis_set parallel) {
  double points = points_on(control->space.items, parallel);
  return outline_estimate(machine, outline_regions(machine, control, parallel, points), points, 0);
}

/* Takes each dimension that makes the whole cheaper, or its tiles fit. Stages that lack it are
 * repeated at each of its positions, so arrays that are kept apart never multiply into one space.
 */
static axis_set choose_parallel(const lower_options *options, plan_node *control) {
  const lower_machine *machine = &options->machine;
  double most = machine->threads.most_repetition * outline_regions(machine, control, 0, 1).work;
  axis_set parallel = 0;
  for (int dim = 0; dim < (int)control->space.count; dim++) {
    axis_set more = parallel | axis_bit(dim);
    if (outline_regions(machine, control, more, points_on(control->space.items, more)).work > most)
      continue;
    estimate costs[] = {in_kernel(machine, control, more), in_kernel(machine, control, parallel)};
    if (!fits_in_tiles(machine, control, parallel) ||
        (fits_in_tiles(machine, control, more) && choose(options, costs, COUNT_OF(costs)) == 0))
      parallel = more;
  }
  return parallel;
}

static bool try_in_kernel(lower_plan *plan, plan_node *control) {
  const lower_machine *machine = plan_machine(plan);
  if (!can_run_in_kernel(machine, control)) return false;
  for (size_t b = 0; b < control->region_count; b++) find_in_place(machine, control->regions[b]);
  classes c = classify(plan, control);
  candidates list = find_candidates(machine, &c);
  set_space(plan, &c, &list, ~(axis_set)0, control);
  set_space(plan, &c, &list, choose_parallel(&plan->options, control), control);
  estimate costs[] = {in_kernel(machine, control, control->parallel),
                      estimate_from_entry_point(machine, control)};
  if (fits_in_tiles(machine, control, control->parallel) &&
      choose(&plan->options, costs, COUNT_OF(costs)) == 0)
    return true;
  set_space(plan, &c, &list, 0, control);
  return false;
}

static void find_all_stages(lower_plan *plan, plan_node *control) {
  for (size_t b = 0; b < control->region_count; b++)
    find_stages(plan, control->regions[b], roots_of(plan, control->regions[b]));
}

static bool is_region_of(const void *region, const void *function) {
  return ((const plan_region *)region)->function == function;
}

static void note_endless(plan_node *control) {
  for (size_t b = 0; b < control->region_count; b++)
    for (size_t s = 0; s < control->regions[b]->stages.count; s++)
      control->may_not_end |= control->regions[b]->stages.items[s]->node->may_not_end;
}

/* All calls of one function share its region, and so its kernels. */
static void plan_call(lower_plan *plan, plan_node *call) {
  const ir_function *callee = call->node->attrs->branches.items[0];
  uint64_t hash = rt_hash_word(0, (uintptr_t)callee);
  plan_region *region = rt_table_find(&plan->callees, hash, is_region_of, callee);
  if (!region) {
    region = create_region(plan, callee, false);
    find_stages(plan, region, callee->results);
    (void)rt_table_add(&plan->callees, &plan->arena, hash, region);
  }
  call->regions = RT_NEW(&plan->arena, plan_region *, 1);
  call->regions[call->region_count++] = region;
  call->trips = 1;
  note_endless(call);
}

void plan_control(lower_plan *plan, plan_node *control) {
  const ir_node *node = control->node;
  if (is_call(node)) {
    plan_call(plan, control);
    return;
  }
  bool loops = node->op->code == OP_WHILE;
  frit_computations bodies =
      loops ? FRIT_COMPUTATIONS(node->attrs->condition, node->attrs->body) : node->attrs->branches;
  count_trips(control, &plan->arena);
  control->region_count = bodies.count;
  control->regions = RT_NEW(&plan->arena, plan_region *, bodies.count);
  for (size_t b = 0; b < bodies.count; b++) {
    control->regions[b] = create_region(plan, bodies.items[b], node->attrs->apart);
    control->regions[b]->control = loops && b == 0 ? NULL : control;
  }
  find_replaced(plan, control);
  find_all_stages(plan, control);
  note_endless(control);
  if (!plan->options.fuse) return;
  ir_value **predicate = RT_NEW(&plan->arena, ir_value *, 1);
  *predicate = loops ? own_predicate(plan, node) : NULL;
  if (*predicate && (*predicate)->node->operands.count)
    find_stages(plan, control->regions[0], (frit_ops){predicate, 1});
  if (try_in_kernel(plan, control))
    control->method = METHOD_LOOPS;
  else
    find_all_stages(plan, control);
}
