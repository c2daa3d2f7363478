/* A program from JAX, with its callbacks.
 *
 * A call to the host ends the kernel around it, and libraries put one in every step of a loop to
 * report errors that hardly ever happen. So a program whose callbacks are all pure is compiled
 * without them, and fails where it reaches one. Only then is it compiled with them, and run again.
 */
#include "native.h"

#include <frit/stablehlo.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

struct native_program {
  atomic_int references;
  frit_executable *first;

  /* All NULL unless `first` lacks the callbacks. */
  frit_computation *computation;
  frit_options *options;
  frit_executable *second;
  pthread_mutex_t lock;        /* of `second` */
  atomic_bool needs_callbacks; /* a run reached one and still succeeded, so others will too */

  PyObject *callbacks[]; /* ends in NULL. They are borrowed from XLA's executable. */
};

native_program *native_program_retain(native_program *program) {
  atomic_fetch_add(&program->references, 1);
  return program;
}

void native_program_release(void *pointer) {
  native_program *program = pointer;
  if (atomic_fetch_sub(&program->references, 1) > 1) return;
  frit_executable_free(program->first);
  frit_executable_free(program->second);
  frit_computation_free(program->computation);
  frit_options_free(program->options);
  pthread_mutex_destroy(&program->lock);
  free(program);
}

const frit_executable *native_program_interface(const native_program *program) {
  return program->first;
}

static bool run_with_callbacks(native_program *program, const void *const *args,
                               void *const *results, frit_error **error) {
  pthread_mutex_lock(&program->lock);
  if (!program->second)
    program->second = frit_compile(program->computation, program->options, error);
  const frit_executable *executable = program->second;
  pthread_mutex_unlock(&program->lock);
  if (!frit_run(executable, args, results, error)) return false;
  atomic_store(&program->needs_callbacks, true);
  return true;
}

bool native_program_run(native_program *program, const void *const *args, void *const *results,
                        frit_error **error) {
  if (!atomic_load(&program->needs_callbacks)) {
    if (frit_run(program->first, args, results, error)) return true;
    if (!program->computation || frit_error_code(*error) != FRIT_ERROR_CUSTOM_CALL) return false;
    frit_error_free(*error);
    *error = NULL;
  }
  return run_with_callbacks(program, args, results, error);
}

/* NULL, with an exception set, unless `in_place` holds pairs of numbers. */
static frit_options *new_options(const char *cache, PyObject *in_place) {
  frit_options *options = frit_options_new();
  frit_options_set_cache_directory(options, cache);
  frit_options_set_interrupt_flag(options, &native_interrupt_flag);
  for (Py_ssize_t i = 0, parameter, result; i < PyTuple_Size(in_place); i++) {
    if (!PyArg_ParseTuple(PyTuple_GetItem(in_place, i), "nn", &parameter, &result)) {
      frit_options_free(options);
      return NULL;
    }
    frit_options_set_in_place(options, (size_t)parameter, (size_t)result);
  }
  return options;
}

/* Takes over `options`. */
static bool compile_first(native_program *program, const char *text, size_t length,
                          frit_options *options, bool defers_callbacks, frit_error **error) {
  frit_computation *computation = frit_read_stablehlo(text, length, NULL, error);
  if (defers_callbacks) program->first = frit_compile(computation, options, error);
  frit_options_set_custom_call(options, FRIT_JAX_CALLBACK, native_run_callback, program->callbacks);
  if (defers_callbacks) {
    program->computation = computation;
    program->options = options;
  } else {
    program->first = frit_compile(computation, options, error);
    frit_computation_free(computation);
    frit_options_free(options);
  }
  return program->first;
}

static void free_capsule(PyObject *capsule) {
  native_program_release(PyCapsule_GetPointer(capsule, PROGRAM_CAPSULE));
}

static PyObject *new_program(PyObject *module, PyObject *args) {
  (void)module;
  const char *text, *cache;
  Py_ssize_t length, cache_length;
  PyObject *callbacks, *in_place;
  int defers_callbacks;
  if (!PyArg_ParseTuple(args, "y#z#O!pO!", &text, &length, &cache, &cache_length, &PyTuple_Type,
                        &callbacks, &defers_callbacks, &PyTuple_Type, &in_place))
    return NULL;
  frit_options *options = new_options(cache, in_place);
  if (!options) return PyErr_Occurred() ? NULL : PyErr_NoMemory();
  Py_ssize_t count = PyTuple_Size(callbacks);
  native_program *program = calloc(1, sizeof *program + (size_t)(count + 1) * sizeof(PyObject *));
  if (!program) {
    frit_options_free(options);
    return PyErr_NoMemory();
  }
  atomic_init(&program->references, 1);
  pthread_mutex_init(&program->lock, NULL);
  for (Py_ssize_t i = 0; i < count; i++) program->callbacks[i] = PyTuple_GetItem(callbacks, i);

  frit_error *error = NULL;
  PyThreadState *thread = PyEval_SaveThread();
  bool compiled = compile_first(program, text, (size_t)length, options, defers_callbacks, &error);
  PyEval_RestoreThread(thread);
  PyObject *capsule =
      compiled ? PyCapsule_New(program, PROGRAM_CAPSULE, free_capsule) : native_raise(error);
  if (!capsule) native_program_release(program);
  return capsule;
}

PyMethodDef native_program_methods[] = {{"program", new_program, METH_VARARGS, NULL}, {0}};
