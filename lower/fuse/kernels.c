/* Grouping a region's stages into kernels.
 *
 * Each stage starts a kernel after all the others, which then tries to merge with the kernels that
 * it reads from. A merge keeps the axes along which the reader needs only its own point of the
 * writer. It moves one of the two next to the other, so that all stay in an order that can run. */
#include "lower/fuse/steps.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

/* These keep a region of thousands of stages from quadratic time. */
enum { MOST_ATTEMPTS = 32, FARTHEST_PASS = 4096 };

static plan_kind kind_for(plan_method method) {
  if (method == METHOD_LIBRARY) return KERNEL_LIBRARY;
  return method == METHOD_ENTRY_POINT ? KERNEL_ENTRY_POINT : KERNEL_LOOPS;
}

/* What a kernel would cost with only `axes` parallel. */
static outline outline_on(const lower_machine *machine, const plan_kernel *kernel, axis_set axes) {
  outline sum = {0};
  for (size_t s = 0; s < kernel->stages.count; s++)
    outline_stage(machine, &sum, kernel->stages.items[s],
                  stage_parallel(kernel->stages.items[s], axes), points_on(kernel->extents, axes));
  return sum;
}

static void start_kernel(lower_plan *plan, plan_stage *stage) {
  plan_kernel *kernel = RT_NEW(&plan->arena, plan_kernel, 1);
  const plan_node *node = stage->node;
  *kernel = (plan_kernel){.kind = kind_for(node->method),
                          .position = stage->order,
                          .extents = node->space.items,
                          .has_product = node->method == METHOD_PRODUCT,
                          .asserts = node->node->effects & IR_ASSERTS,
                          .may_not_end = node->may_not_end,
                          .calls_host = node->method == METHOD_ENTRY_POINT,
                          .room = tile_room(plan_machine(plan), node->node),
                          .work = stage->work};
  for (int d = 0; d < (int)node->space.count; d++) {
    if (!(node->parallel & axis_bit(d)) || ir_extent_is(node->space.items[d], 1)) continue;
    kernel->axes |= axis_bit(d);
    stage->axis[d] = (int8_t)d;
  }
  (void)RT_PUSH(&plan->arena, &kernel->stages, stage);
  stage->kernel = kernel;
  if (kernel->kind != KERNEL_LOOPS) return;
  kernel->code = code_size(plan_machine(plan), stage);
  kernel->cost = outline_on(plan_machine(plan), kernel, kernel->axes);
}

static plan_kernel *writer_of(const plan_read *read) {
  return read->source->stage ? read->source->stage->kernel : NULL;
}

/* Whether `later` may not run before `earlier`, though it reads nothing from it. An assertion must
 * come before the loops and calls that it guards, and after the calls before it. */
static bool must_follow(const plan_kernel *later, const plan_kernel *earlier) {
  return (earlier->asserts && (later->may_not_end || later->calls_host)) ||
         (earlier->calls_host && later->asserts);
}

/* Whether `moved`, which is one of the two, can pass the kernels between them. */
static bool can_pass(const plan_kernel *writer, const plan_kernel *reader,
                     const plan_kernel *moved) {
  const plan_region *region = moved->stages.items[0]->region;
  if (!region->function->effects || !(moved->asserts || moved->may_not_end)) return true;
  if (reader->position - writer->position > FARTHEST_PASS) return false;
  for (size_t position = writer->position + 1; position < reader->position; position++) {
    const plan_kernel *other = region->stages.items[position]->kernel;
    if (other->position != position) continue;
    if (moved == writer ? must_follow(other, moved) : must_follow(moved, other)) return false;
  }
  return true;
}

static bool can_move_down(const plan_kernel *writer, const plan_kernel *reader) {
  for (size_t s = 0; s < writer->stages.count; s++)
    for (size_t i = 0; i < stage_node(writer->stages.items[s])->result_count; i++) {
      const plan_value *result = stage_result(writer->stages.items[s], i);
      for (size_t r = 0; r < result->readers.count && result->readers.items[r]->kernel; r++) {
        const plan_kernel *other = result->readers.items[r]->kernel;
        if (other != writer && other->position < reader->position) return false;
      }
    }
  return can_pass(writer, reader, writer);
}

static bool can_move_up(const plan_kernel *reader, const plan_kernel *writer) {
  for (size_t s = 0; s < reader->stages.count; s++)
    for (size_t i = 0; i < reader->stages.items[s]->reads.count; i++) {
      const plan_kernel *other = writer_of(&reader->stages.items[s]->reads.items[i]);
      if (other && other != reader && other->position > writer->position) return false;
    }
  return can_pass(writer, reader, reader);
}

