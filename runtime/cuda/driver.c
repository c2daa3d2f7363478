/* Loading NVIDIA's driver, and opening its GPUs. */
#include "runtime/cuda/driver.h"

#include "runtime/error.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* for these two */
static const rt_cuda_driver *driver;
static rt_gpu gpus[RT_MOST_GPUS];

void rt_replace_cuda_driver(const rt_cuda_driver *other) {
  pthread_mutex_lock(&lock);
  driver = other;
  memset(gpus, 0, sizeof gpus);
  pthread_mutex_unlock(&lock);
}

static void *find(void *library, const char *symbol, const char **missing) {
  void *function = dlsym(library, symbol);
  if (!function) *missing = symbol;
  return function;
}

static bool load_driver(frit_error **error) {
  static rt_cuda_driver loaded;
  void *library = dlopen("libcuda.so.1", RTLD_NOW);
  if (!library)
    return rt_fail(error, FRIT_ERROR_DEVICE, "running on a GPU needs NVIDIA's driver: %s",
                   dlerror());
  const char *missing = NULL;
#define X(field, symbol, ...) loaded.field = find(library, #symbol, &missing);
  RT_CUDA_FUNCTIONS(X)
#undef X
  if (missing)
    return rt_fail(error, FRIT_ERROR_DEVICE, "NVIDIA's driver is too old: it lacks %s", missing);
  driver = &loaded;
  return true;
}

bool rt_gpu_check(const rt_gpu *gpu, CUresult result, const char *doing, frit_error **error) {
  if (!result) return true;
  const char *reason = NULL;
  if (gpu->driver->error_string(result, &reason)) reason = "unknown error";
  return rt_fail(error,
                 result == RT_CUDA_ERROR_OUT_OF_MEMORY ? FRIT_ERROR_MEMORY : FRIT_ERROR_DEVICE,
                 "cuda:%d: %s failed: %s (CUDA error %u)", gpu->number, doing, reason, result);
}

static bool find_device(rt_gpu *gpu, CUdevice *device, frit_error **error) {
  int count = 0, major = 0, minor = 0;
  CUresult result = driver->init(0);
  if (!result) result = driver->device_count(&count);
  if (!rt_gpu_check(gpu, result, "starting the driver", error)) return false;
  if (gpu->number >= count)
    return rt_fail(error, FRIT_ERROR_DEVICE, "there is no cuda:%d: the driver has %d GPU%s",
                   gpu->number, count, count == 1 ? "" : "s");
  result = driver->device(device, gpu->number);
  if (!result)
    result = driver->attribute(&major, RT_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, *device);
  if (!result)
    result = driver->attribute(&minor, RT_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, *device);
  gpu->architecture = 10 * major + minor;
  return rt_gpu_check(gpu, result, "asking about the GPU", error);
}

/* The pool keeps what calls free, since getting memory from the driver takes milliseconds. */
static bool start_device(rt_gpu *gpu, CUdevice device, frit_error **error) {
  rt_cuda_pool_properties properties = {.allocation_type = RT_CU_MEM_ALLOCATION_TYPE_PINNED,
                                        .location_type = RT_CU_MEM_LOCATION_TYPE_DEVICE,
                                        .device = gpu->number};
  uint64_t kept = UINT64_MAX;
  CUresult result = driver->retain_context(&gpu->context, device);
  if (!result) result = driver->push_context(gpu->context);
  if (!rt_gpu_check(gpu, result, "entering the context", error)) return false;
  result = driver->create_pool(&gpu->pool, &properties);
  if (!result) result = driver->set_pool(gpu->pool, RT_CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &kept);
  CUresult left = driver->pop_context(&(CUcontext){NULL});
  return rt_gpu_check(gpu, result ? result : left, "making a pool of memory", error);
}

static bool can_run(const rt_gpu *gpu, int architecture, frit_error **error) {
  return gpu->architecture >= architecture ||
         rt_fail(error, FRIT_ERROR_DEVICE, "cuda:%d is an sm_%d, and the code needs sm_%d or later",
                 gpu->number, gpu->architecture, architecture);
}

static bool open_locked(int number, int architecture, frit_error **error) {
  if (gpus[number].pool) return can_run(&gpus[number], architecture, error);
  if (!driver && !load_driver(error)) return false;
  rt_gpu gpu = {driver, number, .pool = NULL};
  CUdevice device = 0;
  if (!find_device(&gpu, &device, error) || !can_run(&gpu, architecture, error) ||
      !start_device(&gpu, device, error))
    return false;
  gpus[number] = gpu;
  return true;
}

const rt_gpu *rt_open_gpu(int number, int architecture, frit_error **error) {
  pthread_mutex_lock(&lock);
  bool is_open = open_locked(number, architecture, error);
  pthread_mutex_unlock(&lock);
  return is_open ? &gpus[number] : NULL;
}
