/* Listing the layouts that are worth a draft: lanes along; and lanes across each of a few axes,
 * with points of a few shapes, at a few widths. */
#include "lower/schedule/draft.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

enum { MOST_LANE_AXES = 3 }; /* that are tried */

static double lane_points(const kernel_survey *survey, const kernel_layout *layout) {
  return points_on(survey->kernel->extents, axes_in(&layout->lane_axes));
}

/* The bytes of tiles in one lane, for each position of a block. */
static double live_bytes(const kernel_survey *survey, axis_set axes) {
  return kernel_live_bytes(survey->machine, survey->arena, survey->kernel, axes);
}

static double room_in_lanes(const kernel_survey *survey) {
  return (double)survey->machine->tiles.in_lanes * survey->kernel->room;
}

static bool fits(const kernel_survey *survey, axis_set axes, int64_t copies) {
  return live_bytes(survey, axes) * (double)copies <= room_in_lanes(survey);
}

/* ---- The lanes' axes ---- */

/* Scores each of the kernel's axes as one for lanes. An array adds its size to the axes that it
 * has, but less to an outer one, since lanes there need a transpose. */
static void count_votes(const kernel_survey *survey, double *votes) {
  for (size_t i = 0; i < survey->accesses.count; i++) {
    const memory_access *access = &survey->accesses.items[i];
    const ir_value *array = access->array->value;
    double inside = 1, elements = fmin(nominal_size(array->shape.dims), most_reads(access->stage));
    for (int d = minor_of(access); d != NO_AXIS; d = minor_axis(array, d)) {
      int axis = driving_axis(access, d, survey->kernel->axes);
      if (axis != NO_AXIS) votes[axis] += elements / sqrt(inside);
      inside *= nominal_extent(ir_extent_of(array, d));
    }
  }
}

/* The axis that lies just outside `inner` in every array that has either, or NO_AXIS. */
static int adjoining_axis(const kernel_survey *survey, int inner, axis_set candidates) {
  axis_set axes = survey->kernel->axes;
  for (size_t i = 0; i < survey->accesses.count; i++) {
    const memory_access *access = &survey->accesses.items[i];
    axis_set present = 0, outside = 0;
    for (int d = 0; d < ir_rank(access->array->value); d++) {
      present |= axis_bit(driving_axis(access, d, axes));
      int next = minor_axis(access->array->value, d);
      if (equal_axis(access, d, axes) == inner && next != NO_AXIS &&
          lie_as_one_axis(access->array, next, d) && access->links[next].step == 1 &&
          access->links[next].drivers == axis_bit(access->links[next].dim))
        outside = axis_bit(driving_axis(access, next, axes));
    }
    candidates &= present & axis_bit(inner) ? outside : ~present;
  }
  return candidates ? 63 - __builtin_clzll(candidates) : NO_AXIS;
}

/* Lanes on `axis`, and while that is short, on those that adjoin it too. */
static kernel_layout across(const kernel_survey *survey, int axis) {
  kernel_layout layout = {.axes = survey->kernel->axes, .blocked_axis = NO_AXIS};
  axis_list *list = &layout.lane_axes;
  while (axis != NO_AXIS &&
         (!list->count ||
          lane_points(survey, &layout) < survey->machine->lanes.long_run * survey->native)) {
    memmove(list->items + 1, list->items, (size_t)list->count++);
    list->items[0] = (int8_t)axis;
    axis = adjoining_axis(survey, axis, layout.axes & ~axes_in(list));
  }
  return layout;
}

/* ---- The shape of a point ---- */

typedef struct point_shape {
  kernel_layout layout;
  int first_axis; /* to move fastest, or NO_AXIS */
  int most_lanes;
} point_shape;

static axis_set free_axes(const kernel_layout *layout) {
  return layout->axes & ~axes_in(&layout->lane_axes) & ~axis_bit(layout->blocked_axis);
}

