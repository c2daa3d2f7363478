/* Estimating whole stages of each class, and the copies of tiles. */
#include "lower/schedule/body_cost.h"

#include <math.h>

static estimate elements_cost(const costing *c) {
  body one = {0};
  for (size_t s = 0; s <= c->stage->loop_sharers; s++) {
    const plan_stage *stage = c->d->kernel->all_stages.items[c->stage->stage->index + s];
    add_terms(c, &one, stage);
    add_stores(c, &one, stage);
  }
  return repeated(c, one, c->nest.passes, c->nest.copies);
}

/* Whether the indices' type cannot hold a number that is out of bounds, as in a histogram of bytes.
 */
static bool has_safe_indices(const ir_node *scatter) {
  frit_type type = ir_operand(scatter, scatter->result_count)->shape.type;
  frit_dims map = scatter->attrs->index_map;
  return map.count == 1 && ir_type_in(type, IR_UNSIGNED) &&
         ir_largest_integer(type) < ir_extent_or(ir_extent_of(scatter->results, map.items[0]), 0);
}

/* A scatter stores where its indices say, so the strides that its links give do not apply. */
static estimate scatter_cost(const costing *c) {
  const draft *d = c->d;
  const plan_stage *stage = c->stage->stage;
  const schedule_nest *nest = &c->stage->nest;
  double applying = d->machine->units.update, stride = 1;
  if (c->stage->how != BY_BATCHED_SCATTER) {
    body place = {.arithmetic = has_safe_indices(stage_node(stage)) ? 0 : applying * c->vectors};
    if (is_disjoint(stage) && !ir_dims_has(stage_node(stage)->attrs->window_axes, c->lane_dim))
      place.accesses = c->lanes * d->machine->units.window / 4; /* a branch on each index */
    if (is_across(d->layout) && c->stage->results->place == IN_TILE &&
        nominal_size(c->stage->results->tile) > d->machine->lanes.choices)
      place.accesses = access_instructions(d, stage_result(stage, 0), c->lanes, INFINITY, false) +
                       access_instructions(d, stage_result(stage, 0), c->lanes, INFINITY, true);
    return estimate_sum(elements_cost(c), repeated(c, place, c->nest.passes, c->nest.copies));
  }
  for (size_t i = 0; i < nest->loops.count; i++)
    if (nest->loops.items[i].in_lanes)
      stride = nominal_size(ir_extents_part(nest->extents, (size_t)nest->loops.items[i].dim + 1,
                                            nest->extents.count));
  double read = access_instructions(d, stage_result(stage, 0), c->lanes, stride, false);
  if (stride > d->machine->lanes.shuffled_stride) read *= d->machine->units.cold_gather;
  body one = {(stage->cost + applying) * c->vectors + c->lanes,
              (double)stage->reads.count * read + (applying - 1) * c->lanes, 0, 0};
  estimate all = repeated(c, one, c->nest.passes, 0);
  all.code = c->nest.copies * (one.arithmetic + applying);
  return all;
}

static estimate fold_cost(const costing *c) {
  const lower_machine *machine = c->d->machine;
  const plan_stage *stage = c->stage->stage;
  if (c->stage->how == BY_BLOCKED_PRODUCT) return c->d->layout->product->cost;
  nest_size terms = measure_nest(c->d, &c->stage->terms);
  double combine = fmax(element_cost(machine, stage_node(stage)) - 1, 1);
  body term = {0}, end = {0};
  add_terms(c, &term, stage);
  add_stores(c, &end, stage);
  if (c->stage->how == BY_LOG_OF_PRODUCT) {
    end.arithmetic = machine->units.math * c->vectors;
    end.depth = machine->units.math / 2.0;
    term.arithmetic -= end.arithmetic - 4 * c->vectors; /* a product, its error and its least */
    term.depth -= end.depth;
  } else if (folds_lanes(c->stage)) {
    end.depth = log2(c->lanes) * (combine + 1);
    end.arithmetic = (end.depth + c->vectors * combine) * c->nest.side_by_side;
  }
  /* With positions in order, the half of the body that breaks ties folds away from each term. */
  if (c->stage->how == BY_LANES_BY_POSITION) {
    combine /= 2;
    term.arithmetic -= combine * c->vectors * c->nest.side_by_side;
    term.depth /= 2;
  }
  estimate all = repeated(c, term, c->nest.passes * terms.passes, c->nest.copies * terms.copies);
  double chain = terms.passes * ceil(combine / 2) * machine->units.latency;
  all.arithmetic =
      fmax(all.arithmetic, c->runs * c->nest.passes *
                               exposed(&machine->units, chain, terms.passes * instructions(term)));
  return estimate_sum(all, repeated(c, end, c->nest.passes, c->nest.copies));
}

