/* Reading frit's text: functions and their statements, recorded through the builder. */
#include <frit/text.h>

#include "builder/text/census.h"
#include "builder/text/parser.h"
#include "ir/print/literal.h"

#include <inttypes.h>

enum { NEWEST_VERSION = 1 };

/* Lines and columns fit 32 bits. */
#define MOST_TEXT_BYTES (UINT32_MAX - 1)

static bool has_name(const void *item, const void *key) {
  const text_symbol *a = item, *b = key;
  return a->length == b->length && memcmp(a->name, b->name, a->length) == 0;
}

text_symbol *text_find(const rt_table *symbols, const char *name, size_t length) {
  return rt_table_find(symbols, rt_hash_bytes(0, name, length), has_name,
                       &(text_symbol){.name = name, .length = length});
}

text_symbol *text_define(rt_table *symbols, rt_arena *arena, const char *name, size_t length) {
  text_symbol *symbol = RT_NEW(arena, text_symbol, 1);
  *symbol = (text_symbol){.name = name, .length = length};
  rt_table_add(symbols, arena, rt_hash_bytes(0, name, length), symbol);
  return symbol;
}

/* text_define for a name that `token` introduces, and that must be new. */
static text_symbol *define_new(text_parser *parser, rt_table *symbols, rt_arena *arena,
                               text_token token, const char *name, size_t length) {
  const text_symbol *earlier = text_find(symbols, name, length);
  if (earlier)
    text_fail(&parser->lexer, token, FRIT_ERROR_PARSE, "%s is already defined, on line %" PRIu32,
              TEXT_OF(token), earlier->line);
  text_symbol *symbol = text_define(symbols, arena, name, length);
  symbol->line = token.line;
  return symbol;
}

static void define_value(text_parser *parser, text_token name, ir_value *value) {
  define_new(parser, &parser->values, &parser->function_arena, name, name.start, name.length)
      ->value = value;
}

/* The builder's errors and the nodes that it records next will point at `token`. */
static void locate(text_parser *parser, text_token token) {
  ir_locate(parser->builder->function,
            (ir_location){parser->lexer.file, token.line, token.column, NULL});
}

static void check_builder(text_parser *parser) {
  if (builder_ok(parser->builder)) return;
  rt_fail_like(parser->lexer.error, frit_builder_error(parser->builder));
  text_escape(&parser->lexer);
}

static ir_value *read_value(text_parser *parser) {
  text_token name = text_expect(&parser->lexer, TEXT_VALUE, "a value such as %x");
  const text_symbol *symbol = text_find(&parser->values, name.start, name.length);
  if (!symbol)
    text_fail(&parser->lexer, name, FRIT_ERROR_PARSE, "%s is not defined above in this function",
              TEXT_OF(name));
  return symbol->value;
}

static frit_ops read_values(text_parser *parser) {
  RT_VECTOR(frit_op) values = {0};
  do (void)RT_PUSH(&parser->function_arena, &values, read_value(parser));
  while (text_accept(&parser->lexer, ','));
  return (frit_ops){values.items, values.count};
}

typedef RT_VECTOR(text_token) token_list;
typedef RT_VECTOR(ir_shape) shape_list;

static token_list read_result_names(text_parser *parser) {
  text_lexer *lexer = &parser->lexer;
  token_list names = {0};
  if (lexer->token.kind != TEXT_VALUE) return names;
  do (void)RT_PUSH(&parser->function_arena, &names, text_expect(lexer, TEXT_VALUE, "a result"));
  while (text_accept(lexer, ','));
  text_expect(lexer, '=', "'='");
  return names;
}

static shape_list read_result_types(text_parser *parser) {
  shape_list types = {0};
  for (int lead = ':'; text_accept(&parser->lexer, lead); lead = ',')
    (void)RT_PUSH(&parser->function_arena, &types, text_read_shape(parser));
  return types;
}

static const ir_op *find_op(const text_lexer *lexer, text_token name) {
  const ir_op *op = builder_find_op(name.start, name.length);
  if (!op) text_fail(lexer, name, FRIT_ERROR_PARSE, "unknown op '%s'", TEXT_OF(name));
  if (op->code == OP_PARAMETER)
    text_fail(lexer, name, FRIT_ERROR_PARSE, "parameters are declared after the function's name");
  return op;
}

static void check_result_count(text_parser *parser, text_token at, const ir_node *node,
                               size_t count, const char *what) {
  if (count != node->result_count)
    text_fail(&parser->lexer, at, FRIT_ERROR_SHAPE, "%s: has %" PRIu32 " result%s, but %zu %s%s",
              node->op->name, node->result_count, node->result_count == 1 ? "" : "s", count, what,
              count == 1 ? "" : "s");
}

/* A written type may leave out the tag. */
static void check_result_types(text_parser *parser, text_token colon, const ir_node *node,
                               shape_list types) {
  check_result_count(parser, colon, node, types.count, "type");
  for (size_t i = 0; i < types.count; i++) {
    ir_shape written = types.items[i], inferred = node->results[i].shape;
    if (!ir_shape_equal(written, inferred) ||
        (written.layout != FRIT_LAYOUT_NONE && written.layout != inferred.layout))
      text_fail(&parser->lexer, colon, FRIT_ERROR_SHAPE, "%s: result %zu is %s, not %s",
                node->op->name, i, ir_shape_text(inferred).text, ir_shape_text(written).text);
  }
}

