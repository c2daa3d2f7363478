/* The generator's loops, branches and calls, whose bodies are random programs too. */
#include "builder/ops/compose.h"
#include "tests/differential/scope.h"

enum { MOST_OPERANDS = 6, MOST_TRIPS = 7 };

static size_t pick_operands(scope *s, value *operands, size_t count, need quality) {
  for (size_t i = 0; i < count; i++) operands[i] = pick(s, IR_ANY, 0, quality);
  return count;
}

static frit_ops ops_of(const value *values, size_t count) {
  frit_op *ops = test_allocate(count, sizeof *ops);
  for (size_t i = 0; i < count; i++) ops[i] = values[i].op;
  return (frit_ops){ops, count};
}

/* An exact value with the shape of `like`. It mostly depends on the scope's last exact value, even
 * if that has another shape, so that the body's steps matter. */
static frit_op result_like(scope *s, value like) {
  frit_op base = obtain(s, type_of(like), dims_of(like), NEED_EXACT).op;
  if (chance(s, 30) || (is_smooth(s) && !ir_type_in(type_of(like), IR_INEXACT))) return base;
  value late = pick(s, IR_ORDERED, 0, NEED_EXACT);
  frit_dims from = dims_of(late), to = dims_of(like);
  if (!ir_dims_equal(from, to)) {
    int64_t shared = from.count && to.count && from.items[0] == to.items[0];
    ir_list kept = ir_list_range(0, shared), folded = ir_list_range(shared, (int64_t)from.count);
    frit_op summary = is_smooth(s) ? frit_sum(tame(late, false).op, ir_view(&folded))
                                   : frit_sum(frit_convert(late.op, FRIT_I32), ir_view(&folded));
    late.op = frit_broadcast_in_dim(summary, to, ir_view(&kept));
  }
  return frit_add(base, frit_convert(late.op, type_of(like)));
}

/* Operand 0 counts trips up to the last operand. Both may be arrays, as when a loop is mapped over
 * a batch: then it runs while any example does, and those that are done keep their state. */
static frit_op is_running(const scope *body, size_t count) {
  return frit_less(body->values[0].op, body->values[count - 1].op);
}

static frit_op while_running(frit_op running, frit_op next, frit_op state) {
  frit_dims batch = frit_op_shape(running).dims, dims = frit_op_shape(state).dims;
  if (!batch.count || !dims.count || dims.items[0] != batch.items[0]) return next;
  return frit_select(frit_broadcast_in_dim(running, dims, FRIT_DIMS(0)), next, state);
}

static const frit_computation *loop_body(scope *s, const value *operands, size_t carried,
                                         size_t count) {
  scope *body = open_body(s, "trip", operands, count);
  take_steps(body, draw(s, 0, 5));
  frit_op results[MOST_OPERANDS], running = is_running(body, count);
  for (size_t i = 0; i < carried; i++) {
    value state = body->values[i];
    frit_op next = i ? result_like(body, state) : frit_add(state.op, frit_scalar_like(state.op, 1));
    results[i] = while_running(running, next, state.op);
  }
  return close_body(s, body, (frit_ops){results, carried});
}

void step_while(scope *s) {
  value operands[MOST_OPERANDS];
  size_t carried = 1 + pick_operands(s, operands + 1, (size_t)draw(s, 1, 2), NEED_EXACT);
  size_t count =
      carried + pick_operands(s, operands + carried, (size_t)draw(s, 0, 2), NEED_ANY) + 1;
  frit_dims batch = {dims_of(operands[1]).items, rank_of(operands[1]) && chance(s, 35)};
  frit_op trips = frit_full(s->builder, FRIT_I32, batch, s->depth ? 3 : MOST_TRIPS);
  if (batch.count || chance(s, 50))
    trips = frit_and(trips, obtain(s, FRIT_I32, batch, NEED_EXACT).op);
  operands[0] = exact(frit_full(s->builder, FRIT_I32, batch, 0));
  operands[count - 1] = exact(trips);
  for (size_t i = 1; i < carried; i++) operands[i] = exact(operands[i].op); /* bounds do not last */
  const frit_computation *body = loop_body(s, operands, carried, count);
  scope *test = open_body(s, "running", operands, count);
  frit_op running = is_running(test, count), results[MOST_OPERANDS];
  if (batch.count) running = frit_any(running, FRIT_DIMS(0));
  frit_while(close_body(s, test, FRIT_OPS(running)), body, ops_of(operands, carried),
             ops_of(operands + carried, count - carried), results);
  for (size_t i = chance(s, 80); i < carried; i++) offer(s, exact(results[i]));
}

void step_case(scope *s) {
  enum { MOST_BRANCHES = 3 };
  value operands[MOST_OPERANDS];
  size_t count = pick_operands(s, operands, (size_t)draw(s, 1, 3), NEED_ANY);
  size_t branch_count = (size_t)draw(s, 1, MOST_BRANCHES),
         result_count = (size_t)draw(s, 1, (int64_t)count);
  const frit_computation *branches[MOST_BRANCHES];
  frit_op results[MOST_OPERANDS];
  for (size_t i = 0; i < branch_count; i++) {
    scope *body = open_body(s, "branch", operands, count);
    take_steps(body, draw(s, 0, 3));
    for (size_t k = 0; k < result_count; k++) results[k] = result_like(body, operands[k]);
    branches[i] = close_body(s, body, (frit_ops){results, result_count});
  }
  frit_op index = frit_convert(obtain_indices(s, FRIT_SCALAR, (int64_t)branch_count), FRIT_I32);
  frit_case(index, (frit_computations){branches, branch_count}, ops_of(operands, count), results,
            result_count);
  for (size_t k = 0; k < result_count; k++) offer(s, exact(results[k]));
}

void step_call(scope *s) {
  value operands[MOST_OPERANDS];
  size_t count = pick_operands(s, operands, (size_t)draw(s, 1, 3), NEED_ANY);
  scope *body = open_body(s, "callee", operands, count);
  take_steps(body, draw(s, 1, 4));
  value last = body->values[body->count - 1];
  frit_op result = NULL;
  const frit_computation *callee = close_body(s, body, FRIT_OPS(last.op));
  frit_ops arguments = ops_of(operands, count);
  bool is_apart = chance(s, 40);
  if (!is_apart) frit_call(s->builder, callee, arguments, &result, 1);
  for (int64_t branch = is_apart ? draw(s, 0, 1) : -1; branch >= 0; branch--) {
    frit_ops index = FRIT_OPS(frit_scalar_int(s->builder, FRIT_I32, branch));
    builder_record_n(s->builder, &ir_ops[OP_CASE], COMPOSE_JOIN(s->builder, index, arguments),
                     &(ir_attrs){.apart = true, .branches = {&callee, 1}}, &result, 1);
    if (branch) offer(s, moved(result, last));
  }
  offer(s, moved(result, last));
}
