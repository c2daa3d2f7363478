/* The reader's entry points: parse, record the entry function, and clean up after either fails. */
#include "builder/stablehlo/test.h"
#include "builder/text/census.h"

#include <stdio.h>

enum { MAX_TEXT_BYTES = INT32_MAX };

typedef struct request {
  const char *text;
  size_t length;
  const char *file_name;
  bool is_specialized;
  const frit_shape *arguments;
  size_t count;
  frit_stablehlo_test *test;
} request;

typedef struct reading {
  const request *request;
  hlo_module module;
  hlo_reader reader;
  frit_computation *entry;
} reading;

static void parse(reading *r) {
  static const char byte_order_mark[] = "\xEF\xBB\xBF";
  hlo_span text = {r->request->text, r->request->length};
  hlo_take_prefix(&text, byte_order_mark);
  r->module.text = rt_arena_string(&r->module.arena, text.start, text.length);
  r->module.length = text.length;
  hlo_parse(&r->module);
}

static hlo_function *find_entry(hlo_module *module) {
  hlo_function *entry = hlo_table_find(&module->symbols, hlo_span_of("main"));
  if (entry) return entry;
  size_t candidates = 0;
  for (size_t i = 0; i < module->functions.count; i++)
    if (module->functions.items[i]->is_public && !candidates++) entry = module->functions.items[i];
  if (candidates != 1)
    hlo_fail(module, module->functions.items[0]->location, FRIT_ERROR_PARSE,
             "there is no @main, and %zu public functions to choose from", candidates);
  return entry;
}

static ir_shape given_shape(const hlo_frame *f, const request *given, size_t index,
                            ir_shape declared) {
  hlo_module *module = f->reader->module;
  ir_shape shape = ir_shape_from_api(given->arguments[index]);
  if (!frit_type_name(shape.type) || (shape.dims.count && !shape.dims.items) ||
      !ir_extents_fixed(shape.dims))
    hlo_fail(module, f->function->location, FRIT_ERROR_ARGUMENT,
             "the shape given for argument %zu is not a static shape", index);
  if (!hlo_shape_fits(shape, declared))
    hlo_fail(module, f->function->location, FRIT_ERROR_SHAPE, "argument %zu must be %s, got %s",
             index, ir_shape_text(declared).text, ir_shape_text(shape).text);
  return shape;
}

static void declare_arguments(hlo_frame *f, const request *given) {
  hlo_range slots = f->function->body.arguments;
  if ((given->is_specialized || given->test) && given->count != slots.count)
    hlo_fail(f->reader->module, f->function->location, FRIT_ERROR_ARGUMENT,
             "@%.*s takes %u arguments, but %s %zu", HLO_SPAN(f->function->name), slots.count,
             given->test ? "a self-checking program gets" : "was given", given->count);
  ir_locate(f->builder->function, f->function->location);
  for (size_t i = 0, unknowns = 0; i < slots.count; i++) {
    ir_shape shape = *f->function->shapes.items[slots.first + i];
    shape = given->is_specialized ? given_shape(f, given, i, shape)
                                  : hlo_bind_unknowns(f, i, shape, &unknowns);
    char name[32];
    (void)snprintf(name, sizeof name, "arg%zu", i);
    f->values[slots.first + i].op =
        frit_parameter(f->builder, name, shape.type, ir_extents_to_api(shape.dims));
  }
}

static void record(reading *r) {
  hlo_function *entry = find_entry(&r->module);
  hlo_frame f = hlo_open(&(hlo_frame){.reader = &r->reader},
                         rt_arena_string(&r->module.arena, entry->name.start, entry->name.length));
  hlo_enter_function(&f, entry);
  declare_arguments(&f, r->request);
  hlo_assert_sizes_fit(&f);
  frit_ops results = hlo_run_function(&f, entry);
  const frit_stablehlo_test *test = r->reader.test;
  if (test && !test->checks.count)
    hlo_fail(&r->module, entry->location, FRIT_ERROR_ARGUMENT, "@%.*s checks nothing",
             HLO_SPAN(entry->name));
  if (test) results = (frit_ops){test->results.items, test->results.count};
  r->entry = ir_retain(hlo_close(&f, results));
}

