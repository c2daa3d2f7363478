/* Element types, shapes, and lists of axes. */
#include "ir/shape.h"
#include "ir/extent/formula.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

frit_type ir_real_type(frit_type type) {
  if (type == FRIT_C64) return FRIT_F32;
  return type == FRIT_C128 ? FRIT_F64 : type;
}

frit_type ir_complex_type(frit_type part) { return part == FRIT_F64 ? FRIT_C128 : FRIT_C64; }

frit_type ir_integer_type(int bits, bool is_signed) {
  return (frit_type)((is_signed ? FRIT_I8 : FRIT_U8) + __builtin_ctz((unsigned)bits / 8));
}

int64_t ir_largest_integer(frit_type type) {
  int bits = ir_type_bits(type) - ir_type_in(type, IR_SIGNED);
  return bits >= 63 ? INT64_MAX : (INT64_C(1) << bits) - 1;
}

void ir_list_add(ir_list *list, int64_t item) {
  if (list->count < FRIT_MAX_RANK) list->items[list->count] = item;
  list->count++;
}

void ir_list_extend(ir_list *list, frit_dims items) {
  for (size_t i = 0; i < items.count; i++) ir_list_add(list, items.items[i]);
}

ir_list ir_list_range(int64_t begin, int64_t end) {
  ir_list list = {0};
  for (int64_t i = begin; i < end; i++) ir_list_add(&list, i);
  return list;
}

bool ir_dims_equal(frit_dims a, frit_dims b) {
  return a.count == b.count &&
         (!a.count || memcmp(a.items, b.items, a.count * sizeof *a.items) == 0);
}

int ir_dims_find(frit_dims list, int64_t item) {
  for (size_t i = 0; i < list.count; i++)
    if (list.items[i] == item) return (int)i;
  return -1;
}

bool ir_shape_equal(ir_shape a, ir_shape b) {
  return a.type == b.type && ir_extents_equal(a.dims, b.dims);
}

static void append(ir_label *label, const char *text) {
  size_t used = strlen(label->text);
  (void)snprintf(label->text + used, sizeof label->text - used, "%s", text);
}

static void append_piece(void *label, const char *piece, bool is_name) {
  (void)is_name;
  append(label, piece);
}

ir_label ir_extent_text(ir_extent extent) {
  ir_label label = {""};
  ir_write_extent(extent, append_piece, &label);
  return label;
}

ir_label ir_extents_text(ir_extents list) {
  ir_label label = {"["};
  for (size_t i = 0; i < list.count && i < FRIT_MAX_RANK; i++) {

    append(&label, i ? "," : "");
    append(&label, ir_extent_text(list.items[i]).text);
  }
  append(&label, "]");
  return label;
}

/* A caller may put a run-time dimension where a number belongs, and then sees its name. */
ir_label ir_dims_text(frit_dims list) { return ir_extents_text(ir_extents_from_api(list)); }

ir_label ir_shape_text(ir_shape shape) {
  ir_label label = {""};
  append(&label, frit_type_name(shape.type));
  append(&label, ir_extents_text(shape.dims).text);
  if (shape.layout != FRIT_LAYOUT_NONE) {
    append(&label, "{");
    append(&label, frit_layout_name(shape.layout));
    append(&label, "}");
  }
  return label;
}
