/* Matches arguments to an executable's parameters, binding its run-time dimensions. */
#include "call.h"

#include <frit/builder.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static int64_t *unbound_sizes(size_t count) {
  int64_t *sizes = tool_allocate(count, sizeof *sizes);
  for (size_t i = 0; i < count; i++) sizes[i] = FRIT_UNKNOWN_SIZE;
  return sizes;
}

static int64_t size_of(const frit_executable *executable, int64_t extent, const int64_t *sizes) {
  return frit_executable_extent(executable, extent,
                                (frit_dims){sizes, frit_executable_dimensions(executable).count});
}

static array allocate_array(const frit_executable *executable, frit_shape shape,
                            const int64_t *sizes) {
  array a = {.type = shape.type, .rank = shape.dims.count};
  for (size_t axis = 0; axis < a.rank; axis++) {
    int64_t size = size_of(executable, shape.dims.items[axis], sizes);
    a.dims[axis] = size == FRIT_UNKNOWN_SIZE ? 0 : size; /* the run then names the cause */
  }
  a.data = tool_allocate(array_bytes(&a), 1);
  return a;
}

/* Binds the dimensions that --size names. */
static bool bind_given_sizes(const tool_options *options, frit_dims dimensions, int64_t *sizes) {
  for (const tool_size *given = options->sizes; given < options->sizes + options->size_count;
       given++) {
    size_t i = 0;
    while (i < dimensions.count &&
           strcmp(frit_dimension_name(dimensions.items[i]), given->name) != 0)
      i++;
    if (i == dimensions.count)
      return tool_fail("the program has no run-time dimension '%s'", given->name);
    if (given->size > INT64_C(1) << 48)
      return tool_fail("dimension %s must be from 0 to 2^48, got %" PRId64, given->name,
                       given->size);
    sizes[i] = given->size;
  }
  return true;
}

static bool require_bound(frit_dims dimensions, const int64_t *sizes) {
  for (size_t i = 0; i < dimensions.count; i++) {
    const char *name = frit_dimension_name(dimensions.items[i]);
    if (sizes[i] == FRIT_UNKNOWN_SIZE)
      return tool_fail("the run-time dimension '%s' has no size: pass --size %s=N", name, name);
  }
  return true;
}

int64_t *call_given_sizes(const tool_options *options, frit_dims dimensions) {
  int64_t *sizes = unbound_sizes(dimensions.count);
  if (bind_given_sizes(options, dimensions, sizes) && require_bound(dimensions, sizes))
    return sizes;
  free(sizes);
  return NULL;
}

bool call_invent_arguments(program *p, const frit_executable *executable) {
  int64_t *sizes = call_given_sizes(p->options, frit_executable_dimensions(executable));
  bool ok = sizes;
  p->arg_count = ok ? frit_executable_parameter_count(executable) : 0;
  free(p->args);
  p->args = tool_allocate(p->arg_count, sizeof *p->args);
  for (size_t i = 0; i < p->arg_count; i++) {
    p->args[i] = allocate_array(executable, frit_executable_parameter_shape(executable, i), sizes);
    array_randomize(&p->args[i], i);
  }
  free(sizes);
  return ok;
}

/* "a: f32[n,6]", or the shape alone for a parameter with no name. */
static char *parameter_text(const frit_executable *executable, size_t index) {
  const char *name = frit_executable_parameter_name(executable, index);
  char *shape = shape_text(frit_executable_parameter_shape(executable, index));
  char *text = tool_format("%s%s%s", name, *name ? ": " : "", shape);
  free(shape);
  return text;
}

static bool fail_count(const program *p, const frit_executable *executable) {
  size_t count = frit_executable_parameter_count(executable);
  char *list = tool_format("%s", "");
  for (size_t i = 0; i < count; i++) {
    char *parameter = parameter_text(executable, i);
    list = tool_append(list, "%s%s%s", i ? ", " : " (", parameter, i + 1 == count ? ")" : "");
    free(parameter);
  }
  tool_fail("%s takes %zu argument%s%s, got %zu", p->options->files[0], count,
            count == 1 ? "" : "s", list, p->arg_count);
  free(list);
  return false;
}

/* `conflict` is the extent at fault, or 0. */
static bool fail_shape(const call *c, const program *p, const frit_executable *executable,
                       size_t index, int64_t conflict) {
  const char *name = frit_executable_parameter_name(executable, index);
  char *expected = shape_text(frit_executable_parameter_shape(executable, index));
  char *given = shape_text(array_shape(&p->args[index]));
  char *formula = frit_extent_text(conflict);
  if (conflict < 0 && formula && size_of(executable, conflict, c->sizes) != FRIT_UNKNOWN_SIZE)
    expected = tool_append(expected, " with %s = %" PRId64, formula,
                           size_of(executable, conflict, c->sizes));
  frit_text_free(formula);
  tool_fail("%s: argument %zu%s%s%s must be %s, got %s", p->options->files[index + 1], index,
            *name ? " (" : "", name, *name ? ")" : "", expected, given);
  free(expected);
  free(given);
  return false;
}

static bool bind_argument(call *c, const program *p, const frit_executable *executable,
                          size_t index) {
  frit_shape shape = frit_executable_parameter_shape(executable, index);
  const array *given = &p->args[index];
  if (given->type != shape.type || given->rank != shape.dims.count)
    return fail_shape(c, p, executable, index, 0);
  for (size_t axis = 0; axis < given->rank; axis++) {
    int64_t extent = shape.dims.items[axis];
    if (given->dims[axis] != size_of(executable, extent, c->sizes))
      return fail_shape(c, p, executable, index, extent);
  }
  c->arg_data[index] = given->data;
  return true;
}

bool call_prepare(call *c, const program *p, const frit_executable *executable) {
  size_t result_count = frit_executable_result_count(executable);
  frit_dims dimensions = frit_executable_dimensions(executable);
  *c = (call){.sizes = unbound_sizes(dimensions.count),
              .size_count = dimensions.count,
              .arg_data = tool_allocate(p->arg_count, sizeof *c->arg_data),
              .result_data = tool_allocate(result_count, sizeof *c->result_data),
              .results = tool_allocate(result_count, sizeof *c->results),
              .result_count = result_count};
  if (p->arg_count != frit_executable_parameter_count(executable)) return fail_count(p, executable);
  if (!bind_given_sizes(p->options, dimensions, c->sizes)) return false;
  frit_dims *dims = tool_allocate(p->arg_count, sizeof *dims);
  for (size_t i = 0; i < p->arg_count; i++) dims[i] = array_shape(&p->args[i]).dims;
  frit_executable_find_sizes(executable, dims, c->sizes);
  free(dims);
  for (size_t i = 0; i < p->arg_count; i++)
    if (!bind_argument(c, p, executable, i)) return false;
  if (!require_bound(dimensions, c->sizes)) return false;
  for (size_t i = 0; i < result_count; i++) {
    c->results[i] =
        allocate_array(executable, frit_executable_result_shape(executable, i), c->sizes);
    c->result_data[i] = c->results[i].data;
  }
  return true;
}

void call_free(call *c) {
  for (size_t i = 0; i < c->result_count; i++) free(c->results[i].data);
  free(c->results);
  free(c->result_data);
  free(c->arg_data);
  free(c->sizes);
}

bool call_run(const call *c, const frit_executable *executable) {
  frit_error *error = NULL;
  frit_dims sizes = {c->sizes, c->size_count};
  return frit_run_sized(executable, sizes, c->arg_data, c->result_data, &error) ||
         tool_report(error);
}
