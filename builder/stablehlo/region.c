/* Parsing regions and their ops: names and their scopes, the generic form, and captured values. */
#include "builder/stablehlo/parser.h"

#include "builder/stablehlo/rules.h"

#include <stdlib.h>

typedef struct hlo_binding {
  hlo_span name;
  const hlo_named *values; /* NULL outside its scope */
  size_t count;
} hlo_binding;

void hlo_add_slots(hlo_parser *p, const hlo_type *type) {
  if (++p->declared_count > HLO_MAX_USES)
    hlo_fail(p->module, hlo_here(p), FRIT_ERROR_LIMIT, "a text declares at most %d values",
             HLO_MAX_USES);
  if (!type->is_tuple) RT_PUSH(p->arena, &p->function->shapes, &type->shape);
  for (size_t i = 0; i < type->member_count; i++) hlo_add_slots(p, type->members[i]);
}

static uint32_t next_slot(const hlo_parser *p) { return (uint32_t)p->function->shapes.count; }

static void define(hlo_parser *p, hlo_span name, const hlo_type *const *types, size_t count) {
  hlo_binding *binding = hlo_table_find(&p->bindings, name);
  if (!binding) {
    binding = RT_NEW(p->arena, hlo_binding, 1);
    binding->name = name;
    hlo_table_add(&p->bindings, p->arena, &binding->name);
  }
  if (binding->values) {
    if (name.start[-1] == '%') p->at = name.start - 1;
    hlo_fail(p->module, hlo_here(p), FRIT_ERROR_PARSE, "%%%.*s is defined twice", HLO_SPAN(name));
  }
  hlo_named *values = RT_NEW(p->arena, hlo_named, count);
  for (size_t i = 0; i < count; i++) {
    values[i] = (hlo_named){types[i], next_slot(p)};
    hlo_add_slots(p, types[i]);
  }
  *binding = (hlo_binding){name, values, count};
  RT_PUSH(p->arena, &p->scope, binding);
}

void hlo_parse_operand(hlo_parser *p, hlo_draft *draft) {
  if (hlo_peek(p) != '%') hlo_fail_expected(p, "an operand");
  const char *start = p->at;
  const hlo_binding *binding = hlo_table_find(&p->bindings, hlo_name(p, "%"));
  uint64_t index = *p->at == '#' && hlo_accept(p, "#") ? (uint64_t)hlo_integer(p) : 0;
  if (!binding || !binding->values || index >= binding->count) {
    hlo_span name = {start, (size_t)(p->at - start)};
    p->at = start;
    hlo_fail(p->module, hlo_here(p), FRIT_ERROR_PARSE, "%.*s is not defined", HLO_SPAN(name));
  }
  RT_PUSH(p->arena, &draft->operands, binding->values[index]);
}

hlo_arguments hlo_parse_arguments(hlo_parser *p, hlo_attr *attrs) {
  hlo_arguments arguments = {0};
  hlo_expect(p, "(");
  while (hlo_more(p, arguments.count, ")")) {
    hlo_argument argument = {.name = hlo_name(p, "%")};
    hlo_expect(p, ":");
    argument.type = hlo_parse_type(p);
    RT_PUSH(p->arena, &arguments, argument);
    hlo_attr own = {.kind = HLO_DICT};
    hlo_accept_attrs(p, &own);
    if (attrs) hlo_add_attr(p, attrs, (hlo_span){0}, own);
    hlo_skip_location(p);
  }
  return arguments;
}

static ir_label type_text(const hlo_type *type) {
  return type->is_tuple ? (ir_label){"a tuple"} : ir_shape_text(type->shape);
}

static hlo_types parse_bracketed_types(hlo_parser *p) {
  hlo_expect(p, "(");
  hlo_types types = hlo_peek(p) == ')' ? (hlo_types){0} : hlo_parse_types(p);
  hlo_expect(p, ")");
  return types;
}

