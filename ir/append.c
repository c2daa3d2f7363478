/* Appending a node: checking what it is given, and taking ownership of its attributes. */
#include "ir/extent/formula.h"
#include "ir/infer.h"

#include <string.h>

static bool check_operands(ir_function *function, const ir_op *op, frit_ops operands) {
  for (size_t i = 0; i < operands.count; i++) {
    if (!operands.items || !operands.items[i])
      return ir_fail(function, FRIT_ERROR_ARGUMENT, op->name, "operand %zu is NULL", i);
    const ir_function *owner = operands.items[i]->node->function;
    if (owner != function)
      return ir_fail(function, FRIT_ERROR_ARGUMENT, op->name,
                     "operand %zu comes from another builder, \"%s\"", i, owner->name);
    if (operands.items[i]->node->is_sealed)
      return ir_fail(function, FRIT_ERROR_ARGUMENT, op->name,
                     "operand %zu comes from inside a block that has ended; only the block's "
                     "variables leave it",
                     i);
  }
  return true;
}

static bool check_list(ir_function *function, const ir_op *op, const ir_attr_info *attr,
                       const void *items, size_t count) {
  if (count > FRIT_MAX_RANK)
    return ir_fail(function, FRIT_ERROR_LIMIT, op->name, "%s has %zu entries; the rank limit is %d",
                   attr->name, count, FRIT_MAX_RANK);
  return !count || items ||
         ir_fail(function, FRIT_ERROR_ARGUMENT, op->name, "%s is NULL", attr->name);
}

bool ir_check_extents(ir_function *function, const char *who, const char *what, ir_extents list,
                      bool may_be_negative) {
  for (size_t i = 0; i < list.count; i++) {
    ir_extent extent = list.items[i];
    if (ir_is_runtime(extent) ? ir_extent_is_valid(extent)
                              : may_be_negative || ir_fixed_size(extent) >= 0)
      continue;
    if (ir_extent_equal(extent, IR_NO_EXTENT)) return ir_fail_formula(function, who);
    const ir_formula *near = ir_formula_near(ir_extent_to_api(extent));
    if (ir_extent_to_api(extent) < IR_FIRST_HANDLE / IR_MOST_SYMBOLS)
      return ir_fail(function, FRIT_ERROR_SHAPE, who,
                     "entry %zu of %s looks like C arithmetic on the handle of %s; use "
                     "frit_extent_add and its kin",
                     i, what, near ? ir_extent_text(near->extent).text : "a run-time dimension");
    return ir_fail(function, FRIT_ERROR_SHAPE, who, "%s %s holds the negative extent %s", what,
                   ir_extents_text(list).text, ir_extent_text(extent).text);
  }
  return true;
}

static bool check_functions(ir_function *function, const ir_op *op, const ir_attr_info *attr,
                            frit_computations list) {
  for (size_t i = 0; i < list.count; i++) {
    if (!list.items || !list.items[i])
      return ir_fail(function, FRIT_ERROR_ARGUMENT, op->name, "%s holds NULL", attr->name);
    if (list.items[i]->depth >= IR_MAX_DEPTH)
      return ir_fail(function, FRIT_ERROR_LIMIT, op->name, "computations nest more than %d deep",
                     IR_MAX_NESTING);
  }
  return true;
}

static bool check_attr(ir_function *function, const ir_op *op, const ir_attrs *attrs, int id) {
  const ir_attr_info *attr = &ir_attr_table[id];
  switch (attr->kind) {
  case IR_KIND_INTS: {
    const frit_dims *list = ir_attr_field(attrs, id);
    return check_list(function, op, attr, list->items, list->count);
  }
  case IR_KIND_EXTENTS:
  case IR_KIND_OFFSETS: {
    const ir_extents *list = ir_attr_field(attrs, id);
    return check_list(function, op, attr, list->items, list->count) &&
           ir_check_extents(function, op->name, attr->name, *list, attr->kind == IR_KIND_OFFSETS);
  }
  case IR_KIND_TYPE:
    return frit_type_name(attrs->type) || ir_fail(function, FRIT_ERROR_ARGUMENT, op->name,
                                                  "%d is not an element type", (int)attrs->type);
  case IR_KIND_LAYOUT:
    return frit_layout_name(attrs->layout) || ir_fail(function, FRIT_ERROR_ARGUMENT, op->name,
                                                      "%d is not a layout", (int)attrs->layout);
  default: return check_functions(function, op, attr, ir_attr_functions(attrs, id));
  }
}