double exchanges_in_sort(double length) {
  double bits = log2(length);
  return length * (bits * bits - bits + 4) / 4;
}

/* The comparisons in sorting one line, and what each costs beside the comparator. */
static estimate sort_cost(const costing *c, body read, double length) {
  const machine_units *units = &c->d->machine->units;
  const plan_stage *stage = c->stage->stage;
  double operands = stage_node(stage)->result_count, prefix = (double)stage->node->prefix;
  double compare = element_cost(c->d->machine, stage_node(stage));
  body step = {(compare + 2 * operands) * c->vectors, 4 * operands * c->vectors, 0, 0};
  double steps = length * length / 2;
  if (!is_network(c->stage->how)) step.depth = compare + units->window; /* a branch or a chain */
  if (c->stage->how == BY_NETWORK_SELECTION) steps = length * prefix;
  if (c->stage->how == BY_EXCHANGE_SORT) {
    double breaks_ties = !has_equal_ties(stage_node(stage));
    steps = exchanges_in_sort(length);
    step.arithmetic += 4 * !c->stage->unrolled + 6 * breaks_ties * c->vectors;
    step.accesses += 4 * breaks_ties * c->vectors;
  }
  if (c->stage->how == BY_MERGE_SORT) steps = length * ceil(log2(length));
  if (c->stage->how == BY_INSERTION_SORT)
    steps = length / 4 + prefix * (1 + log(length / fmax(prefix, 1))) * (1 + prefix / 4);
  if (is_team(c->d->machine, c->d->layout)) {
    steps /= fmin(c->d->layout->lanes, length / 2);
    length = ceil(length / c->d->layout->lanes);
  }
  double copies = !c->stage->unrolled                     ? 2
                  : c->stage->how == BY_NETWORK_SELECTION ? prefix * (prefix + 1) / 2
                  : c->stage->unrolled_sweeps             ? steps
                                                          : length;
  estimate all = estimate_sum(repeated(c, read, c->nest.passes * length, c->nest.copies),
                              repeated(c, step, c->nest.passes * steps, c->nest.copies * copies));
  /* Each element is compared with what the one before it left in first place. */
  if (c->stage->how == BY_NETWORK_SELECTION && !is_gpu(c->d->machine))
    all.arithmetic =
        fmax(all.arithmetic, c->runs * c->nest.passes * length * (compare + 1) * units->latency);
  return all;
}

/* A shuffle, a fold and a select for each doubling of the lanes, and for the vectors before. */
double running_fold_instructions(const draft *d, const stage_schedule *line) {
  if (line->line_lanes == 1) return 0;
  double fold = fmax(element_cost(d->machine, stage_node(line->stage)) - 1, 1);
  return (2 + fold) * (log2(line->line_lanes) + 1);
}

static estimate lines_cost(const costing *c) {
  const plan_stage *stage = c->stage->stage;
  const ir_node *node = stage_node(stage);
  double length = nominal_extent(ir_extent_of(node->results, node->attrs->axis));
  body one = {0};
  add_terms(c, &one, stage);
  add_stores(c, &one, stage);
  if (node->op->code == OP_SORT) return sort_cost(c, one, length);
  length = ceil(length / c->stage->line_lanes);
  one.arithmetic += running_fold_instructions(c->d, c->stage) * c->vectors;
  estimate all =
      repeated(c, one, c->nest.passes * length, c->nest.copies * (c->stage->unrolled ? length : 2));
  const machine_units *units = &c->d->machine->units;
  double chain = exposed(units, length * units->latency, length * instructions(one));
  all.arithmetic = fmax(all.arithmetic, c->runs * c->nest.passes * chain);
  return all;
}