/* Gives up `axis`, so that a point covers all of it, if it has at most `most` positions. */
static bool cover_whole(const kernel_survey *survey, kernel_layout *layout, int axis,
                        int64_t most) {
  axis_set rest = layout->axes & ~axis_bit(axis);
  if (!(free_axes(layout) & axis_bit(axis)) ||
      ir_extent_most(survey->kernel->extents[axis]) > most ||
      !fits(survey, rest, survey->native * MAX(layout->block, 1)))
    return false;
  layout->axes = rest;
  return true;
}

/* Makes a point cover many positions of `axis`: all if they are few, or else a block. */
static void cover(const kernel_survey *survey, kernel_layout *layout, int axis, int64_t block) {
  if (!(free_axes(layout) & axis_bit(axis)) || layout->blocked_axis != NO_AXIS ||
      cover_whole(survey, layout, axis, survey->machine->lanes.whole_axis))
    return;
  ir_extent extent = survey->kernel->extents[axis];
  while (ir_is_runtime(extent) && block >= 2 * survey->machine->lanes.square &&
         !ir_surely_at_most(ir_fixed(block), extent))
    block /= 2;
  if (survey->has_state || survey->has_lines || !ir_surely_at_most(ir_fixed(block), extent) ||
      !fits(survey, layout->axes, survey->native * block))
    return;
  layout->blocked_axis = axis;
  layout->block = block;
}

/* A multiple of `unit` near `most` that cuts an axis into blocks with little overlap. */
static int64_t even_block(const kernel_survey *survey, int axis, int64_t most, int64_t unit) {
  int64_t extent = ir_extent_or(survey->kernel->extents[axis], most);
  return MIN(extent, roundup(howmany(extent, howmany(extent, MAX(most, 1))), unit));
}

/* A dot reuses what it loads along the lanes for several positions of its other operand. */
static void cover_for_dot(const kernel_survey *survey, kernel_layout *layout,
                          const plan_stage *dot) {
  const machine_algorithms *sizes = &survey->machine->algorithms;
  axis_set sides[2] = {0}, lanes = axes_in(&layout->lane_axes);
  for (size_t side = 0; side < 2; side++)
    for (int d = 0; d < ir_rank(ir_operand(stage_node(dot), side)); d++)
      sides[side] |= axis_bit(linked_axis(dot->axis, dot->node->operand_links[side][d]));
  axis_set others = layout->axes & (sides[0] & lanes ? sides[1] & ~sides[0] : sides[0] & ~sides[1]);
  if (!others) return;
  int axis = 63 - __builtin_clzll(others);
  cover(survey, layout, axis, sizes->dot_rows);
}

/* Takes in the short axes at the end of an array, while they are few in all. Returns the first of
 * the array's axes from the end that is still one of the kernel's, or NO_AXIS. */
static int cover_short_axes(const kernel_survey *survey, kernel_layout *layout,
                            const memory_access *access) {
  const ir_value *array = access->array->value;
  int64_t room = survey->machine->lanes.whole_axis;
  int d = minor_of(access);
  for (; d != NO_AXIS; d = minor_axis(array, d)) {
    int axis = equal_axis(access, d, layout->axes);
    if (axis != NO_AXIS && !cover_whole(survey, layout, axis, room)) break;
    room /= MAX(ir_extent_most(ir_extent_of(array, d)), 1);
  }
  return d;
}

/* An array whose minor axis is not the lanes' is moved a rectangle at a time. In a large one,
 * memory is only fast if both sides of that are long and its rows are read in order. */
