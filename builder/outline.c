/* Outlining: finding what each part needs, and copying that into a function. */
#include "builder/outline.h"

#include "builder/ops/compose.h"
#include "runtime/error.h"

#include <sys/param.h>

typedef struct outliner {
  frit_builder *builder;
  rt_arena arena;
  jmp_buf escape;      /* taken when the arena has no memory */
  size_t first, count; /* the nodes that are looked at */
  bool *is_inside;     /* for each of those, whether it is copied rather than captured */
  RT_VECTOR(frit_op) parameters;
  rt_table is_parameter;
  frit_builder *child;
  rt_table copies;
} outliner;

typedef struct entry {
  const ir_value *value;
  frit_op copy;
} entry;

static bool is_entry_of(const void *item, const void *value) {
  return ((const entry *)item)->value == value;
}

static const entry *find(const rt_table *table, const ir_value *value) {
  return rt_table_find(table, rt_hash_word(0, value->id), is_entry_of, value);
}

static void add(outliner *o, rt_table *table, const ir_value *value, frit_op copy) {
  if (find(table, value)) return;
  rt_table_add(table, &o->arena, rt_hash_word(0, value->id),
               rt_arena_copy(&o->arena, &(entry){value, copy}, 1, sizeof(entry)));
}

static void add_parameter(outliner *o, frit_op value) {
  add(o, &o->is_parameter, value, NULL);
  RT_PUSH(&o->arena, &o->parameters, value);
}

static const ir_node *node_at(const outliner *o, size_t n) {
  return o->builder->function->nodes.items[o->first + n];
}

static bool comes_from_inside(const outliner *o, const ir_value *value) {
  size_t n = value->node->id - o->first;
  return n < o->count && o->is_inside[n];
}

static void mark_inside(outliner *o, bool only_dependents) {
  o->is_inside = RT_NEW(&o->arena, bool, o->count);
  for (size_t n = 0; n < o->count; n++) {
    const ir_node *node = node_at(o, n);
    o->is_inside[n] = !only_dependents && node->op->code != OP_PARAMETER;
    for (size_t i = 0; i < node->operands.count; i++)
      o->is_inside[n] |=
          comes_from_inside(o, ir_operand(node, i)) || find(&o->is_parameter, ir_operand(node, i));
  }
}

/* A constant from outside is copied, so that the function can count on its value. */
static void need(outliner *o, bool *is_live, frit_ops values) {
  for (size_t i = 0; i < values.count; i++) {
    frit_op value = values.items[i];
    if (find(&o->is_parameter, value)) continue;
    if (comes_from_inside(o, value))
      is_live[value->node->id - o->first] = true;
    else if (ir_code(value) != OP_CONSTANT)
      add_parameter(o, value);
  }
}

static const bool *live_nodes(outliner *o, const outline_part *part) {
  bool *is_live = RT_NEW(&o->arena, bool, o->count);
  need(o, is_live, part->results);
  for (size_t n = o->count; n-- > 0;) {
    const ir_node *node = node_at(o, n);
    is_live[n] |= node->effects && node->id >= part->first_effect && node->id < part->end_effect;
    if (is_live[n]) need(o, is_live, node->operands);
  }
  return is_live;
}

static void copy_node(outliner *o, const ir_node *node, frit_ops operands) {
  ir_function *function = o->child->function;
  ir_locate(function, node->location);
  ir_node *copy = ir_append(function, node->op, operands, node->attrs);
  for (size_t i = 0; i < node->result_count; i++)
    add(o, &o->copies, &node->results[i], copy ? &copy->results[i] : &function->poison);
}

static frit_ops copies_of(outliner *o, frit_ops values) {
  frit_op *items = RT_NEW(&o->arena, frit_op, values.count);
  for (size_t i = 0; i < values.count; i++) {
    if (!find(&o->copies, values.items[i])) copy_node(o, values.items[i]->node, (frit_ops){0});
    items[i] = find(&o->copies, values.items[i])->copy;
  }
  return (frit_ops){items, values.count};
}

static void make_function(outliner *o, outline_part *part, const bool *is_live) {
  o->child = builder_child(o->builder, part->name);
  if (!o->child) return;
  o->copies = (rt_table){0};
  for (size_t i = 0; i < o->parameters.count; i++) {
    frit_op value = o->parameters.items[i];
    add(o, &o->copies, value, ir_parameter(o->child->function, NULL, value->shape));
  }
  for (size_t n = 0; n < o->count; n++)
    if (is_live[n]) copy_node(o, node_at(o, n), copies_of(o, node_at(o, n)->operands));
  builder_return(o->child, copies_of(o, part->results));
  part->function = builder_close(o->builder, o->child);
  o->child = NULL;
}

static frit_ops make_parts(outliner *o, frit_ops inputs, bool only_dependents, outline_part *parts,
                           size_t count) {
  if (setjmp(o->escape)) {
    rt_fail_memory(&o->builder->function->error);
    return (frit_ops){0};
  }
  for (size_t i = 0; i < inputs.count; i++) add_parameter(o, inputs.items[i]);
  mark_inside(o, only_dependents);
  const bool **is_live = RT_NEW(&o->arena, const bool *, count);
  for (size_t k = 0; k < count; k++) is_live[k] = live_nodes(o, &parts[k]);
  for (size_t k = 0; k < count; k++) make_function(o, &parts[k], is_live[k]);
  frit_ops all = {o->parameters.items, o->parameters.count};
  return COMPOSE_JOIN(o->builder, compose_part(all, inputs.count, all.count));
}

static frit_ops outline(outliner *o, frit_ops inputs, bool only_dependents, outline_part *parts,
                        size_t count) {
  o->arena.escape = &o->escape;
  frit_ops captured = make_parts(o, inputs, only_dependents, parts, count);
  frit_builder_free(o->child);
  rt_arena_release(&o->arena);
  return captured;
}

frit_ops outline_since(frit_builder *builder, size_t first, frit_ops inputs, outline_part *parts,
                       size_t count) {
  if (!builder_ok(builder)) return (frit_ops){0};
  outliner o = {builder, .first = first, .count = builder->function->nodes.count - first};
  return outline(&o, inputs, false, parts, count);
}

frit_ops outline_dependents(frit_builder *builder, frit_ops inputs, outline_part *part) {
  if (!builder_ok(builder)) return (frit_ops){0};
  size_t end = 0;
  for (size_t i = 0; i < part->results.count; i++)
    end = MAX(end, part->results.items[i]->node->id + 1);
  size_t first = end;
  for (size_t i = 0; i < inputs.count; i++) first = MIN(first, inputs.items[i]->node->id);
  outliner o = {builder, .first = first, .count = end - first};
  return outline(&o, inputs, true, part, 1);
}
