/* The part of NVIDIA's driver API that frit uses, declared here so that building needs no CUDA.
 * tests/gpu/declarations.c checks all of it against cuda.h. */
#ifndef FRIT_RUNTIME_CUDA_DRIVER_H
#define FRIT_RUNTIME_CUDA_DRIVER_H

#include <frit/error.h>

#ifndef RT_CUDA_TYPES_GIVEN
typedef unsigned CUresult, CUdevice_attribute, CUjit_option, CUmemPool_attribute;
typedef int CUdevice;
typedef unsigned long long CUdeviceptr;
typedef struct CUctx_st *CUcontext;
typedef struct CUmod_st *CUmodule;
typedef struct CUfunc_st *CUfunction;
typedef struct CUstream_st *CUstream;
typedef struct CUmemPoolHandle_st *CUmemoryPool;
typedef struct rt_cuda_pool_properties CUmemPoolProps;
#endif

typedef struct rt_cuda_pool_properties {
  unsigned allocation_type, handle_types, location_type;
  int device;
  void *zeros[9];
} rt_cuda_pool_properties;

/* X(name in cuda.h, value) */
#define RT_CUDA_CONSTANTS(X)                                                                       \
  X(CUDA_ERROR_OUT_OF_MEMORY, 2)                                                                   \
  X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)                                              \
  X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)                                              \
  X(CU_JIT_ERROR_LOG_BUFFER, 5)                                                                    \
  X(CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, 6)                                                         \
  X(CU_MEM_ALLOCATION_TYPE_PINNED, 1)                                                              \
  X(CU_MEM_LOCATION_TYPE_DEVICE, 1)                                                                \
  X(CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, 4)                                                          \
  X(CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT, 1)                                                      \
  X(CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT, 2)

enum {
#define X(name, value) RT_##name = (value),
  RT_CUDA_CONSTANTS(X)
#undef X
};

/* X(field, symbol, parameters). Each returns a CUresult, which is 0 for success. */
#define RT_CUDA_FUNCTIONS(X)                                                                       \
  X(init, cuInit, unsigned)                                                                        \
  X(error_string, cuGetErrorString, CUresult, const char **)                                       \
  X(device_count, cuDeviceGetCount, int *)                                                         \
  X(device, cuDeviceGet, CUdevice *, int)                                                          \
  X(attribute, cuDeviceGetAttribute, int *, CUdevice_attribute, CUdevice)                          \
  X(retain_context, cuDevicePrimaryCtxRetain, CUcontext *, CUdevice)                               \
  X(push_context, cuCtxPushCurrent_v2, CUcontext)                                                  \
  X(pop_context, cuCtxPopCurrent_v2, CUcontext *)                                                  \
  X(wait_for_context, cuCtxSynchronize, void)                                                      \
  X(load_module, cuModuleLoadDataEx, CUmodule *, const void *, unsigned, CUjit_option *, void **)  \
  X(unload_module, cuModuleUnload, CUmodule)                                                       \
  X(function, cuModuleGetFunction, CUfunction *, CUmodule, const char *)                           \
  X(create_pool, cuMemPoolCreate, CUmemoryPool *, const CUmemPoolProps *)                          \
  X(set_pool, cuMemPoolSetAttribute, CUmemoryPool, CUmemPool_attribute, void *)                    \
  X(trim_pool, cuMemPoolTrimTo, CUmemoryPool, size_t)                                              \
  X(allocate, cuMemAllocFromPoolAsync, CUdeviceptr *, size_t, CUmemoryPool, CUstream)              \
  X(release, cuMemFreeAsync, CUdeviceptr, CUstream)                                                \
  X(upload, cuMemcpyHtoDAsync_v2, CUdeviceptr, const void *, size_t, CUstream)                     \
  X(download, cuMemcpyDtoHAsync_v2, void *, CUdeviceptr, size_t, CUstream)                         \
  X(copy, cuMemcpyDtoDAsync_v2, CUdeviceptr, CUdeviceptr, size_t, CUstream)                        \
  X(wait_for_stream, cuStreamSynchronize, CUstream)                                                \
  X(launch, cuLaunchKernel, CUfunction, unsigned, unsigned, unsigned, unsigned, unsigned,          \
    unsigned, unsigned, CUstream, void **, void **)

typedef struct rt_cuda_driver {
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define X(field, symbol, ...) CUresult (*field)(__VA_ARGS__);
  RT_CUDA_FUNCTIONS(X)
#undef X
} rt_cuda_driver;

/* One GPU, which stays open for the life of the process. */
typedef struct rt_gpu {
  const rt_cuda_driver *driver;
  int number, architecture; /* as in cuda:0 and sm_90 */
  CUcontext context;        /* the primary one, which PyTorch, JAX and CuPy use too */
  CUmemoryPool pool;
} rt_gpu;

enum { RT_MOST_GPUS = 64 };

/* Loads the driver on first use. Fails unless the GPU can run code for `architecture`. */
const rt_gpu *rt_open_gpu(int number, int architecture, frit_error **error);

/* Whether `result` is success. If not, fails with "cuda:N: DOING failed: REASON". */
bool rt_gpu_check(const rt_gpu *gpu, CUresult result, const char *doing, frit_error **error);

/* For the tests' simulator: takes the driver's place, and forgets the GPUs that are open. */
void rt_replace_cuda_driver(const rt_cuda_driver *other);

#endif
