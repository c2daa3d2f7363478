/* A call: checking its arrays, separating those that overlap, and finding it scratch. */
#include "runtime/error.h"
#include "runtime/executable.h"
#include "runtime/layout.h"
#include "runtime/services.h"
#include "runtime/sizes.h"

#include <inttypes.h>
#include <sys/param.h>

/* The most bytes in an array or in scratch, which is all that an address space holds. */
#define MAX_BYTES (INT64_C(1) << 48)

enum { SCRATCH_ON_STACK = 4096 };

typedef struct call {
  const frit_executable *executable;
  frit_dims sizes;
  const void *const *args;
  void *const *results;
  frit_error **error;
  rt_queue *queue; /* if the arrays are on a GPU */
} call;

/* The memory of a result. A call sorts these in its scratch, before the code needs that. */
typedef struct span {
  uintptr_t begin, end;
  size_t result;
} span;

static rt_layout layout_of(const call *c, const rt_port *port, const void *data) {
  rt_layout layout;
  rt_port_layout(&layout, &c->executable->signature, port, c->sizes.items, data);
  return layout;
}

/* With those between its elements. It saturates above MAX_BYTES. */
static int64_t bytes_of(const call *c, const rt_port *port) {
  if (port->strides.count) {
    rt_layout layout = layout_of(c, port, NULL);
    return rt_span(&layout);
  }
  int64_t bytes = (int64_t)frit_type_size(port->shape.type);
  for (size_t axis = 0; axis < port->shape.dims.count; axis++) {
    int64_t extent =
        rt_bound_extent(&c->executable->signature, port->shape.dims.items[axis], c->sizes.items);
    if (__builtin_mul_overflow(bytes, extent, &bytes)) bytes = INT64_MAX;
  }
  return bytes;
}

static bool refuse_size_count(const call *c) {
  const rt_signature *signature = &c->executable->signature;
  rt_text message = {0};
  rt_print(&message, "%s: frit_run_sized needs a size for each run-time dimension in [",
           signature->name);
  for (size_t i = 0; i < signature->dimensions.count; i++)
    rt_print(&message, "%s%s", i ? "," : "", signature->dimension_names.items[i]);
  rt_print(&message, "], got %zu", c->sizes.items ? c->sizes.count : 0);
  return rt_fail_with(c->error, FRIT_ERROR_ARGUMENT, &message);
}

static bool check_fit(const call *c, rt_ports ports, const char *kind) {
  for (size_t i = 0; i < ports.count; i++)
    if (bytes_of(c, &ports.items[i]) > MAX_BYTES)
      return rt_fail(c->error, FRIT_ERROR_LIMIT, "%s: at these sizes %s %zu is over 2^48 bytes",
                     c->executable->signature.name, kind, i);
  return true;
}

static bool check_strides(const call *c, rt_ports ports, bool are_written) {
  const char *name = c->executable->signature.name, *kind = are_written ? "result" : "argument";
  for (size_t i = 0; i < ports.count; i++) {
    if (!ports.items[i].strides.count) continue;
    rt_layout layout = layout_of(c, &ports.items[i], NULL);
    int64_t alignment = rt_alignment(ports.items[i].shape.type);
    for (int axis = 0; axis < layout.rank; axis++)
      if (layout.strides[axis] % alignment)
        return rt_fail(c->error, FRIT_ERROR_ARGUMENT,
                       "%s: the strides of %s %zu must be multiples of %" PRId64
                       " bytes, got %" PRId64,
                       name, kind, i, alignment, layout.strides[axis]);
    if (are_written && !rt_is_nested(&layout))
      return rt_fail(c->error, FRIT_ERROR_ARGUMENT,
                     "%s: the strides of result %zu make its rows overlap", name, i);
  }
  return true;
}

static bool check_sizes(const call *c) {
  if (!c->executable) return rt_fail(c->error, FRIT_ERROR_ARGUMENT, "the executable is NULL");
  const rt_signature *signature = &c->executable->signature;
  if (c->sizes.count != signature->dimensions.count || (c->sizes.count && !c->sizes.items))
    return refuse_size_count(c);
  for (size_t i = 0; i < c->sizes.count; i++)
    if (c->sizes.items[i] < 0 || c->sizes.items[i] > MAX_BYTES)
      return rt_fail(c->error, c->sizes.items[i] < 0 ? FRIT_ERROR_ARGUMENT : FRIT_ERROR_LIMIT,
                     "%s: dimension %s must be from 0 to 2^48, got %" PRId64, signature->name,
                     signature->dimension_names.items[i], c->sizes.items[i]);
  if (!c->sizes.count && !signature->has_strides) return true;
  return rt_check_conditions(signature, c->sizes.items, c->error) &&
         check_fit(c, signature->parameters, "argument") &&
         check_fit(c, signature->results, "result") &&
         check_strides(c, signature->parameters, false) &&
         check_strides(c, signature->results, true);
}

