/* Forward mode: which rule each op has, and the rules of ops that run other code. */
#include "builder/transform/forward.h"

#include "builder/composites.h"
#include "builder/transform/flow.h"

static duals operands_of(const forward_step *s) {
  size_t count = s->node->operands.count;
  return (duals){{s->x, count}, {s->dx, count}};
}

static void set_results(const forward_step *s, duals results) {
  for (size_t i = 0; i < s->node->result_count; i++) {
    s->y[i] = results.values.items[i];
    s->dy[i] = results.tangents.items[i];
  }
}

void forward_through(const forward_step *s, const ir_function *function) {
  set_results(s, forward_inline(s->w, s->builder, function, operands_of(s), s->wanted));
}

frit_op forward_tangent(const forward_step *s, size_t i) {
  return s->dx[i] ? s->dx[i] : frit_zeros_like(s->x[i]);
}

void forward_linear(const forward_step *s) {
  size_t count = s->node->operands.count;
  frit_op *operands = values_new(s->w, count);
  for (size_t i = 0; i < count; i++)
    operands[i] = ir_type_in(s->x[i]->shape.type, IR_INEXACT) ? forward_tangent(s, i) : s->x[i];
  s->dy[0] = builder_apply(s->node->op, (frit_ops){operands, count}, s->node->attrs);
}

/* Loops and branches pass values in one list: the values, then the tangents of the marked ones. */

static frit_ops pack(workspace *w, frit_builder *builder, duals all, const bool *marks) {
  return values_join(w, all.values, values_or_zeros(w, builder, all.tangents, all.values, marks));
}

static duals unpack(workspace *w, frit_ops packed, const bool *marks, size_t count) {
  return (duals){values_before(packed, count),
                 values_place(w, values_none(w, count), marks, values_from(packed, count))};
}

static duals part(duals all, size_t begin, size_t end) {
  return (duals){values_from(values_before(all.values, end), begin),
                 values_from(values_before(all.tangents, end), begin)};
}

static duals unpack_loop(workspace *w, const ir_node *loop, const region *r, const bool *active) {
  size_t count = loop->result_count;
  duals carried = unpack(w, r->varying, active, count);
  duals fixed = unpack(w, r->fixed, active + count, loop->operands.count - count);
  return (duals){values_join(w, carried.values, fixed.values),
                 values_join(w, carried.tangents, fixed.tangents)};
}

/* A tangent is carried if at some step it may be nonzero, and may matter. */
static void forward_while(const forward_step *s) {
  workspace *w = s->w;
  const ir_node *loop = s->node;
  size_t count = loop->result_count, total = loop->operands.count;
  duals operands = operands_of(s);
  bool *active = marks_present(w, operands.tangents);
  const bool *varied = flow_results(w, FLOW_DERIVATIVES, loop, active);
  const bool *useful = flow_operands(w, FLOW_DERIVATIVES, loop, s->wanted);
  for (size_t i = 0; i < total; i++) active[i] = useful[i] && (i < count ? varied : active)[i];
  frit_ops carried = pack(w, s->builder, part(operands, 0, count), active);
  frit_ops fixed = pack(w, s->builder, part(operands, count, total), active + count);

  region test = region_open(w, loop->attrs->condition->name, carried, fixed);
  frit_ops more = record_inline(w, test.builder, loop->attrs->condition,
                                unpack_loop(w, loop, &test, active).values);
  ir_attrs attrs = {.condition = region_close(w, &test, more)};
  region body = region_open(w, loop->attrs->body->name, carried, fixed);
  duals next = forward_inline(w, body.builder, loop->attrs->body,
                              unpack_loop(w, loop, &body, active), active);
  attrs.body = region_close(w, &body, pack(w, body.builder, next, active));
  frit_ops results = record_op(w, s->builder, loop->op, values_join(w, carried, fixed), &attrs);
  set_results(s, unpack(w, results, active, count));
}

static void forward_case(const forward_step *s) {
  workspace *w = s->w;
  size_t count = s->node->result_count, total = s->node->operands.count;
  const bool *present = marks_present(w, operands_of(s).tangents);
  const bool *active =
      marks_and(w, flow_results(w, FLOW_DERIVATIVES, s->node, present), s->wanted, count);
  frit_ops operands = pack(w, s->builder, operands_of(s), present);
  frit_computations old = s->node->attrs->branches;
  const ir_function **branches = RT_NEW(&w->arena, const ir_function *, old.count);
  for (size_t k = 0; k < old.count; k++) {
    region r = region_open(w, old.items[k]->name, (frit_ops){0}, values_from(operands, 1));
    duals results = forward_inline(w, r.builder, old.items[k],
                                   unpack(w, r.parameters, present + 1, total - 1), active);
    branches[k] = region_close(w, &r, pack(w, r.builder, results, active));
  }
  ir_attrs attrs = {.branches = {branches, old.count}};
  set_results(s, unpack(w, record_op(w, s->builder, s->node->op, operands, &attrs), active, count));
}

