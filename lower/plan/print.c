/* The plan as text and as Graphviz. */
#include "ir/print.h"
#include "lower/plan/access.h"

#include <inttypes.h>

static ir_label extents_text(const plan_kernel *kernel, axis_set axes) {
  ir_extent_list extents = {0};
  for (; axes; axes &= axes - 1) ir_extents_add(&extents, kernel->extents[__builtin_ctzll(axes)]);
  return ir_extents_text(ir_extents_view(&extents));
}

static void print_heading(rt_text *text, const plan_kernel *kernel) {
  if (kernel->kind == KERNEL_HOST) {
    rt_print(text, "entry point: %s", stage_node(kernel->stages.items[0])->op->name);
    return;
  }
  rt_print(text, "kernel %zu: ", kernel->number);
  if (kernel->kind == KERNEL_LIBRARY) {
    rt_print(text, stage_class(kernel->stages.items[0]) == IR_CLASS_MATRIX ? "LAPACK" : "BLAS");
    return;
  }
  bool across = kernel->lane_axes.count;
  rt_print(text, "parallel over %s, %d lanes ", extents_text(kernel, kernel->axes).text,
           kernel->lanes);
  rt_print(text, "%s %s", across ? "across" : "along",
           across ? extents_text(kernel, lane_axis_set(kernel)).text : "each stage");
  if (kernel->blocked_axis != NO_AXIS)
    rt_print(text, ", %s in blocks of %" PRId64,
             extents_text(kernel, axis_bit(kernel->blocked_axis)).text, kernel->block);
  double examples = (across ? kernel->lanes : 1) * (kernel->block ? (double)kernel->block : 1);
  rt_print(text, ", %.0f bytes of tiles", kernel->tile_bytes * examples);
}

static void print_home(rt_text *text, const plan_value *value) {
  static const char *const places[] = {"scratch slot", "argument", "result", "constant"};
  const plan_buffer *buffer = value->buffer;
  if (value->stage && value->stage->in_place[ir_result_index(value->value)])
    rt_print(text, "in place, ");
  if (!buffer)
    rt_print(text, value->unstored ? "register" : "tile");
  else if (buffer->memory == IN_CONSTANT)
    rt_print(text, "%s", places[buffer->memory]);
  else
    rt_print(text, "%s %zu", places[buffer->memory], buffer->index);
}

typedef struct printer {
  rt_text *text;
  int indent;
} printer;

static printer line(printer p) {
  rt_print(p.text, "%*s", p.indent, "");
  return (printer){p.text, p.indent + 2};
}

/* Lists what a stage inlines. `shown` holds, by node, the last stage that listed it. */
static void print_inlined(printer p, const plan_stage *stage, const ir_node *user,
                          const plan_stage **shown) {
  for (size_t i = 0; i < user->operands.count; i++) {
    const ir_node *node = ir_operand(user, i)->node;
    if (stage->block->nodes[node->id].stage || node->op->code == OP_PARAMETER ||
        shown[node->id] == stage)
      continue;
    shown[node->id] = stage;
    print_inlined(p, stage, node, shown);
    line(p);
    ir_print_node(p.text, node);
    rt_print(p.text, "\n");
  }
}

static void print_block(printer p, const plan_block *block);

static void print_stage(printer p, const plan_stage *stage, const plan_stage **shown) {
  const ir_node *node = stage_node(stage);
  print_inlined(p, stage, node, shown);
  printer inside = line(p);
  ir_print_node(p.text, node);
  for (size_t i = 0; i < node->result_count; i++) {
    rt_print(p.text, i ? "; " : "  -> ");
    print_home(p.text, stage_result(stage, i));
  }
  if (stage->lane_dim != NO_AXIS)
    rt_print(p.text, ", lanes on %s",
             ir_extents_text(IR_EXTENTS(stage->node->space.items[stage->lane_dim])).text);
  rt_print(p.text, "\n");
  for (size_t b = 0; b < stage->node->block_count; b++) {
    printer body = line(inside);
    if (node->op->code == OP_WHILE)
      rt_print(p.text, b ? "body:\n" : "condition:\n");
    else
      rt_print(p.text, "branch %zu:\n", b);
    print_block(body, stage->node->blocks[b]);
  }
}

