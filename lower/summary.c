/* Counting a kernel's bytes and floating-point operations, and listing its source lines. */
#include "lower/summary.h"

#include "ir/accumulate.h"
#include "ir/print/literal.h"
#include "lower/fuse/measure.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct surveyor {
  rt_arena *arena;
  rt_table seen; /* nodes and values */
  kernel_summary summary;
} surveyor;

static bool is_same(const void *item, const void *key) { return item == key; }

static bool is_first_visit(surveyor *s, const void *item) {
  uint64_t hash = rt_hash_word(0, (uintptr_t)item);
  return !rt_table_find(&s->seen, hash, is_same, item) &&
         rt_table_add(&s->seen, s->arena, hash, (void *)item);
}

static void add_term(surveyor *s, summary_amount *amount, double each, ir_extents dims) {
  summary_term *last = amount->count ? &amount->items[amount->count - 1] : NULL;
  if (last && ir_extents_equal(last->dims, dims))
    last->each += each;
  else if (each > 0)
    (void)RT_PUSH(s->arena, amount, (summary_term){each, dims});
}

static ir_extents touched_dims(const plan_node *linked) {
  const ir_node *node = linked->node;
  return node->op->class == IR_CLASS_UPDATE ? ir_operand(node, ir_updates_operand(node))->shape.dims
                                            : linked->space;
}

/* Floating-point operations for each element that a node touches. A maths function counts as one.
 */
static double flops_at_point(const plan_node *linked) {
  const ir_node *node = linked->node;
  if (!node->result_count || !ir_type_in(node->results->shape.type, IR_INEXACT)) return 0;
  double parts = ir_type_in(node->results->shape.type, IR_COMPLEX) ? 4 : 1;
  switch (node->op->code) {
  case OP_DOT_GENERAL: return 2 * parts;
  case OP_REDUCE:
  case OP_CUMULATIVE:
  case OP_SCATTER: return parts;
  case OP_SELECT:
  case OP_CONVERT: return 0;
  default: break;
  }
  if (node->op->class == IR_CLASS_MATRIX)
    return parts * node_work(linked, 0) / fmax(nominal_size(linked->space), 1);
  return ir_is_elementwise(node->op) ? parts : 0;
}

/* Visits a node, and all that it inlines or runs. */
static void add_node(surveyor *s, const plan_region *region, const plan_node *linked, double runs) {
  const ir_node *node = linked->node;
  if (!is_first_visit(s, linked)) return;
  add_term(s, &s->summary.flops, runs * flops_at_point(linked), touched_dims(linked));
  if (node->location.file || node->location.name)
    (void)RT_PUSH(s->arena, &s->summary.sources, node->location);
  for (size_t i = 0; i < node->operands.count; i++) {
    const plan_node *operand = plan_node_of(region, ir_operand(node, i));
    if (operand->live && !operand->stage && operand->node->operands.count)
      add_node(s, region, operand, runs);
  }
  for (size_t r = 0; r < linked->region_count; r++)
    for (size_t i = 0; i < linked->regions[r]->stages.count; i++)
      add_node(s, linked->regions[r], linked->regions[r]->stages.items[i]->node,
               runs * linked->trips);
}

/* An array counts once, and a stage that touches few elements of it counts just those. */
static void add_array(surveyor *s, const plan_stage *stage, const plan_value *array,
                      bool is_whole) {
  if (!is_first_visit(s, array)) return;
  ir_shape shape = array->value->shape;
  is_whole |= ir_class_rereads(stage_class(stage)) || nominal_size(shape.dims) <= stage->work;
  add_term(s, &s->summary.bytes, (double)frit_type_size(shape.type),
           is_whole ? shape.dims : touched_dims(stage->node));
}

kernel_summary summarize_kernel(const plan_kernel *kernel, rt_arena *arena) {
  surveyor s = {.arena = arena};
  for (size_t k = 0; k < kernel->stages.count; k++) {
    const plan_stage *stage = kernel->stages.items[k];
    add_node(&s, stage->region, stage->node, 1);
    for (size_t i = 0; i < stage->reads.count; i++) {
      const plan_value *source = stage->reads.items[i].source;
      bool is_copied = stage_class(stage) == IR_CLASS_UPDATE && !stage->in_place[0] &&
                       source == stage_operand(stage, 0);
      if (!is_made_in(source, kernel)) add_array(&s, stage, source, is_copied);
    }
    for (size_t i = 0; i < stage_node(stage)->result_count; i++)
      if (leaves_kernel(stage_result(stage, i)))
        add_array(&s, stage, stage_result(stage, i), !stage->in_place[i]);
  }
  return s.summary;
}

void print_kernel_name(rt_text *text, const plan_kernel *kernel) {
  const ir_node *node = stage_node(kernel->stages.items[0]);
  if (kernel->kind != KERNEL_ENTRY_POINT)
    rt_print(text, "kernel %zu", kernel->number);
  else
    ir_print_escaped(text, node->op->code == OP_CUSTOM_CALL ? node->attrs->target : node->op->name);
}

static int compare_strings(const char *a, const char *b) {
  return a && b ? strverscmp(a, b) : !a - !b;
}

static int by_place(const void *left, const void *right) {
  const ir_location *a = left, *b = right;
  int order = compare_strings(a->file, b->file);
  return order ? order : (a->line > b->line) - (a->line < b->line);
}

static int by_name(const void *left, const void *right) {
  return compare_strings(((const ir_location *)left)->name, ((const ir_location *)right)->name);
}

static void print_without_folder(rt_text *text, const char *path) {
  const char *slash = strrchr(path, '/');
  ir_print_escaped(text, slash ? slash + 1 : path);
}

enum { MOST_LISTED = 12 };

static void print_lines(rt_text *text, const ir_location *at, const ir_location *end) {
  for (int listed = 0; at < end && at->file; listed++) {
    if (listed == MOST_LISTED) {
      rt_print(text, ",...");
      return;
    }
    bool is_new_file = !listed || compare_strings(at->file, at[-1].file);
    if (listed) rt_print(text, is_new_file ? " " : ",");
    if (is_new_file) print_without_folder(text, at->file);
    const ir_location *first = at++;
    while (at < end && !compare_strings(at->file, first->file) && at->line <= at[-1].line + 1) at++;
    rt_print(text, "%s%" PRIu32, is_new_file ? ":" : "", first->line);
    if (at[-1].line != first->line) rt_print(text, "-%" PRIu32, at[-1].line);
  }
}

static void print_names(rt_text *text, const ir_location *first, const ir_location *end) {
  int listed = 0;
  for (const ir_location *at = first; at < end && at->name && listed <= MOST_LISTED; at++) {
    if (at > first && !by_name(at, at - 1)) continue;
    rt_print(text, listed ? ", " : at->file ? " (" : "(");
    if (listed++ == MOST_LISTED)
      rt_print(text, "...");
    else /* an op that was read from text is named by its exporter's path and line */
      (at->column ? print_without_folder : ir_print_escaped)(text, at->name);
  }
  if (listed) rt_print(text, ")");
}

void print_sources(rt_text *text, kernel_summary *summary) {
  ir_location *sources = summary->sources.items;
  size_t count = summary->sources.count;
  if (!count) return;
  qsort(sources, count, sizeof *sources, by_place);
  print_lines(text, sources, sources + count);
  qsort(sources, count, sizeof *sources, by_name);
  print_names(text, sources, sources + count);
}
