/* Rules for calls, loops and branches, and the closing of regions into functions. */
#include "builder/stablehlo/translate.h"

#include <frit/control.h>
#include <inttypes.h>

static hlo_value *inputs(const hlo_frame *f) {
  hlo_value *values = RT_NEW(f->arena, hlo_value, f->operands.count);
  for (size_t i = 0; i < f->operands.count; i++) values[i] = *hlo_input(f, f->op, i);
  return values;
}

static hlo_value as_parameter(const hlo_frame *inner, hlo_value outer) {
  ir_shape shape = outer.op->shape;
  return (hlo_value){
      .op = frit_parameter(inner->builder, NULL, shape.type, ir_extents_to_api(shape.dims)),
      .terms = outer.terms};
}

void hlo_set_arguments(hlo_frame *inner, const hlo_region *region, const hlo_value *arguments,
                       size_t count) {
  if (count != region->arguments.count)
    hlo_reject(inner, FRIT_ERROR_SHAPE, "passes %zu arguments to a body that takes %" PRIu32, count,
               region->arguments.count);
  for (size_t i = 0; i < count; i++) {
    size_t slot = region->arguments.first + i;
    ir_shape declared = *inner->function->shapes.items[slot];
    if (!hlo_shape_fits(arguments[i].op->shape, declared))
      hlo_reject(inner, FRIT_ERROR_SHAPE, "passes %s as argument %zu, which is declared as %s",
                 ir_shape_text(arguments[i].op->shape).text, i, ir_shape_text(declared).text);
    inner->values[slot] = arguments[i];
  }
}

static void declare_parameters(hlo_frame *inner, const hlo_region *region,
                               const hlo_value *arguments, size_t count) {
  hlo_set_arguments(inner, region, arguments, count);
  for (size_t i = 0; i < count; i++)
    inner->values[region->arguments.first + i] = as_parameter(inner, arguments[i]);
}

/* Regions */

frit_ops hlo_captured(const hlo_frame *f) {
  frit_op *items = RT_NEW(f->arena, frit_op, f->op->captures.count);
  size_t count = 0;
  for (size_t i = 0; i < f->op->captures.count; i++) {
    const hlo_value *value = &f->values[f->op->captures.items[i]];
    if (!value->constant) items[count++] = value->op;
  }
  return (frit_ops){items, count};
}

/* A region as a function of values like `arguments`, and then of hlo_captured. */
static const ir_function *close_region(hlo_frame *f, size_t region, const hlo_value *arguments,
                                       size_t count) {
  const hlo_region *body = &f->op->regions.items[region];
  const hlo_slots *captures = &f->op->captures;
  hlo_frame inner = hlo_open(f, strchr(f->op->rule->name, '.') + 1);
  declare_parameters(&inner, body, arguments, count);
  /* A constant is recorded again, so that the body can be simplified with it. */
  hlo_value *outer = RT_NEW(f->arena, hlo_value, captures->count);
  for (size_t i = 0; i < captures->count; i++) {
    hlo_value *value = &f->values[captures->items[i]];
    outer[i] = *value;
    *value = value->constant ? hlo_constant(&inner, value->constant) : as_parameter(&inner, *value);
  }
  const ir_function *function = hlo_close(&inner, hlo_run(&inner, body));
  for (size_t i = 0; i < captures->count; i++) f->values[captures->items[i]] = outer[i];
  return function;
}

/* Stand-ins that have nothing but the shapes declared for `slots`, which must be scalars. */
static const hlo_value *declared_scalars(const hlo_frame *f, const hlo_function *function,
                                         hlo_range slots) {
  hlo_value *values = RT_NEW(f->arena, hlo_value, slots.count);
  for (uint32_t i = 0; i < slots.count; i++) {
    values[i].op = RT_NEW(f->arena, ir_value, 1);
    values[i].op->shape = *function->shapes.items[slots.first + i];
    if (values[i].op->shape.dims.count)
      hlo_reject(f, FRIT_ERROR_SHAPE, "its body must take scalars, but argument %" PRIu32 " is %s",
                 i, ir_shape_text(values[i].op->shape).text);
  }
  return values;
}

const ir_function *hlo_scalar_body(hlo_frame *f, size_t region) {
  hlo_range slots = f->op->regions.items[region].arguments;
  return close_region(f, region, declared_scalars(f, f->function, slots), slots.count);
}