static void print_kernel(printer p, const plan_kernel *kernel, const plan_stage **shown) {
  printer inside = line(p);
  print_heading(p.text, kernel);
  rt_print(p.text, "\n");
  for (size_t i = 0; i < kernel->inputs.count; i++) {
    line(inside);
    rt_print(p.text, "%%%" PRIu32 " enters through a tile\n",
             kernel->inputs.items[i].source->value->id);
  }
  for (size_t s = 0; s < kernel->stages.count; s++)
    print_stage(inside, kernel->stages.items[s], shown);
  if (!kernel->refusal) return;
  line(inside);
  rt_print(p.text, "fusion stops: %s\n", kernel->refusal);
}

static void print_block(printer p, const plan_block *block) {
  rt_arena arena = {0};
  const plan_stage **shown = RT_NEW(&arena, const plan_stage *, block->function->nodes.count);
  p.text->failed |= !shown;
  for (size_t i = 0; i < block->function->parameters.count; i++) {
    line(p);
    ir_print_node(p.text, block->function->parameters.items[i]->node);
    rt_print(p.text, "\n");
  }
  for (size_t k = 0; shown && k < block->kernels.count; k++)
    print_kernel(p, block->kernels.items[k], shown);
  for (size_t s = 0; shown && !block->kernels.count && s < block->stages.count; s++)
    print_stage(p, block->stages.items[s], shown);
  rt_arena_release(&arena);
}

void plan_print(rt_text *text, const lower_plan *plan) {
  rt_print(text, "%zu kernel%s, ", plan->kernel_count, plan->kernel_count == 1 ? "" : "s");
  if (plan->slots.count)
    rt_print(text, "intermediate arrays in these scratch slots:\n");
  else
    rt_print(text, "no intermediate arrays\n");
  for (size_t i = 0; i < plan->slots.count; i++) {
    plan_slot slot = plan->slots.items[i];
    rt_print(text, "  slot %zu: %" PRId64 " bytes", i, slot.bytes);
    if (slot.times.count) rt_print(text, " times %s", ir_extents_text(slot.times).text);
    rt_print(text, "\n");
  }
  print_block((printer){text, 0}, plan->main);
}

/* Graphviz names a value by its block's number and its id. */
static void print_dot_value(rt_text *text, size_t block, const ir_value *value) {
  rt_print(text, "  v%zu_%" PRIu32 " [label=\"%%%" PRIu32 " %s\\n", block, value->id, value->id,
           value->node->op->name);
  ir_print_dot_escaped(text, ir_shape_text(value->shape).text);
  rt_print(text, "\"];\n");
}

static void print_dot_cluster(rt_text *text, size_t block, const plan_kernel *kernel) {
  rt_text heading = {0};
  print_heading(&heading, kernel);
  char *label = rt_text_finish(&heading, NULL);
  text->failed |= !label;
  rt_print(text, "  subgraph cluster_%zu_%zu {\n  label=\"", block, kernel->position);
  ir_print_dot_escaped(text, label ? label : "");
  frit_text_free(label);
  rt_print(text, "\";\n");
  for (size_t s = 0; s < kernel->stages.count; s++)
    print_dot_value(text, block, stage_node(kernel->stages.items[s])->results);
  rt_print(text, "  }\n");
}

static void print_dot_block(rt_text *text, const plan_block *block, size_t *block_count) {
  size_t number = (*block_count)++;
  for (size_t v = 0; v < block->function->value_count; v++)
    if (!block->values[v].stage && block->values[v].readers.count)
      print_dot_value(text, number, block->values[v].value);
  for (size_t k = 0; k < block->kernels.count; k++)
    print_dot_cluster(text, number, block->kernels.items[k]);
  for (size_t s = 0; s < block->stages.count; s++) {
    const plan_stage *stage = block->stages.items[s];
    for (size_t i = 0; i < stage->reads.count; i++)
      rt_print(text, "  v%zu_%" PRIu32 " -> v%zu_%" PRIu32 ";\n", number,
               stage->reads.items[i].source->value->node->results->id, number,
               stage_node(stage)->results->id);
    for (size_t b = 0; !stage->node->in_kernel && b < stage->node->block_count; b++)
      print_dot_block(text, stage->node->blocks[b], block_count);
  }
}

void plan_print_dot(rt_text *text, const lower_plan *plan) {
  size_t block_count = 0;
  rt_print(text, "digraph kernels {\n  node [shape=box];\n");
  print_dot_block(text, plan->main, &block_count);
  rt_print(text, "}\n");
}
