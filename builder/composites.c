/* The composites, made from their table. */
#include "builder/composites.h"

#define A IR_ATTR
#define RETURN_ONE(builder, call) builder_return(builder, (frit_ops){&(frit_op){call}, 1})
#define RETURN_ELEMENTWISE RETURN_ONE
#define RETURN_MANY(builder, call) call
enum {
  VARIADIC = IR_VARIADIC,
  BROADCASTS_ONE = 0,
  BROADCASTS_MANY = 0,
  BROADCASTS_ELEMENTWISE = 1
};

#define COMPOSITE(name, arity, results, types, batching, derivative, attrs)                        \
  static void expand_##name(const ops_use *use) {                                                  \
    RETURN_##results(use->builder, ops_expand_##name(use));                                        \
  }                                                                                                \
  const composite ops_##name = {                                                                   \
      {OP_CALL, #name, arity, IR_CLASS_CALL, IR_##types, (attrs) | IR_ATTR(expansion)},            \
      COMPOSITE_##name,                                                                            \
      expand_##name,                                                                               \
      BROADCASTS_##results};
#include "builder/composites.def"

const composite *const all_composites[COMPOSITE_COUNT] = {
#define COMPOSITE(name, ...) &ops_##name,
#include "builder/composites.def"
};

static const composite *const complex_forms[OP_COUNT] = {
#define COMPOSITE(...)
#define COMPLEX_FORM(code, name, ...) [OP_##code] = &ops_##name,
#include "builder/composites.def"
};

static const ir_op *const real_forms[COMPOSITE_COUNT] = {
#define COMPOSITE(...)
#define COMPLEX_FORM(code, name, ...) [COMPOSITE_##name] = &ir_ops[OP_##code],
#include "builder/composites.def"
};

const ir_op *composite_complex_form(const ir_op *op) {
  return complex_forms[op->code] ? &complex_forms[op->code]->op : op;
}

const ir_op *composite_real_form(const ir_op *op) {
  const composite *form = composite_of(op);
  return form && real_forms[form->id] ? real_forms[form->id] : op;
}
