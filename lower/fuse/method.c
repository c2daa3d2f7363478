/* Choosing how a large dot, factorisation or reduction runs: as ordinary loops, in a way of its own
 * that limits fusion, or as a library call. */
#include "lower/fuse/library.h"
#include "lower/fuse/product.h"
#include "lower/fuse/steps.h"
#include "runtime/formula.h"

#include <math.h>
#include <sys/param.h>

/* What lies beneath the views of `x`, windows aside. */
static const ir_value *source_of(const ir_value *x) {
  enum { DEEPEST = 8 }; /* keeps a long chain of views from taking quadratic time */
  for (int depth = 0;
       depth < DEEPEST && x->node->op->class == IR_CLASS_VIEW && ir_code(x) != OP_WINDOWS; depth++)
    x = ir_operand(x->node, 0);
  return x;
}

static double all_bytes(const ir_node *node) {
  double bytes = nominal_bytes(node->results);
  for (size_t i = 0; i < node->operands.count; i++) bytes += nominal_bytes(ir_operand(node, i));
  return bytes;
}

/* What it costs that a node is not fused. An operand that could have been computed where it is used
 * is written, which first reads its cache lines, and read back; and the result is read back. */
static double unfused_traffic(const lower_machine *machine, const ir_node *node) {
  double bytes = nominal_bytes(node->results);
  for (size_t i = 0; i < node->operands.count; i++) {
    const ir_value *x = ir_operand(node, i), *source = source_of(x);
    if (ir_class_is_pointwise(source->node->op->class) && ir_code(source) != OP_PARAMETER)
      bytes += 3 * nominal_bytes(x);
  }
  return bytes / machine_rate(machine, all_bytes(node));
}

/* ---- Dots ---- */

/* Plain loops read operands where they lie, a cache line from each row. That is slow once the
 * smaller operand no longer stays in the cache, or a column of the larger does not. */
static estimate product_in_loops(const lower_machine *machine, const ir_node *dot) {
  const ir_attrs *attrs = dot->attrs;
  const ir_value *lhs = ir_operand(dot, 0), *rhs = ir_operand(dot, 1);
  frit_type type = lhs->shape.type;
  double batch = size_along(lhs, attrs->lhs_batch), terms = size_along(lhs, attrs->lhs_contract);
  double m = ir_nominal_size(lhs) / batch / terms, n = ir_nominal_size(rhs) / batch / terms;
  double shorter = fmin(m, n), longer = fmax(m, n), line = terms * (double)frit_type_size(type);
  double lanes = native_lanes(machine, type), products = ir_type_in(type, IR_COMPLEX) ? 5 : 1;
  double slowdown = (double)machine->memory.long_write / RT_CACHE_LINE;
  estimate cost = {.arithmetic =
                       batch * m * n * terms * products / lanes / machine->units.per_cycle};
  if (shorter * line > (double)machine->caches.l1 && shorter >= lanes)
    cost.traffic =
        cost.arithmetic * (shorter * line < (double)machine->memory.cached_bytes ? 0.5 : 1);
  bool is_along =
      m > n ? runs_along(lhs, attrs->lhs_contract) : runs_along(rhs, attrs->rhs_contract);
  if (!is_along && longer >= lanes && terms > (double)machine->memory.streams &&
      longer * line >= (double)machine->caches.l2)
    cost.traffic += batch * longer * line * (slowdown - 1) / machine_rate(machine, longer * line);
  return cost;
}

/* A blocked product is faster, but only elementwise code can follow it in its kernel, and a loop
 * that holds one cannot run inside a kernel. */
static plan_method choose_for_dot(const lower_options *options, const ir_node *dot) {
  const lower_machine *machine = &options->machine;
  estimate costs[3];
  size_t count = 1;
  double bytes = nominal_bytes(dot->results);
  product_form form;
  for (size_t operand = 0; operand < 2; operand++)
    if (form_product(machine, NULL, dot, operand, &form))
      costs[count++] =
          (estimate){.arithmetic = form.cost.arithmetic + machine->algorithms.library_call,
                     .traffic = 2 * bytes / machine_rate(machine, bytes)};
  if (count == 1) return METHOD_LOOPS;
  costs[0] = product_in_loops(machine, dot);
  return choose(options, costs, count) ? METHOD_PRODUCT : METHOD_LOOPS;
}

/* ---- Factorisations ---- */

/* A factorisation, in nominal sizes. */
typedef struct problem {
  const lower_machine *machine;
  const ir_node *node;
  library_call call;
  double batch, m, n;
  double element; /* bytes */
  double lanes;
  double products; /* real multiplications in one of this type */
} problem;

