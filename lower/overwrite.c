/* Whether a result can be written over an array that nothing needs afterwards: a loop's next state
 * over its last, or one of the caller's results over an argument. */
#include "lower/fuse/measure.h"
#include "lower/plan.h"
#include "lower/schedule/schedule.h"

#include <sys/param.h>

const plan_value *chain_start(const plan_value *value) {
  while (place_of(value) == IN_MEMORY && value->stage &&
         value->stage->in_place[ir_result_index(value->value)])
    value = replaced_operand(value->stage, ir_result_index(value->value));
  return value;
}

static bool is_copied_in(const kernel_schedule *schedule, const plan_value *array) {
  for (size_t i = 0; i < schedule->input_count; i++)
    if (schedule->inputs[i].value == array) return schedule->inputs[i].is_copied;
  return false;
}

/* Whether a read is over before the pass that makes `written` stores the same elements. */
static bool comes_first(const kernel_schedule *schedule, const plan_stage *reader,
                        const plan_read *read, const schedule_array *written) {
  const plan_stage *writer = written->value->stage;
  for (int d = 0; d < ir_rank(written->value->value); d++)
    if (written->axis[d] != NO_AXIS &&
        written->axis[d] != linked_axis(schedule->stages[reader->index].axis, read->links[d]))
      return false;
  if (is_copied_in(schedule, read->source)) return true;
  size_t loop_start = writer->index;
  while (schedule->stages[loop_start].how == BY_SHARED_LOOP) loop_start--;
  if (reader->index < loop_start) return true;
  return reader->index <= writer->index &&
         (written->is_copied ||
          (ir_class_is_pointwise(stage_class(writer)) && reads_in_step(read)));
}

static bool has_one_pass_for_each_element(const kernel_schedule *schedule,
                                          const schedule_array *written) {
  axis_set lacking = schedule->layout.axes;
  for (size_t d = 0; d < written->tile.count; d++) lacking &= ~axis_bit(written->axis[d]);
  return !lacking && !overlaps(schedule) && schedule->layout.blocked_axis == NO_AXIS;
}

bool can_write_over(const plan_value *result, const plan_value *old) {
  const plan_value *first = chain_start(result);
  if (!first->stage) return false;
  const plan_kernel *kernel = first->stage->kernel;
  const kernel_schedule *schedule = kernel->schedule;
  for (size_t r = 0; r < old->readers.count; r++) {
    const plan_stage *reader = old->readers.items[r];
    if (reader->kernel->position > kernel->position) return false;
    if (reader->kernel != kernel || is_identity_kernel(kernel)) continue;
    if (!schedule || !have_same_layout(first->value, old->value) ||
        !has_one_pass_for_each_element(schedule, result_in(schedule, first)))
      return false;
    for (size_t i = 0; i < reader->reads.count; i++)
      if (reader->reads.items[i].source == old &&
          !comes_first(schedule, reader, &reader->reads.items[i], result_in(schedule, first)))
        return false;
  }
  return true;
}

static const plan_value *parameter_of(const lower_plan *plan, size_t i) {
  return plan_value_of(plan->main, plan->function->parameters.items[i]);
}

static const plan_value *result_of(const lower_plan *plan, size_t i) {
  return plan_value_of(plan->main, plan->function->results.items[i]);
}

/* The parameter that a result is sure to work in place of, or -1. The copy that would keep that
 * promise takes only dense arrays. */
static int64_t promised_parameter(const lower_plan *plan, size_t result) {
  int64_t declared = declared_parameter(&plan->options, result);
  return declared < 0 || result_of(plan, result)->strides.count ||
                 parameter_of(plan, (size_t)declared)->strides.count
             ? -1
             : declared;
}

bool is_copied_last(const lower_plan *plan, size_t result) {
  int64_t declared = promised_parameter(plan, result);
  return declared >= 0 && result_of(plan, result)->is_root &&
         !can_write_over(result_of(plan, result), parameter_of(plan, (size_t)declared));
}

/* Versions order their kernels differently, so a plan that has any is taken to read each argument
 * until its end. */
int64_t plan_last_read(const lower_plan *plan, size_t parameter) {
  if (plan->version_count) return INT64_MAX;
  const plan_value *array = parameter_of(plan, parameter);
  int64_t last = 0;
  for (size_t r = 0; r < array->readers.count; r++)
    last = MAX(last, (int64_t)array->readers.items[r]->kernel->position + 1);
  return last;
}

int64_t plan_first_write(const lower_plan *plan, size_t result) {
  const plan_stage *writer = chain_start(result_of(plan, result))->stage;
  return writer && !is_copied_last(plan, result) ? (int64_t)writer->kernel->position + 1
                                                 : INT64_MAX;
}

static bool versions_agree(const lower_plan *plan, size_t result, size_t parameter) {
  for (size_t v = 0; v < plan->version_count; v++)
    if (!can_write_over(result_of(plan->versions[v], result),
                        parameter_of(plan->versions[v], parameter)))
      return false;
  return true;
}

size_t plan_overwritable(const lower_plan *plan, size_t result, int64_t *parameters, size_t most) {
  const plan_stage *writer = chain_start(result_of(plan, result))->stage;
  const kernel_schedule *schedule = writer ? writer->kernel->schedule : NULL;
  int64_t declared = promised_parameter(plan, result);
  size_t count = 0;
  if (declared >= 0) parameters[count++] = declared;
  for (size_t i = 0; schedule && i < schedule->input_count && count < most; i++) {
    const plan_value *input = schedule->inputs[i].value;
    if (ir_code(input->value) == OP_PARAMETER &&
        have_same_layout(input->value, result_of(plan, result)->value) &&
        can_write_over(result_of(plan, result), input) &&
        versions_agree(plan, result, ir_parameter_position(input->value)))
      parameters[count++] = (int64_t)ir_parameter_position(input->value);
  }
  return count;
}
