/* Compiling a computation: to run now, to look at, to save, or to link into a program.
 * Any number of threads may compile at once. */
#ifndef FRIT_COMPILE_H
#define FRIT_COMPILE_H

#include <frit/run.h>

FRIT_BEGIN_DECLS

/* Options. runtime.h makes them, and has the setters for devices, threads and custom calls. */

/* On by default. Off, each op is a kernel of its own, with the same vectors and threads. */
FRIT_API void frit_options_set_fusion(frit_options *options, bool fuse);

/* Off by default. On, elementwise multiplies and adds may be contracted, which changes rounding. */
FRIT_API void frit_options_set_fast_math(frit_options *options, bool fast);

/* The CPU to compile for: "native" (the default, also NULL), "x86-64" or "x86-64-v2" (128-bit
 * vectors), "x86-64-v3" (256), "x86-64-v4" (512) or "aarch64" (128). Dumps and ahead-of-time output
 * take any of them. frit_compile refuses one whose code this machine cannot run. */
FRIT_API void frit_options_set_cpu(frit_options *options, const char *cpu);

/* The names that frit_options_set_cpu takes, and NULL after the last. */
FRIT_API const char *frit_cpu_name(size_t index);

/* Whether this machine can run code for `cpu`. */
FRIT_API bool frit_cpu_is_supported(const char *cpu);

/* The path of CUDA's libdevice.10.bc, which code for a GPU needs for the maths functions that frit
 * does not emit itself. With NULL, the default, it is looked for under $CUDA_HOME, /usr/local/cuda
 * and /usr/lib/cuda. */
FRIT_API void frit_options_set_libdevice(frit_options *options, const char *path);

/* Declares that an array is stored with its first axis varying fastest, as in Fortran. Its shape
 * stays as recorded. The kernels read or write it in that order, with no copy. */
FRIT_API void frit_options_set_column_major_parameter(frit_options *options, size_t index);
FRIT_API void frit_options_set_column_major_result(frit_options *options, size_t index);

/* Declares how many bytes apart an array's elements lie along each axis, as in a field of an array
 * of structs, a pitched image, or a block of a larger matrix. A call passes the address of the
 * first element. The kernels work on it where it lies, and write nothing between its elements.
 *
 * A stride is a multiple of the type's alignment, and is not negative. Each FRIT_ANY_STRIDE adds a
 * run-time dimension, those of parameters first, whose size is that stride; frit_run_dlpack takes
 * it from the tensor. Not for a GPU. */
#define FRIT_ANY_STRIDE (-1)
FRIT_API void frit_options_set_parameter_strides(frit_options *options, size_t index,
                                                 frit_dims strides);
FRIT_API void frit_options_set_result_strides(frit_options *options, size_t index,
                                              frit_dims strides);

/* Declares that calls will pass one buffer for a parameter and a result of the same shape. frit_run
 * allows that anyway, but may have to allocate a copy of the argument. With this it never does: the
 * result is computed in place, or where that cannot be, in scratch. Separate buffers still work.
 * Arrays with strides are also computed in place where they can be, but else the copy is made. */
FRIT_API void frit_options_set_in_place(frit_options *options, size_t parameter, size_t result);

/* Tells what size a run-time dimension usually has. The code still takes any size, but gets a
 * version that is tuned for this one. */
FRIT_API void frit_options_set_typical_size(frit_options *options, const char *dimension,
                                            int64_t size);

/* Off by default. On, the code times each kernel, for the functions of profile.h. */
FRIT_API void frit_options_set_profiling(frit_options *options, bool profile);

/* Off by default. On, a run fails at the first op that makes a NaN from operands that have none,
 * and the error names that op and its line. Ops are not fused, so this is slow. */
FRIT_API void frit_options_set_check_nans(frit_options *options, bool check);

/* Keeps compiled code in `directory`, which is created if missing, and reuses it. Processes may
 * share it. It holds machine code, so only trusted users may write there. A cache that cannot be
 * read or written never fails a compile. NULL, the default, turns it off. */
FRIT_API void frit_options_set_cache_directory(frit_options *options, const char *directory);

/* Compiling */

FRIT_API frit_executable *frit_compile(const frit_computation *computation,
                                       const frit_options *options, frit_error **error);

typedef enum frit_phase {
  FRIT_PHASE_OPTIMIZE, /* inlining and simplifying the IR */
  FRIT_PHASE_PLAN,     /* choosing kernels and buffers */
  FRIT_PHASE_EMIT,     /* writing LLVM IR */
  FRIT_PHASE_PASSES,   /* verifying and optimising it */
  FRIT_PHASE_CODEGEN,  /* making machine code */
  FRIT_PHASE_LINK
} frit_phase;

/* A lower-case word, or NULL after the last phase. */
FRIT_API const char *frit_phase_name(frit_phase phase);

/* How long a phase took: 0 if it did not run, as for code that was loaded. */
FRIT_API double frit_executable_phase_seconds(const frit_executable *executable, frit_phase phase);

/* Dumps */

typedef enum frit_stage {
  FRIT_STAGE_BUILT,     /* as recorded, in frit's text */
  FRIT_STAGE_OPTIMIZED, /* primitives only, in frit's text */
  FRIT_STAGE_FUSED,     /* each kernel, its lanes, its scratch, and why fusion stopped */
  FRIT_STAGE_LLVM,      /* optimised LLVM IR */
  FRIT_STAGE_ASM        /* for a GPU, these two have just its kernels: one PTX module */
} frit_stage;

/* "built", "optimized", "fused", "llvm", "asm", or NULL after the last stage. */
FRIT_API const char *frit_stage_name(frit_stage stage);

/* The program at a stage of compiling, as text for frit_text_free. */
FRIT_API char *frit_dump(const frit_computation *computation, const frit_options *options,
                         frit_stage stage, frit_error **error);

/* FRIT_STAGE_FUSED, for just the kernels that would run at these sizes: one for each of
 * frit_computation_dimensions. */
FRIT_API char *frit_dump_sized(const frit_computation *computation, const frit_options *options,
                               frit_dims sizes, frit_error **error);

/* frit_dump as a Graphviz graph, for the stages up to FRIT_STAGE_FUSED. */
FRIT_API char *frit_dump_dot(const frit_computation *computation, const frit_options *options,
                             frit_stage stage, frit_error **error);

/* Files. Each is written whole or not at all. */

/* Saves the machine code, the computation and the options of this header that shaped the code. */
FRIT_API bool frit_save(const frit_executable *executable, const char *path, frit_error **error);

/* Loads what frit_save wrote; only the options of runtime.h apply. A file from another build of
 * frit, or with code that this CPU cannot run, is compiled again. A damaged file is refused, but a
 * forged one is not: trust it as you would a shared library. */
FRIT_API frit_executable *frit_load(const char *path, const frit_options *options,
                                    frit_error **error);

/* Writes PATH.o and PATH.h, which link with libfrit-runtime. The last part of `path` prefixes
 * their symbols, so it must be a C identifier. The header documents the call. */
FRIT_API bool frit_compile_ahead(const frit_computation *computation, const frit_options *options,
                                 const char *path, frit_error **error);

FRIT_END_DECLS

#endif
