/* Making and freeing executables, and the queries that read their signatures. */
#include "runtime/executable.h"

#include "runtime/error.h"
#include "runtime/pool.h"
#include "runtime/services.h"

#include <inttypes.h>

static bool bind_options(frit_executable *executable, const frit_options *options,
                         frit_error **error) {
  static const int never;
  executable->interrupt = options->interrupt ? options->interrupt : &never;
  rt_names targets = executable->signature.targets;
  executable->threading = options->threading;
  if (!executable->threading.threads) executable->threading.threads = rt_available_cpus();
  executable->shelf = RT_NEW(&executable->arena, rt_shelf, 1);
  executable->handlers = RT_NEW(&executable->arena, rt_handler, targets.count);
  executable->profile = rt_profile_new(&executable->arena);
  if (!executable->shelf || !executable->handlers || !executable->profile)
    return rt_fail_memory(error);
  for (size_t i = 0; i < targets.count; i++) {
    const rt_handler *found = rt_find_handler(options, targets.items[i]);
    if (!found)
      return rt_fail(error, FRIT_ERROR_ARGUMENT,
                     "the options have no handler for the custom call \"%s\"", targets.items[i]);
    executable->handlers[i] = (rt_handler){targets.items[i], found->function, found->context};
  }
  if (!executable->signature.architecture) return true;
  executable->on_gpu = rt_gpu_load(&executable->signature, options->gpu, &executable->arena, error);
  return executable->on_gpu;
}

frit_executable *rt_executable_new(rt_bytes signature, rt_dimension_fn *dimension,
                                   const frit_options *options, frit_error **error) {
  frit_executable *executable = rt_allocate(sizeof *executable);
  if (!executable) {
    rt_fail_memory(error);
    return NULL;
  }
  *executable = (frit_executable){0};
  if (rt_signature_decode(signature, dimension, &executable->arena, &executable->signature,
                          error) &&
      rt_check_features(executable->signature.features, error) &&
      bind_options(executable, options, error))
    return executable;
  frit_executable_free(executable);
  return NULL;
}

static bool check_object(const frit_object *object, frit_error **error) {
  if (!object) return rt_fail(error, FRIT_ERROR_ARGUMENT, "the object is NULL");
  return object->abi_version == RT_ABI_VERSION || object->abi_version == RT_LATEST_ABI_VERSION ||
         rt_fail(error, FRIT_ERROR_UNSUPPORTED,
                 "the object was compiled for runtime ABI %" PRId64
                 ", and this library has up to %d",
                 object->abi_version, RT_LATEST_ABI_VERSION);
}

frit_executable *frit_load_object(const frit_object *object, const frit_options *options,
                                  frit_error **error) {
  options = rt_options_check(options, error);
  if (!options || !check_object(object, error)) return NULL;
  frit_executable *executable = rt_executable_new(object->signature, NULL, options, error);
  if (!executable) return NULL;
  executable->run = object->run;
  executable->scratch = object->scratch;
  return executable;
}

void frit_executable_free(frit_executable *executable) {
  if (!executable) return;
  if (executable->on_gpu) rt_gpu_unload(executable->on_gpu);
  if (executable->owner) executable->owner->release(executable->owner);
  if (executable->shelf) rt_shelf_release(executable->shelf);
  if (executable->profile) rt_profile_release(executable->profile);
  rt_arena_release(&executable->arena);
  rt_release(executable);
}

static const rt_signature *signature_of(const frit_executable *executable) {
  static const rt_signature none;
  return executable ? &executable->signature : &none;
}

static const rt_port *port_at(rt_ports ports, size_t index) {
  static const rt_port none = {.shape = {.type = FRIT_F32}};
  return index < ports.count ? &ports.items[index] : &none;
}

const char *frit_executable_name(const frit_executable *executable) {
  return signature_of(executable)->name;
}

size_t frit_executable_parameter_count(const frit_executable *executable) {
  return signature_of(executable)->parameters.count;
}

frit_shape frit_executable_parameter_shape(const frit_executable *executable, size_t index) {
  return port_at(signature_of(executable)->parameters, index)->shape;
}

const char *frit_executable_parameter_name(const frit_executable *executable, size_t index) {
  return port_at(signature_of(executable)->parameters, index)->name;
}

bool frit_executable_parameter_is_column_major(const frit_executable *executable, size_t index) {
  return port_at(signature_of(executable)->parameters, index)->column_major;
}

frit_dims frit_executable_parameter_strides(const frit_executable *executable, size_t index) {
  return port_at(signature_of(executable)->parameters, index)->strides;
}

frit_dims frit_executable_result_strides(const frit_executable *executable, size_t index) {
  return port_at(signature_of(executable)->results, index)->strides;
}

size_t frit_executable_result_count(const frit_executable *executable) {
  return signature_of(executable)->results.count;
}

frit_shape frit_executable_result_shape(const frit_executable *executable, size_t index) {
  return port_at(signature_of(executable)->results, index)->shape;
}

bool frit_executable_result_is_column_major(const frit_executable *executable, size_t index) {
  return port_at(signature_of(executable)->results, index)->column_major;
}

frit_dims frit_executable_dimensions(const frit_executable *executable) {
  return signature_of(executable)->dimensions;
}

const char *frit_executable_dimension_name(const frit_executable *executable, size_t index) {
  rt_names names = signature_of(executable)->dimension_names;
  return index < names.count ? names.items[index] : NULL;
}

size_t frit_executable_kernel_count(const frit_executable *executable) {
  return signature_of(executable)->kernel_count;
}

int frit_executable_vector_bits(const frit_executable *executable) {
  return executable ? rt_vector_bits(executable->signature.features) : 0;
}

int frit_executable_gpu(const frit_executable *executable) {
  return executable && executable->on_gpu ? executable->on_gpu->gpu->number : -1;
}

int frit_executable_threads(const frit_executable *executable) {
  return executable ? executable->threading.threads : 0;
}
