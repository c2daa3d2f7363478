"""The checks: programs of every kind against frit on the CPU, and calls from each library."""

import importlib
import importlib.util
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import torch
from jax import lax

import frit
from frit.gpu_check._workloads import F32, F64, Array, Function, definite, integers, normal, regular


def stablehlo(function: Function, args: list[Array]) -> str:
    shapes = [jax.ShapeDtypeStruct(a.shape, str(a.dtype).removeprefix("torch.")) for a in args]
    traced = jax.jit(function, keep_unused=True).trace(*shapes)
    return str(traced.lower(lowering_platforms=("cpu",)).as_text())


def as_list(results: Any) -> list[Array]:
    return list(results) if isinstance(results, tuple) else [results]


def require(holds: object, fault: str) -> None:
    if not holds:
        raise AssertionError(fault)


def compare(got: Array, expected: Array, *, is_elementwise: bool = False) -> None:
    """Both are on the GPU. Unless elementwise, an error is relative to the largest element."""
    if not (expected.is_floating_point() or expected.is_complex()):
        require(torch.equal(got, expected), "integers differ")
    elif is_elementwise:
        limits = torch.finfo(expected.dtype)
        slack = {"rtol": 8 * limits.eps, "atol": 8 * limits.eps * limits.tiny}
        torch.testing.assert_close(got, expected, equal_nan=True, **slack)
    else:
        share = 1e-9 if torch.finfo(expected.dtype).bits == 64 else 1e-4
        largest = float(expected.abs().nan_to_num(0, 0).max())
        torch.testing.assert_close(got, expected, rtol=0, atol=share * largest, equal_nan=True)


def check_against_cpu(
    function: Function, args: list[Array], *, is_elementwise: bool = False
) -> frit.Function:
    """Also checks that a second run gives the same bits. Returns the function for the GPU."""
    text = stablehlo(function, args)
    on_gpu = frit.compile(text=text, device="cuda")
    results, again = as_list(on_gpu(*args)), as_list(on_gpu(*args))
    expected = as_list(frit.compile(text=text)(*(a.cpu() for a in args)))
    for got, second, wanted in zip(results, again, expected, strict=True):
        compare(got, torch.from_numpy(wanted).cuda(), is_elementwise=is_elementwise)
        bits = [x.reshape(-1).view(torch.uint8) for x in (got, second)]
        require(torch.equal(*bits), "two runs differ")
    return on_gpu


def _maths(x: Array, y: Array) -> tuple[Array, ...]:
    unary = """sqrt cbrt exp exp2 expm1 log log1p sin cos tan asin acos atan sinh cosh tanh asinh
        acosh atanh erf erfc floor ceil round"""
    binary = (lax.add, lax.mul, lax.div, lax.rem, lax.pow, lax.atan2, lax.min, lax.max)
    return (*(getattr(lax, name)(x) for name in unary.split()), *(f(x, y) for f in binary))


def _whole_range(dtype: Any) -> list[Array]:
    """Each of some special values beside each other, then ordinary numbers, then any bits."""
    limits = torch.finfo(dtype)
    sizes = [0, 1, 0.5, limits.tiny, limits.tiny / 4, limits.max, np.inf, np.nan]
    special = torch.tensor(sizes + [-size for size in sizes], dtype=dtype, device="cuda")
    return [
        torch.cat(
            [
                pairs,
                4 * normal(dtype, 5000),
                integers(256, 5000 * dtype.itemsize).byte().view(dtype),
            ]
        )
        for pairs in torch.cartesian_prod(special, special).unbind(1)
    ]


