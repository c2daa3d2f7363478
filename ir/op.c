/* The op and attribute tables, and what can be done to attributes knowing only their kind. */
#include "ir/op.h"

#include "runtime/table.h"

#include <string.h>

_Static_assert(IR_ATTR_COUNT <= 64, "an op's attributes are a 64-bit set");

const ir_attr_info ir_attr_table[IR_ATTR_COUNT] = {
#define ATTR(name, kind) {#name, IR_KIND_##kind, offsetof(ir_attrs, name), sizeof(ir_attr_##kind)},
#include "ir/attrs.def"
#undef ATTR
};

/* The short names that ops.def is written in. */
#define A IR_ATTR
enum {
  VARIADIC = IR_VARIADIC,
  ANY = IR_ANY,
  BOOL = IR_BOOL,
  INTEGER = IR_INTEGER,
  FLOAT = IR_FLOAT,
  WIDE_FLOAT = IR_WIDE_FLOAT,
  COMPLEX = IR_COMPLEX,
  NUMBER = IR_NUMBER,
  ORDERED = IR_ORDERED,
  LAPACK = IR_LAPACK
};

const ir_op ir_ops[OP_COUNT] = {
#define OP(code, name, arity, class, types, attrs)                                                 \
  {OP_##code, #name, arity, IR_CLASS_##class, types, attrs},
#include "ir/ops.def"
#undef OP
};

ir_blob *ir_blob_new(const void *bytes, size_t size) {
  ir_blob *blob = size < PTRDIFF_MAX ? rt_allocate(sizeof *blob + size) : NULL;
  if (!blob) return NULL;
  atomic_init(&blob->references, 1);
  blob->size = size;
  if (bytes) memcpy(blob->bytes, bytes, size);
  return blob;
}

void ir_blob_release(const ir_blob *blob) {
  ir_blob *shared = (ir_blob *)blob;
  if (shared && atomic_fetch_sub(&shared->references, 1) == 1) rt_release(shared);
}

frit_computations ir_attr_functions(const ir_attrs *attrs, int id) {
  const void *field = ir_attr_field(attrs, id);
  if (ir_attr_table[id].kind == IR_KIND_FUNCTIONS) return *(const frit_computations *)field;
  if (ir_attr_table[id].kind != IR_KIND_FUNCTION) return (frit_computations){0};
  const ir_attr_FUNCTION *function = (const ir_attr_FUNCTION *)field;
  return (frit_computations){function, *function != NULL};
}

typedef struct span {
  const void *bytes;
  size_t size;
} span;

/* The bytes that identify an attribute's value. */
static span contents(const ir_attrs *attrs, int id) {
  const void *field = ir_attr_field(attrs, id);
  switch (ir_attr_table[id].kind) {
  case IR_KIND_EXTENTS:
  case IR_KIND_OFFSETS: {
    const ir_extents *list = field;
    return (span){list->items, list->count * sizeof(ir_extent)};
  }
  case IR_KIND_INTS: {
    const frit_dims *list = field;
    return (span){list->items, list->count * sizeof(int64_t)};
  }
  case IR_KIND_STRING: {
    const char *string = *(const ir_attr_STRING *)field;
    return (span){string, string ? strlen(string) : 0};
  }
  case IR_KIND_BLOB: {
    const ir_blob *blob = *(const ir_attr_BLOB *)field;
    return blob ? (span){blob->bytes, blob->size} : (span){0};
  }
  case IR_KIND_FUNCTIONS: {
    const frit_computations *list = field;
    return (span){(const void *)list->items, list->count * sizeof(ir_attr_FUNCTION)};
  }
  default: return (span){field, ir_attr_table[id].size};
  }
}

uint64_t ir_attrs_hash(const ir_attrs *attrs, uint64_t mask) {
  uint64_t hash = mask;
  for (; mask; mask &= mask - 1) {
    span value = contents(attrs, __builtin_ctzll(mask));
    hash = rt_hash_bytes(hash, value.bytes, value.size);
  }
  return hash;
}

bool ir_attrs_equal(const ir_attrs *a, const ir_attrs *b, uint64_t mask) {
  for (; mask && a != b; mask &= mask - 1) {
    span x = contents(a, __builtin_ctzll(mask)), y = contents(b, __builtin_ctzll(mask));
    if (x.size != y.size) return false;
    if (x.size && x.bytes != y.bytes && memcmp(x.bytes, y.bytes, x.size) != 0) return false;
  }
  return true;
}