bool rt_check_sizes(const frit_executable *executable, frit_dims sizes, frit_error **error) {
  return check_sizes(&(call){.executable = executable, .sizes = sizes, .error = error});
}

static bool check_present(const call *c, rt_ports ports, const void *const *arrays,
                          const char *kind) {
  const char *name = c->executable->signature.name;
  if (ports.count && !arrays)
    return rt_fail(c->error, FRIT_ERROR_ARGUMENT, "%s: the list of %ss is NULL", name, kind);
  for (size_t i = 0; i < ports.count; i++)
    if (!arrays[i] && bytes_of(c, &ports.items[i]))
      return rt_fail(c->error, FRIT_ERROR_ARGUMENT, "%s: %s %zu is NULL", name, kind, i);
  return true;
}

static bool check_call(const call *c) {
  return check_sizes(c) &&
         check_present(c, c->executable->signature.parameters, c->args, "argument") &&
         check_present(c, c->executable->signature.results, (const void *const *)c->results,
                       "result");
}

/* Shell's sort, because qsort may allocate. */
static void sort_spans(span *spans, size_t count) {
  for (size_t gap = count; gap > 1;) {
    gap = gap / 3 | 1;
    for (size_t i = gap; i < count; i++) {
      span moved = spans[i];
      size_t j = i;
      for (; j >= gap && spans[j - gap].begin > moved.begin; j -= gap) spans[j] = spans[j - gap];
      spans[j] = moved;
    }
  }
}

/* Whether an array and a result, whose spans overlap, may have a byte in common. */
static bool may_meet(const call *c, const rt_port *port, const void *array, size_t result) {
  const rt_port *written = &c->executable->signature.results.items[result];
  if (!port->strides.count && !written->strides.count) return true;
  rt_layout a = layout_of(c, port, array), b = layout_of(c, written, c->results[result]);
  return rt_may_share_bytes(&a, &b);
}

static bool lie_alike(const call *c, const rt_port *first, const rt_port *second) {
  if (!first->strides.count && !second->strides.count) return true;
  rt_layout a = layout_of(c, first, NULL), b = layout_of(c, second, NULL);
  return rt_same_strides(&a, &b);
}

/* Lists, in order of address, the results whose memory the call changes. */
static bool list_written(const call *c, span *spans, size_t *count) {
  const rt_signature *signature = &c->executable->signature;
  size_t listed = 0;
  for (size_t i = 0; i < signature->results.count; i++) {
    uintptr_t begin = (uintptr_t)c->results[i];
    uintptr_t bytes = (uintptr_t)bytes_of(c, &signature->results.items[i]);
    if (bytes) spans[listed++] = (span){begin, begin + bytes, i};
  }
  sort_spans(spans, listed);
  for (size_t i = 0; i < listed; i++)
    for (size_t j = i + 1; j < listed && spans[j].begin < spans[i].end; j++) {
      size_t first = MIN(spans[i].result, spans[j].result),
             second = MAX(spans[i].result, spans[j].result);
      if (may_meet(c, &signature->results.items[first], c->results[first], second))
        return rt_fail(c->error, FRIT_ERROR_ARGUMENT, "%s: results %zu and %zu overlap",
                       signature->name, first, second);
    }
  for (size_t i = 0; i < listed; i++) {
    int64_t source = signature->results.items[spans[i].result].source;
    if (source < 0 || c->args[source] != c->results[spans[i].result]) spans[(*count)++] = spans[i];
  }
  return true;
}

static bool may_share(const call *c, size_t arg, const span *written) {
  const rt_signature *signature = &c->executable->signature;
  const rt_port *result = &signature->results.items[written->result],
                *parameter = &signature->parameters.items[arg];
  for (size_t i = 0; i < result->overwrite_count; i++)
    if (result->overwrites[i] == (int64_t)arg && written->begin == (uintptr_t)c->args[arg] &&
        lie_alike(c, parameter, result))
      return true;
  return parameter->step < result->step || !may_meet(c, parameter, c->args[arg], written->result);
}

