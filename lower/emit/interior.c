/* Finding the ranges of an axis in which a body's tests are settled. A copy is told its range only
 * under a branch that checks it, so a poor choice costs speed and nothing else. */
#include "lower/emit/interior.h"

#include "lower/emit/flow.h"

#include <math.h>
#include <sys/param.h>

/* The search for an interior starts from these eighths of the axis. A range is kept if it covers a
 * quarter of the axis. */
static const int seed_eighths[] = {3, 5};

typedef struct range {
  int64_t low, high;
} range;

/* The bounds of `a` while `position` is within `part`. */
static range bounds(const idx *a, const atom *position, range part) {
  range sum = {a->constant, a->constant};
  for (int i = 0; i < a->count; i++) {
    const atom *term = a->terms[i].atom;
    range own = term == position ? part : (range){term->low, term->high};
    if (term->kind == ATOM_QUOTIENT && ix_is_constant(term->right)) {
      own = bounds(term->left, position, part);
      own = (range){own.low / term->right->constant, own.high / term->right->constant};
    }
    int64_t times = a->terms[i].times;
    sum.low += times * (times > 0 ? own.low : own.high);
    sum.high += times * (times > 0 ? own.high : own.low);
  }
  return sum;
}

/* Whether the sums in `bounds` stay far from overflow. */
static bool is_modest(const idx *a) {
  const int64_t most = INT64_C(1) << 56;
  bool modest = a->low > -most && a->high < most && a->constant > -most && a->constant < most;
  for (int i = 0; modest && i < a->count; i++) {
    const atom *term = a->terms[i].atom;
    modest = (double)term->high * __builtin_fabs((double)a->terms[i].times) < (double)most &&
             (term->kind != ATOM_QUOTIENT || is_modest(term->left));
  }
  return modest;
}

static bool is_settled(const idx *gap, const atom *position, range part) {
  range own = bounds(gap, position, part);
  return own.high < 0 || own.low >= 0;
}

/* The furthest that one end of `part` can move towards `limit` with `gap` still settled. */
static int64_t reach(const idx *gap, const atom *position, int64_t seed, int64_t limit) {
  for (int64_t good = seed;;) {
    if (good == limit) return good;
    int64_t middle = limit - (limit - good) / 2;
    if (is_settled(gap, position, (range){MIN(seed, middle), MAX(seed, middle)}))
      good = middle;
    else
      limit = middle + (middle > good ? -1 : 1);
  }
}

/* The range around `seed` that settles each test which stays settled for long. Empty if none does.
 */
static range range_around(const interior *self, int64_t seed) {
  const atom *position = self->position;
  range all = {self->covered, position->high}, part = all;
  int64_t least = (position->high - position->low + 1) / 4;
  bool settles_any = false;
  for (size_t i = 0; i < self->tests.gaps.count; i++) {
    const idx *gap = self->tests.gaps.items[i];
    if (!is_modest(gap) || !is_settled(gap, position, (range){seed, seed})) continue;
    range own = {reach(gap, position, seed, part.low), reach(gap, position, seed, part.high)};
    if (own.high - own.low + 1 < least) continue;
    part = own;
    settles_any |= !is_settled(gap, position, (range){position->low, position->high});
  }
  return settles_any ? part : (range){1, 0};
}

interior interior_of(emitter *e, const idx *first, int lanes, const idx *extent, bool wanted) {
  interior self = {.e = e, .first = first, .unit = 1};
  if (!wanted || ix_is_constant(first) || e->scope->mask) return self;
  self.outer_settled = e->settled_tests;
  self.outer_atoms = e->atoms.count;
  self.is_open = self.splits = !ix_is_constant(extent);
  if (self.is_open) return self;
  if (ix_mod(e, first, ix(e, lanes)) == ix(e, 0)) self.unit = lanes;
  const idx *position = ix_div(e, first, ix(e, self.unit));
  position = ix_counter(e, ix_value(e, position, FRIT_I64), MAX(position->low, 0),
                        MIN(position->high, (extent->high - lanes) / self.unit));
  if (ix_is_constant(position)) return self;
  self.splits = true;
  self.position = position->terms[0].atom;
  self.outer_atoms = e->atoms.count;
  self.covered = self.position->low;
  self.first = ix_times(e, position, self.unit);
  return self;
}

