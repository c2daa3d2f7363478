/* A kernel's function: the loops over its parallel axes.
 *
 * Threads share out items. An item is one position of the axes that the lanes do not run on, and a
 * stretch of those that they do. */
#include "lower/emit/nest.h"

#include <math.h>
#include <stdio.h>

enum {
  /* In vector instructions */
  ITEM_WORK = 2048,
  THREAD_WORK = 8192,
  LIGHT_BODY = 128, /* cheap to emit twice, so that only the last pass is masked */
  /* Unrolling costs compile time, which only code that runs often repays. */
  HOT_WORK = 4096,
  HOT_UNROLL = 1024,
  COLD_UNROLL = 48,
  KERNEL_UNROLL = 4096
};

static double point_work(const plan_kernel *plan) {
  double work =
      plan->work / kernel_points(plan, plan->axes) * (plan->block ? (double)plan->block : 1);
  return fmax(1, plan->lane_axes.count ? work : work / plan->lanes);
}

/* With overlap, whole vectors that cover them. */
static const idx *lane_points(emitter *e, const plan_kernel *plan) {
  const idx *points = ix(e, 1);
  for (size_t i = 0; i < plan->lane_axes.count; i++)
    points = ix_mul(e, points, ix_extent(e, plan->extents[plan->lane_axes.items[i]]));
  if (!plan->overlaps) return points;
  return ix_times(e, ix_plus(e, ix_div_up(e, points, plan->lanes), plan->aligned_to != NULL),
                  plan->lanes);
}

static int lanes_across(const plan_kernel *plan) { return plan->lane_axes.count ? plan->lanes : 1; }

static int64_t passes_per_item(const plan_kernel *plan) {
  if (plan->first_axis != NO_AXIS) return 1;
  double all = ceil(kernel_points(plan, lane_axis_set(plan)) / lanes_across(plan)) +
               (plan->aligned_to != NULL);
  return (int64_t)ceil(all / ceil(all * point_work(plan) / fmax(ITEM_WORK, point_work(plan))));
}

static const idx *axis_steps(emitter *e, const plan_kernel *plan, int axis) {
  return ix_div_up(e, ix_extent(e, plan->extents[axis]),
                   axis == plan->blocked_axis ? plan->block : 1);
}

static const idx *stretches(emitter *e, const plan_kernel *plan) {
  return ix_div_up(e, lane_points(e, plan), passes_per_item(plan) * lanes_across(plan));
}

const idx *kernel_items(emitter *e, const plan_kernel *plan) {
  const idx *items = stretches(e, plan);
  for (axis_set axes = plan->axes & ~lane_axis_set(plan); axes; axes &= axes - 1)
    items = ix_mul(e, items, axis_steps(e, plan, __builtin_ctzll(axes)));
  return items;
}

int64_t kernel_grain(const plan_kernel *plan) {
  return (int64_t)ceil(THREAD_WORK / (point_work(plan) * (double)passes_per_item(plan)));
}

/* Takes the fastest-moving digit off `number`. As one atom with a known range, it keeps the indices
 * that are built on it simple. */
static const idx *take_digit(emitter *e, const idx **number, const idx *base) {
  const idx *digit = ix_mod(e, *number, base);
  *number = ix_div(e, *number, base);
  return ix_counter(e, ix_value(e, digit, FRIT_I64), 0,
                    base->high < IX_UNBOUNDED ? base->high - 1 : base->high);
}

static void place_axis(kernel_emitter *k, const idx **item, int axis) {
  emitter *e = k->e;
  const plan_kernel *plan = k->plan;
  k->at[axis] = take_digit(e, item, axis_steps(e, plan, axis));
  /* The last block overlaps the one before it, rather than being short. */
  if (axis == plan->blocked_axis)
    k->at[axis] = ix_min(e, ix_times(e, k->at[axis], plan->block),
                         ix(e, ir_fixed_size(plan->extents[axis]) - plan->block));
}

