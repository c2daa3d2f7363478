/* Making views. */
#include "lower/emit/view.h"

#include "lower/emit/gpu/team.h"
#include "runtime/abi.h"

#include <sys/param.h>

static view dense_view(emitter *e, frit_type type, ir_extents dims, int lanes) {
  view array = {.type = type,
                .rank = (int)dims.count,
                .strides = RT_NEW(e->arena, const idx *, dims.count),
                .offset = ix_lane(e, lanes),
                .imag = lanes,
                .traffic = BY_CACHED};
  const idx *size = ix(e, ir_type_in(type, IR_COMPLEX) ? 2 * lanes : lanes);
  for (size_t d = dims.count; d-- > 0;) {
    array.strides[d] = ir_extent_is(dims.items[d], 1) ? ix(e, 0) : size;
    size = ix_mul(e, size, ix_extent(e, dims.items[d]));
  }
  array.end = size;
  array.size = ix_is_constant(size) ? size->constant : 0;
  return array;
}

view memory_view(emitter *e, LLVMValueRef base, ir_shape shape) {
  view array = dense_view(e, shape.type, shape.dims, 1);
  array.base = base;
  return array;
}

void set_strides(emitter *e, view *array, ir_extents dims, ir_extents strides) {
  array->end = ix(e, ir_type_in(array->type, IR_COMPLEX) ? 2 : 1);
  for (size_t d = 0; d < dims.count; d++) {
    if (ir_extent_is(dims.items[d], 1)) continue;
    array->strides[d] = ix_extent(e, strides.items[d]);
    const idx *last = ix_plus(e, ix_extent(e, dims.items[d]), -1);
    array->end = ix_add(e, array->end, ix_mul(e, last, array->strides[d]));
  }
  if (ix_size(e, dims)->low < 1) array->end = ix(e, 0); /* an empty array spans nothing */
  array->size = ix_is_constant(array->end) ? array->end->constant : 0;
}

typedef struct idle_tile {
  LLVMValueRef base;
  int64_t bytes;
  bool is_shared;
} idle_tile;

static int64_t bytes_of(const view *tile) {
  return tile->size * (int64_t)frit_type_size(ir_real_type(tile->type));
}

void release_tile(emitter *e, const view *tile) {
  if (tile->imag != tile->own_lanes) return; /* it is interleaved, and no later tile expects that */
  if (tile->is_shared || bytes_of(tile) > e->machine->tiles.in_registers)
    (void)RT_PUSH(e->arena, &e->idle_tiles,
                  (idle_tile){tile->base, bytes_of(tile), tile->is_shared});
}

/* The room of that size released last, which is the likeliest to be cached still. */
static LLVMValueRef reuse_room(emitter *e, int64_t bytes) {
  for (size_t i = e->idle_tiles.count; i-- > 0;) {
    idle_tile idle = e->idle_tiles.items[i];
    if (idle.bytes != bytes || idle.is_shared != is_together(e)) continue;
    e->idle_tiles.items[i] = e->idle_tiles.items[--e->idle_tiles.count];
    return idle.base;
  }
  return NULL;
}

static ir_extent_list with_padded_rows(const emitter *e, ir_extents dims, int64_t element_bytes) {
  ir_extent_list padded = {0};
  ir_extents_extend(&padded, dims);
  if (dims.count < 2) return padded;
  int64_t rows = ir_fixed_size(dims.items[dims.count - 2]),
          row = ir_fixed_size(dims.items[dims.count - 1]);
  /* In shared memory, an odd length puts each row's element of a column on a bank of its own. */
  int64_t padding = is_together(e) ? rows > 1 && row > 0 && row % 2 == 0
                                   : machine_row_padding(e->machine, rows, row, element_bytes);
  padded.items[dims.count - 1] = ir_fixed(row + padding);
  return padded;
}