static void forward_custom_call(const forward_step *s) {
  const ir_attrs *attrs = s->node->attrs;
  duals inputs = part(operands_of(s), 0, s->node->operands.count - s->node->result_count);
  if (!attrs->derivative)
    workspace_fail(s->w, FRIT_ERROR_UNSUPPORTED, s->node,
                   "cannot differentiate \"%s\": it was recorded without a derivative",
                   attrs->target);
  frit_ops arguments = pack(s->w, s->builder, inputs, marks_new(s->w, inputs.values.count, true));
  frit_ops tangents = record_inline(s->w, s->builder, attrs->derivative, arguments);
  for (size_t i = 0; i < tangents.count; i++) s->dy[i] = tangents.items[i];
}

#define NO_OPERAND {.why_zero = "it has no operand"}
#define STEPS {.why_zero = "it is constant between its jumps"}
#define BITS {.why_zero = "it works on bits"}
#define TEST {.why_zero = "it gives bools"}
#define RULE(name) {.apply = forward_##name}
#define WIDE(name) {.apply = forward_##name, .widens = true}

// clang-format off
static forward_rule primitive_rule(ir_opcode code) {
  switch (code) {
  case OP_PARAMETER: case OP_CONSTANT: case OP_IOTA: case OP_SIZE: return (forward_rule)NO_OPERAND;
  case OP_SIGN: case OP_FLOOR: case OP_CEIL: case OP_ROUND: case OP_ROUND_EVEN:
  return (forward_rule)STEPS;
  case OP_NOT: case OP_AND: case OP_OR: case OP_XOR: case OP_POPCOUNT: case OP_LEADING_ZEROS:
  case OP_BITCAST: case OP_SHIFT_LEFT: case OP_SHIFT_RIGHT_LOGICAL: case OP_SHIFT_RIGHT_ARITHMETIC:
  case OP_ROTATE_LEFT: case OP_ROTATE_RIGHT: return (forward_rule)BITS;
  case OP_EQUAL: case OP_NOT_EQUAL: case OP_LESS: case OP_LESS_EQUAL: case OP_GREATER:
  case OP_GREATER_EQUAL: case OP_ASSERT: return (forward_rule)TEST;
  case OP_NEGATE: case OP_REAL: case OP_IMAG: case OP_CONVERT: case OP_COMPLEX: case OP_SELECT:
  case OP_WITH_LAYOUT: case OP_BROADCAST_IN_DIM: case OP_RESHAPE: case OP_TRANSPOSE: case OP_SLICE:
  case OP_REVERSE: case OP_DIAGONAL: case OP_WINDOWS: case OP_PAD: case OP_CONCATENATE:
  case OP_DYNAMIC_SLICE: case OP_GATHER: case OP_DYNAMIC_UPDATE_SLICE:
  return (forward_rule)RULE(linear);
  case OP_ADD: return (forward_rule)RULE(add);
  case OP_SUBTRACT: return (forward_rule)RULE(subtract);
  case OP_MULTIPLY: case OP_DOT_GENERAL: return (forward_rule)RULE(bilinear);
  case OP_DIVIDE: return (forward_rule)WIDE(divide);
  case OP_MINIMUM: case OP_MAXIMUM: return (forward_rule)RULE(extremum);
  case OP_ABS: return (forward_rule)RULE(abs);
  case OP_REMAINDER: return (forward_rule)WIDE(remainder);
  case OP_POWER: return (forward_rule)WIDE(power);
  case OP_ATAN2: return (forward_rule)WIDE(atan2);
  case OP_FMA: return (forward_rule)WIDE(fma);
  case OP_SQRT: case OP_RSQRT: case OP_CBRT: case OP_EXP: case OP_EXPM1: case OP_LOGISTIC:
  case OP_SIN: case OP_COS: case OP_TAN: case OP_ASIN: case OP_ACOS: case OP_ATAN: case OP_SINH:
  case OP_COSH: case OP_TANH: case OP_ASINH: case OP_ACOSH: case OP_ATANH: case OP_ERF:
  case OP_ERFC: case OP_LGAMMA: case OP_EXP2: case OP_LOG2: return (forward_rule)WIDE(function);
  case OP_LOG: return (forward_rule)RULE(log);
  case OP_LOG1P: return (forward_rule)WIDE(log1p);
  case OP_SCATTER: return (forward_rule)RULE(scatter);
  case OP_REDUCE: return (forward_rule)RULE(reduce);
  case OP_CUMULATIVE: return (forward_rule)RULE(cumulative);
  case OP_SORT: return (forward_rule)RULE(sort);
  case OP_QR: return (forward_rule)RULE(qr);
  case OP_HOUSEHOLDER_PRODUCT: return (forward_rule)RULE(householder_product);
  case OP_LU: return (forward_rule)RULE(lu);
  case OP_CHOLESKY: return (forward_rule)RULE(cholesky);
  case OP_SUBSTITUTE: return (forward_rule)RULE(substitute);
  case OP_EIGH: return (forward_rule)RULE(eigh);
  case OP_SVD: return (forward_rule)RULE(svd);
  case OP_WHILE: return (forward_rule)RULE(while);
  case OP_CASE: return (forward_rule)RULE(case);
  case OP_CUSTOM_CALL: return (forward_rule)RULE(custom_call);
  case OP_CALL: case OP_COUNT: break;
  }
  return (forward_rule){0};
}
// clang-format on

