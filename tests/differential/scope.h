/* What the steps of the program generator work with.
 *
 * Each value carries bounds that hold in every mode, whatever the arguments. An inexact value only
 * enters ops whose effect on its error is known, so a disagreement is always a fault.
 *
 * A program for the check of gradients is "smooth" instead: its floats are finite, have one
 * precision, are never rounded to whole numbers, and carry no errors.
 *
 * Steps draw attributes freely. One that shape inference refuses is simply left out. */
#ifndef FRIT_TESTS_DIFFERENTIAL_SCOPE_H
#define FRIT_TESTS_DIFFERENTIAL_SCOPE_H

#include "builder/record.h"
#include "tests/differential/generate.h"

#include <frit/frit.h>
#include <math.h>

typedef struct value {
  frit_op op;
  double magnitude; /* at least 1. INFINITY if it may be anything, even NaN, and for integers */
  allowance error;  /* between any two modes; relative only if the magnitude is INFINITY */
  bool whole;       /* every part is a whole number, so small sums are exact in any order */
} value;

enum { MOST_VALUES = 64, MOST_ARGS = 1024 };

/* An extent as it is recorded, negative if it is a run-time one, and the size that it is given. */
typedef struct dimension {
  int64_t extent, size;
} dimension;

typedef struct generator {
  recipe recipe;
  test_rng rng;
  int step_count;
  /* A program reuses a few extents and one type, so that its values fit together. */
  dimension batch, length;
  int64_t small[2];
  frit_type type;
  int64_t most_elements;
  test_array args[MOST_ARGS];
  size_t arg_count;
} generator;

/* One function being recorded. */
typedef struct scope {
  generator *generator;
  frit_builder *builder;
  int depth;
  bool cut; /* whether the recipe cuts the current step */
  value values[MOST_VALUES];
  uint64_t used;
  int count;
} scope;

static inline bool is_runtime(int64_t extent) { return ir_is_runtime(ir_extent_from_api(extent)); }
static inline bool is_smooth(const scope *s) {
  return s->generator->recipe.check == CHECK_GRADIENT;
}
static inline double most_elements(const scope *s) { return (double)s->generator->most_elements; }

/* theme.c */

void draw_theme(scope *s);

/* draw.c */

int64_t draw(scope *s, int64_t low, int64_t high);
bool chance(scope *s, int percent);
#define ONE_OF(s, ...) draw_from(s, FRIT_DIMS(__VA_ARGS__))
int64_t draw_from(scope *s, frit_dims choices);
void shuffle(scope *s, ir_list *list);
frit_type draw_type(scope *s, unsigned types);
int64_t draw_extent(scope *s);
ir_list draw_dims(scope *s, int least_rank);
/* Some of the axes below `rank`, ascending. */
ir_list draw_axes(scope *s, int rank, int percent);
/* Elements that keep to the bounds of `like`. Another `example` changes them and no later draw. */
test_array draw_array(scope *s, frit_type type, frit_dims dims, value like, uint64_t example);

/* The size that a run-time dimension is given, and dims and a count of elements with those. */
int64_t bound_extent(const scope *s, int64_t extent);
/* A number, or a formula in `extent`, that comes to `size`. */
int64_t draw_formula(scope *s, int64_t size, int64_t extent);
ir_list bound_dims(const scope *s, frit_dims dims);
double bound_count(const scope *s, frit_dims dims);

/* value.c */

static inline frit_type type_of(value v) { return frit_op_shape(v.op).type; }
static inline frit_dims dims_of(value v) { return frit_op_shape(v.op).dims; }
static inline int rank_of(value v) { return (int)dims_of(v).count; }
static inline double epsilon_of(value v) { return test_epsilon(type_of(v)); }
static inline bool is_exact(value v) { return v.error.absolute == 0; }
static inline value exact(frit_op op) { return (value){.op = op, .magnitude = INFINITY}; }

/* An op that only moves the elements of `v`, or those of `a` and `b`. */
value moved(frit_op op, value v);
value merged(frit_op op, value a, value b);

/* An op that is not exact even on exact operands. */
value inexact(frit_op op, double magnitude, double error);

typedef enum need {
  NEED_EXACT,
  NEED_TAMABLE, /* exact, or finite with an absolute error */
  NEED_ANY
} need;

/* A new parameter of the program, and the array to pass for it. */
frit_op argument(scope *s, frit_dims dims, test_array array);

/* A new parameter or constant. */
value fresh(scope *s, frit_type type, frit_dims dims);

/* A new constant of small whole numbers, however large. `dims` are fixed. */
value fresh_constant(scope *s, frit_type type, frit_dims dims);

/* A value of the scope if one suits, or else a new one. */
value pick(scope *s, unsigned types, int least_rank, need quality);
value obtain(scope *s, frit_type type, frit_dims dims, need quality);

/* Integers of any type, mostly within `extent`. */
frit_op obtain_indices(scope *s, frit_dims dims, int64_t extent);

/* `v` forced to be finite and small, and with `whole` also whole if it is exact. */
value tame(value v, bool whole);
frit_op without_nan(frit_op x);

/* Adds a step's result to the scope, unless it failed, is too large or has useless bounds. */
void offer(scope *s, value v);

/* generate.c */

/* The scope of a body, whose parameters have the shapes and bounds of `operands`. It must be
 * closed, even if the builder has failed. */
scope *open_body(scope *parent, const char *name, const value *operands, size_t count);
void take_steps(scope *s, int64_t count);
const frit_computation *close_body(scope *parent, scope *body, frit_ops results);

/* folds.c */

typedef frit_op binary_fn(frit_op, frit_op);
const frit_computation *binary_body(scope *s, frit_type type, binary_fn *op);
ir_list draw_folded_axes(scope *s, value x);

/* Whether to round the terms of a sum to whole numbers, which makes it exact. */
bool draw_whole(scope *s);

/* A sum of `count` elements, each with the bounds of `term`. */
value sum_of(frit_op op, double count, value term);

typedef struct dot_axes {
  ir_list lhs_batch, lhs_contract, rhs_batch, rhs_contract, rhs_dims;
} dot_axes;

/* These end a step with some fold of `x`, or with its product with another value. */
void offer_fold(scope *s, value x);
void offer_dot(scope *s, value x, value y, const dot_axes *a);

/* The steps, by file. */

/* arithmetic.c */
void step_exact(scope *s);
void step_convert(scope *s);
void step_select(scope *s);
void step_continuous(scope *s);
void step_smooth(scope *s);
void step_math_anywhere(scope *s);

/* movement.c */
void step_view(scope *s);
void step_pad(scope *s);
void step_concatenate(scope *s);
void step_dynamic_slice(scope *s);
void step_take(scope *s);
void step_gather_or_scatter(scope *s);

/* folds.c */
void step_fold(scope *s);
void step_variadic_reduce(scope *s);
void step_dot(scope *s);
void step_sort(scope *s);

/* ordered.c */
void step_ordered_fold(scope *s);
void step_reduce_window(scope *s);

/* traffic.c */
void step_fused_transpose(scope *s);
void step_large_product(scope *s);
void step_convolution(scope *s);

/* sums.c */
void step_long_sum(scope *s);

/* state.c */
void step_separate_arrays(scope *s);

/* matrices.c */
void step_factorise(scope *s);

/* control.c */
void step_while(scope *s);
void step_case(scope *s);
void step_call(scope *s);

#endif
