/* The transpose of a counted loop.
 *
 * On the way out the loop saves, before each step, only the carried values that the step's
 * transpose depends on; of a large one, only what it reads. On the way back each step computes the
 * rest again from those.
 *
 * With a known count, the values of step t are item t of a stack. Otherwise no array can hold every
 * step, and they go to item popcount(t). Whatever step has been reached, the stack then holds the
 * steps that are it with its lowest bits cleared. So the step before it can be had by running on
 * from the last of those, and going back over n steps takes n log2(n) / 2 more. */
#include "builder/transform/arrays.h"
#include "builder/transform/effects.h"
#include "builder/transform/flow.h"
#include "builder/transform/loops.h"
#include "builder/transform/readings.h"
#include "builder/transform/transpose.h"
#include "ir/facts.h"

enum {
  CHECKPOINTS = 48,     /* enough for 2^48 steps */
  LEAST_READ_STATE = 32 /* elements; a smaller array is saved whole */
};

/* Past this size, saving every step gives way to checkpoints. */
static const double max_stack_bytes = 1 << 30;

typedef struct loop_plan {
  const ir_node *loop;
  frit_ops operands;
  /* Each operand is one of these three. */
  const bool *linear, *changing, *steady;
  const bool *saved; /* among the changing ones */
  frit_ops steady_values;

  ir_trips trips;
  bool checkpoints;
  const ir_function *step_back; /* (changing, cotangents of the linear, steady) -> cotangents */
  const bool *readings;         /* its values that are saved too, by id; or NULL */
  frit_op count;
  frit_ops stacks; /* of the saved values, then of the readings */
} loop_plan;

static loop_plan *plan_loop(const walk *at) {
  workspace *w = at->w;
  const ir_node *loop = at->node;
  size_t total = loop->operands.count;
  bool *linear = marks_not(w, marks_present(w, at->operands), total);
  const bool *reached = flow_results(w, FLOW_VALUES, loop, linear);
  bool *changing = marks_new(w, total, false), *steady = marks_new(w, total, false);
  for (size_t i = 0; i < total; i++) {
    if (i < loop->result_count) linear[i] = reached[i];
    changing[i] = !linear[i] && ir_loop_changes(loop, i);
    steady[i] = !linear[i] && !changing[i];
  }
  loop_plan *plan = RT_NEW(&w->arena, loop_plan, 1);
  *plan = (loop_plan){loop,
                      at->operands,
                      linear,
                      changing,
                      steady,
                      marks_new(w, total, false),
                      .steady_values = values_pick(w, at->operands, steady)};
  return plan;
}

/* The arguments of the loop's condition or body. */
static frit_ops arguments_of(workspace *w, const loop_plan *plan, frit_ops changing,
                             frit_ops steady) {
  frit_ops some = values_place(w, values_none(w, plan->operands.count), plan->changing, changing);
  return values_place(w, some, plan->steady, steady);
}

static frit_ops known_results(workspace *w, frit_builder *builder, const ir_function *function,
                              frit_ops arguments) {
  return walk_results(&transpose_record(w, builder, function, arguments, false)->known);
}

static frit_ops saved_among(workspace *w, const loop_plan *plan, frit_ops changing) {
  return values_pick(w, arguments_of(w, plan, changing, plan->steady_values), plan->saved);
}

static const ir_function *record_step_back(workspace *w, const loop_plan *plan) {
  const ir_function *body = without_effects(w, plan->loop->attrs->body);
  frit_ops like = ir_parameters(body), changing = values_pick(w, like, plan->changing);
  region r =
      region_open(w, body->name, values_join(w, changing, values_pick(w, like, plan->linear)),
                  plan->steady_values);
  frit_ops arguments = arguments_of(w, plan, values_before(r.varying, changing.count), r.fixed);
  const tape *t = transpose_record(w, r.builder, body, arguments, true);
  /* A carried value's cotangent is that of the step's result. A fixed one's is a running sum. */
  frit_ops none = values_none(w, like.count);
  frit_ops given = values_place(w, none, plan->linear, values_from(r.varying, changing.count));
  size_t carried = body->results.count;
  frit_ops sums =
      transpose_return(t, values_before(given, carried),
                       values_join(w, values_before(none, carried), values_from(given, carried)));
  return region_close(w, &r, values_or_zeros(w, r.builder, sums, like, plan->linear));
}

