/* Moving a warp's examples between memory and its threads' tiles, by way of shared memory. There a
 * thread takes its own example, while in memory neighbouring threads take neighbouring parts. */
#include "lower/emit/gpu/team.h"
#include "lower/emit/transfer.h"

#include <sys/param.h>

/* Columns [first, first + width) of the warp's examples. */
typedef struct band {
  const transfer *move;
  const idx *first;
  int width;
  int pitch; /* of rows in shared memory. Being odd, it puts each thread's on a bank of its own */
  view shared;
} band;

/* The part that a thread moves in one of the band's `width` steps. */
typedef struct part {
  const idx *row, *in_memory, *in_shared;
} part;

static part part_at(emitter *e, const band *b, int step) {
  const idx *flat = ix_plus(e, e->team->member, (int64_t)step * GPU_WARP);
  const idx *row = ix_div(e, flat, ix(e, b->width));
  return (part){row, ix_add(e, flat, ix_times(e, row, b->move->stride->constant - b->width)),
                ix_add(e, flat, ix_times(e, row, b->pitch - b->width))};
}

static const idx *own_part(emitter *e, const band *b, int column) {
  return ix_plus(e, ix_times(e, e->team->member, b->pitch), column);
}

static const idx *in_tile(emitter *e, const band *b, int column) {
  return ix_add(e, b->move->in_tile, ix_times(e, ix_plus(e, b->first, column), b->move->tile.imag));
}

/* All the loads are in flight together. Past the last example they repeat its last part. */
static void stage_in(emitter *e, const band *b) {
  const transfer *move = b->move;
  const idx *start = ix_add(e, move->in_memory, b->first);
  const idx *last = ix_plus(e, ix_times(e, move->examples, move->stride->constant),
                            b->width - 1 - move->stride->constant);
  val *loaded = RT_NEW(e->arena, val, (size_t)b->width);
  for (int step = 0; step < b->width; step++) {
    const idx *offset = part_at(e, b, step).in_memory;
    if (move->examples->low < GPU_WARP) offset = ix_min(e, offset, last);
    loaded[step] = load_at(e, &move->memory, ix_add(e, start, offset));
  }
  sync_team(e);
  for (int step = 0; step < b->width; step++)
    store_at(e, &b->shared, part_at(e, b, step).in_shared, loaded[step]);
  sync_team(e);
  for (int column = 0; column < b->width; column++)
    store_at(e, &move->tile, in_tile(e, b, column), load_at(e, &b->shared, own_part(e, b, column)));
}

static void stage_out(emitter *e, const band *b) {
  const transfer *move = b->move;
  const idx *start = ix_add(e, move->in_memory, b->first);
  sync_team(e);
  for (int column = 0; column < b->width; column++)
    store_at(e, &b->shared, own_part(e, b, column), load_at(e, &move->tile, in_tile(e, b, column)));
  sync_team(e);
  for (int step = 0; step < b->width; step++) {
    part one = part_at(e, b, step);
    val x = load_at(e, &b->shared, one.in_shared);
    WHEN (e, ix_less(e, one.row, move->examples))
      store_at(e, &move->memory, ix_add(e, start, one.in_memory), x);
  }
}

/* A kernel with a point in each thread has no other use for shared memory. */
static void move_band(emitter *e, const transfer *move, const idx *first, int width) {
  frit_type type = move->tile.type;
  band b = {move, first, width, width | 1,
            memory_view(e, e->team->shared, (ir_shape){.type = type})};
  e->team->shared_bytes =
      MAX(e->team->shared_bytes, (int64_t)GPU_WARP * b.pitch * (int64_t)frit_type_size(type));
  (move->to_memory ? stage_out : stage_in)(e, &b);
}

void emit_staged_transfer(emitter *e, const transfer *move) {
  int64_t most = e->machine->gpu.staged_bytes / (int64_t)MAX(frit_type_size(move->tile.type), 4);
  int width = (int)(move->length->constant <= most ? move->length->constant : MIN(most, GPU_WARP));
  FOR (e, number, ix(e, 0), ix(e, move->length->constant / width), move->unroll)
    move_band(e, move, ix_times(e, number, width), width);
  int left = (int)(move->length->constant % width);
  if (left) move_band(e, move, ix(e, move->length->constant - left), left);
}
