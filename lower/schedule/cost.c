/* Estimating scheduled stages: their instructions, what those wait for, and their code. */
#include "lower/schedule/draft.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

/* In a loop that lanes leave at different times, a gather also loads for those that have left. */
enum { GATHER_UNDER_MASK = 3 };
/* A scatter's batch reads new memory, and a gather does that in an order that the hardware cannot
 * fetch ahead. */
enum { GATHER_IN_BATCH = 6 };

/* One pass through the body of a stage's loops. */
typedef struct body {
  double arithmetic, accesses; /* instructions */
  double depth;                /* of those, in a chain */
  double traffic;              /* cycles that loads and stores wait for a cache further out */
} body;

/* A stage, and how its lanes run. */
typedef struct costing {
  const draft *d;
  const stage_schedule *stage;
  double runs; /* in one run of the kernel */
  nest_size nest;
  int lanes, lane_dim;
  double vectors;
} costing;

static double runs_of(const draft *d, const plan_stage *stage) {
  double runs = d->passes;
  for (; stage->outer; stage = stage->outer) runs *= stage->outer->node->trips;
  return runs;
}

/* On a GPU, costs are those of one thread until in_warps. */
static double vectors_in(const draft *d, int lanes) {
  return is_gpu(d->machine) ? 1 : fmax(1, (double)lanes / d->survey->native);
}

static costing costing_of(const draft *d, const stage_schedule *stage) {
  costing c = {
      d, stage, runs_of(d, stage->stage), measure_nest(d, &stage->nest), 1, stage->lane_dim, 1};
  c.lanes = c.nest.lanes * measure_nest(d, &stage->terms).lanes * MAX(stage->line_lanes, 1);
  for (int i = 0; i < d->layout->lane_axes.count; i++)
    for (int dim = 0; dim < (int)stage->stage->node->space.count; dim++)
      if (stage->axis[dim] == d->layout->lane_axes.items[i]) {
        c.lanes = d->layout->lanes;
        c.lane_dim = dim;
      }
  c.vectors = vectors_in(d, c.lanes);
  return c;
}

/* The instructions to load or store lanes that lie `stride` elements apart. */
static double access_instructions(const draft *d, int lanes, double stride, bool writes) {
  const machine_units *units = &d->machine->units;
  if (lanes == 1 || stride == 0) return 1;
  if (stride == 1) return vectors_in(d, lanes);
  if (!writes && stride <= d->machine->lanes.shuffled_stride)
    return 2 * stride * vectors_in(d, lanes);
  if (is_gpu(d->machine)) lanes = GPU_WARP;
  return lanes * (writes ? units->scatter : units->gather) * units->per_cycle;
}

/* Small teams share a warp, and each of them accesses a cache line of its own. */
static double lines_of_teams(const draft *d) {
  if (!is_gpu(d->machine) || is_across(d->layout) || !d->layout->axes) return 0;
  const machine_units *units = &d->machine->units;
  return GPU_WARP * units->gather * units->per_cycle / d->layout->lanes;
}

static double tile_bytes_of(const schedule_array *array) {
  return nominal_size(array->tile) * array->lanes *
         (double)frit_type_size(array->value->value->shape.type);
}

/* The bytes among which a pass goes back and forth when it uses an array. Where a window slides
 * along one of the kernel's axes, a pass sees only that window. */
static double working_set(const costing *c, const schedule_array *array, const plan_link *links) {
  const draft *d = c->d;
  double own = tile_bytes_of(array);
  if (array->place == IN_TILE) return fmax(own, d->live_bytes);
  for (size_t i = 0; i < array->tile.count; i++) {
    plan_link link = links[i];
    if (link.dim == NO_AXIS || c->stage->axis[link.dim] == NO_AXIS) continue;
    double seen = points_on(c->stage->stage->node->space.items, link.drivers & ~axis_bit(link.dim));
    seen += link.dim == c->lane_dim ? c->lanes : 0;
    own *= fmin(1, seen / nominal_extent(array->tile.items[i]));
  }
  return own;
}

/* As lane_stride, in an array's tile or in its memory. */
static double stride_along(const schedule_array *array, const plan_link *links, int dim) {
  const plan_value *stored = array->value;
  if (array->place == IN_TILE) return lane_stride(array->tile, links, dim);
  double dense = lane_stride(stored->value->shape.dims, links, dim), parts = 0;
  if (!stored->strides.count || isinf(dense)) return dense;
  for (size_t d = 0; d < stored->strides.count; d++)
    if (links[d].dim == dim) parts += nominal_extent(stored->strides.items[d]) * abs(links[d].step);
  return ir_type_in(stored->value->shape.type, IR_COMPLEX) ? parts / 2 : parts;
}

