/* Python's arrays as DLPack tensors, and new NumPy arrays of frit's types. */
#include "native.h"

enum { DL_BOOL = 6 }; /* newer than Debian's header */

/* NumPy has bf16 only through the ml_dtypes package, which JAX brings. */
static PyArray_Descr *bf16_dtype(void) {
  static PyArray_Descr *dtype;
  if (!dtype) {
    PyObject *module = PyImport_ImportModule("ml_dtypes");
    PyObject *scalar = module ? PyObject_GetAttrString(module, "bfloat16") : NULL;
    if (scalar) PyArray_DescrConverter(scalar, &dtype);
    Py_XDECREF(scalar);
    Py_XDECREF(module);
  }
  if (dtype) return (PyArray_Descr *)Py_NewRef((PyObject *)dtype);
  PyErr_Clear();
  native_fail(FRIT_ERROR_UNSUPPORTED, "NumPy needs the ml_dtypes package to hold a bf16 array");
  return NULL;
}

/* A new reference. */
static PyArray_Descr *dtype_of(frit_type type) {
  static const int numbers[] = {
      [FRIT_BOOL] = NPY_BOOL,     [FRIT_I8] = NPY_INT8,        [FRIT_I16] = NPY_INT16,
      [FRIT_I32] = NPY_INT32,     [FRIT_I64] = NPY_INT64,      [FRIT_U8] = NPY_UINT8,
      [FRIT_U16] = NPY_UINT16,    [FRIT_U32] = NPY_UINT32,     [FRIT_U64] = NPY_UINT64,
      [FRIT_F16] = NPY_FLOAT16,   [FRIT_F32] = NPY_FLOAT32,    [FRIT_F64] = NPY_FLOAT64,
      [FRIT_C64] = NPY_COMPLEX64, [FRIT_C128] = NPY_COMPLEX128};
  return type == FRIT_BF16 ? bf16_dtype() : PyArray_DescrFromType(numbers[type]);
}

PyArrayObject *native_new_array(frit_type type, frit_dims dims) {
  PyArray_Descr *dtype = dtype_of(type);
  if (!dtype) return NULL;
  return (PyArrayObject *)PyArray_NewFromDescr(&PyArray_Type, dtype, (int)dims.count, dims.items,
                                               NULL, NULL, 0, NULL);
}

PyArrayObject *native_dense_array(PyObject *object, frit_type type) {
  PyArray_Descr *dtype = dtype_of(type);
  if (!dtype) return NULL;
  return (PyArrayObject *)PyArray_FromAny(object, dtype, 0, 0, NPY_ARRAY_CARRAY_RO, NULL);
}

/* DLPack's code for the elements of `array`, or -1. */
static int type_code(PyArrayObject *array) {
  int number = PyArray_TYPE(array);
  if (PyTypeNum_ISBOOL(number)) return DL_BOOL;
  if (PyTypeNum_ISSIGNED(number)) return kDLInt;
  if (PyTypeNum_ISUNSIGNED(number)) return kDLUInt;
  if (PyTypeNum_ISEXTENDED(number) && PyArray_ITEMSIZE(array) == 2) {
    PyArray_Descr *bf16 = bf16_dtype();
    bool is_bf16 = bf16 && bf16->type_num == number;
    Py_XDECREF((PyObject *)bf16);
    PyErr_Clear();
    return is_bf16 ? kDLBfloat : -1;
  }
  if (number == NPY_LONGDOUBLE || number == NPY_CLONGDOUBLE) return -1;
  return PyTypeNum_ISFLOAT(number) ? kDLFloat : PyTypeNum_ISCOMPLEX(number) ? kDLComplex : -1;
}

