/* Batching a function, with its loops, branches, custom calls and effects. */
#include "builder/transform/batch.h"

#include "builder/transform/arrays.h"
#include "builder/transform/flow.h"
#include "builder/transform/loops.h"

#include <frit/transform.h>

static bool is_batched(const ir_value *value, const ir_value *example) {
  return ir_rank(value) > ir_rank(example);
}

frit_op batch_stretch(frit_op value, const ir_value *example, ir_extents batch) {
  if (!batch.count || is_batched(value, example)) return value;
  ir_extent_list dims = ir_extents_join(batch, example->shape.dims);
  return compose_broadcast(value, ir_extents_view(&dims));
}

static frit_ops stretch_marked(workspace *w, frit_ops values, frit_ops examples, ir_extents batch,
                               const bool *marks) {
  frit_op *items = values_new(w, values.count);
  for (size_t i = 0; i < values.count; i++) {
    items[i] =
        marks[i] ? batch_stretch(values.items[i], examples.items[i], batch) : values.items[i];
    workspace_check(w, frit_op_builder(items[i]));
  }
  return (frit_ops){items, values.count};
}

frit_ops batch_operands(const batch_step *s, size_t count) {
  bool *marks = marks_new(s->w, s->x.count, false);
  for (size_t i = 0; i < count; i++) marks[i] = true;
  return stretch_marked(s->w, s->x, s->node->operands, s->batch, marks);
}

frit_ops batch_map(workspace *w, frit_builder *builder, const ir_function *function,
                   ir_extents batch, frit_ops arguments) {
  return stretch_marked(w, batch_inline(w, builder, function, batch, arguments), function->results,
                        batch, marks_new(w, function->results.count, true));
}

/* Picks by one bool for each example, between two batched values. */
static frit_op choose(frit_op flags, frit_op on_true, frit_op on_false) {
  return frit_select(compose_broadcast_in_dim(flags, on_true->shape.dims, frit_all_axes(flags)),
                     on_true, on_false);
}

/* batch_inline for code whose results matter only to the examples that are `active`. */
static frit_ops inline_where(const batch_step *s, frit_op active, const ir_function *function,
                             frit_ops arguments) {
  workspace *w = s->w;
  region r = region_open(w, function->name, ir_parameters(function), (frit_ops){0});
  frit_op flag = frit_parameter(r.builder, "active", FRIT_BOOL, FRIT_SCALAR);
  function = region_close(w, &r, loop_guard(w, r.builder, function, r.parameters, flag));
  return batch_inline(w, frit_op_builder(active), function, s->batch,
                      values_join(w, arguments, FRIT_OPS(active)));
}

/* When the condition differs between examples, the loop runs until the last ends, and those that
 * have ended keep their values. */
static frit_ops batch_while(const batch_step *s) {
  workspace *w = s->w;
  const ir_attrs *old = s->node->attrs;
  const bool *batched = flow_results(w, FLOW_VALUES, s->node, s->batched);
  frit_ops operands = stretch_marked(w, s->x, s->node->operands, s->batch, batched);
  frit_ops carried = values_before(operands, s->node->result_count);
  frit_ops fixed = values_from(operands, carried.count);

  region test = region_open(w, old->condition->name, carried, fixed);
  frit_op more = batch_inline(w, test.builder, old->condition, s->batch, test.parameters).items[0];
  bool per_example = ir_rank(more);
  if (per_example) more = compose_fold(OP_OR, more, frit_all_axes(more));
  ir_attrs attrs = {.condition = region_close(w, &test, FRIT_OPS(more))};

  region body = region_open(w, old->body->name, carried, fixed);
  if (per_example)
    more = batch_inline(w, body.builder, old->condition, s->batch, body.parameters).items[0];
  frit_ops next = per_example ? inline_where(s, more, old->body, body.parameters)
                              : batch_inline(w, body.builder, old->body, s->batch, body.parameters);
  next = stretch_marked(w, next, old->body->results, s->batch, batched);
  frit_op *kept = values_new(w, next.count);
  for (size_t i = 0; i < next.count; i++)
    kept[i] = per_example && ir_loop_changes(s->node, i)
                  ? choose(more, next.items[i], body.varying.items[i])
                  : next.items[i];
  attrs.body = region_close(w, &body, (frit_ops){kept, next.count});
  return record_op(w, s->builder, s->node->op, operands, &attrs);
}

