/* Loading an executable's PTX and constants onto a GPU. */
#include "runtime/cuda/program.h"

#include "runtime/error.h"

#include <stdio.h>
#include <string.h>

/* The driver compiles the PTX for its own card, and says in the log why it could not. */
static bool load_module(rt_gpu_program *program, frit_error **error) {
  char log[512] = "", doing[sizeof log + 32];
  CUjit_option options[] = {RT_CU_JIT_ERROR_LOG_BUFFER, RT_CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void *values[] = {log, (void *)(sizeof log - 1)}; // NOLINT(performance-no-int-to-ptr)
  CUresult result = program->gpu->driver->load_module(&program->module, program->signature->ptx,
                                                      COUNT_OF(options), options, values);
  (void)snprintf(doing, sizeof doing, *log ? "loading the kernels (%.*s)" : "loading the kernels",
                 (int)strcspn(log, "\n"), log);
  return rt_gpu_check(program->gpu, result, doing, error);
}

static bool find_kernels(rt_gpu_program *program, frit_error **error) {
  CUresult result = 0;
  for (size_t i = 0; !result && i < program->signature->kernel_count; i++) {
    char name[32];
    (void)snprintf(name, sizeof name, RT_KERNEL_NAME, i);
    result = program->gpu->driver->function(&program->kernels[i], program->module, name);
  }
  return rt_gpu_check(program->gpu, result, "finding a kernel", error);
}

/* Calls may come on any stream, so this waits until the constants are there. */
static bool load_constants(rt_gpu_program *program, rt_queue *queue) {
  rt_bytes constants = program->signature->constants;
  if (!constants.size) return true;
  program->constants = rt_queue_allocate(queue, constants.size);
  queue->blocks.count = 0; /* it outlives the queue */
  return program->constants &&
         rt_queue_upload(queue, program->constants, constants.data, constants.size) &&
         rt_queue_wait(queue);
}

rt_gpu_program *rt_gpu_load(const rt_signature *signature, int number, rt_arena *arena,
                            frit_error **error) {
  const rt_gpu *gpu = rt_open_gpu(number, signature->architecture, error);
  if (!gpu) return NULL;
  rt_gpu_program *program = RT_NEW(arena, rt_gpu_program, 1);
  CUfunction *kernels = RT_NEW(arena, CUfunction, signature->kernel_count);
  if (!program || !kernels) {
    rt_fail_memory(error);
    return NULL;
  }
  *program = (rt_gpu_program){gpu, signature, .kernels = kernels};
  rt_queue queue;
  if (!rt_queue_begin(&queue, program, NULL, error)) return NULL;
  bool loaded = load_module(program, error) && find_kernels(program, error) &&
                load_constants(program, &queue);
  if (rt_queue_end(&queue) && loaded) return program;
  rt_gpu_unload(program);
  return NULL;
}

/* Nothing can be done about a failure here, and the driver has usually shut down or lost the GPU.
 */
void rt_gpu_unload(rt_gpu_program *program) {
  rt_queue queue;
  if (!rt_queue_begin(&queue, program, NULL, NULL)) return;
  const rt_cuda_driver *driver = program->gpu->driver;
  (void)driver->wait_for_context();
  if (program->module) (void)driver->unload_module(program->module);
  if (program->constants) (void)driver->release((uintptr_t)program->constants, NULL);
  (void)driver->trim_pool(program->gpu->pool, 0);
  (void)rt_queue_end(&queue);
}