static problem problem_of(const lower_machine *machine, const ir_node *node) {
  frit_type type = ir_operand(node, 0)->shape.type;
  problem p = {machine,
               node,
               library_call_of(node),
               .element = (double)frit_type_size(type),
               .lanes = native_lanes(machine, type),
               .products = ir_type_in(type, IR_COMPLEX) ? 4 : 1};
  p.batch = nominal_size(p.call.batch);
  p.m = nominal_extent(p.call.m);
  p.n = nominal_extent(p.call.n);
  return p;
}

static bool is_iterated(const ir_node *node) {
  return node->op->code == OP_EIGH || node->op->code == OP_SVD;
}

/* The multiplications of a direct method. */
static double direct_steps(const problem *p) {
  double share = p->node->op->code == OP_CHOLESKY     ? 1 / 6.
                 : p->node->op->code == OP_LU         ? 1 / 3.
                 : p->node->op->code == OP_SUBSTITUTE ? 1 / 2.
                                                      : 2 / 3.;
  double depth = p->node->op->code == OP_SUBSTITUTE ? p->m : fmin(p->m, p->n);
  return p->m * p->n * depth * share * p->products;
}

/* The size of its largest matrix, in tiles. */
static double tiles_needed(const problem *p) {
  bool has_square = p->node->op->code == OP_SUBSTITUTE || p->call.call.flags & RT_FULL_MATRICES;
  double longer = fmax(p->m, p->n), elements = has_square ? longer * longer : p->m * p->n;
  return elements * p->element / (double)p->machine->tiles.one;
}

double tile_room(const lower_machine *machine, const ir_node *node) {
  if (node->op->class != IR_CLASS_MATRIX) return 1;
  problem p = problem_of(machine, node);
  return fmin(fmax(tiles_needed(&p), 1), machine->tiles.most_room);
}

/* A kernel has one matrix in each lane, and takes a cycle for each multiplication. Jacobi's method
 * does some twenty times as many as a QR factorisation, where LAPACK's do three times as many. */
static estimate factorisation_in_lanes(const problem *p) {
  double vectors = ceil(p->batch / p->lanes);
  double each = direct_steps(p) * (is_iterated(p->node) ? 20 : 1) + 2 * p->m * p->n;
  return (estimate){.arithmetic = vectors * each, .items = vectors};
}

static estimate factorisation_in_lapack(const problem *p) {
  const machine_algorithms *a = &p->machine->algorithms;
  double each = a->library_call + p->m * p->n * (is_iterated(p->node) ? a->iterated : a->direct) +
                direct_steps(p) * (is_iterated(p->node) ? 3 : 1) / p->lanes;
  return (estimate){p->batch * each, unfused_traffic(p->machine, p->node), .items = p->batch};
}

static plan_method choose_for_factorisation(const lower_options *options, const ir_node *node) {
  if (is_gpu(&options->machine)) return METHOD_LOOPS;
  problem p = problem_of(&options->machine, node);
  if (!has_fixed_matrices(node) || tiles_needed(&p) > p.machine->tiles.most_room)
    return METHOD_LIBRARY;
  estimate costs[] = {factorisation_in_lanes(&p), factorisation_in_lapack(&p)};
  return choose(options, costs, COUNT_OF(costs)) ? METHOD_LIBRARY : METHOD_LOOPS;
}

/* ---- Reductions ---- */

int64_t kept_row(const ir_node *reduce) {
  const ir_value *x = ir_operand(reduce, 0);
  int64_t row = 1;
  for (int d = ir_rank(x) - 1; d >= 0 && !ir_dims_has(reduce->attrs->axes, d); d--)
    row = MIN(rt_apply(RT_PRODUCT, row, ir_extent_typical(ir_extent_of(x, d))), IR_MAX_BYTES);
  return row;
}

/* Whether `x` is computed, element by element, from arrays of at most `bytes`. */
static bool is_made_from_small(const lower_machine *machine, const ir_value *x, double bytes,
                               int *steps) {
  if (nominal_bytes(x) <= bytes || ir_splat_element(x)) return true;
  if (!can_inline(machine, x->node) || ir_code(x) == OP_PARAMETER || ir_code(x) == OP_CONSTANT)
    return false;
  for (size_t i = 0; i < x->node->operands.count; i++)
    if (--*steps < 0 || !is_made_from_small(machine, ir_operand(x->node, i), bytes, steps))
      return false;
  return true;
}