/* DLPack has one byte order, and counts strides in elements. */
static bool fits_dlpack(PyArrayObject *array) {
  if (!PyArray_ISNOTSWAPPED(array)) return false;
  if (PyArray_IS_C_CONTIGUOUS(array)) return true;
  for (int axis = 0; axis < PyArray_NDIM(array); axis++)
    if (PyArray_STRIDE(array, axis) % PyArray_ITEMSIZE(array)) return false;
  return true;
}

static PyObject *refuse(native_port port, const char *fault) {
  return native_fail(FRIT_ERROR_ARGUMENT, "%s: %s %zu %s", port.function, port.kind, port.index,
                     fault);
}

static PyObject *view_numpy(PyArrayObject *array, native_port port, DLTensor *tensor,
                            int64_t strides[FRIT_MAX_RANK]) {
  int code = type_code(array);
  if (code < 0)
    return native_fail(FRIT_ERROR_SHAPE, "%s: %s %zu must have the type %s, got %S", port.function,
                       port.kind, port.index, frit_type_name(port.type), PyArray_DESCR(array));
  if (port.is_written && !PyArray_ISWRITEABLE(array)) return refuse(port, "is read-only");
  if (fits_dlpack(array)) {
    Py_INCREF((PyObject *)array);
  } else if (port.is_written) {
    return refuse(port, "is byte-swapped, or has a stride that is not a whole number of elements");
  } else {
    array = (PyArrayObject *)PyArray_FromArray(array, PyArray_DescrFromType(PyArray_TYPE(array)),
                                               NPY_ARRAY_CARRAY_RO);
    if (!array) return NULL;
  }
  bool dense = PyArray_IS_C_CONTIGUOUS(array);
  for (int axis = 0; !dense && axis < PyArray_NDIM(array); axis++)
    strides[axis] = PyArray_STRIDE(array, axis) / PyArray_ITEMSIZE(array);
  *tensor = (DLTensor){.data = PyArray_DATA(array),
                       .device = {kDLCPU, 0},
                       .ndim = PyArray_NDIM(array),
                       .dtype = {(uint8_t)code, (uint8_t)(8 * PyArray_ITEMSIZE(array)), 1},
                       .shape = PyArray_DIMS(array),
                       .strides = dense ? NULL : strides};
  return (PyObject *)array;
}

/* The capsule is not marked as used, so freeing it releases the tensor. */
static PyObject *view_dlpack(PyObject *object, DLTensor *tensor) {
  PyObject *capsule = PyObject_CallMethod(object, "__dlpack__", NULL);
  const DLManagedTensor *managed = capsule ? PyCapsule_GetPointer(capsule, "dltensor") : NULL;
  if (managed)
    *tensor = managed->dl_tensor;
  else
    Py_CLEAR(capsule);
  return capsule;
}

/* As in NumPy and JAX, a Python number takes the type that it meets, if that is of its own kind or
 * a wider one. */
static bool is_number_for(PyObject *object, frit_type type) {
  if (PyLong_CheckExact(object)) return type != FRIT_BOOL;
  if (PyFloat_CheckExact(object)) return type >= FRIT_F16 && type <= FRIT_C128;
  return PyComplex_CheckExact(object) && (type == FRIT_C64 || type == FRIT_C128);
}

PyObject *native_view(PyObject *object, native_port port, DLTensor *tensor,
                      int64_t strides[FRIT_MAX_RANK]) {
  if (PyArray_Check(object)) return view_numpy((PyArrayObject *)object, port, tensor, strides);
  bool is_number = is_number_for(object, port.type);
  if (!is_number && !PyArray_IsScalar(object, Generic) &&
      PyObject_HasAttrString(object, "__dlpack__"))
    return view_dlpack(object, tensor);
  if (port.is_written) return refuse(port, "is not an array");
  PyArrayObject *array =
      is_number ? native_dense_array(object, port.type) : (PyArrayObject *)PyArray_FROM_O(object);
  PyObject *owner = array ? view_numpy(array, port, tensor, strides) : NULL;
  Py_XDECREF((PyObject *)array);
  return owner;
}
