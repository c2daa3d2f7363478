/* Symbolic shapes: which run-time dimension each `?` is, and the assertions made about them. */
#include "builder/stablehlo/translate.h"

#include <frit/control.h>
#include <inttypes.h>
#include <stdio.h>

static hlo_unknown *root_of(const hlo_reader *reader, size_t index) {
  hlo_unknown *unknowns = reader->unknowns.items;
  while (unknowns[index].parent != index) index = unknowns[index].parent;
  return &unknowns[index];
}

ir_shape hlo_bind_unknowns(const hlo_frame *f, size_t argument, ir_shape declared, size_t *next) {
  hlo_reader *reader = f->reader;
  ir_extent *dims = rt_arena_copy(f->arena, declared.dims.items, declared.dims.count, sizeof *dims);
  for (size_t axis = 0; axis < declared.dims.count; axis++) {
    if (!ir_extent_equal(dims[axis], HLO_DYNAMIC)) continue;
    size_t index = (*next)++;
    if (index == HLO_MAX_UNKNOWNS)
      hlo_fail(reader->module, f->function->location, FRIT_ERROR_LIMIT,
               "the arguments have more than %d dynamic extents", HLO_MAX_UNKNOWNS);
    if (index == reader->unknowns.count)
      RT_PUSH(f->arena, &reader->unknowns, (hlo_unknown){.parent = index});
    /* A root comes before the rest of its tree. */
    hlo_unknown *own = &reader->unknowns.items[index], *root = root_of(reader, index);
    char fallback[64];
    (void)snprintf(fallback, sizeof fallback, "arg%zu_%zu", argument, axis);
    own->extent =
        own == root
            ? ir_extent_from_api(frit_dimension(f->builder, own->name ? own->name : fallback))
            : root->extent;
    dims[axis] = own->extent;
  }
  declared.dims.items = dims;
  return declared;
}

/* The root of the unknown that has `extent`, or NULL. */
static hlo_unknown *unknown_with(const hlo_frame *f, ir_extent extent) {
  for (size_t i = 0; i < f->reader->unknowns.count; i++)
    if (ir_extent_equal(f->reader->unknowns.items[i].extent, extent)) return root_of(f->reader, i);
  return NULL;
}

/* The root of the unknown that a scalar is exactly, or NULL. */
static hlo_unknown *unknown_of(const hlo_frame *f, const hlo_value *value) {
  if (!value->terms || ir_rank(value->op) || value->terms->kind != HLO_KNOWN) return NULL;
  return unknown_with(f, value->terms->value);
}

void hlo_learn_names(const hlo_frame *f, const hlo_function *callee) {
  const hlo_attr *list = callee->argument_attrs;
  const hlo_attr *attrs = list && list->kind == HLO_LIST ? list->first : NULL;
  for (size_t i = 0; attrs && i < f->operands.count; i++, attrs = attrs->next) {
    const hlo_attr *name = hlo_find_attr(attrs, "jax.global_constant");
    if (!name || name->kind != HLO_TEXT || !name->text.length) continue;
    hlo_unknown *unknown = unknown_of(f, hlo_input(f, f->op, i));
    if (!unknown || unknown->name) continue;
    unknown->name = rt_arena_string(f->arena, name->text.start, name->text.length);
    f->reader->has_learnt = true;
  }
}

/* Merges two unknowns if the current assertion says that they are equal. */
static void learn_equality(const hlo_frame *f) {
  const hlo_op *test = hlo_input(f, f->op, 0)->source;
  if (!f->is_entry || !test || strcmp(test->rule->name, "stablehlo.compare") != 0 ||
      ir_code(hlo_operand(f, 0)) != OP_EQUAL)
    return;
  hlo_unknown *a = unknown_of(f, hlo_input(f, test, 0)), *b = unknown_of(f, hlo_input(f, test, 1));
  if (!a || !b || a == b) return;
  (a < b ? b : a)->parent = (a < b ? a : b)->parent;
  f->reader->has_learnt = true;
}

/* Fails with `message`, in which {0} stands for the operand after the predicate, and so on. */
static _Noreturn void fail_assertion(const hlo_frame *f, const char *message) {
  RT_VECTOR(char) text = {0};
  for (const char *at = message; *at; at++) {
    size_t operand =
        at[0] == '{' && at[1] >= '0' && at[1] <= '9' && at[2] == '}' ? at[1] - '0' + 1 : 0;
    const hlo_term *term =
        operand && operand < f->operands.count ? hlo_input(f, f->op, operand)->terms : NULL;
    char piece[24] = {*at};
    if (term && hlo_is_number(*term)) {
      (void)snprintf(piece, sizeof piece, "%" PRId64, ir_fixed_size(term->value));
      at += 2;
    }
    for (const char *c = piece; *c; c++) RT_PUSH(f->arena, &text, *c);
  }
  RT_PUSH(f->arena, &text, '\0');
  hlo_reject(f, FRIT_ERROR_SHAPE, "%s", text.items);
}

