"""What is timed. A workload's JAX function is its definition: frit compiles its StableHLO."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

Array = Any  # of whichever framework runs the function
Function = Callable[..., Any]

torch: Any = import_module("torch") if find_spec("torch") else None
jax.config.update("jax_enable_x64", True)


@dataclass(frozen=True)
class Input:
    dtype: str
    shape: tuple[int, ...]
    kind: str = "normal"

    def make(self, rng: np.random.Generator) -> Array:
        if self.kind == "bits":
            return rng.integers(0, 1 << 32, self.shape).astype(self.dtype)
        x, order = rng.standard_normal(self.shape), self.shape[-1]
        if self.kind == "invertible":  # its dominant entries are shuffled, so rows must be swapped
            rows = rng.permuted(np.broadcast_to(np.arange(order), self.shape[:-1]), axis=-1)
            x += 3 * order**0.5 * np.eye(order)[rows]
        elif self.kind == "definite":
            x = x @ x.mT + order * np.eye(order)
        elif self.kind == "positive":
            x = 1 + x * x
        elif self.kind == "small":
            x *= 0.3
        return x.astype(self.dtype)


def f32(*shape: int, kind: str = "normal") -> Input:
    return Input("float32", shape, kind)


def f64(*shape: int, kind: str = "normal") -> Input:
    return Input("float64", shape, kind)


@dataclass(frozen=True)
class Workload:
    name: str
    inputs: list[Input]
    jax: Function
    peers: dict[str, Function] = field(default_factory=dict)  # by framework, or "framework/variant"
    flops: int = 0  # given where arithmetic, not memory, sets the limit
    source: str | Function | None = None  # what frit compiles if not `jax`; a str is .frit text
    flags: tuple[str, ...] = ()


Scale = Callable[[int], int]


def linalg_peers(name: str) -> dict[str, Function]:
    return {
        "numpy": getattr(np.linalg, name),
        "torch": lambda *args: getattr(torch.linalg, name)(*args),
    }


def slogdet(method: str, matrices: Callable[..., Input], batch: int, order: int) -> Workload:
    a = matrices(batch, order, order, kind="invertible")
    return Workload(
        f"slogdet_{method}_{a.dtype}_{order}x{order}",
        [a],
        lambda x: tuple(jnp.linalg.slogdet(x, method=method)),
        linalg_peers("slogdet") | ({"xla/lu": jnp.linalg.slogdet} if method == "qr" else {}),
    )


def gram_logdet(xp: Any, a: Array, d: Array, **options: str) -> Array:
    gram = a @ a.mT + d[:, :, None] * xp.eye(6, dtype=a.dtype)
    return xp.linalg.slogdet(gram, **options)[1]


def slogdet_group(n: Scale) -> Iterator[Workload]:
    yield slogdet("qr", f32, n(131072), 4)
    yield slogdet("qr", f32, n(32768), 8)
    yield slogdet("qr", f64, n(131072), 3)
    yield slogdet("qr", f64, n(8192), 16)
    yield Workload(
        "gram_logdet_6x6",
        [f32(n(32768), 6, 6), f32(n(32768), 6, kind="positive")],
        partial(gram_logdet, jnp, method="qr"),
        {
            name: partial(gram_logdet, xp)
            for name, xp in (("xla/lu", jnp), ("numpy", np), ("torch", torch))
        },
    )


def gaussian_logpdf(covariance: Array, x: Array) -> Array:
    factor = jnp.linalg.cholesky(covariance, symmetrize_input=False)
    white = jax.lax.linalg.triangular_solve(factor, x[:, :, None], left_side=True, lower=True)
    return -0.5 * jnp.sum(white[:, :, 0] ** 2, 1) - jnp.log(jnp.linalg.diagonal(factor)).sum(1)


def matmul(name: str, a: Input, b: Input, flops: int = 0) -> Workload:
    return Workload(
        name, [a, b], jnp.matmul, {"numpy": np.matmul, "torch": lambda x, y: x @ y}, flops
    )


def linalg_group(n: Scale) -> Iterator[Workload]:
    yield slogdet("lu", f32, n(32768), 8)
    yield slogdet("lu", f64, n(2048), 32)
    yield Workload(
        "inverse_3x3", [f64(n(65536), 3, 3, kind="invertible")], jnp.linalg.inv, linalg_peers("inv")
    )
    yield Workload(
        "solve_6x6",
        [f32(n(32768), 6, 6, kind="invertible"), f32(n(32768), 6, 1)],
        jnp.linalg.solve,
        linalg_peers("solve"),
    )
    yield Workload(
        "gaussian_logpdf_8",
        [f32(n(32768), 8, 8, kind="definite"), f32(n(32768), 8)],
        gaussian_logpdf,
    )
    yield Workload(
        "eigvalsh_3x3",
        [f64(n(16384), 3, 3, kind="definite")],
        jnp.linalg.eigvalsh,
        linalg_peers("eigvalsh"),
    )
    yield matmul("matmul_4x4", f32(n(65536), 4, 4), f32(n(65536), 4, 4))


def large_group(n: Scale) -> Iterator[Workload]:
    yield replace(slogdet("lu", f64, 1, 1024), flops=2 * 1024**3 // 3)
    yield matmul("matmul_1024", f32(n(1024), 1024), f32(1024, 1024), 2 * n(1024) * 1024**2)


def product(name: str, m: int, k: int, n: int, function: Function) -> Workload:
    return Workload(name, [f32(m, k), f32(k, n)], function, {"torch": function}, 2 * m * k * n)


def convolution(name: str, image: Input, kernel: Input, stride: int = 1) -> Workload:
    """NHWC and HWIO, padded to keep the size. PyTorch gets its own fastest layout for both."""
    size, _, inputs, outputs = kernel.shape
    groups, edge = image.shape[-1] // inputs, size // 2

    def with_jax(x: Array, w: Array) -> Array:
        numbers = ("NHWC", "HWIO", "NHWC")
        return jax.lax.conv_general_dilated(
            x, w, [stride] * 2, [(edge, edge)] * 2, None, None, numbers, groups
        )

    def with_torch(x: Array, w: Array) -> Array:
        x, w = x.permute(0, 3, 1, 2), w.permute(3, 2, 0, 1)
        return torch.nn.functional.conv2d(x, w, None, stride, edge, 1, groups).permute(0, 2, 3, 1)

    pixels = math.prod(image.shape[:-1]) // stride**2
    flops = 2 * pixels * size * size * inputs * outputs
    return Workload(name, [image, kernel], with_jax, {"torch": with_torch}, flops)


def causal_attention(n: Scale) -> Workload:
    def with_jax(q: Array, k: Array, v: Array) -> Array:
        scores = jnp.einsum("hid,hjd->hij", q, k) * 128**-0.5
        return jax.nn.softmax(jnp.where(jnp.tri(q.shape[1], dtype=bool), scores, -jnp.inf)) @ v

    def with_torch(*heads: Array) -> Array:
        attend = torch.nn.functional.scaled_dot_product_attention
        return attend(*(x[None] for x in heads), is_causal=True)[0]

    flops = 2 * 4 * n(2048) ** 2 * 128  # of the half that is not masked
    inputs = [f32(4, n(2048), 128)] * 3
    return Workload("causal_attention", inputs, with_jax, {"torch": with_torch}, flops)


def dense_group(n: Scale) -> Iterator[Workload]:
    yield replace(
        product("product_gelu", n(128), 768, 3072, lambda x, w: jax.nn.gelu(x @ w)),
        peers={"torch": lambda x, w: torch.nn.functional.gelu(x @ w, approximate="tanh")},
    )
    yield product("long_contraction", n(512), 4096, 512, lambda x, w: x @ w)
    yield product("few_columns", n(4096), 1024, 8, lambda x, w: x @ w)
    for name, k, m, columns in ("weight_gradient", 2048, 512, 512), ("few_rows", 4096, 4, 2048):
        yield replace(
            product(name, m, n(k), columns, lambda x, g: x.T @ g),
            inputs=[f32(n(k), m), f32(n(k), columns)],
        )
    yield replace(
        product("row_times_transpose", 1, 768, n(8192), lambda x, w: x @ w.T),
        inputs=[f32(1, 768), f32(n(8192), 768)],
    )
    yield convolution("conv_56x56x64", f32(n(4), 56, 56, 64), f32(3, 3, 64, 64))
    yield convolution("conv_7x7x512", f32(n(4), 7, 7, 512), f32(3, 3, 512, 512))
    yield convolution("conv_to_3_channels", f32(n(2), 128, 128, 64), f32(3, 3, 64, 3))
    yield convolution("blur_rgb", f32(1, n(540), 960, 3), f32(5, 5, 1, 3))
    yield with_gradient(convolution("strided_conv", f32(n(2), 224, 224, 3), f32(7, 7, 3, 64), 2))
    yield causal_attention(n)
    yield Workload(
        "fft2_filter",
        [f32(256, 256)],
        lambda x: jnp.fft.irfft2(2 * jnp.fft.rfft2(x)),
        {"torch": lambda x: torch.fft.irfft2(2 * torch.fft.rfft2(x))},
    )
    yield Workload(
        "cholesky_500",
        [f64(1, 500, 500, kind="definite")],
        jnp.linalg.cholesky,
        linalg_peers("cholesky"),
        500**3 // 3,
    )


def bit_mix(x: Array) -> Array:
    x = x * np.uint32(0xCC9E2D51)
    x = (x << 15 | x >> 17) * np.uint32(0x1B873593)
    x = x >> 13 | x << 19
    x ^= x >> 16
    return x ^ x << 5


def numba_bit_mix() -> dict[str, Function]:
    if not find_spec("numba"):
        return {}
    word = np.uint32

    def mix(x: Array) -> Array:  # Numba computes in 64 bits wherever it is not told otherwise
        x = word(x * word(0xCC9E2D51))
        x = word(word(x << 15 | x >> 17) * word(0x1B873593))
        x = word(x >> 13 | x << 19)
        x = word(x ^ x >> 16)
        return x ^ word(x << 5)

    return {"numba": import_module("numba").vectorize("uint32(uint32)", target="parallel")(mix)}


def transpose(name: str, x: Input, *axes: int) -> Workload:
    peers: dict[str, Function] = {
        "numpy": lambda a: a.transpose(axes).copy(),
        "torch": lambda a: a.permute(axes).contiguous(),
    }
    return Workload(name, [x], partial(jnp.transpose, axes=axes), peers)


def portable(name: str, x: Input, function: Function) -> Workload:
    """For a function of methods and operators that all the frameworks share."""
    return Workload(name, [x], function, {"numpy": function, "torch": function})


def stencil(u: Array) -> Array:
    north, south, west, east = u[:-2, 1:-1], u[2:, 1:-1], u[1:-1, :-2], u[1:-1, 2:]
    return 0.25 * (north + south + west + east)


def memory_group(n: Scale) -> Iterator[Workload]:
    words = Input("uint32", (n(1 << 24),), "bits")
    yield Workload("bit_mix", [words], bit_mix, {"numpy": bit_mix, **numba_bit_mix()})
    yield Workload(
        "matrix_diag_16",
        [f32(n(65536), 16)],
        jax.vmap(jnp.diag),
        {"torch": lambda x: x.diag_embed()},
    )
    yield transpose("nchw_to_nhwc", f32(n(64), 64, 56, 56), 0, 2, 3, 1)
    yield transpose("nhwc_to_nchw_rgb", f32(n(64), 224, 224, 3), 0, 3, 1, 2)
    yield transpose("transpose_4096", f32(n(4096), 4096), 1, 0)
    yield portable("sum_columns", f32(n(4096), 4096), lambda x: x.sum(0))
    yield portable("stencil", f32(n(4096), 4096), stencil)


def softplus(xp: Any, x: Array) -> Array:
    return xp.log1p(xp.exp(x))


def layer_norm(x: Array, gain: Array) -> Array:
    x -= jnp.mean(x, 1, keepdims=True)
    return x * jax.lax.rsqrt(jnp.mean(x * x, 1, keepdims=True) + 1e-5) * gain


def pair_energy(points: Array) -> Array:
    """A softened Lennard-Jones energy for each point."""
    softened = jnp.sum((points[:, None, :] - points[None, :, :]) ** 2, 2) + 1
    attraction = 1 / softened**3
    return jnp.sum(attraction**2 - attraction, 1)


def mlp(n: Scale) -> Workload:
    return Workload(
        "mlp",
        [f32(n(8192), 32), f32(32, 64), f32(64, 8)],
        lambda x, hidden, output: jnp.tanh(x @ hidden) @ output,
        {"torch": lambda x, hidden, output: (x @ hidden).tanh() @ output},
        flops=2 * n(8192) * 64 * (32 + 8),
    )


def attention(n: Scale) -> Workload:
    def with_torch(*heads: Array) -> Array:
        return torch.nn.functional.scaled_dot_product_attention(*(x[None] for x in heads))[0]

    return Workload(
        "attention",
        [f32(n(8), 256, 64)] * 3,
        lambda q, k, v: jax.nn.softmax(jnp.einsum("hid,hjd->hij", q, k) * 64**-0.5) @ v,
        {"torch": with_torch},
        flops=4 * n(8) * 256 * 256 * 64,
    )


def fused_group(n: Scale) -> Iterator[Workload]:
    yield Workload(
        "gelu",
        [f32(n(1 << 21))],
        jax.nn.gelu,
        {"torch": lambda x: torch.nn.functional.gelu(x, approximate="tanh")},
    )
    yield Workload(
        "log_exp_f64",
        [f64(n(1 << 20))],
        partial(softplus, jnp),
        {"numpy": partial(softplus, np), "torch": partial(softplus, torch)},
    )
    yield Workload(
        "softmax", [f32(n(2048), 1024)], jax.nn.softmax, {"torch": lambda x: x.softmax(1)}
    )
    yield Workload(
        "layer_norm",
        [f32(n(2048), 768), f32(768)],
        layer_norm,
        {"torch": lambda x, gain: torch.nn.functional.layer_norm(x, gain.shape, gain)},
    )
    yield portable("argmax_rows", f32(n(2048), 1024), lambda x: x.argmax(1))
    yield Workload("pair_energy", [f32(n(2048), 3)], pair_energy)
    yield mlp(n)
    yield attention(n)


def kalman(sightings: Array) -> Array:
    """Follows a position and a velocity in the plane, from sightings of the position."""
    f, h = jnp.eye(4) + 0.1 * jnp.eye(4, k=2), jnp.eye(2, 4)

    def update(belief: tuple[Array, Array], z: Array) -> tuple[tuple[Array, Array], Array]:
        mean, spread = belief
        mean, spread = f @ mean, f @ spread @ f.T + 0.01 * jnp.eye(4)
        gain = jnp.linalg.solve(h @ spread @ h.T + jnp.eye(2), h @ spread).T
        mean += gain @ (z - h @ mean)
        return (mean, spread - gain @ h @ spread), mean

    return jax.lax.scan(update, (jnp.zeros(4), jnp.eye(4)), sightings)[1]


def kalman_scan(n: Scale) -> Workload:
    return Workload("kalman_scan", [f64(n(5000), 2)], kalman)


def oscillate(steps: int, start: Array, dt: float = 0.01) -> Array:
    """Classical Runge-Kutta on a damped oscillator with a cubic term."""

    def rate(y: Array) -> Array:
        angle, speed = y[0], y[1]
        return jnp.stack([speed, angle**3 * (1 / 6) - angle - 0.01 * speed])

    def step(_: Array, y: Array) -> Array:
        k1 = rate(y)
        k2 = rate(y + 0.5 * dt * k1)
        k3 = rate(y + 0.5 * dt * k2)
        k4 = rate(y + dt * k3)
        return y + dt / 6 * (k1 + 2 * k2 + 2 * k3 + k4)

    return jax.lax.fori_loop(0, steps, step, start)


def loops_group(n: Scale) -> Iterator[Workload]:
    yield kalman_scan(n)
    yield Workload(
        "rk4_batched", [f32(n(4096), 2, kind="small")], jax.vmap(partial(oscillate, 200))
    )
    yield Workload("rk4_single", [f64(2, kind="small")], partial(oscillate, n(50000)))


def with_gradient(work: Workload) -> Workload:
    """The value, then the gradient of its sum. frit differentiates the plain program itself."""

    def with_jax(*args: Array) -> Array:
        value, pull_back = jax.vjp(work.jax, *args)
        return value, *pull_back(jnp.ones_like(value))

    def with_torch(*args: Array) -> Array:
        leaves = [x.detach().requires_grad_() for x in args]
        value = work.peers["torch"](*leaves)
        return value.detach(), *torch.autograd.grad(value.sum(), leaves)

    peers: dict[str, Function] = {"torch": with_torch} if "torch" in work.peers else {}
    source = work.source or work.jax
    return Workload(
        f"{work.name}_grad", work.inputs, with_jax, peers, 3 * work.flops, source, ("--grad",)
    )


def gradients_group(n: Scale) -> Iterator[Workload]:
    logdet = Workload(
        "slogdet_lu_8x8",
        [f32(n(32768), 8, 8, kind="invertible")],
        lambda a: jnp.linalg.slogdet(a)[1],
        {"torch": lambda a: torch.linalg.slogdet(a)[1]},
        source=f"func f(%a: f32[{n(32768)},8,8]) {{\n%s, %l = slogdet_lu %a\nreturn %l\n}}",
    )
    return map(with_gradient, (logdet, mlp(n), attention(n), kalman_scan(n)))


GROUPS: dict[str, Callable[[Scale], Iterator[Workload]]] = {
    "slogdet": slogdet_group,
    "linalg": linalg_group,
    "large": large_group,
    "dense": dense_group,
    "memory": memory_group,
    "fused": fused_group,
    "loops": loops_group,
    "gradients": gradients_group,
}