/* The operands of a branch, such that a NaN in its derivative stays with the examples that do not
 * take it. A shared array is left alone, as this would copy it for each example. */
static frit_ops branch_operands(const batch_step *s, frit_op taken) {
  frit_op *items = values_new(s->w, s->x.count);
  for (size_t i = 1; i < s->x.count; i++) {
    const ir_value *example = ir_operand(s->node, i);
    items[i] = s->x.items[i];
    if (!ir_type_in(example->shape.type, IR_INEXACT) || (!s->batched[i] && ir_rank(example)))
      continue;
    items[i] = batch_stretch(items[i], example, s->batch);
    items[i] = choose(taken, items[i], frit_stop_gradient(items[i]));
  }
  return (frit_ops){items + 1, s->x.count - 1};
}

static frit_ops run_every_branch(const batch_step *s) {
  workspace *w = s->w;
  frit_computations branches = s->node->attrs->branches;
  frit_op index = frit_bitcast(s->x.items[0], FRIT_U32); /* negative is out of range too */
  frit_ops examples = values_results(w, s->node);
  frit_op *results = values_new(w, examples.count);
  for (size_t k = branches.count; k-- > 0;) {
    bool is_last = k == branches.count - 1;
    frit_op taken =
        (is_last ? frit_greater_equal : frit_equal)(index, frit_scalar_like(index, (double)k));
    frit_ops own = inline_where(s, taken, branches.items[k], branch_operands(s, taken));
    for (size_t i = 0; i < own.count; i++) {
      frit_op value = batch_stretch(own.items[i], examples.items[i], s->batch);
      results[i] = is_last ? value : choose(taken, value, results[i]);
    }
  }
  return (frit_ops){results, examples.count};
}

static frit_ops batch_case(const batch_step *s) {
  if (s->batched[0]) return run_every_branch(s);
  workspace *w = s->w;
  frit_computations old = s->node->attrs->branches;
  const bool *batched = flow_results(w, FLOW_VALUES, s->node, s->batched);
  const ir_function **branches = RT_NEW(&w->arena, const ir_function *, old.count);
  for (size_t k = 0; k < old.count; k++) {
    region r = region_open(w, old.items[k]->name, (frit_ops){0}, values_from(s->x, 1));
    frit_ops results = batch_inline(w, r.builder, old.items[k], s->batch, r.parameters);
    branches[k] =
        region_close(w, &r, stretch_marked(w, results, old.items[k]->results, s->batch, batched));
  }
  return record_op(w, s->builder, s->node->op, s->x,
                   &(ir_attrs){.branches = {branches, old.count}});
}

