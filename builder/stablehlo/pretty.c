/* The pretty form. Most ops are a list of operands and attributes and then their types; the rest
 * are listed by their rule's form. */
#include "builder/stablehlo/parser.h"

#include "builder/stablehlo/rules.h"

static hlo_attr *add(hlo_parser *p, hlo_draft *draft, const char *name, hlo_attr value) {
  return hlo_add_attr(p, &draft->op->attrs, hlo_span_of(name), value);
}

static void add_region(hlo_parser *p, hlo_draft *draft, hlo_region region) {
  RT_PUSH(p->arena, &draft->op->regions, region);
}

/* `name = value`. A value `[1] x [0]` is the list of its two sides. */
static void parse_entry(hlo_parser *p, hlo_draft *draft, hlo_span name) {
  bool is_axes = hlo_span_is(name, "dim_numbers");
  hlo_attr value = is_axes ? hlo_parse_convolution_axes(p) : hlo_parse_attr(p);
  if (value.kind == HLO_LIST && hlo_accept(p, "x")) {
    hlo_attr sides = {.kind = HLO_LIST};
    hlo_add_attr(p, &sides, (hlo_span){0}, value);
    hlo_add_attr(p, &sides, (hlo_span){0}, hlo_parse_attr(p));
    value = sides;
  }
  hlo_add_attr(p, &draft->op->attrs, name, value);
}

/* An attribute without a name is called "first", or "second" if it is not the first. */
static void parse_item(hlo_parser *p, hlo_draft *draft) {
  if (hlo_peek(p) == '%') {
    hlo_parse_operand(p, draft);
    return;
  }
  const char *start = p->at;
  if (ir_starts_word(*start)) {
    hlo_span name = hlo_word(p);
    if (hlo_accept(p, "=")) {
      parse_entry(p, draft, name);
      return;
    }
  }
  p->at = start;
  add(p, draft, draft->op->attrs.first ? "second" : "first", hlo_parse_attr(p));
}

static bool has_item(hlo_parser *p) {
  return !strchr(":{}", hlo_peek(p)) && strncmp(p->at, "loc(", 4) != 0;
}

/* Commas and round brackets only group the items. An op with a dense<...> has no type to end it,
 * as that brings its own, so from there on only a comma continues it. */
static void parse_items(hlo_parser *p, hlo_draft *draft) {
  for (bool has_type = false; has_item(p);) {
    if (hlo_accept(p, "("))
      for (size_t i = 0; hlo_more(p, i, ")"); i++) parse_item(p, draft);
    else
      parse_item(p, draft);
    const hlo_attr *last = draft->op->attrs.last;
    has_type |= !draft->named_results && last && last->kind == HLO_DENSE;
    if (hlo_accept(p, ","))
      hlo_accept(p, ","); /* an empty list of operands leaves two in a row */
    else if (has_type)
      return;
  }
}

/* A signature, or `types -> types`, or a list that ends with the types of the results. */
static void parse_result_types(hlo_parser *p, hlo_draft *draft) {
  if (hlo_peek(p) == '(') {
    hlo_parse_signature(p, draft);
    return;
  }
  hlo_types types = hlo_parse_types(p);
  if (hlo_accept(p, "->")) {
    bool is_bracketed = hlo_accept(p, "(");
    types = hlo_parse_types(p);
    if (is_bracketed) hlo_expect(p, ")");
  } else if (types.count > draft->named_results) {
    types.items += types.count - draft->named_results;
    types.count = draft->named_results;
  }
  draft->results = types;
}

static void parse_end(hlo_parser *p, hlo_draft *draft) {
  hlo_accept_attrs(p, &draft->op->attrs);
  if (hlo_accept(p, ":"))
    parse_result_types(p, draft);
  else if (draft->named_results)
    hlo_fail_expected(p, "':' and the op's type");
}

static void parse_plain(hlo_parser *p, hlo_draft *draft) {
  hlo_accept_attrs(p, &draft->op->attrs);
  parse_items(p, draft);
  parse_end(p, draft);
}

