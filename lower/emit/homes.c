/* Where a kernel finds stored values, and copying them between tiles and memory. */
#include "lower/emit/nest.h"
#include "lower/emit/transfer.h"

#include <sys/param.h>

enum { READ_AHEAD_FROM = 4 << 20, LONGEST_UNROLLED_RUN = 36 };

typedef struct home {
  const plan_value *value;
  const view *place;
} home;

static LLVMValueRef buffer_address(kernel_emitter *k, const plan_buffer *buffer) {
  emitter *e = k->e;
  if (buffer->memory == IN_CONSTANT) return constant_address(e, buffer->value->node->attrs->value);
  (void)RT_PUSH(e->arena, &k->buffers, buffer);
  LLVMValueRef word = v_int(e, FRIT_I64, (int64_t)(CONTEXT_BUFFERS + k->buffers.count - 1)).ref;
  word = LLVMBuildGEP2(e->prologue, pointer_type(e), LLVMGetParam(k->function, 0), &word, 1, "");
  return LLVMBuildLoad2(e->prologue, pointer_type(e), word, "");
}

view buffer_view(kernel_emitter *k, const plan_value *value) {
  const ir_value *array = value->value;
  if (!value->buffer)
    return memory_view(k->e, constant_address(k->e, array->node->attrs->value), array->shape);
  view memory = memory_view(k->e, buffer_address(k, value->buffer), array->shape);
  bool writes = value->stage && value->stage->kernel == k->plan;
  bool may_be_large =
      nominal_bytes(array) >= READ_AHEAD_FROM || !ir_extents_fixed(array->shape.dims);
  if (!writes && may_be_large && !walks_down_columns(stage_node(k->plan->stages.items[0])))
    memory.traffic = READ_AHEAD;
  if (writes && is_streamed_out(value)) {
    memory.traffic = k->plan->inputs.count || value->tiled ? STREAM_LINES : STREAM_ALL;
    k->streams = true;
  }
  return memory;
}

static bool is_home_of(const void *item, const void *value) {
  return ((const home *)item)->value == value;
}

static home *find_home(kernel_emitter *k, const plan_value *value) {
  uint64_t hash = rt_hash_word(0, (uintptr_t)value);
  home *found = rt_table_find(&k->homes, hash, is_home_of, value);
  if (found) return found;
  found = RT_NEW(k->e->arena, home, 1);
  found->value = value;
  (void)rt_table_add(&k->homes, k->e->arena, hash, found);
  return found;
}

const view *set_home(kernel_emitter *k, const plan_value *value, view place) {
  home *found = find_home(k, value);
  found->place = rt_arena_copy(k->e->arena, &place, 1, sizeof place);
  return found->place;
}

const view *home_of(kernel_emitter *k, const plan_value *value) {
  const view *place = find_home(k, value)->place;
  return place ? place : set_home(k, value, buffer_view(k, value));
}

const int8_t *result_axes(kernel_emitter *k, const plan_stage *stage, size_t i) {
  const ir_value *result = &stage_node(stage)->results[i];
  int8_t *axis = RT_NEW(k->e->arena, int8_t, result->shape.dims.count);
  for (int d = 0; d < ir_rank(result); d++)
    axis[d] = (int8_t)stage_axis(stage, stage->node->result_links[i][d]);
  return axis;
}

static bool is_blocked(const kernel_emitter *k, int axis) {
  return axis != NO_AXIS && axis == k->plan->blocked_axis;
}

view tile_for(kernel_emitter *k, const ir_value *value, const int8_t *axis) {
  emitter *e = k->e;
  ir_extent_list dims = {0};
  int lanes = 1;
  for (int d = 0; d < ir_rank(value); d++) {
    ir_extents_add(&dims, axis[d] == NO_AXIS       ? ir_extent_of(value, d)
                          : is_blocked(k, axis[d]) ? ir_fixed(k->plan->block)
                                                   : ir_fixed(1));
    if (lane_axis_set(k->plan) & axis_bit(axis[d])) lanes = k->plan->lanes;
  }
  view tile = new_tile(e, value->shape.type, ir_extents_view(&dims), lanes);
  for (int d = 0; d < ir_rank(value); d++)
    if (is_blocked(k, axis[d]))
      tile.offset = ix_sub(e, tile.offset, ix_mul(e, k->at[axis[d]], tile.strides[d]));
  return tile;
}