/* Tiles on the stack can become registers, but a host's thread may have little of it. */
static bool take_stack(emitter *e, int64_t bytes) {
  const machine_tiles *tiles = &e->machine->tiles;
  bool is_small = bytes <= tiles->in_registers;
  int64_t *taken = is_small ? &e->spill_bytes : &e->stack_bytes;
  if (bytes > tiles->on_stack || *taken + bytes > (is_small ? tiles->spills : tiles->stack))
    return false;
  *taken += bytes;
  return true;
}

static LLVMValueRef bytes_past(emitter *e, LLVMValueRef base, LLVMValueRef offset) {
  return LLVMBuildGEP2(e->prologue, v_llvm_type(e, FRIT_U8, 1), base, &offset, 1, "");
}

static LLVMValueRef room_on_stack(emitter *e, const view *tile) {
  LLVMTypeRef part = v_llvm_type(e, tile->type == FRIT_BOOL ? FRIT_U8 : tile->type, 1);
  LLVMValueRef room = stack_slot(e, LLVMArrayType2(part, (uint64_t)tile->size));
  if (!e->team && bytes_of(tile) >= e->machine->units.vector_bytes)
    LLVMSetAlignment(room, (unsigned)e->machine->units.vector_bytes);
  return room;
}

/* NULL if there is too little left. */
static LLVMValueRef room_in_shared(emitter *e, int64_t bytes) {
  int64_t taken = e->team->shared_bytes;
  bytes = roundup(bytes, (int64_t)sizeof(double));
  if (taken + bytes > e->machine->gpu.block_bytes) return NULL;
  e->team->shared_bytes += bytes;
  return bytes_past(e, e->team->shared, v_int(e, FRIT_I64, taken).ref);
}

static LLVMValueRef room_in_scratch(emitter *e, int64_t bytes) {
  LLVMValueRef room = bytes_past(e, e->worker_scratch, v_int(e, FRIT_I64, e->worker_bytes).ref);
  e->worker_bytes += roundup(bytes, RT_SCRATCH_ALIGNMENT);
  return room;
}

/* The threads' own tiles are interleaved as lanes' are, so that their accesses coalesce. */
static view interleaved_tile(emitter *e, frit_type type, ir_extents dims) {
  view tile = dense_view(e, type, dims, e->team->threads);
  tile.base = room_in_scratch(e, bytes_of(&tile));
  tile.own_lanes = 1;
  return tile;
}

view new_tile(emitter *e, frit_type type, ir_extents dims, int lanes) {
  ir_extent_list room = {0};
  for (size_t d = 0; d < dims.count; d++)
    ir_extents_add(&room, ir_fixed(ir_extent_most(dims.items[d])));
  dims = ir_extents_view(&room);
  lanes = lanes_in_value(e, lanes);
  ir_extent_list padded = with_padded_rows(e, dims, lanes * (int64_t)frit_type_size(type));
  view tile = dense_view(e, type, ir_extents_view(&padded), lanes);
  int64_t bytes = bytes_of(&tile);
  tile.own_lanes = lanes;
  tile.is_shared = is_together(e);
  tile.base = reuse_room(e, bytes);
  if (tile.base) return tile;
  if (tile.is_shared)
    tile.base = room_in_shared(e, bytes);
  else if (take_stack(e, bytes))
    tile.base = room_on_stack(e, &tile);
  else if (e->team)
    return interleaved_tile(e, type, dims);
  if (!tile.base) tile.base = room_in_scratch(e, bytes);
  return tile;
}

view view_within(emitter *e, view whole, const idx *const *leading, int count) {
  for (int d = 0; d < count; d++)
    whole.offset = ix_add(e, whole.offset, ix_mul(e, leading[d], whole.strides[d]));
  whole.strides += count;
  whole.rank -= count;
  return whole;
}

const idx *view_offset(emitter *e, const view *array, const idx *const *at) {
  return view_within(e, *array, at, array->rank).offset;
}