/* Whether the call would overwrite an argument that it still needs. */
static bool is_in_the_way(const call *c, const span *spans, size_t count, size_t arg,
                          size_t bytes) {
  const void *array = c->args[arg];
  /* Closing in on the first span that ends after `array`. With strides, ends are in no order. */
  size_t low = 0, high = c->executable->signature.has_strides ? 0 : count;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (spans[middle].end <= (uintptr_t)array)
      low = middle + 1;
    else
      high = middle;
  }
  for (; bytes && low < count && spans[low].begin < (uintptr_t)array + bytes; low++)
    if (spans[low].end > (uintptr_t)array && !may_share(c, arg, &spans[low])) return true;
  return false;
}

static const void *copy_of(const call *c, const void *array, size_t bytes, rt_arena *arena) {
  if (!c->queue) return rt_arena_copy(arena, array, bytes, 1);
  void *copy = rt_queue_allocate(c->queue, bytes);
  return copy && rt_queue_copy(c->queue, copy, array, bytes) ? copy : NULL;
}

/* Points the call at copies of the arguments that it would overwrite. */
static bool separate(call *c, span *spans, rt_arena *arena) {
  rt_ports parameters = c->executable->signature.parameters;
  size_t count = 0;
  if (!list_written(c, spans, &count)) return false;
  const void **args = NULL;
  for (size_t i = 0; i < parameters.count; i++) {
    size_t bytes = (size_t)bytes_of(c, &parameters.items[i]);
    if (!is_in_the_way(c, spans, count, i, bytes)) continue;
    if (!args)
      args = (const void **)rt_arena_copy(arena, (const void *)c->args, parameters.count,
                                          sizeof *args);
    if (args) args[i] = copy_of(c, c->args[i], bytes, arena);
    if (!args || !args[i]) return rt_fail_memory(c->error);
  }
  if (args) c->args = args;
  return true;
}

RT_CALLS_COMPILED
static bool execute(call *c, span *spans, void *scratch) {
  const frit_executable *executable = c->executable;
  rt_run run = {.services = {executable->threading.threads, rt_parallel, rt_library, rt_custom,
                             .interrupt = executable->interrupt, .lap = rt_lap},
                .stopwatch = &(rt_stopwatch){.profile = executable->profile},
                .threading = &executable->threading,
                .handlers = executable->handlers,
                .handler_count = executable->signature.targets.count,
                .error = c->error,
                .queue = c->queue};
  if (c->queue) rt_queue_serve(c->queue, &run.services);
  rt_arena copies = {0};
  int32_t status =
      separate(c, spans, &copies)
          ? executable->run(c->args, c->results, c->sizes.items, scratch, &run.services)
          : RT_FAILED;
  if (copies.chunks) rt_arena_release(&copies);
  if (status == RT_INTERRUPTED)
    rt_fail(c->error, FRIT_ERROR_INTERRUPTED, "%s: interrupted", executable->signature.name);
  return status == 0;
}

RT_CALLS_COMPILED
static size_t aligned_scratch_size(const call *c) {
  const frit_executable *executable = c->executable;
  size_t for_code = (size_t)executable->scratch(c->sizes.items, executable->threading.threads);
  return MAX(for_code, executable->signature.results.count * sizeof(span));
}

static size_t unaligned_scratch_size(const call *c) {
  return aligned_scratch_size(c) + RT_SCRATCH_ALIGNMENT - 1;
}

/* ---- On a GPU ---- */

static span *new_spans(const call *c) {
  span *spans = RT_NEW(&c->queue->arena, span, c->executable->signature.results.count);
  if (!spans) rt_fail_memory(c->error);
  return spans;
}

RT_CALLS_COMPILED
static bool execute_on_gpu(call *c) {
  int64_t bytes = c->executable->scratch(c->sizes.items, 1);
  void *scratch = bytes ? rt_queue_allocate(c->queue, (size_t)bytes) : NULL;
  span *spans = new_spans(c);
  return (scratch || !bytes) && spans && execute(c, spans, scratch);
}

bool rt_run_on_gpu(const frit_executable *executable, frit_dims sizes, const void *const *args,
                   void *const *results, void *stream, bool waits, frit_error **error) {
  rt_queue queue;
  call c = {executable, sizes, args, results, error, &queue};
  if (!check_call(&c) || !rt_queue_begin(&queue, executable->on_gpu, stream, error)) return false;
  bool done = execute_on_gpu(&c) && (!waits || rt_queue_wait(&queue));
  return rt_queue_end(&queue) && done;
}

