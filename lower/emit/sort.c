/* Sorting one line. Each way works in tiles of its own, and writes the results once, at the end. */
#include "lower/emit/elementwise.h"
#include "lower/emit/line.h"

/* `pairs` holds an earlier and a later element of each operand. */
static val later_comes_first(const line *l, const val *pairs) {
  val *swapped = RT_NEW(l->k->e->arena, val, 2 * l->count), answer;
  for (size_t i = 0; i < 2 * l->count; i++) swapped[i] = pairs[i ^ 1];
  emit_body(l->k->e, stage_node(l->stage)->attrs->body, swapped, &answer);
  return answer;
}

/* A tile of `length` for each operand, with room in the list for one more. */
static view *new_work(const line *l, int64_t length) {
  emitter *e = l->k->e;
  view *work = RT_NEW(e->arena, view, l->count + 1);
  int lanes = lanes_at(position(l, ix(e, 0)), (int)l->stage->node->space.count);
  for (size_t o = 0; o < l->count; o++)
    work[o] = new_tile(e, result_home(l, o)->type, IR_EXTENTS(ir_fixed(length)), lanes);
  return work;
}

static void take_element(const line *l, const view *work, const idx *i, const idx *place) {
  for (size_t o = 0; o < l->count; o++)
    store(l->k->e, &work[o], &place, evaluate(l->k, stage_operand(l->stage, o), position(l, i)));
}

static void give_results(const line *l, const view *work, int64_t count) {
  emitter *e = l->k->e;
  FOR_DEALT (e, i, ix(e, 0), ix(e, count), l->scheduled->unrolled)
    for (size_t o = 0; o < l->count; o++)
      store(e, result_home(l, o), position(l, i), load(e, &work[o], &i));
  for (size_t o = 0; o < l->count; o++) release_tile(e, &work[o]);
}

/* ---- Networks, which take the same steps in every lane ---- */

/* Puts the elements at `first` and `second` in order. If `work` has a tile of first positions after
 * the operands', those settle a tie. */
static void order_pair(const line *l, const view *work, const idx *first, const idx *second) {
  emitter *e = l->k->e;
  size_t count = l->count + (work[l->count].base != NULL);
  const idx *places[] = {first, second};
  val *pairs = RT_NEW(e->arena, val, 2 * count);
  for (size_t i = 0; i < 2 * count; i++) pairs[i] = load(e, &work[i / 2], &places[i % 2]);
  val swap = later_comes_first(l, pairs), stays;
  if (count > l->count) {
    emit_body(e, stage_node(l->stage)->attrs->body, pairs, &stays);
    val was_before = v_lt(e, pairs[2 * l->count + 1], pairs[2 * l->count]);
    swap = v_or(e, swap, v_and(e, v_not(e, stays), was_before));
  }
  for (size_t i = 0; i < 2 * count; i++)
    store(e, &work[i / 2], &places[i % 2], v_select(e, swap, pairs[i ^ 1], pairs[i]));
}

/* Odd-even transposition, which is stable because it only swaps neighbours. A round is two
 * sweeps, and n sweeps are enough. */
static void sort_by_neighbours(const line *l) {
  emitter *e = l->k->e;
  int64_t n = l->length->constant;
  bool unroll = l->scheduled->unrolled;
  const view *work = new_work(l, n);
  FOR_DEALT (e, i, ix(e, 0), l->length, unroll) take_element(l, work, i, i);
  FOR (e, round, ix(e, 0), ix(e, (n + 1) / 2), l->scheduled->unrolled_sweeps)
    for (int odd = 0; odd < 2 && 2 * round->low + odd < n; odd++)
      FOR_DEALT (e, pair, ix(e, 0), ix(e, (n - odd) / 2), unroll) {
        const idx *first = ix_plus(e, ix_times(e, pair, 2), odd);
        order_pair(l, work, first, ix_plus(e, first, 1));
      }
  give_results(l, work, n);
}

