/* The table that opens the fused dump: a line for each kernel. */
#include "lower/fuse/measure.h"
#include "lower/schedule/schedule.h"
#include "lower/summary.h"

#include <math.h>

typedef struct table {
  rt_text *text;
  const lower_plan *plan;
  const int64_t *sizes;
  rt_arena arena;
  jmp_buf escape;
  rt_table callees; /* whose kernels have been listed */
} table;

static double amount_of(const table *t, summary_amount amount) {
  double sum = 0;
  for (size_t i = 0; i < amount.count; i++) {
    ir_extents dims = amount.items[i].dims;
    double term = amount.items[i].each;
    for (size_t d = 0; d < dims.count; d++)
      term *= t->sizes ? (double)ir_evaluate(dims.items[d], t->plan->options.dimensions, t->sizes)
                       : nominal_extent(dims.items[d]);
    sum += term;
  }
  return sum;
}

/* As in "12.5M". */
static void print_count(rt_text *text, double count) {
  static const char prefixes[] = " kMGTPE";
  size_t power = 0;
  for (; count >= 999.5 && prefixes[power + 1]; power++) count /= 1000;
  rt_print(text, " %6.3g%c", count, prefixes[power]);
}

static void print_row(table *t, const plan_kernel *kernel, double runs) {
  kernel_summary summary = summarize_kernel(kernel, &t->arena);
  if (kernel->kind == KERNEL_ENTRY_POINT)
    rt_print(t->text, "  %6s", "-");
  else
    rt_print(t->text, "  %6zu", kernel->number);
  print_count(t->text, runs);
  if (kernel->schedule)
    rt_print(t->text, " %5d", kernel->schedule->layout.lanes);
  else
    rt_print(t->text, " %5s", "-");
  print_count(t->text, amount_of(t, summary.bytes));
  print_count(t->text, amount_of(t, summary.flops));
  const plan_stage *heaviest = kernel->stages.items[0];
  for (size_t s = 1; s < kernel->stages.count; s++)
    if (kernel->stages.items[s]->work >= heaviest->work) heaviest = kernel->stages.items[s];
  rt_print(t->text, "  %-14s%s", stage_node(heaviest)->op->name, summary.sources.count ? " " : "");
  print_sources(t->text, &summary);
  rt_print(t->text, "\n");
}

static bool is_same(const void *item, const void *key) { return item == key; }

static void print_rows(table *t, const plan_region *region, double runs) {
  uint64_t hash = rt_hash_word(0, (uintptr_t)region);
  if (rt_table_find(&t->callees, hash, is_same, region)) return;
  (void)rt_table_add(&t->callees, &t->arena, hash, (void *)region);
  for (size_t k = 0; k < region->kernels.count; k++) {
    const plan_kernel *kernel = region->kernels.items[k];
    const plan_node *first = kernel->stages.items[0]->node;
    if (has_own_work(kernel)) print_row(t, kernel, runs);
    for (size_t r = 0; !has_own_work(kernel) && r < first->region_count; r++)
      print_rows(t, first->regions[r], runs * first->trips);
  }
}

static void attempt(table *t) {
  if (setjmp(t->escape))
    t->text->failed = true;
  else
    print_rows(t, t->plan->main, 1);
}

void print_kernel_table(rt_text *text, const lower_plan *plan, const int64_t *sizes) {
  table t = {text, plan, sizes, .arena.escape = &t.escape};
  rt_print(text, "  %6s %6s  %5s %6s  %6s   %-14s %s\n", "number", "runs", "lanes", "bytes",
           "flops", "heaviest op", "source");
  attempt(&t);
  rt_arena_release(&t.arena);
}
