/* The optimiser: the rewriter, run with the simplifier's rules. */
#include "ir/passes.h"

#include "ir/passes/simplify.h"
#include "ir/program.h"

static ir_value *iota(rewriter *r, ir_extents dims, int from_end) {
  return rewrite_op(
      r, OP_IOTA, (frit_ops){0},
      &(ir_attrs){.type = FRIT_I32, .dims = dims, .axis = (int64_t)dims.count - from_end});
}

static ir_value *identity_matrix(rewriter *r, ir_shape shape) {
  ir_value *diagonal =
      rewrite_op(r, OP_EQUAL, FRIT_OPS(iota(r, shape.dims, 2), iota(r, shape.dims, 1)), NULL);
  return rewrite_op(r, OP_CONVERT, FRIT_OPS(diagonal), &(ir_attrs){.type = shape.type});
}

/* A result that has elements, of a node whose last operand has none. */
static ir_value *from_nothing(rewriter *r, const ir_node *node, size_t i) {
  ir_shape shape = node->results[i].shape;
  switch (node->op->code) {
  case OP_DOT_GENERAL: return rewrite_number(r, shape, 0);
  case OP_SCATTER: return ir_operand(node, i);
  case OP_LU: return iota(r, shape.dims, 1);
  case OP_HOUSEHOLDER_PRODUCT:
  case OP_SVD: return identity_matrix(r, shape);
  default: return NULL;
  }
}

static ir_value *simplify_result(rewriter *r, const ir_node *node, size_t i) {
  const ir_value *result = &node->results[i];
  size_t count = node->operands.count;
  if (ir_is_empty(result))
    return ir_splat_element(result) ? NULL : rewrite_number(r, result->shape, 0);
  if (node->op->code == OP_REDUCE && ir_is_empty(ir_operand(node, 0)))
    return spread_scalar(r, ir_operand(node, count / 2 + i), result->shape.dims);
  ir_value *simpler =
      count && ir_is_empty(ir_operand(node, count - 1)) ? from_nothing(r, node, i) : NULL;
  if (simpler || node->result_count > 1) return simpler;
  simpler = simplify_constant(r, node);
  if (simpler || !count) return simpler;
  return ir_is_elementwise(node->op) ? simplify_elementwise(r, node) : simplify_indexing(r, node);
}

static void simplify(rewriter *r, const ir_node *node, ir_value **results) {
  for (uint32_t i = 0; i < node->result_count; i++) {
    ir_value *simpler = simplify_result(r, node, i);
    if (simpler) results[i] = simpler;
  }
}

/* Calls can multiply a short program without bound, so count before making anything. */
static bool fits_when_inlined(const ir_function *function, frit_error **error) {
  rt_arena arena = {0};
  ir_program program = {0};
  int64_t *sizes = ir_program_collect(&program, function, &arena)
                       ? RT_NEW(&arena, int64_t, program.functions.count)
                       : NULL;
  int64_t size = 0;
  for (size_t f = 0; sizes && f < program.functions.count && size <= IR_MAX_NODES; f++) {
    const ir_function *next = program.functions.items[f];
    size = 0;
    for (size_t n = 0; n < next->nodes.count; n++) {
      const ir_node *node = next->nodes.items[n];
      size += node->op->code != OP_PARAMETER;
      for (uint64_t mask = node->op->attrs; mask; mask &= mask - 1) {
        frit_computations callees = ir_attr_functions(node->attrs, __builtin_ctzll(mask));
        for (size_t i = 0; i < callees.count; i++)
          size += sizes[ir_program_position(&program, callees.items[i])];
      }
    }
    sizes[f] = size;
  }
  bool counted = sizes;
  rt_arena_release(&arena);
  if (!counted) return rt_fail_memory(error);
  return size <= IR_MAX_NODES ||
         rt_fail(error, FRIT_ERROR_LIMIT, "%s has more than %d ops once its calls are inlined",
                 function->name, IR_MAX_NODES);
}

ir_function *ir_optimize(const ir_function *function, frit_error **error) {
  /* Inlining shows what a loop leaves unchanged; moving that in shows what it no longer needs. */
  enum { MOST_ROUNDS = 3 };
  static const rewrite_pass pass = {.rule = simplify};
  if (!fits_when_inlined(function, error)) return NULL;
  ir_function *current = ir_retain(function);
  bool again = true;
  for (int round = 0; current && again && round < MOST_ROUNDS; round++) {
    ir_function *next = ir_rewrite(current, &pass, &again, error);
    ir_release(current);
    current = next;
  }
  return current;
}