/* Runs the node on one example after another, with a loop for each axis of the batch. */
static frit_ops one_by_one(const batch_step *s) {
  workspace *w = s->w;
  if (!s->batch.count) return record_op(w, s->builder, s->node->op, s->x, s->node->attrs);
  ir_extent count = s->batch.items[0];
  batch_step inner = *s;
  inner.batch = ir_extents_part(s->batch, 1, s->batch.count);
  frit_op *stacks = values_new(w, s->node->result_count);
  frit_ops results = {stacks, s->node->result_count};
  for (size_t i = 0; i < results.count; i++) {
    ir_extent_list dims = ir_extents_join(inner.batch, s->node->results[i].shape.dims);
    stacks[i] = stack_new(
        s->builder, count,
        (ir_shape){.type = s->node->results[i].shape.type, .dims = ir_extents_view(&dims)});
  }
  if (ir_extent_is(count, 0)) return results;

  frit_op end = ir_is_runtime(count) ? compose_size(s->builder, IR_EXTENTS(count))
                                     : index_constant(s->builder, ir_fixed_size(count));
  repeat loop = repeat_open(w, index_constant(s->builder, 0), end, results, s->x);
  frit_op *operands = values_new(w, s->x.count);
  for (size_t i = 0; i < s->x.count; i++)
    operands[i] =
        s->batched[i] ? stack_read(w, loop.fixed.items[i], loop.index) : loop.fixed.items[i];
  inner.builder = loop.body.builder;
  inner.x = (frit_ops){operands, s->x.count};
  workspace_check(w, inner.builder);
  frit_ops one = one_by_one(&inner);
  for (size_t i = 0; i < one.count; i++)
    stacks[i] = stack_write(w, loop.carried.items[i], loop.index, one.items[i]);
  return repeat_close(w, &loop, results);
}

/* The host's function knows only one example, and must not be called for one that does not reach
 * it.
 */
static bool needs_each_example(const batch_step *s) {
  if (s->node->op->code == OP_CUSTOM_CALL) return true;
  if (!(s->node->effects & IR_CALLS_HOST)) return false;
  if (s->node->op->code != OP_WHILE) return s->node->op->code == OP_CASE && s->batched[0];
  const ir_function *condition = s->node->attrs->condition;
  const bool *batched = flow_results(s->w, FLOW_VALUES, s->node, s->batched);
  return flow_from(s->w, FLOW_VALUES, condition, batched)[condition->results.items[0]->id];
}

/* Results that the examples share are taken from the operands, as flow.c expects. */
static frit_ops each_example(const batch_step *s) {
  frit_ops results = one_by_one(s);
  if (s->node->op->code != OP_WHILE) return results;
  const bool *batched = flow_results(s->w, FLOW_VALUES, s->node, s->batched);
  return values_place(s->w, values_before(s->x, results.count), batched,
                      values_pick(s->w, results, batched));
}

/* In a batch of none, not even a shared value is looked at. */
static frit_ops batch_assert(const batch_step *s) {
  record_op(s->w, s->builder, s->node->op, batch_operands(s, 1), s->node->attrs);
  return s->x;
}

static frit_ops batch_node(const batch_step *s) {
  const ir_node *node = s->node;
  if (!marks_count(s->batched, s->x.count) && !flow_starts_at(s->w, node))
    return record_op(s->w, s->builder, node->op, s->x, node->attrs);
  frit_ops values = values_join(s->w, node->operands, values_results(s->w, node));
  for (size_t i = 0; i < values.count; i++)
    if (values.items[i]->shape.dims.count + s->batch.count > FRIT_MAX_RANK)
      workspace_fail(s->w, FRIT_ERROR_LIMIT, node, "a batch of %s is past the rank limit of %d",
                     ir_shape_text(values.items[i]->shape).text, FRIT_MAX_RANK);
  if (needs_each_example(s)) return each_example(s);
  switch (node->op->code) {
  case OP_WHILE: return batch_while(s);
  case OP_CASE: return batch_case(s);
  case OP_ASSERT: return batch_assert(s);
  case OP_CALL: return batch_call(s);
  default: return batch_primitive(s);
  }
}

frit_ops batch_inline(workspace *w, frit_builder *builder, const ir_function *function,
                      ir_extents batch, frit_ops arguments) {
  walk at = walk_begin(w, builder, function, arguments);
  while (walk_next(&at)) {
    bool *batched = marks_new(w, at.operands.count, false);
    for (size_t i = 0; i < at.operands.count; i++)
      batched[i] = is_batched(at.operands.items[i], ir_operand(at.node, i));
    walk_set(&at, batch_node(&(batch_step){w, builder, at.node, batch, at.operands, batched}));
  }
  return walk_results(&at);
}
