/* Reading a constant's elements: one for all, lists of them, or their bytes in hex. */
#include "builder/text/parser.h"
#include "ir/print/literal.h"

#include <math.h>

/* Far more digits than tell any two doubles apart. */
enum { MOST_NUMBER_BYTES = 1100 };

static bool is_hex(text_token token) { return token.length > 2 && token.start[1] == 'x'; }

static ir_element read_bool(text_lexer *lexer) {
  bool truth = text_spells(lexer->token, "true") || text_spells(lexer->token, "1");
  if (!truth && !text_spells(lexer->token, "false") && !text_spells(lexer->token, "0"))
    text_fail_expected(lexer, "true or false");
  text_next(lexer);
  return ir_element_from_int(FRIT_BOOL, truth);
}

_Noreturn static void fail_range(const text_lexer *lexer, text_token token, frit_type type) {
  text_fail(lexer, token, FRIT_ERROR_PARSE, "%s is out of range for %s", TEXT_OF(token),
            frit_type_name(type));
}

/* Hex spells out bits, so it may set the sign bit of a signed type. */
static ir_element read_integer(text_lexer *lexer, frit_type type) {
  text_token token = lexer->token;
  text_integer integer = text_read_integer(lexer);
  uint64_t all_bits = UINT64_MAX >> (64 - ir_type_bits(type)), most = all_bits;
  bool is_signed = ir_type_in(type, IR_SIGNED);
  if (integer.negative)
    most = is_signed ? all_bits / 2 + 1 : 0;
  else if (is_signed && !integer.is_hex)
    most = all_bits / 2;
  if (integer.magnitude > most) fail_range(lexer, token, type);
  return ir_element_from_int(type,
                             (int64_t)(integer.negative ? -integer.magnitude : integer.magnitude));
}

static ir_element read_float(text_lexer *lexer, frit_type type) {
  text_token token = lexer->token;
  if (token.kind == TEXT_NUMBER && is_hex(token)) {
    /* Asking for every digit keeps 0x10 from being taken for sixteen. */
    size_t digits = 2 * frit_type_size(type);
    if (token.length != 2 + digits)
      text_fail(lexer, token, FRIT_ERROR_PARSE,
                "hex gives the bits of an %s, and needs exactly %zu digits, got %s",
                frit_type_name(type), digits, TEXT_OF(token));
    return read_integer(lexer, ir_integer_type(ir_type_bits(type), false));
  }
  char number[MOST_NUMBER_BYTES + 1];
  if (token.length > MOST_NUMBER_BYTES)
    text_fail(lexer, token, FRIT_ERROR_LIMIT, "a number has at most %d characters",
              MOST_NUMBER_BYTES);
  memcpy(number, token.start, token.length);
  number[token.length] = '\0';
  ir_element element;
  if (!ir_element_from_text(type, number, &element)) text_fail_expected(lexer, "a number");
  if (isinf(ir_element_to_double(type, element.bytes)) && !strstr(number, "inf"))
    fail_range(lexer, token, type);
  text_next(lexer);
  return element;
}

static ir_element read_element(text_lexer *lexer, frit_type type) {
  if (type == FRIT_BOOL) return read_bool(lexer);
  if (ir_type_in(type, IR_INTEGER)) return read_integer(lexer, type);
  frit_type part = ir_real_type(type);
  if (part == type || !text_accept(lexer, '(')) return read_float(lexer, part);
  ir_element element = read_float(lexer, part);
  text_expect(lexer, ',', "','");
  ir_element imaginary = read_float(lexer, part);
  text_expect(lexer, ')', "')'");
  memcpy(element.bytes + frit_type_size(part), imaginary.bytes, frit_type_size(part));
  return element;
}

static void skip_number(text_lexer *lexer) {
  if (!text_accept(lexer, TEXT_WORD)) text_expect(lexer, TEXT_NUMBER, "a number");
}

static void skip_element(text_lexer *lexer) {
  bool is_pair = text_accept(lexer, '(');
  skip_number(lexer);
  if (!is_pair) return;
  text_expect(lexer, ',', "','");
  skip_number(lexer);
  text_expect(lexer, ')', "')'");
}

/* One walk over nested lists measures them, and a second one stores their elements. */
typedef struct walk {
  text_lexer *lexer;
  ir_list dims; /* -1 until the first list at that depth has ended */
  size_t count;
  frit_type type;
  ir_blob *into; /* NULL while measuring */
} walk;