/* The cycles that a factorisation waits for its pivots. A reflector takes a square root as well as
 * a division, and a rotation two of each. Jacobi's method rotates each pair of columns some five
 * times. */
static double pivot_chain(const draft *d, const plan_stage *stage) {
  const ir_value *a = ir_operand(stage_node(stage), 0);
  double order = fmin((double)ir_fixed_size_of(a, -2), (double)ir_fixed_size_of(a, -1));
  double pivot = d->machine->units.pivot_latency, rotation = 2.5 * pivot;
  switch (stage_node(stage)->op->code) {
  case OP_QR: return order * 1.5 * pivot;
  case OP_EIGH:
  case OP_SVD: return 5 * order * (order - 1) / 2 * rotation;
  case OP_SUBSTITUTE: return order * 2 * d->machine->units.latency; /* its divisions overlap */
  default: return order * pivot;
  }
}

/* The threads share the updates, but each of them finds every pivot or reflector. */
static estimate team_matrix_cost(const costing *c, double work) {
  enum { PER_PIVOT_ELEMENT = 5, BARRIERS_PER_STEP = 12 };
  const machine_units *units = &c->d->machine->units;
  const ir_value *a = ir_operand(stage_node(c->stage->stage), 0);
  double rows = (double)ir_fixed_size_of(a, -2), columns = (double)ir_fixed_size_of(a, -1);
  body one = {.arithmetic = 2 * work / fmin(c->d->layout->lanes, fmax(rows, columns)) +
                            PER_PIVOT_ELEMENT * rows * columns};
  estimate all = repeated(c, one, c->nest.passes, 0);
  all.arithmetic += c->runs * c->nest.passes *
                    (pivot_chain(c->d, c->stage->stage) +
                     BARRIERS_PER_STEP * fmin(rows, columns) * barrier_cycles(c->d));
  all.code = units->factorisation;
  return all;
}

/* Vectors that do not fit in registers are stored and loaded, which adds up to as much again. */
static estimate matrix_cost(const costing *c) {
  const draft *d = c->d;
  const machine_units *units = &d->machine->units;
  const plan_stage *stage = c->stage->stage;
  const ir_value *a = ir_operand(stage_node(stage), 0);
  double matrices = nominal_size(stage->node->space),
         elements = nominal_size(a->shape.dims) / matrices;
  double work = stage->work / matrices * c->vectors;
  if (c->stage->how == BY_MATRIX_IN_TEAM) return team_matrix_cost(c, work);
  double spilled = fmax(0, 1 - units->registers / (elements * c->vectors));
  double bytes = stage->work / matrices * c->lanes * (double)frit_type_size(a->shape.type);
  body one = {work * (1 + spilled), 0, 0,
              bytes / c->stage->bundle / machine_rate(d->machine, d->live_bytes)};
  if (is_gpu(d->machine) && c->stage->unrolled) one.traffic = 0;
  estimate all = repeated(c, one, c->nest.passes, 0);
  all.arithmetic += c->runs * c->nest.passes * pivot_chain(d, stage);
  all.code =
      c->vectors * (c->stage->unrolled ? fmin(work / c->vectors, d->unroll) : units->factorisation);
  return all;
}

/* Setting results from their operands, or from a region's results. */
static estimate fills_cost(const costing *c, double times) {
  const plan_stage *stage = c->stage->stage;
  estimate all = {.items = c->d->made->cost.items};
  for (size_t i = 0; i < stage_node(stage)->result_count; i++) {
    const schedule_array *result = &c->stage->results[i];
    nest_size nest = measure_nest(c->d, &result->fill);
    body one = {.accesses = 2 * vectors_in(c->d, result->lanes * nest.lanes)};
    if (!stage->in_place[i])
      all = estimate_sum(all, repeated(c, one, nest.passes * times, nest.copies));
  }
  return all;
}