bool ir_check_inputs(ir_function *function, const ir_op *op, frit_ops operands,
                     const ir_attrs *attrs) {
  if (function->error || !check_operands(function, op, operands)) return false;
  for (uint64_t mask = op->attrs; mask; mask &= mask - 1)
    if (!check_attr(function, op, attrs, __builtin_ctzll(mask))) return false;
  return true;
}

static bool note_dimensions(ir_function *function, ir_extents extents) {
  for (size_t i = 0; i < extents.count; i++)
    if (!ir_note_dimensions(function, extents.items[i])) return false;
  return true;
}

static bool retain_callees(ir_function *function, frit_computations callees) {
  for (size_t i = 0; i < callees.count; i++) {
    const ir_function *callee = callees.items[i];
    if (!RT_PUSH(&function->arena, &function->callees, callee)) return false;
    ir_retain(callee);
    if (callee->depth >= function->depth) function->depth = callee->depth + 1;
    if (!note_dimensions(function, ir_dimensions(callee))) return false;
    for (size_t c = 0; c < callee->conditions.count; c++)
      if (!ir_note_condition(function, callee->conditions.items[c])) return false;
  }
  return true;
}

/* Makes attribute `id` of `attrs` stop pointing to the caller's memory. */
static bool own_attr(ir_function *function, ir_attrs *attrs, int id) {
  rt_arena *arena = &function->arena;
  void *field = (char *)attrs + ir_attr_table[id].offset;
  switch (ir_attr_table[id].kind) {
  case IR_KIND_INTS: {
    frit_dims *list = field;
    list->items = rt_arena_copy(arena, list->items, list->count, sizeof(int64_t));
    return list->items;
  }
  case IR_KIND_EXTENTS:
  case IR_KIND_OFFSETS: {
    ir_extents *list = field;
    list->items = rt_arena_copy(arena, list->items, list->count, sizeof(ir_extent));
    return list->items && note_dimensions(function, *list);
  }
  case IR_KIND_STRING: {
    const char **string = (const char **)field;
    *string = rt_arena_string(arena, *string, *string ? strlen(*string) : 0);
    return *string;
  }
  case IR_KIND_BLOB:
    if (!attrs->value) return true;
    if (!RT_PUSH(arena, &function->blobs, attrs->value)) return false;
    atomic_fetch_add(&((ir_blob *)attrs->value)->references, 1);
    return true;
  case IR_KIND_FUNCTIONS: {
    frit_computations *list = field;
    list->items = (ir_attr_FUNCTION *)rt_arena_copy(arena, (const void *)list->items, list->count,
                                                    sizeof(ir_attr_FUNCTION));
    return list->items && retain_callees(function, *list);
  }
  default: return retain_callees(function, ir_attr_functions(attrs, id));
  }
}

typedef struct interned {
  uint64_t mask;
  ir_attrs attrs;
} interned;

typedef struct wanted {
  uint64_t mask;
  const ir_attrs *attrs;
} wanted;

static bool is_wanted(const void *item, const void *key) {
  const interned *have = item;
  const wanted *want = key;
  return have->mask == want->mask && ir_attrs_equal(&have->attrs, want->attrs, want->mask);
}

static const ir_attrs no_attrs;

static const ir_attrs *intern_attrs(ir_function *function, const ir_attrs *attrs, uint64_t mask) {
  if (!mask) return &no_attrs;
  uint64_t hash = ir_attrs_hash(attrs, mask);
  interned *entry = rt_table_find(&function->attrs, hash, is_wanted, &(wanted){mask, attrs});
  if (entry) return &entry->attrs;
  entry = RT_NEW(&function->arena, interned, 1);
  if (!entry) return NULL;
  entry->mask = mask;
  for (; mask; mask &= mask - 1) {
    int id = __builtin_ctzll(mask);
    memcpy((char *)&entry->attrs + ir_attr_table[id].offset, ir_attr_field(attrs, id),
           ir_attr_table[id].size);
    if (!own_attr(function, &entry->attrs, id)) return NULL;
  }
  return rt_table_add(&function->attrs, &function->arena, hash, entry) ? &entry->attrs : NULL;
}