static void cover_for_transpose(const kernel_survey *survey, point_shape *shape,
                                const memory_access *access, bool long_sides) {
  const lower_machine *machine = survey->machine;
  const ir_value *array = access->array->value;
  kernel_layout *layout = &shape->layout;
  axis_set has = 0;
  for (int d = 0; d < ir_rank(array); d++) has |= axis_bit(equal_axis(access, d, layout->axes));
  if (axes_in(&layout->lane_axes) & ~has || layout->blocked_axis != NO_AXIS) return;
  int d = cover_short_axes(survey, layout, access), axis = equal_axis(access, d, layout->axes);
  if (!(free_axes(layout) & axis_bit(axis))) return;
  int64_t size = (int64_t)frit_type_size(array->shape.type);
  int64_t block = MAX(survey->native, machine->lanes.square);
  long_sides &= nominal_bytes(array) >= (double)machine->memory.transpose_from;
  if (long_sides && access->writes) {
    long_sides = false;
    if (d == minor_of(access) && cover_whole(survey, layout, axis, machine->memory.fetched_rows))
      return;
  }
  if (long_sides) block = even_block(survey, axis, machine->memory.long_read / size, block);
  if (d == minor_of(access)) cover(survey, layout, axis, block);
  if (!long_sides) return;
  shape->first_axis = axis;
  shape->most_lanes = (int)MAX(shape->most_lanes, machine->memory.long_write / size);
}

static point_shape covering(const kernel_survey *survey, point_shape shape, bool long_sides) {
  for (size_t s = 0; s < survey->kernel->stages.count; s++)
    if (stage_node(survey->kernel->stages.items[s])->op->code == OP_DOT_GENERAL)
      cover_for_dot(survey, &shape.layout, survey->kernel->stages.items[s]);
  for (size_t i = 0; i < survey->accesses.count; i++)
    cover_for_transpose(survey, &shape, &survey->accesses.items[i], long_sides);
  return shape;
}

/* ---- The list ---- */

/* The axes are final by now, so one that was to move fastest may have been given up. */
static axis_list item_order(const kernel_layout *layout, int first_axis) {
  axis_list order = {0};
  axis_set left = layout->axes & ~axes_in(&layout->lane_axes);
  if (left & axis_bit(first_axis)) order.items[order.count++] = (int8_t)first_axis;
  order.items[order.count++] = LANE_STRETCH;
  for (int axis = FRIT_MAX_RANK - 1; axis >= 0; axis--)
    if (left & axis_bit(axis) && axis != first_axis) order.items[order.count++] = (int8_t)axis;
  return order;
}

static bool same_axes(const axis_list *a, const axis_list *b) {
  return a->count == b->count && memcmp(a->items, b->items, (size_t)a->count) == 0;
}

static void add_layout(const kernel_survey *survey, layout_list *list, kernel_layout added) {
  for (size_t i = 0; i < list->count; i++) {
    const kernel_layout *old = &list->items[i];
    if (old->axes == added.axes && old->lanes == added.lanes && old->block == added.block &&
        old->blocked_axis == added.blocked_axis && same_axes(&old->lane_axes, &added.lane_axes) &&
        same_axes(&old->order, &added.order))
      return;
  }
  (void)RT_PUSH(survey->arena, list, added);
}

/* Less than one vector is tried only if that is too much, and more only in a kernel that is hot. */
static void add_widths(const kernel_survey *survey, layout_list *list, point_shape shape) {
  const lower_machine *machine = survey->machine;
  kernel_layout layout = shape.layout;
  layout.order = item_order(&layout, shape.first_axis);
  if (is_gpu(machine)) {
    layout.lanes = GPU_WARP;
    if (fits(survey, layout.axes, GPU_WARP)) add_layout(survey, list, layout);
    return;
  }
  double most = fmin(2 * lane_points(survey, &layout) - 1,
                     room_in_lanes(survey) / live_bytes(survey, layout.axes));
  most = fmin(most, MIN(shape.most_lanes, MOST_LANES));
  most = fmin(most, fmax(survey->native, survey->kernel->work / machine->code.hot));
  for (layout.lanes = 2; layout.lanes <= most; layout.lanes *= 2)
    if (layout.lanes >= survey->native || 2 * layout.lanes > most) add_layout(survey, list, layout);
}

