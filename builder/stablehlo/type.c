/* Parsing tensor and tuple types, and refusing those that frit does not have. */
#include "builder/stablehlo/parser.h"

static bool is_same_type(const void *item, const void *key) {
  const hlo_type *a = item, *b = key;
  if (a->is_tuple != b->is_tuple || a->member_count != b->member_count) return false;
  for (size_t i = 0; i < a->member_count; i++)
    if (a->members[i] != b->members[i]) return false;
  return ir_shape_equal(a->shape, b->shape);
}

static const hlo_type *intern(hlo_parser *p, hlo_type type) {
  ir_extents dims = type.shape.dims;
  uint64_t hash = ir_extents_hash(type.shape.type, dims);
  for (size_t i = 0; i < type.member_count; i++)
    hash = rt_hash_word(hash, (uintptr_t)type.members[i]);
  hlo_type *known = rt_table_find(&p->types, hash, is_same_type, &type);
  if (known) return known;
  type.shape.dims.items = rt_arena_copy(p->arena, dims.items, dims.count, sizeof(ir_extent));
  known = rt_arena_copy(p->arena, &type, 1, sizeof type);
  rt_table_add(&p->types, p->arena, hash, known);
  return known;
}

const hlo_type *hlo_array_type(hlo_parser *p, ir_shape shape) {
  return intern(p, (hlo_type){.shape = shape, .array_count = 1});
}

static _Noreturn void refuse_type(hlo_parser *p) {
  static const struct {
    const char *prefix, *family;
  } families[] = {
      {"!quant", "quantised types"}, {"f8", "8-bit floats"},    {"f6E", "6-bit floats"},
      {"f4E", "4-bit floats"},       {"i4", "4-bit integers"},  {"ui4", "4-bit integers"},
      {"i2", "2-bit integers"},      {"ui2", "2-bit integers"},
  };
  ir_location location = hlo_here(p);
  hlo_span name = {p->at, 0};
  if (!hlo_accept(p, "!") && !ir_starts_word(*p->at)) hlo_fail_expected(p, "a type");
  hlo_word(p);
  name.length = (size_t)(p->at - name.start);
  for (size_t i = 0; i < COUNT_OF(families); i++)
    if (strncmp(name.start, families[i].prefix, strlen(families[i].prefix)) == 0)
      hlo_fail(p->module, location, FRIT_ERROR_UNSUPPORTED, "%.*s: %s are not supported",
               HLO_SPAN(name), families[i].family);
  hlo_fail(p->module, location, FRIT_ERROR_UNSUPPORTED, "the type %.*s is not supported",
           HLO_SPAN(name));
}

static frit_type parse_element_type(hlo_parser *p) {
  static const struct {
    const char *name;
    frit_type type;
  } names[] = {
      {"f32", FRIT_F32},   {"f64", FRIT_F64},          {"f16", FRIT_F16},
      {"bf16", FRIT_BF16}, {"i1", FRIT_BOOL},          {"i8", FRIT_I8},
      {"i16", FRIT_I16},   {"i32", FRIT_I32},          {"i64", FRIT_I64},
      {"index", FRIT_I64}, {"ui8", FRIT_U8},           {"ui16", FRIT_U16},
      {"ui32", FRIT_U32},  {"complex<f32>", FRIT_C64}, {"complex<f64>", FRIT_C128},
      {"ui64", FRIT_U64},  {"si8", FRIT_I8},           {"si16", FRIT_I16},
      {"si32", FRIT_I32},  {"si64", FRIT_I64},
  };
  for (size_t i = 0; i < COUNT_OF(names); i++)
    if (hlo_accept(p, names[i].name)) return names[i].type;
  refuse_type(p);
}

/* Always decimal: the 0x of tensor<37x0xui32> does not open a hexadecimal number. */
static ir_extent parse_extent(hlo_parser *p) {
  if (hlo_accept(p, "?")) {
    p->module->has_dynamic_shapes = true;
    return HLO_DYNAMIC;
  }
  int64_t extent = 0;
  for (; ir_is_digit(*p->at); p->at++) {
    extent = 10 * extent + (*p->at - '0');
    if (extent > IR_MAX_BYTES)
      hlo_fail(p->module, hlo_here(p), FRIT_ERROR_LIMIT, "an extent may be at most 2^48");
  }
  return ir_fixed(extent);
}

