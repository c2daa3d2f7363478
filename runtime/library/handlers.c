/* Factorisations that only LAPACK runs: eig, schur, hessenberg, tridiagonal and pivoted QR. They
 * are custom calls whose handlers are built in. Leading axes are a batch, which threads share. */
#include "runtime/error.h"
#include "runtime/library/typed.h"

#include <math.h>
#include <string.h>

enum { MOST_ARRAYS = 5, BLOCK = 64 };

/* One matrix, in `p.matrix` in column-major order, with its other arrays and room to work in. */
typedef struct task {
  rt_problem p;
  const char *config;
  char *arrays[MOST_ARRAYS]; /* the operands, then the results */
  char *square, *vectors;    /* room for another matrix, and for two vectors */
} task;

static void store(const task *t, const void *from, void *to) {
  const rt_problem *p = &t->p;
  rt_transpose(p->services, &(rt_transposition){p->type, p->n, p->m, from, p->m, to, p->n});
}

static void set_number(const rt_problem *p, void *array, int64_t i, double number) {
  if (rt_is_single(p->type))
    ((float *)array)[i] = (float)number;
  else
    ((double *)array)[i] = number;
}

/* For a real matrix, LAPACK stores a conjugate pair of vectors as the two parts of the first. */
static void store_real_vectors(const task *t, const void *imaginary, void *to) {
  const rt_problem *p = &t->p;
  int64_t n = p->n;
  for (int64_t j = 0; j < n; j++) {
    double side = number_at(p, imaginary, j);
    int64_t first = side < 0 ? j - 1 : j;
    for (int64_t i = 0; i < n; i++) {
      double part = side == 0 ? 0 : number_at(p, t->square, (first + 1) * n + i);
      set_number(p, to, 2 * (i * n + j), number_at(p, t->square, first * n + i));
      set_number(p, to, 2 * (i * n + j) + 1, side < 0 ? -part : part);
    }
  }
}

/* `config` is "left", "right" or, for no vectors, empty. */
static bool eig(const task *t) {
  const rt_problem *p = &t->p;
  const char *left = *t->config == 'l' ? "V" : "N", *right = *t->config == 'r' ? "V" : "N";
  char *imaginary = t->vectors + bytes_of(p, 1, p->n);
  int info = 0;
#define GEEV_VECTORS t->square, &p->n, t->square, &p->n, p->work, &p->work_count
  if (rt_is_complex(p->type)) {
    LAPACK(p, complex_geev, left, right, &p->n, p->matrix, &p->n, t->arrays[1], GEEV_VECTORS,
           p->real_work, &info, 1, 1);
    if (*t->config) store(t, t->square, t->arrays[2]);
    return info == 0;
  }
  LAPACK(p, real_geev, left, right, &p->n, p->matrix, &p->n, t->vectors, imaginary, GEEV_VECTORS,
         &info, 1, 1);
  if (info) return false;
  for (int64_t i = 0; i < p->n; i++) {
    set_number(p, t->arrays[1], 2 * i, number_at(p, t->vectors, i));
    set_number(p, t->arrays[1], 2 * i + 1, number_at(p, imaginary, i));
  }
  if (*t->config) store_real_vectors(t, imaginary, t->arrays[2]);
  return true;
}

static bool schur(const task *t) {
  const rt_problem *p = &t->p;
  int sorted = 0, info = 0;
#define GEES "V", "N", NULL, &p->n, p->matrix, &p->n, &sorted, t->vectors
#define GEES_VECTORS t->square, &p->n, p->work, &p->work_count
  if (rt_is_complex(p->type))
    LAPACK(p, complex_gees, GEES, GEES_VECTORS, p->real_work, NULL, &info, 1, 1);
  else
    LAPACK(p, real_gees, GEES, t->vectors + bytes_of(p, 1, p->n), GEES_VECTORS, NULL, &info, 1, 1);
  store(t, p->matrix, t->arrays[1]);
  store(t, t->square, t->arrays[2]);
  return info == 0;
}

static bool hessenberg(const task *t) {
  const rt_problem *p = &t->p;
  int first = 1, info = 0;
  LAPACK(p, gehrd, &p->n, &first, &p->n, p->matrix, &p->n, t->arrays[2], p->work, &p->work_count,
         &info);
  store(t, p->matrix, t->arrays[1]);
  return true;
}

