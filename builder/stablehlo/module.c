/* Parsing the top of a text: aliases, modules and functions, pretty or generic. */
#include "builder/stablehlo/parser.h"

static void parse_definitions(hlo_parser *p);

static void parse_alias(hlo_parser *p) {
  hlo_alias *alias = RT_NEW(p->arena, hlo_alias, 1);
  alias->name = hlo_name(p, "#");
  hlo_expect(p, "=");
  alias->location = hlo_skip_location(p);
  if (!alias->location) {
    hlo_attr attr = hlo_parse_attr(p);
    alias->attr = rt_arena_copy(p->arena, &attr, 1, sizeof attr);
  }
  if (!hlo_table_find(&p->module->aliases, alias->name))
    hlo_table_add(&p->module->aliases, p->arena, &alias->name);
}

/* A generic op without operands or results, up to its region, and from there to its end. */
static void open_generic(hlo_parser *p, hlo_attr *attrs) {
  hlo_expect(p, "(");
  hlo_expect(p, ")");
  if (!hlo_accept(p, "<")) return;
  hlo_accept_attrs(p, attrs);
  hlo_expect(p, ">");
}

static void close_generic(hlo_parser *p, hlo_attr *attrs) {
  hlo_accept_attrs(p, attrs);
  hlo_expect(p, ":");
  hlo_parse_attr(p);
}

static void parse_generic_function(hlo_parser *p, hlo_function *function) {
  hlo_attr attrs = {.kind = HLO_DICT};
  open_generic(p, &attrs);
  hlo_expect(p, "(");
  function->body = hlo_parse_region(p, (hlo_arguments){0});
  hlo_expect(p, ")");
  close_generic(p, &attrs);
  const hlo_attr *name = hlo_find_attr(&attrs, "sym_name");
  const hlo_attr *visibility = hlo_find_attr(&attrs, "sym_visibility");
  if (!name || name->kind != HLO_TEXT)
    hlo_fail(p->module, function->location, FRIT_ERROR_PARSE, "this function has no sym_name");
  function->name = name->text;
  function->is_public =
      !visibility || visibility->kind != HLO_TEXT || hlo_span_is(visibility->text, "public");
  function->argument_attrs = hlo_find_attr(&attrs, "arg_attrs");
}

static hlo_types parse_function_results(hlo_parser *p) {
  if (!hlo_accept(p, "->")) return (hlo_types){0};
  if (!hlo_accept(p, "(")) return hlo_parse_types(p);
  hlo_types types = {0};
  while (hlo_more(p, types.count, ")")) {
    const hlo_type *type = hlo_parse_type(p);
    RT_PUSH(p->arena, &types, type);
    hlo_accept_attrs(p, &(hlo_attr){.kind = HLO_DICT});
  }
  return types;
}

static void check_returned(hlo_parser *p, const hlo_function *function, hlo_types declared) {
  const hlo_op *terminator = function->body.terminator;
  size_t first = function->shapes.count;
  for (size_t i = 0; i < declared.count; i++) hlo_add_slots(p, declared.items[i]);
  const ir_shape *const *shapes = function->shapes.items;
  if (function->shapes.count - first != terminator->operands.count)
    hlo_fail(p->module, terminator->location, FRIT_ERROR_SHAPE,
             "return: gives %zu arrays, but @%.*s is declared with %zu", terminator->operands.count,
             HLO_SPAN(function->name), function->shapes.count - first);
  for (size_t i = 0; i < terminator->operands.count; i++)
    if (shapes[terminator->operands.items[i]] != shapes[first + i])
      hlo_fail(p->module, terminator->location, FRIT_ERROR_SHAPE,
               "return: result %zu is %s, but @%.*s is declared with %s", i,
               ir_shape_text(*shapes[terminator->operands.items[i]]).text, HLO_SPAN(function->name),
               ir_shape_text(*shapes[first + i]).text);
}

static void parse_pretty_function(hlo_parser *p, hlo_function *function) {
  function->is_public =
      hlo_accept(p, "public") || !(hlo_accept(p, "private") || hlo_accept(p, "nested"));
  function->name = hlo_name(p, "@");
  hlo_attr *argument_attrs = RT_NEW(p->arena, hlo_attr, 1);
  argument_attrs->kind = HLO_LIST;
  function->argument_attrs = argument_attrs;
  hlo_arguments arguments = hlo_parse_arguments(p, argument_attrs);
  hlo_types results = parse_function_results(p);
  if (hlo_accept(p, "attributes")) hlo_accept_attrs(p, &(hlo_attr){.kind = HLO_DICT});
  function->body = hlo_parse_region(p, arguments);
  check_returned(p, function, results);
}