static const hlo_type *parse_tensor(hlo_parser *p) {
  hlo_expect(p, "<");
  if (hlo_peek(p) == '*')
    hlo_fail(p->module, hlo_here(p), FRIT_ERROR_UNSUPPORTED, "unranked tensors are not supported");
  ir_extent_list dims;
  dims.count = 0;
  while (ir_is_digit(hlo_peek(p)) || *p->at == '?') {
    if (dims.count == FRIT_MAX_RANK)
      hlo_fail(p->module, hlo_here(p), FRIT_ERROR_LIMIT, "the rank limit is %d", FRIT_MAX_RANK);
    ir_extents_add(&dims, parse_extent(p));
    if (hlo_peek(p) != 'x') hlo_fail_expected(p, "'x'");
    p->at++;
  }
  frit_type element = parse_element_type(p);
  if (hlo_accept(p, ",")) hlo_parse_attr(p); /* bounds on the dynamic extents */
  hlo_expect(p, ">");
  return hlo_array_type(p, (ir_shape){.type = element, .dims = ir_extents_view(&dims)});
}

static const hlo_type *parse_tuple(hlo_parser *p) {
  hlo_enter(p);
  hlo_expect(p, "<");
  hlo_types members = hlo_peek(p) == '>' ? (hlo_types){0} : hlo_parse_types(p);
  hlo_expect(p, ">");
  hlo_leave(p);
  hlo_type tuple = {.is_tuple = true, .members = members.items, .member_count = members.count};
  /* Aliases let a short text name a tuple of any depth or size. */
  for (size_t i = 0; i < members.count; i++) {
    const hlo_type *member = members.items[i];
    tuple.array_count += member->array_count;
    tuple.inner_count += 1 + member->inner_count;
    if (member->depth >= tuple.depth) tuple.depth = member->depth + 1;
    if (tuple.inner_count > IR_MAX_NODES || tuple.depth > HLO_MAX_NESTING)
      hlo_fail(p->module, hlo_here(p), FRIT_ERROR_LIMIT,
               "a tuple has at most %d members in all, nested at most %d deep", IR_MAX_NODES,
               HLO_MAX_NESTING);
  }
  return intern(p, tuple);
}

/* The result of an asynchronous op, which is read as the array or arrays that it will hold. */
static const hlo_type *parse_future(hlo_parser *p) {
  const hlo_type *all = parse_tuple(p);
  return all->member_count == 1 ? all->members[0] : all;
}

typedef struct type_alias {
  hlo_span name;
  const hlo_type *type;
} type_alias;

void hlo_parse_type_alias(hlo_parser *p) {
  type_alias *alias = RT_NEW(p->arena, type_alias, 1);
  ir_location location = hlo_here(p);
  alias->name = hlo_name(p, "!");
  hlo_expect(p, "=");
  alias->type = hlo_parse_type(p);
  if (hlo_table_find(&p->type_aliases, alias->name))
    hlo_fail(p->module, location, FRIT_ERROR_PARSE, "!%.*s is defined twice",
             HLO_SPAN(alias->name));
  hlo_table_add(&p->type_aliases, p->arena, &alias->name);
}

static const hlo_type *parse_aliased(hlo_parser *p) {
  const char *start = p->at;
  const type_alias *alias = hlo_table_find(&p->type_aliases, hlo_name(p, "!"));
  if (alias) return alias->type;
  p->at = start;
  refuse_type(p);
}

const hlo_type *hlo_parse_type(hlo_parser *p) {
  if (hlo_accept(p, "tensor")) return parse_tensor(p);
  if (hlo_accept(p, "tuple")) return parse_tuple(p);
  if (hlo_accept(p, "!stablehlo.future")) return parse_future(p);
  if (hlo_accept(p, "!stablehlo.token"))
    return hlo_array_type(p, (ir_shape){.type = FRIT_BOOL, .dims = IR_EXTENTS(ir_fixed(0))});
  if (*p->at == '!') return parse_aliased(p);
  refuse_type(p);
}

hlo_types hlo_parse_types(hlo_parser *p) {
  hlo_types types = {0};
  do {
    const hlo_type *type = hlo_parse_type(p);
    RT_PUSH(p->arena, &types, type);
  } while (hlo_accept(p, ","));
  return types;
}