/* The axes that two kernels have in common. */
typedef struct match {
  axis_set reader_axes, writer_axes;
  int8_t renamed[FRIT_MAX_RANK]; /* the reader's axis for each of the writer's */
  outline cost;                  /* of both on those axes */
} match;

/* Narrows, for each of the reader's axes, the writer's axes that it may be the same as. */
static void narrow(axis_set *candidates, const plan_stage *stage, const plan_read *read) {
  const plan_stage *source = read->source->stage;
  const plan_link *written = source->node->result_links[ir_result_index(read->source->value)];
  for (axis_set axes = stage->kernel->axes; axes; axes &= axes - 1) {
    int axis = __builtin_ctzll(axes);
    axis_set same = 0;
    for (int d = 0; d < ir_rank(read->source->value); d++)
      if (linked_axis(stage->axis, read->links[d]) == axis)
        same |= axis_bit(linked_axis(source->axis, written[d]));
    candidates[axis] &= same;
  }
}

static match match_axes(const plan_kernel *writer, const plan_kernel *reader, axis_set allowed) {
  axis_set candidates[FRIT_MAX_RANK];
  for (int axis = 0; axis < FRIT_MAX_RANK; axis++) candidates[axis] = writer->axes;
  for (size_t s = 0; s < reader->stages.count; s++) {
    const plan_stage *stage = reader->stages.items[s];
    for (size_t i = 0; i < stage->reads.count; i++)
      if (writer_of(&stage->reads.items[i]) == writer)
        narrow(candidates, stage, &stage->reads.items[i]);
  }
  match found = {0};
  memset(found.renamed, NO_AXIS, sizeof found.renamed);
  for (axis_set axes = reader->axes & allowed; axes; axes &= axes - 1) {
    int axis = __builtin_ctzll(axes);
    axis_set unused = candidates[axis] & ~found.writer_axes;
    if (!unused) continue;
    found.renamed[__builtin_ctzll(unused)] = (int8_t)axis;
    found.writer_axes |= axis_bit(__builtin_ctzll(unused));
    found.reader_axes |= axis_bit(axis);
  }
  return found;
}

/* The cycles that `writer`'s results take to reach `reader` through memory: each is written, which
 * first reads its cache lines, and then read. */
static double traffic_between(const lower_machine *machine, const plan_kernel *writer,
                              const plan_kernel *reader) {
  double bytes = 0;
  for (size_t s = 0; s < writer->stages.count; s++)
    for (size_t i = 0; i < stage_node(writer->stages.items[s])->result_count; i++) {
      const plan_value *result = stage_result(writer->stages.items[s], i);
      if (is_read_in(result, reader)) bytes += nominal_bytes(result->value);
    }
  return 3 * bytes / fmin(machine_rate(machine, bytes), machine->memory.l2_rate);
}

static outline outline_in(const lower_machine *machine, const plan_kernel *kernel, axis_set axes) {
  return axes == kernel->axes ? kernel->cost : outline_on(machine, kernel, axes);
}

static bool is_cheaper_merged(const lower_options *options, const plan_kernel *writer,
                              const plan_kernel *reader, match *common) {
  const lower_machine *machine = &options->machine;
  common->cost = outline_both(outline_in(machine, writer, common->writer_axes),
                              outline_in(machine, reader, common->reader_axes));
  estimate first = outline_estimate(machine, writer->cost, points_on(writer->extents, writer->axes),
                                    writer->code);
  estimate second = outline_estimate(machine, reader->cost,
                                     points_on(reader->extents, reader->axes), reader->code);
  first.traffic = second.traffic = traffic_between(machine, writer, reader) / 2;
  estimate costs[] = {outline_estimate(machine, common->cost,
                                       points_on(reader->extents, common->reader_axes),
                                       writer->code + reader->code),
                      estimate_both(machine, first, second)};
  return choose(options, costs, COUNT_OF(costs)) == 0;
}

static const plan_stage *last_stage(const plan_kernel *kernel) {
  return kernel->stages.items[kernel->stages.count - 1];
}

/* The axes before a reduce's first folded one. If only these are parallel, a point reads whole rows
 * from end to end. */
static axis_set axes_outside_fold(const plan_stage *reduce) {
  const ir_node *node = stage_node(reduce);
  axis_set axes = 0;
  for (int d = 0; d < ir_rank(node->results) && !ir_dims_has(node->attrs->axes, d); d++)
    axes |= axis_bit(reduce->axis[d]);
  return axes;
}

