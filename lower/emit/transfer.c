/* Transposes between memory and tiles. */
#include "lower/emit/transfer.h"

/* Shuffles stay within groups of this many lanes, because those that cross them cost more. */
static int group_lanes(const emitter *e, frit_type type, int lanes) {
  int group = e->machine->units.shuffle_bytes / (int)frit_type_size(type);
  return group < lanes ? group : lanes;
}

static int group_of(const emitter *e, val x) { return group_lanes(e, x.type, v_lanes(x)); }

/* Within each group, lane i is element picks[i] of that group of `sources` laid end to end. */
static val pick_lanes(emitter *e, const val *sources, int count, const int *picks) {
  int lanes = v_lanes(sources[0]), group = group_of(e, sources[0]), step[V_MAX_LANES];
  val so_far = sources[0];
  for (int s = 1; s < count; s++) {
    for (int i = 0; i < lanes; i++) {
      int from = picks[i % group] / group, lane = i - i % group + picks[i % group] % group;
      step[i] = from > s ? -1 : from == s ? lanes + lane : s == 1 ? lane : i;
    }
    so_far = v_shuffle(e, so_far, sources[s], step, lanes);
  }
  return so_far;
}

static int smallest_factor(int n) {
  int factor = 2;
  while (n % factor) factor++;
  return factor;
}

/* From `count` vectors in which each group holds its examples one after another, to one vector for
 * each element. Each round deals the elements out to `radix` piles. */
static void deinterleave(emitter *e, val *vectors, int count) {
  if (count == 1) return;
  int radix = smallest_factor(count), per_pile = count / radix, picks[V_MAX_LANES] = {0};
  val *piles = RT_NEW(e->arena, val, (size_t)count);
  for (int j = 0; j < per_pile; j++)
    for (int pile = 0; pile < radix; pile++) {
      for (int i = 0; i < group_of(e, vectors[0]); i++) picks[i] = i * radix + pile;
      piles[pile * per_pile + j] = pick_lanes(e, vectors + (ptrdiff_t)j * radix, radix, picks);
    }
  for (int pile = 0; pile < radix; pile++) {
    deinterleave(e, piles + (ptrdiff_t)pile * per_pile, per_pile);
    for (int j = 0; j < per_pile; j++) vectors[pile + radix * j] = piles[pile * per_pile + j];
  }
}

static void interleave(emitter *e, val *vectors, int count) {
  if (count == 1) return;
  int radix = smallest_factor(count), per_pile = count / radix, group = group_of(e, vectors[0]),
      picks[V_MAX_LANES] = {0};
  val *piles = RT_NEW(e->arena, val, (size_t)count), *heads = RT_NEW(e->arena, val, (size_t)radix);
  for (int pile = 0; pile < radix; pile++) {
    for (int j = 0; j < per_pile; j++) piles[pile * per_pile + j] = vectors[pile + radix * j];
    interleave(e, piles + (ptrdiff_t)pile * per_pile, per_pile);
  }
  for (int j = 0; j < per_pile; j++) {
    for (int pile = 0; pile < radix; pile++) heads[pile] = piles[pile * per_pile + j];
    for (int out = 0; out < radix; out++) {
      for (int i = 0; i < group; i++)
        picks[i] = (out * group + i) % radix * group + (out * group + i) / radix;
      vectors[j * radix + out] = pick_lanes(e, heads, radix, picks);
    }
  }
}

static const idx *tile_offset(emitter *e, const transfer *move, const idx *part) {
  return ix_add(e, move->in_tile, ix_times(e, part, move->tile.own_lanes));
}

static void to_tile(emitter *e, const transfer *move, const idx *first, val *vectors, int count) {
  /* On a square, interleaving and deinterleaving are the same transpose, and the first is cheaper
   * for narrow elements. */
  (count == group_of(e, vectors[0]) ? interleave : deinterleave)(e, vectors, count);
  for (int i = 0; i < count; i++)
    store_at(e, &move->tile, tile_offset(e, move, ix_plus(e, first, i)), vectors[i]);
}

static void from_tile(emitter *e, const transfer *move, const idx *first, val *vectors, int count) {
  for (int i = 0; i < count; i++)
    vectors[i] = load_at(e, &move->tile, tile_offset(e, move, ix_plus(e, first, i)));
  interleave(e, vectors, count);
}

