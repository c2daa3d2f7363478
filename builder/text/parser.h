/* The state of reading one text, shared by the parts of the parser. */
#ifndef FRIT_BUILDER_TEXT_PARSER_H
#define FRIT_BUILDER_TEXT_PARSER_H

#include "builder/record.h"
#include "builder/text/lexer.h"

/* What a name stands for. */
typedef struct text_symbol {
  const char *name;
  size_t length;
  uint32_t line;
  union {
    ir_value *value;
    const ir_function *function; /* NULL while it is being read */
    ir_extent extent;
  };
} text_symbol;

/* A failure jumps out, so all that needs releasing is held here. */
typedef struct text_parser {
  text_lexer lexer;
  rt_arena arena; /* for the whole text */
  rt_table functions, dimensions;
  size_t extent_operations;
  RT_VECTOR(ir_function *) built;

  rt_arena function_arena;
  frit_builder *builder;
  rt_table values;

  ir_blob *blob; /* of the current statement */
} text_parser;

/* NULL if there is none. */
text_symbol *text_find(const rt_table *symbols, const char *name, size_t length);

/* `name` must last as long as `symbols`. */
text_symbol *text_define(rt_table *symbols, rt_arena *arena, const char *name, size_t length);

/* One use of an op, as it is read. */
typedef struct text_statement {
  text_token name;
  const ir_op *op;
  frit_ops operands;
  ir_attrs attrs;
  uint64_t given;        /* the attributes that are set */
  text_lexer elements;   /* where the attribute `value` starts */
  const ir_shape *typed; /* the first result's type, if it is written */
} text_statement;

/* extent.c. It may be negative. */
ir_extent text_read_extent(text_parser *parser);

/* "f32[n,3]", with any tag. */
ir_shape text_read_shape(text_parser *parser);

/* Reads the braces, if they come next. */
void text_read_attributes(text_parser *parser, text_statement *statement);

/* Fills in what the statement left out, and reads its elements now that their type is known. */
void text_complete_attributes(text_parser *parser, text_statement *statement);

/* Checks the form of a constant's elements, and passes them. */
void text_skip_elements(text_lexer *lexer);

/* Sets the statement's `value`, and its `dims` if only the nesting of lists gives them. */
void text_read_elements(text_parser *parser, text_statement *statement);

#endif
