/* Checking transforms against what does not use them: differences, and a loop over examples. */
#include "tests/builder/transform/checks.h"

#include "ir/ir.h"
#include "tests/support/mode.h"

#include <complex.h>
#include <math.h>
#include <string.h>

enum { RUN_TIME_EXTENT = 3 };

frit_error *transform_error;

const frit_computation *made(frit_computation *computation) {
  ck_assert_msg(computation, "%s", frit_error_message(transform_error));
  return test_keep(computation);
}

static ir_list bound_dims(frit_dims dims) {
  ir_list bound = {0};
  for (size_t i = 0; i < dims.count; i++)
    ir_list_add(&bound,
                ir_is_runtime(ir_extent_from_api(dims.items[i])) ? RUN_TIME_EXTENT : dims.items[i]);
  return bound;
}

static bool is_inexact(test_array array) { return ir_type_in(array.type, IR_INEXACT); }

test_arrays random_arguments(const frit_computation *f, double low, double high, uint64_t seed) {
  test_array *items = test_allocate(f->parameters.count, sizeof *items);
  for (size_t i = 0; i < f->parameters.count; i++) {
    frit_shape shape = ir_shape_to_api(f->parameters.items[i]->shape);
    ir_list dims = bound_dims(shape.dims);
    bool inexact = ir_type_in(shape.type, IR_INEXACT);
    items[i] = shape.type == FRIT_BOOL
                   ? test_random(shape.type, ir_view(&dims), 100 * seed + i)
                   : test_uniform(shape.type, ir_view(&dims), inexact ? low : -2,
                                  inexact ? high : 6, 100 * seed + i);
  }
  return (test_arrays){items, f->parameters.count};
}

test_arrays join_arrays(test_arrays first, test_arrays second) {
  test_array *items = test_allocate(first.count + second.count, sizeof *items);
  for (size_t i = 0; i < first.count; i++) items[i] = first.items[i];
  for (size_t i = 0; i < second.count; i++) items[first.count + i] = second.items[i];
  return (test_arrays){items, first.count + second.count};
}

static test_array plus_scaled(test_array a, double scale, test_array b) {
  test_array sum = test_zeros(a.type, a.dims);
  for (size_t at = 0; at < a.count; at++)
    test_set(sum, at, test_get_complex(a, at) + scale * test_get_complex(b, at));
  return sum;
}

static test_arrays run_moved(const frit_computation *f, test_arrays args, frit_dims chosen,
                             const test_array *tangents, double step) {
  test_array *moved = (test_array *)join_arrays(args, TEST_NO_ARRAYS).items;
  for (size_t i = 0; i < chosen.count; i++)
    moved[chosen.items[i]] = plus_scaled(moved[chosen.items[i]], step, tangents[i]);
  return test_interpret(f, (test_arrays){moved, args.count});
}

/* The sum of real(a b) over the elements of `count` pairs, and that of its terms' sizes. */
static double pairing(const test_array *a, const test_array *b, size_t count, double *size) {
  double sum = 0;
  for (size_t i = 0; i < count; i++)
    for (size_t at = 0; at < a[i].count; at++) {
      double term = creal(test_get_complex(a[i], at) * test_get_complex(b[i], at));
      sum += term;
      *size += fabs(term);
    }
  return sum;
}

