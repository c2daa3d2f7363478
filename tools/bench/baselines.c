/* What the machine can do without frit, on all its CPUs. Prints one number. Run it with
 * OPENBLAS_NUM_THREADS=1.
 *
 *     baselines gflops                              the peak rate of f32 FMA
 *     baselines move BYTES                          ms to read them, or to copy half if faster
 *     baselines slogdet|solve f32|f64 ORDER BATCH   ms for a loop of LAPACKE calls
 */
#include <lapacke.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { HUGE_PAGE = 2 << 20, CHUNKS = 256, FMA_CHAINS = 12, FMA_STEPS = 10000, MOST_ORDER = 512 };

typedef struct job {
  char *source, *rhs, *target;
  long size, order; /* bytes to copy, or matrices and their order */
} job;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return 1e3 * (double)time.tv_sec + 1e-6 * (double)time.tv_nsec;
}

/* The time that this `share` of the samples beat. */
static double sampled_ms(void (*run)(const job *), const job *j, double share) {
  enum { FEWEST = 5, MOST = 1000, ENOUGH_MS = 250 };
  double sorted[MOST] = {0}, total = 0;
  int count = 0;
  for (run(j); count < FEWEST || (count < MOST && total < ENOUGH_MS); count++) {
    double start = now();
    run(j);
    double sample = now() - start;
    total += sample;
    int place = count;
    for (; place > 0 && sorted[place - 1] > sample; place--) sorted[place] = sorted[place - 1];
    sorted[place] = sample;
  }
  return sorted[(int)(count * share)];
}

static double median_ms(void (*run)(const job *), const job *j) { return sampled_ms(run, j, 0.5); }

/* A limit is the best that the machine does, not what it does while others share it. */
static double least_ms(void (*run)(const job *), const job *j) { return sampled_ms(run, j, 0); }

/* The process ends after one measurement, so nothing is freed. */
static char *allocate(size_t bytes) {
  char *block =
      mmap(NULL, bytes + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
  if (block == MAP_FAILED) {
    perror("baselines");
    exit(EXIT_FAILURE);
  }
  madvise(block, bytes + HUGE_PAGE, MADV_HUGEPAGE);
  return memset(block, 1, bytes + HUGE_PAGE);
}

/* Whole cache lines, so a small copy is rounded up. */
static long chunk_bytes(const job *j) { return (j->size / CHUNKS / 64 + 1) * 64; }

static void copy_through_cache(const job *j) {
  long chunk = chunk_bytes(j);
#pragma omp parallel for
  for (long at = 0; at < j->size; at += chunk) memcpy(j->target + at, j->source + at, chunk);
}

static void copy_past_cache(const job *j) {
#ifdef __SSE2__
  __m128i *target = (__m128i *)j->target;
  const __m128i *source = (const __m128i *)j->source;
  long count = j->size / (long)sizeof *source;
#pragma omp parallel for
  for (long i = 0; i < count; i++) _mm_stream_si128(target + i, source[i]);
#else
  copy_through_cache(j);
#endif
}

#if defined __AVX512F__
typedef float vector __attribute__((vector_size(64)));
#elif defined __AVX__
typedef float vector __attribute__((vector_size(32)));
#else
typedef float vector __attribute__((vector_size(16)));
#endif

static void read_all(const job *j) {
  long count = j->size / CHUNKS / (long)sizeof(vector) / 4 * 4;
#pragma omp parallel for
  for (int chunk = 0; chunk < CHUNKS; chunk++) {
    const vector *source = (const vector *)j->source + chunk * count;
    vector sums[4] = {0};
    for (long i = 0; i < count; i += 4)
      for (int k = 0; k < 4; k++) sums[k] += source[i + k];
    ((vector *)j->target)[chunk] = sums[0] + sums[1] + sums[2] + sums[3];
  }
}

/* Enough independent chains to hide the latency, and few enough to stay in registers. */
static void multiply_and_add(const job *j) {
#pragma omp parallel for
  for (int chunk = 0; chunk < CHUNKS; chunk++) {
    vector chains[FMA_CHAINS], *sum = (vector *)j->target + chunk;
    for (int c = 0; c < FMA_CHAINS; c++) chains[c] = sum[c * CHUNKS] + (float)c;
    for (int step = 0; step < FMA_STEPS; step++)
#pragma GCC unroll 12
      for (int c = 0; c < FMA_CHAINS; c++) chains[c] = chains[c] * 0.999F + 1;
    for (int c = 0; c < FMA_CHAINS; c++) sum[c * CHUNKS] = chains[c];
  }
}

/* To LAPACK a row-major matrix is its transpose, which has the same determinant. */
#define DEFINE_LAPACKE_LOOPS(T, prefix, logarithm, magnitude)                                      \
  static void factor_##T(const job *j, long index, T *lu, lapack_int *pivots) {                    \
    lapack_int n = (lapack_int)j->order;                                                           \
    memcpy(lu, (T *)j->source + index * n * n, sizeof(T) * n * n);                                 \
    LAPACKE_##prefix##getrf_work(LAPACK_COL_MAJOR, n, n, lu, n, pivots);                           \
  }                                                                                                \
  static void slogdet_##T(const job *j) {                                                          \
    _Pragma("omp parallel for") for (long i = 0; i < j->size; i++) {                               \
      T lu[MOST_ORDER * MOST_ORDER], sign = 1, sum = 0;                                            \
      lapack_int pivots[MOST_ORDER];                                                               \
      factor_##T(j, i, lu, pivots);                                                                \
      for (long k = 0; k < j->order; k++) {                                                        \
        T pivot = lu[k * (j->order + 1)];                                                          \
        sign = (pivot < 0) == (pivots[k] != k + 1) ? sign : -sign;                                 \
        sum += logarithm(magnitude(pivot));                                                        \
      }                                                                                            \
      ((T *)j->target)[i] = sign;                                                                  \
      ((T *)j->target)[j->size + i] = sum;                                                         \
    }                                                                                              \
  }                                                                                                \
  static void solve_##T(const job *j) {                                                            \
    _Pragma("omp parallel for") for (long i = 0; i < j->size; i++) {                               \
      T lu[MOST_ORDER * MOST_ORDER], *x = (T *)j->target + i * j->order;                           \
      lapack_int pivots[MOST_ORDER], n = (lapack_int)j->order;                                     \
      factor_##T(j, i, lu, pivots);                                                                \
      memcpy(x, (T *)j->rhs + i * n, sizeof(T) * n);                                               \
      LAPACKE_##prefix##getrs_work(LAPACK_COL_MAJOR, 'T', n, 1, lu, n, pivots, x, n);              \
    }                                                                                              \
  }                                                                                                \
  static char *random_##T(long count) {                                                            \
    T *values = (T *)allocate(sizeof(T) * count);                                                  \
    for (long i = 0; i < count; i++) values[i] = (T)(2 * drand48() - 1);                           \
    return (char *)values;                                                                         \
  }

