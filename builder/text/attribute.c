/* Reading shapes and attributes, by their kind in the attribute table, and supplying defaults. */
#include "builder/text/parser.h"

#include <stdio.h>
#include <string.h>

static frit_type read_type(text_lexer *lexer) {
  for (frit_type type = 0; frit_type_name(type); type++)
    if (text_accept_word(lexer, frit_type_name(type))) return type;
  text_fail_expected(lexer, "an element type such as f32");
}

static frit_layout read_layout(text_lexer *lexer) {
  for (frit_layout layout = 0; frit_layout_name(layout); layout++)
    if (text_accept_word(lexer, frit_layout_name(layout))) return layout;
  text_fail_expected(lexer, "a layout such as NCHW");
}

static ir_extent read_extent(text_parser *parser, ir_attr_kind kind) {
  text_token token = parser->lexer.token;
  ir_extent extent = text_read_extent(parser);
  if (kind == IR_KIND_EXTENTS && ir_extent_or(extent, 0) < 0)
    text_fail(&parser->lexer, token, FRIT_ERROR_SHAPE,
              "the extent %s is negative; a run-time dimension is written as a name",
              ir_extent_text(extent).text);
  return extent;
}

static frit_dims read_list(text_parser *parser, ir_attr_kind kind) {
  text_lexer *lexer = &parser->lexer;
  int64_t items[FRIT_MAX_RANK];
  size_t count = 0;
  text_expect(lexer, '[', "a list in '[' and ']'");
  for (; text_more(lexer, count, ']'); count++) {
    if (count == FRIT_MAX_RANK)
      text_fail(lexer, lexer->token, FRIT_ERROR_LIMIT,
                "this list is longer than the rank limit of %d", FRIT_MAX_RANK);
    items[count] =
        kind == IR_KIND_INTS ? text_read_i64(lexer) : ir_extent_to_api(read_extent(parser, kind));
  }
  return (frit_dims){rt_arena_copy(&parser->function_arena, items, count, sizeof *items), count};
}

ir_shape text_read_shape(text_parser *parser) {
  text_lexer *lexer = &parser->lexer;
  ir_shape shape = {.type = read_type(lexer)};
  if (lexer->token.kind == '[')
    shape.dims = ir_extents_from_api(read_list(parser, IR_KIND_EXTENTS));
  if (text_accept(lexer, '{')) {
    shape.layout = read_layout(lexer);
    text_expect(lexer, '}', "'}'");
  }
  return shape;
}

static const ir_function *read_function(text_parser *parser) {
  text_lexer *lexer = &parser->lexer;
  text_token at = text_expect(lexer, '@', "a function such as @body"), token = lexer->token;
  const char *name = text_read_name(lexer, &parser->function_arena, "a function's name");
  const text_symbol *symbol = text_find(&parser->functions, name, strlen(name));
  if (!symbol)
    text_fail(lexer, at, FRIT_ERROR_PARSE,
              "@%s is not defined above; a function comes before its uses, and cannot be recursive",
              TEXT_OF(token));
  if (!symbol->function)
    text_fail(lexer, at, FRIT_ERROR_UNSUPPORTED, "@%s refers to itself, and cannot be recursive",
              TEXT_OF(token));
  return symbol->function;
}

static frit_computations read_functions(text_parser *parser) {
  RT_VECTOR(const ir_function *) functions = {0};
  text_expect(&parser->lexer, '[', "a list of functions in '[' and ']'");
  while (text_more(&parser->lexer, functions.count, ']'))
    (void)RT_PUSH(&parser->function_arena, &functions, read_function(parser));
  return (frit_computations){functions.items, functions.count};
}

static bool read_flag(text_lexer *lexer) {
  if (text_accept_word(lexer, "true")) return true;
  if (!text_accept_word(lexer, "false")) text_fail_expected(lexer, "true or false");
  return false;
}

static void read_attribute(text_parser *parser, text_statement *statement, int id) {
  text_lexer *lexer = &parser->lexer;
  void *field = (char *)&statement->attrs + ir_attr_table[id].offset;
  switch (ir_attr_table[id].kind) {
  case IR_KIND_BOOL: *(bool *)field = read_flag(lexer); break;
  case IR_KIND_INT: *(int64_t *)field = text_read_i64(lexer); break;
  case IR_KIND_INTS: *(frit_dims *)field = read_list(parser, IR_KIND_INTS); break;
  case IR_KIND_EXTENTS:
  case IR_KIND_OFFSETS:
    *(ir_extents *)field = ir_extents_from_api(read_list(parser, ir_attr_table[id].kind));
    break;
  case IR_KIND_TYPE: *(frit_type *)field = read_type(lexer); break;
  case IR_KIND_LAYOUT: *(frit_layout *)field = read_layout(lexer); break;
  case IR_KIND_STRING:
    *(ir_attr_STRING *)field = text_read_name(lexer, &parser->function_arena, "a string");
    break;
  case IR_KIND_BLOB:
    statement->elements = *lexer;
    text_skip_elements(lexer);
    break;
  case IR_KIND_FUNCTION: *(ir_attr_FUNCTION *)field = read_function(parser); break;
  case IR_KIND_FUNCTIONS: *(frit_computations *)field = read_functions(parser); break;
  }
}

