"""Timings that have one rival each: plain C, and the same program with its sizes fixed."""

from __future__ import annotations

import re
from collections.abc import Iterator

from measure import Bench, output_of, settle
from records import Pair

# A program's parameters and body, and the sizes that it is timed at.
SIZED: dict[str, tuple[str, str, dict[str, int]]] = {
    "sum": ("%x: f32[n]", "%y = sum %x {axes = [0]}", {"n": 3_000_000}),
    "column_sums": ("%x: f32[n,m]", "%y = sum %x {axes = [0]}", {"n": 2000, "m": 900}),
    "softmax": ("%x: f32[n,m]", "%y = softmax %x {axes = [1]}", {"n": 2000, "m": 900}),
    "softmax_of_7": ("%x: f32[n,m]", "%y = softmax %x {axes = [1]}", {"n": 200_000, "m": 7}),
    "differences": (
        "%x: f64[n]",
        "%a = slice %x {starts = [1]} %b = slice %x {limits = [-1]} %y = subtract %a, %b",
        {"n": 200_000},
    ),
    "transpose": ("%x: f32[n,m]", "%y = transpose %x {axes = [1,0]}", {"n": 1500, "m": 1100}),
    "matmul": ("%a: f32[n,m], %b: f32[m,n]", "%y = matmul %a, %b", {"n": 500, "m": 300}),
    "solve_6x6": ("%a: f64[n,6,6], %b: f64[n,6]", "%y = solve %a, %b", {"n": 20_000}),
}


def with_fixed_sizes(bench: Bench) -> Iterator[Pair]:
    for name, (parameters, body, sizes) in SIZED.items():
        fixed = parameters
        for dimension, size in sizes.items():
            fixed = re.sub(rf"\b{dimension}\b", str(size), fixed)
        given = [f"--size={dimension}={size}" for dimension, size in sizes.items()]
        ours, theirs = (
            bench.bench_text(f"func f({declared}) {{ {body} return %y }}", *words)["fused_ms"]
            for declared, words in ((parameters, given), (fixed, []))
        )
        yield Pair(name, ours, theirs)


def with_plain_c(bench: Bench) -> Iterator[Pair]:
    """The examples check and time themselves. They are built with the tests."""
    for name in ("molecules", "elasticity", "curve_fit", "particles"):
        settle()
        printed = output_of(bench.frit.parents[1] / "examples/twins" / name)
        ours, theirs = map(float, re.findall(r"([\d.]+) ms", printed))
        yield Pair(name, ours, theirs)


# By the name that picks it: what frit is timed against, and how.
PAIRS = {
    "twins": ("plain C", with_plain_c),
    "sizes": ("frit with fixed sizes", with_fixed_sizes),
}
