"""Workloads from JAX libraries, at their default settings. Those not installed are left out."""

from __future__ import annotations

from collections.abc import Iterator
from importlib import import_module
from importlib.util import find_spec

import jax
import jax.numpy as jnp
from workloads import Array, Scale, Workload, f32, f64


def van_der_pol(start: Array) -> Array:
    """Adaptive Runge-Kutta steps."""
    diffrax = import_module("diffrax")
    term = diffrax.ODETerm(lambda _, y, mu: jnp.stack([y[1], mu * (1 - y[0] ** 2) * y[1] - y[0]]))
    control = diffrax.PIDController(rtol=1e-11, atol=1e-11)
    solver = diffrax.Dopri5()
    return diffrax.diffeqsolve(term, solver, 0, 5, 0.1, start, 1.5, stepsize_controller=control).ys


def kepler(noise: Array) -> Array:
    """Newton's method on Kepler's equation."""
    optimistix = import_module("optimistix")
    solver = optimistix.Newton(rtol=1e-12, atol=1e-12)
    return optimistix.root_find(lambda e, m: e - 0.4 * jnp.sin(e) - m, solver, noise, noise).value


def fit_line(x: Array, y: Array) -> Array:
    """A hundred steps of Adam on a robust regression."""
    optax = import_module("optax")
    adam = optax.adam(0.01)

    def step(_: Array, state: tuple[Array, Array]) -> tuple[Array, Array]:
        weights, moments = state
        slope = jax.grad(lambda w: optax.huber_loss(x @ w, y).mean())(weights)
        change, moments = adam.update(slope, moments)
        return weights + change, moments

    start = jnp.zeros(x.shape[1], x.dtype)
    return jax.lax.fori_loop(0, 100, step, (start, adam.init(start)))[0]


def recurrent(inputs: Array) -> Array:
    """A GRU along one sequence."""
    equinox = import_module("equinox")
    with jax.ensure_compile_time_eval():
        cell = equinox.nn.GRUCell(8, 32, key=jax.random.key(0), dtype=inputs.dtype)
    return jax.lax.scan(lambda h, x: (cell(x, h), None), jnp.zeros(32, inputs.dtype), inputs)[0]


def libraries_group(n: Scale) -> Iterator[Workload]:
    workloads = [
        Workload("diffrax_one", [f64(2)], van_der_pol),
        Workload("diffrax_ensemble", [f64(n(256), 2)], jax.vmap(van_der_pol)),
        Workload("optimistix_newton", [f64(n(20000), 1)], jax.vmap(kepler)),
        Workload("optax_adam", [f64(n(2000), 8), f64(n(2000))], fit_line),
        Workload("equinox_gru", [f32(n(1000), 8)], recurrent),
    ]
    return (work for work in workloads if find_spec(work.name.split("_")[0]))