static int find_attribute(const text_lexer *lexer, const ir_op *op, text_token name) {
  for (uint64_t mask = op->attrs; mask; mask &= mask - 1)
    if (text_spells(name, ir_attr_table[__builtin_ctzll(mask)].name)) return __builtin_ctzll(mask);
  ir_label known = {""};
  for (uint64_t mask = op->attrs; mask; mask &= mask - 1) {
    size_t used = strlen(known.text);
    (void)snprintf(known.text + used, sizeof known.text - used, "%s%s", used ? ", " : "",
                   ir_attr_table[__builtin_ctzll(mask)].name);
  }
  text_fail(lexer, name, FRIT_ERROR_PARSE, "%s: unknown attribute '%s'; it has %s", op->name,
            TEXT_OF(name), op->attrs ? known.text : "none");
}

void text_read_attributes(text_parser *parser, text_statement *statement) {
  text_lexer *lexer = &parser->lexer;
  if (!text_accept(lexer, '{')) return;
  for (size_t i = 0; text_more(lexer, i, '}'); i++) {
    text_token name = text_expect(lexer, TEXT_WORD, "an attribute's name");
    int id = find_attribute(lexer, statement->op, name);
    if (statement->given >> id & 1)
      text_fail(lexer, name, FRIT_ERROR_PARSE, "%s: '%s' is given twice", statement->op->name,
                TEXT_OF(name));
    statement->given |= UINT64_C(1) << id;
    text_expect(lexer, '=', "'='");
    read_attribute(parser, statement, id);
  }
}

/* On every primitive but size, these three attributes are those of the result. */
static void take_from_result_type(text_statement *statement) {
  ir_opcode code = statement->op->code;
  if (!statement->typed || code == OP_CALL || code == OP_SIZE) return;
  uint64_t missing = statement->op->attrs & ~statement->given;
  if (missing & IR_ATTR(type)) statement->attrs.type = statement->typed->type;
  if (missing & IR_ATTR(layout)) statement->attrs.layout = statement->typed->layout;
  if (missing & IR_ATTR(dims)) statement->attrs.dims = statement->typed->dims;
  statement->given |= missing & (IR_ATTR(type) | IR_ATTR(layout) | IR_ATTR(dims));
}

/* A list that is left out changes nothing: it has this entry for each axis that the op works on. */
static const struct {
  ir_opcode code;
  ir_attr_id id;
  int64_t entry;
} neutral_lists[] = {{OP_SLICE, IR_ATTR_starts, 0},     {OP_SLICE, IR_ATTR_strides, 1},
                     {OP_PAD, IR_ATTR_low, 0},          {OP_PAD, IR_ATTR_high, 0},
                     {OP_PAD, IR_ATTR_interior, 0},     {OP_WINDOWS, IR_ATTR_strides, 1},
                     {OP_WINDOWS, IR_ATTR_dilations, 1}};

static void supply_neutral_lists(text_parser *parser, text_statement *statement) {
  if (!statement->operands.count) return;
  const ir_op *op = statement->op;
  ir_extents dims = statement->operands.items[0]->shape.dims;
  if (op->code == OP_SLICE && !(statement->given & IR_ATTR(limits))) statement->attrs.limits = dims;
  size_t count = op->attrs & IR_ATTR(axes) ? statement->attrs.axes.count : dims.count;
  for (size_t row = 0; row < COUNT_OF(neutral_lists); row++) {
    ir_attr_id id = neutral_lists[row].id;
    if (neutral_lists[row].code != op->code || statement->given >> id & 1) continue;
    int64_t *items = RT_NEW(&parser->function_arena, int64_t, count);
    for (size_t i = 0; i < count; i++) items[i] = neutral_lists[row].entry;
    void *field = (char *)&statement->attrs + ir_attr_table[id].offset;
    if (ir_attr_table[id].kind == IR_KIND_INTS)
      *(frit_dims *)field = (frit_dims){items, count};
    else
      *(ir_extents *)field = ir_fixed_extents((frit_dims){items, count});
  }
}

void text_complete_attributes(text_parser *parser, text_statement *statement) {
  take_from_result_type(statement);
  supply_neutral_lists(parser, statement);
  if (statement->op->attrs & ~statement->given & IR_ATTR(type))
    text_fail(&parser->lexer, statement->name, FRIT_ERROR_PARSE,
              "%s: needs an element type, as in {type = f32}", statement->op->name);
  if (statement->given & IR_ATTR(value)) text_read_elements(parser, statement);
}
