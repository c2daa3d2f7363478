/* Where a kernel finds stored values, and copying them between tiles and memory. */
#include "lower/emit/gpu/gpu.h"
#include "lower/emit/nest.h"
#include "lower/emit/transfer.h"

#include <sys/param.h>

typedef struct home {
  const plan_value *value;
  const view *place; /* NULL until it is needed */
  strategy traffic;
} home;

/* A kernel is given each buffer once. */
static size_t word_for(kernel_emitter *k, const plan_buffer *buffer) {
  size_t i = 0;
  while (i < k->buffers.count && k->buffers.items[i] != buffer) i++;
  if (i == k->buffers.count) (void)RT_PUSH(k->e->arena, &k->buffers, buffer);
  return i;
}

/* A large constant comes from the entry point, so that only one module holds it. */
static LLVMValueRef buffer_address(kernel_emitter *k, const plan_buffer *buffer) {
  emitter *e = k->e;
  const ir_blob *blob = buffer->value->node->attrs->value;
  if (buffer->memory == IN_CONSTANT && (e->pool || (int64_t)blob->size <= e->machine->caches.l1))
    return constant_address(e, blob);
  if (e->team) return gpu_pointer(e, WORD_DIMS + e->dimensions.count + word_for(k, buffer));
  LLVMValueRef word = v_int(e, FRIT_I64, (int64_t)(CONTEXT_BUFFERS + word_for(k, buffer))).ref;
  word = LLVMBuildGEP2(e->prologue, pointer_type(e), LLVMGetParam(k->function, 0), &word, 1, "");
  return LLVMBuildLoad2(e->prologue, pointer_type(e), word, "");
}

/* Whether a result lies where an input does, as when the caller passes one buffer for both. */
static val lies_on_input(kernel_emitter *k, const plan_value *result, LLVMValueRef base) {
  emitter *e = k->e;
  val found = v_int(e, FRIT_BOOL, false);
  for (size_t i = 0; i < k->schedule->input_count; i++) {
    const plan_value *input = k->schedule->inputs[i].value;
    if (!input->buffer || !ir_shape_equal(input->value->shape, result->value->shape)) continue;
    LLVMValueRef same =
        LLVMBuildICmp(e->prologue, LLVMIntEQ, base, buffer_address(k, input->buffer), "");
    found.ref = LLVMBuildOr(e->prologue, found.ref, same, "");
  }
  return found;
}

view buffer_view(kernel_emitter *k, const plan_value *value, strategy traffic) {
  const ir_value *array = value->value;
  if (!value->buffer)
    return memory_view(k->e, constant_address(k->e, array->node->attrs->value), array->shape);
  view memory = memory_view(k->e, buffer_address(k, value->buffer), array->shape);
  if (value->strides.count) set_strides(k->e, &memory, array->shape.dims, value->strides);
  memory.traffic = traffic;
  if (!is_streamed(traffic)) return memory;
  k->streams = true;
  memory.is_read_too = lies_on_input(k, value, memory.base);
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
  *found = (home){value, NULL, BY_CACHED};
  (void)rt_table_add(&k->homes, k->e->arena, hash, found);
  return found;
}

const view *set_home(kernel_emitter *k, const plan_value *value, view place) {
  home *found = find_home(k, value);
  found->place = rt_arena_copy(k->e->arena, &place, 1, sizeof place);
  return found->place;
}

void note_inputs(kernel_emitter *k) {
  for (size_t i = 0; i < k->schedule->input_count; i++)
    find_home(k, k->schedule->inputs[i].value)->traffic = k->schedule->inputs[i].traffic;
}

const view *home_of(kernel_emitter *k, const plan_value *value) {
  const home *found = find_home(k, value);
  return found->place ? found->place : set_home(k, value, buffer_view(k, value, found->traffic));
}

view tile_for(kernel_emitter *k, const schedule_array *array, frit_type type) {
  emitter *e = k->e;
  view tile = new_tile(e, type, array->tile, array->lanes);
  for (int d = 0; d < tile.rank; d++)
    if (is_blocked(k->layout, array->axis[d]))
      tile.offset = ix_sub(e, tile.offset, ix_mul(e, k->at[array->axis[d]], tile.strides[d]));
  return tile;
}

const idx **row_start(kernel_emitter *k, const schedule_array *array) {
  const idx **at = new_point(k->e, array->tile.count);
  for (size_t d = 0; d < array->tile.count; d++)
    if (array->axis[d] != NO_AXIS && !(axes_in(&k->layout->lane_axes) & axis_bit(array->axis[d])))
      at[d] = k->at[array->axis[d]];
  return at;
}

/* Where the first lane's run lies in memory, if the array's other indices are `at`. */
static const idx *first_run(kernel_emitter *k, const schedule_array *array, const view *memory,
                            const idx *const *at) {
  const idx *offset = ix_mul(k->e, k->first_lane, ix_extent(k->e, array->copy.stride));
  for (int d = 0; d < memory->rank; d++)
    if (!(axes_in(&k->layout->lane_axes) & axis_bit(array->axis[d])))
      offset = ix_add(k->e, offset, ix_mul(k->e, at[d], memory->strides[d]));
  return offset;
}

void copy_tile(kernel_emitter *k, const schedule_array *array, bool to_memory) {
  emitter *e = k->e;
  const schedule_copy *copy = &array->copy;
  transfer move = {.tile = *home_of(k, array->value),
                   .memory = buffer_view(k, array->value, array->traffic),
                   .length = ix_extent(e, copy->run),
                   .stride = ix_extent(e, copy->stride),
                   .examples = k->active_lanes,
                   .how = copy->how,
                   .to_memory = to_memory,
                   .unroll = copy->unrolled};
  const idx **at = row_start(k, array);
  nest n = nest_of(k, &copy->nest, at);
  if (copy->how != BY_ELEMENT_COPY && array->traffic == BY_READ_AHEAD &&
      move.stride == move.length && ix_is_constant(move.length))
    (void)RT_PUSH(e->arena, &k->upcoming,
                  (upcoming_run){move.memory, first_run(k, array, &move.memory, at),
                                 move.length->constant * array->lanes});
  while (nest_next(&n)) {
    if (copy->how == BY_ELEMENT_COPY) {
      store(e, to_memory ? &move.memory : &move.tile, at,
            load(e, to_memory ? &move.tile : &move.memory, at));
      continue;
    }
    move.in_tile = view_offset(e, &move.tile, at);
    move.in_memory = first_run(k, array, &move.memory, at);
    emit_transfer(e, move);
  }
}

void copy_in(kernel_emitter *k, const schedule_array *input) {
  set_home(k, input->value, tile_for(k, input, input->value->value->shape.type));
  copy_tile(k, input, false);
}

void read_ahead(kernel_emitter *k, const idx *step, int64_t steps) {
  const machine_memory *memory = &k->e->machine->memory;
  emitter *e = k->e;
  for (size_t i = 0; i < k->upcoming.count; i++) {
    const upcoming_run *run = &k->upcoming.items[i];
    int64_t size = (int64_t)frit_type_size(ir_real_type(run->memory.type)),
            line = RT_CACHE_LINE / size;
    int64_t lines = howmany(howmany(run->length, line), steps);
    const idx *first = ix_add(e, run->start, ix_times(e, step, lines * line));
    for (int64_t l = 0; l < lines && lines <= memory->most_lines_ahead; l++)
      prefetch(e, &run->memory,
               ix_plus(e, first, MAX(run->length, memory->read_ahead / size) + l * line));
  }
}
