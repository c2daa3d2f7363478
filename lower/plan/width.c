/* With lanes across: how many vectors run at once, and which axis a point covers a block of. */
#include "lower/plan/chooser.h"

#include <math.h>
#include <sys/param.h>

enum {
  LONGEST_WHOLE_AXIS = 64, /* that becomes part of the point rather than being cut into blocks */
  DOT_BLOCK = 48,
  PANEL_BLOCK = 384, /* rows that share the cost of packing a panel */
  DOT_ROWS = 6,      /* that a panel product folds side by side */
  TRANSPOSE_BLOCK = 16,
  MOST_LANES = 128
};

/* Makes one point cover many positions of an axis: all if they are few, or else a block. */
static void widen_point(const chooser *c, int axis, int64_t block) {
  plan_kernel *kernel = c->kernel;
  if (!(kernel->axes & ~lane_axis_set(kernel) & axis_bit(axis)) || kernel->blocked_axis != NO_AXIS)
    return;
  int64_t extent = 0;
  if (!ir_extent_known(kernel->extents[axis], &extent)) return;
  if (extent <= LONGEST_WHOLE_AXIS && fits_across(c, kernel->axes & ~axis_bit(axis), 1)) {
    kernel->axes &= ~axis_bit(axis);
  } else if (extent >= block && !c->traits.has_state &&
             fits_across(c, kernel->axes, (double)block)) {
    kernel->blocked_axis = axis;
    kernel->block = block;
  }
}

/* A multiple of `unit` near `most` that cuts `extent` into blocks with little overlap. */
static int64_t even_block(int64_t extent, int64_t most, int64_t unit) {
  return MIN(extent, roundup(howmany(extent, howmany(extent, most)), unit));
}

/* A dot reuses what it loads along the lanes for several positions of its other operand. */
static void widen_for_dot(const chooser *c, const plan_stage *stage) {
  axis_set sides[2] = {0};
  for (size_t side = 0; side < 2; side++)
    for (int d = 0; d < ir_rank(ir_operand(stage_node(stage), side)); d++)
      sides[side] |=
          axis_bit(stage_axis(stage, stage->node->operand_links[side][d])) & c->kernel->axes;
  axis_set lanes = lane_axis_set(c->kernel);
  axis_set others = sides[0] & lanes ? sides[1] & ~sides[0] : sides[0] & ~sides[1];
  if (!others) return;
  int axis = 63 - __builtin_clzll(others);
  int64_t extent = 0;
  if (!ir_extent_known(c->kernel->extents[axis], &extent)) return;
  widen_point(c, axis,
              c->kernel->has_panels ? even_block(extent, PANEL_BLOCK, DOT_ROWS) : DOT_BLOCK);
}

/* Whether a kernel does little but move a large array, so that memory decides its speed. */
static bool moves_much(const chooser *c, const plan_access *access) {
  enum { LARGE_BYTES = 8 << 20, LITTLE_WORK = 12 };
  const plan_kernel *kernel = c->kernel;
  return !access->writes && nominal_bytes(access->array->value) >= LARGE_BYTES &&
         !c->traits.has_state &&
         kernel->work <= LITTLE_WORK * nominal_size(access->array->value->shape.dims);
}

/* An array whose minor axis is not the lanes' is moved a rectangle at a time. Memory is only fast
 * if both its sides are long. */
static void widen_for_transpose(chooser *c, const plan_access *access) {
  enum { LONG_READ_BYTES = 4096, LONG_WRITE_BYTES = 256 };
  plan_kernel *kernel = c->kernel;
  const ir_value *array = access->array->value;
  int minor = minor_of(access), size = (int)frit_type_size(array->shape.type);
  axis_set axes = 0, lanes = lane_axis_set(kernel);
  for (int d = 0; d < ir_rank(array); d++)
    axes |= axis_bit(stage_axis(access->stage, access->links[d]));
  int axis = minor == NO_AXIS ? NO_AXIS : stage_axis(access->stage, access->links[minor]);
  if (lanes & ~axes || !(kernel->axes & ~lanes & axis_bit(axis)) || kernel->blocked_axis != NO_AXIS)
    return;
  bool is_large = moves_much(c, access) && ir_extents_fixed(array->shape.dims);
  int64_t block = MAX(c->native, TRANSPOSE_BLOCK),
          extent = ir_extent_or(kernel->extents[axis], block);
  if (is_large) block = even_block(extent, LONG_READ_BYTES / size, block);
  widen_point(c, axis, block);
  if (!is_large) return;
  int next = kernel->blocked_axis == axis ? axis : driving_axis(access, minor_axis(array, minor));
  if (!(lanes & axis_bit(next))) kernel->first_axis = next;
  if (kernel->blocked_axis != axis || kernel->lane_axes.count != 1) return;
  int64_t run = ir_extent_or(kernel->extents[kernel->lane_axes.items[0]], 1);
  for (int wide = 2; wide <= MIN(LONG_WRITE_BYTES / size, MOST_LANES); wide *= 2)
    if (run % wide == 0 || run >= wide * LONG_RUN_VECTORS) c->least_lanes = wide;
}