void hlo_parse_signature(hlo_parser *p, hlo_draft *draft) {
  const hlo_op *op = draft->op;
  hlo_types declared = parse_bracketed_types(p);
  if (declared.count != draft->operands.count)
    hlo_fail(p->module, op->location, FRIT_ERROR_PARSE, "%s: has %zu operands, but %zu types",
             op->rule->name, draft->operands.count, declared.count);
  for (size_t i = 0; i < declared.count; i++)
    if (declared.items[i] != draft->operands.items[i].type)
      hlo_fail(p->module, op->location, FRIT_ERROR_SHAPE,
               "%s: operand %zu is %s, but is declared as %s", op->rule->name, i,
               type_text(draft->operands.items[i].type).text, type_text(declared.items[i]).text);
  hlo_expect(p, "->");
  draft->results = hlo_peek(p) == '(' ? parse_bracketed_types(p) : hlo_parse_types(p);
}

static void parse_generic(hlo_parser *p, hlo_draft *draft) {
  hlo_op *op = draft->op;
  hlo_expect(p, "(");
  while (hlo_more(p, draft->operands.count, ")")) hlo_parse_operand(p, draft);
  if (hlo_accept(p, "<")) {
    hlo_accept_attrs(p, &op->attrs);
    hlo_expect(p, ">");
  }
  for (bool has_regions = hlo_accept(p, "("); has_regions && hlo_more(p, op->regions.count, ")");) {
    hlo_region region = hlo_parse_region(p, (hlo_arguments){0});
    RT_PUSH(p->arena, &op->regions, region);
  }
  hlo_accept_attrs(p, &op->attrs);
  hlo_expect(p, ":");
  hlo_parse_signature(p, draft);
}

const hlo_rule *hlo_rule_named(hlo_parser *p, hlo_span name, ir_location location) {
  const hlo_rule *rule = hlo_find_rule(p->module, name);
  if (!rule)
    hlo_fail(p->module, location, FRIT_ERROR_UNSUPPORTED, "the op %.*s is not supported",
             HLO_SPAN(name));
  if (rule->form == HLO_FORM_REFUSED)
    hlo_fail(p->module, location, FRIT_ERROR_UNSUPPORTED, "the op %.*s is not supported: %s",
             HLO_SPAN(name), rule->reason);
  return rule;
}

/* Leaves get_tuple_element with just the member that it picks, which it then passes on. */
static void pick_member(hlo_parser *p, hlo_draft *draft) {
  const hlo_attr *index = hlo_find_attr(&draft->op->attrs, "index");
  hlo_named *tuple = draft->operands.items;
  if (draft->operands.count != 1 || !index || index->kind != HLO_INT ||
      (uint64_t)index->integer >= tuple->type->member_count)
    hlo_fail(p->module, draft->op->location, FRIT_ERROR_SHAPE,
             "%s: needs a tuple and the index of one of its members", draft->op->rule->name);
  for (int64_t i = 0; i < index->integer; i++) tuple->slot += tuple->type->members[i]->array_count;
  tuple->type = tuple->type->members[index->integer];
}

static int compare_slots(const void *a, const void *b) {
  uint32_t x = *(const uint32_t *)a, y = *(const uint32_t *)b;
  return (x > y) - (x < y);
}

/* Of the uses from `first_use` on, which are those within the regions of `op`, keeps one of each
 * value from before `first_inner_slot`. They remain as uses of the op itself. */
static void find_captures(hlo_parser *p, hlo_op *op, size_t first_use, uint32_t first_inner_slot) {
  uint32_t *uses = p->uses.items + first_use;
  size_t outer = 0;
  for (size_t i = 0; i < p->uses.count - first_use; i++)
    if (uses[i] < first_inner_slot) uses[outer++] = uses[i];
  qsort(uses, outer, sizeof *uses, compare_slots);
  for (size_t i = 0; i < outer; i++)
    if (i == 0 || uses[i] != uses[i - 1]) RT_PUSH(p->arena, &op->captures, uses[i]);
  p->uses.count = first_use;
  for (size_t i = 0; i < op->captures.count; i++)
    RT_PUSH(p->arena, &p->uses, op->captures.items[i]);
}

static void flatten_operands(hlo_parser *p, const hlo_draft *draft) {
  hlo_op *op = draft->op;
  for (size_t i = 0; i < draft->operands.count; i++) {
    hlo_named operand = draft->operands.items[i];
    for (uint32_t k = 0; k < operand.type->array_count; k++) {
      if (p->uses.count >= HLO_MAX_USES)
        hlo_fail(p->module, op->location, FRIT_ERROR_LIMIT, "a function has at most %d operands",
                 HLO_MAX_USES);
      RT_PUSH(p->arena, &op->operands, operand.slot + k);
      RT_PUSH(p->arena, &p->uses, operand.slot + k);
    }
  }
}

