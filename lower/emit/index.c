/* The algebra of indices. */
#include "lower/emit/index.h"

#include "ir/extent/formula.h"
#include "ir/ir.h"
#include "lower/emit/gpu/team.h"

#include <string.h>
#include <sys/param.h>

enum { MOST_TERMS = 24 };

/* An index being put together. */
typedef struct sum {
  int64_t constant;
  int count;
  idx_term terms[2 * MOST_TERMS];
} sum;

/* Index arithmetic wraps, as the emitted code's does. Only masked-off positions can overflow. */
static int64_t wrap_add(int64_t a, int64_t b) { return (int64_t)((uint64_t)a + (uint64_t)b); }
static int64_t wrap_mul(int64_t a, int64_t b) { return (int64_t)((uint64_t)a * (uint64_t)b); }

static int64_t saturated(int64_t a) {
  return a > IX_UNBOUNDED ? IX_UNBOUNDED : a < -IX_UNBOUNDED ? -IX_UNBOUNDED : a;
}

static int64_t bound_mul(int64_t a, int64_t b) {
  int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product))
    return (a < 0) == (b < 0) ? IX_UNBOUNDED : -IX_UNBOUNDED;
  return saturated(product);
}

static bool is_sum(const void *item, const void *key) {
  const idx *a = item;
  const sum *b = key;
  return a->constant == b->constant && a->count == b->count &&
         memcmp(a->terms, b->terms, (size_t)a->count * sizeof(idx_term)) == 0;
}

static const idx *intern(emitter *e, const sum *parts) {
  size_t size = (size_t)parts->count * sizeof(idx_term);
  uint64_t hash = rt_hash_bytes((uint64_t)parts->constant, parts->terms, size);
  idx *made = rt_table_find(&e->indices, hash, is_sum, parts);
  if (made) return made;
  made = rt_arena_array(e->arena, 1, sizeof *made + size);
  int64_t start = saturated(parts->constant);
  *made = (idx){parts->constant, start, start, 1, parts->count, true};
  memcpy(made->terms, parts->terms, size);
  for (int i = 0; i < parts->count; i++) {
    idx_term term = parts->terms[i];
    int64_t from = bound_mul(term.atom->low, term.times),
            to = bound_mul(term.atom->high, term.times);
    if (made->low > -IX_UNBOUNDED) made->low = saturated(made->low + (term.times > 0 ? from : to));
    if (made->high < IX_UNBOUNDED)
      made->high = saturated(made->high + (term.times > 0 ? to : from));
    if (term.atom->lanes > made->lanes) made->lanes = term.atom->lanes;
    made->is_invariant &= term.atom->is_invariant;
  }
  (void)rt_table_add(&e->indices, e->arena, hash, made);
  return made;
}

const idx *ix(emitter *e, int64_t constant) {
  sum parts;
  parts.constant = constant;
  parts.count = 0;
  return intern(e, &parts);
}

static bool is_atom(const void *item, const void *key) {
  const atom *a = item, *b = key;
  return a->kind == b->kind && a->lanes == b->lanes && a->low == b->low && a->high == b->high &&
         a->left == b->left && a->right == b->right && ir_extent_equal(a->extent, b->extent) &&
         (a->left || a->kind == ATOM_EXTENT || a->value.ref == b->value.ref);
}

static const idx *of_atom(emitter *e, atom wanted) {
  if (wanted.low >= wanted.high) return ix(e, wanted.low);
  uint64_t hash = rt_hash_word((uintptr_t)wanted.left + (uintptr_t)wanted.value.ref,
                               (uintptr_t)wanted.right + (uint64_t)wanted.high +
                                   (uint64_t)ir_extent_to_api(wanted.extent));
  atom *found = rt_table_find(&e->atoms, hash, is_atom, &wanted);
  if (!found) {
    wanted.id = e->atoms.count;
    found = rt_arena_copy(e->arena, &wanted, 1, sizeof wanted);
    (void)rt_table_add(&e->atoms, e->arena, hash, found);
  }
  return intern(e, &(sum){.count = 1, .terms = {{found, 1}}});
}

