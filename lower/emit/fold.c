/* Reductions and dots. Several results are folded side by side in registers, which shares their
 * loads and hides latency. When the lanes run along a folded dimension, they are folded last. */
#include "lower/emit/elementwise.h"
#include "lower/emit/nest.h"

#include <math.h>
#include <sys/param.h>

enum {
  BLOCK_OF_SUM = 512, /* terms that a float sum adds before it sets them aside */
  MOST_GROUP_COST = 96,
  MOST_WIDENING = 4
};

/* One result element in the making, with a variable for each of the node's results. */
typedef struct accumulator {
  const idx **offset; /* from the group's first element */
  var *running, *set_aside;
  var filled; /* the lanes that have had a term, where they cannot start from a neutral one */
} accumulator;

typedef struct fold {
  kernel_emitter *k;
  const plan_stage *stage;
  const ir_function *body; /* NULL for a dot */
  size_t count;
  frit_type *types; /* of the accumulators */
  int kept, rank;   /* dimensions of the results, and of the space */
  const idx **at;
  nest results, terms;
  bool folds_lanes, from_first, in_blocks;
  /* The accumulator of positions, or -1, if the lanes start from the first terms. Then it is known
   * to be less than each later term, which spares comparing them. */
  int rising;
  int lanes;
} fold;

