/* LU of one row-major matrix, a panel of columns at a time. Only a panel is transposed for LAPACK,
 * and rows are swapped where they lie. One thread factors the next panel while the others update
 * the rest. The strips do not depend on the number of threads, so neither does the result. */
#include "runtime/library/typed.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { STRIP = 128, SWAP_BYTES = 512 };

typedef struct columns {
  int first, count;
} columns;

typedef struct step {
  const rt_problem *p;
  columns panel, next;
} step;

static char *element(const rt_problem *p, int64_t row, int64_t column) {
  return (char *)p->buffers[1] + bytes_of(p, row, p->n) + bytes_of(p, 1, column);
}

static columns panel_at(const rt_problem *p, int first) {
  return (columns){first, MIN(RT_LU_PANEL, p->k - first)};
}

static bool has_subnormal_pivot(const rt_problem *p, int count) {
  double least = rt_is_single(p->type) ? FLT_MIN : DBL_MIN;
  for (int64_t i = 0; i < count; i++) {
    int64_t at = (i * p->stride + i) * parts(p);
    double size =
        fmax(fabs(number_at(p, p->matrix, at)), fabs(number_at(p, p->matrix, at + parts(p) - 1)));
    if (size > 0 && size < least) return true;
  }
  return false;
}

static void factor_panel(const rt_problem *p, columns panel) {
  int rows = p->m - panel.first, info = 0;
  int32_t *pivots = (int32_t *)p->buffers[2] + panel.first;
  void *corner = element(p, panel.first, panel.first);
  rt_transposition load = {p->type, rows, panel.count, corner, p->n, p->matrix, p->stride};
  rt_transpose(&rt_one_thread, &load);
  LAPACK(p, getrf, &rows, &panel.count, p->matrix, &p->stride, pivots, &info);
  /* OpenBLAS multiplies by a pivot's reciprocal even when that overflows. LAPACK's own divides. */
  if (has_subnormal_pivot(p, panel.count)) {
    rt_transpose(&rt_one_thread, &load);
    LAPACK(p, getrf2, &rows, &panel.count, p->matrix, &p->stride, pivots, &info);
  }
  rt_transpose(&rt_one_thread,
               &(rt_transposition){p->type, panel.count, rows, p->matrix, p->stride, corner, p->n});
  for (int i = 0; i < panel.count; i++) pivots[i] += panel.first - 1;
}

/* Applies the pivots [begin, end) to a strip. */
static void swap_rows(const rt_problem *p, columns strip, int begin, int end) {
  const int32_t *pivots = p->buffers[2];
  size_t bytes = bytes_of(p, 1, strip.count);
  for (int row = begin; row < end; row++) {
    char held[SWAP_BYTES], *a = element(p, row, strip.first),
                           *b = element(p, pivots[row], strip.first);
    for (size_t done = 0; a != b && done < bytes; done += SWAP_BYTES) {
      size_t part = MIN(SWAP_BYTES, bytes - done);
      memcpy(held, a + done, part);
      memcpy(a + done, b + done, part);
      memcpy(b + done, held, part);
    }
  }
}

static void update(const rt_problem *p, columns panel, columns strip) {
  int below = panel.first + panel.count;
  const void *unit_lower = element(p, panel.first, panel.first),
             *multipliers = element(p, below, panel.first);
  void *top = element(p, panel.first, strip.first), *rest = element(p, below, strip.first);
  swap_rows(p, strip, panel.first, below);
#define TRSM(SCALAR)                                                                               \
  CblasRowMajor, CblasLeft, CblasLower, CblasNoTrans, CblasUnit, panel.count, strip.count,         \
      SCALAR(1), unit_lower, p->n, top, p->n
#define GEMM(SCALAR)                                                                               \
  CblasRowMajor, CblasNoTrans, CblasNoTrans, p->m - below, strip.count, panel.count, SCALAR(-1),   \
      multipliers, p->n, top, p->n, SCALAR(1), rest, p->n
  CBLAS(p, trsm, TRSM);
  CBLAS(p, gemm, GEMM);
}

/* Item 0 is the next panel, and the others are the strips to its right. */
static void advance(const void *context, int64_t begin, int64_t end, int64_t worker) {
  (void)worker;
  const step *s = context;
  for (int item = (int)begin; item < end; item++) {
    int first = s->next.first + s->next.count + (item - 1) * STRIP;
    if (item > 0) {
      update(s->p, s->panel, (columns){first, MIN(STRIP, s->p->n - first)});
    } else if (s->next.count) {
      update(s->p, s->panel, s->next);
      factor_panel(s->p, s->next);
    }
  }
}

static void copy_rows(const void *context, int64_t begin, int64_t end, int64_t worker) {
  (void)worker;
  const rt_problem *p = context;
  memcpy(element(p, begin, 0), (const char *)p->buffers[0] + bytes_of(p, begin, p->n),
         bytes_of(p, end - begin, p->n));
}

static void apply_later_pivots(const void *context, int64_t begin, int64_t end, int64_t worker) {
  (void)worker;
  const rt_problem *p = context;
  for (int item = (int)begin; item < end; item++) {
    columns panel = panel_at(p, item * RT_LU_PANEL);
    swap_rows(p, panel, panel.first + panel.count, p->k);
  }
}

void rt_lu(const rt_problem *p) {
  rt_parallel(p->services, copy_rows, p, p->m, RT_LU_PANEL);
  step s = {p, .next = panel_at(p, 0)};
  factor_panel(p, s.next);
  while (s.next.count) {
    s.panel = s.next;
    s.next = panel_at(p, s.panel.first + s.panel.count);
    rt_parallel(p->services, advance, &s, 1 + howmany(p->n - s.next.first - s.next.count, STRIP),
                1);
  }
  rt_parallel(p->services, apply_later_pivots, p, howmany(p->k, RT_LU_PANEL), 1);

  const int32_t *pivots = p->buffers[2];
  int32_t *permutation = p->buffers[3];
  for (int i = 0; i < p->m; i++) permutation[i] = i;
  for (int i = 0; i < p->k; i++) {
    int32_t moved = permutation[i];
    permutation[i] = permutation[pivots[i]];
    permutation[pivots[i]] = moved;
  }
}
