/* The checks that expect the results of a restated program, and the comparing of results. */
#include "tests/differential/claim.h"

#include "tests/differential/restate.h"

#include <complex.h>
#include <frit/inspect.h>
#include <frit/transform.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

ir_label element_text(test_array array, size_t i) {
  ir_label label;
  double complex z = test_get_complex(array, i);
  if (ir_type_in(array.type, IR_COMPLEX))
    snprintf(label.text, sizeof label.text, "(%.17g, %.17g)", creal(z), cimag(z));
  else if (ir_type_in(array.type, IR_FLOAT))
    snprintf(label.text, sizeof label.text, "%.17g", creal(z));
  else if (array.type == FRIT_BOOL) /* the whole byte, to show poison */
    snprintf(label.text, sizeof label.text, "%d", *(unsigned char *)test_element(array, i));
  else
    snprintf(label.text, sizeof label.text, "%" PRId64, test_get_int(array, i));
  return label;
}

static bool parts_agree(double got, double expected, allowance allowed) {
  if (isnan(expected)) return isnan(got);
  if (allowed.absolute == 0 || isinf(expected))
    return got == expected && !signbit(got) == !signbit(expected);
  return fabs(got - expected) <= allowed.absolute + allowed.relative * fabs(expected);
}

static bool elements_agree(test_array got, test_array expected, size_t i, allowance allowed) {
  if (!ir_type_in(got.type, IR_INEXACT))
    return memcmp(test_element(got, i), test_element(expected, i), frit_type_size(got.type)) == 0;
  double complex a = test_get_complex(got, i), b = test_get_complex(expected, i);
  return parts_agree(creal(a), creal(b), allowed) && parts_agree(cimag(a), cimag(b), allowed);
}

bool matches_expected(const claim *c, test_arrays results, objection *why) {
  for (size_t k = 0; k < results.count; k++) {
    test_array a = results.items[k], b = c->expected.items[k];
    allowance allowed = c->allowances[k];
    if (!ir_dims_equal(a.dims, b.dims)) {
      snprintf(why->text, sizeof why->text, "result %zu has the dims %.99s, not %.99s", k,
               ir_dims_text(a.dims).text, ir_dims_text(b.dims).text);
      return false;
    }
    if (a.type == b.type && memcmp(a.data, b.data, test_bytes(a)) == 0) continue;
    size_t wrong = 0, first = 0;
    for (size_t i = 0; i < a.count; i++)
      if (!elements_agree(a, b, i, allowed) && wrong++ == 0) first = i;
    if (!wrong) continue;
    snprintf(why->text, sizeof why->text,
             "result %zu differs in %zu of %zu elements; element %zu is %.64s, not %.64s within %g",
             k, wrong, a.count, first, element_text(a, first).text, element_text(b, first).text,
             allowed.absolute + allowed.relative * cabs(test_get_complex(b, first)));
    return false;
  }
  return true;
}

test_arrays joined(test_arrays first, test_arrays second) {
  test_array *items = test_allocate(first.count + second.count, sizeof *items);
  for (size_t i = 0; i < first.count; i++) items[i] = first.items[i];
  for (size_t i = 0; i < second.count; i++) items[first.count + i] = second.items[i];
  return (test_arrays){items, first.count + second.count};
}

test_arrays draw_like_floats(test_arrays arrays, double low, double high, test_rng *rng) {
  test_array *items = test_allocate(arrays.count, sizeof *items);
  size_t count = 0;
  for (const test_array *like = arrays.items; like < arrays.items + arrays.count; like++)
    if (ir_type_in(like->type, IR_INEXACT))
      items[count++] = test_uniform(like->type, like->dims, low, high, test_next(rng));
  return (test_arrays){items, count};
}

bool plain_results(const random_program *program, test_arrays args, test_arrays *results,
                   frit_error **error) {
  const frit_computation *plain =
      restate(program->computation, args, STATIC_SIZES | PLAIN_WINDOWS, error);
  return plain && test_try_interpret(plain, args, results, error);
}

static claim claim_plain_results(const random_program *program, frit_error **error) {
  claim c = {program->computation, program->args, matches_expected,
             .allowances = program->allowances};
  return plain_results(program, c.args, &c.expected, error) ? c : (claim){0};
}

/* An array for each result, with one number throughout: equal terms round the same way each time,
 * so their errors add up rather than cancel. */
static test_arrays level_cotangents(const random_program *program, test_rng *rng) {
  size_t count = frit_computation_result_count(program->computation);
  test_array *items = test_allocate(count, sizeof *items);
  for (size_t k = 0; k < count; k++) {
    frit_shape shape = frit_computation_result_shape(program->computation, k);
    ir_list dims = test_bound_dims(program->computation, program->args, shape.dims);
    double parts[] = {test_real(rng, 0.5, 1), test_real(rng, 0.5, 1)};
    items[k] = test_from_numbers(shape.type, ir_view(&dims),
                                 (test_numbers){parts, ir_type_in(shape.type, IR_COMPLEX) ? 2 : 1});
  }
  return (test_arrays){items, count};
}

/* The programs of sums.c, with or without their gradients, against the same in f64. Their results
 * share one relative allowance, which holds for the gradients too. */
static claim claim_accuracy(recipe r, const random_program *program, frit_error **error) {
  test_rng rng = recipe_stream(r, STREAM_CLAIM);
  claim c = {program->computation, program->args, .holds = matches_expected};
  const frit_computation *wide = restate(c.computation, c.args, STATIC_SIZES | WIDE_FLOATS, error);
  if (wide && test_between(&rng, 0, 1)) {
    c.args = joined(c.args, level_cotangents(program, &rng));
    c.computation = test_keep(frit_vjp(c.computation, FRIT_SCALAR, error));
    wide = c.computation ? test_keep(frit_vjp(wide, FRIT_SCALAR, error)) : NULL;
  }
  if (!wide || !test_try_interpret(wide, widened(c.args), &c.expected, error)) return (claim){0};
  allowance *allowances = test_allocate(c.expected.count, sizeof *allowances);
  for (size_t k = 0; k < c.expected.count; k++) allowances[k] = program->allowances[0];
  c.allowances = allowances;
  return c;
}

claim make_claim(recipe r, const random_program *program, frit_error **error) {
  switch (r.check) {
  case CHECK_VMAP: return claim_vmap(r, program, error);
  case CHECK_GRADIENT: return claim_gradient(r, program, error);
  case CHECK_ACCURACY: return claim_accuracy(r, program, error);
  default: return claim_plain_results(program, error);
  }
}
