/* The walk over a region: builders, each op's rule, and its results against its declared types. */
#include "builder/stablehlo/translate.h"

#include <inttypes.h>

/* Ends a message with the line of Python that the op came from, and fails with it. */
static _Noreturn void fail_with(const hlo_frame *f, frit_code code, rt_text *message) {
  hlo_module *module = f->reader->module;
  if (f->reader->unknowns.count && code == FRIT_ERROR_SHAPE) {
    code = FRIT_ERROR_UNSUPPORTED;
    rt_print(message, "; this may need the program to be specialised to its arguments' sizes");
  }
  hlo_span origin = hlo_find_origin(module, f->op ? f->op->origin : NULL);
  if (origin.length) rt_print(message, " (from %.*s)", (int)origin.length, origin.start);
  rt_fail_with(&module->error, code, message);
  longjmp(module->escape, 1);
}

void hlo_reject(const hlo_frame *f, frit_code code, const char *format, ...) {
  ir_location at = f->op->location;
  rt_text message = {0};
  rt_print(&message, "%s:%u:%u: %s: ", at.file, at.line, at.column, f->rule->name);
  va_list arguments;
  va_start(arguments, format);
  rt_vprint(&message, format, arguments);
  va_end(arguments);
  fail_with(f, code, &message);
}

void hlo_check_builder(const hlo_frame *f) {
  const frit_error *error = frit_builder_error(f->builder);
  if (!error) return;
  rt_text message = {0};
  rt_print(&message, "%s", frit_error_message(error));
  fail_with(f, frit_error_code(error), &message);
}

hlo_frame hlo_nested(const hlo_frame *outer) {
  hlo_frame f = *outer;
  if (f.depth++ > IR_MAX_NESTING) /* the entry function is within nothing */
    hlo_reject(outer, FRIT_ERROR_LIMIT, "calls and regions nest more than %d deep", IR_MAX_NESTING);
  return f;
}

hlo_frame hlo_open(const hlo_frame *outer, const char *name) {
  hlo_reader *reader = outer->reader;
  hlo_frame f = hlo_nested(outer);
  f.arena = &reader->module->arena;
  f.is_entry = !outer->builder;
  RT_PUSH(f.arena, &reader->open_builders, NULL);
  f.builder = frit_builder_new(name);
  reader->open_builders.items[reader->open_builders.count - 1] = f.builder;
  hlo_check_builder(&f);
  if (f.op) ir_locate(f.builder->function, f.op->location);
  return f;
}

const ir_function *hlo_close(hlo_frame *f, frit_ops results) {
  hlo_reader *reader = f->reader;
  hlo_check_builder(f);
  RT_PUSH(f->arena, &reader->built, NULL);
  ir_function *built = frit_build(f->builder, results, &reader->module->error);
  if (!built) longjmp(reader->module->escape, 1);
  reader->built.items[reader->built.count - 1] = built;
  frit_builder_free(reader->open_builders.items[--reader->open_builders.count]);
  return built;
}

void hlo_enter_function(hlo_frame *f, const hlo_function *function) {
  f->function = function;
  f->values = RT_NEW(f->arena, hlo_value, function->shapes.count);
}

bool hlo_shape_fits(ir_shape actual, ir_shape declared) {
  if (actual.type != declared.type || actual.dims.count != declared.dims.count) return false;
  for (size_t i = 0; i < actual.dims.count; i++)
    if (!ir_extent_equal(declared.dims.items[i], HLO_DYNAMIC) &&
        !ir_extent_equal(declared.dims.items[i], actual.dims.items[i]))
      return false;
  return true;
}

ir_shape hlo_declared(const hlo_frame *f, size_t result) {
  if (result >= f->op->results.count)
    hlo_reject(f, FRIT_ERROR_SHAPE, "has more results than the %" PRIu32 " declared",
               f->op->results.count);
  return *f->function->shapes.items[f->op->results.first + result];
}

hlo_value *hlo_give(hlo_frame *f, frit_op result) {
  hlo_check_builder(f);
  ir_shape declared = hlo_declared(f, f->given);
  result = hlo_conformed(result, declared.dims);
  hlo_check_builder(f);
  if (!hlo_shape_fits(result->shape, declared))
    hlo_reject(f, FRIT_ERROR_SHAPE, "result %" PRIu32 " is %s, but is declared as %s", f->given,
               ir_shape_text(result->shape).text, ir_shape_text(declared).text);
  hlo_value *value = &f->values[f->op->results.first + f->given++];
  *value = (hlo_value){.op = result, .source = f->op};
  return value;
}

void hlo_give_all(hlo_frame *f, const frit_op *results, size_t count) {
  for (size_t i = 0; i < count; i++) hlo_give(f, results[i]);
}

void hlo_need_operands(const hlo_frame *f, size_t count) {
  if (f->operands.count < count)
    hlo_reject(f, FRIT_ERROR_SHAPE, "needs at least %zu operands, got %zu", count,
               f->operands.count);
}

void hlo_apply(hlo_frame *f, const hlo_rule *rule) {
  f->rule = rule;
  if (!rule->translate) hlo_reject(f, FRIT_ERROR_PARSE, "cannot be applied");
  if (rule->operands != HLO_ANY_COUNT && f->operands.count != (size_t)rule->operands)
    hlo_reject(f, FRIT_ERROR_SHAPE, "needs %d operands, got %zu", rule->operands,
               f->operands.count);
  if (rule->regions != HLO_ANY_COUNT && f->op->regions.count != (size_t)rule->regions)
    hlo_reject(f, FRIT_ERROR_SHAPE, "needs %d regions, got %zu", rule->regions,
               f->op->regions.count);
  rule->translate(f);
}

/* From "model.py":12 to model.py:12. */
static const char *unquoted(rt_arena *arena, hlo_span origin) {
  char *text = RT_NEW(arena, char, origin.length + 1), *end = text;
  for (size_t i = 0; i < origin.length; i++)
    if (origin.start[i] != '"') *end++ = origin.start[i];
  return text;
}

static void begin_op(hlo_frame *f, const hlo_op *op) {
  f->op = op;
  f->rule = op->rule;
  f->given = 0;
  if (++f->reader->op_count > IR_MAX_NODES)
    hlo_reject(f, FRIT_ERROR_LIMIT, "a program holds at most %d ops", IR_MAX_NODES);
  frit_op *operands = RT_NEW(f->arena, frit_op, op->operands.count);
  for (size_t i = 0; i < op->operands.count; i++) operands[i] = hlo_input(f, op, i)->op;
  f->operands = (frit_ops){operands, op->operands.count};
  ir_location location = op->location;
  hlo_span origin = hlo_find_origin(f->reader->module, op->origin);
  if (origin.length) location.name = unquoted(f->arena, origin);
  ir_locate(f->builder->function, location);
}

frit_ops hlo_run(hlo_frame *f, const hlo_region *region) {
  hlo_check_builder(f);
  for (const hlo_op *op = region->first; op != region->terminator; op = op->next) {
    begin_op(f, op);
    hlo_apply(f, op->rule);
    hlo_check_builder(f);
    if (f->given != op->results.count)
      hlo_reject(f, FRIT_ERROR_SHAPE, "has %" PRIu32 " results, but %" PRIu32 " are declared",
                 f->given, op->results.count);
  }
  begin_op(f, region->terminator);
  return f->operands;
}