const idx *ix_lane(emitter *e, int lanes) {
  if (e->team && lanes > 1) return e->team->member;
  return of_atom(e, (atom){.kind = ATOM_LANE, .lanes = lanes, .high = lanes - 1});
}

static const idx *of_value(emitter *e, atom_kind kind, val value, int64_t low, int64_t high) {
  int64_t known = 0;
  if (v_known(value, &known)) return ix(e, known);
  return of_atom(
      e, (atom){.kind = kind, .lanes = v_lanes(value), .low = low, .high = high, .value = value});
}

const idx *ix_counter(emitter *e, val value, int64_t low, int64_t high) {
  return of_value(e, ATOM_COUNTER, value, low, high);
}
const idx *ix_data(emitter *e, val value, int64_t low, int64_t high) {
  return of_value(e, ATOM_DATA, value, low, high);
}

const idx *ix_extent(emitter *e, ir_extent extent) {
  if (!ir_is_runtime(extent)) return ix(e, ir_fixed_size(extent));
  const ir_formula *f = ir_formula_of(extent);
  if (f->operation == RT_SUM || f->operation == RT_PRODUCT) {
    const idx *left = ix_extent(e, f->left);
    return (f->operation == RT_SUM ? ix_add : ix_mul)(e, left, ix_extent(e, f->right));
  }
  return of_atom(e, (atom){ATOM_EXTENT, 1, saturated(f->low), saturated(f->high), .extent = extent,
                           .is_invariant = true});
}

const idx *ix_size(emitter *e, ir_extents extents) {
  const idx *size = ix(e, 1);
  for (size_t i = 0; i < extents.count; i++) size = ix_mul(e, size, ix_extent(e, extents.items[i]));
  return size;
}

const idx *ix_clamped(emitter *e, val value, const idx *high) {
  if (!v_is(value, IR_SIGNED) && ir_type_bits(value.type) < 64 &&
      ir_largest_integer(value.type) <= high->low)
    return ix_data(e, value, 0, ir_largest_integer(value.type));
  bool wide = ir_type_bits(value.type) == 64;
  value = v_convert(e, value, ir_integer_type(wide ? 64 : 32, v_is(value, IR_SIGNED)));
  if (!wide) high = ix_min(e, high, ix(e, ir_largest_integer(value.type)));
  if (v_is(value, IR_SIGNED)) value = v_max(e, value, v_int(e, value.type, 0));
  value = v_min(e, value, ix_value(e, high, value.type));
  /* An unsigned scalar is widened for free. */
  if (!wide && v_lanes(value) == 1 && !e->team) value = v_bitcast(e, value, FRIT_U32);
  return ix_data(e, value, 0, high->high);
}

static const idx *derived(emitter *e, atom_kind kind, const idx *a, const idx *b, int64_t low,
                          int64_t high) {
  int lanes = a->lanes > b->lanes ? a->lanes : b->lanes;
  return of_atom(e, (atom){.kind = kind,
                           .lanes = lanes,
                           .low = low,
                           .high = high,
                           .left = a,
                           .right = b,
                           .is_invariant = a->is_invariant && b->is_invariant});
}

/* a + b * times. Terms stay ordered by their atoms' ids. */
static const idx *add_multiple(emitter *e, const idx *a, const idx *b, int64_t times) {
  sum parts;
  parts.constant = wrap_add(a->constant, wrap_mul(b->constant, times));
  parts.count = 0;
  for (int i = 0, j = 0; i < a->count || j < b->count;) {
    bool from_a = j == b->count || (i < a->count && a->terms[i].atom->id <= b->terms[j].atom->id);
    idx_term term = from_a ? a->terms[i++] : (idx_term){b->terms[j].atom, 0};
    if (j < b->count && b->terms[j].atom == term.atom)
      term.times = wrap_add(term.times, wrap_mul(b->terms[j++].times, times));
    if (term.times) parts.terms[parts.count++] = term;
  }
  const idx *total = intern(e, &parts);
  /* A long sum becomes one atom, which bounds the cost of adding to it. */
  return total->count <= MOST_TERMS
             ? total
             : derived(e, ATOM_PRODUCT, total, ix(e, 1), total->low, total->high);
}

