/* Reporting each kernel's time to the runtime, in code that is profiled. */
#include "lower/emit/entry.h"
#include "lower/summary.h"

#include <stddef.h>

/* A callee's kernels are run from several places, which must pass the same name. */
typedef struct lap_strings {
  const plan_kernel *kernel;
  LLVMValueRef name, sources;
} lap_strings;

static bool is_for(const void *item, const void *kernel) {
  return ((const lap_strings *)item)->kernel == kernel;
}

static LLVMValueRef own_string(emitter *e, rt_text *text) {
  LLVMValueRef string = LLVMBuildGlobalString(e->builder, keep_text(e, text), "lap");
  LLVMSetUnnamedAddress(string, LLVMNoUnnamedAddr); /* or the linker might merge equal ones */
  return string;
}

static const lap_strings *strings_for(entry *n, const plan_kernel *kernel,
                                      kernel_summary *summary) {
  uint64_t hash = rt_hash_word(0, (uintptr_t)kernel);
  lap_strings *strings = rt_table_find(&n->laps, hash, is_for, kernel);
  if (strings) return strings;
  strings = RT_NEW(n->e->arena, lap_strings, 1);
  rt_text name = {0}, sources = {0};
  print_kernel_name(&name, kernel);
  strings->kernel = kernel;
  strings->name = own_string(n->e, &name);
  print_sources(&sources, summary);
  strings->sources = own_string(n->e, &sources);
  (void)rt_table_add(&n->laps, n->e->arena, hash, strings);
  return strings;
}

static LLVMValueRef total(emitter *e, summary_amount amount) {
  val sum = v_float(e, FRIT_F64, 0);
  for (size_t i = 0; i < amount.count; i++) {
    val count = v_convert(e, ix_value(e, ix_size(e, amount.items[i].dims), FRIT_I64), FRIT_F64);
    sum = v_add(e, sum, v_mul(e, count, v_float(e, FRIT_F64, amount.items[i].each)));
  }
  return sum.ref;
}

static void call_lap(const entry *n, lap_strings strings, kernel_summary summary) {
  LLVMValueRef args[] = {NULL, strings.name, strings.sources, total(n->e, summary.bytes),
                         total(n->e, summary.flops)};
  call_service(n, offsetof(rt_services, lap), LLVMVoidTypeInContext(n->e->context), args,
               COUNT_OF(args));
}

void start_lap(const entry *n) {
  LLVMValueRef none = LLVMConstNull(pointer_type(n->e));
  call_lap(n, (lap_strings){NULL, none, none}, (kernel_summary){0});
}

void end_lap(entry *n, const plan_kernel *kernel) {
  kernel_summary summary = summarize_kernel(kernel, n->e->arena);
  const lap_strings *strings = strings_for(n, kernel, &summary);
  call_lap(n, *strings, summary);
}