/* Between vectors in the order of memory, and those in which each group has its own examples. */
static void regroup(emitter *e, val *vectors, int count, bool to_memory) {
  int group = group_of(e, vectors[0]), groups = v_lanes(vectors[0]) / group;
  const val *old = rt_arena_copy(e->arena, vectors, (size_t)count, sizeof *old);
  val pieces[V_MAX_LANES];
  for (int i = 0; i < count; i++) {
    for (int g = 0; g < groups; g++) {
      int place = to_memory ? i * groups + g : g * count + i;
      pieces[g] = to_memory ? v_part(e, old[place % count], place / count * group, group)
                            : v_part(e, old[place / groups], place % groups * group, group);
    }
    vectors[i] = v_join(e, pieces, groups);
  }
}

/* The examples adjoin, so whole vectors can be moved. */
static void move_adjoining(emitter *e, const transfer *move) {
  int lanes = move->lanes, count = (int)move->length->constant;
  val *vectors = RT_NEW(e->arena, val, (size_t)count);
  if (move->to_memory) {
    from_tile(e, move, ix(e, 0), vectors, count);
    regroup(e, vectors, count, true);
  }
  for (int i = 0; i < count; i++) {
    const idx *position = ix_plus(e, ix_lane(e, lanes), (int64_t)i * lanes);
    val inside = ix_less(e, position, ix_times(e, move->examples, count));
    e->scope->mask = v_lanes(inside) > 1 ? inside.ref : NULL;
    int64_t any = true;
    (void)v_known(inside, &any);
    const idx *offset = ix_add(e, move->in_memory, position);
    if (!move->to_memory)
      vectors[i] = any ? load_at(e, &move->memory, offset) : vectors[0];
    else if (any)
      store_at(e, &move->memory, offset, vectors[i]);
  }
  e->scope->mask = NULL;
  if (move->to_memory) return;
  regroup(e, vectors, count, false);
  to_tile(e, move, ix(e, 0), vectors, count);
}

static bool has_idle_lanes(const transfer *move) {
  return move->examples->low < move->tile.own_lanes;
}

/* Moves `width` parts of each example, a power of two. Inactive lanes stand in for the last active
 * one: they load its example, and it is stored after them. */
static void move_columns(emitter *e, const transfer *move, const idx *const *rows, const idx *first,
                         int width) {
  int lanes = move->lanes, group = group_lanes(e, move->tile.type, lanes),
      per_group = group / width;
  const idx *columns = ix_add(e, first, ix_lane(e, width));
  val *vectors = RT_NEW(e->arena, val, (size_t)width), pieces[V_MAX_LANES];
  if (move->to_memory) {
    from_tile(e, move, first, vectors, width);
    bool backwards = has_idle_lanes(move);
    for (int i = 0; i < lanes; i++) {
      int row = backwards ? lanes - 1 - i : i;
      store_at(e, &move->memory, ix_add(e, rows[row], columns),
               v_part(e, vectors[row % group / per_group],
                      row - row % group + row % per_group * width, width));
    }
    return;
  }
  for (int i = 0; i < width; i++) {
    for (int piece = 0; piece < lanes / width; piece++) {
      int row = piece / per_group * group + i * per_group + piece % per_group;
      if (move->memory.traffic == BY_READ_AHEAD)
        prefetch(e, &move->memory,
                 ix_plus(e, ix_add(e, rows[row], first),
                         e->machine->memory.row_read_ahead / (int)frit_type_size(move->tile.type)));
      pieces[piece] = load_at(e, &move->memory, ix_add(e, rows[row], columns));
    }
    vectors[i] = v_join(e, pieces, lanes / width);
  }
  to_tile(e, move, first, vectors, width);
}

/* A run of run-time length: in squares, of which the last overlaps, or if it is too short for one,
 * part by part. Short rows are visited in an order that the hardware cannot foresee, so the rows
 * that lie a page on are fetched. */
static void move_open_run(emitter *e, const transfer *move, const idx *const *rows, int width) {
  int64_t ahead = e->machine->memory.read_ahead / (int64_t)frit_type_size(move->tile.type);
  for (int row = 0; row < move->lanes && !is_gpu(e->machine); row++)
    prefetch(e, &move->memory, ix_plus(e, rows[row], ahead));
  val is_short = ix_less(e, move->length, ix(e, width));
  WHEN (e, is_short)
    FOR (e, part, ix(e, 0), move->length, false) move_columns(e, move, rows, part, 1);
  WHEN (e, v_not(e, is_short))
    FOR (e, square, ix(e, 0), ix_div_up(e, move->length, width), false)
      move_columns(e, move, rows,
                   ix_min(e, ix_times(e, square, width), ix_plus(e, move->length, -width)), width);
}

