/* Reading extents: numbers, names of dimensions, and formulas such as 2*n+(m-1)/3. */
#include "builder/text/parser.h"
#include "ir/extent/formula.h"

#include <string.h>

enum {
  MOST_DIMENSIONS = 1024, /* their names last as long as the process, as formulas do */
  MOST_OPERATIONS = 1 << 20,
  MOST_BRACKETS = 128
};

static ir_extent dimension_called(text_parser *parser, text_token token, const char *name) {
  text_lexer *lexer = &parser->lexer;
  const text_symbol *known = text_find(&parser->dimensions, name, strlen(name));
  if (known) return known->extent;
  if (!*name) text_fail(lexer, token, FRIT_ERROR_PARSE, "a run-time dimension needs a name");
  if (parser->dimensions.count == MOST_DIMENSIONS)
    text_fail(lexer, token, FRIT_ERROR_LIMIT, "a text names at most %d run-time dimensions",
              MOST_DIMENSIONS);
  ir_extent extent = ir_dimension(name);
  if (!ir_extent_is_valid(extent)) text_escape(lexer);
  text_define(&parser->dimensions, &parser->arena, ir_dimension_name(extent), strlen(name))
      ->extent = extent;
  return extent;
}

static ir_extent checked(text_parser *parser, text_token at, ir_extent result) {
  if (++parser->extent_operations > MOST_OPERATIONS)
    text_fail(&parser->lexer, at, FRIT_ERROR_LIMIT,
              "a text's formulas have at most %d operations in all", MOST_OPERATIONS);
  if (!ir_extent_is_valid(result))
    text_fail(&parser->lexer, at, FRIT_ERROR_LIMIT,
              "an extent is too large, or its formula has over %d terms or %d symbols",
              IR_MOST_TERMS, IR_MOST_SYMBOLS);
  return result;
}

/* The lexer takes a sign as the start of a number. Gives it, or 0, and leaves what follows. */
static char take_sign(text_lexer *lexer) {
  if (lexer->token.kind != TEXT_NUMBER || !strchr("+-", *lexer->token.start)) return 0;
  lexer->token.length = 1;
  return *text_next(lexer).start;
}

static ir_extent read_sum(text_parser *parser, int depth);

static ir_extent read_factor(text_parser *parser, int depth) {
  text_lexer *lexer = &parser->lexer;
  text_token token = lexer->token;
  if (depth > MOST_BRACKETS)
    text_fail(lexer, token, FRIT_ERROR_LIMIT, "brackets nest more than %d deep", MOST_BRACKETS);
  if (token.kind == TEXT_NUMBER) {
    int64_t number = text_read_i64(lexer);
    return ir_is_runtime(ir_fixed(number)) ? checked(parser, token, IR_NO_EXTENT)
                                           : ir_fixed(number);
  }
  const char *name =
      token.kind == '(' ? "" : text_read_name(lexer, &parser->function_arena, "an extent");
  bool is_extreme =
      token.kind == TEXT_WORD && (text_spells(token, "min") || text_spells(token, "max"));
  if (!(token.kind == '(' || is_extreme) || !text_accept(lexer, '('))
    return dimension_called(parser, token, name);
  ir_extent inside = read_sum(parser, depth + 1);
  if (is_extreme) {
    text_expect(lexer, ',', "','");
    inside =
        checked(parser, token,
                (name[1] == 'i' ? ir_minimum : ir_maximum)(inside, read_sum(parser, depth + 1)));
  }
  text_expect(lexer, ')', "')'");
  return inside;
}

static ir_extent read_term(text_parser *parser, int depth) {
  text_lexer *lexer = &parser->lexer;
  ir_extent term = read_factor(parser, depth);
  while (lexer->token.kind == '*' || lexer->token.kind == '/') {
    text_token mark = text_next(lexer);
    ir_extent next = read_factor(parser, depth);
    if (mark.kind == '/' && ir_extent_or(next, 1) <= 0)
      text_fail(lexer, mark, FRIT_ERROR_SHAPE, "the divisor must be positive");
    term = checked(parser, mark, (mark.kind == '*' ? ir_product : ir_quotient)(term, next));
  }
  return term;
}

static ir_extent read_sum(text_parser *parser, int depth) {
  text_lexer *lexer = &parser->lexer;
  text_token at = lexer->token;
  bool is_signed_number =
      at.kind == TEXT_NUMBER && at.length > 1 && at.start[1] >= '0' && at.start[1] <= '9';
  bool has_sign = at.kind == TEXT_NUMBER && strchr("+-", *at.start);
  ir_extent sum = has_sign && !is_signed_number ? ir_fixed(0) : read_term(parser, depth);
  for (char sign; (sign = take_sign(lexer));)
    sum =
        checked(parser, at, (sign == '+' ? ir_sum : ir_difference)(sum, read_term(parser, depth)));
  return sum;
}

ir_extent text_read_extent(text_parser *parser) { return read_sum(parser, 0); }
