/* For each op, which dimension of its space drives each axis of its operands and results. */
#include "lower/fuse/steps.h"

/* With run-time extents, a group ends where the products are the same formula. Failing that it
 * takes all the rest, but for any last axes that the two share. */
static void end_open_group(ir_extents from, ir_extents to, reshape_group *g) {
  for (g->from_end = g->from + 1; g->from_end <= from.count; g->from_end++) {
    ir_extent have = ir_extents_product(ir_extents_part(from, g->from, g->from_end)),
              need = ir_fixed(1);
    for (g->to_end = g->to; g->to_end < to.count && ir_extent_is_valid(have);) {
      need = ir_product(need, to.items[g->to_end++]);
      if (ir_extent_equal(have, need)) return;
    }
  }
  g->from_end = from.count;
  g->to_end = to.count;
  while (g->from_end > g->from + 1 && g->to_end > g->to + 1 &&
         ir_extent_equal(from.items[g->from_end - 1], to.items[g->to_end - 1])) {
    g->from_end--;
    g->to_end--;
  }
}

bool next_reshape_group(ir_extents from, ir_extents to, reshape_group *group) {
  size_t i = group->from_end, j = group->to_end;
  while (i < from.count && ir_extent_is(from.items[i], 1)) i++;
  while (j < to.count && ir_extent_is(to.items[j], 1)) j++;
  if (i == from.count || j == to.count) return false;
  *group = (reshape_group){i, i + 1, j, j + 1};
  if (!ir_extents_fixed(ir_extents_part(from, i, from.count)) ||
      !ir_extents_fixed(ir_extents_part(to, j, to.count))) {
    end_open_group(from, to, group);
    return true;
  }
  for (int64_t have = ir_fixed_size(from.items[i]), need = ir_fixed_size(to.items[j]);
       have != need && (have < need ? group->from_end < from.count : group->to_end < to.count);) {
    if (have < need)
      have *= ir_fixed_size(from.items[group->from_end++]);
    else
      need *= ir_fixed_size(to.items[group->to_end++]);
  }
  return true;
}

index_layout index_layout_of(const ir_attrs *attrs, int operand_rank, int rank) {
  index_layout layout;
  int window = 0, indices = 0;
  for (int d = 0; d < rank; d++) {
    if (ir_dims_has(attrs->window_axes, d)) {
      while (window < operand_rank && (ir_dims_has(attrs->collapsed_axes, window) ||
                                       ir_dims_has(attrs->operand_batch, window)))
        window++;
      layout.operand_axis[d] = (int8_t)window++;
      layout.indices_axis[d] = NO_AXIS;
      continue;
    }
    indices += indices == attrs->index_axis;
    int batch = ir_dims_find(attrs->index_batch, indices);
    layout.operand_axis[d] = (int8_t)(batch < 0 ? NO_AXIS : attrs->operand_batch.items[batch]);
    layout.indices_axis[d] = (int8_t)indices++;
  }
  return layout;
}

plan_link *no_links(lower_plan *plan, const ir_value *value) {
  plan_link *links = RT_NEW(&plan->arena, plan_link, value->shape.dims.count);
  for (int d = 0; d < ir_rank(value); d++) links[d].dim = NO_AXIS;
  return links;
}

/* Ties the leading axes to the same dimensions, exactly where the extents agree. */
static void link_in_order(plan_link *links, const ir_value *value, ir_extents space) {
  for (int d = 0; d < ir_rank(value) && d < (int)space.count; d++)
    links[d] = link_to(d, ir_extent_equal(ir_extent_of(value, d), space.items[d]));
}

static void loosen(plan_link *links, frit_dims axes) {
  for (size_t i = 0; i < axes.count; i++) links[axes.items[i]].exact = false;
}

static void link_view(const ir_node *node, plan_link *links) {
  const ir_value *x = ir_operand(node, 0), *result = node->results;
  const int64_t *axes = node->attrs->axes.items;
  switch (node->op->code) {
  case OP_BROADCAST_IN_DIM:
    for (int d = 0; d < ir_rank(x); d++)
      if (ir_extent_equal(ir_extent_of(x, d), ir_extent_of(result, axes[d])))
        links[d] = link_to(axes[d], true);
    break;
  case OP_TRANSPOSE:
    for (int d = 0; d < ir_rank(x); d++) links[axes[d]] = link_to(d, true);
    break;
  case OP_RESHAPE:
    for (reshape_group g = {0};
         !ir_is_empty(x) && next_reshape_group(x->shape.dims, result->shape.dims, &g);) {
      links[g.from_end - 1] =
          link_to((int64_t)g.to_end - 1,
                  g.from_end - g.from == 1 && g.to_end - g.to == 1 &&
                      ir_extent_equal(x->shape.dims.items[g.from], result->shape.dims.items[g.to]));
      for (size_t d = g.from; d < g.from_end; d++)
        links[d].drivers = axis_bit((int)g.to_end) - axis_bit((int)g.to);
    }
    break;
  case OP_DIAGONAL:
    for (int d = 0; d < ir_rank(x); d++)
      links[d] = link_to(d == axes[1] ? axes[0] : d - (d > axes[1]), true);
    break;
  default:
    link_in_order(links, x, result->shape.dims);
    loosen(links, node->attrs->axes); /* a reverse or windows moves these */
    for (size_t i = 0; i < node->attrs->axes.count; i++)
      links[axes[i]].step =
          link_step(node->op->code == OP_REVERSE ? -1 : node->attrs->strides.items[i]);
    for (int d = 0; node->op->code == OP_SLICE && d < ir_rank(x); d++)
      links[d].step = link_step(node->attrs->strides.items[d]);
    for (size_t i = 0; node->op->code == OP_WINDOWS && i < node->attrs->axes.count; i++)
      links[axes[i]].drivers |= axis_bit(ir_rank(x) + (int)i);
  }
}

