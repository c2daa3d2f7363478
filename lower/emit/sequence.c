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
  for (int reach = 1; reach < lanes; reach *= 2) {
    for (int i = 0; i < lanes; i++) picks[i] = i & reach ? i - i % reach - 1 : i;
    val folded = v_spread(e, fold_pair(l, v_shuffle(e, x, x, picks, lanes), x), lanes);
    for (int i = 0; i < lanes; i++) picks[i] = i & reach ? lanes + i : i;
    x = v_shuffle(e, x, folded, picks, lanes);
  }
  return x;
}

/* Only one fold for each vector waits for the vector before. */
static void accumulate_in_lanes(const line *l, int lanes) {
  emitter *e = l->k->e;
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
                .step = lanes,
                .lanes = lanes,
                .unroll = l->scheduled->unrolled};
  while (loop_next(&along)) {
    const idx *i = stage_node(l->stage)->attrs->reverse
                       ? ix_sub(e, ix_plus(e, l->length, -1), along.index)
                       : along.index;
    val terms = v_convert(e, evaluate(l->k, stage_operand(l->stage, 0), position(l, i)), type);
    val within = fold_along_lanes(l, v_spread(e, terms, lanes)), before = var_get(e, carried);
    val last = v_spread(e, v_part(e, within, lanes - 1, 1), lanes), follows = var_get(e, started);
    val running = v_select(e, follows, fold_pair(l, before, within), within);
    if (how == BY_BLOCKED_RUNNING_SUM) {
      running = v_add(e, var_get(e, blocks.before), running);
      (void)add_to_block(l, blocks, carried, last);
    } else {
      var_set(e, carried, v_select(e, follows, fold_pair(l, before, last), last));
    }
    var_set(e, started, v_int(e, FRIT_BOOL, true));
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
  FOR (e, i, ix(e, 0), l->length, unroll)
    for (size_t o = 0; o < l->count; o++)
      store(e, result_home(l, o), position(l, i),
            evaluate(l->k, stage_operand(l->stage, o), position(l, i)));
  FOR (e, round, ix(e, 0), ix(e, (n + 1) / 2), unroll)
    for (int odd = 0; odd < 2; odd++)
      FOR (e, pair, ix(e, 0), ix(e, (n - odd) / 2), unroll)
        order_neighbours(l, ix_plus(e, ix_times(e, pair, 2), odd));
}

/* Merges the runs [begin, middle) and [middle, end) of row `from` of `work` into the other row. */
static void merge(const line *l, const view *work, const idx *from, const idx *begin,
                  const idx *middle, const idx *end) {
  emitter *e = l->k->e;
  val limits[] = {ix_value(e, middle, FRIT_I64), ix_value(e, end, FRIT_I64)};
  var heads[] = {var_new(e, ix_value(e, begin, FRIT_I64), 1), var_new(e, limits[0], 1)};
  FOR (e, out, begin, end, false) {
    val head[] = {var_get(e, heads[0]), var_get(e, heads[1])},
        *pairs = RT_NEW(e->arena, val, 2 * l->count);
    /* A head at the very end reads the spare element there. */
    for (size_t i = 0; i < 2 * l->count; i++)
      pairs[i] = load(e, &work[i / 2],
                      (const idx *[]){from, ix_counter(e, head[i % 2], 0, l->length->high)});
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

static void sort_long(const line *l) {
  emitter *e = l->k->e;
  int64_t n = l->length->constant, passes = 64 - __builtin_clzll((uint64_t)n - 1);
  view *work = RT_NEW(e->arena, view, l->count);
  for (size_t o = 0; o < l->count; o++)
    work[o] = new_tile(e, result_home(l, o)->type, IR_EXTENTS(ir_fixed(2), ir_fixed(n + 1)), 1);
  FOR (e, i, ix(e, 0), l->length, false)
    for (size_t o = 0; o < l->count; o++)
      store(e, &work[o], (const idx *[]){ix(e, 0), i},
            evaluate(l->k, stage_operand(l->stage, o), position(l, i)));
  FOR (e, pass, ix(e, 0), ix(e, passes), false) {
    const idx *width =
                  ix_counter(e, v_shl(e, v_int(e, FRIT_I64, 1), ix_value(e, pass, FRIT_I64)), 1, n),
              *both = ix_times(e, width, 2);
    FOR (e, run, ix(e, 0), ix_div(e, ix_plus(e, both, n - 1), both), false) {
      const idx *begin = ix_mul(e, run, both),
                *middle = ix_min(e, ix_add(e, begin, width), l->length);
      merge(l, work, ix_mod(e, pass, ix(e, 2)), begin, middle,
            ix_min(e, ix_add(e, begin, both), l->length));
    }
  }
  FOR (e, i, ix(e, 0), l->length, false)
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
  nest n = nest_of(k, &scheduled->nest, l.at);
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
