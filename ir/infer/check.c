/* The checks that shape rules share, each with its message. */
#include "ir/infer/rule.h"
#include "runtime/formula.h"

static size_t layout_rank(frit_layout layout) {
  return layout == FRIT_LAYOUT_NCHW || layout == FRIT_LAYOUT_NHWC ? 4 : 5;
}

bool infer_check_rank(inference *in, size_t rank) {
  return rank <= FRIT_MAX_RANK ||
         ir_fail(in->function, FRIT_ERROR_LIMIT, in->op->name,
                 "would need an array of rank %zu; the rank limit is %d", rank, FRIT_MAX_RANK);
}

static const char *blamed(const inference *in) {
  return in->function->context ? in->function->context : in->op->name;
}

bool infer_require(inference *in, ir_extent lesser, ir_extent greater) {
  return ir_require(in->function, blamed(in), lesser, greater, false);
}

bool infer_require_equal(inference *in, ir_extent a, ir_extent b) {
  return ir_require(in->function, blamed(in), a, b, true);
}

static bool is_operands(const inference *in, ir_extent extent) {
  return in->operand_count && ir_extents_has(in->operands[0]->shape.dims, extent);
}

/* A formula that is an extent may not be negative, nor so large that computing it overflows. */
static bool check_formula(inference *in, ir_extent extent, ir_shape of) {
  return (infer_require(in, ir_fixed(0), extent) &&
          (ir_extent_most(extent) < RT_TOO_LARGE ||
           infer_require(in, extent, ir_fixed(IR_MAX_BYTES)))) ||
         REJECT(in, "the extent %s of %s cannot be a size", EXTENT_TEXT(extent),
                ir_shape_text(of).text);
}

bool infer_check_shape(inference *in, ir_shape shape) {
  if (!infer_check_rank(in, shape.dims.count)) return false;
  int64_t bytes = (int64_t)frit_type_size(shape.type);
  for (size_t i = 0; i < shape.dims.count; i++) {
    int64_t extent = ir_extent_or(shape.dims.items[i], 1);
    if (ir_is_runtime(shape.dims.items[i]) && !is_operands(in, shape.dims.items[i]) &&
        !check_formula(in, shape.dims.items[i], shape))
      return false;
    if (extent > 0 && (__builtin_mul_overflow(bytes, extent, &bytes) || bytes > IR_MAX_BYTES))
      return ir_fail(in->function, FRIT_ERROR_LIMIT, in->op->name,
                     "%s is too large; the limit for an array is %" PRId64 " bytes",
                     ir_shape_text(shape).text, IR_MAX_BYTES);
  }
  if (shape.layout != FRIT_LAYOUT_NONE && shape.dims.count != layout_rank(shape.layout))
    return REJECT(in, "the layout %s needs rank %zu, got %s%s", frit_layout_name(shape.layout),
                  layout_rank(shape.layout), frit_type_name(shape.type), EXTENTS_TEXT(shape.dims));
  return true;
}

bool infer_give(inference *in, ir_shape shape) {
  if (!infer_check_shape(in, shape)) return false;
  /* Most ops have one result, which is not worth a vector's first block. */
  rt_arena *arena = &in->function->arena;
  if (!in->results.capacity) {
    in->results.items = RT_NEW(arena, ir_shape, 1);
    if (!in->results.items) return rt_fail_memory(&in->function->error);
    in->results.capacity = 1;
  }
  return RT_PUSH(arena, &in->results, shape) || rt_fail_memory(&in->function->error);
}

bool infer_give_new(inference *in, frit_type type, frit_layout layout, const ir_extent_list *dims) {
  if (!infer_give(in, (ir_shape){type, layout, ir_extents_view(dims)})) return false;
  ir_extents *given = &in->results.items[in->results.count - 1].dims;
  given->items = rt_arena_copy(&in->function->arena, dims->items, dims->count, sizeof(ir_extent));
  return given->items || rt_fail_memory(&in->function->error);
}

frit_layout infer_common_layout(const ir_value *const *values, size_t count) {
  frit_layout common = FRIT_LAYOUT_NONE;
  for (size_t i = 0; i < count; i++) {
    frit_layout layout = values[i]->shape.layout;
    if (layout == FRIT_LAYOUT_NONE) continue;
    if (common != FRIT_LAYOUT_NONE && layout != common) return FRIT_LAYOUT_NONE;
    common = layout;
  }
  return common;
}

axis_set infer_axis_set(frit_dims axes) {
  axis_set set = 0;
  for (size_t i = 0; i < axes.count; i++) set |= UINT64_C(1) << axes.items[i];
  return set;
}

static bool is_axis(int64_t axis, ir_shape of) {
  return axis >= 0 && axis < (int64_t)of.dims.count;
}

bool infer_check_axis(inference *in, const char *name, int64_t axis, ir_shape of) {
  return is_axis(axis, of) || REJECT(in, "%s %" PRId64 " is out of range for %s, of rank %zu", name,
                                     axis, ir_shape_text(of).text, of.dims.count);
}

bool infer_check_axes(inference *in, const char *name, frit_dims axes, ir_shape of) {
  for (size_t i = 0; i < axes.count; i++) {
    int64_t axis = axes.items[i];
    if (!is_axis(axis, of))
      return REJECT(in, "axis %" PRId64 " in %s %s is out of range for %s, of rank %zu", axis, name,
                    LIST_TEXT(axes), ir_shape_text(of).text, of.dims.count);
    if (ir_dims_has((frit_dims){axes.items, i}, axis))
      return REJECT(in, "%s %s repeats axis %" PRId64 " of %s", name, LIST_TEXT(axes), axis,
                    ir_shape_text(of).text);
  }
  return true;
}

