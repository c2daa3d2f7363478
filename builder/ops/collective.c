/* Collectives, as custom calls in the simple forms that runtime/mpi/collectives.c handles. The
 * reshaping around them is ordinary ops, which fuse with their neighbours. */
#include "builder/ops/collective.h"

#include "builder/ops/compose.h"
#include "ir/facts.h"

#include <frit/control.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* The call's configuration is `reduction`, and then "/4" if it needs 4 replicas. A call that has an
 * axis for the replicas says so by its shape instead. */
static frit_op record(frit_builder *builder, const char *target, const char *reduction,
                      int64_t replicas, frit_ops operands, ir_shape shape) {
  char config[32];
  (void)snprintf(config, sizeof config, "%s/%" PRId64, reduction ? reduction : "", replicas);
  frit_op result = builder_poison(builder);
  frit_custom_call(builder, target, replicas ? config : reduction, NULL, operands,
                   &(frit_shape){.type = shape.type, .dims = ir_extents_to_api(shape.dims)},
                   &result, 1);
  return result;
}

frit_op ops_replica_id(frit_builder *builder, int64_t replicas) {
  return record(builder, "frit_replica_id", NULL, replicas, (frit_ops){0},
                (ir_shape){.type = FRIT_U32});
}

frit_op frit_replica_id(frit_builder *builder) { return ops_replica_id(builder, 0); }

/* MPI has no half floats, and some MPIs saturate narrow integers. */
static frit_type reduced_type(frit_type type) {
  if (frit_type_size(type) >= sizeof(int32_t)) return type;
  return ir_type_in(type, IR_HALF_FLOAT) ? FRIT_F32 : FRIT_I32;
}

static frit_op record_reduction(const char *target, frit_op x, frit_reduction reduction,
                                int64_t replicas, ir_extents dims) {
  static const char *const names[] = {"sum", "product", "min", "max"};
  frit_builder *builder = frit_op_builder(x);
  const char *who = target + sizeof "frit";
  if (!compose_ok(x)) return builder_poison(builder);
  frit_type type = x->shape.type, wide = reduced_type(type);
  if ((size_t)reduction >= COUNT_OF(names))
    return builder_reject(builder, who, "%d is not a reduction", (int)reduction);
  if (ir_type_in(type, IR_COMPLEX) && reduction >= FRIT_REDUCTION_MIN)
    return builder_reject(builder, who, "%s has no %s", COMPOSE_SHAPE(x), names[reduction]);
  return compose_as(record(builder, target, names[reduction], replicas,
                           FRIT_OPS(compose_as(x, wide)), (ir_shape){.type = wide, .dims = dims}),
                    type);
}

frit_op ops_all_reduce(frit_op x, frit_reduction reduction, int64_t replicas) {
  return record_reduction("frit_all_reduce", x, reduction, replicas, builder_shape(x).dims);
}

frit_op frit_all_reduce(frit_op x, frit_reduction reduction) {
  return ops_all_reduce(x, reduction, 0);
}

/* A sum to which only the root adds anything. The others give -0, which changes no number. */
frit_op ops_broadcast_from(frit_op is_root, frit_op x, int64_t replicas) {
  frit_type type = builder_shape(x).type;
  frit_op nothing =
      frit_constant(frit_op_builder(x), type, FRIT_SCALAR, ir_identity(OP_ADD, type).bytes);
  return ops_all_reduce(frit_select(is_root, x, nothing), FRIT_REDUCTION_SUM, replicas);
}

frit_op frit_collective_broadcast(frit_op x, int64_t root) {
  frit_builder *builder = frit_op_builder(x);
  if (root < 0 || root > INT32_MAX)
    return builder_reject(builder, "collective_broadcast", "%" PRId64 " is not a rank", root);
  frit_op is_root = frit_equal(frit_replica_id(builder), frit_scalar_int(builder, FRIT_U32, root));
  frit_assert(frit_all_reduce(is_root, FRIT_REDUCTION_MAX),
              "collective_broadcast: no replica has the rank of the root");
  return ops_broadcast_from(is_root, x, 0);
}

/* Also makes `axis` count from the front. */
static bool check_split(const char *who, frit_op x, int64_t *axis, int64_t replicas) {
  if (!compose_ok(x)) return false;
  frit_builder *builder = frit_op_builder(x);
  if (*axis < -ir_rank(x) || *axis >= ir_rank(x))
    builder_reject(builder, who, "%s has no axis %" PRId64, COMPOSE_SHAPE(x), *axis);
  else if (ir_is_runtime(ir_extent_of(x, *axis)))
    builder_reject(builder, who, "axis %" PRId64 " of %s is a run-time dimension", *axis,
                   COMPOSE_SHAPE(x));
  else if (replicas < 1 || replicas > INT32_MAX)
    builder_reject(builder, who, "cannot have %" PRId64 " replicas", replicas);
  if (*axis < 0) *axis += ir_rank(x);
  return compose_ok(x);
}

/* `list` with `item` put in before position `at`. */
static ir_list inserted(frit_dims list, int64_t at, int64_t item) {
  ir_list result = {0};
  for (int64_t i = 0; i <= (int64_t)list.count; i++)
    ir_list_add(&result, i == at ? item : list.items[i - (i > at)]);
  return result;
}

static ir_extent_list with_extent(frit_op x, int64_t axis, int64_t extent) {
  ir_extent_list dims = {0};
  ir_extents_extend(&dims, x->shape.dims);
  dims.items[axis] = ir_fixed(extent);
  return dims;
}

