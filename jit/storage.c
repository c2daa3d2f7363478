/* How the caller's arrays are stored. Kernels take every array to have its largest stride first, so
 * any other order becomes a transpose around the computation, which fuses like any other. */
#include "jit/pipeline.h"
#include "runtime/error.h"
#include "runtime/layout.h"

#include <inttypes.h>
#include <stdio.h>

static frit_ops arrays_of(const jit_job *job, bool is_result) {
  return is_result ? job->source->results : ir_parameters(job->source);
}

static const char *kind_of(bool is_result) { return is_result ? "result" : "parameter"; }

/* NULL, with the error reported, if there is no such array. */
static jit_storage *storage_at(jit_job *job, bool is_result, size_t index, const char *what) {
  size_t count = arrays_of(job, is_result).count;
  if (index < count) return &(is_result ? job->results : job->parameters)[index];
  rt_fail(job->error, FRIT_ERROR_ARGUMENT, "%s %zu is declared %s, but %s has %zu",
          kind_of(is_result), index, what, job->source->name, count);
  return NULL;
}

static bool note_column_major(jit_job *job, bool is_result, rt_indices indices) {
  for (size_t i = 0; i < indices.count; i++) {
    jit_storage *storage = storage_at(job, is_result, indices.items[i], "column-major");
    if (!storage) return false;
    storage->is_column_major = true;
  }
  return true;
}

static bool refuse_strides(const jit_job *job, rt_strides given, const char *reason) {
  frit_code code = FRIT_ERROR_ARGUMENT;
  for (size_t d = 0; d < given.bytes.count; d++)
    if (given.bytes.items[d] > IR_MAX_BYTES) code = FRIT_ERROR_LIMIT;
  return rt_fail(job->error, code, "%s %zu, %s, cannot have the strides %s: %s",
                 kind_of(given.is_result), given.index,
                 ir_shape_text(arrays_of(job, given.is_result).items[given.index]->shape).text,
                 ir_dims_text(given.bytes).text, reason);
}

static bool note_strides(jit_job *job, rt_strides given) {
  jit_storage *storage = storage_at(job, given.is_result, given.index, "with strides");
  if (!storage) return false;
  ir_shape shape = arrays_of(job, given.is_result).items[given.index]->shape;
  if (jit_is_for_gpu(job)) return refuse_strides(job, given, "a GPU takes only dense arrays");
  if (storage->is_column_major) return refuse_strides(job, given, "it is column-major");
  if (given.bytes.count != shape.dims.count)
    return refuse_strides(job, given, "it needs one for each axis");
  for (size_t d = 0; d < given.bytes.count; d++) {
    int64_t bytes = given.bytes.items[d];
    if (bytes < FRIT_ANY_STRIDE || bytes > IR_MAX_BYTES)
      return refuse_strides(job, given, "each must be from 0 to 2^48, or FRIT_ANY_STRIDE");
    if (bytes > 0 && bytes % rt_alignment(shape.type))
      return refuse_strides(job, given, "they count bytes, and must keep the elements aligned");
  }
  storage->bytes = ir_fixed_extents(given.bytes);
  return true;
}

/* Makes a run-time dimension of each stride that is left open. */
static bool open_strides(jit_job *job, bool is_result, size_t index, jit_storage *storage) {
  ir_extent *bytes =
      rt_arena_copy(&job->arena, storage->bytes.items, storage->bytes.count, sizeof *bytes);
  storage->bytes.items = bytes;
  for (size_t d = 0; bytes && d < storage->bytes.count; d++) {
    if (!ir_extent_is(bytes[d], FRIT_ANY_STRIDE)) continue;
    char name[64];
    (void)snprintf(name, sizeof name, "%s%zu.stride%zu", kind_of(is_result), index, d);
    bytes[d] = ir_dimension(name);
    if (ir_extents_has(ir_dimensions(job->source), bytes[d]))
      return rt_fail(job->error, FRIT_ERROR_ARGUMENT, "the dimension %s has a stride's name", name);
    if (!ir_extent_is_valid(bytes[d]) || !RT_PUSH(&job->arena, &job->dimensions, bytes[d]))
      bytes = NULL;
  }
  return bytes || rt_fail_memory(job->error);
}

/* An open stride is taken to be larger than any that is given. */
static ir_list stored_order(const jit_storage *storage, int rank) {
  ir_list order = {0};
  const ir_extent *bytes = storage->bytes.items;
  for (int axis = 0; axis < rank; axis++) {
    size_t at = order.count++;
    for (; at && (storage->is_column_major ||
                  (storage->bytes.count && ir_extent_or(bytes[order.items[at - 1]], INT64_MAX) <
                                               ir_extent_or(bytes[axis], INT64_MAX)));
         at--)
      order.items[at] = order.items[at - 1];
    order.items[at] = axis;
  }
  return order;
}

