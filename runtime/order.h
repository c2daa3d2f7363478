/* The built-in custom call behind long sorts. Its operands are u32[...,n]: the words of each key,
 * the most significant first. Its first result, i32[...,k], gets the positions of the k least keys
 * of each line, with equal keys in their old order. The second, of u64, is workspace. */
#ifndef FRIT_RUNTIME_ORDER_H
#define FRIT_RUNTIME_ORDER_H

#include <frit/runtime.h>

#define RT_ORDER_TARGET "frit_order"

enum {
  RT_MOST_WORDS = 16,
  RT_SELECTION_SHARE = 8 /* from n = 8 k, most of a line is dropped before the rest is sorted */
};

/* The least last extent of the workspace: an item for each key, and room to move them, or in a very
 * long line a part of them, to. */
static inline int64_t rt_order_workspace(int64_t length) {
  return length + (length <= 1 << 21 ? length : length / 4);
}

frit_custom_call_fn rt_handle_order;

#endif
