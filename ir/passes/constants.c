/* Folding nodes whose operands are all known, by running the interpreter on them.
 *
 * Only ops with one right answer are folded. The interpreter takes its maths functions from the C
 * library, whose last bit can differ from compiled code's, and then an element would depend on
 * whether its array was small enough to fold. */
#include "ir/interpret.h"
#include "ir/passes/simplify.h"

#include <string.h>

/* Larger arrays are quicker to compute in a kernel than to interpret and to load. */
enum { MOST_ELEMENTS = 256, LARGEST_ELEMENT = 16 };

bool is_small_array(const ir_value *value) {
  return ir_extents_fixed(value->shape.dims) &&
         ir_element_count(value->shape.dims) <= MOST_ELEMENTS;
}

/* A constant, with a single element if all are the same. */
static ir_value *constant_of(rewriter *r, ir_shape shape, const unsigned char *bytes, size_t size) {
  size_t element = frit_type_size(shape.type);
  bool all_same = memcmp(bytes, bytes + element, size - element) == 0;
  return rewrite_constant(r, shape, bytes, all_same ? element : size);
}

static bool has_one_answer(const ir_node *node) {
  ir_opcode code = node->op->code;
  frit_type type = ir_operand(node, 0)->shape.type;
  if (code == OP_ABS) return !ir_type_in(type, IR_COMPLEX);
  return node->op->class != IR_CLASS_MATH || code == OP_SQRT || code == OP_REMAINDER ||
         ir_type_in(type, IR_INTEGER);
}

/* An elementwise node on splats, as one element that is computed at run time and broadcast. */
static ir_value *compute_once(rewriter *r, const ir_node *node) {
  ir_value **scalars = RT_NEW(r->arena, ir_value *, node->operands.count);
  for (size_t i = 0; i < node->operands.count; i++) {
    const ir_value *splat = ir_operand(node, i);
    frit_type type = splat->shape.type;
    scalars[i] = rewrite_constant(r, (ir_shape){.type = type}, ir_splat_element(splat),
                                  frit_type_size(type));
  }
  frit_ops operands = {scalars, node->operands.count};
  return spread_scalar(r, rewrite_op(r, node->op->code, operands, node->attrs),
                       node->results->shape.dims);
}

/* With `as_scalars`, computes just one element of an elementwise node on splats. */
static ir_value *interpret(rewriter *r, const ir_node *node, bool as_scalars) {
  ir_function *alone = rewrite_scratch_function(r);
  ir_value **operands = RT_NEW(r->arena, ir_value *, node->operands.count);
  for (size_t i = 0; i < node->operands.count; i++) {
    const ir_node *source = ir_operand(node, i)->node;
    ir_attrs attrs = *source->attrs;
    if (as_scalars) attrs.dims = IR_SCALAR;
    operands[i] = ir_emit(alone, source->op->code, (frit_ops){0}, &attrs);
  }
  ir_value *result =
      ir_emit(alone, node->op->code, (frit_ops){operands, node->operands.count}, node->attrs);
  alone->results = (frit_ops){&result, 1};
  _Alignas(LARGEST_ELEMENT) unsigned char bytes[MOST_ELEMENTS * LARGEST_ELEMENT];
  if (!alone->error) ir_interpret(alone, NULL, NULL, (void *[]){bytes}, &alone->error);
  alone->results = (frit_ops){0};
  rewrite_check(r, alone);
  size_t size = (size_t)ir_element_count(result->shape.dims) * frit_type_size(result->shape.type);
  return constant_of(r, node->results->shape, bytes, size);
}

static ir_value *simplify_source(rewriter *r, const ir_node *node) {
  ir_shape shape = node->results->shape;
  const ir_attrs *attrs = node->attrs;
  if (node->op->code == OP_SIZE && ir_extents_fixed(attrs->dims))
    return rewrite_number(r, shape, (double)ir_element_count(attrs->dims));
  if (node->op->code == OP_IOTA && ir_extent_is(shape.dims.items[attrs->axis], 1))
    return rewrite_number(r, shape, 0);
  if (node->op->code != OP_CONSTANT || ir_splat_element(node->results)) return NULL;
  size_t element = frit_type_size(shape.type);
  const ir_blob *blob = attrs->value;
  if (memcmp(blob->bytes, blob->bytes + element, blob->size - element) != 0) return NULL;
  return rewrite_constant(r, shape, blob->bytes, element);
}

ir_value *simplify_constant(rewriter *r, const ir_node *node) {
  ir_class class = node->op->class;
  if (class == IR_CLASS_SOURCE) return simplify_source(r, node);
  bool splats = true, small = is_small_array(node->results);
  for (size_t i = 0; i < node->operands.count; i++) {
    const ir_value *operand = ir_operand(node, i);
    if (ir_code(operand) != OP_CONSTANT && ir_code(operand) != OP_IOTA) return NULL;
    splats &= ir_splat_element(operand) != NULL;
    small &= is_small_array(operand);
  }
  if (splats && class == IR_CLASS_VIEW) {
    const ir_blob *blob = ir_operand(node, 0)->node->attrs->value;
    return rewrite_constant(r, node->results->shape, blob->bytes, blob->size);
  }
  if (!has_one_answer(node)) return splats && ir_rank(node->results) ? compute_once(r, node) : NULL;
  if (splats && ir_is_elementwise(node->op)) return interpret(r, node, true);
  bool simple = ir_is_elementwise(node->op) || class == IR_CLASS_VIEW || class == IR_CLASS_INDEXING;
  return small && simple ? interpret(r, node, false) : NULL;
}