static void parse_constant(hlo_parser *p, hlo_draft *draft) {
  hlo_accept_attrs(p, &draft->op->attrs);
  const char *start = p->at;
  const hlo_attr *value = add(p, draft, "value", hlo_parse_attr(p));
  if (value->kind != HLO_DENSE) {
    p->at = start;
    hlo_fail_expected(p, "dense<...>");
  }
  RT_PUSH(p->arena, &draft->results, hlo_array_type(p, value->dense->shape));
}

/* %x [start:limit:stride, ...] */
static void parse_slice(hlo_parser *p, hlo_draft *draft) {
  static const char *const names[] = {"start_indices", "limit_indices", "strides"};
  hlo_attr *lists[COUNT_OF(names)];
  for (size_t k = 0; k < COUNT_OF(names); k++)
    lists[k] = add(p, draft, names[k], (hlo_attr){.kind = HLO_LIST});
  hlo_parse_operand(p, draft);
  hlo_expect(p, "[");
  for (size_t i = 0; hlo_more(p, i, "]"); i++) {
    int64_t start = hlo_integer(p);
    hlo_expect(p, ":");
    int64_t limit = hlo_integer(p), stride = hlo_accept(p, ":") ? hlo_integer(p) : 1;
    int64_t bounds[] = {start, limit, stride};
    for (size_t k = 0; k < COUNT_OF(names); k++)
      hlo_add_attr(p, lists[k], (hlo_span){0}, (hlo_attr){.kind = HLO_INT, .integer = bounds[k]});
  }
  parse_end(p, draft);
}

/* %tuple[index] */
static void parse_member(hlo_parser *p, hlo_draft *draft) {
  hlo_parse_operand(p, draft);
  hlo_expect(p, "[");
  add(p, draft, "index", (hlo_attr){.kind = HLO_INT, .integer = hlo_integer(p)});
  hlo_expect(p, "]");
  parse_end(p, draft);
}

/* The region that `applies op` stands for: it returns op(a, b), for scalars of `type`. */
static hlo_region applying(hlo_parser *p, const hlo_op *reduce, const hlo_rule *rule,
                           const hlo_type *type) {
  uint32_t first = (uint32_t)p->function->shapes.count;
  if (type->is_tuple) hlo_fail(p->module, reduce->location, FRIT_ERROR_SHAPE, "an init is a tuple");
  hlo_op *ops = RT_NEW(p->arena, hlo_op, 2), *apply = &ops[0], *terminator = &ops[1];
  *apply = *terminator = (hlo_op){.rule = rule, .location = reduce->location};
  for (uint32_t i = 0; i < 3; i++) {
    hlo_add_slots(p, type);
    RT_PUSH(p->arena, i < 2 ? &apply->operands : &terminator->operands, first + i);
  }
  apply->results = (hlo_range){first + 2, 1};
  apply->next = terminator;
  return (hlo_region){{first, 2}, apply, terminator};
}

/* reducer(%a0: type, %b0: type) (%a1: type, %b1: type) { ... }, which takes a0, a1, b0, b1. */
static hlo_region parse_reducer(hlo_parser *p, size_t count) {
  hlo_expect(p, "reducer");
  hlo_arguments arguments = {RT_NEW(p->arena, hlo_argument, 2 * count), 2 * count, 2 * count};
  for (size_t i = 0; i < count; i++) {
    hlo_arguments pair = hlo_parse_arguments(p, NULL);
    if (pair.count != 2)
      hlo_fail(p->module, hlo_here(p), FRIT_ERROR_PARSE, "a reducer's arguments come in pairs");
    arguments.items[i] = pair.items[0];
    arguments.items[count + i] = pair.items[1];
  }
  return hlo_parse_region(p, arguments);
}

