/* Forward mode. Every derivative is written once, here, as a tangent that is linear in the
 * operands' tangents. Reverse mode transposes what these rules record. */
#ifndef FRIT_BUILDER_TRANSFORM_FORWARD_H
#define FRIT_BUILDER_TRANSFORM_FORWARD_H

#include "builder/transform/workspace.h"

/* Values and their tangents, which are absent where they are zero. */
typedef struct duals {
  frit_ops values, tangents;
} duals;

/* Records `function` with the tangents of its `wanted` results. */
duals forward_inline(workspace *w, frit_builder *builder, const ir_function *function,
                     duals arguments, const bool *wanted);

/* For the rules: one node, of whose operands at least one has a tangent. */
typedef struct forward_step {
  workspace *w;
  frit_builder *builder;
  const ir_node *node;
  const frit_op *x, *dx; /* the operands */
  frit_op *y, *dy;       /* the results; a rule that computes them anew may replace `y` */
  const bool *wanted;    /* the results whose tangents matter */
  const frit_op *values, *tangents; /* what stands for each earlier value, by id */
} forward_step;

typedef void forward_fn(const forward_step *s);

/* Neither is set for a call that is differentiated through its expansion. */
typedef struct forward_rule {
  forward_fn *apply;
  const char *why_zero;
  bool widens;  /* f16 and bf16 go through f32, so that the tangent is rounded once */
  bool as_real; /* only in composites.def: see there */
} forward_rule;

forward_rule forward_rule_of(const ir_op *op);

/* Differentiates `function`, which computes what the node does, in place of the node. */
void forward_through(const forward_step *s, const ir_function *function);

/* The tangent of operand `i`, as zeros if it is absent. */
frit_op forward_tangent(const forward_step *s, size_t i);

/* For an op that is linear in its floating-point operands taken together. */
forward_fn forward_linear;

/* forward_elementwise.c */
forward_fn forward_fma, forward_add, forward_subtract, forward_divide, forward_extremum,
    forward_abs, forward_complex_sign, forward_square, forward_log, forward_log1p, forward_function,
    forward_derivative, forward_remainder, forward_power, forward_atan2, forward_complex_atan2,
    forward_first, forward_digamma, forward_polygamma, forward_zeta, forward_erf_inv;

/* forward_folds.c */
forward_fn forward_reduce, forward_cumulative, forward_scatter, forward_sort, forward_bilinear;

/* custom_rule.c */
forward_fn forward_with_derivative;

/* transpose_signal.c */
forward_fn forward_convolution;

/* forward_normalize.c */
forward_fn forward_logsumexp, forward_softmax, forward_log_softmax, forward_vector_norm;

/* The tangent of half the square of an earlier node, or NULL unless that is a Euclidean norm. */
frit_op forward_half_square_of_norm(const forward_step *s, const ir_node *norm);

/* forward_matrix.c */
forward_fn forward_qr, forward_householder_product, forward_lu, forward_cholesky,
    forward_substitute, forward_eigh, forward_svd, forward_slogdet, forward_slogdet_lu,
    forward_logdet, forward_det, forward_inverse, forward_solve;

#endif
