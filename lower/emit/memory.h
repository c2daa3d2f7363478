/* The machine's loads and stores, from which access.c chooses. */
#ifndef FRIT_LOWER_EMIT_MEMORY_H
#define FRIT_LOWER_EMIT_MEMORY_H

#include "lower/emit/view.h"

/* A view's real or imaginary parts as they are stored, and the lanes that may touch them. */
typedef struct parts {
  const view *array;
  frit_type type;
  LLVMValueRef mask;
} parts;

static inline parts parts_of(const view *array, LLVMValueRef mask) {
  return (parts){array, array->type == FRIT_BOOL ? FRIT_U8 : ir_real_type(array->type), mask};
}

static inline unsigned part_bytes(parts p) { return (unsigned)frit_type_size(p.type); }
static inline val mask_of(parts p) { return (val){p.mask, NULL, FRIT_BOOL}; }

/* The terms of `offset` that differ between lanes. */
const idx *varying_part(emitter *e, const idx *offset);
/* A pointer for each lane of `offset`. */
LLVMValueRef part_address(emitter *e, parts p, const idx *offset);

/* Neighbouring parts from `first`, which has one lane. An idle lane may load anything. */
val load_run(emitter *e, parts p, const idx *first, int lanes);
void store_run(emitter *e, parts p, const idx *first, val value);

/* Parts that lie anywhere. */
val gather_parts(emitter *e, parts p, const idx *offset);
void scatter_parts(emitter *e, parts p, const idx *offset, val value);

#endif