static bool is_induction(const loop_plan *plan, size_t i, int64_t *stride) {
  return plan->changing[i] && ir_loop_stride(plan->loop, plan->operands, i, stride);
}

static double bytes_of(ir_shape shape) {
  double bytes = (double)frit_type_size(shape.type);
  for (size_t i = 0; i < shape.dims.count; i++)
    bytes *= (double)ir_extent_or(shape.dims.items[i], 1);
  return bytes;
}

/* Drops what can be computed from the step's number, and gives the bytes of one step. */
static double save_only(workspace *w, loop_plan *plan, const bool *needed) {
  bool *saved = marks_and(w, needed, plan->changing, plan->operands.count);
  double bytes = 0;
  for (size_t i = 0; i < plan->operands.count; i++) {
    int64_t stride = 0;
    saved[i] = saved[i] && !is_induction(plan, i, &stride);
    if (saved[i]) bytes += bytes_of(ir_operand(plan->loop, i)->shape);
  }
  plan->saved = saved;
  return bytes;
}

/* Replaces what it can of `needed` by readings, if all steps then fit in stacks. */
static bool save_readings(workspace *w, loop_plan *plan, const bool *needed) {
  const ir_function *back = plan->step_back;
  size_t total = plan->operands.count, changing = marks_count(plan->changing, total);
  bool *late = marks_new(w, back->parameters.count, false), *whole = marks_new(w, total, false);
  bool *readings = marks_new(w, back->value_count, false), any = false;
  for (size_t i = 0; i < marks_count(plan->linear, total); i++) late[changing + i] = true;
  for (size_t i = 0, next = 0; i < total; next += plan->changing[i++]) {
    whole[i] = needed[i] && (ir_nominal_size(ir_operand(plan->loop, i)) < LEAST_READ_STATE ||
                             !find_readings(w, back, next, late, readings));
    any |= needed[i] && !whole[i];
  }
  double bytes = save_only(w, plan, whole);
  frit_ops values = marked_values(w, back, readings);
  for (size_t i = 0; i < values.count; i++) bytes += bytes_of(values.items[i]->shape);
  if (!any || plan->trips.most < 0 || bytes * (double)plan->trips.most > max_stack_bytes)
    return false;
  plan->readings = readings;
  return true;
}

static void plan_saving(workspace *w, loop_plan *plan) {
  plan->trips = ir_trip_count(plan->loop, plan->operands, &w->arena);
  if (!plan->trips.counted)
    workspace_fail(w, FRIT_ERROR_UNSUPPORTED, plan->loop,
                   "reverse mode needs a counted loop, but the condition \"%s\" does not compare a "
                   "counter that has a fixed step with a fixed bound; forward mode takes any loop",
                   plan->loop->attrs->condition->name);
  const ir_function *back = plan->step_back = record_step_back(w, plan);
  const bool *used = flow_into(w, FLOW_VALUES, back, marks_new(w, back->results.count, true));
  bool *needed = marks_new(w, plan->operands.count, false);
  for (size_t i = 0, next = 0; i < plan->operands.count; i++)
    needed[i] = plan->changing[i] && used[back->parameters.items[next++]->id];
  if (save_readings(w, plan, needed)) return;
  double bytes = save_only(w, plan, needed);
  int64_t most = plan->trips.most;
  plan->checkpoints =
      most < 0 ? bytes > 0 : most > CHECKPOINTS && bytes * (double)most > max_stack_bytes;
  /* To run on from a checkpoint takes everything that the needed values come from. */
  if (plan->checkpoints) save_only(w, plan, flow_operands(w, FLOW_VALUES, plan->loop, needed));
}

static frit_op slot_of(const loop_plan *plan, frit_op step) {
  return plan->checkpoints ? frit_popcount(step) : step;
}

static frit_ops write_stacks(workspace *w, const loop_plan *plan, frit_ops stacks, frit_op step,
                             frit_ops saved) {
  frit_op *items = values_new(w, stacks.count);
  for (size_t i = 0; i < stacks.count; i++)
    items[i] = stack_write(w, stacks.items[i], slot_of(plan, step), saved.items[i]);
  return (frit_ops){items, stacks.count};
}

