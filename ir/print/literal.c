/* Spelling names and numbers. */
#include "ir/print/literal.h"

#include <float.h>
#include <inttypes.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

bool ir_is_word(const char *name) {
  if (!ir_starts_word(*name)) return false;
  while (ir_continues_word(*name)) name++;
  return !*name;
}

size_t ir_printable_length(const char *string) {
  const unsigned char *bytes = (const unsigned char *)string;
  if (*bytes < 0x80) return *bytes >= ' ' && *bytes != 0x7f;
  size_t length = *bytes >= 0xf0 ? 4 : *bytes >= 0xe0 ? 3 : 2;
  uint32_t code = *bytes & (0xffU >> length);
  for (size_t i = 1; i < length; i++) {
    if ((bytes[i] & 0xc0) != 0x80) return 0;
    code = code << 6 | (bytes[i] & 0x3f);
  }
  static const uint32_t least[] = {[2] = 0xa0, [3] = 0x800, [4] = 0x10000};
  bool is_surrogate = code >= 0xd800 && code < 0xe000;
  return *bytes >= 0xc0 && code >= least[length] && code <= 0x10ffff && !is_surrogate ? length : 0;
}

void ir_print_escaped(rt_text *text, const char *string) {
  for (size_t length = 0; *string; string += length ? length : 1) {
    length = ir_printable_length(string);
    if (*string == '"' || *string == '\\')
      rt_print(text, "\\%c", *string);
    else if (length)
      rt_text_append(text, string, length);
    else if (*string == '\n' || *string == '\t')
      ir_put(text, *string == '\n' ? "\\n" : "\\t");
    else
      rt_print(text, "\\x%02x", (unsigned char)*string);
  }
}

void ir_print_string(rt_text *text, const char *string) {
  ir_put(text, "\"");
  ir_print_escaped(text, string);
  ir_put(text, "\"");
}

void ir_print_name(rt_text *text, const char *name) {
  if (ir_is_word(name))
    ir_put(text, name);
  else
    ir_print_string(text, name);
}

/* Puts this thread in the C locale, and returns the one to go back to. */
static locale_t enter_c_locale(void) { return uselocale(newlocale(LC_ALL_MASK, "C", NULL)); }

static void leave_c_locale(locale_t previous) {
  locale_t c_locale = uselocale(previous);
  if (c_locale != previous) freelocale(c_locale);
}

bool ir_element_from_text(frit_type type, const char *number, ir_element *element) {
  const char *digits = number + (*number == '-' || *number == '+');
  if (digits[strspn(digits, "0123456789.eE+-")] && strcmp(digits, "inf") != 0 &&
      strcmp(digits, "nan") != 0)
    return false;
  char *end = NULL;
  locale_t previous = enter_c_locale();
  /* By way of a double, an f32 would be rounded twice. */
  double value = type == FRIT_F32 ? strtof(number, &end) : strtod(number, &end);
  leave_c_locale(previous);
  *element = ir_element_from_double(type, value);
  return end != number && !*end;
}

/* The fewest digits that read back. A NaN with a payload has none, and is written as its bits. */
static void print_float(rt_text *text, frit_type type, const void *element) {
  double value = ir_element_to_double(type, element);
  size_t size = frit_type_size(type);
  for (int digits = type == FRIT_F64 ? DBL_DIG : FLT_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
    char number[40];
    locale_t previous = enter_c_locale();
    (void)snprintf(number, sizeof number, "%.*g", digits, value);
    leave_c_locale(previous);
    ir_element read;
    if (ir_element_from_text(type, number, &read) && memcmp(read.bytes, element, size) == 0) {
      ir_put(text, number);
      return;
    }
  }
  uint64_t bits = (uint64_t)ir_element_to_int(ir_integer_type(ir_type_bits(type), false), element);
  rt_print(text, "0x%0*" PRIx64, 2 * (int)size, bits);
}

void ir_print_element(rt_text *text, frit_type type, const void *element) {
  if (type == FRIT_BOOL) {
    ir_put(text, ir_element_to_int(type, element) ? "true" : "false");
  } else if (ir_type_in(type, IR_SIGNED)) {
    rt_print(text, "%" PRId64, ir_element_to_int(type, element));
  } else if (ir_type_in(type, IR_UNSIGNED)) {
    rt_print(text, "%" PRIu64, (uint64_t)ir_element_to_int(type, element));
  } else if (ir_type_in(type, IR_FLOAT)) {
    print_float(text, type, element);
  } else {
    frit_type part = ir_real_type(type);
    ir_put(text, "(");
    print_float(text, part, element);
    ir_put(text, ", ");
    print_float(text, part, (const char *)element + frit_type_size(part));
    ir_put(text, ")");
  }
}
