/* Arrays made from nothing but a shape: constants, iota and sizes. */
#include "builder/composites.h"
#include "ir/element.h"
#include "ir/extent/formula.h"

#include <math.h>

static frit_op splat(frit_builder *builder, frit_type type, frit_dims dims, ir_element element) {
  return builder ? ir_splat(builder->function, type, ir_extents_from_api(dims), element.bytes)
                 : NULL;
}

frit_op frit_constant(frit_builder *builder, frit_type type, frit_dims dims, const void *data) {
  /* Recording zeros checks the shape, before any byte is counted or read. */
  frit_op zeros = splat(builder, type, dims, (ir_element){0});
  if (!compose_ok(zeros)) return zeros;
  if (!ir_extents_fixed(zeros->shape.dims))
    return builder_reject(builder, "constant", "needs static dims, got %s", COMPOSE_SHAPE(zeros));
  size_t size = (size_t)ir_element_count(zeros->shape.dims) * frit_type_size(type);
  if (!size) return zeros;
  if (!data) {
    ir_fail(builder->function, FRIT_ERROR_ARGUMENT, "constant", "the data is NULL");
    return builder_poison(builder);
  }
  ir_blob *blob = ir_blob_new(data, size);
  if (!blob) rt_fail_memory(&builder->function->error);
  frit_op constant = ir_emit(builder->function, OP_CONSTANT, (frit_ops){0},
                             &(ir_attrs){.type = type, .dims = zeros->shape.dims, .value = blob});
  ir_blob_release(blob);
  return constant;
}

/* False, with the error recorded, if the caller took the handle of a dimension for its size. */
static bool is_no_handle(frit_builder *builder, int64_t value) {
  const ir_formula *near = ir_formula_near(value);
  if (near)
    builder_reject(builder, "scalar",
                   "was given the handle of the run-time extent %s; frit_size gives its value",
                   ir_extent_text(near->extent).text);
  return !near;
}

frit_op frit_scalar(frit_builder *builder, frit_type type, double value) {
  return frit_full(builder, type, FRIT_SCALAR, value);
}

frit_op frit_scalar_int(frit_builder *builder, frit_type type, int64_t value) {
  if (!is_no_handle(builder, value)) return builder_poison(builder);
  return splat(builder, type, FRIT_SCALAR, ir_element_from_int(type, value));
}

frit_op frit_scalar_complex(frit_builder *builder, frit_type type, double real, double imaginary) {
  if (frit_type_name(type) && !ir_type_in(type, IR_COMPLEX))
    return builder_reject(builder, "scalar_complex", "needs c64 or c128, got %s",
                          frit_type_name(type));
  return splat(builder, type, FRIT_SCALAR, ir_element_from_complex(type, real, imaginary));
}

static bool fits_in(frit_type type, double value) {
  frit_type real = ir_real_type(type);
  double kept = ir_element_to_double(real, ir_element_from_double(real, value).bytes);
  if (ir_type_in(real, IR_FLOAT)) return isfinite(kept) || !isfinite(value);
  /* The largest 64-bit integers read back as the power of two above them. */
  return kept == value && value < (type == FRIT_U64 ? 0x1p64 : 0x1p63);
}

frit_op frit_number(frit_builder *builder, frit_type type, double value) {
  frit_op scalar = frit_scalar(builder, type, value);
  return !builder_ok(builder) || fits_in(type, value)
             ? scalar
             : builder_reject(builder, "number", "%.17g does not fit in %s", value,
                              frit_type_name(type));
}

frit_op frit_scalar_like(frit_op x, double value) {
  return frit_scalar(frit_op_builder(x), builder_shape(x).type, value);
}

frit_op frit_full(frit_builder *builder, frit_type type, frit_dims dims, double value) {
  if (fabs(value) < 0x1p62 && !is_no_handle(builder, (int64_t)value))
    return builder_poison(builder);
  return splat(builder, type, dims, ir_element_from_double(type, value));
}

static frit_op tagged_like(frit_op result, frit_op x) {
  return x->shape.layout == FRIT_LAYOUT_NONE ? result : frit_with_layout(result, x->shape.layout);
}

frit_op ops_expand_full_like(const ops_use *use) {
  frit_op x = ops_operand(use, 0), value = ops_operand(use, 1);
  if (!compose_same_type(x, value) ||
      !COMPOSE_REQUIRE(x, !ir_rank(value), "needs a scalar to fill with, got %s",
                       COMPOSE_SHAPE(value)))
    return NULL;
  return tagged_like(compose_broadcast_in_dim(value, x->shape.dims, FRIT_SCALAR), x);
}

frit_op frit_full_like(frit_op x, double value) {
  frit_op scalar = frit_scalar_like(x, value);
  return builder_apply(&ops_full_like.op, FRIT_OPS(x, scalar), NULL);
}

frit_op ops_expand_zeros_like(const ops_use *use) {
  frit_op x = ops_operand(use, 0);
  return tagged_like(compose_full(use->builder, x->shape.type, x->shape.dims, 0), x);
}

frit_op frit_zeros_like(frit_op x) { return builder_apply(&ops_zeros_like.op, FRIT_OPS(x), NULL); }

frit_op frit_iota(frit_builder *builder, frit_type type, frit_dims dims, int64_t axis) {
  return compose_source(builder, &ir_ops[OP_IOTA], (frit_ops){0},
                        &(ir_attrs){.type = type, .dims = ir_extents_from_api(dims), .axis = axis});
}

frit_op ops_expand_eye(const ops_use *use) {
  ir_extents dims = use->attrs->dims;
  if (dims.count < 2)
    return builder_reject(use->builder, NULL, "needs at least two dimensions, got %s",
                          ir_extents_text(dims).text);
  return compose_as(compose_mask(use->builder, OP_EQUAL, dims, 0), use->attrs->type);
}

frit_op frit_eye(frit_builder *builder, frit_type type, frit_dims dims) {
  return compose_source(builder, &ops_eye.op, (frit_ops){0},
                        &(ir_attrs){.type = type, .dims = ir_extents_from_api(dims)});
}

frit_op frit_size(frit_builder *builder, frit_dims dims) {
  return compose_source(builder, &ir_ops[OP_SIZE], (frit_ops){0},
                        &(ir_attrs){.dims = ir_extents_from_api(dims)});
}

frit_op ops_expand_dimension_size(const ops_use *use) {
  frit_op x = ops_operand(use, 0);
  int64_t axis = use->attrs->axis;
  return compose_axis(x, 0, &axis) ? compose_size(use->builder, IR_EXTENTS(ir_extent_of(x, axis)))
                                   : NULL;
}

frit_op frit_dimension_size(frit_op x, int64_t axis) {
  return builder_apply(&ops_dimension_size.op, FRIT_OPS(x), &(ir_attrs){.axis = axis});
}