/* Each element sinks through the `count` that are kept, and the last of them drops out. */
static void select_by_neighbours(const line *l, int64_t count) {
  emitter *e = l->k->e;
  bool unroll = l->scheduled->unrolled;
  const view *work = new_work(l, count + 1);
  for (int is_full = 0; is_full < 2; is_full++)
    FOR (e, i, ix(e, is_full ? count : 0), is_full ? l->length : ix(e, count), unroll && !is_full) {
      const idx *last = is_full ? ix(e, count) : i;
      take_element(l, work, i, last);
      FOR_DOWN (e, place, ix(e, 0), last, unroll) order_pair(l, work, place, ix_plus(e, place, 1));
    }
  give_results(l, work, count);
}

/* A round of Batcher's merge exchange (Knuth, The Art of Computer Programming, 5.2.2 M). It orders
 * i and i + DISTANCE, for the first PAIRS of the i whose bit BIT is as in VALUE. */
enum { BIT, VALUE, DISTANCE, PAIRS, ROUND_FIELDS };

/* Returns how many there are. */
static int64_t list_rounds(int64_t n, int64_t *fields) {
  int64_t top = INT64_C(1) << (63 - __builtin_clzll((uint64_t)n - 1)), count = 0;
  for (int64_t bit = top; bit; bit /= 2)
    for (int64_t reach = 2 * top; reach > bit; reach /= 2) {
      int64_t *round = fields + ROUND_FIELDS * count++;
      round[BIT] = bit;
      round[VALUE] = reach > top ? 0 : bit;
      round[DISTANCE] = reach > top ? bit : reach - bit;
      for (int64_t i = 0; i < n - round[DISTANCE]; i++) round[PAIRS] += (i & bit) == round[VALUE];
    }
  return count;
}

static void exchange_round(const line *l, const view *work, const val *round) {
  emitter *e = l->k->e;
  int64_t n = l->length->constant;
  FOR (e, pair, ix(e, 0), ix_counter(e, round[PAIRS], 0, n), l->scheduled->unrolled) {
    val number = ix_value(e, pair, FRIT_I64), above = v_and(e, number, v_neg(e, round[BIT]));
    val first = v_add(e, v_add(e, number, above), round[VALUE]);
    order_pair(l, work, ix_counter(e, first, 0, n - 1),
               ix_counter(e, v_add(e, first, round[DISTANCE]), 0, n - 1));
  }
}

static void sort_by_exchanges(const line *l) {
  emitter *e = l->k->e;
  int64_t n = l->length->constant, bits = 64 - __builtin_clzll((uint64_t)n);
  int64_t *fields = RT_NEW(e->arena, int64_t, (size_t)(ROUND_FIELDS * bits * bits));
  int64_t rounds = list_rounds(n, fields);
  view *work = new_work(l, n), *positions = &work[l->count];
  if (!has_equal_ties(stage_node(l->stage)))
    *positions = new_tile(e, FRIT_I32, IR_EXTENTS(ir_fixed(n)), work->own_lanes);
  FOR (e, i, ix(e, 0), l->length, l->scheduled->unrolled) {
    take_element(l, work, i, i);
    if (positions->base) store(e, positions, &i, ix_value(e, i, FRIT_I32));
  }
  view table = memory_view(
      e, constant_bytes(e, fields, (size_t)rounds * ROUND_FIELDS * sizeof *fields),
      (ir_shape){.type = FRIT_I64, .dims = IR_EXTENTS(ir_fixed(rounds * ROUND_FIELDS))});
  FOR (e, number, ix(e, 0), ix(e, rounds), l->scheduled->unrolled) {
    val round[ROUND_FIELDS];
    for (int i = 0; i < ROUND_FIELDS; i++) {
      const idx *field = ix_plus(e, ix_times(e, number, ROUND_FIELDS), i);
      round[i] = ix_is_constant(field) ? v_int(e, FRIT_I64, fields[field->constant])
                                       : load_at(e, &table, field);
    }
    exchange_round(l, work, round);
  }
  give_results(l, work, n);
}

/* ---- Sorts that branch on the elements, and so take one line at a time ---- */

/* The sorted runs [begin, middle) and [middle, end) in row `from` of `work`. */
typedef struct runs {
  const view *work;
  const idx *from, *begin, *middle, *end;
} runs;

