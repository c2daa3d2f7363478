/* Element types, shapes, and lists of axes. */
#ifndef FRIT_IR_SHAPE_H
#define FRIT_IR_SHAPE_H

#include "ir/extent.h"

enum { IR_TYPE_COUNT = FRIT_C128 + 1 };

/* Sets of element types, one bit for each. */
typedef enum ir_types {
  IR_BOOL = 1 << FRIT_BOOL,
  IR_SIGNED = 1 << FRIT_I8 | 1 << FRIT_I16 | 1 << FRIT_I32 | 1 << FRIT_I64,
  IR_UNSIGNED = 1 << FRIT_U8 | 1 << FRIT_U16 | 1 << FRIT_U32 | 1 << FRIT_U64,
  IR_HALF_FLOAT = 1 << FRIT_F16 | 1 << FRIT_BF16,
  IR_WIDE_FLOAT = 1 << FRIT_F32 | 1 << FRIT_F64,
  IR_COMPLEX = 1 << FRIT_C64 | 1 << FRIT_C128,
  IR_INTEGER = IR_SIGNED | IR_UNSIGNED,
  IR_FLOAT = IR_HALF_FLOAT | IR_WIDE_FLOAT,
  IR_INEXACT = IR_FLOAT | IR_COMPLEX,
  IR_LAPACK = IR_WIDE_FLOAT | IR_COMPLEX,
  IR_NUMBER = IR_INTEGER | IR_INEXACT,
  IR_ORDERED = IR_BOOL | IR_INTEGER | IR_FLOAT,
  IR_ANY = IR_BOOL | IR_NUMBER
} ir_types;

static inline bool ir_type_in(frit_type type, unsigned types) { return types >> type & 1; }
static inline int ir_type_bits(frit_type type) { return 8 * (int)frit_type_size(type); }

/* The type of a complex type's parts; any other type is its own. */
frit_type ir_real_type(frit_type type);
frit_type ir_complex_type(frit_type part);
frit_type ir_integer_type(int bits, bool is_signed);
/* The greatest value of an integer type that an int64_t holds. */
int64_t ir_largest_integer(frit_type type);

/* Room for any list of axes, or of one number for each axis. */
typedef struct ir_list {
  size_t count;
  int64_t items[FRIT_MAX_RANK];
} ir_list;

/* A list that overflows keeps counting, so that whatever receives it refuses its length. */
void ir_list_add(ir_list *list, int64_t item);
void ir_list_extend(ir_list *list, frit_dims items);
ir_list ir_list_range(int64_t begin, int64_t end);
static inline frit_dims ir_view(const ir_list *list) {
  return (frit_dims){list->items, list->count};
}

bool ir_dims_equal(frit_dims a, frit_dims b);

/* The position of `item`, or -1. */
int ir_dims_find(frit_dims list, int64_t item);
static inline bool ir_dims_has(frit_dims list, int64_t item) {
  return ir_dims_find(list, item) >= 0;
}

/* ir_shape, with extents that cannot be mistaken for numbers. */
typedef struct ir_shape {
  frit_type type;
  frit_layout layout;
  ir_extents dims;
} ir_shape;

static inline ir_shape ir_shape_from_api(frit_shape shape) {
  return (ir_shape){shape.type, shape.layout, ir_extents_from_api(shape.dims)};
}
static inline frit_shape ir_shape_to_api(ir_shape shape) {
  return (frit_shape){shape.type, shape.layout, ir_extents_to_api(shape.dims)};
}

/* Compares type and dims. Tags do not count. */
bool ir_shape_equal(ir_shape a, ir_shape b);

/* Text for messages, cut short if it is very long: "f32[n,3]{NCHW}" and "[1,0]". As a temporary it
 * lasts for the whole call in `fail("%s", ir_shape_text(shape).text)`. */
typedef struct ir_label {
  char text[256];
} ir_label;
ir_label ir_shape_text(ir_shape shape);
ir_label ir_extent_text(ir_extent extent);
ir_label ir_extents_text(ir_extents list);
ir_label ir_dims_text(frit_dims list);

#endif
