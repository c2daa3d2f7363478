/* Copying a function, and all that it calls, with other extents for its run-time dimensions. */
#include "ir/passes.h"
#include "ir/program.h"
#include "runtime/error.h"

typedef struct resizer {
  rt_arena arena;
  ir_program program;
  ir_function **copies; /* of the program's functions, callees first */
  ir_extents dimensions;
  const ir_extent *replacements;
} resizer;

static bool resize_attr(resizer *r, ir_attrs *attrs, int id) {
  void *field = (char *)attrs + ir_attr_table[id].offset;
  ir_attr_kind kind = ir_attr_table[id].kind;
  if (kind == IR_KIND_EXTENTS || kind == IR_KIND_OFFSETS) {
    ir_extents *list = field;
    if (ir_extents_fixed(*list)) return true;
    ir_extent *items = RT_NEW(&r->arena, ir_extent, list->count);
    for (size_t i = 0; items && i < list->count; i++)
      items[i] = ir_substitute(list->items[i], r->dimensions, r->replacements);
    return (list->items = items);
  }
  frit_computations callees = ir_attr_functions(attrs, id);
  if (!callees.count) return true;
  const ir_function **copies = kind == IR_KIND_FUNCTION
                                   ? (const ir_function **)field
                                   : RT_NEW(&r->arena, const ir_function *, callees.count);
  for (size_t i = 0; copies && i < callees.count; i++)
    copies[i] = r->copies[ir_program_position(&r->program, callees.items[i])];
  if (kind == IR_KIND_FUNCTIONS) ((frit_computations *)field)->items = copies;
  return copies;
}

static ir_function *resize(resizer *r, const ir_function *function, frit_error **error) {
  if (!function->dimensions.count) return ir_retain(function);
  ir_value **map = RT_NEW(&r->arena, ir_value *, function->value_count + function->results.count);
  ir_function *copy = map ? ir_function_new(function->name) : NULL;
  if (!copy) return ir_finish(NULL, (frit_ops){0}, error);
  for (size_t n = 0; n < function->nodes.count && !copy->error; n++) {
    ir_node node = *function->nodes.items[n];
    ir_attrs attrs = *node.attrs;
    for (uint64_t mask = node.op->attrs; mask; mask &= mask - 1)
      if (!resize_attr(r, &attrs, __builtin_ctzll(mask))) rt_fail_memory(&copy->error);
    node.attrs = &attrs;
    ir_copy_node(copy, &node, map);
  }
  ir_value **results = map + function->value_count;
  for (size_t i = 0; i < function->results.count; i++)
    results[i] = map[function->results.items[i]->id];
  return ir_finish(copy, (frit_ops){results, function->results.count}, error);
}

ir_function *ir_resize(const ir_function *function, ir_extents dimensions,
                       const ir_extent *replacements, frit_error **error) {
  resizer r = {.dimensions = dimensions, .replacements = replacements};
  if (ir_program_collect(&r.program, function, &r.arena))
    r.copies = RT_NEW(&r.arena, ir_function *, r.program.functions.count);
  if (!r.copies) rt_fail_memory(error);
  size_t count = r.copies ? r.program.functions.count : 0, made = 0;
  while (made < count && (r.copies[made] = resize(&r, r.program.functions.items[made], error)))
    made++;
  ir_function *whole = count && made == count ? r.copies[--made] : NULL;
  while (made) ir_release(r.copies[--made]);
  rt_arena_release(&r.arena);
  return whole;
}