void check_derivatives(const char *what, const frit_computation *f, test_arrays args,
                       frit_dims with_respect_to) {
  const double step = 1e-6;
  const test_tolerance rounding = {.absolute = 1e-12, .epsilons = 1e3};
  const test_tolerance differencing = {.absolute = 1e-7, .epsilons = 1e10};
  ir_list all = {0};
  for (size_t i = 0; i < args.count; i++)
    if (is_inexact(args.items[i])) ir_list_add(&all, (int64_t)i);
  frit_dims chosen = with_respect_to.count ? with_respect_to : ir_view(&all);
  test_array *tangents = test_allocate(chosen.count, sizeof *tangents);
  for (size_t i = 0; i < chosen.count; i++)
    tangents[i] =
        test_random(args.items[chosen.items[i]].type, args.items[chosen.items[i]].dims, i);

  test_arrays values = test_interpret(f, args);
  test_arrays forward = test_interpret(made(frit_jvp(f, with_respect_to, &transform_error)),
                                       join_arrays(args, (test_arrays){tangents, chosen.count}));
  test_arrays above = run_moved(f, args, chosen, tangents, step);
  test_arrays below = run_moved(f, args, chosen, tangents, -step);
  test_array *cotangents = test_allocate(values.count, sizeof *cotangents);
  size_t count = 0;
  for (size_t i = 0; i < values.count; i++) {
    test_array y = values.items[i];
    if (!is_inexact(y)) continue;
    test_array slope = plus_scaled(test_zeros(y.type, y.dims), 0.5 / step,
                                   plus_scaled(above.items[i], -1, below.items[i]));
    test_expect_close(what, forward.items[values.count + count], slope, differencing);
    cotangents[count++] = test_random(y.type, y.dims, 50 + i);
  }

  test_arrays reverse = test_interpret(made(frit_vjp(f, with_respect_to, &transform_error)),
                                       join_arrays(args, (test_arrays){cotangents, count}));
  for (size_t i = 0; i < values.count; i++) {
    test_expect_close(what, forward.items[i], values.items[i], rounding);
    test_expect_close(what, reverse.items[i], values.items[i], rounding);
  }
  double size = 1, out = pairing(cotangents, forward.items + values.count, count, &size);
  double in = pairing(reverse.items + values.count, tangents, chosen.count, &size);
  ck_assert_msg(fabs(out - in) <= 1e-11 * size, "%s: jvp pairs to %.15g, but vjp to %.15g", what,
                out, in);
}

static size_t example_count(frit_dims batch) {
  ir_list bound = bound_dims(batch);
  return (size_t)ir_element_count(ir_extents_from_api(ir_view(&bound)));
}

/* Array `i` of each example, stacked. */
static test_array stacked(const test_arrays *examples, size_t i, frit_dims batch) {
  test_array first = examples[0].items[i];
  ir_list dims = bound_dims(batch);
  ir_list_extend(&dims, first.dims);
  test_array all = test_zeros(first.type, ir_view(&dims));
  for (size_t k = 0; first.count && k < example_count(batch); k++)
    memcpy(test_element(all, k * first.count), examples[k].items[i].data, test_bytes(first));
  return all;
}

test_arrays batch_arguments(const test_arrays *examples, frit_dims batch, frit_dims shared) {
  test_array *items = test_allocate(examples[0].count, sizeof *items);
  for (size_t i = 0; i < examples[0].count; i++)
    items[i] = ir_dims_has(shared, (int64_t)i) ? examples[0].items[i] : stacked(examples, i, batch);
  return (test_arrays){items, examples[0].count};
}

void check_batching(const char *what, const frit_computation *f, const test_arrays *examples,
                    frit_dims batch, frit_dims shared, const test_tolerance *tolerances) {
  size_t count = example_count(batch) ? example_count(batch) : 1;
  test_arrays *each = test_allocate(count, sizeof *each);
  for (size_t k = 0; k < count; k++) {
    test_array *args = (test_array *)join_arrays(examples[k], TEST_NO_ARRAYS).items;
    for (size_t i = 0; i < shared.count; i++)
      args[shared.items[i]] = examples[0].items[shared.items[i]];
    each[k] = test_interpret(f, (test_arrays){args, examples[k].count});
  }
  test_arrays got = test_interpret(made(frit_vmap(f, batch, shared, &transform_error)),
                                   batch_arguments(examples, batch, shared));
  for (size_t i = 0; i < got.count; i++)
    test_expect_close(what, got.items[i], stacked(each, i, batch),
                      tolerances ? tolerances[i]
                                 : (test_tolerance){.absolute = 1e-12, .epsilons = 1e3});
}