def _collatz(n: Array) -> Array:
    def step(state: tuple[Array, int]) -> tuple[Array, int]:
        return jnp.where(state[0] % 2, 3 * state[0] + 1, state[0] // 2), state[1] + 1

    return lax.while_loop(lambda state: state[0] > 1, step, (n, 0))[1]


def _diffuse(u: Array) -> Array:
    return lax.fori_loop(0, 5, lambda _, u: (jnp.roll(u, 1, 0) + jnp.roll(u, -1, 1)) / 2, u)


def _programs() -> Iterator[tuple[str, Function, list[Array]]]:
    yield "sums of rows", lambda x: (x.sum(1), x.argmax(1)), [normal(F32, 301, 1237)]
    yield "running sums", partial(jnp.cumsum, axis=1), [normal(F32, 5, 70001)]
    yield "short sorts", jnp.sort, [normal(F32, 1001, 7)]
    yield "long sorts", lambda x: (jnp.argsort(x), *lax.top_k(x, 5)), [integers(999, 3, 5001)]
    yield (
        "scatter",
        lambda i, x: jnp.zeros(77, x.dtype).at[i].add(x),
        [integers(77, 50001), normal(F32, 50001)],
    )
    yield "gather", lambda i, x: x[i], [integers(300, 1001), normal(F64, 300, 5)]
    yield "product", jnp.matmul, [normal(F32, 257, 129), normal(F32, 129, 193)]
    yield (
        "convolution",
        lambda x, w: lax.conv(x, w, (2, 1), "SAME"),
        [normal(F32, 3, 5, 19, 21), normal(F32, 7, 5, 3, 3)],
    )
    yield "Fourier transform", jnp.fft.fft, [normal(torch.complex64, 33, 60)]
    yield (
        "random bits",
        lambda seed: jax.random.uniform(jax.random.key(seed), (999,)),
        [integers(99)],
    )
    yield "loops of uneven length", jax.vmap(_collatz), [integers(999, 1001)]
    yield "a loop of kernels", _diffuse, [normal(F32, 513, 511)]
    for order in (3, 17, 90):
        a, b = regular(F64, 67, order), normal(F64, 67, order, 2)
        yield (
            f"LU and QR of order {order}",
            lambda a, b: (jnp.linalg.solve(a, b), *jnp.linalg.qr(a)),
            [a, b],
        )
        yield (
            f"spectra of order {order}",
            lambda a: (jnp.linalg.cholesky(a), jnp.linalg.eigvalsh(a), jnp.linalg.svdvals(a)),
            [definite(F64, 5, order)],
        )


_DOUBLE = "func double(%x: f32[n,3]) {\n  %y = add %x, %x\n  return %y\n}"


def _check_libraries() -> None:
    double = frit.compile(text=_DOUBLE, device="cuda")
    x = np.arange(15, dtype=np.float32).reshape(5, 3)
    makers: list[Function] = [np.array, partial(torch.tensor, device="cuda"), jnp.array]
    if importlib.util.find_spec("cupy"):
        makers.append(importlib.import_module("cupy").array)
    total = frit.compile(text=stablehlo(jnp.sum, [normal(F32, 5, 3)]), device="cuda")
    for make in makers:
        totals = [total(make(x)), total(make(x + 1))]
        require([float(t) for t in totals] == [105, 120], f"wrong sums for a {type(totals[0])}")
        for given, expected in (
            (make(x), x),
            (make(x.T.copy()).T, x),
            (make(x)[1:], x[1:]),
            (make(x)[:0], x[:0]),
        ):
            result = double(given)
            require(type(result) is type(given), f"a {type(given)} gave a {type(result)}")
            require(result.tolist() == (2 * expected).tolist(), f"wrong for a {type(given)}")


def _check_streams() -> None:
    """The call must come after what its stream holds, and must not wait for that."""
    double = frit.compile(text=_DOUBLE, device="cuda")
    with torch.cuda.stream(stream := torch.cuda.Stream()):
        x = double(normal(F32, 1000, 3))
        torch.cuda._sleep(10**9)
        x.fill_(3)
        double(x, out=x)
        require(not stream.query() or _is_sanitized(), "the call waited")
        require((x == 6).all(), "the call was out of order")


def _is_sanitized() -> bool:
    """NVIDIA's compute-sanitizer makes every launch wait."""
    torch.cuda._sleep(10**8)
    return bool(torch.cuda.current_stream().query())


def _check_errors() -> None:
    def message_of(call: Callable[[], object]) -> str:
        try:
            call()
        except frit.Error as error:
            return str(error)
        return "no error"

    double = frit.compile(text=_DOUBLE, device="cuda")
    eig = stablehlo(jnp.linalg.eigvals, [normal(F32, 3, 3)])
    for part, call in {
        "got f32[2,4]": lambda: double(normal(F32, 2, 4)),
        "there is no cuda:63": lambda: frit.compile(text=_DOUBLE, device="cuda:63"),
        "frit_eig runs on the host": lambda: frit.compile(text=eig, device="cuda"),
    }.items():
        require(part in message_of(call), f"expected '{part}', got '{message_of(call)}'")


def cases() -> Iterator[tuple[str, Callable[[], object]]]:
    yield "arrays of each library", _check_libraries
    yield "streams", _check_streams
    yield "errors", _check_errors
    for dtype in (F32, F64):
        args = _whole_range(dtype)
        yield (
            f"maths in f{8 * dtype.itemsize}",
            partial(check_against_cpu, _maths, args, is_elementwise=True),
        )
    for name, function, args in _programs():
        yield name, partial(check_against_cpu, function, args)
