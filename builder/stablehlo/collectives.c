/* Rules for the ops across replicas. A program's replicas, or else its partitions, are frit's
 * replicas, and every collective spans them all. */
#include "builder/stablehlo/translate.h"

#include <frit/collective.h>
#include <inttypes.h>

/* What the module declares as its mhlo.num_replicas or mhlo.num_partitions. */
static int64_t declared_count(const hlo_frame *f, const char *name, int64_t otherwise) {
  const hlo_attr *count = hlo_find_attr(&f->reader->module->attrs, name);
  return count && count->kind == HLO_INT ? count->integer : otherwise;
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
  return is_only ? frit_scalar_int(f->builder, FRIT_U32, 0) : frit_replica_id(f->builder);
}

static void partition_id(hlo_frame *f) { hlo_give(f, own_id(f, partition_count(f) == 1)); }

static void replica_id(hlo_frame *f) {
  hlo_give(f, own_id(f, partition_count(f) != 1 || device_count(f) == 1));
}

/* The size of the one group, or 0 if nothing says. A collective within groups of 1 does nothing. */
static int64_t group_size(const hlo_frame *f) {
  const hlo_attr *groups = hlo_option(f, "replica_groups");
  frit_dims ranks = hlo_attr_ints(f, groups);
  if (!ranks.count) return device_count(f);
  ir_extents dims = groups->kind == HLO_DENSE ? groups->dense->shape.dims : IR_SCALAR;
  if (dims.count == 2 && ir_extent_is(dims.items[1], 1)) return 1;
  bool is_whole = dims.count == 2 && ir_extent_is(dims.items[0], 1);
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

static frit_reduction reduction_of(hlo_frame *f) {
  const ir_function *body = hlo_scalar_body(f, 0);
  const ir_node *node = body->results.count == 1 ? body->results.items[0]->node : NULL;
  bool is_simple = node && body->parameters.count == 2 && body->nodes.count == 3 &&
                   node->operands.count == 2 && ir_operand(node, 0) != ir_operand(node, 1);
  ir_opcode code = is_simple ? node->op->code : OP_COUNT;
  bool is_bool = is_simple && node->results->shape.type == FRIT_BOOL;
  if (code == OP_ADD || (is_bool && code == OP_OR)) return FRIT_REDUCTION_SUM;
  if (code == OP_MULTIPLY || (is_bool && code == OP_AND)) return FRIT_REDUCTION_PRODUCT;
  if (code == OP_MINIMUM) return FRIT_REDUCTION_MIN;
  if (code == OP_MAXIMUM) return FRIT_REDUCTION_MAX;
  hlo_reject(f, FRIT_ERROR_UNSUPPORTED, "its body must be one add, multiply, minimum or maximum");
}

static void all_reduce(hlo_frame *f) {
  frit_reduction reduction = reduction_of(f);
  for (size_t i = 0; i < f->operands.count; i++) {
    frit_op x = compose_as(hlo_operand(f, i), hlo_declared(f, i).type);
    hlo_give(f, group_size(f) == 1 ? x : frit_all_reduce(x, reduction));
  }
}

static void all_gather(hlo_frame *f) {
  int64_t axis = hlo_axis(f, "all_gather_dim"), count = part_count(f);
  for (size_t i = 0; i < f->operands.count; i++)
    hlo_give(f, count == 1 ? hlo_operand(f, i) : frit_all_gather(hlo_operand(f, i), axis, count));
}

static void reduce_scatter(hlo_frame *f) {
  frit_reduction reduction = reduction_of(f);
  int64_t axis = hlo_axis(f, "scatter_dimension"), count = part_count(f);
  frit_op x = compose_as(hlo_operand(f, 0), hlo_declared(f, 0).type);
  hlo_give(f, count == 1 ? x : frit_reduce_scatter(x, reduction, axis, count));
}

static void collective_permute(hlo_frame *f) {
  frit_dims sources, targets;
  hlo_unzip(f, hlo_axes(f, "source_target_pairs"), &sources, &targets);
  frit_op x = hlo_operand(f, 0);
  bool stays = device_count(f) == 1 && ir_dims_equal(sources, FRIT_DIMS(0)) && !targets.items[0];
  hlo_give(f, stays ? x : frit_collective_permute(x, sources, targets));
}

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
             hlo_declared_text(whole).text, hlo_declared_text(part).text);
}

static frit_op own_share(const hlo_frame *f, frit_op whole, ir_shape part) {
  int axis = sharded_axis(f, whole->shape, part);
  if (axis < 0) return whole;
  frit_op starts[FRIT_MAX_RANK];
  for (int i = 0; i < ir_rank(whole); i++) starts[i] = frit_scalar_int(f->builder, FRIT_I64, 0);
  frit_op step = frit_scalar_int(f->builder, FRIT_I64, ir_fixed_size(part.dims.items[axis]));
  starts[axis] = frit_multiply(frit_convert(frit_replica_id(f->builder), FRIT_I64), step);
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
    HLO_RULE("stablehlo.all_reduce", all_reduce, HLO_ANY_COUNT, 1),
    HLO_RULE("stablehlo.all_gather", all_gather, HLO_ANY_COUNT),
    HLO_RULE("stablehlo.reduce_scatter", reduce_scatter, 1, 1),
    HLO_RULE("stablehlo.collective_permute", collective_permute, 1),
    HLO_RULE("sdy.manual_computation", manual_computation, HLO_ANY_COUNT, 1, HLO_FORM_SHARDED),
    {0},
};
