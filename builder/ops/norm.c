/* Norms of vectors and of matrices. */
#include "builder/composites.h"

#include <math.h>
#include <string.h>

static const char *const norm_names[] = {[FRIT_NORM_1] = "1",
                                         [FRIT_NORM_2] = "2",
                                         [FRIT_NORM_INFINITY] = "infinity",
                                         [FRIT_NORM_FROBENIUS] = "frobenius",
                                         [FRIT_NORM_NUCLEAR] = "nuclear"};

/* A method that is left out is the Euclidean length of the elements. */
static bool find_norm(const ops_use *use, frit_norm *norm) {
  const char *method = use->attrs->method;
  *norm = FRIT_NORM_FROBENIUS;
  if (!method || !*method) return true;
  for (*norm = FRIT_NORM_1; *norm < COUNT_OF(norm_names); ++*norm)
    if (strcmp(method, norm_names[*norm]) == 0) return true;
  return ir_fail(use->builder->function, FRIT_ERROR_ARGUMENT, NULL,
                 "the method must be \"1\", \"2\", \"infinity\", \"frobenius\" or \"nuclear\"");
}

static frit_op apply_norm(const composite *op, frit_op x, frit_norm norm, frit_dims axes) {
  const char *method = (size_t)norm < COUNT_OF(norm_names) ? norm_names[norm] : "unknown";
  return builder_apply(&op->op, FRIT_OPS(x), &(ir_attrs){.method = method, .axes = axes});
}

/* Of magnitudes, so 0 when there are none. */
static frit_op greatest(frit_op sizes, frit_dims axes) {
  frit_op zero = frit_scalar_like(sizes, 0);
  return frit_reduce(
      sizes, zero, axes,
      compose_reducer(frit_op_builder(sizes), OP_MAXIMUM, builder_shape(sizes).type));
}

/* Dividing by the greatest magnitude keeps the squares in range. */
static frit_op euclidean(frit_op sizes, frit_dims axes) {
  frit_op scale = greatest(sizes, axes);
  frit_op is_positive = frit_greater(scale, frit_scalar_like(scale, 0));
  frit_op is_usable = frit_and(is_positive, frit_less(scale, frit_scalar_like(scale, INFINITY)));
  scale = frit_select(is_usable, scale, frit_scalar_like(scale, 1));
  frit_op scaled = frit_divide(sizes, compose_unfold(scale, sizes, axes));
  return frit_multiply(scale, frit_sqrt(compose_fold(OP_ADD, frit_multiply(scaled, scaled), axes)));
}

static frit_op norm_of_vectors(frit_op x, frit_norm norm, frit_dims axes) {
  switch (norm) {
  case FRIT_NORM_1: return compose_fold(OP_ADD, frit_abs(x), axes);
  case FRIT_NORM_INFINITY: return greatest(frit_abs(x), axes);
  default: return euclidean(frit_abs(x), axes);
  }
}

frit_op ops_expand_vector_norm(const ops_use *use) {
  frit_op x = ops_operand(use, 0);
  frit_norm norm;
  ir_list axes;
  if (!find_norm(use, &norm) || !compose_axes(x, use->attrs->axes, &axes) ||
      !COMPOSE_REQUIRE(x, norm != FRIT_NORM_NUCLEAR, "only a matrix has a nuclear norm"))
    return NULL;
  return compose_as(norm_of_vectors(compose_widen(x), norm, ir_view(&axes)),
                    ir_real_type(x->shape.type));
}

frit_op frit_vector_norm(frit_op x, frit_norm norm, frit_dims axes) {
  return apply_norm(&ops_vector_norm, x, norm, axes);
}

static frit_op norm_of_matrices(frit_op a, frit_norm norm) {
  int rank = (int)builder_shape(a).dims.count;
  frit_dims last = FRIT_DIMS(-1);
  switch (norm) {
  case FRIT_NORM_1: return greatest(norm_of_vectors(a, FRIT_NORM_1, FRIT_DIMS(-2)), last);
  case FRIT_NORM_INFINITY: return greatest(norm_of_vectors(a, FRIT_NORM_1, last), last);
  case FRIT_NORM_2: return greatest(frit_svd_values(a), last);
  case FRIT_NORM_NUCLEAR: return compose_fold(OP_ADD, frit_svd_values(a), last);
  default: return frit_vector_norm(a, FRIT_NORM_2, FRIT_DIMS(rank - 2, rank - 1));
  }
}

frit_op ops_expand_matrix_norm(const ops_use *use) {
  frit_op a = ops_operand(use, 0);
  frit_norm norm;
  if (!find_norm(use, &norm) || !compose_is_matrix(a)) return NULL;
  return compose_as(norm_of_matrices(compose_widen(a), norm), ir_real_type(a->shape.type));
}

frit_op frit_matrix_norm(frit_op a, frit_norm norm) {
  return apply_norm(&ops_matrix_norm, a, norm, FRIT_SCALAR);
}