/* `%name` or `%name:count`, before an op's '='. */
typedef struct result_name {
  hlo_span name;
  size_t count;
} result_name;

typedef RT_VECTOR(result_name) result_names;

static result_names parse_result_names(hlo_parser *p, hlo_draft *draft) {
  result_names names = {0};
  for (bool any = hlo_peek(p) == '%'; any && hlo_more(p, names.count, "=");) {
    hlo_span name = hlo_name(p, "%");
    int64_t count = hlo_accept(p, ":") ? hlo_integer(p) : 1;
    if (count < 1 || count > IR_MAX_NODES)
      hlo_fail(p->module, hlo_here(p), FRIT_ERROR_PARSE, "%%%.*s needs from 1 to %d results",
               HLO_SPAN(name), IR_MAX_NODES);
    RT_PUSH(p->arena, &names, (result_name){name, (size_t)count});
    draft->named_results += (size_t)count;
  }
  return names;
}

static void define_results(hlo_parser *p, const hlo_draft *draft, result_names names) {
  hlo_op *op = draft->op;
  if (names.count && draft->named_results != draft->results.count)
    hlo_fail(p->module, op->location, FRIT_ERROR_PARSE, "%s: names %zu results, but has %zu",
             op->rule->name, draft->named_results, draft->results.count);
  op->results.first = next_slot(p);
  size_t used = 0;
  for (size_t i = 0; i < names.count; used += names.items[i++].count)
    define(p, names.items[i].name, draft->results.items + used, names.items[i].count);
  for (; used < draft->results.count; used++) hlo_add_slots(p, draft->results.items[used]);
  op->results.count = next_slot(p) - op->results.first;
}

static hlo_op *parse_op(hlo_parser *p) {
  hlo_op *op = RT_NEW(p->arena, hlo_op, 1);
  op->attrs.kind = HLO_DICT;
  hlo_draft draft = {.op = op};
  result_names names = parse_result_names(p, &draft);
  op->location = hlo_here(p);
  bool is_generic = *p->at == '"';
  if (!is_generic && !ir_starts_word(*p->at)) hlo_fail_expected(p, "an op");
  op->rule = hlo_rule_named(p, is_generic ? hlo_string(p) : hlo_word(p), op->location);

  p->module->has_dynamic_shapes |= op->rule->reads_sizes;

  size_t first_use = p->uses.count;
  uint32_t first_inner_slot = next_slot(p);
  (is_generic ? parse_generic : hlo_parse_pretty)(p, &draft);
  op->origin = hlo_skip_location(p);
  if (p->uses.count > first_use) find_captures(p, op, first_use, first_inner_slot);
  if (op->rule->form == HLO_FORM_MEMBER) pick_member(p, &draft);
  flatten_operands(p, &draft);
  define_results(p, &draft, names);
  return op;
}

hlo_region hlo_parse_region(hlo_parser *p, hlo_arguments arguments) {
  hlo_enter(p);
  hlo_expect(p, "{");
  if (hlo_peek(p) == '^') {
    hlo_name(p, "^");
    if (hlo_peek(p) == '(') arguments = hlo_parse_arguments(p, NULL);
    hlo_expect(p, ":");
  }
  size_t outer_names = p->scope.count;
  hlo_region region = {.arguments.first = next_slot(p)};
  for (size_t i = 0; i < arguments.count; i++)
    define(p, arguments.items[i].name, &arguments.items[i].type, 1);
  region.arguments.count = next_slot(p) - region.arguments.first;

  hlo_op *last = NULL;
  while (!last || last->rule->form != HLO_FORM_RETURN) {
    if (hlo_peek(p) == '}') hlo_fail_expected(p, "a return");
    hlo_op *op = parse_op(p);
    if (last)
      last->next = op;
    else
      region.first = op;
    last = op;
  }
  region.terminator = last;
  hlo_expect(p, "}");
  while (p->scope.count > outer_names) p->scope.items[--p->scope.count]->values = NULL;
  hlo_leave(p);
  return region;
}