/* Joined lanes lie evenly only in an array that has both their dimensions so. */
static double stride_of(const costing *c, const schedule_array *array, const plan_link *links) {
  const schedule_nest *nest = &c->stage->nest;
  double stride = stride_along(array, links, c->lane_dim);
  if (!nest->loops.count || !nest->loops.items[nest->loops.count - 1].is_joined) return stride;
  return stride_along(array, links, c->lane_dim - 1) ==
                 stride * nominal_extent(nest->extents.items[c->lane_dim])
             ? stride
             : INFINITY;
}

/* The factor on each access to memory, when every pass runs under a mask. Tiles need none. */
static double masking(const draft *d) {
  return d->made->tail == BY_MASKED_PASSES && !d->survey->has_state ? 1 + d->machine->units.masked
                                                                    : 1;
}

/* Reading memory for the first time is left to traffic.c. */
static void add_access(const costing *c, body *to, const schedule_array *array,
                       const plan_link *links, double times, bool writes) {
  const draft *d = c->d;
  if (array->place == IN_REGISTER) return;
  const ir_value *value = array->value->value;
  bool in_tile = array->place == IN_TILE;
  double stride = in_tile && is_across(d->layout) ? array->lanes > 1 : stride_of(c, array, links);
  if (in_tile && is_gpu(d->machine)) stride = fmin(stride, 1); /* its rows are padded */
  double each = access_instructions(d, c->lanes, stride, writes);
  const plan_stage *outer = c->stage->stage->outer;
  if (isinf(stride) && outer && outer->node->may_not_end && is_across(d->layout) &&
      !d->machine->units.has_masks)
    each *= GATHER_UNDER_MASK;
  to->accesses += times * (in_tile ? each : masking(d) * fmax(each, lines_of_teams(d)));
  bool is_reused = in_tile || c->stage->stage->outer ||
                   nominal_size(value->shape.dims) < most_reads(c->stage->stage);
  double bytes = (stride == 0 ? 1 : c->lanes) * (double)frit_type_size(value->shape.type);
  if (is_reused && !(in_tile && is_team(d->machine, d->layout)))
    to->traffic += times * bytes / machine_rate(d->machine, working_set(c, array, links));
}

/* The instructions to read a constant inside a loop. Where all is unrolled, its lanes are picked
 * when compiling. */
static double constant_access(const costing *c, const plan_read *read) {
  const schedule_nest *terms = &c->stage->terms;
  if (!terms->loops.count || terms->loops.items[0].unrolled || c->lane_dim == NO_AXIS) return 1;
  double stride = lane_stride(read->source->value->shape.dims, read->links, c->lane_dim);
  return access_instructions(c->d, c->lanes, stride, false);
}

/* How many of the results that are side by side differ in what they read. */
static double distinct_reads(const costing *c, const plan_read *read) {
  axis_set drivers = 0;
  for (int d = 0; d < ir_rank(read->source->value); d++) drivers |= read->links[d].drivers;
  double count = read->count;
  for (size_t i = 0; i < c->stage->nest.loops.count; i++) {
    schedule_loop loop = c->stage->nest.loops.items[i];
    if (!loop.in_lanes && drivers & axis_bit(loop.dim)) count *= (double)loop.step;
  }
  return count;
}

/* The share of a stage's work that is left once positions that are side by side, or unrolled, have
 * computed only once what they have in common. */
static double unshared(const costing *c, const plan_stage *stage) {
  const schedule_nest *nest = &c->stage->nest;
  double share = 1;
  for (size_t i = 0; i < nest->loops.count && stage_class(stage) != IR_CLASS_UPDATE; i++) {
    schedule_loop loop = nest->loops.items[i];
    double together = loop.unrolled && !c->stage->terms.loops.count
                          ? nominal_extent(loop_extent(c->d->layout, nest, loop))
                          : (double)loop.step;
    if (!loop.in_lanes)
      share = fmin(share, 1 - (double)stage->steady[loop.dim] / stage->cost * (1 - 1 / together));
  }
  return share;
}

/* Whether each lane of a stage that pads, joins or gathers needs its own bounds test or address.
 * That is so along a short dimension, where every vector straddles an edge, and when joined lanes
 * fetch their indices one by one. */
