/* How names and numbers are spelt in text. Nothing here depends on the host's locale. */
#ifndef FRIT_IR_PRINT_LITERAL_H
#define FRIT_IR_PRINT_LITERAL_H

#include "ir/element.h"
#include "runtime/text.h"

#include <string.h>

static inline void ir_put(rt_text *text, const char *string) {
  rt_text_append(text, string, strlen(string));
}

static inline bool ir_is_digit(char c) { return c >= '0' && c <= '9'; }
static inline bool ir_starts_word(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}
static inline bool ir_continues_word(char c) {
  return ir_starts_word(c) || ir_is_digit(c) || c == '.';
}

/* Whether `name` can stand without quotes. */
bool ir_is_word(const char *name);

/* The bytes in the character that opens `string`, or 0 for a control character or bad UTF-8. */
size_t ir_printable_length(const char *string);

/* In quotes, with escapes. */
void ir_print_string(rt_text *text, const char *string);
/* The same without its quotes. */
void ir_print_escaped(rt_text *text, const char *string);

/* As a word where it is one, and otherwise as a string. */
void ir_print_name(rt_text *text, const char *name);

/* Text that reads back to the same bits. */
void ir_print_element(rt_text *text, frit_type type, const void *element);

/* Rounds a decimal number, "inf" or "nan", with any sign, to the float type `type`. False if
 * `number` is anything more or less. */
bool ir_element_from_text(frit_type type, const char *number, ir_element *element);

#endif
