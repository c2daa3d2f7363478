"""Checks frit on the GPU against frit on the CPU, then times it beside PyTorch and XLA."""

import argparse
import os
import re
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # three libraries share the card

try:
    import jax
    import torch
except ImportError as missing:
    sys.exit(f"frit.gpu_check needs PyTorch and JAX, both for CUDA: {missing}")

from frit.gpu_check._cases import as_list, cases, check_against_cpu
from frit.gpu_check._workloads import Workload, workloads

_CHECKED_SIZE = 0.0031  # leaves no batch a whole number of warps


class Row(NamedTuple):
    group: str
    over_peers: float | None
    share_of_copy: float


def seconds(call: Callable[[], Any], wait: Callable[[Any], object]) -> float:
    """The median of five runs of calls that follow each other without waiting."""

    def run(count: int) -> float:
        start = time.perf_counter()
        for _ in range(count):
            result = call()
        wait(result)
        return (time.perf_counter() - start) / count

    run(1)
    once = run(1)
    if once > 0.2:
        return once
    return statistics.median(run(min(20, 1 + int(0.02 / once))) for _ in range(5))


def seconds_on_stream(call: Callable[[], Any]) -> float:
    return seconds(call, lambda _: torch.cuda.synchronize())


def fastest(name: str, timers: list[Callable[[], float]]) -> float | None:
    """A peer that cannot run a workload is left out of it, with a note."""
    times = []
    for timer in timers:
        try:
            times.append(timer())
        except RuntimeError as error:
            print(f"({name} failed: {str(error).splitlines()[0][:120]})")
    return min(times, default=None)


def measure(work: Workload, copy_rate: float) -> Row:
    args = work.args()
    function = check_against_cpu(work.jax, args)
    moved = sum(array.nbytes for array in args + as_list(function(*args)))
    own = seconds_on_stream(partial(function, *args))
    ways = [partial(work.torch, *args)] if work.torch else []
    by_torch = fastest("PyTorch", [partial(seconds_on_stream, way) for way in ways])
    torch.cuda.empty_cache()
    arrays = [jax.numpy.from_dlpack(array) for array in args]
    ways = [partial(jax.jit(f), *arrays) for f in (work.jax, work.other_jax) if f]
    by_xla = fastest("XLA", [partial(seconds, way, jax.block_until_ready) for way in ways])
    best = min((peer for peer in (by_torch, by_xla) if peer), default=None)
    row = Row(work.group, best / own if best else None, moved / own / copy_rate)
    cells = [f"{1e3 * t:.3f}" if t else "-" for t in (own, by_torch, by_xla)]
    cells += [f"{row.over_peers:.1f}x" if row.over_peers else "-", f"{row.share_of_copy:.0%}"]
    print(f"{work.name:24}" + "".join(f"{cell:>12}" for cell in cells))
    return row


def copy_rate() -> float:
    """Bytes read and written in a second."""
    source = torch.rand(1 << 28, device="cuda")
    return float(
        2 * source.nbytes / seconds_on_stream(partial(torch.empty_like(source).copy_, source))
    )


def summarise(rows: list[Row]) -> None:
    for group in dict.fromkeys(row.group for row in rows):
        ratios = [row.over_peers for row in rows if row.group == group and row.over_peers]
        if ratios:
            mean = statistics.geometric_mean(ratios)
            print(f"{group}: {mean:.1f}x the faster peer, and {min(ratios):.1f}x at worst")


def passes(name: str, check: Callable[[], object]) -> bool:
    try:
        check()
    except Exception as error:  # one failure must not hide the others
        print(f"FAILED {name}: {error}")
        return False
    return True


def main() -> int:
    parser = argparse.ArgumentParser("python -m frit.gpu_check", description=__doc__)
    parser.add_argument("--no-timing", action="store_true", help="as for compute-sanitizer")
    parser.add_argument("--only", default="", metavar="REGEX", help="the names to run")
    options = parser.parse_args()
    if not torch.cuda.is_available():
        sys.exit("frit.gpu_check needs an NVIDIA GPU, and PyTorch finds none")
    jax.config.update("jax_enable_x64", True)
    torch.manual_seed(0)
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}, JAX {jax.__version__}")

    def check(work: Workload) -> None:
        check_against_cpu(work.jax, work.args())

    checks = list(cases())
    checks += [(work.name, partial(check, work)) for work in workloads(_CHECKED_SIZE)]
    outcomes = [passes(name, one) for name, one in checks if re.search(options.only, name)]
    if not options.no_timing:
        rate = copy_rate()
        rows: list[Row] = []
        print(f"A copy moves {rate / 1e12:.2f} TB/s. Times are in milliseconds.")
        print(
            " " * 24
            + "".join(f"{h:>12}" for h in ("frit", "PyTorch", "XLA", "speed-up", "of copy"))
        )

        def add_row(work: Workload) -> None:
            rows.append(measure(work, rate))

        timed = [work for work in workloads(1) if re.search(options.only, work.name)]
        outcomes += [passes(work.name, partial(add_row, work)) for work in timed]
        summarise(rows)
    print(f"{sum(outcomes)} passed, {outcomes.count(False)} failed")
    return int(not all(outcomes))


if __name__ == "__main__":
    sys.exit(main())
