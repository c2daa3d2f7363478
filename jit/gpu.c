/* From a GPU's kernels in LLVM IR to PTX, with the maths functions that they take from libdevice.
 */
#include "jit/file.h"
#include "jit/pipeline.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/Core.h>
#include <llvm-c/Linker.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LIBDEVICE "nvvm/libdevice/libdevice.10.bc"

static char *(*stand_in)(LLVMModuleRef kernels);

void jit_replace_ptx(char *(*image)(LLVMModuleRef kernels)) { stand_in = image; }

/* The name of a function that the kernels call and lack, or NULL. */
static const char *missing_function(LLVMModuleRef module) {
  for (LLVMValueRef f = LLVMGetFirstFunction(module); f; f = LLVMGetNextFunction(f))
    if (LLVMIsDeclaration(f) && !LLVMGetIntrinsicID(f) && LLVMGetFirstUse(f))
      return LLVMGetValueName2(f, &(size_t){0});
  return NULL;
}

static const char *find_libdevice(jit_job *job, const char *needed) {
  const char *folders[] = {getenv("CUDA_HOME"), "/usr/local/cuda", "/usr/lib/cuda"};
  if (job->options->libdevice) return job->options->libdevice;
  for (size_t i = !folders[0]; i < COUNT_OF(folders); i++) {
    char *path = RT_NEW(&job->arena, char, strlen(folders[i]) + sizeof "/" LIBDEVICE);
    if (!path) {
      rt_fail_memory(job->error);
      return NULL;
    }
    stpcpy(stpcpy(path, folders[i]), "/" LIBDEVICE);
    if (access(path, R_OK) == 0) return path;
  }
  rt_fail(job->error, FRIT_ERROR_DEVICE,
          "the GPU needs %s from the CUDA toolkit's " LIBDEVICE
          ": set CUDA_HOME to the toolkit's folder",
          needed);
  return NULL;
}

/* Its functions are read only when the linker asks for them. */
static LLVMModuleRef read_libdevice(jit_job *job, const char *path) {
  rt_bytes bytes;
  if (!jit_read_file(path, SIZE_MAX, &job->arena, &bytes, job->error)) return NULL;
  LLVMMemoryBufferRef buffer =
      LLVMCreateMemoryBufferWithMemoryRangeCopy(bytes.data, bytes.size, "libdevice");
  LLVMModuleRef library = NULL;
  if (!LLVMGetBitcodeModuleInContext2(job->gpu.unit.context, buffer, &library)) return library;
  LLVMDisposeMemoryBuffer(buffer); /* which only a module takes over */
  rt_fail(job->error, FRIT_ERROR_DEVICE, "%s is not a libdevice that LLVM can read", path);
  return NULL;
}

static bool is_library_function(LLVMValueRef function) {
  return !LLVMIsDeclaration(function) && LLVMGetFunctionCallConv(function) != LLVMPTXKernelCallConv;
}

static void set_linkage(LLVMModuleRef module, LLVMLinkage linkage) {
  for (LLVMValueRef f = LLVMGetFirstFunction(module); f; f = LLVMGetNextFunction(f))
    if (is_library_function(f)) LLVMSetLinkage(f, linkage);
}

/* The linker leaves out a "link once" function that nothing calls. They are not inlined, since most
 * are called only for rare arguments. */
static bool link_libdevice(jit_job *job, const char *needed) {
  jit_unit *unit = &job->gpu.unit;
  const char *path = find_libdevice(job, needed);
  LLVMModuleRef library = path ? read_libdevice(job, path) : NULL;
  if (!library) return false;
  LLVMSetTarget(library, LLVMGetTarget(unit->module));
  LLVMSetDataLayout(library, LLVMGetDataLayoutStr(unit->module));
  set_linkage(library, LLVMLinkOnceODRLinkage);
  if (LLVMLinkModules2(unit->module, library))
    return rt_fail(job->error, FRIT_ERROR_DEVICE, "cannot link %s: %s", path,
                   unit->diagnosis ? unit->diagnosis : "no reason given");
  set_linkage(unit->module, LLVMInternalLinkage);
  jit_run_passes(unit, "function(nvvm-reflect,sroa,sccp,simplifycfg),globaldce");
  if (unit->failure) return rt_fail_like(job->error, unit->failure);
  needed = missing_function(unit->module);
  return !needed || rt_fail(job->error, FRIT_ERROR_DEVICE, "%s lacks %s", path, needed);
}

static bool keep_ptx(jit_job *job, const char *text, size_t length) {
  job->gpu.ptx = rt_arena_string(&job->arena, text, length);
  return job->gpu.ptx || rt_fail_memory(job->error);
}

bool jit_generate_ptx(jit_job *job, bool is_to_run) {
  if (!jit_is_for_gpu(job)) return true;
  jit_unit *unit = &job->gpu.unit;
  if (stand_in && is_to_run) {
    char *image = stand_in(unit->module);
    bool kept = keep_ptx(job, image, strlen(image));
    LLVMDisposeMessage(image);
    return kept;
  }
  const char *needed = missing_function(unit->module);
  if (needed && !link_libdevice(job, needed)) return false;
  jit_generate_unit(unit, LLVMAssemblyFile);
  if (unit->failure) return rt_fail_like(job->error, unit->failure);
  return keep_ptx(job, LLVMGetBufferStart(unit->output), LLVMGetBufferSize(unit->output));
}