/* What is known of a carried value holds in the loop only if the body returns it as it is. */
static void loop(hlo_frame *f) {
  const hlo_region *body = &f->op->regions.items[1];
  const hlo_slots *returned = &body->terminator->operands;
  size_t count = f->operands.count;
  hlo_value *carried = inputs(f);
  for (size_t i = 0; i < count; i++)
    if (i >= returned->count || returned->items[i] != body->arguments.first + i)
      carried[i].terms = NULL;
  const ir_function *condition = close_region(f, 0, carried, count);
  const ir_function *step = close_region(f, 1, carried, count);
  frit_op *results = RT_NEW(f->arena, frit_op, count);
  if (count) frit_while(condition, step, f->operands, hlo_captured(f), results);
  for (size_t i = 0; i < count; i++) hlo_give(f, results[i])->terms = carried[i].terms;
}

static void branch(hlo_frame *f) {
  size_t count = f->op->regions.count;
  const ir_function **branches = RT_NEW(f->arena, const ir_function *, count);
  for (size_t i = 0; i < count; i++) branches[i] = close_region(f, i, NULL, 0);
  size_t result_count = count ? branches[0]->results.count : 0;
  frit_op *results = RT_NEW(f->arena, frit_op, result_count);
  if (f->rule->regions == 2)
    frit_if(hlo_operand(f, 0), branches[0], branches[1], hlo_captured(f), results, result_count);
  else
    frit_case(hlo_operand(f, 0), (frit_computations){branches, count}, hlo_captured(f), results,
              result_count);
  hlo_give_all(f, results, result_count);
}

/* CHLO's scan lists the inputs and outputs before the carried values, and frit's after them. */
static const ir_function *carried_first(const hlo_frame *f, const ir_function *body, size_t inputs,
                                        size_t carried) {
  frit_ops old = ir_parameters(body);
  if (body->results.count < carried)
    hlo_reject(f, FRIT_ERROR_SHAPE, "its body must return the %zu carried values", carried);
  size_t outputs = body->results.count - carried;
  frit_builder *b = builder_child(f->builder, "scan");
  frit_ops state = compose_parameters(b, compose_part(old, inputs, inputs + carried));
  frit_ops slices = compose_parameters(b, compose_part(old, 0, inputs));
  frit_ops captured = compose_parameters(b, compose_part(old, inputs + carried, old.count));
  frit_ops next = compose_results(b, builder_record(b, &ir_ops[OP_CALL],
                                                    COMPOSE_JOIN(b, slices, state, captured),
                                                    &(ir_attrs){.expansion = body}));
  if (builder_ok(b))
    builder_return(b, COMPOSE_JOIN(b, compose_part(next, outputs, next.count),
                                   compose_part(next, 0, outputs)));
  return builder_close(f->builder, b);
}

static void scan(hlo_frame *f) {
  frit_dims counts = hlo_ints(f, "operandSegmentSizes");
  if (counts.count != 2 || counts.items[0] < 1 || (uint64_t)counts.items[0] > f->operands.count)
    hlo_reject(f, FRIT_ERROR_SHAPE, "needs at least one input, and then its inits");
  size_t count = (size_t)counts.items[0], carried = f->operands.count - count;
  int64_t axis = hlo_axis(f, "dimension");
  hlo_value *arguments = inputs(f);
  frit_op *sequences = RT_NEW(f->arena, frit_op, count);
  for (size_t i = 0; i < count; i++) {
    frit_op x = hlo_operand(f, i);
    if (axis >= ir_rank(x))
      hlo_reject(f, FRIT_ERROR_SHAPE, "%s has no axis %" PRId64, ir_shape_text(x->shape).text,
                 axis);
    sequences[i] = compose_move_axis(x, axis, 0);
    hlo_check_builder(f);
    ir_shape slice = {.type = x->shape.type,
                      .dims = ir_extents_part(sequences[i]->shape.dims, 1, x->shape.dims.count)};
    arguments[i].op = rt_arena_copy(f->arena, &(ir_value){.shape = slice}, 1, sizeof(ir_value));
  }
  for (size_t i = 0; i < f->operands.count; i++) arguments[i].terms = NULL;
  const ir_function *body = close_region(f, 0, arguments, f->operands.count);
  size_t total = body->results.count;
  frit_op *results = RT_NEW(f->arena, frit_op, total);
  frit_scan(carried_first(f, body, count, carried),
            compose_part(f->operands, count, f->operands.count),
            COMPOSE_JOIN(f->builder, {sequences, count}, hlo_captured(f)),
            hlo_flag(f, "is_reverse"), results, total);
  hlo_check_builder(f);
  for (size_t i = carried; i < total; i++) hlo_give(f, compose_move_axis(results[i], 0, axis));
  hlo_give_all(f, results, carried);
}

