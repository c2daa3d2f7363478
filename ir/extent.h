/* The length of an axis: a fixed number, or a formula in dimensions that are known only at run
 * time. Offsets along an axis are extents too, and may be negative.
 *
 * An extent is a struct so that it cannot be added, compared or stored as a number by mistake. Code
 * asks one of the questions below, and so has to say what it does about a run-time dimension. */
#ifndef FRIT_IR_EXTENT_H
#define FRIT_IR_EXTENT_H

#include <frit/types.h>

/* Only this file and extent/ look at the handle. It is the int64_t of the public API, whose lists
 * are read in place; hence may_alias. A zeroed extent is the fixed extent 0. */
typedef struct __attribute__((may_alias)) ir_extent {
  int64_t handle;
} ir_extent;

static inline ir_extent ir_fixed(int64_t size) { return (ir_extent){size}; }

/* The run-time dimension called `name`. Names are interned for the life of the process. */
ir_extent ir_dimension(const char *name);
/* The same dimension, in code that runs only while it is from `low` to `high`. */
ir_extent ir_dimension_within(ir_extent dimension, int64_t low, int64_t high, int64_t typical);
/* NULL unless `extent` came from ir_dimension. */
const char *ir_dimension_name(ir_extent extent);

/* The most bytes in one array, and the most elements. */
#define IR_MAX_BYTES (INT64_C(1) << 48)

/* Handles lie below every offset, and are exact as doubles, so that one is known when passed as
 * such. */
#define IR_FIRST_HANDLE (-(INT64_C(1) << 52))
/* What arithmetic gives, and passes on, for a formula past the limits or without memory. */
#define IR_NO_EXTENT ((ir_extent){2 * IR_FIRST_HANDLE})

static inline bool ir_is_runtime(ir_extent extent) {
  return extent.handle <= IR_FIRST_HANDLE && extent.handle >= 2 * IR_FIRST_HANDLE;
}

bool ir_extent_is_valid(ir_extent extent);
/* Whether the two are the same size in every run. */
static inline bool ir_extent_equal(ir_extent a, ir_extent b) { return a.handle == b.handle; }
/* Whether it is `size` in every run. A run-time dimension is not, though it may be in some. */
static inline bool ir_extent_is(ir_extent extent, int64_t size) {
  return extent.handle == size && !ir_is_runtime(extent);
}
/* Gives the size of a fixed extent, or false. */
static inline bool ir_extent_known(ir_extent extent, int64_t *size) {
  if (!ir_is_runtime(extent)) *size = extent.handle;
  return !ir_is_runtime(extent);
}
/* The size of a fixed extent, and `otherwise` for a run-time dimension: a guess, or a bound. */
static inline int64_t ir_extent_or(ir_extent extent, int64_t otherwise) {
  return ir_is_runtime(extent) ? otherwise : extent.handle;
}
/* The size of an extent that shape inference or an earlier test has found to be fixed. */
static inline int64_t ir_fixed_size(ir_extent extent) { return ir_extent_or(extent, -1); }

/* Bounds that hold in every run, and a guess for choices that only affect speed. */
int64_t ir_extent_least(ir_extent extent);
int64_t ir_extent_most(ir_extent extent);
int64_t ir_extent_typical(ir_extent extent);

/* Whether a <= b can be proved. If not, it may hold all the same. */
bool ir_surely_at_most(ir_extent a, ir_extent b);
bool ir_depends_on(ir_extent extent, ir_extent dimension);

ir_extent ir_sum(ir_extent a, ir_extent b);
ir_extent ir_difference(ir_extent a, ir_extent b);
ir_extent ir_product(ir_extent a, ir_extent b);
/* Rounded down, and 0 unless `b` is positive. */
ir_extent ir_quotient(ir_extent a, ir_extent b);
ir_extent ir_minimum(ir_extent a, ir_extent b);
ir_extent ir_maximum(ir_extent a, ir_extent b);

