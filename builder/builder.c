/* Builders: their life, their errors, parameters, and building. */
#include "builder/record.h"

#include <frit/inspect.h>
#include <string.h>

frit_builder *frit_builder_new(const char *name) {
  ir_function *function = ir_function_new(name && *name ? name : "main");
  frit_builder *builder = function ? RT_NEW(&function->arena, frit_builder, 1) : NULL;
  if (!builder) {
    ir_release(function);
    return NULL;
  }
  builder->function = function;
  function->builder = builder;
  return builder;
}

void frit_builder_free(frit_builder *builder) {
  if (builder) ir_release(builder->function);
}

const frit_error *frit_builder_error(const frit_builder *builder) {
  frit_error *no_builder = NULL;
  rt_fail_memory(&no_builder);
  return builder ? builder->function->error : no_builder;
}

frit_op frit_parameter(frit_builder *builder, const char *name, frit_type type, frit_dims dims) {
  if (!builder) return NULL;
  return ir_parameter(builder->function, name,
                      (ir_shape){.type = type, .dims = ir_extents_from_api(dims)});
}

/* The caller may index a poisoned op's dims as it would have indexed the true ones. */
frit_shape frit_op_shape(frit_op x) {
#define EIGHT(item) item, item, item, item, item, item, item, item
  static const int64_t ones[] = {EIGHT(1), EIGHT(1), EIGHT(1), EIGHT(1),
                                 EIGHT(1), EIGHT(1), EIGHT(1), EIGHT(1)};
  _Static_assert(COUNT_OF(ones) == FRIT_MAX_RANK, "an entry for each axis");
  frit_shape shape = ir_shape_to_api(builder_shape(x));
  if (!shape.dims.count) shape.dims.items = ones;
  return shape;
}

frit_builder *frit_op_builder(frit_op x) { return x ? x->node->function->builder : NULL; }

frit_op frit_named(frit_op x, const char *name) {
  frit_builder *builder = frit_op_builder(x);
  if (!builder_ok(builder) || !name) return x;
  x->node->location.name = rt_arena_string(&builder->function->arena, name, strlen(name));
  if (!x->node->location.name) rt_fail_memory(&builder->function->error);
  return x;
}

frit_location frit_set_caller(frit_location caller) {
  ir_location before =
      ir_set_caller((ir_location){.file = caller.file, .line = caller.file ? caller.line : 0});
  return (frit_location){before.file, before.line, 0};
}

bool builder_check_values(frit_builder *builder, const char *who, frit_ops values) {
  return builder && ir_check_inputs(builder->function, &(ir_op){.name = who}, values, NULL);
}

ir_function *builder_finish(frit_builder *builder, frit_ops results, frit_error **error) {
  if (builder && builder->block)
    ir_fail(builder->function, FRIT_ERROR_ARGUMENT, "return", "a block has no frit_end");
  if (builder_check_values(builder, "return", results))
    return ir_extract(builder->function, results, error);
  rt_fail_like(error, frit_builder_error(builder));
  return NULL;
}

frit_computation *frit_build(frit_builder *builder, frit_ops results, frit_error **error) {
  ir_function *built = builder_finish(builder, results, error);
  if (!built || built->nesting <= IR_MAX_NESTING) return built;
  rt_fail(error, FRIT_ERROR_LIMIT, "%s: computations nest more than %d deep", built->name,
          IR_MAX_NESTING);
  ir_release(built);
  return NULL;
}

void frit_computation_free(frit_computation *computation) { ir_release(computation); }

frit_builder *builder_of(frit_ops operands) {
  for (size_t i = 0; operands.items && i < operands.count; i++)
    if (operands.items[i]) return frit_op_builder(operands.items[i]);
  return NULL;
}

frit_op builder_poison(frit_builder *builder) {
  return builder ? &builder->function->poison : NULL;
}

frit_op builder_reject(frit_builder *builder, const char *who, const char *format, ...) {
  if (!builder_ok(builder)) return builder_poison(builder);
  rt_text text = {0};
  va_list arguments;
  va_start(arguments, format);
  rt_vprint(&text, format, arguments);
  va_end(arguments);
  char *message = rt_text_finish(&text, &builder->function->error);
  if (message) ir_fail(builder->function, FRIT_ERROR_SHAPE, who, "%s", message);
  frit_text_free(message);
  return builder_poison(builder);
}

void *builder_array(frit_builder *builder, size_t count, size_t item_size) {
  if (!builder) return NULL;
  void *items = rt_arena_array(&builder->function->arena, count, item_size);
  if (!items) rt_fail_memory(&builder->function->error);
  return items;
}

void builder_return(frit_builder *builder, frit_ops results) {
  frit_op *items = (frit_op *)builder_array(builder, results.count, sizeof(frit_op));
  if (!items || !builder_ok(builder)) return;
  for (size_t i = 0; i < results.count; i++) items[i] = results.items[i];
  builder->function->results = (frit_ops){items, results.count};
}

frit_builder *builder_child(frit_builder *parent, const char *name) {
  if (!builder_ok(parent)) return NULL;
  frit_builder *child = frit_builder_new(name);
  if (!child) {
    rt_fail_memory(&parent->function->error);
    return NULL;
  }
  child->function->context = parent->function->context;
  ir_locate(child->function, parent->function->location);
  return child;
}

const ir_function *builder_close(frit_builder *parent, frit_builder *child) {
  if (!child) return NULL;
  ir_function *owner = parent->function;
  ir_function *built = builder_finish(child, child->function->results, &owner->error);
  frit_builder_free(child);
  if (!built || RT_PUSH(&owner->arena, &owner->callees, built)) return built;
  ir_release(built);
  rt_fail_memory(&owner->error);
  return NULL;
}
