/* Targets. LLVM is given its baseline CPU and an explicit list of features, never a processor's
 * name, because it cannot say which features a name implies, and the runtime must check them. */
#include "jit/target.h"

#include <frit/compile.h>
#include <llvm-c/Core.h>
#include <pthread.h>
#include <string.h>

enum { NATIVE };

static const struct {
  const char *name;
  rt_features features;
} cpus[] = {
    [NATIVE] = {"native", 0},    {"x86-64", RT_X86_64},       {"x86-64-v2", RT_X86_64_V2},
    {"x86-64-v3", RT_X86_64_V3}, {"x86-64-v4", RT_X86_64_V4}, {"aarch64", RT_AARCH64},
};

static const struct {
  const char *name;
  int architecture;
} gpus[] = {{"sm_80", 80}, {"sm_86", 86}, {"sm_89", 89}, {"sm_90", 90}};

/* The first that lets a kernel have more than 4 KiB of parameters. It came with driver 530. */
#define PTX_VERSION "+ptx81"

/* A target machine builds its lowering tables on first use, which costs as much as a small
 * compile, so those of one compile are kept for each CPU. */
static _Atomic(LLVMTargetMachineRef) spare_machines[COUNT_OF(cpus) + COUNT_OF(gpus)]
                                                   [JIT_MOST_UNITS];

static const char *host_processor;

static void register_back_ends(void) {
  LLVMInitializeX86TargetInfo();
  LLVMInitializeX86Target();
  LLVMInitializeX86TargetMC();
  LLVMInitializeX86AsmPrinter();
  LLVMInitializeAArch64TargetInfo();
  LLVMInitializeAArch64Target();
  LLVMInitializeAArch64TargetMC();
  LLVMInitializeAArch64AsmPrinter();
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();
  host_processor = LLVMGetHostCPUName();
}

static void start_llvm(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, register_back_ends);
}

const char *frit_cpu_name(size_t index) { return index < COUNT_OF(cpus) ? cpus[index].name : NULL; }

static lower_isa isa_for(rt_features features) {
  if (rt_features_include(features, RT_AARCH64)) return LOWER_NEON;
  if (rt_features_include(features, RT_X86_64_V4)) return LOWER_AVX512;
  return rt_features_include(features, RT_X86_64_V3) ? LOWER_AVX2 : LOWER_SSE2;
}

static machine_caches caches_of_host;

static void read_host_caches(void) { caches_of_host = machine_host_caches(); }

/* Asking takes many CPUID instructions, each of which a virtual machine has to trap. */
static machine_caches host_caches(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, read_host_caches);
  return caches_of_host;
}

bool jit_find_target(const char *name, jit_target *target, frit_error **error) {
  for (size_t i = 0; i < COUNT_OF(cpus); i++) {
    if (name && strcmp(name, cpus[i].name) != 0) continue;
    rt_features features = i == NATIVE ? rt_host_features() : cpus[i].features;
    *target = (jit_target){i,        cpus[i].name,
                           features, isa_for(features),
                           0,        i == NATIVE ? host_caches() : (machine_caches){0}};
    return true;
  }
  rt_text message = {0};
  rt_print(&message, "unknown CPU \"%s\"; the choices are", name);
  for (size_t i = 0; i < COUNT_OF(cpus); i++)
    rt_print(&message, "%s %s", i ? "," : "", cpus[i].name);
  rt_fail_with(error, FRIT_ERROR_ARGUMENT, &message);
  return false;
}

jit_target jit_gpu_target(int architecture) {
  size_t i = COUNT_OF(gpus) - 1;
  while (i > 0 && gpus[i].architecture > architecture) i--;
  return (jit_target){.index = COUNT_OF(cpus) + i,
                      .name = gpus[i].name,
                      .isa = LOWER_PTX,
                      .architecture = gpus[i].architecture};
}

bool frit_cpu_is_supported(const char *cpu) {
  jit_target target;
  return jit_find_target(cpu, &target, NULL) && rt_check_features(target.features, NULL);
}

const char *jit_tuning(const jit_target *target) {
  start_llvm();
  return target->index == NATIVE ? host_processor : "generic";
}

LLVMTargetMachineRef jit_new_machine(const jit_target *target, frit_error **error) {
  start_llvm();
  bool is_arm = target->isa == LOWER_NEON;
  const char *triple = target->architecture ? "nvptx64-nvidia-cuda"
                       : is_arm             ? "aarch64-unknown-linux-gnu"
                                            : "x86_64-unknown-linux-gnu";
  LLVMTargetRef back_end = NULL;
  char *message = NULL;
  if (LLVMGetTargetFromTriple(triple, &back_end, &message)) {
    jit_fail(message, "finding the target", error);
    return NULL;
  }
  if (target->architecture)
    return LLVMCreateTargetMachine(back_end, triple, target->name, PTX_VERSION,
                                   LLVMCodeGenLevelDefault, LLVMRelocDefault, LLVMCodeModelDefault);
  rt_text list = {0};
  rt_print_features(&list, target->features, "+", ",");
  char *features = rt_text_finish(&list, error);
  if (!features) return NULL;
  LLVMTargetMachineRef machine =
      LLVMCreateTargetMachine(back_end, triple, is_arm ? "generic" : "x86-64", features,
                              LLVMCodeGenLevelDefault, LLVMRelocPIC, LLVMCodeModelSmall);
  frit_text_free(features);
  return machine;
}

LLVMTargetMachineRef jit_borrow_machine(const jit_target *target, frit_error **error) {
  for (size_t i = 0; i < JIT_MOST_UNITS; i++) {
    LLVMTargetMachineRef spare = atomic_exchange(&spare_machines[target->index][i], NULL);
    if (spare) return spare;
  }
  return jit_new_machine(target, error);
}

void jit_return_machine(const jit_target *target, LLVMTargetMachineRef machine) {
  for (size_t i = 0; machine && i < JIT_MOST_UNITS; i++)
    machine = atomic_exchange(&spare_machines[target->index][i], machine);
  if (machine) LLVMDisposeTargetMachine(machine);
}

bool jit_fail(char *message, const char *doing, frit_error **error) {
  rt_fail(error, FRIT_ERROR_INTERNAL, "LLVM failed in %s: %s", doing, message);
  LLVMDisposeMessage(message);
  return false;
}

bool jit_check(LLVMErrorRef failure, const char *doing, frit_error **error) {
  if (!failure) return true;
  char *message = LLVMGetErrorMessage(failure);
  jit_fail(LLVMCreateMessage(message), doing, error);
  LLVMDisposeErrorMessage(message);
  return false;
}
