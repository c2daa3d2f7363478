/* Reading and compiling programs. _native.pyi describes each function. */
#include "native.h"

#include <frit/stablehlo.h>
#include <string.h>

static void free_computation(PyObject *capsule) {
  frit_computation_free(PyCapsule_GetPointer(capsule, COMPUTATION_CAPSULE));
}

static void free_options(PyObject *capsule) {
  frit_options_free(PyCapsule_GetPointer(capsule, OPTIONS_CAPSULE));
}

static void free_executable(PyObject *capsule) {
  frit_executable_free(PyCapsule_GetPointer(capsule, EXECUTABLE_CAPSULE));
}

static PyObject *wrap_computation(frit_computation *computation, frit_error *error) {
  if (!computation) return native_raise(error);
  PyObject *capsule = PyCapsule_New(computation, COMPUTATION_CAPSULE, free_computation);
  if (!capsule) frit_computation_free(computation);
  return capsule;
}

/* Converters for "O&" */

static int to_computation(PyObject *capsule, void *out) {
  return (*(void **)out = PyCapsule_GetPointer(capsule, COMPUTATION_CAPSULE)) != NULL;
}

static int to_options(PyObject *capsule, void *out) {
  return (*(void **)out = PyCapsule_GetPointer(capsule, OPTIONS_CAPSULE)) != NULL;
}

static PyObject *read_program(PyObject *module, PyObject *args) {
  (void)module;
  const char *text, *file_name;
  Py_ssize_t length;
  int is_stablehlo;
  if (!PyArg_ParseTuple(args, "y#yp", &text, &length, &file_name, &is_stablehlo)) return NULL;
  frit_error *error = NULL;
  PyThreadState *thread = PyEval_SaveThread();
  frit_computation *computation =
      (is_stablehlo ? frit_read_stablehlo : frit_parse)(text, (size_t)length, file_name, &error);
  PyEval_RestoreThread(thread);
  return wrap_computation(computation, error);
}

/* From a type's name and the bytes of its extents, which `pair` keeps alive. */
static bool to_shape(PyObject *pair, frit_shape *shape) {
  const char *name, *extents;
  Py_ssize_t size;
  if (!PyArg_ParseTuple(pair, "sy#", &name, &extents, &size)) return false;
  *shape = (frit_shape){.dims = {(const int64_t *)extents, (size_t)size / sizeof(int64_t)}};
  for (; frit_type_name(shape->type); shape->type++)
    if (strcmp(frit_type_name(shape->type), name) == 0) return true;
  return native_fail(FRIT_ERROR_SHAPE, "frit has no type for %s", name);
}

static PyObject *read_specialized(PyObject *module, PyObject *args) {
  (void)module;
  const char *text, *file_name;
  Py_ssize_t length;
  PyObject *pairs;
  if (!PyArg_ParseTuple(args, "y#yO!", &text, &length, &file_name, &PyTuple_Type, &pairs))
    return NULL;
  Py_ssize_t count = PyTuple_Size(pairs), converted = 0;
  frit_shape *shapes = PyMem_Calloc((size_t)count, sizeof *shapes);
  if (!shapes) return PyErr_NoMemory();
  while (converted < count && to_shape(PyTuple_GetItem(pairs, converted), &shapes[converted]))
    converted++;
  PyObject *result = NULL;
  if (converted == count) {
    frit_error *error = NULL;
    PyThreadState *thread = PyEval_SaveThread();
    frit_computation *computation = frit_read_stablehlo_specialized(text, (size_t)length, file_name,
                                                                    shapes, (size_t)count, &error);
    PyEval_RestoreThread(thread);
    result = wrap_computation(computation, error);
  }
  PyMem_Free(shapes);
  return result;
}

