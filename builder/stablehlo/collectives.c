/* Rules for the ops across replicas. A program's replicas, or else its partitions, are frit's
 * replicas, and every collective spans them all. Wherever the text says how many they are, a run
 * fails on a communicator of another size. */
#include "builder/ops/collective.h"
#include "builder/stablehlo/translate.h"
#include "ir/facts.h"

#include <inttypes.h>

/* What the module declares as its mhlo.num_replicas or mhlo.num_partitions. */
static int64_t declared_count(const hlo_frame *f, const char *name, int64_t otherwise) {
  const hlo_attr *count = hlo_find_attr(&f->reader->module->attrs, name);
  if (!count) return otherwise;
  if (count->kind != HLO_INT || count->integer < 1 || count->integer > INT32_MAX)
    hlo_reject(f, FRIT_ERROR_PARSE, "the module's %s must be from 1 to 2^31 - 1", name);
  return count->integer;
}

static int64_t partition_count(const hlo_frame *f) {
  int64_t count = declared_count(f, "mhlo.num_partitions", 1);
  if (count != 1 && declared_count(f, "mhlo.num_replicas", 1) != 1)
    hlo_reject(f, FRIT_ERROR_UNSUPPORTED, "a program may have replicas or partitions, not both");
  return count;
}

/* 0 if the module does not say. */
static int64_t device_count(const hlo_frame *f) {
  return partition_count(f) != 1 ? partition_count(f) : declared_count(f, "mhlo.num_replicas", 0);
}

static frit_op own_id(const hlo_frame *f, bool is_only) {
  return is_only ? frit_scalar_int(f->builder, FRIT_U32, 0)
                 : ops_replica_id(f->builder, device_count(f));
}

static void partition_id(hlo_frame *f) { hlo_give(f, own_id(f, partition_count(f) == 1)); }

static void replica_id(hlo_frame *f) {
  hlo_give(f, own_id(f, partition_count(f) != 1 || device_count(f) == 1));
}

/* Groups */

/* The variant of an op whose lists count replicas even when it has a channel, which then joins each
 * replica's partitions. In any other op, a channel makes the lists count partitions. */
enum { JOINS_PARTITIONS = 1 };

static bool has_channel(const hlo_frame *f) { return hlo_int_or(f, "handle", 0) > 0; }

static bool has_global_ids(const hlo_frame *f) { return hlo_flag(f, "use_global_device_ids"); }

/* Whether the op's lists count what the program has just one of, so that they hold nothing but 0.
 */
static bool counts_to_one(const hlo_frame *f) {
  if (has_global_ids(f)) return device_count(f) == 1;
  if (has_channel(f) && f->rule->variant != JOINS_PARTITIONS)
    return device_count(f) && partition_count(f) == 1;
  return device_count(f) == 1 || partition_count(f) != 1;
}

/* The size of the one group, or 0 if nothing says. A collective within groups of 1 does nothing. */
static int64_t group_size(const hlo_frame *f) {
  if (f->rule->variant == JOINS_PARTITIONS && has_channel(f) && !has_global_ids(f) &&
      partition_count(f) != 1)
    return partition_count(f);
  const hlo_attr *groups = hlo_option(f, "replica_groups");
  frit_dims ranks = hlo_attr_ints(f, groups);
  if (!ranks.count) return counts_to_one(f) ? 1 : device_count(f);
  ir_extents dims = groups->kind == HLO_DENSE ? groups->dense->shape.dims : IR_SCALAR;
  bool is_whole = !device_count(f) || (int64_t)ranks.count == device_count(f) ||
                  (ranks.count == 1 && counts_to_one(f));
  if (is_whole && dims.count == 2 && ir_extent_is(dims.items[1], 1)) return 1;
  is_whole &= dims.count == 2 && ir_extent_is(dims.items[0], 1);
  for (size_t i = 0; i < ranks.count; i++) is_whole &= ranks.items[i] == (int64_t)i;
  if (!is_whole)
    hlo_reject(f, FRIT_ERROR_UNSUPPORTED, "needs one replica group, of all replicas in order");
  return (int64_t)ranks.count;
}

/* The number of equal parts that an axis is gathered from or scattered into. */
static int64_t part_count(const hlo_frame *f) {
  int64_t size = group_size(f);
  if (!size) hlo_reject(f, FRIT_ERROR_UNSUPPORTED, "needs its replica group to be listed");
  return size;
}

/* Reductions */