/* Functions */

typedef struct instance {
  const hlo_function *function;
  const hlo_value *arguments; /* their ops last only until it is built */
  size_t count;
  const ir_function *built;
  const hlo_term **result_terms;
} instance;

static bool is_same_instance(const void *item, const void *key) {
  const instance *have = item, *want = key;
  if (have->function != want->function || have->count != want->count) return false;
  for (size_t i = 0; i < want->count; i++) {
    ir_shape shape = want->arguments[i].op->shape;
    if (!ir_shape_equal(have->built->parameters.items[i]->shape, shape) ||
        !hlo_same_terms(have->arguments[i].terms, want->arguments[i].terms, shape))
      return false;
  }
  return true;
}

static uint64_t hash_instance(const instance *use) {
  uint64_t hash = rt_hash_word(0, (uintptr_t)use->function);
  for (size_t i = 0; i < use->count; i++) {
    const hlo_value *argument = &use->arguments[i];
    ir_extents dims = argument->op->shape.dims;
    hash = ir_extents_hash(hash, dims);
    for (int64_t k = 0; argument->terms && k < ir_element_count(dims); k++)
      hash = rt_hash_word(hash, (uint64_t)ir_extent_to_api(argument->terms[k].value));
  }
  return hash;
}

static hlo_function *function_named(const hlo_frame *f, hlo_span name) {
  hlo_function *function = hlo_table_find(&f->reader->module->symbols, name);
  if (!function) hlo_reject(f, FRIT_ERROR_PARSE, "@%.*s is not defined", HLO_SPAN(name));
  if (function->is_active)
    hlo_reject(f, FRIT_ERROR_UNSUPPORTED, "@%.*s calls itself, and recursion is not supported",
               HLO_SPAN(name));
  return function;
}

frit_ops hlo_run_function(hlo_frame *f, hlo_function *function) {
  function->is_active = true;
  frit_ops results = hlo_run(f, &function->body);
  function->is_active = false;
  return results;
}

static const instance *instantiate(hlo_frame *f, hlo_function *function, const hlo_value *arguments,
                                   size_t count) {
  instance use = {.function = function, .arguments = arguments, .count = count};
  uint64_t hash = hash_instance(&use);
  instance *made = rt_table_find(&f->reader->instances, hash, is_same_instance, &use);
  if (made) return made;
  hlo_span name = function->name;
  hlo_frame inner = hlo_open(f, rt_arena_string(f->arena, name.start, name.length));
  hlo_enter_function(&inner, function);
  declare_parameters(&inner, &function->body, arguments, count);
  frit_ops results = hlo_run_function(&inner, function);
  use.result_terms = RT_NEW(f->arena, const hlo_term *, results.count);
  for (size_t i = 0; i < results.count; i++)
    use.result_terms[i] = hlo_input(&inner, inner.op, i)->terms;
  use.built = hlo_close(&inner, results);
  made = rt_arena_copy(f->arena, &use, 1, sizeof use);
  rt_table_add(&f->reader->instances, f->arena, hash, made);
  return made;
}

const ir_function *hlo_called_body(hlo_frame *f) {
  const hlo_attr *called = hlo_option(f, "called_computations");
  if (!called || called->kind != HLO_LIST || !called->first || called->first->kind != HLO_TEXT)
    hlo_reject(f, FRIT_ERROR_PARSE, "needs a function as its called_computations");
  hlo_function *function = function_named(f, called->first->text);
  hlo_range slots = function->body.arguments;
  return instantiate(f, function, declared_scalars(f, function, slots), slots.count)->built;
}

/* A test's inputs come from functions without arguments, whose constants must reach the entry. */
static void call_in_place(hlo_frame *f, hlo_function *function) {
  hlo_frame inner = hlo_nested(f);
  hlo_enter_function(&inner, function);
  hlo_set_arguments(&inner, &function->body, NULL, 0);
  frit_ops results = hlo_run_function(&inner, function);
  hlo_give_all(f, results.items, results.count);
}

