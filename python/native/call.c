/* A direct call: viewing the arguments, making the results, and running without the GIL. */
#include "native.h"

enum { ARRAYS_ON_STACK = 16 };

typedef struct held_array {
  PyObject *owner;
  int64_t strides[FRIT_MAX_RANK];
} held_array;

/* Both lists have the arguments, and then the results. */
typedef struct call {
  const frit_executable *executable;
  size_t arg_count, result_count;
  DLTensor *tensors;
  held_array *held;
  size_t held_count;
} call;

static bool hold_next(call *c, PyObject *object) {
  size_t at = c->held_count;
  bool is_result = at >= c->arg_count;
  size_t index = is_result ? at - c->arg_count : at;
  frit_shape shape = is_result ? frit_executable_result_shape(c->executable, index)
                               : frit_executable_parameter_shape(c->executable, index);
  native_port port = {frit_executable_name(c->executable), is_result ? "result" : "argument", index,
                      shape.type, is_result};
  c->held[at].owner = native_view(object, port, &c->tensors[at], c->held[at].strides);
  c->held_count += c->held[at].owner != NULL;
  return c->held_count > at;
}

frit_shape native_sized_result(const frit_executable *executable, size_t index, frit_dims sizes,
                               int64_t *extents) {
  frit_shape shape = frit_executable_result_shape(executable, index);
  for (size_t axis = 0; axis < shape.dims.count; axis++) {
    extents[axis] = frit_executable_extent(executable, shape.dims.items[axis], sizes);
    if (extents[axis] == FRIT_UNKNOWN_SIZE) extents[axis] = 0;
  }
  shape.dims.items = extents;
  return shape;
}

static PyObject *new_results_at(const call *c, frit_dims sizes) {
  PyObject *results = PyTuple_New((Py_ssize_t)c->result_count);
  for (size_t i = 0; results && i < c->result_count; i++) {
    int64_t extents[FRIT_MAX_RANK];
    frit_shape shape = native_sized_result(c->executable, i, sizes, extents);
    PyArrayObject *array = native_new_array(shape.type, shape.dims);
    if (!array || PyTuple_SetItem(results, (Py_ssize_t)i, (PyObject *)array)) Py_CLEAR(results);
  }
  return results;
}

static PyObject *new_results(const call *c) {
  size_t count = frit_executable_dimensions(c->executable).count;
  if (!count) return new_results_at(c, FRIT_SCALAR);
  frit_dims *dims = PyMem_Malloc(c->held_count * sizeof *dims + count * sizeof(int64_t));
  if (!dims) return PyErr_NoMemory();
  int64_t *sizes = (int64_t *)(dims + c->held_count);
  for (size_t i = 0; i < count; i++) sizes[i] = FRIT_UNKNOWN_SIZE;
  for (size_t i = 0; i < c->held_count; i++)
    dims[i] = (frit_dims){c->tensors[i].shape, (size_t)c->tensors[i].ndim};
  frit_executable_find_sizes(c->executable, dims, sizes);
  PyObject *results = new_results_at(c, (frit_dims){sizes, count});
  PyMem_Free(dims);
  return results;
}

static PyObject *as_tuple(PyObject *out) {
  return PyTuple_Check(out) || PyList_Check(out) ? PySequence_Tuple(out) : PyTuple_Pack(1, out);
}

static bool hold_all(call *c, PyObject *tuple, size_t wanted, const char *kind) {
  size_t count = (size_t)PyTuple_Size(tuple);
  if (count != wanted)
    return native_fail(FRIT_ERROR_ARGUMENT, "%s: needs %zu %s%s, got %zu",
                       frit_executable_name(c->executable), wanted, kind, wanted == 1 ? "" : "s",
                       count);
  for (size_t i = 0; i < count; i++)
    if (!hold_next(c, PyTuple_GetItem(tuple, (Py_ssize_t)i))) return false;
  return true;
}

static bool run_held(const call *c) {
  frit_error *error = NULL;
  native_begin_run();
  PyThreadState *thread = PyEval_SaveThread();
  bool done = frit_run_dlpack(c->executable, c->tensors, c->arg_count, c->tensors + c->arg_count,
                              c->result_count, &error);
  native_end_run();
  PyEval_RestoreThread(thread);
  return done || native_raise(error);
}

/* Gives a tuple of the results, or the only one. */
static PyObject *run_call(call *c, PyObject *args, PyObject *out) {
  if (!hold_all(c, args, c->arg_count, "argument")) return NULL;
  PyObject *results = out == Py_None ? new_results(c) : as_tuple(out), *returned = NULL;
  if (results && hold_all(c, results, c->result_count, "result") && run_held(c))
    returned = Py_NewRef(c->result_count == 1 ? PyTuple_GetItem(results, 0) : results);
  Py_XDECREF(results);
  return returned;
}

static PyObject *run(PyObject *module, PyObject *const *given, Py_ssize_t given_count) {
  (void)module;
  if (given_count != 3 || !PyTuple_Check(given[1]))
    return PyErr_Format(PyExc_TypeError, "run takes an executable, a tuple and the results");
  const frit_executable *executable = PyCapsule_GetPointer(given[0], EXECUTABLE_CAPSULE);
  if (!executable) return NULL;
  DLTensor tensors[ARRAYS_ON_STACK];
  held_array held[ARRAYS_ON_STACK];
  call c = {executable,
            frit_executable_parameter_count(executable),
            frit_executable_result_count(executable),
            tensors,
            held,
            0};
  size_t count = c.arg_count + c.result_count;
  if (count > ARRAYS_ON_STACK) {
    c.tensors = PyMem_Malloc(count * sizeof *tensors);
    c.held = PyMem_Malloc(count * sizeof *held);
  }
  PyObject *returned = c.tensors && c.held ? run_call(&c, given[1], given[2]) : PyErr_NoMemory();
  for (size_t i = 0; i < c.held_count; i++) Py_DECREF(c.held[i].owner);
  if (count > ARRAYS_ON_STACK) {
    PyMem_Free(c.tensors);
    PyMem_Free(c.held);
  }
  return returned;
}

PyMethodDef native_call_methods[] = {{"run", (PyCFunction)(void (*)(void))run, METH_FASTCALL, NULL},
                                     {0}};
