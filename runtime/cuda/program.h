/* An executable's kernels on a GPU, and the work that one call queues there. */
#ifndef FRIT_RUNTIME_CUDA_PROGRAM_H
#define FRIT_RUNTIME_CUDA_PROGRAM_H

#include "runtime/cuda/driver.h"
#include "runtime/signature.h"

typedef struct rt_gpu_program {
  const rt_gpu *gpu;
  const rt_signature *signature;
  CUmodule module;
  CUfunction *kernels;
  void *constants; /* the signature's, in the GPU's memory */
} rt_gpu_program;

/* program.c. The program lives in `arena`, and needs rt_gpu_unload unless it is NULL. */
rt_gpu_program *rt_gpu_load(const rt_signature *signature, int number, rt_arena *arena,
                            frit_error **error);
/* Waits for the GPU, whose streams may still be running the program. */
void rt_gpu_unload(rt_gpu_program *program);

/* queue.c. Work is done in order on one stream. Each function reports its own failure. */
typedef struct rt_queue {
  const rt_gpu_program *program;
  CUstream stream;
  frit_error **error;
  rt_arena arena;
  RT_VECTOR(CUdeviceptr) blocks;
} rt_queue;

/* Makes the GPU's context the thread's current one until rt_queue_end, which must follow success.
 */
bool rt_queue_begin(rt_queue *queue, const rt_gpu_program *program, void *stream,
                    frit_error **error);
bool rt_queue_end(rt_queue *queue);

/* Memory on the GPU for all that is queued before rt_queue_end. NULL after a failure. */
void *rt_queue_allocate(rt_queue *queue, size_t bytes);

bool rt_queue_upload(const rt_queue *queue, void *to, const void *from_host, size_t bytes);
bool rt_queue_copy(const rt_queue *queue, void *to, const void *from, size_t bytes);
/* The bytes are there once rt_queue_wait has returned. */
bool rt_queue_download(const rt_queue *queue, void *to_host, const void *from, size_t bytes);
bool rt_queue_wait(const rt_queue *queue);

/* Sets the services of abi.h that GPU code uses. They find the queue in their rt_run. */
void rt_queue_serve(const rt_queue *queue, rt_services *services);

#endif
