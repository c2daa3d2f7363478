"""The results as Markdown tables and SVG charts."""

from __future__ import annotations

import math
from collections.abc import Iterable
from html import escape
from statistics import geometric_mean

from records import Results, Row

INK, GRID, WIN, LOSS = "#24292f", "#d8dee4", "#0b6bcb", "#c2410c"
SERIES_COLOURS = (WIN, "#7cb3ea", LOSS, "#f0a070")
TITLES = {
    "slogdet": "slogdet of small matrices",
    "linalg": "other small linear algebra",
    "large": "one large matrix",
    "dense": "large products, convolutions and attention",
    "memory": "data movement",
    "fused": "fused maths and small networks",
    "loops": "loops",
    "gradients": "gradients",
    "libraries": "programs from JAX libraries, against XLA alone",
}


def figure(x: float) -> str:
    return f"{x:.0f}" if x >= 100 else f"{x:.3g}"


def times(ratio: float) -> str:
    return f"{ratio:.{2 if ratio < 2 else 1}f}x"


def table(heads: list[str], lines: Iterable[list[str]]) -> str:
    rule = ["---"] + ["--:"] * (len(heads) - 1)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (heads, rule, *lines))


def by_group(results: Results) -> dict[str, list[Row]]:
    groups: dict[str, list[Row]] = {}
    for row in results.rows.values():
        groups.setdefault(row.group, []).append(row)
    return groups


def lead(ratio: float) -> str:
    return f"**{times(ratio)}**" if ratio < 1 else times(ratio)


def mean_and_worst(ratios: list[float]) -> str:
    return f"{times(geometric_mean(ratios))} (worst {lead(min(ratios))})" if ratios else ""


def summary_cells(group: str, rows: list[Row]) -> list[str]:
    return [
        group,
        mean_and_worst([row.speed_up for row in rows]),
        mean_and_worst([row.eigen / row.fused for row in rows if row.eigen]),
        mean_and_worst([row.unfused / row.fused for row in rows]),
        mean_and_worst([row.xla_compile / row.compile for row in rows]),
    ]


def row_cells(row: Row) -> list[str]:
    return [
        f"`{row.name}`",
        figure(row.fused),
        figure(row.unfused),
        f"{figure(row.frameworks[row.rival])} ({row.rival})",
        lead(row.speed_up),
        lead(row.eigen / row.fused) if row.eigen else "",
        f"{row.limit / row.fused:.0%} of {row.limited_by}" if row.limit else "",
        f"{figure(row.compile)} / {figure(row.xla_compile)}",
    ]


def markdown(results: Results) -> str:
    groups = by_group(results)
    parts = [results.machine]
    if groups:
        heads = ["group", "over the fastest framework", "over Eigen", "over unfused", "compile"]
        parts.append("Geometric means of the other's time over frit's. Bold marks a loss.")
        parts.append(table(heads, (summary_cells(*item) for item in groups.items())))
        heads = ["workload", "frit, ms", "unfused, ms", "fastest framework, ms", "speed-up"]
        heads += ["over Eigen", "share of the limit", "compile, ms: frit / XLA"]
        parts.append(table(heads, (row_cells(row) for rows in groups.values() for row in rows)))
    parts += [f"`{name}` failed: {problem}" for name, problem in results.failures.items()]
    for rival, pairs in results.pairs.items():
        cells = (
            [f"`{p.name}`", figure(p.ours), figure(p.theirs), lead(p.theirs / p.ours)]
            for p in pairs
        )
        parts.append(table(["workload", "frit, ms", f"{rival}, ms", "speed-up"], cells))
    if results.sweep:
        lines = (
            [name, mean_and_worst([r for _, r in points]), str(min(points, key=lambda p: p[1])[0])]
            for name, points in results.sweep.items()
        )
        parts.append(table(["sweep", "over a threaded LAPACKE loop", "worst at n"], lines))
    return "\n\n".join(parts)


