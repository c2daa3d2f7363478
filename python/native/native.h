/* What the files of frit._native share. The module uses Python's stable ABI, NumPy's C API, and
 * frit's public API alone. A function that takes or gives Python objects needs the GIL, and fails
 * with an exception set. */
#ifndef FRIT_PYTHON_NATIVE_H
#define FRIT_PYTHON_NATIVE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL frit_numpy_api
#ifndef NATIVE_IMPORTS_NUMPY
#define NO_IMPORT_ARRAY
#endif

#include <frit/dlpack.h>
#include <frit/frit.h>
#include <numpy/arrayobject.h>

/* Python holds frit's handles in capsules of these names. */
#define COMPUTATION_CAPSULE "frit.computation"
#define OPTIONS_CAPSULE "frit.options"
#define EXECUTABLE_CAPSULE "frit.executable"

/* module.c */

/* Raises frit.Error, and returns NULL. The format is that of PyUnicode_FromFormat. */
PyObject *native_fail(frit_code code, const char *format, ...);

/* The same for an error of the library, which it frees. */
PyObject *native_raise(frit_error *error);

/* Clears the exception, and gives its text as bytes, or NULL if it has none. */
PyObject *native_take_exception(void);

/* compile.c */

extern PyMethodDef native_compile_methods[];

/* arrays.c */

/* A new array, whose elements are not set. */
PyArrayObject *native_new_array(frit_type type, frit_dims dims);

/* `object` as a NumPy array of `type`. It is converted or copied only if it must be. */
PyArrayObject *native_dense_array(PyObject *object, frit_type type);

/* An argument or result of a call, as messages name it. */
typedef struct native_port {
  const char *function, *kind;
  size_t index;
  frit_type type;
  bool is_written;
} native_port;

/* Describes `object` in `tensor`, which may point into `strides`. Returns what must be kept alive
 * while the tensor is in use. */
PyObject *native_view(PyObject *object, native_port port, DLTensor *tensor,
                      int64_t strides[FRIT_MAX_RANK]);

/* call.c */

extern PyMethodDef native_call_methods[];

/* gpu.c */

extern PyMethodDef native_gpu_methods[];

/* interrupt.c: every executable is compiled with this flag, and every run lies between the two
 * calls. They work with or without the GIL. */

extern volatile int native_interrupt_flag;
void native_begin_run(void);
void native_end_run(void);

/* In Python's main thread, makes the call in progress raise KeyboardInterrupt as it returns. */
bool native_interrupt_on_return(void);

/* callback.c */

/* The handler of JAX's callbacks. `context` is an array of callables that ends in NULL. */
frit_custom_call_fn native_run_callback;

/* program.c: a program that JAX compiled. Only the capsule needs the GIL. */

#define PROGRAM_CAPSULE "frit.program"

typedef struct native_program native_program;

native_program *native_program_retain(native_program *program);
void native_program_release(void *pointer);
const frit_executable *native_program_interface(const native_program *program);
bool native_program_run(native_program *program, const void *const *args, void *const *results,
                        frit_error **error);

extern PyMethodDef native_program_methods[];

/* xla.c */

extern PyMethodDef native_xla_methods[];

/* call.c: a result's shape, with its dims in `extents`. One that the sizes do not give is 0, and
 * the run then says what is wrong. */
frit_shape native_sized_result(const frit_executable *executable, size_t index, frit_dims sizes,
                               int64_t *extents);

#endif
