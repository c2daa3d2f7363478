/* Loops. A counted loop is a while whose first carried value steps by 1 up to a fixed bound, the
 * form that the planner and reverse-mode differentiation recognise. */
#include "builder/composites.h"

#include <frit/control.h>
#include <inttypes.h>

/* Records the op on the lists in turn, and stores one result for each carried value. */
static void record_loop(const ir_op *op, frit_ops leading, frit_ops carried, frit_ops fixed,
                        const ir_attrs *attrs, frit_op *results) {
  frit_builder *builder = builder_of(leading.count ? leading : carried.count ? carried : fixed);
  if (attrs->body && attrs->body->results.count != carried.count)
    builder_reject(builder, op->name, "carries %zu values, but the body \"%s\" returns %zu",
                   carried.count, attrs->body->name, attrs->body->results.count);
  builder_record_n(builder, op, COMPOSE_JOIN(builder, leading, carried, fixed), attrs, results,
                   carried.count);
}

void frit_while(const frit_computation *condition, const frit_computation *body, frit_ops carried,
                frit_ops fixed, frit_op *results) {
  record_loop(&ir_ops[OP_WHILE], (frit_ops){0}, carried, fixed,
              &(ir_attrs){.condition = condition, .body = body}, results);
}

/* Records one step in `builder`, and gives the next carried values. */
typedef frit_ops step_fn(const ops_use *use, frit_builder *builder, frit_op i, frit_ops carried,
                         frit_ops fixed);

/* The while's operands are (i, carried..., count, fixed...). */
static void return_counted_loop(const ops_use *use, frit_op count, frit_ops carried, frit_ops fixed,
                                step_fn *step) {
  frit_builder *builder = use->builder;
  frit_op zero = frit_scalar_like(count, 0);
  frit_ops operands = COMPOSE_JOIN(builder, FRIT_OPS(zero), carried, FRIT_OPS(count), fixed);
  size_t count_at = 1 + carried.count;

  frit_builder *test = builder_child(builder, "more");
  frit_ops state = compose_parameters(test, operands);
  if (builder_ok(test)) {
    frit_op more = frit_less(state.items[0], state.items[count_at]);
    builder_return(test, FRIT_OPS(more));
  }
  const ir_function *condition = builder_close(builder, test);

  frit_builder *body = builder_child(builder, "step");
  state = compose_parameters(body, operands);
  if (builder_ok(body)) {
    frit_op i = state.items[0], next_i = frit_add(i, frit_scalar_like(i, 1));
    frit_ops next = step(use, body, i, compose_part(state, 1, count_at),
                         compose_part(state, count_at + 1, state.count));
    builder_return(body, COMPOSE_JOIN(body, FRIT_OPS(next_i), next));
  }
  ir_attrs attrs = {.condition = condition, .body = builder_close(builder, body)};

  frit_ops last =
      compose_results(builder, builder_record(builder, &ir_ops[OP_WHILE], operands, &attrs));
  if (builder_ok(builder)) builder_return(builder, compose_part(last, 1, last.count));
}

static frit_ops call_body(const ops_use *use, frit_builder *builder, frit_ops operands) {
  return compose_results(builder, builder_record(builder, &ir_ops[OP_CALL], operands,
                                                 &(ir_attrs){.expansion = use->attrs->body}));
}

/* The body takes one parameter for each operand, and its first results have the shapes of the
 * `carried` operands that start at `first`. */
