/* One run of a computation, interpreted or compiled. */
#include "tests/support/call.h"

#include "ir/interpret.h"
#include "runtime/executable.h"

#include <frit/inspect.h>
#include <frit/run.h>
#include <string.h>
#include <sys/param.h>

/* A computation's arguments, and room for its results. */
typedef struct call {
  ir_list sizes;
  test_arrays args, results;
  void **arg_data, **result_data;
} call;

static int64_t size_of(const frit_computation *f, test_arrays args, ir_extent dimension) {
  for (size_t i = 0; i < args.count; i++) {
    int axis = ir_extents_find(f->parameters.items[i]->shape.dims, dimension);
    if (axis >= 0 && (size_t)axis < args.items[i].dims.count) return args.items[i].dims.items[axis];
  }
  return 0;
}

static int64_t bound_extent(const frit_computation *f, test_arrays args, int64_t extent) {
  ir_extents dimensions = ir_dimensions(f);
  ir_list sizes = {0};
  for (size_t d = 0; d < dimensions.count; d++)
    ir_list_add(&sizes, size_of(f, args, dimensions.items[d]));
  return ir_evaluate(ir_extent_from_api(extent), dimensions, sizes.items);
}

ir_list test_bound_dims(const frit_computation *computation, test_arrays args, frit_dims dims) {
  ir_list bound = {0};
  for (size_t i = 0; i < dims.count; i++)
    ir_list_add(&bound, bound_extent(computation, args, dims.items[i]));
  return bound;
}

static bool check_args(const frit_computation *f, test_arrays args, frit_error **error) {
  size_t count = frit_computation_parameter_count(f);
  if (args.count != count)
    return rt_fail(error, FRIT_ERROR_ARGUMENT, "%s takes %zu arguments, and the test gives %zu",
                   frit_computation_name(f), count, args.count);
  for (size_t i = 0; i < count; i++) {
    frit_shape declared = frit_computation_parameter_shape(f, i);
    test_array given = args.items[i];
    ir_list bound = test_bound_dims(f, args, declared.dims);
    if (declared.type != given.type || !ir_dims_equal(ir_view(&bound), given.dims))
      return rt_fail(error, FRIT_ERROR_ARGUMENT, "parameter %zu is %s%s, and the test gives %s%s",
                     i, frit_type_name(declared.type), ir_dims_text(ir_view(&bound)).text,
                     frit_type_name(given.type), ir_dims_text(given.dims).text);
  }
  return true;
}

static bool prepare(call *c, const frit_computation *f, test_arrays args, frit_error **error) {
  if (!check_args(f, args, error)) return false;
  size_t count = frit_computation_result_count(f);
  test_array *results = test_allocate(count, sizeof *results);
  *c = (call){.sizes = test_bound_dims(f, args, frit_computation_dimensions(f)),
              .args = args,
              .results = {results, count},
              .arg_data = test_allocate(args.count, sizeof(void *)),
              .result_data = test_allocate(count, sizeof(void *))};
  for (size_t k = 0; k < count; k++) {
    frit_shape shape = frit_computation_result_shape(f, k);
    ir_list dims = test_bound_dims(f, args, shape.dims);
    results[k] = test_zeros(shape.type, ir_view(&dims));
  }
  return true;
}

bool test_try_interpret(const frit_computation *computation, test_arrays args, test_arrays *results,
                        frit_error **error) {
  call c;
  if (!prepare(&c, computation, args, error)) return false;
  *results = c.results;
  for (size_t i = 0; i < args.count; i++) c.arg_data[i] = args.items[i].data;
  for (size_t k = 0; k < c.results.count; k++)
    c.result_data[k] =
        memset(c.results.items[k].data, TEST_POISON_LARGE, test_bytes(c.results.items[k]));
  return ir_interpret(computation, c.sizes.items, (const void *const *)c.arg_data, c.result_data,
                      error);
}

static test_guarded poisoned(size_t size, size_t element_size, test_memory memory) {
  test_guarded buffer = test_guard(size, element_size, memory.placement);
  memset(buffer.data, (int)memory.poison, size);
  return buffer;
}

/* The sizes for an array's open strides: with an element to spare after each row. */
static void bind_strides(call *c, const rt_signature *signature, const rt_port *port,
                         test_array array) {
  int64_t size = (int64_t)frit_type_size(array.type), span = size;
  for (size_t d = 0; d < port->strides.count; d++)
    span += MAX(port->strides.items[d], 0) * MAX(array.dims.items[d] - 1, 0);
  for (size_t d = port->strides.count; d-- > 0;) {
    if (port->strides.items[d] >= 0) continue;
    c->sizes.items[rt_row_of(signature, port->strides.items[d])] = span + size;
    span += (span + size) * MAX(array.dims.items[d] - 1, 0);
  }
}

/* An array as the executable stores it. This is written apart from the runtime's own layouts. */
typedef struct stored {
  test_array array;
  ir_list strides; /* none if it is dense */
} stored;

