/* Running a computation in one mode. */
#include "tests/support/mode.h"

#include "ir/interpret.h"
#include "tests/support/guard.h"

#include <frit/compile.h>
#include <stdlib.h>
#include <string.h>

typedef struct mode {
  const char *name, *cpu;
  int threads; /* 0 for the interpreter */
  bool unfused, aliased;
  test_placement placement;
} mode;

static const mode modes[] = {
    {.name = "interpreter"},
    {.name = "fused", .threads = 1, .placement = TEST_UNALIGNED},
    {.name = "aliased", .threads = 1, .aliased = true},
    {.name = "threads", .threads = 3, .placement = TEST_AGAINST_START},
    {.name = "unfused", .threads = 2, .unfused = true, .placement = TEST_AGAINST_START},
    {.name = "128-bit", .threads = 2, .cpu = "x86-64", .placement = TEST_UNALIGNED},
    {.name = "256-bit", .threads = 1, .cpu = "x86-64-v3", .placement = TEST_UNALIGNED},
};

static bool is_listed(const char *list, const char *name) {
  for (size_t length; *list; list += length + (list[length] == ',')) {
    length = strcspn(list, ",");
    if (length == strlen(name) && strncmp(list, name, length) == 0) return true;
  }
  return false;
}

/* NULL past the last enabled mode. */
static const mode *enabled_mode(size_t index) {
  const char *list = getenv("FRIT_TEST_MODES");
  for (const mode *m = modes; m < modes + COUNT_OF(modes); m++) {
    if (list && *list && !is_listed(list, m->name)) continue;
    if ((!m->cpu || frit_cpu_is_supported(m->cpu)) && index-- == 0) return m;
  }
  return NULL;
}

size_t test_mode_count(void) {
  size_t count = 0;
  while (enabled_mode(count)) count++;
  if (!count) abort(); /* FRIT_TEST_MODES names no mode, so every test would pass */
  return count;
}

const char *test_mode_name(size_t index) { return enabled_mode(index)->name; }

static void release_computation(void *computation) { ir_release(computation); }

const frit_computation *test_keep(frit_computation *computation) {
  test_defer(release_computation, computation);
  return computation;
}

/* The last executable of each mode. Holding the computation keeps its address from being reused. */
typedef struct compiled {
  ir_function *computation;
  frit_executable *executable;
} compiled;

static compiled last_compiled[COUNT_OF(modes)];

static void forget(void *entry) {
  compiled *c = entry;
  frit_executable_free(c->executable);
  ir_release(c->computation);
  *c = (compiled){0};
}

static const frit_executable *compile(const mode *m, const ir_function *f, frit_error **error) {
  if (m->aliased) m--; /* it runs the code of the mode before it */
  compiled *last = &last_compiled[m - modes];
  if (last->computation == f && last->executable) return last->executable;
  forget(last);
  frit_options *options = frit_options_new();
  frit_options_set_fusion(options, !m->unfused);
  frit_options_set_threads(options, m->threads);
  frit_options_set_cpu(options, m->cpu);
  *last = (compiled){ir_retain(f), frit_compile(f, options, error)};
  frit_options_free(options);
  test_defer(forget, last);
  return last->executable;
}

/* A computation with its arguments, and room for its results. */
typedef struct call {
  frit_dims sizes;
  test_arrays args, results;
  void **arg_data, **result_data;
} call;

static ir_list bound_dims(const ir_function *f, const int64_t *sizes, frit_dims dims) {
  ir_list bound = {0};
  for (size_t i = 0; i < dims.count; i++) {
    int64_t extent = dims.items[i];
    ir_list_add(&bound, ir_is_runtime(ir_extent_from_api(extent))
                            ? sizes[ir_extents_find(ir_dimensions(f), ir_extent_from_api(extent))]
                            : extent);
  }
  return bound;
}

static bool bind_sizes(const ir_function *f, test_arrays args, int64_t *sizes, frit_error **error) {
  if (args.count != f->parameters.count)
    return rt_fail(error, FRIT_ERROR_ARGUMENT, "%s takes %zu arguments, and the test gives %zu",
                   f->name, f->parameters.count, args.count);
  for (size_t i = 0; i < args.count; i++) {
    frit_dims declared = ir_extents_to_api(f->parameters.items[i]->shape.dims),
              given = args.items[i].dims;
    for (size_t axis = 0; axis < declared.count && axis < given.count; axis++)
      if (ir_is_runtime(ir_extent_from_api(declared.items[axis])))
        sizes[ir_extents_find(ir_dimensions(f), ir_extent_from_api(declared.items[axis]))] =
            given.items[axis];
  }
  for (size_t i = 0; i < args.count; i++) {
    frit_shape declared = ir_shape_to_api(f->parameters.items[i]->shape);
    frit_shape given = {.type = args.items[i].type, .dims = args.items[i].dims};
    ir_list bound = bound_dims(f, sizes, declared.dims);
    if (declared.type != given.type || !ir_dims_equal(ir_view(&bound), given.dims))
      return rt_fail(error, FRIT_ERROR_ARGUMENT, "parameter %zu is %s, and the test gives %s", i,
                     ir_shape_text(ir_shape_from_api(declared)).text,
                     ir_shape_text(ir_shape_from_api(given)).text);
  }
  return true;
}

