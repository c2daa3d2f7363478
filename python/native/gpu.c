/* Calls on a GPU's arrays, which come as DLPack capsules. _native.pyi describes each function. */
#include "native.h"

static PyObject *shape_pair(frit_shape shape) {
  PyObject *dims = PyTuple_New((Py_ssize_t)shape.dims.count);
  for (size_t i = 0; dims && i < shape.dims.count; i++) {
    PyObject *extent = PyLong_FromLongLong(shape.dims.items[i]);
    if (!extent || PyTuple_SetItem(dims, (Py_ssize_t)i, extent)) Py_CLEAR(dims);
  }
  return dims ? Py_BuildValue("sN", frit_type_name(shape.type), dims) : NULL;
}

static PyObject *shapes(const frit_executable *executable, size_t count,
                        frit_shape (*shape_at)(const frit_executable *, size_t)) {
  PyObject *pairs = PyTuple_New((Py_ssize_t)count);
  for (size_t i = 0; pairs && i < count; i++) {
    PyObject *pair = shape_pair(shape_at(executable, i));
    if (!pair || PyTuple_SetItem(pairs, (Py_ssize_t)i, pair)) Py_CLEAR(pairs);
  }
  return pairs;
}

static PyObject *describe(PyObject *module, PyObject *capsule) {
  (void)module;
  const frit_executable *e = PyCapsule_GetPointer(capsule, EXECUTABLE_CAPSULE);
  if (!e) return NULL;
  return Py_BuildValue(
      "iNN", frit_executable_gpu(e),
      shapes(e, frit_executable_parameter_count(e), frit_executable_parameter_shape),
      shapes(e, frit_executable_result_count(e), frit_executable_result_shape));
}

static PyObject *sized_results(const frit_executable *e, const frit_dims *lists, int64_t *sizes) {
  frit_dims bound = {sizes, frit_executable_dimensions(e).count};
  for (size_t i = 0; i < bound.count; i++) sizes[i] = FRIT_UNKNOWN_SIZE;
  frit_executable_find_sizes(e, lists, sizes);
  PyObject *pairs = PyTuple_New((Py_ssize_t)frit_executable_result_count(e));
  for (size_t i = 0; pairs && i < frit_executable_result_count(e); i++) {
    int64_t extents[FRIT_MAX_RANK];
    PyObject *pair = shape_pair(native_sized_result(e, i, bound, extents));
    if (!pair || PyTuple_SetItem(pairs, (Py_ssize_t)i, pair)) Py_CLEAR(pairs);
  }
  return pairs;
}

static PyObject *result_shapes(PyObject *module, PyObject *args) {
  (void)module;
  PyObject *owner, *packed;
  if (!PyArg_ParseTuple(args, "OO!", &owner, &PyList_Type, &packed)) return NULL;
  const frit_executable *e = PyCapsule_GetPointer(owner, EXECUTABLE_CAPSULE);
  if (!e) return NULL;
  size_t count = frit_executable_parameter_count(e);
  frit_dims *lists = PyMem_Calloc(count + frit_executable_dimensions(e).count + 1, sizeof *lists);
  if (!lists) return PyErr_NoMemory();
  for (size_t i = 0; i < count && (Py_ssize_t)i < PyList_Size(packed) && !PyErr_Occurred(); i++) {
    PyObject *bytes = PyList_GetItem(packed, (Py_ssize_t)i);
    lists[i].items = (const int64_t *)PyBytes_AsString(bytes);
    lists[i].count = (size_t)PyBytes_Size(bytes) / sizeof(int64_t);
  }
  PyObject *pairs = PyErr_Occurred() ? NULL : sized_results(e, lists, (int64_t *)(lists + count));
  PyMem_Free(lists);
  return pairs;
}

static bool view_all(PyObject *capsules, DLTensor *tensors) {
  for (Py_ssize_t i = 0; i < PyTuple_Size(capsules); i++) {
    const DLManagedTensor *managed = PyCapsule_GetPointer(PyTuple_GetItem(capsules, i), "dltensor");
    if (!managed) return false;
    tensors[i] = managed->dl_tensor;
  }
  return true;
}

static PyObject *run_viewed(const frit_executable *executable, const DLTensor *tensors,
                            size_t count, size_t arg_count, PyObject *stream) {
  bool waits = stream == Py_None;
  void *handle = waits ? NULL : PyLong_AsVoidPtr(stream);
  if (PyErr_Occurred()) return NULL;
  frit_error *error = NULL;
  native_begin_run();
  PyThreadState *thread = PyEval_SaveThread();
  const DLTensor *results = tensors + arg_count;
  bool done =
      waits ? frit_run_dlpack(executable, tensors, arg_count, results, count - arg_count, &error)
            : frit_run_dlpack_on_stream(executable, tensors, arg_count, results, count - arg_count,
                                        handle, &error);
  native_end_run();
  PyEval_RestoreThread(thread);
  return done ? Py_NewRef(Py_None) : native_raise(error);
}

static PyObject *run_on_gpu(PyObject *module, PyObject *args) {
  (void)module;
  PyObject *owner, *capsules, *stream;
  Py_ssize_t arg_count;
  if (!PyArg_ParseTuple(args, "OO!nO", &owner, &PyTuple_Type, &capsules, &arg_count, &stream))
    return NULL;
  const frit_executable *executable = PyCapsule_GetPointer(owner, EXECUTABLE_CAPSULE);
  if (!executable) return NULL;
  size_t count = (size_t)PyTuple_Size(capsules);
  DLTensor *tensors = PyMem_Calloc(count + 1, sizeof *tensors);
  if (!tensors) return PyErr_NoMemory();
  PyObject *result = view_all(capsules, tensors)
                         ? run_viewed(executable, tensors, count, (size_t)arg_count, stream)
                         : NULL;
  PyMem_Free(tensors);
  return result;
}

PyMethodDef native_gpu_methods[] = {{"describe", describe, METH_O, NULL},
                                    {"result_shapes", result_shapes, METH_VARARGS, NULL},
                                    {"run_on_gpu", run_on_gpu, METH_VARARGS, NULL},
                                    {0}};
