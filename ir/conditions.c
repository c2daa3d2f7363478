/* A function's run-time dimensions, and what it needs to hold of them. */
#include "ir/extent/formula.h"
#include "ir/ir.h"
#include "runtime/error.h"

#include <inttypes.h>

enum { MOST_CONDITIONS = 4096 };

bool ir_note_dimensions(ir_function *function, ir_extent extent) {
  const ir_formula *f = ir_formula_of(extent);
  if (!f) return true;
  if (f->operation != RT_DIMENSION)
    return ir_note_dimensions(function, f->left) && ir_note_dimensions(function, f->right);
  return ir_extents_has(ir_dimensions(function), extent) ||
         RT_PUSH(&function->arena, &function->dimensions, extent);
}

bool ir_note_condition(ir_function *function, ir_condition added) {
  for (size_t i = function->conditions.count; i-- > 0;) {
    ir_condition old = function->conditions.items[i];
    if (ir_extent_equal(old.lesser, added.lesser) && ir_extent_equal(old.greater, added.greater) &&
        old.is_equality == added.is_equality)
      return true;
  }
  if (function->conditions.count == MOST_CONDITIONS)
    return ir_fail(function, FRIT_ERROR_LIMIT, added.who,
                   "a computation puts at most %d conditions on its run-time dimensions",
                   MOST_CONDITIONS);
  return RT_PUSH(&function->arena, &function->conditions, added) ||
         rt_fail_memory(&function->error);
}

bool ir_fail_formula(ir_function *function, const char *who) {
  return ir_fail(function, FRIT_ERROR_LIMIT, who,
                 "an extent is too large, or its formula has over %d terms or %d symbols",
                 IR_MOST_TERMS, IR_MOST_SYMBOLS);
}

bool ir_require(ir_function *function, const char *who, ir_extent lesser, ir_extent greater,
                bool is_equality) {
  if (!ir_extent_is_valid(lesser) || !ir_extent_is_valid(greater))
    return ir_fail_formula(function, who);
  if (is_equality ? ir_extent_equal(lesser, greater) : ir_surely_at_most(lesser, greater))
    return true;
  if (ir_surely_at_most(ir_plus(greater, 1), lesser) ||
      (is_equality && ir_surely_at_most(ir_plus(lesser, 1), greater)))
    return false;
  return ir_note_condition(function,
                           (ir_condition){lesser, greater, is_equality, who, ir_here(function)});
}

void ir_print_condition(rt_text *text, ir_condition condition) {
  rt_print(text, "%s", condition.who);
  if (condition.location.file)
    rt_print(text, " at %s:%" PRIu32, condition.location.file, condition.location.line);
  bool leads = !ir_is_runtime(condition.greater) ||
               (condition.is_equality && ir_is_runtime(condition.lesser));
  rt_print(text, " needs %s %s %s",
           ir_extent_text(leads ? condition.lesser : condition.greater).text,
           condition.is_equality ? "=="
           : leads               ? "<="
                                 : ">=",
           ir_extent_text(leads ? condition.greater : condition.lesser).text);
}

bool ir_check_conditions(const ir_function *function, const int64_t *sizes, frit_error **error) {
  for (size_t i = 0; i < function->conditions.count; i++) {
    ir_condition condition = function->conditions.items[i];
    int64_t lesser = ir_evaluate(condition.lesser, ir_dimensions(function), sizes);
    int64_t greater = ir_evaluate(condition.greater, ir_dimensions(function), sizes);
    if (condition.is_equality ? lesser == greater : lesser <= greater) continue;
    rt_text message = {0};
    ir_print_condition(&message, condition);
    return rt_fail_with(error, FRIT_ERROR_SHAPE, &message);
  }
  return true;
}
