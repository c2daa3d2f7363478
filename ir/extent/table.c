/* The process's formulas. The table only grows, so readers need no lock and fork has none to
 * inherit. It outlives any allocator that the host installs, and so uses the C library's. */
#include "runtime/table.h"
#include "ir/extent/formula.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* The formulas that one text may hold come to about four in a bucket. */
enum { BUCKETS = 1 << 18, PAGE = 1 << 12, PAGES = 1 << 11, SPACING_BITS = 28 };

typedef const ir_formula *_Atomic slot;
static slot buckets[BUCKETS];
static slot *_Atomic pages[PAGES];
static atomic_size_t formula_count;

/* Handles lie far apart and irregularly, so that arithmetic on one does not give another. */
static int64_t handle_of(size_t index) {
  uint64_t jitter = (index + 1) * UINT64_C(0x9E3779B97F4A7C15) >> (64 - SPACING_BITS + 1);
  return IR_FIRST_HANDLE - (int64_t)((index << SPACING_BITS) + (1 << (SPACING_BITS - 2)) + jitter);
}

static const ir_formula *formula_around(int64_t handle) {
  if (!ir_is_runtime((ir_extent){handle})) return NULL;
  size_t index = (size_t)(IR_FIRST_HANDLE - handle) >> SPACING_BITS;
  slot *page = index / PAGE < PAGES ? atomic_load(&pages[index / PAGE]) : NULL;
  return page ? atomic_load(&page[index % PAGE]) : NULL;
}

const ir_formula *ir_formula_of(ir_extent extent) {
  const ir_formula *found = formula_around(extent.handle);
  return found && ir_extent_equal(found->extent, extent) ? found : NULL;
}

const ir_formula *ir_formula_near(int64_t number) {
  enum { NEAR = 1 << 16 };
  const ir_formula *found = formula_around(number);
  return found && llabs(found->extent.handle - number) < NEAR ? found : NULL;
}

static bool give_handle(ir_formula *formula) {
  size_t index = formula_count++;
  if (index / PAGE >= PAGES) return false;
  slot *page = atomic_load(&pages[index / PAGE]);
  if (!page) {
    slot *fresh = (slot *)calloc(PAGE, sizeof *fresh);
    if (!fresh) return false;
    if (atomic_compare_exchange_strong(&pages[index / PAGE], &page, fresh))
      page = fresh;
    else
      free((void *)fresh);
  }
  formula->extent.handle = handle_of(index);
  atomic_store(&page[index % PAGE], formula);
  return true;
}

static bool is_same(const ir_formula *a, const ir_formula *b, const char *b_name) {
  return a->operation == b->operation && ir_extent_equal(a->left, b->left) &&
         ir_extent_equal(a->right, b->right) && a->low == b->low && a->high == b->high &&
         a->typical == b->typical && strcmp(a->name, b_name) == 0;
}

/* A thread that loses a race leaves a twin in its page, whose handle nobody has. */
static ir_extent intern(const ir_formula *wanted, const char *name) {
  size_t size = strlen(name) + 1;
  uint64_t hash = rt_hash_bytes(wanted->operation + (uint64_t)wanted->typical, name, size);
  hash = rt_hash_word(rt_hash_word(hash, (uint64_t)wanted->left.handle),
                      (uint64_t)wanted->right.handle);
  slot *bucket = &buckets[hash % BUCKETS];
  for (ir_formula *added = NULL;;) {
    const ir_formula *first = atomic_load(bucket);
    for (const ir_formula *known = first; known; known = known->next)
      if (is_same(known, wanted, name)) return known->extent;
    if (!added) {
      added = malloc(sizeof *added + size);
      if (!added) return IR_NO_EXTENT;
      *added = *wanted;
      memcpy(added->name, name, size);
      if (!give_handle(added)) {
        free(added);
        return IR_NO_EXTENT;
      }
    }
    added->next = first;
    if (atomic_compare_exchange_strong(bucket, &first, added)) return added->extent;
  }
}

ir_extent ir_dimension(const char *name) {
  enum { TYPICAL = 4096 }; /* large enough for vectors and threads to pay */
  return intern(&(ir_formula){RT_DIMENSION, .high = IR_MAX_BYTES, .typical = TYPICAL, .symbols = 1},
                name);
}

ir_extent ir_dimension_within(ir_extent dimension, int64_t low, int64_t high, int64_t typical) {
  return intern(&(ir_formula){RT_DIMENSION, dimension, .low = low, .high = high, .typical = typical,
                              .symbols = 1},
                ir_dimension_name(dimension));
}

const char *ir_dimension_name(ir_extent extent) {
  const ir_formula *formula = ir_formula_of(extent);
  return formula && formula->operation == RT_DIMENSION ? formula->name : NULL;
}

int64_t ir_extent_least(ir_extent extent) {
  const ir_formula *formula = ir_formula_of(extent);
  return formula ? formula->low : extent.handle;
}

int64_t ir_extent_most(ir_extent extent) {
  const ir_formula *formula = ir_formula_of(extent);
  return formula ? formula->high : extent.handle;
}

static int64_t typical_value(ir_extent extent) {
  const ir_formula *formula = ir_formula_of(extent);
  return formula ? formula->typical : extent.handle;
}

int64_t ir_extent_typical(ir_extent extent) {
  return ir_is_runtime(extent) ? MIN(MAX(typical_value(extent), 1), IR_MAX_BYTES) : extent.handle;
}

static int symbols_in(ir_extent extent) {
  const ir_formula *formula = ir_formula_of(extent);
  return formula ? formula->symbols : ir_is_runtime(extent) ? IR_MOST_SYMBOLS : 1;
}

/* The extremes of each operation lie at the corners of its operands' ranges. */
static void set_range(ir_formula *f) {
  int64_t a[] = {ir_extent_least(f->left), ir_extent_most(f->left)};
  int64_t b[] = {ir_extent_least(f->right), ir_extent_most(f->right)};
  f->low = RT_TOO_LARGE;
  f->high = -RT_TOO_LARGE;
  if (f->operation == RT_QUOTIENT && b[0] < 1) {
    f->low = f->high = 0;
    b[0] = 1;
  }
  for (int corner = 0; corner < 4; corner++) {
    int64_t value = rt_apply(f->operation, a[corner / 2], b[corner % 2]);
    f->low = MIN(f->low, value);
    f->high = MAX(f->high, value);
  }
}

ir_extent ir_intern(rt_operation operation, ir_extent left, ir_extent right) {
  ir_formula wanted = {operation, left, right, .symbols = 1 + symbols_in(left) + symbols_in(right)};
  if (wanted.symbols > IR_MOST_SYMBOLS) return IR_NO_EXTENT;
  wanted.typical = rt_apply(operation, typical_value(left), typical_value(right));
  set_range(&wanted);
  return intern(&wanted, "");
}
