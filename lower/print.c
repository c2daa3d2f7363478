/* The plan as text and as Graphviz. */
#include "ir/print.h"
#include "ir/print/literal.h"
#include "lower/schedule/describe.h"

#include <inttypes.h>

static void print_heading(rt_text *text, const plan_kernel *kernel) {
  if (kernel->kind == KERNEL_ENTRY_POINT) {
    rt_print(text, "%s: %s", strategy_name(BY_ENTRY_POINT),
             stage_node(kernel->stages.items[0])->op->name);
    return;
  }
  rt_print(text, "kernel %zu: ", kernel->number);
  if (kernel->schedule)
    describe_layout(text, kernel->schedule);
  else
    rt_print(text, "%s", strategy_name(call_strategy(kernel)));
}

static void print_home(rt_text *text, const plan_value *value) {
  static const char *const places[] = {
      "scratch slot",        "argument",          "result", "constant",
      "operand of the call", "result of the call"};
  static const char *const within[] = {
      [IN_REGISTER] = "register", [IN_TILE] = "tile", [IN_MEMORY] = "memory"};
  const plan_buffer *buffer = value->buffer;
  const kernel_schedule *schedule = value->stage->kernel->schedule;
  if (value->stage->in_place[ir_result_index(value->value)])
    rt_print(text, "%s, ", strategy_name(BY_IN_PLACE));
  if (!buffer)
    rt_print(text, "%s", within[place_of(value)]);
  else
    rt_print(text, "%s %zu", places[buffer->memory], buffer->index);
  if (schedule) describe_transport(text, schedule, result_in(schedule, value));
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
    if (stage->region->nodes[node->id].stage || node->op->code == OP_PARAMETER ||
        shown[node->id] == stage)
      continue;
    shown[node->id] = stage;
    print_inlined(p, stage, node, shown);
    line(p);
    ir_print_node(p.text, node);
    if (stage->region->nodes[node->id].takes_one_log)
      rt_print(p.text, "  by %s", strategy_name(BY_LOG_OF_PRODUCT));
    ir_print_origin(p.text, node);
    rt_print(p.text, "\n");
  }
}

static void print_region(printer p, const plan_region *region);

static void print_stage(printer p, const plan_stage *stage, const plan_stage **shown) {
  const ir_node *node = stage_node(stage);
  print_inlined(p, stage, node, shown);
  printer inside = line(p);
  ir_print_node(p.text, node);
  for (size_t i = 0; i < node->result_count; i++) {
    rt_print(p.text, i ? "; " : "  -> ");
    print_home(p.text, stage_result(stage, i));
  }
  ir_print_origin(p.text, node);
  rt_print(p.text, "\n");
  if (stage->kernel->schedule) {
    line(inside);
    rt_print(p.text, "by ");
    describe_stage(p.text, stage->kernel->schedule, schedule_of(stage));
    rt_print(p.text, "\n");
  }
  for (size_t b = 0; b < stage->node->region_count; b++) {
    printer body = line(inside);
    if (node->op->code == OP_WHILE)
      rt_print(p.text, b ? "body:\n" : "condition:\n");
    else
      rt_print(p.text, "branch %zu:\n", b);
    print_region(body, stage->node->regions[b]);
  }
}

static void print_schedule(printer p, const kernel_schedule *schedule) {
  line(p);
  describe_items(p.text, schedule);
  rt_print(p.text, "\n");
  line(p);
  describe_cost(p.text, schedule);
  rt_print(p.text, "\n");
  for (size_t i = 0; i < schedule->input_count; i++) {
    const schedule_array *input = &schedule->inputs[i];
    if (!input->is_copied && input->traffic == BY_CACHED) continue;
    line(p);
    rt_print(p.text, "%%%" PRIu32 " enters", input->value->value->id);
    describe_transport(p.text, schedule, input);
    rt_print(p.text, "\n");
  }
}

static void print_kernel(printer p, const plan_kernel *kernel, const plan_stage **shown) {
  printer inside = line(p);
  print_heading(p.text, kernel);
  rt_print(p.text, "\n");
  if (kernel->schedule) print_schedule(inside, kernel->schedule);
  for (size_t s = 0; s < kernel->stages.count; s++)
    print_stage(inside, kernel->stages.items[s], shown);
  if (!kernel->refusal) return;
  line(inside);
  rt_print(p.text, "fusion stops: %s\n", kernel->refusal);
}

static void print_region(printer p, const plan_region *region) {
  rt_arena arena = {0};
  const plan_stage **shown = RT_NEW(&arena, const plan_stage *, region->function->nodes.count);
  p.text->failed |= !shown;
  for (size_t i = 0; i < region->function->parameters.count; i++) {
    line(p);
    ir_print_node(p.text, region->function->parameters.items[i]->node);
    rt_print(p.text, "\n");
  }
  for (size_t k = 0; shown && k < region->kernels.count; k++)
    print_kernel(p, region->kernels.items[k], shown);
  for (size_t s = 0; shown && !region->kernels.count && s < region->stages.count; s++)
    print_stage(p, region->stages.items[s], shown);
  rt_arena_release(&arena);
}

