/* The handler of XLA's foreign function interface that runs a whole program.
 *
 * XLA calls it once to instantiate the call, when it loads an executable, and then for each run.
 * The program is the call's state, which XLA frees along with the executable. */
#include "native.h"

#include <fenv.h>
#include <stdlib.h>
#include <string.h>
#include <xla/ffi/api/c_api.h>

enum { ARRAYS_ON_STACK = 64 };

static XLA_FFI_TypeId program_type;
static XLA_FFI_TypeInfo program_type_info = {.struct_size = XLA_FFI_TypeInfo_STRUCT_SIZE,
                                             .deleter = native_program_release};

/* Python's function from the call's two attributes to a capsule of the program. */
static PyObject *find_program;

static XLA_FFI_Error *fail(const XLA_FFI_CallFrame *frame, XLA_FFI_Error_Code code,
                           const char *message) {
  return frame->api->XLA_FFI_Error_Create(&(XLA_FFI_Error_Create_Args){
      .struct_size = XLA_FFI_Error_Create_Args_STRUCT_SIZE, .message = message, .errc = code});
}

static XLA_FFI_ByteSpan string_attribute(const XLA_FFI_Attrs *attributes, const char *name) {
  for (int64_t i = 0; i < attributes->size; i++) {
    XLA_FFI_ByteSpan found = *attributes->names[i];
    if (attributes->types[i] == XLA_FFI_AttrType_STRING && found.len == strlen(name) &&
        memcmp(found.ptr, name, found.len) == 0)
      return *(const XLA_FFI_ByteSpan *)attributes->attrs[i];
  }
  return (XLA_FFI_ByteSpan){"", 0};
}

static XLA_FFI_Error *keep_as_state(const XLA_FFI_CallFrame *frame, native_program *program) {
  XLA_FFI_Error *error = frame->api->XLA_FFI_State_Set(
      &(XLA_FFI_State_Set_Args){.struct_size = XLA_FFI_State_Set_Args_STRUCT_SIZE,
                                .ctx = frame->ctx,
                                .stage = XLA_FFI_ExecutionStage_INSTANTIATE,
                                .type_id = &program_type,
                                .state = native_program_retain(program)});
  if (error) native_program_release(program);
  return error;
}

static XLA_FFI_Error *instantiate(const XLA_FFI_CallFrame *frame) {
  XLA_FFI_ByteSpan key = string_attribute(&frame->attrs, "key"),
                   text = string_attribute(&frame->attrs, "text");
  PyGILState_STATE gil = PyGILState_Ensure();
  PyObject *capsule = PyObject_CallFunction(find_program, "s#y#", key.ptr, (Py_ssize_t)key.len,
                                            text.ptr, (Py_ssize_t)text.len);
  native_program *program = capsule ? PyCapsule_GetPointer(capsule, PROGRAM_CAPSULE) : NULL;
  PyObject *message = program ? NULL : native_take_exception();
  XLA_FFI_Error *error = program ? keep_as_state(frame, program)
                                 : fail(frame, XLA_FFI_Error_Code_INVALID_ARGUMENT,
                                        message ? PyBytes_AsString(message) : "frit failed");
  Py_XDECREF(message);
  Py_XDECREF(capsule);
  PyGILState_Release(gil);
  return error;
}

/* So that nothing which an interrupted run left behind looks like an answer. */
static void fill_with_nan(const frit_executable *executable, void *const *results) {
  for (size_t i = 0; i < frit_executable_result_count(executable); i++) {
    frit_shape shape = frit_executable_result_shape(executable, i);
    size_t bytes = frit_type_size(shape.type);
    for (size_t axis = 0; axis < shape.dims.count; axis++) bytes *= (size_t)shape.dims.items[axis];
    if (bytes) memset(results[i], shape.type == FRIT_BOOL ? 0 : 0xFF, bytes);
  }
}

static XLA_FFI_Error_Code code_of(const frit_error *error) {
  switch (frit_error_code(error)) {
  case FRIT_ERROR_INTERRUPTED: return XLA_FFI_Error_Code_CANCELLED;
  case FRIT_ERROR_MEMORY: return XLA_FFI_Error_Code_RESOURCE_EXHAUSTED;
  default: return XLA_FFI_Error_Code_INTERNAL;
  }
}

