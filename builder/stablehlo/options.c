/* Reading the attributes of the op that is being translated. */
#include "builder/stablehlo/translate.h"

#include "ir/element.h"

#include <inttypes.h>

/* Lists of axes are far shorter; lists of replicas may come near. */
enum { MAX_INTEGERS = 1 << 20 };

const hlo_attr *hlo_option(const hlo_frame *f, const char *names) {
  return hlo_find_attr(&f->op->attrs, names);
}

/* Messages use the first of the names, which is the specification's. */
static const hlo_attr *required(const hlo_frame *f, const char *names, hlo_attr_kind kind) {
  const hlo_attr *attr = hlo_option(f, names);
  if (attr && attr->kind == kind) return attr;
  static const char *const kinds[] = {
      [HLO_INT] = "an integer", [HLO_FLOAT] = "a float", [HLO_TEXT] = "a name"};
  hlo_reject(f, FRIT_ERROR_PARSE, "needs %s as its %.*s", kinds[kind], (int)strcspn(names, "|"),
             names);
}

int64_t hlo_int(const hlo_frame *f, const char *names) {
  return required(f, names, HLO_INT)->integer;
}

int64_t hlo_int_or(const hlo_frame *f, const char *names, int64_t otherwise) {
  return hlo_option(f, names) ? hlo_int(f, names) : otherwise;
}

bool hlo_flag(const hlo_frame *f, const char *names) {
  const hlo_attr *attr = hlo_option(f, names);
  return attr && (attr->kind != HLO_INT || attr->integer);
}

double hlo_float(const hlo_frame *f, const char *names) {
  return required(f, names, HLO_FLOAT)->number;
}

double hlo_float_or(const hlo_frame *f, const char *names, double otherwise) {
  return hlo_option(f, names) ? hlo_float(f, names) : otherwise;
}

hlo_span hlo_text(const hlo_frame *f, const char *names) {
  return required(f, names, HLO_TEXT)->text;
}

int hlo_choice(const hlo_frame *f, const char *names, const char *const *choices) {
  hlo_span text = hlo_text(f, names);
  for (int i = 0; choices[i]; i++)
    if (hlo_span_is(text, choices[i])) return i;
  hlo_reject(f, FRIT_ERROR_PARSE, "%.*s is not a %.*s", HLO_SPAN(text), (int)strcspn(names, "|"),
             names);
}

typedef RT_VECTOR(int64_t) integers;

static void add_integer(const hlo_frame *f, integers *list, int64_t integer) {
  if (list->count == MAX_INTEGERS)
    hlo_reject(f, FRIT_ERROR_LIMIT, "an attribute holds more than %d integers", MAX_INTEGERS);
  RT_PUSH(f->arena, list, integer);
}

static bool collect(const hlo_frame *f, const hlo_attr *attr, integers *list, int depth) {
  if (attr->kind == HLO_INT) {
    add_integer(f, list, attr->integer);
    return true;
  }
  if (attr->kind == HLO_LIST && depth < 2) {
    for (const hlo_attr *item = attr->first; item; item = item->next)
      if (!collect(f, item, list, depth + 1)) return false;
    return true;
  }
  if (attr->kind != HLO_DENSE) return false;
  ir_shape shape = attr->dense->shape;
  if (!ir_type_in(shape.type, IR_BOOL | IR_INTEGER)) return false;
  for (size_t i = 0; i < attr->dense->count; i++)
    add_integer(f, list, ir_element_to_int(shape.type, hlo_dense_element(attr->dense, i)));
  return true;
}

frit_dims hlo_attr_ints(const hlo_frame *f, const hlo_attr *attr) {
  integers list = {0};
  if (attr && !collect(f, attr, &list, 0))
    hlo_reject(f, FRIT_ERROR_PARSE, "expected a list of integers%s%.*s",
               attr->name.length ? " as its " : "", (int)attr->name.length,
               attr->name.length ? attr->name.start : "");
  return (frit_dims){list.items, list.count};
}

frit_dims hlo_ints(const hlo_frame *f, const char *names) {
  return hlo_attr_ints(f, hlo_option(f, names));
}

void hlo_unzip(const hlo_frame *f, frit_dims pairs, frit_dims *firsts, frit_dims *seconds) {
  if (pairs.count % 2)
    hlo_reject(f, FRIT_ERROR_SHAPE, "expected pairs, got %zu items", pairs.count);
  size_t count = pairs.count / 2;
  int64_t *items = RT_NEW(f->arena, int64_t, pairs.count);
  for (size_t i = 0; i < pairs.count; i++) items[i % 2 * count + i / 2] = pairs.items[i];
  *firsts = (frit_dims){items, count};
  *seconds = (frit_dims){items + count, count};
}

static int64_t not_negative(const hlo_frame *f, const char *names, int64_t item) {
  if (item >= 0) return item;
  hlo_reject(f, FRIT_ERROR_SHAPE, "its %.*s may not be negative, got %" PRId64,
             (int)strcspn(names, "|"), names, item);
}

int64_t hlo_axis(const hlo_frame *f, const char *names) {
  return not_negative(f, names, hlo_int(f, names));
}

frit_dims hlo_axes(const hlo_frame *f, const char *names) {
  frit_dims axes = hlo_ints(f, names);
  for (size_t i = 0; i < axes.count; i++) not_negative(f, names, axes.items[i]);
  return axes;
}