static bool lanes_diverge(const costing *c, const schedule_array *array, const plan_link *links) {
  const schedule_nest *nest = &c->stage->nest;
  if (!array || !nest->loops.count || is_gpu(c->d->machine)) return false;
  schedule_loop inner = nest->loops.items[nest->loops.count - 1];
  return inner.in_lanes &&
         (inner.unrolled || (inner.is_joined && isinf(stride_of(c, array, links)) &&
                             !isinf(stride_along(array, links, c->lane_dim))));
}

/* Whether the lanes run across a few vectors of a padded or joined axis. Each vector then finds
 * its masks at run time. */
static bool has_edges_across(const costing *c, const plan_read *read) {
  const draft *d = c->d;
  if (!is_across(d->layout) || is_gpu(d->machine) || d->layout->product || d->made->has_interior ||
      digit_steps(d->kernel, d->layout, LANE_STRETCH) < 2)
    return false;
  for (int dim = 0; dim < ir_rank(read->source->value); dim++)
    if (read->links[dim].dim == c->lane_dim && c->lane_dim != NO_AXIS && !read->links[dim].exact)
      return true;
  return false;
}

/* A stage's cost counts an instruction for each read and one for its store. */
static void add_terms(const costing *c, body *to, const plan_stage *stage) {
  to->arithmetic += fmax(stage->cost - 1 - (double)stage->reads.count, 0) * c->vectors *
                    c->nest.side_by_side * unshared(c, stage);
  to->depth += stage->depth;
  for (size_t i = 0; i < stage->reads.count; i++) {
    const plan_read *read = &stage->reads.items[i];
    const schedule_array *array = array_read(c->d, stage, read->source);
    if (array)
      add_access(c, to, array, read->links, distinct_reads(c, read), false);
    else
      to->accesses += distinct_reads(c, read) * constant_access(c, read);
    if (stage->has_edges && lanes_diverge(c, array, read->links))
      to->arithmetic += c->d->machine->units.divergence * c->lanes * read->count;
    if (stage->has_edges && has_edges_across(c, read))
      to->arithmetic += c->d->machine->units.divergence * c->vectors * read->count;
  }
}

static void add_stores(const costing *c, body *to, const plan_stage *stage) {
  for (size_t i = 0; i < stage_node(stage)->result_count; i++)
    add_access(c, to, result_in(c->d->made, stage_result(stage, i)), stage->node->result_links[i],
               c->nest.side_by_side, true);
}

static double instructions(body one) { return one.arithmetic + one.accesses; }

/* The cycles of a chain, less what the core overlaps of it with the `span` instructions after it.
 */
static double exposed(const machine_units *units, double cycles, double span) {
  return cycles / (1 + units->window / fmax(span, 1));
}

/* Arithmetic and accesses have units of their own, but share the rest of the core. */
static double body_cycles(const machine_units *units, body one) {
  double issue = fmax(one.arithmetic, one.accesses) + fmin(one.arithmetic, one.accesses) / 4;
  return fmax(issue / units->per_cycle,
              exposed(units, one.depth * units->latency, instructions(one)));
}

static estimate repeated(const costing *c, body one, double passes, double copies) {
  double times = c->runs * passes;
  return (estimate){times * body_cycles(&c->d->machine->units, one), times * one.traffic,
                    copies * instructions(one), c->d->made->cost.items};
}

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
      place.accesses = access_instructions(d, c->lanes, INFINITY, false) +
                       access_instructions(d, c->lanes, INFINITY, true);
    return estimate_sum(elements_cost(c), repeated(c, place, c->nest.passes, c->nest.copies));
  }
  for (size_t i = 0; i < nest->loops.count; i++)
    if (nest->loops.items[i].in_lanes)
      stride = nominal_size(ir_extents_part(nest->extents, (size_t)nest->loops.items[i].dim + 1,
                                            nest->extents.count));
  double read = access_instructions(d, c->lanes, stride, false);
  if (stride > d->machine->lanes.shuffled_stride && !is_gpu(d->machine)) read *= GATHER_IN_BATCH;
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
    double rounds = log2(length), breaks_ties = !has_equal_ties(stage_node(stage));
    steps = length * (rounds * rounds - rounds + 4) / 4;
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
                                                          : steps;
  estimate all = estimate_sum(repeated(c, read, c->nest.passes * length, c->nest.copies),
                              repeated(c, step, c->nest.passes * steps, c->nest.copies * copies));
  /* Each element is compared with what the one before it left in first place. */
  if (c->stage->how == BY_NETWORK_SELECTION && !is_gpu(c->d->machine))
    all.arithmetic =
        fmax(all.arithmetic, c->runs * c->nest.passes * length * (compare + 1) * units->latency);
  return all;
}

