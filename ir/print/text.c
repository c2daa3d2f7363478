/* Printing frit's text. Every op prints alike, from its row of the op table. */
#include "ir/print.h"

#include "ir/extent/formula.h"
#include "ir/print/printer.h"

#include <frit/builder.h>
#include <inttypes.h>

/* Past these many elements, a constant is printed as hex bytes, or in brief is cut short. */
enum { MOST_DECIMAL_ELEMENTS = 1024, MOST_BRIEF_ELEMENTS = 8 };

static void separate(const printer *p, size_t position) {
  if (position) ir_put(p->text, ", ");
}

static void print_value(const printer *p, const ir_value *value) {
  value_name name = p->value_names ? p->value_names[value->id] : (value_name){NULL, value->id};
  if (name.word)
    rt_print(p->text, "%%%s", name.word);
  else
    rt_print(p->text, "%%%" PRIu32, name.number);
}

void print_values(const printer *p, frit_ops values) {
  for (size_t i = 0; i < values.count; i++) {
    separate(p, i);
    print_value(p, values.items[i]);
  }
}

static void print_numbers(const printer *p, frit_dims list) {
  ir_put(p->text, "[");
  for (size_t i = 0; i < list.count; i++)
    rt_print(p->text, "%s%" PRId64, i ? "," : "", list.items[i]);
  ir_put(p->text, "]");
}

static void put_piece(void *text, const char *piece, bool is_name) {
  (is_name ? ir_print_name : ir_put)(text, piece);
}

static void print_extents(const printer *p, ir_extents list) {
  ir_put(p->text, "[");
  for (size_t i = 0; i < list.count; i++) {
    if (i) ir_put(p->text, ",");
    ir_write_extent(list.items[i], put_piece, p->text);
  }
  ir_put(p->text, "]");
}

static void print_shape(const printer *p, ir_shape shape) {
  ir_put(p->text, frit_type_name(shape.type));
  print_extents(p, shape.dims);
  if (shape.layout != FRIT_LAYOUT_NONE) rt_print(p->text, "{%s}", frit_layout_name(shape.layout));
}

/* Prints `count` elements as lists nested by `dims`. */
static void print_nested(const printer *p, frit_type type, const unsigned char *elements,
                         size_t count, ir_extents dims) {
  if (!dims.count) {
    ir_print_element(p->text, type, elements);
    return;
  }
  ir_put(p->text, "[");
  for (size_t i = 0, extent = (size_t)ir_fixed_size(dims.items[0]); i < extent; i++) {
    separate(p, i);
    print_nested(p, type, elements + i * (count / extent) * frit_type_size(type), count / extent,
                 ir_extents_part(dims, 1, dims.count));
  }
  ir_put(p->text, "]");
}

static void print_hex(const printer *p, const ir_blob *blob) {
  static const char digits[] = "0123456789abcdef";
  ir_put(p->text, "hex \"");
  for (size_t i = 0; i < blob->size; i++)
    rt_text_append(p->text, (char[]){digits[blob->bytes[i] >> 4], digits[blob->bytes[i] & 15]}, 2);
  ir_put(p->text, "\"");
}

static void print_elements(const printer *p, const ir_attrs *attrs) {
  size_t count = attrs->value->size / frit_type_size(attrs->type);
  if (p->brief && count > MOST_BRIEF_ELEMENTS)
    rt_print(p->text, "[%zu elements]", count);
  else if (count > MOST_DECIMAL_ELEMENTS)
    print_hex(p, attrs->value);
  else if (!count)
    ir_put(p->text, "[]");
  else
    print_nested(p, attrs->type, attrs->value->bytes, count, count > 1 ? attrs->dims : IR_SCALAR);
}

static void print_functions(const printer *p, frit_computations functions) {
  for (size_t i = 0; i < functions.count; i++) {
    separate(p, i);
    ir_put(p->text, "@");
    ir_print_name(p->text, printer_function_name(p, functions.items[i]));
  }
}

static void print_attribute(const printer *p, const ir_attrs *attrs, int id) {
  const void *field = ir_attr_field(attrs, id);
  rt_print(p->text, "%s = ", ir_attr_table[id].name);
  switch (ir_attr_table[id].kind) {
  case IR_KIND_BOOL: ir_put(p->text, *(const bool *)field ? "true" : "false"); break;
  case IR_KIND_INT: rt_print(p->text, "%" PRId64, *(const int64_t *)field); break;
  case IR_KIND_INTS: print_numbers(p, *(const frit_dims *)field); break;
  case IR_KIND_EXTENTS:
  case IR_KIND_OFFSETS: print_extents(p, *(const ir_extents *)field); break;
  case IR_KIND_TYPE: ir_put(p->text, frit_type_name(*(const frit_type *)field)); break;
  case IR_KIND_LAYOUT: ir_put(p->text, frit_layout_name(*(const frit_layout *)field)); break;
  case IR_KIND_STRING: ir_print_string(p->text, *(const ir_attr_STRING *)field); break;
  case IR_KIND_BLOB: print_elements(p, attrs); break;
  case IR_KIND_FUNCTION: print_functions(p, ir_attr_functions(attrs, id)); break;
  case IR_KIND_FUNCTIONS:
    ir_put(p->text, "[");
    print_functions(p, ir_attr_functions(attrs, id));
    ir_put(p->text, "]");
    break;
  }
}

