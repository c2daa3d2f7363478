/* The ops that pick and place elements: views, padding, slices, gather and scatter. */
#include "ir/interpret/machine.h"

static void take(const step *s, const grid *source) {
  array_allocate(s->machine, s->results);
  for (uint64_t i = 0; i < source->count; i++)
    array_copy(s->results, i, s->operands, grid_at(source, i));
}

static void place(array *to, const grid *target, const array *from) {
  for (int64_t i = 0; i < from->count; i++) array_copy(to, grid_at(target, i), from, i);
}

/* A box with the extents of `part`, stepping through `whole`. */
static void grid_within(grid *g, const array *part, const array *whole) {
  grid_start(g);
  for (size_t i = 0; i < part->dims.count; i++)
    grid_add(g, part->dims.items[i], array_stride(whole, (int64_t)i));
}

/* Adds to `g` how an index along axis `i` of a view's operand follows from the result's indices. */
static void map_axis(const step *s, int64_t i, grid *g) {
  const ir_attrs *attrs = s->attrs;
  const int64_t *axes = attrs->axes.items;
  int64_t extent = s->operands->dims.items[i];
  uint64_t stride = array_stride(s->operands, i);
  int listed = ir_dims_find(attrs->axes, i);
  switch (s->node->op->code) {
  case OP_BROADCAST_IN_DIM: g->strides[axes[i]] = extent == 1 ? 0 : stride; return;
  case OP_TRANSPOSE: g->strides[listed] = stride; return;
  case OP_SLICE:
    g->first += (uint64_t)machine_extent(s->machine, attrs->starts.items[i]) * stride;
    g->strides[i] = (uint64_t)attrs->strides.items[i] * stride;
    return;
  case OP_REVERSE:
    if (listed >= 0) g->first += (uint64_t)(extent - 1) * stride;
    g->strides[i] = listed >= 0 ? -stride : stride;
    return;
  case OP_DIAGONAL: g->strides[i == axes[1] ? axes[0] : i - (i > axes[1])] += stride; return;
  default: /* windows */
    g->strides[i] = listed >= 0 ? (uint64_t)attrs->strides.items[listed] * stride : stride;
    if (listed >= 0)
      g->strides[s->operands->dims.count + listed] =
          (uint64_t)attrs->dilations.items[listed] * stride;
  }
}

void interpret_view(const step *s) {
  if (s->node->op->code == OP_RESHAPE || s->node->op->code == OP_WITH_LAYOUT) {
    array_move(s->results, s->operands);
    return;
  }
  grid source;
  grid_start(&source);
  for (size_t i = 0; i < s->results->dims.count; i++)
    grid_add(&source, s->results->dims.items[i], 0);
  for (size_t i = 0; i < s->operands->dims.count; i++) map_axis(s, (int64_t)i, &source);
  take(s, &source);
}

void interpret_pad(const step *s) {
  const array *operand = s->operands;
  array *result = s->results;
  array_allocate(s->machine, result);
  array_fill(result, s->operands[1].data);
  for (int64_t from = 0; from < operand->count; from++) {
    uint64_t rest = (uint64_t)from, to = 0, stride = 1;
    bool inside = true;
    for (size_t i = operand->dims.count; i-- > 0;) {
      uint64_t extent = (uint64_t)operand->dims.items[i], padded = (uint64_t)result->dims.items[i];
      uint64_t spacing = (uint64_t)s->attrs->interior.items[i] + 1;
      uint64_t index =
          (uint64_t)machine_extent(s->machine, s->attrs->low.items[i]) + rest % extent * spacing;
      inside &= index < padded;
      to += index * stride;
      stride *= padded;
      rest /= extent;
    }
    if (inside) array_copy(result, to, operand, from);
  }
}

void interpret_concatenate(const step *s) {
  array_allocate(s->machine, s->results);
  uint64_t first = 0, stride = array_stride(s->results, s->attrs->axis);
  for (size_t i = 0; i < s->node->operands.count; i++) {
    const array *part = &s->operands[i];
    grid target;
    grid_within(&target, part, s->results);
    target.first = first;
    place(s->results, &target, part);
    first += (uint64_t)part->dims.items[s->attrs->axis] * stride;
  }
}

static int64_t read_index(const array *indices, uint64_t offset) {
  int64_t index = ir_element_to_int(indices->type, array_at(indices, offset));
  return indices->type == FRIT_U64 && index < 0 ? INT64_MAX : index;
}

/* The start nearest to `start` at which `size` elements fit in `extent`. */
static uint64_t clamp_start(int64_t start, int64_t size, int64_t extent) {
  if (start > extent - size) return (uint64_t)(extent - size);
  return start < 0 ? 0 : (uint64_t)start;
}

static void grid_at_starts(const step *s, grid *g, const array *part, const array *starts) {
  const array *whole = s->operands;
  grid_within(g, part, whole);
  for (size_t i = 0; i < g->rank; i++)
    g->first += g->strides[i] *
                clamp_start(read_index(&starts[i], 0), part->dims.items[i], whole->dims.items[i]);
}

