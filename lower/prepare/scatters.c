/* Cutting a long scatter into parts, which threads share. */
#include "ir/accumulate.h"
#include "lower/fuse/measure.h"
#include "lower/fuse/steps.h"
#include "lower/prepare/prepare.h"

#include <math.h>
#include <sys/param.h>

static ir_list behind_parts(frit_dims axes) {
  ir_list moved = {0};
  for (size_t i = 0; i < axes.count; i++) ir_list_add(&moved, axes.items[i] + 1);
  return moved;
}

/* Whether all of `x` is written just for a scatter to start from, as are the zeros of a gradient.
 */
static bool is_made_afresh(const ir_value *x) {
  return ir_code(x) == OP_CONSTANT || ir_code(x) == OP_BROADCAST_IN_DIM || ir_code(x) == OP_CONVERT;
}

/* Where nothing relates the size of the updates to that of the array, the run counts the parts. It
 * visits the whole array even if there is one, so that must be no new cost. */
static cut open_scatter_cut(const lower_machine *machine, const ir_node *node) {
  const machine_threads *threads = &machine->threads;
  const ir_value *x = ir_operand(node, 0), *updates = ir_operand(node, 2);
  ir_extent extent = ir_extent_of(updates, 0);
  if (!is_made_afresh(x) || is_gpu(machine) || nominal_extent(extent) < threads->count ||
      ir_nominal_size(updates) < (double)(threads->fewest_parts * threads->part))
    return (cut){0};
  ir_extent in_part =
      ir_plus(ir_times(ir_extents_product(x->shape.dims), (int64_t)threads->private_updates),
              threads->part);
  ir_extent parts = ir_quotient(ir_extents_product(updates->shape.dims), in_part);
  parts = ir_maximum(ir_minimum(parts, ir_fixed((int64_t)threads->count / 2)), ir_fixed(1));
  ir_extent all = ir_product(parts, share_of(extent, parts));
  bool can_be_written = ir_extent_is_valid(ir_difference(all, extent));
  return can_be_written ? (cut){.length = ir_extent_typical(extent), .parts = parts} : (cut){0};
}

/* Each part scatters into an array of its own, so there are only as many as the updates repay, and
 * few if those arrays would crowd the cache. */
static cut choose_scatter_cut(const lower_machine *machine, const ir_node *node) {
  const ir_value *x = node->results, *updates = ir_operand(node, 2);
  const ir_attrs *attrs = node->attrs;
  if (!ir_rank(updates) || ir_dims_has(attrs->window_axes, 0) || !attrs->index_axis ||
      attrs->operand_batch.count || ir_is_empty(x) || ir_is_empty(updates) ||
      ir_is_empty(ir_operand(node, 1)) || MAX(ir_rank(x), ir_rank(updates) + 1) >= FRIT_MAX_RANK)
    return (cut){0};
  ir_extent extent = ir_extent_of(updates, 0);
  double in_part =
      fmax((double)machine->threads.part, machine->threads.private_updates * ir_nominal_size(x));
  double parts =
      fmin(ir_nominal_size(updates) / in_part,
           fmax(machine->threads.count / 2, machine->threads.private_bytes / nominal_bytes(x)));
  if (ir_extents_fixed(x->shape.dims))
    return even_cut(machine, 0, extent, (int64_t)ceil(nominal_extent(extent) / parts));
  /* An array of run-time size gets a fixed number of parts, if its updates grow with it. */
  int64_t count = (int64_t)fmin(parts, nominal_extent(extent));
  if (!ir_surely_at_most(ir_extents_product(x->shape.dims),
                         ir_extents_product(updates->shape.dims)))
    return open_scatter_cut(machine, node);
  if (count < machine->threads.fewest_parts) return (cut){0};
  return (cut){.length = howmany(ir_extent_typical(extent), count), .parts = ir_fixed(count)};
}

