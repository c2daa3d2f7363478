/* Batching and derivatives. Each transform makes a new computation, which compiles, fuses, and can
 * be called or transformed again like any other. The caller frees both.
 *
 * Parameters and results are named by position, from 0. `with_respect_to` lists the parameters to
 * differentiate for; an empty list (FRIT_SCALAR) means every floating-point one. Here "floating-
 * point" includes the complex types, whose derivatives follow JAX: the gradient of a real f(x + iy)
 * is df/dx - i df/dy, and that of a holomorphic f is f'. */
#ifndef FRIT_TRANSFORM_H
#define FRIT_TRANSFORM_H

#include <frit/error.h>

FRIT_BEGIN_DECLS

/* `computation` for each example of a batch. Every result, and every parameter that `shared` does
 * not list, gains the leading dimensions `batch`, which may be run-time ones. */
FRIT_API frit_computation *frit_vmap(const frit_computation *computation, frit_dims batch,
                                     frit_dims shared, frit_error **error);

/* Forward mode. Takes the parameters, then a tangent for each of `with_respect_to`. Gives the
 * results, then the tangent of each floating-point one. */
FRIT_API frit_computation *frit_jvp(const frit_computation *computation, frit_dims with_respect_to,
                                    frit_error **error);

/* Reverse mode. Takes the parameters, then a cotangent for each floating-point result. Gives the
 * results, then the cotangent of each of `with_respect_to`. */
FRIT_API frit_computation *frit_vjp(const frit_computation *computation, frit_dims with_respect_to,
                                    frit_error **error);

/* For `result` below: the only floating-point result. It is an error if there are several. */
enum { FRIT_ONLY_RESULT = -1 };

/* Gives the gradient of the sum of result number `result`, for each of `with_respect_to`. */
FRIT_API frit_computation *frit_grad(const frit_computation *computation, int64_t result,
                                     frit_dims with_respect_to, frit_error **error);

/* Gives that result, not summed, and then what frit_grad gives. */
FRIT_API frit_computation *frit_value_and_grad(const frit_computation *computation, int64_t result,
                                               frit_dims with_respect_to, frit_error **error);

/* Gives the derivative of each element of a result by each element of a parameter, with the
 * result's dimensions and then the parameter's. Picks the mode that needs fewer passes. */
FRIT_API frit_computation *frit_jacobian(const frit_computation *computation, int64_t result,
                                         int64_t parameter, frit_error **error);

/* Gives the second derivatives of the sum of a result, with the parameter's dimensions twice. */
FRIT_API frit_computation *frit_hessian(const frit_computation *computation, int64_t result,
                                        int64_t parameter, frit_error **error);

/* `computation` with a derivative of its own, for forward and reverse mode. `derivative` takes the
 * parameters, the floating-point results, and a tangent for each floating-point parameter. It gives
 * a tangent for each floating-point result, and must be linear in those that it takes. */
FRIT_API frit_computation *frit_with_derivative(const frit_computation *computation,
                                                const frit_computation *derivative,
                                                frit_error **error);

/* In the middle of a builder. `x` is any floating-point value, and `y` one recorded after it. What
 * does not depend on `x` is held fixed. */

/* The gradient of the sum of `y`. For several values at once, each holds the others fixed. */
FRIT_API frit_op frit_grad_of(frit_op y, frit_op x);
FRIT_API void frit_grad_of_n(frit_op y, frit_ops xs, frit_op *gradients);

/* The derivative of each element of `y` by each of `x`, with the dims of `y` and then of `x`. */
FRIT_API frit_op frit_jacobian_of(frit_op y, frit_op x);

/* `x` itself, for an `x` that was solved for so that `residual` is 0. Its derivatives follow from
 * that equation, and not from the steps that found it. `residual` is computed from `x`, and has its
 * shape. A fixed point of g has the residual g(x) - x, and a minimum has the gradient. A derivative
 * costs a dense solve, with one row for each element of `x`. */
FRIT_API frit_op frit_implicit_root(frit_op x, frit_op residual);

/* `x` itself, which derivatives treat as a constant. */
FRIT_API frit_op frit_stop_gradient(frit_op x);

FRIT_END_DECLS

#endif