/* A shuffle, a fold and a select for each doubling of the lanes. */
double running_fold_instructions(const stage_schedule *line) { return 3 * log2(line->line_lanes); }

static estimate lines_cost(const costing *c) {
  const plan_stage *stage = c->stage->stage;
  const ir_node *node = stage_node(stage);
  double length = nominal_extent(ir_extent_of(node->results, node->attrs->axis));
  body one = {0};
  add_terms(c, &one, stage);
  add_stores(c, &one, stage);
  if (node->op->code == OP_SORT) return sort_cost(c, one, length);
  length = ceil(length / c->stage->line_lanes);
  one.arithmetic += running_fold_instructions(c->stage) * c->vectors;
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

/* The cycles of the longest chain through a region's stages. */
static double region_chain(const draft *d, const plan_region *region) {
  double *ready = RT_NEW(d->arena, double, region->stages.count), longest = 0;
  for (size_t s = 0; s < region->stages.count; s++) {
    const plan_stage *stage = region->stages.items[s];
    for (size_t i = 0; i < stage->reads.count; i++) {
      const plan_stage *source = stage->reads.items[i].source->stage;
      if (source) ready[s] = fmax(ready[s], ready[source->order]);
    }
    double depth = stage->depth;
    if (stage_class(stage) == IR_CLASS_FOLD) depth += terms_in_turn(&d->made->stages[stage->index]);
    ready[s] += fmin(depth, stage->work) * d->machine->units.latency;
    longest = fmax(longest, ready[s]);
  }
  return longest;
}

/* The cycles that a step of pointwise ops adds to the chain through its state. What no later step
 * needs, as the loads of a sparse row, overlaps with those steps. Infinite for other ops. */
static double carried_chain(const draft *d, const ir_function *step) {
  enum { STEPS = 4 };
  double *ready = RT_NEW(d->arena, double, step->nodes.count), longest[STEPS] = {0};
  double *state = RT_NEW(d->arena, double, step->parameters.count);
  for (int turn = 0; turn < STEPS; turn++) {
    for (size_t n = 0; n < step->nodes.count; n++) {
      const ir_node *node = step->nodes.items[n];
      if (!ir_class_is_pointwise(node->op->class)) return INFINITY;
      double start =
          node->op->code == OP_PARAMETER ? state[ir_parameter_position(node->results)] : 0;
      for (size_t i = 0; i < node->operands.count; i++)
        start = fmax(start, ready[ir_operand(node, i)->node->id]);
      ready[node->id] = start + (node->op->code == OP_DYNAMIC_SLICE
                                     ? 1
                                     : chain_length(node, element_cost(d->machine, node)));
    }
    for (size_t i = 0; i < step->results.count; i++) {
      state[i] = ready[step->results.items[i]->node->id];
      longest[turn] = fmax(longest[turn], state[i]);
    }
  }
  return (longest[STEPS - 1] - longest[STEPS - 3]) / 2 * d->machine->units.latency;
}

double loop_stalls(const draft *d, const stage_schedule *loop, estimate inside) {
  const plan_node *node = loop->stage->node;
  double chain = region_chain(d, node->regions[1]);
  if (!is_gpu(d->machine)) chain = fmin(chain, carried_chain(d, node->node->attrs->body));
  return fmax(0, runs_of(d, loop->stage) * node->trips * chain - inside.arithmetic);
}

estimate copy_cost(const draft *d, const schedule_array *array) {
  if (!array->is_copied) return (estimate){0};
  const schedule_copy *copy = &array->copy;
  const machine_units *units = &d->machine->units;
  nest_size nest = measure_nest(d, &copy->nest);
  double vectors = vectors_in(d, array->lanes * nest.lanes), each = 0, code = 0;
  if (copy->how == BY_ELEMENT_COPY) {
    int minor = minor_axis(array->value->value, ir_rank(array->value->value));
    bool adjoins = minor == NO_AXIS || array->lanes == 1 ||
                   axes_in(&d->layout->lane_axes) & axis_bit(array->axis[minor]);
    code = each = vectors + access_instructions(d, array->lanes, adjoins ? 1 : INFINITY,
                                                is_made_in(array->value, d->kernel));
  } else {
    each = nominal_extent(copy->run) * vectors * units->transpose;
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
