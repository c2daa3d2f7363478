/* The loops over the lines of a cumulative or sort, and the running fold of one line. */
#include "ir/accumulate.h"
#include "lower/emit/elementwise.h"
#include "lower/emit/line.h"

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
      if (node->op->code == OP_SORT)
        sort_line(&l);
      else if (scheduled->line_lanes > 1)
        accumulate_in_lanes(&l, scheduled->line_lanes);
      else
        accumulate(&l, lanes_at(position(&l, ix(e, 0)), (int)space.count));
    }
}
