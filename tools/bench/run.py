#!/usr/bin/env python3
"""Times frit beside the peers that are installed.

    run.py                      every workload, then the sweep against LAPACKE
    run.py linalg softmax       some groups or workloads; "twins", "sizes" and "sweep" are too
    run.py --publish            put the results so far into docs/performance.md and the README

Results add up in build/bench/results.json, so a long benchmark can be run in parts.
"""

from __future__ import annotations

import argparse
import itertools
import sys
from pathlib import Path

import report
from records import Results

ROOT = Path(__file__).resolve().parents[2]
START_MARK, END_MARK = "<!-- results -->", "<!-- end of results -->"
SWEEP_ORDERS = [*range(1, 18), 20, 24, 28, 32, 33, 40, 48, 56, 64, 65, 80, 96, 112, 128, 129]
SWEEP_ORDERS += [160, 181, 182, 192, 208, 224, 256, 257, 384, 512]
SWEEP_ELEMENTS = 1 << 20  # in each batch, whatever the order


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", help="groups or workloads (default: all)")
    parser.add_argument("--frit", type=Path, default=ROOT / "build/tools/frit", help="the tool")
    parser.add_argument("--size", type=float, default=1, help="a factor on every batch")
    parser.add_argument(
        "--orders",
        type=int,
        nargs="+",
        default=SWEEP_ORDERS,
        metavar="N",
        help="the sweep's matrix orders; $(seq 512) for all",
    )
    parser.add_argument("--folder", type=Path, default=ROOT / "build/bench", help="for results")
    parser.add_argument("--publish", action="store_true", help="time nothing, and write the docs")
    return parser.parse_args()


def progress(words: str, end: str = "\n") -> None:
    print(words, end=end, file=sys.stderr, flush=True)


def measure_all(options: argparse.Namespace, results: Results, store: Path) -> None:
    import jax  # slow to load, and not needed to publish
    from libraries import libraries_group
    from measure import Bench, Failure, keep_freed_memory
    from pairs import PAIRS
    from workloads import GROUPS

    def scale(count: int) -> int:
        return max(1, int(count * options.size))

    keep_freed_memory()
    groups = GROUPS | {"libraries": libraries_group}
    everything = [(group, work) for group, make in groups.items() for work in make(scale)]
    known = {"sweep", *PAIRS, *groups, *(work.name for _, work in everything)}
    names = set(options.names) or known
    if names - known:
        sys.exit(f"unknown: {', '.join(names - known)}. There are: {', '.join(sorted(known))}")
    chosen = [(group, work) for group, work in everything if {group, work.name} & names]

    bench = Bench(options.frit, options.folder)
    jax.jit(jax.numpy.negative)(1.0)  # XLA's start-up is not compile time
    progress("building the baselines, and measuring the machine")
    results.machine = bench.describe_machine()
    for number, (group, work) in enumerate(chosen, 1):
        progress(f"[{number}/{len(chosen)}] {work.name}: ", end="")
        try:
            row = results.rows[work.name] = bench.measure(group, work)
            results.failures.pop(work.name, None)
            progress(f"{report.figure(row.fused)} ms, {report.times(row.speed_up)} {row.rival}")
        except Failure as failure:
            results.rows.pop(work.name, None)
            results.failures[work.name] = str(failure)
            progress(f"FAILED: {failure}")
        results.save(store)

    for name, (rival, measure) in PAIRS.items():
        if name in names:
            progress(f"against {rival}")
            results.pairs[rival] = list(measure(bench))
            results.save(store)

    sweeps = itertools.product(("slogdet", "solve"), ("f32", "f64")) if "sweep" in names else ()
    for op, element in sweeps:
        progress(f"sweep of {op} {element}:", end="")
        points = results.sweep[f"{op} {element}"] = []
        for order in sorted(options.orders):
            batch = scale(SWEEP_ELEMENTS // order**2)
            points.append((order, bench.sweep_point(op, element, order, batch)))
            progress(f" {order}:{report.times(points[-1][1])}", end="")
        progress("")
        results.save(store)


def draw_charts(results: Results, folder: Path) -> list[str]:
    """Returns the Markdown that shows them."""
    links = []
    if results.rows:
        (folder / "performance.svg").write_text(report.speed_up_chart(results))
        links.append("![Speed-up over the fastest framework](performance.svg)")
    if results.sweep:
        (folder / "sweep.svg").write_text(report.sweep_chart(results))
        links.append("![Speed-up over LAPACKE by matrix order](sweep.svg)")
    return links


def replace_results(page: Path, parts: list[str]) -> None:
    before, rest = page.read_text().split(START_MARK)
    after = rest.split(END_MARK)[1]
    page.write_text(before + "\n\n".join([START_MARK, *parts, END_MARK]) + after)


def publish(results: Results) -> None:
    charts = draw_charts(results, ROOT / "docs")
    replace_results(ROOT / "docs/performance.md", [report.markdown(results), *charts])
    replace_results(ROOT / "README.md", [report.headline(results)])


def main() -> None:
    options = parse_options()
    store = options.folder / "results.json"
    results = Results.load(store)
    if options.publish:
        if not results.rows:
            sys.exit(f"{store} holds no results: run the benchmark first")
        publish(results)
        return
    if not options.frit.exists():
        sys.exit(f"there is no {options.frit}: build it with tools/dev demo, or pass --frit")
    options.folder.mkdir(parents=True, exist_ok=True)
    measure_all(options, results, store)
    draw_charts(results, options.folder)
    print(report.markdown(results))
    sys.exit(bool(results.failures))


if __name__ == "__main__":
    main()
