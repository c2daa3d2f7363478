/* Reductions and dots. Several results are folded side by side in registers, which shares their
 * loads and hides latency. When the lanes run along a folded dimension, they are folded last. */
#include "ir/accumulate.h"
#include "lower/emit/elementwise.h"
#include "lower/emit/nest.h"

/* One result element in the making, with a variable for each of the node's results. */
typedef struct accumulator {
  const idx **offset; /* from the group's first element */
  var *running;
  var *set_aside; /* of blocked sums: the blocks so far, in a wider type if there is one */
  var filled;     /* with LANES_FROM_TERMS: the lanes that have had a term */
} accumulator;

typedef struct fold {
  kernel_emitter *k;
  const stage_schedule *scheduled;
  const plan_stage *stage;
  const ir_function *body; /* NULL for a dot */
  size_t count;
  frit_type *types; /* of the accumulators */
  int kept, rank;   /* dimensions of the results, and of the space */
  const idx **at;
  nest results, terms;
} fold;

static bool runs_by(const fold *f, strategy how) { return f->scheduled->how == how; }

static bool is_blocked_sum(const fold *f, size_t i) {
  return f->scheduled->sum_block && is_float_sum(stage_node(f->stage), i);
}

static int lanes_of(const fold *f) {
  const schedule_nest *terms = &f->scheduled->terms;
  return folds_lanes(f->scheduled) ? (int)terms->loops.items[terms->loops.count - 1].step
                                   : lanes_at(f->at, f->kept);
}

val empty_sum(emitter *e, frit_type type) {
  return v_element(e, type, ir_identity(OP_ADD, type).bytes);
}

val ends_block(emitter *e, var count, int64_t block) {
  val next = v_add(e, var_get(e, count), v_int(e, FRIT_I64, 1));
  val ends = v_eq(e, next, v_int(e, FRIT_I64, block));
  var_set(e, count, v_select(e, ends, v_int(e, FRIT_I64, 0), next));
  return ends;
}

static frit_type type_of(const fold *f, size_t i) { return f->types[i]; }

static val term_of(const fold *f, size_t i, const idx *const *at) {
  const ir_value *terms = ir_operand(stage_node(f->stage), i);
  if (type_of(f, i) == terms->shape.type || !f->body)
    return evaluate_operand(f->k, f->stage, i, at);
  return ix_value(f->k->e, at[f->stage->node->operand_links[i][terms->node->attrs->axis].dim],
                  type_of(f, i));
}
static val *new_values(const fold *f) { return RT_NEW(f->k->e->arena, val, 2 * f->count); }

static val init_of(const fold *f, size_t i) {
  return f->body ? v_convert(f->k->e, evaluate(f->k, stage_operand(f->stage, f->count + i), NULL),
                             type_of(f, i))
                 : v_int(f->k->e, type_of(f, i), 0);
}

static val identity_of(const fold *f, size_t i) {
  ir_opcode code = f->body ? ir_reducer_op(f->body, i) : OP_ADD;
  return v_element(f->k->e, type_of(f, i), ir_identity(code, type_of(f, i)).bytes);
}

/* Folds the second half of `values` into the first. */
static void combine(const fold *f, val *values) {
  emitter *e = f->k->e;
  if (f->body)
    emit_reducer(e, f->body, values, -1);
  else
    values[0] = values[0].type == FRIT_BOOL ? v_or(e, values[0], values[1])
                                            : v_add(e, values[0], values[1]);
}

val multiply_add(emitter *e, val a, val b, val sum) {
  if (a.type == FRIT_BOOL) return v_or(e, sum, v_and(e, a, b));
  return a.imag ? v_add(e, sum, v_mul(e, a, b)) : v_fma(e, a, b, sum);
}

static const idx **member_point(const fold *f, const accumulator *member) {
  const idx **at = new_point(f->k->e, (size_t)f->rank);
  for (int d = 0; d < f->rank; d++) at[d] = ix_add(f->k->e, f->at[d], member->offset[d]);
  return at;
}

