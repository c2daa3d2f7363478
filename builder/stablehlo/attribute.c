/* Parsing attributes. Those of other dialects are skipped by their brackets. */
#include "builder/stablehlo/parser.h"

static bool is_among(hlo_span name, const char *names) {
  for (;; names++) {
    size_t length = strcspn(names, "|");
    if (hlo_span_equal(name, (hlo_span){names, length})) return true;
    names += length;
    if (!*names) return false;
  }
}

static const hlo_attr *find_entry(const hlo_attr *dictionary, const char *names) {
  const hlo_attr *entry = dictionary && dictionary->kind == HLO_DICT ? dictionary->first : NULL;
  while (entry && !is_among(entry->name, names)) entry = entry->next;
  return entry;
}

const hlo_attr *hlo_find_attr(const hlo_attr *dictionary, const char *names) {
  if (!dictionary || dictionary->kind != HLO_DICT) return NULL;
  const hlo_attr *found = find_entry(dictionary, names);
  for (const hlo_attr *inner = dictionary->first; inner && !found; inner = inner->next)
    found = find_entry(inner, names);
  return found;
}

hlo_attr *hlo_add_attr(hlo_parser *p, hlo_attr *parent, hlo_span name, hlo_attr value) {
  value.name = name;
  value.next = NULL;
  hlo_attr *added = rt_arena_copy(p->arena, &value, 1, sizeof value);
  *(parent->last ? &parent->last->next : &parent->first) = added;
  return parent->last = added;
}

/* Within brackets, a number or a string may be followed by its type. */
static hlo_attr parse_typed(hlo_parser *p) {
  hlo_attr attr = hlo_parse_attr(p);
  if (hlo_accept(p, ":")) hlo_parse_attr(p);
  return attr;
}

static hlo_attr parse_items(hlo_parser *p, const char *close) {
  hlo_attr list = {.kind = HLO_LIST};
  for (size_t i = 0; hlo_more(p, i, close); i++)
    hlo_add_attr(p, &list, (hlo_span){0}, parse_typed(p));
  return list;
}

static hlo_attr parse_entries(hlo_parser *p, hlo_attr dictionary, const char *close) {
  for (size_t i = 0; hlo_more(p, i, close); i++) {
    if (hlo_accept(p, close)) break; /* after a trailing comma */
    hlo_span name = hlo_key(p);
    hlo_add_attr(p, &dictionary, name, hlo_accept(p, "=") ? parse_typed(p) : (hlo_attr){0});
  }
  return dictionary;
}

void hlo_accept_attrs(hlo_parser *p, hlo_attr *dictionary) {
  if (hlo_accept(p, "{")) *dictionary = parse_entries(p, *dictionary, "}");
}

hlo_attr hlo_parse_convolution_axes(hlo_parser *p) {
  static const char *const before[] = {NULL, "x", "->"};
  hlo_attr parts = {.kind = HLO_LIST};
  for (size_t i = 0; i < COUNT_OF(before); i++) {
    if (before[i]) hlo_expect(p, before[i]);
    hlo_expect(p, "[");
    hlo_add_attr(p, &parts, (hlo_span){0}, parse_items(p, "]"));
  }
  return parts;
}

static hlo_attr text_attr(hlo_span text) { return (hlo_attr){.kind = HLO_TEXT, .text = text}; }

/* What stands in the angle brackets after #name. */
static hlo_attr parse_dialect_attr(hlo_parser *p, hlo_span name) {
  if (is_among(name, "stablehlo.gather|stablehlo.scatter|stablehlo.dot|stablehlo.channel_handle|"
                     "chlo.ragged_dot")) {
    hlo_expect(p, "<");
    return parse_entries(p, (hlo_attr){.kind = HLO_DICT}, ">");
  }
  if (!is_among(name, "stablehlo|chlo|stablehlo.conv")) {
    hlo_skip_brackets(p);
    return (hlo_attr){0};
  }
  hlo_expect(p, "<");
  bool is_convolution = hlo_span_is(name, "stablehlo.conv");
  if (is_convolution && hlo_accept(p, "raw"))
    return parse_entries(p, (hlo_attr){.kind = HLO_DICT}, ">");
  if (!is_convolution) hlo_word(p); /* the enumeration that the next word belongs to */
  hlo_attr attr = is_convolution ? hlo_parse_convolution_axes(p) : text_attr(hlo_word(p));
  hlo_expect(p, ">");
  return attr;
}

static hlo_attr parse_hashed(hlo_parser *p) {
  hlo_span name = hlo_name(p, "#");
  if (*p->at == '<') return parse_dialect_attr(p, name);
  const hlo_alias *alias = hlo_table_find(&p->module->aliases, name);
  return alias && alias->attr ? *alias->attr : (hlo_attr){0};
}

static hlo_attr parse_array(hlo_parser *p) {
  hlo_expect(p, "<");
  hlo_word(p);
  hlo_accept(p, ":");
  return parse_items(p, ">");
}

static hlo_attr parse_worded(hlo_parser *p) {
  if (hlo_accept(p, "true")) return (hlo_attr){.kind = HLO_INT, .integer = 1};
  if (hlo_accept(p, "false")) return (hlo_attr){.kind = HLO_INT};
  if (hlo_accept(p, "array")) return parse_array(p);
  if (hlo_accept(p, "dense")) return (hlo_attr){.kind = HLO_DENSE, .dense = hlo_parse_dense(p)};
  if (hlo_accept(p, "dense_resource"))
    return (hlo_attr){.kind = HLO_DENSE, .dense = hlo_parse_dense_resource(p)};
  hlo_span word = hlo_word(p);
  if (*p->at != '<' && *p->at != '(') return text_attr(word);
  hlo_skip_brackets(p);
  return (hlo_attr){0};
}

static hlo_attr parse_number(hlo_parser *p) {
  hlo_number number = hlo_scan_number(p);
  if (number.is_float) return (hlo_attr){.kind = HLO_FLOAT, .number = number.value};
  uint64_t bits = number.is_negative ? -number.magnitude : number.magnitude;
  return (hlo_attr){.kind = HLO_INT, .integer = (int64_t)bits};
}

/* A function type, or the <...> that is left of a dialect's attribute in a pretty op. */
static hlo_attr skip_bracketed(hlo_parser *p) {
  hlo_skip_brackets(p);
  if (hlo_accept(p, "->")) hlo_parse_attr(p);
  return (hlo_attr){0};
}

static hlo_attr parse_any(hlo_parser *p) {
  char c = hlo_peek(p);
  if (hlo_accept(p, "[")) return parse_items(p, "]");
  if (hlo_accept(p, "{")) return parse_entries(p, (hlo_attr){.kind = HLO_DICT}, "}");
  if (c == '"') return text_attr(hlo_string(p));
  if (c == '@') return text_attr(hlo_name(p, "@"));
  if (c == '#') return parse_hashed(p);
  if (c == '(' || c == '<') return skip_bracketed(p);
  if (c == '-' || c == '+' || ir_is_digit(c)) return parse_number(p);
  if (!hlo_accept(p, "!") && !ir_starts_word(c)) hlo_fail_expected(p, "an attribute");
  return parse_worded(p);
}

hlo_attr hlo_parse_attr(hlo_parser *p) {
  hlo_enter(p);
  hlo_peek(p);
  const char *start = p->at;
  hlo_attr attr = parse_any(p);
  if (!attr.source.start) attr.source = (hlo_span){start, (size_t)(p->at - start)};
  hlo_leave(p);
  return attr;
}
