/* Recording one op: broadcasting, negative axes, and the expansion of composites. */
#include "builder/record.h"

#include "builder/composites.h"
#include "ir/infer.h"
#include "ir/print/literal.h"

#include <string.h>

static bool is_named(const ir_op *op, const char *name, size_t length) {
  return strlen(op->name) == length && memcmp(op->name, name, length) == 0;
}

const ir_op *builder_find_op(const char *name, size_t length) {
  for (size_t i = 0; i < OP_COUNT; i++)
    if (is_named(&ir_ops[i], name, length)) return &ir_ops[i];
  for (size_t i = 0; i < COMPOSITE_COUNT; i++)
    if (is_named(&all_composites[i]->op, name, length)) return &all_composites[i]->op;
  return NULL;
}

/* NumPy's rule: align the last axes, and stretch those of extent 1. */
static bool common_dims(frit_builder *builder, const ir_op *op, frit_ops operands,
                        ir_extent_list *dims) {
  const ir_value *source[FRIT_MAX_RANK] = {0};
  for (size_t i = 0; i < operands.count; i++)
    while (dims->count < operands.items[i]->shape.dims.count) ir_extents_add(dims, ir_fixed(1));
  for (size_t i = 0; i < operands.count; i++) {
    const ir_value *x = operands.items[i];
    for (int axis = -ir_rank(x); axis < 0; axis++) {
      size_t at = dims->count - (size_t)-axis;
      if (ir_extent_is(ir_extent_of(x, axis), 1)) continue;
      if (source[at] && !ir_extent_equal(dims->items[at], ir_extent_of(x, axis))) {
        builder_reject(builder, op->name, "cannot broadcast %s with %s: they differ in axis %d",
                       ir_shape_text(source[at]->shape).text, ir_shape_text(x->shape).text, axis);
        return false;
      }
      source[at] = x;
      dims->items[at] = ir_extent_of(x, axis);
    }
  }
  return true;
}

static frit_ops broadcast_operands(frit_builder *builder, const ir_op *op, frit_ops operands) {
  ir_extent_list dims = {0};
  frit_op *items = (frit_op *)builder_array(builder, operands.count, sizeof(frit_op));
  if (!items || !common_dims(builder, op, operands, &dims)) return operands;
  for (size_t i = 0; i < operands.count; i++) {
    items[i] = operands.items[i];
    if (ir_extents_equal(items[i]->shape.dims, ir_extents_view(&dims))) continue;
    ir_list axes = ir_list_range((int64_t)dims.count - ir_rank(items[i]), (int64_t)dims.count);
    items[i] = ir_emit(builder->function, OP_BROADCAST_IN_DIM, FRIT_OPS(items[i]),
                       &(ir_attrs){.dims = ir_extents_view(&dims), .axes = ir_view(&axes)});
  }
  return (frit_ops){items, operands.count};
}

static const ir_op *complex_form(const ir_op *op, frit_ops operands) {
  bool is_complex = operands.count && ir_type_in(operands.items[0]->shape.type, IR_COMPLEX);
  return is_complex ? composite_complex_form(op) : op;
}

/* An axis that is out of range stays as it was given, for the error message. */
static int64_t from_front(int64_t axis, size_t rank) {
  return axis < 0 && axis >= -(int64_t)rank ? axis + (int64_t)rank : axis;
}

/* A negative start or limit counts from the end. One that is out of range stays as it was given. */
static ir_extent_list from_start(ir_extents bounds, ir_extents dims) {
  ir_extent_list list = ir_extents_join(bounds, IR_SCALAR);
  for (size_t i = 0; i < list.count && i < dims.count; i++)
    if (ir_extent_or(list.items[i], 0) < 0 &&
        ir_fixed_size(list.items[i]) >= -ir_extent_most(dims.items[i]))
      list.items[i] = ir_sum(dims.items[i], list.items[i]);
  return list;
}

static ir_node *record_slice(frit_builder *builder, frit_ops operands, ir_attrs attrs) {
  ir_extent_list starts = from_start(attrs.starts, operands.items[0]->shape.dims);
  ir_extent_list limits = from_start(attrs.limits, operands.items[0]->shape.dims);
  attrs.starts = ir_extents_view(&starts);
  attrs.limits = ir_extents_view(&limits);
  return ir_append(builder->function, &ir_ops[OP_SLICE], operands, &attrs);
}

static ir_node *record_primitive(frit_builder *builder, const ir_op *op, frit_ops operands,
                                 const ir_attrs *attrs) {
  if (op->code == OP_SLICE && operands.count) return record_slice(builder, operands, *attrs);
  if (!(op->attrs & (IR_ATTR(axis) | IR_ATTR(axes))))
    return ir_append(builder->function, op, operands, attrs);
  bool of_result = op->attrs & IR_ATTR(dims) || !operands.count;
  size_t rank = of_result ? attrs->dims.count : operands.items[0]->shape.dims.count;
  ir_list axes = {0};
  for (size_t i = 0; op->attrs & IR_ATTR(axes) && i < attrs->axes.count; i++)
    ir_list_add(&axes, from_front(attrs->axes.items[i], rank));
  ir_attrs plain = *attrs;
  plain.axis = from_front(attrs->axis, rank);
  plain.axes = ir_view(&axes);
  return ir_append(builder->function, op, operands, &plain);
}