/* Where a run-time dimension of 0 leaves nothing to read, the result is zeros. */
static bool read_nothing(const step *s) {
  if (s->operands->count) return false;
  array_allocate(s->machine, s->results);
  array_fill(s->results, &(ir_element){0});
  return true;
}

void interpret_dynamic_slice(const step *s) {
  if (read_nothing(s)) return;
  grid source;
  grid_at_starts(s, &source, s->results, s->operands + 1);
  take(s, &source);
}

static void reuse_operand(const step *s, size_t i) {
  array_move(&s->results[i], &s->operands[i]);
  array_make_writable(s->machine, &s->results[i]);
}

void interpret_dynamic_update_slice(const step *s) {
  grid target;
  grid_at_starts(s, &target, &s->operands[1], s->operands + 2);
  reuse_operand(s, 0);
  place(s->results, &target, &s->operands[1]);
}

/* How gather and scatter pair the operand with a dense array of windows: gather's result, or
 * scatter's updates. There is one window for each index vector. */
typedef struct pairing {
  const array *operand, *indices;
  grid vectors, windows_dense, windows_operand; /* over the index vectors */
  grid within_dense, within_operand;            /* over one window */
  uint64_t component_stride;
  int64_t sizes[FRIT_MAX_RANK]; /* of a window, along each of the operand's axes */
} pairing;

static void pair_up(pairing *p, const ir_attrs *attrs, const array *operand, const array *indices,
                    const array *dense) {
  p->operand = operand;
  p->indices = indices;
  p->component_stride = array_stride(indices, attrs->index_axis);
  grid_beside(&p->vectors, indices, FRIT_DIMS(attrs->index_axis));
  grid_beside(&p->windows_dense, dense, attrs->window_axes);
  grid_over(&p->within_dense, dense, attrs->window_axes);
  grid_start(&p->windows_operand);
  for (int64_t axis = 0; axis < (int64_t)indices->dims.count; axis++) {
    int batch = ir_dims_find(attrs->index_batch, axis);
    if (axis != attrs->index_axis)
      grid_add(&p->windows_operand, indices->dims.items[axis],
               batch < 0 ? 0 : array_stride(operand, attrs->operand_batch.items[batch]));
  }
  grid_start(&p->within_operand);
  for (int64_t axis = 0; axis < (int64_t)operand->dims.count; axis++) {
    p->sizes[axis] = 1;
    if (ir_dims_has(attrs->collapsed_axes, axis) || ir_dims_has(attrs->operand_batch, axis))
      continue;
    p->sizes[axis] = (int64_t)p->within_dense.extents[p->within_operand.rank];
    grid_add(&p->within_operand, p->sizes[axis], array_stride(operand, axis));
  }
}

/* Points the `within` grids at one window, clamped. Returns whether it was in bounds as given. */
static bool choose_window(const step *s, pairing *p, uint64_t window) {
  frit_dims map = s->attrs->index_map;
  uint64_t vector = grid_at(&p->vectors, window);
  bool in_bounds = true;
  p->within_dense.first = grid_at(&p->windows_dense, window);
  p->within_operand.first = grid_at(&p->windows_operand, window);
  for (size_t i = 0; i < map.count; i++) {
    int64_t axis = map.items[i], start = read_index(p->indices, vector + i * p->component_stride);
    uint64_t clamped = clamp_start(start, p->sizes[axis], p->operand->dims.items[axis]);
    in_bounds &= clamped == (uint64_t)start;
    p->within_operand.first += clamped * array_stride(p->operand, axis);
  }
  return in_bounds;
}

void interpret_gather(const step *s) {
  if (read_nothing(s)) return;
  array_allocate(s->machine, s->results);
  pairing p;
  pair_up(&p, s->attrs, &s->operands[0], &s->operands[1], s->results);
  for (uint64_t window = 0; window < p.vectors.count; window++) {
    choose_window(s, &p, window);
    for (uint64_t i = 0; i < p.within_dense.count; i++)
      array_copy(s->results, grid_at(&p.within_dense, i), s->operands,
                 grid_at(&p.within_operand, i));
  }
}

static void update_element(const step *s, body *combine, uint64_t target, uint64_t source) {
  size_t count = s->node->result_count;
  const array *updates = &s->operands[count + 1];
  for (size_t k = 0; k < count; k++) {
    array_load(&s->results[k], target, &combine->in[k]);
    array_load(&updates[k], source, &combine->in[count + k]);
  }
  body_run(combine);
  for (size_t k = 0; k < count; k++) array_store(&s->results[k], target, &combine->out[k]);
}

void interpret_scatter(const step *s) {
  size_t count = s->node->result_count;
  const array *updates = &s->operands[count + 1];
  for (size_t k = 0; k < count; k++) reuse_operand(s, k);
  if (!updates->count) return;
  body *combine = body_of(s->machine, s->attrs->body);
  pairing p;
  pair_up(&p, s->attrs, s->results, &s->operands[count], updates);
  for (uint64_t window = 0; window < p.vectors.count; window++) {
    if (!choose_window(s, &p, window)) continue;
    for (uint64_t i = 0; i < p.within_dense.count; i++)
      update_element(s, combine, grid_at(&p.within_operand, i), grid_at(&p.within_dense, i));
  }
}
