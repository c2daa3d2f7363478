/* Reading words, names, strings and numbers, and saying where that went wrong. */
#include "builder/stablehlo/parser.h"

void hlo_fail(hlo_module *module, ir_location location, frit_code code, const char *format, ...) {
  rt_text message = {0};
  rt_print(&message, "%s:%u:%u: ", location.file, location.line, location.column);
  va_list arguments;
  va_start(arguments, format);
  rt_vprint(&message, format, arguments);
  va_end(arguments);
  rt_fail_with(&module->error, code, &message);
  longjmp(module->escape, 1);
}

static bool has_name(const void *item, const void *key) {
  return hlo_span_equal(*(const hlo_span *)item, *(const hlo_span *)key);
}

void *hlo_table_find(const rt_table *table, hlo_span name) {
  return rt_table_find(table, rt_hash_bytes(0, name.start, name.length), has_name, &name);
}

void hlo_table_add(rt_table *table, rt_arena *arena, hlo_span *item) {
  rt_table_add(table, arena, rt_hash_bytes(0, item->start, item->length), item);
}

int hlo_hex_digit(char c) {
  if (ir_is_digit(c)) return c - '0';
  return (c | 0x20) >= 'a' && (c | 0x20) <= 'f' ? (c | 0x20) - 'a' + 10 : -1;
}

static bool is_in_word(char c) { return ir_continues_word(c) || c == '$'; }

char hlo_peek(hlo_parser *p) {
  for (;;) {
    char c = *p->at;
    if (c == ' ' || c == '\t' || c == '\r' || c == '\n')
      p->at++;
    else if (c == '/' && p->at[1] == '/')
      p->at += strcspn(p->at, "\n");
    else
      return c;
  }
}

ir_location hlo_here(hlo_parser *p) {
  hlo_peek(p);
  if (!p->counted || p->at < p->counted) {
    p->counted = p->line_start = p->module->text;
    p->line = 1;
  }
  for (const char *end; (end = memchr(p->counted, '\n', (size_t)(p->at - p->counted))); p->line++)
    p->counted = p->line_start = end + 1;
  p->counted = p->at;
  return (ir_location){p->module->file, p->line, (uint32_t)(p->at - p->line_start) + 1, NULL};
}

void hlo_fail_expected(hlo_parser *p, const char *what) {
  ir_location location = hlo_here(p);
  if (p->at == p->module->text + p->module->length)
    hlo_fail(p->module, location, FRIT_ERROR_PARSE, "expected %s, but the text ends", what);
  unsigned char c = (unsigned char)*p->at;
  if (c < ' ' || c > '~')
    hlo_fail(p->module, location, FRIT_ERROR_PARSE, "expected %s, got the byte 0x%02X", what, c);
  hlo_span found = {p->at, 1};
  while (!strchr("()[]{}<>,:=", c) && is_in_word(p->at[found.length])) found.length++;
  hlo_fail(p->module, location, FRIT_ERROR_PARSE, "expected %s, got '%.*s'", what, HLO_SPAN(found));
}

bool hlo_accept(hlo_parser *p, const char *token) {
  if (hlo_peek(p) != *token) return false;
  size_t length = strlen(token);
  if (strncmp(p->at, token, length) != 0) return false;
  if (is_in_word(token[length - 1]) && is_in_word(p->at[length])) return false;
  p->at += length;
  return true;
}

void hlo_expect(hlo_parser *p, const char *token) {
  if (hlo_accept(p, token)) return;
  size_t length = strlen(token);
  char *quoted = RT_NEW(p->arena, char, length + 3);
  quoted[0] = quoted[length + 1] = '\'';
  memcpy(quoted + 1, token, length); // NOLINT(bugprone-not-null-terminated-result): zeroed
  hlo_fail_expected(p, quoted);
}

bool hlo_more(hlo_parser *p, size_t index, const char *close) {
  if (index == 0) return !hlo_accept(p, close);
  if (hlo_accept(p, ",")) return true;
  hlo_expect(p, close);
  return false;
}

hlo_span hlo_word(hlo_parser *p) {
  if (!ir_starts_word(hlo_peek(p))) hlo_fail_expected(p, "a name");
  const char *start = p->at;
  while (is_in_word(*p->at)) p->at++;
  return (hlo_span){start, (size_t)(p->at - start)};
}

hlo_span hlo_name(hlo_parser *p, const char *sigil) {
  hlo_expect(p, sigil);
  if (*p->at == '"') return hlo_string(p);
  const char *start = p->at;
  while (is_in_word(*p->at) || (*p->at == '-' && p->at[1] != '>')) p->at++;
  if (p->at == start) hlo_fail_expected(p, "a name");
  return (hlo_span){start, (size_t)(p->at - start)};
}

/* The closing quote of the string that opens at `quote`, or where its line or the text ends. */
static const char *string_end(const char *quote) {
  const char *at = quote + 1;
  while (*(at += strcspn(at, "\"\\\n")) == '\\') at += at[1] ? 2 : 1;
  return at;
}

hlo_span hlo_raw_string(hlo_parser *p) {
  if (hlo_peek(p) != '"') hlo_fail_expected(p, "a string");
  const char *start = p->at + 1, *end = string_end(p->at);
  if (*end != '"') hlo_fail(p->module, hlo_here(p), FRIT_ERROR_PARSE, "this string is not closed");
  p->at = end + 1;
  return (hlo_span){start, (size_t)(end - start)};
}