/* The trailing axes that lie in one run both in the tile and in memory: from `*first` on. */
static int64_t run_length(const kernel_emitter *k, const ir_value *value, const view *tile,
                          const int8_t *axis, int *first) {
  int64_t length = ir_type_in(value->shape.type, IR_COMPLEX) ? 2 : 1;
  for (*first = ir_rank(value); *first > 0; --*first) {
    int d = *first - 1;
    if (tile->strides[d]->constant > length * tile->own_lanes) break;
    if (is_blocked(k, axis[d])) {
      *first = d;
      return length * k->plan->block;
    }
    if (axis[d] != NO_AXIS) break;
    length *= ir_fixed_size_of(value, d);
  }
  return length;
}

void copy_tile(kernel_emitter *k, const plan_value *value, const int8_t *axis, bool to_memory) {
  enum { SHUFFLES_PER_PART = 4 };
  emitter *e = k->e;
  const ir_value *array = value->value;
  int rank = ir_rank(array), outer = 0;
  transfer move = {.tile = *home_of(k, value),
                   .memory = buffer_view(k, value),
                   .examples = k->active_lanes,
                   .length = run_length(k, array, home_of(k, value), axis, &outer),
                   .to_memory = to_memory};
  const idx **at = new_point(e, (size_t)rank);
  nest elements = nest_over(k, at, array->shape.dims, axis, 0, rank,
                            k->plan->lane_axes.count ? NO_AXIS : minor_axis(array, rank));
  bool shuffled = move.tile.own_lanes > 1 && outer < rank && move.length > 1 &&
                  ix_is_affine(e, view_offset(e, &move.memory, at), &move.in_memory, &move.stride);
  move.unroll = move.length <= LONGEST_UNROLLED_RUN &&
                move.length * SHUFFLES_PER_PART <= k->unroll && k->plan->blocked_axis == NO_AXIS;
  if (shuffled && move.memory.traffic == READ_AHEAD && move.stride == move.length && !to_memory)
    (void)RT_PUSH(e->arena, &k->upcoming,
                  (upcoming_run){move.memory, move.in_memory, move.length * move.tile.own_lanes});
  nest n = shuffled ? nest_over(k, at, array->shape.dims, axis, 0, outer, NO_AXIS) : elements;
  nest_unroll(&n, shuffled ? (move.unroll ? (int)move.length * SHUFFLES_PER_PART : -1) : 2);
  while (nest_next(&n)) {
    if (!shuffled) {
      store(e, to_memory ? &move.memory : &move.tile, at,
            load(e, to_memory ? &move.tile : &move.memory, at));
      continue;
    }
    move.in_tile = view_offset(e, &move.tile, at);
    (void)ix_is_affine(e, view_offset(e, &move.memory, at), &move.in_memory, &move.stride);
    emit_transfer(e, move);
  }
}

void read_ahead(kernel_emitter *k, const idx *step, int64_t steps) {
  enum { MOST_LINES = 32 }; /* more at once would only stall */
  emitter *e = k->e;
  for (size_t i = 0; i < k->upcoming.count; i++) {
    const upcoming_run *run = &k->upcoming.items[i];
    int64_t size = (int64_t)frit_type_size(ir_real_type(run->memory.type)),
            line = RT_CACHE_LINE / size;
    int64_t lines = howmany(howmany(run->length, line), steps);
    const idx *first = ix_add(e, run->start, ix_times(e, step, lines * line));
    for (int64_t l = 0; l < lines && lines <= MOST_LINES; l++)
      prefetch(e, &run->memory,
               ix_plus(e, first, MAX(run->length, READ_AHEAD_BYTES / size) + l * line));
  }
}
