/* Calls on DLPack tensors: checking them, binding sizes, and copying those that lie otherwise. */
#include "runtime/error.h"
#include "runtime/executable.h"
#include "runtime/layout.h"
#include "runtime/sizes.h"

#include <frit/dlpack.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

enum { DL_BOOL = 6, WORDS_ON_STACK = 32 };

typedef struct call {
  const frit_executable *executable;
  const DLTensor *args, *results;
  int64_t *sizes;
  void **arrays; /* the arguments, then the results */
  rt_arena arena;
  frit_error **error;
  bool is_on_gpu, waits;
  void *stream;
} call;

/* One argument or result. */
typedef struct slot {
  const char *kind;
  size_t index;
  const rt_port *port;
  const DLTensor *tensor;
} slot;

static slot slot_at(const call *c, size_t i) {
  const rt_signature *signature = &c->executable->signature;
  if (i < signature->parameters.count)
    return (slot){"argument", i, &signature->parameters.items[i], &c->args[i]};
  i -= signature->parameters.count;
  return (slot){"result", i, &signature->results.items[i], &c->results[i]};
}

static bool has_type(const DLTensor *tensor, frit_type type) {
  static const uint8_t codes[] = {
      [FRIT_BOOL] = DL_BOOL, [FRIT_I8] = kDLInt,      [FRIT_I16] = kDLInt,
      [FRIT_I32] = kDLInt,   [FRIT_I64] = kDLInt,     [FRIT_U8] = kDLUInt,
      [FRIT_U16] = kDLUInt,  [FRIT_U32] = kDLUInt,    [FRIT_U64] = kDLUInt,
      [FRIT_F16] = kDLFloat, [FRIT_BF16] = kDLBfloat, [FRIT_F32] = kDLFloat,
      [FRIT_F64] = kDLFloat, [FRIT_C64] = kDLComplex, [FRIT_C128] = kDLComplex};
  return tensor->dtype.code == codes[type] && tensor->dtype.bits == 8 * frit_type_size(type) &&
         tensor->dtype.lanes == 1;
}

static void print_tensor(rt_text *text, const DLTensor *tensor) {
  frit_type type = FRIT_BOOL;
  while (frit_type_name(type) && !has_type(tensor, type)) type++;
  if (frit_type_name(type))
    rt_print(text, "%s[", frit_type_name(type));
  else
    rt_print(text, "(code %d, %d bits, %d lanes)[", tensor->dtype.code, tensor->dtype.bits,
             tensor->dtype.lanes);
  for (int axis = 0; axis < tensor->ndim; axis++)
    rt_print(text, "%s%" PRId64, axis ? "," : "", tensor->shape[axis]);
  rt_print(text, "]");
}

static bool refuse_shape(const call *c, slot s) {
  const rt_signature *signature = &c->executable->signature;
  rt_text message = {0};
  rt_print(&message, "%s: %s %zu must be ", signature->name, s.kind, s.index);
  rt_print_shape(&message, signature, s.port->shape);
  if ((size_t)s.tensor->ndim == s.port->shape.dims.count)
    rt_print_sizes(&message, signature, c->sizes, " with");
  rt_print(&message, ", got ");
  print_tensor(&message, s.tensor);
  return rt_fail_with(c->error, FRIT_ERROR_SHAPE, &message);
}

static bool refuse(const call *c, slot s, const char *fault) {
  return rt_fail(c->error, FRIT_ERROR_ARGUMENT, "%s: %s %zu %s", c->executable->signature.name,
                 s.kind, s.index, fault);
}

static bool cpu_can_address(DLDeviceType device) {
  return device == kDLCPU || device == kDLCUDAHost || device == kDLROCMHost ||
         device == kDLCUDAManaged;
}

static bool is_on_own_gpu(const call *c, DLDevice device) {
  return c->executable->on_gpu && (device.device_type == kDLCUDAManaged ||
                                   (device.device_type == kDLCUDA &&
                                    device.device_id == frit_executable_gpu(c->executable)));
}

static bool check_device(const call *c, slot s) {
  if (!c->is_on_gpu)
    return cpu_can_address(s.tensor->device.device_type) ||
           refuse(c, s, "is not in the CPU's memory");
  return is_on_own_gpu(c, s.tensor->device) ||
         rt_fail(c->error, FRIT_ERROR_ARGUMENT, "%s: %s %zu is not in the memory of cuda:%d",
                 c->executable->signature.name, s.kind, s.index,
                 frit_executable_gpu(c->executable));
}

