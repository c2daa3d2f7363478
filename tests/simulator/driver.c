/* The simulator's side of the driver API. It holds callers to what NVIDIA's manual asks of them,
 * and does all work at once. */
#include "jit/trial.h"
#include "tests/simulator/machine.h"

#include <llvm-c/IRReader.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
  INVALID_VALUE = 1,
  INVALID_DEVICE = 101,
  INVALID_CONTEXT = 201,
  INVALID_PTX = 218,
  NOT_FOUND = 500,
  LAUNCH_FAILED = 719,
  UNKNOWN = 999
};

simulator sim;

static struct allocation {
  char *bytes;
  size_t size;
} allocations[SHARED_NUMBER];

static char fault[512];
static int entered_contexts;

struct CUmod_st {
  sim_kernel *kernels;
  size_t count;
};

void *sim_allocate(size_t count, size_t size) {
  void *block = calloc(count ? count : 1, size ? size : 1);
  if (!block) abort();
  return block;
}

bool sim_fail(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  if (!*fault) vsnprintf(fault, sizeof fault, format, arguments);
  va_end(arguments);
  return false;
}

char *sim_global(uint64_t address, size_t size) {
  uint64_t number = address >> OFFSET_BITS, offset = address - (number << OFFSET_BITS);
  if (number >= COUNT_OF(allocations) || offset + size > allocations[number].size) return NULL;
  return allocations[number].bytes + offset;
}

/* Each call starts with one of these. */
static CUresult any_call(void) { return ++sim.calls == sim.failing_call ? UNKNOWN : 0; }

static CUresult call_in_context(void) {
  CUresult result = any_call();
  return entered_contexts ? result : INVALID_CONTEXT;
}

static CUresult call_on(CUstream stream) {
  sim.last_stream = stream;
  return call_in_context();
}

static CUresult init(unsigned flags) { return flags ? INVALID_VALUE : any_call(); }

/* A real fault stays until the process ends. This one is over once it has been told. */
static CUresult error_string(CUresult result, const char **text) {
  static char told[sizeof fault];
  snprintf(told, sizeof told, "%s",
           *fault                                  ? fault
           : result == RT_CUDA_ERROR_OUT_OF_MEMORY ? "out of memory"
                                                   : "a simulated failure");
  *fault = '\0';
  *text = told;
  return 0;
}

static CUresult device_count(int *count) {
  *count = sim.gpus;
  return any_call();
}

static CUresult device(CUdevice *found, int number) {
  *found = number;
  return number >= 0 && number < sim.gpus ? any_call() : INVALID_DEVICE;
}

static CUresult attribute(int *value, CUdevice_attribute which, CUdevice of) {
  (void)of;
  *value = which == RT_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? sim.architecture / 10
                                                                    : sim.architecture % 10;
  return any_call();
}

static CUresult retain_context(CUcontext *context, CUdevice of) {
  (void)of;
  *context = (CUcontext)&sim;
  return any_call();
}

static CUresult push_context(CUcontext context) {
  CUresult result = context ? any_call() : INVALID_CONTEXT;
  entered_contexts += !result;
  return result;
}

static CUresult pop_context(CUcontext *context) {
  CUresult result = call_in_context();
  *context = (CUcontext)&sim;
  entered_contexts -= entered_contexts > 0;
  return result;
}

static CUresult wait_for_context(void) {
  sim.waits++;
  return *fault ? LAUNCH_FAILED : call_in_context();
}

static CUresult wait_for_stream(CUstream stream) {
  sim.last_stream = stream;
  return wait_for_context();
}

static void free_module(CUmodule module) {
  for (size_t i = 0; i < module->count; i++) sim_free_kernel(&module->kernels[i]);
  free(module->kernels);
  free(module);
}

/* The kernels are named by their numbers, and come in that order. */
static CUmodule decode_module(LLVMModuleRef parsed) {
  CUmodule module = sim_allocate(1, sizeof *module);
  size_t functions = 0;
  for (LLVMValueRef f = LLVMGetFirstFunction(parsed); f; f = LLVMGetNextFunction(f)) functions++;
  module->kernels = sim_allocate(functions, sizeof *module->kernels);
  for (LLVMValueRef f = LLVMGetFirstFunction(parsed); f; f = LLVMGetNextFunction(f)) {
    if (LLVMIsDeclaration(f) || sim_decode(f, &module->kernels[module->count++])) continue;
    free_module(module);
    return NULL;
  }
  return module;
}

static CUresult load_module(CUmodule *module, const void *image, unsigned option_count,
                            CUjit_option *options, // NOLINT(readability-non-const-parameter)
                            void **values) {
  CUresult result = option_count && !(options && values) ? INVALID_VALUE : call_in_context();
  if (result) return result;
  LLVMContextRef context = LLVMContextCreate();
  LLVMModuleRef parsed = NULL;
  char *message = NULL;
  if (LLVMParseIRInContext(context,
                           LLVMCreateMemoryBufferWithMemoryRangeCopy(image, strlen(image), ""),
                           &parsed, &message))
    sim_fail("%s", message);
  *module = parsed ? decode_module(parsed) : NULL;
  LLVMDisposeMessage(message);
  LLVMContextDispose(context);
  return *module ? 0 : INVALID_PTX;
}

