/* Calls from compiled code to the Python functions of jax.debug.print, pure_callback and the like.
 */
#include "native.h"

#include <stdlib.h>
#include <string.h>

/* Copies, because a callback may keep what it is given. */
static PyObject *copy_operands(const frit_invocation *call) {
  PyObject *operands = PyTuple_New((Py_ssize_t)call->operand_count);
  for (size_t i = 0; operands && i < call->operand_count; i++) {
    frit_buffer operand = call->operands[i];
    PyArrayObject *array = native_new_array(operand.shape.type, operand.shape.dims);
    if (array && PyArray_SIZE(array))
      memcpy(PyArray_DATA(array), operand.data, (size_t)PyArray_NBYTES(array));
    if (!array || PyTuple_SetItem(operands, (Py_ssize_t)i, (PyObject *)array)) Py_CLEAR(operands);
  }
  return operands;
}

static bool store_result(PyObject *returned, size_t index, frit_buffer result) {
  PyObject *item = PySequence_GetItem(returned, (Py_ssize_t)index);
  PyArrayObject *array = item ? native_dense_array(item, result.shape.type) : NULL;
  frit_dims dims = result.shape.dims;
  bool fits = array && (size_t)PyArray_NDIM(array) == dims.count &&
              PyArray_CompareLists(PyArray_DIMS(array), dims.items, (int)dims.count);
  if (array && !fits) native_fail(FRIT_ERROR_SHAPE, "result %zu has the wrong shape", index);
  if (fits && PyArray_SIZE(array))
    memcpy(result.data, PyArray_DATA(array), (size_t)PyArray_NBYTES(array));
  Py_XDECREF((PyObject *)array);
  Py_XDECREF(item);
  return fits;
}

/* The config reads "{index = 3 : ui64}". */
static PyObject *find_callable(PyObject *const *callables, const char *config) {
  const char *equals = strchr(config, '=');
  for (long index = equals ? strtol(equals + 1, NULL, 10) : -1; *callables; callables++)
    if (index-- == 0) return *callables;
  return native_fail(FRIT_ERROR_ARGUMENT, "this process has no callback %s", config);
}

static bool call_python(PyObject *const *callables, const frit_invocation *call) {
  PyObject *callable = find_callable(callables, call->config);
  PyObject *operands = callable ? copy_operands(call) : NULL;
  PyObject *returned = operands ? PyObject_CallObject(callable, operands) : NULL;
  bool done = returned;
  for (size_t i = 0; done && i < call->result_count; i++)
    done = store_result(returned, i, call->results[i]);
  Py_XDECREF(returned);
  Py_XDECREF(operands);
  return done;
}

bool native_run_callback(void *context, const frit_invocation *call) {
  PyGILState_STATE gil = PyGILState_Ensure();
  bool done = call_python(context, call);
  if (!done) {
    PyObject *message = native_take_exception();
    frit_invocation_fail(call, message ? PyBytes_AsString(message) : NULL);
    Py_XDECREF(message);
  }
  PyGILState_Release(gil);
  return done;
}