static void add_term(const fold *f, const accumulator *member) {
  emitter *e = f->k->e;
  bool from_terms = runs_by(f, BY_LANES_FROM_TERMS);
  const idx **at = member_point(f, member);
  val *old = new_values(f), *next = new_values(f), *terms = next + f->count;
  for (size_t i = 0; i < f->count; i++) {
    terms[i] = term_of(f, i, at);
    old[i] = next[i] = var_get(e, member->running[i]);
  }
  if (f->body)
    emit_reducer(e, f->body, next, runs_by(f, BY_LANES_BY_POSITION) ? f->scheduled->position : -1);
  else
    next[0] = multiply_add(e, terms[0], evaluate_operand(f->k, f->stage, 1, at), old[0]);
  val active = folds_lanes(f->scheduled) ? and_active(e, v_int(e, FRIT_BOOL, true))
                                         : v_int(e, FRIT_BOOL, true);
  val filled = from_terms ? var_get(e, member->filled) : v_int(e, FRIT_BOOL, true);
  for (size_t i = 0; i < f->count; i++)
    var_set(e, member->running[i],
            v_select(e, active, v_select(e, filled, next[i], terms[i]), old[i]));
  if (from_terms) var_set(e, member->filled, v_or(e, filled, active));
}

static val blocks_total(emitter *e, const accumulator *member, size_t i) {
  val blocks = var_get(e, member->set_aside[i]);
  return v_add(e, blocks, v_convert(e, var_get(e, member->running[i]), blocks.type));
}

static val *total_of(const fold *f, const accumulator *member) {
  emitter *e = f->k->e;
  val *values = new_values(f);
  for (size_t i = 0; i < f->count; i++)
    values[i] = is_blocked_sum(f, i) ? v_convert(e, blocks_total(e, member, i), type_of(f, i))
                                     : var_get(e, member->running[i]);
  return values;
}

static void set_block_aside(const fold *f, const accumulator *member) {
  emitter *e = f->k->e;
  for (size_t i = 0; i < f->count; i++) {
    if (!is_blocked_sum(f, i)) continue;
    var_set(e, member->set_aside[i], blocks_total(e, member, i));
    var_set(e, member->running[i], empty_sum(e, type_of(f, i)));
  }
}

/* Like combine, but keeps the first half where the second is not `filled`. */
static void combine_filled(const fold *f, val *values, val filled) {
  val *both = rt_arena_copy(f->k->e->arena, values, 2 * f->count, sizeof(val));
  combine(f, both);
  for (size_t i = 0; i < f->count; i++) values[i] = v_select(f->k->e, filled, both[i], values[i]);
}

/* The first `half` lanes of `x`, and those that are folded into them. In a team, only what the
 * first threads compute counts. */
static val lower_half(emitter *e, val x, int half) { return e->team ? x : v_part(e, x, 0, half); }
static val upper_half(emitter *e, val x, int half) {
  return e->team ? value_of_partner(e, x, half) : v_part(e, x, half, half);
}

/* Lanes fill from the first, so a filled lane's partner in the lower half is filled too. */
static void fold_lanes(const fold *f, const accumulator *member, val *values) {
  emitter *e = f->k->e;
  bool from_terms = runs_by(f, BY_LANES_FROM_TERMS);
  val filled = from_terms ? var_get(e, member->filled) : v_int(e, FRIT_BOOL, true);
  for (int half = lanes_of(f) / 2; half > 0; half /= 2) {
    for (size_t i = 0; i < f->count; i++) {
      values[f->count + i] = upper_half(e, values[i], half);
      values[i] = lower_half(e, values[i], half);
    }
    combine_filled(f, values, from_terms ? upper_half(e, filled, half) : filled);
    if (from_terms) filled = lower_half(e, filled, half);
  }
  if (runs_by(f, BY_LANES_FROM_INIT)) return;
  for (size_t i = 0; i < f->count; i++) {
    values[f->count + i] = values[i];
    values[i] = init_of(f, i);
  }
  combine_filled(f, values, filled);
}