DEFINE_LAPACKE_LOOPS(float, s, logf, fabsf)
DEFINE_LAPACKE_LOOPS(double, d, log, fabs)

static double lapacke_ms(bool solve, bool wide, long order, long batch) {
  char *(*fill)(long) = wide ? random_double : random_float;
  job j = {fill(batch * order * order), fill(batch * order), fill(2 * batch * order), batch, order};
  if (solve) return median_ms(wide ? solve_double : solve_float, &j);
  return median_ms(wide ? slogdet_double : slogdet_float, &j);
}

static double move_ms(long bytes) {
  job all = {.source = allocate(bytes), .target = allocate(bytes), .size = bytes}, half = all;
  half.size /= 2;
  return fmin(least_ms(read_all, &all),
              fmin(least_ms(copy_through_cache, &half), least_ms(copy_past_cache, &half)));
}

static double peak_gflops(void) {
  size_t bytes = sizeof(vector) * CHUNKS * FMA_CHAINS;
  job j = {.target = allocate(bytes)};
  return 2e-6 * FMA_STEPS * (double)bytes / sizeof(float) / least_ms(multiply_and_add, &j);
}

int main(int argc, char **argv) {
  long last = strtol(argv[argc - 1], NULL, 10), order = argc == 5 ? strtol(argv[3], NULL, 10) : 0;
  if (argc == 2 && !strcmp(argv[1], "gflops"))
    printf("%g\n", peak_gflops());
  else if (argc == 3 && !strcmp(argv[1], "move") && last >= 0)
    printf("%g\n", move_ms(last));
  else if (order > 0 && order <= MOST_ORDER && last > 0)
    printf("%g\n", lapacke_ms(!strcmp(argv[1], "solve"), !strcmp(argv[2], "f64"), order, last));
  else {
    fputs("baselines: gflops, move BYTES, or slogdet|solve f32|f64 1..512 BATCH\n", stderr);
    return EXIT_FAILURE;
  }
}