static bool bind_shape(call *c, slot s) {
  const DLTensor *tensor = s.tensor;
  frit_dims dims = s.port->shape.dims;
  if (!check_device(c, s)) return false;
  if (tensor->ndim < 0 || tensor->ndim > FRIT_MAX_RANK || (tensor->ndim && !tensor->shape))
    return refuse(c, s, "has no valid shape");
  if (!has_type(tensor, s.port->shape.type) || (size_t)tensor->ndim != dims.count)
    return refuse_shape(c, s);
  for (size_t axis = 0; axis < dims.count; axis++) {
    int64_t given = tensor->shape[axis];
    int64_t wanted = rt_bound_extent(&c->executable->signature, dims.items[axis], c->sizes);
    if (given < 0 || given != wanted) return refuse_shape(c, s);
  }
  return true;
}

static void tensor_layout(rt_layout *layout, slot s) {
  const DLTensor *tensor = s.tensor;
  layout->data = tensor->data ? (char *)tensor->data + tensor->byte_offset : NULL;
  layout->size = (int64_t)frit_type_size(s.port->shape.type);
  layout->rank = tensor->ndim;
  uint64_t dense = 1;
  for (int axis = layout->rank; axis-- > 0; dense *= (uint64_t)tensor->shape[axis]) {
    uint64_t stride = tensor->strides ? (uint64_t)tensor->strides[axis] : dense;
    layout->extents[axis] = tensor->shape[axis];
    layout->strides[axis] = (int64_t)(stride * (uint64_t)layout->size);
  }
}

static bool repeats_elements(const rt_layout *layout) {
  for (int axis = 0; axis < layout->rank; axis++)
    if (layout->extents[axis] > 1 && !layout->strides[axis]) return true;
  return false;
}

/* Whether code can take those of a tensor's strides that were left open. */
static bool suits_code(slot s, const rt_layout *given, bool is_written) {
  for (int axis = 0; axis < given->rank; axis++) {
    int64_t declared = s.port->strides.items[axis], stride = given->strides[axis];
    if (given->extents[axis] > 1 && (declared < 0 ? stride < 0 : stride != declared)) return false;
  }
  return !is_written || rt_is_nested(given);
}

/* Gives each open stride the tensor's, or else one that leaves room for a copy of it. */
static void bind_strides(call *c, size_t i) {
  const rt_signature *signature = &c->executable->signature;
  slot s = slot_at(c, i);
  if (!s.port->strides.count) return;
  rt_layout given, room;
  tensor_layout(&given, s);
  tensor_layout(&room, s);
  bool is_direct = suits_code(s, &given, i >= signature->parameters.count);
  for (int axis = 0; axis < room.rank; axis++)
    room.strides[axis] = MAX(s.port->strides.items[axis], 0);
  for (int axis = room.rank; axis-- > 0;) {
    if (s.port->strides.items[axis] >= 0) continue;
    room.strides[axis] = is_direct && room.extents[axis] > 1 ? given.strides[axis] : rt_span(&room);
    c->sizes[rt_row_of(signature, s.port->strides.items[axis])] = room.strides[axis];
  }
}

/* The tensor's own elements if they lie as the code takes them to, or else room for a copy. */
static bool find_array(call *c, size_t i) {
  slot s = slot_at(c, i);
  bool is_argument = i < c->executable->signature.parameters.count;
  rt_layout given, taken;
  tensor_layout(&given, s);
  rt_port_layout(&taken, &c->executable->signature, s.port, c->sizes, NULL);
  c->arrays[i] = given.data;
  if (!given.data ||
      (rt_same_strides(&given, &taken) &&
       !((uintptr_t)given.data & (uintptr_t)(rt_alignment(s.port->shape.type) - 1))) ||
      !rt_span(&taken))
    return true;
  if (c->is_on_gpu) return refuse(c, s, "is on a GPU, and so must be dense and aligned");
  if (!is_argument && repeats_elements(&given)) return refuse(c, s, "has a stride of 0");
  if (!rt_is_nested(&taken)) return refuse(c, s, "must have the strides that were declared");
  c->arrays[i] = taken.data = rt_arena_array(&c->arena, (size_t)rt_span(&taken), 1);
  if (!taken.data) return rt_fail_memory(c->error);
  if (is_argument) rt_copy_elements(&taken, &given, &taken);
  return true;
}

static void copy_back(const call *c, size_t i) {
  slot s = slot_at(c, i);
  rt_layout given, taken;
  tensor_layout(&given, s);
  if (c->arrays[i] == given.data) return;
  rt_port_layout(&taken, &c->executable->signature, s.port, c->sizes, c->arrays[i]);
  rt_copy_elements(&given, &taken, &taken);
}

static frit_dims dims_of_tensor(const void *tensors, size_t i) {
  const DLTensor *tensor = (const DLTensor *)tensors + i;
  return (frit_dims){tensor->shape, (size_t)tensor->ndim};
}