/* For the examples from `first` on. */
static void move_apart(emitter *e, const transfer *move, const idx *first) {
  int lanes = move->lanes, width = group_lanes(e, move->tile.type, lanes);
  const idx **rows = RT_NEW(e->arena, const idx *, (size_t)lanes),
            *last = ix_plus(e, move->examples, -1);
  for (int row = 0; row < lanes; row++)
    rows[row] = ix_add(e, move->in_memory,
                       ix_mul(e, ix_min(e, ix_plus(e, first, row), last), move->stride));
  if (!ix_is_constant(move->length)) {
    move_open_run(e, move, rows, width);
    return;
  }
  int64_t length = move->length->constant;
  FOR (e, square, ix(e, 0), ix(e, length / width), move->unroll)
    move_columns(e, move, rows, ix_times(e, square, width), width);
  for (int64_t left = length % width; left > 0; left -= width) {
    /* One piece that overlaps what is done is cheaper than several narrow ones. */
    while (width > length ||
           (width > 2 && (width / 2 >= left || (width > left && 4 * left <= (int64_t)3 * width))))
      width /= 2;
    move_columns(e, move, rows, ix(e, length - (left > width ? left : width)), width);
  }
}

static void as_parts(view *array) {
  array->type = array->type == FRIT_BOOL ? FRIT_U8 : ir_real_type(array->type);
}

/* Many lanes go a slice at a time, which keeps the code short and reads few rows at once. */
static void move_slices(emitter *e, transfer move) {
  int all = move.lanes;
  const idx *in_tile = ix_sub(e, move.in_tile, ix_lane(e, all));
  move.lanes = v_native_lanes(e, move.tile.type);
  FOR_DIRECTED (e, slice, ix(e, 0), ix(e, all / move.lanes), false, has_idle_lanes(&move)) {
    const idx *first = ix_times(e, slice, move.lanes);
    move.in_tile = ix_add(e, ix_add(e, in_tile, first), ix_lane(e, move.lanes));
    move_apart(e, &move, first);
  }
}

static void move_runs(emitter *e, transfer move) {
  if (move.how == BY_STAGED_COPY)
    emit_staged_transfer(e, &move);
  else if (move.how == BY_DEALT_COPY)
    move_adjoining(e, &move);
  else if (move.how == BY_SLICED_COPY)
    move_slices(e, move);
  else
    move_apart(e, &move, ix(e, 0));
}

/* Copies `count` pieces of `width` parts from a tile to memory, and returns where they end. */
static const idx *copy_pieces(emitter *e, const transfer *move, const view *run, const idx *first,
                              const idx *count, int width) {
  FOR (e, piece, ix(e, 0), count, false) {
    const idx *at = ix_add(e, ix_add(e, first, ix_times(e, piece, width)), ix_lane(e, width));
    store_at(e, &move->memory, ix_add(e, move->in_memory, at), load_at(e, run, at));
  }
  return ix_add(e, first, ix_times(e, count, width));
}

/* The examples adjoin, but a transpose writes them in scraps. It writes them to a tile instead,
 * from which memory gets whole cache lines, in order. */
static void stream_examples(emitter *e, const transfer *move) {
  int line = RT_CACHE_LINE / (int)frit_type_size(move->tile.type);
  view run =
      new_tile(e, move->tile.type, IR_EXTENTS(ir_fixed(move->lanes * move->length->constant)), 1);
  transfer into_run = *move;
  into_run.memory = run;
  into_run.in_memory = ix(e, 0);
  move_runs(e, into_run);
  const idx *all = ix_mul(e, move->examples, move->length);
  const idx *to_line = ix_mod(
      e, ix_sub(e, ix(e, line), place_in_line(e, &move->memory, move->in_memory)), ix(e, line));
  const idx *done = copy_pieces(e, move, &run, ix(e, 0), ix_min(e, to_line, all), 1);
  done = copy_pieces(e, move, &run, done, ix_div(e, ix_sub(e, all, done), ix(e, line)), line);
  copy_pieces(e, move, &run, done, ix_sub(e, all, done), 1);
  release_tile(e, &run);
}

void emit_transfer(emitter *e, transfer move) {
  LLVMValueRef mask = e->scope->mask;
  e->scope->mask = NULL; /* the kernel's lanes are not the lanes of what is moved */
  as_parts(&move.tile);
  as_parts(&move.memory);
  if (!move.to_memory && move.stride == move.length)
    move.memory.traffic = BY_CACHED; /* the kernel reads ahead */
  move.lanes = move.tile.own_lanes;
  if (move.memory.traffic == BY_STREAMED_RUN)
    stream_examples(e, &move);
  else
    move_runs(e, move);
  e->scope->mask = mask;
}