const idx *ix_add(emitter *e, const idx *a, const idx *b) { return add_multiple(e, a, b, 1); }
const idx *ix_sub(emitter *e, const idx *a, const idx *b) { return add_multiple(e, a, b, -1); }
const idx *ix_plus(emitter *e, const idx *a, int64_t constant) {
  return ix_add(e, a, ix(e, constant));
}
const idx *ix_times(emitter *e, const idx *a, int64_t constant) {
  return add_multiple(e, ix(e, 0), a, constant);
}

static const idx *plain_product(emitter *e, const idx *a, const idx *b) {
  bool natural = a->low >= 0 && b->low >= 0;
  return derived(e, ATOM_PRODUCT, a, b, natural ? bound_mul(a->low, b->low) : -IX_UNBOUNDED,
                 natural ? bound_mul(a->high, b->high) : IX_UNBOUNDED);
}

static const idx *as_index(emitter *e, atom *one) {
  return intern(e, &(sum){.count = 1, .terms = {{one, 1}}});
}

static atom *only_atom(const idx *a) {
  return a->count == 1 && !a->constant && a->terms->times == 1 ? a->terms->atom : NULL;
}

static bool is_chain(const atom *a) {
  return a->kind == ATOM_PRODUCT && only_atom(a->left) && only_atom(a->right);
}

/* Factors are chained in the order of their ids, so that equal products are one atom. */
static const idx *atom_product(emitter *e, atom *a, atom *b) {
  if (is_chain(b)) return ix_mul(e, atom_product(e, a, only_atom(b->left)), b->right);
  atom *last = is_chain(a) ? only_atom(a->right) : a;
  if (last->id <= b->id) return plain_product(e, as_index(e, a), as_index(e, b));
  return plain_product(e, is_chain(a) ? atom_product(e, only_atom(a->left), b) : as_index(e, b),
                       as_index(e, last));
}

/* Multiplied out, the steps of a reshape cancel against the strides of the array beneath. */
const idx *ix_mul(emitter *e, const idx *a, const idx *b) {
  if (ix_is_constant(a)) return ix_times(e, b, a->constant);
  if (ix_is_constant(b)) return ix_times(e, a, b->constant);
  if ((a->count + 1) * (b->count + 1) > MOST_TERMS) return plain_product(e, a, b);
  const idx *total = ix_times(e, b, a->constant);
  for (int i = 0; i < a->count; i++) {
    idx_term term = a->terms[i];
    total = add_multiple(e, total, as_index(e, term.atom), wrap_mul(term.times, b->constant));
    for (int j = 0; j < b->count; j++)
      total = add_multiple(e, total, atom_product(e, term.atom, b->terms[j].atom),
                           wrap_mul(term.times, b->terms[j].times));
  }
  return total;
}

static int64_t floor_div(int64_t a, int64_t b) { return a / b - (a % b < 0); }

/* Splits `a` into divisor * whole + rest, with as little as possible left in a rest of at least 0.
 * False if the rest has no lower bound. */
static bool split(emitter *e, const idx *a, int64_t divisor, const idx **whole, const idx **rest) {
  sum multiples = {0};
  for (int i = 0; i < a->count; i++)
    if (a->terms[i].times % divisor == 0)
      multiples.terms[multiples.count++] =
          (idx_term){a->terms[i].atom, a->terms[i].times / divisor};
  int64_t low = add_multiple(e, a, intern(e, &multiples), -divisor)->low;
  if (low <= -IX_UNBOUNDED) return false;
  multiples.constant = floor_div(low, divisor);
  *whole = intern(e, &multiples);
  *rest = add_multiple(e, a, *whole, -divisor);
  return true;
}

static int64_t gcd(int64_t a, int64_t b) { return b ? gcd(b, a % b) : a < 0 ? -a : a; }