/* Sets the axes that the lanes do not run on, and gives the item's stretch of the others. */
static const idx *place_item(kernel_emitter *k, const idx *item) {
  const plan_kernel *plan = k->plan;
  axis_set left = plan->axes & ~lane_axis_set(plan) & ~axis_bit(plan->first_axis);
  if (plan->first_axis != NO_AXIS) place_axis(k, &item, plan->first_axis);
  const idx *stretch = take_digit(k->e, &item, stretches(k->e, plan));
  for (int axis = FRIT_MAX_RANK - 1; axis >= 0; axis--)
    if (left & axis_bit(axis)) place_axis(k, &item, axis);
  return stretch;
}

static void place_lane_axes(kernel_emitter *k, const idx *flat) {
  const plan_kernel *plan = k->plan;
  for (size_t i = plan->lane_axes.count; i-- > 0;) {
    int axis = plan->lane_axes.items[i];
    const idx *extent = ix_extent(k->e, plan->extents[axis]);
    k->at[axis] = i ? ix_mod(k->e, flat, extent) : flat;
    if (i) flat = ix_div(k->e, flat, extent);
  }
}

/* Whether a factorisation will read ahead bit by bit, as it goes. */
static bool has_steps(const plan_kernel *plan) {
  for (size_t s = 0; s < plan->stages.count; s++) {
    ir_opcode code = stage_node(plan->stages.items[s])->op->code;
    if (code == OP_QR || code == OP_LU || code == OP_CHOLESKY) return true;
  }
  return false;
}

static void emit_point(kernel_emitter *k) {
  const plan_kernel *plan = k->plan;
  for (size_t i = 0; i < plan->inputs.count; i++) {
    plan_input input = plan->inputs.items[i];
    set_home(k, input.source, tile_for(k, input.source->value, input.axis));
    copy_tile(k, input.source, input.axis, false);
  }
  if (!has_steps(plan)) {
    read_ahead(k, ix(k->e, 0), 1);
    k->upcoming.count = 0;
  }
  emit_stages(k, plan->stages.items, plan->stages.count);
}

/* How far back the vectors move to start on cache lines. */
static const idx *skew(kernel_emitter *k) {
  emitter *e = k->e;
  const plan_value *result = k->plan->aligned_to;
  if (!result) return ix(e, 0);
  const int8_t *axis = result_axes(k, result->stage, ir_result_index(result->value));
  const idx **at = new_point(e, result->value->shape.dims.count);
  for (int d = 0; d < ir_rank(result->value); d++)
    if (k->plan->axes & ~lane_axis_set(k->plan) & axis_bit(axis[d])) at[d] = k->at[axis[d]];
  const view *memory = home_of(k, result);
  return place_in_line(e, memory, view_offset(e, memory, at));
}

/* The vector at `index`, moved back by `skew` and then into the axis. */
static const idx *whole_vector(const kernel_emitter *k, const idx *index, const idx *skew) {
  emitter *e = k->e;
  const plan_kernel *plan = k->plan;
  const idx *lane = ix_lane(e, plan->lanes), *first = ix_sub(e, index, lane);
  first = ix_sub(e, first, ix_min(e, first, skew));
  return ix_add(
      e,
      ix_min(e, first, ix(e, ir_fixed_size(plan->extents[plan->lane_axes.items[0]]) - plan->lanes)),
      lane);
}

