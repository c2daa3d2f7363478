/* Writing a formula, with no more brackets than it needs: "2*n+(m+1)/2-1". */
#include "ir/extent/formula.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct writer {
  ir_put_fn *put;
  void *context;
} writer;

static void put_mark(const writer *w, const char *mark) { w->put(w->context, mark, false); }

static void put_number(const writer *w, int64_t number) {
  char digits[24];
  (void)snprintf(digits, sizeof digits, "%" PRId64, number);
  put_mark(w, digits);
}

static void put_any(const writer *w, ir_extent extent);

/* In brackets, if its operation is from `loosest` to `tightest`. */
static void put_operand(const writer *w, ir_extent extent, rt_operation loosest,
                        rt_operation tightest) {
  const ir_formula *f = ir_formula_of(extent);
  bool has_brackets = f && f->operation >= loosest && f->operation <= tightest;
  if (has_brackets) put_mark(w, "(");
  put_any(w, extent);
  if (has_brackets) put_mark(w, ")");
}

static void put_factor(const writer *w, ir_extent extent) {
  put_operand(w, extent, RT_QUOTIENT, RT_QUOTIENT);
}

/* The terms that are added come first. */
static void put_sum(const writer *w, ir_extent extent) {
  ir_polynomial sum = ir_polynomial_of(extent);
  bool has_begun = false;
  for (int sign = 1; sign >= -1; sign -= 2)
    for (int i = 0; i <= sum.count; i++) {
      int64_t size = sign * (i < sum.count ? sum.terms[i].times : sum.number);
      if (size <= 0) continue;
      if (has_begun || sign < 0) put_mark(w, sign < 0 ? "-" : "+");
      if (size != 1 || i == sum.count) put_number(w, size);
      if (size != 1 && i < sum.count) put_mark(w, "*");
      if (i < sum.count)
        (size != 1 || (sign < 0 && !has_begun) ? put_factor : put_any)(w, sum.terms[i].factors);
      has_begun = true;
    }
}

static void put_any(const writer *w, ir_extent extent) {
  const ir_formula *f = ir_formula_of(extent);
  if (!f && ir_is_runtime(extent)) {
    put_mark(w, "?");
  } else if (!f) {
    put_number(w, extent.handle);
  } else if (f->operation == RT_DIMENSION) {
    w->put(w->context, f->name, true);
  } else if (f->operation == RT_SUM || (f->operation == RT_PRODUCT && !ir_is_runtime(f->left))) {
    put_sum(w, extent);
  } else if (f->operation == RT_PRODUCT) {
    put_factor(w, f->left);
    put_mark(w, "*");
    put_factor(w, f->right);
  } else if (f->operation == RT_QUOTIENT) {
    put_operand(w, f->left, RT_SUM, RT_PRODUCT);
    put_mark(w, "/");
    put_operand(w, f->right, RT_SUM, RT_QUOTIENT);
  } else {
    put_mark(w, f->operation == RT_MINIMUM ? "min(" : "max(");
    put_any(w, f->left);
    put_mark(w, ",");
    put_any(w, f->right);
    put_mark(w, ")");
  }
}

void ir_write_extent(ir_extent extent, ir_put_fn *put, void *context) {
  put_any(&(writer){put, context}, extent);
}
