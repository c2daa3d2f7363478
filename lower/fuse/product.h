/* How a large dot is cut into blocks.
 *
 * Its space, the batch aside, has three *sides*. One operand has the rows and the other the
 * columns, along which the lanes run, and both have the terms. An item is one block of rows by one
 * of columns. For each block of terms it *packs* the operands: it evaluates them, with whatever
 * they inline, into tiles that stay in the second-level cache. Then a few rows, a *strip*, by a
 * vector of columns are summed in registers. After the last block of terms, the kernel's other
 * stages run on the sums. */
#ifndef FRIT_LOWER_FUSE_PRODUCT_H
#define FRIT_LOWER_FUSE_PRODUCT_H

#include "lower/estimate.h"
#include "lower/fuse/graph.h"

/* Dimensions of the dot's space that count as one, outermost first. Those from `outer` on make a
 * *run*, which an operand has in one piece. A block is `length` positions of each of `runs` runs;
 * if there are several, they are whole. */
typedef struct product_side {
  axis_list dims;
  int outer;
  int64_t runs, length;
} product_side;

typedef struct product_form {
  axis_list batch;
  product_side rows, columns, terms;
  size_t column_operand;
  strategy row_source, column_source; /* UNPACKED, or how each is packed */
  int strip, lanes;
  bool has_pairs;     /* small integers, of which one instruction multiplies and adds two */
  frit_type sum_type; /* in which the blocks' sums are added */
  estimate cost;
} product_form;

/* False if the dot cannot run with its columns in that operand. `region` is NULL if it is not yet
 * known which values are stored. */
bool form_product(const lower_machine *machine, const plan_region *region, const ir_node *dot,
                  size_t column_operand, product_form *form);

static inline int64_t block_size(const product_side *side) { return side->runs * side->length; }

/* Whether `x` lies in memory however its users are fused. */
bool is_stored(const ir_value *x);
/* How many elements apart the neighbours along an axis of `x` lie in the array that it is computed
 * from: 0 if they are the same, and infinite if that cannot be told. */
double source_stride(const plan_region *region, const ir_value *x, int axis);
/* Whether that is 1 for one of `axes`. */
bool runs_along(const ir_value *x, frit_dims axes);

#endif
