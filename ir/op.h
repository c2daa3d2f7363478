/* What an op is: the tables made from ops.def and attrs.def. */
#ifndef FRIT_IR_OP_H
#define FRIT_IR_OP_H

#include "ir/shape.h"

#include <stdatomic.h>

typedef struct frit_computation ir_function;

/* The bytes of a constant, shared by every function that holds it. */
typedef struct ir_blob {
  atomic_size_t references;
  size_t size;
  _Alignas(16) unsigned char bytes[];
} ir_blob;

/* Copies `bytes`, or leaves the blob for the caller to fill if that is NULL. NULL without
 * memory. */
ir_blob *ir_blob_new(const void *bytes, size_t size);
void ir_blob_release(const ir_blob *blob);

typedef enum ir_attr_kind {
  IR_KIND_BOOL,
  IR_KIND_INT,
  IR_KIND_INTS,
  IR_KIND_EXTENTS, /* like INTS, but may hold run-time dimensions */
  IR_KIND_OFFSETS, /* like EXTENTS, but may be negative */
  IR_KIND_TYPE,
  IR_KIND_LAYOUT,
  IR_KIND_STRING,
  IR_KIND_BLOB,
  IR_KIND_FUNCTION,
  IR_KIND_FUNCTIONS
} ir_attr_kind;

typedef bool ir_attr_BOOL;
typedef int64_t ir_attr_INT;
typedef frit_dims ir_attr_INTS;
typedef ir_extents ir_attr_EXTENTS;
typedef ir_extents ir_attr_OFFSETS;
typedef frit_type ir_attr_TYPE;
typedef frit_layout ir_attr_LAYOUT;
typedef const char *ir_attr_STRING;
typedef const ir_blob *ir_attr_BLOB;
typedef const ir_function *ir_attr_FUNCTION;
typedef frit_computations ir_attr_FUNCTIONS;

/* Written with designated initialisers. A function stores each distinct set once. */
typedef struct ir_attrs { // NOLINT(clang-analyzer-optin.performance.Padding): in text order
#define ATTR(name, kind) ir_attr_##kind name;
#include "ir/attrs.def"
#undef ATTR
} ir_attrs;

typedef enum ir_attr_id {
#define ATTR(name, kind) IR_ATTR_##name,
#include "ir/attrs.def"
#undef ATTR
  IR_ATTR_COUNT
} ir_attr_id;

#define IR_ATTR(name) (UINT64_C(1) << IR_ATTR_##name)
#define IR_INDEX_ATTRS                                                                             \
  (IR_ATTR(window_axes) | IR_ATTR(collapsed_axes) | IR_ATTR(operand_batch) |                       \
   IR_ATTR(index_batch) | IR_ATTR(index_map) | IR_ATTR(index_axis))

typedef struct ir_attr_info {
  const char *name;
  ir_attr_kind kind;
  size_t offset, size;
} ir_attr_info;

extern const ir_attr_info ir_attr_table[IR_ATTR_COUNT];

/* The field for attribute `id`, to be read as its kind's type. */
static inline const void *ir_attr_field(const ir_attrs *attrs, int id) {
  return (const char *)attrs + ir_attr_table[id].offset;
}

/* The functions that attribute `id` refers to, if any. */
frit_computations ir_attr_functions(const ir_attrs *attrs, int id);

/* These look only at the attributes in `mask`. Functions compare by identity. */
uint64_t ir_attrs_hash(const ir_attrs *attrs, uint64_t mask);
bool ir_attrs_equal(const ir_attrs *a, const ir_attrs *b, uint64_t mask);

typedef enum ir_opcode {
#define OP(code, name, arity, class, types, attrs) OP_##code,
#include "ir/ops.def"
#undef OP
  OP_COUNT
} ir_opcode;

/* Two runs of those, as types of their own: a switch on one that forgets an op does not compile. */
#define OP(code, ...) IR_ONLY_##code = OP_##code,
typedef enum ir_elementwise_code {
#include "ir/elementwise.def"
} ir_elementwise_code;
typedef enum ir_math_code {
#include "ir/math.def"
} ir_math_code;
#undef OP

/* How an op's results depend on its operands, which decides how it fuses. The order means
 * nothing: sets of classes have names below. */
typedef enum ir_class {
  IR_CLASS_SOURCE,      /* no operands */
  IR_CLASS_ELEMENTWISE, /* a few instructions for each element */
  IR_CLASS_MATH,        /* elementwise, and too costly to repeat */
  IR_CLASS_VIEW,        /* one operand at other indices */
  IR_CLASS_INDEXING,    /* each element is picked from one of the operands */
  IR_CLASS_UPDATE,      /* the first operand with some elements changed */
  IR_CLASS_FOLD,        /* each element folds many */
  IR_CLASS_SEQUENCE,    /* works through one axis in order */
  IR_CLASS_MATRIX,      /* works on the last two axes */
  IR_CLASS_CONTROL,     /* runs other code */
  IR_CLASS_ASSERT,      /* looks at each element, and may end the run */
  IR_CLASS_CALL         /* gone after inlining */
} ir_class;

enum { IR_VARIADIC = -1 };

/* A row of ops.def, or the like for a composite, whose code is OP_CALL. */
typedef struct ir_op {
  ir_opcode code;
  const char *name;
  int arity;
  ir_class class;
  unsigned types;
  uint64_t attrs;
} ir_op;

extern const ir_op ir_ops[OP_COUNT];

static inline bool ir_is_composite(const ir_op *op) {
  return op->code == OP_CALL && op != &ir_ops[OP_CALL];
}

/* Whether it is a composite that runs no computation of the user's. */
static inline bool ir_is_self_contained(const ir_op *op) {
  return ir_is_composite(op) && !(op->attrs & (IR_ATTR(body) | IR_ATTR(branches)));
}

/* The op's attributes, without those that hold a function that the op does not itself run. A
 * composite's body runs only where its expansion calls it, so a walk that entered both would take
 * twice as long for each level of nesting. */
static inline uint64_t ir_running_attrs(const ir_op *op) {
  return op->code == OP_CALL ? IR_ATTR(expansion) : op->attrs & ~IR_ATTR(derivative);
}

/* Any one element of the result can be had alone, from an element or so of each operand. */
static inline bool ir_class_is_pointwise(ir_class class) {
  return class == IR_CLASS_SOURCE || class == IR_CLASS_ELEMENTWISE || class == IR_CLASS_MATH ||
         class == IR_CLASS_VIEW || class == IR_CLASS_INDEXING;
}

/* Pointwise, and moves nothing: it reads its operands, if it has any, at the result's index. */
static inline bool ir_class_keeps_index(ir_class class) {
  return class == IR_CLASS_SOURCE || class == IR_CLASS_ELEMENTWISE || class == IR_CLASS_MATH;
}

/* It works in its result, and so may write an element more than once. */
static inline bool ir_class_has_state(ir_class class) {
  return !ir_class_is_pointwise(class) && class != IR_CLASS_FOLD && class != IR_CLASS_SEQUENCE &&
         class != IR_CLASS_ASSERT;
}

/* It runs an algorithm or other code, which may read an operand's elements many times. */
static inline bool ir_class_rereads(ir_class class) {
  return class == IR_CLASS_MATRIX || class == IR_CLASS_CONTROL || class == IR_CLASS_CALL;
}

static inline bool ir_is_elementwise(const ir_op *op) {
  return op->class == IR_CLASS_ELEMENTWISE || op->class == IR_CLASS_MATH;
}

#endif