static val starting_value(const fold *f, const accumulator *member, size_t i) {
  if (runs_by(f, BY_LANES_FROM_IDENTITY)) return identity_of(f, i);
  if (!runs_by(f, BY_LANES_BY_POSITION)) return init_of(f, i);
  f->at[f->kept] = ix_lane(f->k->e, lanes_of(f));
  return term_of(f, i, member_point(f, member));
}

/* How many positions of a loop over results are folded side by side in its present pass. */
static int64_t side_by_side(const fold *f, size_t level) {
  const loop *running = &f->results.levels[level];
  return running->lanes > 1 ? 1 : running->span->constant;
}

static accumulator start(const fold *f, int64_t position) {
  emitter *e = f->k->e;
  accumulator member = {new_point(e, (size_t)f->rank),
                        RT_NEW(e->arena, var, f->count),
                        RT_NEW(e->arena, var, f->count),
                        {0}};
  for (size_t level = f->scheduled->nest.loops.count; level-- > 0;) {
    member.offset[f->scheduled->nest.loops.items[level].dim] =
        ix(e, position % side_by_side(f, level));
    position /= side_by_side(f, level);
  }
  int lanes = lanes_in_value(e, lanes_of(f));
  for (size_t i = 0; i < f->count; i++) {
    member.running[i] = var_new(e, starting_value(f, &member, i), lanes);
    if (is_blocked_sum(f, i))
      member.set_aside[i] = var_new(e, empty_sum(e, ir_wider_type(type_of(f, i))), lanes);
  }
  if (runs_by(f, BY_LANES_FROM_TERMS))
    member.filled = var_new(e, v_int(e, FRIT_BOOL, false), lanes);
  return member;
}

static void fold_group(fold *f) {
  emitter *e = f->k->e;
  size_t size = 1;
  for (size_t level = 0; level < f->scheduled->nest.loops.count; level++)
    size *= (size_t)side_by_side(f, level);
  accumulator *group = RT_NEW(e->arena, accumulator, size);
  for (size_t m = 0; m < size; m++) group[m] = start(f, (int64_t)m);
  int64_t block = f->scheduled->sum_block;
  var added = block ? var_new(e, v_int(e, FRIT_I64, 0), 1) : (var){0};
  while (nest_next(&f->terms)) {
    for (size_t m = 0; m < size; m++) add_term(f, &group[m]);
    if (!block) continue;
    RARELY(e, ends_block(e, added, block))
    for (size_t m = 0; m < size; m++) set_block_aside(f, &group[m]);
  }
  for (size_t m = 0; m < size; m++) {
    val *total = total_of(f, &group[m]);
    if (folds_lanes(f->scheduled)) fold_lanes(f, &group[m], total);
    const idx **at = member_point(f, &group[m]);
    for (size_t i = 0; i < f->count; i++) {
      const view *home = home_of(f->k, stage_result(f->stage, i));
      store(e, home, at, v_convert(e, total[i], home->type));
    }
  }
}

void emit_fold(kernel_emitter *k, const stage_schedule *scheduled) {
  const ir_node *node = stage_node(scheduled->stage);
  ir_extents space = scheduled->stage->node->space;
  fold f = {.k = k,
            .scheduled = scheduled,
            .stage = scheduled->stage,
            .body = node->attrs->body,
            .count = node->result_count,
            .types = RT_NEW(k->e->arena, frit_type, node->result_count),
            .kept = ir_rank(node->results),
            .rank = (int)space.count,
            .at = new_point(k->e, space.count)};
  if (scheduled->how == BY_BLOCKED_PRODUCT) {
    (void)nest_of(k, &scheduled->nest, f.at);
    const view *home = home_of(k, stage_result(f.stage, 0));
    store(k->e, home, f.at, v_convert(k->e, k->product_sums, home->type));
    return;
  }
  for (size_t i = 0; i < f.count; i++)
    f.types[i] = is_position(node, i) ? FRIT_I32 : node->results[i].shape.type;
  f.results = (folds_lanes(scheduled) ? joint_nest_of : nest_of)(k, &scheduled->nest, f.at);
  f.terms = joint_nest_of(k, &scheduled->terms, f.at);
  while (nest_next(&f.results)) fold_group(&f);
}
