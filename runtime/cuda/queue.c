/* Queuing allocations, copies and launches on a GPU's stream. */
#include "runtime/cuda/program.h"

#include "runtime/error.h"
#include "runtime/services.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

static const rt_cuda_driver *driver_of(const rt_queue *queue) {
  return queue->program->gpu->driver;
}

static bool check(const rt_queue *queue, CUresult result, const char *doing) {
  return rt_gpu_check(queue->program->gpu, result, doing, queue->error);
}

bool rt_queue_begin(rt_queue *queue, const rt_gpu_program *program, void *stream,
                    frit_error **error) {
  *queue = (rt_queue){.program = program, .stream = stream, .error = error};
  return check(queue, driver_of(queue)->push_context(program->gpu->context),
               "entering the context");
}

bool rt_queue_end(rt_queue *queue) {
  bool freed = true;
  for (size_t i = 0; i < queue->blocks.count; i++)
    freed &= check(queue, driver_of(queue)->release(queue->blocks.items[i], queue->stream),
                   "freeing memory");
  rt_arena_release(&queue->arena);
  CUcontext popped = NULL;
  return check(queue, driver_of(queue)->pop_context(&popped), "leaving the context") && freed;
}

void *rt_queue_allocate(rt_queue *queue, size_t bytes) {
  if (!RT_PUSH(&queue->arena, &queue->blocks, 0)) {
    rt_fail_memory(queue->error);
    return NULL;
  }
  CUdeviceptr *block = &queue->blocks.items[queue->blocks.count - 1];
  CUresult result =
      driver_of(queue)->allocate(block, MAX(bytes, 1), queue->program->gpu->pool, queue->stream);
  if (!result) return (void *)(uintptr_t)*block; // NOLINT(performance-no-int-to-ptr)
  queue->blocks.count--;
  char doing[64];
  (void)snprintf(doing, sizeof doing, "allocating %zu bytes", bytes);
  check(queue, result, doing);
  return NULL;
}

bool rt_queue_upload(const rt_queue *queue, void *to, const void *from_host, size_t bytes) {
  return !bytes ||
         check(queue, driver_of(queue)->upload((uintptr_t)to, from_host, bytes, queue->stream),
               "copying to the GPU");
}

bool rt_queue_copy(const rt_queue *queue, void *to, const void *from, size_t bytes) {
  return !bytes || to == from ||
         check(queue, driver_of(queue)->copy((uintptr_t)to, (uintptr_t)from, bytes, queue->stream),
               "copying on the GPU");
}

bool rt_queue_download(const rt_queue *queue, void *to_host, const void *from, size_t bytes) {
  return !bytes ||
         check(queue, driver_of(queue)->download(to_host, (uintptr_t)from, bytes, queue->stream),
               "copying from the GPU");
}

bool rt_queue_wait(const rt_queue *queue) {
  return check(queue, driver_of(queue)->wait_for_stream(queue->stream), "running the kernels");
}

/* ---- Services ---- */

static int32_t status_of(bool succeeded) { return succeeded ? 0 : RT_FAILED; }

static int32_t launch(const rt_services *services, const rt_launch *what, int64_t *words) {
  const rt_queue *queue = rt_run_of(services)->queue;
  size_t size = (size_t)what->word_count * sizeof *words;
  // NOLINTBEGIN(performance-no-int-to-ptr)
  void *extra[] = {(void *)RT_CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT, words,
                   (void *)RT_CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT, &size, NULL};
  // NOLINTEND(performance-no-int-to-ptr)
  CUresult result = 0;
  for (int64_t first = 0; !result && first < what->items; first += what->grid_items) {
    int64_t count = MIN(what->items - first, what->grid_items);
    words[RT_FIRST_ITEM] = first;
    words[RT_END_ITEM] = first + count;
    result = driver_of(queue)->launch(
        queue->program->kernels[what->kernel], (unsigned)howmany(count, what->block_items), 1, 1,
        (unsigned)(what->block_items * what->item_threads), 1, 1,
        (unsigned)(what->block_items * what->shared_bytes), queue->stream, NULL, extra);
  }
  if (!result) return 0;
  char doing[64];
  (void)snprintf(doing, sizeof doing, "launching kernel %" PRId64, what->kernel);
  return status_of(check(queue, result, doing));
}

static int32_t copy(const rt_services *services, void *to, const void *from, int64_t bytes) {
  return status_of(rt_queue_copy(rt_run_of(services)->queue, to, from, (size_t)bytes));
}

static int32_t fetch(const rt_services *services, void *to_host, const void *from, int64_t bytes) {
  const rt_queue *queue = rt_run_of(services)->queue;
  return status_of(rt_queue_download(queue, to_host, from, (size_t)bytes) && rt_queue_wait(queue));
}

void rt_queue_serve(const rt_queue *queue, rt_services *services) {
  services->launch = launch;
  services->copy = copy;
  services->fetch = fetch;
  services->constants = queue->program->constants;
  services->host_constants = queue->program->signature->constants.data;
}
