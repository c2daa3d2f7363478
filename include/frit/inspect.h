/* Looking inside a computation: its signature, and a read-only walk over its ops.
 *
 *   static bool show(void *context, const frit_node *node) {
 *     printf("%s, with %zu operands\n", frit_node_op_name(node), frit_node_operand_count(node));
 *     return true;
 *   }
 *   frit_visit(computation, show, NULL);
 *
 * Queries give 0, NULL, an empty list or an f32 scalar for a NULL handle, an index out of range or
 * an attribute of another kind. What they return lives as long as the computation. */
#ifndef FRIT_INSPECT_H
#define FRIT_INSPECT_H

#include <frit/error.h>

FRIT_BEGIN_DECLS

/* One op in a computation. */
typedef struct frit_node frit_node;

/* A value in a computation: the result of `node` that has the number `result`. */
typedef struct frit_node_value {
  const frit_node *node;
  size_t result;
} frit_node_value;

/* Computations */

FRIT_API const char *frit_computation_name(const frit_computation *computation);

FRIT_API size_t frit_computation_parameter_count(const frit_computation *computation);
FRIT_API frit_shape frit_computation_parameter_shape(const frit_computation *computation,
                                                     size_t index);
/* "" for a parameter that was given no name. */
FRIT_API const char *frit_computation_parameter_name(const frit_computation *computation,
                                                     size_t index);
FRIT_API const frit_node *frit_computation_parameter(const frit_computation *computation,
                                                     size_t index);

FRIT_API size_t frit_computation_result_count(const frit_computation *computation);
FRIT_API frit_shape frit_computation_result_shape(const frit_computation *computation,
                                                  size_t index);
FRIT_API frit_node_value frit_computation_result(const frit_computation *computation, size_t index);

/* The negative extents that stand for its run-time dimensions, in the order in which the parameters
 * first name them. frit_dimension_name gives their names. */
FRIT_API frit_dims frit_computation_dimensions(const frit_computation *computation);

/* Its nodes, each after its operands. Those of bodies and expansions do not count. */
FRIT_API size_t frit_computation_node_count(const frit_computation *computation);
FRIT_API const frit_node *frit_computation_node(const frit_computation *computation, size_t index);

/* Returns false to end the walk. */
typedef bool frit_visit_fn(void *context, const frit_node *node);

/* Calls `visit` on each node in order, and tells whether it reached the end. To go into a body or
 * an expansion, `visit` calls frit_visit on it. */
FRIT_API bool frit_visit(const frit_computation *computation, frit_visit_fn *visit, void *context);

/* Checks every invariant of the computation, and of all that it refers to. Building and reading
 * already check each op, so a failure here is a fault in frit or damaged memory. */
FRIT_API bool frit_verify(const frit_computation *computation, frit_error **error);

/* Nodes */

/* The op's name in text, such as "add" or "slogdet". */
FRIT_API const char *frit_node_op_name(const frit_node *node);

/* The node's position in its computation, for side tables. */
FRIT_API size_t frit_node_index(const frit_node *node);

FRIT_API size_t frit_node_operand_count(const frit_node *node);
FRIT_API frit_node_value frit_node_operand(const frit_node *node, size_t index);
FRIT_API frit_shape frit_node_operand_shape(const frit_node *node, size_t index);

FRIT_API size_t frit_node_result_count(const frit_node *node);
FRIT_API frit_shape frit_node_result_shape(const frit_node *node, size_t index);

/* What a composite or a call is made of. NULL for any other op. */
FRIT_API const frit_computation *frit_node_expansion(const frit_node *node);

/* A place in a text. Lines and columns count from 1. */
typedef struct frit_location {
  const char *file;
  uint32_t line, column;
} frit_location;

/* Where the op was read from, or with column 0, the line that recorded it. All zero if that is not
 * known. */
FRIT_API frit_location frit_node_location(const frit_node *node);

/* What frit_named called it, or for StableHLO its place in the exporter's source; or NULL. */
FRIT_API const char *frit_node_label(const frit_node *node);

/* Gives this file and line to every op that this thread records, until the next call. Returns the
 * location before, which is all zero at first. The file's name is borrowed. In C, include lines.h
 * instead. */
FRIT_API frit_location frit_set_caller(frit_location caller);

/* Attributes. A node has every attribute that its op can have, under its name in text. */

typedef enum frit_attribute_kind {
  FRIT_ATTRIBUTE_NONE, /* there is no such attribute */
  FRIT_ATTRIBUTE_BOOL,
  FRIT_ATTRIBUTE_INT,
  FRIT_ATTRIBUTE_INTS, /* axes, extents or offsets */
  FRIT_ATTRIBUTE_TYPE,
  FRIT_ATTRIBUTE_LAYOUT,
  FRIT_ATTRIBUTE_STRING,
  FRIT_ATTRIBUTE_ELEMENTS,
  FRIT_ATTRIBUTE_COMPUTATIONS /* a body, an expansion, or branches */
} frit_attribute_kind;

FRIT_API size_t frit_node_attribute_count(const frit_node *node);
FRIT_API const char *frit_node_attribute_name(const frit_node *node, size_t index);
FRIT_API frit_attribute_kind frit_node_attribute_kind(const frit_node *node, const char *name);

FRIT_API bool frit_node_attribute_bool(const frit_node *node, const char *name);
FRIT_API int64_t frit_node_attribute_int(const frit_node *node, const char *name);
FRIT_API frit_dims frit_node_attribute_ints(const frit_node *node, const char *name);
FRIT_API frit_type frit_node_attribute_type(const frit_node *node, const char *name);
FRIT_API frit_layout frit_node_attribute_layout(const frit_node *node, const char *name);
FRIT_API const char *frit_node_attribute_string(const frit_node *node, const char *name);
FRIT_API frit_computations frit_node_attribute_computations(const frit_node *node,
                                                            const char *name);

/* A constant's elements, of its attribute "type": all of them in row-major order, or one that fills
 * the array. Stores how many in `count`, unless that is NULL. */
FRIT_API const void *frit_node_attribute_elements(const frit_node *node, const char *name,
                                                  size_t *count);

FRIT_END_DECLS

#endif