static estimate work_cost(costing c) {
  const stage_schedule *stage = c.stage;
  switch (stage_class(stage->stage)) {
  case IR_CLASS_UPDATE:
    return estimate_sum(stage->how == BY_UPDATE_SLICE ? elements_cost(&c) : scatter_cost(&c),
                        fills_cost(&c, 1));
  case IR_CLASS_FOLD: return fold_cost(&c);
  case IR_CLASS_SEQUENCE: return lines_cost(&c);
  case IR_CLASS_MATRIX: return matrix_cost(&c);
  case IR_CLASS_CONTROL: return fills_cost(&c, 1);
  default: return elements_cost(&c);
  }
}

/* In a team, a stage ends in a barrier, and passing a value between warps takes two more. */
estimate stage_cost(const draft *d, const stage_schedule *stage) {
  costing c = costing_of(d, stage);
  estimate cost = work_cost(c);
  double exchanges = stage->line_lanes > 1 ? c.nest.passes * terms_in_turn(stage)
                     : stage_class(stage->stage) == IR_CLASS_FOLD && folds_lanes(stage)
                         ? c.nest.passes * c.nest.side_by_side
                         : 0;
  if (is_team(d->machine, d->layout))
    cost.arithmetic += c.runs * barrier_cycles(d) *
                       (2 + 2 * exchanges * fmax(log2((double)c.lanes / GPU_WARP), 0));
  return cost;
}

/* For each vector. A dealt copy takes a round of shuffles for each prime factor of its run, and a
 * square one for each halving of its side. */
static double transpose_instructions(const draft *d, const schedule_array *array) {
  enum { USUAL_SHUFFLES = 2 };
  const machine_units *units = &d->machine->units;
  if (is_gpu(d->machine)) return units->transpose;
  double part = (double)frit_type_size(ir_real_type(array->value->value->shape.type)), shuffles = 0;
  if (array->copy.how == BY_DEALT_COPY) {
    for (int64_t run = ir_fixed_size(array->copy.run), factor = 2; run > 1; factor++)
      for (; run % factor == 0; run /= factor) shuffles += (double)factor - 1;
  } else {
    shuffles = log2(fmin(units->shuffle_bytes / part, nominal_extent(array->copy.run)));
  }
  return units->transpose + fmax(shuffles - USUAL_SHUFFLES, 0);
}

estimate copy_cost(const draft *d, const schedule_array *array) {
  if (!array->is_copied) return (estimate){0};
  const schedule_copy *copy = &array->copy;
  const machine_units *units = &d->machine->units;
  nest_size nest = measure_nest(d, &copy->nest);
  frit_type type = array->value->value->shape.type;
  double vectors = vectors_moved(d, array->lanes * nest.lanes, type), each = 0, code = 0;
  if (copy->how == BY_ELEMENT_COPY) {
    int minor = minor_axis(array->value->value, ir_rank(array->value->value));
    bool adjoins = minor == NO_AXIS || array->lanes == 1 ||
                   axes_in(&d->layout->lane_axes) & axis_bit(array->axis[minor]);
    code = each =
        vectors + access_instructions(d, array->value, array->lanes, adjoins ? 1 : INFINITY,
                                      is_made_in(array->value, d->kernel));
  } else {
    each = nominal_extent(copy->run) * vectors * transpose_instructions(d, array);
    code = copy->unrolled
               ? each
               : d->survey->native * units->transpose * (copy->how == BY_SLICED_COPY ? 1 : vectors);
  }
  /* A tile that outgrows the first cache is brought into it to be copied. */
  double bytes = tile_bytes_of(array);
  double traffic = is_gpu(d->machine) ? 0 : d->passes * bytes / machine_rate(d->machine, bytes);
  if (array->traffic == BY_STREAMED_RUN) traffic += d->passes * bytes / d->machine->memory.l2_rate;
  return (estimate){d->passes * nest.passes * each * masking(d) / units->per_cycle, traffic,
                    nest.copies * code, 0};
}
