/* How everything in builder/ records ops. */
#ifndef FRIT_BUILDER_RECORD_H
#define FRIT_BUILDER_RECORD_H

#include "ir/ir.h"

#include <frit/builder.h>

typedef struct builder_block builder_block;

struct frit_builder {
  ir_function *function;
  rt_table expansions;  /* composite nodes, so that a repeated use shares one expansion */
  builder_block *block; /* the innermost that has begun and not ended */
};

/* The primitive or composite that text calls `name`, or NULL. */
const ir_op *builder_find_op(const char *name, size_t length);

/* Records any op as the API and the text mean it: elementwise operands broadcast, a negative `axis`
 * or `axes` of a primitive counts from the end, an elementwise primitive on complex numbers that it
 * does not take becomes the composite complex_NAME, and a composite is expanded unless `attrs` has
 * its expansion. `builder` and `attrs` may be NULL. Returns NULL after any failure. */
ir_node *builder_record(frit_builder *builder, const ir_op *op, frit_ops operands,
                        const ir_attrs *attrs);

/* builder_record, with `count` results stored or poisoned. */
void builder_record_n(frit_builder *builder, const ir_op *op, frit_ops operands,
                      const ir_attrs *attrs, frit_op *results, size_t count);
/* The same in the operands' builder. */
void builder_apply_n(const ir_op *op, frit_ops operands, const ir_attrs *attrs, frit_op *results,
                     size_t count);
frit_op builder_apply(const ir_op *op, frit_ops operands, const ir_attrs *attrs);

/* Whether recording can go on, and `values` may be used as operands. `who` is named if not. */
bool builder_check_values(frit_builder *builder, const char *who, frit_ops values);

/* The builder of the first operand that has one, or NULL. */
frit_builder *builder_of(frit_ops operands);

/* Whether recording can go on. While it can, every handle of the builder has its true shape. */
static inline bool builder_ok(const frit_builder *builder) {
  return builder && !builder->function->error;
}

/* The shape of `x`, which is that of the poison if `x` is NULL. */
static inline ir_shape builder_shape(frit_op x) {
  return x ? x->shape : (ir_shape){.type = FRIT_F32};
}

/* NULL for a NULL builder. */
frit_op builder_poison(frit_builder *builder);

/* Records a shape error, "who: message", and returns the poison. `builder` may be NULL. */
frit_op builder_reject(frit_builder *builder, const char *who, const char *format, ...)
    RT_PRINTF(3, 4);

/* Zeroed room that lasts as long as the builder. NULL, with the error recorded, without memory. */
void *builder_array(frit_builder *builder, size_t count, size_t item_size);

/* Sets the results of an expansion or of a child. */
void builder_return(frit_builder *builder, frit_ops results);

/* frit_build for a function that frit makes on the way, which may pass IR_MAX_NESTING by a little.
 */
ir_function *builder_finish(frit_builder *builder, frit_ops results, frit_error **error);

/* A builder for a body that `parent` is about to use, or NULL once `parent` has failed. */
frit_builder *builder_child(frit_builder *parent, const char *name);

/* Builds what `child` returned, and frees `child`. The function lives as long as `parent`, which
 * also takes over any error; the result is then NULL. */
const ir_function *builder_close(frit_builder *parent, frit_builder *child);

#endif
