/* A kernel's function: the loops over its items, and over the passes of each. */
#include "lower/emit/interior.h"
#include "lower/emit/nest.h"
#include "runtime/abi.h"

#include <stdio.h>

const idx *lane_points(emitter *e, const kernel_schedule *schedule) {
  const kernel_layout *layout = &schedule->layout;
  const idx *points = ix(e, 1);
  for (int i = 0; i < layout->lane_axes.count; i++)
    points = ix_mul(e, points, ix_extent(e, schedule->kernel->extents[layout->lane_axes.items[i]]));
  if (!overlaps(schedule)) return points;
  const idx *vectors = ix_div_up(e, points, layout->lanes);
  return ix_times(e, ix_plus(e, vectors, schedule->tail == BY_ALIGNED_VECTORS), layout->lanes);
}

/* How many values one digit of an item's number has. */
static const idx *digit_base(emitter *e, const kernel_schedule *schedule, int digit) {
  const kernel_layout *layout = &schedule->layout;
  if (digit == LANE_STRETCH)
    return ix_div_up(e, lane_points(e, schedule), schedule->passes_per_item * lanes_across(layout));
  return ix_div_up(e, ix_extent(e, schedule->kernel->extents[digit]),
                   is_blocked(layout, digit) ? layout->block : 1);
}

const idx *kernel_items(emitter *e, const kernel_schedule *schedule) {
  if (schedule->layout.product) return product_items(e, schedule);
  const idx *items = ix(e, 1);
  for (int i = 0; i < schedule->layout.order.count; i++)
    items = ix_mul(e, items, digit_base(e, schedule, schedule->layout.order.items[i]));
  return items;
}

/* As one atom with a known range, it keeps the indices that are built on it simple. */
static const idx *digit_below(emitter *e, const idx *digit, const idx *base) {
  return ix_within(e, digit, 0, base->high < IX_UNBOUNDED ? base->high - 1 : base->high);
}

const idx *take_digit(emitter *e, const idx **number, const idx *base) {
  const idx *digit = ix_mod(e, *number, base);
  *number = ix_div(e, *number, base);
  return digit_below(e, digit, base);
}

const idx *place_item(kernel_emitter *k, const idx *item) {
  emitter *e = k->e;
  const kernel_layout *layout = k->layout;
  const idx *stretch = NULL;
  for (int i = 0; i < layout->order.count; i++) {
    int axis = (int)layout->order.items[i];
    const idx *base = digit_base(e, k->schedule, axis);
    /* Only a GPU runs items past the last, which must wrap around. */
    bool is_rest = i == layout->order.count - 1 && !is_gpu(e->machine);
    const idx *digit = is_rest ? digit_below(e, item, base) : take_digit(e, &item, base);
    if (axis == LANE_STRETCH) {
      stretch = digit;
    } else if (is_blocked(layout, axis)) {
      const idx *last =
          ix_plus(e, ix_extent(e, k->schedule->kernel->extents[axis]), -layout->block);
      k->at[axis] = ix_min(e, ix_times(e, digit, layout->block), last);
    } else {
      k->at[axis] = digit;
    }
  }
  return stretch;
}

void place_lanes(kernel_emitter *k, const idx *first) {
  const axis_list *axes = &k->layout->lane_axes;
  const idx *flat = ix_add(k->e, first, ix_lane(k->e, lanes_across(k->layout)));
  k->first_lane = first;
  for (int i = axes->count; i-- > 0;) {
    const idx *extent = ix_extent(k->e, k->schedule->kernel->extents[axes->items[i]]);
    k->at[axes->items[i]] = i ? ix_mod(k->e, flat, extent) : flat;
    if (i) flat = ix_div(k->e, flat, extent);
  }
}

void emit_pass(kernel_emitter *k) {
  const kernel_schedule *schedule = k->schedule;
  for (size_t i = 0; i < schedule->input_count; i++)
    if (schedule->inputs[i].is_copied) copy_in(k, &schedule->inputs[i]);
  if (!schedule->spreads_read_ahead) {
    read_ahead(k, ix(k->e, 0), 1);
    k->upcoming.count = 0;
  }
  emit_stages(k, schedule->kernel->stages.items, schedule->kernel->stages.count);
}