/* An attribute at its default goes without saying. A type, an axis and a value have no default. */
static bool is_shown(const ir_attrs *attrs, int id) {
  static const ir_attrs defaults;
  if (id == IR_ATTR_value) return attrs->value;
  return id == IR_ATTR_type || id == IR_ATTR_axis ||
         !ir_attrs_equal(attrs, &defaults, UINT64_C(1) << id);
}

void print_attributes(const printer *p, const ir_node *node, const char *lead) {
  size_t shown = 0;
  for (uint64_t mask = node->op->attrs; mask; mask &= mask - 1) {
    int id = __builtin_ctzll(mask);
    if (!is_shown(node->attrs, id)) continue;
    if (!shown) rt_print(p->text, "%s{", lead);
    separate(p, shown++);
    print_attribute(p, node->attrs, id);
  }
  if (shown) ir_put(p->text, "}");
}

void print_result_types(const printer *p, const ir_node *node, const char *lead) {
  for (size_t i = 0; i < node->result_count; i++) {
    ir_put(p->text, i ? ", " : lead);
    print_shape(p, node->results[i].shape);
  }
}

void print_use(const printer *p, const ir_node *node) {
  for (size_t i = 0; i < node->result_count; i++) {
    separate(p, i);
    print_value(p, &node->results[i]);
  }
  if (node->result_count) ir_put(p->text, " = ");
  ir_put(p->text, node->op->name);
  if (node->operands.count) ir_put(p->text, " ");
  print_values(p, node->operands);
}

void print_parameter(const printer *p, const ir_value *parameter) {
  const char *name = parameter->node->attrs->name;
  print_value(p, parameter);
  if (*name && !p->value_names[parameter->id].word) {
    ir_put(p->text, " ");
    ir_print_string(p->text, name);
  }
  ir_put(p->text, ": ");
  print_shape(p, parameter->shape);
}

static void print_node(const printer *p, const ir_node *node) {
  print_use(p, node);
  print_attributes(p, node, " ");
  print_result_types(p, node, " : ");
}

static void print_function(printer *p, const ir_function *function) {
  if (!printer_name_values(p, function)) return;
  ir_put(p->text, "func ");
  ir_print_name(p->text, printer_function_name(p, function));
  ir_put(p->text, "(");
  for (size_t i = 0; i < function->parameters.count; i++) {
    separate(p, i);
    print_parameter(p, function->parameters.items[i]);
  }
  ir_put(p->text, ") {\n");
  for (size_t n = 0; n < function->nodes.count; n++) {
    if (function->nodes.items[n]->op->code == OP_PARAMETER) continue;
    ir_put(p->text, "  ");
    print_node(p, function->nodes.items[n]);
    if (p->has_origins) ir_print_origin(p->text, function->nodes.items[n]);
    ir_put(p->text, "\n");
  }
  ir_put(p->text, function->results.count ? "  return " : "  return");
  print_values(p, function->results);
  ir_put(p->text, "\n}\n");
}

static void print_program(rt_text *text, const ir_function *function, bool has_origins) {
  printer p = {.text = text, .has_origins = has_origins};
  bool named = printer_name_functions(&p, function);
  for (size_t i = 0; named && i < p.program.functions.count; i++) {
    if (i) ir_put(text, "\n");
    print_function(&p, p.program.functions.items[i]);
  }
  rt_arena_release(&p.arena);
}

void ir_print(rt_text *text, const ir_function *function) { print_program(text, function, false); }

void ir_print_with_origins(rt_text *text, const ir_function *function) {
  print_program(text, function, true);
}

void ir_print_origin(rt_text *text, const ir_node *node) {
  ir_location from = node->location;
  bool has_caller = from.file && !from.column;
  if (has_caller || from.name) ir_put(text, "  // ");
  if (from.name) ir_print_escaped(text, from.name);
  if (!has_caller) return;
  if (from.name) ir_put(text, ", ");
  ir_print_escaped(text, from.file);
  rt_print(text, ":%" PRIu32, from.line);
}

void ir_print_node(rt_text *text, const ir_node *node) {
  print_node(&(printer){.text = text, .brief = true}, node);
}
