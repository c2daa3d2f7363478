/* The life of a function: creation, errors, finishing, copying and release. */
#include "ir/ir.h"

#include <string.h>

ir_function *ir_function_new(const char *name) {
  static const ir_attrs no_attrs;
  rt_arena arena = {0};
  ir_function *function = RT_NEW(&arena, ir_function, 1);
  const char *own_name = rt_arena_string(&arena, name, strlen(name));
  if (!function || !own_name) {
    rt_arena_release(&arena);
    return NULL;
  }
  atomic_init(&function->references, 1);
  function->arena = arena;
  function->name = own_name;
  function->poison_node = (ir_node){.function = function,
                                    .op = &ir_ops[OP_PARAMETER],
                                    .attrs = &no_attrs,
                                    .results = &function->poison,
                                    .result_count = 1};
  function->poison = (ir_value){.node = &function->poison_node, .shape = {.type = FRIT_F32}};
  return function;
}

ir_function *ir_retain(const ir_function *function) {
  ir_function *shared = (ir_function *)function;
  if (shared) atomic_fetch_add(&shared->references, 1);
  return shared;
}

void ir_release(const ir_function *function) {
  ir_function *shared = (ir_function *)function;
  if (!shared || atomic_fetch_sub(&shared->references, 1) != 1) return;
  for (size_t i = 0; i < shared->callees.count; i++) ir_release(shared->callees.items[i]);
  for (size_t i = 0; i < shared->blobs.count; i++) ir_blob_release(shared->blobs.items[i]);
  frit_error_free(shared->error);
  rt_arena arena = shared->arena; /* the function lives in its own arena */
  rt_arena_release(&arena);
}

bool ir_fail(ir_function *function, frit_code code, const char *who, const char *format, ...) {
  if (function->error) return false;
  rt_text message = {0};
  ir_print_place(&message, ir_here(function));
  if (function->context) who = function->context;
  if (who) rt_print(&message, "%s: ", who);
  va_list arguments;
  va_start(arguments, format);
  rt_vprint(&message, format, arguments);
  va_end(arguments);
  return rt_fail_with(&function->error, code, &message);
}

ir_function *ir_finish(ir_function *function, frit_ops results, frit_error **error) {
  if (!function) {
    rt_fail_memory(error);
    return NULL;
  }
  function->results =
      (frit_ops){(frit_op *)rt_arena_copy(&function->arena, (const void *)results.items,
                                          results.count, sizeof(frit_op)),
                 results.count};
  if (!function->results.items) rt_fail_memory(&function->error);
  if (!function->error) return function;
  rt_fail_like(error, function->error);
  ir_release(function);
  return NULL;
}

/* `values` translated through `map`, in `function`'s arena. */
static frit_ops mapped(ir_function *function, frit_ops values, ir_value *const *map) {
  frit_op *items = RT_NEW(&function->arena, frit_op, values.count);
  if (!items) {
    rt_fail_memory(&function->error);
    return (frit_ops){0};
  }
  for (size_t i = 0; i < values.count; i++) items[i] = map[values.items[i]->id];
  return (frit_ops){items, values.count};
}

void ir_copy_node(ir_function *function, const ir_node *node, ir_value **map) {
  ir_locate(function, node->location);
  ir_node *copy = ir_append(function, node->op, mapped(function, node->operands, map), node->attrs);
  for (uint32_t i = 0; i < node->result_count; i++)
    map[node->results[i].id] = copy ? &copy->results[i] : &function->poison;
}

static bool *live_nodes(const ir_function *function, frit_ops results, bool with_effects,
                        rt_arena *arena) {
  bool *live = RT_NEW(arena, bool, function->nodes.count);
  if (!live) return NULL;
  for (size_t i = 0; i < results.count; i++) live[results.items[i]->node->id] = true;
  for (size_t n = function->nodes.count; n-- > 0;) {
    const ir_node *node = function->nodes.items[n];
    live[n] |= with_effects && node->effects;
    for (size_t i = 0; live[n] && i < node->operands.count; i++)
      live[ir_operand(node, i)->node->id] = true;
  }
  return live;
}

bool *ir_live_nodes(const ir_function *function, frit_ops results, rt_arena *arena) {
  return live_nodes(function, results, false, arena);
}

ir_function *ir_extract(const ir_function *function, frit_ops results, frit_error **error) {
  rt_arena arena = {0};
  const bool *live = live_nodes(function, results, true, &arena);
  ir_value **map = RT_NEW(&arena, ir_value *, function->value_count);
  ir_function *copy = live && map ? ir_function_new(function->name) : NULL;
  if (copy) {
    for (size_t i = 0; i < function->parameters.count; i++)
      ir_copy_node(copy, function->parameters.items[i]->node, map);
    for (size_t n = 0; n < function->nodes.count; n++)
      if (live[n] && function->nodes.items[n]->op->code != OP_PARAMETER)
        ir_copy_node(copy, function->nodes.items[n], map);
    results = mapped(copy, results, map);
  }
  rt_arena_release(&arena);
  return ir_finish(copy, results, error);
}