#define PARTS {0}
#define AS_REAL {.as_real = true}
#define ZERO {.why_zero = "that is what it is for"}

static const forward_rule composite_rules[COMPOSITE_COUNT] = {
#define COMPOSITE(name, arity, results, types, batching, derivative, attrs) derivative,
#include "builder/composites.def"
};

forward_rule forward_rule_of(const ir_op *op) {
  if (!ir_is_composite(op)) return primitive_rule(op->code);
  forward_rule rule = composite_rules[composite_of(op)->id];
  return rule.as_real ? primitive_rule(composite_real_form(op)->code) : rule;
}

/* Applies a rule to the node in f32. The op itself computes half floats that way, so its result is
 * the same. */
static void forward_widened(const forward_step *s, forward_fn *apply) {
  size_t count = s->node->operands.count;
  frit_op *x = values_new(s->w, count), *dx = values_new(s->w, count);
  for (size_t i = 0; i < count; i++) {
    x[i] = compose_widen(s->x[i]);
    dx[i] = s->dx[i] ? compose_widen(s->dx[i]) : NULL;
  }
  ir_attrs attrs = *s->node->attrs;
  attrs.expansion = NULL;
  forward_step wide = *s;
  wide.x = x;
  wide.dx = dx;
  s->y[0] = record_op(s->w, s->builder, s->node->op, (frit_ops){x, count}, &attrs).items[0];
  apply(&wide);
  s->y[0] = compose_as(s->y[0], s->x[0]->shape.type);
  if (s->dy[0]) s->dy[0] = compose_as(s->dy[0], s->x[0]->shape.type);
}

/* Plain calls are always inlined, so that a loop's counter can be seen. */
static void forward_node(const forward_step *s) {
  const ir_node *node = s->node;
  duals operands = operands_of(s);
  bool active = marks_count(marks_present(s->w, operands.tangents), node->operands.count) &&
                marks_count(s->wanted, node->result_count);
  forward_rule rule = active ? forward_rule_of(node->op) : (forward_rule){0};
  if (node->op == &ir_ops[OP_CALL] || (active && !rule.apply && !rule.why_zero)) {
    forward_through(s, node->attrs->expansion);
    return;
  }
  if (rule.apply && (node->op->code == OP_WHILE || node->op->code == OP_CASE)) {
    rule.apply(s); /* which gives the values too, and so has the effects once */
    return;
  }
  frit_ops results =
      rule.apply && node->op->code == OP_CALL
          ? record_afresh(s->w, s->builder, node, operands.values, *node->attrs, IR_SCALAR)
          : record_op(s->w, s->builder, node->op, operands.values, node->attrs);
  for (size_t i = 0; i < results.count; i++) s->y[i] = results.items[i];
  if (rule.widens && ir_type_in(s->x[0]->shape.type, IR_HALF_FLOAT))
    forward_widened(s, rule.apply);
  else if (rule.apply)
    rule.apply(s);
}

duals forward_inline(workspace *w, frit_builder *builder, const ir_function *function,
                     duals arguments, const bool *wanted) {
  const bool *useful = flow_into(w, FLOW_DERIVATIVES, function, wanted);
  frit_op *tangents = values_new(w, function->value_count);
  values_write(tangents, ir_parameters(function), arguments.tangents);
  walk at = walk_begin(w, builder, function, arguments.values);
  while (walk_next(&at)) {
    frit_ops results = values_results(w, at.node);
    forward_step s = {.w = w,
                      .builder = builder,
                      .node = at.node,
                      .x = at.operands.items,
                      .dx = values_read(w, tangents, at.node->operands).items,
                      .y = values_new(w, results.count),
                      .dy = values_new(w, results.count),
                      .wanted = marks_read(w, useful, results),
                      .values = at.table,
                      .tangents = tangents};
    forward_node(&s);
    walk_set(&at, (frit_ops){s.y, results.count});
    for (size_t i = 0; i < results.count; i++)
      if (s.wanted[i]) tangents[results.items[i]->id] = s.dy[i];
  }
  return (duals){walk_results(&at), values_read(w, tangents, function->results)};
}