static void call_function(hlo_frame *f, hlo_span name) {
  hlo_function *function = function_named(f, name);
  if (f->reader->test && f->is_entry && !f->operands.count) {
    call_in_place(f, function);
    return;
  }
  hlo_learn_names(f, function);
  hlo_value *arguments = inputs(f);
  /* With static shapes, one instance serves every call, whatever constants it is given. */
  if (!f->reader->module->has_dynamic_shapes)
    for (size_t i = 0; i < f->operands.count; i++) arguments[i].terms = NULL;
  const instance *callee = instantiate(f, function, arguments, f->operands.count);
  size_t count = callee->built->results.count;
  frit_op *results = RT_NEW(f->arena, frit_op, count);
  frit_call(f->builder, callee->built, f->operands, results, count);
  for (size_t i = 0; i < count; i++) hlo_give(f, results[i])->terms = callee->result_terms[i];
}

static void call(hlo_frame *f) { call_function(f, hlo_text(f, "callee|first")); }

const hlo_rule *hlo_rule_for(const hlo_frame *f, const char *prefix, hlo_span name) {
  size_t length = strlen(prefix);
  char *joined = RT_NEW(f->arena, char, length + name.length + 1);
  memcpy(stpcpy(joined, prefix), name.start, name.length);
  return hlo_find_rule(f->reader->module, (hlo_span){joined, length + name.length});
}

/* An export wraps each CHLO op in a composite, whose decomposition is less exact than frit's op. */
static void composite_call(hlo_frame *f) {
  hlo_span name = hlo_text(f, "name|first");
  const hlo_rule *rule = hlo_take_prefix(&name, "chlo.") ? hlo_rule_for(f, "chlo.", name) : NULL;
  if (rule) {
    hlo_apply(f, rule);
    return;
  }
  call_function(f, hlo_text(f, "decomposition"));
}

/* The specification lets an asynchronous op run at once, so a future is just its value. */
static void async_start(hlo_frame *f) {
  const hlo_region *region = &f->op->regions.items[0];
  hlo_frame inner = hlo_nested(f);
  hlo_set_arguments(&inner, region, inputs(f), f->operands.count);
  frit_ops results = hlo_run(&inner, region);
  hlo_give_all(f, results.items, results.count);
}

static void pass_on(hlo_frame *f) {
  for (size_t i = 0; i < f->operands.count; i++)
    hlo_give(f, hlo_operand(f, i))->terms = hlo_input(f, f->op, i)->terms;
}

const hlo_rule hlo_control_rules[] = {
    {.name = "return", .form = HLO_FORM_RETURN},
    {.name = "func.return", .form = HLO_FORM_RETURN},
    {.name = "stablehlo.return", .form = HLO_FORM_RETURN},
    {.name = "sdy.return", .form = HLO_FORM_RETURN},
    HLO_RULE("call", call, HLO_ANY_COUNT),
    HLO_RULE("func.call", call, HLO_ANY_COUNT),
    HLO_RULE("stablehlo.composite", composite_call, HLO_ANY_COUNT),
    HLO_RULE("stablehlo.while", loop, HLO_ANY_COUNT, 2, HLO_FORM_WHILE),
    HLO_RULE("chlo.scan", scan, HLO_ANY_COUNT, 1, HLO_FORM_SCAN),
    HLO_RULE("stablehlo.if", branch, 1, 2),
    HLO_RULE("stablehlo.case", branch, 1, HLO_ANY_COUNT),
    HLO_RULE("stablehlo.async_start", async_start, HLO_ANY_COUNT, 1),
    HLO_RULE("stablehlo.async_done", pass_on, HLO_ANY_COUNT),
    /* The parser has flattened tuples. */
    HLO_RULE("stablehlo.tuple", pass_on, HLO_ANY_COUNT),
    HLO_RULE("stablehlo.get_tuple_element", pass_on, HLO_ANY_COUNT, .form = HLO_FORM_MEMBER),
    /* These steer XLA, and never change a value. */
    HLO_RULE("stablehlo.optimization_barrier", pass_on, HLO_ANY_COUNT),
    HLO_RULE("sdy.sharding_constraint", pass_on, 1),
    HLO_RULE("sdy.reshard", pass_on, 1),
    HLO_RULE("@Sharding", pass_on, 1),
    HLO_RULE("@LayoutConstraint", pass_on, 1),
    HLO_RULE("@annotate_device_placement", pass_on, 1),
    {0},
};