/* Lanes that make up a whole cache line of each array that is written past the cache. */
static int lanes_to_stream(const chooser *c) {
  int lanes = 1;
  for (size_t i = 0; i < c->accesses.count; i++) {
    const plan_access *access = &c->accesses.items[i];
    if (access->writes && is_streamed_out(access->array) &&
        lane_axis_set(c->kernel) & axis_bit(driving_axis(access, minor_of(access))))
      lanes = MAX(lanes, RT_CACHE_LINE / (int)frit_type_size(access->array->value->shape.type));
  }
  return lanes;
}

/* Rough instructions at one point, loops counted once, and whether some form a long chain. */
static double point_code(const plan_kernel *kernel, bool *has_chain) {
  enum { MOST_UNROLLED = 8, LONG_CHAIN = 16 };
  double code = 0, points = kernel_points(kernel, kernel->axes);
  for (size_t s = 0; s < kernel->stages.count; s++) {
    const plan_stage *stage = kernel->stages.items[s];
    bool is_matrix = stage_class(stage) == IR_CLASS_MATRIX;
    const ir_value *a = is_matrix ? ir_operand(stage_node(stage), 0) : NULL;
    code += a ? nominal_size(a->shape.dims) / points * (double)ir_fixed_size_of(a, -1)
              : fmin(stage->work / points, MOST_UNROLLED * stage->cost);
    *has_chain |= is_matrix || stage->cost >= LONG_CHAIN;
  }
  return code;
}

/* Several vectors at once hide latency, and share a dot's scalar loads. They also multiply the
 * code, and the registers that it needs. */
static int vectors_at_once(const chooser *c) {
  enum {
    SMALL_LOOP_STATE = 256,
    SMALL_STATE = 128,
    SHORT_CODE = 64,
    MODEST_CODE = 400,
    LONG_DOT = 1024,
    HOT_WORK = 16 << 10
  };
  const plan_kernel *kernel = c->kernel;
  const traits *t = &c->traits;
  double points = kernel_points(kernel, lane_axis_set(kernel)),
         tiles = kernel_tile_bytes(kernel, kernel->axes, NULL);
  bool is_long = points >= LONG_RUN_VECTORS * c->native, has_chain = false;
  if (t->has_loop && !t->has_matrix && tiles <= SMALL_LOOP_STATE && is_long) return 4;
  if (kernel->has_panels) return isa_fold_registers(c->plan->options.isa) / DOT_ROWS;
  if (t->has_matmul && !t->has_matrix)
    return kernel->work > LONG_DOT * points && points >= 2 * c->native ? 2 : 1;
  double code = point_code(kernel, &has_chain);
  if (!is_long || !has_chain || tiles > SMALL_STATE || code > MODEST_CODE ||
      kernel->work < HOT_WORK * c->native)
    return 1;
  return code <= SHORT_CODE && !t->has_matrix ? 4 : 2;
}

static int lanes_across(const chooser *c) {
  int lanes = MAX(c->native * vectors_at_once(c),
                  MAX(c->least_lanes, MIN(4 * c->native, lanes_to_stream(c))));
  double points = kernel_points(c->kernel, lane_axis_set(c->kernel));
  while (lanes > 1 &&
         (lanes >= 2 * points || !fits_across(c, c->kernel->axes, (double)lanes / c->native)))
    lanes /= 2;
  return lanes;
}

void choose_width(chooser *c) {
  plan_kernel *kernel = c->kernel;
  for (size_t s = 0; s < kernel->stages.count; s++)
    if (is_matmul(kernel->stages.items[s])) widen_for_dot(c, kernel->stages.items[s]);
  for (size_t i = 0; i < c->accesses.count; i++) widen_for_transpose(c, &c->accesses.items[i]);
  kernel->lanes = lanes_across(c);
}
