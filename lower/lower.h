/* From an optimised function to LLVM IR. A plan is made in two steps, and then emitted:
 *   fuse/      decides what is stored, and which computations share a kernel;
 *   schedule/  decides how each kernel runs, and verifies that;
 *   emit/      writes what the schedules say. */
#ifndef FRIT_LOWER_LOWER_H
#define FRIT_LOWER_LOWER_H

#include "ir/ir.h"
#include "lower/machine.h"
#include "lower/strategy.h"

#include <llvm-c/Types.h>

/* Lets a test take any of the `count` legal candidates at each decision, short of one with far more
 * code than the cheapest. `pick` may be NULL. */
typedef struct lower_picker {
  size_t (*pick)(void *context, size_t count, size_t cheapest);
  void *context;
} lower_picker;

typedef struct lower_options {
  lower_machine machine;
  lower_picker picker;
  bool fuse;
  bool fast_math; /* elementwise code may be contracted to FMA */
  bool polls;     /* long loops look at the interrupt flag */
  bool profiles;  /* the entry point times each kernel */
  /* For each result, the parameter whose buffer it will share, or -1. May be NULL. */
  const int64_t *in_place;
  /* For each parameter and then each result: how many parts apart its elements lie along each axis,
   * or nothing if it is dense. A part is an element, or half of a complex one. May be NULL; must
   * outlive the plan. */
  const ir_extents *strides;
  ir_extents dimensions; /* the run-time dimensions, in the order of the entry point's `dims` */
  const int64_t *typical_sizes; /* for each of those, or 0. May be NULL; read only while planning */
} lower_options;

typedef struct lower_plan lower_plan;

/* Decides kernels, their order, their schedules and every buffer. Keeps what it needs of its
 * arguments. A schedule that does not verify is a FRIT_ERROR_INTERNAL. */
lower_plan *plan_create(const ir_function *optimized, const lower_options *options,
                        frit_error **error);
void plan_free(lower_plan *plan);

/* Kernels and library calls, those within loops counted once. */
size_t plan_kernel_count(const lower_plan *plan);

/* The parameter that a result merely repeats, or -1. Those two may be the same buffer. */
int64_t plan_result_source(const lower_plan *plan, size_t result);

/* A result may overlap an argument in any way if its first write comes after that one's last read.
 */
int64_t plan_last_read(const lower_plan *plan, size_t parameter);
int64_t plan_first_write(const lower_plan *plan, size_t result);

/* Lists up to `most` parameters, at least 1, whose very buffer a result may have in any case. */
size_t plan_overwritable(const lower_plan *plan, size_t result, int64_t *parameters, size_t most);

typedef struct lower_report {
  strategy_set strategies;
  /* In rough instructions on single elements: what the plan runs, all that it repeats included, and
   * what running each op of the program once would take. */
  double work, program_work;
} lower_report;

lower_report plan_report(const lower_plan *plan);

/* With `sizes`, one for each dimension, it prints just the version that runs at those. */
void plan_print(rt_text *text, const lower_plan *plan, const int64_t *sizes);
void plan_print_dot(rt_text *text, const lower_plan *plan);

/* How many modules, up to `most`, the plan has enough code for. */
size_t plan_module_count(const lower_plan *plan, size_t most);

/* Fills `count` empty modules, whose targets are set and whose contexts differ. The first gets
 * NAME_run and NAME_scratch, as runtime/abi.h describes them. All are written for EMIT_PASSES. */
bool emit_modules(const lower_plan *plan, const char *name, const LLVMModuleRef *modules,
                  size_t count, frit_error **error);

/* The same for a GPU. Its kernels go into `device`, for EMIT_GPU_PASSES, and all constant arrays
 * are appended to `constants`. */
bool emit_for_gpu(const lower_plan *plan, const char *name, LLVMModuleRef host,
                  LLVMModuleRef device, rt_text *constants, frit_error **error);

#define EMIT_GPU_PASSES "function(sroa,early-cse<memssa>,adce,simplifycfg)"
#define EMIT_PASSES                                                                                \
  "function(sroa,early-cse<memssa>,adce,simplifycfg,loop-mssa(licm<no-allowspeculation>)),"        \
  "mergefunc"

#endif