static inline ir_extent ir_plus(ir_extent a, int64_t b) { return ir_sum(a, ir_fixed(b)); }
static inline ir_extent ir_times(ir_extent a, int64_t b) { return ir_product(a, ir_fixed(b)); }
static inline ir_extent ir_over(ir_extent a, int64_t b) { return ir_quotient(a, ir_fixed(b)); }
static inline ir_extent ir_over_up(ir_extent a, int64_t b) { return ir_over(ir_plus(a, b - 1), b); }
static inline ir_extent ir_at_least_0(ir_extent a) { return ir_maximum(a, ir_fixed(0)); }

/* A borrowed list of extents. Lists of axes and of plain numbers are frit_dims. */
typedef struct ir_extents {
  const ir_extent *items;
  size_t count;
} ir_extents;

#define IR_EXTENTS(...) FRIT_LIST(ir_extents, ir_extent, __VA_ARGS__)
#define IR_SCALAR ((ir_extents){NULL, 0})

static inline ir_extents ir_extents_part(ir_extents list, size_t begin, size_t end) {
  return (ir_extents){begin < end ? list.items + begin : NULL, end - begin};
}

bool ir_extents_equal(ir_extents a, ir_extents b);
/* The position of `extent`, or -1. */
int ir_extents_find(ir_extents list, ir_extent extent);
static inline bool ir_extents_has(ir_extents list, ir_extent extent) {
  return ir_extents_find(list, extent) >= 0;
}
/* Whether an array of these extents has no element in any run. */
static inline bool ir_extents_empty(ir_extents list) { return ir_extents_has(list, ir_fixed(0)); }
/* Whether none is a run-time dimension. */
bool ir_extents_fixed(ir_extents list);
/* The product of extents that are all fixed. */
int64_t ir_element_count(ir_extents list);
ir_extent ir_extents_product(ir_extents list);
/* The product of their typical sizes. */
double ir_element_guess(ir_extents list);

/* `extent`, given another extent or a size for each of `dimensions`. */
ir_extent ir_substitute(ir_extent extent, ir_extents dimensions, const ir_extent *replacements);
int64_t ir_evaluate(ir_extent extent, ir_extents dimensions, const int64_t *sizes);

uint64_t ir_extents_hash(uint64_t hash, ir_extents list);

/* Room for the extents of any array. One that overflows keeps counting, so that whatever receives
 * it refuses its length. */
typedef struct ir_extent_list {
  size_t count;
  ir_extent items[FRIT_MAX_RANK];
} ir_extent_list;

void ir_extents_add(ir_extent_list *list, ir_extent extent);
void ir_extents_extend(ir_extent_list *list, ir_extents more);
ir_extent_list ir_extents_join(ir_extents first, ir_extents second);
static inline ir_extents ir_extents_view(const ir_extent_list *list) {
  return (ir_extents){list->items, list->count};
}

static inline ir_extent_list ir_zero_extents(size_t count) {
  return (ir_extent_list){.count = count};
}

/* Lists of fixed sizes as extents, and back. Both borrow. */
static inline ir_extents ir_fixed_extents(frit_dims sizes) {
  return (ir_extents){(const ir_extent *)sizes.items, sizes.count};
}
static inline frit_dims ir_fixed_sizes(ir_extents list) {
  return (frit_dims){(const int64_t *)list.items, list.count};
}

/* The public API writes an extent as an int64_t, negative for a run-time dimension. These are for
 * passing one in or out, never for computing with it. The lists are borrowed. */
static inline ir_extent ir_extent_from_api(int64_t extent) { return (ir_extent){extent}; }
static inline int64_t ir_extent_to_api(ir_extent extent) { return extent.handle; }
static inline ir_extents ir_extents_from_api(frit_dims dims) {
  return (ir_extents){(const ir_extent *)dims.items, dims.count};
}
static inline frit_dims ir_extents_to_api(ir_extents list) {
  return (frit_dims){(const int64_t *)list.items, list.count};
}

#endif
