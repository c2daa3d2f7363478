"""Solves a damped pendulum with diffrax, fits its damping, and exports the solver for main.c.

JAX_PLATFORMS=frit python pendulum.py
cc main.c pendulum.o $(python -c 'import frit; print(*frit.c_flags())') && ./a.out
"""

import sys

import diffrax
import jax
import jax.numpy as jnp

import frit.jax

Array = jax.Array


def swing(angle: Array, damping: Array, duration: Array) -> Array:
    """The angle and its rate, `duration` after the pendulum is let go at `angle`."""

    def field(_: object, y: Array, damping: Array) -> Array:
        return jnp.stack([y[1], -jnp.sin(y[0]) - damping * y[1]])

    solution = diffrax.diffeqsolve(
        diffrax.ODETerm(field),
        diffrax.Tsit5(),
        t0=0.0,
        t1=duration,
        dt0=0.1,
        y0=jnp.stack([angle, 0.0]),
        args=damping,
        stepsize_controller=diffrax.PIDController(rtol=1e-6, atol=1e-6),
    )
    return jnp.asarray(solution.ys[-1])


@jax.jit
def swing_all(damping: Array) -> Array:
    return jax.vmap(lambda angle: swing(angle, damping, jnp.array(5.0)))(jnp.linspace(0.1, 2, 256))


def main() -> None:
    observed = swing_all(0.3)
    slope = jax.jit(jax.grad(lambda damping: jnp.mean((swing_all(damping) - observed) ** 2)))
    damping = jnp.array(0.2)
    for _ in range(60):
        damping -= 0.2 * slope(damping)
    print(f"the fitted damping is {damping:.3f}")
    if abs(damping - 0.3) > 1e-2:
        sys.exit("it should be 0.3")

    number = jax.ShapeDtypeStruct((), jnp.float32)
    frit.jax.export(swing, number, number, number, path="pendulum")


if __name__ == "__main__":
    main()
