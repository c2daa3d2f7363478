/* Choosing how a large dot, factorisation or reduction runs: as ordinary loops, in a way of its own
 * that limits fusion, or as a library call. */
#include "lower/fuse/library.h"
#include "lower/fuse/steps.h"

#include <math.h>

/* A dot or factorisation, in nominal sizes. */
typedef struct problem {
  const lower_machine *machine;
  const ir_node *node;
  library_call call;
  double batch, m, n, k;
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
  p.batch = nominal_size(ir_extents_view(&p.call.batch));
  p.m = nominal_size(ir_extents_view(&p.call.m));
  p.n = nominal_size(ir_extents_view(&p.call.n));
  p.k = nominal_size(ir_extents_view(&p.call.k));
  return p;
}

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
static double unfused_traffic(const problem *p) {
  double bytes = nominal_bytes(p->node->results);
  for (size_t i = 0; i < p->node->operands.count; i++) {
    const ir_value *x = ir_operand(p->node, i), *source = source_of(x);
    if (ir_class_is_pointwise(source->node->op->class) && ir_code(source) != OP_PARAMETER)
      bytes += 3 * nominal_bytes(x);
  }
  return bytes / machine_rate(p->machine, all_bytes(p->node));
}

/* ---- Dots ---- */

static estimate any_product(const problem *p) {
  double products = p->batch * p->m * p->n * p->k * p->products;
  return (estimate){.arithmetic = products / p->lanes / p->machine->units.per_cycle,
                    .traffic = all_bytes(p->node) / machine_rate(p->machine, all_bytes(p->node))};
}

/* Plain loops read operands where they lie, a cache line from each row. That is slow once the
 * smaller operand no longer stays in the cache, or a column of the larger does not. */
static estimate product_in_loops(const problem *p) {
  const lower_machine *machine = p->machine;
  const ir_attrs *attrs = p->node->attrs;
  double shorter = fmin(p->m, p->n), longer = fmax(p->m, p->n), line = p->k * p->element;
  double slowdown = (double)machine->memory.long_write / RT_CACHE_LINE;
  estimate cost = any_product(p);
  if (shorter * line >= (double)machine->memory.cached_bytes && shorter >= p->lanes)
    cost.traffic += p->batch * shorter * line * longer / (double)machine->algorithms.dot_rows *
                    slowdown / machine->memory.l2_rate;
  bool along_rows =
      shorter == 1 && contracts_last(ir_operand(p->node, p->m <= p->n),
                                     p->m > p->n ? attrs->lhs_contract : attrs->rhs_contract);
  if (!along_rows && longer >= p->lanes && p->k * RT_CACHE_LINE >= (double)machine->caches.l1 &&
      longer * line >= (double)machine->caches.l2)
    cost.traffic +=
        p->batch * longer * line * (slowdown - 1) / machine_rate(machine, longer * line);
  return cost;
}

static estimate product_in_panels(const problem *p) {
  estimate cost = any_product(p);
  double packings = p->batch * ceil(p->m / (double)p->machine->algorithms.panel_rows);
  cost.traffic +=
      unfused_traffic(p) + packings * p->k * p->n * p->element / p->machine->memory.l2_rate;
  return cost;
}

/* BLAS packs both operands, and cannot take the elementwise code after it along. */
static estimate product_in_blas(const problem *p) {
  estimate cost = any_product(p);
  double packed = fmin(p->m, p->n) > 1 ? p->batch * (p->m + p->n) * p->k * p->element : 0;
  cost.arithmetic += p->batch * p->machine->algorithms.library_call;
  cost.traffic += unfused_traffic(p) + 2 * packed / p->machine->memory.l2_rate +
                  nominal_bytes(p->node->results) / p->machine->memory.l3_rate;
  return cost;
}

/* A convolution reads windows, which would have to be written out. */
static bool can_be_packed(const ir_node *dot) {
  return ir_type_in(dot->results->shape.type, IR_LAPACK) &&
         ir_code(source_of(ir_operand(dot, 0))) != OP_WINDOWS &&
         ir_code(source_of(ir_operand(dot, 1))) != OP_WINDOWS;
}

static bool has_two_blocks(const problem *p, const ir_extent_list *side) {
  return side->count &&
         ir_extent_or(side->items[side->count - 1], 0) >= 2 * p->machine->algorithms.dot_rows;
}

/* A panel has the whole contraction, for the most lanes that a kernel takes at once. */
static bool can_use_panels(const problem *p) {
  const lower_machine *machine = p->machine;
  double panel = p->k * machine->lanes.most_vectors * machine->units.vector_bytes;
  return can_be_packed(p->node) && p->products == 1 &&
         contracts_last(ir_operand(p->node, 0), p->node->attrs->lhs_contract) &&
         ir_extents_fixed(ir_extents_view(&p->call.k)) &&
         panel <= (double)machine->algorithms.panel_bytes && has_two_blocks(p, &p->call.m) &&
         has_two_blocks(p, &p->call.n);
}