/* For an `a` of at least 0 with no multiple of the divisor left in it. */
static const idx *quotient(emitter *e, const idx *a, int64_t divisor) {
  if (a->high < divisor) return ix(e, 0);
  /* (16 i + lane) / 64 is i / 4: the same for all lanes. */
  for (int i = 0; i < a->count; i++) {
    int64_t factor = gcd(divisor, a->terms[i].times);
    const idx *whole = NULL, *rest = NULL;
    if (factor > 1 && split(e, a, factor, &whole, &rest) && rest->high < factor)
      return ix_div(e, whole, ix(e, divisor / factor));
  }
  return derived(e, ATOM_QUOTIENT, a, ix(e, divisor), 0,
                 a->high < IX_UNBOUNDED ? a->high / divisor : a->high);
}

const idx *ix_div(emitter *e, const idx *a, const idx *b) {
  const idx *whole = NULL, *rest = NULL;
  if (ix_is_constant(b) && split(e, a, b->constant, &whole, &rest))
    return ix_add(e, whole, quotient(e, rest, b->constant));
  return derived(e, ATOM_QUOTIENT, a, b, 0, MAX(a->high, 0));
}

const idx *ix_mod(emitter *e, const idx *a, const idx *b) {
  return ix_sub(e, a, ix_mul(e, ix_div(e, a, b), b));
}

const idx *ix_div_up(emitter *e, const idx *a, int64_t divisor) {
  return ix_div(e, ix_plus(e, a, divisor - 1), ix(e, divisor));
}

const idx *ix_min(emitter *e, const idx *a, const idx *b) {
  const idx *gap = ix_sub(e, a, b);
  if (gap->high <= 0 || gap->low >= 0) return gap->high <= 0 ? a : b;
  frit_type type = ix_type(e, a) == ix_type(e, b) ? ix_type(e, a) : FRIT_I64;
  atom least = {ATOM_COUNTER, 1, MAX(MIN(a->low, b->low), 0), MIN(a->high, b->high),
                .is_invariant = a->is_invariant && b->is_invariant};
  LLVMBuilderRef builder = e->builder;
  if (least.is_invariant) e->builder = e->prologue;
  val first = ix_value(e, a, type);
  least.value = v_min(e, first, ix_value(e, b, type));
  e->builder = builder;
  return of_atom(e, least);
}

const idx *ix_replace(emitter *e, const idx *a, const atom *replaced, int64_t number) {
  sum parts = {.constant = a->constant};
  for (int i = 0; i < a->count; i++) {
    if (a->terms[i].atom == replaced)
      parts.constant = wrap_add(parts.constant, wrap_mul(a->terms[i].times, number));
    else
      parts.terms[parts.count++] = a->terms[i];
  }
  return intern(e, &parts);
}

bool ix_is_affine(emitter *e, const idx *a, const idx **first, int64_t *stride) {
  *first = a;
  *stride = 0;
  for (int i = 0; i < a->count; i++) {
    if (a->terms[i].atom->kind != ATOM_LANE) continue;
    *first = ix_replace(e, a, a->terms[i].atom, 0);
    *stride = a->terms[i].times;
  }
  return (*first)->lanes == 1;
}

/* The value of an atom in one lane, if it depends on nothing else. */
static bool value_in_lane(const atom *term, int lane, int64_t *number) {
  *number = lane;
  if (term->kind != ATOM_QUOTIENT || !ix_is_constant(term->right)) return term->kind == ATOM_LANE;
  int64_t dividend = term->left->constant;
  for (int i = 0; i < term->left->count; i++) {
    if (!value_in_lane(term->left->terms[i].atom, lane, number)) return false;
    dividend = wrap_add(dividend, wrap_mul(*number, term->left->terms[i].times));
  }
  *number = dividend / term->right->constant;
  return true;
}

bool ix_has_pattern(emitter *e, const idx *a, const idx **first, int64_t distances[V_MAX_LANES]) {
  *first = a;
  memset(distances, 0, (size_t)a->lanes * sizeof *distances);
  for (int i = 0; i < a->count; i++) {
    if (a->terms[i].atom->lanes == 1) continue;
    for (int lane = 0; lane < a->lanes; lane++) {
      int64_t number = 0;
      if (!value_in_lane(a->terms[i].atom, lane, &number)) return false;
      distances[lane] = wrap_add(distances[lane], wrap_mul(number, a->terms[i].times));
    }
    *first = ix_replace(e, *first, a->terms[i].atom, 0);
  }
  return true;
}