/* XLA flushes subnormal numbers to zero around its calls, and frit follows its caller's mode. */
static XLA_FFI_Error *run(const XLA_FFI_CallFrame *frame, native_program *program, void **arrays) {
  int64_t arg_count = frame->args.size;
  for (int64_t i = 0; i < arg_count + frame->rets.size; i++) {
    const XLA_FFI_Buffer *buffer =
        i < arg_count ? frame->args.args[i] : frame->rets.rets[i - arg_count];
    arrays[i] = buffer->data;
  }
  femode_t mode;
  fegetmode(&mode);
  fesetmode(FE_DFL_MODE);
  frit_error *error = NULL;
  native_begin_run();
  bool done = native_program_run(program, (const void *const *)arrays, arrays + arg_count, &error);
  native_end_run();
  fesetmode(&mode);
  /* An error from XLA would be raised in place of the KeyboardInterrupt. */
  if (frit_error_code(error) == FRIT_ERROR_INTERRUPTED && native_interrupt_on_return()) {
    fill_with_nan(native_program_interface(program), arrays + arg_count);
    done = true;
  }
  XLA_FFI_Error *failure = done ? NULL : fail(frame, code_of(error), frit_error_message(error));
  frit_error_free(error);
  return failure;
}

static XLA_FFI_Error *execute(const XLA_FFI_CallFrame *frame) {
  XLA_FFI_State_Get_Args state = {.struct_size = XLA_FFI_State_Get_Args_STRUCT_SIZE,
                                  .ctx = frame->ctx,
                                  .stage = XLA_FFI_ExecutionStage_INSTANTIATE,
                                  .type_id = &program_type};
  XLA_FFI_Error *error = frame->api->XLA_FFI_State_Get(&state);
  if (error) return error;
  const frit_executable *interface = native_program_interface(state.state);
  if ((size_t)frame->args.size != frit_executable_parameter_count(interface) ||
      (size_t)frame->rets.size != frit_executable_result_count(interface))
    return fail(frame, XLA_FFI_Error_Code_INVALID_ARGUMENT, "frit's program takes other arrays");
  size_t count = (size_t)(frame->args.size + frame->rets.size);
  void *few[ARRAYS_ON_STACK];
  void **arrays = count <= ARRAYS_ON_STACK ? few : (void **)malloc(count * sizeof *arrays);
  if (!arrays) return fail(frame, XLA_FFI_Error_Code_RESOURCE_EXHAUSTED, "out of memory");
  error = run(frame, state.state, arrays);
  if (arrays != few) free((void *)arrays);
  return error;
}

static XLA_FFI_Error *handle(XLA_FFI_CallFrame *frame) {
  if (frame->extension_start && frame->extension_start->type == XLA_FFI_Extension_Metadata) {
    XLA_FFI_Metadata *metadata = ((XLA_FFI_Metadata_Extension *)frame->extension_start)->metadata;
    metadata->api_version = (XLA_FFI_Api_Version){XLA_FFI_Api_Version_STRUCT_SIZE, NULL,
                                                  XLA_FFI_API_MAJOR, XLA_FFI_API_MINOR};
    metadata->traits = 0;
    metadata->state_type_id = program_type;
    return NULL;
  }
  return frame->stage == XLA_FFI_ExecutionStage_INSTANTIATE ? instantiate(frame) : execute(frame);
}

static PyObject *xla_handler(PyObject *module, PyObject *finder) {
  (void)module;
  Py_XDECREF(find_program);
  find_program = Py_NewRef(finder);
  return Py_BuildValue("NNN", PyCapsule_New((void *)handle, NULL, NULL),
                       PyCapsule_New(&program_type, NULL, NULL),
                       PyCapsule_New(&program_type_info, NULL, NULL));
}

PyMethodDef native_xla_methods[] = {{"xla_handler", xla_handler, METH_O, NULL}, {0}};