static bool knows_sizes(const call *c) {
  for (size_t i = 0; i < c->executable->signature.dimensions.count; i++)
    if (c->sizes[i] == FRIT_UNKNOWN_SIZE) return false;
  return true;
}

static bool bind_sizes(call *c, size_t array_count) {
  const rt_signature *signature = &c->executable->signature;
  frit_dims sizes = {c->sizes, signature->dimensions.count};
  for (size_t i = 0; i < sizes.count; i++) c->sizes[i] = FRIT_UNKNOWN_SIZE;
  rt_learn_sizes(signature, signature->parameters, dims_of_tensor, c->args, c->sizes);
  rt_learn_sizes(signature, signature->results, dims_of_tensor, c->results, c->sizes);
  for (size_t i = 0; i < array_count; i++) {
    /* Sizes that break a condition may leave a result with no shape at all. */
    if (i == signature->parameters.count && c->executable->signature.conditions.count &&
        knows_sizes(c) && !rt_check_sizes(c->executable, sizes, c->error))
      return false;
    if (!bind_shape(c, slot_at(c, i))) return false;
    bind_strides(c, i);
  }
  for (size_t i = 0; i < sizes.count; i++)
    if (c->sizes[i] == FRIT_UNKNOWN_SIZE)
      return rt_fail(c->error, FRIT_ERROR_ARGUMENT, "%s: no array's shape gives dimension %s",
                     signature->name, signature->dimension_names.items[i]);
  return rt_check_sizes(c->executable, sizes, c->error);
}

static bool run(call *c) {
  const rt_signature *signature = &c->executable->signature;
  size_t arg_count = signature->parameters.count, count = arg_count + signature->results.count;
  c->is_on_gpu = c->executable->on_gpu && !c->waits;
  for (size_t i = 0; c->executable->on_gpu && i < count; i++)
    c->is_on_gpu |= slot_at(c, i).tensor->device.device_type == kDLCUDA;
  if (!bind_sizes(c, count)) return false;
  for (size_t i = 0; i < count; i++)
    if (!find_array(c, i)) return false;
  frit_dims sizes = {c->sizes, signature->dimensions.count};
  const void *const *args = (const void *const *)c->arrays;
  if (c->is_on_gpu)
    return rt_run_on_gpu(c->executable, sizes, args, c->arrays + arg_count, c->stream, c->waits,
                         c->error);
  if (!frit_run_sized(c->executable, sizes, args, c->arrays + arg_count, c->error)) return false;
  for (size_t i = arg_count; i < count; i++) copy_back(c, i);
  return true;
}

static bool check_count(const call *c, const char *kind, const DLTensor *tensors, size_t count,
                        size_t wanted) {
  if (!tensors) count = 0;
  return count == wanted ||
         rt_fail(c->error, FRIT_ERROR_ARGUMENT, "%s: needs %zu %s%s, got %zu",
                 c->executable->signature.name, wanted, kind, wanted == 1 ? "" : "s", count);
}

static bool run_tensors(call c, size_t arg_count, size_t result_count) {
  if (!c.executable) return rt_fail(c.error, FRIT_ERROR_ARGUMENT, "the executable is NULL");
  const rt_signature *signature = &c.executable->signature;
  int64_t sizes[WORDS_ON_STACK] = {0};
  void *arrays[WORDS_ON_STACK];
  c.sizes = sizes;
  c.arrays = arrays;
  if (!check_count(&c, "argument", c.args, arg_count, signature->parameters.count) ||
      !check_count(&c, "result", c.results, result_count, signature->results.count))
    return false;
  size_t array_count = signature->parameters.count + signature->results.count;
  if (signature->dimensions.count > WORDS_ON_STACK)
    c.sizes = RT_NEW(&c.arena, int64_t, signature->dimensions.count);
  if (array_count > WORDS_ON_STACK) c.arrays = RT_NEW(&c.arena, void *, array_count);
  bool done = c.sizes && c.arrays ? run(&c) : rt_fail_memory(c.error);
  rt_arena_release(&c.arena);
  return done;
}

bool frit_run_dlpack(const frit_executable *executable, const DLTensor *args, size_t arg_count,
                     const DLTensor *results, size_t result_count, frit_error **error) {
  return run_tensors((call){executable, args, results, .error = error, .waits = true}, arg_count,
                     result_count);
}

bool frit_run_dlpack_on_stream(const frit_executable *executable, const DLTensor *args,
                               size_t arg_count, const DLTensor *results, size_t result_count,
                               void *stream, frit_error **error) {
  return run_tensors((call){executable, args, results, .error = error, .stream = stream}, arg_count,
                     result_count);
}
