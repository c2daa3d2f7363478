/* The rules that are not cuts or sorts: folds in the types that they accumulate in, and operands in
 * the order that suits their readers. */
#include "lower/prepare/prepare.h"

#include "ir/accumulate.h"
#include "lower/fuse/product.h"
#include "lower/fuse/steps.h"

/* Converting all of a scatter's operand would cost more than its few updates. It is left to a
 * strategy that converts only what they touch. */
static bool is_sparse_scatter(const lower_machine *machine, const ir_node *node) {
  ir_extents dims = node->results->shape.dims;
  return node->op->code == OP_SCATTER && ir_extents_fixed(dims) &&
         nominal_size(dims) >=
             machine->algorithms.sparse_scatter *
                 nominal_size(ir_operand(node, ir_updates_operand(node))->shape.dims);
}

static void accumulate_wider(rewriter *r, const ir_node *node, ir_value **results) {
  ir_function *body = rewrite_scratch_function(r);
  ir_attrs attrs = *node->attrs;
  attrs.body = rewrite_extract(r, body, ir_widen_body(node, body));
  ir_value **operands = RT_NEW(r->arena, ir_value *, node->operands.count);
  for (size_t i = 0; i < node->operands.count; i++) {
    ir_value *x = ir_operand(node, i);
    operands[i] = converted(r, x, ir_accumulator_type(node, x->shape.type));
  }
  ir_value **wide = rewrite_node(r, node->op, (frit_ops){operands, node->operands.count}, &attrs);
  for (size_t i = 0; i < node->result_count; i++)
    results[i] = converted(r, wide[i], node->results[i].shape.type);
}

/* A pad is often stored, so it goes before a transpose and keeps its operand's order in memory. */
static ir_value *prepare_pad(rewriter *r, const ir_node *node) {
  const ir_node *transpose = ir_operand(node, 0)->node;
  if (transpose->op->code != OP_TRANSPOSE) return node->results;
  frit_dims axes = transpose->attrs->axes;
  ir_extent_list low = ir_zero_extents(axes.count), high = low;
  ir_list interior = {.count = axes.count};
  for (size_t d = 0; d < axes.count; d++) {
    low.items[axes.items[d]] = node->attrs->low.items[d];
    high.items[axes.items[d]] = node->attrs->high.items[d];
    interior.items[axes.items[d]] = node->attrs->interior.items[d];
  }
  ir_value *padded = rewrite_op(r, OP_PAD, FRIT_OPS(ir_operand(transpose, 0), ir_operand(node, 1)),
                                &(ir_attrs){.low = ir_extents_view(&low),
                                            .high = ir_extents_view(&high),
                                            .interior = ir_view(&interior)});
  return rewrite_op(r, OP_TRANSPOSE, FRIT_OPS(padded), transpose->attrs);
}

/* Lanes that slide along an image read each element for every tap. So an image that is padded, or
 * whose few channels are interleaved, is first stored as plain planes. */
static ir_value *prepare_windows(rewriter *r, const ir_node *node) {
  const lower_machine *machine = machine_of(r);
  ir_value *x = ir_operand(node, 0);
  frit_dims axes = node->attrs->axes;
  if (!axes.count || is_gpu(machine) || ir_code(x) == OP_WITH_LAYOUT || ir_is_empty(x) ||
      axes.items[axes.count - 1] != ir_rank(x) - 1 ||
      ir_nominal_size(node->results) < (double)machine->memory.band_rows * ir_nominal_size(x) ||
      ir_nominal_size(node->results) < machine->code.hot)
    return node->results;
  double stride = source_stride(NULL, x, ir_rank(x) - 1);
  const ir_value *beneath = ir_code(x) == OP_TRANSPOSE ? ir_operand(x->node, 0) : x;
  if (stride == 1 ? ir_code(beneath) != OP_PAD
                  : stride > machine->lanes.shuffled_stride ||
                        node->attrs->strides.items[axes.count - 1] > 1)
    return node->results;
  return rewrite_op(r, OP_WINDOWS, FRIT_OPS(rewrite_op(r, OP_WITH_LAYOUT, FRIT_OPS(x), NULL)),
                    node->attrs);
}

/* The least or greatest of half floats is one of them, so it may be found in f32, where lanes are
 * not rounded at each step. */
static bool compares_halves(const ir_node *node) {
  if (node->op->code != OP_REDUCE || node->result_count != 1) return false;
  ir_opcode code = ir_reducer_op(node->attrs->body, 0);
  return ir_type_in(node->results->shape.type, IR_HALF_FLOAT) &&
         (code == OP_MINIMUM || code == OP_MAXIMUM);
}

