"""What is timed, at sizes that fill a card. frit compiles the StableHLO of the JAX function."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import torch
from jax import lax

Array = Any
Function = Callable[..., Any]
F32, F64 = torch.float32, torch.float64


@dataclass(frozen=True)
class Workload:
    group: str
    name: str
    args: Callable[[], list[Array]]  # PyTorch's tensors on the GPU
    jax: Function
    torch: Function | None = None
    other_jax: Function | None = None  # another way to the same result, which only XLA is given


def normal(dtype: Any, *shape: int) -> Array:
    return torch.randn(shape, dtype=dtype, device="cuda")


def integers(end: int, *shape: int) -> Array:
    return torch.randint(end, shape, dtype=torch.int32, device="cuda")


def regular(dtype: Any, batch: int, order: int) -> Array:
    """Well-conditioned matrices whose rows are shuffled, so that pivoting has work to do."""
    rows = normal(F32, batch, order).argsort()
    return normal(dtype, batch, order, order) + 3 * order**0.5 * identity(dtype, order)[rows]


def definite(dtype: Any, batch: int, order: int) -> Array:
    a = normal(dtype, batch, order, order)
    return a + a.mT + 3 * order * identity(dtype, order)


def identity(dtype: Any, order: int) -> Array:
    return torch.eye(order, dtype=dtype, device="cuda")


def gram_logdet(a: Array, d: Array, method: str) -> Array:
    gram = jnp.matmul(a, a.mT, precision="highest") + d[..., None] * jnp.eye(6, dtype=d.dtype)
    return jnp.linalg.slogdet(gram, method=method)[1]


def gaussian_logpdf(covariance: Array, x: Array) -> Array:
    low = lax.linalg.cholesky(covariance, symmetrize_input=False)
    z = lax.linalg.triangular_solve(low, x[..., None], left_side=True, lower=True)[..., 0]
    return -0.5 * (z * z).sum(-1) - jnp.log(jnp.diagonal(low, axis1=-2, axis2=-1)).sum(-1)


def torch_gaussian_logpdf(covariance: Array, x: Array) -> Array:
    low = torch.linalg.cholesky_ex(covariance)[0]
    z = torch.linalg.solve_triangular(low, x[..., None], upper=False)[..., 0]
    return -0.5 * (z * z).sum(-1) - low.diagonal(dim1=-2, dim2=-1).log().sum(-1)


def kalman(observations: Array) -> Array:
    move, see = jnp.eye(4) + 0.1 * jnp.eye(4, k=2), jnp.eye(2, 4)

    def step(state: tuple[Array, Array], z: Array) -> tuple[tuple[Array, Array], Array]:
        x, p = move @ state[0], move @ state[1] @ move.T + 0.01 * jnp.eye(4)
        gain = jnp.linalg.solve(see @ p @ see.T + jnp.eye(2), see @ p).T
        x = x + gain @ (z - see @ x)
        return (x, p - gain @ see @ p), x

    return lax.scan(step, (jnp.zeros(4), jnp.eye(4)), observations)[1]


def pendulum(state: Array, steps: int) -> Array:
    def slope(s: Array) -> Array:
        return jnp.stack([s[1], -s[0] + s[0] ** 3 * (1 / 6) - 0.01 * s[1]])

    def rk4(_: int, s: Array, h: float = 0.01) -> Array:
        a = slope(s)
        b = slope(s + h / 2 * a)
        c = slope(s + h / 2 * b)
        return s + h / 6 * (a + 2 * b + 2 * c + slope(s + h * c))

    return lax.fori_loop(0, steps, rk4, state)


def bit_mix(x: Array) -> Array:
    x = x.astype(jnp.uint32) * jnp.uint32(0xCC9E2D51)
    x = ((x << 15) | (x >> 17)) * jnp.uint32(0x1B873593)
    x = (x >> 13) | (x << 19)
    x = x ^ (x >> 16)
    return (x ^ (x << 5)).astype(jnp.int32)


def stencil(u: Array) -> Array:
    return 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])


def workloads(size: float) -> list[Workload]:
    """`size` scales each one's leading extent."""

    def n(count: int) -> int:
        return max(3, int(count * size))

    def slogdet(method: str, dtype: Any, batch: int, order: int) -> Workload:
        return Workload(
            "slogdet" if method == "qr" else "linalg",
            f"slogdet_{method}_f{8 * dtype.itemsize}_{order}x{order}",
            lambda: [regular(dtype, n(batch), order)],
            lambda a: tuple(jnp.linalg.slogdet(a, method=method)),
            torch.linalg.slogdet,
            jnp.linalg.slogdet if method == "qr" else None,
        )

    def permute(name: str, shape: tuple[int, ...], axes: tuple[int, ...]) -> Workload:
        return Workload(
            "memory",
            name,
            lambda: [normal(F32, n(shape[0]), *shape[1:])],
            lambda x: x.transpose(axes),
            lambda x: x.permute(axes).contiguous(),
        )

    k, m = 1 << 10, 1 << 20
    return [
        slogdet("qr", F32, 4 * m, 4),
        slogdet("qr", F32, m, 8),
        slogdet("qr", F64, 4 * m, 3),
        slogdet("qr", F64, 128 * k, 16),
        Workload(
            "slogdet",
            "gram_logdet_6x6",
            lambda: [normal(F32, n(2 * m), 6, 6), 1 + normal(F32, n(2 * m), 6) ** 2],
            partial(gram_logdet, method="qr"),
            lambda a, d: torch.linalg.slogdet(a @ a.mT + torch.diag_embed(d))[1],
            partial(gram_logdet, method="lu"),
        ),
        slogdet("lu", F32, m, 8),
        slogdet("lu", F64, 32 * k, 32),
        Workload(
            "linalg",
            "inverse_3x3",
            lambda: [regular(F64, n(2 * m), 3)],
            jnp.linalg.inv,
            lambda a: torch.linalg.inv_ex(a)[0],
        ),
        Workload(
            "linalg",
            "solve_6x6",
            lambda: [regular(F32, n(2 * m), 6), normal(F32, n(2 * m), 6, 1)],
            jnp.linalg.solve,
            lambda a, b: torch.linalg.solve_ex(a, b)[0],
        ),
        Workload(
            "linalg",
            "gaussian_logpdf_8",
            lambda: [definite(F32, n(m), 8), normal(F32, n(m), 8)],
            gaussian_logpdf,
            torch_gaussian_logpdf,
        ),
        Workload(
            "linalg",
            "eigvalsh_3x3",
            lambda: [definite(F64, n(m), 3)],
            jnp.linalg.eigvalsh,
            torch.linalg.eigvalsh,
        ),
        Workload(
            "linalg",
            "matmul_4x4",
            lambda: [normal(F32, n(2 * m), 4, 4), normal(F32, n(2 * m), 4, 4)],
            partial(jnp.matmul, precision="highest"),
            torch.matmul,
        ),
        Workload(
            "loops", "kalman_batched", lambda: [normal(F64, n(64 * k), 200, 2)], jax.vmap(kalman)
        ),
        Workload("loops", "kalman_scan", lambda: [normal(F64, n(5000), 2)], kalman),
        Workload(
            "loops",
            "rk4_batched",
            lambda: [0.3 * normal(F32, n(m), 2)],
            jax.vmap(partial(pendulum, steps=200)),
        ),
        Workload(
            "loops", "rk4_single", lambda: [0.3 * normal(F64, 2)], partial(pendulum, steps=n(50000))
        ),
        Workload("memory", "bit_mix", lambda: [integers(2**31 - 1, n(128 * m))], bit_mix),
        Workload(
            "memory",
            "matrix_diag_16",
            lambda: [normal(F32, n(m), 16)],
            jax.vmap(jnp.diag),
            torch.diag_embed,
        ),
        permute("nchw_to_nhwc", (512, 64, 56, 56), (0, 2, 3, 1)),
        permute("nhwc_to_nchw_rgb", (512, 224, 224, 3), (0, 3, 1, 2)),
        permute("transpose", (16 * k, 8 * k), (1, 0)),
        Workload(
            "memory",
            "sum_columns",
            lambda: [normal(F32, n(32 * k), 8 * k)],
            lambda x: x.sum(0),
            lambda x: x.sum(0),
        ),
        Workload("memory", "sum_all", lambda: [1 + normal(F32, n(256 * m))], jnp.sum, torch.sum),
        Workload("memory", "stencil", lambda: [normal(F32, n(16 * k), 8 * k)], stencil, stencil),
        Workload(
            "memory",
            "softmax",
            lambda: [normal(F32, n(64 * k), k)],
            jax.nn.softmax,
            partial(torch.softmax, dim=-1),
        ),
        Workload(
            "memory",
            "argmax_rows",
            lambda: [normal(F32, n(128 * k), k)],
            lambda x: x.argmax(-1),
            lambda x: x.argmax(-1),
        ),
    ]
