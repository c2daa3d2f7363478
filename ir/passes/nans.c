/* Asserting, after each op as it was recorded, that it made no NaN from operands that have none.
 * A composite is one op, since its expansion may make NaNs that it then selects away. */
#include "ir/passes.h"
#include "ir/print/literal.h"
#include "ir/program.h"
#include "runtime/error.h"

typedef struct checker {
  rt_arena arena;
  ir_program program;
  ir_function **checked; /* by position in the program, once it has been needed */
  ir_function *either;   /* the body of `any` */
} checker;

static ir_value *apply(ir_function *f, ir_opcode code, frit_ops operands) {
  return ir_emit(f, code, operands, NULL);
}

static ir_value *no(ir_function *f, ir_extents dims) {
  return ir_splat(f, FRIT_BOOL, dims, &(bool){false});
}

static ir_value *is_nan(ir_function *f, ir_value *x) {
  if (!ir_type_in(x->shape.type, IR_COMPLEX)) return apply(f, OP_NOT_EQUAL, FRIT_OPS(x, x));
  ir_value *real = is_nan(f, apply(f, OP_REAL, FRIT_OPS(x)));
  ir_value *imaginary = is_nan(f, apply(f, OP_IMAG, FRIT_OPS(x)));
  return apply(f, OP_OR, FRIT_OPS(real, imaginary));
}

/* Where one of `values` has a NaN: element by element, or else anywhere. */
static ir_value *find_nans(const checker *c, ir_function *f, frit_ops values, bool by_element) {
  ir_value *found = no(f, by_element ? values.items[0]->shape.dims : IR_SCALAR);
  for (size_t i = 0; i < values.count; i++) {
    if (!ir_type_in(values.items[i]->shape.type, IR_INEXACT)) continue;
    ir_value *nans = is_nan(f, values.items[i]), *none = no(f, IR_SCALAR);
    ir_list axes = ir_list_range(0, ir_rank(nans));
    if (!by_element)
      nans = ir_emit(f, OP_REDUCE, FRIT_OPS(nans, none),
                     &(ir_attrs){.axes = ir_view(&axes), .body = c->either});
    found = apply(f, OP_OR, FRIT_OPS(found, nans));
  }
  return found;
}

static void check_result(const checker *c, ir_function *f, ir_value *result) {
  const ir_node *node = result->node;
  bool by_element = ir_is_elementwise(node->op);
  rt_text message = {0};
  rt_print(&message, "%s", node->op->name);
  if (node->location.name) {
    rt_print(&message, " (");
    ir_print_escaped(&message, node->location.name);
    rt_print(&message, ")");
  }
  rt_print(&message, " made a NaN in %s, from operands that have none",
           ir_shape_text(result->shape).text);
  if (message.failed) rt_fail_memory(&f->error);
  ir_value *is_clean = apply(f, OP_NOT, FRIT_OPS(find_nans(c, f, FRIT_OPS(result), by_element)));
  ir_value *was_given = find_nans(c, f, node->operands, by_element);
  ir_value *holds = apply(f, OP_OR, FRIT_OPS(is_clean, was_given));
  ir_emit(f, OP_ASSERT, FRIT_OPS(holds), &(ir_attrs){.message = message.bytes});
  rt_release(message.bytes);
}

static const ir_function *checked(checker *c, const ir_function *function, frit_error **error);

/* Has a loop, branch or call run checked code. False for any other op. */
static bool check_inside(checker *c, const ir_op *op, ir_attrs *attrs, frit_error **error) {
  if (op->code == OP_WHILE) {
    attrs->body = checked(c, attrs->body, error);
  } else if (op->code == OP_CASE) {
    const ir_function **branches = RT_NEW(&c->arena, const ir_function *, attrs->branches.count);
    if (!branches) return rt_fail_memory(error);
    for (size_t i = 0; i < attrs->branches.count; i++)
      branches[i] = checked(c, attrs->branches.items[i], error);
    attrs->branches.items = branches;
  } else if (op->code == OP_CALL && !ir_is_self_contained(op)) {
    attrs->expansion = checked(c, attrs->expansion, error);
  } else {
    return false;
  }
  return true;
}

static void copy_checked(checker *c, ir_function *f, ir_node node, ir_value **map) {
  ir_attrs attrs = *node.attrs;
  ir_class class = node.op->class;
  bool computes = !check_inside(c, node.op, &attrs, &f->error) &&
                  (ir_is_elementwise(node.op) || !ir_class_is_pointwise(class));
  node.attrs = &attrs;
  ir_copy_node(f, &node, map);
  for (size_t i = 0; computes && i < node.result_count && !f->error; i++)
    if (ir_type_in(node.results[i].shape.type, IR_INEXACT))
      check_result(c, f, map[node.results[i].id]);
}

static const ir_function *checked(checker *c, const ir_function *function, frit_error **error) {
  ir_function **made = &c->checked[ir_program_position(&c->program, function)];
  if (*made) return *made;
  ir_value **map = RT_NEW(&c->arena, ir_value *, function->value_count + function->results.count);
  ir_function *f = map ? ir_function_new(function->name) : NULL;
  if (!f) return ir_finish(NULL, (frit_ops){0}, error);
  for (size_t n = 0; n < function->nodes.count && !f->error; n++)
    copy_checked(c, f, *function->nodes.items[n], map);
  ir_value **results = map + function->value_count;
  for (size_t i = 0; i < function->results.count; i++)
    results[i] = map[function->results.items[i]->id];
  return *made = ir_finish(f, (frit_ops){results, function->results.count}, error);
}

static ir_function *make_either(frit_error **error) {
  ir_function *f = ir_function_new("or");
  if (!f) return ir_finish(NULL, (frit_ops){0}, error);
  ir_value *a = ir_parameter(f, NULL, (ir_shape){.type = FRIT_BOOL});
  ir_value *b = ir_parameter(f, NULL, a->shape);
  return ir_finish(f, FRIT_OPS(apply(f, OP_OR, FRIT_OPS(a, b))), error);
}

ir_function *ir_check_nans(const ir_function *function, frit_error **error) {
  checker c = {.either = make_either(error)};
  if (c.either && ir_program_collect(&c.program, function, &c.arena))
    c.checked = RT_NEW(&c.arena, ir_function *, c.program.functions.count);
  if (!c.checked) rt_fail_memory(error);
  ir_function *whole = c.checked ? ir_retain(checked(&c, function, error)) : NULL;
  for (size_t i = 0; c.checked && i < c.program.functions.count; i++) ir_release(c.checked[i]);
  ir_release(c.either);
  rt_arena_release(&c.arena);
  return whole;
}
