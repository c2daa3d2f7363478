/* Choosing accumulators' types, and rewriting bodies for them. */
#include "ir/accumulate.h"

#include "ir/facts.h"

frit_type ir_wider_type(frit_type type) {
  if (ir_type_in(type, IR_HALF_FLOAT)) return FRIT_F32;
  if (type == FRIT_F32) return FRIT_F64;
  return type == FRIT_C64 ? FRIT_C128 : type;
}

bool ir_reducer_is_sum(const ir_function *reducer, size_t i) {
  const ir_value *sum = reducer->results.items[i], *so_far = reducer->parameters.items[i];
  if (ir_reducer_op(reducer, i) != OP_ADD || !ir_type_in(sum->shape.type, IR_INEXACT)) return false;
  for (size_t n = 0; n < reducer->nodes.count; n++) {
    const ir_node *node = reducer->nodes.items[n];
    for (size_t o = 0; node != sum->node && o < node->operands.count; o++)
      if (ir_operand(node, o) == so_far || ir_operand(node, o) == sum) return false;
  }
  for (size_t other = 0; other < reducer->results.count; other++)
    if (other != i &&
        (reducer->results.items[other] == sum || reducer->results.items[other] == so_far))
      return false;
  return true;
}

static bool is_half(const ir_value *value) { return ir_type_in(value->shape.type, IR_HALF_FLOAT); }

static bool is_exact(const ir_node *node) {
  return !ir_is_elementwise(node->op) ||
         ir_dims_has(FRIT_DIMS(OP_SELECT, OP_MINIMUM, OP_MAXIMUM, OP_ABS, OP_NEGATE),
                     node->op->code);
}

/* Whether a body rounds to f16 or bf16. One that looks at their bits means those very types. */
static bool rounds_to_half(const ir_function *body, bool *is_retypable) {
  bool rounds = false;
  for (size_t n = 0; n < body->nodes.count; n++) {
    const ir_node *node = body->nodes.items[n];
    if (node->op->code == OP_CALL) {
      rounds |= rounds_to_half(node->attrs->expansion, is_retypable);
    } else if (node->op->code == OP_BITCAST) {
      *is_retypable &= !is_half(node->results) && !is_half(ir_operand(node, 0));
    } else {
      *is_retypable &= ir_class_is_pointwise(node->op->class);
      rounds |= *is_retypable && is_half(node->results) && !is_exact(node);
    }
  }
  return rounds;
}

/* How many windows of a scatter may fall on one element. */
static double overlapping_windows(const ir_node *scatter) {
  const ir_value *indices = ir_operand(scatter, scatter->result_count);
  double count = 1;
  for (int d = 0; d < ir_rank(indices) && !scatter->attrs->unique; d++)
    if (d != scatter->attrs->index_axis && !ir_dims_has(scatter->attrs->index_batch, d))
      count *= (double)ir_extent_or(ir_extent_of(indices, d), INT64_MAX);
  return count;
}

static frit_type scattered_type(const ir_node *scatter, frit_type type) {
  for (size_t i = 0; i < scatter->result_count; i++)
    if (ir_reducer_op(scatter->attrs->body, i) != OP_ADD) return type;
  double windows = overlapping_windows(scatter);
  if (windows > 1 && ir_type_in(type, IR_HALF_FLOAT)) type = FRIT_F32;
  return windows > IR_LONG_SUM ? ir_wider_type(type) : type;
}

frit_type ir_accumulator_type(const ir_node *node, frit_type type) {
  ir_opcode code = node->op->code;
  if (code == OP_SCATTER) return scattered_type(node, type);
  if ((code != OP_REDUCE && code != OP_CUMULATIVE) || !ir_type_in(type, IR_HALF_FLOAT)) return type;
  bool is_retypable = true;
  return rounds_to_half(node->attrs->body, &is_retypable) && is_retypable ? FRIT_F32 : type;
}

bool ir_accumulates_wider(const ir_node *node) {
  for (size_t i = 0; i < node->result_count; i++)
    if (ir_accumulator_type(node, node->results[i].shape.type) != node->results[i].shape.type)
      return true;
  return false;
}

typedef struct widening {
  ir_function *wide;
  frit_type types[IR_TYPE_COUNT];
} widening;

static void widen_function(const widening *w, const ir_function *body, ir_value *const *arguments,
                           ir_value **results);

/* A constant keeps its value, and so is converted rather than retyped. */
static void widen_node(const widening *w, const ir_node *node, ir_value **operands,
                       ir_value **results) {
  if (node->op->code == OP_CALL) {
    widen_function(w, node->attrs->expansion, operands, results);
    return;
  }
  ir_attrs attrs = *node->attrs, converted = {.type = w->types[node->results->shape.type]};
  if (node->op->code == OP_CONVERT) attrs = converted;
  *results = ir_emit(w->wide, node->op->code, (frit_ops){operands, node->operands.count}, &attrs);
  if ((*results)->shape.type != converted.type)
    *results = ir_emit(w->wide, OP_CONVERT, FRIT_OPS(*results), &converted);
}

static void widen_function(const widening *w, const ir_function *body, ir_value *const *arguments,
                           ir_value **results) {
  rt_arena *arena = &w->wide->arena;
  ir_value **map = RT_NEW(arena, ir_value *, body->value_count);
  for (size_t i = 0; map && i < body->parameters.count; i++)
    map[body->parameters.items[i]->id] = arguments[i];
  for (size_t n = 0; map && !w->wide->error && n < body->nodes.count; n++) {
    const ir_node *node = body->nodes.items[n];
    if (node->op->code == OP_PARAMETER || !node->result_count) continue;
    ir_value **operands = RT_NEW(arena, ir_value *, node->operands.count);
    if (!operands) map = NULL;
    for (size_t i = 0; map && i < node->operands.count; i++)
      operands[i] = map[ir_operand(node, i)->id];
    if (map) widen_node(w, node, operands, &map[node->results->id]);
  }
  if (!map) rt_fail_memory(&w->wide->error);
  for (size_t i = 0; i < body->results.count; i++)
    results[i] = map && !w->wide->error ? map[body->results.items[i]->id] : &w->wide->poison;
}

frit_ops ir_widen_body(const ir_node *node, ir_function *wide) {
  const ir_function *body = node->attrs->body;
  widening w = {.wide = wide};
  for (int type = 0; type < IR_TYPE_COUNT; type++)
    w.types[type] = ir_accumulator_type(node, (frit_type)type);
  size_t count = body->results.count;
  ir_value **values = RT_NEW(&wide->arena, ir_value *, 3 * count);
  if (!values) {
    rt_fail_memory(&wide->error);
    return (frit_ops){0};
  }
  for (size_t i = 0; i < 2 * count; i++) {
    const ir_value *parameter = body->parameters.items[i];
    values[i] = ir_parameter(wide, parameter->node->attrs->name,
                             (ir_shape){.type = w.types[parameter->shape.type]});
  }
  widen_function(&w, body, values, values + 2 * count);
  return (frit_ops){values + 2 * count, count};
}
