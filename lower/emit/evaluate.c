/* Evaluating one element of a value: loading it if it is stored, and otherwise computing it from
 * its operands. Views are only arithmetic on the indices. */
#include "lower/emit/elementwise.h"
#include "lower/emit/nest.h"

#include <string.h>

typedef struct known_element {
  const plan_value *value;
  const idx *const *at;
  const scope *computed_in;
  val element;
} known_element;

static size_t point_size(const plan_value *value) {
  return value->value->shape.dims.count * sizeof(const idx *);
}

static bool is_same_element(const void *item, const void *key) {
  const known_element *a = item, *b = key;
  return a->value == b->value &&
         (!point_size(a->value) ||
          memcmp((const void *)a->at, (const void *)b->at, point_size(a->value)) == 0);
}

int lanes_at(const idx *const *at, int rank) {
  int lanes = 1;
  for (int d = 0; d < rank; d++)
    if (at[d]->lanes > lanes) lanes = at[d]->lanes;
  return lanes;
}

static const idx **follow(emitter *e, const plan_value *operand, const plan_link *links,
                          const idx *const *space) {
  const idx **at = new_point(e, operand->value->shape.dims.count);
  for (int d = 0; d < ir_rank(operand->value); d++)
    if (links[d].dim != NO_AXIS) at[d] = space[links[d].dim];
  return at;
}

val evaluate_operand(kernel_emitter *k, const plan_stage *stage, size_t i,
                     const idx *const *space) {
  const plan_value *operand = stage_operand(stage, i);
  return evaluate(k, operand, follow(k->e, operand, stage->node->operand_links[i], space));
}

static void reshape_indices(emitter *e, ir_extents from, ir_extents to, const idx *const *at,
                            const idx **source) {
  for (reshape_group g = {0}; next_reshape_group(from, to, &g);) {
    const idx *flat = at[g.to];
    for (size_t d = g.to + 1; d < g.to_end; d++)
      flat = ix_add(e, ix_mul(e, flat, ix_extent(e, to.items[d])), at[d]);
    for (size_t d = g.from_end - 1; d > g.from; d--) {
      source[d] = ix_mod(e, flat, ix_extent(e, from.items[d]));
      flat = ix_div(e, flat, ix_extent(e, from.items[d]));
    }
    source[g.from] = flat;
  }
}

const idx **viewed_point(kernel_emitter *k, const plan_value *value, const idx *const *at) {
  emitter *e = k->e;
  const ir_node *node = value->value->node;
  const ir_attrs *attrs = node->attrs;
  const plan_value *operand = operand_of(value, 0);
  ir_extents dims = operand->value->shape.dims;
  const idx **source =
      follow(e, operand, plan_node_of(value->region, value->value)->operand_links[0], at);
  if (node->op->code == OP_RESHAPE) reshape_indices(e, dims, attrs->dims, at, source);
  for (size_t d = 0; node->op->code == OP_SLICE && d < dims.count; d++)
    source[d] = ix_add(e, ix_times(e, at[d], attrs->strides.items[d]),
                       ix_extent(e, attrs->starts.items[d]));
  for (size_t i = 0; i < attrs->axes.count; i++) {
    int64_t d = attrs->axes.items[i];
    if (node->op->code == OP_REVERSE)
      source[d] = ix_sub(e, ix_plus(e, ix_extent(e, dims.items[d]), -1), at[d]);
    if (node->op->code == OP_WINDOWS)
      source[d] = ix_add(e, ix_times(e, at[d], attrs->strides.items[i]),
                         ix_times(e, at[dims.count + i], attrs->dilations.items[i]));
  }
  return source;
}

static val compute_source(emitter *e, const ir_value *value, const idx *const *at) {
  const ir_attrs *attrs = value->node->attrs;
  frit_type type = value->shape.type;
  if (ir_code(value) == OP_CONSTANT) return v_element(e, type, attrs->value->bytes);
  if (ir_code(value) == OP_SIZE) return ix_value(e, ix_size(e, attrs->dims), type);
  if (ir_type_in(type, IR_INTEGER)) return ix_value(e, at[attrs->axis], type);
  return v_convert(e, ix_value(e, at[attrs->axis], ix_type(e, at[attrs->axis])), type);
}

val compute_element(kernel_emitter *k, const plan_value *value, const idx *const *at) {
  const ir_node *node = value->value->node;
  switch (node->op->class) {
  case IR_CLASS_SOURCE: return compute_source(k->e, value->value, at);
  case IR_CLASS_VIEW: return evaluate(k, operand_of(value, 0), viewed_point(k, value, at));
  case IR_CLASS_INDEXING: return compute_indexing(k, value, at);
  case IR_CLASS_FOLD: return compute_short_fold(k, value, at);
  default: break;
  }
  val operands[3] = {evaluate(k, operand_of(value, 0), at)};
  int64_t known = 0;
  if (node->op->code == OP_SELECT && v_known(operands[0], &known))
    return evaluate(k, operand_of(value, known ? 1 : 2), at);
  for (size_t i = 1; i < node->operands.count; i++)
    operands[i] = evaluate(k, operand_of(value, i), at);
  return emit_elementwise(k->e, node, operands);
}

static val load_constant(kernel_emitter *k, const plan_value *value, const idx *const *at) {
  emitter *e = k->e;
  ir_shape shape = value->value->shape;
  view layout = memory_view(e, NULL, shape);
  const idx *offset = view_offset(e, &layout, at);
  if (!ix_is_constant(offset) || offset->constant < 0 || offset->constant >= layout.size)
    return load(e, home_of(k, value), at);
  size_t position = (size_t)offset->constant * frit_type_size(ir_real_type(shape.type));
  return v_element(e, shape.type, value->value->node->attrs->value->bytes + position);
}

static val find_element(kernel_emitter *k, const plan_value *value, const idx *const *at) {
  ir_opcode code = ir_code(value->value);
  if ((value->stage && place_of(value) != IN_REGISTER) || code == OP_PARAMETER)
    return load(k->e, home_of(k, value), at);
  if (code == OP_CONSTANT && !ir_splat_element(value->value)) return load_constant(k, value, at);
  return compute_element(k, value, at);
}

static known_element *entry_for(kernel_emitter *k, const plan_value *value, const idx *const *at) {
  emitter *e = k->e;
  uint64_t hash = rt_hash_bytes((uintptr_t)value, (const void *)at, point_size(value));
  known_element *known =
      rt_table_find(&k->known, hash, is_same_element, &(known_element){.value = value, .at = at});
  if (known) return known;
  known = RT_NEW(e->arena, known_element, 1);
  known->value = value;
  known->at = (const idx **)rt_arena_copy(e->arena, (const void *)at, point_size(value), 1);
  (void)rt_table_add(&k->known, e->arena, hash, known);
  return known;
}

void remember(kernel_emitter *k, const plan_value *value, const idx *const *at, val element) {
  known_element *known = entry_for(k, value, at);
  known->element = element;
  known->computed_in = k->e->scope;
}

val evaluate(kernel_emitter *k, const plan_value *value, const idx *const *at) {
  known_element *known = entry_for(k, value, at);
  if (known->computed_in && !known->computed_in->closed) return known->element;
  known->element = find_element(k, value, at);
  known->computed_in = k->e->scope;
  return known->element;
}