/* A thread for each point, wherever those lie; and teams of each size. */
static void add_for_gpu(const kernel_survey *survey, layout_list *list, kernel_layout along) {
  point_shape flat = {along, NO_AXIS, GPU_WARP};
  axis_list *axes = &flat.layout.lane_axes;
  for (axis_set left = along.axes; left; left &= left - 1)
    axes->items[axes->count++] = (int8_t)__builtin_ctzll(left);
  if (axes->count && !survey->has_long_sort) add_widths(survey, list, flat);
  int largest = largest_team(survey);
  for (along.lanes = 1; along.lanes <= largest; along.lanes *= 2)
    if (along.lanes == 1 ? !list->count
                         : along.lanes >= MIN(survey->machine->gpu.smallest_team, largest))
      add_layout(survey, list, along);
}

/* Lanes along can also run over a short last axis, if that is part of the point. An axis with edges
 * may be some vectors long: unrolled, each of them knows where the edges are. */
static void add_along(const kernel_survey *survey, layout_list *list, kernel_layout along) {
  int64_t longest =
      (int64_t)survey->native * (survey->has_edges ? survey->machine->lanes.long_run : 1);
  add_layout(survey, list, along);
  for (size_t i = 0; i < survey->accesses.count; i++) {
    const memory_access *access = &survey->accesses.items[i];
    int axis = equal_axis(access, minor_of(access), along.axes);
    axis_set rest = along.axes & ~axis_bit(axis);
    if (axis == NO_AXIS || ir_extent_or(survey->kernel->extents[axis], INT64_MAX) > longest ||
        !fits(survey, rest, survey->native))
      continue;
    along.axes = rest;
    along.order = item_order(&along, NO_AXIS);
    add_layout(survey, list, along);
    return;
  }
}

/* The stages after a large dot have their lanes across its columns. */
static void add_product(const kernel_survey *survey, layout_list *list, size_t column_operand) {
  const plan_stage *dot = survey->kernel->stages.items[0];
  product_form *form = RT_NEW(survey->arena, product_form, 1);
  if (!form_product(survey->machine, dot->region, stage_node(dot), column_operand, form)) return;
  kernel_layout layout = {.axes = survey->kernel->axes,
                          .lanes = MIN(form->lanes, survey->native),
                          .blocked_axis = NO_AXIS,
                          .product = form};
  for (int i = 0; i < form->columns.dims.count; i++)
    layout.lane_axes.items[layout.lane_axes.count++] = dot->axis[form->columns.dims.items[i]];
  layout.order = item_order(&layout, NO_AXIS);
  (void)RT_PUSH(survey->arena, list, layout);
}

layout_list list_layouts(const kernel_survey *survey) {
  const plan_kernel *kernel = survey->kernel;
  layout_list list = {0};
  for (size_t operand = 2; kernel->has_product && operand-- > 0;)
    add_product(survey, &list, operand);
  if (kernel->has_product) return list;
  double votes[FRIT_MAX_RANK] = {0};
  count_votes(survey, votes);
  axis_set untried = survey->has_long_sort ? 0 : kernel->axes;
  for (int tried = 0; tried < (survey->has_columns ? 1 : MOST_LANE_AXES) && untried; tried++) {
    int best = __builtin_ctzll(untried);
    for (int axis = best; axis < FRIT_MAX_RANK; axis++)
      if (untried & axis_bit(axis) && votes[axis] >= votes[best]) best = axis;
    point_shape plain = {across(survey, best), NO_AXIS,
                         survey->native * survey->machine->lanes.most_vectors};
    untried &= ~axis_bit(best);
    add_widths(survey, &list, covering(survey, plain, false));
    add_widths(survey, &list, covering(survey, plain, true));
    add_widths(survey, &list, plain);
  }
  kernel_layout along = {.axes = kernel->axes, .lanes = survey->native, .blocked_axis = NO_AXIS};
  along.order = item_order(&along, NO_AXIS);
  if (is_gpu(survey->machine))
    add_for_gpu(survey, &list, along);
  else
    add_along(survey, &list, along);
  return list;
}