static void print_version(rt_text *text, const lower_plan *plan, const int64_t *sizes) {
  rt_print(text, "%zu kernel%s%s\n", plan->kernels.count, plan->kernels.count == 1 ? "" : "s",
           plan->slots.count ? "" : ", no intermediate arrays");
  print_kernel_table(text, plan, sizes);
  rt_print(text, "\n%s", plan->slots.count ? "intermediate arrays in these scratch slots:\n" : "");
  for (size_t i = 0; i < plan->slots.count; i++) {
    plan_slot slot = plan->slots.items[i];
    rt_print(text, "  slot %zu: %" PRId64 " bytes", i, slot.bytes);
    if (slot.times.count) rt_print(text, " times %s", ir_extents_text(slot.times).text);
    rt_print(text, "\n");
  }
  print_region((printer){text, 0}, plan->main);
}

static void print_ranges(rt_text *text, const lower_plan *plan) {
  const char *lead = "where";
  for (size_t d = 0; d < plan->options.dimensions.count; d++) {
    size_range range = plan->ranges[d];
    if (!range.low && range.high == IR_MAX_BYTES) continue;
    rt_print(text, "%s ", lead);
    ir_print_name(text, ir_dimension_name(plan->options.dimensions.items[d]));
    if (range.low == range.high)
      rt_print(text, " is %" PRId64, range.low);
    else if (range.high == IR_MAX_BYTES)
      rt_print(text, " is at least %" PRId64, range.low);
    else
      rt_print(text, " is from %" PRId64 " to %" PRId64, range.low, range.high);
    lead = " and";
  }
  rt_print(text, ": ");
}

static bool takes_sizes(const lower_plan *version, const int64_t *sizes) {
  for (size_t d = 0; version->ranges && d < version->options.dimensions.count; d++)
    if (sizes[d] < version->ranges[d].low || sizes[d] > version->ranges[d].high) return false;
  return true;
}

void plan_print(rt_text *text, const lower_plan *plan, const int64_t *sizes) {
  for (size_t v = 0; v <= plan->version_count; v++) {
    const lower_plan *version = plan_version(plan, v);
    if (sizes && !takes_sizes(version, sizes)) continue;
    if (v && !sizes) rt_print(text, "\n");
    if (version != plan) print_ranges(text, version);
    if (version == plan && v && !sizes) rt_print(text, "at other sizes: ");
    print_version(text, version, sizes);
    if (sizes) return;
  }
}

/* Graphviz names a value by its region's number and its id. */
static void print_dot_value(rt_text *text, size_t region, const ir_value *value) {
  rt_print(text, "  v%zu_%" PRIu32 " [label=\"%%%" PRIu32 " %s\\n", region, value->id, value->id,
           value->node->op->name);
  ir_print_dot_escaped(text, ir_shape_text(value->shape).text);
  rt_print(text, "\"];\n");
}

static void print_dot_cluster(rt_text *text, size_t region, const plan_kernel *kernel) {
  rt_text heading = {0};
  print_heading(&heading, kernel);
  char *label = rt_text_finish(&heading, NULL);
  text->failed |= !label;
  rt_print(text, "  subgraph cluster_%zu_%zu {\n  label=\"", region, kernel->position);
  ir_print_dot_escaped(text, label ? label : "");
  frit_text_free(label);
  rt_print(text, "\";\n");
  for (size_t s = 0; s < kernel->stages.count; s++)
    print_dot_value(text, region, stage_node(kernel->stages.items[s])->results);
  rt_print(text, "  }\n");
}

static void print_dot_region(rt_text *text, const plan_region *region, size_t *region_count) {
  size_t number = (*region_count)++;
  for (size_t v = 0; v < region->function->value_count; v++)
    if (!region->values[v].stage && region->values[v].readers.count)
      print_dot_value(text, number, region->values[v].value);
  for (size_t k = 0; k < region->kernels.count; k++)
    print_dot_cluster(text, number, region->kernels.items[k]);
  for (size_t s = 0; s < region->stages.count; s++) {
    const plan_stage *stage = region->stages.items[s];
    for (size_t i = 0; i < stage->reads.count; i++)
      rt_print(text, "  v%zu_%" PRIu32 " -> v%zu_%" PRIu32 ";\n", number,
               stage->reads.items[i].source->value->node->results->id, number,
               stage_node(stage)->results->id);
    for (size_t b = 0; !stage->kernel->schedule && b < stage->node->region_count; b++)
      print_dot_region(text, stage->node->regions[b], region_count);
  }
}

void plan_print_dot(rt_text *text, const lower_plan *plan) {
  size_t region_count = 0;
  rt_print(text, "digraph kernels {\n  node [shape=box];\n");
  print_dot_region(text, plan->main, &region_count);
  rt_print(text, "}\n");
}