static bool prepare(call *c, const ir_function *f, test_arrays args, frit_error **error) {
  int64_t *sizes = test_allocate(f->dimensions.count, sizeof *sizes);
  if (!bind_sizes(f, args, sizes, error)) return false;
  test_array *results = test_allocate(f->results.count, sizeof *results);
  *c = (call){.sizes = {sizes, f->dimensions.count},
              .args = args,
              .results = {results, f->results.count},
              .arg_data = test_allocate(args.count, sizeof(void *)),
              .result_data = test_allocate(f->results.count, sizeof(void *))};
  for (size_t i = 0; i < args.count; i++) c->arg_data[i] = args.items[i].data;
  for (size_t i = 0; i < f->results.count; i++) {
    ir_list dims = bound_dims(f, sizes, ir_extents_to_api(f->results.items[i]->shape.dims));
    results[i] = test_zeros(f->results.items[i]->shape.type, ir_view(&dims));
    c->result_data[i] = results[i].data;
  }
  return true;
}

bool test_try_interpret(const frit_computation *computation, test_arrays args, test_arrays *results,
                        frit_error **error) {
  call c;
  if (!prepare(&c, computation, args, error)) return false;
  *results = c.results;
  return ir_interpret(computation, c.sizes.items, (const void *const *)c.arg_data, c.result_data,
                      error);
}

static test_guarded guard_array(test_array array, test_placement placement) {
  return test_guard(test_bytes(array), frit_type_size(array.type), placement);
}

/* Gives the buffer of argument `i` to the first result of its size that has none yet. */
static bool share_buffer(const call *c, size_t i) {
  for (size_t k = 0; k < c->results.count; k++)
    if (!c->result_data[k] && test_bytes(c->results.items[k]) == test_bytes(c->args.items[i])) {
      c->result_data[k] = c->arg_data[i];
      return true;
    }
  return false;
}

static bool run_guarded(const frit_executable *executable, const call *c, bool aliased,
                        test_placement placement, frit_error **error) {
  test_guarded *buffers = test_allocate(c->args.count + c->results.count + 1, sizeof *buffers);
  test_guarded *next = buffers;
  for (size_t k = 0; k < c->results.count; k++) c->result_data[k] = NULL;
  for (size_t i = 0; i < c->args.count; i++, next++) {
    *next = guard_array(c->args.items[i], placement);
    c->arg_data[i] = memcpy(next->data, c->args.items[i].data, next->size);
    if (!aliased || !share_buffer(c, i)) test_guard_make_read_only(*next);
  }
  for (size_t k = 0; k < c->results.count; k++) {
    if (c->result_data[k]) continue;
    *next = guard_array(c->results.items[k], placement);
    c->result_data[k] = next++->data;
  }
  test_guarded scratch = *next++ =
      test_guard(frit_executable_scratch_size(executable, c->sizes), 1, placement);
  bool ran = frit_run_with_scratch(executable, c->sizes, (const void *const *)c->arg_data,
                                   c->result_data, scratch.data, scratch.size, error);
  for (size_t k = 0; k < c->results.count; k++)
    memcpy(c->results.items[k].data, c->result_data[k], test_bytes(c->results.items[k]));
  for (const test_guarded *buffer = buffers; buffer < next; buffer++)
    if (!test_unguard(*buffer))
      ran = rt_fail(error, FRIT_ERROR_INTERNAL, "the code wrote just outside a buffer");
  return ran;
}

bool test_try_run(size_t index, const frit_computation *computation, test_arrays args,
                  test_arrays *results, frit_error **error) {
  const mode *m = enabled_mode(index);
  if (!m->threads) return test_try_interpret(computation, args, results, error);
  call c;
  const frit_executable *executable = compile(m, computation, error);
  if (!executable || !prepare(&c, computation, args, error)) return false;
  *results = c.results;
  /* Reading past the end is the likeliest fault, so every mode is tried for it first. */
  return (m->placement == TEST_AGAINST_END ||
          run_guarded(executable, &c, m->aliased, TEST_AGAINST_END, error)) &&
         run_guarded(executable, &c, m->aliased, m->placement, error);
}
