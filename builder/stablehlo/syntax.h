/* A parsed module. Names are resolved and tuples are gone: each array of a function has a slot, and
 * the pretty and the generic form of an op differ only in what they call its attributes. */
#ifndef FRIT_BUILDER_STABLEHLO_SYNTAX_H
#define FRIT_BUILDER_STABLEHLO_SYNTAX_H

#include "ir/ir.h"

#include <string.h>

/* The extent `?` in a declared shape. */
#define HLO_DYNAMIC ir_extent_from_api(IR_FIRST_HANDLE)

typedef struct hlo_span {
  const char *start;
  size_t length;
} hlo_span;

/* The arguments for "%.*s", cut short for a message. */
#define HLO_SPAN(span) (int)((span).length < 80 ? (span).length : 80), (span).start

static inline hlo_span hlo_span_of(const char *string) {
  return (hlo_span){string, strlen(string)};
}
static inline bool hlo_span_equal(hlo_span a, hlo_span b) {
  return a.length == b.length && (!a.length || memcmp(a.start, b.start, a.length) == 0);
}
static inline bool hlo_span_is(hlo_span span, const char *string) {
  return hlo_span_equal(span, hlo_span_of(string));
}

/* Drops `prefix` from the front of `name`, if it is there. */
static inline bool hlo_take_prefix(hlo_span *name, const char *prefix) {
  size_t length = strlen(prefix);
  if (name->length < length || memcmp(name->start, prefix, length) != 0) return false;
  *name = (hlo_span){name->start + length, name->length - length};
  return true;
}

/* An array with one element in `blob` for each position, or one for all. */
typedef struct hlo_dense {
  ir_shape shape;
  size_t count; /* of positions */
  const ir_blob *blob;
} hlo_dense;

static inline const void *hlo_dense_element(const hlo_dense *dense, size_t index) {
  size_t size = frit_type_size(dense->shape.type);
  return dense->blob->bytes + (dense->blob->size == size ? 0 : index * size);
}

typedef enum hlo_attr_kind {
  HLO_OTHER, /* of no interest to any op */
  HLO_INT,   /* true and false too */
  HLO_FLOAT,
  HLO_TEXT, /* a string, a symbol or an enumerator */
  HLO_LIST,
  HLO_DICT,
  HLO_DENSE
} hlo_attr_kind;

typedef struct hlo_attr {
  hlo_attr_kind kind;
  hlo_span name;   /* within a dictionary */
  hlo_span source; /* as it is written */
  struct hlo_attr *next;
  union {
    int64_t integer;
    double number;
    hlo_span text;
    const hlo_dense *dense;
    struct {
      struct hlo_attr *first, *last;
    };
  };
} hlo_attr;

typedef RT_VECTOR(uint32_t) hlo_slots;

typedef struct hlo_range {
  uint32_t first, count;
} hlo_range;

typedef struct hlo_op hlo_op;

typedef struct hlo_region {
  hlo_range arguments;
  const hlo_op *first;
  const hlo_op *terminator;
} hlo_region;

struct hlo_op {
  const struct hlo_rule *rule;
  hlo_op *next;
  ir_location location;
  const char *origin; /* its loc(...), if any */
  hlo_slots operands;
  hlo_range results;
  hlo_attr attrs;
  RT_VECTOR(hlo_region) regions;
  hlo_slots captures; /* the outer values that its regions use, ascending */
};

typedef struct hlo_function {
  hlo_span name;
  ir_location location;
  bool is_public;
  const hlo_attr *argument_attrs; /* a list of dictionaries, or NULL */
  hlo_region body;
  RT_VECTOR(const ir_shape *) shapes; /* as declared, by slot */
  bool is_active;                     /* being translated, so a call to it is recursion */
} hlo_function;

/* One reading of one text. Every failure, out of memory included, jumps to `escape`. */
typedef struct hlo_module {
  rt_arena arena;
  jmp_buf escape;
  frit_error *error;
  const char *file;
  const char *text; /* ends in a NUL */
  size_t length;

  hlo_attr attrs;
  RT_VECTOR(hlo_function *) functions;
  rt_table symbols, aliases, rules;
  bool has_dynamic_shapes;
  RT_VECTOR(const ir_blob *) blobs; /* to release */
} hlo_module;

/* Fills `module` from its text. */
void hlo_parse(hlo_module *module);

_Noreturn void hlo_fail(hlo_module *module, ir_location location, frit_code code,
                        const char *format, ...) RT_PRINTF(4, 5);

/* A table of items that each start with their name, a hlo_span. */
void *hlo_table_find(const rt_table *table, hlo_span name);
void hlo_table_add(rt_table *table, rt_arena *arena, hlo_span *item);

/* What `#name = ...` defines. A location is kept as text. */
typedef struct hlo_alias {
  hlo_span name;
  const hlo_attr *attr;
  const char *location;
} hlo_alias;

/* The innermost `"file":line` of a loc(...), such as a line of Python. Empty if it has none. */
hlo_span hlo_find_origin(const hlo_module *module, const char *location);

/* The entry of a dictionary, or of one within it, that has any of the `names`, which are separated
 * by '|'. NULL if there is none, or if `dictionary` is anything else. */
const hlo_attr *hlo_find_attr(const hlo_attr *dictionary, const char *names);

#endif
