/* The module frit._native, and its exception. */
#define NATIVE_IMPORTS_NUMPY
#include "native.h"

static PyObject *error_class;

static const char *code_name(frit_code code) {
  switch (code) {
  case FRIT_ERROR_ARGUMENT: return "argument";
  case FRIT_ERROR_SHAPE: return "shape";
  case FRIT_ERROR_PARSE: return "parse";
  case FRIT_ERROR_UNSUPPORTED: return "unsupported";
  case FRIT_ERROR_LIMIT: return "limit";
  case FRIT_ERROR_MEMORY: return "memory";
  case FRIT_ERROR_SYSTEM: return "system";
  case FRIT_ERROR_CUSTOM_CALL: return "custom_call";
  case FRIT_ERROR_INTERRUPTED: return "interrupted";
  case FRIT_ERROR_DEVICE: return "device";
  case FRIT_OK:
  case FRIT_ERROR_INTERNAL: break;
  }
  return "internal";
}

PyObject *native_fail(frit_code code, const char *format, ...) {
  va_list values;
  va_start(values, format);
  PyObject *message = PyUnicode_FromFormatV(format, values);
  va_end(values);
  PyObject *error =
      message ? PyObject_CallFunction(error_class, "Ns", message, code_name(code)) : NULL;
  if (error) PyErr_SetObject(error_class, error);
  Py_XDECREF(error);
  return NULL;
}

PyObject *native_raise(frit_error *error) {
  frit_code code = frit_error_code(error);
  /* In the main thread, Python's own handler has a KeyboardInterrupt to raise. */
  if (code != FRIT_ERROR_INTERRUPTED || PyErr_CheckSignals() == 0)
    native_fail(code, "%s", frit_error_message(error));
  frit_error_free(error);
  return NULL;
}

PyObject *native_take_exception(void) {
  PyObject *type, *value, *traceback;
  PyErr_Fetch(&type, &value, &traceback);
  PyErr_NormalizeException(&type, &value, &traceback);
  PyObject *text = PyObject_Str(value);
  PyObject *bytes = text ? PyUnicode_AsEncodedString(text, "utf-8", "replace") : NULL;
  PyErr_Clear();
  Py_XDECREF(text);
  Py_XDECREF(type);
  Py_XDECREF(value);
  Py_XDECREF(traceback);
  return bytes;
}

static bool find_error_class(void) {
  PyObject *module = PyImport_ImportModule("frit._error");
  error_class = module ? PyObject_GetAttrString(module, "Error") : NULL;
  Py_XDECREF(module);
  return error_class;
}

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void) {
  static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "frit._native", .m_size = -1};
  if (PyArray_ImportNumPyAPI() < 0 || !find_error_class()) return NULL;
  PyObject *module = PyModule_Create(&definition);
  if (module && (PyModule_AddFunctions(module, native_compile_methods) ||
                 PyModule_AddFunctions(module, native_call_methods) ||
                 PyModule_AddFunctions(module, native_gpu_methods) ||
                 PyModule_AddFunctions(module, native_program_methods) ||
                 PyModule_AddFunctions(module, native_xla_methods) ||
                 PyModule_AddStringConstant(module, "version", frit_version())))
    Py_CLEAR(module);
  return module;
}