/* Whether `reader` only works element by element on what `writer` gives. */
static bool is_epilogue(const plan_kernel *reader, const plan_kernel *writer, const match *common) {
  for (size_t s = 0; s < reader->stages.count; s++)
    if (!ir_class_is_pointwise(stage_class(reader->stages.items[s]))) return false;
  return common->writer_axes == writer->axes && common->reader_axes == reader->axes;
}

static bool fit_together(const lower_machine *machine, const plan_kernel *writer,
                         const plan_kernel *reader, const match *common) {
  return kernel_tile_bytes(machine, writer, common->writer_axes, reader) +
             kernel_tile_bytes(machine, reader, common->reader_axes, NULL) <=
         (double)machine->tiles.all * fmax(writer->room, reader->room);
}

static const char *refusal(const lower_plan *plan, const plan_kernel *writer,
                           const plan_kernel *reader, match *common) {
  const lower_machine *machine = plan_machine(plan);
  if (!plan->options.fuse) return "fusion is off";
  if (writer->kind == KERNEL_LIBRARY || reader->kind == KERNEL_LIBRARY)
    return "LAPACK works on whole arrays";
  if (writer->kind == KERNEL_ENTRY_POINT || reader->kind == KERNEL_ENTRY_POINT)
    return "the entry point runs a large loop, a branch or a custom call";
  const plan_stage *last = last_stage(reader);
  if (is_identity_kernel(writer) || is_identity_kernel(reader))
    return "the caller may spare this copy";
  if (is_disjoint(last) || is_disjoint(last_stage(writer)))
    return "each thread's updates go all over the array";
  if (is_filled_apart(machine, last->node) && is_made_in(stage_operand(last, 0), writer) &&
      stage_class(stage_operand(last, 0)->stage) != IR_CLASS_UPDATE)
    return "an update covers only part of its array";
  if (writer->code + reader->code > machine->code.kernel) return "the code would grow too large";
  *common = match_axes(writer, reader, reader->axes);
  if (common->writer_axes != writer->axes && last_stage(writer)->node->method == METHOD_COLUMNS &&
      stage_node(last)->op->code == OP_REDUCE)
    *common = match_axes(writer, reader, axes_outside_fold(last));
  if ((writer->has_product || reader->has_product) && !is_epilogue(reader, writer, common))
    return "a large product works on blocks of whole arrays";
  if (!is_cheaper_merged(&plan->options, writer, reader, common))
    return "lanes and threads are better used apart";
  if (!fit_together(machine, writer, reader, common)) return "the tiles would outgrow the cache";
  return NULL;
}

static void merge(lower_plan *plan, plan_kernel *writer, plan_kernel *reader, const match *common) {
  for (size_t s = 0; s < writer->stages.count; s++) {
    plan_stage *stage = writer->stages.items[s];
    stage->kernel = reader;
    for (size_t d = 0; d < stage->node->space.count; d++)
      if (stage->axis[d] != NO_AXIS) stage->axis[d] = common->renamed[stage->axis[d]];
  }
  for (size_t s = 0; s < reader->stages.count; s++)
    (void)RT_PUSH(&plan->arena, &writer->stages, reader->stages.items[s]);
  reader->stages = writer->stages;
  reader->axes = common->reader_axes;
  reader->work += writer->work;
  reader->code += writer->code;
  reader->room = fmax(reader->room, writer->room);
  reader->cost = common->cost;
  reader->has_product |= writer->has_product;
  reader->asserts |= writer->asserts;
  reader->may_not_end |= writer->may_not_end;
  writer->stages.count = 0;
}

static void try_merge(lower_plan *plan, plan_kernel *writer, plan_kernel *reader) {
  match common = {0};
  const char *reason = refusal(plan, writer, reader, &common);
  if (!reason && !can_move_down(writer, reader)) {
    if (can_move_up(reader, writer))
      reader->position = writer->position;
    else
      reason = "another kernel must run between them";
  }
  if (reason)
    writer->refusal = reason;
  else
    merge(plan, writer, reader, &common);
}

/* Latest first, since an earlier writer may feed a later one. */
static void merge_with_writers(lower_plan *plan, const plan_stage *stage) {
  size_t before = stage->kernel->position;
  for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
    plan_kernel *latest = NULL;
    for (size_t i = 0; i < stage->reads.count; i++) {
      plan_kernel *writer = writer_of(&stage->reads.items[i]);
      if (writer && writer != stage->kernel && writer->position < before &&
          (!latest || writer->position > latest->position))
        latest = writer;
    }
    if (!latest) return;
    before = latest->position;
    try_merge(plan, latest, stage->kernel);
  }
}

static bool reads_from(const plan_kernel *reader, const plan_kernel *writer) {
  for (size_t s = 0; s < reader->stages.count; s++)
    for (size_t i = 0; i < reader->stages.items[s]->reads.count; i++)
      if (writer_of(&reader->stages.items[s]->reads.items[i]) == writer) return true;
  return false;
}