/* `config` is "lower" or "upper". */
static bool tridiagonal(const task *t) {
  const rt_problem *p = &t->p;
  int info = 0;
  LAPACK(p, sytrd, *t->config == 'l' ? "L" : "U", &p->n, p->matrix, &p->n, t->arrays[2],
         t->arrays[3], t->arrays[4], p->work, &p->work_count, &info, 1);
  store(t, p->matrix, t->arrays[1]);
  return true;
}

/* The second operand is not 0 for the columns that must come first. Pivots count from 1. */
static bool pivoted_qr(const task *t) {
  const rt_problem *p = &t->p;
  int info = 0;
  int *pivots = memcpy(t->arrays[4], t->arrays[1], (size_t)p->n * sizeof(int));
#define GEQP3 &p->m, &p->n, p->matrix, &p->m, pivots, t->arrays[3], p->work, &p->work_count
  if (rt_is_complex(p->type))
    LAPACK(p, complex_geqp3, GEQP3, p->real_work, &info);
  else
    LAPACK(p, real_geqp3, GEQP3, &info);
  store(t, p->matrix, t->arrays[2]);
  return true;
}

/* `arrays` has two letters for each. The first is its type: the matrix's own, real, complex or i32.
 * The second is its length: that of the whole matrix, n, n - 1 or min(m, n). */
typedef struct routine {
  bool (*run)(const task *t); /* false if it does not converge */
  const char *arrays;
  size_t operands;
  bool iterates; /* and so may not end on a matrix that is not finite */
} routine;

typedef struct batch {
  routine routine;
  const frit_invocation *call;
  rt_problem problem;
  int64_t lengths[MOST_ARRAYS];
  char *workspace;
  size_t square_bytes, work_bytes;
} batch;

static frit_buffer array_of(const frit_invocation *call, size_t i) {
  return i < call->operand_count ? call->operands[i] : call->results[i - call->operand_count];
}

static int64_t element_count(frit_dims dims, size_t end) {
  int64_t count = 1;
  for (size_t i = 0; i < end; i++) count *= dims.items[i];
  return count;
}

static frit_type type_for(char letter, frit_type own) {
  if (letter == 'r') return rt_is_single(own) ? FRIT_F32 : FRIT_F64;
  if (letter == 'c') return rt_is_single(own) ? FRIT_C64 : FRIT_C128;
  return letter == 'i' ? FRIT_I32 : own;
}

static int64_t length_for(char letter, int64_t m, int64_t n) {
  if (letter == 'w') return m * n;
  return letter == 'k' ? MIN(m, n) : MAX(n - (letter == '-'), 0);
}

/* Gives the size of the batch, or -1 unless the arrays are as the routine needs. */
static int64_t measure(batch *all) {
  enum { LONGEST_SIDE = 1 << 23 }; /* whose work array LAPACK can count in 32 bits */
  const frit_invocation *call = all->call;
  const char *letters = all->routine.arrays;
  size_t count = call->operand_count + call->result_count;
  if (call->operand_count != all->routine.operands || 2 * count != strlen(letters)) return -1;
  frit_shape a = call->operands->shape;
  size_t rank = a.dims.count;
  if (rank < 2 || !(a.type == FRIT_F32 || a.type == FRIT_F64 || rt_is_complex(a.type))) return -1;
  int64_t m = a.dims.items[rank - 2], n = a.dims.items[rank - 1];
  int64_t matrices = element_count(a.dims, rank - 2);
  if ((m != n && !strchr(letters, 'k')) || m > INT32_MAX || n > LONGEST_SIDE) return -1;
  for (size_t i = 0; i < count; i++) {
    frit_shape shape = array_of(call, i).shape;
    all->lengths[i] = length_for(letters[2 * i + 1], m, n);
    if (shape.type != type_for(letters[2 * i], a.type) ||
        element_count(shape.dims, shape.dims.count) != matrices * all->lengths[i])
      return -1;
  }
  all->problem = (rt_problem){.type = a.type, .m = (int)m, .n = (int)n, .services = &rt_one_thread};
  return matrices;
}

static bool is_finite_matrix(const rt_problem *p) {
  bool finite = true;
  for (int64_t i = 0; i < parts(p) * p->m * p->n; i++)
    finite &= isfinite(number_at(p, p->matrix, i)) != 0;
  return finite;
}

