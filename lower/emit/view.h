/* Arrays in memory and in tiles, and loading and storing their elements. */
#ifndef FRIT_LOWER_EMIT_VIEW_H
#define FRIT_LOWER_EMIT_VIEW_H

#include "lower/emit/flow.h"
#include "lower/strategy.h"

/* Distances count parts: elements, or halves of complex ones. */
typedef struct view {
  LLVMValueRef base;
  frit_type type;
  int rank;
  const idx **strides;
  const idx *offset;
  int64_t imag;     /* from one part to the next, as from a real one to its imaginary one */
  int64_t size;     /* parts from `base` that may be read whatever the mask; 0 if not known */
  const idx *end;   /* the same, even if only the run will tell */
  int own_lanes;    /* of a tile: every lane has its own copy of each element. 0 for memory */
  bool is_shared;   /* a tile that all the threads of a team use */
  strategy traffic; /* with memory: cached, read ahead or streamed */
  val is_read_too;  /* if it is streamed: whether its lines are in the cache after all */
} view;

/* A dense, row-major array. */
view memory_view(emitter *e, LLVMValueRef base, ir_shape shape);

/* Gives such an array other strides, in parts. */
void set_strides(emitter *e, view *array, ir_extents dims, ir_extents strides);

/* Uninitialised room that belongs to the running thread, or to its team if that is together. An
 * extent of 1 ignores its index, and a run-time one gets room for its greatest size. */
view new_tile(emitter *e, frit_type type, ir_extents dims, int lanes);

/* Lets a later tile have the same room. */
void release_tile(emitter *e, const view *tile);

/* The part of an array at the given leading indices. */
view view_within(emitter *e, view whole, const idx *const *leading, int count);

/* Where an element lies. `at` has an index for each axis. */
const idx *view_offset(emitter *e, const view *array, const idx *const *at);

val load_at(emitter *e, const view *array, const idx *offset);
void store_at(emitter *e, const view *array, const idx *offset, val value);

static inline val load(emitter *e, const view *array, const idx *const *at) {
  return load_at(e, array, view_offset(e, array, at));
}
static inline void store(emitter *e, const view *array, const idx *const *at, val value) {
  store_at(e, array, view_offset(e, array, at), value);
}

/* The address of each lane's element, as an i64. */
val element_addresses(emitter *e, const view *array, const idx *offset);

/* How many elements of the same cache line lie before the one at `offset`. */
const idx *place_in_line(emitter *e, const view *array, const idx *offset);

/* Starts to fetch a cache line. `offset` has one lane, and may lie outside the array. */
void prefetch(emitter *e, const view *array, const idx *offset);

/* Orders streaming stores before whatever follows. */
void finish_streaming(emitter *e);

#endif
