/* The ops that work through one axis in order: cumulative and sort. */
#include "ir/accumulate.h"
#include "lower/emit/elementwise.h"
#include "lower/emit/nest.h"

/* One line of a stage's operands and results, along its axis. */
typedef struct line {
  kernel_emitter *k;
  const stage_schedule *scheduled;
  const plan_stage *stage;
  const idx **at;
  const idx *length;
  size_t count;
} line;

static const idx *const *position(const line *l, const idx *i) {
  l->at[stage_node(l->stage)->attrs->axis] = i;
  return l->at;
}

static const view *result_home(const line *l, size_t i) {
  return home_of(l->k, stage_result(l->stage, i));
}

/* The running sum of the blocks before, to which that of the present block is added. */
typedef struct blocked_sum {
  var before, count;
} blocked_sum;

static val add_to_block(const line *l, blocked_sum sum, var running, val term) {
  emitter *e = l->k->e;
  val within = v_add(e, var_get(e, running), term),
      total = v_add(e, var_get(e, sum.before), within);
  var_set(e, running, within);
  WHEN (e, ends_block(e, sum.count, l->scheduled->sum_block)) {
    var_set(e, sum.before, total);
    var_set(e, running, empty_sum(e, term.type));
  }
  return total;
}

static void accumulate(const line *l, int lanes) {
  emitter *e = l->k->e;
  const ir_attrs *attrs = stage_node(l->stage)->attrs;
  strategy how = l->scheduled->how;
  const idx *first = attrs->reverse ? ix_plus(e, l->length, -1) : ix(e, 0);
  val start = evaluate(l->k, stage_operand(l->stage, 0), position(l, first));
  store(e, result_home(l, 0), l->at, start);
  frit_type type = how == BY_WIDE_RUNNING_SUM ? ir_wider_type(start.type) : start.type;
  var running = var_new(e, v_convert(e, start, type), lanes);
  blocked_sum blocks = {0};
  if (how == BY_BLOCKED_RUNNING_SUM)
    blocks =
        (blocked_sum){var_new(e, empty_sum(e, type), lanes), var_new(e, v_int(e, FRIT_I64, 0), 1)};
  FOR_DIRECTED (e, i, ix(e, !attrs->reverse), ix_plus(e, l->length, -attrs->reverse),
                l->scheduled->unrolled, attrs->reverse) {
    val values[2] = {var_get(e, running)};
    values[1] = v_convert(e, evaluate(l->k, stage_operand(l->stage, 0), position(l, i)), type);
    if (how == BY_BLOCKED_RUNNING_SUM) {
      values[0] = add_to_block(l, blocks, running, values[1]);
    } else {
      if (how == BY_WIDE_RUNNING_SUM)
        values[0] = v_add(e, values[0], values[1]);
      else
        emit_body(e, attrs->body, values, values);
      var_set(e, running, values[0]);
    }
    store(e, result_home(l, 0), l->at, v_convert(e, values[0], start.type));
  }
}

static val fold_pair(const line *l, val earlier, val later) {
  val values[] = {earlier, later};
  if (l->scheduled->how != BY_RUNNING_FOLD) return v_add(l->k->e, earlier, later);
  emit_body(l->k->e, stage_node(l->stage)->attrs->body, values, values);
  return values[0];
}

/* The running fold within a vector. Each round doubles the lanes that each lane has taken in. */
static val fold_along_lanes(const line *l, val x) {
  emitter *e = l->k->e;
  int lanes = v_lanes(x), picks[V_MAX_LANES];
  for (int reach = 1; e->team && reach < e->team->threads; reach *= 2) {
    val member = ix_value(e, e->team->member, FRIT_U32), bit = v_int(e, FRIT_U32, reach);
    val source = v_or(e, v_and(e, member, v_not(e, bit)), v_int(e, FRIT_U32, reach - 1));
    x = v_select(e, v_ne(e, v_and(e, member, bit), v_int(e, FRIT_U32, 0)),
                 fold_pair(l, value_of_member(e, x, source, reach), x), x);
  }
  for (int reach = 1; reach < lanes; reach *= 2) {
    for (int i = 0; i < lanes; i++) picks[i] = i & reach ? i - i % reach - 1 : i;
    val folded = v_spread(e, fold_pair(l, v_shuffle(e, x, x, picks, lanes), x), lanes);
    for (int i = 0; i < lanes; i++) picks[i] = i & reach ? lanes + i : i;
    x = v_shuffle(e, x, folded, picks, lanes);
  }
  return x;
}