static PyObject *new_options(PyObject *module, PyObject *args, PyObject *keywords) {
  (void)module;
  static char *names[] = {"threads",       "fuse",   "fast_math", "cpu", "cache",
                          "interruptible", "device", "libdevice", NULL};
  int threads = 0, fuse = true, fast_math = false, interruptible = true;
  const char *cpu = NULL, *cache = NULL, *device = NULL, *libdevice = NULL;
  Py_ssize_t cache_length, libdevice_length;
  if (!PyArg_ParseTupleAndKeywords(args, keywords, "|$ippzz#pzz#", names, &threads, &fuse,
                                   &fast_math, &cpu, &cache, &cache_length, &interruptible, &device,
                                   &libdevice, &libdevice_length))
    return NULL;
  frit_options *options = frit_options_new();
  frit_options_set_threads(options, threads);
  frit_options_set_fusion(options, fuse);
  frit_options_set_fast_math(options, fast_math);
  frit_options_set_cpu(options, cpu);
  frit_options_set_device(options, device);
  frit_options_set_libdevice(options, libdevice);
  frit_options_set_cache_directory(options, cache);
  if (interruptible) frit_options_set_interrupt_flag(options, &native_interrupt_flag);
  PyObject *capsule = PyCapsule_New(options, OPTIONS_CAPSULE, free_options);
  if (!capsule) frit_options_free(options);
  return capsule;
}

static PyObject *set_typical_size(PyObject *module, PyObject *args) {
  (void)module;
  frit_options *options;
  const char *name;
  long long size;
  if (!PyArg_ParseTuple(args, "O&sL", to_options, &options, &name, &size)) return NULL;
  frit_options_set_typical_size(options, name, size);
  Py_RETURN_NONE;
}

static PyObject *compile(PyObject *module, PyObject *args) {
  (void)module;
  const frit_computation *computation;
  const frit_options *options;
  if (!PyArg_ParseTuple(args, "O&O&", to_computation, &computation, to_options, &options))
    return NULL;
  frit_error *error = NULL;
  PyThreadState *thread = PyEval_SaveThread();
  frit_executable *executable = frit_compile(computation, options, &error);
  PyEval_RestoreThread(thread);
  if (!executable) return native_raise(error);
  PyObject *capsule = PyCapsule_New(executable, EXECUTABLE_CAPSULE, free_executable);
  if (!capsule) frit_executable_free(executable);
  return capsule;
}

static PyObject *compile_ahead(PyObject *module, PyObject *args) {
  (void)module;
  const frit_computation *computation;
  const frit_options *options;
  const char *path;
  if (!PyArg_ParseTuple(args, "O&O&y", to_computation, &computation, to_options, &options, &path))
    return NULL;
  frit_error *error = NULL;
  PyThreadState *thread = PyEval_SaveThread();
  bool written = frit_compile_ahead(computation, options, path, &error);
  PyEval_RestoreThread(thread);
  return written ? Py_NewRef(Py_None) : native_raise(error);
}

static PyObject *dump(PyObject *module, PyObject *args) {
  (void)module;
  const frit_computation *computation;
  const frit_options *options;
  const char *name;
  if (!PyArg_ParseTuple(args, "O&O&s", to_computation, &computation, to_options, &options, &name))
    return NULL;
  frit_stage stage = FRIT_STAGE_BUILT;
  while (frit_stage_name(stage) && strcmp(frit_stage_name(stage), name) != 0) stage++;
  if (!frit_stage_name(stage))
    return native_fail(FRIT_ERROR_ARGUMENT,
                       "the stage must be built, optimized, fused, llvm or asm, got %s", name);
  frit_error *error = NULL;
  PyThreadState *thread = PyEval_SaveThread();
  char *text = frit_dump(computation, options, stage, &error);
  PyEval_RestoreThread(thread);
  if (!text) return native_raise(error);
  PyObject *result = PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace");
  frit_text_free(text);
  return result;
}

PyMethodDef native_compile_methods[] = {
    {"read", read_program, METH_VARARGS, NULL},
    {"read_specialized", read_specialized, METH_VARARGS, NULL},
    {"set_typical_size", set_typical_size, METH_VARARGS, NULL},
    {"options", (PyCFunction)(void (*)(void))new_options, METH_VARARGS | METH_KEYWORDS, NULL},
    {"compile", compile, METH_VARARGS, NULL},
    {"compile_ahead", compile_ahead, METH_VARARGS, NULL},
    {"dump", dump, METH_VARARGS, NULL},
    {0}};
