/* Turning indices into code. */
#include "ir/extent/formula.h"
#include "lower/emit/index.h"
#include "lower/emit/interior.h"

frit_type ix_type(const emitter *e, const idx *a) {
  return (a->lanes > 1 || e->team) && a->low > INT32_MIN && a->high < INT32_MAX ? FRIT_I32
                                                                                : FRIT_I64;
}

static val derived_value(emitter *e, const atom *derived) {
  const idx *a = derived->left, *b = derived->right;
  if (derived->kind == ATOM_PRODUCT) {
    bool is_narrow = e->team && derived->low > INT32_MIN && derived->high < INT32_MAX;
    val left = ix_value(e, a, is_narrow ? FRIT_I32 : FRIT_I64);
    return v_mul(e, left, ix_value(e, b, left.type));
  }
  frit_type type = ix_type(e, a) == FRIT_I32 && b->high <= INT32_MAX ? FRIT_U32 : FRIT_U64;
  val dividend = ix_value(e, a, type), divisor = ix_value(e, b, type);
  /* An empty axis has no position that is used, but one may be computed under a mask. */
  return v_div(e, dividend, b->low < 1 ? v_max(e, divisor, v_int(e, type, 1)) : divisor);
}

static val factor_value(emitter *e, ir_extent extent) {
  const ir_formula *f = ir_formula_of(extent);
  if (f->operation == RT_DIMENSION) {
    int position = ir_extents_find(e->dimensions, ir_is_runtime(f->left) ? f->left : extent);
    return (val){e->dimension_sizes[position], NULL, FRIT_I64};
  }
  val a = ix_value(e, ix_extent(e, f->left), FRIT_I64),
      b = ix_value(e, ix_extent(e, f->right), FRIT_I64);
  if (f->operation != RT_QUOTIENT) return (f->operation == RT_MINIMUM ? v_min : v_max)(e, a, b);
  /* For a negative a, a / b rounded down is ~(~a / b). */
  val zero = v_int(e, FRIT_I64, 0),
      flip = v_select(e, v_lt(e, a, zero), v_int(e, FRIT_I64, -1), zero);
  if (ir_extent_least(f->left) >= 0) flip = zero;
  val divisor = v_bitcast(e, v_max(e, b, v_int(e, FRIT_I64, 1)), FRIT_U64);
  val quotient =
      v_bitcast(e, v_div(e, v_bitcast(e, v_xor(e, a, flip), FRIT_U64), divisor), FRIT_I64);
  return v_select(e, v_gt(e, b, zero), v_xor(e, quotient, flip), zero);
}

static val atom_value(emitter *e, atom *wanted) {
  if (wanted->kind == ATOM_LANE) {
    double numbers[V_MAX_LANES];
    for (int i = 0; i < wanted->lanes; i++) numbers[i] = i;
    return v_table(e, FRIT_I32, numbers, wanted->lanes);
  }
  bool is_given = !wanted->left && wanted->kind != ATOM_EXTENT;
  if (is_given || (wanted->computed_in && (wanted->is_invariant || !wanted->computed_in->closed)))
    return wanted->value;
  LLVMBuilderRef builder = e->builder;
  if (wanted->is_invariant) e->builder = e->prologue;
  wanted->value = wanted->left ? derived_value(e, wanted) : factor_value(e, wanted->extent);
  wanted->computed_in = e->scope;
  e->builder = builder;
  return wanted->value;
}

val ix_value(emitter *e, const idx *a, frit_type type) {
  val total = {0};
  /* What the lanes share is summed first, in scalars, and the constant last, for address modes. */
  for (int varying = 0; varying < 2; varying++)
    for (int i = 0; i < a->count; i++) {
      if ((a->terms[i].atom->lanes > 1) != varying) continue;
      val term = v_convert(e, atom_value(e, a->terms[i].atom), type);
      if (a->terms[i].times != 1) term = v_mul(e, term, v_int(e, type, a->terms[i].times));
      total = total.ref ? v_add(e, total, term) : term;
    }
  val constant = v_int(e, type, a->constant);
  if (!total.ref) return constant;
  return a->constant ? v_add(e, total, constant) : total;
}

const idx *ix_within(emitter *e, const idx *a, int64_t low, int64_t high) {
  return ix_counter(e, ix_value(e, a, e->team && high < INT32_MAX ? FRIT_I32 : FRIT_I64), low,
                    high);
}

typedef val comparison(emitter *e, val a, val b);

static val compare_gap(emitter *e, comparison *compare, const idx *gap) {
  frit_type type = ix_type(e, gap);
  const idx *rest = ix_plus(e, gap, -gap->constant);
  if (ix_type(e, rest) != type || gap->constant <= INT32_MIN || gap->constant >= INT32_MAX)
    type = FRIT_I64;
  return compare(e, ix_value(e, rest, type), v_int(e, type, -gap->constant));
}

bool ix_settles_less(emitter *e, const idx *a, const idx *b, bool *is_less) {
  const idx *gap = ix_sub(e, a, b);
  *is_less = gap->high < 0;
  if (gap->high < 0 || gap->low >= 0) return true;
  for (const settled_test *test = e->settled_tests; test; test = test->next) {
    *is_less = test->is_less;
    if (test->gap == gap) return true;
  }
  if (e->open_tests) (void)RT_PUSH(e->arena, &e->open_tests->gaps, gap);
  return false;
}

val ix_less(emitter *e, const idx *a, const idx *b) {
  bool is_less = false;
  if (ix_settles_less(e, a, b, &is_less)) return v_int(e, FRIT_BOOL, is_less);
  return compare_gap(e, v_lt, ix_sub(e, a, b));
}

val ix_equal(emitter *e, const idx *a, const idx *b) {
  const idx *gap = ix_sub(e, a, b);
  if (a == b || gap->high < 0 || gap->low > 0) return v_int(e, FRIT_BOOL, a == b);
  return compare_gap(e, v_eq, gap);
}