static CUresult unload_module(CUmodule module) {
  free_module(module);
  return call_in_context();
}

static CUresult function(CUfunction *found, CUmodule module, const char *name) {
  size_t number = strtoul(name + strcspn(name, "0123456789"), NULL, 10);
  if (number >= module->count) return NOT_FOUND;
  *found = (CUfunction)&module->kernels[number];
  return call_in_context();
}

static CUresult create_pool(CUmemoryPool *pool, const CUmemPoolProps *properties) {
  *pool = (CUmemoryPool)allocations;
  return properties->device < sim.gpus ? call_in_context() : INVALID_VALUE;
}

static CUresult set_pool(CUmemoryPool pool, CUmemPool_attribute which, void *value) {
  return pool && which && value ? any_call() : INVALID_VALUE;
}

static CUresult trim_pool(CUmemoryPool pool, size_t kept) {
  (void)kept;
  return pool ? any_call() : INVALID_VALUE;
}

/* Numbers are taken in turn, so that an address that has been freed stays invalid for long. */
static CUresult allocate(CUdeviceptr *address, size_t size, CUmemoryPool pool, CUstream stream) {
  static size_t number;
  CUresult result = size && pool ? call_on(stream) : INVALID_VALUE;
  if (result) return result;
  if (size > sim.free_bytes) return RT_CUDA_ERROR_OUT_OF_MEMORY;
  do number = number % (COUNT_OF(allocations) - 2) + 1;
  while (allocations[number].bytes);
  allocations[number] = (struct allocation){memset(sim_allocate(size, 1), POISON, size), size};
  sim.free_bytes -= size;
  sim.allocations++;
  *address = (CUdeviceptr)number << OFFSET_BITS;
  return 0;
}

static CUresult release(CUdeviceptr address, CUstream stream) {
  char *bytes = sim_global(address, 1);
  struct allocation *found = &allocations[bytes ? address >> OFFSET_BITS : 0];
  if (!bytes || bytes != found->bytes) return INVALID_VALUE;
  free(bytes);
  sim.free_bytes += found->size;
  sim.allocations--;
  *found = (struct allocation){0};
  return call_on(stream);
}

static CUresult move(char *to, const char *from, size_t size, CUstream stream) {
  bool overlaps = (uintptr_t)to < (uintptr_t)from + size && (uintptr_t)from < (uintptr_t)to + size;
  CUresult result = to && from && !overlaps ? call_on(stream) : INVALID_VALUE;
  if (!result) memcpy(to, from, size);
  sim.copies++;
  return result;
}

static CUresult upload(CUdeviceptr to, const void *from, size_t size, CUstream stream) {
  return move(sim_global(to, size), from, size, stream);
}

static CUresult download(void *to, CUdeviceptr from, size_t size, CUstream stream) {
  return move(to, sim_global(from, size), size, stream);
}

static CUresult copy(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
  return move(sim_global(to, size), sim_global(from, size), size, stream);
}

static CUresult launch(CUfunction what, unsigned blocks, unsigned grid_y, unsigned grid_z,
                       unsigned threads, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                       CUstream stream, void **parameters, void **extra) {
  enum { MOST_SHARED_BYTES = 48 << 10 };
  sim_kernel *kernel = (sim_kernel *)what;
  size_t size = kernel->parameter_count * sizeof(uint64_t);
  if (!blocks || blocks > INT32_MAX || !threads || threads > kernel->most_threads ||
      grid_y * grid_z * block_y * block_z != 1 || shared_bytes > MOST_SHARED_BYTES || parameters ||
      (uintptr_t)extra[0] != RT_CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT ||
      (uintptr_t)extra[2] != RT_CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT || *(size_t *)extra[3] != size ||
      extra[4])
    return INVALID_VALUE;
  CUresult result = call_on(stream);
  memcpy(kernel->constants, extra[1], size);
  sim.launches++;
  if (!result && !*fault) sim_run(kernel, blocks, threads, shared_bytes);
  return result;
}

const rt_cuda_driver sim_driver = {
#define X(field, symbol, ...) field,
    RT_CUDA_FUNCTIONS(X)
#undef X
};

void sim_start(void) {
  sim = (simulator){.gpus = 1, .architecture = 90, .free_bytes = (size_t)4 << 30};
  rt_replace_cuda_driver(&sim_driver);
  jit_replace_ptx(LLVMPrintModuleToString);
}

void sim_start_unless_real(void) {
  if (!sim.gpus && !getenv("FRIT_TEST_REAL_GPU")) sim_start();
}
