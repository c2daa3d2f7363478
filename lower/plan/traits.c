/* Surveying the stages of a kernel. */
#include "lower/plan/chooser.h"

enum { LONGEST_SORT_ACROSS = 32 };

static void note_type(traits *t, frit_type type) {
  size_t size = frit_type_size(ir_type_in(type, IR_HALF_FLOAT) ? FRIT_F32 : ir_real_type(type));
  size_t *widest = ir_type_in(type, IR_INEXACT) ? &t->float_size : &t->other_size;
  if (size > *widest) *widest = size;
}

bool is_matmul(const plan_stage *stage) {
  const ir_node *node = stage_node(stage);
  double space = nominal_size(stage->node->space);
  return node->op->code == OP_DOT_GENERAL &&
         nominal_size(ir_operand(node, 0)->shape.dims) < space &&
         nominal_size(ir_operand(node, 1)->shape.dims) < space;
}

static void survey(traits *t, plan_stage *const *stages, size_t count) {
  for (size_t s = 0; s < count; s++) {
    const plan_stage *stage = stages[s];
    const ir_node *node = stage_node(stage);
    ir_class class = node->op->class;
    for (size_t i = 0; i < node->result_count; i++) note_type(t, node->results[i].shape.type);
    for (size_t i = 0; i < stage->reads.count; i++)
      note_type(t, stage->reads.items[i].source->value->shape.type);
    t->has_matrix |= class == IR_CLASS_MATRIX;
    t->has_loop |= node->op->code == OP_WHILE;
    t->has_scan |= class == IR_CLASS_SEQUENCE;
    t->has_matmul |= is_matmul(stage);
    t->has_long_sort |= node->op->code == OP_SORT &&
                        ir_fixed_size_of(node->results, node->attrs->axis) > LONGEST_SORT_ACROSS;
    t->has_state |= ir_class_has_state(class);
    for (size_t b = 0; b < stage->node->block_count; b++)
      survey(t, stage->node->blocks[b]->stages.items, stage->node->blocks[b]->stages.count);
  }
}

traits traits_of(const plan_kernel *kernel) {
  traits found = {.other_size = 1};
  survey(&found, kernel->stages.items, kernel->stages.count);
  return found;
}
