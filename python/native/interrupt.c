/* Lets Ctrl-C stop compiled code. Python's handler of SIGINT only notes the signal, for when
 * control comes back, so ours goes in front of it and ends the runs that are under way. */
#include "native.h"

#include <signal.h>
#include <stdatomic.h>
#include <time.h>

volatile int native_interrupt_flag;

static atomic_int runs_under_way;
static _Atomic unsigned long main_thread;
static void (*volatile python_handler)(int);

static void on_interrupt(int number) {
  python_handler(number);
  if (atomic_load(&runs_under_way)) native_interrupt_flag = 1;
}

/* Python's main thread, or 0 if Ctrl-C raises no KeyboardInterrupt there. */
static unsigned long thread_to_interrupt(void) {
  PyObject *module = PyImport_ImportModule("frit._interrupt");
  PyObject *answer = module ? PyObject_CallMethod(module, "thread_to_interrupt", NULL) : NULL;
  unsigned long thread = answer ? PyLong_AsUnsignedLong(answer) : 0;
  if (!answer && PyErr_ExceptionMatches(PyExc_KeyboardInterrupt)) PyErr_SetInterrupt();
  PyErr_Clear();
  Py_XDECREF(answer);
  Py_XDECREF(module);
  return thread;
}

static bool can_go_before(struct sigaction *action) {
  return sigaction(SIGINT, NULL, action) == 0 && !(action->sa_flags & SA_SIGINFO) &&
         action->sa_handler != on_interrupt && action->sa_handler != SIG_DFL &&
         action->sa_handler != SIG_IGN &&
         /* Another library's handler may have gone in front of ours, and call it. */
         (!python_handler || action->sa_handler == python_handler);
}

static void install_handler(void) {
  struct sigaction action;
  /* One of XLA's own threads must not wait for the GIL: Python may be shutting down. */
  if (!can_go_before(&action) || !PyGILState_GetThisThreadState()) return;
  PyGILState_STATE gil = PyGILState_Ensure();
  main_thread = thread_to_interrupt();
  if (main_thread && can_go_before(&action)) {
    python_handler = action.sa_handler;
    action.sa_handler = on_interrupt;
    sigaction(SIGINT, &action, NULL);
  }
  PyGILState_Release(gil);
}

/* signal.signal removes our handler, and notebooks call it for each cell. Asking costs more than a
 * small run does, so we ask once for each tick of the coarse clock, which is a few milliseconds. */
static bool clock_has_ticked(void) {
  static _Atomic int64_t last;
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
  int64_t now = time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
  return atomic_load(&last) != now && atomic_exchange(&last, now) != now;
}

void native_begin_run(void) {
  if (clock_has_ticked()) install_handler();
  if (atomic_fetch_add(&runs_under_way, 1) == 0) native_interrupt_flag = 0;
}

void native_end_run(void) { atomic_fetch_sub(&runs_under_way, 1); }

bool native_interrupt_on_return(void) {
  if (PyThread_get_thread_ident() != main_thread) return false;
  PyErr_SetInterrupt();
  return true;
}