/* The last lane of `x`, in every lane. */
static val last_lane(emitter *e, val x) {
  if (!e->team) return v_spread(e, v_part(e, x, v_lanes(x) - 1, 1), v_lanes(x));
  return value_of_member(e, x, v_int(e, FRIT_U32, e->team->threads - 1), e->team->threads / 2);
}

/* Only one fold for each vector waits for the vector before. */
static void accumulate_in_lanes(const line *l, int step) {
  emitter *e = l->k->e;
  int lanes = lanes_in_value(e, step);
  strategy how = l->scheduled->how;
  const view *home = result_home(l, 0);
  frit_type type = how == BY_WIDE_RUNNING_SUM ? ir_wider_type(home->type) : home->type;
  const ir_function *body = stage_node(l->stage)->attrs->body;
  bool has_identity = ir_reducer_has_identity(body) || how != BY_RUNNING_FOLD;
  ir_opcode code = how == BY_RUNNING_FOLD ? ir_reducer_op(body, 0) : OP_ADD;
  var carried = var_new(e, v_element(e, type, ir_identity(code, type).bytes), lanes);
  var started = var_new(e, v_int(e, FRIT_BOOL, has_identity), 1);
  blocked_sum blocks = {var_new(e, empty_sum(e, type), lanes),
                        var_new(e, v_int(e, FRIT_I64, 0), 1)};
  loop along = {.e = e,
                .begin = ix(e, 0),
                .count = l->length,
                .step = step,
                .lanes = step,
                .unroll = l->scheduled->unrolled,
                .keeps_idle = true,
                .ends_in_barrier = e->team};
  if (e->team) sync_team(e);
  while (loop_next(&along)) {
    const idx *i = stage_node(l->stage)->attrs->reverse
                       ? ix_sub(e, ix_plus(e, l->length, -1), along.index)
                       : along.index;
    val terms = v_convert(e, evaluate(l->k, stage_operand(l->stage, 0), position(l, i)), type);
    val within = fold_along_lanes(l, v_spread(e, terms, lanes)), before = var_get(e, carried);
    val last = last_lane(e, within), follows = var_get(e, started);
    val running = v_select(e, follows, fold_pair(l, before, within), within);
    if (how == BY_BLOCKED_RUNNING_SUM) {
      running = v_add(e, var_get(e, blocks.before), running);
      (void)add_to_block(l, blocks, carried, last);
    } else {
      var_set(e, carried, v_select(e, follows, fold_pair(l, before, last), last));
    }
    var_set(e, started, v_int(e, FRIT_BOOL, true));
    val is_stored = v_int(e, FRIT_BOOL, true); /* a vector's store has its own mask */
    WHEN (e, e->team ? and_active(e, is_stored) : is_stored)
      store(e, home, position(l, i), v_convert(e, running, home->type));
  }
}

/* `pairs` holds an earlier and a later element of each operand. */
static val later_comes_first(const line *l, const val *pairs) {
  val *swapped = RT_NEW(l->k->e->arena, val, 2 * l->count), answer;
  for (size_t i = 0; i < 2 * l->count; i++) swapped[i] = pairs[i ^ 1];
  emit_body(l->k->e, stage_node(l->stage)->attrs->body, swapped, &answer);
  return answer;
}