static bool check_body(const ops_use *use, size_t first, uint64_t carried) {
  const ir_function *body = use->attrs->body;
  frit_op any = builder_poison(use->builder);
  size_t count = use->operands.count;
  if (!COMPOSE_REQUIRE(any, body->parameters.count == count,
                       "the body \"%s\" must take %zu parameters, not %zu", body->name, count,
                       body->parameters.count) ||
      !COMPOSE_REQUIRE(
          any, first <= count && carried <= count - first && carried <= body->results.count,
          "cannot carry %" PRId64 " values with %zu operands and a body that returns %zu",
          (int64_t)carried, count, body->results.count))
    return false;
  for (size_t i = 0; i < carried; i++) {
    frit_op before = ops_operand(use, first + i), after = body->results.items[i];
    if (!COMPOSE_REQUIRE(
            any, ir_shape_equal(before->shape, after->shape),
            "result %zu of the body \"%s\" must be %s, like the value it carries, not %s", i,
            body->name, COMPOSE_SHAPE(before), COMPOSE_SHAPE(after)))
      return false;
  }
  return true;
}

/* Operand `i`, without its first `dropped` axes, has the shape of the body's parameter. */
static bool check_parameter(const ops_use *use, size_t i, size_t dropped) {
  const ir_function *body = use->attrs->body;
  frit_op x = ops_operand(use, i), parameter = body->parameters.items[i];
  ir_shape given = x->shape;
  if (dropped) given.dims = ir_extents_part(given.dims, dropped, given.dims.count);
  return COMPOSE_REQUIRE(x, ir_shape_equal(given, parameter->shape),
                         "parameter %zu of the body \"%s\" must be %s, not %s", i, body->name,
                         ir_shape_text(given).text, COMPOSE_SHAPE(parameter));
}

static frit_ops step_for(const ops_use *use, frit_builder *builder, frit_op i, frit_ops carried,
                         frit_ops fixed) {
  return call_body(use, builder, COMPOSE_JOIN(builder, FRIT_OPS(i), carried, fixed));
}

void ops_expand_for(const ops_use *use) {
  if (!ops_has_body(use) || !check_body(use, 1, use->attrs->body->results.count)) return;
  frit_op count = ops_operand(use, 0);
  if (!COMPOSE_REQUIRE(count, !ir_rank(count) && ir_type_in(count->shape.type, IR_INTEGER),
                       "the count must be an integer scalar, got %s", COMPOSE_SHAPE(count)))
    return;
  for (size_t i = 0; i < use->operands.count; i++)
    if (!check_parameter(use, i, 0)) return;
  size_t fixed_at = 1 + use->attrs->body->results.count;
  return_counted_loop(use, count, compose_part(use->operands, 1, fixed_at),
                      compose_part(use->operands, fixed_at, use->operands.count), step_for);
}

void frit_for(frit_op count, const frit_computation *body, frit_ops carried, frit_ops fixed,
              frit_op *results) {
  record_loop(&ops_for.op, FRIT_OPS(count), carried, fixed, &(ir_attrs){.body = body}, results);
}

static bool is_sequence(const ops_use *use, size_t i) {
  return i >= (size_t)use->attrs->count &&
         ir_rank(ops_operand(use, i)) == ir_rank(use->attrs->body->parameters.items[i]) + 1;
}

/* The first sequence, once every operand is found to fit. */
static frit_op check_inputs(const ops_use *use) {
  frit_op first = NULL;
  for (size_t i = 0; i < use->operands.count; i++) {
    frit_op x = ops_operand(use, i);
    if (!check_parameter(use, i, is_sequence(use, i))) return NULL;
    if (!is_sequence(use, i)) continue;
    if (!first) first = x;
    if (!COMPOSE_REQUIRE(x, ir_extent_equal(ir_extent_of(x, 0), ir_extent_of(first, 0)),
                         "the sequences %s and %s differ in length", COMPOSE_SHAPE(first),
                         COMPOSE_SHAPE(x)))
      return NULL;
  }
  if (!first)
    builder_reject(use->builder, NULL,
                   "needs a sequence: an input with one axis more than the body's parameter");
  return first;
}

static frit_op length_of(frit_builder *builder, frit_op sequence) {
  ir_extent length = ir_extent_of(sequence, 0);
  if (ir_is_runtime(length)) return compose_size(builder, IR_EXTENTS(length));
  return frit_scalar_int(builder, compose_index_type(length), ir_fixed_size(length));
}