static void begin_copy(interior *self, LLVMBasicBlockRef block) {
  LLVMPositionBuilderAtEnd(self->e->builder, block);
  open_scope(self->e, NULL);
}

static bool begin_general_copy(interior *self) {
  emitter *e = self->e;
  self->dispatch = LLVMGetInsertBlock(e->builder);
  self->anywhere = new_block(e);
  self->after = new_block(e);
  self->outer_tests = e->open_tests;
  e->open_tests = &self->tests;
  begin_copy(self, self->anywhere);
  return true;
}

/* Begins a copy that runs if `holds`, as it mostly does. */
static void begin_copy_if(interior *self, val holds) {
  enum { ODDS = 16 };
  emitter *e = self->e;
  LLVMBasicBlockRef inside = new_block(e);
  self->dispatch = new_block(e);
  set_odds(e, LLVMBuildCondBr(e->builder, holds.ref, inside, self->dispatch), ODDS, 1);
  begin_copy(self, inside);
}

static void begin_copy_for(interior *self, range part) {
  emitter *e = self->e;
  val position = self->position->value;
  val offset = v_bitcast(e, v_sub(e, position, v_int(e, FRIT_I64, part.low)), FRIT_U64);
  begin_copy_if(self, v_le(e, offset, v_int(e, FRIT_U64, part.high - part.low)));
  self->first = ix_times(e, ix_counter(e, position, part.low, part.high), self->unit);
  self->covered = part.high + 1;
}

/* ---- Along an axis of run-time length ---- */

/* A value far from both ends: every extent is huge, and every counter a few steps from the start.
 * A short counter that is a factor counts the parts of a cut, and is taken to be in the first. */
static double far_inside(const idx *a, bool is_factor) {
  const double few = 8, huge = 0x1p20;
  if (is_factor && !a->is_invariant && (double)a->high < 2 * few) return 0.5;
  double sum = (double)a->constant;
  for (int i = 0; i < a->count; i++) {
    const atom *term = a->terms[i].atom;
    double own = fmin((double)term->low / 2 + (double)term->high / 2, few);
    if (term->kind == ATOM_EXTENT) own = (double)ir_extent_typical(term->extent) * huge;
    if (term->left)
      own = term->kind == ATOM_PRODUCT
                ? far_inside(term->left, true) * far_inside(term->right, true)
                : far_inside(term->left, false) / fmax(far_inside(term->right, false), 1);
    sum += own * (double)a->terms[i].times;
  }
  return sum;
}

static bool is_known_before(const interior *self, const atom *term) {
  if (term->lanes > 1) return false;
  if (!term->left) return term->is_invariant || term->id < self->outer_atoms;
  const idx *parts[] = {term->left, term->right};
  for (size_t p = 0; p < 2; p++)
    for (int i = 0; i < parts[p]->count; i++)
      if (!is_known_before(self, parts[p]->terms[i].atom)) return false;
  return true;
}

/* The greatest or least that `gap` is within one run of the body; NULL if that has no bound. */
static const idx *extreme(const interior *self, const idx *gap, bool is_greatest) {
  const idx *worst = gap, *ends = ix(self->e, 0);
  for (int i = 0; i < gap->count; i++) {
    const atom *term = gap->terms[i].atom;
    if (is_known_before(self, term)) continue;
    int64_t times = gap->terms[i].times;
    bool is_high = (times > 0) == is_greatest;
    if (term->kind == ATOM_QUOTIENT && ix_is_constant(term->right)) {
      emitter *e = self->e;
      const idx *dividend = extreme(self, term->left, is_high);
      if (!dividend || dividend->low < 0) return NULL;
      const idx *part = ix_times(e, ix_div(e, dividend, term->right), times);
      ends = ix_add(e, ends, part);
      worst = ix_replace(e, worst, term, 0);
      continue;
    }
    int64_t bound = is_high ? term->high : term->low;
    if (bound >= INT32_MAX || bound <= INT32_MIN) return NULL;
    worst = ix_replace(self->e, worst, term, bound);
  }
  return ix_add(self->e, worst, ends);
}

/* Whether the body tests against a run-time extent. Even a loop of fixed length may, as in one part
 * of a fold that is cut. */