static void order_neighbours(const line *l, const idx *first) {
  emitter *e = l->k->e;
  val *pairs = RT_NEW(e->arena, val, 2 * l->count);
  for (size_t i = 0; i < 2 * l->count; i++)
    pairs[i] = load(e, result_home(l, i / 2), position(l, ix_plus(e, first, (int64_t)(i % 2))));
  val swap = later_comes_first(l, pairs);
  for (size_t i = 0; i < 2 * l->count; i++)
    store(e, result_home(l, i / 2), position(l, ix_plus(e, first, (int64_t)(i % 2))),
          v_select(e, swap, pairs[i ^ 1], pairs[i]));
}

/* Odd-even transposition: the same steps in every lane, and stable, as it only swaps neighbours. */
static void sort_short(const line *l) {
  emitter *e = l->k->e;
  int64_t n = l->length->constant;
  bool unroll = l->scheduled->unrolled;
  FOR_DEALT (e, i, ix(e, 0), l->length, unroll)
    for (size_t o = 0; o < l->count; o++)
      store(e, result_home(l, o), position(l, i),
            evaluate(l->k, stage_operand(l->stage, o), position(l, i)));
  FOR (e, round, ix(e, 0), ix(e, (n + 1) / 2), unroll)
    for (int odd = 0; odd < 2; odd++)
      FOR_DEALT (e, pair, ix(e, 0), ix(e, (n - odd) / 2), unroll)
        order_neighbours(l, ix_plus(e, ix_times(e, pair, 2), odd));
}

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
  val *pairs = RT_NEW(e->arena, val, 2 * l->count), zero = v_int(e, FRIT_I64, 0);
  FOR (e, i, ix(e, 0), l->length, false) {
    for (size_t o = 0; o < l->count; o++)
      pairs[2 * o + 1] = evaluate(l->k, stage_operand(l->stage, o), position(l, i));
    var gap = var_new(e, ix_value(e, ix_min(e, i, ix(e, count)), FRIT_I64), 1);
    REPEAT (e, shifting) {
      keep_going_if(&shifting, v_gt(e, var_get(e, gap), zero));
      const idx *here = ix_counter(e, var_get(e, gap), 1, count), *before = ix_plus(e, here, -1);
      for (size_t o = 0; o < l->count; o++)
        pairs[2 * o] = load(e, result_home(l, o), position(l, before));
      keep_going_if(&shifting, later_comes_first(l, pairs));
      for (size_t o = 0; o < l->count; o++)
        store(e, result_home(l, o), position(l, here), pairs[2 * o]);
      var_set(e, gap, ix_value(e, before, FRIT_I64));
    }
    const idx *place = ix_counter(e, var_get(e, gap), 0, count);
    for (size_t o = 0; o < l->count; o++)
      store(e, result_home(l, o), position(l, place), pairs[2 * o + 1]);
  }
}

void emit_sequence(kernel_emitter *k, const stage_schedule *scheduled) {
  emitter *e = k->e;
  const plan_stage *stage = scheduled->stage;
  const ir_node *node = stage_node(stage);
  ir_extents space = stage->node->space;
  line l = {k,
            scheduled,
            stage,
            new_point(e, space.count),
            ix_extent(e, space.items[node->attrs->axis]),
            node->result_count};
  bool shares_line = node->op->code == OP_SORT || scheduled->line_lanes > 1;
  nest n = (shares_line ? joint_nest_of : nest_of)(k, &scheduled->nest, l.at);
  WHEN (e, ix_less(e, ix(e, 0), l.length))
    while (nest_next(&n)) {
      switch (scheduled->how) {
      case BY_NETWORK_SORT: sort_short(&l); break;
      case BY_INSERTION_SORT: sort_prefix(&l, stage->node->prefix); break;
      case BY_MERGE_SORT: sort_long(&l); break;
      default:
        if (scheduled->line_lanes > 1)
          accumulate_in_lanes(&l, scheduled->line_lanes);
        else
          accumulate(&l, lanes_at(position(&l, ix(e, 0)), (int)space.count));
      }
    }
}
