/* Parsing dense<...> : type, as nested lists, one element for all, or hexadecimal bytes; and
 * dense_resource<name> : type, whose bytes stand at the end of the text. */
#include "builder/stablehlo/parser.h"

#include <inttypes.h>

static unsigned char *add_blob(hlo_parser *p, hlo_dense *dense, size_t size) {
  hlo_module *module = p->module;
  RT_PUSH(p->arena, &module->blobs, NULL);
  ir_blob *blob = ir_blob_new(NULL, size);
  if (!blob) longjmp(module->escape, 1);
  dense->blob = module->blobs.items[module->blobs.count - 1] = blob;
  return blob->bytes;
}

/* MLIR's integers have no sign of their own, so i8 takes 255 as well as -1. */
static bool fits(hlo_number number, frit_type type) {
  uint64_t all_ones = type == FRIT_BOOL ? 1 : UINT64_MAX >> (64 - ir_type_bits(type));
  if (number.is_float) return false;
  if (!number.is_negative || !number.magnitude) return number.magnitude <= all_ones;
  return ir_type_in(type, IR_SIGNED) && number.magnitude <= all_ones / 2 + 1;
}

static void parse_real(hlo_parser *p, frit_type type, unsigned char *element) {
  if (type == FRIT_BOOL && ir_starts_word(hlo_peek(p))) {
    *element = hlo_accept(p, "true");
    if (!*element) hlo_expect(p, "false");
    return;
  }
  const char *start = p->at;
  hlo_number number = hlo_scan_number(p);
  if (ir_type_in(type, IR_FLOAT) && !number.is_hex) {
    memcpy(element, ir_element_from_double(type, number.value).bytes, frit_type_size(type));
    return;
  }
  if (!fits(number, type)) {
    p->at = start;
    hlo_fail(p->module, hlo_here(p), FRIT_ERROR_PARSE, "%s cannot hold this number",
             frit_type_name(type));
  }
  uint64_t bits = number.is_negative ? -number.magnitude : number.magnitude;
  memcpy(element, &bits, frit_type_size(type));
}

/* Each returns the end of what it stored. */
static unsigned char *parse_element(hlo_parser *p, frit_type type, unsigned char *element) {
  frit_type part = ir_real_type(type);
  if (part != type) hlo_expect(p, "(");
  parse_real(p, part, element);
  if (part != type) {
    hlo_expect(p, ",");
    parse_real(p, part, element + frit_type_size(part));
    hlo_expect(p, ")");
  }
  return element + frit_type_size(type);
}

static unsigned char *parse_rows(hlo_parser *p, ir_shape shape, size_t axis, unsigned char *out) {
  if (axis == shape.dims.count) return parse_element(p, shape.type, out);
  hlo_expect(p, "[");
  int64_t count = 0, extent = ir_fixed_size(shape.dims.items[axis]);
  for (; hlo_more(p, (size_t)count, "]") && count++ < extent;)
    out = parse_rows(p, shape, axis + 1, out);
  if (count != extent)
    hlo_fail(p->module, hlo_here(p), FRIT_ERROR_PARSE,
             "this list has too %s items: axis %zu of %s has %" PRId64,
             count < extent ? "few" : "many", axis, ir_shape_text(shape).text, extent);
  return out;
}

/* The digits of a string like "0x1F00". */
static hlo_span parse_digits(hlo_parser *p) {
  ir_location location = hlo_here(p);
  hlo_span text = hlo_raw_string(p);
  if (text.length % 2 || !hlo_take_prefix(&text, "0x") ||
      strspn(text.start, "0123456789abcdefABCDEF") != text.length)
    hlo_fail(p->module, location, FRIT_ERROR_PARSE, "expected 0x and pairs of hexadecimal digits");
  return text;
}

static void fill_from_digits(hlo_parser *p, hlo_dense *dense, hlo_span text, ir_location location) {
  size_t count = dense->count;
  size_t given = text.length / 2, element_size = frit_type_size(dense->shape.type);
  /* Older MLIR packs bools eight to the byte. */
  bool is_bool = dense->shape.type == FRIT_BOOL;
  bool is_packed = is_bool && given != count && given == (count + 7) / 8;
  if (!is_packed && given != element_size && given != count * element_size)
    hlo_fail(p->module, location, FRIT_ERROR_PARSE, "%s needs %zu bytes, got %zu",
             ir_shape_text(dense->shape).text, count * element_size, given);
  size_t size = is_packed ? count : given;
  unsigned char *out = add_blob(p, dense, size);
  for (size_t i = 0; i < size; i++) {
    const char *digits = text.start + 2 * (is_packed ? i / 8 : i);
    int byte = 16 * hlo_hex_digit(digits[0]) + hlo_hex_digit(digits[1]);
    if (is_packed) byte &= 1 << i % 8;
    out[i] = (unsigned char)(is_bool ? byte != 0 : byte);
  }
}

