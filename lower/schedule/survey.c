/* Surveying a kernel: its accesses to memory, and what its stages do. */
#include "lower/schedule/draft.h"

static bool is_input_for(const void *item, const void *array) {
  return ((const survey_input *)item)->array == array;
}

static survey_input *input_for(const kernel_survey *survey, const plan_value *array) {
  return rt_table_find(&survey->input_table, rt_hash_word(0, (uintptr_t)array), is_input_for,
                       array);
}

const survey_input *find_input(const kernel_survey *survey, const plan_value *array) {
  return input_for(survey, array);
}

static void note_read(kernel_survey *survey, memory_access read) {
  survey_input *input = input_for(survey, read.array);
  if (!input) {
    input = RT_NEW(survey->arena, survey_input, 1);
    *input = (survey_input){.array = read.array, .index = survey->inputs.count};
    (void)RT_PUSH(survey->arena, &survey->inputs, input);
    (void)rt_table_add(&survey->input_table, survey->arena, rt_hash_word(0, (uintptr_t)read.array),
                       input);
  }
  (void)RT_PUSH(survey->arena, &input->reads, read);
  (void)RT_PUSH(survey->arena, &survey->accesses, read);
}

static void note_accesses(kernel_survey *survey, const plan_stage *stage) {
  for (size_t i = 0; i < stage->reads.count; i++) {
    plan_read read = stage->reads.items[i];
    if (!is_made_in(read.source, survey->kernel))
      note_read(survey, (memory_access){read.source, stage, read.links, false});
  }
  for (size_t i = 0; i < stage_node(stage)->result_count; i++) {
    memory_access write = {stage_result(stage, i), stage, stage->node->result_links[i], true};
    if (leaves_kernel(write.array)) (void)RT_PUSH(survey->arena, &survey->accesses, write);
  }
}

/* Whether root `i` of a region might be written over a parameter that the kernel reads. That may be
 * a loop's state, an argument that it is declared to replace, or a large argument of its shape. */
static bool may_overwrite(const lower_options *options, const kernel_survey *survey,
                          const plan_region *region, size_t i) {
  const plan_value *root = plan_value_of(region, region->roots.items[i]);
  if (!is_made_in(root, survey->kernel)) return false;
  int64_t declared = region->is_main ? declared_parameter(options, i) : -1;
  bool is_large = nominal_bytes(root->value) > (double)options->machine.memory.cached_bytes;
  for (size_t a = 0; (is_large || declared >= 0) && a < survey->inputs.count; a++) {
    const survey_input *input = survey->inputs.items[a];
    const ir_value *old = input->array->value;
    if (ir_code(old) != OP_PARAMETER || !have_same_layout(old, root->value) ||
        !(region->is_main || input->array == replaced_parameter(region, i)))
      continue;
    bool reads_own_row = true;
    for (size_t r = 0; ir_rank(old) && r < input->reads.count; r++)
      reads_own_row &= input->reads.items[r].links[0].exact;
    if (reads_own_row) return true;
  }
  return false;
}

kernel_survey survey_kernel(const lower_options *options, const plan_kernel *kernel,
                            rt_arena *arena) {
  const lower_machine *machine = &options->machine;
  kernel_survey survey = {machine, kernel, arena, .native = kernel_lanes(machine, kernel)};
  for (size_t s = 0; s < kernel->all_stages.count; s++) {
    const plan_stage *stage = kernel->all_stages.items[s];
    const ir_node *node = stage_node(stage);
    if (!stage->outer) note_accesses(&survey, stage);
    survey.has_state |= ir_class_has_state(node->op->class);
    survey.has_lines |= node->op->class == IR_CLASS_SEQUENCE;
    survey.has_columns |= stage->node->method == METHOD_COLUMNS;
    survey.has_edges |= stage->has_edges;
    survey.has_long_sort |=
        node->op->code == OP_SORT &&
        ir_fixed_size_of(node->results, node->attrs->axis) > machine->algorithms.sort_network;
  }
  const plan_region *region = kernel->stages.items[0]->region;
  for (size_t i = 0; i < region->roots.count; i++)
    survey.may_overwrite |= may_overwrite(options, &survey, region, i);
  return survey;
}

int driving_axis(const memory_access *access, int d, axis_set axes) {
  if (d == NO_AXIS || access->links[d].dim == NO_AXIS) return NO_AXIS;
  int axis = (int)access->stage->axis[access->links[d].dim];
  return axes & axis_bit(axis) ? axis : NO_AXIS;
}

int equal_axis(const memory_access *access, int d, axis_set axes) {
  return d != NO_AXIS && access->links[d].exact ? driving_axis(access, d, axes) : NO_AXIS;
}

int minor_of(const memory_access *access) {
  return minor_axis(access->array->value, ir_rank(access->array->value));
}

double most_reads(const plan_stage *stage) {
  return ir_class_rereads(stage_class(stage)) ? stage->work : nominal_size(stage->node->space);
}
