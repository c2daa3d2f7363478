/* Emitting a blocked product: what its two halves share. lower/fuse/product.h has the words. */
#ifndef FRIT_LOWER_EMIT_PRODUCT_H
#define FRIT_LOWER_EMIT_PRODUCT_H

#include "lower/emit/nest.h"

/* Positions [start, start + length) of each of `runs` runs, from `first_run`. A *place* in the
 * block counts those in order. */
typedef struct block {
  const product_side *side;
  const idx *first_run, *runs, *start, *length;
  const idx *size;  /* its places */
  const idx *first; /* the position of the first in the whole side */
} block;

typedef struct product {
  kernel_emitter *k;
  const product_form *form;
  const plan_stage *stage;
  const idx **at; /* in the dot's space */
  block rows, columns, terms;
  view packed_rows;    /* [row, term] */
  view packed_columns; /* [vector of columns, term], with a column in each lane */
} product;

/* Sets `at` to a position of a run of the block, counted from the block's own first and start; or
 * to a place. */
void go_to_run(const product *p, const block *b, const idx *run, const idx *position);
void go_to_place(const product *p, const block *b, const idx *place);

/* The operand that has the rows, or the columns, at `at`. */
val row_element(const product *p);
val column_element(const product *p);

/* Lanes along a run of a block. */
loop along_run(emitter *e, const block *b, int lanes);

/* pack.c. With pairs, a packed term is two of the dot's. */
void make_packed_tiles(product *p);
void pack_rows(const product *p);
void pack_columns(const product *p);

#endif