static bool tests_run_time_extent(const interior *self) {
  for (size_t i = 0; i < self->tests.gaps.count; i++)
    for (int t = 0; t < self->tests.gaps.items[i]->count; t++)
      if (self->tests.gaps.items[i]->terms[t].atom->kind == ATOM_EXTENT) return true;
  return false;
}

/* Conditions that `moving + still` is below 0. Of those that move alike with the innermost loop,
 * only the greatest is tested there. */
typedef struct margin {
  const idx *moving;
  val still;
} margin;
typedef RT_VECTOR(margin) margin_list;

static void add_margin(emitter *e, margin_list *list, const idx *negative) {
  const idx *still = negative;
  for (int i = 0; i < negative->count; i++) {
    const atom *term = negative->terms[i].atom;
    if (term->kind == ATOM_COUNTER && term->id >= e->scope->outer_atoms && !term->is_invariant)
      still = ix_replace(e, still, term, 0);
  }
  margin added = {ix_sub(e, negative, still), ix_value(e, still, FRIT_I64)};
  for (margin *old = list->items; old && old < list->items + list->count; old++) {
    if (old->moving != added.moving) continue;
    old->still = v_max(e, old->still, added.still);
    return;
  }
  (void)RT_PUSH(e->arena, list, added);
}

/* The copy is for where each test goes the way that it does far from both ends. */
static bool begin_open_copy(interior *self) {
  emitter *e = self->e;
  const settled_test *settled = self->outer_settled;
  val holds = v_int(e, FRIT_BOOL, true);
  margin_list margins = {0};
  open_scope(e, NULL);
  for (size_t i = 0; i < self->tests.gaps.count; i++) {
    const idx *gap = self->tests.gaps.items[i];
    bool is_less = far_inside(gap, false) < 0;
    const idx *worst = extreme(self, gap, is_less);
    if (!worst || (far_inside(worst, false) < 0) != is_less) continue;
    add_margin(e, &margins, is_less ? worst : ix_sub(e, ix(e, -1), worst));
    settled = rt_arena_copy(e->arena, &(settled_test){gap, is_less, settled}, 1, sizeof *settled);
  }
  for (size_t i = 0; i < margins.count; i++) {
    val still = margins.items[i].still;
    still.ref = LLVMBuildFreeze(e->builder, still.ref, ""); /* or LLVM works it out in the loop */
    val sum = v_add(e, ix_value(e, margins.items[i].moving, FRIT_I64), still);
    holds = v_and(e, holds, v_lt(e, sum, v_int(e, FRIT_I64, 0)));
  }
  close_scope(e);
  if (settled == self->outer_settled) return false;
  begin_copy_if(self, holds);
  e->settled_tests = settled;
  return true;
}

static range range_at(const interior *self, int seed_number) {
  const atom *position = self->position;
  int64_t seed = position->low + (position->high - position->low) * seed_eighths[seed_number] / 8;
  return seed >= self->covered ? range_around(self, seed) : (range){1, 0};
}

/* There is none where the tests also depend on an outer loop, as in the parts of an uneven cut. */
static bool has_fixed_range(const interior *self) {
  for (int i = 0; i < (int)COUNT_OF(seed_eighths); i++) {
    range part = range_at(self, i);
    if (part.low <= part.high) return true;
  }
  return false;
}

bool interior_next(interior *self) {
  emitter *e = self->e;
  if (!self->copies++) return !self->splits || begin_general_copy(self);
  if (!self->splits) return false;
  e->open_tests = self->outer_tests;
  e->settled_tests = self->outer_settled;
  close_scope(e);
  LLVMBuildBr(e->builder, self->after);
  LLVMPositionBuilderAtEnd(e->builder, self->dispatch);
  if (!self->seeds && !self->is_open)
    self->is_open = tests_run_time_extent(self) || !has_fixed_range(self);
  if (self->is_open && !self->seeds++ && begin_open_copy(self)) return true;
  while (!self->is_open && self->seeds < (int)COUNT_OF(seed_eighths)) {
    range part = range_at(self, self->seeds++);
    if (part.low > part.high) continue;
    begin_copy_for(self, part);
    return true;
  }
  LLVMBuildBr(e->builder, self->anywhere);
  LLVMPositionBuilderAtEnd(e->builder, self->after);
  return false;
}
