/* The locations that nodes and errors are given. */
#include "ir/ir.h"

#include <inttypes.h>
#include <string.h>

static _Thread_local ir_location thread_caller;

ir_location ir_set_caller(ir_location caller) {
  ir_location before = thread_caller;
  thread_caller = caller;
  return before;
}

/* Neighbouring nodes mostly have the same string, so only a change is copied. */
static const char *owned(ir_function *function, const char **last, const char *string) {
  if (!string) return NULL;
  if (!*last || strcmp(*last, string) != 0)
    *last = rt_arena_string(&function->arena, string, strlen(string));
  if (!*last) rt_fail_memory(&function->error);
  return *last;
}

void ir_locate(ir_function *function, ir_location location) {
  location.file = owned(function, &function->last_file, location.file);
  location.name = owned(function, &function->last_name, location.name);
  function->location = location;
}

ir_location ir_here(ir_function *function) {
  ir_location here = function->location;
  if (here.file || !function->builder) return here;
  return (ir_location){owned(function, &function->last_file, thread_caller.file),
                       thread_caller.line, 0, here.name};
}

void ir_print_place(rt_text *text, ir_location location) {
  if (!location.file) return;
  rt_print(text, "%s:%" PRIu32, location.file, location.line);
  if (location.column) rt_print(text, ":%" PRIu32, location.column);
  rt_print(text, ": ");
}
