#!/usr/bin/env python3
"""Lists the places where frit's time for an element jumps between neighbouring sizes.

Each family runs on an array of about a million elements, whose lines lie along its last axis and
then along its first. The length of a line is swept past the sizes that vectors and blocks favour.
"""

from __future__ import annotations

import argparse
import itertools
import sys
import timeit
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

import frit

ELEMENTS = 1 << 20
NEIGHBOURS = [(3, 4, 5), (7, 8, 9), (31, 32, 33), (63, 64, 65), (255, 256, 257), (1023, 1024, 1025)]
RUNS = 5  # of which the fastest counts, since noise only ever adds time
RETRIES = 3  # of a jump
CACHE_WAYS = 8  # a set of the first cache holds about this many lines
CROWDED_PITCH = 1024  # rows that lie a multiple of this many bytes apart fall in a few sets

FLOATS = ("f32", "f64", "bf16")
NUMBERS = ("f32", "f64", "bf16", "i32", "u8")
DTYPES = dict(zip(NUMBERS, ("f4", "f8", ml_dtypes.bfloat16, "i4", "u1"), strict=True))

# The ops that make %y from %x. A name in capitals is replaced as Case.program says.
FAMILIES: dict[str, tuple[tuple[str, ...], str]] = {
    "add": (NUMBERS, "%y = add %x, %x"),
    "exp": (FLOATS, "%y = exp %x"),
    "sum": (NUMBERS, "%y = sum %x {axes = [ALONG]}"),
    "max": (NUMBERS, "%y = max %x {axes = [ALONG]}"),
    "argmax": (NUMBERS, "%y = argmax %x {axis = ALONG}"),
    "total": (NUMBERS, "%p = multiply %x, %x; %y = sum %p {axes = [0,1]}"),
    "maths_after_sum": (FLOATS, "%s = sum %x {axes = [ALONG]}; %y = tanh %s"),
    "softmax": (FLOATS, "%y = softmax %x {axes = [ALONG]}"),
    "logsumexp": (FLOATS, "%y = logsumexp %x {axes = [ALONG]}"),
    "norm": (FLOATS, "%y = vector_norm %x {axes = [ALONG]}"),
    "centre": (
        FLOATS,
        "%m = mean %x {axes = [ALONG]}; %b = broadcast_in_dim %m {dims = DIMS, axes = [ACROSS]};"
        "%y = subtract %x, %b",
    ),
    "scale": (
        NUMBERS,
        "%b = broadcast_in_dim %line {dims = DIMS, axes = [ALONG]}; %y = multiply %x, %b",
    ),
    "cumsum": (NUMBERS, "%y = cumsum %x {axis = ALONG}"),
    "cummax": (NUMBERS, "%y = cummax %x {axis = ALONG}"),
    "sort": (NUMBERS, "%y = sorted %x {axis = ALONG}"),
    "top_2": (NUMBERS, "%t = transpose %x {axes = [ACROSS,ALONG]}; %y, %i = top_k %t {count = 2}"),
    "transpose": (NUMBERS, "%y = transpose %x {axes = [1,0]}"),
    "reverse": (NUMBERS, "%y = reverse %x {axes = [ALONG]}"),
    "difference": (NUMBERS, "%a = FRONT; %b = BACK; %y = subtract %b, %a"),
    "roll": (
        NUMBERS,
        "%a = FRONT; %b = slice_axis %x {axis = ALONG, starts = [LAST], limits = [LENGTH]};"
        "%y = concatenate %b, %a {axis = ALONG}",
    ),
    "every_other": (NUMBERS, "%y = slice %x {starts = [0,0], limits = DIMS, strides = TWO_ALONG}"),
    "pad": (
        NUMBERS,
        "%z = constant {type = TYPE, value = 0};"
        "%y = pad %x, %z {low = ONE_ALONG, high = ONE_ALONG, interior = [0,0]}",
    ),
    "join": (NUMBERS, "%n = add %x, %x; %y = concatenate %x, %n {axis = ALONG}"),
    "interleave": (NUMBERS, "%n = add %x, %x; %y = stack %x, %n {axis = 2}"),
    "take": (NUMBERS, "%y = take %x, %places {axis = ALONG}"),
    "matvec": (
        FLOATS,
        "%y = dot_general %x, %line {lhs_contract = [ALONG], rhs_contract = [0]}",
    ),
    "row_dots": (
        FLOATS,
        "%y = dot_general %x, %x {lhs_batch = [ACROSS], rhs_batch = [ACROSS],"
        " lhs_contract = [ALONG], rhs_contract = [ALONG]}",
    ),
}


