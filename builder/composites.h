/* Composites: what composites.def declares, and what an expansion is given. */
#ifndef FRIT_BUILDER_COMPOSITES_H
#define FRIT_BUILDER_COMPOSITES_H

#include "builder/ops/compose.h"

/* The use of a composite that is being expanded, in a fresh builder whose parameters the operands
 * are. Their count and the first one's type are already checked, and they have their true shapes.
 * Any later value may be the poison, so its axes can be looked at only after compose_ok. */
typedef struct ops_use {
  frit_builder *builder;
  frit_ops operands;
  const ir_attrs *attrs;
} ops_use;

static inline frit_op ops_operand(const ops_use *use, size_t i) { return use->operands.items[i]; }

/* An expansion with one result returns it, or NULL once it has recorded an error. One with many
 * gives them to builder_return. ELEMENTWISE is ONE, with the operands broadcast first. */
typedef frit_op ops_expand_ONE_fn(const ops_use *use);
typedef ops_expand_ONE_fn ops_expand_ELEMENTWISE_fn;
typedef void ops_expand_MANY_fn(const ops_use *use);

/* A row's position, for tables that other files make from its columns. */
typedef enum composite_id {
#define COMPOSITE(name, ...) COMPOSITE_##name,
#include "builder/composites.def"
  COMPOSITE_COUNT
} composite_id;

/* `op` comes first, so a node's op leads back to its composite. */
typedef struct composite {
  ir_op op;
  composite_id id;
  ops_expand_MANY_fn *expand;
  bool elementwise;
} composite;

#define COMPOSITE(name, arity, results, ...)                                                       \
  extern const composite ops_##name;                                                               \
  ops_expand_##results##_fn ops_expand_##name;
#include "builder/composites.def"

#include <frit/array.h>

extern const composite *const all_composites[COMPOSITE_COUNT];

/* NULL for a primitive. */
static inline const composite *composite_of(const ir_op *op) {
  return ir_is_composite(op) ? (const composite *)op : NULL;
}

/* The composite that extends a primitive to complex numbers, and back. Each gives `op` itself if
 * there is no other form. */
const ir_op *composite_complex_form(const ir_op *op);
const ir_op *composite_real_form(const ir_op *op);

/* Defines an elementwise expansion as `formula`, an expression in the first and last operands, x
 * and y, which must have one type. */
#define FORMULA_COMPOSITE(name, formula)                                                           \
  frit_op ops_expand_##name(const ops_use *use) {                                                  \
    frit_op x = ops_operand(use, 0), y = ops_operand(use, use->operands.count - 1);                \
    return compose_same_type(x, y) ? (formula) : NULL;                                             \
  }

/* Fails unless the use has the attribute `body`. */
bool ops_has_body(const ops_use *use);

/* Picks `indices` along `axis` of `x`. The ascending axes in `batch` pair up the two arrays. */
frit_op ops_gather_axis(frit_op x, frit_op indices, int64_t axis, frit_dims batch);

/* frit_scatter_n. `is_unique` promises that no two updates go to one element. */
void ops_scatter(frit_ops arrays, frit_op indices, frit_ops updates, const frit_index_axes *axes,
                 bool is_unique, const frit_computation *body, frit_op *results);

/* A reducer that picks the `better`, OP_LESS or OP_GREATER, of two (value, index) pairs. A NaN
 * wins, and ties go by index, which makes it commutative. */
const ir_function *ops_chooser(frit_builder *builder, ir_opcode better, frit_type type,
                               frit_type index_type);

#endif