static ir_extent_list stacked_dims(ir_extent length, frit_op x) {
  return ir_extents_join(IR_EXTENTS(length), x->shape.dims);
}

/* The start indices of slice `i` of `sequence`, in `room`. */
static frit_ops slice_starts(frit_op sequence, frit_op i, frit_op *room) {
  frit_op zero = frit_scalar_like(i, 0);
  for (int axis = 0; axis < ir_rank(sequence); axis++) room[axis] = axis ? zero : i;
  return (frit_ops){room, sequence->shape.dims.count};
}

/* The loop carries the stacked outputs after the body's own carried values. */
static frit_ops step_scan(const ops_use *use, frit_builder *builder, frit_op i, frit_ops carried,
                          frit_ops inputs) {
  size_t own = (size_t)use->attrs->count;
  frit_op starts[FRIT_MAX_RANK];
  if (use->attrs->reverse) {
    frit_op length = length_of(builder, check_inputs(use));
    i = frit_subtract(frit_subtract(length, frit_scalar_like(i, 1)), i);
  }
  frit_op *slices = builder_array(builder, inputs.count, sizeof(frit_op));
  for (size_t j = 0; slices && j < inputs.count; j++) {
    slices[j] = inputs.items[j];
    if (!is_sequence(use, own + j)) continue;
    frit_op parameter = use->attrs->body->parameters.items[own + j];
    ir_extent_list sizes = stacked_dims(ir_fixed(1), parameter);
    frit_op slice = compose_dynamic_slice(slices[j], slice_starts(slices[j], i, starts),
                                          ir_extents_view(&sizes));
    slices[j] = compose_reshape(slice, parameter->shape.dims);
  }
  frit_ops given = call_body(
      use, builder, COMPOSE_JOIN(builder, compose_part(carried, 0, own), {slices, inputs.count}));
  frit_op *next = builder_array(builder, given.count, sizeof(frit_op));
  for (size_t j = 0; next && j < given.count; j++) {
    next[j] = given.items[j];
    if (j < own) continue;
    ir_extent_list sizes = stacked_dims(ir_fixed(1), next[j]);
    frit_op slice = compose_reshape(next[j], ir_extents_view(&sizes));
    next[j] = frit_dynamic_update_slice(carried.items[j], slice,
                                        slice_starts(carried.items[j], i, starts));
  }
  return (frit_ops){next, given.count};
}

void ops_expand_scan(const ops_use *use) {
  if (!ops_has_body(use) || !check_body(use, 0, (uint64_t)use->attrs->count)) return;
  frit_op sequence = check_inputs(use);
  size_t own = (size_t)use->attrs->count;
  frit_ops results = use->attrs->body->results;
  frit_op *carried = builder_array(use->builder, results.count, sizeof(frit_op));
  if (!sequence || !carried) return;
  for (size_t i = 0; i < results.count; i++) {
    ir_extent_list dims = stacked_dims(ir_extent_of(sequence, 0), results.items[i]);
    carried[i] = i < own ? ops_operand(use, i)
                         : compose_full(use->builder, results.items[i]->shape.type,
                                        ir_extents_view(&dims), 0);
  }
  /* An empty sequence has no slice to take, even in a step that never runs. */
  if (ir_extent_is(ir_extent_of(sequence, 0), 0))
    builder_return(use->builder, (frit_ops){carried, results.count});
  else
    return_counted_loop(use, length_of(use->builder, sequence), (frit_ops){carried, results.count},
                        compose_part(use->operands, own, use->operands.count), step_scan);
}

void frit_scan(const frit_computation *body, frit_ops carried, frit_ops inputs, bool reverse,
               frit_op *results, size_t result_count) {
  frit_builder *builder = builder_of(inputs.count ? inputs : carried);
  builder_record_n(builder, &ops_scan.op, COMPOSE_JOIN(builder, carried, inputs),
                   &(ir_attrs){.count = (int64_t)carried.count, .reverse = reverse, .body = body},
                   results, result_count);
}
