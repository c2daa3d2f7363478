/* Lists of extents. */
#include "ir/extent.h"

#include "runtime/table.h"

#include <string.h>

_Static_assert(sizeof(ir_extent) == sizeof(int64_t), "the API's lists are read in place");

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

double ir_element_guess(ir_extents list) {
  double count = 1;
  for (size_t i = 0; i < list.count; i++) count *= (double)ir_extent_typical(list.items[i]);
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