static ir_value *compare_wider(rewriter *r, const ir_node *node) {
  ir_value *x = converted(r, ir_operand(node, 0), FRIT_F32);
  ir_value *extreme = folded(r, ir_reducer_op(node->attrs->body, 0), x,
                             converted(r, ir_operand(node, 1), FRIT_F32), node->attrs->axes);
  return converted(r, extreme, node->results->shape.type);
}

/* Integers wrap, so a sum that is widened only to be narrowed again can stay narrow. */
static ir_value *narrow_sum(rewriter *r, const ir_node *convert) {
  const ir_node *sum = ir_operand(convert, 0)->node;
  frit_type type = convert->attrs->type;
  if (sum->op->code != OP_REDUCE || sum->result_count != 1 || !ir_type_in(type, IR_INTEGER) ||
      !ir_type_in(sum->results->shape.type, IR_INTEGER) ||
      frit_type_size(sum->results->shape.type) <= frit_type_size(type) ||
      ir_reducer_op(sum->attrs->body, 0) != OP_ADD || ir_code(ir_operand(sum, 0)) != OP_CONVERT)
    return convert->results;
  ir_value *terms = ir_operand(ir_operand(sum, 0)->node, 0);
  if (ir_type_in(terms->shape.type, IR_INEXACT)) return convert->results;
  return folded(r, OP_ADD, converted(r, terms, type), converted(r, ir_operand(sum, 1), type),
                sum->attrs->axes);
}

static void prepare_node(rewriter *r, const ir_node *node, ir_value **results) {
  if (ir_accumulates_wider(node) && !is_sparse_scatter(machine_of(r), node)) {
    accumulate_wider(r, node, results);
    return;
  }
  switch (node->op->code) {
  case OP_CONVERT: results[0] = narrow_sum(r, node); break;
  case OP_PAD: results[0] = prepare_pad(r, node); break;
  case OP_CONCATENATE: prepare_join(r, node, results); break;
  case OP_WINDOWS: results[0] = prepare_windows(r, node); break;
  case OP_SUBSTITUTE: prepare_substitute(r, node, results); break;
  case OP_SVD: prepare_svd(r, node, results); break;
  case OP_SLICE: order_prefix(r, node, results); break;
  case OP_SCATTER: cut_scatter(r, node, results); break;
  case OP_CUMULATIVE: cut_cumulative(r, node, results); break;
  case OP_DOT_GENERAL: prepare_dot(r, node, results); break;
  case OP_REDUCE:
    if (compares_halves(node))
      results[0] = compare_wider(r, node);
    else
      cut_reduce(r, node, results);
    break;
  default: break;
  }
}

typedef bool node_test(const lower_machine *machine, const ir_node *node);

static bool has_node(const lower_machine *machine, const ir_function *function, node_test *test) {
  for (size_t n = 0; n < function->nodes.count; n++) {
    const ir_node *node = function->nodes.items[n];
    if (test(machine, node)) return true;
    for (uint64_t mask = ir_running_attrs(node->op); mask; mask &= mask - 1) {
      frit_computations bodies = ir_attr_functions(node->attrs, __builtin_ctzll(mask));
      for (size_t i = 0; i < bodies.count; i++)
        if (has_node(machine, bodies.items[i], test)) return true;
    }
  }
  return false;
}

/* Takes over `function`, which may be NULL. */
static ir_function *rewritten(ir_function *function, rewrite_rule *rule,
                              const lower_machine *machine, frit_error **error) {
  rewrite_pass pass = {.rule = rule, .fresh_results = true, .context = machine};
  ir_function *result = function ? ir_rewrite(function, &pass, NULL, error) : NULL;
  ir_release(function);
  return result;
}

/* Sorts come last, since one of which only the start is read has gone by then. */
ir_function *prepare(const ir_function *optimized, const lower_machine *machine,
                     const ir_extents *strides, frit_error **error) {
  ir_function *shaped = with_natural_shapes(optimized, strides, error);
  ir_function *function = shaped ? with_copied_state(shaped, machine, error) : NULL;
  ir_release(shaped);
  if (function && has_node(machine, function, is_attention))
    function = rewritten(function, fold_attention, machine, error);
  function = rewritten(function, prepare_node, machine, error);
  if (function && has_node(machine, function, is_long_sort))
    function = rewritten(function, order_whole, machine, error);
  if (function && has_node(machine, function, is_open_sort))
    function = rewritten(function, close_sort, machine, error);
  if (!function || !strides) return function;
  ir_function *viewed = with_strided_views(function, strides, error);
  ir_release(function);
  return viewed;
}