static void read_statement(text_parser *parser) {
  text_lexer *lexer = &parser->lexer;
  token_list names = read_result_names(parser);
  text_statement statement = {
      .name = text_expect(lexer, TEXT_WORD, names.count ? "an op" : "a statement or 'return'")};
  statement.op = find_op(lexer, statement.name);
  /* A value on a later line opens the next statement. */
  if (lexer->token.kind == TEXT_VALUE && lexer->token.line == statement.name.line)
    statement.operands = read_values(parser);
  text_read_attributes(parser, &statement);
  text_token colon = lexer->token;
  shape_list types = read_result_types(parser);
  statement.typed = types.items;
  text_complete_attributes(parser, &statement);

  locate(parser, statement.name);
  ir_node *node =
      builder_record(parser->builder, statement.op, statement.operands, &statement.attrs);
  check_builder(parser);
  ir_blob_release(parser->blob);
  parser->blob = NULL;

  if (names.count || !node->effects)
    check_result_count(parser, statement.name, node, names.count, "name");
  if (types.count) check_result_types(parser, colon, node, types);
  for (size_t i = 0; i < names.count; i++) define_value(parser, names.items[i], &node->results[i]);
}

/* A parameter is called what its value is, unless that is a number or a string follows it. */
static void read_parameter(text_parser *parser) {
  text_lexer *lexer = &parser->lexer;
  text_token value = text_expect(lexer, TEXT_VALUE, "a parameter such as %x: f32[2,3]");
  const char *name = NULL;
  if (lexer->token.kind == TEXT_STRING)
    name = text_read_name(lexer, &parser->function_arena, "a name");
  else if (ir_starts_word(value.start[1]))
    name = rt_arena_string(&parser->function_arena, value.start + 1, value.length - 1);
  text_expect(lexer, ':', "':' and the parameter's type");
  ir_shape shape = text_read_shape(parser);
  locate(parser, value);
  define_value(parser, value, ir_parameter(parser->builder->function, name, shape));
  check_builder(parser);
}

static void end_function(text_parser *parser) {
  frit_builder_free(parser->builder);
  parser->builder = NULL;
  parser->values = (rt_table){0};
  rt_arena_release(&parser->function_arena);
}

static void read_function(text_parser *parser) {
  text_lexer *lexer = &parser->lexer;
  if (!text_accept_word(lexer, "func")) text_fail_expected(lexer, "'func'");
  text_token token = lexer->token;
  const char *name = text_read_name(lexer, &parser->arena, "the function's name");
  text_symbol *symbol =
      define_new(parser, &parser->functions, &parser->arena, token, name, strlen(name));
  parser->builder = frit_builder_new(name);
  check_builder(parser);

  text_expect(lexer, '(', "'('");
  for (size_t i = 0; text_more(lexer, i, ')'); i++) read_parameter(parser);
  text_expect(lexer, '{', "'{'");
  while (!text_accept_word(lexer, "return")) read_statement(parser);
  frit_ops results = lexer->token.kind == '}' ? (frit_ops){0} : read_values(parser);
  text_expect(lexer, '}', "'}' after the results");

  /* The slot comes first, so that running out of memory cannot strand the function. */
  (void)RT_PUSH(&parser->arena, &parser->built, NULL);
  ir_function *function = builder_finish(parser->builder, results, lexer->error);
  if (!function) text_escape(lexer);
  symbol->function = parser->built.items[parser->built.count - 1] = function;
  end_function(parser);
  /* An earlier function may be an expansion, which nests deeper than the op that it stands for. */
  if (lexer->token.kind == TEXT_END && function->nesting > IR_MAX_NESTING)
    text_fail(lexer, token, FRIT_ERROR_LIMIT, "computations nest more than %d deep",
              IR_MAX_NESTING);
}

static void read_version(text_lexer *lexer) {
  if (!text_accept_word(lexer, "version")) return;
  text_token token = lexer->token;
  int64_t version = text_read_i64(lexer);
  if (version < 1 || version > NEWEST_VERSION)
    text_fail(lexer, token, FRIT_ERROR_UNSUPPORTED,
              "this text has version %" PRId64 ", and the newest that this frit reads is %d",
              version, NEWEST_VERSION);
}

/* Apart from its caller, whose variables therefore keep their values through a jump. */
static ir_function *read_program(text_parser *parser, const char *text, size_t length) {
  if (setjmp(*parser->lexer.escape)) {
    rt_fail_memory(parser->lexer.error); /* unless there is a better reason already */
    return NULL;
  }
  text_start(&parser->lexer, text, length);
  read_version(&parser->lexer);
  do read_function(parser);
  while (parser->lexer.token.kind != TEXT_END);
  return ir_retain(parser->built.items[parser->built.count - 1]);
}

frit_computation *frit_parse(const char *text, size_t length, const char *file_name,
                             frit_error **error) {
  const char *file = file_name ? file_name : "<text>";
  if (!text) {
    rt_fail(error, FRIT_ERROR_ARGUMENT, "%s: the text is NULL", file);
    return NULL;
  }
  if (length > MOST_TEXT_BYTES) {
    rt_fail(error, FRIT_ERROR_LIMIT, "%s: the text has %zu bytes; the limit is %" PRIu32, file,
            length, MOST_TEXT_BYTES);
    return NULL;
  }
  if (!text_has_few_enough_ops(text, length, file, error)) return NULL;
  jmp_buf escape;
  text_parser parser = {.lexer = {.file = file, .error = error, .escape = &escape},
                        .arena.escape = &escape,
                        .function_arena.escape = &escape};
  ir_function *main_function = read_program(&parser, text, length);
  ir_blob_release(parser.blob);
  end_function(&parser);
  for (size_t i = 0; i < parser.built.count; i++) ir_release(parser.built.items[i]);
  rt_arena_release(&parser.arena);
  return main_function;
}
