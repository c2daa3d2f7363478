/* Moving examples between memory, where each lies in one piece, and tiles, where each lies in one
 * lane. It is a transpose, done by shuffles. */
#ifndef FRIT_LOWER_EMIT_TRANSFER_H
#define FRIT_LOWER_EMIT_TRANSFER_H

#include "lower/emit/view.h"

typedef struct transfer {
  view tile, memory;
  const idx *in_tile, *in_memory; /* where the first example's run starts */
  const idx *length;              /* of a run, in parts */
  const idx *stride;              /* between examples in memory */
  const idx *examples;            /* how many lanes are active */
  strategy how;                   /* the schedule's copy */
  bool to_memory;
  bool unroll;
  int lanes; /* moved at once; emit_transfer sets it */
} transfer;

void emit_transfer(emitter *e, transfer move);

/* gpu/staging.c: a STAGED_COPY, between views of parts. */
void emit_staged_transfer(emitter *e, const transfer *move);

#endif
