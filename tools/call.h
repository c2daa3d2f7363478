/* Everything that one call of an executable needs. Each function reports its own failure. */
#ifndef FRIT_TOOLS_CALL_H
#define FRIT_TOOLS_CALL_H

#include "program.h"

typedef struct call {
  int64_t *sizes; /* of the run-time dimensions */
  size_t size_count;
  const void **arg_data;
  void **result_data;
  array *results;
  size_t result_count;
} call;

/* What --size gives for each of `dimensions`, for free(). NULL if one has none. */
int64_t *call_given_sizes(const tool_options *options, frit_dims dimensions);

/* Gives the program seeded random arguments, with --size for their run-time dimensions. */
bool call_invent_arguments(program *p, const frit_executable *executable);

/* Checks the program's arguments against the executable, and makes room for the results. Free the
 * call even if this fails. */
bool call_prepare(call *c, const program *p, const frit_executable *executable);
void call_free(call *c);

bool call_run(const call *c, const frit_executable *executable);

#endif