bool infer_check_ascending(inference *in, const char *name, frit_dims axes) {
  for (size_t i = 1; i < axes.count; i++)
    if (axes.items[i - 1] >= axes.items[i])
      return REJECT(in, "%s %s must be in ascending order, with no repeats", name, LIST_TEXT(axes));
  return true;
}

bool infer_check_disjoint(inference *in, const char *name, frit_dims axes, const char *other_name,
                          frit_dims other) {
  for (size_t i = 0; i < axes.count; i++)
    if (ir_dims_has(other, axes.items[i]))
      return REJECT(in, "axis %" PRId64 " is in both %s %s and %s %s", axes.items[i], name,
                    LIST_TEXT(axes), other_name, LIST_TEXT(other));
  return true;
}

bool infer_check_per_axis(inference *in, const char *name, frit_dims list, const ir_value *of) {
  return list.count == of->shape.dims.count ||
         REJECT(in, "%s %s needs one entry for each of the %d axes of %s", name, LIST_TEXT(list),
                ir_rank(of), SHAPE_OF(of));
}

bool infer_check_extent_per_axis(inference *in, const char *name, ir_extents list,
                                 const ir_value *of) {
  return infer_check_per_axis(in, name, ir_extents_to_api(list), of);
}

bool infer_check_distance(inference *in, const char *name, int64_t distance, int64_t least,
                          const ir_value *of, size_t axis) {
  if (distance < least)
    return REJECT(in, "%s must be at least %" PRId64 ", got %" PRId64 " for axis %zu of %s", name,
                  least, distance, axis, SHAPE_OF(of));
  int64_t most = IR_MAX_BYTES;
  for (size_t i = 0; i < of->shape.dims.count; i++) {
    int64_t size = ir_extent_or(of->shape.dims.items[i], 1);
    if (i != axis && size) most /= size;
  }
  if (distance > most || distance < -most)
    return ir_fail(in->function, FRIT_ERROR_LIMIT, in->op->name,
                   "%s is %" PRId64 " for axis %zu of %s; the limit there is %" PRId64, name,
                   distance, axis, SHAPE_OF(of), most);
  return true;
}

bool infer_check_same_type(inference *in, const ir_value *a, const ir_value *b) {
  return a->shape.type == b->shape.type ||
         REJECT(in, "needs one element type, got %s and %s", SHAPE_OF(a), SHAPE_OF(b));
}

bool infer_check_same_rank(inference *in, const ir_value *a, const ir_value *b) {
  return ir_rank(a) == ir_rank(b) ||
         REJECT(in, "needs equal ranks, got %s and %s", SHAPE_OF(a), SHAPE_OF(b));
}

bool infer_check_same_extent(inference *in, const ir_value *a, int64_t a_axis, const ir_value *b,
                             int64_t b_axis) {
  return ir_extent_equal(ir_extent_of(a, a_axis), ir_extent_of(b, b_axis)) ||
         REJECT(in, "axis %" PRId64 " of %s has extent %s, but axis %" PRId64 " of %s has %s",
                a_axis, SHAPE_OF(a), EXTENT_TEXT(ir_extent_of(a, a_axis)), b_axis, SHAPE_OF(b),
                EXTENT_TEXT(ir_extent_of(b, b_axis)));
}

bool infer_check_same_dims(inference *in, const ir_value *a, const ir_value *b) {
  if (!infer_check_same_rank(in, a, b)) return false;
  for (int axis = 0; axis < ir_rank(a); axis++)
    if (!infer_check_same_extent(in, a, axis, b, axis)) return false;
  return true;
}

static const char *plural(size_t count) { return count == 1 ? "" : "s"; }

bool infer_check_operand_count(inference *in, size_t least) {
  return in->operand_count >= least || REJECT(in, "needs at least %zu operand%s, got %zu", least,
                                              plural(least), in->operand_count);
}

bool infer_check_takes(inference *in, const char *name, const ir_function *function, size_t count) {
  if (!function) return REJECT(in, "the %s is missing", name);
  return function->parameters.count == count ||
         REJECT(in, "the %s \"%s\" must take %zu parameter%s, not %zu", name, function->name, count,
                plural(count), function->parameters.count);
}

bool infer_check_parameter(inference *in, const char *name, const ir_function *function, size_t i,
                           ir_shape shape) {
  const ir_value *parameter = function->parameters.items[i];
  return ir_shape_equal(parameter->shape, shape) ||
         REJECT(in, "parameter %zu of the %s \"%s\" must be %s, not %s", i, name, function->name,
                ir_shape_text(shape).text, SHAPE_OF(parameter));
}

bool infer_check_returns(inference *in, const char *name, const ir_function *function,
                         size_t count) {
  return function->results.count == count ||
         REJECT(in, "the %s \"%s\" must return %zu result%s, not %zu", name, function->name, count,
                plural(count), function->results.count);
}

bool infer_check_result(inference *in, const char *name, const ir_function *function, size_t i,
                        ir_shape shape) {
  const ir_value *result = function->results.items[i];
  return ir_shape_equal(result->shape, shape) ||
         REJECT(in, "result %zu of the %s \"%s\" must be %s, not %s", i, name, function->name,
                ir_shape_text(shape).text, SHAPE_OF(result));
}

bool infer_check_combiner(inference *in, size_t count) {
  const ir_function *body = in->attrs->body;
  if (!infer_check_takes(in, "body", body, 2 * count) ||
      !infer_check_returns(in, "body", body, count))
    return false;
  for (size_t i = 0; i < count; i++) {
    ir_shape scalar = infer_scalar(in->operands[i]->shape.type);
    if (!infer_check_parameter(in, "body", body, i, scalar) ||
        !infer_check_parameter(in, "body", body, count + i, scalar) ||
        !infer_check_result(in, "body", body, i, scalar))
      return false;
  }
  return true;
}
