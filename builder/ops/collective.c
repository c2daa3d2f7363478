/* Collectives, as custom calls in the simple forms that runtime/mpi/collectives.c handles. The
 * reshaping around them is ordinary ops, which fuse with their neighbours. */
#include "builder/ops/compose.h"

#include <frit/collective.h>
#include <frit/control.h>
#include <inttypes.h>
#include <stdlib.h>

static frit_op record(frit_builder *builder, const char *target, const char *config,
                      frit_ops operands, frit_type type, ir_extents dims) {
  frit_op result = builder_poison(builder);
  frit_custom_call(builder, target, config, NULL, operands,
                   &(frit_shape){.type = type, .dims = ir_extents_to_api(dims)}, &result, 1);
  return result;
}

frit_op frit_replica_id(frit_builder *builder) {
  return record(builder, "frit_replica_id", NULL, (frit_ops){0}, FRIT_U32, IR_SCALAR);
}

/* MPI has no half floats, and some MPIs saturate narrow integers. */
static frit_type reduced_type(frit_type type) {
  if (frit_type_size(type) >= sizeof(int32_t)) return type;
  return ir_type_in(type, IR_HALF_FLOAT) ? FRIT_F32 : FRIT_I32;
}

static frit_op record_reduction(const char *target, frit_op x, frit_reduction reduction,
                                ir_extents dims) {
  static const char *const names[] = {"sum", "product", "min", "max"};
  frit_builder *builder = frit_op_builder(x);
  const char *who = target + sizeof "frit";
  if (!compose_ok(x)) return builder_poison(builder);
  frit_type type = x->shape.type, wide = reduced_type(type);
  if ((size_t)reduction >= COUNT_OF(names))
    return builder_reject(builder, who, "%d is not a reduction", (int)reduction);
  if (ir_type_in(type, IR_COMPLEX) && reduction >= FRIT_REDUCTION_MIN)
    return builder_reject(builder, who, "%s has no %s", COMPOSE_SHAPE(x), names[reduction]);
  return compose_as(
      record(builder, target, names[reduction], FRIT_OPS(compose_as(x, wide)), wide, dims), type);
}

frit_op frit_all_reduce(frit_op x, frit_reduction reduction) {
  return record_reduction("frit_all_reduce", x, reduction, builder_shape(x).dims);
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

frit_op frit_all_gather(frit_op x, int64_t axis, int64_t replicas) {
  frit_builder *builder = frit_op_builder(x);
  if (!check_split("all_gather", x, &axis, replicas)) return builder_poison(builder);
  ir_extent_list stacked_dims = ir_extents_join(IR_EXTENTS(ir_fixed(replicas)), x->shape.dims);
  frit_op stacked = record(builder, "frit_all_gather", NULL, FRIT_OPS(x), x->shape.type,
                           ir_extents_view(&stacked_dims));
  int64_t extent = 0; /* it overflows only for an empty array, or after a failure */
  if (__builtin_mul_overflow(replicas, ir_fixed_size_of(x, axis), &extent)) extent = INT64_MAX;
  ir_list others = ir_list_range(1, ir_rank(x) + 1), order = inserted(ir_view(&others), axis, 0);
  ir_extent_list dims = with_extent(x, axis, extent);
  return compose_reshape(frit_transpose(stacked, ir_view(&order)), ir_extents_view(&dims));
}

frit_op frit_reduce_scatter(frit_op x, frit_reduction reduction, int64_t axis, int64_t replicas) {
  frit_builder *builder = frit_op_builder(x);
  if (!check_split("reduce_scatter", x, &axis, replicas)) return builder_poison(builder);
  if (ir_fixed_size_of(x, axis) % replicas)
    return builder_reject(builder, "reduce_scatter",
                          "axis %" PRId64 " of %s does not divide among %" PRId64 " replicas", axis,
                          COMPOSE_SHAPE(x), replicas);
  ir_extent_list part = with_extent(x, axis, ir_fixed_size_of(x, axis) / replicas);
  ir_extent_list split = compose_dims(x, ir_rank(x) - (int)axis, IR_EXTENTS(ir_fixed(replicas)));
  ir_extents_extend(&split, ir_extents_part(ir_extents_view(&part), (size_t)axis, part.count));
  ir_list others = compose_other_axes(ir_rank(x) + 1, FRIT_DIMS(axis));
  if (split.count > FRIT_MAX_RANK)
    return compose_reshape(x, ir_extents_view(&split)); /* refuses the rank */
  ir_list order = inserted(ir_view(&others), 0, axis);
  frit_op stacked = frit_transpose(compose_reshape(x, ir_extents_view(&split)), ir_view(&order));
  return record_reduction("frit_reduce_scatter", stacked, reduction, ir_extents_view(&part));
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

frit_op frit_collective_permute(frit_op x, frit_dims sources, frit_dims targets) {
  frit_builder *builder = frit_op_builder(x);
  if (!compose_ok(x)) return builder_poison(builder);
  if (sources.count != targets.count)
    return builder_reject(builder, "collective_permute", "has %zu sources and %zu targets",
                          sources.count, targets.count);
  frit_op from = rank_list(builder, "sources", sources);
  frit_op to = rank_list(builder, "targets", targets);
  return record(builder, "frit_collective_permute", NULL, FRIT_OPS(x, from, to), x->shape.type,
                x->shape.dims);
}
