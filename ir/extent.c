/* The names of run-time dimensions, and lists of extents. */
#include "ir/extent.h"

#include "runtime/table.h"

#include <frit/builder.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(sizeof(ir_extent) == sizeof(int64_t), "the API's lists are read in place");

/* An append-only list, so readers need no lock and fork has none to inherit. It outlives any
 * allocator that the host installs, and so uses the C library's. */
typedef struct dimension {
  const struct dimension *older;
  ir_extent extent;
  char name[];
} dimension;

static const dimension *_Atomic newest_dimension;

ir_extent ir_dimension(const char *name) {
  for (;;) {
    const dimension *newest = atomic_load(&newest_dimension);
    for (const dimension *known = newest; known; known = known->older)
      if (strcmp(known->name, name) == 0) return known->extent;
    size_t size = strlen(name) + 1;
    dimension *added = malloc(sizeof *added + size);
    if (!added) return ir_fixed(0);
    added->older = newest;
    /* Starting far from -1 keeps a mistaken small negative extent an error. */
    added->extent.handle = newest ? newest->extent.handle - 1 : INT32_MIN;
    memcpy(added->name, name, size);
    if (!atomic_compare_exchange_strong(&newest_dimension, &newest, added)) free(added);
  }
}

const char *ir_dimension_name(ir_extent extent) {
  for (const dimension *known = atomic_load(&newest_dimension); known; known = known->older)
    if (ir_extent_equal(known->extent, extent)) return known->name;
  return NULL;
}

const char *frit_dimension_name(int64_t extent) {
  return ir_dimension_name(ir_extent_from_api(extent));
}

bool ir_extents_equal(ir_extents a, ir_extents b) {
  return a.count == b.count &&
         (!a.count || memcmp(a.items, b.items, a.count * sizeof *a.items) == 0);
}

int ir_extents_find(ir_extents list, ir_extent extent) {
  for (size_t i = 0; i < list.count; i++)
    if (ir_extent_equal(list.items[i], extent)) return (int)i;
  return -1;
}

bool ir_extents_fixed(ir_extents list) {
  for (size_t i = 0; i < list.count; i++)
    if (ir_is_runtime(list.items[i])) return false;
  return true;
}

int64_t ir_element_count(ir_extents list) {
  int64_t count = 1;
  for (size_t i = 0; i < list.count; i++) count *= ir_fixed_size(list.items[i]);
  return count;
}

double ir_element_guess(ir_extents list, int64_t guess) {
  double count = 1;
  for (size_t i = 0; i < list.count; i++) count *= (double)ir_extent_or(list.items[i], guess);
  return count;
}

uint64_t ir_extents_hash(uint64_t hash, ir_extents list) {
  return rt_hash_bytes(hash, list.items, list.count * sizeof *list.items);
}

void ir_extents_add(ir_extent_list *list, ir_extent extent) {
  if (list->count < FRIT_MAX_RANK) list->items[list->count] = extent;
  list->count++;
}

void ir_extents_extend(ir_extent_list *list, ir_extents more) {
  for (size_t i = 0; i < more.count; i++) ir_extents_add(list, more.items[i]);
}

ir_extent_list ir_extents_join(ir_extents first, ir_extents second) {
  ir_extent_list list = {0};
  ir_extents_extend(&list, first);
  ir_extents_extend(&list, second);
  return list;
}