static void note_nesting(ir_function *function, const ir_op *op, const ir_attrs *attrs) {
  uint64_t written = op->attrs & ~(ir_is_composite(op) ? IR_ATTR(expansion) : 0);
  for (uint64_t mask = written; mask; mask &= mask - 1) {
    frit_computations callees = ir_attr_functions(attrs, __builtin_ctzll(mask));
    for (size_t i = 0; i < callees.count; i++)
      if (callees.items[i]->nesting >= function->nesting)
        function->nesting = callees.items[i]->nesting + 1;
  }
}

static unsigned effects_of(const ir_op *op, const ir_attrs *attrs) {
  unsigned effects = op->code == OP_ASSERT ? IR_ASSERTS : attrs->effect ? IR_CALLS_HOST : 0;
  for (uint64_t mask = ir_running_attrs(op); mask; mask &= mask - 1) {
    frit_computations callees = ir_attr_functions(attrs, __builtin_ctzll(mask));
    for (size_t i = 0; i < callees.count; i++) effects |= callees.items[i]->effects;
  }
  return effects;
}

static ir_node *add_node(ir_function *function, const ir_op *op, frit_ops operands,
                         const ir_attrs *attrs, ir_shapes shapes) {
  rt_arena *arena = &function->arena;
  ir_node *node = RT_NEW(arena, ir_node, 1);
  ir_value *results = RT_NEW(arena, ir_value, shapes.count ? shapes.count : 1);
  operands.items = (frit_op *)rt_arena_copy(arena, (const void *)operands.items, operands.count,
                                            sizeof(frit_op));
  if (!node || !results || !operands.items) return NULL;
  *node = (ir_node){.function = function,
                    .op = op,
                    .attrs = attrs,
                    .operands = operands,
                    .results = results,
                    .result_count = (uint32_t)shapes.count,
                    .id = (uint32_t)function->nodes.count,
                    .effects = effects_of(op, attrs)};
  results->node = node;
  function->effects |= node->effects;
  node->location = ir_here(function);
  note_nesting(function, op, attrs);
  for (size_t i = 0; i < shapes.count; i++)
    results[i] = (ir_value){node, function->value_count++, shapes.items[i]};
  if (op->code == OP_PARAMETER && !RT_PUSH(arena, &function->parameters, results)) return NULL;
  return RT_PUSH(arena, &function->nodes, node) ? node : NULL;
}

ir_node *ir_append(ir_function *function, const ir_op *op, frit_ops operands,
                   const ir_attrs *attrs) {
  if (!attrs) attrs = &no_attrs;
  if (function->nodes.count >= IR_MAX_NODES)
    ir_fail(function, FRIT_ERROR_LIMIT, op->name, "a computation holds at most %d ops",
            IR_MAX_NODES);
  if (!ir_check_inputs(function, op, operands, attrs)) return NULL;
  attrs = intern_attrs(function, attrs, op->attrs);
  ir_shapes shapes = {0};
  ir_node *node = NULL;
  if (attrs && ir_infer(function, op, operands, attrs, &shapes))
    node = add_node(function, op, operands, attrs, shapes);
  if (!node) rt_fail_memory(&function->error);
  return node;
}

ir_value *ir_emit(ir_function *function, ir_opcode code, frit_ops operands, const ir_attrs *attrs) {
  ir_node *node = ir_append(function, &ir_ops[code], operands, attrs);
  return node && node->result_count ? node->results : &function->poison;
}

ir_value *ir_parameter(ir_function *function, const char *name, ir_shape shape) {
  return ir_emit(
      function, OP_PARAMETER, (frit_ops){0},
      &(ir_attrs){.name = name, .type = shape.type, .layout = shape.layout, .dims = shape.dims});
}

ir_value *ir_placeholder(ir_function *function, ir_shape shape) {
  ir_value *value = ir_parameter(function, NULL, shape);
  if (!function->error) function->parameters.count--;
  return value;
}

ir_value *ir_splat(ir_function *function, frit_type type, ir_extents dims, const void *element) {
  ir_blob *blob = ir_blob_new(element, frit_type_size(type));
  if (!blob) rt_fail_memory(&function->error);
  ir_value *splat = ir_emit(function, OP_CONSTANT, (frit_ops){0},
                            &(ir_attrs){.type = type, .dims = dims, .value = blob});
  ir_blob_release(blob);
  return splat;
}