/* The strides as the planner takes them, which is none if they leave no gaps. */
static bool plan_strides(jit_job *job, const jit_storage *storage, ir_shape shape,
                         ir_extents *planned) {
  size_t rank = storage->bytes.count;
  ir_list order = stored_order(storage, (int)rank);
  ir_extent *parts = RT_NEW(&job->arena, ir_extent, rank);
  ir_extent dense = ir_fixed((int64_t)frit_type_size(shape.type));
  for (size_t d = rank; parts && d-- > 0;) {
    ir_extent bytes = storage->bytes.items[order.items[d]];
    ir_extent extent = shape.dims.items[order.items[d]];
    if (!ir_extent_is(extent, 1) && !ir_extent_equal(bytes, dense))
      *planned = (ir_extents){parts, rank};
    parts[d] = ir_over(bytes, rt_alignment(shape.type));
    dense = ir_product(dense, extent);
    if (!ir_extent_is_valid(parts[d])) parts = NULL;
  }
  return parts || rt_fail_memory(job->error);
}

static bool settle_strides(jit_job *job, bool is_result, ir_extents *planned) {
  frit_ops arrays = arrays_of(job, is_result);
  jit_storage *storage = is_result ? job->results : job->parameters;
  for (size_t i = 0; i < arrays.count; i++)
    if (storage[i].bytes.count &&
        !(open_strides(job, is_result, i, &storage[i]) &&
          plan_strides(job, &storage[i], arrays.items[i]->shape, &planned[i])))
      return false;
  return true;
}

bool jit_find_storage(jit_job *job) {
  const ir_function *source = job->source;
  const rt_code_options *code = &job->options->code;
  size_t count = source->parameters.count + source->results.count;
  job->parameters = RT_NEW(&job->arena, jit_storage, count);
  job->strides = RT_NEW(&job->arena, ir_extents, count);
  bool has_room = job->parameters && job->strides;
  for (size_t d = 0; has_room && d < source->dimensions.count; d++)
    has_room = RT_PUSH(&job->arena, &job->dimensions, source->dimensions.items[d]);
  if (!has_room) return rt_fail_memory(job->error);
  job->results = job->parameters + source->parameters.count;
  if (!note_column_major(job, false, code->column_major_parameters) ||
      !note_column_major(job, true, code->column_major_results))
    return false;
  for (size_t i = 0; i < code->strides.count; i++)
    if (!note_strides(job, code->strides.items[i])) return false;
  return settle_strides(job, false, job->strides) &&
         settle_strides(job, true, job->strides + source->parameters.count);
}

static ir_value *transpose(ir_function *function, ir_value *x, const ir_list *axes) {
  return ir_emit(function, OP_TRANSPOSE, FRIT_OPS(x), &(ir_attrs){.axes = ir_view(axes)});
}

static bool is_plain(const jit_storage *storage) {
  return !storage->is_column_major && !storage->bytes.count;
}

static ir_value *stored_parameter(ir_function *function, const ir_value *original,
                                  const jit_storage *storage) {
  ir_list order = stored_order(storage, ir_rank(original)), back = order;
  ir_extent_list dims = {0};
  for (size_t d = 0; d < order.count; d++) {
    ir_extents_add(&dims, ir_extent_of(original, order.items[d]));
    back.items[order.items[d]] = (int64_t)d;
  }
  ir_shape shape = {.type = original->shape.type, .dims = ir_extents_view(&dims)};
  return transpose(function, ir_parameter(function, original->node->attrs->name, shape), &back);
}

ir_function *jit_apply_storage(jit_job *job, const ir_function *source) {
  const rt_code_options *code = &job->options->code;
  if (!code->column_major_parameters.count && !code->column_major_results.count &&
      !code->strides.count)
    return ir_retain(source);
  ir_value **map = RT_NEW(&job->arena, ir_value *, source->value_count);
  frit_op *results = RT_NEW(&job->arena, frit_op, source->results.count);
  ir_function *function = map && results ? ir_function_new(source->name) : NULL;
  if (!function) return ir_finish(NULL, (frit_ops){0}, job->error);
  for (size_t n = 0; n < source->nodes.count; n++) {
    const ir_node *node = source->nodes.items[n];
    const jit_storage *storage = &job->parameters[function->parameters.count];
    if (node->op->code == OP_PARAMETER && !is_plain(storage))
      map[node->results->id] = stored_parameter(function, node->results, storage);
    else
      ir_copy_node(function, node, map);
  }
  for (size_t i = 0; i < source->results.count; i++) {
    results[i] = map[source->results.items[i]->id];
    if (is_plain(&job->results[i])) continue;
    ir_list order = stored_order(&job->results[i], ir_rank(source->results.items[i]));
    results[i] = transpose(function, results[i], &order);
  }
  return ir_finish(function, (frit_ops){results, source->results.count}, job->error);
}