@dataclass(frozen=True)
class Case:
    family: str
    type: str
    axis: int  # along which the lines lie
    length: int

    def pair(self, along: int, across: int) -> str:
        return str([across, along] if self.axis else [along, across])

    def crowds_cache(self) -> bool:
        """Whether a line's elements, as read or as written, compete for a few cache sets."""
        pitch = ELEMENTS // self.length * np.dtype(DTYPES[self.type]).itemsize
        lies_across = self.axis == 0 or self.family == "transpose"
        return lies_across and self.length >= CACHE_WAYS and pitch % CROWDED_PITCH == 0

    def program(self) -> str:
        dims = self.pair(self.length, ELEMENTS // self.length)
        words = {
            "FRONT": "slice_axis %x {axis = ALONG, starts = [0], limits = [LAST]}",
            "BACK": "slice_axis %x {axis = ALONG, starts = [1], limits = [LENGTH]}",
            "ONE_ALONG": self.pair(1, 0),
            "TWO_ALONG": self.pair(2, 1),
            "ALONG": self.axis,
            "ACROSS": 1 - self.axis,
            "DIMS": dims,
            "LAST": self.length - 1,
            "LENGTH": self.length,
            "TYPE": self.type,
            ";": "\n",
        }
        text = (
            "func f(%x: TYPEDIMS, %line: TYPE[LENGTH], %places: i32[LENGTH]) {;"
            f"{FAMILIES[self.family][1]}; return %y;}}"
        )
        for word, meaning in words.items():
            text = text.replace(word, str(meaning))
        return text


@cache
def numbers(name: str) -> NDArray[np.generic]:
    return np.random.default_rng(0).uniform(1, 9, ELEMENTS).astype(DTYPES[name])


def nanoseconds(case: Case) -> float:
    """For each element."""
    lines = ELEMENTS // case.length
    x = numbers(case.type)[: lines * case.length]
    x = x.reshape((lines, case.length) if case.axis else (case.length, lines))
    places = np.random.default_rng(0).permutation(case.length).astype(np.int32)
    arguments = x, numbers(case.type)[: case.length], places
    function = frit.compile(text=case.program())
    out = function(*arguments)
    runs = timeit.repeat(lambda: function(*arguments, out=out), number=1, repeat=RUNS)
    return 1e9 * min(runs) / ELEMENTS


def jumps(cases: list[Case], limit: float) -> Iterator[tuple[Case, str]]:
    """The slower case of each, and a description."""
    times = {case: nanoseconds(case) for case in cases}
    for pair in itertools.pairwise(cases):
        for retry in range(RETRIES + 1):
            fast, slow = sorted(pair, key=times.__getitem__)
            if times[slow] <= limit * times[fast]:
                break
            if retry < RETRIES:
                times[slow] = min(times[slow], nanoseconds(slow))
        else:
            yield (
                slow,
                f"{slow.family} {slow.type} along axis {slow.axis}: "
                f"{times[slow] / times[fast]:.1f}x, {times[slow]:.2f} ns at {slow.length} "
                f"against {times[fast]:.2f} at {fast.length}",
            )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("families", nargs="*", help=f"some of {', '.join(FAMILIES)}")
    parser.add_argument("--types", nargs="+", choices=NUMBERS, default=NUMBERS)
    parser.add_argument(
        "--limit", type=float, default=1.6, help="the largest jump that is no cliff"
    )
    options = parser.parse_args()
    if unknown := set(options.families) - set(FAMILIES):
        parser.error(f"unknown families: {', '.join(sorted(unknown))}")

    pairs = cliffs = crowded = 0
    for family in options.families or FAMILIES:
        types = [name for name in FAMILIES[family][0] if name in options.types]
        for name, axis, lengths in itertools.product(types, (1, 0), NEIGHBOURS):
            cases = [Case(family, name, axis, length) for length in lengths]
            pairs += len(cases) - 1
            for slow, line in jumps(cases, options.limit):
                cliffs += 1
                crowded += slow.crowds_cache()
                print(
                    line + (" (rows share cache sets)" if slow.crowds_cache() else ""), flush=True
                )
    print(
        f"{cliffs} cliffs among {pairs} pairs of neighbours, {crowded} where rows share cache sets"
    )
    sys.exit(cliffs > 0)


if __name__ == "__main__":
    main()
