/* Running a fold in the wider types that ir/accumulate.h asks for, and rounding its results once.
 */
#include "ir/accumulate.h"
#include "ir/interpret/machine.h"

static bool is_body_of(const void *item, const void *node) {
  return ((const wide_body *)item)->node == node;
}

static const ir_function *wide_body_of(machine *m, const ir_node *node) {
  uint64_t hash = rt_hash_word(0, (uintptr_t)node);
  wide_body *made = rt_table_find(&m->wide_bodies, hash, is_body_of, node);
  if (made) return made->function;
  made = RT_NEW(&m->arena, wide_body, 1);
  ir_function *wide = ir_function_new(node->attrs->body->name);
  wide = ir_finish(wide, wide ? ir_widen_body(node, wide) : (frit_ops){0}, m->error);
  if (!wide) machine_abandon(m);
  *made = (wide_body){node, wide, m->last_wide_body};
  m->last_wide_body = made;
  rt_table_add(&m->wide_bodies, &m->arena, hash, made);
  return wide;
}

void release_wide_bodies(machine *m) {
  for (const wide_body *made = m->last_wide_body; made; made = made->previous)
    ir_release(made->function);
}

/* An array like `a` in the type that `node` accumulates it in, with no data. */
static array widened(const ir_node *node, array a) {
  a.type = ir_accumulator_type(node, a.type);
  a.element_size = frit_type_size(a.type);
  a.data = NULL;
  a.owner = NULL;
  return a;
}

static void convert_into(machine *m, array *to, array *from) {
  if (to->type == from->type) {
    array_move(to, from);
    return;
  }
  array_allocate(m, to);
  for (int64_t i = 0; i < to->count; i++) {
    const void *x = array_at(from, i);
    ir_element y = ir_element_from_complex(to->type, ir_element_to_double(from->type, x),
                                           scalar_imaginary(from->type, x));
    array_store(to, i, &y);
  }
}

void interpret_accumulating(const step *s, void (*op)(const step *)) {
  if (!ir_accumulates_wider(s->node)) {
    op(s);
    return;
  }
  size_t operands = s->node->operands.count, results = s->node->result_count;
  ir_attrs attrs = *s->attrs;
  attrs.body = wide_body_of(s->machine, s->node);
  array room = array_temporary(s->machine, (int64_t)(operands + results), sizeof(array));
  array *wide = (array *)room.data;
  for (size_t i = 0; i < operands; i++) {
    wide[i] = widened(s->node, s->operands[i]);
    convert_into(s->machine, &wide[i], &s->operands[i]);
  }
  for (size_t i = 0; i < results; i++) wide[operands + i] = widened(s->node, s->results[i]);
  op(&(step){s->machine, s->node, &attrs, wide, wide + operands});
  for (size_t i = 0; i < results; i++)
    convert_into(s->machine, &s->results[i], &wide[operands + i]);
  for (size_t i = 0; i < operands + results; i++) array_release(&wide[i]);
  array_release(&room);
}