static plan_method choose_for_dot(const lower_options *options, const ir_node *dot,
                                  bool suits_blas) {
  if (is_gpu(&options->machine)) return METHOD_LOOPS;
  problem p = problem_of(&options->machine, dot);
  plan_method methods[3] = {METHOD_LOOPS};
  estimate costs[3] = {product_in_loops(&p)};
  size_t count = 1;
  if (can_use_panels(&p)) {
    methods[count] = METHOD_PANELS;
    costs[count++] = product_in_panels(&p);
  }
  if (suits_blas && can_be_packed(dot)) {
    methods[count] = METHOD_LIBRARY;
    costs[count++] = product_in_blas(&p);
  }
  return methods[choose(options, costs, count)];
}

bool prefers_blas(const lower_machine *machine, const ir_node *dot) {
  return choose_for_dot(&(lower_options){.machine = *machine}, dot, true) == METHOD_LIBRARY;
}

/* ---- Factorisations ---- */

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
  return (estimate){p->batch * each, unfused_traffic(p), .items = p->batch};
}

static bool fits_in_tiles(const problem *p) {
  bool has_square = p->node->op->code == OP_SUBSTITUTE || p->call.call.flags & RT_FULL_MATRICES;
  double longer = fmax(p->m, p->n), elements = has_square ? longer * longer : p->m * p->n;
  return elements * p->element <= (double)p->machine->tiles.one;
}

static plan_method choose_for_factorisation(const lower_options *options, const ir_node *node) {
  if (is_gpu(&options->machine)) return METHOD_LOOPS;
  problem p = problem_of(&options->machine, node);
  if (!fits_in_tiles(&p)) return METHOD_LIBRARY;
  estimate costs[] = {factorisation_in_lanes(&p), factorisation_in_lapack(&p)};
  return choose(options, costs, COUNT_OF(costs)) ? METHOD_LIBRARY : METHOD_LOOPS;
}

/* ---- Reductions ---- */

int64_t kept_row(const ir_node *reduce) {
  const ir_value *x = ir_operand(reduce, 0);
  int64_t row = 1;
  for (int d = ir_rank(x) - 1; d >= 0 && !ir_dims_has(reduce->attrs->axes, d); d--)
    row *= ir_fixed_size_of(x, d);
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
  return ir_extents_fixed(x->shape.dims) &&
         nominal_bytes(x) > (double)machine->memory.cached_bytes &&
         kept_row(node) * (int64_t)frit_type_size(x->shape.type) >= machine->memory.long_row &&
         (is_gpu(machine) ||
          !is_made_from_small(machine, x, (double)machine->memory.cached_bytes, &(int){1024}));
}

/* ---- Scatters ---- */

bool has_disjoint_updates(const lower_machine *machine, const ir_node *node) {
  const ir_attrs *attrs = node->attrs;
  if (node->op->code != OP_SCATTER || !attrs->unique || node->result_count != 1) return false;
  const ir_value *indices = ir_operand(node, 1), *updates = ir_operand(node, 2);
  for (size_t i = 0; i < attrs->index_map.count; i++)
    if (!ir_dims_has(attrs->collapsed_axes, attrs->index_map.items[i])) return false;
  return attrs->index_map.count && attrs->index_axis && !attrs->operand_batch.count &&
         !ir_dims_has(attrs->window_axes, 0) && ir_type_in(indices->shape.type, IR_SIGNED) &&
         ir_extents_fixed(updates->shape.dims) && ir_rank(updates) + 1 < FRIT_MAX_RANK &&
         ir_element_count(updates->shape.dims) >=
             machine->threads.fewest_parts * machine->threads.part;
}

/* ---- Joins ---- */

bool joins_stored_pieces(const ir_node *node, size_t fewest) {
  size_t count = node->operands.count, stored = 0;
  if (node->op->code != OP_CONCATENATE || count < fewest) return false;
  for (size_t i = 0; i < count; i++) {
    const ir_value *piece = ir_beneath_reshapes(ir_operand(node, i));
    stored += ir_code(piece) == OP_PARAMETER || !ir_class_is_pointwise(piece->node->op->class);
  }
  return 4 * stored >= 3 * count;
}

plan_method choose_method(const lower_options *options, const ir_node *node, bool is_main) {
  /* A table keeps the loop around it out of a kernel, so there it takes more pieces. */
  if (joins_stored_pieces(node, (size_t)options->machine.code.joined_pieces * (is_main ? 1 : 4)))
    return METHOD_ENTRY_POINT;
  if (has_disjoint_updates(&options->machine, node)) return METHOD_DISJOINT;
  if (node->op->code == OP_DOT_GENERAL) return choose_for_dot(options, node, is_plain_matmul(node));
  if (node->op->class == IR_CLASS_MATRIX) return choose_for_factorisation(options, node);
  if (node->op->class == IR_CLASS_CONTROL) return METHOD_ENTRY_POINT;
  return walks_down_columns(&options->machine, node) ? METHOD_COLUMNS : METHOD_LOOPS;
}