static void emit_item(kernel_emitter *k, const idx *item) {
  emitter *e = k->e;
  const plan_kernel *plan = k->plan;
  int lanes = lanes_across(plan);
  int64_t passes = passes_per_item(plan);
  const idx *points = lane_points(e, plan),
            *begin = ix_times(e, place_item(k, item), passes * lanes), *back = skew(k);
  /* Counted in whole vectors where it can be, so that the loop sees that it has no tail. */
  const idx *unit = ix(e, ix_mod(e, points, ix(e, lanes)) == ix(e, 0) ? lanes : 1);
  const idx *count =
      ix_min(e, ix_div(e, ix(e, passes * lanes), unit), ix_div(e, ix_sub(e, points, begin), unit));
  loop across = {.e = e,
                 .begin = begin,
                 .count = ix_mul(e, count, unit),
                 .step = lanes,
                 .lanes = lanes,
                 .one_copy = point_work(plan) > LIGHT_BODY || plan->work < HOT_WORK};
  while (loop_next(&across)) {
    place_lane_axes(k, plan->overlaps ? whole_vector(k, across.index, back) : across.index);
    k->active_lanes = across.span;
    emit_point(k);
  }
}

/* The code that stages come to if each may unroll to `budget` instructions. */
static double unrolled_size(const plan_kernel *plan, plan_stage *const *stages, size_t count,
                            int budget) {
  double size = 0;
  for (size_t s = 0; s < count; s++) {
    const plan_node *node = stages[s]->node;
    for (size_t b = 0; b < node->block_count; b++)
      size +=
          unrolled_size(plan, node->blocks[b]->stages.items, node->blocks[b]->stages.count, budget);
    if (!node->block_count) size += fmin(budget, stages[s]->work / kernel_points(plan, plan->axes));
  }
  return size;
}

static bool is_hot(const plan_kernel *plan) { return plan->work / plan->lanes >= HOT_WORK; }

static int unroll_budget(const plan_kernel *plan) {
  int budget = is_hot(plan) ? HOT_UNROLL : COLD_UNROLL;
  while (budget > COLD_UNROLL &&
         unrolled_size(plan, plan->stages.items, plan->stages.count, budget) > KERNEL_UNROLL)
    budget /= 2;
  return budget;
}

kernel_emitter *emit_kernel(emitter *e, const plan_kernel *plan) {
  char name[32];
  (void)snprintf(name, sizeof name, "kernel%zu", plan->number);
  LLVMTypeRef i64 = v_llvm_type(e, FRIT_I64, 1), parameters[] = {pointer_type(e), i64, i64, i64};
  kernel_emitter *k = RT_NEW(e->arena, kernel_emitter, 1);
  *k = (kernel_emitter){.e = e,
                        .plan = plan,
                        .unroll = unroll_budget(plan),
                        .is_hot = is_hot(plan),
                        .function = begin_function(e, name, LLVMVoidTypeInContext(e->context),
                                                   parameters, COUNT_OF(parameters))};
  LLVMSetLinkage(k->function, LLVMInternalLinkage);
  LLVMSetUnnamedAddress(k->function, LLVMGlobalUnnamedAddr);
  LLVMValueRef context = LLVMGetParam(k->function, 0);
  val arguments[3];
  for (unsigned i = 0; i < COUNT_OF(arguments); i++)
    arguments[i] = (val){LLVMGetParam(k->function, i + 1), NULL, FRIT_I64};
  bind_dimensions(e, load_word(e, context, CONTEXT_DIMS, pointer_type(e)));
  val own = v_mul(e, arguments[2],
                  (val){load_word(e, context, CONTEXT_WORKER_BYTES, i64), NULL, FRIT_I64});
  e->worker_scratch = pointer_at(e, load_word(e, context, CONTEXT_WORKER_SCRATCH, pointer_type(e)),
                                 v_llvm_type(e, FRIT_U8, 1), own);

  end_prologue(e);

  int64_t most = kernel_items(e, plan)->high;
  const idx *begin = ix_counter(e, arguments[0], 0, most - 1),
            *end = most == 1 ? ix(e, 1) : ix_counter(e, arguments[1], 0, most);
  FOR (e, item, begin, end, false)
    emit_item(k, ix_counter(e, ix_value(e, item, FRIT_I64), 0, most - 1));
  if (k->streams) finish_streaming(e);
  LLVMBuildRetVoid(e->builder);
  k->worker_bytes = e->worker_bytes;
  return k;
}