static bool attempt(reading *r, void (*step)(reading *)) {
  if (setjmp(r->module.escape)) return rt_fail_memory(&r->module.error);
  step(r);
  return true;
}

/* Drops all that a recording made, but for what it learnt. */
static void reset(reading *r) {
  hlo_reader *reader = &r->reader;
  for (size_t i = 0; i < reader->open_builders.count; i++)
    frit_builder_free(reader->open_builders.items[i]);
  for (size_t i = 0; i < reader->built.count; i++) ir_release(reader->built.items[i]);
  for (size_t i = 0; i < r->module.functions.count; i++)
    r->module.functions.items[i]->is_active = false;
  *reader = (hlo_reader){.module = &r->module, .test = reader->test, .unknowns = reader->unknowns};
}

/* The parameters come first, but the ops say which of their extents are one dimension. So a
 * recording that learns this, even if it then fails for not having known, is made again. */
static void record_until_settled(reading *r) {
  for (;;) {
    attempt(r, record);
    bool is_settled =
        !r->reader.has_learnt || frit_error_code(r->module.error) == FRIT_ERROR_MEMORY;
    reset(r);
    if (is_settled) return;
    frit_computation_free(r->entry);
    frit_error_free(r->module.error);
    r->entry = NULL;
    r->module.error = NULL;
  }
}

static frit_computation *read_program(const request *given, frit_error **error) {
  reading r = {.request = given, .module.file = given->file_name ? given->file_name : "<text>"};
  r.reader = (hlo_reader){.module = &r.module, .test = given->test};
  r.module.arena.escape = &r.module.escape;
  if (given->test) given->test->arena.escape = &r.module.escape;
  if (!given->text || (given->count && !given->arguments))
    rt_fail(error, FRIT_ERROR_ARGUMENT, "%s: the %s NULL", r.module.file,
            given->text ? "arguments are" : "text is");
  else if (given->length > MAX_TEXT_BYTES)
    rt_fail(error, FRIT_ERROR_LIMIT, "%s: the text is larger than 2 GiB", r.module.file);
  else if (text_has_few_enough_ops(given->text, given->length, r.module.file, error) &&
           attempt(&r, parse))
    record_until_settled(&r);
  if (r.module.error) rt_fail_like(error, r.module.error);
  frit_error_free(r.module.error);
  for (size_t i = 0; i < r.module.blobs.count; i++) ir_blob_release(r.module.blobs.items[i]);
  rt_arena_release(&r.module.arena);
  if (given->test) given->test->arena.escape = NULL;
  return r.entry;
}

frit_computation *frit_read_stablehlo(const char *text, size_t length, const char *file_name,
                                      frit_error **error) {
  return read_program(&(request){.text = text, .length = length, .file_name = file_name}, error);
}

frit_computation *frit_read_stablehlo_specialized(const char *text, size_t length,
                                                  const char *file_name,
                                                  const frit_shape *arguments, size_t count,
                                                  frit_error **error) {
  return read_program(&(request){text, length, file_name, true, arguments, count, NULL}, error);
}

frit_stablehlo_test *frit_read_stablehlo_test(const char *text, size_t length,
                                              const char *file_name, frit_error **error) {
  rt_arena arena = {0};
  frit_stablehlo_test *test = RT_NEW(&arena, frit_stablehlo_test, 1);
  if (!test) {
    rt_fail_memory(error);
    return NULL;
  }
  test->arena = arena;
  test->computation = read_program(
      &(request){.text = text, .length = length, .file_name = file_name, .test = test}, error);
  if (test->computation) return test;
  frit_stablehlo_test_free(test);
  return NULL;
}
