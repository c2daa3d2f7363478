/* The contract between compiled code and the runtime. Saved and ahead-of-time code depend on it:
 * add only at the end of a struct or an enum, or else raise RT_ABI_VERSION.
 *
 * An object defines an rt_entry_fn NAME_run and an rt_scratch_fn NAME_scratch. It refers to
 * nothing else but the C library, the compiler's support library and SLEEF. */
#ifndef FRIT_RUNTIME_ABI_H
#define FRIT_RUNTIME_ABI_H

#include <stdint.h>

enum { RT_ABI_VERSION = 1, RT_SCRATCH_ALIGNMENT = 64, RT_INTERRUPTED = 2 };

/* An object has this version if an earlier runtime would run it wrongly, so that it is refused: one
 * with kernels for a GPU, with formulas or conditions in its sizes, with strides, or profiled. */
enum { RT_LATEST_ABI_VERSION = 2 };

typedef struct rt_services rt_services;

/* Returns 0, RT_INTERRUPTED, or what a failed service returned. `dims` holds the run-time
 * dimensions. No result overlaps another, nor an argument unless the signature allows it. */
typedef int32_t rt_entry_fn(const void *const *args, void *const *results, const int64_t *dims,
                            void *scratch, const rt_services *services);

/* The bytes of scratch that a call needs. It saturates at INT64_MAX. */
typedef int64_t rt_scratch_fn(const int64_t *dims, int64_t workers);

/* For a function that calls compiled code. Clang's UBSan would look for a signature in the bytes
 * before the callee, which may be the first of its pages. */
#ifdef __clang__
#define RT_CALLS_COMPILED __attribute__((no_sanitize("function")))
#else
#define RT_CALLS_COMPILED
#endif

/* Does items [begin, end) of a kernel. No two calls that overlap in time share a `worker`. */
typedef void rt_kernel_fn(const void *context, int64_t begin, int64_t end, int64_t worker);

/* Buffers are dense, row-major, and batched along a leading axis. k is min(m, n) unless given.
 * Each routine means what the IR op of that name means. */
typedef enum rt_routine {
  RT_MATMUL,              /* a[m,k], b[k,n] -> c[m,n] */
  RT_QR,                  /* a[m,n] -> packed[m,n], taus[k] */
  RT_HOUSEHOLDER_PRODUCT, /* packed[m,n], taus[k] -> q[m,n] */
  RT_LU,                  /* a[m,n] -> packed[m,n], pivots[k], permutation[m] */
  RT_CHOLESKY,            /* a[n,n] -> l[n,n] */
  RT_SUBSTITUTE,          /* a[m,m], b[m,n] -> x[m,n] */
  RT_EIGH,                /* a[n,n] -> values[n], and with RT_VECTORS vectors[n,n] */
  RT_SVD                  /* a[m,n] -> values[k], and with RT_VECTORS u, vh */
} rt_routine;

typedef enum rt_flag {
  RT_TRANSPOSE_A = 1, /* matmul: a is stored as [k,m] */
  RT_TRANSPOSE_B = 2, /* matmul: b is stored as [n,k] */
  RT_LOWER = 4,
  RT_UNIT_DIAGONAL = 8,
  RT_VECTORS = 16,
  RT_FULL_MATRICES = 32
} rt_flag;

/* A call of BLAS or LAPACK on f32, f64, c64 or c128. m, n and k may be 0. */
typedef struct rt_library_call {
  int64_t routine, type, flags;
  int64_t batch, m, n, k;
} rt_library_call;

/* An operand or result of a custom call. */
typedef struct rt_array {
  void *data;
  int64_t type, rank;
  const int64_t *dims;
} rt_array;

/* A kernel on a GPU is named by its number. Its parameters are 64-bit words, which start with the
 * range of items that its grid covers. */
#define RT_KERNEL_NAME "kernel%zu"
enum { RT_FIRST_ITEM, RT_END_ITEM };

typedef struct rt_launch {
  int64_t kernel, word_count, items;
  int64_t item_threads, shared_bytes; /* that each item has */
  int64_t block_items, grid_items;    /* the most in one block, and in one grid */
} rt_launch;

struct rt_services {
  /* At least 1, and above every `worker` that a kernel is given. */
  int64_t workers;

  /* Covers [0, count) with calls of `kernel`, and returns when all are done. It is not worth
   * handing another thread fewer than `grain` items. Kernels never call it. */
  void (*parallel)(const rt_services *services, rt_kernel_fn *kernel, const void *context,
                   int64_t count, int64_t grain);

  /* `buffers` lists the operands, then the results. `workspace` holds min(batch, workers) blocks
   * of rt_library_workspace(call) bytes. */
  int32_t (*library)(const rt_services *services, const rt_library_call *call, void *const *buffers,
                     void *workspace);

  /* `arrays` lists the operands, then the results. */
  int32_t (*custom)(const rt_services *services, const char *target, const char *config,
                    const rt_array *arrays, int64_t operand_count, int64_t result_count);

  /* While this is not 0, code that was compiled to look at it returns RT_INTERRUPTED. */
  const volatile int *interrupt;

  /* The rest is for code with kernels on a GPU, whose arrays and scratch are in that one's memory.
   * Each function queues its work, and only `fetch` waits. `launch` sets the range in `words`. */
  int32_t (*launch)(const rt_services *services, const rt_launch *launch, int64_t *words);
  int32_t (*copy)(const rt_services *services, void *to, const void *from, int64_t bytes);
  int32_t (*fetch)(const rt_services *services, void *to_host, const void *from, int64_t bytes);
  const char *constants, *host_constants; /* those of the signature */

  /* Code that is profiled calls this before each kernel with a NULL `name`, and again after it. The
   * strings are constants, and the address of `name` stands for the kernel. */
  void (*lap)(const rt_services *services, const char *name, const char *sources, double bytes,
              double flops);
};

/* The workspace for one matrix of the batch, a multiple of RT_SCRATCH_ALIGNMENT. It depends on
 * neither the batch nor the LAPACK in use, and is 0 for a matmul. */
int64_t rt_library_workspace(const rt_library_call *call);

/* At least that, for any m and n, as a * m * n + b * m + c * n + d. Compiled code holds these. */
typedef struct rt_workspace_bound {
  int64_t per_element, per_row, per_column, fixed;
} rt_workspace_bound;
rt_workspace_bound rt_library_workspace_bound(const rt_library_call *call);

#endif