/* Finds the reduction of MPI's that a body is, if any. */
static bool find_reduction(const ir_function *body, frit_reduction *reduction) {
  if (body->parameters.count != 2 || body->results.count != 1) return false;
  ir_opcode code = ir_reducer_op(body, 0);
  if (body->results.items[0]->shape.type == FRIT_BOOL && (code == OP_OR || code == OP_AND))
    code = code == OP_OR ? OP_ADD : OP_MULTIPLY;
  /* In the order of frit_reduction. */
  int found = ir_dims_find(FRIT_DIMS(OP_ADD, OP_MULTIPLY, OP_MINIMUM, OP_MAXIMUM), code);
  if (found >= 0) *reduction = (frit_reduction)found;
  return found >= 0;
}

/* Folds what came from each of `count` replicas, along the first axis, in order of rank. */
static frit_op folded(frit_op parts, int64_t count, const ir_function *body) {
  frit_op running = frit_cumulative(parts, 0, false, body);
  return frit_squeeze(frit_slice_axis(running, 0, count - 1, count), 0);
}

/* Every replica's `x`, folded. For a body that MPI lacks, each replica gathers them all. */
static frit_op reduced(const hlo_frame *f, frit_op x, const ir_function *body) {
  frit_reduction reduction = FRIT_REDUCTION_SUM;
  if (group_size(f) == 1) return x;
  if (find_reduction(body, &reduction)) return ops_all_reduce(x, reduction, group_size(f));
  int64_t count = part_count(f);
  return folded(frit_all_gather(frit_expand_dims(x, 0), 0, count), count, body);
}

static frit_op promoted_operand(const hlo_frame *f, size_t i) {
  return hlo_promoted(hlo_operand(f, i), hlo_declared(f, i).type);
}

static void all_reduce(hlo_frame *f) {
  const ir_function *body = hlo_scalar_body(f, 0);
  for (size_t i = 0; i < f->operands.count; i++)
    hlo_give(f, reduced(f, promoted_operand(f, i), body));
}

static void reduce_scatter(hlo_frame *f) {
  const ir_function *body = hlo_scalar_body(f, 0);
  int64_t axis = hlo_axis(f, "scatter_dimension"), count = part_count(f);
  frit_op x = promoted_operand(f, 0);
  frit_reduction reduction = FRIT_REDUCTION_SUM;
  if (count == 1) {
    hlo_give(f, x);
  } else if (find_reduction(body, &reduction)) {
    hlo_give(f, frit_reduce_scatter(x, reduction, axis, count));
  } else {
    frit_op parts = frit_all_to_all(frit_expand_dims(x, 0), axis + 1, 0, count);
    hlo_give(f, folded(parts, count, body));
  }
}

/* Ops with a root */

/* The operands that hold data. One more may follow, with the root of each. */
static size_t rooted_count(const hlo_frame *f) {
  size_t roots = hlo_flag(f, "has_dynamic_root");
  hlo_need_operands(f, 1 + roots);
  return f->operands.count - roots;
}

/* Whether this replica is the root of operand `i`. */
static frit_op is_root(const hlo_frame *f, size_t i) {
  if (group_size(f) == 1) return frit_scalar(f->builder, FRIT_BOOL, 1);
  frit_op id = frit_convert(ops_replica_id(f->builder, group_size(f)), FRIT_I32);
  frit_op root = frit_scalar_like(id, 0);
  if (rooted_count(f) < f->operands.count) {
    frit_op roots = hlo_operand(f, f->operands.count - 1);
    root = frit_reshape(frit_slice_axis(roots, 0, (int64_t)i, (int64_t)i + 1), FRIT_SCALAR);
  }
  return frit_equal(id, root);
}

static void collective_reduce(hlo_frame *f) {
  const ir_function *body = hlo_scalar_body(f, 0);
  for (size_t i = 0; i < rooted_count(f); i++) {
    frit_op total = reduced(f, promoted_operand(f, i), body);
    hlo_give(f, frit_select(is_root(f, i), total, frit_scalar_like(total, 0)));
  }
}

static void collective_broadcast(hlo_frame *f) {
  int64_t count = group_size(f);
  for (size_t i = 0; i < rooted_count(f); i++) {
    frit_op x = hlo_operand(f, i);
    hlo_give(f, count == 1 ? x : ops_broadcast_from(is_root(f, i), x, count));
  }
}

/* Exchanges */

static void all_gather(hlo_frame *f) {
  int64_t axis = hlo_axis(f, "all_gather_dim"), count = part_count(f);
  for (size_t i = 0; i < f->operands.count; i++)
    hlo_give(f, count == 1 ? hlo_operand(f, i) : frit_all_gather(hlo_operand(f, i), axis, count));
}

static void all_to_all(hlo_frame *f) {
  int64_t split = hlo_axis(f, "split_dimension"), join = hlo_axis(f, "concat_dimension");
  int64_t count = hlo_int(f, "split_count");
  if (group_size(f) && group_size(f) != count)
    hlo_reject(f, FRIT_ERROR_SHAPE, "has a split_count of %" PRId64 " for a group of %" PRId64,
               count, group_size(f));
  for (size_t i = 0; i < f->operands.count; i++)
    hlo_give(f, count == 1 ? hlo_operand(f, i)
                           : frit_all_to_all(hlo_operand(f, i), split, join, count));
}

