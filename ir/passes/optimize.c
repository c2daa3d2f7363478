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
  if (node->op->code == OP_ASSERT) {
    simplify_assert(r, node, results);
    return;
  }
  for (uint32_t i = 0; i < node->result_count; i++) {
    ir_value *simpler = simplify_result(r, node, i);
    if (simpler) results[i] = simpler;
  }
}

/* What a function comes to once its calls are inlined. Doubles, because calls can multiply a short
 * program past any integer. */
typedef struct inlined_size {
  double ops, calls;
} inlined_size;

/* `sizes` holds those of the functions that come earlier in `program`. */
static inlined_size size_of(const ir_function *function, const ir_program *program,
                            const inlined_size *sizes) {
  inlined_size size = {0};
  for (size_t n = 0; n < function->nodes.count; n++) {
    const ir_node *node = function->nodes.items[n];
    size.calls += node->op->code == OP_CALL;
    size.ops += node->op->code != OP_CALL && node->op->code != OP_PARAMETER;
    for (uint64_t mask = ir_running_attrs(node->op); mask; mask &= mask - 1) {
      frit_computations callees = ir_attr_functions(node->attrs, __builtin_ctzll(mask));
      for (size_t i = 0; i < callees.count; i++) {
        inlined_size inner = sizes[ir_program_position(program, callees.items[i])];
        size.ops += inner.ops;
        size.calls += inner.calls;
      }
    }
  }
  return size;
}

/* Counts before anything is made, so that refusal is quick. */
static bool fits_when_inlined(const ir_function *function, frit_error **error) {
  enum { MOST_CALLS = 2 * IR_MAX_NODES }; /* they leave nothing, but take time */
  rt_arena arena = {0};
  ir_program program = {0};
  inlined_size *sizes = ir_program_collect(&program, function, &arena)
                            ? RT_NEW(&arena, inlined_size, program.functions.count)
                            : NULL;
  inlined_size size = {0};
  for (size_t f = 0; sizes && f < program.functions.count; f++)
    size = sizes[f] = size_of(program.functions.items[f], &program, sizes);
  bool counted = sizes;
  rt_arena_release(&arena);
  if (!counted) return rt_fail_memory(error);
  if (size.ops > IR_MAX_NODES)
    return rt_fail(error, FRIT_ERROR_LIMIT, "%s has more than %d ops once its calls are inlined",
                   function->name, IR_MAX_NODES);
  return size.calls <= MOST_CALLS ||
         rt_fail(error, FRIT_ERROR_LIMIT, "%s has more than %d calls to inline", function->name,
                 MOST_CALLS);
}

ir_function *ir_optimize(const ir_function *function, bool has_host, frit_error **error) {
  /* Inlining shows what a loop leaves unchanged; moving that in shows what it no longer needs. */
  enum { MOST_ROUNDS = 3 };
  rewrite_pass pass = {.rule = simplify, .hoists = true, .has_host = has_host};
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