static size_t count_elements(hlo_parser *p, const hlo_type *type) {
  ir_extents dims = type->shape.dims;
  if (type->is_tuple || !ir_extents_fixed(dims))
    hlo_fail(p->module, hlo_here(p), FRIT_ERROR_PARSE, "a constant needs a static tensor type");
  if (ir_extents_empty(dims)) return 0;
  int64_t count = 1;
  for (size_t i = 0; i < dims.count; i++)
    if (__builtin_mul_overflow(count, ir_fixed_size(dims.items[i]), &count) || count > IR_MAX_BYTES)
      hlo_fail(p->module, hlo_here(p), FRIT_ERROR_LIMIT, "%s is too large",
               ir_shape_text(type->shape).text);
  return (size_t)count;
}

/* `> : type`, as a constant that has no elements yet. */
static hlo_dense *parse_shape(hlo_parser *p) {
  hlo_expect(p, ">");
  hlo_expect(p, ":");
  const hlo_type *type = hlo_parse_type(p);
  hlo_dense *dense = RT_NEW(p->arena, hlo_dense, 1);
  *dense = (hlo_dense){.shape = type->shape, .count = count_elements(p, type)};
  return dense;
}

const hlo_dense *hlo_parse_dense(hlo_parser *p) {
  hlo_expect(p, "<");
  /* The type comes last, but says how to read the elements. */
  const char *start = p->at;
  while (hlo_peek(p) && *p->at != '>') p->at += 1 + strcspn(p->at + 1, ">/");
  hlo_dense *dense = parse_shape(p);
  const char *end = p->at;
  p->at = start;

  ir_shape shape = dense->shape;
  size_t count = dense->count, element_size = frit_type_size(shape.type);
  if (hlo_peek(p) == '"') {
    ir_location location = hlo_here(p);
    fill_from_digits(p, dense, parse_digits(p), location);
  } else if (*p->at == '[' && shape.dims.count) {
    if (count > (size_t)(end - start))
      hlo_fail(p->module, hlo_here(p), FRIT_ERROR_PARSE, "this list has too few items for %s",
               ir_shape_text(shape).text);
    parse_rows(p, shape, 0, add_blob(p, dense, count * element_size));
  } else if (*p->at == '>' && !count) {
    add_blob(p, dense, 0);
  } else {
    parse_element(p, shape.type, add_blob(p, dense, element_size));
  }
  hlo_expect(p, ">");
  p->at = end;
  return dense;
}

/* Resources */

typedef struct resource {
  hlo_span name, digits;
} resource;

const hlo_dense *hlo_parse_dense_resource(hlo_parser *p) {
  hlo_expect(p, "<");
  hlo_resource_use use = {.location = hlo_here(p)};
  use.name = hlo_key(p);
  use.dense = parse_shape(p);
  RT_PUSH(p->arena, &p->resource_uses, use);
  return use.dense;
}

/* `name: "0x..."`. The first four bytes give an alignment, and the rest the elements. */
static void parse_resource(hlo_parser *p) {
  enum { ALIGNMENT_DIGITS = 8 };
  resource *added = RT_NEW(p->arena, resource, 1);
  ir_location location = hlo_here(p);
  added->name = hlo_key(p);
  hlo_expect(p, ":");
  hlo_span digits = parse_digits(p);
  if (digits.length < ALIGNMENT_DIGITS)
    hlo_fail(p->module, location, FRIT_ERROR_PARSE, "a resource starts with 4 bytes of alignment");
  if (hlo_table_find(&p->resources, added->name))
    hlo_fail(p->module, location, FRIT_ERROR_PARSE, "the resource %.*s is defined twice",
             HLO_SPAN(added->name));
  added->digits = (hlo_span){digits.start + ALIGNMENT_DIGITS, digits.length - ALIGNMENT_DIGITS};
  hlo_table_add(&p->resources, p->arena, &added->name);
}

/* `name: {...}`. Skips the group unless it is the one `wanted`, whose items `parse_item` reads. */
static void parse_group(hlo_parser *p, const char *wanted, void (*parse_item)(hlo_parser *)) {
  bool is_wanted = hlo_span_is(hlo_key(p), wanted);
  hlo_expect(p, ":");
  if (hlo_peek(p) == '{' && !is_wanted) {
    hlo_skip_brackets(p);
    return;
  }
  hlo_expect(p, "{");
  for (size_t i = 0; hlo_more(p, i, "}"); i++) parse_item(p);
}

static void parse_dialect(hlo_parser *p) { parse_group(p, "builtin", parse_resource); }

void hlo_parse_resources(hlo_parser *p) {
  for (size_t i = 0; hlo_more(p, i, "#-}"); i++) parse_group(p, "dialect_resources", parse_dialect);
}

void hlo_fill_from_resources(hlo_parser *p) {
  for (size_t i = 0; i < p->resource_uses.count; i++) {
    hlo_resource_use use = p->resource_uses.items[i];
    const resource *found = hlo_table_find(&p->resources, use.name);
    if (!found)
      hlo_fail(p->module, use.location, FRIT_ERROR_UNSUPPORTED,
               "the resource %.*s is elided from the text; print the module in full",
               HLO_SPAN(use.name));
    fill_from_digits(p, use.dense, found->digits, use.location);
  }
}