static void parse_function(hlo_parser *p, ir_location location, bool is_generic) {
  hlo_module *module = p->module;
  hlo_function *function = p->function = RT_NEW(p->arena, hlo_function, 1);
  function->location = location;
  p->uses.count = 0;
  (is_generic ? parse_generic_function : parse_pretty_function)(p, function);
  if (hlo_table_find(&module->symbols, function->name))
    hlo_fail(module, location, FRIT_ERROR_PARSE, "@%.*s is defined twice",
             HLO_SPAN(function->name));
  hlo_table_add(&module->symbols, p->arena, &function->name);
  RT_PUSH(p->arena, &module->functions, function);
}

static void parse_module(hlo_parser *p, bool is_generic) {
  hlo_attr *attrs = &p->module->attrs;
  if (is_generic) {
    open_generic(p, attrs);
    hlo_expect(p, "(");
  } else {
    if (hlo_peek(p) == '@') hlo_name(p, "@");
    if (hlo_accept(p, "attributes")) hlo_accept_attrs(p, attrs);
  }
  hlo_enter(p);
  hlo_expect(p, "{");
  parse_definitions(p);
  hlo_expect(p, "}");
  hlo_leave(p);
  if (!is_generic) return;
  hlo_expect(p, ")");
  close_generic(p, attrs);
}

/* A mesh of devices only matters to shardings, which do not change what a program computes. */
static void skip_mesh(hlo_parser *p, bool is_generic) {
  hlo_attr attrs = {.kind = HLO_DICT};
  if (is_generic) {
    open_generic(p, &attrs);
    close_generic(p, &attrs);
    return;
  }
  hlo_name(p, "@");
  hlo_expect(p, "=");
  hlo_parse_attr(p);
  hlo_accept_attrs(p, &attrs);
}

static void parse_definition(hlo_parser *p) {
  ir_location location = hlo_here(p);
  const char *start = p->at;
  bool is_generic = *start == '"';
  hlo_span name = {0};
  if (is_generic || ir_starts_word(*start)) name = is_generic ? hlo_string(p) : hlo_word(p);
  if (hlo_span_is(name, "func.func")) {
    parse_function(p, location, is_generic);
  } else if (hlo_span_is(name, "module") || hlo_span_is(name, "builtin.module")) {
    parse_module(p, is_generic);
  } else if (hlo_span_is(name, "sdy.mesh")) {
    skip_mesh(p, is_generic);
  } else {
    p->at = start;
    hlo_fail_expected(p, "a module or a func.func");
  }
  hlo_skip_location(p);
}

static void parse_definitions(hlo_parser *p) {
  while (hlo_peek(p) && *p->at != '}') {
    if (hlo_accept(p, "{-#"))
      hlo_parse_resources(p);
    else if (*p->at == '!')
      hlo_parse_type_alias(p);
    else
      (*p->at == '#' ? parse_alias : parse_definition)(p);
  }
}

/* Says what to do about the other things that JAX can write for a program. */
static void refuse_other_formats(hlo_parser *p) {
  static const char magic[] = "ML\xEFR";
  const hlo_module *module = p->module;
  const char *format = hlo_accept(p, "HloModule") ? "XLA's HLO" : NULL;
  /* A serialised jax.export holds its bytecode further in. The magic is never valid UTF-8. */
  if (memmem(module->text, module->length, magic, sizeof magic - 1)) format = "MLIR bytecode";
  if (format)
    hlo_fail(p->module, (ir_location){module->file, 1, 1, NULL}, FRIT_ERROR_UNSUPPORTED,
             "this is %s, but frit reads StableHLO text: write jax.jit(f).lower(...).as_text(), or "
             "the mlir_module() of a jax.export",
             format);
}

void hlo_parse(hlo_module *module) {
  hlo_parser p = {.module = module, .arena = &module->arena, .at = module->text};
  module->attrs.kind = HLO_DICT;
  refuse_other_formats(&p);
  parse_definitions(&p);
  if (p.at != module->text + module->length || !module->functions.count)
    hlo_fail_expected(&p, "a module or a func.func");
  hlo_fill_from_resources(&p);
}