static uint64_t own_attrs(const ir_op *op) { return op->attrs & ~IR_ATTR(expansion); }

static uint64_t hash_use(const ir_node *use) {
  uint64_t hash = rt_hash_word(ir_attrs_hash(use->attrs, own_attrs(use->op)), (uintptr_t)use->op);
  for (size_t i = 0; i < use->operands.count; i++) {
    ir_shape shape = ir_operand(use, i)->shape;
    hash = ir_extents_hash(hash + shape.type, shape.dims);
  }
  return hash;
}

static bool is_same_use(const void *item, const void *key) {
  const ir_node *a = item, *b = key;
  if (a->op != b->op || a->operands.count != b->operands.count) return false;
  for (size_t i = 0; i < a->operands.count; i++) {
    ir_shape x = ir_operand(a, i)->shape, y = ir_operand(b, i)->shape;
    if (!ir_shape_equal(x, y) || x.layout != y.layout) return false;
  }
  return ir_attrs_equal(a->attrs, b->attrs, own_attrs(a->op));
}

static const ir_function *expand(frit_builder *builder, const composite *definition,
                                 frit_ops operands, const ir_attrs *attrs) {
  if (!ir_check_signature(builder->function, &definition->op, operands)) return NULL;
  frit_builder *child = builder_child(builder, definition->op.name);
  if (!child) return NULL;
  if (!child->function->context) child->function->context = definition->op.name;
  for (size_t i = 0; i < operands.count; i++)
    ir_parameter(child->function, NULL, operands.items[i]->shape);
  if (builder_ok(child))
    definition->expand(&(ops_use){child, ir_parameters(child->function), attrs});
  return builder_close(builder, child);
}

static ir_node *record_composite(frit_builder *builder, const composite *definition,
                                 frit_ops operands, const ir_attrs *attrs) {
  ir_function *function = builder->function;
  ir_node use = {.op = &definition->op, .operands = operands, .attrs = attrs};
  uint64_t hash = hash_use(&use);
  const ir_node *earlier = rt_table_find(&builder->expansions, hash, is_same_use, &use);
  ir_attrs expanded = *attrs;
  expanded.expansion =
      earlier ? earlier->attrs->expansion : expand(builder, definition, operands, attrs);
  ir_node *node = ir_append(function, use.op, operands, &expanded);
  if (!node || earlier || rt_table_add(&builder->expansions, &function->arena, hash, node))
    return node;
  rt_fail_memory(&function->error);
  return NULL;
}

static ir_node *record_checked(frit_builder *builder, const ir_op *op, frit_ops operands,
                               const ir_attrs *attrs) {
  op = complex_form(op, operands);
  const composite *definition = composite_of(op);
  if (definition ? definition->elementwise : ir_is_elementwise(op))
    operands = broadcast_operands(builder, op, operands);
  if (!builder_ok(builder)) return NULL;
  if (!definition) return record_primitive(builder, op, operands, attrs);
  if (attrs->expansion) return ir_append(builder->function, op, operands, attrs);
  return record_composite(builder, definition, operands, attrs);
}

/* Adds to a function's error what the caller named the operands. */
static void name_operands(ir_function *function, frit_ops operands) {
  rt_text message = {0};
  for (size_t i = 0; i < operands.count; i++) {
    ir_location from = operands.items[i]->node->location;
    if (!from.name || from.column) continue;
    if (!message.length) rt_print(&message, "%s", frit_error_message(function->error));
    rt_print(&message, "; operand %zu is ", i);
    ir_print_string(&message, from.name);
  }
  if (!message.length && !message.failed) return;
  frit_error *plain = function->error;
  function->error = NULL;
  rt_fail_with(&function->error, frit_error_code(plain), &message);
  frit_error_free(plain);
}

ir_node *builder_record(frit_builder *builder, const ir_op *op, frit_ops operands,
                        const ir_attrs *attrs) {
  static const ir_attrs no_attrs;
  if (!attrs) attrs = &no_attrs;
  if (!builder || !ir_check_inputs(builder->function, op, operands, attrs)) return NULL;
  ir_node *node = record_checked(builder, op, operands, attrs);
  if (frit_error_code(builder->function->error) == FRIT_ERROR_SHAPE)
    name_operands(builder->function, operands);
  return node;
}

void builder_record_n(frit_builder *builder, const ir_op *op, frit_ops operands,
                      const ir_attrs *attrs, frit_op *results, size_t count) {
  const ir_node *node = builder_record(builder, op, operands, attrs);
  if (node && count && !results)
    ir_fail(builder->function, FRIT_ERROR_ARGUMENT, op->name, "the array for results is NULL");
  if (node && node->result_count < count)
    builder_reject(builder, op->name, "gives %u results, but %zu were asked for",
                   node->result_count, count);
  for (size_t i = 0; results && i < count; i++)
    results[i] = node && builder_ok(builder) ? &node->results[i] : builder_poison(builder);
}

void builder_apply_n(const ir_op *op, frit_ops operands, const ir_attrs *attrs, frit_op *results,
                     size_t count) {
  builder_record_n(builder_of(operands), op, operands, attrs, results, count);
}

frit_op builder_apply(const ir_op *op, frit_ops operands, const ir_attrs *attrs) {
  frit_op result = NULL;
  builder_apply_n(op, operands, attrs, &result, 1);
  return result;
}