static void fill_results_with_nan(const batch *all, const task *t) {
  for (size_t i = 0; i < all->call->result_count; i++) {
    size_t at = all->call->operand_count + i;
    int64_t numbers = all->lengths[at] * (1 + rt_is_complex(all->call->results[i].shape.type));
    for (int64_t k = 0; k < numbers; k++) set_number(&t->p, t->arrays[at], k, NAN);
  }
}

static size_t worker_bytes(const batch *all) { return 2 * all->square_bytes + 3 * all->work_bytes; }

static void run_range(const void *context, int64_t begin, int64_t end, int64_t worker) {
  const batch *all = context;
  char *room = all->workspace + (size_t)worker * worker_bytes(all);
  task t = {all->problem, all->call->config, .square = room + all->square_bytes,
            .vectors = room + 2 * all->square_bytes};
  rt_problem *p = &t.p;
  p->matrix = room;
  p->work = t.vectors + all->work_bytes;
  p->real_work = t.vectors + 2 * all->work_bytes;
  for (int64_t item = begin; item < end; item++) {
    for (size_t i = 0; i < all->call->operand_count + all->call->result_count; i++) {
      frit_buffer array = array_of(all->call, i);
      size_t bytes = (size_t)all->lengths[i] * frit_type_size(array.shape.type);
      t.arrays[i] = bytes ? (char *)array.data + (size_t)item * bytes : t.vectors;
    }
    rt_transpose(p->services,
                 &(rt_transposition){p->type, p->m, p->n, t.arrays[0], p->n, p->matrix, p->m});
    if ((all->routine.iterates && !is_finite_matrix(p)) || !all->routine.run(&t))
      fill_results_with_nan(all, &t);
  }
}

static void run_batch(const rt_run *run, batch *all, int64_t count, int64_t grain) {
  if (run->threading->keep_blas_threads) {
    run_range(all, 0, count, 0);
    return;
  }
  all->problem.blas_threads = rt_blas_enter(1);
  rt_parallel(&run->services, run_range, all, count, grain);
  rt_blas_leave(all->problem.blas_threads);
}

/* Pivots of a matrix with no rows. */
static void number_columns(const batch *all, int64_t count) {
  frit_buffer last = all->call->results[all->call->result_count - 1];
  for (int64_t i = 0; last.shape.type == FRIT_I32 && i < count * all->problem.n; i++)
    ((int32_t *)last.data)[i] = (int32_t)(i % all->problem.n + 1);
}

static bool handle(routine r, const frit_invocation *call) {
  const rt_run *run = rt_run_of_invocation(call);
  batch all = {.routine = r, .call = call};
  rt_problem *p = &all.problem;
  int64_t count = measure(&all);
  if (count < 0)
    return frit_invocation_fail(call, "its arrays do not have the shapes that it takes");
  if (!count || !p->m || !p->n) {
    number_columns(&all, count);
    return true;
  }
  if (!rt_openblas_check(run->error)) return false;
  p->work_count = (2 * BLOCK + 2) * (p->n + BLOCK);
  /* OpenBLAS may read an element past the end of a vector. */
  all.square_bytes = roundup(bytes_of(p, p->m, p->n) + bytes_of(p, 1, p->m), RT_CACHE_LINE);
  all.work_bytes = roundup(bytes_of(p, 1, p->work_count), RT_CACHE_LINE);
  int64_t grain = (int64_t)fmax(RT_WORK_PER_THREAD / 256 / p->m / p->n / MIN(p->m, p->n), 1);
  int64_t workers = MAX(MIN(run->services.workers, count / grain), 1);
  all.workspace = rt_allocate((size_t)workers * worker_bytes(&all));
  if (!all.workspace) return rt_fail_memory(run->error);
  run_batch(run, &all, count, grain);
  rt_release(all.workspace);
  return true;
}

#define HANDLER(name, ...)                                                                         \
  bool rt_handle_##name(void *context, const frit_invocation *call) {                              \
    (void)context;                                                                                 \
    return handle((routine){name, __VA_ARGS__}, call);                                             \
  }

HANDLER(eig, *call->config ? "owcncw" : "owcn", 1, true)
HANDLER(schur, "owowow", 1, true)
HANDLER(hessenberg, "owowo-", 1, false)
HANDLER(tridiagonal, "owowrnr-o-", 1, false)
HANDLER(pivoted_qr, "owinowokin", 2, false)