static runs runs_at(const line *l, const view *work, const idx *pass, const idx *begin,
                    const idx *width) {
  emitter *e = l->k->e;
  const idx *middle = ix_min(e, ix_add(e, begin, width), l->length);
  return (runs){work, ix_mod(e, pass, ix(e, 2)), begin, middle,
                ix_min(e, ix_add(e, begin, ix_times(e, width, 2)), l->length)};
}

/* An element of each run, as later_comes_first takes them. One at the very end is a spare. */
static val *pairs_at(const line *l, runs r, const val heads[2]) {
  emitter *e = l->k->e;
  val *pairs = RT_NEW(e->arena, val, 2 * l->count);
  for (size_t i = 0; i < 2 * l->count; i++)
    pairs[i] = load(e, &r.work[i / 2],
                    (const idx *[]){r.from, ix_counter(e, heads[i % 2], 0, l->length->high)});
  return pairs;
}

/* Sets `heads` to where the merge has got to when it writes position `out`, by bisection. */
static void find_heads(const line *l, runs r, const idx *out, var heads[2]) {
  emitter *e = l->k->e;
  val one = v_int(e, FRIT_I64, 1), sum = ix_value(e, ix_add(e, out, r.middle), FRIT_I64);
  var_set(e, heads[0], v_max(e, var_get(e, heads[0]), v_sub(e, sum, ix_value(e, r.end, FRIT_I64))));
  var high = var_new(e, ix_value(e, ix_min(e, out, r.middle), FRIT_I64), 1);
  REPEAT (e, halving) {
    val bounds[] = {var_get(e, heads[0]), var_get(e, high)};
    keep_going_if(&halving, v_lt(e, bounds[0], bounds[1]));
    val tried = v_shr(e, v_add(e, bounds[0], bounds[1]), one);
    val is_too_far =
        later_comes_first(l, pairs_at(l, r, (val[]){tried, v_sub(e, v_sub(e, sum, tried), one)}));
    var_set(e, heads[0], v_select(e, is_too_far, bounds[0], v_add(e, tried, one)));
    var_set(e, high, v_select(e, is_too_far, tried, bounds[1]));
  }
  var_set(e, heads[1], v_sub(e, sum, var_get(e, heads[0])));
}

/* Writes positions [first, last) of their merge into the other row. */
static void merge(const line *l, runs r, const idx *first, const idx *last) {
  emitter *e = l->k->e;
  const view *work = r.work;
  const idx *from = r.from;
  val limits[] = {ix_value(e, r.middle, FRIT_I64), ix_value(e, r.end, FRIT_I64)};
  var heads[] = {var_new(e, ix_value(e, r.begin, FRIT_I64), 1), var_new(e, limits[0], 1)};
  if (first != r.begin) find_heads(l, r, first, heads);
  FOR (e, out, first, last, false) {
    val head[] = {var_get(e, heads[0]), var_get(e, heads[1])}, *pairs = pairs_at(l, r, head);
    val later = later_comes_first(l, pairs);
    later = v_or(e, later, v_ge(e, head[0], limits[0]));
    later = v_and(e, later, v_lt(e, head[1], limits[1]));
    for (size_t o = 0; o < l->count; o++)
      store(e, &work[o], (const idx *[]){ix_sub(e, ix(e, 1), from), out},
            v_select(e, later, pairs[2 * o + 1], pairs[2 * o]));
    var_set(e, heads[0], v_add(e, head[0], v_convert(e, v_not(e, later), FRIT_I64)));
    var_set(e, heads[1], v_add(e, head[1], v_convert(e, later, FRIT_I64)));
  }
}

static void merge_all(const line *l, const view *work, const idx *pass, const idx *width) {
  emitter *e = l->k->e;
  const idx *both = ix_times(e, width, 2);
  FOR (e, run, ix(e, 0), ix_div(e, ix_add(e, both, ix_plus(e, l->length, -1)), both), false) {
    runs r = runs_at(l, work, pass, ix_mul(e, run, both), width);
    merge(l, r, r.begin, r.end);
  }
}

