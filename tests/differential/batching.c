/* The check of vmap: each example of the batch gives what the program gives on it alone. */
#include "tests/differential/claim.h"

#include "runtime/table.h"

#include <frit/frit.h>
#include <frit/transform.h>
#include <string.h>

/* A batch repeats these few in a random order, so that a large one costs little to interpret. */
enum { DISTINCT = 3 };

typedef struct batch {
  ir_list sizes, dims; /* `dims` may name a run-time dimension in place of a size */
  ir_list shared;      /* parameters */
  size_t count;
  int *kinds; /* which of the distinct examples stands at each place */
} batch;

static int64_t runtime_dimension(const char *name) {
  frit_builder *builder = frit_builder_new("names");
  int64_t extent = frit_dimension(builder, name);
  frit_builder_free(builder);
  return extent;
}

static batch draw_batch(recipe r, size_t parameter_count) {
  static const int64_t sizes[] = {0, 1, 2, 3, 4, 5, 8, 9, 16, 17, 19, 33, 67};
  test_rng rng = recipe_stream(r, STREAM_CLAIM);
  batch b = {0};
  int64_t size = recipe_limited(r, sizes[test_between(&rng, 0, COUNT_OF(sizes) - 1)]);
  ir_list_add(&b.sizes, size);
  if (size < 10 && test_between(&rng, 0, 3) == 0) ir_list_add(&b.sizes, 2);
  bool is_runtime = test_between(&rng, 0, 9) < 4;
  b.count = (size_t)size * b.sizes.count;
  b.kinds = test_allocate(b.count, sizeof *b.kinds);
  for (size_t i = 0; i < parameter_count && i < FRIT_MAX_RANK; i++)
    if (test_between(&rng, 0, 2) == 0) ir_list_add(&b.shared, (int64_t)i);
  for (size_t at = 0; at < b.count; at++)
    b.kinds[at] = at < DISTINCT ? (int)at : (int)test_between(&rng, 0, DISTINCT - 1);
  b.dims = b.sizes;
  /* A dimension takes its size from an argument that has it. */
  if (is_runtime && b.shared.count < parameter_count) b.dims.items[0] = runtime_dimension("batch");
  return b;
}

/* Array `i` of each example, one after another. */
static test_array stacked(const batch *b, const test_arrays *examples, size_t i) {
  test_array first = examples[0].items[i];
  ir_list dims = b->sizes;
  ir_list_extend(&dims, first.dims);
  test_array all = test_zeros(first.type, ir_view(&dims));
  for (size_t at = 0; at < b->count; at++)
    memcpy((char *)all.data + at * test_bytes(first), examples[b->kinds[at]].items[i].data,
           test_bytes(first));
  return all;
}

static bool is_shared(const batch *b, size_t i) {
  return ir_dims_has(ir_view(&b->shared), (int64_t)i);
}

static test_arrays example_args(recipe r, const batch *b, test_arrays first, int kind) {
  r.example = (uint64_t)kind;
  test_arrays drawn = kind ? generate(r).args : first;
  test_array *args = test_allocate(first.count, sizeof *args);
  for (size_t i = 0; i < first.count; i++) args[i] = (is_shared(b, i) ? first : drawn).items[i];
  return (test_arrays){args, first.count};
}

claim claim_vmap(recipe r, const random_program *program, frit_error **error) {
  batch b = draw_batch(r, program->args.count);
  test_arrays args[DISTINCT], results[DISTINCT];
  for (int kind = 0; kind < DISTINCT; kind++) {
    args[kind] = example_args(r, &b, program->args, kind);
    if (!plain_results(program, args[kind], &results[kind], error)) return (claim){0};
  }
  test_array *all_args = test_allocate(args->count, sizeof *all_args);
  test_array *expected = test_allocate(results->count, sizeof *expected);
  for (size_t i = 0; i < args->count; i++)
    all_args[i] = is_shared(&b, i) ? args->items[i] : stacked(&b, args, i);
  for (size_t k = 0; k < results->count; k++) expected[k] = stacked(&b, results, k);
  return (claim){.computation = test_keep(
                     frit_vmap(program->computation, ir_view(&b.dims), ir_view(&b.shared), error)),
                 .args = {all_args, args->count},
                 .holds = matches_expected,
                 .expected = {expected, results->count},
                 .allowances = program->allowances};
}