hlo_span hlo_string(hlo_parser *p) {
  hlo_span raw = hlo_raw_string(p);
  if (!memchr(raw.start, '\\', raw.length)) return raw;
  char *bytes = RT_NEW(p->arena, char, raw.length);
  size_t length = 0;
  for (const char *at = raw.start; at < raw.start + raw.length; at++) {
    char c = *at;
    if (c == '\\' && hlo_hex_digit(at[1]) >= 0 && hlo_hex_digit(at[2]) >= 0) {
      c = (char)(16 * hlo_hex_digit(at[1]) + hlo_hex_digit(at[2]));
      at += 2;
    } else if (c == '\\') {
      c = *++at;
      if (c == 'n' || c == 't') c = c == 'n' ? '\n' : '\t';
    }
    bytes[length++] = c;
  }
  return (hlo_span){bytes, length};
}

hlo_span hlo_key(hlo_parser *p) { return hlo_peek(p) == '"' ? hlo_string(p) : hlo_word(p); }

static double scan_float(hlo_parser *p) {
  size_t length = strspn(p->at, "0123456789.eE+-");
  ir_element element;
  if (!ir_element_from_text(FRIT_F64, rt_arena_string(p->arena, p->at, length), &element))
    hlo_fail(p->module, hlo_here(p), FRIT_ERROR_PARSE, "this number is malformed");
  p->at += length;
  return ir_element_to_double(FRIT_F64, element.bytes);
}

hlo_number hlo_scan_number(hlo_parser *p) {
  hlo_number number = {.is_negative = hlo_accept(p, "-")};
  if (!number.is_negative) hlo_accept(p, "+");
  if (!ir_is_digit(hlo_peek(p))) hlo_fail_expected(p, "a number");
  const char *at = p->at;
  number.is_hex = at[0] == '0' && at[1] == 'x' && hlo_hex_digit(at[2]) >= 0;
  if (number.is_hex) at += 2;
  bool overflows = false;
  for (int base = number.is_hex ? 16 : 10, digit; (digit = hlo_hex_digit(*at)) >= 0 && digit < base;
       at++)
    overflows |= __builtin_mul_overflow(number.magnitude, base, &number.magnitude) ||
                 __builtin_add_overflow(number.magnitude, digit, &number.magnitude);
  number.is_float = !number.is_hex && (*at == '.' || *at == 'e' || *at == 'E');
  if (overflows && !number.is_float)
    hlo_fail(p->module, hlo_here(p), FRIT_ERROR_PARSE, "this integer needs more than 64 bits");
  number.value = number.is_float ? scan_float(p) : (double)number.magnitude;
  if (!number.is_float) p->at = at;
  if (number.is_negative) number.value = -number.value;
  return number;
}

int64_t hlo_integer(hlo_parser *p) {
  const char *start = p->at;
  hlo_number number = hlo_scan_number(p);
  if (!number.is_float && number.magnitude <= INT64_MAX)
    return number.is_negative ? -(int64_t)number.magnitude : (int64_t)number.magnitude;
  p->at = start;
  hlo_fail_expected(p, "an integer");
}

void hlo_skip_brackets(hlo_parser *p) {
  const char *start = p->at;
  size_t open = 0;
  do {
    char c = hlo_peek(p);
    if (!c) {
      p->at = start;
      hlo_fail(p->module, hlo_here(p), FRIT_ERROR_PARSE, "this bracket is not closed");
    }
    if (c == '"') {
      hlo_raw_string(p);
      continue;
    }
    if (c == '(' || c == '[' || c == '{' || c == '<') open++;
    if (c == ')' || c == ']' || c == '}' || c == '>') open--;
    p->at += c == '-' && p->at[1] == '>' ? 2 : 1;
  } while (open);
}

const char *hlo_skip_location(hlo_parser *p) {
  if (!hlo_accept(p, "loc")) return NULL;
  if (hlo_peek(p) != '(') hlo_fail_expected(p, "'('");
  const char *start = p->at;
  hlo_skip_brackets(p);
  return start;
}

/* A location names its innermost place first, so the first file or alias in it is the one. */
hlo_span hlo_find_origin(const hlo_module *module, const char *location) {
  for (int hops = 0; location && hops < HLO_MAX_NESTING;) {
    location += strcspn(location, "\"#)");
    if (*location == '#') {
      hlo_span name = {location + 1, 0};
      while (is_in_word(name.start[name.length])) name.length++;
      const hlo_alias *alias = hlo_table_find(&module->aliases, name);
      location = alias ? alias->location : NULL;
      hops++;
      continue;
    }
    const char *end = *location == '"' ? string_end(location) : "";
    if (*end != '"') break;
    if (end[1] == ':')
      return (hlo_span){location, (size_t)(end + 2 - location) + strspn(end + 2, "0123456789")};
    location = end + 1;
  }
  return (hlo_span){"", 0};
}

void hlo_enter(hlo_parser *p) {
  if (++p->depth > HLO_MAX_NESTING)
    hlo_fail(p->module, hlo_here(p), FRIT_ERROR_LIMIT, "the text nests more than %d deep",
             HLO_MAX_NESTING);
}