/* Long runs are too few to deal out, so a thread takes a piece of a merge's output. */
static void merge_in_team(const line *l, const view *work, const idx *pass, const idx *width) {
  enum { LONGEST_PIECE = 16 }; /* a power of two, and about the steps of finding its start */
  emitter *e = l->k->e;
  int64_t longest = 1;
  while (longest < LONGEST_PIECE && longest * e->team->threads < l->length->constant) longest *= 2;
  const idx *both = ix_times(e, width, 2), *piece = ix_min(e, both, ix(e, longest));
  FOR_DEALT (e, number, ix(e, 0),
             ix_within(e, ix_div(e, ix_add(e, piece, ix_plus(e, l->length, -1)), piece), 1,
                       l->length->constant),
             false) {
    const idx *first = ix_mul(e, number, piece);
    val begin = v_and(e, ix_value(e, first, FRIT_I64), v_neg(e, ix_value(e, both, FRIT_I64)));
    merge(l, runs_at(l, work, pass, ix_counter(e, begin, 0, l->length->constant), width), first,
          ix_min(e, ix_add(e, first, piece), l->length));
  }
}

static void sort_long(const line *l) {
  emitter *e = l->k->e;
  int64_t n = l->length->constant, passes = 64 - __builtin_clzll((uint64_t)n - 1);
  view *work = RT_NEW(e->arena, view, l->count);
  for (size_t o = 0; o < l->count; o++)
    work[o] = new_tile(e, result_home(l, o)->type, IR_EXTENTS(ir_fixed(2), ir_fixed(n + 1)), 1);
  FOR_DEALT (e, i, ix(e, 0), l->length, false)
    for (size_t o = 0; o < l->count; o++)
      store(e, &work[o], (const idx *[]){ix(e, 0), i},
            evaluate(l->k, stage_operand(l->stage, o), position(l, i)));
  FOR (e, pass, ix(e, 0), ix(e, passes), false) {
    const idx *width =
        ix_counter(e, v_shl(e, v_int(e, FRIT_I64, 1), ix_value(e, pass, FRIT_I64)), 1, n);
    (is_together(e) ? merge_in_team : merge_all)(l, work, pass, width);
  }
  FOR_DEALT (e, i, ix(e, 0), l->length, false)
    for (size_t o = 0; o < l->count; o++)
      store(e, result_home(l, o), position(l, i),
            load(e, &work[o], (const idx *[]){ix(e, passes % 2), i}));
}

/* Keeps just the first `count` in order, by insertion. Most elements lose to the last at once. */
static void sort_prefix(const line *l, int64_t count) {
  emitter *e = l->k->e;
  const view *work = new_work(l, count + 1);
  val *pairs = RT_NEW(e->arena, val, 2 * l->count), zero = v_int(e, FRIT_I64, 0);
  FOR (e, i, ix(e, 0), l->length, false) {
    for (size_t o = 0; o < l->count; o++)
      pairs[2 * o + 1] = evaluate(l->k, stage_operand(l->stage, o), position(l, i));
    var gap = var_new(e, ix_value(e, ix_min(e, i, ix(e, count)), FRIT_I64), 1);
    REPEAT (e, shifting) {
      keep_going_if(&shifting, v_gt(e, var_get(e, gap), zero));
      const idx *here = ix_counter(e, var_get(e, gap), 1, count), *before = ix_plus(e, here, -1);
      for (size_t o = 0; o < l->count; o++) pairs[2 * o] = load(e, &work[o], &before);
      keep_going_if(&shifting, later_comes_first(l, pairs));
      for (size_t o = 0; o < l->count; o++) store(e, &work[o], &here, pairs[2 * o]);
      var_set(e, gap, ix_value(e, before, FRIT_I64));
    }
    const idx *place = ix_counter(e, var_get(e, gap), 0, count);
    for (size_t o = 0; o < l->count; o++) store(e, &work[o], &place, pairs[2 * o + 1]);
  }
  give_results(l, work, count);
}

void sort_line(const line *l) {
  switch (l->scheduled->how) {
  case BY_NETWORK_SORT: sort_by_neighbours(l); break;
  case BY_NETWORK_SELECTION: select_by_neighbours(l, l->stage->node->prefix); break;
  case BY_EXCHANGE_SORT: sort_by_exchanges(l); break;
  case BY_INSERTION_SORT: sort_prefix(l, l->stage->node->prefix); break;
  default: sort_long(l);
  }
}