static frit_ops read_stacks(workspace *w, const loop_plan *plan, frit_ops stacks, frit_op step) {
  frit_op *items = values_new(w, stacks.count);
  for (size_t i = 0; i < stacks.count; i++)
    items[i] = stack_read(w, stacks.items[i], slot_of(plan, step));
  return (frit_ops){items, stacks.count};
}

/* What the outward loop carries besides the changing values: the count, and the stacks. */
static frit_ops new_stacks(workspace *w, frit_builder *builder, const loop_plan *plan) {
  int64_t most = plan->trips.most > 0 ? plan->trips.most : 1;
  frit_ops saved = values_pick(w, plan->operands, plan->saved);
  if (plan->readings)
    saved = values_join(w, saved, marked_values(w, plan->step_back, plan->readings));
  frit_op *items = values_new(w, 1 + saved.count);
  items[0] = index_constant(builder, 0);
  for (size_t i = 0; i < saved.count; i++)
    items[1 + i] =
        stack_new(builder, ir_fixed(plan->checkpoints ? CHECKPOINTS : most), saved.items[i]->shape);
  workspace_check(w, builder);
  return (frit_ops){items, 1 + saved.count};
}

static const ir_function *outward_body(workspace *w, const loop_plan *plan, frit_ops changing,
                                       frit_ops extra) {
  const ir_function *body = plan->loop->attrs->body;
  region r = region_open(w, body->name, values_join(w, changing, extra), plan->steady_values);
  changing = values_before(r.varying, changing.count);
  frit_ops next = known_results(w, r.builder, body, arguments_of(w, plan, changing, r.fixed));
  next = values_pick(w, next, plan->changing);
  if (!extra.count) return region_close(w, &r, next);
  frit_op step = r.varying.items[changing.count];
  frit_ops saved = saved_among(w, plan, changing);
  if (plan->readings) {
    frit_ops unread = values_or_zeros(w, r.builder, values_none(w, plan->operands.count),
                                      plan->loop->operands, plan->linear);
    frit_ops arguments = values_join(w, values_join(w, changing, unread), r.fixed);
    saved = values_join(w, saved,
                        record_readings(w, r.builder, plan->step_back, arguments, plan->readings));
  }
  frit_ops stacks = write_stacks(w, plan, values_from(r.varying, changing.count + 1), step, saved);
  next = values_join(w, next, FRIT_OPS(frit_add(step, index_constant(r.builder, 1))));
  return region_close(w, &r, values_join(w, next, stacks));
}

frit_ops transpose_record_loop(const walk *at, void **note) {
  workspace *w = at->w;
  loop_plan *plan = plan_loop(at);
  frit_ops changing = values_pick(w, at->operands, plan->changing), extra = {0};
  if (note) {
    *note = plan;
    plan_saving(w, plan);
    extra = new_stacks(w, at->builder, plan);
  }
  frit_ops carried = values_join(w, changing, extra);
  const ir_function *condition = at->node->attrs->condition;
  region test = region_open(w, condition->name, carried, plan->steady_values);
  frit_ops arguments =
      arguments_of(w, plan, values_before(test.varying, changing.count), test.fixed);
  frit_ops more = known_results(w, test.builder, condition, arguments);
  if (!more.items[0]) transpose_refuse(w, at->node);
  ir_attrs attrs = {.condition = region_close(w, &test, more)};
  attrs.body = outward_body(w, plan, changing, extra);
  frit_ops last =
      record_op(w, at->builder, at->node->op, values_join(w, carried, plan->steady_values), &attrs);
  if (note) {
    plan->count = plan->trips.exact ? index_constant(at->builder, plan->trips.most)
                                    : last.items[changing.count];
    plan->stacks = values_from(last, changing.count + 1);
  }
  frit_ops results =
      arguments_of(w, plan, values_before(last, changing.count), plan->steady_values);
  return values_before(results, at->node->result_count);
}

