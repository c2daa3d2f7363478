/* Run-time dimensions, and arithmetic on extents. */
#include "builder/record.h"
#include "frit/builder.h"
#include "ir/extent/formula.h"
#include "runtime/error.h"

#include <string.h>

int64_t frit_dimension(frit_builder *builder, const char *name) {
  if (!builder_ok(builder)) return 0;
  if (!name || !*name) {
    ir_fail(builder->function, FRIT_ERROR_ARGUMENT, "dimension", "needs a name");
    return 0;
  }
  ir_extent extent = ir_dimension(name);
  return ir_extent_is_valid(extent) || rt_fail_memory(&builder->function->error)
             ? ir_extent_to_api(extent)
             : 0;
}

const char *frit_dimension_name(int64_t extent) {
  return ir_dimension_name(ir_extent_from_api(extent));
}

static void append_piece(void *text, const char *piece, bool is_name) {
  (void)is_name;
  rt_text_append(text, piece, strlen(piece));
}

char *frit_extent_text(int64_t extent) {
  rt_text text = {0};
  ir_write_extent(ir_extent_from_api(extent), append_piece, &text);
  return rt_text_finish(&text, NULL);
}

static int64_t compute(frit_builder *builder, const char *who,
                       ir_extent (*operation)(ir_extent, ir_extent), int64_t a, int64_t b) {
  ir_extent x = ir_extent_from_api(a), y = ir_extent_from_api(b);
  if (!builder_ok(builder) ||
      !ir_check_extents(builder->function, who, "the operands", IR_EXTENTS(x, y), true))
    return 0;
  ir_extent result = operation(x, y);
  return ir_extent_is_valid(result) || ir_fail_formula(builder->function, who)
             ? ir_extent_to_api(result)
             : 0;
}

int64_t frit_extent_add(frit_builder *builder, int64_t a, int64_t b) {
  return compute(builder, "extent_add", ir_sum, a, b);
}

int64_t frit_extent_subtract(frit_builder *builder, int64_t a, int64_t b) {
  return compute(builder, "extent_subtract", ir_difference, a, b);
}

int64_t frit_extent_multiply(frit_builder *builder, int64_t a, int64_t b) {
  return compute(builder, "extent_multiply", ir_product, a, b);
}

int64_t frit_extent_divide(frit_builder *builder, int64_t a, int64_t b) {
  if (ir_extent_or(ir_extent_from_api(b), 1) <= 0)
    builder_reject(builder, "extent_divide", "the divisor must be positive, got %s",
                   ir_extent_text(ir_extent_from_api(b)).text);
  return compute(builder, "extent_divide", ir_quotient, a, b);
}

int64_t frit_extent_minimum(frit_builder *builder, int64_t a, int64_t b) {
  return compute(builder, "extent_minimum", ir_minimum, a, b);
}

int64_t frit_extent_maximum(frit_builder *builder, int64_t a, int64_t b) {
  return compute(builder, "extent_maximum", ir_maximum, a, b);
}