/* Gives each of the host's arrays a twin on the GPU: the arguments, then the results. An array that
 * is both has just one. */
static bool make_twins(const call *c, void **twins) {
  rt_ports args = c->executable->signature.parameters, results = c->executable->signature.results;
  for (size_t i = 0; i < args.count; i++) {
    size_t bytes = (size_t)bytes_of(c, &args.items[i]);
    twins[i] = rt_queue_allocate(c->queue, bytes);
    if (!twins[i] || !rt_queue_upload(c->queue, twins[i], c->args[i], bytes)) return false;
  }
  for (size_t r = 0; r < results.count; r++) {
    int64_t bytes = bytes_of(c, &results.items[r]);
    size_t i = 0;
    while (i < args.count && (c->args[i] != c->results[r] || bytes_of(c, &args.items[i]) != bytes))
      i++;
    twins[args.count + r] = i < args.count ? twins[i] : rt_queue_allocate(c->queue, (size_t)bytes);
    if (!twins[args.count + r]) return false;
  }
  return true;
}

static bool execute_on_twins(const call *c) {
  const rt_signature *signature = &c->executable->signature;
  size_t arg_count = signature->parameters.count;
  void **twins = RT_NEW(&c->queue->arena, void *, arg_count + signature->results.count);
  span *spans = new_spans(c);
  if (!twins || !spans) return rt_fail_memory(c->error);
  call there = *c;
  there.args = (const void *const *)twins;
  there.results = twins + arg_count;
  bool done = list_written(c, spans, &(size_t){0}) && make_twins(c, twins) &&
              execute_on_gpu(&there) && rt_queue_wait(c->queue);
  for (size_t i = 0; done && i < signature->results.count; i++)
    done = rt_queue_download(c->queue, c->results[i], there.results[i],
                             (size_t)bytes_of(c, &signature->results.items[i]));
  return rt_queue_wait(c->queue) && done; /* even after a failure, copies may be under way */
}

static bool run_by_copies(call c) {
  rt_queue queue;
  c.queue = &queue;
  if (!rt_queue_begin(&queue, c.executable->on_gpu, NULL, c.error)) return false;
  bool done = execute_on_twins(&c);
  return rt_queue_end(&queue) && done;
}

/* ---- The public calls ---- */

size_t frit_executable_scratch_size(const frit_executable *executable, frit_dims sizes) {
  call c = {.executable = executable, .sizes = sizes};
  return check_sizes(&c) ? unaligned_scratch_size(&c) : SIZE_MAX;
}

bool frit_run_with_scratch(const frit_executable *executable, frit_dims sizes,
                           const void *const *args, void *const *results, void *scratch,
                           size_t scratch_size, frit_error **error) {
  call c = {executable, sizes, args, results, error, NULL};
  if (!check_call(&c)) return false;
  if (executable->on_gpu) return run_by_copies(c);
  size_t needed = unaligned_scratch_size(&c);
  if (!scratch || scratch_size < needed)
    return rt_fail(error, FRIT_ERROR_ARGUMENT, "%s: needs %zu bytes of scratch, got %zu",
                   executable->signature.name, needed, scratch ? scratch_size : 0);
  scratch = (char *)scratch + -(uintptr_t)scratch % RT_SCRATCH_ALIGNMENT;
  return execute(&c, scratch, scratch);
}

bool frit_run_sized(const frit_executable *executable, frit_dims sizes, const void *const *args,
                    void *const *results, frit_error **error) {
  call c = {executable, sizes, args, results, error, NULL};
  if (!check_call(&c)) return false;
  if (executable->on_gpu) return run_by_copies(c);
  size_t needed = aligned_scratch_size(&c);
  if (needed <= SCRATCH_ON_STACK) {
    _Alignas(RT_SCRATCH_ALIGNMENT) char scratch[SCRATCH_ON_STACK];
    return execute(&c, (span *)scratch, scratch);
  }
  rt_scratch *block = needed <= MAX_BYTES ? rt_shelf_take(executable->shelf, needed) : NULL;
  if (!block)
    return rt_fail(error, FRIT_ERROR_MEMORY, "%s: cannot allocate %zu bytes of scratch",
                   executable->signature.name, needed);
  bool done = execute(&c, (span *)block->bytes, block->bytes);
  rt_shelf_put(executable->shelf, block);
  return done;
}

bool frit_run(const frit_executable *executable, const void *const *args, void *const *results,
              frit_error **error) {
  return frit_run_sized(executable, FRIT_SCALAR, args, results, error);
}