/* (%x init: %a), (%y init: %b) [applies op] across dimensions = [...] : types [reducer] */
static void parse_reduce(hlo_parser *p, hlo_draft *draft) {
  hlo_draft inits = {0};
  do {
    hlo_expect(p, "(");
    hlo_parse_operand(p, draft);
    hlo_expect(p, "init");
    hlo_expect(p, ":");
    hlo_parse_operand(p, &inits);
    hlo_expect(p, ")");
  } while (hlo_accept(p, ","));
  for (size_t i = 0; i < inits.operands.count; i++)
    RT_PUSH(p->arena, &draft->operands, inits.operands.items[i]);
  const hlo_rule *applied = NULL;
  if (hlo_accept(p, "applies")) {
    ir_location location = hlo_here(p);
    applied = hlo_rule_named(p, hlo_word(p), location);
  }
  hlo_expect(p, "across");
  parse_item(p, draft);
  parse_end(p, draft);
  add_region(p, draft,
             applied ? applying(p, draft->op, applied, inits.operands.items[0].type)
                     : parse_reducer(p, inits.operands.count));
}

/* (%argument = %operand, ...) : types cond { ... } do { ... } */
static void parse_while(hlo_parser *p, hlo_draft *draft) {
  hlo_arguments arguments = {0};
  hlo_expect(p, "(");
  for (size_t i = 0; hlo_more(p, i, ")"); i++) {
    hlo_span name = hlo_name(p, "%");
    hlo_expect(p, "=");
    hlo_parse_operand(p, draft);
    RT_PUSH(p->arena, &arguments, (hlo_argument){name, draft->operands.items[i].type});
  }
  if (hlo_accept(p, ":")) draft->results = hlo_parse_types(p);
  if (hlo_accept(p, "attributes")) hlo_accept_attrs(p, &draft->op->attrs);
  hlo_expect(p, "cond");
  add_region(p, draft, hlo_parse_region(p, arguments));
  hlo_expect(p, "do");
  add_region(p, draft, hlo_parse_region(p, arguments));
}

/* (%input, ...) inits(%init, ...) dimension=0 [attributes {...}] { ... } : types */
static void parse_scan(hlo_parser *p, hlo_draft *draft) {
  hlo_attr *counts = add(p, draft, "operandSegmentSizes", (hlo_attr){.kind = HLO_LIST});
  for (int list = 0; list < 2; list++) {
    if (list) hlo_expect(p, "inits");
    hlo_expect(p, "(");
    size_t count = 0;
    for (; hlo_more(p, count, ")"); count++) hlo_parse_operand(p, draft);
    hlo_add_attr(p, counts, (hlo_span){0}, (hlo_attr){.kind = HLO_INT, .integer = (int64_t)count});
  }
  parse_item(p, draft);
  if (hlo_accept(p, "attributes")) hlo_accept_attrs(p, &draft->op->attrs);
  add_region(p, draft, hlo_parse_region(p, (hlo_arguments){0}));
  parse_end(p, draft);
}

/* (%operand, ...) name=value ... (%argument: type, ...) { ... } : types */
static void parse_sharded(hlo_parser *p, hlo_draft *draft) {
  hlo_expect(p, "(");
  while (hlo_more(p, draft->operands.count, ")")) hlo_parse_operand(p, draft);
  while (ir_starts_word(hlo_peek(p))) parse_item(p, draft);
  add_region(p, draft, hlo_parse_region(p, hlo_parse_arguments(p, NULL)));
  parse_end(p, draft);
}

void hlo_parse_pretty(hlo_parser *p, hlo_draft *draft) {
  switch (draft->op->rule->form) {
  case HLO_FORM_CONSTANT: parse_constant(p, draft); break;
  case HLO_FORM_SLICE: parse_slice(p, draft); break;
  case HLO_FORM_MEMBER: parse_member(p, draft); break;
  case HLO_FORM_REDUCE: parse_reduce(p, draft); break;
  case HLO_FORM_WHILE: parse_while(p, draft); break;
  case HLO_FORM_SCAN: parse_scan(p, draft); break;
  case HLO_FORM_SHARDED: parse_sharded(p, draft); break;
  default: parse_plain(p, draft); break;
  }
}
