/* One line of a cumulative's or sort's operands and results, along its axis. */
#ifndef FRIT_LOWER_EMIT_LINE_H
#define FRIT_LOWER_EMIT_LINE_H

#include "lower/emit/nest.h"

typedef struct line {
  kernel_emitter *k;
  const stage_schedule *scheduled;
  const plan_stage *stage;
  const idx **at;
  const idx *length;
  size_t count;
} line;

static inline const idx *const *position(const line *l, const idx *i) {
  l->at[stage_node(l->stage)->attrs->axis] = i;
  return l->at;
}

static inline const view *result_home(const line *l, size_t i) {
  return home_of(l->k, stage_result(l->stage, i));
}

/* sort.c */
void sort_line(const line *l);

#endif
