/* The interpreter's arrays: their memory, and walking over their elements. */
#include "ir/interpret/machine.h"

struct block {
  block *next, **link; /* `link` is whatever points here */
  size_t references;
  _Alignas(16) unsigned char bytes[];
};

_Noreturn void machine_abandon(machine *m) { longjmp(m->escape, 1); }

int64_t machine_extent(const machine *m, ir_extent extent) {
  return ir_evaluate(extent, m->dimensions, m->sizes);
}

array array_describe(machine *m, ir_shape shape) {
  array a = {.type = shape.type,
             .dims = ir_fixed_sizes(shape.dims),
             .element_size = frit_type_size(shape.type)};
  if (!ir_extents_fixed(shape.dims)) {
    int64_t *bound = RT_NEW(&m->arena, int64_t, shape.dims.count);
    for (size_t i = 0; i < shape.dims.count; i++) bound[i] = machine_extent(m, shape.dims.items[i]);
    a.dims.items = bound;
  }
  a.count = !ir_dims_has(a.dims, 0);
  for (size_t i = 0; a.count && i < a.dims.count; i++) {
    if (a.dims.items[i] > IR_MAX_BYTES / (int64_t)a.element_size / a.count) {
      rt_fail(m->error, FRIT_ERROR_LIMIT, "%s is too large as %s", ir_shape_text(shape).text,
              ir_dims_text(a.dims).text);
      machine_abandon(m);
    }
    a.count *= a.dims.items[i];
  }
  return a;
}

void array_allocate(machine *m, array *a) {
  block *b = rt_allocate(sizeof *b + (size_t)a->count * a->element_size);
  if (!b) machine_abandon(m);
  *b = (block){.next = m->blocks, .link = &m->blocks, .references = 1};
  if (b->next) b->next->link = &b->next;
  m->blocks = b;
  a->owner = b;
  a->data = b->bytes;
}

array array_temporary(machine *m, int64_t count, size_t item_size) {
  array a = {.count = count, .element_size = item_size};
  array_allocate(m, &a);
  return a;
}

array array_retain(array a) {
  if (a.owner) a.owner->references++;
  return a;
}

static void free_block(block *b) {
  *b->link = b->next;
  if (b->next) b->next->link = b->link;
  rt_release(b);
}

void array_release(array *a) {
  if (a->owner && --a->owner->references == 0) free_block(a->owner);
  a->owner = NULL;
}

void array_release_all(machine *m) {
  for (block *b = m->blocks, *next; b; b = next) {
    next = b->next;
    rt_release(b);
  }
  m->blocks = NULL;
}

void array_move(array *to, array *from) {
  to->data = from->data;
  to->owner = from->owner;
  from->owner = NULL;
}

void array_make_writable(machine *m, array *a) {
  if (a->owner && a->owner->references == 1) return;
  array shared = *a;
  array_allocate(m, a);
  if (a->count) memcpy(a->data, shared.data, (size_t)a->count * a->element_size);
  array_release(&shared);
}

void array_fill(array *a, const void *element) {
  for (int64_t i = 0; i < a->count; i++) memcpy(array_at(a, i), element, a->element_size);
}

uint64_t array_stride(const array *a, int64_t axis) {
  uint64_t stride = 1;
  for (size_t i = (size_t)axis + 1; i < a->dims.count; i++) stride *= (uint64_t)a->dims.items[i];
  return stride;
}

void grid_start(grid *g) {
  g->rank = 0;
  g->first = 0;
  g->count = 1;
}

void grid_add(grid *g, int64_t extent, uint64_t stride) {
  g->extents[g->rank] = (uint64_t)extent;
  g->strides[g->rank++] = stride;
  g->count *= (uint64_t)extent;
}

void grid_over(grid *g, const array *a, frit_dims axes) {
  grid_start(g);
  for (size_t i = 0; i < axes.count; i++)
    grid_add(g, a->dims.items[axes.items[i]], array_stride(a, axes.items[i]));
}

void grid_beside(grid *g, const array *a, frit_dims axes) {
  grid_start(g);
  for (int64_t axis = 0; axis < (int64_t)a->dims.count; axis++)
    if (!ir_dims_has(axes, axis)) grid_add(g, a->dims.items[axis], array_stride(a, axis));
}

uint64_t grid_at(const grid *g, uint64_t position) {
  uint64_t offset = g->first;
  for (size_t i = g->rank; i-- > 1; position /= g->extents[i])
    offset += position % g->extents[i] * g->strides[i];
  return g->rank ? offset + position * g->strides[0] : offset;
}
