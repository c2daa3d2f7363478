/* How executables use the host: options for devices, threads and custom calls.
 *
 * This header, run.h, dlpack.h, profile.h, error.h and allocator.h are all of libfrit-runtime. It
 * runs ahead-of-time code and needs no LLVM. libfrit includes all of it. */
#ifndef FRIT_RUNTIME_H
#define FRIT_RUNTIME_H

#include <frit/error.h>

FRIT_BEGIN_DECLS

/* The library's version, as "major.minor.patch". */
FRIT_API const char *frit_version(void);

/* Choices for compiling and running; compile.h has more setters. Wherever options are taken, NULL
 * means the defaults. Setters copy what they are given. As in a builder, the first mistake sticks,
 * and the call that takes the options reports it. Executables keep no reference to them. */
typedef struct frit_options frit_options;

/* The defaults. Never NULL: without memory, the options hold that error. */
FRIT_API frit_options *frit_options_new(void);

/* NULL is allowed. */
FRIT_API void frit_options_free(frit_options *options);

/* Devices */

/* Where kernels run: "cpu" (the default, also NULL), or an NVIDIA GPU as "cuda" or "cuda:N". Code
 * for those runs on sm_80 and later. An architecture such as "sm_90" is "cuda" with code for that
 * one and later. Dumps and ahead-of-time output need no GPU. Code that is loaded stays on the kind
 * of device that it was compiled for, and takes only the N from here. */
FRIT_API void frit_options_set_device(frit_options *options, const char *device);

/* Threads */

#define FRIT_MAX_THREADS 1024

/* The most threads that one call uses, the caller's included. The default, 0, is the number of
 * CPUs that the thread making the executable may run on, or the cgroup's CPU quota if that is
 * less. With 1, frit starts no thread and gives BLAS's threads no work. */
FRIT_API void frit_options_set_threads(frit_options *options, int count);

/* OpenBLAS has one thread count for the whole process. By default frit sets it around its own
 * calls, and restores it. With `keep`, frit never touches it, and calls BLAS from one thread. */
FRIT_API void frit_options_set_keep_blas_threads(frit_options *options, bool keep);

typedef void frit_task_fn(void *task, size_t index);

/* Calls run(task, i) once for each i below `count`, in any order and on any threads, and returns
 * when all have returned. `count` is at most the thread count. Tasks never wait for each other. */
typedef void frit_parallel_for_fn(void *context, size_t count, frit_task_fn *run, void *task);

/* Runs parallel work on the host's threads. frit then starts none, and gives BLAS's no work. NULL
 * restores frit's own pool. */
FRIT_API void frit_options_set_parallel_for(frit_options *options,
                                            frit_parallel_for_fn *parallel_for, void *context);

/* Lets a signal handler or another thread end a long run. While `*flag` is not 0, a run that is in
 * a loop soon fails with FRIT_ERROR_INTERRUPTED, and leaves its results unfinished. Only code that
 * was compiled with a flag looks at one. `flag` must outlive the executable; NULL is the default.
 */
FRIT_API void frit_options_set_interrupt_flag(frit_options *options, const volatile int *flag);

/* Custom calls */

/* A dense, row-major array. Every extent is a number, never a run-time dimension. */
typedef struct frit_buffer {
  void *data;
  frit_shape shape;
} frit_buffer;

/* One custom call in progress, valid until its handler returns. */
typedef struct frit_invocation {
  const char *target, *config; /* as recorded */
  const frit_buffer *operands; /* to be read only */
  size_t operand_count;
  const frit_buffer *results; /* to be filled in */
  size_t result_count;
} frit_invocation;

/* A handler runs on the thread that called frit_run. Returning false ends that run with
 * FRIT_ERROR_CUSTOM_CALL. */
typedef bool frit_custom_call_fn(void *context, const frit_invocation *invocation);

/* Gives the reason why a handler fails, and returns false for it to return. */
FRIT_API bool frit_invocation_fail(const frit_invocation *invocation, const char *message);

/* Sets or replaces the handler of the custom calls to `target`. Making an executable fails if a
 * target has none. `context` must outlive the executable. */
FRIT_API void frit_options_set_custom_call(frit_options *options, const char *target,
                                           frit_custom_call_fn *handler, void *context);

/* The target of frit_debug_print. A handler for it gets the format as `config`. */
#define FRIT_PRINT_TARGET "frit_print"

/* Ahead-of-time code */

/* The contents of an object file from frit_compile_ahead. */
typedef struct frit_object frit_object;

/* An executable that runs linked-in code: pass the NAME_object that its header declares. Only the
 * options of this header apply. Fails if this CPU lacks a feature that the code uses. */
FRIT_API frit_executable *frit_load_object(const frit_object *object, const frit_options *options,
                                           frit_error **error);

FRIT_END_DECLS

#endif