def headline(results: Results) -> str:
    """The README's table."""
    lines = []
    for group, rows in by_group(results).items():
        over_eigen = [row.eigen / row.fused for row in rows if row.eigen]
        over_rivals = lead(geometric_mean(row.speed_up for row in rows))
        lines.append(
            [TITLES[group], over_rivals, lead(geometric_mean(over_eigen)) if over_eigen else ""]
        )
    return table(["workloads", "over the fastest framework", "over hand-written Eigen"], lines)


def label(x: float, y: float, words: str, anchor: str = "start", style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" {style}>{escape(words)}</text>'


def polyline(points: Iterable[tuple[float, float]], colour: str, width: float = 1) -> str:
    path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    return f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="{width}"/>'


def svg(width: int, height: float, title: str, shapes: list[str]) -> str:
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
        f'font-family="sans-serif" font-size="12" fill="{INK}">'
    )
    paper = f'<rect width="{width}" height="{height}" fill="white"/>'
    heading = label(12, 22, title, style='font-size="14" font-weight="bold"')
    return "\n".join([head, paper, heading, *shapes, "</svg>\n"])


class LogAxis:
    """Maps values to pixels, between whole powers of two that take in 1 and every value."""

    def __init__(self, values: list[float], start: float, end: float) -> None:
        self.low = math.floor(math.log2(min(1, *values)))
        self.high = math.ceil(math.log2(max(2, *values)))
        self.start, self.end = start, end
        self.ticks = [2.0**power for power in range(self.low, self.high + 1)]

    def __call__(self, value: float) -> float:
        share = (math.log2(value) - self.low) / (self.high - self.low)
        return self.start + share * (self.end - self.start)


def speed_up_chart(results: Results) -> str:
    top, pitch = 56, 17
    groups = by_group(results)
    bottom = top + pitch * (len(results.rows) + 0.5 * len(groups))
    x = LogAxis([row.speed_up for row in results.rows.values()], 270, 650)
    shapes = []
    for tick in x.ticks:
        shapes.append(polyline([(x(tick), top), (x(tick), bottom)], INK if tick == 1 else GRID))
        shapes.append(label(x(tick), top - 6, f"{tick:g}x", "middle"))
    y: float = top
    for group, rows in groups.items():
        shapes.append(label(12, y + pitch, group, style='font-weight="bold"'))
        for row in rows:
            y += pitch
            end, colour = x(row.speed_up), WIN if row.speed_up >= 1 else LOSS
            shapes.append(label(x.start - 8, y, row.name, "end"))
            shapes.append(polyline([(x(1), y - 4), (end, y - 4)], colour, pitch - 5))
            shapes.append(label(max(end, x(1)) + 5, y, f"{times(row.speed_up)} {row.rival}"))
        y += pitch / 2
    return svg(760, bottom + 12, "frit's speed-up over the fastest framework on each row", shapes)


def sweep_chart(results: Results) -> str:
    points = [point for series in results.sweep.values() for point in series]
    x, y = LogAxis([n for n, _ in points], 60, 630), LogAxis([r for _, r in points], 340, 44)
    shapes = [label((x.start + x.end) / 2, y.start + 36, "order of the matrices, n", "middle")]
    for tick in x.ticks:
        shapes.append(polyline([(x(tick), y.start), (x(tick), y.end)], GRID))
        shapes.append(label(x(tick), y.start + 16, f"{tick:g}", "middle"))
    for tick in y.ticks:
        shapes.append(polyline([(x.start, y(tick)), (x.end, y(tick))], INK if tick == 1 else GRID))
        shapes.append(label(x.start - 6, y(tick) + 4, f"{tick:g}x", "end"))
    for index, (name, series) in enumerate(results.sweep.items()):
        colour, height = SERIES_COLOURS[index], y.end + 10 + 20 * index
        shapes.append(polyline([(x(n), y(ratio)) for n, ratio in series], colour, 2))
        shapes.append(polyline([(x.end + 14, height), (x.end + 34, height)], colour, 2))
        shapes.append(label(x.end + 40, height + 4, name))
    return svg(760, 390, "frit's speed-up over a threaded loop of LAPACKE calls", shapes)
