/* Array indices, kept as sums of multiples of atoms until code needs their value.
 *
 * In this form a reshape's divisions cancel against the strides of the array beneath, a load can
 * see how far apart its lanes lie, and known ranges settle most bounds tests. Indices are interned:
 * equal ones are the same pointer. */
#ifndef FRIT_LOWER_EMIT_INDEX_H
#define FRIT_LOWER_EMIT_INDEX_H

#include "lower/emit/value.h"

/* Stands for no bound. Sums and products of bounds saturate here. */
#define IX_UNBOUNDED (INT64_C(1) << 61)

typedef struct idx idx;

typedef enum atom_kind {
  ATOM_LANE,    /* 0, 1, 2, ... across the lanes */
  ATOM_COUNTER, /* of a loop */
  ATOM_EXTENT,  /* a factor of a run-time extent */
  ATOM_DATA,    /* a number that the program computed */
  ATOM_QUOTIENT,
  ATOM_PRODUCT
} atom_kind;

typedef struct atom {
  atom_kind kind;
  int lanes;
  int64_t low, high;
  const idx *left, *right; /* of a quotient or product */
  ir_extent extent;
  val value;
  const scope *computed_in; /* where the value holds, if it is computed on demand */
  bool is_invariant; /* only the run-time dimensions decide it, so the prologue computes it */
  size_t id;
} atom;

typedef struct idx_term {
  atom *atom;
  int64_t times;
} idx_term;

struct idx {
  int64_t constant, low, high;
  int lanes, count;
  bool is_invariant; /* as all its atoms are */
  idx_term terms[];
};

const idx *ix(emitter *e, int64_t constant);
/* Each lane's number. On a GPU that is the thread's place in its team. */
const idx *ix_lane(emitter *e, int lanes);
/* An extent, which may be a run-time dimension; and the product of several. */
const idx *ix_extent(emitter *e, ir_extent extent);
const idx *ix_size(emitter *e, ir_extents extents);
/* An integer value that is known to lie in [low, high], with low at least 0. */
const idx *ix_counter(emitter *e, val value, int64_t low, int64_t high);
const idx *ix_data(emitter *e, val value, int64_t low, int64_t high);
/* Any integer value, brought into [0, high]. `high` is not negative. */
const idx *ix_clamped(emitter *e, val value, const idx *high);

const idx *ix_add(emitter *e, const idx *a, const idx *b);
const idx *ix_sub(emitter *e, const idx *a, const idx *b);
const idx *ix_plus(emitter *e, const idx *a, int64_t constant);
const idx *ix_times(emitter *e, const idx *a, int64_t constant);
const idx *ix_mul(emitter *e, const idx *a, const idx *b);
/* Where `a` is negative the result means nothing. `b` is positive. */
const idx *ix_div(emitter *e, const idx *a, const idx *b);
const idx *ix_mod(emitter *e, const idx *a, const idx *b);
const idx *ix_div_up(emitter *e, const idx *a, int64_t divisor);
/* Of two indices of one lane, whose lesser is not negative. */
const idx *ix_min(emitter *e, const idx *a, const idx *b);

static inline bool ix_is_constant(const idx *a) { return !a->count; }
/* `a` with a number in place of an atom. */
const idx *ix_replace(emitter *e, const idx *a, const atom *replaced, int64_t number);
/* Whether neighbouring lanes are a constant `stride` apart. If so, `first` is lane 0. */
bool ix_is_affine(emitter *e, const idx *a, const idx **first, int64_t *stride);

/* Whether each lane lies a known distance from `first`, which has one lane; and those distances. */
bool ix_has_pattern(emitter *e, const idx *a, const idx **first, int64_t distances[V_MAX_LANES]);

/* As a value of an integer type, wrapping. */
val ix_value(emitter *e, const idx *a, frit_type type);
/* Whether ranges tell if a < b, and which. */
bool ix_settles_less(emitter *e, const idx *a, const idx *b, bool *is_less);

val ix_less(emitter *e, const idx *a, const idx *b);
val ix_equal(emitter *e, const idx *a, const idx *b);

/* The narrowest of i32 and i64 that holds `a`; i64 for one lane of a CPU, where it is as cheap. */
frit_type ix_type(const emitter *e, const idx *a);

/* `a` as one atom, which is known to lie in [low, high]. */
const idx *ix_within(emitter *e, const idx *a, int64_t low, int64_t high);

#endif