/* Joins the parts that lie along the first axis of `stacked`, along their own `axis`. */
static frit_op join_parts(frit_op stacked, int64_t axis) {
  if (!compose_ok(stacked)) return stacked;
  int64_t extent = 0; /* it overflows only for an empty array */
  if (__builtin_mul_overflow(ir_fixed_size_of(stacked, 0), ir_fixed_size_of(stacked, axis + 1),
                             &extent))
    extent = INT64_MAX;
  ir_list others = ir_list_range(1, ir_rank(stacked)), order = inserted(ir_view(&others), axis, 0);
  ir_extent_list dims = with_extent(stacked, axis + 1, extent);
  return compose_reshape(frit_transpose(stacked, ir_view(&order)),
                         ir_extents_part(ir_extents_view(&dims), 1, dims.count));
}

/* Cuts `x` along `axis` into one part for each replica, and stacks them along a new first axis. */
static frit_op stack_parts(const char *who, frit_op x, int64_t axis, int64_t replicas) {
  frit_builder *builder = frit_op_builder(x);
  if (!check_split(who, x, &axis, replicas)) return builder_poison(builder);
  if (ir_fixed_size_of(x, axis) % replicas)
    return builder_reject(builder, who,
                          "axis %" PRId64 " of %s does not divide among %" PRId64 " replicas", axis,
                          COMPOSE_SHAPE(x), replicas);
  ir_extent_list part = with_extent(x, axis, ir_fixed_size_of(x, axis) / replicas);
  ir_extent_list split = compose_dims(x, ir_rank(x) - (int)axis, IR_EXTENTS(ir_fixed(replicas)));
  ir_extents_extend(&split, ir_extents_part(ir_extents_view(&part), (size_t)axis, part.count));
  ir_list others = compose_other_axes(ir_rank(x) + 1, FRIT_DIMS(axis));
  if (split.count > FRIT_MAX_RANK)
    return compose_reshape(x, ir_extents_view(&split)); /* refuses the rank */
  ir_list order = inserted(ir_view(&others), 0, axis);
  return frit_transpose(compose_reshape(x, ir_extents_view(&split)), ir_view(&order));
}

frit_op frit_all_gather(frit_op x, int64_t axis, int64_t replicas) {
  frit_builder *builder = frit_op_builder(x);
  if (!check_split("all_gather", x, &axis, replicas)) return builder_poison(builder);
  ir_extent_list dims = ir_extents_join(IR_EXTENTS(ir_fixed(replicas)), x->shape.dims);
  ir_shape stacked = {.type = x->shape.type, .dims = ir_extents_view(&dims)};
  return join_parts(record(builder, "frit_all_gather", NULL, 0, FRIT_OPS(x), stacked), axis);
}

frit_op frit_reduce_scatter(frit_op x, frit_reduction reduction, int64_t axis, int64_t replicas) {
  frit_op stacked = stack_parts("reduce_scatter", x, axis, replicas);
  if (!compose_ok(stacked)) return stacked;
  ir_extents dims = stacked->shape.dims;
  return record_reduction("frit_reduce_scatter", stacked, reduction, 0,
                          ir_extents_part(dims, 1, dims.count));
}

frit_op frit_all_to_all(frit_op x, int64_t split_axis, int64_t join_axis, int64_t replicas) {
  frit_builder *builder = frit_op_builder(x);
  frit_op sent = stack_parts("all_to_all", x, split_axis, replicas);
  if (!check_split("all_to_all", x, &join_axis, replicas)) return builder_poison(builder);
  return join_parts(record(builder, "frit_all_to_all", NULL, 0, FRIT_OPS(sent), sent->shape),
                    join_axis);
}

static int compare_ranks(const void *a, const void *b) {
  int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;
  return (left > right) - (left < right);
}

static frit_op rank_list(frit_builder *builder, const char *name, frit_dims ranks) {
  if (ranks.count && !ranks.items)
    return builder_reject(builder, "collective_permute", "%s is NULL", name);
  int64_t *sorted = builder_array(builder, ranks.count, sizeof *sorted);
  if (!sorted) return builder_poison(builder);
  for (size_t i = 0; i < ranks.count; i++) sorted[i] = ranks.items[i];
  qsort(sorted, ranks.count, sizeof *sorted, compare_ranks);
  for (size_t i = 0; i < ranks.count; i++)
    if (sorted[i] < 0 || (i && sorted[i] == sorted[i - 1]))
      return builder_reject(builder, "collective_permute", "%s %s rank %" PRId64, name,
                            sorted[i] < 0 ? "holds the negative" : "repeats", sorted[i]);
  return frit_constant(builder, FRIT_I64, FRIT_DIMS((int64_t)ranks.count), ranks.items);
}

frit_op ops_collective_permute(frit_op x, frit_dims sources, frit_dims targets, int64_t replicas) {
  frit_builder *builder = frit_op_builder(x);
  if (!compose_ok(x)) return builder_poison(builder);
  if (sources.count != targets.count)
    return builder_reject(builder, "collective_permute", "has %zu sources and %zu targets",
                          sources.count, targets.count);
  frit_op from = rank_list(builder, "sources", sources);
  frit_op to = rank_list(builder, "targets", targets);
  return record(builder, "frit_collective_permute", NULL, replicas, FRIT_OPS(x, from, to),
                x->shape);
}

frit_op frit_collective_permute(frit_op x, frit_dims sources, frit_dims targets) {
  return ops_collective_permute(x, sources, targets, 0);
}
