/* Matrix products through CBLAS. frit's threads each take blocks of the result, so BLAS's own,
 * which spin for milliseconds after every call, never wake. */
#include "runtime/library/typed.h"

#include <string.h>

/* Blocks are multiples of this, which suits every BLAS kernel's tile. */
enum { BLOCK_UNIT = 16 };

/* The elements of row i, column j lie at data + (i * row_step + j * column_step). */
typedef struct operand {
  const char *data;
  int64_t row_step, column_step;
  enum CBLAS_TRANSPOSE transposed;
  int stride;
} operand;

typedef struct product {
  frit_type type;
  int blas_threads;
  int64_t m, n, k;
  operand a, b;
  char *c;
  int64_t block_rows, block_columns;
} product;

/* y = matrix x, for a matrix of `rows` by `columns` and dense vectors. */
static void multiply_vector(const product *p, int rows, int columns, bool transposed,
                            const void *matrix, int stride, const void *x, void *y) {
#define GEMV(SCALAR)                                                                               \
  CblasRowMajor, transposed ? CblasTrans : CblasNoTrans, transposed ? columns : rows,              \
      transposed ? rows : columns, SCALAR(1), matrix, stride, x, 1, SCALAR(0), y, 1
  CBLAS(p, gemv, GEMV);
}

/* With a transposed matrix, OpenBLAS adds each term to its result in turn, and a long sum drifts.
 * So the terms go in blocks, a stretch of the results at a time. */
static void multiply_in_blocks(const product *p, int rows, int columns, const char *matrix,
                               int stride, const char *x, char *y) {
  enum { TERMS = 512, STRETCH = 2048 };
  union {
    float singles[STRETCH];
    double doubles[STRETCH];
  } part;
  int64_t size = (int64_t)frit_type_size(p->type);
  memset(y, 0, (size_t)(rows * size));
  for (int64_t row = 0; row < rows; row += STRETCH)
    for (int64_t term = 0; term < columns; term += TERMS) {
      int count = (int)MIN(STRETCH, rows - row);
      multiply_vector(p, count, (int)MIN(TERMS, columns - term), true,
                      matrix + (term * stride + row) * size, stride, x + term * size, &part);
      for (int i = 0; p->type == FRIT_F32 && i < count; i++)
        ((float *)y)[row + i] += part.singles[i];
      for (int i = 0; p->type == FRIT_F64 && i < count; i++)
        ((double *)y)[row + i] += part.doubles[i];
    }
}

static void multiply_real_vector(const product *p, int rows, bool transposed, const void *matrix,
                                 int stride, const void *x, void *y) {
  enum { LONG_SUM = 1024 };
  if (transposed && p->k > LONG_SUM)
    multiply_in_blocks(p, rows, (int)p->k, matrix, stride, x, y);
  else
    multiply_vector(p, rows, (int)p->k, transposed, matrix, stride, x, y);
}

static void multiply_block(const product *p, int rows, int columns, const void *a, const void *b,
                           void *c) {
  int k = (int)p->k;
  /* OpenBLAS 0.3.21's complex gemv reads one element past its vector, which may be unmapped. */
  bool is_real = p->type == FRIT_F32 || p->type == FRIT_F64;
  if (is_real && p->n == 1) {
    multiply_real_vector(p, rows, p->a.transposed == CblasTrans, a, p->a.stride, b, c);
  } else if (is_real && p->m == 1) {
    multiply_real_vector(p, columns, p->b.transposed != CblasTrans, b, p->b.stride, a, c);
  } else {
#define GEMM(SCALAR)                                                                               \
  CblasRowMajor, p->a.transposed, p->b.transposed, rows, columns, k, SCALAR(1), a, p->a.stride, b, \
      p->b.stride, SCALAR(0), c, (int)p->n
    CBLAS(p, gemm, GEMM);
  }
}

static void multiply_blocks(const void *context, int64_t begin, int64_t end, int64_t worker) {
  (void)worker;
  const product *p = context;
  int64_t size = (int64_t)frit_type_size(p->type);
  int64_t down = howmany(p->m, p->block_rows), across = howmany(p->n, p->block_columns);
  for (int64_t block = begin; block < end; block++) {
    int64_t item = block / across / down;
    int64_t row = block / across % down * p->block_rows, column = block % across * p->block_columns;
    multiply_block(p, (int)MIN(p->block_rows, p->m - row),
                   (int)MIN(p->block_columns, p->n - column),
                   p->a.data + (item * p->m * p->k + row * p->a.row_step) * size,
                   p->b.data + (item * p->k * p->n + column * p->b.column_step) * size,
                   p->c + ((item * p->m + row) * p->n + column) * size);
  }
}

/* Cuts each product into `count` blocks, as nearly square as can be: every block packs its own
 * rows of a and columns of b. */
static void choose_blocks(product *p, int64_t count) {
  int64_t best = 1;
  for (int64_t down = 2; down <= count; down++)
    if (count % down == 0 &&
        p->m / down + p->n / (count / down) <= p->m / best + p->n / (count / best))
      best = down;
  p->block_rows = roundup(howmany(p->m, best), BLOCK_UNIT);
  p->block_columns = roundup(howmany(p->n, count / best), BLOCK_UNIT);
}

static operand operand_of(const void *data, int64_t rows, int64_t columns, bool transposed) {
  if (transposed) return (operand){data, 1, rows, CblasTrans, (int)rows};
  return (operand){data, columns, 1, CblasNoTrans, (int)columns};
}

static int64_t greatest_common_divisor(int64_t a, int64_t b) {
  return b ? greatest_common_divisor(b, a % b) : a;
}

void rt_matmul(const rt_services *services, int blas_threads, const rt_library_call *call,
               void *const *buffers) {
  product p = {.type = (frit_type)call->type,
               .blas_threads = blas_threads,
               .m = call->m,
               .n = call->n,
               .k = call->k,
               .a = operand_of(buffers[0], call->m, call->k, call->flags & RT_TRANSPOSE_A),
               .b = operand_of(buffers[1], call->k, call->n, call->flags & RT_TRANSPOSE_B),
               .c = buffers[2]};
  if (!p.m || !p.n) return;
  if (!p.k) {
    memset(p.c, 0, (size_t)(call->batch * p.m * p.n) * frit_type_size(p.type));
    return;
  }
  /* A thin product runs at the speed of memory, as if it were a few columns wider. */
  double work = (double)MAX(p.m, 8) * (double)MAX(p.n, 8) * (double)p.k;
  int64_t workers = services->workers, blocks = 1;
  if (call->batch < 4 * workers) blocks = workers / greatest_common_divisor(workers, call->batch);
  choose_blocks(&p, (int64_t)MAX(1, MIN((double)blocks, work / RT_WORK_PER_THREAD)));
  blocks = howmany(p.m, p.block_rows) * howmany(p.n, p.block_columns);
  rt_parallel(services, multiply_blocks, &p, call->batch * blocks,
              (int64_t)(RT_WORK_PER_THREAD * (double)blocks / work));
}
