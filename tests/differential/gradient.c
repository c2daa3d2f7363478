/* The check of derivatives, against central differences in f64.
 *
 * For a direction v in the arguments and weights w on the results, differences give w.(J v).
 * Forward mode must give the same from its tangents J v, and reverse mode from its cotangents, as
 * (w J).v.
 *
 * A program has kinks, as in `maximum`. Where one lies within a step, the slopes to the left and to
 * the right differ, and the derivative is between them. So their gap is part of the tolerance. */
#include "tests/differential/claim.h"
#include "tests/differential/restate.h"

#include <complex.h>
#include <frit/inspect.h>
#include <frit/transform.h>
#include <math.h>
#include <stdio.h>

typedef struct differences {
  size_t result_count; /* of the program. The derivatives follow them */
  test_arrays factors; /* that the derivatives are multiplied with: w or v */
  double slope;        /* w.(J v) */
  double gap;          /* how far kinks and rounding leave that in doubt */
  double scale;        /* the sum of the sizes of its terms */
  double precision;    /* of the program's derivatives, relative to that */
} differences;

/* Wide copies of `args`, a step along `direction`. */
static test_arrays stepped(test_arrays args, test_arrays direction, double step) {
  test_arrays moved = widened(args);
  const test_array *along = direction.items;
  for (const test_array *x = moved.items; x < moved.items + moved.count; x++) {
    if (!ir_type_in(x->type, IR_INEXACT)) continue;
    for (size_t i = 0; i < x->count; i++)
      test_set(*x, i, test_get_complex(*x, i) + step * test_get_complex(*along, i));
    along++;
  }
  return moved;
}

/* `at` holds the results a step back, in place, and a step on. */
static void add_differences(differences *d, const test_arrays at[3], test_arrays weights,
                            double step) {
  const test_array *w = weights.items;
  for (size_t k = 0; k < at->count; k++) {
    if (!ir_type_in(at->items[k].type, IR_INEXACT)) continue;
    for (size_t i = 0; i < w->count; i++) {
      double complex here = test_get_complex(at[1].items[k], i), weight = test_get_complex(*w, i);
      double complex left = (here - test_get_complex(at[0].items[k], i)) / step;
      double complex right = (test_get_complex(at[2].items[k], i) - here) / step;
      double rounding = 16 * test_epsilon(FRIT_F64) * cabs(here) / step;
      d->slope += creal(weight * (left + right) / 2);
      d->gap += cabs(weight) * (cabs(right - left) + rounding);
      d->scale += cabs(weight) * (1 + cabs(right));
    }
    w++;
  }
}

static bool matches_differences(const claim *c, test_arrays results, objection *why) {
  const differences *d = c->evidence;
  double slope = 0, scale = d->scale;
  for (size_t k = 0; k < d->factors.count; k++) {
    test_array derivative = results.items[d->result_count + k], factor = d->factors.items[k];
    for (size_t i = 0; i < factor.count; i++) {
      double complex term = test_get_complex(derivative, i) * test_get_complex(factor, i);
      slope += creal(term);
      scale += cabs(term);
    }
  }
  double tolerance = d->gap + d->precision * scale;
  snprintf(why->text, sizeof why->text,
           "the slope along a random direction is %.9g, and differences give %.9g within %g", slope,
           d->slope, tolerance);
  return isfinite(slope) && fabs(slope - d->slope) <= tolerance;
}

/* A transform's computation, or NULL with no error if the manual lets it refuse the program. */
static const frit_computation *derive(bool reverse, const frit_computation *f, frit_error **error) {
  frit_computation *derivative = (reverse ? frit_vjp : frit_jvp)(f, FRIT_SCALAR, error);
  if (frit_error_code(*error) == FRIT_ERROR_UNSUPPORTED) {
    frit_error_free(*error);
    *error = NULL;
  }
  return test_keep(derivative);
}

claim claim_gradient(recipe r, const random_program *program, frit_error **error) {
  test_rng rng = recipe_stream(r, STREAM_CLAIM);
  bool reverse = test_between(&rng, 0, 4) > 0;
  test_arrays direction = draw_like_floats(program->args, -1, 1, &rng), at[3];
  if (!direction.count) return (claim){0};
  /* The step is far larger than the program's rounding errors, so that it crosses any kink that
   * they might. */
  bool is_narrow = test_epsilon(direction.items->type) > test_epsilon(FRIT_F64);
  double step = is_narrow ? 0x1p-14 : 0x1p-22;
  const frit_computation *f = program->computation;
  const frit_computation *wide = restate(f, program->args, STATIC_SIZES | WIDE_FLOATS, error);
  for (int side = 0; side < 3; side++)
    if (!wide || !test_try_interpret(wide, stepped(program->args, direction, (side - 1) * step),
                                     &at[side], error))
      return (claim){0};

  test_array *shapes = test_allocate(at->count, sizeof *shapes);
  for (size_t k = 0; k < at->count; k++)
    shapes[k] =
        (test_array){.type = frit_computation_result_shape(f, k).type, .dims = at->items[k].dims};
  test_arrays weights = draw_like_floats((test_arrays){shapes, at->count}, -1, 1, &rng);
  const frit_computation *derivative = reverse ? derive(true, f, error) : NULL;
  reverse = derivative;
  if (!reverse && !*error) derivative = derive(false, f, error);

  differences *d = test_allocate(1, sizeof *d);
  *d =
      (differences){at->count, reverse ? direction : weights, .precision = is_narrow ? 1e-4 : 1e-6};
  add_differences(d, at, weights, step);
  return (claim){derivative, joined(program->args, reverse ? weights : direction),
                 matches_differences, .evidence = d};
}