static void collective_permute(hlo_frame *f) {
  frit_dims sources, targets;
  hlo_unzip(f, hlo_axes(f, "source_target_pairs"), &sources, &targets);
  frit_op x = hlo_operand(f, 0);
  if (!sources.count)
    hlo_give(f, frit_zeros_like(x));
  else if (counts_to_one(f) && ir_dims_equal(sources, FRIT_DIMS(0)) && !targets.items[0])
    hlo_give(f, x);
  else
    hlo_give(f, ops_collective_permute(x, sources, targets, device_count(f)));
}

/* shard_map */

/* The axis along which `part` is one partition's share of `whole`, or -1 if it is all of it. */
static int sharded_axis(const hlo_frame *f, ir_shape whole, ir_shape part) {
  if (hlo_shape_fits(whole, part)) return -1;
  const hlo_attr *manual = hlo_option(f, "manual_axes");
  int64_t count = partition_count(f);
  bool has_one_axis = manual && manual->kind == HLO_DICT && manual->first == manual->last;
  for (size_t axis = 0; has_one_axis && axis < whole.dims.count && count > 1; axis++) {
    int64_t extent = ir_extent_or(whole.dims.items[axis], 0);
    if (axis < part.dims.count && extent > 0 && extent % count == 0 &&
        ir_extent_is(part.dims.items[axis], extent / count))
      return (int)axis;
  }
  hlo_reject(f, FRIT_ERROR_UNSUPPORTED, "needs a mesh of one axis, to share %s out as %s",
             ir_shape_text(whole).text, ir_shape_text(part).text);
}

static frit_op own_share(const hlo_frame *f, frit_op whole, ir_shape part) {
  int axis = sharded_axis(f, whole->shape, part);
  if (axis < 0) return whole;
  frit_op starts[FRIT_MAX_RANK];
  for (int i = 0; i < ir_rank(whole); i++) starts[i] = frit_scalar_int(f->builder, FRIT_I64, 0);
  frit_op step = frit_scalar_int(f->builder, FRIT_I64, ir_fixed_size(part.dims.items[axis]));
  starts[axis] = frit_multiply(frit_convert(own_id(f, false), FRIT_I64), step);
  return compose_dynamic_slice(whole, (frit_ops){starts, whole->shape.dims.count}, part.dims);
}

/* JAX's shard_map. Outside it every replica holds whole arrays; inside, its own share of each. */
static void manual_computation(hlo_frame *f) {
  const hlo_region *region = &f->op->regions.items[0];
  hlo_value *shares = RT_NEW(f->arena, hlo_value, f->operands.count);
  for (size_t i = 0; i < f->operands.count && i < region->arguments.count; i++)
    shares[i].op =
        own_share(f, hlo_operand(f, i), *f->function->shapes.items[region->arguments.first + i]);
  hlo_check_builder(f);
  hlo_frame inner = hlo_nested(f);
  hlo_set_arguments(&inner, region, shares, f->operands.count);
  frit_ops results = hlo_run(&inner, region);
  for (size_t i = 0; i < results.count; i++) {
    frit_op share = results.items[i];
    ir_shape whole = hlo_declared(f, i);
    int axis = hlo_shape_fits(share->shape, whole) ? -1 : sharded_axis(f, whole, share->shape);
    hlo_give(f, axis < 0 ? share : frit_all_gather(share, axis, partition_count(f)));
  }
}

const hlo_rule hlo_collective_rules[] = {
    HLO_RULE("stablehlo.replica_id", replica_id, 0),
    HLO_RULE("stablehlo.partition_id", partition_id, 0),
    HLO_RULE("stablehlo.all_reduce", all_reduce, HLO_ANY_COUNT, 1, .variant = JOINS_PARTITIONS),
    HLO_RULE("stablehlo.all_gather", all_gather, HLO_ANY_COUNT, .variant = JOINS_PARTITIONS),
    HLO_RULE("stablehlo.reduce_scatter", reduce_scatter, 1, 1, .variant = JOINS_PARTITIONS),
    HLO_RULE("stablehlo.all_to_all", all_to_all, HLO_ANY_COUNT),
    HLO_RULE("stablehlo.collective_broadcast", collective_broadcast, HLO_ANY_COUNT),
    HLO_RULE("stablehlo.collective_reduce", collective_reduce, HLO_ANY_COUNT, 1),
    HLO_RULE("stablehlo.collective_permute", collective_permute, 1),
    HLO_RULE("sdy.manual_computation", manual_computation, HLO_ANY_COUNT, 1, HLO_FORM_SHARDED),
    {0},
};