/* How far back the vectors move to start on cache lines. */
static const idx *skew(kernel_emitter *k) {
  const schedule_array *result = k->schedule->aligned_to;
  if (!result) return ix(k->e, 0);
  view memory = buffer_view(k, result->value, BY_CACHED);
  return place_in_line(k->e, &memory, view_offset(k->e, &memory, row_start(k, result)));
}

/* The start of the vector at `first`, moved back by `skew` and then into the axis. */
static const idx *whole_vector(const kernel_emitter *k, const idx *first, const idx *skew) {
  emitter *e = k->e;
  ir_extent extent = k->schedule->kernel->extents[k->layout->lane_axes.items[0]];
  first = ix_sub(e, first, ix_min(e, first, skew));
  return ix_min(e, first, ix(e, ir_fixed_size(extent) - k->layout->lanes));
}

static void emit_item(kernel_emitter *k, const idx *item) {
  emitter *e = k->e;
  const kernel_schedule *schedule = k->schedule;
  int lanes = lanes_across(k->layout);
  int64_t stretch = schedule->passes_per_item * lanes;
  const idx *points = lane_points(e, schedule), *begin = ix_times(e, place_item(k, item), stretch);
  const idx *back = skew(k);
  e->is_mostly_unmasked = schedule->tail == BY_MASKED_PASSES && points->high >= (int64_t)2 * lanes;
  /* Counted in whole vectors where it can be, so that the loop sees that it has no tail. */
  const idx *unit = ix(e, ix_mod(e, points, ix(e, lanes)) == ix(e, 0) ? lanes : 1);
  const idx *count =
      ix_min(e, ix_div(e, ix(e, stretch), unit), ix_div(e, ix_sub(e, points, begin), unit));
  loop across = {.e = e,
                 .begin = begin,
                 .count = ix_mul(e, count, unit),
                 .step = lanes,
                 .lanes = lanes,
                 .one_copy = schedule->tail != BY_MASKED_TAIL,
                 .short_end = ix_is_constant(points) ? points->constant : 0};
  while (loop_next(&across)) {
    const idx *first = ix_sub(e, across.index, ix_lane(e, lanes));
    if (overlaps(schedule)) first = whole_vector(k, first, back);
    k->active_lanes = across.span;
    for (interior part = interior_of(e, first, lanes, points, schedule->has_interior);
         interior_next(&part);) {
      place_lanes(k, part.first);
      emit_pass(k);
    }
  }
}

LLVMValueRef kernel_function(emitter *e, const plan_kernel *kernel) {
  char name[32];
  (void)snprintf(name, sizeof name, RT_KERNEL_NAME, e->first_kernel + kernel->number);
  LLVMTypeRef i64 = v_llvm_type(e, FRIT_I64, 1), parameters[] = {pointer_type(e), i64, i64, i64};
  LLVMValueRef function = LLVMGetNamedFunction(e->module, name);
  return function ? function
                  : LLVMAddFunction(e->module, name,
                                    LLVMFunctionType(LLVMVoidTypeInContext(e->context), parameters,
                                                     COUNT_OF(parameters), false));
}

kernel_emitter *emit_kernel(emitter *e, const kernel_schedule *schedule) {
  LLVMTypeRef i64 = v_llvm_type(e, FRIT_I64, 1);
  kernel_emitter *k = RT_NEW(e->arena, kernel_emitter, 1);
  *k = (kernel_emitter){.e = e,
                        .schedule = schedule,
                        .layout = &schedule->layout,
                        .function = kernel_function(e, schedule->kernel)};
  enter_function(e, k->function);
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
  k->interrupt = load_word(e, context, CONTEXT_INTERRUPT, pointer_type(e));

  end_prologue(e);
  note_inputs(k);

  int64_t most = kernel_items(e, schedule)->high;
  const idx *begin = ix_counter(e, arguments[0], 0, most - 1),
            *end = most == 1 ? ix(e, 1) : ix_counter(e, arguments[1], 0, most);
  if (schedule->layout.product)
    emit_product(k, begin, end);
  else
    FOR (e, item, begin, end, false)
      emit_item(k, ix_counter(e, ix_value(e, item, FRIT_I64), 0, most - 1));
  if (k->streams) finish_streaming(e);
  LLVMBuildRetVoid(e->builder);
  k->worker_bytes = e->worker_bytes;
  return k;
}