/* Makes the run fail with `message` unless the first of `operands` holds. */
static void assert_at_run(const hlo_frame *f, const char *message, frit_ops operands) {
  frit_effect(f->builder, "frit_assert", message, operands, &(frit_shape){.type = FRIT_BOOL},
              &(frit_op){0}, 1);
}

static void shape_assertion(hlo_frame *f) {
  hlo_need_operands(f, 1);
  frit_op *operands = RT_NEW(f->arena, frit_op, f->operands.count);
  for (size_t i = 0; i < f->operands.count; i++) {
    frit_op x = hlo_operand(f, i);
    if (ir_rank(x) || !ir_type_in(x->shape.type, i ? IR_INTEGER : IR_BOOL))
      hlo_reject(f, FRIT_ERROR_SHAPE, "needs a bool and then integers, all scalars, got %s",
                 ir_shape_text(x->shape).text);
    operands[i] = i ? compose_as(x, FRIT_I64) : x;
  }
  hlo_span text = hlo_text(f, "error_message");
  const char *message = rt_arena_string(f->arena, text.start, text.length);
  const hlo_term *holds = hlo_input(f, f->op, 0)->terms;
  if (holds && hlo_is_number(*holds)) {
    if (ir_extent_is(holds->value, 0)) fail_assertion(f, message);
    return;
  }
  learn_equality(f);
  assert_at_run(f, message, (frit_ops){operands, f->operands.count});
}

#define TOO_LARGE "StableHLO's sizes have 32 bits, so it may be at most 2147483647"

void hlo_assert_sizes_fit(const hlo_frame *f) {
  for (size_t i = 0; i < f->reader->unknowns.count; i++) {
    const hlo_unknown *unknown = &f->reader->unknowns.items[i];
    if (unknown->parent != i || !unknown->is_measured) continue;
    char message[256];
    (void)snprintf(message, sizeof message, "the dimension '%.100s' is {0}, but " TOO_LARGE,
                   frit_dimension_name(ir_extent_to_api(unknown->extent)));
    frit_op size = compose_size(f->builder, IR_EXTENTS(unknown->extent));
    assert_at_run(f, message,
                  FRIT_OPS(frit_less_equal(size, frit_scalar_like(size, INT32_MAX)), size));
  }
}

static void get_dimension_size(hlo_frame *f) {
  frit_op x = hlo_operand(f, 0);
  int64_t axis = hlo_axis(f, "dimension|dim");
  hlo_value *value = hlo_give(f, frit_convert(frit_dimension_size(x, axis), FRIT_I32));
  ir_extent extent = ir_extent_of(x, axis);
  hlo_term term = hlo_known(extent);
  for (size_t i = 0; ir_is_runtime(extent) && i < f->reader->unknowns.count; i++) {
    if (!ir_depends_on(extent, f->reader->unknowns.items[i].extent)) continue;
    f->reader->has_learnt |= !root_of(f->reader, i)->is_measured;
    root_of(f->reader, i)->is_measured = true;
  }
  if (ir_extent_or(extent, 0) > INT32_MAX)
    hlo_reject(f, FRIT_ERROR_LIMIT, "axis %" PRId64 " of %s is too long: " TOO_LARGE, axis,
               ir_shape_text(x->shape).text);
  value->terms = rt_arena_copy(f->arena, &term, 1, sizeof term);
}

frit_op hlo_conformed(frit_op x, ir_extents dims) {
  ir_extent_list own = ir_extents_join(x->shape.dims, IR_SCALAR);
  for (size_t axis = 0; axis < own.count && own.count == dims.count; axis++) {
    ir_extent wanted = dims.items[axis];
    /* Two plain dimensions are left apart: the program may go on to say that they are one. */
    bool has_formula = (ir_is_runtime(own.items[axis]) && !ir_dimension_name(own.items[axis])) ||
                       (ir_is_runtime(wanted) && !ir_dimension_name(wanted));
    if (!has_formula || ir_extent_equal(wanted, HLO_DYNAMIC)) continue;
    x = compose_with_extent(x, (int64_t)axis, wanted);
  }
  return x;
}

ir_extents hlo_result_dims(const hlo_frame *f, size_t result) {
  ir_shape declared = hlo_declared(f, result);
  if (ir_extents_fixed(declared.dims)) return declared.dims;
  /* A custom call's shape operands lie past those that its rule sees. */
  size_t operand =
      f->rule->variant == HLO_SHAPE_LAST ? f->operands.count - 1 : f->operands.count + result;
  if (operand >= f->op->operands.count)
    hlo_reject(f, FRIT_ERROR_PARSE, "needs a static result, got %s", ir_shape_text(declared).text);
  return hlo_extents(f, hlo_input(f, f->op, operand));
}

const hlo_rule hlo_dimension_rules[] = {
    HLO_RULE("stablehlo.get_dimension_size", get_dimension_size, 1),
    HLO_RULE("@shape_assertion", shape_assertion, HLO_ANY_COUNT),
    {0},
};
