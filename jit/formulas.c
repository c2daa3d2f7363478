/* The signature's table of formulas: the extents of its shapes, and the conditions on its sizes. */
#include "ir/extent/formula.h"
#include "jit/pipeline.h"
#include "runtime/error.h"

#include <string.h>

typedef struct table {
  rt_arena *arena;
  ir_extents dimensions;
  RT_VECTOR(rt_formula) rows;
  rt_table known; /* of listed */
  bool failed;
} table;

typedef struct listed {
  ir_extent extent;
  size_t row;
} listed;

static bool is_listed(const void *item, const void *extent) {
  return ir_extent_equal(((const listed *)item)->extent, *(const ir_extent *)extent);
}

static const char *kept(table *t, const char *text, size_t length) {
  const char *copy = text ? rt_arena_string(t->arena, text, length) : NULL;
  t->failed |= !copy;
  return copy;
}

static size_t row_of(table *t, ir_extent extent) {
  const ir_formula *f = ir_formula_of(extent);
  if (f && f->operation == RT_DIMENSION) return (size_t)ir_extents_find(t->dimensions, extent);
  uint64_t hash = ir_extents_hash(0, IR_EXTENTS(extent));
  listed *found = rt_table_find(&t->known, hash, is_listed, &extent);
  if (found) return found->row;
  rt_formula row = {RT_NUMBER, .extent = ir_extent_to_api(extent), .left = ir_extent_or(extent, 0),
                    .text = ""};
  if (f) {
    ir_label label = ir_extent_text(extent);
    row.operation = f->operation;
    row.left = (int64_t)row_of(t, f->left);
    row.right = (int64_t)row_of(t, f->right);
    row.text = kept(t, label.text, strlen(label.text));
  }
  listed added = {extent, t->dimensions.count + t->rows.count};
  found = rt_arena_copy(t->arena, &added, 1, sizeof added);
  t->failed |= !found || !rt_table_add(&t->known, t->arena, hash, found) ||
               !RT_PUSH(t->arena, &t->rows, row);
  return added.row;
}

static void list_extents(table *t, frit_ops values) {
  for (size_t i = 0; i < values.count; i++)
    for (int axis = 0; axis < ir_rank(values.items[i]); axis++)
      if (ir_is_runtime(ir_extent_of(values.items[i], axis)))
        (void)row_of(t, ir_extent_of(values.items[i], axis));
}

bool jit_describe_formulas(jit_job *job) {
  const ir_function *source = job->source;
  table t = {.arena = &job->arena, .dimensions = jit_dimensions(job)};
  rt_condition *conditions = RT_NEW(t.arena, rt_condition, source->conditions.count);
  list_extents(&t, ir_parameters(source));
  list_extents(&t, source->results);
  for (size_t i = 0; conditions && i < source->conditions.count; i++) {
    ir_condition condition = source->conditions.items[i];
    rt_text message = {0};
    ir_print_condition(&message, condition);
    conditions[i].lesser = row_of(&t, condition.lesser);
    conditions[i].greater = row_of(&t, condition.greater);
    conditions[i].is_equality = condition.is_equality;
    conditions[i].message =
        kept(&t, message.failed ? NULL : message.bytes, rt_bytes_of(&message).size);
    rt_release(message.bytes);
  }
  job->signature.formulas = (rt_formulas){t.rows.items, t.rows.count};
  job->signature.conditions = (rt_conditions){conditions, source->conditions.count};
  return (conditions && !t.failed) || rt_fail_memory(job->error);
}