static void link_pad(const ir_node *node, plan_link *links) {
  for (int d = 0; d < ir_rank(node->results); d++)
    links[d].exact &=
        ir_extent_is(node->attrs->low.items[d], 0) && ir_extent_is(node->attrs->high.items[d], 0);
}

/* The axis whose position an integer array follows, give or take a constant and apart from its
 * ends; or NO_AXIS. */
static int followed_axis(const ir_value *x) {
  enum { DEEPEST = 12 };
  const ir_node *node = x->node;
  for (int depth = 0; depth < DEEPEST; depth++) {
    ir_opcode code = node->op->code;
    if (code == OP_IOTA) return (int)node->attrs->axis;
    if (code == OP_BROADCAST_IN_DIM && ir_code(ir_operand(node, 0)) != code) {
      int axis = depth ? NO_AXIS : followed_axis(ir_operand(node, 0));
      return axis == NO_AXIS ? NO_AXIS : (int)node->attrs->axes.items[axis];
    }
    bool shifts =
        (code == OP_ADD || code == OP_MINIMUM || code == OP_MAXIMUM || code == OP_REMAINDER) &&
        ir_splat_element(ir_operand(node, 1));
    if (!shifts && code != OP_CONVERT && code != OP_SELECT) return NO_AXIS;
    node = ir_operand(node, code == OP_SELECT ? 2 : 0)->node;
  }
  return NO_AXIS;
}

static void link_gather(const ir_node *node, plan_link **links) {
  const ir_value *x = ir_operand(node, 0), *result = node->results;
  index_layout layout = index_layout_of(node->attrs, ir_rank(x), ir_rank(result));
  for (int d = 0; d < ir_rank(result); d++) {
    int from = (int)layout.operand_axis[d];
    if (from != NO_AXIS)
      links[0][from] = link_to(d, ir_extent_equal(ir_extent_of(x, from), ir_extent_of(result, d)));
    if (layout.indices_axis[d] != NO_AXIS) links[1][layout.indices_axis[d]] = link_to(d, true);
  }
  for (int d = 0; d < ir_rank(result); d++)
    for (size_t i = 0; layout.indices_axis[d] != NO_AXIS && i < node->attrs->index_map.count; i++)
      links[0][node->attrs->index_map.items[i]].drivers |= axis_bit(d);
  int followed = node->attrs->index_map.count == 1 ? followed_axis(ir_operand(node, 1)) : NO_AXIS;
  for (int d = 0; followed != NO_AXIS && d < ir_rank(result); d++) {
    plan_link *indexed = &links[0][node->attrs->index_map.items[0]];
    if (layout.indices_axis[d] == followed && indexed->dim == NO_AXIS) *indexed = link_to(d, false);
  }
}

static axis_set link_scatter(const lower_machine *machine, const ir_node *node, plan_link **links) {
  size_t count = node->result_count;
  const ir_value *x = node->results, *updates = ir_operand(node, count + 1);
  index_layout layout = index_layout_of(node->attrs, ir_rank(x), ir_rank(updates));
  axis_set parallel = 0;
  for (size_t i = 0; i < count; i++) link_in_order(links[i], x, x->shape.dims);
  for (int d = 0; d < ir_rank(updates); d++) {
    int to = (int)layout.operand_axis[d];
    if (to == NO_AXIS) continue;
    plan_link link = link_to(to, ir_extent_equal(ir_extent_of(x, to), ir_extent_of(updates, d)));
    /* The few elements of a short window share their index, and often much of their value. */
    bool is_short = layout.indices_axis[d] == NO_AXIS &&
                    ir_extent_or(ir_extent_of(x, to), INT64_MAX) < machine->lanes.square;
    if (link.exact && !is_short) parallel |= axis_bit(to);
    if (layout.indices_axis[d] != NO_AXIS) links[count][layout.indices_axis[d]] = link;
    for (size_t i = 0; i < count; i++) links[count + 1 + i][d] = link;
  }
  return parallel;
}