/* Merges two kernels that need nothing from each other, if all their axes are in `common`. */
static bool merge_independent(lower_plan *plan, plan_kernel *earlier, plan_kernel *later,
                              match *common) {
  const lower_machine *machine = plan_machine(plan);
  if (earlier->kind != KERNEL_LOOPS || later->kind != KERNEL_LOOPS || earlier->has_product ||
      later->has_product || is_disjoint(last_stage(earlier)) || is_disjoint(last_stage(later)) ||
      is_identity_kernel(earlier) || is_identity_kernel(later) ||
      common->writer_axes != earlier->axes || common->reader_axes != later->axes ||
      earlier->code + later->code > machine->code.siblings || reads_from(later, earlier) ||
      !fit_together(machine, earlier, later, common))
    return false;
  if (!can_move_down(earlier, later)) {
    if (!can_move_up(later, earlier)) return false;
    later->position = earlier->position;
  }
  common->cost = outline_both(earlier->cost, later->cost);
  merge(plan, earlier, later, common);
  return true;
}

/* Whether two stages go through an array in the same way. If so, pairs their axes. */
static bool read_alike(const plan_stage *earlier, const plan_stage *later, const plan_read *read,
                       match *common) {
  ir_extents space = later->node->space;
  if (earlier->node->method != later->node->method ||
      !ir_extents_equal(earlier->node->space, space))
    return false;
  memset(common->renamed, NO_AXIS, sizeof common->renamed);
  for (size_t d = 0; d < space.count; d++) {
    if (!(earlier->kernel->axes & axis_bit(earlier->axis[d])) ||
        !(later->kernel->axes & axis_bit(later->axis[d])))
      continue;
    common->renamed[earlier->axis[d]] = later->axis[d];
    common->writer_axes |= axis_bit(earlier->axis[d]);
    common->reader_axes |= axis_bit(later->axis[d]);
  }
  for (size_t i = 0; i < earlier->reads.count; i++)
    if (earlier->reads.items[i].source == read->source &&
        same_links(read->source->value, earlier->reads.items[i].links, read->links))
      return true;
  return false;
}

/* Kernels that read the same large array then fetch it from memory once. */
static void merge_with_siblings(lower_plan *plan, const plan_stage *stage) {
  for (size_t i = 0; plan->options.fuse && i < stage->reads.count; i++) {
    const plan_read *read = &stage->reads.items[i];
    const plan_value *source = read->source;
    if (nominal_bytes(source->value) <= (double)plan_machine(plan)->caches.l2 ||
        stage->node->region_count)
      continue;
    for (size_t r = 0;
         r < MIN(source->readers.count, MOST_ATTEMPTS) && source->readers.items[r] != stage; r++) {
      const plan_stage *other = source->readers.items[r];
      match common = {0};
      if (other->kernel->position < stage->kernel->position &&
          read_alike(other, stage, read, &common) &&
          merge_independent(plan, other->kernel, stage->kernel, &common))
        return;
    }
  }
}

/* Merges neighbouring kernels that have no parallel axes, which saves a call and some compile time.
 */
static void merge_with_last(lower_plan *plan, plan_region *region, plan_kernel *kernel) {
  plan_kernel *last =
      region->kernels.count ? region->kernels.items[region->kernels.count - 1] : NULL;
  match common = {0};
  memset(common.renamed, NO_AXIS, sizeof common.renamed);
  if (last && plan->options.fuse && merge_independent(plan, last, kernel, &common))
    region->kernels.count--;
}

void form_kernels(lower_plan *plan, plan_region *region) {
  region->kernels.count = 0;
  size_t count = region->stages.count, order = 0;
  for (size_t s = 0; s < count; s++) {
    start_kernel(plan, region->stages.items[s]);
    merge_with_writers(plan, region->stages.items[s]);
    merge_with_siblings(plan, region->stages.items[s]);
  }
  plan_kernel **at = RT_NEW(&plan->arena, plan_kernel *, count);
  for (size_t s = 0; s < count; s++)
    at[region->stages.items[s]->kernel->position] = region->stages.items[s]->kernel;
  for (size_t position = 0; position < count; position++) {
    if (!at[position]) continue;
    merge_with_last(plan, region, at[position]);
    (void)RT_PUSH(&plan->arena, &region->kernels, at[position]);
  }
  for (size_t k = 0; k < region->kernels.count; k++)
    for (size_t s = 0; s < region->kernels.items[k]->stages.count; s++)
      region->kernels.items[k]->stages.items[s]->order = order++;
}