/* Updates that never meet, and fold into a constant, can be folded first and then just stored. */
static const ir_function *fold_ahead(rewriter *r, const ir_node *scatter, ir_value **updates) {
  const ir_function *body = scatter->attrs->body;
  const void *start = ir_splat_element(ir_operand(scatter, 0));
  if (!start || !ir_reducer_has_identity(body)) return body;
  ir_shape shape = (*updates)->shape, scalar = {.type = shape.type};
  ir_value *starts = rewrite_constant(r, shape, start, frit_type_size(shape.type));
  *updates = rewrite_op(r, ir_reducer_op(body, 0), FRIT_OPS(starts, *updates), NULL);
  ir_function *store = rewrite_scratch_function(r);
  (void)ir_parameter(store, NULL, scalar);
  return rewrite_extract(r, store, FRIT_OPS(ir_parameter(store, NULL, scalar)));
}

/* Updates whose indices differ need no arrays of their own, only a first axis of parts. */
static ir_value *cut_disjoint(rewriter *r, const ir_node *node) {
  ir_value *indices = ir_operand(node, 1), *updates = ir_operand(node, 2);
  ir_extent extent = ir_extent_of(updates, 0);
  int64_t length = (int64_t)((double)machine_of(r)->threads.part * nominal_extent(extent) /
                             ir_nominal_size(updates));
  cut at = length > 1 ? even_cut(machine_of(r), 0, extent, length) : (cut){0};
  if (!at.length) return node->results;
  ir_attrs attrs = *node->attrs;
  ir_list windows = behind_parts(attrs.window_axes);
  attrs.window_axes = ir_view(&windows);
  attrs.index_axis++;
  indices =
      in_parts(r, indices, at, rewrite_number(r, (ir_shape){.type = indices->shape.type}, -1));
  updates = in_parts(r, updates, at, rewrite_number(r, (ir_shape){.type = updates->shape.type}, 0));
  attrs.body = fold_ahead(r, node, &updates);
  return rewrite_op(r, OP_SCATTER, FRIT_OPS(ir_operand(node, 0), indices, updates), &attrs);
}

void cut_scatter(rewriter *r, const ir_node *node, ir_value **results) {
  const ir_attrs *attrs = node->attrs;
  if (has_disjoint_updates(machine_of(r), node)) {
    results[0] = cut_disjoint(r, node);
    return;
  }
  if (node->result_count != 1 || !ir_reducer_has_identity(attrs->body) ||
      ir_accumulates_wider(node))
    return;
  cut at = choose_scatter_cut(machine_of(r), node);
  if (!at.length) return;
  ir_value *x = ir_operand(node, 0), *indices = ir_operand(node, 1);
  ir_value *neutral = identity_for(r, attrs->body, 0, IR_SCALAR);
  ir_value *updates = in_parts(r, ir_operand(node, 2), at, neutral);
  indices = in_parts(r, indices, at, rewrite_number(r, (ir_shape){.type = indices->shape.type}, 0));
  ir_extent_list dims = ir_extents_join(IR_EXTENTS(ir_extent_of(updates, 0)), x->shape.dims);
  ir_list windows = behind_parts(attrs->window_axes), map = behind_parts(attrs->index_map),
          collapsed = behind_parts(attrs->collapsed_axes);
  ir_value *partial = rewrite_op(
      r, OP_SCATTER,
      FRIT_OPS(identity_for(r, attrs->body, 0, ir_extents_view(&dims)), indices, updates),
      &(ir_attrs){.window_axes = ir_view(&windows),
                  .collapsed_axes = ir_view(&collapsed),
                  .operand_batch = FRIT_DIMS(0),
                  .index_batch = FRIT_DIMS(0),
                  .index_map = ir_view(&map),
                  .index_axis = attrs->index_axis + 1,
                  .body = attrs->body});
  ir_value *total = rewrite_op(r, OP_REDUCE, FRIT_OPS(partial, neutral),
                               &(ir_attrs){.axes = FRIT_DIMS(0), .body = attrs->body});
  results[0] = rewrite_op(r, ir_reducer_op(attrs->body, 0), FRIT_OPS(x, total), NULL);
}