/* Whether accumulator `i` only picks a position, as in argmax, and one that fits 32 bits. */
static bool is_position(const plan_stage *stage, size_t i) {
  const ir_node *node = stage_node(stage);
  if (node->op->code != OP_REDUCE) return false;
  const ir_value *terms = ir_operand(node, i);
  double init = -1;
  return (terms->shape.type == FRIT_I32 || terms->shape.type == FRIT_I64) &&
         ir_code(terms) == OP_IOTA && ir_dims_has(node->attrs->axes, terms->node->attrs->axis) &&
         ir_extent_or(ir_extent_of(terms, terms->node->attrs->axis), INT64_MAX) <= INT32_MAX &&
         ir_splat_number(ir_operand(node, node->result_count + i), &init) &&
         fabs(init) <= INT32_MAX && ir_reducer_only_chooses(node->attrs->body, i);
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

static bool has_identity(const fold *f) { return !f->body || ir_reducer_has_identity(f->body); }

/* Whether the init is left for the end, because the fold is in several parts. */
static bool init_comes_last(const fold *f) {
  return f->folds_lanes && (has_identity(f) || f->from_first || f->rising >= 0);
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

static val multiply_add(emitter *e, val a, val b, val sum) {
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
  const idx **at = member_point(f, member);
  val *old = new_values(f), *next = new_values(f), *terms = next + f->count;
  for (size_t i = 0; i < f->count; i++) {
    terms[i] = term_of(f, i, at);
    old[i] = next[i] = var_get(e, member->running[i]);
  }
  if (f->body)
    emit_reducer(e, f->body, next, f->rising);
  else
    next[0] = multiply_add(e, terms[0], evaluate_operand(f->k, f->stage, 1, at), old[0]);
  val active =
      f->folds_lanes ? and_active(e, v_int(e, FRIT_BOOL, true)) : v_int(e, FRIT_BOOL, true);
  val filled = f->from_first ? var_get(e, member->filled) : v_int(e, FRIT_BOOL, true);
  for (size_t i = 0; i < f->count; i++)
    var_set(e, member->running[i],
            v_select(e, active, v_select(e, filled, next[i], terms[i]), old[i]));
  if (f->from_first) var_set(e, member->filled, v_or(e, filled, active));
}

static val *total_of(const fold *f, const accumulator *member) {
  val *values = new_values(f);
  for (size_t i = 0; i < f->count; i++) values[i] = var_get(f->k->e, member->running[i]);
  for (size_t i = 0; f->in_blocks && i < f->count; i++)
    values[f->count + i] = var_get(f->k->e, member->set_aside[i]);
  if (f->in_blocks) combine(f, values);
  return values;
}

static void set_block_aside(const fold *f, const accumulator *member) {
  const val *total = total_of(f, member);
  for (size_t i = 0; i < f->count; i++) {
    var_set(f->k->e, member->set_aside[i], total[i]);
    var_set(f->k->e, member->running[i], identity_of(f, i));
  }
}

/* Like combine, but keeps the first half where the second is not `filled`. */
static void combine_filled(const fold *f, val *values, val filled) {
  val *both = rt_arena_copy(f->k->e->arena, values, 2 * f->count, sizeof(val));
  combine(f, both);
  for (size_t i = 0; i < f->count; i++) values[i] = v_select(f->k->e, filled, both[i], values[i]);
}

/* Lanes fill from the first, so a filled lane's partner in the lower half is filled too. */
static void fold_lanes(const fold *f, const accumulator *member, val *values) {
  emitter *e = f->k->e;
  val filled = f->from_first ? var_get(e, member->filled) : v_int(e, FRIT_BOOL, true);
  for (int half = f->lanes / 2; half > 0; half /= 2) {
    for (size_t i = 0; i < f->count; i++) {
      values[f->count + i] = v_part(e, values[i], half, half);
      values[i] = v_part(e, values[i], 0, half);
    }
    combine_filled(f, values, f->from_first ? v_part(e, filled, half, half) : filled);
    if (f->from_first) filled = v_part(e, filled, 0, half);
  }
  if (!init_comes_last(f)) return;
  for (size_t i = 0; i < f->count; i++) {
    values[f->count + i] = values[i];
    values[i] = init_of(f, i);
  }
  combine_filled(f, values, filled);
}

static val starting_value(const fold *f, const accumulator *member, size_t i) {
  if (f->rising < 0) return f->folds_lanes && has_identity(f) ? identity_of(f, i) : init_of(f, i);
  f->at[f->kept] = ix_lane(f->k->e, f->lanes);
  return term_of(f, i, member_point(f, member));
}

static accumulator start(const fold *f, int64_t position) {
  emitter *e = f->k->e;
  accumulator member = {new_point(e, (size_t)f->rank),
                        RT_NEW(e->arena, var, f->count),
                        RT_NEW(e->arena, var, f->count),
                        {0}};
  for (size_t level = f->results.levels.count; level-- > 0;) {
    const nest_level *dim = &f->results.levels.items[level];
    if (dim->form.lanes > 1) continue;
    member.offset[dim->dim] = ix(e, position % dim->running.span->constant);
    position /= dim->running.span->constant;
  }
  int lanes = f->folds_lanes ? f->lanes : lanes_at(f->at, f->kept);
  for (size_t i = 0; i < f->count; i++) {
    member.running[i] = var_new(e, starting_value(f, &member, i), lanes);
    if (f->in_blocks) member.set_aside[i] = var_new(e, identity_of(f, i), lanes);
  }
  if (f->from_first) member.filled = var_new(e, v_int(e, FRIT_BOOL, false), lanes);
  return member;
}

static void fold_group(fold *f) {
  emitter *e = f->k->e;
  size_t size = 1;
  for (size_t level = 0; level < f->results.levels.count; level++)
    if (f->results.levels.items[level].form.lanes == 1)
      size *= (size_t)f->results.levels.items[level].running.span->constant;
  accumulator *group = RT_NEW(e->arena, accumulator, size);
  for (size_t m = 0; m < size; m++) group[m] = start(f, (int64_t)m);
  var added = f->in_blocks ? var_new(e, v_int(e, FRIT_I64, 0), 1) : (var){0};
  while (nest_next(&f->terms)) {
    for (size_t m = 0; m < size; m++) add_term(f, &group[m]);
    if (!f->in_blocks) continue;
    val next = v_and(e, v_add(e, var_get(e, added), v_int(e, FRIT_I64, 1)),
                     v_int(e, FRIT_I64, BLOCK_OF_SUM - 1));
    var_set(e, added, next);
    WHEN (e, v_eq(e, next, v_int(e, FRIT_I64, 0)))
      for (size_t m = 0; m < size; m++) set_block_aside(f, &group[m]);
  }
  for (size_t m = 0; m < size; m++) {
    val *total = total_of(f, &group[m]);
    if (f->folds_lanes) fold_lanes(f, &group[m], total);
    const idx **at = member_point(f, &group[m]);
    for (size_t i = 0; i < f->count; i++) {
      const view *home = home_of(f->k, stage_result(f->stage, i));
      store(e, home, at, v_convert(e, total[i], home->type));
    }
  }
}

/* Several vectors at once are several accumulators. */
static int widen(const fold *f, nest *n) {
  int most = MOST_WIDENING;
  while (most > 1 && f->stage->cost * most > 2 * MOST_GROUP_COST) most /= 2;
  return widen_lanes(n, most);
}

/* A step of at most `most` that leaves no remainder if it can, or else a large one. */
static int64_t even_step(int64_t extent, int64_t most) {
  for (int64_t step = most; 3 * step >= 2 * most; step--)
    if (extent % step == 0) return step;
  int64_t groups = (extent + most - 1) / most;
  return (extent + groups - 1) / groups;
}

/* Steps the result loops by as many elements as there are registers for. Returns how many. */
static int group_results(fold *f, int lanes) {
  emitter *e = f->k->e;
  int64_t registers = 0, size = 1;
  for (size_t i = 0; i < f->count; i++) {
    int64_t bytes = lanes * (int64_t)frit_type_size(type_of(f, i));
    registers += (bytes + isa_vector_bytes(e->isa) - 1) / isa_vector_bytes(e->isa);
  }
  int64_t most = isa_fold_registers(e->isa) / MAX(registers, 1);
  if (f->stage->lane_dim != NO_AXIS && walks_down_columns(stage_node(f->stage))) most = 1;
  if (most > MOST_GROUP_COST / f->stage->cost) most = MOST_GROUP_COST / f->stage->cost;
  if (most > f->k->unroll / f->stage->cost) most = f->k->unroll / f->stage->cost;
  for (size_t level = f->results.levels.count; level-- > 0 && most / size > 1;) {
    loop *form = &f->results.levels.items[level].form;
    if (form->lanes > 1 || !ix_is_constant(form->count)) continue;
    form->step = even_step(form->count->constant, most / size);
    size *= form->step;
  }
  return (int)size;
}

static bool is_long_sum(const fold *f) {
  double terms = 1;
  for (size_t level = 0; level < f->terms.levels.count; level++)
    terms *= (double)f->terms.levels.items[level].form.count->high /
             (double)f->terms.levels.items[level].form.step;
  for (size_t i = 0; terms > 2 * BLOCK_OF_SUM && has_identity(f) && i < f->count; i++)
    if (ir_type_in(type_of(f, i), IR_INEXACT) && (!f->body || ir_reducer_op(f->body, i) == OP_ADD))
      return true;
  return false;
}

static int rising_positions(const fold *f) {
  if (!f->folds_lanes || f->rank != f->kept + 1 ||
      ir_extent_or(f->stage->node->space.items[f->kept], 0) < f->lanes)
    return -1;
  for (size_t i = 0; i < f->count; i++)
    if (is_position(f->stage, i) && ir_reducer_is_idempotent(f->body)) return (int)i;
  return -1;
}

void emit_fold(kernel_emitter *k, const plan_stage *stage) {
  const ir_node *node = stage_node(stage);
  ir_extents space = stage->node->space;
  fold f = {.k = k,
            .stage = stage,
            .body = node->attrs->body,
            .count = node->result_count,
            .kept = ir_rank(node->results),
            .rank = (int)space.count,
            .at = new_point(k->e, space.count)};
  f.types = RT_NEW(k->e->arena, frit_type, f.count);
  for (size_t i = 0; i < f.count; i++)
    f.types[i] = is_position(stage, i) ? FRIT_I32 : node->results[i].shape.type;
  f.results = nest_over(k, f.at, space, stage->axis, 0, f.kept, stage->lane_dim);
  f.terms = nest_over(k, f.at, space, stage->axis, f.kept, f.rank, stage->lane_dim);
  f.folds_lanes = stage->lane_dim >= f.kept;
  f.from_first = f.folds_lanes && !has_identity(&f) && !ir_reducer_is_idempotent(f.body);
  f.lanes = lanes_at(f.at, f.kept);
  if (stage->lane_dim != NO_AXIS) f.lanes = widen(&f, f.folds_lanes ? &f.terms : &f.results);
  f.in_blocks = is_long_sum(&f);
  f.rising = rising_positions(&f);
  if (nest_unroll(&f.results, nest_unroll(&f.terms, stage->cost)) < 0) {
    int cost = stage->cost * group_results(&f, f.lanes);
    for (size_t level = 0; level < f.terms.levels.count; level++)
      f.terms.levels.items[level].form.unroll = false;
    for (size_t level = 0; level < f.results.levels.count; level++)
      f.results.levels.items[level].form.unroll = false;
    nest_unroll(&f.terms, 2 * cost);
  }
  while (nest_next(&f.results)) fold_group(&f);
}
