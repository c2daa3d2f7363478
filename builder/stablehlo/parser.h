/* What the parts of the parser share. MLIR has no tokens that hold everywhere, so they read
 * characters. Each function first skips space and comments, and returns only if it succeeds. */
#ifndef FRIT_BUILDER_STABLEHLO_PARSER_H
#define FRIT_BUILDER_STABLEHLO_PARSER_H

#include "builder/stablehlo/syntax.h"
#include "ir/print/literal.h"

/* Regions may nest as deep as computations, with room for the brackets within them. */
enum { HLO_MAX_NESTING = IR_MAX_NESTING + 32, HLO_MAX_USES = 1 << 25 };

/* An array or a tuple. Equal types are the same pointer. */
typedef struct hlo_type {
  ir_shape shape;
  bool is_tuple;
  const struct hlo_type *const *members;
  size_t member_count;
  uint32_t array_count;
  uint32_t inner_count, depth; /* of the types within it, members of members included */
} hlo_type;

typedef RT_VECTOR(const hlo_type *) hlo_types;

/* What a name stands for: the arrays of `type`, from `slot` on. */
typedef struct hlo_named {
  const hlo_type *type;
  uint32_t slot;
} hlo_named;

typedef struct hlo_argument {
  hlo_span name;
  const hlo_type *type;
} hlo_argument;

typedef RT_VECTOR(hlo_argument) hlo_arguments;

/* An op while it is parsed. */
typedef struct hlo_draft {
  hlo_op *op;
  size_t named_results;
  RT_VECTOR(hlo_named) operands;
  hlo_types results;
} hlo_draft;

/* A constant that awaits its elements: resources stand at the end of the text. */
typedef struct hlo_resource_use {
  hlo_span name;
  ir_location location;
  hlo_dense *dense;
} hlo_resource_use;

typedef struct hlo_parser {
  hlo_module *module;
  rt_arena *arena;
  const char *at;
  int depth;
  /* Lines are counted up to `counted`, so that locating each op in turn takes linear time. */
  const char *counted, *line_start;
  uint32_t line;

  rt_table types, type_aliases, bindings, resources;
  RT_VECTOR(hlo_resource_use) resource_uses;
  uint32_t declared_count;               /* of values so far, with the members of tuples */
  RT_VECTOR(struct hlo_binding *) scope; /* the names now defined, innermost last */
  hlo_function *function;
  hlo_slots uses; /* the operands so far within the regions that are open */
} hlo_parser;

/* scan.c */

/* The value of a hexadecimal digit, or -1. */
int hlo_hex_digit(char c);

char hlo_peek(hlo_parser *p);
ir_location hlo_here(hlo_parser *p);
_Noreturn void hlo_fail_expected(hlo_parser *p, const char *what);

/* A token that ends in a letter matches only a whole word. */
bool hlo_accept(hlo_parser *p, const char *token);
void hlo_expect(hlo_parser *p, const char *token);

/* Steps through a list whose opening bracket is read: `for (i = 0; hlo_more(p, i, "]"); i++)`. */
bool hlo_more(hlo_parser *p, size_t index, const char *close);

hlo_span hlo_word(hlo_parser *p);
/* What follows `sigil` in %name, @name, @"name", #name or ^name. */
hlo_span hlo_name(hlo_parser *p, const char *sigil);
/* Between the quotes, with escapes as they stand. */
hlo_span hlo_raw_string(hlo_parser *p);
hlo_span hlo_string(hlo_parser *p);
/* The name of a dictionary's entry: a word or a string. */
hlo_span hlo_key(hlo_parser *p);
int64_t hlo_integer(hlo_parser *p);

typedef struct hlo_number {
  bool is_float, is_hex, is_negative;
  uint64_t magnitude; /* of an integer */
  double value;
} hlo_number;
hlo_number hlo_scan_number(hlo_parser *p);

/* Skips from an opening bracket of any kind past its partner. */
void hlo_skip_brackets(hlo_parser *p);
/* Skips a loc(...) if there is one, and returns where its bracket opens, or NULL. */
const char *hlo_skip_location(hlo_parser *p);

/* Bracket each recursion. */
void hlo_enter(hlo_parser *p);
static inline void hlo_leave(hlo_parser *p) { p->depth--; }

/* type.c */

const hlo_type *hlo_array_type(hlo_parser *p, ir_shape shape);
const hlo_type *hlo_parse_type(hlo_parser *p);
/* `!name = type` */
void hlo_parse_type_alias(hlo_parser *p);
/* One or more, with commas between. */
hlo_types hlo_parse_types(hlo_parser *p);

/* attribute.c and dense.c */

/* Adds an item to a list, or an entry to a dictionary. */
hlo_attr *hlo_add_attr(hlo_parser *p, hlo_attr *parent, hlo_span name, hlo_attr value);
hlo_attr hlo_parse_attr(hlo_parser *p);
/* Adds the entries of a {...} to `dictionary`, if one comes next. */
void hlo_accept_attrs(hlo_parser *p, hlo_attr *dictionary);
/* `[b, 0, f]x[0, i, o]->[b, 0, f]`, as a list of three lists. */
hlo_attr hlo_parse_convolution_axes(hlo_parser *p);
/* What follows the word `dense`. */
const hlo_dense *hlo_parse_dense(hlo_parser *p);
/* What follows the word `dense_resource`. It has no elements until hlo_fill_from_resources. */
const hlo_dense *hlo_parse_dense_resource(hlo_parser *p);
/* What follows `{-#`. */
void hlo_parse_resources(hlo_parser *p);
void hlo_fill_from_resources(hlo_parser *p);

/* region.c and pretty.c */

void hlo_parse_operand(hlo_parser *p, hlo_draft *draft);
/* `(%name: type, ...)`. Each one's dictionary is added to the list `attrs`, if that is not NULL. */
hlo_arguments hlo_parse_arguments(hlo_parser *p, hlo_attr *attrs);
/* `{ ops }`. A label in it takes the place of `arguments`. */
hlo_region hlo_parse_region(hlo_parser *p, hlo_arguments arguments);
/* Gives slots to the arrays of `type` in the function being parsed. */
void hlo_add_slots(hlo_parser *p, const hlo_type *type);
/* `(operand types) -> result types`. */
void hlo_parse_signature(hlo_parser *p, hlo_draft *draft);
/* The rule for an op's name, which starts at `location`. */
const struct hlo_rule *hlo_rule_named(hlo_parser *p, hlo_span name, ir_location location);
/* What follows the name of an op in the pretty form. */
void hlo_parse_pretty(hlo_parser *p, hlo_draft *draft);

#endif