/* The changing values before `step`. Those that nothing needs are zeros. */
static frit_ops state_at(workspace *w, const loop_plan *plan, frit_op step, frit_ops saved,
                         frit_ops first) {
  frit_builder *builder = frit_op_builder(step);
  size_t total = plan->operands.count;
  first = values_place(w, values_none(w, total), plan->changing, first);
  frit_op *state = values_new(w, total);
  for (size_t i = 0, next = 0; i < total; i++) {
    int64_t stride = 0;
    if (plan->saved[i]) state[i] = saved.items[next++];
    if (!is_induction(plan, i, &stride)) continue;
    frit_type type = first.items[i]->shape.type;
    state[i] = frit_add(first.items[i], frit_multiply(compose_as(step, type),
                                                      frit_scalar_int(builder, type, stride)));
  }
  return values_or_zeros(w, builder, (frit_ops){state, total}, plan->operands, plan->changing);
}

/* The loops on the way back take the first changing values, and then the steady ones. */
static size_t changing_count(const loop_plan *plan) {
  return marks_count(plan->changing, plan->operands.count);
}

/* Brings the checkpoints from those of the step after `step` to those of `step`. */
static frit_ops replay(workspace *w, const loop_plan *plan, frit_op step, frit_ops stacks,
                       frit_ops fixed) {
  frit_op from = frit_and(step, frit_add(step, frit_scalar_like(step, 1)));
  repeat loop = repeat_open(w, from, step, stacks, fixed);
  frit_ops state = state_at(w, plan, loop.index, read_stacks(w, plan, loop.carried, loop.index),
                            values_before(loop.fixed, changing_count(plan)));
  frit_ops next =
      known_results(w, loop.body.builder, without_effects(w, plan->loop->attrs->body),
                    arguments_of(w, plan, state, values_from(loop.fixed, changing_count(plan))));
  frit_op after = frit_add(loop.index, frit_scalar_like(loop.index, 1));
  return repeat_close(
      w, &loop, write_stacks(w, plan, loop.carried, after, values_pick(w, next, plan->saved)));
}

/* A value that the loop does not change starts from the sum that it has so far. */
static frit_ops first_cotangents(const transpose_step *s, const loop_plan *plan) {
  frit_op *items = values_new(s->w, s->x.count);
  for (size_t i = 0; i < s->x.count; i++)
    if (plan->linear[i])
      items[i] = sparse_add(i < s->ct.count ? s->ct.items[i] : NULL,
                            ir_loop_changes(s->node, i) ? NULL : transpose_take(s, i));
  return values_or_zeros(s->w, s->builder, (frit_ops){items, s->x.count}, s->node->operands,
                         plan->linear);
}

void transpose_return_loop(const transpose_step *s, const void *note) {
  workspace *w = s->w;
  const loop_plan *plan = note;
  frit_ops cotangents = first_cotangents(s, plan), none = {0};
  frit_ops inputs = values_join(w, values_pick(w, s->x, plan->changing), plan->steady_values);
  frit_ops fixed = values_join(w, FRIT_OPS(plan->count), inputs);
  repeat loop = repeat_open(w, index_constant(s->builder, 0), plan->count,
                            values_join(w, cotangents, plan->checkpoints ? plan->stacks : none),
                            values_join(w, fixed, plan->checkpoints ? none : plan->stacks));
  frit_op last = frit_subtract(loop.fixed.items[0], index_constant(loop.body.builder, 1));
  frit_op step = frit_subtract(last, loop.index);
  inputs = compose_part(loop.fixed, 1, fixed.count);
  frit_ops stacks = plan->checkpoints
                        ? replay(w, plan, step, values_from(loop.carried, cotangents.count), inputs)
                        : values_from(loop.fixed, fixed.count);
  frit_ops saved = read_stacks(w, plan, stacks, step);
  frit_ops state = state_at(w, plan, step, saved, values_before(inputs, changing_count(plan)));
  frit_ops arguments = values_join(w, state, values_before(loop.carried, cotangents.count));
  arguments = values_join(w, arguments, values_from(inputs, state.count));
  frit_ops known = values_from(saved, marks_count(plan->saved, plan->operands.count));
  frit_ops next = plan->readings ? record_with_readings(w, loop.body.builder, plan->step_back,
                                                        arguments, plan->readings, known)
                                 : record_inline(w, loop.body.builder, plan->step_back, arguments);
  frit_ops sums = repeat_close(w, &loop, values_join(w, next, plan->checkpoints ? stacks : none));
  sums = values_place(w, values_none(w, s->x.count), plan->linear, sums);
  for (size_t i = 0; i < sums.count; i++) transpose_give(s, i, sums.items[i]);
}
