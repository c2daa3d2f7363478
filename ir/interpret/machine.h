/* What the parts of the interpreter share. Any failure jumps back to ir_interpret, which releases
 * everything, so no part has an error path. */
#ifndef FRIT_IR_INTERPRET_MACHINE_H
#define FRIT_IR_INTERPRET_MACHINE_H

#include "ir/element.h"
#include "ir/ir.h"

#include <string.h>

typedef struct block block;

/* The body of a node that accumulates in a wider type, made when the node first runs. */
typedef struct wide_body {
  const ir_node *node;
  ir_function *function;
  const struct wide_body *previous;
} wide_body;

typedef struct machine {
  jmp_buf escape;
  frit_error **error;
  ir_extents dimensions;
  const int64_t *sizes;
  rt_arena arena;   /* lasts for the whole run */
  rt_arena scratch; /* lasts for one matrix */
  rt_table frames, wide_bodies;
  const wide_body *last_wide_body;
  block *blocks; /* all that are live */
} machine;

/* A value while it is live. Its dims are all numbers. */
typedef struct array {
  frit_type type;
  frit_dims dims;
  int64_t count;
  size_t element_size;
  unsigned char *data;
  block *owner; /* NULL when `data` is borrowed, and so read-only */
} array;

/* Element offsets for the points of a box: `first`, plus each index times its stride. They wrap, so
 * that a stride may be negative, or of any size along an axis that never steps. */
typedef struct grid {
  size_t rank;
  uint64_t first, count;
  uint64_t extents[FRIT_MAX_RANK], strides[FRIT_MAX_RANK];
} grid;

/* One node about to run. Its results have their shapes and no data yet. */
typedef struct step {
  machine *machine;
  const ir_node *node;
  const ir_attrs *attrs;
  array *operands, *results;
} step;

/* array.c */

_Noreturn void machine_abandon(machine *m);
int64_t machine_extent(const machine *m, ir_extent extent);

/* An array of `shape` with no data. */
array array_describe(machine *m, ir_shape shape);
void array_allocate(machine *m, array *a);
/* Room for `count` items, to be given back with array_release. */
array array_temporary(machine *m, int64_t count, size_t item_size);
array array_retain(array a);
void array_release(array *a);
void array_release_all(machine *m);
/* Moves the data, and leaves `to` its shape. */
void array_move(array *to, array *from);
/* Copies the data unless `a` is its only user. */
void array_make_writable(machine *m, array *a);
void array_fill(array *a, const void *element);
uint64_t array_stride(const array *a, int64_t axis);

static inline unsigned char *array_at(const array *a, uint64_t offset) {
  return a->data + offset * a->element_size;
}

static inline void array_copy(array *to, uint64_t at, const array *from, uint64_t offset) {
  memcpy(array_at(to, at), array_at(from, offset), to->element_size);
}

static inline void array_load(const array *a, uint64_t offset, ir_element *element) {
  memcpy(element->bytes, array_at(a, offset), a->element_size);
}

static inline void array_store(array *a, uint64_t offset, const ir_element *element) {
  memcpy(array_at(a, offset), element->bytes, a->element_size);
}

/* A box of no axes, which has one point. */
void grid_start(grid *g);
void grid_add(grid *g, int64_t extent, uint64_t stride);
/* The box of the given axes of `a`, and of all its other axes. */
void grid_over(grid *g, const array *a, frit_dims axes);
void grid_beside(grid *g, const array *a, frit_dims axes);
/* The offset of a point, by its row-major position in the box. */
uint64_t grid_at(const grid *g, uint64_t position);

/* frame.c */

/* Takes over the data of `args`, and hands that of the function's results to `results`. */
void machine_call(machine *m, const ir_function *function, array *args, array *results);

/* A function of scalars. Set `in`, call body_run, and read `out`. */
typedef struct body {
  machine *machine;
  const ir_function *function;
  const ir_node *only; /* the whole function, if that is one op on its two parameters */
  ir_element *in, *out;
  array *args, *results;
} body;

body *body_of(machine *m, const ir_function *function);
void body_run(body *b);

/* scalar.c */

/* One element of an elementwise node, from one element of each operand. */
void scalar_apply(const ir_node *node, const void *const *operands, void *result);

/* The imaginary part of an element of any type. */
double scalar_imaginary(frit_type type, const void *element);

/* The ops, by the file that holds them. Each gives its results their data, and is not run when
 * they are all empty. */

/* movement.c */
void interpret_view(const step *s);
void interpret_pad(const step *s);
void interpret_concatenate(const step *s);
void interpret_dynamic_slice(const step *s);
void interpret_dynamic_update_slice(const step *s);
void interpret_gather(const step *s);
void interpret_scatter(const step *s);

/* fold.c */
void interpret_reduce(const step *s);
void interpret_dot(const step *s);
void interpret_cumulative(const step *s);
void interpret_sort(const step *s);

/* wider.c: runs `op`, which is a reduce, cumulative or scatter, in its accumulators' types. */
void interpret_accumulating(const step *s, void (*op)(const step *));
void release_wide_bodies(machine *m);

/* batch.c */
void interpret_matrices(const step *s);

#endif