static stored stored_as(const call *c, const frit_executable *executable, const rt_port *port,
                        test_array array) {
  stored s = {.array = array};
  for (size_t d = 0; d < port->strides.count; d++)
    ir_list_add(&s.strides,
                frit_executable_extent(executable, port->strides.items[d], ir_view(&c->sizes)));
  return s;
}

static size_t offset_of(const stored *s, size_t element) {
  size_t offset = 0;
  for (size_t d = s->strides.count; d-- > 0; element /= (size_t)s->array.dims.items[d])
    offset += element % (size_t)s->array.dims.items[d] * (size_t)s->strides.items[d];
  return offset;
}

static size_t span_of(const stored *s) {
  return s->strides.count && s->array.count
             ? offset_of(s, s->array.count - 1) + frit_type_size(s->array.type)
             : test_bytes(s->array);
}

static void store_array(const stored *s, char *buffer) {
  if (!s->strides.count) memcpy(buffer, s->array.data, test_bytes(s->array));
  for (size_t i = 0; s->strides.count && i < s->array.count; i++)
    memcpy(buffer + offset_of(s, i), test_element(s->array, i), frit_type_size(s->array.type));
}

/* False if a byte between the elements has changed. */
static bool load_array(const stored *s, unsigned char *buffer, test_poison poison) {
  size_t size = frit_type_size(s->array.type);
  if (!s->strides.count) return memcpy(s->array.data, buffer, test_bytes(s->array));
  for (size_t i = 0; i < s->array.count; i++) {
    memcpy(test_element(s->array, i), buffer + offset_of(s, i), size);
    memset(buffer + offset_of(s, i), (int)poison, size);
  }
  for (size_t byte = 0, span = span_of(s); byte < span; byte++)
    if (buffer[byte] != poison) return false;
  return true;
}

/* Gives an argument's buffer to the first result that has none yet, and would fill just that. */
static bool share_buffer(const call *c, const stored *arg, const stored *results, void *buffer) {
  for (size_t k = 0; k < c->results.count; k++) {
    const stored *result = &results[k];
    if (c->result_data[k] || span_of(result) != span_of(arg) ||
        !ir_dims_equal(ir_view(&result->strides), ir_view(&arg->strides)) ||
        (arg->strides.count && (!ir_dims_equal(result->array.dims, arg->array.dims) ||
                                test_bytes(result->array) != test_bytes(arg->array))))
      continue;
    c->result_data[k] = buffer;
    return true;
  }
  return false;
}

static bool run_guarded(const frit_executable *executable, const call *c, test_memory memory,
                        frit_error **error) {
  test_guarded *buffers = test_allocate(c->args.count + c->results.count + 1, sizeof *buffers);
  test_guarded *next = buffers;
  const rt_signature *signature = &executable->signature;
  stored *results = test_allocate(c->results.count, sizeof *results);
  for (size_t k = 0; k < c->results.count; k++)
    results[k] = stored_as(c, executable, &signature->results.items[k], c->results.items[k]);
  for (size_t i = 0; i < c->args.count; i++, next++) {
    stored arg = stored_as(c, executable, &signature->parameters.items[i], c->args.items[i]);
    *next = poisoned(span_of(&arg), frit_type_size(arg.array.type), memory);
    store_array(&arg, c->arg_data[i] = next->data);
    if (!memory.aliased || !share_buffer(c, &arg, results, next->data))
      test_guard_make_read_only(*next);
  }
  for (size_t k = 0; k < c->results.count; k++) {
    if (c->result_data[k]) continue;
    *next = poisoned(span_of(&results[k]), frit_type_size(results[k].array.type), memory);
    c->result_data[k] = next++->data;
  }
  frit_dims sizes = ir_view(&c->sizes);
  test_guarded scratch = *next++ =
      poisoned(frit_executable_scratch_size(executable, sizes), 1, memory);
  bool ran = frit_run_with_scratch(executable, sizes, (const void *const *)c->arg_data,
                                   c->result_data, scratch.data, scratch.size, error);
  for (size_t k = 0; k < c->results.count; k++)
    if (!load_array(&results[k], c->result_data[k], memory.poison))
      ran = rt_fail(error, FRIT_ERROR_INTERNAL, "the code wrote between a result's elements");
  for (const test_guarded *buffer = buffers; buffer < next; buffer++)
    if (!test_unguard(*buffer))
      ran = rt_fail(error, FRIT_ERROR_INTERNAL, "the code wrote just outside a buffer");
  return ran;
}

bool test_try_call(const frit_executable *executable, const frit_computation *computation,
                   test_arrays args, test_memory memory, test_arrays *results, frit_error **error) {
  call c;
  if (!prepare(&c, computation, args, error)) return false;
  *results = c.results;
  const rt_signature *signature = &executable->signature;
  c.sizes.count = signature->dimensions.count;
  for (size_t i = 0; i < args.count; i++)
    bind_strides(&c, signature, &signature->parameters.items[i], args.items[i]);
  for (size_t k = 0; k < c.results.count; k++)
    bind_strides(&c, signature, &signature->results.items[k], c.results.items[k]);
  return run_guarded(executable, &c, memory, error);
}