/* No dimension of the updates tells where in the result they go. */
static void link_disjoint(lower_plan *plan, plan_node *scatter, plan_link **links) {
  const ir_node *node = scatter->node;
  const ir_value *updates = ir_operand(node, 2);
  index_layout layout = index_layout_of(node->attrs, ir_rank(node->results), ir_rank(updates));
  scatter->space = updates->shape.dims;
  scatter->parallel = axis_bit(0);
  scatter->result_links[0] = no_links(plan, node->results);
  link_in_order(links[2], updates, scatter->space);
  for (int d = 0; d < ir_rank(updates); d++)
    if (layout.indices_axis[d] != NO_AXIS) links[1][layout.indices_axis[d]] = link_to(d, true);
}

typedef RT_VECTOR(ir_extent) growing_space;

static plan_link add_dim(lower_plan *plan, growing_space *space, ir_extent extent) {
  (void)RT_PUSH(&plan->arena, space, extent);
  return link_to((int64_t)space->count - 1, true);
}

static ir_extents link_reduce(lower_plan *plan, const ir_node *node, plan_link **links) {
  const ir_value *x = ir_operand(node, 0);
  growing_space space = {0};
  for (int folded = 0; folded < 2; folded++)
    for (int d = 0; d < ir_rank(x); d++) {
      if (ir_dims_has(node->attrs->axes, d) != folded) continue;
      plan_link link = add_dim(plan, &space, ir_extent_of(x, d));
      for (size_t i = 0; i < node->result_count; i++) links[i][d] = link;
    }
  return (ir_extents){space.items, space.count};
}

static ir_extents link_dot(lower_plan *plan, const ir_node *node, plan_link **links) {
  const ir_attrs *attrs = node->attrs;
  frit_dims batch[] = {attrs->lhs_batch, attrs->rhs_batch};
  frit_dims contract[] = {attrs->lhs_contract, attrs->rhs_contract};
  const ir_value *lhs = ir_operand(node, 0);
  growing_space space = {0};
  for (size_t i = 0; i < batch[0].count; i++)
    links[0][batch[0].items[i]] = links[1][batch[1].items[i]] =
        add_dim(plan, &space, ir_extent_of(lhs, batch[0].items[i]));
  for (size_t side = 0; side < 2; side++)
    for (int d = 0; d < ir_rank(ir_operand(node, side)); d++)
      if (!ir_dims_has(batch[side], d) && !ir_dims_has(contract[side], d))
        links[side][d] = add_dim(plan, &space, ir_extent_of(ir_operand(node, side), d));
  for (size_t i = 0; i < contract[0].count; i++)
    links[0][contract[0].items[i]] = links[1][contract[1].items[i]] =
        add_dim(plan, &space, ir_extent_of(lhs, contract[0].items[i]));
  return (ir_extents){space.items, space.count};
}

static void link_operands(lower_plan *plan, plan_node *linked, plan_link **links) {
  const ir_node *node = linked->node;
  if (node->op->class == IR_CLASS_VIEW) {
    link_view(node, links[0]);
    return;
  }
  if (linked->method == METHOD_DISJOINT) {
    link_disjoint(plan, linked, links);
    return;
  }
  switch (node->op->code) {
  case OP_GATHER: link_gather(node, links); return;
  case OP_SCATTER: linked->parallel = link_scatter(plan_machine(plan), node, links); return;
  case OP_REDUCE: linked->space = link_reduce(plan, node, links); return;
  case OP_DOT_GENERAL: linked->space = link_dot(plan, node, links); return;
  default: break;
  }
  for (size_t i = 0; i < node->operands.count; i++)
    link_in_order(links[i], ir_operand(node, i), linked->space);
  if (node->op->code == OP_PAD) link_pad(node, links[0]);
  if (node->op->class == IR_CLASS_SEQUENCE) linked->parallel &= ~axis_bit((int)node->attrs->axis);
  for (int d = 0; node->op->code == OP_DYNAMIC_UPDATE_SLICE && d < (int)linked->space.count; d++)
    if (!links[1][d].exact) linked->parallel &= ~axis_bit(d);
}

void link_node(lower_plan *plan, plan_node *linked) {
  const ir_node *node = linked->node;
  plan_link **operands = RT_NEW(&plan->arena, plan_link *, node->operands.count);
  plan_link **results = RT_NEW(&plan->arena, plan_link *, node->result_count);
  for (size_t i = 0; i < node->operands.count; i++)
    operands[i] = no_links(plan, ir_operand(node, i));
  ir_extents space = node->results->shape.dims;
  if (node->op->class == IR_CLASS_MATRIX) space.count = ir_operand(node, 0)->shape.dims.count - 2;
  if (node->op->class == IR_CLASS_CONTROL) space.count = 0;
  for (size_t i = 0; i < node->result_count; i++) {
    results[i] = no_links(plan, &node->results[i]);
    link_in_order(results[i], &node->results[i], space);
  }
  linked->space = space;
  linked->parallel = axis_bit((int)space.count) - 1;
  linked->operand_links = (const plan_link **)operands;
  linked->result_links = (const plan_link **)results;
  link_operands(plan, linked, operands);
}