static void walk_item(walk *w, size_t depth) {
  text_lexer *lexer = w->lexer;
  text_token first = lexer->token;
  /* The first item to reach a depth decides whether lists or elements stand there. */
  if (first.kind == '[' && depth == w->dims.count && !w->count) {
    if (depth == FRIT_MAX_RANK)
      text_fail(lexer, first, FRIT_ERROR_LIMIT, "lists nest deeper than the rank limit of %d",
                FRIT_MAX_RANK);
    ir_list_add(&w->dims, -1);
  }
  if (depth == w->dims.count) {
    size_t size = frit_type_size(w->type);
    if (w->into)
      memcpy(w->into->bytes + w->count * size, read_element(lexer, w->type).bytes, size);
    else
      skip_element(lexer);
    w->count++;
    return;
  }
  text_expect(lexer, '[', "'['");
  size_t length = 0;
  for (; text_more(lexer, length, ']'); length++) walk_item(w, depth + 1);
  int64_t *extent = &w->dims.items[depth];
  if (*extent >= 0 && (size_t)*extent != length)
    text_fail(lexer, first, FRIT_ERROR_PARSE, "this list has length %zu, but those before it %zu",
              length, (size_t)*extent);
  *extent = (int64_t)length;
}

void text_skip_elements(text_lexer *lexer) {
  if (text_accept_word(lexer, "hex"))
    text_expect(lexer, TEXT_STRING, "hex digits in quotes");
  else
    walk_item(&(walk){.lexer = lexer}, 0);
}

static ir_blob *new_blob(text_parser *parser, size_t size) {
  parser->blob = ir_blob_new(NULL, size);
  if (!parser->blob) text_escape(&parser->lexer);
  return parser->blob;
}

static ir_blob *read_hex(text_parser *parser, text_token string, frit_type type) {
  const char *digits = string.start + 1;
  size_t count = string.length - 2, per_element = 2 * frit_type_size(type);
  if (count % per_element)
    text_fail(&parser->lexer, string, FRIT_ERROR_PARSE,
              "each %s takes %zu hex digits, but there are %zu", frit_type_name(type), per_element,
              count);
  ir_blob *blob = new_blob(parser, count / 2);
  for (size_t i = 0; i < blob->size; i++) {
    int high = text_hex_digit(digits[2 * i]), low = text_hex_digit(digits[2 * i + 1]);
    if (high < 0 || low < 0) {
      string.column += (uint32_t)(1 + 2 * i + (high >= 0));
      text_fail(&parser->lexer, string, FRIT_ERROR_PARSE, "expected a hex digit");
    }
    blob->bytes[i] = (unsigned char)(16 * high + low);
  }
  return blob;
}

/* Nested lists must have the constant's dims. A flat list only has to have its count. */
static void settle_dims(text_parser *parser, text_statement *statement, ir_extents nesting) {
  ir_extents *dims = &statement->attrs.dims;
  if (!(statement->given & IR_ATTR(dims))) {
    dims->count = nesting.count;
    dims->items =
        rt_arena_copy(&parser->function_arena, nesting.items, nesting.count, sizeof(ir_extent));
  }
  if (!nesting.count || ir_extents_equal(nesting, *dims)) return;
  int64_t count = ir_extents_empty(*dims) ? 0 : 1;
  bool is_countable = nesting.count == 1 && ir_extents_fixed(*dims);
  for (size_t i = 0; is_countable && i < dims->count; i++)
    is_countable = !__builtin_mul_overflow(count, ir_fixed_size(dims->items[i]), &count);
  if (!is_countable || !ir_extent_is(nesting.items[0], count))
    text_fail(&parser->lexer, statement->elements.token, FRIT_ERROR_SHAPE,
              "%s: the value has dims %s, which do not fit %s", statement->op->name,
              ir_extents_text(nesting).text,
              ir_shape_text((ir_shape){.type = statement->attrs.type, .dims = *dims}).text);
}

void text_read_elements(text_parser *parser, text_statement *statement) {
  frit_type type = statement->attrs.type;
  text_lexer lexer = statement->elements;
  if (text_accept_word(&lexer, "hex")) {
    statement->attrs.value = read_hex(parser, lexer.token, type);
    return;
  }
  walk measured = {.lexer = &lexer};
  walk_item(&measured, 0);
  settle_dims(parser, statement, ir_fixed_extents(ir_view(&measured.dims)));
  ir_blob *blob = new_blob(parser, measured.count * frit_type_size(type));
  lexer = statement->elements;
  walk_item(&(walk){.lexer = &lexer, .type = type, .into = blob}, 0);
  statement->attrs.value = blob;
}
