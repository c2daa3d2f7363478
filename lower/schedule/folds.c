/* Scheduling reductions and dots. Several results are folded side by side in registers, which
 * shares their loads and hides latency. */
#include "lower/schedule/draft.h"

#include <math.h>
#include <sys/param.h>

/* Which accumulator holds positions, as in argmax, or -1. Each lane meets its terms in rising order
 * of position, so a tie needs no comparison of positions. */
static int position_accumulator(const stage_schedule *fold, int lanes) {
  const ir_node *node = stage_node(fold->stage);
  const schedule_nest *terms = &fold->terms;
  if (terms->end != terms->first + 1 || ir_extent_or(terms->extents.items[terms->first], 0) < lanes)
    return -1;
  for (size_t i = 0; i < node->result_count; i++)
    if (is_position(node, i)) return (int)i;
  return -1;
}

static strategy fold_strategy(stage_schedule *fold, int lanes) {
  const plan_node *node = fold->stage->node;
  const ir_function *body = node->node->attrs->body;
  if (!folds_lanes(fold)) {
    if (node->takes_one_log) return BY_LOG_OF_PRODUCT;
    if (node->method == METHOD_COLUMNS) return BY_COLUMN_FOLD;
    return node->method == METHOD_PRODUCT ? BY_BLOCKED_PRODUCT : BY_FOLD_IN_ORDER;
  }
  if (!body || ir_reducer_has_identity(body)) return BY_LANES_FROM_IDENTITY;
  if (!ir_reducer_is_idempotent(body)) return BY_LANES_FROM_TERMS;
  fold->position = position_accumulator(fold, lanes);
  return fold->position < 0 ? BY_LANES_FROM_INIT : BY_LANES_BY_POSITION;
}

/* A step of at most `most` that leaves no remainder if it can, or else a large one. */
static int64_t even_step(int64_t extent, int64_t most) {
  /* The step may shrink to 4/6 of `most`, or on a long axis, where a remainder costs little, to
   * 5/6. */
  int64_t sixths = extent >= 8 * most ? 5 : 4;
  for (int64_t step = most; 6 * step >= sixths * most; step--)
    if (extent % step == 0) return step;
  return howmany(extent, howmany(extent, most));
}

/* How many results there are registers for. */
static int64_t most_side_by_side(const draft *d, const stage_schedule *fold, int lanes) {
  const lower_machine *machine = d->machine;
  const ir_node *node = stage_node(fold->stage);
  if (fold->how == BY_LOG_OF_PRODUCT || (fold->how == BY_COLUMN_FOLD && fold->lane_dim != NO_AXIS))
    return 1; /* a column fold in lanes already reads enough rows at once */
  int64_t each = 0;
  for (size_t i = 0; i < node->result_count; i++) {
    frit_type type = is_position(node, i) ? FRIT_I32 : node->results[i].shape.type;
    each += howmany(MIN(lanes, is_gpu(machine) ? GPU_WARP : lanes) * (int64_t)frit_type_size(type),
                    machine->units.vector_bytes);
  }
  int64_t registers = MIN(machine->algorithms.fold_registers, machine->units.registers - each - 1);
  return registers / MAX(each, 1);
}

/* How many rows can be read side by side without evicting each other. */
static int64_t most_rows(const draft *d, const stage_schedule *fold, int dim) {
  enum { FOR_OTHER_OPERAND = 2 };
  int64_t most = INT64_MAX;
  for (size_t i = 0; i < fold->stage->reads.count; i++) {
    const plan_read *read = &fold->stage->reads.items[i];
    const schedule_array *array = array_read(d, fold->stage, read->source);
    ir_shape shape = read->source->value->shape;
    double pitch = lane_stride(shape.dims, read->links, dim) * (double)frit_type_size(shape.type);
    if (array && array->place == IN_MEMORY && pitch > 0 && pitch < (double)INT64_MAX)
      most = MIN(most, machine_rows_held(d->machine, (int64_t)pitch) - FOR_OTHER_OPERAND);
  }
  return most;
}

/* Returns how many results are folded together. */
static int put_side_by_side(const draft *d, stage_schedule *fold, int lanes) {
  int64_t size = 1, count = 0, code = MIN(d->machine->code.group, d->unroll);
  for (size_t level = fold->nest.loops.count; level-- > 0;) {
    schedule_loop *loop = &fold->nest.loops.items[level];
    int own_cost = MAX(fold->stage->cost - fold->stage->steady[loop->dim], 1);
    int64_t most = MIN(most_side_by_side(d, fold, lanes), code / own_cost);
    loop->unrolled = false;
    if (loop->in_lanes || most / size < 2 ||
        !ir_extent_known(extent_in_pass(d->layout, &fold->nest, loop->dim), &count) || !count)
      continue;
    loop->step = even_step(count, MIN(most / size, most_rows(d, fold, loop->dim)));
    size *= loop->step;
  }
  return (int)size;
}

static bool has_long_sum(const draft *d, const stage_schedule *fold) {
  const ir_node *node = stage_node(fold->stage);
  if (fold->how == BY_LOG_OF_PRODUCT ||
      terms_in_turn(fold) <= 2 * (double)d->machine->algorithms.sum_block)
    return false;
  for (size_t i = 0; i < node->result_count; i++)
    if (is_float_sum(node, i)) return true;
  return false;
}

/* LLVM takes quadratic time over the addresses in a loop, as of the many taps of a filter. */
static void limit_copies(const draft *d, stage_schedule *fold) {
  const machine_code *code = &d->machine->code;
  nest_size results = measure_nest(d, &fold->nest);
  double terms = measure_nest(d, &fold->terms).copies;
  if (fold->terms.loops.count > 1 && terms > code->unrolled_passes &&
      terms * results.copies * results.side_by_side > code->unrolled_copies / 2.0)
    fold->terms.loops.items[0].unrolled = false;
}

void schedule_fold(const draft *d, stage_schedule *fold, int lanes) {
  const plan_stage *stage = fold->stage;
  ir_extents space = stage->node->space;
  int kept = ir_rank(stage_node(stage)->results);
  fold->nest = nest_over(d, space, fold->axis, 0, kept, fold->lane_dim, lanes);
  fold->terms = nest_over(d, space, fold->axis, kept, (int)space.count, fold->lane_dim, lanes);
  lanes = is_across(d->layout)
              ? fold->results->lanes
              : measure_nest(d, folds_lanes(fold) ? &fold->terms : &fold->nest).lanes;
  fold->how = fold_strategy(fold, lanes);
  if (fold->how == BY_BLOCKED_PRODUCT) {
    fold->sum_block = block_size(&d->layout->product->terms);
    return;
  }
  fold->sum_block = has_long_sum(d, fold) ? d->machine->algorithms.sum_block : 0;
  if (fold->how == BY_LOG_OF_PRODUCT) {
    unroll_nest(d, &fold->terms, stage->cost / 2);
    unroll_nest(d, &fold->nest, stage->cost);
  } else if (unroll_nest(d, &fold->nest, unroll_nest(d, &fold->terms, stage->cost)) < 0) {
    unroll_nest(d, &fold->terms, 2 * stage->cost * put_side_by_side(d, fold, lanes));
  }
  limit_copies(d, fold);
  if (stage->has_edges)
    mark_interior(d, &fold->terms, stage->cost * (int)measure_nest(d, &fold->nest).side_by_side);
}