/* An array of all pairs is never in memory, so the order in which it is read does not matter. */
bool walks_down_columns(const lower_machine *machine, const ir_node *node) {
  if (node->op->code != OP_REDUCE || !node->attrs->axes.count) return false;
  const ir_value *x = ir_operand(node, 0);
  double small =
      fmax((double)machine->memory.cached_bytes, nominal_bytes(x) / machine->memory.most_expansion);
  return nominal_bytes(x) > (double)machine->memory.cached_bytes &&
         kept_row(node) * (int64_t)frit_type_size(x->shape.type) >= machine->memory.long_row &&
         (is_gpu(machine) || !is_made_from_small(machine, x, small, &(int){1024}));
}

/* ---- Scatters ---- */

bool has_disjoint_updates(const lower_machine *machine, const ir_node *node) {
  const ir_attrs *attrs = node->attrs;
  if (node->op->code != OP_SCATTER || !attrs->unique || node->result_count != 1) return false;
  const ir_value *indices = ir_operand(node, 1), *updates = ir_operand(node, 2);
  /* An axis of one position has a known start, so all lanes would store to one address. */
  for (size_t i = 0; i < attrs->index_map.count; i++)
    if (!ir_dims_has(attrs->collapsed_axes, attrs->index_map.items[i]) ||
        ir_extent_most(ir_extent_of(node->results, attrs->index_map.items[i])) < 2)
      return false;
  return attrs->index_map.count && attrs->index_axis && !attrs->operand_batch.count &&
         !ir_dims_has(attrs->window_axes, 0) && ir_type_in(indices->shape.type, IR_SIGNED) &&
         ir_rank(updates) + 1 < FRIT_MAX_RANK &&
         ir_nominal_size(updates) >=
             (double)(machine->threads.fewest_parts * machine->threads.part);
}

/* ---- Joins ---- */

/* Whether `x` is a slice of adjoining elements, at a fixed place. */
static bool is_run(const ir_value *x) {
  if (ir_code(x) != OP_SLICE) return false;
  const ir_attrs *attrs = x->node->attrs;
  ir_extents whole = ir_operand(x->node, 0)->shape.dims;
  if (!ir_extents_fixed(whole) || !ir_extents_fixed(attrs->starts) ||
      !ir_extents_fixed(x->shape.dims))
    return false;
  bool has_begun = false;
  for (int d = 0; d < ir_rank(x); d++) {
    if (has_begun && !ir_extent_equal(ir_extent_of(x, d), whole.items[d])) return false;
    if (ir_extent_is(ir_extent_of(x, d), 1)) continue;
    if (attrs->strides.items[d] != 1) return false;
    has_begun = true;
  }
  return true;
}

const ir_value *piece_source(const ir_node *join, size_t i) {
  enum { MOST_STORED = 16 }; /* times the result, if the source is stored just for this */
  const ir_value *piece = ir_beneath_reshapes(ir_operand(join, i));
  ir_extents rows = ir_extents_part(join->results->shape.dims, 0, (size_t)join->attrs->axis);
  if (!is_run(piece) || nominal_size(rows) > 1) return piece;
  const ir_value *source = ir_beneath_reshapes(ir_operand(piece->node, 0));
  bool is_modest = ir_nominal_size(source) <= MOST_STORED * ir_nominal_size(join->results);
  return is_stored(source) || is_modest ? source : piece;
}

bool joins_stored_pieces(const ir_node *node, size_t fewest) {
  size_t count = node->operands.count, stored = 0;
  if (node->op->code != OP_CONCATENATE || count < fewest) return false;
  for (size_t i = 0; i < count; i++)
    if (ir_is_runtime(ir_extent_of(ir_operand(node, i), node->attrs->axis))) return false;
  for (size_t i = 0; i < count; i++) {
    const ir_value *source = piece_source(node, i);
    stored += is_stored(source) || source != ir_beneath_reshapes(ir_operand(node, i));
  }
  return 4 * stored >= 3 * count;
}

/* A loop that holds a table cannot run inside a kernel, so there a table must replace more pieces.
 */
bool is_table(const lower_machine *machine, const ir_node *node, bool is_main) {
  return joins_stored_pieces(node, (size_t)machine->code.joined_pieces * (is_main ? 1 : 4));
}

plan_method choose_method(const lower_options *options, const ir_node *node, bool is_main) {
  if (is_table(&options->machine, node, is_main)) return METHOD_ENTRY_POINT;
  if (has_disjoint_updates(&options->machine, node)) return METHOD_DISJOINT;
  if (node->op->code == OP_DOT_GENERAL) return choose_for_dot(options, node);
  if (node->op->class == IR_CLASS_MATRIX) return choose_for_factorisation(options, node);
  if (node->op->class == IR_CLASS_CONTROL) return METHOD_ENTRY_POINT;
  return walks_down_columns(&options->machine, node) ? METHOD_COLUMNS : METHOD_LOOPS;
}
